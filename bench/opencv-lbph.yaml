# The equivalent of OpenCV's face recognizer with this name.
seed: 1
datasets: [orl]
protocol:
  holdout: {train_per_class: 6, repeats: 10}
methods:
  - lbph: {classifier: {nearest-neighbor: {metric: chi-square}}}
