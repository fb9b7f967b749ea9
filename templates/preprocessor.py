# facelab preprocessor: my-plugin
"""The gradient magnitude at each pixel. A network's features can be extracted in the same way."""

import numpy as np

needs_images = True
has_one_scale = True  # All features have the same unit.
is_costly = False  # With True, each image's features are cached on disk for later runs.


def extract(images):
    """`images` is (n_samples, height, width). Returns (n_samples, n_features)."""
    gradient_x = np.diff(images, axis=2, append=images[:, :, -1:])
    gradient_y = np.diff(images, axis=1, append=images[:, -1:])
    return np.hypot(gradient_x, gradient_y).reshape(len(images), -1)
