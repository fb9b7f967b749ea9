# Every method under every noise. The noise is on the test images, or on the training labels.
datasets:
  - orl: {resize: 46x56}
protocol:
  holdout: {train_per_class: 6, repeats: 5}
noise:
  - salt-pepper: {probability: [0, 0.3, 0.6, 0.8]}
  - random-pixels: {probability: [0, 0.3, 0.6, 0.8]}
  - gaussian: {sigma: [0, 0.2, 0.4, 0.8]}
  - occlusion: {area: [0, 0.1, 0.25, 0.4]}
  - illumination: {strength: [0, 0.3, 0.6, 0.9]}
  - shift: {pixels: [0, 1, 2, 4]}
  - rotate-blur: {degrees: [0, 5, 10, 20]}
  - blur: {sigma: [0, 1, 2, 4]}
  - low-resolution: {factor: [1, 2, 4, 8]}
  - jpeg: {quality: [90, 20, 5, 1]}
  - label-flip: {probability: [0, 0.1, 0.2, 0.4]}
preprocess: [standardize]
methods:
  - none
  - eigenfaces
  - 2dpca
  - kernel-pca
  - fisherfaces
  - lda
  - direct-lda
  - kernel-fisher
  - lpp
  - cva
  - dcv
  - null-space-lda
  - pca-null
  - kernel-dcv
  - sirface
  - saveface
  - sir-ii
  - directional-regression
  - third-moment
  - lrc
  - crc
  - none: {as: svm, classifier: svm}
  - lbph: {as: lbph with chi-square, preprocess: none, grid: 4, classifier: {nearest-neighbor: {metric: chi-square}}}
  - dcv: {as: median + dcv, preprocess: [median, standardize]}
  - dcv: {as: tan-triggs + dcv, preprocess: tan-triggs, classifier: {nearest-neighbor: {metric: cosine}}}
  - robust-coding: {as: robust coding, preprocess: none}
  - adaptive-coding: {as: adaptive coding, preprocess: none}
  - src: {preprocess: none}
