datasets: {table: {path: table.csv, attributes: [site]}}
preprocess: [{offset: {path: offset.txt}}]
methods: [lda, {none: {classifier: svm}}]
