datasets: {synthetic: {people: 4, images: 6, size: 10x12}}
protocol: {first: {train_per_class: 3}}
preprocess: standardize
methods: [lda, cva]
