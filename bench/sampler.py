"""Times facelab against scikit-learn or NumPy on random jobs, which sampler_jobs.py draws by the rules stated there.

Each side runs once, on two threads, and reads the same files. Times exclude Python's startup and imports, and the
training that precedes `predict`. A side that times out is counted at the timeout, so the speedup is a bound. Under
holdout and k-fold the sides have different splits, and with 5 neighbors or an SVM they break tied votes differently.
"""

import argparse
import csv
import math
import multiprocessing
import os
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sampler_files import EXPERIMENT_NAME, compute_probe_accuracy, get_data_path, write_job
from sampler_jobs import Job, describe_job, draw_job
from sampler_peers import THREAD_COUNT, run_peer
from timing import BENCH_DIRECTORY, FACELAB, Measurement, print_header, print_row, run_command

TIMEOUT_SECONDS = 30
MIN_COUNTED_SECONDS = 1
MAX_NOTE_LENGTH = 200
# Its arguments are the experiment file, the output directory and the thread count. It prints the elapsed seconds.
PYTHON_CLIENT = """
import os, sys, time
import facelab, pandas, yaml
os.chdir(os.path.dirname(sys.argv[1]))
with open(sys.argv[1]) as file:
    experiment = yaml.safe_load(file)
start = time.perf_counter()
facelab.run(experiment, sys.argv[2], report=False, progress=False, threads=int(sys.argv[3])).summary
print(time.perf_counter() - start)
"""


@dataclass
class Outcome:
    seconds: float | None = None  # None after an error.
    megabytes: float | None = None
    accuracy: float | None = None
    note: str = ""
    timed_out: bool = False


def build_commands(job: Job, directory: Path) -> list[list[str]]:
    """Return the facelab commands of `job`. The last one is timed."""
    experiment, model = str(directory / EXPERIMENT_NAME), str(directory / "facelab.model")
    options = ["--threads", str(THREAD_COUNT)]
    if job.interface != "predict":
        return [[FACELAB, "run", experiment, *options, "--no-report", "--out", str(directory / "results")]]
    probes = str(get_data_path(job, directory, "probes"))
    return [[FACELAB, "train", experiment, *options, "--out", model], [FACELAB, "predict", model, probes, *options]]


def run_with_timeout(command: list[str], **environment: str) -> Measurement:
    """Raise TimeoutError after TIMEOUT_SECONDS, and RuntimeError with the standard error if `command` fails."""
    start = time.perf_counter()
    try:
        return run_command(["timeout", "--kill-after=2", str(TIMEOUT_SECONDS), *command], **environment)
    except SystemExit as error:
        if time.perf_counter() - start >= TIMEOUT_SECONDS:
            raise TimeoutError from error
        raise RuntimeError(str(error).partition(" failed:\n")[2]) from error


def run_python_client(directory: Path) -> Measurement:
    arguments = [str(directory / EXPERIMENT_NAME), str(directory / "results"), str(THREAD_COUNT)]
    result = run_with_timeout(
        [sys.executable, "-B", "-c", PYTHON_CLIENT, *arguments],
        PATH=f"{Path(FACELAB).absolute().parent}{os.pathsep}{os.environ['PATH']}",
        PYTHONPATH=str(BENCH_DIRECTORY.parent / "python"),
    )
    result.seconds = float(result.output.split()[-1])
    return result


def read_accuracy(output_directory: Path) -> float:
    """Return the mean over the repeats. Raise RuntimeError if one of them was skipped or failed."""
    rows = list(csv.DictReader((output_directory / "results.csv").read_text().splitlines()))
    for row in rows:
        if row["status"] != "ok":
            raise RuntimeError(f"{row['status']}: {row['reason']}")
    return statistics.mean(float(row["accuracy"]) for row in rows)


def measure_facelab(job: Job, directory: Path) -> Outcome:
    *setup_commands, timed_command = build_commands(job, directory)
    try:
        for command in setup_commands:
            run_with_timeout(command)
    except (TimeoutError, RuntimeError) as error:
        return Outcome(note=f"facelab train: {error!r}")
    try:
        result = run_python_client(directory) if job.interface == "python" else run_with_timeout(timed_command)
        if job.interface != "predict":
            return Outcome(result.seconds, result.megabytes, read_accuracy(directory / "results"))
        predictions = np.array([int(row["class"]) for row in csv.DictReader(result.output.splitlines())])
        return Outcome(result.seconds, result.megabytes, compute_probe_accuracy(job, predictions))
    except TimeoutError:
        return Outcome(TIMEOUT_SECONDS, note="facelab timed out", timed_out=True)
    except (RuntimeError, ValueError) as error:
        return Outcome(note=f"facelab error: {' '.join(str(error).split())[-MAX_NOTE_LENGTH:]}")
    finally:
        shutil.rmtree(directory / "results", ignore_errors=True)  # A rerun would reuse the stored results.


def measure_peer(job: Job, directory: Path) -> Outcome:
    """Run the peer in a new process, forked from a server that has imported its libraries."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sampler_peers"])
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=run_peer, args=(job, directory, sender))
    process.start()
    sender.close()
    try:
        if not receiver.poll(TIMEOUT_SECONDS):
            return Outcome(note="the peer's training timed out")
        message = receiver.recv()
        if message is None:
            if not receiver.poll(TIMEOUT_SECONDS):
                return Outcome(TIMEOUT_SECONDS, note="the peer timed out", timed_out=True)
            message = receiver.recv()
        if isinstance(message, str):
            return Outcome(note=f"peer error: {message[:MAX_NOTE_LENGTH]}")
        return Outcome(seconds=message[0], accuracy=message[1])
    except EOFError:
        return Outcome(note="peer error: the process exited without a result")
    finally:
        process.kill()
        process.join()
        receiver.close()


def compute_accuracy_tolerance(job: Job, accuracy: float) -> float:
    """Allow 1 point and one probe, 3 standard errors for different splits, and 15% of the error for tied votes."""
    probe_count = job.test_count if job.protocol in ("first", "holdout") else job.sample_count
    tolerance = 0.01 + 1 / probe_count
    if job.protocol in ("holdout", "k-fold"):
        tolerance += 3 * math.sqrt(accuracy * (1 - accuracy) / probe_count)
    if job.classifier.startswith("svm") or (job.classifier == "nearest-neighbor" and job.neighbor_count > 1):
        tolerance += 0.15 * (1 - accuracy)
    return tolerance


def format_seconds(outcome: Outcome) -> str:
    return "" if outcome.seconds is None else f"{'> ' * outcome.timed_out}{outcome.seconds:.2f} s"


def compare_job(index: int, job: Job, directory: Path) -> float | None:
    """Print a table row. Return the speedup if either side takes over MIN_COUNTED_SECONDS, and neither fails."""
    write_job(job, directory)
    facelab, peer = measure_facelab(job, directory), measure_peer(job, directory)
    notes = [facelab.note, peer.note]
    if facelab.accuracy is not None and peer.accuracy is not None:
        tolerance = compute_accuracy_tolerance(job, (facelab.accuracy + peer.accuracy) / 2)
        if abs(facelab.accuracy - peer.accuracy) > tolerance:
            notes.append("**accuracies differ**")
    counted_speedup, speedup_text = None, ""
    if facelab.seconds and peer.seconds and not (facelab.timed_out and peer.timed_out):
        speedup = peer.seconds / facelab.seconds
        speedup_text = f"{'< ' * facelab.timed_out}{'> ' * peer.timed_out}{speedup:.2f}×"
        if max(facelab.seconds, peer.seconds) > MIN_COUNTED_SECONDS:
            counted_speedup = speedup
        else:
            notes.append("not counted")
    print_row(
        index,
        describe_job(job),
        format_seconds(facelab),
        "" if facelab.megabytes is None else f"{facelab.megabytes:.0f} MB",
        format_seconds(peer),
        speedup_text,
        " : ".join("–" if side.accuracy is None else f"{100 * side.accuracy:.2f}" for side in (facelab, peer)),
        "; ".join(filter(None, notes)).replace("|", "\\|"),
    )
    return counted_speedup


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=30, help="the number of jobs, with indices from 0")
    parser.add_argument("--only", type=int, nargs="+", metavar="INDEX", help="run only these jobs")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="keep each job's files in DIRECTORY/SEED-INDEX")
    parser.add_argument("--list", action="store_true", help="describe the jobs without running them")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    jobs = {index: draw_job(arguments.seed, index) for index in arguments.only or range(arguments.count)}
    if arguments.list:
        for index, job in jobs.items():
            print(index, describe_job(job))
        return
    print_header("index", "job", "facelab", "peak memory", "peer", "speedup", "accuracies", "notes")
    speedups: dict[int, float] = {}
    kept_commands: list[list[str]] = []
    for index, job in jobs.items():
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory)
            if arguments.keep:
                directory = arguments.keep.resolve() / f"{arguments.seed}-{index}"
                directory.mkdir(parents=True, exist_ok=True)
                kept_commands += build_commands(job, directory)
            if (speedup := compare_job(index, job, directory)) is not None:
                speedups[index] = speedup
    print(f"\nSeed {arguments.seed}: {len(speedups)} of {len(jobs)} jobs took over {MIN_COUNTED_SECONDS} s.")
    if speedups:
        mean, worst_index = statistics.geometric_mean(speedups.values()), min(speedups, key=speedups.__getitem__)
        print(f"Geometric mean: {mean:.2f}×. Minimum: {speedups[worst_index]:.2f}× (job {worst_index}).")
    for command in kept_commands:
        print(shlex.join(command))


if __name__ == "__main__":
    main()
