"""Compares truncated decompositions and streamed evaluation with full computations."""

import shutil

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA, KernelPCA

EXPORTS = {"export": ["predictions", "features"], "figures": "cmc"}


def save_dataset(samples, labels, train_per_class):
    np.save("x.npy", samples)
    np.save("y.npy", labels)
    reader = {"path": "x.npy", "labels": "y.npy", "samples_along": "first"}
    return {
        "datasets": {"npy": reader | ({"size": "none"} if samples.ndim == 2 else {})},
        "protocol": {"first": {"train_per_class": train_per_class}},
        "report": EXPORTS,
    }


def make_samples(feature_count):
    """Returns 700 samples of 10 classes, of which the first 600 are for training, with a decaying spectrum."""
    rng = np.random.default_rng(1)
    labels = np.arange(700) % 10
    factors = (0.5 * rng.normal(size=(10, 80))[labels] + rng.normal(size=(700, 80))) / np.arange(2, 82) ** 0.5
    return factors @ rng.normal(size=(80, feature_count)) + rng.normal(size=(700, feature_count)), labels


def assert_matches_projection(workspace, features, eigenvalues, labels):
    assert np.abs(workspace.read_array("test_features")) == pytest.approx(np.abs(features[600:]), abs=1e-8)
    expected = labels[cdist(features[600:], features[:600]).argmin(1)]
    assert list(workspace.read_table("predictions").predicted) == list(expected)
    spectrum = workspace.read_table("spectra")
    assert len(spectrum) == 33
    assert spectrum.eigenvalue.to_numpy() == pytest.approx(eigenvalues[:33], rel=1e-5)
    assert spectrum.iloc[:, -1].to_numpy() == pytest.approx(eigenvalues.cumsum()[:33] / eigenvalues.sum(), rel=1e-5)


@pytest.mark.parametrize("feature_count", [529, 900])
@pytest.mark.parametrize("data_type", ["bytes", "floats", "mixed scales"])
def test_few_principal_components_match_the_full_svd(workspace, feature_count, data_type):
    x, y = make_samples(feature_count)
    if data_type == "bytes":
        x = (128 + 10 * x).astype(np.uint8).reshape(700, int(feature_count**0.5), -1)
    if data_type == "mixed scales":
        x = 1000 + x * np.logspace(-6, 0, feature_count)
    workspace.run_experiment(save_dataset(x, y, 60) | {"methods": {"eigenfaces": {"dimensions": 20}}})
    x = x.reshape(700, -1).astype(float)
    pca = PCA(svd_solver="full").fit(x[:600])
    assert_matches_projection(workspace, pca.transform(x)[:, :20], pca.singular_values_**2, y)


@pytest.mark.parametrize("feature_count", [30, 900])
def test_few_kernel_components_match_the_dense_solver(workspace, feature_count):
    x, y = make_samples(feature_count)
    gamma = 0.1 / feature_count
    workspace.run_experiment(save_dataset(x, y, 60) | {"methods": {"kernel-pca": {"dimensions": 20, "gamma": gamma}}})
    pca = KernelPCA(kernel="rbf", gamma=gamma, eigen_solver="dense").fit(x[:600])
    assert_matches_projection(workspace, pca.transform(x)[:, :20], pca.eigenvalues_, y)


@pytest.mark.parametrize("method", ["fisherfaces", "lpp", "sirface", "saveface"])
def test_pca_dimensions_equals_the_method_on_principal_scores(workspace, method):
    x, y = make_samples(900)
    settings = {"pca_dimensions": 20, "dimensions": 5}
    scores = []
    for samples in [x, PCA(20, svd_solver="full").fit(x[:600]).transform(x)]:
        shutil.rmtree("out", ignore_errors=True)
        workspace.run_experiment(save_dataset(samples, y, 60) | {"methods": {method: settings}})
        scores.append(workspace.read_table("predictions")[["predicted", "score"]].to_numpy())
    assert scores[0] == pytest.approx(scores[1], rel=1e-5)


def test_truncated_features_depend_on_neither_threads_nor_other_cells(workspace):
    experiment = save_dataset(*make_samples(900), 60)
    features = []
    for thread_count, dimensions in [(1, 20), (2, [20, 40, 300])]:
        shutil.rmtree("out", ignore_errors=True)
        workspace.run_experiment(
            experiment | {"methods": {"eigenfaces": {"dimensions": dimensions}}}, "--threads", thread_count
        )
        features.append(np.load("out/" + workspace.read_table("arrays").file[0]))
    assert np.array_equal(*features)


# The metric mahalanobis-cosine depends on the whole gallery, so it takes the second pass.
@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis-cosine"])
def test_streamed_ranks_and_error_rates_are_exact(workspace, metric):
    class_count, probe_count = 8500, 4000
    rng = np.random.default_rng(2)
    gallery = rng.normal(size=(class_count, 8))
    true_classes = rng.permutation(class_count)[:probe_count]
    probes = gallery[true_classes] + 0.5 * rng.normal(size=(probe_count, 8))
    experiment = save_dataset(np.vstack([gallery, probes]), np.r_[np.arange(class_count), true_classes], 1)
    workspace.run_experiment(
        experiment
        | {
            "methods": "none",
            "classifiers": {"nearest-neighbor": {"metric": metric}},
            "report": {"measures": ["accuracy", "rank_5", "eer", "tar_at_far_0.001"], "figures": "cmc"},
        }
    )
    scales = 1 if metric == "euclidean" else gallery.std(0)
    distances = cdist(probes / scales, gallery / scales, metric.removeprefix("mahalanobis-"))
    genuine = distances[np.arange(probe_count), true_classes]
    ranks = (distances <= genuine[:, None]).sum(1)
    distances[np.arange(probe_count), true_classes] = np.inf
    thresholds = np.sort(genuine)
    false_accept_rates = np.histogram(distances, np.r_[-1, thresholds])[0].cumsum() / (probe_count * (class_count - 1))
    false_reject_rates = 1 - np.arange(1, probe_count + 1) / probe_count
    measures = workspace.read_table("measures").iloc[0]
    assert measures.accuracy_mean == pytest.approx(np.mean(ranks == 1))
    assert measures.rank_5_mean == pytest.approx(np.mean(ranks <= 5))
    assert measures["tar_at_far_0.001_mean"] == pytest.approx(np.mean(false_accept_rates <= 0.001))
    assert measures.eer_mean == pytest.approx(np.maximum(false_accept_rates, false_reject_rates).min(), rel=1e-5)


@pytest.mark.parametrize("is_bytes", [False, True])
@pytest.mark.parametrize("method", ["crc", "lrc"])
def test_regression_on_a_large_wide_set_matches_numpy(workspace, method, is_bytes):
    x, y = make_samples(900)
    if is_bytes:
        x = (128 + 10 * x).astype(np.uint8).reshape(700, 30, 30)
    workspace.run_experiment(
        save_dataset(x, y, 60) | {"methods": method, "report": {"export": "predictions", "figures": "cmc"}}
    )
    atoms, probes = np.split(x.reshape(700, -1).T.astype(float), [600], axis=1)
    atoms /= np.linalg.norm(atoms, axis=0)
    ridge_codes = np.linalg.solve(atoms.T @ atoms + 0.01 * np.eye(600), atoms.T @ probes)
    scores = []
    for label in range(10):
        members = atoms[:, label::10]
        codes = ridge_codes[label::10] if method == "crc" else np.linalg.lstsq(members, probes, rcond=None)[0]
        divisors = np.linalg.norm(codes, axis=0) if method == "crc" else 1
        scores.append(-np.linalg.norm(probes - members @ codes, axis=0) / divisors)
    predictions = workspace.read_table("predictions")
    assert list(predictions.predicted) == list(np.argmax(scores, axis=0))
    assert predictions.score.to_numpy() == pytest.approx(np.max(scores, axis=0), rel=1e-5)
