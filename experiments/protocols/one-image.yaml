# Single sample per person. The method is fitted to a generic training set of twenty other people.
datasets: [orl]
protocol:
  holdout: {train_per_class: 1, generic_classes: 20, repeats: 20}
methods:
  - none
  - eigenfaces
  - lda: {tune: {regularization: [0.01, 1, 100]}}
  - lda: {preprocess: [gabor], tune: {regularization: [0.01, 1, 100]}}
