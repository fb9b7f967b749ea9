"""The scikit-learn side of a job of sampler.py: exact solvers, the data's own dtype, and float32 for images."""

import pickle
import time
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import LeaveOneOut, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from sampler_estimators import CollaborativeRepresentation, CommonVectors, NearestSubspace, RidgeDiscriminants
from sampler_files import LABELS_NAME, compute_probe_accuracy, get_data_path
from sampler_jobs import Job, select_pca_solver

THREAD_COUNT = 2
MODEL_NAME = "peer.pickle"

Split = tuple[np.ndarray, np.ndarray]  # The indices of the training and the test samples.


def read_images(paths: list[Path]) -> np.ndarray:
    def read_chunk(start: int) -> np.ndarray:
        return np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths[start : start + chunk_size]])

    chunk_size = 64
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        images = np.concatenate(list(pool.map(read_chunk, range(0, len(paths), chunk_size))), dtype=np.float32)
    return images.reshape(len(paths), -1)


def read_dataset(job: Job, directory: Path) -> tuple[np.ndarray, np.ndarray]:
    path = get_data_path(job, directory)
    if job.data_type == "csv":
        table = pd.read_csv(path)
        labels = table.pop("class").to_numpy()
        return np.ascontiguousarray(table), labels
    if path.is_dir():
        paths = sorted(path.glob("*/*"), key=str)
        return read_images(paths), np.array([int(image_path.parent.name) for image_path in paths])
    x = np.load(path)
    return x.reshape(len(x), -1).astype(np.float32) if job.data_type == "uint8" else x, np.load(directory / LABELS_NAME)


def read_probes(job: Job, directory: Path) -> np.ndarray:
    path = get_data_path(job, directory, "probes")
    return read_images(sorted(path.iterdir(), key=str)) if path.is_dir() else pd.read_csv(path).to_numpy()


def create_method_steps(job: Job) -> list[BaseEstimator]:
    solver = select_pca_solver(job.train_count, job.input_dimension, job.component_count)
    pca = PCA(job.component_count, whiten=job.method == "eigenfaces-whiten", svd_solver=solver, random_state=0)
    kernel_solver = "arpack" if 5 * job.component_count <= job.train_count else "dense"
    steps: dict[str, list[BaseEstimator]] = {
        "none": [],
        "eigenfaces": [pca],
        "eigenfaces-whiten": [pca],
        "eigenfaces-variance": [PCA(0.95)],
        "lda": [RidgeDiscriminants() if job.needs_ridge else LinearDiscriminantAnalysis()],
        "fisherfaces": [pca, LinearDiscriminantAnalysis()],
        "kernel-pca": [
            KernelPCA(job.component_count, kernel="rbf", gamma=job.kernel_gamma, eigen_solver=kernel_solver)
        ],
        "dcv": [CommonVectors()],
        "crc": [CollaborativeRepresentation()],
        "lrc": [NearestSubspace()],
    }
    return steps[job.method]


def create_pipeline(job: Job) -> Pipeline:
    # joblib adds about 10 ms to a search, and the cosine's matrix product uses all threads without it.
    search_job_count = THREAD_COUNT if job.metric != "cosine" and job.test_count >= 2000 else None
    preprocessors = {"z-score": StandardScaler(), "select-features": SelectKBest(k=job.selected_count)}
    classifiers = {
        "nearest-neighbor": KNeighborsClassifier(job.neighbor_count, metric=job.metric, n_jobs=search_job_count),
        "nearest-mean": NearestCentroid(),
        "svm-linear": SVC(kernel="linear", C=job.linear_svm_cost),
        "svm-rbf": SVC(C=10),
        "qda": QuadraticDiscriminantAnalysis(tol=1e-12),  # The tolerance is an absolute variance.
    }
    steps = [preprocessors.get(job.preprocessor), *create_method_steps(job), classifiers.get(job.classifier)]
    return make_pipeline(*(step for step in steps if step is not None))


def generate_splits(job: Job, y: np.ndarray) -> Iterable[Split]:
    if job.protocol == "k-fold":
        return StratifiedKFold(job.fold_count, shuffle=True, random_state=0).split(y, y)
    if job.protocol == "leave-one-out":
        return LeaveOneOut().split(y)
    members = np.argsort(y, kind="stable").reshape(job.class_count, job.class_size)
    rng = np.random.default_rng(0)
    orders = [members] if job.protocol == "first" else [rng.permuted(members, axis=1) for _ in range(job.repeat_count)]
    return [(order[:, : job.train_per_class].ravel(), order[:, job.train_per_class :].ravel()) for order in orders]


def evaluate_protocol(job: Job, directory: Path) -> float:
    """Return the accuracy, pooled over the splits."""
    x, y = read_dataset(job, directory)
    if job.is_single_search:
        return float(np.mean(create_pipeline(job)[-1].fit(x, y).predict(None) == y))

    def evaluate_split(split: Split) -> np.ndarray:
        train, test = split
        return create_pipeline(job).fit(x[train], y[train]).predict(x[test]) == y[test]

    if job.classifier.startswith("svm") and job.split_count > 1:  # LIBSVM is serial, and releases the GIL.
        with threadpool_limits(1), ThreadPoolExecutor(THREAD_COUNT) as pool:
            outcomes = list(pool.map(evaluate_split, generate_splits(job, y)))
    else:
        outcomes = list(map(evaluate_split, generate_splits(job, y)))
    return float(np.concatenate(outcomes).mean())


def train_model(job: Job, directory: Path) -> None:
    with (directory / MODEL_NAME).open("wb") as file:
        pickle.dump(create_pipeline(job).fit(*read_dataset(job, directory)), file)


def predict_probes(job: Job, directory: Path) -> float:
    """Return the accuracy of the model that train_model saved."""
    with (directory / MODEL_NAME).open("rb") as file:
        pipeline = pickle.load(file)
    return compute_probe_accuracy(job, pipeline.predict(read_probes(job, directory)))


def run_peer(job: Job, directory: Path, connection: Connection) -> None:
    """Send None when the timed part starts, and then (seconds, accuracy). An error is sent as a string."""
    warnings.simplefilter("ignore")
    threadpool_limits(THREAD_COUNT)
    try:
        if job.interface == "predict":
            train_model(job, directory)
        connection.send(None)
        start = time.perf_counter()
        accuracy = (predict_probes if job.interface == "predict" else evaluate_protocol)(job, directory)
        connection.send((time.perf_counter() - start, accuracy))
    except Exception as error:
        connection.send(repr(error))
