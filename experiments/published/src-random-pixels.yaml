# Wright, Yang, Ganesh, Sastry and Ma 2009: random pixel corruption.
datasets:
  - yaleb: {resize: 84x96}
protocol:
  by-attribute: {train: {subset: [1, 2]}, test: {subset: 3}}
noise:
  - random-pixels: {probability: [0, 0.5, 0.6, 0.7, 0.8, 0.9]}
methods: [src]
