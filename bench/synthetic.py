"""Generates labeled feature vectors with class structure and a decaying spectrum."""

import numpy as np

MAX_LATENT_COUNT = 512
NOISE_FLOOR = 0.1  # The standard deviation of isotropic noise, which gives the data full rank.
BLOCK_ELEMENT_COUNT = 1 << 22


def generate_features(labels: np.ndarray, feature_count: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Return a float32 row for each of `labels`, which are class indices. A feature's variance is about 1.

    A row is a random linear map of a latent vector, whose coordinate i has a variance proportional to 1 / i.
    `spread` is the ratio of the within-class to the between-class standard deviation.
    """
    latent_count = min(feature_count, MAX_LATENT_COUNT)
    variances = 1 / np.arange(1, latent_count + 1)
    scales = np.sqrt(variances / variances.sum() / (1 + spread**2))
    mixing = (scales[:, None] * rng.standard_normal((latent_count, feature_count))).astype(np.float32)
    class_means = rng.standard_normal((labels.max() + 1, latent_count), np.float32)
    features = np.empty((len(labels), feature_count), np.float32)
    block_size = max(1, BLOCK_ELEMENT_COUNT // feature_count)
    for start in range(0, len(labels), block_size):
        latent = class_means[labels[start : start + block_size]]
        latent += spread * rng.standard_normal(latent.shape, np.float32)
        noise = rng.standard_normal((len(latent), feature_count), np.float32)
        features[start : start + block_size] = latent @ mixing + NOISE_FLOOR * noise
    return features
