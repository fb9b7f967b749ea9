"""Times each feature against straightforward scikit-learn or OpenCV code, if an equivalent exists.

Usage: features.py [WORD], which runs only the cases whose name contains WORD.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import (
    LinearDiscriminantAnalysis,
    QuadraticDiscriminantAnalysis,
)
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    StratifiedShuffleSplit,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from timing import FACELAB, measure_repeatedly, print_header, print_row, run_command, run_facelab
from workload import DATA_DIRECTORY, load_dataset

Dataset = tuple[np.ndarray, np.ndarray]
Filter = Callable[[np.ndarray], np.ndarray]

HOLDOUT = "{holdout: {train_fraction: 0.6, repeats: 5}}"
NEAREST_NEIGHBOR = KNeighborsClassifier(1)


@dataclass
class Case:
    name: str
    settings: str
    baseline: Callable[[], object] | None = None
    dataset: str = "orl"
    protocol: str = HOLDOUT


def load_orl() -> Dataset:
    return load_dataset("orl")


def create_baseline(
    *steps: BaseEstimator,
    load_data: Callable[[], Dataset] = load_orl,
    image_filter: Filter | None = None,
    leave_one_out: bool = False,
) -> Callable[[], object]:
    def evaluate() -> object:
        x, y = load_data()
        x = np.array([image_filter(image) for image in x]) if image_filter else x
        splits = LeaveOneOut() if leave_one_out else StratifiedShuffleSplit(5, train_size=0.6, random_state=1)
        return cross_val_score(make_pipeline(*steps), x.reshape(len(x), -1).astype(float), y, cv=splits)

    return evaluate


def apply_tan_triggs(image: np.ndarray) -> np.ndarray:
    x = image.astype(np.float32) ** 0.2
    x = cv2.GaussianBlur(x, (0, 0), 1) - cv2.GaussianBlur(x, (0, 0), 2)
    x /= np.mean(np.abs(x) ** 0.1) ** 10
    x /= np.mean(np.minimum(np.abs(x), 10) ** 0.1) ** 10
    return 10 * np.tanh(x / 10)


def generate_plugin_cases() -> Iterator[Case]:
    classifiers = {
        "nearest-neighbor": NEAREST_NEIGHBOR,
        "nearest-neighbor: {k: 5}": KNeighborsClassifier(5),
        "nearest-neighbor: {metric: manhattan}": KNeighborsClassifier(1, metric="manhattan"),
        "nearest-mean": NearestCentroid(),
        "svm": SVC(C=10),
    }
    for name, classifier in classifiers.items():
        yield Case(name, f"methods: none\nclassifiers: [{name}]", create_baseline(classifier))
    yield Case(
        "qda",
        "methods: {eigenfaces: {dimensions: 4}}\nclassifiers: qda",
        create_baseline(PCA(4), QuadraticDiscriminantAnalysis()),
    )
    yield Case(
        "kernel-pca",
        "methods: {kernel-pca: {dimensions: 50}}",
        create_baseline(KernelPCA(50, kernel="rbf"), NEAREST_NEIGHBOR),
    )
    yield Case("z-score", "methods: none\npreprocess: z-score", create_baseline(StandardScaler(), NEAREST_NEIGHBOR))
    filters: dict[str, Filter] = {
        "median": lambda image: cv2.medianBlur(image, 3),
        "equalize": cv2.equalizeHist,
        "gamma": lambda image: (image / 255) ** 0.5,
        "tan-triggs": apply_tan_triggs,
    }
    for name, image_filter in filters.items():
        yield Case(
            name, f"methods: none\npreprocess: {name}", create_baseline(NEAREST_NEIGHBOR, image_filter=image_filter)
        )
    # The baseline samples its noise once, and facelab in every repeat.
    noises: dict[str, Filter | None] = {
        "blur": lambda image: cv2.GaussianBlur(image, (0, 0), 2),
        "gaussian": lambda image: np.clip(image + np.random.normal(0, 25, image.shape), 0, 255),
        "jpeg": lambda image: np.asarray(
            cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 20])[1], 0)
        ),
        "low-resolution": lambda image: cv2.resize(
            cv2.resize(image, (23, 28), interpolation=cv2.INTER_AREA), (92, 112)
        ),
    }
    for name in [*noises, "illumination", "occlusion", "random-pixels", "shift"]:
        settings = f"methods: none\nnoise: {{{name}: {{apply_to: both}}}}"
        yield Case(
            name, settings, create_baseline(NEAREST_NEIGHBOR, image_filter=noises[name]) if name in noises else None
        )
    other_methods = "2dpca crc direct-lda directional-regression kernel-dcv kernel-fisher lpp lrc null-space-lda"
    for name in [*other_methods.split(), "saveface", "sir-ii", "sirface", "third-moment"]:
        yield Case(name, f"methods: {name}")


def generate_shape_cases(directory: Path) -> Iterator[Case]:
    images, labels = load_orl()
    np.save(directory / "x.npy", images.astype(np.uint16) * 257)
    np.save(directory / "y.npy", labels)
    yield Case(
        "16-bit images",
        "methods: {eigenfaces: {dimensions: 50}}",
        create_baseline(PCA(50), NEAREST_NEIGHBOR, load_data=lambda: (np.load(directory / "x.npy"), labels)),
        "{npy: {path: x.npy, labels: y.npy}}",
    )
    mat = DATA_DIRECTORY / "mat" / "YaleB_32x32.mat"
    for name, step in {
        "eigenfaces: {dimensions: 50}": PCA(50),
        "lda": LinearDiscriminantAnalysis(),
    }.items():
        yield Case(
            f"n > p, {name}",
            f"methods: [{name}]",
            create_baseline(
                step,
                NEAREST_NEIGHBOR,
                load_data=lambda: (loadmat(mat)["fea"], loadmat(mat)["gnd"].ravel()),
            ),
            f"{{mat: {{path: '{mat}'}}}}",
        )

    rows = np.random.default_rng(1).normal(size=(50_000, 21))
    rows[:, 0] = np.arange(len(rows)) % 3
    rows[:, 1:3] += rows[:, :1]
    np.savetxt(directory / "tall.csv", rows, "%.6g", ",")

    def load_tall_table() -> Dataset:
        table = np.loadtxt(directory / "tall.csv", delimiter=",")
        return table[:, 1:], table[:, 0]

    for name, settings, steps in [
        ("qda", "methods: none\nclassifiers: qda", [QuadraticDiscriminantAnalysis()]),
        ("nearest-neighbor", "methods: none", [NEAREST_NEIGHBOR]),
        ("lda", "methods: lda", [LinearDiscriminantAnalysis(), NEAREST_NEIGHBOR]),
        (
            "lda, k: 5",
            "methods: lda\nclassifiers: {nearest-neighbor: {k: 5}}",
            [LinearDiscriminantAnalysis(), KNeighborsClassifier(5)],
        ),
    ]:
        yield Case(
            f"50,000 x 20 table, {name}",
            settings,
            create_baseline(*steps, load_data=load_tall_table),
            "{table: {path: tall.csv, class_column: 1}}",
        )

    yield Case(
        "leave-one-out, none",
        "methods: none",
        create_baseline(NEAREST_NEIGHBOR, leave_one_out=True),
        protocol="leave-one-out",
    )
    search = GridSearchCV(make_pipeline(PCA(), NEAREST_NEIGHBOR), {"pca__n_components": [10, 20, 40]})
    yield Case(
        "tune",
        "methods: {eigenfaces: {tune: {dimensions: [10, 20, 40]}}}",
        create_baseline(search),
    )


def measure_seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def print_case(name: str, facelab_seconds: float, baseline: Callable[[], object] | None) -> None:
    baseline_seconds = min(measure_seconds(baseline) for _ in range(2)) if baseline else None
    print_row(
        name,
        f"{facelab_seconds:.3f} s",
        f"{baseline_seconds:.2f} s, {baseline_seconds / facelab_seconds:.1f}×" if baseline_seconds else "",
    )


def measure_saved_models(directory: Path) -> None:
    (directory / "e.yaml").write_text("datasets: orl\nmethods: fisherfaces")
    files = sorted(DATA_DIRECTORY.glob("orl/*/*.pgm"))

    def train() -> None:
        images, labels = load_orl()
        recognizer = cv2.face.FisherFaceRecognizer.create()
        recognizer.train(list(images), labels.astype(np.int32))
        recognizer.write(str(directory / "model.yml"))

    def predict() -> None:
        recognizer = cv2.face.FisherFaceRecognizer.create()
        recognizer.read(str(directory / "model.yml"))
        for image in load_orl()[0]:
            recognizer.predict(image)

    print_case(
        "train",
        measure_repeatedly(
            lambda: run_command([FACELAB, "train", directory / "e.yaml", "--out", directory / "m"])
        ).seconds,
        train,
    )
    print_case(
        "predict 400 images",
        measure_repeatedly(lambda: run_command([FACELAB, "predict", directory / "m", *files])).seconds,
        predict,
    )


def main(name_filter: str) -> None:
    print_header("case", "facelab", "scikit-learn or OpenCV")
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        for case in [*generate_plugin_cases(), *generate_shape_cases(directory)]:
            if name_filter in case.name:
                (directory / "e.yaml").write_text(
                    f"datasets: [{case.dataset}]\nprotocol: {case.protocol}\n{case.settings}"
                )
                print_case(
                    case.name,
                    measure_repeatedly(lambda: run_facelab(directory / "e.yaml"), 3).seconds,
                    case.baseline,
                )
        if name_filter in "train predict":
            measure_saved_models(directory)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
