# facelab classifier: my-plugin
"""The class with the nearest median. Put your own decision rule in fit().

For a scikit-learn classifier, the whole file after its first line is an import and `plugin = LinearSVC()`.
"""

import numpy as np


def fit(X, y):
    """X is (n_samples, n_features), and y contains the 0-based class indices. Returns a scoring function."""
    medians = [np.median(X[y == label], axis=0) for label in np.unique(y)]

    def compute_scores(probes):
        """Returns (n_probes, n_classes) scores. The class with the highest score is predicted."""
        return np.column_stack([-np.linalg.norm(probes - median, axis=1) for median in medians])

    return compute_scores
