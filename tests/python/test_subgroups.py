"""`report: {by}` and `report: {worst_over}`, against pandas and scikit-learn on the exported predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

FACES = {"synthetic": {"people": 16, "images": 9, "size": "32x32"}}
PAIRS = {"pairs": {"folds": 4, "pairs_per_fold": 120}}
EXPORTS = {"export": "predictions", "figures": "times"}


def write_table(class_count, row_order=slice(None)):
    """Writes table.csv, with a `site` whose second value has more noise, and returns it by sample name."""
    rng = np.random.default_rng(3)
    labels, sites = np.arange(240) % class_count, np.arange(240) // 12 % 2
    x = 0.5 * rng.normal(size=(class_count, 6))[labels] + (1 + sites[:, None]) * rng.normal(size=(240, 6))
    table = pd.DataFrame(x).add_prefix("x").assign(label=labels, site=np.array(["a", "b"])[sites])
    table.index = "s" + table.index.astype(str)
    table.iloc[row_order].to_csv("table.csv", index_label="id")
    return table


def read_subgroups(workspace):
    return workspace.read_table("measures_by").set_index(["value", "measure"])


@pytest.mark.parametrize("row_order", [slice(None), slice(None, None, -1)])
def test_subgroups_of_two_classes_match_scikit_learn(workspace, row_order):
    table = write_table(2, row_order)
    measures = ["error", "balanced_accuracy", "macro_f1", "auc"]
    workspace.run_experiment(
        {
            "datasets": {"table": {"path": "table.csv", "class_column": "label", "attributes": "site"}},
            "protocol": {"holdout": {"train_fraction": 0.5, "repeats": 1}},
            "methods": "none",
            "classifiers": "nearest-mean",
            "report": {"by": "site", "measures": measures, "export": "predictions", "figures": "times"},
        }
    )
    predictions, actual = workspace.read_table("predictions"), read_subgroups(workspace)
    tested = table.loc[predictions["id"]]
    means = table.drop(tested.index).groupby("label").mean(numeric_only=True).to_numpy()
    distances = np.linalg.norm(tested.filter(like="x").to_numpy()[:, None] - means, axis=2)
    for site, rows in predictions.assign(margin=distances[:, 0] - distances[:, 1]).groupby("site"):
        expected = [
            1 - metrics.accuracy_score(rows["class"], rows.predicted),
            metrics.balanced_accuracy_score(rows["class"], rows.predicted),
            metrics.f1_score(rows["class"], rows.predicted, average="macro"),
            metrics.roc_auc_score(rows["class"], rows.margin),
        ]
        assert list(actual.loc[site].loc[measures, "mean"]) == pytest.approx(expected)
        assert actual.loc[(site, "error"), "count"] == (rows["class"] != rows.predicted).sum()
        assert set(actual.loc[site].n_trials) == {len(rows)}
    assert (actual.low < actual["mean"]).all() and (actual["mean"] < actual.high).all()
    errors, areas = (actual.xs(measure, level="measure") for measure in ["error", "auc"])
    assert errors.worst_to_best.iloc[0] == pytest.approx(errors["mean"].max() / errors["mean"].min())
    assert areas.worst_to_best.iloc[0] == pytest.approx(areas["mean"].min() / areas["mean"].max())


def test_verification_rates_of_subgroups_average_to_that_of_the_whole(workspace):
    measures = ["rank_2", "tar_at_far_0.1", "tar_at_far_0.01", "dir_at_far_0.1"]
    workspace.run_experiment(
        {
            "datasets": FACES,
            "protocol": {"holdout": {"train_per_class": 2, "unknown_classes": 4, "repeats": 1}},
            "methods": "eigenfaces",
            "report": {"by": "light", "measures": measures, "figures": "times"},
        }
    )
    whole = workspace.read_table("measures").iloc[0]
    for measure in measures:
        rows = read_subgroups(workspace).xs(measure, level="measure")
        assert rows["mean"].nunique() > 1
        assert np.average(rows["mean"], weights=rows.n_trials) == pytest.approx(whole[f"{measure}_mean"])


@pytest.mark.parametrize("method", ["none", "eigenfaces"])
def test_subgroups_of_pairs_share_the_clean_threshold(workspace, method):
    table = write_table(24)
    workspace.run_experiment(
        {
            "datasets": {"table": {"path": "table.csv", "class_column": "label", "attributes": "site"}},
            "protocol": PAIRS,
            "noise": {"gaussian": {"sigma": 0.3}},
            "methods": method,
            "report": EXPORTS | {"by": "site", "measures": "auc"},
        }
    )
    pairs = workspace.read_table("pair_scores").merge(workspace.read_table("folds")[["fold", "clean_threshold"]])
    pairs["is_error"] = (pairs.score >= pairs.clean_threshold) != pairs.label.astype(bool)
    actual = read_subgroups(workspace)
    for site, rows in pairs.groupby(table.site[pairs.second].to_numpy()):
        for measure, label in [("fmr", 0), ("fnmr", 1)]:
            errors = rows.is_error[rows.label == label]
            assert list(actual.loc[(site, measure), ["n_trials", "count", "mean"]]) == pytest.approx(
                [len(errors), errors.sum(), errors.mean()]
            )
        curves = rows.groupby(rows.fold if method == "eigenfaces" else np.zeros(len(rows)))
        areas = [metrics.roc_auc_score(curve.label, curve.score) for _, curve in curves]
        assert actual.loc[(site, "auc"), "mean"] == pytest.approx(np.mean(areas))
    rates = actual.xs("fnmr", level="measure")["mean"]
    assert f"{rates.max() / rates.min():.2f}" in Path("out/tables/measures-by-site.md").read_text()


@pytest.mark.parametrize("protocol", [{"k-fold": {"folds": 3, "repeats": 2}}, PAIRS])
@pytest.mark.parametrize(("parameter", "other_column"), [("corruption", "noise_level"), ("severity", "noise_settings")])
def test_worst_case_counts_the_probes_that_are_always_correct(workspace, protocol, parameter, other_column):
    corruptions = {"corruption": ["impulse_noise", "motion_blur", "snow"], "severity": [1, 3]}
    workspace.run_experiment(
        {
            "datasets": FACES,
            "protocol": protocol,
            "noise": ["none", {"imagenet-c": corruptions}, {"salt-pepper": {"probability": [0.1, 0.2]}}],
            "methods": ["none", "lda"],
            "report": EXPORTS | {"worst_over": parameter, "figures": "overview"},
        }
    )
    if protocol == PAIRS:
        trials = workspace.read_table("pair_scores").eval("name = first + second")
    else:
        trials = workspace.read_table("predictions").eval("correct = predicted == `class`").assign(fold=1)
    keys = [other_column, "method"]
    is_correct = trials.query("noise == 'imagenet-c'").groupby([*keys, "repeat", "fold", "name"]).correct.all()
    expected = is_correct.groupby([*keys, "repeat", "fold"]).mean().groupby(keys).mean()
    actual = workspace.read_table("worst_case").set_index(keys).sort_index()
    np.testing.assert_allclose(actual.accuracy_mean, expected)
    assert list(actual.index) == list(expected.index)
    assert (actual.low < actual.accuracy_mean).all() and (actual.accuracy_mean < actual.high).all()
    assert f"at every value of {parameter}" in Path("out/tables/worst-case.md").read_text()
    if parameter == "corruption":
        assert sorted(pd.read_csv("out/figures/worst-case.csv").y) == pytest.approx(sorted(100 * expected))


def test_worst_over_requires_a_swept_noise_parameter(workspace):
    experiment = {"datasets": FACES, "methods": {"eigenfaces": {"dimensions": [2, 3]}}}
    result = workspace.run_experiment(experiment | {"report": {"worst_over": "dimensions"}}, expected_status=2)
    assert "'worst_over' takes a swept parameter of a noise" in result.stderr and "No noise is swept" in result.stderr


def test_measures_that_a_small_subgroup_would_bias_have_no_value(workspace):
    experiment = {"datasets": FACES, "methods": "eigenfaces"}
    report = {"by": ["class", "light"], "measures": "macro_f1", "figures": "times"}
    workspace.run_experiment(experiment | {"protocol": {"k-fold": {"folds": 3}}, "report": report})
    rows = workspace.read_table("measures_by").query("measure == 'macro_f1'")
    assert rows.query("attribute == 'class'")["mean"].isna().all()
    assert "no value for a subgroup that lacks a class" in Path("out/tables/measures-by-class.md").read_text()

    small_folds = {"pairs": {"folds": 4, "pairs_per_fold": 24}}
    report |= {"by": "light", "measures": "eer"}
    workspace.run_experiment(experiment | {"protocol": small_folds, "report": report})
    rows = workspace.read_table("measures_by").query("measure == 'eer'")
    assert workspace.read_table("measures").eer_mean.notna().all()
    assert rows["mean"].isna().all() and rows.note.notna().all()
