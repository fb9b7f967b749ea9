# Figures 3.1 and 4.1: one person under each of Yale B's lighting subsets, and one person's
# expressions. The noise has no effect, but makes the report show the first test image.
datasets:
  - yaleb:
      classes: 2
      where: [{subset: 1}, {subset: 2}, {subset: 3}, {subset: 4}, {subset: 5}]
  - cmu:
      classes: 2
      where: [{expression: angry}, {expression: happy}, {expression: neutral}]
protocol:
  first: {train_per_class: 4}
noise:
  - salt-pepper: {probability: 0}
methods: [none]
report: {figures: pictures}
