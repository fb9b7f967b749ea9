# Robust coding under heavy noise on the test images, trained on Yale B's subsets 1 and 2.
datasets:
  - yaleb: {resize: 84x96}
protocol:
  by-attribute: {train: {subset: [1, 2]}, test: {subset: 3}}
noise:
  - random-pixels: {probability: [0, 0.7, 0.8]}
  - occlusion: {area: 0.4}
methods:
  - robust-coding
  - dcv: {preprocess: standardize}
