# A network, adaptive coding, and their fusions, under 14 conditions. See docs/fusion.md.
# Requires scripts/add-dlib.

datasets:
  - orl
  - imm: {align: 92x112, eyes: detect}
protocol:
  first: {train_per_class: 4}
noise:
  - salt-pepper: {probability: [0, 0.05, 0.1, 0.3]}
  - gaussian: {sigma: [0.1, 0.15, 0.3]}
  - occlusion: {area: [0.15, 0.3]}
  - blur: {sigma: [2.5, 4]}
  - shift: {pixels: 12}
  - jpeg: {quality: 5}
  - illumination: {strength: 1}
methods:
  - &network
    none: {preprocess: [dlib-resnet]}
  - adaptive-coding
  - fusion: {rule: [cascade, sum], members: [*network, adaptive-coding]}
