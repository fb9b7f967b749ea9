"""Degenerate data cause a skipped cell or an input error, never a chance-level accuracy."""

import numpy as np
import pytest

DATASET = {"npy": {"path": "x.npy", "labels": "y.npy", "size": "none"}}


def write_separable_dataset(scales=1.0):
    """Writes x.npy and y.npy. Only feature 0 separates the two classes, by 20 standard deviations."""
    y = np.arange(200) % 2
    x = np.random.default_rng(0).normal(size=(200, 8))
    x[:, 0] += 20 * y - 10
    np.save("x.npy", x * scales)
    np.save("y.npy", y)


def run_methods(workspace, methods, *options, expected_status=0):
    experiment = {"datasets": DATASET, "protocol": {"holdout": {"repeats": 1}}, "methods": methods}
    return workspace.run_experiment(experiment, "--no-report", *options, expected_status=expected_status)


@pytest.mark.parametrize("scales, steps", [(1.0, ["standardize"]), (np.r_[np.ones(7), 0], [])])
def test_lrc_is_skipped_if_a_class_spans_the_data(workspace, scales, steps):
    write_separable_dataset(scales)
    run_methods(workspace, [{"lrc": {"preprocess": steps or ["none"], "dimensions": ["all", 2]}}])
    results = workspace.read_table("results")
    assert list(results.status) == ["skipped", "ok"]
    assert "a class spans all 7 dimensions of the data" in results.reason[0]


@pytest.mark.parametrize("scale", [1e-160, 1e-200])
def test_samples_whose_squares_underflow_are_rejected(workspace, scale):
    write_separable_dataset(scale)
    assert "squared distances underflow" in run_methods(workspace, ["none"], expected_status=2).stderr


def test_features_whose_squares_underflow_are_skipped(workspace):
    write_separable_dataset()
    workspace.write_file("plugins/step.py", "# facelab preprocessor: step\ndef extract(X): return X * 1e-200")
    workspace.write_file("plugins/tiny.py", "# facelab method: tiny\ndef fit(X, y): return lambda P: P * 1e-200")
    run_methods(workspace, ["tiny", {"none": {"preprocess": ["step"]}}], "--plugin-dir", "plugins")
    results = workspace.read_table("results")
    assert (results.status == "skipped").all() and results.reason.str.contains("underflow").all()


@pytest.mark.parametrize(
    "scales, steps",
    [
        (np.r_[1e-200, np.ones(7)], ["z-score", {"select-features": {"count": 1}}]),
        (np.r_[1e-200, np.ones(7)], [{"select-features": {"count": 2}}, "z-score"]),
        (1e-100, [{"select-features": {"count": 1, "by": "variance"}}]),
    ],
)
def test_preprocessing_preserves_small_scale_feature(workspace, scales, steps):
    write_separable_dataset(scales)
    np.save("x.npy", np.load("x.npy")[:, ::-1])  # Ties are broken in favor of the first feature.
    run_methods(workspace, [{"none": {"preprocess": steps}}])
    assert workspace.read_table("results").accuracy[0] > 0.97


@pytest.mark.parametrize(("offset", "status"), [(1e7, "ok"), (1e8, "skipped"), (1e10, "skipped")])
def test_crc_is_skipped_if_an_offset_hides_the_variation(workspace, offset, status):
    write_separable_dataset(1 / np.r_[4, np.ones(7)])
    np.save("x.npy", np.load("x.npy") + offset)
    run_methods(workspace, ["crc"])
    [result] = workspace.read_table("results").itertuples()
    assert result.status == status and not result.accuracy < 0.9
