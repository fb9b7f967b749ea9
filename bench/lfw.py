"""Times SFace on LFW from its JPEG files, against the two networks' bare inference and a plain OpenCV script."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import BENCH_DIRECTORY, aggregate_measurements, print_header, print_row, run_command, run_facelab

EXPERIMENT = """datasets: [lfw]
protocol: pairs
preprocess: [sface]
methods: [none]
classifiers: [nearest-neighbor: {metric: cosine}]
"""
ROUND_COUNT = 3


def main() -> None:
    onnx_environment = subprocess.check_output([BENCH_DIRECTORY / "environment", "onnx"], text=True).strip()
    baseline = BENCH_DIRECTORY / "peer_lfw.py"
    bare_seconds, runs = [], []
    with tempfile.TemporaryDirectory() as directory:
        experiment = Path(directory, "e.yaml")
        experiment.write_text(EXPERIMENT)
        for index in range(ROUND_COUNT):  # In turn, since the machine's speed drifts.
            bare_seconds.append(float(run_command([f"{onnx_environment}/bin/python", baseline, "bare"]).output))
            runs.append(run_facelab(experiment, report=True, XDG_CACHE_HOME=f"{directory}/cache{index}"))
            print(
                f"round {index + 1}: bare {bare_seconds[-1]:.1f} s, facelab {runs[-1].seconds:.1f} s", file=sys.stderr
            )
        cached = run_facelab(experiment, report=True, XDG_CACHE_HOME=f"{directory}/cache0")
    opencv = run_command([sys.executable, baseline, "opencv"])
    opencv_seconds, opencv_accuracy = map(float, opencv.output.split())
    bare, first = sorted(bare_seconds)[ROUND_COUNT // 2], aggregate_measurements(runs)
    accuracy = float(next(csv.DictReader(first.output.splitlines()))["accuracy_mean"])
    print_header("", "seconds", "relative to bare inference", "peak MB", "accuracy (%)")
    print_row("bare inference", f"{bare:.1f}", "1", "", "")
    for name, seconds, megabytes, fraction in [
        ("facelab", first.seconds, first.megabytes, accuracy),
        ("facelab, again into a new directory", cached.seconds, cached.megabytes, accuracy),
        ("OpenCV, pair by pair", opencv_seconds, opencv.megabytes, opencv_accuracy),
    ]:
        print_row(name, f"{seconds:.1f}", f"{seconds / bare:.2f}", f"{megabytes:.0f}", f"{100 * fraction:.2f}")


if __name__ == "__main__":
    main()
