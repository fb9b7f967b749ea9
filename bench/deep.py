"""Compares dlib-resnet with a loop over dlib's Python binding, by the features of ORL and the time to extract them.

FACELAB_DLIB_PYTHON must name a Python interpreter with the binding, which is available from conda-forge.
"""

import csv
import os
import tempfile
from pathlib import Path

import numpy as np

from timing import BENCH_DIRECTORY, FACELAB, aggregate_measurements, print_header, print_row, run_command, run_facelab

EXPERIMENT = """datasets: orl
protocol: resubstitution
methods: {none: {preprocess: dlib-resnet}}
report: {export: features, figures: cmc}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        experiment = directory / "e.yaml"
        experiment.write_text(EXPERIMENT)
        run_command([FACELAB, "export", experiment, "--out", directory / "orl"])
        baseline_command: list[str | Path] = [
            os.environ["FACELAB_DLIB_PYTHON"],
            BENCH_DIRECTORY / "peer_dlib.py",
            directory / "orl/samples.npy",
            directory / "f.npy",
        ]
        baseline_seconds = min(float(run_command(baseline_command).output) for _ in range(2))
        uncached = aggregate_measurements(
            [run_facelab(experiment, XDG_CACHE_HOME=str(directory / f"cache{i}")) for i in range(3)]
        )
        cached = run_facelab(experiment, XDG_CACHE_HOME=str(directory / "cache0"))
        run_command([FACELAB, "run", experiment, "--out", directory / "out"], XDG_CACHE_HOME=str(directory / "cache0"))
        arrays = csv.DictReader((directory / "out/arrays.csv").read_text().splitlines())
        max_difference = np.abs(np.load(directory / "out" / next(arrays)["file"]) - np.load(directory / "f.npy")).max()
    print_header("dlib binding", "facelab", "cached run", "max difference")
    print_row(
        f"{baseline_seconds:.2f} s",
        f"{uncached.seconds:.2f} s, {uncached.seconds / baseline_seconds:.2f}×",
        f"{cached.seconds:.2f} s",
        f"{max_difference:.1e}",
    )


if __name__ == "__main__":
    main()
