"""Binary classification metrics, and the invariance of all metrics to row order and class names."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score, roc_curve

NEAREST_MEAN = {"none": {"classifier": "nearest-mean"}}


def write_patient_table(patient_count, seed=3):
    """Writes t.csv with two classes and four samples per patient. Either class can come first in a training set."""
    rng = np.random.default_rng(seed)
    patient_ids = np.repeat(np.arange(patient_count), 4)
    y = np.resize([1, 0, 1, 0, 0], patient_count)[patient_ids]
    x = rng.normal(size=(len(y), 5)) + 0.6 * y[:, None]
    table = pd.DataFrame(x).add_prefix("f").assign(patient=patient_ids, label=np.array(["benign", "tumor"])[y])
    table.to_csv("t.csv", index=False)
    return x, y


def compute_margins(workspace, x, y):
    """Yields the labels and nearest-mean margins of class 1, for each exported split."""
    for _, split in workspace.read_table("splits").groupby(["repeat", "fold"]):
        train, test = (split.query(f"role == '{role}'")["index"].to_numpy() for role in ("train", "test"))
        distances = cdist(x[test], [x[train][y[train] == label].mean(0) for label in (0, 1)])
        yield y[test], distances[:, 0] - distances[:, 1]


def compute_measures(y_true, y_score):
    """Returns the AUC, the EER and the TAR at a FAR of 0.1."""
    false_positive_rates, true_positive_rates, _ = roc_curve(y_true, y_score, drop_intermediate=False)
    return (
        roc_auc_score(y_true, y_score),
        np.maximum(false_positive_rates, 1 - true_positive_rates).min(),
        true_positive_rates[false_positive_rates <= 0.1].max(),
    )


@pytest.mark.parametrize("positive_class", [None, "benign"])
@pytest.mark.parametrize(
    "protocol, is_pooled",
    [
        ({"holdout": {"repeats": 3}}, False),
        ({"k-fold": {"folds": 3, "group_by": "patient"}}, False),
        ({"leave-one-out": {"group_by": "patient"}}, True),
        ("leave-one-out", True),
    ],
)
def test_binary_metrics_match_sklearn(workspace, protocol, is_pooled, positive_class):
    x, y = write_patient_table(30)
    options = {"positive_class": positive_class} if positive_class else {}
    report = {"export": ["splits"], "measures": ["auc"], "figures": ["roc"]}
    dataset = {"table": {"path": "t.csv", "attributes": ["patient"], **options}}
    workspace.run_experiment({"datasets": dataset, "protocol": protocol, "methods": [NEAREST_MEAN], "report": report})
    labels_and_margins = list(compute_margins(workspace, x, y))
    labels_and_margins = [map(np.concatenate, zip(*labels_and_margins))] if is_pooled else labels_and_margins
    expected = [
        compute_measures(1 - y, -score) if positive_class else compute_measures(y, score)
        for y, score in labels_and_margins
    ]
    actual = workspace.read_table("measures").iloc[0]
    assert list(actual[["auc_mean", "eer_mean", "tar_at_far_0.1_mean"]]) == pytest.approx(np.mean(expected, 0))
    assert ("pooled" in actual.note) == is_pooled
    for name in ("measures.csv", "report.html", "tables/overview.tex"):
        text = (workspace.directory / "out" / name).read_text()
        assert (positive_class or "tumor") in text[text.index("positive class") :][:60]

    [curve_file] = (workspace.directory / "out/figures").glob("roc*.csv")
    x_values, y_values = pd.read_csv(curve_file)[["x", "y"]].to_numpy().T / 100
    assert np.diff(x_values) @ (y_values[1:] + y_values[:-1]) / 2 == pytest.approx(actual.auc_mean, abs=1e-5)


def test_binary_metrics_apply_when_protocol_selects_two_classes(workspace):
    x, y = write_patient_table(30)
    table = pd.read_csv("t.csv").assign(part=np.arange(120) // 60)
    pd.concat([table, table[:9].assign(label="other")]).drop(columns="patient").to_csv("t.csv", index=False)
    filters = {role: {"part": part, "class": ["benign", "tumor"]} for part, role in enumerate(["train", "test"])}
    experiment = {"datasets": {"table": {"path": "t.csv", "attributes": ["part"]}}, "methods": [NEAREST_MEAN]}
    workspace.run_experiment(
        {**experiment, "protocol": {"by-attribute": filters}, "report": {"figures": ["roc"], "export": "splits"}}
    )
    actual = workspace.read_table("measures").iloc[0]
    expected = compute_measures(*next(compute_margins(workspace, x, y)))
    assert list(actual[["auc_mean", "eer_mean", "tar_at_far_0.1_mean"]]) == pytest.approx(expected)
    assert "is 'tumor'" in actual.note


def test_constant_scores_give_chance_level_auc_and_eer(workspace):
    write_patient_table(10)
    workspace.write_file(
        "plugins/constant.py", "# facelab classifier: constant\ndef fit(X, y): return lambda P: 0 * P[:, :2]"
    )
    experiment = {"datasets": {"table": {"path": "t.csv", "attributes": ["patient"]}}, "methods": ["none"]}
    workspace.run_experiment(
        {**experiment, "classifiers": ["constant"], "report": {"figures": ["roc"]}}, "--plugin-dir", "plugins"
    )
    assert list(workspace.read_table("measures").loc[0, ["auc_mean", "eer_mean"]]) == [0.5, 0.5]


@pytest.mark.parametrize(
    "class_count, positive_class, message",
    [(2, "x", "must be '1' or '2'; got 'x'"), (3, "1", "exactly 2 classes; got 3")],
)
def test_invalid_positive_class_is_rejected(workspace, class_count, positive_class, message):
    dataset = {"gaussian": {"classes": class_count, "positive_class": positive_class}}
    assert message in workspace.run_experiment({"datasets": dataset, "methods": ["lda"]}, expected_status=2).stderr


@pytest.mark.parametrize("test_count, is_resolved", [(99, False), (100, True)])
def test_tar_at_far_requires_enough_impostor_trials(workspace, test_count, is_resolved):
    workspace.run_experiment(
        {
            "datasets": {"gaussian": {"classes": 2, "per_class": 10 + test_count}},
            "protocol": {"first": {"train_per_class": 10}},
            "methods": ["lda"],
            "report": {"measures": ["tar_at_far_0.01"], "figures": ["overview"]},
        }
    )
    actual = workspace.read_table("measures").iloc[0]
    assert list(actual.filter(regex="tar_.*_mean").notna()) == [True, is_resolved, False]
    assert "fewer than 1000 impostor trials" in actual.note
    for name in ("measures.csv", "report.html", "tables/overview.md"):
        assert ("fewer than 100 impostor trials" in (workspace.directory / "out" / name).read_text()) != is_resolved


def test_unenrolled_probes_are_impostors_for_every_class(workspace):
    rng = np.random.default_rng(0)
    y = np.tile(np.arange(6), 10)
    x = rng.normal(size=(60, 4)) + rng.normal(size=(6, 4))[y]
    part = np.where(np.arange(60) >= 24, "test", np.where(y < 4, "train", "unused"))
    pd.DataFrame(x).add_prefix("f").assign(part=part, label=y).to_csv("t.csv", index=False)
    workspace.run_experiment(
        {
            "datasets": {"table": {"path": "t.csv", "attributes": ["part"]}},
            "protocol": {"by-attribute": {"train": {"part": "train"}, "test": {"part": "test"}}},
            "methods": [NEAREST_MEAN],
            "report": {"figures": ["open-set"]},
        }
    )
    scores = -cdist(x[24:], [x[:24][y[:24] == label].mean(0) for label in range(4)])
    _, eer, tar = compute_measures((y[24:, None] == np.arange(4)).ravel(), scores.ravel())
    actual = workspace.read_table("measures").iloc[0]
    assert [actual.eer_mean, actual["tar_at_far_0.1_mean"]] == pytest.approx([eer, tar])
    assert list(actual.filter(regex="dir_.*_mean").notna()) == [True, False]
    assert "fewer than 100 unenrolled probes" in actual.note


SCRIPTS = {
    "logistic": "from sklearn.linear_model import LogisticRegression\nplugin = LogisticRegression(tol=1e-10)",
    "labels-only": """
import numpy as np
def fit(X, y):
    return lambda P: np.eye(y.max() + 1)[y[((P[:, None] - X) ** 2).sum(2).argmin(1)]]
""",
}
PIPELINES = [
    *["none", "lda", "dcv", "cva", "lrc", "crc", "kernel-fisher"],
    {"eigenfaces": {"dimensions": 4, "classifier": ["nearest-mean", "svm", "qda", {"nearest-neighbor": {"k": 3}}]}},
    {"none": {"as": "script", "preprocess": [{"select-features": {"count": 9}}], "classifier": list(SCRIPTS)}},
]


@pytest.mark.parametrize("class_count", [2, 3, 7])
def test_metrics_are_invariant_to_row_order_and_class_names(workspace, class_count):
    rng = np.random.default_rng(class_count)
    y = np.tile(np.arange(class_count), 84 // class_count)
    x = rng.normal(size=(84, 100)) + 0.25 * rng.normal(size=(class_count, 100))[y]
    block_indices = np.arange(84) // 28
    table = pd.DataFrame(x).add_prefix("f")
    # Each `unit` contains a single class, so its folds are pooled. `subset` leaves the last class unenrolled.
    table = table.assign(
        third=block_indices,
        unit=y * 3 + block_indices,
        subset=np.where((y == 6) & (block_indices < 2), 9, block_indices),
    )
    for name, source in SCRIPTS.items():
        workspace.write_file(f"plugins/{name}.py", f"# facelab classifier: {name}\n{source}")

    text_names = np.array([f"c{label}" for label in range(class_count)])
    numeric_names = np.array([10, 9, 2, 33, 1, 7, 0])[:class_count]
    variants = {
        "original": (text_names, np.arange(84)),
        "permuted": (text_names, rng.permutation(84)),
        "renamed": (numeric_names, np.arange(84)),
        "both": (numeric_names, rng.permutation(84)),
    }
    datasets = []
    for variant, (class_names, row_order) in variants.items():
        table.assign(label=class_names[y]).iloc[row_order].to_csv(f"{variant}.csv", index=False)
        options = {"positive_class": str(class_names[1])} if class_count == 2 else {}
        attributes = ["third", "unit", "subset"]
        datasets.append({"table": {"path": f"{variant}.csv", "as": variant, "attributes": attributes, **options}})
    protocols = [
        {"leave-one-out": {"group_by": ["third", "unit"]}},
        {"by-attribute": {"train": {"subset": [0, 1]}, "test": {"third": 2}}},
        {"by-attribute": {"train": {"third": 0}, "gallery": {"third": 1}, "test": {"third": 2}}},
    ]
    experiment = {"datasets": datasets, "protocol": protocols, "methods": PIPELINES, "report": {"figures": ["ranks"]}}
    workspace.run_experiment(experiment, "--plugin-dir", "plugins")

    assert (workspace.read_table("results").status == "ok").all()
    measures = workspace.read_table("measures").set_index("dataset").filter(regex="_mean$")
    assert measures.auc_mean.notna().all() and measures.eer_mean.notna().mean() > 0.7
    for variant in variants:
        np.testing.assert_allclose(measures.loc[variant], measures.loc["original"], atol=1e-9, err_msg=variant)
