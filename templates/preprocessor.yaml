datasets: [synthetic]
protocol:
  holdout: {train_per_class: 5, repeats: 5}
preprocess: [[standardize], [my-plugin, standardize]]
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
