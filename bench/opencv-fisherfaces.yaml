# What OpenCV's recogniser of this name does.
seed: 1
datasets: [orl]
protocol:
  holdout: {train_per_class: 6, repeats: 10}
methods:
  - fisherfaces: {}
