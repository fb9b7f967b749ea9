# lfw-corruptions.yaml on the first of the ten folds, at three of the five severities.
datasets: [lfw]
protocol: {pairs: {test_folds: [1]}}
noise: [imagenet-c: {severity: [0, 1, 3, 5], apply_to: [test, both]}]
classifiers: [nearest-neighbor: {metric: cosine}]
methods:
  - none: {as: SFace, preprocess: sface}
  - none: {as: dlib ResNet, preprocess: [grayscale, dlib-resnet]}
  - lda:
      as: PCA + LDA
      dimensions: 50
      preprocess: [grayscale, resize: {size: 56x56}, standardize, eigenfaces: {dimensions: 200}]
report:
  title: Common corruptions on one fold of LFW
  measures: [accuracy, fmr, fnmr, embedding_cosine]
  reference: SFace
  where: {apply_to: both}
