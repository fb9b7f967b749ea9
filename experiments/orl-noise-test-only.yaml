# Like orl-noise.yaml, but the training images are not corrupted.
datasets: [orl]
protocol:
  holdout: {train_per_class: 6, repeats: 10}
noise:
  - salt-pepper: {probability: [0, 0.1, 0.2, 0.3, 0.4, 0.5], apply_to: test}
  - rotate-blur:
      degrees: [0, 3, 6, 9, 12]
      mask: [1, 2, 3, 4, 5]
      zip: [degrees, mask]
      centered: true
      apply_to: test
preprocess: [standardize]
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
