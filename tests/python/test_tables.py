"""High-dimensional tables: feature selection, shrinkage and metrics against scikit-learn; noise; saved models."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.covariance import ledoit_wolf
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import f1_score, roc_auc_score


def write_wide_table(class_count=3, samples_per_class=14, feature_count=90, separation=0.5, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(class_count), samples_per_class)
    x = rng.normal(size=(len(y), feature_count)) + separation * rng.normal(size=(class_count, feature_count))[y]
    x = (x + rng.normal(size=(len(y), 1))) * rng.uniform(0.5, 3, feature_count)
    frame = pd.DataFrame(x, columns=[f"gene {i}" for i in range(feature_count)]).assign(label=y)
    frame.to_csv("t.csv", index=False)
    return x, y, frame


TABLE_EXPERIMENT = {"datasets": {"table": {"path": "t.csv"}}}


def iter_split_indices(workspace):
    for _, split in workspace.read_table("splits").groupby(["repeat", "fold"]):
        yield (split.query(f"role == '{role}'")["index"].to_numpy() for role in ("train", "test"))


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("protocol", [{"holdout": {"repeats": 1}}, {"k-fold": {"folds": 3}}, "leave-one-out"])
def test_auc_f1_and_feature_selection_match_sklearn(workspace, class_count, protocol):
    x, y, frame = write_wide_table(class_count, separation=0.25)
    method = {"preprocess": [{"select-features": {"count": 7}}], "classifier": "nearest-mean"}
    workspace.run_experiment(
        {**TABLE_EXPERIMENT, "protocol": protocol, "methods": [{"none": method}], "report": {"export": ["splits"]}}
    )
    true_labels, margins, selection_counts = [], [], np.zeros(x.shape[1])
    for train, test in iter_split_indices(workspace):
        support = SelectKBest(k=7).fit(x[train], y[train]).get_support()
        selection_counts += support
        scores = -cdist(
            x[test][:, support], [x[train][y[train] == label][:, support].mean(0) for label in range(class_count)]
        )
        margins.append(
            np.stack([scores[:, label] - np.delete(scores, label, 1).max(1) for label in range(class_count)], 1)
        )
        true_labels.append(y[test])
    pooled = np.concatenate(true_labels), np.concatenate(margins)
    labels_and_margins = [pooled] if protocol == "leave-one-out" else zip(true_labels, margins, strict=True)
    auc = np.mean([roc_auc_score(np.eye(class_count)[y_true], margin) for y_true, margin in labels_and_margins])
    actual = workspace.read_table("measures").iloc[0]
    assert actual.auc_mean == pytest.approx(auc, abs=1e-6)
    assert actual.macro_f1_mean == pytest.approx(f1_score(pooled[0], pooled[1].argmax(1), average="macro"), abs=1e-6)
    counts = workspace.read_table("selected_features").set_index("feature").times_kept.to_dict()
    assert counts == {name: count for name, count in zip(frame.columns, selection_counts, strict=False) if count}


@pytest.mark.parametrize("feature_count", [6, 400])
def test_ledoit_wolf_shrinkage_matches_sklearn(workspace, feature_count):
    x, y, _ = write_wide_table(feature_count=feature_count)
    methods = [{"lda": {"regularization": "ledoit-wolf"}}]
    workspace.run_experiment(
        {**TABLE_EXPERIMENT, "protocol": "resubstitution", "methods": methods, "report": {"export": ["bases"]}}
    )
    means = np.array([x[y == label].mean(0) for label in range(3)])
    covariance, shrinkage = ledoit_wolf(x - means[y], assume_centered=True)
    assert float(workspace.read_table("results").chosen[0].split("=")[1]) == pytest.approx(shrinkage, rel=1e-5)
    expected = np.linalg.qr(np.linalg.solve(covariance, (means[1:] - means[0]).T))[0]
    basis = workspace.read_array("basis").T
    np.testing.assert_allclose(expected @ expected.T @ basis, basis, atol=1e-9)


def test_tuned_feature_selection_gives_chance_accuracy_on_pure_noise(workspace):
    rng = np.random.default_rng(1)
    for i in range(10):
        np.savez(f"{i}.npz", x=rng.normal(size=(60, 5000)), y=np.repeat([0, 1], 30))
    steps = [{"select-features": {"tune": {"count": [5, 20, 100]}}}]
    experiment = {"datasets": {"npy": {"path": [f"{i}.npz" for i in range(10)]}}, "protocol": {"k-fold": {"folds": 5}}}
    workspace.run_experiment(
        {**experiment, "methods": [{"none": {"preprocess": steps, "classifier": "nearest-mean"}}]}, "--no-report"
    )
    assert workspace.read_table("results").accuracy.mean() == pytest.approx(0.5, abs=0.08)


def test_noise_scales_with_training_standard_deviation_per_feature(workspace):
    x, _, frame = write_wide_table(samples_per_class=60, feature_count=40)
    x = x * np.logspace(-3, 3, 40) + 1e9
    frame.iloc[:, :40] = x
    frame.to_csv("t.csv", index=False)
    experiment = {
        **TABLE_EXPERIMENT,
        "protocol": {"holdout": {"train_per_class": 2, "repeats": 1}},
        "methods": ["none"],
    }
    workspace.run_experiment(
        {**experiment, "noise": [{"gaussian": {"sigma": 0.5}}], "report": {"export": ["splits", "features"]}}
    )
    [(train, test)] = iter_split_indices(workspace)
    ratios = (workspace.read_array("test_features") - x[test]).std(0) / x[train].std(0)
    assert ratios == pytest.approx(0.5, rel=0.2)
    assert (
        "gaussian, label-flip" in workspace.run_experiment({**experiment, "noise": ["blur"]}, expected_status=2).stderr
    )


@pytest.mark.parametrize("method", ["eigenfaces", "lda", "dcv"])
def test_exports_are_invariant_to_row_order(workspace, method):
    x, _, frame = write_wide_table()
    bases = []
    for order in (np.arange(len(x)), np.random.default_rng(2).permutation(len(x))):
        frame.iloc[order].to_csv("t.csv", index=False)
        workspace.run_experiment(
            {
                **TABLE_EXPERIMENT,
                "protocol": "resubstitution",
                "methods": [method],
                "report": {"export": ["bases", "features"]},
            }
        )
        bases.append(workspace.read_array("basis"))
        np.testing.assert_allclose(
            workspace.read_array("test_features"), (x[order] - x.mean(0)) @ bases[-1].T, atol=1e-8
        )
    np.testing.assert_allclose(*bases, atol=1e-8)


@pytest.mark.parametrize("method", ["lda", {"lda": {"preprocess": [{"select-features": {"count": 9}}, "z-score"]}}])
def test_saved_model_matches_columns_by_name(workspace, method):
    _, _, frame = write_wide_table(separation=0.3)
    experiment = {**TABLE_EXPERIMENT, "protocol": {"holdout": {"repeats": 1}}, "methods": [method]}
    workspace.run_experiment({**experiment, "report": {"export": ["predictions"]}})
    workspace.run_facelab("train", "e.yaml", "--out", "m")
    expected = workspace.read_table("predictions")
    probes = frame.iloc[expected["index"], ::-1].drop(columns="label").rename(index="p{}".format)
    for table in (probes, probes.T):
        table.to_csv("new.csv")
        actual = pd.read_csv(io.StringIO(workspace.run_facelab("predict", "m", "new.csv").stdout))
        assert list(actual.name) == list(probes.index)
        assert list(actual["class"]) == list(expected.predicted)
        np.testing.assert_allclose(actual.score, expected.score, rtol=1e-5)
    probes.drop(columns="gene 7").to_csv("new.csv")
    assert "'gene 7'" in workspace.run_facelab("predict", "m", "new.csv", expected_status=2).stderr


def test_learn_on_rejects_mismatched_columns(workspace):
    write_wide_table(seed=1)[2].iloc[:, ::-1].to_csv("other.csv", index=False)
    write_wide_table()
    protocol = {"holdout": {"learn_on": {"table": {"path": "other.csv"}}}}
    assert (
        "'gene 89'"
        in workspace.run_experiment(
            {**TABLE_EXPERIMENT, "protocol": protocol, "methods": ["lda"]}, expected_status=2
        ).stderr
    )


def test_public_datasets_load_unmodified(workspace):
    if not os.environ.get("FACELAB_DATA"):
        pytest.skip("FACELAB_DATA is not set")
    genes_directory = Path(os.environ["FACELAB_DATA"], "genes")
    table = {"path": str(genes_directory / "alon_inputs.csv"), "labels": str(genes_directory / "alon_outputs.csv")}
    methods = ["none", {"none": {"as": "selected", "preprocess": [{"select-features": {"count": 50}}, "z-score"]}}]
    workspace.run_experiment(
        {"datasets": [{"table": table}, "genes"], "protocol": "leave-one-out", "methods": methods}, "--no-report"
    )
    assert list(workspace.read_table("results").correct) == [49, 46, 49, 46]
    output = workspace.run_facelab("datasets", "fashion-mnist").stdout
    assert "70000 images of 28x28 in 10 classes" in output
    assert "train" in output
