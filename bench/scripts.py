"""Times scikit-learn estimators on orl-noise, through facelab and in a plain script."""

import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import workload

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))
import facelab  # noqa: E402

SPEC = yaml.safe_load((Path(__file__).parent / "orl-noise.yaml").read_text())
ESTIMATORS = [SVC(kernel="linear"), make_pipeline(PCA(50, svd_solver="full"), KNeighborsClassifier(1))]


def standardize(images: np.ndarray) -> np.ndarray:
    rows = images.reshape(len(images), -1).astype(float)
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / rows.std(axis=1, keepdims=True)


def compute_accuracies(
    estimator: BaseEstimator, images: np.ndarray, labels: np.ndarray, split: workload.Split
) -> list[float]:
    """Return the accuracy for each noise. The clean model is reused unless the training images are corrupted."""
    accuracy_by_noise = {}
    with threadpool_limits(1):
        clean_model = clone(estimator).fit(standardize(images[split.train]), labels[split.train])
        for noise in {noise if noise.level else workload.Noise() for noise in workload.parse_noises(SPEC)}:
            model = clean_model
            if noise.on_train:
                model = clone(estimator).fit(
                    standardize(noise.apply(images[split.train], split.rng)), labels[split.train]
                )
            accuracy_by_noise[noise] = model.score(
                standardize(noise.apply(images[split.test], split.rng)), labels[split.test]
            )
    return [accuracy_by_noise[noise if noise.level else workload.Noise()] for noise in workload.parse_noises(SPEC)]


def measure_plain_script(estimator: BaseEstimator) -> tuple[float, float]:
    start = time.perf_counter()
    images, labels = workload.load_dataset("orl")
    with ProcessPoolExecutor(workload.THREAD_COUNT) as pool:
        split_accuracies = list(
            pool.map(partial(compute_accuracies, estimator, images, labels), workload.generate_splits(SPEC, labels))
        )
    return time.perf_counter() - start, float(np.mean(split_accuracies))


def measure_facelab(method: object) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as output_directory:
        start = time.perf_counter()
        run = facelab.run(
            {**SPEC, "methods": [method]}, output_directory, report=False, progress=False, threads=workload.THREAD_COUNT
        )
        return time.perf_counter() - start, run.results.accuracy.mean()


def main() -> None:
    os.environ["FACELAB_PYTHON"] = sys.executable
    print("| estimator | plain script | facelab | with `invariant` | mean accuracy of each |\n|---|---|---|---|---|")
    for estimator in ESTIMATORS:
        runs = [
            measure_plain_script(estimator),
            measure_facelab(estimator),
            measure_facelab(facelab.plugin(estimator, invariant=True)),
        ]
        times = [
            f"{seconds:.1f} s" + (f", {seconds / runs[0][0]:.2f}×" if i else "") for i, (seconds, _) in enumerate(runs)
        ]
        name = " ".join(repr(getattr(estimator, "steps", [(0, estimator)])[0][1]).split())
        print(f"| `{name}` |", " | ".join(times), "|", ", ".join(f"{100 * mean:.1f}" for _, mean in runs), "|")


if __name__ == "__main__":
    main()
