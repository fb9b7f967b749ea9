"""`permutations`, earlier runs, `facelab compare`, and the pictures of errors."""

import re

import numpy as np
import pandas as pd
import pytest

import facelab

# Logs the labels of each training set, by the sample index that is the first feature.
LABEL_SPY_SCRIPT = """# facelab classifier: spy
import json, os
import numpy as np

def fit(X, y):
    with open(os.environ["SPY_LOG"], "a") as log:
        log.write(json.dumps(dict(zip(X[:, 0].astype(int).tolist(), y.tolist()))) + "\\n")
    return lambda probes: np.column_stack([probes[:, 1], -probes[:, 1]])
"""
BASE = {"datasets": "synthetic", "noise": {"salt-pepper": {"probability": [0, 0.5]}}}
REPORT = {"measures": ["accuracy", "cohen_kappa"], "figures": "times"}


def test_permutations_move_whole_groups_and_give_the_rank_of_the_true_accuracy(workspace, monkeypatch):
    rng = np.random.default_rng(3)
    groups = np.arange(24) // 3
    labels = groups % 2
    table = pd.DataFrame({"position": rng.permutation(24) + 0.5, "x": rng.normal(size=24) - labels + 0.5})
    table = table.assign(patient_id=[f"p{g}" for g in groups], **{"class": [f"c{label}" for label in labels]})
    workspace.write_file("t.csv", table.to_csv(index=False))
    workspace.write_file("mine/spy.py", LABEL_SPY_SCRIPT)
    monkeypatch.setenv("SPY_LOG", str(workspace.directory / "log"))
    experiment = {
        "datasets": {"table": {"path": "t.csv", "class_column": "class"}},
        "protocol": {"k-fold": {"folds": 2, "permutations": 30}},
        "methods": {"none": {"classifier": "spy"}},
        "report": {"figures": "times"},
    }
    result = workspace.run_experiment(experiment, "--plugin-dir", "mine", "--threads", "1")
    fits = pd.read_json(workspace.directory / "log", lines=True, convert_axes=False)
    # The two folds of a labeling are consecutive, and complementary.
    labelings = fits.groupby(np.arange(62) // 2).first()[table.position.astype(int).astype(str)].to_numpy()
    assert (labelings[0] == labels).all()
    assert (labelings.reshape(31, 8, 3).std(axis=2) == 0).all() and (labelings.sum(axis=1) == 12).all()
    assert len(np.unique(labelings, axis=0)) > 15
    accuracies = (labelings == (table.x < 0).to_numpy()).mean(axis=1)
    [row] = workspace.read_table("measures").itertuples()
    assert row.permutation_p_value == pytest.approx((accuracies >= accuracies[0]).mean())
    assert row.permutation_accuracy == pytest.approx(accuracies[1:].mean())
    assert f"{row.permutation_p_value:.3f}" in result.stdout
    assert "30 permutations" in (workspace.directory / "out/methods.tex").read_text()


def test_permutations_without_a_correct_validation_sample_give_a_result(workspace):
    tuned = {"eigenfaces": {"tune": {"dimensions": [5, 10]}}}
    methods = [tuned, {"fusion": {"rule": "cascade", "members": [tuned, "lrc"]}}]
    protocol = {"holdout": {"train_per_class": 2, "repeats": 2, "permutations": 19}}
    workspace.run_experiment({"datasets": "synthetic", "protocol": protocol, "methods": methods, "report": REPORT})
    assert list(workspace.read_table("measures").permutation_p_value) == [0.05, 0.05]


def test_compare_gives_the_test_of_one_run_with_both_pipelines(workspace):
    for dimensions in (3, 20):
        methods = [{"eigenfaces": {"dimensions": dimensions}}, "lda" if dimensions == 3 else "dcv"]
        workspace.run_experiment(BASE | {"methods": methods, "report": REPORT})
    runs = facelab.list_runs("out")
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", date) for date in runs.date)
    for change in ("methods.eigenfaces.dimensions: 3 -> 20", "added methods.dcv", "removed methods.lda"):
        assert change in runs.changes.iloc[0]
    assert set(facelab.open("out", run=runs.index[1]).summary.method) == {"eigenfaces", "lda"}
    assert set(facelab.open(f"out/earlier/{runs.index[1]}").table("predictions").method) == {"eigenfaces", "lda"}
    assert set(facelab.open("out", run=runs.index[0]).summary.method) == {"eigenfaces", "dcv"}

    output = workspace.run_facelab("compare", f"out/earlier/{runs.index[1]}", "out", "--out", "d.csv").stdout
    assert "dimensions=3 -> dimensions=20" in output
    differences = pd.read_csv(workspace.directory / "d.csv")
    assert set(differences.query("method == 'lda'").note) == {"only in the first run"}
    joined = differences.query("method == 'eigenfaces'")
    workspace.run_experiment(BASE | {"methods": {"eigenfaces": {"dimensions": [20, 3]}}, "report": REPORT})
    for measure, name, column in (
        ("accuracy", "comparisons", "accuracy_difference"),
        ("cohen_kappa", "measure_comparisons", "difference"),
    ):
        expected = workspace.read_table(name)[[column, "p_value"]].to_numpy()
        assert joined[joined.measure == measure][["difference", "p_value"]].to_numpy() == pytest.approx(expected)


def test_compare_has_no_test_where_the_splits_differ(workspace):
    workspace.run_experiment(BASE | {"methods": "eigenfaces"}, "--no-report")
    (workspace.directory / "out").rename("first")
    workspace.run_experiment(BASE | {"methods": "eigenfaces", "seed": 2}, "--no-report")
    workspace.run_facelab("compare", "first", "out", "--out", "d.csv")
    differences = pd.read_csv(workspace.directory / "d.csv")
    assert list(differences.second) == pytest.approx(list(workspace.read_table("summary").accuracy_mean))
    assert differences.p_value.isna().all() and differences.note.str.contains("splits differ").all()


def test_errors_are_pictured_at_the_hardest_or_the_chosen_level(workspace):
    noises = [{"salt-pepper": {"probability": [0, 0.8, 0.6]}}, {"jpeg": {"quality": [1, 50]}}]
    experiment = {"datasets": "synthetic", "noise": noises, "methods": {"eigenfaces": {"dimensions": 2}}}

    def list_error_titles(**report):
        workspace.run_experiment(experiment | {"report": {"figures": "pictures", **report}})
        page = (workspace.directory / "out/report.html").read_text()
        return re.findall(r"<h3>Worst mistakes: eigenfaces, synthetic, (.*?)</h3>", page)

    assert list_error_titles() == ["salt-pepper probability=0.8", "jpeg quality=1"]
    assert list_error_titles(errors_at=["clean", 0.6]) == ["clean", "salt-pepper probability=0.6"]
    result = workspace.run_experiment(experiment | {"report": {"errors_at": 0.7}}, expected_status=2)
    assert "Expected one of: clean, 0.8, 0.6, 1, 50" in result.stderr
