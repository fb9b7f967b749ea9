# Deng Cai's baselines on his 32x32 file, with no feature extraction. Duplicate images are
# scored, as in his results.
datasets:
  - orl-32: {copies: keep}
protocol:
  holdout: {train_per_class: [2, 5, 8], repeats: 50}
preprocess: [unit-length]
methods: [none]
classifiers: [nearest-mean]
