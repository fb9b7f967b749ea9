title: CMU Face Images
label: CMU
credit: Tom Mitchell, Carnegie Mellon University.
terms: For educational use, with credit.
ask: Get "CMU Face Images" from the UCI Machine Learning Repository.
samples: 624
fingerprint: 167cafbc10ebdeb65e83fde3020e6d31
# Reads the half-resolution images (64x60).
reader:
  folder: {pattern: '{class}_{pose}_{expression}_{eyes}_2'}
attributes:
  person: {from: '{class}'}
