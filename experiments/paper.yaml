# A paper's main table and figure: three databases, three training sizes, two noise types and six
# methods.
# methods.tex, tables/overview.tex and figures/overview.tex fit a two-column article without changes.
datasets:
  - orl: {resize: 46x56}
  - yale: {resize: 64x48}
  - yaleb: {resize: 42x48}
protocol:
  holdout: {train_per_class: [3, 5, 7], repeats: 10}
noise:
  - salt-pepper: {probability: {from: 0, to: 0.4, step: 0.1}}
  - occlusion: {area: {from: 0, to: 0.4, step: 0.1}}
preprocess: [standardize]
methods: [eigenfaces, fisherfaces, lda, cva, dcv, crc]
report: {title: Subspace methods under noise and occlusion, label: paper}
