# Figure 6: training and test times, for each training size.
datasets: [orl]
protocol:
  holdout:
    train_per_class: [3, 4, 6, 8, 9]
    repeats: [8, 7, 6, 5, 5]
    zip: [train_per_class, repeats]
preprocess: [standardize]
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
report: {figures: times, details: all}
