# Yang, Zhang, Frangi and Yang 2004, with their distance. The best number of components is
# reported.
datasets: [orl]
protocol:
  - first: {train_per_class: 5}
  - leave-one-out
methods:
  - 2dpca: {axes: {from: 2, to: 8}, classifier: {nearest-neighbor: {metric: yang}}}
report: {best_over: axes}
