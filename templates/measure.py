# facelab measure: my-plugin
"""The mean reciprocal rank of the true class. Put your own formula in compute()."""

import numpy as np

higher_is_better = True
value_range = (0, 1)  # Optional. This range is shown as a percentage.


def compute(y_true, y_pred, scores):
    """y_true and y_pred contain 0-based class indices, and scores is (n_probes, n_classes). Returns one number."""
    true_scores = scores[np.arange(len(y_true)), y_true]
    return np.mean(1 / (scores >= true_scores[:, None]).sum(axis=1))
