# The most severe level of each noise, on the test images.
seed: 2027
datasets:
  - orl: {resize: 46x56}
protocol:
  holdout: {train_per_class: 6, repeats: 10}
noise:
  - none
  - salt-pepper: {probability: 0.8}
  - random-pixels: {probability: 0.8}
  - gaussian: {sigma: [0.4, 0.8]}
  - occlusion: {area: 0.4}
  - illumination: {strength: 0.9}
  - shift: {pixels: 4}
  - rotate-blur: {degrees: 20}
  - blur: {sigma: 4}
  - low-resolution: {factor: 8}
methods:
  - adaptive-coding
  - robust-coding
  - src
  - lrc: {preprocess: standardize}
  - crc: {preprocess: standardize}
  - none: {as: Correlation, preprocess: standardize}
  - kernel-fisher: {preprocess: standardize}
  - dcv: {as: Median + DCV, preprocess: [median, standardize]}
  - lbph: {as: LBPH, grid: 4, classifier: {nearest-neighbor: {metric: chi-square}}}
report: {figures: [overview, pictures]}
