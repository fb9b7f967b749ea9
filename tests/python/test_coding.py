"""Sparse representation classification (SRC), adaptive coding, and the Yang distance of 2DPCA."""

import os
import re

import numpy as np
import pytest
import yaml
from sklearn.linear_model import LassoLars

requires_data = pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")
SMALL_DATASET = {"synthetic": {"people": 6, "images": 8, "size": "12x14"}}
FIRST_PROTOCOL = {"first": {"train_per_class": 5}}
EXPORT_REPORT = {"export": ["predictions", "features"], "figures": "cmc"}


def export_samples(workspace, noise):
    """Returns the training and test samples of SMALL_DATASET after `noise` is applied."""
    workspace.run_experiment(
        {
            "datasets": SMALL_DATASET,
            "protocol": FIRST_PROTOCOL,
            "noise": noise,
            "methods": "none",
            "report": EXPORT_REPORT,
        }
    )
    return workspace.read_array("train_features"), workspace.read_array("test_features")


@pytest.mark.parametrize("identity", [True, False])
@pytest.mark.parametrize("penalty", [0.01, 0.0003])
def test_src_matches_sklearn_lasso_lars(workspace, identity, penalty):
    noise = {"random-pixels": {"probability": 0.3}}
    atoms, probes = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in export_samples(workspace, noise))
    method = {"src": {"identity": identity, "regularization": penalty}}
    workspace.run_experiment(
        {
            "datasets": SMALL_DATASET,
            "protocol": FIRST_PROTOCOL,
            "noise": noise,
            "methods": method,
            "report": EXPORT_REPORT,
        }
    )
    predictions = workspace.read_table("predictions")
    assert predictions.converged.all()
    dictionary = np.vstack([atoms, np.eye(atoms.shape[1])] if identity else [atoms]).T
    for i, probe in enumerate(probes):
        # LassoLars stops within 1e-7 of `alpha`, so the problem is scaled by 1e4.
        reference = LassoLars(alpha=1e4 * penalty / len(probe), fit_intercept=False, max_iter=5000)
        coefficients = reference.fit(dictionary, 1e4 * probe).coef_ / 1e4
        denoised = probe - (coefficients[30:] if identity else 0)
        residuals = [np.linalg.norm(denoised - coefficients[k : k + 5] @ atoms[k : k + 5]) for k in range(0, 30, 5)]
        assert -predictions.score[i] == pytest.approx(min(residuals), rel=1e-4)
        assert -predictions.class_score[i] == pytest.approx(residuals[i // 3], rel=1e-4)


def test_unconverged_probes_are_reported(workspace):
    workspace.run_experiment(
        {
            "datasets": SMALL_DATASET,
            "protocol": FIRST_PROTOCOL,
            "methods": {"src": {"rounds": [1, 200]}},
            "report": EXPORT_REPORT,
        }
    )
    assert "did not converge on 18 probes" in workspace.read_table("results").reason[0]
    assert list(workspace.read_table("predictions").converged) == 18 * [False] + 18 * [True]


def test_yang_distance_sums_norms_over_projection_axes(workspace):
    method = {"2dpca": {"axes": 3, "classifier": {"nearest-neighbor": {"metric": "yang"}}}}
    train, test = (x.reshape(-1, 14, 12) for x in export_samples(workspace, "none"))
    workspace.run_experiment(
        {"datasets": SMALL_DATASET, "protocol": FIRST_PROTOCOL, "methods": method, "report": EXPORT_REPORT}
    )
    rows = (train - train.mean(0)).reshape(-1, 12)
    axes = np.linalg.svd(rows, full_matrices=False)[2][:3].T
    distances = np.linalg.norm((test[:, None] - train) @ axes, axis=2).sum(2)
    assert -workspace.read_table("predictions").score.to_numpy() == pytest.approx(distances.min(1), rel=1e-5)
    workspace.run_experiment(
        {"datasets": SMALL_DATASET, "methods": "dcv", "classifiers": {"nearest-neighbor": {"metric": "yang"}}}
    )
    assert "needs a matrix of features" in workspace.read_table("results").reason[0]


def test_adaptive_coding_estimates_shift_blur_and_gain(workspace):
    workspace.write_file(
        "plugins/moved.py",
        """# facelab noise: moved
import numpy as np
from scipy import ndimage
def corrupt(image):
    blurred = ndimage.gaussian_filter(image, 2.1, mode="nearest")
    return ndimage.shift(blurred, (-2, 3), order=1, mode="nearest") * np.linspace(0.7, 1.3, image.shape[1])
""",
    )
    dataset = {"synthetic": {"where": {"pose": "straight", "light": "front"}, "images": 30}}
    workspace.run_experiment(
        {
            "datasets": dataset,
            "protocol": {"first": {"train_per_class": 2}},
            "noise": ["none", "moved"],
            "methods": "adaptive-coding",
        },
        "--plugin-dir",
        "plugins",
    )
    report_html = (workspace.directory / "out/report.html").read_text()
    number_pattern = r"([-+.\d]+)"
    estimates = re.findall(
        rf"shift {number_pattern} right and {number_pattern} down, rotation {number_pattern}°, "
        rf"blur {number_pattern}, gain {number_pattern} {number_pattern} right",
        report_html,
    )
    clean, corrupted = np.array(estimates[0], float), np.array(estimates[-1], float)
    assert corrupted[:2] - clean[:2] == pytest.approx([3, -2], abs=0.7)
    assert corrupted[3] == pytest.approx(2.1, abs=0.5)
    assert corrupted[5] - clean[5] == pytest.approx(0.3, abs=0.1)
    assert "Restored image" in report_html and "Trusted pixels" in report_html


def test_restore_reduces_salt_and_pepper_error(workspace):
    experiment = {"datasets": "synthetic", "protocol": {"first": {"train_per_class": 10}}, "report": EXPORT_REPORT}
    noise = {"salt-pepper": {"probability": 0.5}}
    probes = []
    for overrides in [{}, {"noise": noise}, {"noise": noise, "preprocess": "restore"}]:
        workspace.run_experiment(experiment | {"methods": "none"} | overrides)
        probes.append(workspace.read_array("test_features"))
    clean, noisy, restored = probes
    assert np.std(restored - clean) < 0.15 * np.std(noisy - clean)


def measure_accuracies(workspace, experiment_path, **overrides):
    """Runs experiments/EXPERIMENT_PATH with `overrides` for its sections. Returns the mean accuracies in percent."""
    with open(os.path.join(os.path.dirname(__file__), "../../experiments", experiment_path)) as file:
        workspace.run_experiment(yaml.safe_load(file) | overrides, "--no-report")
    return 100 * workspace.read_table("summary").accuracy_mean.to_numpy()


@requires_data
def test_adaptive_coding_accuracy_on_orl_under_every_noise(workspace):
    accuracy_percents = measure_accuracies(
        workspace,
        "robustness/orl.yaml",
        methods="adaptive-coding",
        protocol={"holdout": {"train_per_class": 6, "repeats": 2}},
    )
    assert accuracy_percents[0] >= 96 and accuracy_percents.min() >= 75 and accuracy_percents.mean() >= 91


@requires_data
def test_adaptive_coding_accuracy_on_yaleb_under_severe_corruption(workspace):
    noise = [{"random-pixels": {"probability": 0.9}}, {"occlusion": {"area": [0.6, 0.8]}}]
    assert all(
        measure_accuracies(workspace, "robustness/yaleb.yaml", methods="adaptive-coding", noise=noise) >= [85, 92, 70]
    )


@requires_data
def test_src_reproduces_accuracy_published_by_wright(workspace):
    accuracy_percents = measure_accuracies(
        workspace, "published/src-random-pixels.yaml", noise={"random-pixels": {"probability": 0.7}}
    )
    assert accuracy_percents == pytest.approx([90.7], abs=5)


EXTERNAL_CORRUPTIONS = {
    "speckle": "return image * rng.gamma(2, 0.5, image.shape)",
    "lost_rows": "return image * (rng.random((len(image), 1)) > 0.4)",
    "streak": "return sum(np.roll(image, shift, 1) for shift in range(-5, 6)) / 11",
}


@requires_data
def test_adaptive_coding_accuracy_under_external_corruptions(workspace):
    for name, body in EXTERNAL_CORRUPTIONS.items():
        workspace.write_file(
            f"plugins/{name}.py", f"# facelab noise: {name}\nimport numpy as np\ndef corrupt(image, rng):\n    {body}\n"
        )
    methods = [
        "adaptive-coding",
        "robust-coding",
        {"lrc": {"preprocess": "standardize"}},
        {"dcv": {"preprocess": ["median", "standardize"]}},
    ]
    experiment = {
        "datasets": {"yale": {"resize": "64x48"}},
        "protocol": {"holdout": {"train_per_class": 5, "repeats": 3}},
    }
    workspace.run_experiment(
        experiment | {"noise": list(EXTERNAL_CORRUPTIONS), "methods": methods}, "--no-report", "--plugin-dir", "plugins"
    )
    accuracy_table = workspace.read_table("summary").pivot(index="noise", columns="method", values="accuracy_mean")
    print(accuracy_table)
    assert accuracy_table["adaptive-coding"].min() > 0.65
