"""Selects the labels `y` for fitting an estimator. Element i of an array `labels` is the label of class index i."""

import re
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ._checks import PluginContractError
from ._parameters import Declined

Model = TypeVar("Model")


def parse_labels(class_names: list[str]) -> np.ndarray:
    """Returns `class_names` with the type that pandas would infer, of shape (n_classes,).

    They remain strings if a classifier would reject that type, or if the converted values are not distinct.
    """
    values: list[Any] = class_names
    if all(re.fullmatch(r"[-+]?[0-9]{1,18}", name) for name in class_names):
        values = [int(name) for name in class_names]
    elif all(re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]*)?([eE][-+]?[0-9])?", name) for name in class_names):
        if all(float(name).is_integer() for name in class_names):
            values = [float(name) for name in class_names]
    elif all(name.lower() in ("true", "false") for name in class_names):
        values = [name.lower() == "true" for name in class_names]
    return np.array(values if len(set(values)) == len(class_names) else class_names)


def find_fitted_labels(model: Any, class_names: list[str]) -> np.ndarray:
    """Returns the labels that a fitted `model` uses: class indices, unless its `classes_` are the class names."""
    candidates = [np.arange(len(class_names)), np.array(class_names), parse_labels(class_names)]
    classes = set(np.ravel(getattr(model, "classes_", [])).tolist())
    return next((labels for labels in candidates if set(labels.tolist()) == classes), candidates[0])


def has_class_keys(value: Any, class_names: list[str]) -> bool:
    """Whether `value` is or contains a dict such as `class_weight`."""
    if isinstance(value, dict):
        is_keyed_by_class = any(not isinstance(key, str) or key in class_names for key in value)
        return is_keyed_by_class or has_class_keys(list(value.values()), class_names)
    return isinstance(value, list | tuple) and any(has_class_keys(item, class_names) for item in value)


def refers_to_class(name: str, value: Any, class_names: list[str]) -> bool:
    """Whether a setting could select another class if the labels were replaced with class indices."""
    if name.endswith(("constant", "_label")) and value is not None:
        return isinstance(value, str) or parse_labels(class_names).dtype.kind != "U"
    return has_class_keys(value, class_names)


def check_predicts_labels(fitted: Any, samples: np.ndarray) -> None:
    """Raises if the predictions for `samples`, one of each class, may be class indices and not labels."""
    if not hasattr(fitted, "classes_") and set(np.ravel(fitted.predict(samples)).tolist()) <= set(range(len(samples))):
        raise PluginContractError(
            "the fitted estimator has no classes_, so its predictions are ambiguous. Set classes_ in fit()"
        )


def fit_with_labels(
    fit: Callable[[np.ndarray, bool], Model], class_names: list[str], settings: dict[str, Any]
) -> Model:
    """Returns `fit(labels, needs_validation)` for the dataset's labels.

    An estimator that fails on those, such as a regressor on text, is fitted to the class indices, provided that none
    of its `settings` refers to a class. If that fails too, the first error is raised.
    """
    labels, indices = parse_labels(class_names), np.arange(len(class_names))
    if labels.tolist() == indices.tolist():
        return fit(labels, False)
    class_settings = [name for name, value in settings.items() if refers_to_class(name, value, class_names)]
    try:
        with warnings.catch_warnings():
            # A parameter search whose scorer rejects the labels, as f1 does text, would take its first candidate.
            warnings.filterwarnings("error", "Scoring failed")
            return fit(labels, True)
    except Declined:
        raise
    except Exception as error:
        if class_settings:
            error.args = (f"{error} ('{class_settings[0]}' refers to the labels {labels[:8].tolist()})",)
            raise
        try:
            return fit(indices, False)
        except Declined:
            raise
        except Exception:
            raise error from None
