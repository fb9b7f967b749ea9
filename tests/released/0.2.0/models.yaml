seed: 7
datasets: {synthetic: {people: 8, images: 5, size: 10x12, crop: 10x10, resize: 8x8}}
protocol: {holdout: {train_per_class: 4, generic_classes: 4}}
methods:
  - lda: {preprocess: [standardize], classifier: {nearest-neighbor: {metric: cosine}}}
  - kernel-pca: {preprocess: [standardize, {eigenfaces: {dimensions: 5}}], classifier: svm}
