# Table 3.1: Fisherfaces against Sirface on Yale B, with the selected dimension and the error rate.
datasets:
  - yaleb: {classes: [20, 10], where: {subset: [1, 2, 3]}}
protocol:
  holdout: {train_per_class: [3, 5, 7], repeats: 20}
preprocess: [standardize]
methods:
  - fisherfaces: {scaling: [unit, orthonormal, total, within]}
  - sirface: {choose_by: [chi-square, cross-validation]}
report: {measures: [error, dimensions]}
