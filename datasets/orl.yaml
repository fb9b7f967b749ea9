title: The ORL Database of Faces
label: ORL
credit: AT&T Laboratories Cambridge; Samaria and Harter 1994.
terms: Its authors ask to be credited wherever it is used.
url: https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip
samples: 400
fingerprint: 6b37d150d3f0953a688e38d6fc82e01a
reader:
  folder: {pattern: '{class}/{shot}'}
attributes:
  person: {from: '{class}'}
