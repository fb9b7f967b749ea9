# facelab preprocessor: offset
import numpy as np

import facelab


def extract(X, path=facelab.Path()):
    return X + np.loadtxt(path)
