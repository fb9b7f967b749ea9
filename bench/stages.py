"""Compares each stage's time with its lower bound on this machine, and measures the utilization of two threads."""

import resource
import tempfile
from pathlib import Path

from compare import WORKLOADS
from timing import BENCH_DIRECTORY, FACELAB, measure_repeatedly, print_header, print_row, run_command, run_facelab


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    build_directory = BENCH_DIRECTORY.parent / "build"
    run_command(["cmake", "--build", build_directory, "--target", "facelab_stages"])
    print_header("stage", "time", "lower bound", "bound measured by")
    startup, empty_process = (
        measure_repeatedly(lambda: run_command([FACELAB, "--help"])),
        measure_repeatedly(lambda: run_command(["true"])),
    )
    print_row(
        "startup",
        f"{1000 * startup.seconds:.1f} ms",
        f"{1000 * empty_process.seconds:.1f} ms",
        "starting `true`",
    )
    with tempfile.TemporaryDirectory() as output_directory:
        run_command([FACELAB, "run", BENCH_DIRECTORY / "orl-noise.yaml", "--no-report", "--out", output_directory])
        print(
            run_command(
                [
                    build_directory / "bin/facelab_stages",
                    BENCH_DIRECTORY / "orl-noise.yaml",
                    Path(output_directory) / "store.sqlite",
                ]
            ).output
        )

    print_header("workload", "utilization of two threads")
    for name in WORKLOADS:
        initial_cpu_seconds = get_child_cpu_seconds()
        wall_seconds = sum(run_facelab(BENCH_DIRECTORY / f"{name}.yaml").seconds for _ in range(5))
        print_row(name, f"{(get_child_cpu_seconds() - initial_cpu_seconds) / (2 * wall_seconds):.0%}")
