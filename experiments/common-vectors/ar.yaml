# Figures 5 and 8 on the paper's own database, for those who have it: the 14 unoccluded views of
# each person. The paper does not identify its subjects, so this experiment uses all of them.
datasets:
  - ar: {where: {occlusion: none}, resize: 115x150}
protocol:
  holdout:
    train_per_class: [3, 4, 6, 8, 9]
    repeats: [8, 7, 6, 5, 5]
    zip: [train_per_class, repeats]
noise:
  - salt-pepper: {probability: [0, 0.1, 0.2, 0.3, 0.4, 0.5], apply_to: both}
  - rotate-blur: {degrees: [0, 3, 6, 9, 12], mask: [1, 2, 3, 4, 5], zip: [degrees, mask], apply_to: both}
preprocess: [standardize]
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
