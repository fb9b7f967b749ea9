"""Measures the wall-clock time and peak memory of commands, and prints Markdown tables."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH_DIRECTORY = Path(__file__).resolve().parent
FACELAB = os.environ.get("FACELAB_PROGRAM", str(BENCH_DIRECTORY.parent / "build" / "facelab"))


@dataclass
class Measurement:
    seconds: float
    megabytes: float
    output: str


def run_command(command: Sequence[str | Path], **environment: str) -> Measurement:
    """Run `command` once. Memory is the peak resident set size of the largest process, as reported by GNU time."""
    with tempfile.NamedTemporaryFile("r") as peak_file:
        start = time.perf_counter()
        process = subprocess.run(
            ["time", "--format=%M", f"--output={peak_file.name}", *command],
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - start
        if process.returncode != 0:
            raise SystemExit(f"{command} failed:\n{process.stderr}")
        return Measurement(seconds, int(peak_file.read()) / 1024, process.stdout)


def run_facelab(
    experiment: Path, *, program: str | Path = FACELAB, threads: int = 2, report: bool = False, **environment: str
) -> Measurement:
    """Measure a whole `facelab run` into a new output directory. The result's `output` is the text of summary.csv."""
    with tempfile.TemporaryDirectory() as output_directory:
        options = ["--threads", str(threads), "--out", output_directory] + ([] if report else ["--no-report"])
        result = run_command([program, "run", experiment, *options], **environment)
        result.output = (Path(output_directory) / "summary.csv").read_text()
        return result


def aggregate_measurements(measurements: Sequence[Measurement]) -> Measurement:
    """Return the median time, the maximum memory and the first output."""
    return Measurement(
        statistics.median(measurement.seconds for measurement in measurements),
        max(measurement.megabytes for measurement in measurements),
        measurements[0].output,
    )


def measure_repeatedly(action: Callable[[], Measurement], repeat_count: int = 5) -> Measurement:
    return aggregate_measurements([action() for _ in range(repeat_count)])


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
