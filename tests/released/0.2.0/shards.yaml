datasets: {gaussian: {per_class: 8, features: [4, 5]}}
protocol: {holdout: {repeats: 2}}
methods: [lda]
