# Classifies tissue as tumor or normal, from 2,000 genes (Alon and others 1999).
datasets: [genes]
protocol:
  k-fold: {folds: 5, repeats: 10}
noise:
  - gaussian: {sigma: [0, 0.5, 1, 2, 4]}
methods:
  - none: {as: Nearest neighbour, preprocess: [z-score]}
  - none:
      as: Selected genes, nearest mean
      preprocess: [{select-features: {tune: {count: [10, 50, 200]}}}, z-score]
      classifier: nearest-mean
  - lda: {as: 'LDA, Ledoit-Wolf', regularization: ledoit-wolf, preprocess: [z-score], classifier: nearest-mean}
  - dcv: {preprocess: [z-score]}
report: {measures: [accuracy, auc, macro_f1]}
