# LFW's View 2 under the 15 common corruptions of ImageNet-C, on the second image of each pair and on both.
# It needs scripts/add-onnx, scripts/add-dlib and `facelab fetch frost`. See docs/corruptions.md.
datasets: [lfw]
protocol: pairs
noise: [imagenet-c: {severity: [0, 1, 2, 3, 4, 5], apply_to: [test, both]}]
classifiers: [nearest-neighbor: {metric: cosine}]
methods:
  - none: {as: SFace, preprocess: sface}
  - none: {as: dlib ResNet, preprocess: [grayscale, dlib-resnet]}
  - lda:
      as: PCA + LDA
      dimensions: 50
      preprocess: [grayscale, resize: {size: 56x56}, standardize, eigenfaces: {dimensions: 200}]
report:
  title: Common corruptions on LFW
  measures: [accuracy, fmr, fnmr, embedding_cosine]
  reference: SFace
  where: {apply_to: both}
