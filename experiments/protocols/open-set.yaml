# Open-set identification: ten of the forty people are not enrolled, and should be rejected.
datasets: [orl]
protocol:
  holdout: {train_per_class: 5, unknown_classes: 10, repeats: 20}
methods:
  - eigenfaces
  - lda
  - lda: {preprocess: [gabor]}
classifiers:
  - nearest-neighbor: {metric: cosine}
report:
  measures: [accuracy, dir_at_far_0.1, dir_at_far_0.01]
