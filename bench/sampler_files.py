"""Writes the data files and the experiment file of a job of sampler.py."""

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from sampler_jobs import IMAGE_TYPES, PIXEL_SCALE, Job
from synthetic import generate_features

EXPERIMENT_NAME = "experiment.yaml"
LABELS_NAME = "labels.npy"


def get_data_path(job: Job, directory: Path, stem: str = "data") -> Path:
    """`stem` is "data", or "probes" for the input of `predict`. Image files are in a directory of that name."""
    return directory / (stem + {"png": "", "jpg": "", "csv": ".csv"}.get(job.data_type, ".npy"))


def write_csv(path: Path, features: np.ndarray, labels: np.ndarray | None) -> None:
    """Write four decimals. A lookup table of NUL-padded strings is much faster than formatting each value."""
    scale, max_index = 10_000, 99_999
    cells = np.array([f"{index / scale:.4f}," for index in range(-max_index, max_index + 1)], "S8")
    names = [f"x{index}" for index in range(features.shape[1])] + ([] if labels is None else ["class"])
    with path.open("wb") as file:
        file.write(f"{','.join(names)}\n".encode())
        for row_index, row in enumerate(features):
            indices = np.rint(row * scale).clip(-max_index, max_index).astype(int) + max_index
            line = cells[indices].tobytes().translate(None, b"\0")
            file.write(line[:-1] + b"\n" if labels is None else line + b"%d\n" % labels[row_index])


def write_samples(job: Job, path: Path, features: np.ndarray, labels: np.ndarray | None) -> None:
    """Without `labels`, image files have no class directories, and their names are in the order of `features`."""
    if job.data_type == "csv":
        write_csv(path, features, labels)
        return
    if job.data_type in IMAGE_TYPES:
        side = math.isqrt(job.feature_count)
        features = (PIXEL_SCALE * features + 128).clip(0, 255).astype(np.uint8).reshape(-1, side, side)
    if path.suffix == ".npy":
        np.save(path, features.astype(job.data_type, copy=False))
        return
    for index, image in enumerate(features):
        parent = path if labels is None else path / str(labels[index])
        parent.mkdir(parents=True, exist_ok=True)
        if not cv2.imwrite(str(parent / f"{index:05}.{job.data_type}"), image):
            raise OSError(f"Cannot write an image in {parent}.")


def build_experiment(job: Job) -> dict[str, Any]:
    """Return the experiment, with paths relative to the job's directory."""
    path = str(get_data_path(job, Path()))
    npy_settings = {"path": path, "labels": LABELS_NAME, "samples_along": "first"}
    dataset = {
        "png": {"folder": {"path": path}},
        "jpg": {"folder": {"path": path}},
        "csv": {"table": {"path": path}},
        "uint8": {"npy": npy_settings},
    }.get(job.data_type, {"npy": npy_settings | {"size": "none"}})
    method = {
        "eigenfaces": {"eigenfaces": {"dimensions": job.component_count}},
        "eigenfaces-variance": "eigenfaces",
        "eigenfaces-whiten": {"eigenfaces": {"dimensions": job.component_count, "whiten": True}},
        "lda": "lda" if job.needs_ridge else {"lda": {"regularization": 0}},
        "fisherfaces": {"fisherfaces": {"pca_dimensions": job.component_count, "scaling": "within"}},
        "kernel-pca": {"kernel-pca": {"dimensions": job.component_count, "gamma": job.kernel_gamma}},
    }.get(job.method, job.method)
    # facelab's discriminants have unit within-class scatter, and scikit-learn's have unit covariance.
    cost_factor = job.train_count - job.class_count if job.method in ("lda", "fisherfaces") else 1
    classifier = {
        "nearest-neighbor": {"nearest-neighbor": {"k": job.neighbor_count, "metric": job.metric}},
        "svm-linear": {"svm": {"kernel": "linear", "cost": cost_factor * job.linear_svm_cost}},
        "svm-rbf": {"svm": {"width": 0.5}},  # scikit-learn's default gamma.
        "qda": {"qda": {"regularization": 0}},
    }.get(job.classifier, job.classifier)
    protocol = {
        "first": {"first": {"train_per_class": job.train_per_class}},
        "holdout": {"holdout": {"train_per_class": job.train_per_class, "repeats": job.repeat_count}},
        "k-fold": {"k-fold": {"folds": job.fold_count}},
    }.get(job.protocol, job.protocol)

    experiment: dict[str, Any] = {"datasets": [dataset], "methods": [method]}
    if job.interface != "predict":
        experiment["protocol"] = protocol
    if job.preprocessor:
        selection = {"select-features": {"count": job.selected_count}}
        experiment["preprocess"] = [selection if job.preprocessor == "select-features" else job.preprocessor]
    if job.classifier:
        experiment["classifiers"] = [classifier]
    return experiment


def write_job(job: Job, directory: Path) -> None:
    """Write all files of `job`. Sample i has the label i modulo the class count, and so has probe i."""
    labels = np.arange(job.sample_count) % job.class_count
    # Less spread for more classes or fewer features keeps most accuracies away from chance and from 100%.
    spread = 3 / math.log(job.class_count) ** 0.6 * min(1, job.feature_count / 100) ** 0.3
    features = generate_features(labels, job.feature_count, spread, np.random.default_rng(job.data_seed))
    if job.interface == "predict":
        write_samples(job, get_data_path(job, directory, "probes"), features[job.train_count :], None)
        features, labels = features[: job.train_count], labels[: job.train_count]
    write_samples(job, get_data_path(job, directory), features, labels)
    np.save(directory / LABELS_NAME, labels)
    (directory / EXPERIMENT_NAME).write_text(yaml.safe_dump(build_experiment(job), default_flow_style=None))


def compute_probe_accuracy(job: Job, predictions: np.ndarray) -> float:
    """`predictions` has a label for each probe of a `predict` job, in order."""
    return float(np.mean(predictions == np.arange(job.test_count) % job.class_count))
