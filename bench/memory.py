"""Compares every bundled plugin's peak memory with the estimate of `facelab check`.

Usage: memory.py [PATTERN], which runs only the cases that match the regular expression PATTERN.
It fails if a peak is above its estimate.
"""

import csv
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from timing import FACELAB, print_header, print_row, run_facelab

# Fewer samples than features, more samples than features, and a wide table.
SHAPES = {
    "wide": "datasets: [{yaleb: {resize: 84x96}}]\n"
    "protocol: {holdout: {train_per_class: 32, test_per_class: 8, repeats: 1}}",
    "tall": "datasets: [{npy: {path: tall.npy, labels: tall-labels.npy}}]\n"
    "protocol: {holdout: {train_fraction: 0.8, repeats: 2}}",
    "table": "datasets: [{npy: {path: table.npy, labels: table-labels.npy, size: none}}]\n"
    "protocol: {holdout: {train_fraction: 0.8, repeats: 2}}",
}
STEP_SETTINGS = {"resize": "{resize: {size: 16x16}}"}
REQUIRES_IMAGES = re.compile(
    "sface|grayscale|resize|2dpca|lbp|coding|restore|dlib|gabor|hog|median|equalize|gamma|tan-triggs|noise"
)
# These would take minutes, or many gigabytes, on the tall shape.
REQUIRES_FEW_SAMPLES = re.compile("sface|kernel|coding|src|third|dlib|restore|permutation|lbp|save|sir-ii|directional")


def list_plugins(kind: str) -> list[str]:
    return sorted(file.stem for file in (Path(FACELAB).parent / "lib/facelab/plugins" / kind).glob("*.so"))


def generate_cases() -> Iterator[str]:
    for method in list_plugins("method"):
        yield f"methods: {method}"
    for classifier in list_plugins("classifier"):
        yield f"methods: none\nclassifiers: {classifier}"
    for step in list_plugins("preprocessor"):
        if step != "onnx":  # It requires a model, which `sface` has.
            yield f"methods: lda\npreprocess: {STEP_SETTINGS.get(step, step)}"
    for noise in list_plugins("noise"):
        yield f"methods: lda\nnoise: {noise}"
    yield "methods: {eigenfaces: {dimensions: 20}}"
    yield "methods: {fisherfaces: {pca_dimensions: 50}}\npreprocess: standardize"
    yield "methods: {kernel-pca: {dimensions: 20}}"
    yield "methods: {lbph: {grid: 16}}"
    yield "methods: {sirface: {choose_by: permutation, permutations: 19, pca_dimensions: 50}}"
    yield "methods: none\nclassifiers: {nearest-neighbor: {metric: manhattan, k: 3}}"
    yield "methods: {lda: {tune: {regularization: [0.1, 1]}}}\npreprocess: z-score"
    yield "methods: [eigenfaces, fisherfaces, lda, cva, none]\npreprocess: standardize"
    yield "methods: {lda: {augment: [{gaussian: {copies: 1}}]}}"


def write_data(directory: Path) -> None:
    rng = np.random.default_rng(1)
    images = rng.integers(0, 128, (20_000, 20, 24))
    labels = np.arange(len(images)) % 20
    np.save(directory / "tall.npy", (images + rng.integers(0, 128, (20, 20, 24))[labels]).astype(np.uint8))
    np.save(directory / "tall-labels.npy", labels)
    np.save(directory / "table.npy", rng.normal(size=(600, 10_000)) + rng.normal(size=(20, 10_000))[labels[:600]])
    np.save(directory / "table-labels.npy", labels[:600])


def get_memory_estimate(experiment: Path) -> float:
    """Return the memory estimate of `facelab check`, in megabytes."""
    process = subprocess.run(
        [FACELAB, "check", experiment, "--threads", "2"], capture_output=True, text=True, check=True
    )
    number, unit = re.findall(r"Memory: about ([\d.]+) (\w+)", process.stdout)[0]
    return float(number) * {"MB": 1, "GB": 1000}[unit]


def main(pattern: str) -> None:
    print_header("case", "shape", "estimate", "peak", "ratio", "time")
    ratios = []
    with tempfile.TemporaryDirectory() as directory_name:
        experiment = Path(directory_name) / "e.yaml"
        write_data(experiment.parent)
        for case in generate_cases():
            for shape, preamble in SHAPES.items():
                label = case.replace("\n", "; ")
                is_inapplicable = {
                    "table": REQUIRES_IMAGES.search(case),
                    "tall": REQUIRES_FEW_SAMPLES.search(case),
                }.get(shape)
                if is_inapplicable or not re.search(pattern, f"{label} {shape}"):
                    continue
                experiment.write_text(f"{preamble}\n{case}")
                estimate, measurement = get_memory_estimate(experiment), run_facelab(experiment, FACELAB_CACHE_SIZE="0")
                peak = measurement.megabytes * 2**20 / 1e6
                if not next(csv.DictReader(measurement.output.splitlines()))["accuracy_mean"]:
                    continue
                ratios.append(estimate / peak)
                print_row(
                    label,
                    shape,
                    f"{estimate:.0f} MB",
                    f"{peak:.0f} MB",
                    f"{ratios[-1]:.2f}",
                    f"{measurement.seconds:.2f} s",
                )
    print(f"\n{len(ratios)} cases: the estimate is {min(ratios):.2f} to {max(ratios):.2f} times the peak.")
    sys.exit(0 if min(ratios) >= 1 else 1)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
