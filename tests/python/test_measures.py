"""Measure plugins, exported scores and `tune_by`, against scikit-learn and NumPy."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import facelab

MANUAL = (Path(__file__).parents[2] / "docs/measures.md").read_text()
ECE_SCRIPT = re.search(r"(?s)```python\n(# facelab measure: ece.*?)```", MANUAL)[1]
BAYES_SCRIPT = "# facelab classifier: bayes\nfrom sklearn.naive_bayes import GaussianNB\nplugin = GaussianNB()\n"
CLASS_MEASURES = ["balanced_accuracy", "macro_f1", "cohen_kappa", "matthews_correlation", "sensitivity", "specificity"]


def write_table(workspace, class_sizes, seed=1, separation=0.7):
    """Writes t.csv, with shuffled rows and groups of two."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    table = pd.DataFrame(
        separation * rng.normal(size=(len(class_sizes), 6))[labels] + rng.normal(size=(len(labels), 6))
    ).add_prefix("x")
    table["patient_id"] = [f"p{i // 2}" for i in range(len(labels))]
    table["class"] = [f"c{label}" for label in labels]
    workspace.write_file("t.csv", table.sample(frac=1, random_state=seed).to_csv(index=False))


def make_experiment(**sections):
    return {
        "datasets": {"table": {"path": "t.csv", "class_column": "class"}},
        "protocol": {"k-fold": {"folds": 3, "repeats": 2}},
        "methods": "none",
    } | sections


def count_computed(result):
    return int(re.search(r"omputed (\d+)", result.stdout + result.stderr)[1])


def compute_calibration_error(probabilities, is_correct):
    confidence = probabilities.max(axis=1)
    bins = np.digitize(confidence, np.arange(1, 10) / 10)
    return sum(np.mean(bins == b) * abs(is_correct[bins == b].mean() - confidence[bins == b].mean()) for b in set(bins))


@pytest.mark.parametrize(("class_sizes", "positive_class"), [((40, 24), "c1"), ((40, 24), "c0"), ((30, 20, 14), None)])
def test_measures_match_scikit_learn_on_the_exported_scores(workspace, class_sizes, positive_class):
    write_table(workspace, class_sizes)
    workspace.write_file("mine/ece.py", ECE_SCRIPT)
    workspace.write_file("mine/bayes.py", BAYES_SCRIPT)
    experiment = make_experiment(
        classifiers=["bayes", {"nearest-neighbor": {"k": 3}}],
        report={"measures": [*CLASS_MEASURES, "ece", "auc"], "export": "scores", "figures": "overview"},
    )
    if positive_class:
        experiment["datasets"]["table"]["positive_class"] = positive_class
    workspace.run_experiment(experiment, "--plugin-dir", "mine")
    run = facelab.open("out")
    predictions = run.table("predictions")
    for classifier, row in run.measures.set_index("classifier").iterrows():
        expected = []
        for repeat in (1, 2):
            scores = run.scores(classifier=classifier, repeat=repeat)
            probes = predictions.query("classifier == @classifier and repeat == @repeat")
            assert list(scores.index) == list(probes["name"])
            y_true, y_pred = probes["class"].to_numpy(), scores.idxmax(axis=1).to_numpy()
            assert list(y_pred) == list(probes.predicted)
            tested = [positive_class] if positive_class else scores.columns
            values = {
                "accuracy": metrics.accuracy_score(y_true, y_pred),
                "balanced_accuracy": metrics.balanced_accuracy_score(y_true, y_pred),
                "macro_f1": metrics.f1_score(y_true, y_pred, average="macro"),
                "cohen_kappa": metrics.cohen_kappa_score(y_true, y_pred),
                "matthews_correlation": metrics.matthews_corrcoef(y_true, y_pred),
                "sensitivity": np.mean([metrics.recall_score(y_true == c, y_pred == c) for c in tested]),
                "specificity": np.mean([metrics.recall_score(y_true != c, y_pred != c) for c in tested]),
            }
            verification = run.scores(verification=True, classifier=classifier, repeat=repeat)
            values["auc"] = np.mean(
                [
                    metrics.roc_auc_score(
                        y_true[mask] == c, (verification[c] - verification.drop(columns=c).max(axis=1))[mask]
                    )
                    for mask in (probes.fold.to_numpy() == fold for fold in (1, 2, 3))
                    for c in tested
                ]
            )
            if classifier == "bayes":
                values["ece"] = compute_calibration_error(scores.to_numpy(), y_true == y_pred)
            expected.append(values)
        assert classifier == "bayes" or (np.isnan(row.ece_mean) and "not probabilities" in row.note)
        for name, value in pd.DataFrame(expected).mean().items():
            assert row[f"{name}_mean"] == pytest.approx(value, abs=1e-12), (classifier, name)

    intervals = run.table("measure_intervals").query("classifier == 'bayes'")
    assert list(intervals.measure) == experiment["report"]["measures"]
    assert ((intervals.low < intervals["mean"]) & (intervals["mean"] < intervals.high)).all()
    assert run.table("measure_comparisons").p_value.between(0, 1).sum() == len(CLASS_MEASURES) + 1
    assert (workspace.directory / "out/figures/overview-ece.pdf").exists()


def test_adding_a_measure_refits_only_for_scores_that_are_not_stored(workspace):
    write_table(workspace, (20, 20))
    workspace.write_file(
        "mine/ece.py",
        ECE_SCRIPT.replace("probabilities.max(axis=1)", "np.exp(scores.max(axis=1))").replace(
            "probabilities", "scores"
        ),
    )
    hits = "# facelab measure: hits\ndef compute(y_true, y_pred, scores):\n    return (y_true == y_pred).mean()\n"
    workspace.write_file("mine/hits.py", hits)

    def run(*measures, export=()):
        report = {"measures": list(measures), "figures": "times"} | ({"export": list(export)} if export else {})
        return count_computed(workspace.run_experiment(make_experiment(report=report), "--plugin-dir", "mine"))

    assert run("accuracy") == 6
    assert run("cohen_kappa", "hits") == 0
    [row] = workspace.read_table("measures").itertuples()
    assert row.hits_mean == pytest.approx(row.accuracy_mean)
    workspace.write_file("mine/hits.py", hits.replace("==", "!="))
    assert run("cohen_kappa", "hits") == 0
    assert workspace.read_table("measures").hits_mean[0] == pytest.approx(row.error_mean)
    assert run("ece") == 6
    assert run("ece", export=["scores"]) == 0
    assert run("ece", "hits") == 0
    assert not (workspace.directory / "out/arrays").exists()

    # The store alone gives the same values and intervals.
    expected = [workspace.read_table(name) for name in ("measures", "measure_intervals")]
    workspace.run_facelab("report", "out")
    for name, table in zip(("measures", "measure_intervals"), expected):
        pd.testing.assert_frame_equal(workspace.read_table(name), table)


def test_a_failing_measure_is_an_error_that_keeps_the_report(workspace):
    write_table(workspace, (20, 20))
    workspace.write_file(
        "mine/bad.py", "# facelab measure: bad\ndef compute(y_true, y_pred):\n    return y_true[999]\n"
    )
    experiment = make_experiment(report={"measures": ["accuracy", "bad"], "figures": "overview"})
    result = workspace.run_experiment(experiment, "--plugin-dir", "mine", expected_status=1)
    assert re.search(r"the measure 'bad': .*bad.py:3: IndexError", result.stderr)
    [row] = workspace.read_table("measures").itertuples()
    assert np.isnan(row.bad_mean) and row.accuracy_mean > 0.5 and "failed" in row.note
    assert "FAIL" in workspace.run_facelab("check-plugin", "mine/bad.py", expected_status=1).stdout


@pytest.mark.parametrize(
    ("body", "claim"),
    [
        ("(y_true == y_pred).sum()", "does not grow"),
        ("(y_true != y_pred).mean()", "prefers a good classifier"),
        ("(y_true == y_pred)[:50].mean()", "does not depend on the order"),
    ],
)
def test_check_plugin_finds_faulty_measures(workspace, body, claim):
    workspace.write_file("m.py", f"# facelab measure: m\ndef compute(y_true, y_pred, scores):\n    return {body}\n")
    assert f"FAIL {claim}" in workspace.run_facelab("check-plugin", "m.py", expected_status=1).stdout


def test_the_template_and_the_example_conform(workspace):
    workspace.run_facelab("new-plugin", "measure", "mrr", "--language", "python")
    workspace.write_file("ece.py", ECE_SCRIPT)
    for file in ("mrr/mrr.py", "ece.py"):
        assert "It conforms" in workspace.run_facelab("check-plugin", file).stdout


def test_tune_by_selects_by_the_measure(workspace):
    """With a rare class, many neighbors maximize the accuracy, and one neighbor the sensitivity."""
    write_table(workspace, (200, 24), separation=0.25)
    workspace.write_file(
        "mine/misses.py",
        "# facelab measure: misses\nhigher_is_better = False\n"
        "def compute(y_true, y_pred, positive_class):\n    return (y_pred[y_true == positive_class] == 0).mean()\n",
    )
    method = {
        "classifier": {"nearest-neighbor": {"tune": {"k": [25, 1]}}},
        "tune_by": ["accuracy", "sensitivity", "misses"],
    }
    workspace.run_experiment(make_experiment(methods={"none": method}), "--plugin-dir", "mine", "--no-report")
    assert list(workspace.read_table("summary").chosen) == ["k=25 (6)", "k=1 (6)", "k=1 (6)"]


def test_tune_by_takes_measures_of_the_host_on_identification_and_pairs(workspace):
    method = {"tune": {"dimensions": [1, 12]}, "tune_by": ["eer", "auc"]}
    experiment = {"datasets": {"synthetic": {"classes": 15}}, "methods": {"eigenfaces": method}}
    protocols = [{"holdout": {"repeats": 2}}, {"pairs": {"folds": 3, "pairs_per_fold": 60}}]
    workspace.run_experiment(experiment | {"protocol": protocols}, "--no-report")
    assert workspace.read_table("summary").chosen.str.startswith("dimensions=12").all()
    method["tune_by"] = "dimensions"
    assert "'tune_by' cannot be 'dimensions'" in workspace.run_experiment(experiment, expected_status=2).stderr


def test_scores_have_a_column_for_classes_that_are_not_enrolled(workspace):
    protocol = {"holdout": {"repeats": 1, "unknown_classes": 3}}
    experiment = {"datasets": "synthetic", "protocol": protocol, "methods": "lda"}
    workspace.run_experiment(experiment | {"report": {"export": "scores", "figures": "times"}})
    scores, predictions = facelab.open("out").scores(), workspace.read_table("predictions")
    assert set(scores.columns[np.isneginf(scores).all()]) == set(
        predictions["class"][~predictions.enrolled].astype(str)
    )
    assert scores.max(axis=1).to_numpy() == pytest.approx(predictions.score.to_numpy())


def test_the_softmax_of_binary_decision_scores_is_the_probability(workspace):
    write_table(workspace, (30, 30))
    classifiers = [LogisticRegression(), lambda X, y: LogisticRegression().fit(X, y).predict_proba]
    report = {"export": "scores", "figures": "times"}
    run = facelab.run(make_experiment(classifiers=classifiers, report=report), progress=False)
    decisions, probabilities = (run.scores(classifier=name, repeat=1) for name in run.summary.classifier)
    assert softmax(decisions.to_numpy(), axis=1) == pytest.approx(probabilities.to_numpy())


def test_a_rare_class_without_errors_limits_the_tests_and_the_intervals(workspace):
    rng = np.random.default_rng(1)
    labels = np.repeat(["a", "b"], [200, 3])
    table = pd.DataFrame({"x": rng.normal(size=203) + 9 * (labels == "b"), "z": rng.normal(size=203), "class": labels})
    workspace.write_file("t.csv", table.to_csv(index=False))
    workspace.write_file(
        "mine/cut.py",
        "# facelab classifier: cut\nimport numpy as np\n"
        "def fit(X, y, at=0.0):\n    return lambda probes: np.column_stack([0 * probes[:, 0] + at, probes[:, 0]])\n",
    )
    report = {"measures": ["sensitivity", "balanced_accuracy"], "figures": "times"}
    experiment = make_experiment(classifiers={"cut": {"at": [1.5, 99]}}, report=report)
    workspace.run_experiment(experiment, "--plugin-dir", "mine")
    assert (workspace.read_table("measure_comparisons").p_value >= 0.25).all()  # The sign test of three samples.
    interval = workspace.read_table("measure_intervals").query("measure == 'balanced_accuracy'").iloc[0]
    assert interval["mean"] > 0.95 and interval.low < 0.75


def test_python_reports_a_measure_whose_plugin_is_missing(workspace):
    write_table(workspace, (20, 20))
    workspace.write_file("mine/m.py", "# facelab measure: m\ndef compute(y_true, y_pred):\n    return y_true.mean()\n")
    report = {"measures": "m", "figures": "times"}
    workspace.run_experiment(make_experiment(report=report), "--plugin-dir", "mine", "--no-report")
    with pytest.raises(facelab.Error, match="--plugin-dir"):
        facelab.open("out").table("measures")
    (workspace.directory / "out/measures.csv").unlink()
    assert facelab.open("out", plugin_dir="mine").measures.m_mean[0] == 0.5


def test_too_many_scores_are_refused(workspace):
    experiment = {
        "datasets": "synthetic",
        "protocol": {"holdout": {"repeats": 5000}},
        "methods": {"eigenfaces": {"dimensions": {"from": 1, "to": 200}}},
        "report": {"export": "scores"},
    }
    assert "past the limit of 1000000000" in workspace.run_experiment(experiment, expected_status=2).stderr
