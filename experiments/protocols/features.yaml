# Handcrafted features before LDA, and methods used as preprocessing steps.
datasets: [orl]
protocol:
  holdout: {train_per_class: {from: 2, to: 5}, repeats: 10}
methods:
  - lda: {preprocess: [[none], [gabor], [hog], [lbp]]}
  - lda: {preprocess: [lbph, {eigenfaces: {dimensions: 60}}]}
