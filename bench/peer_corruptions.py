"""Prints the seconds that imagecorruptions takes for one image of the given .npy file, averaged over the severities."""

import sys
import time

import imagecorruptions
import numpy as np


def measure_seconds(images: np.ndarray, name: str) -> float:
    start = time.perf_counter()
    for severity in range(1, 6):
        for image in images:
            imagecorruptions.corrupt(image, severity, name)
    return (time.perf_counter() - start) / (5 * len(images))


if __name__ == "__main__":
    images = np.load(sys.argv[1])[:10]
    for name in imagecorruptions.get_corruption_names("all"):
        print(name, min(measure_seconds(images, name) for _ in range(3)))  # The first includes compilation.
