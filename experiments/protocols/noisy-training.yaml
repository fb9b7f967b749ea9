# Two ways to handle noisy probes: data augmentation, and tuning on noisy validation folds.
datasets: [orl]
protocol:
  holdout: {train_per_class: 5, repeats: 10}
noise:
  - salt-pepper: {probability: {from: 0, to: 0.4, step: 0.1}}
preprocess: [standardize]
methods:
  - lda: {regularization: [0.01, 1, 10, 100]}
  - lda: {as: tuned, tune: {regularization: [0.01, 1, 10, 100]}, tune_on: [clean, noisy]}
  - lda:
      as: copies
      regularization: [0.01, 10]
      augment: [{salt-pepper: {probability: 0.3, copies: 4}}]
