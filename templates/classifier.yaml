datasets: [synthetic]
protocol:
  holdout: {train_per_class: 5, repeats: 5}
noise:
  - salt-pepper: {probability: [0, 0.2, 0.4, 0.6]}
preprocess: [standardize]
methods: [eigenfaces, dcv]
classifiers: [my-plugin, nearest-neighbor]
