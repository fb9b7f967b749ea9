"""`train --false-accepts` achieves the target false accept rate on unenrolled classes, or fails with an error."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

SVC_SCRIPT = "# facelab classifier: svc\nfrom sklearn.svm import SVC\nplugin = SVC()"
PIPELINES = [
    *["cva", "lrc", "crc", "src", "robust-coding", "adaptive-coding", "dcv", "fisherfaces", "kernel-fisher"],
    "{eigenfaces: {classifier: nearest-neighbor}}",
    "{lda: {classifier: {nearest-neighbor: {k: 3, metric: cosine}}}}",
    "{lda: {classifier: nearest-mean}}",
    "{eigenfaces: {classifier: qda}}",
    "{eigenfaces: {classifier: svm}}",
    "{none: {classifier: svm}}",
    "{lda: {classifier: {svm: {kernel: linear}}}}",
]


def train_model(workspace, dataset, method, expected_status=0, noise="none"):
    workspace.write_file(
        "e.yaml", yaml.safe_dump({"datasets": dataset, "noise": noise, "methods": yaml.safe_load(method)})
    )
    workspace.write_file("plugins/svc.py", SVC_SCRIPT)
    arguments = ["--out", "m.model", "--false-accepts", 0.05, "--plugin-dir", "plugins"]
    return workspace.run_facelab("train", "e.yaml", *arguments, expected_status=expected_status)


def measure_accept_rate(workspace, *probes):
    output = workspace.run_facelab("predict", "m.model", *probes, "--plugin-dir", "plugins").stdout
    return (pd.read_csv(io.StringIO(output))["class"] != "unknown").mean()


requires_data = pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")


@requires_data
@pytest.mark.parametrize("method", PIPELINES)
def test_false_accept_rate_is_calibrated_on_orl(workspace, method):
    """Each half of a random partition of the subjects is enrolled in turn, and the other half are impostors."""
    rates, error_count = [], 0
    for seed in range(int(os.environ.get("FACELAB_DIVISIONS", 4))):
        subjects = np.random.default_rng(seed).permutation([f"s{i}" for i in range(1, 41)]).reshape(2, 20).tolist()
        for enrolled, impostors in (subjects, subjects[::-1]):
            try:
                train_model(workspace, {"orl": {"where": {"class": enrolled}, "resize": "18x22"}}, method)
            except AssertionError as error:
                assert "rejects even the enrolled samples" in str(error)
                error_count += 1
                continue
            rates.append(
                measure_accept_rate(
                    workspace, *(Path(os.environ["FACELAB_DATA"], "orl", subject) for subject in impostors)
                )
            )
    print(f"{method}: {np.mean(rates):.1%}, from {min(rates):.1%} to {max(rates):.1%}; {error_count} errors")
    assert error_count <= len(rates) / 5
    assert 0.01 <= np.mean(rates) <= 0.1


@requires_data
@pytest.mark.parametrize("class_count", [6, 10])
@pytest.mark.parametrize("method", ["fisherfaces", "eigenfaces"])
def test_false_accept_rate_is_calibrated_with_few_classes(workspace, method, class_count):
    """60 random enrollments suffice to distinguish 5% from the 8% of an uncorrected quantile."""
    rates = []
    for seed in range(60):
        subjects = np.random.default_rng(seed).permutation([f"s{i}" for i in range(1, 41)]).tolist()
        train_model(workspace, {"orl": {"where": {"class": subjects[:class_count]}, "resize": "18x22"}}, method)
        rates.append(
            measure_accept_rate(
                workspace, *(Path(os.environ["FACELAB_DATA"], "orl", subject) for subject in subjects[20:])
            )
        )
    assert 0.02 <= np.mean(rates) <= 0.075


def write_gaussian_classes(path, class_count, sample_count, seed):
    rng = np.random.default_rng(seed)
    y = np.arange(sample_count) % class_count
    x = rng.normal(size=(class_count, 30))[y] + rng.normal(size=(sample_count, 30))
    pd.DataFrame(x).add_prefix("f").assign(label=y).to_csv(path, index=False)


@pytest.mark.parametrize("classifier, class_count", [("svm", 61), ("svc", 20)])
def test_false_accept_rate_is_calibrated_for_one_vs_one_voting(workspace, classifier, class_count):
    """61 classes do not divide evenly into blocks."""
    write_gaussian_classes("enrolled.csv", class_count, 600, seed=0)
    write_gaussian_classes("impostors.csv", 2000, 2000, seed=1)
    train_model(workspace, {"table": {"path": "enrolled.csv"}}, f"{{none: {{classifier: {classifier}}}}}")
    assert 0.02 <= measure_accept_rate(workspace, "impostors.csv") <= 0.09
    assert measure_accept_rate(workspace, "enrolled.csv") > 0.3


def test_false_accept_rate_is_calibrated_with_training_noise(workspace):
    write_gaussian_classes("enrolled.csv", 30, 600, seed=0)
    write_gaussian_classes("impostors.csv", 2000, 2000, seed=1)
    noise = {"gaussian": {"sigma": 1, "apply_to": "train"}}
    train_model(workspace, {"table": {"path": "enrolled.csv"}}, "none", noise=noise)
    assert 0.02 <= measure_accept_rate(workspace, "impostors.csv") <= 0.09


@pytest.mark.parametrize(
    "classifier, class_count, message",
    [
        ("nearest-mean", 4, "at least 5 enrolled classes"),
        ("svm", 9, "at least 10 enrolled classes"),
        ("labels", 10, "rejects even the enrolled samples"),
    ],
)
def test_unattainable_false_accept_rate_is_rejected(workspace, classifier, class_count, message):
    write_gaussian_classes("t.csv", class_count, 120, seed=0)
    workspace.write_file(
        "plugins/labels.py",
        "# facelab classifier: labels\nimport numpy as np\n"
        "def fit(X, y): return lambda P: np.eye(y.max() + 1)[y[(P @ X.T).argmax(1)]]",
    )
    result = train_model(
        workspace, {"table": {"path": "t.csv"}}, f"{{none: {{classifier: {classifier}}}}}", expected_status=2
    )
    assert message in result.stderr
    assert not (workspace.directory / "m.model").exists()
