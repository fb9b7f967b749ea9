"""Times each corruption of imagenet-c on one core, against the package imagecorruptions.

FACELAB_CORRUPTIONS_PYTHON must name an interpreter that has that package. facelab's time is that of a whole run with
the corruption, less that of a run without noise.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from timing import BENCH_DIRECTORY, print_header, print_row, run_command, run_facelab

IMAGE_COUNT = 1000
EXPERIMENT = """datasets: [npy: {{path: images.npy, labels: labels.npy, color: rgb}}]
protocol: {{holdout: {{train_per_class: 1, repeats: 1}}}}
noise: [none, {}]
methods: [none]
"""


def measure_seconds(directory: str, noise: str) -> float:
    experiment = Path(directory, "e.yaml")
    experiment.write_text(EXPERIMENT.format(noise))
    return min(run_facelab(experiment, threads=1).seconds for _ in range(3))


def main() -> None:
    python = os.environ["FACELAB_CORRUPTIONS_PYTHON"]
    files = sorted(Path(os.environ["FACELAB_DATA"], "lfw").rglob("*.jpg"))[: IMAGE_COUNT + 2]
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print_header("corruption", "facelab (ms)", "imagecorruptions (ms)", "speedup")
    totals = np.zeros(2)
    with tempfile.TemporaryDirectory() as directory:
        np.save(f"{directory}/images.npy", [np.asarray(Image.open(file))[69:181, 69:181] for file in files])
        np.save(f"{directory}/labels.npy", np.arange(len(files)) % 2)
        clean_seconds = measure_seconds(directory, "")
        baseline = run_command([python, BENCH_DIRECTORY / "peer_corruptions.py", f"{directory}/images.npy"])
        for name, baseline_text in map(str.split, baseline.output.splitlines()):
            seconds = measure_seconds(directory, f"imagenet-c: {{corruption: {name}}}") - clean_seconds
            milliseconds = 1000 * np.array([seconds / (5 * IMAGE_COUNT), float(baseline_text)])
            totals += milliseconds
            print_row(name, *(f"{value:.2f}" for value in milliseconds), f"{milliseconds[1] / milliseconds[0]:.1f}")
    print_row("total", *(f"{value:.2f}" for value in totals), f"{totals[1] / totals[0]:.1f}")


if __name__ == "__main__":
    main()
