title: The Yale Face Database
label: Yale
credit: Belhumeur, Hespanha and Kriegman 1997.
terms: For research use; not to be built into a larger public database.
ask: Ask its authors, at Yale University and UC San Diego, for the Yale Face Database (yalefaces).
samples: 165
fingerprint: 0028ce9738a2e2c3af1aff16322b591b
reader:
  folder: {pattern: '{class}.{condition}'}
# The first person's centerlight image is named subject01.gif, and his glasses image occurs twice.
attributes:
  person: {from: '{class}'}
  condition: {from: '{condition}', values: {centerlight: gif}}
one_per: [class, condition]
