# Figure 3: the test samples of three classes, in DCV's two dimensions.
datasets:
  - yaleb: {classes: 3, where: {subset: [1, 2, 3]}}
protocol:
  holdout: {train_per_class: 6, repeats: 1}
preprocess: [standardize]
methods: [dcv]
report: {figures: scatter}
