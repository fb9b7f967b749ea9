"""Compares the code paths for large datasets with scikit-learn and NumPy."""

import os
import re
import subprocess

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

EXPORT_REPORT = {"export": ["predictions", "features"], "figures": "cmc"}


def write_dataset(workspace, samples, labels, train_count):
    """Writes a dataset whose first `train_count` samples are for training. Returns an experiment without methods."""
    np.save("x.npy", samples)
    np.save("y.npy", labels)
    roles = np.where(np.arange(len(labels)) < train_count, "train", "test")
    workspace.write_file("splits.csv", "index,role\n" + "".join(f"{i},{role}\n" for i, role in enumerate(roles)))
    reader_parameters = {"path": "x.npy", "labels": "y.npy", "copies": "keep"} | (
        {"size": "none"} if samples.ndim == 2 else {}
    )
    return {
        "datasets": {"npy": reader_parameters},
        "protocol": {"from-file": {"path": "splits.csv"}},
        "report": EXPORT_REPORT,
    }


def make_images(sample_count, image_size, class_count, seed=1):
    rng = np.random.default_rng(seed)
    labels = np.arange(sample_count) % class_count
    scales = rng.uniform(5, 40, (image_size, image_size))
    values = (
        128
        + rng.normal(0, 6, (class_count, image_size, image_size))[labels]
        + scales * rng.normal(size=(sample_count, image_size, image_size))
    )
    return values.clip(0, 255).astype(np.uint8), labels


def assert_nearest_neighbor_predictions(workspace, distances, train_labels):
    predictions = workspace.read_table("predictions")
    assert list(predictions.predicted) == list(train_labels[distances.argmin(1)])
    assert -predictions.score.to_numpy() == pytest.approx(distances.min(1), rel=1e-5, abs=1e-12)
    true_class_distances = np.where(train_labels == predictions["class"].to_numpy()[:, None], distances, np.inf).min(1)
    assert -predictions.class_score.to_numpy() == pytest.approx(true_class_distances, rel=1e-5, abs=1e-12)


@pytest.mark.parametrize("component_count", [5, 70])
def test_truncated_pca_of_tall_uint8_matrix_matches_sklearn(workspace, component_count):
    x, y = make_images(5000, 13, 4)
    workspace.run_experiment(
        write_dataset(workspace, x, y, 4700) | {"methods": {"eigenfaces": {"dimensions": component_count}}}
    )
    samples = x.reshape(len(x), -1).astype(float)
    pca = PCA(svd_solver="full").fit(samples[:4700])
    expected = pca.transform(samples)[:, :component_count]
    assert np.abs(workspace.read_array("test_features")) == pytest.approx(np.abs(expected[4700:]), abs=1e-6)
    assert workspace.read_table("spectra").eigenvalue.to_numpy() == pytest.approx(pca.singular_values_**2, rel=1e-5)
    assert_nearest_neighbor_predictions(workspace, cdist(expected[4700:], expected[:4700]), y[:4700])


def test_pca_features_do_not_depend_on_other_swept_dimensions(workspace):
    x, y = make_images(1500, 12, 3)
    experiment = write_dataset(workspace, x, y, 1400)
    features = []
    for dimensions in [7, [7, 40, 100]]:
        subprocess.run(["rm", "-rf", "out"], check=True)
        workspace.run_experiment(experiment | {"methods": {"eigenfaces": {"dimensions": dimensions}}})
        features.append(np.load("out/" + workspace.read_table("arrays").file[0]))
    assert np.array_equal(*features)


def test_lda_of_tall_uint8_matrix_matches_sklearn(workspace):
    x, y = make_images(3000, 9, 5)
    workspace.run_experiment(write_dataset(workspace, x, y, 2800) | {"methods": {"lda": {"regularization": 0}}})
    samples = x.reshape(len(x), -1).astype(float)
    features = LinearDiscriminantAnalysis(solver="eigen").fit(samples[:2800], y[:2800]).transform(samples) / np.sqrt(
        2800
    )
    assert_nearest_neighbor_predictions(workspace, cdist(features[2800:], features[:2800]), y[:2800])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_nearest_neighbor_on_large_uint8_gallery_matches_scipy(workspace, metric):
    x, y = make_images(9000, 6, 3)
    x[8500:8510] = x[100:110]
    workspace.run_experiment(
        write_dataset(workspace, x, y, 8400)
        | {"methods": "none", "classifiers": {"nearest-neighbor": {"metric": metric}}}
    )
    samples = x.reshape(len(x), -1).astype(float)
    assert_nearest_neighbor_predictions(
        workspace, cdist(samples[8400:], samples[:8400], metric.replace("manhattan", "cityblock")), y[:8400]
    )


@pytest.mark.parametrize("cluster_std", [1, 1e-5])
def test_prefilter_is_exact_for_distances_below_single_precision(workspace, cluster_std):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(6, 12))[rng.integers(0, 6, 3300)] + cluster_std * rng.normal(size=(3300, 12))
    x[-1] *= 1e20
    y = np.arange(len(x)) % 3
    workspace.run_experiment(write_dataset(workspace, x, y, 3000) | {"methods": "none"})
    distances = cdist(x[3000:-1], x[:3000])
    predictions = workspace.read_table("predictions")[:-1]
    assert list(predictions.predicted) == list(y[distances.argmin(1)])
    assert -predictions.score.to_numpy() == pytest.approx(distances.min(1), rel=1e-5)


@pytest.mark.parametrize("steps", [[], ["standardize"], ["z-score"]])
def test_leave_one_out_via_gram_matrix_matches_numpy(workspace, steps):
    x, y = make_images(60, 10, 6)
    workspace.run_experiment(
        write_dataset(workspace, x, y, 0)
        | {
            "protocol": "leave-one-out",
            "methods": "none",
            "preprocess": steps or "none",
            "report": {"export": "predictions", "figures": "cmc"},
        }
    )
    samples = x.reshape(len(x), -1).astype(float)
    if steps == ["standardize"]:
        samples = (samples - samples.mean(1, keepdims=True)) / samples.std(1, keepdims=True)
    expected = []
    for i in range(len(x)):
        train_samples = np.delete(samples, i, 0)
        scale = train_samples.std(0) if steps == ["z-score"] else 1
        expected.append(np.delete(y, i)[np.linalg.norm((train_samples - samples[i]) / scale, axis=1).argmin()])
    assert list(workspace.read_table("predictions").predicted) == expected


@pytest.mark.parametrize("kernel", ["rbf", "linear", "polynomial"])
@pytest.mark.parametrize("class_count", [2, 4])
def test_svm_without_full_kernel_matrix_matches_sklearn(workspace, kernel, class_count):
    rng = np.random.default_rng(3)
    y = np.arange(2800) % class_count
    x = rng.normal(size=(2800, 5)) + 1.5 * rng.normal(size=(class_count, 5))[y] + 1
    settings = {"kernel": kernel, "gamma": 0.1, "cost": 1}
    workspace.run_experiment(
        write_dataset(workspace, x, y, 2400) | {"methods": "none", "classifiers": {"svm": settings}}
    )
    reference = SVC(
        kernel=kernel[:4] if kernel == "polynomial" else kernel,
        gamma=0.1,
        degree=2,
        coef0=1,
        tol=1e-5,
        break_ties=class_count > 2,
    )
    assert list(workspace.read_table("predictions").predicted) == list(
        reference.fit(x[:2400], y[:2400]).predict(x[2400:])
    )


@pytest.mark.parametrize(
    ("feature_count", "gamma", "cost", "is_quantized"),
    [
        (20, 0.15, 10, False),
        (200, 0.005, 10, False),
        (3, 0.5, 10, True),
        (10, 0.1, 0.001, False),
        (10, 1e-6, 1e3, False),
    ],
    ids=[
        "free support vectors exceed a block",
        "full kernel matrix",
        "duplicate samples",
        "no free support vectors",
        "nearly constant kernel",
    ],
)
def test_svm_decision_values_match_libsvm(workspace, feature_count, gamma, cost, is_quantized):
    rng = np.random.default_rng(4)
    y = np.arange(2700) % 2
    x = rng.normal(size=(2700, feature_count)) + y[:, None] / np.sqrt(feature_count)
    x = x.round() if is_quantized else x
    workspace.run_experiment(
        write_dataset(workspace, x, y, 2500)
        | {"methods": "none", "classifiers": {"svm": {"gamma": gamma, "cost": cost}}}
    )
    predictions = workspace.read_table("predictions")
    # The predicted class scores 1 for its vote, plus |d| / (|d| + 1) / 3 for the decision value d.
    normalized_margin = 3 * (predictions.score - 1)
    decisions = (normalized_margin / (1 - normalized_margin) * (2 * predictions.predicted - 1)).to_numpy()
    # libsvm caches the kernel in single precision, so subtract 1 to preserve the significant digits.
    kernel = np.expm1(-gamma * cdist(x, x[:2500], "sqeuclidean"))
    reference = SVC(C=cost, kernel="precomputed", tol=1e-6).fit(kernel[:2500], y[:2500])
    assert decisions == pytest.approx(reference.decision_function(kernel[2500:]), rel=1e-4, abs=1e-4)


def test_linear_svm_is_scale_invariant(workspace):
    rng = np.random.default_rng(5)
    y = np.arange(140) % 2
    x = rng.normal(size=(140, 5)) + y[:, None]
    scores = []
    for scale in [1, 1e-9, 1e9]:
        svm = {"kernel": "linear", "cost": scale**-2}
        workspace.run_experiment(
            write_dataset(workspace, scale * x, y, 100) | {"methods": "none", "classifiers": {"svm": svm}}
        )
        scores.append(workspace.read_table("predictions").score.to_numpy())
    assert np.array(scores[1:]) == pytest.approx(np.array(2 * scores[:1]), abs=1e-4)


def test_svm_declines_when_rounding_error_dominates_decision_values(workspace):
    x = 1e7 * np.random.default_rng(5).normal(size=(60, 80))
    x[1] = x[0]
    workspace.run_experiment(
        write_dataset(workspace, x, np.arange(60) % 2, 50)
        | {"methods": "none", "classifiers": {"svm": {"kernel": "linear"}}}
    )
    assert "rounding" in workspace.read_table("results").reason[0]


def test_svm_reports_nonconvergence(workspace):
    rng = np.random.default_rng(5)
    x = rng.normal(size=(90, 3)) * [1, 1e2, 1e4]
    workspace.run_experiment(
        write_dataset(workspace, x, np.arange(90) % 2, 80)
        | {"methods": "none", "classifiers": {"svm": {"kernel": "linear"}}}
    )
    assert "did not converge" in workspace.read_table("results").reason[0]


def compute_crc_distances(x, train_count, class_count):
    samples = normalize(x.reshape(len(x), -1).astype(float))
    atoms, probes = samples[:train_count], samples[train_count:]
    coefficients = np.linalg.solve(atoms @ atoms.T + 0.01 * np.eye(train_count), atoms @ probes.T)
    residuals = [
        np.linalg.norm(probes - coefficients[k::class_count].T @ atoms[k::class_count], axis=1)
        for k in range(class_count)
    ]
    coefficient_norms = [np.linalg.norm(coefficients[k::class_count], axis=0) for k in range(class_count)]
    return (residuals / np.maximum(coefficient_norms, 1e-15)).T


@pytest.mark.parametrize(
    ("image_size", "class_count", "train_count"),
    [(8, 400, 1000), (8, 3, 1000), (33, 40, 830)],
    ids=["many classes", "more samples per class than features", "fewer samples than features"],
)
def test_crc_in_class_blocks_matches_numpy(workspace, image_size, class_count, train_count):
    x, y = make_images(train_count + 401, image_size, class_count)
    x[-1] = x[5]
    workspace.run_experiment(write_dataset(workspace, x, y, train_count) | {"methods": "crc"})
    assert_nearest_neighbor_predictions(
        workspace, compute_crc_distances(x, train_count, class_count), np.arange(class_count)
    )


@pytest.mark.parametrize("is_table", [False, True])
def test_crc_treats_black_images_as_zero_vectors(workspace, is_table):
    x, y = make_images(90, 12, 5)
    x[[7, -1]] = 0
    workspace.run_experiment(write_dataset(workspace, x.reshape(90, -1) if is_table else x, y, 60) | {"methods": "crc"})
    assert_nearest_neighbor_predictions(workspace, compute_crc_distances(x, 60, 5), np.arange(5))


def test_samples_with_disparate_norms_are_declined_unless_normalized(workspace):
    x, y = make_images(90, 12, 5)
    x = x.reshape(90, -1).astype(float)
    x[9] *= 1e7
    classifiers = [{name: {"metric": "cosine"}} for name in ["nearest-neighbor", "nearest-mean"]]
    workspace.run_experiment(
        write_dataset(workspace, x, y, 60)
        | {"methods": ["crc", {"src": {"identity": False}}, "none"], "classifiers": classifiers}
    )
    assert list(workspace.read_table("results").reason.str.contains("unit-length")) == 4 * [True]
    workspace.run_experiment(write_dataset(workspace, x, y, 60) | {"methods": "crc", "preprocess": "unit-length"})
    assert_nearest_neighbor_predictions(workspace, compute_crc_distances(x, 60, 5), np.arange(5))


@pytest.mark.parametrize("scale", [1, 1e-120, 1e25])
def test_chi_square_distance_of_sparse_histograms_matches_numpy(workspace, scale):
    rng = np.random.default_rng(6)
    counts = rng.poisson(0.7, (150, 201)).astype(float)
    counts[-1] = counts[3]
    y = np.arange(150) % 5
    classifier = {"nearest-neighbor": {"metric": "chi-square"}}
    workspace.run_experiment(
        write_dataset(workspace, scale * counts, y, 100) | {"methods": "none", "classifiers": classifier}
    )
    sums = counts[100:, None] + counts[:100]
    distances = 2 * ((counts[100:, None] - counts[:100]) ** 2 / np.maximum(sums, 1)).sum(2)
    predictions = workspace.read_table("predictions")
    assert list(predictions.predicted) == list(y[distances.argmin(1)])
    assert -predictions.score.to_numpy() / scale == pytest.approx(distances.min(1), rel=1e-5)


def test_cell_over_memory_limit_is_skipped_and_computed_on_rerun(workspace):
    experiment = {
        "datasets": {"synthetic": {"people": 20}},
        "protocol": {"first": {"train_per_class": 6}},
        "methods": [{"lbph": {"grid": 16}}, "dcv"],
    }
    result = workspace.run_experiment(experiment, "--memory", "100M", "--threads", "2", "--no-report")
    assert "lbph" in result.stderr and "will be skipped" in result.stderr
    results = workspace.read_table("results")
    assert list(results.status) == ["skipped", "ok"]
    assert "past the memory limit" in results.reason[0]
    assert "Computed 1 result and reused 1" in workspace.run_experiment(experiment, "--no-report").stderr
    assert list(workspace.read_table("results").status) == ["ok", "ok"]


def test_check_rejects_oversized_kernel_matrix(workspace):
    for samples_per_class, message in [(20_000, "past the memory limit"), (40_000, "past the limit of 32000")]:
        workspace.write_file(
            "e.yaml", f"datasets: {{gaussian: {{per_class: {samples_per_class}, classes: 2}}}}\nmethods: kernel-pca"
        )
        assert message in workspace.run_facelab("check", "e.yaml", "--memory", "4G", expected_status=2).stderr


@pytest.mark.skipif("UBSAN_OPTIONS" in os.environ, reason="the sanitizers add memory overhead")
@pytest.mark.parametrize(
    "pipelines",
    [
        "methods: [{lbph: {grid: 12}}, {lbph: {grid: 11}}, robust-coding]",
        "methods: {lda: {tune: {regularization: [0.1, 1]}}}\npreprocess: z-score",
        "methods: sirface\nclassifiers: svm",
    ],
)
def test_peak_memory_stays_below_limit(workspace, pipelines):
    workspace.write_file(
        "e.yaml", "datasets: {synthetic: {people: 40, size: 84x96}}\nprotocol: {holdout: {repeats: 2}}\n" + pipelines
    )
    output = workspace.run_facelab("check", "e.yaml", "--threads", "2").stdout
    estimate, unit = re.findall(r"Memory: about ([\d.]+) (\w+)", output)[0]
    limit_bytes = 0.9 * float(estimate) * {"MB": 1e6, "GB": 1e9}[unit]
    command = [
        "facelab",
        "run",
        "e.yaml",
        "--out",
        "out",
        "--no-report",
        "--threads",
        "2",
        "--memory",
        f"{limit_bytes / 1024:.0f}K",
    ]
    peak_kibibytes = subprocess.run(
        ["time", "--format=%M", *command], capture_output=True, text=True, check=True
    ).stderr.split()[-1]
    assert set(workspace.read_table("results").status) == {"ok"}
    assert 1024 * int(peak_kibibytes) < limit_bytes


def test_small_distances_avoid_cancellation_with_distant_clusters(workspace):
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(200, 6)), np.arange(200) % 3
    x[:, 0] += 1e8 * rng.integers(0, 2, 200)
    workspace.run_experiment(write_dataset(workspace, x, y, 150) | {"methods": "none"})
    assert_nearest_neighbor_predictions(workspace, cdist(x[150:], x[:150]), y[:150])
