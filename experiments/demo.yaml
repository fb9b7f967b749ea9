# Noise robustness on synthetic faces. It needs no download.
datasets: [synthetic]
protocol:
  holdout: {train_per_class: 5, repeats: 10}
noise:
  - salt-pepper: {probability: [0, 0.1, 0.2, 0.3, 0.4, 0.5]}
  - rotate-blur: {degrees: [0, 3, 6, 9, 12], mask: [1, 2, 3, 4, 5], zip: [degrees, mask], centered: true}
preprocess: [standardize]
methods: [eigenfaces, fisherfaces, lda, cva, dcv]
report: {title: Noise robustness on synthetic faces}
