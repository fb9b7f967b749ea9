# Cross-database generalization: the method is fitted to one database and tested on another.
datasets:
  - yale: {crop: 200x243, resize: 46x56}
protocol:
  holdout:
    train_per_class: 2
    repeats: 20
    learn_on: [none, {orl: {resize: 46x56, as: ORL}}]
preprocess: [standardize]
methods: [none, eigenfaces, lda]
