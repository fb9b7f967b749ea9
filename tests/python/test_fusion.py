"""The method `fusion`, against NumPy on its members' scores."""

import io

import numpy as np
import pandas as pd
import pytest
import yaml

import facelab

# Logs each fit and each scoring call, so that a test knows the inner folds.
SPY_SCRIPT = """# facelab classifier: spy
import os, uuid
import numpy as np

def fit(X, y, start=0):
    means = np.array([X[y == label, start : start + 3].mean(axis=0) for label in np.unique(y)])

    def compute_scores(probes):
        scores = -np.linalg.norm(probes[:, None, start : start + 3] - means, axis=2) * (1 + start)
        np.savez(f"{os.environ['SPY_LOG']}/{start}-{len(X)}-{uuid.uuid4().hex}.npz", probes=probes, scores=scores)
        return scores

    return compute_scores
"""
LBP_LDA = {"lda": {"preprocess": ["lbp"], "tune": {"dimensions": [3, 9]}}}


def test_rules_match_numpy_and_members_are_fitted_once(workspace, monkeypatch):
    rng = np.random.default_rng(1)
    labels = np.tile(np.arange(4), 15)
    features = 2 * rng.normal(size=(4, 6))[labels] + rng.normal(size=(60, 6))
    table = pd.DataFrame(features).add_prefix("x").assign(**{"class": [f"c{label}" for label in labels]})
    workspace.write_file("t.csv", table.to_csv(index=False))
    workspace.write_file("mine/spy.py", SPY_SCRIPT)
    (log := workspace.directory / "log").mkdir()
    monkeypatch.setenv("SPY_LOG", str(log))
    members = [{"none": {"classifier": {"spy": {"start": start}}}} for start in (0, 3)]
    experiment = {
        "datasets": {"table": {"path": "t.csv", "class_column": "class"}},
        "protocol": {"first": {"train_per_class": 10}},
        "noise": {"gaussian": {"sigma": [0, 1]}},
        "methods": [*members, {"fusion": {"rule": ["sum", "cascade"], "members": members}}],
        "report": {"export": "scores", "figures": "overview"},
    }
    workspace.run_experiment(experiment, "--plugin-dir", "mine")
    run = facelab.open("out")

    statistics = {}
    for start in (0, 3):
        assert len(list(log.glob(f"{start}-40-*"))) == 2  # Once for each noise, for three cells.
        folds = [np.load(file) for file in log.glob(f"{start}-32-*")]
        probes, scores = (np.concatenate([fold[name] for fold in folds]) for name in ("probes", "scores"))
        indices = np.linalg.norm(probes[:, None] - features, axis=2).argmin(axis=1)
        assert sorted(indices) == list(range(40))  # Each training sample once, and no probe.
        correct = scores.max(axis=1)[scores.argmax(axis=1) == labels[indices]]
        statistics[start] = scores.mean(), scores.std(ddof=1), correct.min(), correct.max()

    for level in (0, 1):
        raw = {
            start: run.scores(classifier_settings=f"start={start}", noise_level=level).to_numpy() for start in (0, 3)
        }
        z = {start: (raw[start] - mean) / deviation for start, (mean, deviation, *_) in statistics.items()}
        assert run.scores(rule="sum", noise_level=level).to_numpy() == pytest.approx(z[0] + z[3])
        is_first = (raw[0].max(axis=1) >= statistics[0][2]) & (raw[0].max(axis=1) <= statistics[0][3])
        expected = np.where(is_first[:, None], z[0], z[3])
        assert run.scores(rule="cascade", noise_level=level).to_numpy() == pytest.approx(expected)
        predictions = run.table("predictions").query("rule == 'cascade' and noise_level == @level")
        assert list(predictions.member) == list(np.where(is_first, 1, 2))
    assert 0 < is_first.mean() < 1


def test_fusions_change_no_other_cell_and_do_not_depend_on_them(workspace):
    fusion = {"fusion": {"rule": ["sum", "cascade"], "members": [LBP_LDA, "lrc"]}}
    experiment = {
        "datasets": {"synthetic": {"classes": 10}},
        "protocol": {"holdout": {"train_per_class": 4, "repeats": 2}},
        "noise": {"salt-pepper": {"probability": [0, 0.3], "apply_to": ["test", "both"]}},
    }

    def run(methods, directory, *options):
        workspace.write_file("e.yaml", yaml.safe_dump(experiment | {"methods": methods}))
        workspace.run_facelab("run", "e.yaml", "--out", directory, "--no-report", *options)

    def read_rows(directory):
        return set((workspace.directory / directory / "results.csv").read_text().splitlines())

    run([LBP_LDA, "lrc"], "members")
    run([fusion], "fusion")
    run([LBP_LDA, fusion, "lrc"], "together", "--threads", "1")
    assert read_rows("together") == read_rows("members") | read_rows("fusion")
    assert all(",ok," in row or row.startswith("dataset") for row in read_rows("together"))
    for shard in ("1/3", "2/3", "3/3"):
        run([LBP_LDA, fusion, "lrc"], "shards", "--shard", shard)
    workspace.run_facelab("merge", "shards", "--out", "shards", "--no-report")
    run([LBP_LDA, fusion, "lrc"], "members")
    assert read_rows("shards") == read_rows("members") == read_rows("together")


@pytest.mark.parametrize("rule", ["sum", "cascade"])
def test_a_saved_fusion_predicts_as_the_run_does(workspace, rule):
    rng = np.random.default_rng(2)
    labels = np.tile(np.arange(12), 12)
    table = pd.DataFrame(1.5 * rng.normal(size=(12, 8))[labels] + rng.normal(size=(144, 8))).add_prefix("x")
    workspace.write_file("t.csv", table.assign(**{"class": [f"c{label}" for label in labels]}).to_csv(index=False))
    workspace.write_file("probes.csv", table[96:].to_csv(index=False))
    members = [
        {"lda": {"tune": {"dimensions": [2, 6]}}},
        {"none": {"preprocess": "z-score", "classifier": {"nearest-neighbor": {"k": 3}}}},
    ]
    workspace.run_experiment(
        {
            "datasets": {"table": {"path": "t.csv", "class_column": "class"}},
            "protocol": {"first": {"train_per_class": 8}},
            "methods": {"fusion": {"rule": rule, "members": members}},
            "report": {"export": "predictions", "figures": "overview"},
        }
    )
    assert "Scores below" in workspace.run_facelab("train", "e.yaml", "--out", "m", "--false-accepts", 0.2).stdout
    predicted = pd.read_csv(io.StringIO(workspace.run_facelab("predict", "m", "probes.csv", "--no-threshold").stdout))
    expected = workspace.read_table("predictions")
    assert list(predicted["class"]) == list(expected.predicted)
    assert predicted.score.to_numpy() == pytest.approx(expected.score.to_numpy(), abs=1e-6)


def test_members_that_inherit_a_sweep_vary_together(workspace):
    fusion = {"rule": "sum", "members": ["eigenfaces", "lda"]}
    workspace.run_experiment(
        {"datasets": "synthetic", "preprocess": [["none"], ["equalize"]], "methods": {"fusion": fusion}}, "--no-report"
    )
    members = workspace.read_table("summary").method_settings.str.extract(r"members=(\S+)")[0]
    assert list(members) == ["eigenfaces,lda", "equalize+eigenfaces,equalize+lda"]


def test_a_fusion_has_the_status_and_the_reason_of_its_member(workspace):
    workspace.write_file("mine/bad.py", "# facelab method: bad\nimport os\ndef fit(X, y):\n    os.abort()\n")
    methods = [
        "eigenfaces",
        {"fusion": {"rule": "sum", "members": ["eigenfaces", "bad"]}},
        {"fusion": {"rule": "sum", "members": ["eigenfaces", {"lda": {"dimensions": 999}}]}},
        {"fusion": {"rule": "cascade", "members": ["eigenfaces", "none"]}},
    ]
    protocol = {"holdout": {"train_per_class": 1, "repeats": 1}}
    experiment = {"datasets": "synthetic", "protocol": protocol, "methods": methods}
    workspace.run_experiment(experiment, "--plugin-dir", "mine", "--no-report", expected_status=1)
    results = workspace.read_table("results")
    assert list(results.status) == ["ok", "failed", "skipped", "skipped"]
    for reason, expected in zip(results.reason[1:], ["member bad: ", "member lda: ", "two training samples"]):
        assert expected in reason


def test_a_timeout_in_the_preprocessing_of_a_member_fails_only_its_fusion(workspace):
    workspace.write_file(
        "mine/slow.py", "# facelab preprocessor: slow\nimport time\ndef extract(X):\n    time.sleep(99)\n"
    )
    methods = [
        "lrc",
        *({"fusion": {"rule": "sum", "members": ["lrc", {"lda": {"preprocess": step}}]}} for step in ("slow", "lbp")),
    ]
    experiment = {"datasets": "synthetic", "protocol": {"holdout": {"repeats": 1}}, "methods": methods}
    workspace.run_experiment(experiment, "--plugin-dir", "mine", "--no-report", "--cell-timeout", 2, expected_status=1)
    assert list(workspace.read_table("results").status) == ["ok", "failed", "ok"]


@pytest.mark.parametrize(
    ("fusion", "message"),
    [
        ("{members: [lda, lrc]}", "fusion requires 'rule'"),
        ("{rule: sum, members: [lda]}", "requires 2 to 16 'members'"),
        ("{rule: sum, members: [lda, lcr]}", "'lrc'"),
        ("{rule: sum, members: [lda, {fusion: {rule: sum, members: [cva, dcv]}}]}", "cannot be a fusion"),
    ],
)
def test_invalid_fusions_are_refused(workspace, fusion, message):
    result = workspace.run_experiment(f"datasets: synthetic\nmethods:\n- fusion: {fusion}", expected_status=2)
    assert "e.yaml:3" in result.stderr and message in result.stderr
