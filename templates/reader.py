# facelab reader: my-plugin
"""Noisy stripes with one orientation per class. To read files instead, take `path=facelab.Path()`."""

import numpy as np

import facelab


def read(rng, per_class=facelab.Integer(10, "The number of images per class.", at_least=1, at_most=500)):
    """Returns the samples, (n_samples, height, width) or (n_samples, n_features), the labels and any attributes."""
    labels = np.arange(6 * per_class) % 6
    y, x = np.mgrid[:24, :24]
    stripes = np.array([np.sin(np.cos(0.02 * label) * x + np.sin(0.02 * label) * y) for label in labels])
    images = 128 + 40 * (stripes + rng.normal(size=stripes.shape))
    return images.clip(0, 255).astype(np.uint8), labels, {"shot": np.arange(len(labels)) // 6}
