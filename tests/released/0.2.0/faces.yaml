seed: 7
datasets: {synthetic: {people: 6, images: 5, size: 10x12, as: faces}}
protocol:
  - holdout: {train_per_class: 2, repeats: 2, generic_classes: 2, unknown_classes: 1}
  - first: {train_per_class: 2, learn_on: {synthetic: {people: 4, images: 4, size: 10x12, seed: 2}}}
  - first: {train_per_class: 9}
noise: [{salt-pepper: {probability: [0, 0.3]}}, {gaussian: {sigma: 0}}]
methods:
  - eigenfaces: {drop: 1, tune: {dimensions: [2, 3]}, tune_on: noisy}
  - sirface: {choose_by: chi-square, pca_dimensions: 4}
  - src: {rounds: 1}
  - robust-coding
report: {title: Faces, export: [predictions, splits, bases], figures: [overview, pictures], measures: [accuracy, eer]}
