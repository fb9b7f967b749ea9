datasets: {card.yaml: {path: table.csv, copies: skip}}
protocol: [{k-fold: {folds: 2, group_by: site}}, {from-file: {path: split.csv}}]
noise: {gaussian: {sigma: [0, 1]}}
methods:
  - lda: {as: reference, classifier: nearest-mean}
  - none: {preprocess: [{select-features: {count: [2, 4]}}], classifier: svm}
  - faulty: {calls: [1, 2]}
report:
  {export: [predictions, splits, features], figures: [overview, by], measures: [accuracy, auc], details: all, alpha: 0.1,
   reference: reference, rows: [method], columns: [protocol, noise_level], panels: [protocol], x: noise_level,
   where: {noise_level: [0, 1]}, order: [none], by: [site], best_over: count, column_width: 80, page_width: 160,
   font_size: 8, width: page}
