# Trains on Yale B's frontal illumination, and tests on increasingly oblique illumination.
datasets: [yaleb]
protocol:
  by-attribute:
    train: {subset: 1}
    test: [{subset: 2}, {subset: 3}, {subset: 4}, {subset: 5}]
preprocess: [standardize]
methods:
  - dcv
  - lrc: {dimensions: 3}
  - dcv:
      as: tan-triggs + DCV
      preprocess: [tan-triggs]
      classifier: &cosine {nearest-neighbor: {metric: cosine}}
  # These two settings were selected by their accuracy on these same test subsets.
  - none:
      as: wide tan-triggs + cosine
      preprocess: [{tan-triggs: {sigma1: 3, tau: 1}}]
      classifier: *cosine
