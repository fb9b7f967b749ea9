title: The IMM Face Database
label: IMM
credit: Stegmann, Ersbøll and Larsen 2003.
terms: Free for education and research, with credit.
ask: Ask its authors, at the Technical University of Denmark, for the 240 photographs.
samples: 240
# The photographs are not cropped, so set `align` and `eyes` in the experiment.
reader:
  folder: {pattern: '{class}-{ending}.jpg'}
attributes:
  person: {from: '{class}'}
  shot:
    from: '{ending}'
    values: {1: [1m, 1f], 2: [2m, 2f], 3: [3m, 3f], 4: [4m, 4f], 5: [5m, 5f], 6: [6m, 6f]}
  sex:
    from: '{ending}'
    values: {male: [1m, 2m, 3m, 4m, 5m, 6m], female: [1f, 2f, 3f, 4f, 5f, 6f]}
