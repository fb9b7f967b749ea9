# LFW's View 2: SFace, and subspace methods on the same aligned faces. It needs scripts/add-onnx.
datasets: [lfw]
protocol: pairs
preprocess: [grayscale, resize: {size: 56x56}, standardize]
classifiers: [nearest-neighbor: {metric: cosine}]
methods:
  - none: {as: SFace, preprocess: sface}
  - none: {as: Pixels}
  - eigenfaces: {as: PCA 200, dimensions: 200}
  - lda:
      as: PCA 200 + LDA 50
      dimensions: 50
      preprocess: [grayscale, resize: {size: 56x56}, standardize, eigenfaces: {dimensions: 200}]
  - lda:
      as: PCA 200 + LDA 200
      dimensions: 200
      preprocess: [grayscale, resize: {size: 56x56}, standardize, eigenfaces: {dimensions: 200}]
report:
  title: Pair verification on LFW
  measures: [accuracy, eer, auc]
