# facelab noise: my-plugin
"""Sets random rows of the image to black."""

import facelab

level = "probability"  # The parameter on the x axis of the noise curves.
harmless = {"probability": 0}  # At this value the noise has no effect, so the clean results are reused.


def corrupt(image, rng, probability=facelab.Real(0.1, "The probability of dropping a row.", at_least=0, at_most=1)):
    """`image` is (height, width). facelab rounds and clips the returned image."""
    image[rng.random(len(image)) < probability] = 0
    return image
