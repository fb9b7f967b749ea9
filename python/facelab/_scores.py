"""Converts a fitted classifier's output to class scores, in the host's class order."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ._checks import PluginContractError, validate_array
from ._estimators import find_estimators

SampleMapping = Callable[[np.ndarray], np.ndarray]

# For these `predict` methods, a class whose score margin exceeds this value is the prediction. An SVC's scores
# are its vote counts plus a term in (-1/3, 1/3), and its `predict` breaks ties in the votes by another rule.
DECISIVE_MARGINS = {
    "LinearClassifierMixin.predict": 0.0,
    "KNeighborsClassifier.predict": 0.0,
    "ForestClassifier.predict": 0.0,
    "_BaseNB.predict": 0.0,
    "BaseSVC.predict": 2 / 3,
}
SMALL_PROBABILITY = 1e-9


def disable_pairwise_scores(fitted: Any, samples: np.ndarray) -> None:
    """Makes each one-vs-one SVC whose scores `fitted` outputs return one score per class.

    An SVC whose scores are another model's input is unchanged: in a stacking ensemble, or wherever the predictions
    for `samples` depend on their shape.
    """
    estimators = list(find_estimators(fitted))
    members = [estimator.estimators_ for estimator in estimators if hasattr(estimator, "final_estimator_")]
    stacked = {id(estimator) for estimator in find_estimators(members)}
    pairwise = [
        estimator
        for estimator in estimators
        if getattr(estimator, "decision_function_shape", "") == "ovo" and id(estimator) not in stacked
    ]
    if not pairwise:
        return
    expected = fitted.predict(samples)
    for estimator in pairwise:
        estimator.decision_function_shape = "ovr"
    with contextlib.suppress(ValueError, IndexError):
        if np.array_equal(fitted.predict(samples), expected):
            return
    for estimator in pairwise:
        estimator.decision_function_shape = "ovo"


def expand_probability(probability: np.ndarray) -> np.ndarray:
    """Maps probabilities p of shape (n_probes,) to the columns 1 - p and p, whose difference increases with p.

    That difference would round to -1 for all p < 1e-16, so below SMALL_PROBABILITY a logarithmic term is added to p.
    """
    ratio = np.clip(probability, np.finfo(float).smallest_subnormal, SMALL_PROBABILITY) / SMALL_PROBABILITY
    return np.column_stack([1 - probability, probability + SMALL_PROBABILITY * np.log(ratio)])


def make_scorer(fitted: Any, labels: np.ndarray, samples: np.ndarray) -> SampleMapping:
    """Returns a function from probes (n_probes, n_features) to scores (n_probes, 2 * n_classes).

    The first n_classes columns are identification scores, and the rest are verification scores. The verification scores
    are the estimator's. The identification scores differ only where that is necessary for the class from `predict` to
    have the highest score.

    Args:
        fitted: A fitted classifier.
        labels: The label of each class index, of shape (n_classes,).
        samples: One training sample of each class, of shape (n_classes, n_features).
    """
    class_count = len(labels)
    index_by_label = {label: index for index, label in enumerate(labels.tolist())}

    def encode_labels(values: Any, source: str) -> np.ndarray:
        try:
            return np.array([index_by_label[value] for value in np.ravel(values).tolist()], dtype=int)
        except KeyError as error:
            raise PluginContractError(
                f"{source} has {error}, which is not a label in y: {labels[:8].tolist()}"
            ) from None

    def predict_indices(probes: np.ndarray) -> np.ndarray:
        return encode_labels(fitted.predict(probes), "the result of predict()")

    score_name = next((name for name in ("decision_function", "predict_proba") if hasattr(fitted, name)), None)
    if score_name is None:
        return lambda probes: np.tile(np.eye(class_count)[predict_indices(probes)], 2)
    column_classes = encode_labels(getattr(fitted, "classes_", np.sort(labels)), "classes_")
    if sorted(column_classes) != list(range(class_count)):
        raise PluginContractError(
            f"classes_ has {len(column_classes)} labels, and must have each of the {class_count} in y once"
        )
    columns = np.argsort(column_classes)
    if score_name == "decision_function" and class_count > 2:
        disable_pairwise_scores(fitted, samples)
    predict = type(fitted.steps[-1][1] if hasattr(fitted, "steps") else fitted).predict
    decisive_margin = (
        DECISIVE_MARGINS.get(predict.__qualname__, np.inf) if predict.__module__.startswith("sklearn.") else np.inf
    )

    def score(probes: np.ndarray) -> np.ndarray:
        raw_scores = np.array(getattr(fitted, score_name)(probes), dtype=float)
        is_binary_decision = raw_scores.ndim == 1 and score_name == "decision_function"
        if raw_scores.ndim == 1:
            raw_scores = np.column_stack(
                [-raw_scores if score_name == "decision_function" else 1 - raw_scores, raw_scores]
            )
        raw_scores = validate_array(raw_scores, (len(probes), class_count), "scores", None)
        # The softmax of the halves of a binary decision value is its sigmoid.
        identification = raw_scores[:, columns] * (0.5 if is_binary_decision else 1)
        if score_name == "predict_proba" and class_count == 2:
            raw_scores = expand_probability(raw_scores[:, 1])
        runner_up, best = np.sort(identification)[:, -2:].T
        if (ambiguous := np.flatnonzero(best - runner_up <= decisive_margin)).size:
            identification[ambiguous, predict_indices(probes[ambiguous])] = np.nextafter(best[ambiguous], np.inf)
        return np.hstack([identification, raw_scores[:, columns]])

    return score
