# Detects sunglasses, with subject-disjoint training and test sets.
datasets:
  - cmu: {class_by: eyes}
protocol:
  holdout: {train_fraction: 0.7, group_by: person, repeats: 20}
methods: [none, eigenfaces, {lda: {regularization: 10}}]
