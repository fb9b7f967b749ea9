# Extreme corruption, on well-aligned faces.
datasets:
  - yaleb: {resize: 84x96}
protocol:
  by-attribute: {train: {subset: [1, 2]}, test: {subset: 3}}
noise:
  - random-pixels: {probability: [0, 0.8, 0.9]}
  - occlusion: {area: [0.4, 0.6, 0.8]}
methods: [adaptive-coding, robust-coding]
report: {figures: [overview, pictures]}
