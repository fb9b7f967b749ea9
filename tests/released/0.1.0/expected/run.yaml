datasets:
  - synthetic: {people: 4, images: 6, size: 10x12, seed: 1}
protocol:
  - holdout: {train_per_class: 3, repeats: 2}
  - k-fold: {folds: 2, group_by: light, repeats: 1}
noise:
  - salt-pepper: {probability: [0, 0.3], apply_to: test}
methods:
  - lda: {classifier: [{nearest-mean: {}}], regularization: 0.01}
  - sirface: {choose_by: chi-square, pca_dimensions: 4, alpha: 0.05, permutations: 199}
  - cva: {variance: 1}
  - none: {}
report:
  export: [predictions, splits, bases]
  measures: accuracy
  details: first
  alpha: 0.05
seed: 1
preprocess: []
classifiers:
  - nearest-neighbor: {k: 1, metric: euclidean}
provenance:
  facelab: 0.1.0
  compiler: 12.2.0
  armadillo: 11.4.2 (Ship of Theseus)
  blas: OpenBLAS 0.3.21 NO_LAPACKE DYNAMIC_ARCH NO_AFFINITY Haswell MAX_THREADS=64
  byte_kernel: avx512-vnni
  datasets:
    - {name: synthetic, holds: 24 synthetic images of 10x12 in 4 classes, fingerprint: f4fd8dcd14eb0b061906edb15cea0e39}
