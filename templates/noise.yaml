datasets: [synthetic]
protocol:
  holdout: {train_per_class: 5, repeats: 5}
noise:
  - my-plugin: {probability: [0, 0.1, 0.2, 0.4]}
preprocess: [standardize]
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
