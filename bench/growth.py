"""Times every bundled plugin at a typical size, and with ten times the samples, the classes or the pixels.

Usage: growth.py [PATTERN], which runs only the cases that match the regular expression PATTERN.
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from memory import generate_cases
from timing import FACELAB, print_header, print_row, run_command, run_facelab

SIZES = {
    "20 people × 8 of 32x32": "people: 20, images: 8, size: 32x32",
    "80 images each": "people: 20, images: 80, size: 32x32",
    "200 people": "people: 200, images: 8, size: 32x32",
    "102x102": "people: 20, images: 8, size: 102x102",
}
HOLDOUT = "protocol: {holdout: {train_fraction: 0.5, repeats: 2%s}}\n"
HOLDOUT_OPTIONS = [", generic_classes: 8", ", unknown_classes: 4", ", group_by: index"]


def main(pattern: str) -> None:
    print_header("case", *SIZES)
    with tempfile.TemporaryDirectory() as directory_name:
        experiment = Path(directory_name) / "e.yaml"
        for i, size in enumerate(SIZES.values()):
            experiment.write_text(f"datasets: {{synthetic: {{{size}}}}}\nmethods: none")
            run_command([FACELAB, "export", experiment, "--out", experiment.parent / str(i)])
            lines = (experiment.parent / str(i) / "samples.csv").read_text().splitlines()
            class_column = lines[0].split(",").index("class")
            np.save(experiment.parent / str(i) / "labels.npy", [line.split(",")[class_column] for line in lines[1:]])
        for option, case in [
            *(("", case) for case in generate_cases()),
            *((option, "methods: lda") for option in HOLDOUT_OPTIONS),
        ]:
            label = case.replace("\n", "; ") + option
            if not re.search(pattern, label):
                continue
            times = []
            for i in range(len(SIZES)):
                data = f"datasets: {{npy: {{path: {i}/samples.npy, labels: {i}/labels.npy}}}}\n"
                experiment.write_text(data + HOLDOUT % option + case)
                times.append(f"{run_facelab(experiment, FACELAB_CACHE_SIZE='0').seconds:.2f} s")
            print_row(label, *times)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
