title: The cropped Extended Yale Face Database B
label: Extended Yale B
credit: Georghiades, Belhumeur and Kriegman 2001; Lee, Ho and Kriegman 2005.
terms: For research use.
ask: Ask its authors, at UC San Diego, for the cropped images of the Extended Yale B (CroppedYale).
samples: 2414
fingerprint: d28afab83edc471f2d3427e8015730d8
# The pattern skips the ambient images and the files that the authors marked .bad.
reader:
  folder: {pattern: '{class}_P00A{azimuth}E{elevation}.pgm'}
attributes:
  person: {from: '{class}'}
  light: {from: 'A{azimuth}E{elevation}'}
  # Bins the angle between the light source and the camera axis, acos(cos azimuth · cos elevation),
  # at 12, 26, 55 and 80°.
  subset:
    from: '{light}'
    values:
      1: [A+000E+00, A+005E+10, A+005E-10, A+010E+00, A-005E+10, A-005E-10, A-010E+00]
      2: [A+000E+20, A+000E-20, A+010E-20, A+015E+20, A+020E+10, A+020E-10, A+025E+00, A-010E-20,
          A-015E+20, A-020E+10, A-020E-10, A-025E+00]
      3: [A+000E+45, A+000E-35, A+020E-40, A+035E+15, A+035E+40, A+035E-20, A+050E+00, A-020E-40,
          A-035E+15, A-035E+40, A-035E-20, A-050E+00]
      4: [A+035E+65, A+050E-40, A+060E+20, A+060E-20, A+070E+00, A+070E+45, A+070E-35, A-035E+65,
          A-050E-40, A-060E+20, A-060E-20, A-070E+00, A-070E+45, A-070E-35]
      5: [A+000E+90, A+085E+20, A+085E-20, A+095E+00, A+110E+15, A+110E+40, A+110E+65, A+110E-20,
          A+120E+00, A+130E+20, A-085E+20, A-085E-20, A-095E+00, A-110E+15, A-110E+40, A-110E+65,
          A-110E-20, A-120E+00, A-130E+20]
