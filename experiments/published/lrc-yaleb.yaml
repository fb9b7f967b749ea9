# Naseem, Togneri and Bennamoun 2010: Yale B, trained on subset 1 and tested on each other subset.
datasets:
  - yaleb: {resize: 20x20}
protocol:
  - by-attribute: {train: {subset: 1}, test: {subset: 2}}
  - by-attribute: {train: {subset: 1}, test: {subset: 3}}
  - by-attribute: {train: {subset: 1}, test: {subset: 4}}
  - by-attribute: {train: {subset: 1}, test: {subset: 5}}
methods: [lrc]
