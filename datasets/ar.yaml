title: The AR Face Database
label: AR
credit: Martínez and Benavente 1998.
terms: Only its authors may distribute it.
ask: Ask Aleix Martínez, at Ohio State University, for the AR Face Database.
# Reads the cropped set (M-001-01.bmp, 120x165) or the original files (m-001-1.raw, 768x576).
reader:
  folder: {pattern: '{sex}-{number}-{shot}', raw_size: 768x576}
attributes:
  sex: {from: '{sex}', values: {m: M, w: W}}
  class: {from: '{sex}-{number}'}
  person: {from: '{class}'}
  shot:
    from: '{shot}'
    values: {1: '01', 2: '02', 3: '03', 4: '04', 5: '05', 6: '06', 7: '07', 8: '08', 9: '09'}
  session:
    from: '{shot}'
    values:
      1: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]
      2: [14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26]
  occlusion:
    from: '{shot}'
    values:
      none: [1, 2, 3, 4, 5, 6, 7, 14, 15, 16, 17, 18, 19, 20]
      sunglasses: [8, 9, 10, 21, 22, 23]
      scarf: [11, 12, 13, 24, 25, 26]
  condition:
    from: '{shot}'
    values:
      neutral: [1, 14]
      smile: [2, 15]
      anger: [3, 16]
      scream: [4, 17]
      lighting: [5, 6, 7, 18, 19, 20]
      occluded: [8, 9, 10, 11, 12, 13, 21, 22, 23, 24, 25, 26]
