datasets: [my-plugin]
protocol:
  holdout: {train_per_class: 5, repeats: 5}
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
