datasets: [synthetic]
protocol:
  holdout: {train_per_class: 5, repeats: 5}
noise:
  - salt-pepper: {probability: [0, 0.2, 0.4, 0.6]}
methods: [eigenfaces, dcv]
report:
  measures: [accuracy, my-plugin]
