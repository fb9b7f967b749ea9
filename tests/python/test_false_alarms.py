"""Type I error rates of the permutation test and the bootstrap tests, in seeded simulations of whole runs.

FACELAB_SIMULATIONS=500, with pytest's -s, prints the figures of docs/statistics.md.
"""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

SIMULATION_COUNT = int(os.environ.get("FACELAB_SIMULATIONS", 200))
MAX_TYPE_I_ERROR_RATE = 0.07
HALF_SCRIPT = """# facelab preprocessor: half
is_costly = False
def extract(X, start=0):
    return X[:, start::2]
"""
TUNED_SELECTION = {"select-features": {"tune": {"count": [2, 6]}}}


@dataclass
class Design:
    """Gaussian classes. A group adds the same random offset to its samples, and has one class unless it is crossed."""

    class_sizes: tuple[int, ...]
    protocol: dict
    separation: float
    group_size: int = 1
    are_groups_crossed: bool = False
    is_tuned: bool = False

    def draw_table(self, rng, second_half_gain):
        labels = np.repeat(np.arange(len(self.class_sizes)), self.class_sizes)
        indices = np.arange(len(labels))
        groups = indices % (len(labels) // self.group_size) if self.are_groups_crossed else indices // self.group_size
        if len(self.class_sizes) < 10:  # Class is a fixed effect, so both halves have the same means.
            means = np.repeat(np.random.default_rng(0).normal(size=(len(self.class_sizes), 8)), 2, axis=1)
        else:
            means = rng.normal(size=(len(self.class_sizes), 16))
        means[:, 1::2] *= second_half_gain
        features = self.separation * means[labels] + rng.normal(size=(len(labels), 16))
        table = pd.DataFrame(features).add_prefix("x").assign(**{"class": [f"c{label}" for label in labels]})
        if self.group_size > 1:
            table.iloc[:, :16] += rng.normal(size=(groups.max() + 1, 16))[groups]
            table["patient_id"] = [f"p{group}" for group in groups]
        return table

    def run_simulations(self, workspace, count, sections, second_half_gain=1.0, **protocol_settings):
        rng = np.random.default_rng(1)
        for i in range(count):
            workspace.write_file(f"{i}.csv", self.draw_table(rng, second_half_gain).to_csv(index=False))
        workspace.write_file("mine/half.py", HALF_SCRIPT)
        [(name, settings)] = self.protocol.items()
        experiment = {
            "datasets": {"table": {"path": [f"{i}.csv" for i in range(count)], "class_column": "class"}},
            "protocol": {name: settings | protocol_settings},
            "classifiers": "nearest-neighbor" if name == "pairs" else "nearest-mean",
        }
        workspace.run_experiment(experiment | sections, "--plugin-dir", "mine")


FOLDS = {"k-fold": {"folds": 3}}
HOLDOUT = {"holdout": {"train_per_class": 3, "repeats": 3}}
BINARY_MEASURES = ["cohen_kappa", "matthews_correlation", "sensitivity", "specificity", "auc", "eer"]
MULTICLASS_MEASURES = ["balanced_accuracy", "macro_f1", "cohen_kappa", "rank_2", "eer", "tar_at_far_0.01"]
BOOTSTRAP_DESIGNS = {
    "2 x 48, groups of 4, tuned": (Design((48, 48), FOLDS, 0.7, 4, is_tuned=True), BINARY_MEASURES),
    "60 and 12, tuned": (Design((60, 12), FOLDS, 0.7, is_tuned=True), BINARY_MEASURES),
    "20 x 8, holdout, tuned": (Design(20 * (8,), HOLDOUT, 1.2, is_tuned=True), MULTICLASS_MEASURES),
    "25 x 30, holdout of 4": (
        Design(25 * (30,), {"holdout": {"train_per_class": 4, "repeats": 2}}, 1.1),
        MULTICLASS_MEASURES,
    ),
    "12 x 12, crossed with 12 groups": (
        Design(12 * (12,), FOLDS, 1.3, 12, True),
        ["balanced_accuracy", "macro_f1", "rank_2", "eer"],
    ),
    "pairs of 40 x 5": (
        Design(40 * (5,), {"pairs": {"folds": 4, "pairs_per_fold": 120}}, 1),
        ["auc", "eer", "tar_at_far_0.1", "fmr", "fnmr"],
    ),
}
PERMUTATION_DESIGNS = {
    "2 x 24, groups of 4": Design((24, 24), FOLDS, 0.8, 4),
    "2 x 16, groups with both classes": Design((16, 16), FOLDS, 0.5, 2, True),
    "20 and 8, holdout": Design((20, 8), {"holdout": {"train_per_class": 5, "repeats": 2}}, 0.8),
    "3 x 12, a fixed split": Design((12, 12, 12), {"first": {"train_per_class": 6}}, 0.8),
}


@pytest.mark.parametrize("name", BOOTSTRAP_DESIGNS)
def test_bootstrap_tests_hold_their_level_and_have_power(workspace, name):
    design, measures = BOOTSTRAP_DESIGNS[name]
    chain = [{"half": {"start": [0, 1]}}, *design.is_tuned * [TUNED_SELECTION]]
    sections = {"preprocess": chain, "methods": "none", "report": {"measures": measures, "figures": "open-set"}}

    def compute_rejection_rates(count, second_half_gain):
        design.run_simulations(workspace, count, sections, second_half_gain)
        p_values = workspace.read_table("measure_comparisons").groupby("measure", sort=False).p_value
        assert list(p_values.count()) == len(measures) * [count]
        return p_values.agg(lambda values: (values <= 0.05).mean())

    type_i_error_rates = compute_rejection_rates(SIMULATION_COUNT, 1)
    intervals = workspace.read_table("measure_intervals")
    true_values = intervals.groupby("measure")["mean"].transform("mean")
    coverage = true_values.between(intervals.low, intervals.high).groupby(intervals.measure, sort=False).mean()
    power = compute_rejection_rates(SIMULATION_COUNT // 5, 0.3)
    print(name, 100 * pd.DataFrame({"type I": type_i_error_rates, "coverage": coverage, "power": power}), sep="\n")
    assert type_i_error_rates.max() <= MAX_TYPE_I_ERROR_RATE
    assert coverage.min() >= 0.9
    assert power.max() >= 0.4


@pytest.mark.parametrize("name", PERMUTATION_DESIGNS)
def test_permutation_test_holds_its_level_and_has_power(workspace, name):
    design = PERMUTATION_DESIGNS[name]
    sections = {"preprocess": [TUNED_SELECTION], "methods": "none", "report": {"figures": "open-set"}}
    rates = []
    for simulated, count in (
        (Design(**vars(design) | {"separation": 0}), SIMULATION_COUNT),
        (design, SIMULATION_COUNT // 10),
    ):
        simulated.run_simulations(workspace, count, sections, permutations=19)
        p_values = workspace.read_table("measures").permutation_p_value
        assert p_values.count() == count
        rates.append((p_values <= 0.05).mean())
    print(name, "type I error and power:", rates)
    assert rates[0] <= MAX_TYPE_I_ERROR_RATE
    assert rates[1] >= 0.5
