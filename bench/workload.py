"""Code shared by the baselines (peer_*.py): loads a workload file, and generates its splits and noise."""

import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml
from threadpoolctl import threadpool_limits

DATA_DIRECTORY = Path(os.environ["FACELAB_DATA"])
THREAD_COUNT = 2
PATH_PATTERNS = {  # The first capture group is the class.
    "orl": r"s(\d+)/\d+\.pgm",
    "yale": r"subject(\d+)\.[a-z]+",
    "yaleb": r"yaleB(\d+)/.*E[+-]\d+\.pgm",
}


@dataclass(frozen=True)
class Noise:
    name: str = "none"
    level: float = 0
    mask: int = 1
    on_train: bool = False

    def apply(self, images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.level == 0:
            return images
        if self.name == "salt-pepper":
            bits = rng.bit_generator.random_raw(images.size // 4 + 1)
            uniform = bits.view(np.uint16)[: images.size].reshape(images.shape)
            threshold = int(self.level * 32768)
            salt = (uniform > 65535 - threshold).view(np.uint8) * np.uint8(255)
            return images * (uniform >= threshold) | salt
        height, width = images.shape[1:]
        corrupted = np.empty_like(images)
        for i, angle in enumerate(rng.uniform(-self.level, self.level, len(images))):
            rotation = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, 1)
            rotated = cv2.warpAffine(images[i], rotation, (width, height), borderMode=cv2.BORDER_REPLICATE)
            corrupted[i] = cv2.blur(rotated, (self.mask, self.mask), borderType=cv2.BORDER_REPLICATE)
        return corrupted


@dataclass(frozen=True)
class Split:
    per_class: int
    train: np.ndarray
    test: np.ndarray
    rng: np.random.Generator


# (training size, noise, method, accuracy)
Row = tuple[int, Noise, str, float]
SplitEvaluator = Callable[[Split], list[Row]]


def load_dataset(name: str) -> tuple[np.ndarray, np.ndarray]:
    root = DATA_DIRECTORY / name
    matches = [(re.fullmatch(PATH_PATTERNS[name], str(p.relative_to(root))), p) for p in sorted(root.rglob("*"))]
    labels, paths = zip(*[(int(match[1]), str(path)) for match, path in matches if match])
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        images = np.array(list(pool.map(lambda p: cv2.imread(p, cv2.IMREAD_GRAYSCALE), paths)))
    return images, np.unique(labels, return_inverse=True)[1]


def parse_noises(spec: dict) -> Iterator[Noise]:
    if "noise" not in spec:
        yield Noise()
    for entry in spec.get("noise", []):
        [(name, parameters)] = entry.items()
        levels = parameters.get("probability") or parameters["degrees"]
        for level, mask in zip(levels, parameters.get("mask", [1] * len(levels))):
            yield Noise(name, level, mask, parameters["apply_to"] == "both")


def generate_splits(spec: dict, labels: np.ndarray) -> Iterator[Split]:
    holdout = spec["protocol"]["holdout"]
    class_indices = [np.flatnonzero(labels == k) for k in range(labels.max() + 1)]
    for per_class in np.atleast_1d(holdout["train_per_class"]):
        for repeat in range(holdout["repeats"]):
            rng = np.random.Generator(np.random.SFC64([spec["seed"], per_class, repeat]))
            train = np.concatenate([rng.permutation(m)[:per_class] for m in class_indices])
            yield Split(int(per_class), train, np.setdiff1d(np.arange(len(labels)), train), rng)


def get_workload_path() -> Path:
    return Path(sys.argv[1])


def run_baseline(create_evaluator: Callable[[np.ndarray, np.ndarray, list[Noise]], SplitEvaluator]) -> None:
    """Print mean accuracies as CSV, then the elapsed seconds, excluding startup and imports."""
    cv2.setNumThreads(1)
    start = time.perf_counter()
    spec = yaml.safe_load(get_workload_path().read_text())
    [dataset] = spec["datasets"]
    images, labels = load_dataset(dataset if isinstance(dataset, str) else next(iter(dataset)))
    evaluate_split = create_evaluator(images, labels, list(parse_noises(spec)))
    accuracies_by_cell = defaultdict(list)
    with threadpool_limits(1), ThreadPoolExecutor(THREAD_COUNT) as pool:
        for rows in pool.map(evaluate_split, reversed(list(generate_splits(spec, labels)))):
            for per_class, noise, method, accuracy in rows:
                accuracies_by_cell[per_class, noise.name, noise.level, method].append(accuracy)
    print("train_per_class,noise,noise_level,method,accuracy_mean")
    for cell, accuracies in sorted(accuracies_by_cell.items()):
        print(*cell, f"{np.mean(accuracies):.4f}", sep=",")
    print(f"seconds {time.perf_counter() - start:.3f}")
