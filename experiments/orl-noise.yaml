# The common-vector paper's two noise curves on ORL, with noise on both training and test images.
# The paper does not state which it corrupted; orl-noise-test-only.yaml is the other variant.
datasets: [orl]
protocol:
  holdout: {train_per_class: 6, repeats: 10}
noise:
  - salt-pepper: {probability: [0, 0.1, 0.2, 0.3, 0.4, 0.5], apply_to: both}
  - rotate-blur:
      degrees: [0, 3, 6, 9, 12]
      mask: [1, 2, 3, 4, 5]
      zip: [degrees, mask]
      apply_to: both
preprocess: [standardize]
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
