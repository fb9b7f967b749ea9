"""Times SFace on one fold of LFW under 15 corruptions, from the JPEG files, against the networks' bare inference."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import BENCH_DIRECTORY, FACELAB, print_header, print_row, run_command, run_facelab

EXPERIMENT = """datasets: [lfw]
protocol: {pairs: {test_folds: [1]}}
noise: [none, imagenet-c: {severity: 3}]
preprocess: [sface]
methods: [none]
classifiers: [nearest-neighbor: {metric: cosine}]
report: {measures: [accuracy, fmr, fnmr]}
"""


def main() -> None:
    round_count = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    onnx_environment = subprocess.check_output([BENCH_DIRECTORY / "environment", "onnx"], text=True).strip()
    with tempfile.TemporaryDirectory() as directory:
        experiment = Path(directory, "e.yaml")
        experiment.write_text(EXPERIMENT)
        [inference_count] = re.findall(r"Inferences: about (\d+)", run_command([FACELAB, "check", experiment]).output)
        baseline = [f"{onnx_environment}/bin/python", str(BENCH_DIRECTORY / "peer_lfw.py"), "bare", inference_count]
        print_header("inferences", "bare (s)", "facelab (s)", "relative to bare inference", "peak MB")
        for index in range(round_count):  # In turn, since the machine's speed drifts.
            bare_seconds = float(run_command(baseline).output)
            run = run_facelab(experiment, report=True, XDG_CACHE_HOME=f"{directory}/cache{index}")
            times = f"{bare_seconds:.1f}", f"{run.seconds:.1f}", f"{run.seconds / bare_seconds:.2f}"
            print_row(inference_count, *times, f"{run.megabytes:.0f}")


if __name__ == "__main__":
    main()
