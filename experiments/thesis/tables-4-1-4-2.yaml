# Tables 4.1 and 4.2: Saveface against Sirface on three classes, by dimension, with all n - 1
# components as in the thesis. Dimensions above n - 1 are skipped, and so are ten training images
# of one person's expressions, since there are only eight.
datasets:
  - cmu:
      as: one person's expressions
      where: {class: an2i, expression: [angry, happy, neutral]}
      class_by: expression
  - cmu: {as: poses, where: {pose: [left, right, straight]}, class_by: pose}
  - yaleb: {as: three people, classes: 3, where: {subset: [1, 2, 3, 4]}}
protocol:
  holdout: {train_per_class: [5, 7, 10], repeats: 20, group_by: none}   # not subject-disjoint, as in the thesis
preprocess: [standardize]
methods:
  - saveface:
      pca_dimensions: all
      dimensions: [2, 5, 8, 10, 11, 12, 14, 15, 16, 17, 20, 25, 26, 27, 29]
  - sirface: {pca_dimensions: all, dimensions: [1, 2]}
