# Naseem, Togneri and Bennamoun 2010: ORL.
datasets:
  - orl: {resize: 5x10}
protocol:
  - first: {train_per_class: 5}
  - leave-one-out
methods: [lrc]
