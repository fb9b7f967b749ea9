datasets:
  - synthetic: {align: 32x40, eyes: detect, detector: my-plugin}
protocol:
  holdout: {train_per_class: 5, repeats: 5}
methods: [eigenfaces, dcv]
