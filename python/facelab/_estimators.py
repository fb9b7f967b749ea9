"""Adapts objects with scikit-learn's estimator interface to plugins: their parameters, their role, and cloning."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._checks import PluginContractError
from ._parameters import Literal

RESERVED_NAMES = {"as", "zip", "tune", "then", "apply_to", "preprocess", "classifier"}


def get_settings(estimator: Any) -> dict[str, Any]:
    """Returns all parameter values. Nested parameters are named `step__name`."""
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def find_estimators(value: Any, visited: set[int] | None = None) -> Iterator[Any]:
    """Yields each estimator in `value`, searching lists, tuples and the attributes of estimators."""
    visited = set() if visited is None else visited
    if isinstance(value, list | tuple):
        for item in value:
            yield from find_estimators(item, visited)
    elif hasattr(value, "fit") and id(value) not in visited:
        visited.add(id(value))
        yield value
        yield from find_estimators(list(getattr(value, "__dict__", {}).values()), visited)


def list_parameters(estimator: Any) -> dict[str, Literal]:
    """Returns the parameters that an experiment can set: those that are not reserved and contain no estimators."""
    return {
        name: Literal(value)
        for name, value in get_settings(estimator).items()
        if name not in RESERVED_NAMES and next(find_estimators(value), None) is None
    }


def is_pure_sklearn(estimator: Any) -> bool:
    """Whether `estimator` and all estimators nested in it are scikit-learn's own classes."""
    return all(type(component).__module__.startswith("sklearn.") for component in find_estimators(estimator))


def get_final_estimator(estimator: Any) -> Any:
    """Returns the estimator to which pipelines, parameter searches and FrozenEstimator delegate their output."""
    if hasattr(estimator, "steps"):
        return get_final_estimator(estimator.steps[-1][1])
    is_wrapper = hasattr(estimator, "refit") or type(estimator).__name__ == "FrozenEstimator"
    return get_final_estimator(estimator.estimator) if is_wrapper and hasattr(estimator, "estimator") else estimator


def is_final_instance(estimator: Any, *class_names: str) -> bool:
    """isinstance() for the final estimator, by name, since scikit-learn need not be installed."""
    return any(base.__name__ in class_names for base in type(get_final_estimator(estimator)).__mro__)


def is_ensemble(estimator: Any) -> bool:
    """Whether `estimator` is a classifier whose `transform` returns only its members' predictions."""
    return is_final_instance(estimator, "VotingClassifier", "StackingClassifier")


def is_transformer(estimator: Any) -> bool:
    """Whether `estimator` can extract features with `transform`."""
    if is_final_instance(estimator, "LinearDiscriminantAnalysis") and get_final_estimator(estimator).solver == "lsqr":
        return False  # Its `transform` raises NotImplementedError.
    return hasattr(estimator, "transform") and not is_ensemble(estimator)


def configure_copy(estimator: Any, settings: dict[str, Any], seed: int) -> Any:
    """Returns an independent copy of `estimator` with `settings`, and with `seed` for each unset `random_state`."""
    if not hasattr(estimator, "get_params"):
        return copy.deepcopy(estimator)
    from sklearn.base import clone

    result = clone(estimator)
    if settings:
        result.set_params(**settings)
    unset = [name for name, value in result.get_params().items() if name.endswith("random_state") and value is None]
    if unset:
        result.set_params(**dict.fromkeys(unset, seed))
    for component in find_estimators(result):
        if hasattr(component, "steps") and hasattr(component, "memory"):
            component.memory = None  # That cache is keyed by a step's class name, so it would be stale after an edit.
    return result


def detach_model(model: Any) -> Any:
    """Copies an estimator, or its bound method, that a `fit` function returned: the next call may refit it."""
    if hasattr(getattr(model, "__self__", model), "get_params"):
        with contextlib.suppress(TypeError, RuntimeError):  # It holds a lock, a session or a tensor with a gradient.
            return copy.deepcopy(model)
    return model


def make_transformer(fitted: Any) -> Any:
    """Returns `fitted.transform`, wrapped to raise PluginContractError if the estimator can only classify."""

    def transform(samples: np.ndarray) -> Any:
        try:
            return fitted.transform(samples)
        except NotImplementedError as error:
            if not hasattr(fitted, "predict"):
                raise
            raise PluginContractError(
                f"{error} To classify with these settings, list it under 'classifiers'"
            ) from error

    return transform
