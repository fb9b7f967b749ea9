# Tables 4.1 and 4.2 on synthetic classes that differ only in covariance, in two dimensions.
datasets:
  - gaussian: {per_class: 400, features: 6, mean_dimensions: 0, variance_dimensions: 2, variance_ratio: 100}
protocol:
  holdout: {train_per_class: [5, 7, 10, 200], repeats: 20}
methods:
  - saveface: {pca_dimensions: all, dimensions: [1, 2, 3, 4, 6]}
  - sirface: {pca_dimensions: all, dimensions: [1, 2]}
classifiers: [nearest-neighbor, qda]
