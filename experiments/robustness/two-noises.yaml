# Pairs of noise types, applied in sequence.
seed: 2027
datasets:
  - yale: {resize: 64x48}
protocol:
  holdout: {train_per_class: 5, repeats: 10}
noise:
  - shift: {pixels: 3, then: {salt-pepper: {probability: 0.5}}}
  - illumination: {strength: 0.7, then: {gaussian: {sigma: 0.3}}}
  - blur: {sigma: 2, then: {occlusion: {area: 0.2}}}
  - rotate-blur: {degrees: 15, then: {random-pixels: {probability: 0.5}}}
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
