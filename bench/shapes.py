"""Times truncated decompositions of large matrices, and searches of large galleries, against their baselines.

Usage: shapes.py [WORD], which runs only the jobs whose name contains WORD. Both sides read the same files, and a
baseline's time excludes Python's startup and imports. Runs are interleaved, and times are medians. A limit is a part
of the job that no implementation avoids. The ratio after a baseline's time is facelab's speedup.
"""

import csv
import os
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA, KernelPCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from synthetic import generate_features
from timing import FACELAB, Measurement, aggregate_measurements, print_header, print_row, run_command, run_facelab

SEED = 1
MAX_REPEAT_COUNT = 5
REPEAT_BUDGET_SECONDS = 40  # No further repeat of a job starts after this time.
NPY_DATASET = "datasets: [{npy: {path: x.npy, labels: y.npy, samples_along: first, size: none}}]"
EMBEDDING_SIZE = 512
EMBEDDING_SPREAD = 0.73  # Gives a rank-1 accuracy of about 90% among 20,000 identities.
PROBE_BLOCK_SIZE = 1000

Baseline = Callable[[], float | None]  # Returns the accuracy, or None for a limit.


@dataclass
class Job:
    experiment_text: str
    baselines: dict[str, Baseline] = field(default_factory=dict)
    reports_measures: bool = False


def save_dataset(directory: Path, labels: np.ndarray, feature_count: int, spread: float) -> None:
    np.save(directory / "x.npy", generate_features(labels, feature_count, spread, np.random.default_rng(SEED)))
    np.save(directory / "y.npy", labels)


def format_experiment(dataset: str, train_per_class: int, settings: str) -> str:
    return f"{dataset}\nprotocol: {{first: {{train_per_class: {train_per_class}}}}}\n{settings}\n"


def score_projection(projection: BaseEstimator, x: np.ndarray, y: np.ndarray, is_training: np.ndarray) -> float:
    pipeline = make_pipeline(projection, KNeighborsClassifier(1)).fit(x[is_training], y[is_training])
    return float(pipeline.score(x[~is_training], y[~is_training]))


def create_projection_job(directory: Path, shape: tuple[int, int], method: str, projection: BaseEstimator) -> Job:
    """`shape` is that of the training matrix. There are 100 classes, and 1,000 further samples for testing."""
    class_count, (train_count, feature_count) = 100, shape
    save_dataset(directory, np.arange(train_count + 1000) % class_count, feature_count, spread=1.2)

    def run_baseline() -> float:
        x, y = np.load(directory / "x.npy"), np.load(directory / "y.npy")
        return score_projection(projection, x, y, np.arange(len(y)) < train_count)

    experiment_text = format_experiment(NPY_DATASET, train_count // class_count, f"methods: {method}")
    return Job(experiment_text, {"scikit-learn": run_baseline})


def create_kernel_pca_job(directory: Path) -> Job:
    gamma = 0.002  # About the reciprocal of the mean squared distance.
    projection = KernelPCA(100, kernel="rbf", gamma=gamma, eigen_solver="arpack", random_state=SEED)
    method = f"{{kernel-pca: {{dimensions: 100, gamma: {gamma}}}}}"
    return create_projection_job(directory, (4000, 256), method, projection)


def create_pca_job(directory: Path) -> Job:
    projection = PCA(50, svd_solver="arpack", random_state=SEED)
    return create_projection_job(directory, (3000, 8000), "{eigenfaces: {dimensions: 50}}", projection)


def create_lfw_job(_directory: Path) -> Job:
    image_directory = Path(os.environ["FACELAB_DATA"]).resolve() / "lfw" / "lfw-deepfunneled"

    def read_image(path: Path) -> np.ndarray:
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        assert image is not None, f"Cannot decode {path}."
        return image

    def read_features(path: Path) -> np.ndarray:
        return cv2.resize(read_image(path), (64, 64), interpolation=cv2.INTER_AREA).ravel()

    def run_baseline() -> float:
        paths = sorted(image_directory.glob("*/*.jpg"))
        with ThreadPoolExecutor(2) as pool:
            x = np.array(list(pool.map(read_features, paths)), np.float32)
        _, first_indices, y = np.unique([path.parent.name for path in paths], return_index=True, return_inverse=True)
        projection = PCA(100, svd_solver="arpack", random_state=SEED)
        return score_projection(projection, x, y, np.isin(np.arange(len(y)), first_indices))

    def decode_images() -> None:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda path: read_image(path).shape, image_directory.glob("*/*.jpg")))

    dataset = f"datasets: [{{folder: {{path: '{image_directory}', resize: 64x64, copies: keep}}}}]"
    experiment_text = format_experiment(dataset, 1, "methods: {eigenfaces: {dimensions: 100}}")
    return Job(experiment_text, {"OpenCV, scikit-learn": run_baseline, "limit: decoding": decode_images})


def create_gallery_job(directory: Path, identity_count: int, probe_count: int) -> Job:
    """The dataset has one gallery row for each identity, followed by the probes."""
    labels = np.concatenate([np.arange(identity_count), np.arange(probe_count) % identity_count])
    save_dataset(directory, labels, EMBEDDING_SIZE, EMBEDDING_SPREAD)
    settings = (
        "methods: none\nclassifiers: {nearest-neighbor: {metric: cosine}}\n"
        "report: {measures: [accuracy, rank_5, eer], figures: [cmc]}"
    )
    return Job(format_experiment(NPY_DATASET, 1, settings), reports_measures=True)


def create_search_job(directory: Path, identity_count: int = 20_000) -> Job:
    def search_gallery(dtype: type) -> float:
        x, y = np.load(directory / "x.npy").astype(dtype, copy=False), np.load(directory / "y.npy")
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        nearest_indices = (x[identity_count:] @ x[:identity_count].T).argmax(1)
        return float(np.mean(y[nearest_indices] == y[identity_count:]))

    def multiply_blocks() -> None:
        gallery, probes = np.split(np.load(directory / "x.npy").astype(np.float64), [identity_count])
        products = np.empty((PROBE_BLOCK_SIZE, identity_count))
        for start in range(0, len(probes), PROBE_BLOCK_SIZE):
            block = probes[start : start + PROBE_BLOCK_SIZE]
            np.matmul(block, gallery.T, out=products[: len(block)])

    job = create_gallery_job(directory, identity_count, identity_count)
    job.baselines = {
        "NumPy, float32": partial(search_gallery, np.float32),
        "NumPy, float64": partial(search_gallery, np.float64),
        "limit: float64 product": multiply_blocks,
    }
    return job


JOB_FACTORIES: dict[str, Callable[[Path], Job]] = {
    "kernel PCA to 100, 4,000 × 256": create_kernel_pca_job,
    "PCA to 50, 3,000 × 8,000 floats": create_pca_job,
    "PCA to 100, LFW's JPEG files": create_lfw_job,
    "cosine search, 20,000 × 512, 20,000 probes": create_search_job,
    "gallery of 200,000, 2,000 probes": partial(create_gallery_job, identity_count=200_000, probe_count=2000),
    "gallery of 200,000, 8,000 probes": partial(create_gallery_job, identity_count=200_000, probe_count=8000),
}


def measure_facelab(experiment: Path, reports_measures: bool) -> Measurement:
    """The result's `output` is the accuracy in percent, with rank 5 and the EER if `reports_measures`.

    The run computes and stores these measures. `facelab report`, which writes them out, is measured separately.
    """
    if not reports_measures:
        result = run_facelab(experiment)
        result.output = f"{100 * float(next(csv.DictReader(result.output.splitlines()))['accuracy_mean']):.2f}"
        return result
    with tempfile.TemporaryDirectory() as output_directory:
        result = run_command([FACELAB, "run", experiment, "--threads", "2", "--no-report", "--out", output_directory])
        report = run_command([FACELAB, "report", output_directory])
        row = next(csv.DictReader((Path(output_directory) / "measures.csv").read_text().splitlines()))
    accuracy, rank_5, eer = (100 * float(row[f"{name}_mean"]) for name in ("accuracy", "rank_5", "eer"))
    report_text = f"report: {report.seconds:.2f} s, {report.megabytes:.0f} MB"
    result.output = f"{accuracy:.2f} (rank 5: {rank_5:.2f}, EER: {eer:.3f}; {report_text})"
    return result


def compare_with_baselines(name: str, job: Job, directory: Path) -> None:
    """Print a table row for each baseline of `job`."""
    experiment = directory / "e.yaml"
    experiment.write_text(job.experiment_text)
    facelab_runs: list[Measurement] = []
    baseline_times: dict[str, list[float]] = {baseline_name: [] for baseline_name in job.baselines}
    accuracies: dict[str, float | None] = {}
    deadline = time.perf_counter() + REPEAT_BUDGET_SECONDS
    while len(facelab_runs) < MAX_REPEAT_COUNT and time.perf_counter() < deadline:
        facelab_runs.append(measure_facelab(experiment, job.reports_measures))
        for baseline_name, run_baseline in job.baselines.items():
            start = time.perf_counter()
            accuracies[baseline_name] = run_baseline()
            baseline_times[baseline_name].append(time.perf_counter() - start)
    facelab = aggregate_measurements(facelab_runs)
    facelab_cells = [name, f"{facelab.seconds:.2f} s", f"{facelab.megabytes:.0f} MB", facelab.output]
    if not job.baselines:
        print_row(*facelab_cells, "", "", "")
    for baseline_name, accuracy in accuracies.items():
        seconds = statistics.median(baseline_times[baseline_name])
        accuracy_text = "" if accuracy is None else f"{100 * accuracy:.2f}"
        print_row(*facelab_cells, baseline_name, f"{seconds:.2f} s, {seconds / facelab.seconds:.2f}×", accuracy_text)
        facelab_cells = [""] * len(facelab_cells)


def main(name_filter: str) -> None:
    warnings.filterwarnings("ignore", "The number of unique classes")
    print_header("job", "facelab", "peak memory", "accuracy", "baseline", "time", "accuracy")
    for name, create_job in JOB_FACTORIES.items():
        if name_filter in name:
            with tempfile.TemporaryDirectory() as directory_name:
                compare_with_baselines(name, create_job(Path(directory_name)), Path(directory_name))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
