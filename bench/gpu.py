"""Compares a PyTorch step on a GPU with the bare network, on as many images.

The step is the example of docs/deep.md, with random weights. Run this with a Python that has torch and torchvision.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from timing import BENCH_DIRECTORY, measure_repeatedly, print_header, print_row, run_command, run_facelab

CLASS_COUNT, IMAGES_PER_CLASS, TRAIN_PER_CLASS = 200, 100, 2
IMAGE_COUNT = CLASS_COUNT * IMAGES_PER_CLASS
PROBE_COUNT = IMAGE_COUNT - CLASS_COUNT * TRAIN_PER_CLASS
CORRUPTED_PASS_COUNT = 8  # Splits times noise levels.
CORRUPTED_COUNT = CORRUPTED_PASS_COUNT * PROBE_COUNT

CREATE_WEIGHTS = """import sys, torch, torchvision
torch.manual_seed(0)
torch.save(torchvision.models.resnet50().state_dict(), sys.argv[1])
"""
# The images are in memory, as planes, which is the layout that facelab passes.
RUN_BARE_NETWORK = """import sys, numpy as np
sys.path.append(sys.argv[1])
import step
images = np.load(sys.argv[1] + "/planes.npy").transpose(0, 2, 3, 1)
for count in map(int, sys.argv[2:]):
    for first in range(0, count, step.batch_size):
        step.extract(images[first : min(first + step.batch_size, count)], 255, sys.argv[1] + "/weights.pt")
"""


def write_inputs(directory: Path) -> None:
    """Write the weights, 112 x 112 RGB images, and the step with and without its traits."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(CLASS_COUNT), IMAGES_PER_CLASS)
    templates = rng.integers(0, 192, (CLASS_COUNT, 3, 7, 7), np.uint8).repeat(16, 2).repeat(16, 3)
    planes = templates[labels] + rng.integers(0, 64, (IMAGE_COUNT, 3, 112, 112), np.uint8)
    np.save(directory / "planes.npy", planes)
    np.save(directory / "images.npy", np.ascontiguousarray(planes.transpose(0, 2, 3, 1)))
    np.save(directory / "labels.npy", labels)
    run_command([sys.executable, "-c", CREATE_WEIGHTS, directory / "weights.pt"])
    manual = (BENCH_DIRECTORY.parent / "docs/deep.md").read_text()
    [script] = re.findall(r"(?s)```python\n(# facelab preprocessor: resnet50\n.*?)```", manual)
    (directory / "step.py").write_text(script)
    plain_script = re.sub(r"(?m)^(single_process|batch_size|accepts_bytes) = .*\n", "", script)
    (directory / "plain.py").write_text(plain_script.replace(": resnet50", ": resnet50-plain"))


def time_bare_network(directory: Path, corrupted_pass_count: int, repeat_count: int) -> float:
    counts = [str(IMAGE_COUNT)] + corrupted_pass_count * [str(PROBE_COUNT)]
    command = [sys.executable, "-c", RUN_BARE_NETWORK, str(directory), *counts]
    package_directory = str(BENCH_DIRECTORY.parent / "python")
    return measure_repeatedly(lambda: run_command(command, PYTHONPATH=package_directory), repeat_count).seconds


def time_facelab(directory: Path, step: str, split_count: int, level_count: int, options: argparse.Namespace) -> float:
    """Return the median time of a run with an empty feature cache, and `level_count` noise levels besides 0."""
    experiment = directory / "e.yaml"
    experiment.write_text(
        f"""datasets: {{npy: {{path: images.npy, labels: labels.npy, color: rgb}}}}
protocol: {{holdout: {{train_per_class: {TRAIN_PER_CLASS}, repeats: {split_count}}}}}
noise: {{{options.noise}: {{{options.level}: {[level / 50 for level in range(level_count + 1)]}}}}}
preprocess: {{{step}: {{weights: weights.pt}}}}
methods: none
"""
    )
    environment = {"FACELAB_PYTHON": sys.executable, "FACELAB_PLUGIN_PATH": str(directory)}
    return measure_repeatedly(
        lambda: run_facelab(
            experiment,
            threads=options.threads,
            report=False,
            XDG_CACHE_HOME=tempfile.mkdtemp(dir=directory),
            **environment,
        ),
        options.repeats,
    ).seconds


def print_times(name: str, clean_seconds: float, total_seconds: float) -> None:
    rate = CORRUPTED_COUNT / (total_seconds - clean_seconds)
    print_row(name, f"{clean_seconds:.1f} s", f"{total_seconds:.1f} s", f"{rate:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=3, help="the number of runs for each median")
    parser.add_argument("--noise", default="gaussian")
    parser.add_argument("--level", default="sigma", help="the parameter of the noise to sweep")
    parser.add_argument("--skip-plain", action="store_true", help="skip the slow runs without the traits")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        write_inputs(directory)
        print_header("", f"{IMAGE_COUNT:,} clean images", f"and {CORRUPTED_COUNT:,} corrupted", "added images/s")
        print_times(
            "bare network",
            *(time_bare_network(directory, count, options.repeats) for count in (0, CORRUPTED_PASS_COUNT)),
        )
        grids = [("resnet50", 8), ("resnet50", 1)] + ([] if options.skip_plain else [("resnet50-plain", 8)])
        for step, split_count in grids:
            print_times(
                f"{step}, repeats: {split_count}",
                *(
                    time_facelab(directory, step, split_count, level_count, options)
                    for level_count in (0, CORRUPTED_PASS_COUNT // split_count)
                ),
            )


if __name__ == "__main__":
    main()
