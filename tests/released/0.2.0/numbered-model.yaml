datasets: {table: {path: numbered.csv, class_column: 7}}
protocol: {first: {train_per_class: 8, learn_on: {table: {path: numbered.csv, class_column: 7}}}}
methods: [kernel-pca]
