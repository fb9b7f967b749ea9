# Figures 1, 2 and 4: the common vectors of CVA and of DCV, and sample faces from each database.
datasets: [orl, yale, yaleb]
protocol:
  first: {train_per_class: 6}
noise:
  - salt-pepper: {probability: 0}
methods: [cva, dcv]
report: {figures: pictures}
