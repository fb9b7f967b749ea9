# facelab method: my-plugin
"""The principal axes of the class means. Put your own algorithm in fit()."""

import numpy as np

import facelab

# Rotating all samples changes no prediction, so fit() receives a few hundred coordinates instead of pixels.
invariant = True

# A basis with fewer dimensions is a prefix of one with more, so a whole sweep needs one fit.
nested = "dimensions"


def fit(X, y, dimensions=None):
    """Returns a basis of shape (n_features, n_components).

    X is (n_samples, n_features), and y contains the 0-based class indices.
    """
    means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)]) - X.mean(axis=0)
    _, singular_values, axes = np.linalg.svd(means, full_matrices=False)
    axes = axes[singular_values > 1e-8 * np.abs(X).max()]
    if len(axes) == 0:
        raise facelab.Declined("all the classes have the same mean")
    return axes[:dimensions].T
