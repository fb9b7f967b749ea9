title: Labeled Faces in the Wild
label: LFW
credit: Huang, Ramesh, Berg and Learned-Miller 2007.
terms: For research.
ask: Get any one of its three alignments, and pairs.txt, from its makers at the University of Massachusetts, Amherst.
also_at: [lfw-deepfunneled, lfw-deepfunneled.tgz, lfw_funneled, lfw-funneled.tgz, lfw_home]
pairs: pairs.txt
reader:
  folder:
    pattern: '{class}/*.jpg'
    color: rgb
    align: 112x112
    template: arcface
    eyes: detect
    detector: yunet
    multiple_faces: central
    no_face: center-crop
attributes:
  person: {from: '{class}'}
