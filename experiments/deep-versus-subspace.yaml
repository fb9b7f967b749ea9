# A deep network against the subspace methods, with noise on the test images. It requires
# scripts/add-dlib.
datasets: [orl]
protocol:
  holdout: {train_per_class: 5, repeats: 3}
noise:
  - salt-pepper: {probability: [0, 0.05, 0.1, 0.3, 0.6]}
  - gaussian: {sigma: [0, 0.05, 0.1, 0.2, 0.4]}
  - occlusion: {area: [0, 0.1, 0.2, 0.4]}
  - blur: {sigma: [0, 2, 4, 8]}
  - shift: {pixels: [0, 4, 8, 12]}
  - illumination: {strength: [0, 0.5, 1, 1.5]}
methods:
  - none: {as: ResNet, preprocess: dlib-resnet}
  - none: {as: 'Median, then ResNet', preprocess: [median, dlib-resnet]}
  - none: {as: 'Restored, then ResNet', preprocess: [restore, dlib-resnet]}
  - adaptive-coding
  - dcv: {preprocess: standardize}
