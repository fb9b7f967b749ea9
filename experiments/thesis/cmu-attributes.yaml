# Saveface and related methods on a larger dataset, with pose, expression and sunglasses as the
# classes.
datasets:
  - cmu: {class_by: [pose, expression, eyes]}
protocol:
  holdout: {train_per_class: 60, repeats: 10, group_by: none}   # not subject-disjoint, as in the thesis
preprocess: [standardize]
methods: [sirface, saveface, sir-ii, directional-regression, third-moment]
