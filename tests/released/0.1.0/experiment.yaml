datasets: {synthetic: {people: 4, images: 6, size: 10x12}}
protocol: [{holdout: {train_per_class: 3, repeats: 2}}, {k-fold: {folds: 2, group_by: light}}]
noise: {salt-pepper: {probability: [0, 0.3]}}
methods: [{lda: {classifier: nearest-mean}}, {sirface: {choose_by: chi-square, pca_dimensions: 4}}, cva, none]
report: {export: [predictions, splits, bases]}
