"""Compares facelab with scikit-learn and NumPy on jobs that take seconds or minutes.

Usage: large.py [WORD], which runs only the jobs whose name contains WORD. Both sides read the
same uncompressed files, and a baseline's time excludes Python's startup and imports.
"""

import csv
import gzip
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from timing import Measurement, aggregate_measurements, print_header, print_row, run_facelab
from workload import load_dataset

FASHION_DIRECTORY = Path("/usr/share/datasets/fashion-mnist")
COMPONENTS = "methods: {eigenfaces: {dimensions: 50}}"
NEAREST_NEIGHBOR = KNeighborsClassifier(1)

# scikit-learn's gamma, 1 / (features x variance), is facelab's at half of the default width.
FASHION_JOBS: dict[str, tuple[str, list[BaseEstimator]]] = {
    "nearest neighbor": ("methods: none", [NEAREST_NEIGHBOR]),
    "50 components, nearest neighbor": (COMPONENTS, [PCA(50), NEAREST_NEIGHBOR]),
    "lda, nearest neighbor": ("methods: lda", [LinearDiscriminantAnalysis(solver="eigen"), NEAREST_NEIGHBOR]),
    "50 components, qda": (f"{COMPONENTS}\nclassifiers: qda", [PCA(50), QuadraticDiscriminantAnalysis()]),
    "50 components, svm": (f"{COMPONENTS}\nclassifiers: {{svm: {{width: 0.5}}}}", [PCA(50), SVC(C=10)]),
}


def compare_with_baseline(name: str, experiment: Path, run_baseline: Callable[[], float]) -> float:
    """Print a table row, and return facelab's speedup. Shorter jobs are repeated more often."""
    facelab_runs: list[Measurement] = []
    baseline_times: list[float] = []
    while len(facelab_runs) < 11 and sum(baseline_times) < 45:
        facelab_runs.append(run_facelab(experiment))
        start = time.perf_counter()
        accuracy = run_baseline()
        baseline_times.append(time.perf_counter() - start)
    facelab, baseline_seconds = aggregate_measurements(facelab_runs), statistics.median(baseline_times)
    facelab_accuracy = float(next(csv.DictReader(facelab.output.splitlines()))["accuracy_mean"])
    print_row(
        name,
        f"{facelab.seconds:.2f} s",
        f"{facelab.megabytes:.0f} MB",
        f"{baseline_seconds:.2f} s, {baseline_seconds / facelab.seconds:.2f}×",
        f"{100 * facelab_accuracy:.2f} : {100 * accuracy:.2f}",
    )
    return baseline_seconds / facelab.seconds


def create_fashion_baseline(directory: Path, steps: list[BaseEstimator]) -> Callable[[], float]:
    def load_part(name: str) -> tuple[np.ndarray, np.ndarray]:
        images = np.fromfile(directory / f"{name}-images-idx3-ubyte", np.uint8, offset=16)
        labels = np.fromfile(directory / f"{name}-labels-idx1-ubyte", np.uint8, offset=8)
        return images.reshape(len(labels), -1).astype(np.float32), labels

    return lambda: float(make_pipeline(*steps).fit(*load_part("train")).score(*load_part("t10k")))


def compare_fashion_mnist(experiment: Path, name_filter: str) -> None:
    for file in FASHION_DIRECTORY.glob("*.gz"):
        (experiment.parent / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    speedups = []
    for name, (settings, steps) in FASHION_JOBS.items():
        if name_filter in f"Fashion-MNIST {name}":
            protocol = "{by-attribute: {train: {part: train}, test: {part: test}}}"
            experiment.write_text(f"datasets: [{{idx: {{path: .}}}}]\nprotocol: {protocol}\n{settings}")
            speedups.append(
                compare_with_baseline(
                    f"Fashion-MNIST: {name}", experiment, create_fashion_baseline(experiment.parent, steps)
                )
            )
    if speedups:
        print_row("geometric mean", "", "", f"{statistics.geometric_mean(speedups):.2f}×", "")


def compare_leave_one_out(experiment: Path) -> None:
    def run_baseline() -> float:
        """Return the accuracy, from one Gram matrix in single precision."""
        images, labels = load_dataset("yaleb")
        x = images.reshape(len(images), -1).astype(np.float32)
        x -= x.mean(0)
        gram = x @ x.T
        distances = gram.diagonal() - 2 * gram
        np.fill_diagonal(distances, np.inf)
        return float(np.mean(labels[distances.argmin(1)] == labels))

    experiment.write_text("datasets: [{yaleb: {copies: keep}}]\nprotocol: leave-one-out\nmethods: none")
    compare_with_baseline("Yale B, leave-one-out, none", experiment, run_baseline)


def compare_many_classes(experiment: Path, class_count: int = 5000) -> None:
    rng = np.random.default_rng(1)
    faces = rng.normal(128, 6, (class_count, 1, 32, 32)) + rng.normal(0, 16, (class_count, 3, 32, 32))
    np.save(experiment.parent / "x.npy", faces.clip(0, 255).astype(np.uint8).reshape(-1, 32, 32))
    np.save(experiment.parent / "y.npy", np.arange(class_count).repeat(3))

    def run_baseline() -> float:
        """Return the accuracy. Residuals come from Gram matrices, vectorized over the classes, in double precision."""
        images = np.load(experiment.parent / "x.npy").reshape(class_count, 3, -1).astype(float)
        images /= np.linalg.norm(images, axis=2, keepdims=True)
        gallery, probes = images[:, :2], images[:, 2]
        x = gallery.reshape(2 * class_count, -1)
        coefficients = (x @ np.linalg.solve(x.T @ x + 0.01 * np.eye(x.shape[1]), probes.T)).reshape(class_count, 2, -1)
        terms = gallery @ gallery.transpose(0, 2, 1) @ coefficients - 2 * (x @ probes.T).reshape(coefficients.shape)
        relative_residuals = (1 + np.einsum("kij,kij->kj", coefficients, terms)) / np.einsum(
            "kij,kij->kj", coefficients, coefficients
        )
        return float(np.mean(relative_residuals.argmin(0) == np.arange(class_count)))

    data = "[{npy: {path: x.npy, labels: y.npy}}]"
    experiment.write_text(f"datasets: {data}\nprotocol: {{first: {{train_per_class: 2}}}}\nmethods: crc")
    compare_with_baseline(f"{class_count:,} classes × 2, crc", experiment, run_baseline)


def main(name_filter: str) -> None:
    print_header("job", "facelab", "peak memory", "baseline", "accuracies")
    with tempfile.TemporaryDirectory() as directory_name:
        experiment = Path(directory_name) / "e.yaml"
        compare_fashion_mnist(experiment, name_filter)
        if name_filter in "leave-one-out":
            compare_leave_one_out(experiment)
        if name_filter in "crc":
            compare_many_classes(experiment)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
