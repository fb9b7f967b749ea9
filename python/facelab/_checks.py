"""Validation of the values that a script returns."""

from typing import Any

import numpy as np


class PluginContractError(Exception):
    """A script violates the plugin contract. The error is reported at the definition of `function`, if given."""

    def __init__(self, message: str, function: Any = None) -> None:
        super().__init__(message)
        self.function = function


def validate_array(result: Any, shape: tuple[int | None, ...], description: str, function: Any) -> np.ndarray:
    """Returns a script's `result` as a dense array.

    Args:
        result: An array-like or a sparse matrix.
        shape: The expected shape. None matches any nonzero length.
        description: What `result` represents, for the error message, as in "scores".
        function: The function that returned `result`, for the error's location, or None.

    Raises:
        PluginContractError: `result` is not real, finite and of `shape`.
    """
    if result is None:
        raise PluginContractError(f"returned None; expected {description}", function)
    array = np.asarray(result.toarray() if hasattr(result, "toarray") else result)
    if (
        array.ndim != len(shape)
        or 0 in array.shape
        or any(expected_length not in (None, length) for expected_length, length in zip(shape, array.shape))
    ):
        expected = ", ".join("any" if expected_length is None else str(expected_length) for expected_length in shape)
        raise PluginContractError(
            f"returned {description} of the wrong shape: {array.shape}; expected ({expected})", function
        )
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise PluginContractError(f"returned {description} with NaN, infinite or non-real values", function)
    return array
