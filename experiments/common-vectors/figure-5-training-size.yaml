# Figure 5: accuracy against the number of training images. Yale B substitutes for AR.
datasets: [orl, yale, yaleb]
protocol:
  holdout:
    train_per_class: [3, 4, 6, 8, 9]
    repeats: [8, 7, 6, 5, 5]
    zip: [train_per_class, repeats]
preprocess: [standardize]
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
