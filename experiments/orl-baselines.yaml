# The common-vector paper's salt-and-pepper curve on ORL, with two baselines that the paper omits.
datasets: [orl]
protocol:
  holdout: {train_per_class: 6, repeats: 10}
noise:
  - salt-pepper: {probability: [0, 0.1, 0.2, 0.3, 0.4, 0.5], apply_to: both}
preprocess: [standardize]
methods:
  - eigenfaces
  - eigenfaces: {as: 'Eigenfaces, cosine', classifier: {nearest-neighbor: {metric: cosine}}}
  - none: {as: Correlation}
  - fisherfaces
  - lda
  - cva
  - dcv
report: {figures: overview, column_width: 130, font_size: 11}
