"""Reads the declarations of a script of the kind `measure`, and calls it."""

import dis
import math
from typing import Any

import numpy as np

from ._checks import PluginContractError
from ._parameters import Declined, get_arguments

INJECTABLE_ARGUMENTS = {"positive_class", "class_count"}


def is_argument_read(function: Any, name: str) -> bool:
    """Whether the code of `function` mentions its argument `name`. True if there is no code to inspect."""
    code = getattr(function, "__code__", None)
    if code is None or name not in code.co_varnames or name in code.co_cellvars or "locals" in code.co_names:
        return True
    operands = (instruction.argval for instruction in dis.get_instructions(code) if "FAST" in instruction.opname)
    return any(operand == name or (isinstance(operand, tuple) and name in operand) for operand in operands)


def convert_to_probabilities(scores: np.ndarray) -> np.ndarray:
    """Returns `scores` with 0 for the classes that are not enrolled. Raises Declined unless they are probabilities."""
    probabilities = np.where(np.isneginf(scores), 0, scores)
    if probabilities.min() < 0 or np.abs(probabilities.sum(axis=1) - 1).max() > 1e-4:
        raise Declined("the pipeline's scores are not probabilities")
    return np.minimum(probabilities, 1)


class MeasureScript:
    """The function `compute(y_true, y_pred, scores)` of a script, whose globals are `namespace`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.function = namespace["compute"]
        arguments = get_arguments(self.function)
        positional = [
            name
            for name, argument in arguments.items()
            if argument.kind in (argument.POSITIONAL_ONLY, argument.POSITIONAL_OR_KEYWORD)
            and name not in INJECTABLE_ARGUMENTS
            and (argument.default is argument.empty or name in ("scores", "probabilities"))
        ]
        if len(positional) not in (2, 3):
            raise PluginContractError("compute must take (y_true, y_pred) or (y_true, y_pred, scores)", self.function)
        self.takes_scores = len(positional) == 3
        self.needs_scores = self.takes_scores and is_argument_read(self.function, positional[2])
        self.needs_probabilities = positional[2:] == ["probabilities"]
        self.injected = INJECTABLE_ARGUMENTS & arguments.keys()

    def describe(self) -> dict[str, Any]:
        """Returns the traits of the host's Measure. An infinite bound is omitted."""
        traits: dict[str, Any] = {
            "needs_scores": self.needs_scores,
            "uses_positive_class": "positive_class" in self.injected,
        }
        for name, default in (("higher_is_better", True), ("needs_every_class", False)):
            traits[name] = self.namespace.get(name, default)
            if not isinstance(traits[name], bool):
                raise PluginContractError(f"'{name}' must be True or False; got {traits[name]!r}")
        value_range = self.namespace.get("value_range", (-math.inf, math.inf))
        try:
            bounds = dict(zip(("minimum", "maximum"), map(float, value_range), strict=True))
        except (TypeError, ValueError):
            raise PluginContractError(f"'value_range' must be two numbers, as in (0, 1); got {value_range!r}") from None
        return traits | {name: bound for name, bound in bounds.items() if math.isfinite(bound)}

    def evaluate(self, request: dict[str, Any], arrays: list[np.ndarray]) -> np.ndarray:
        """Returns the value, of shape (1, 1). `arrays` holds the true and predicted classes, and any scores."""
        y_true, y_pred = arrays[0].astype(int)
        scores: list[np.ndarray | None] = [arrays[1] if self.needs_scores else None] if self.takes_scores else []
        if self.needs_probabilities and self.needs_scores:
            scores = [convert_to_probabilities(arrays[1])]
        result = self.function(y_true, y_pred, *scores, **{name: request.get(name) for name in self.injected})
        value = np.asarray(result)
        if value.size != 1 or value.dtype.kind not in "biuf":
            raise PluginContractError(f"compute must return one real number; got {result!r:.60}", self.function)
        return value.reshape(1, 1)
