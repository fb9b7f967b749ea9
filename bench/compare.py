"""Compares the accuracy, time and peak memory of facelab and the baselines."""

import csv
import math
import statistics
import sys
from pathlib import Path

from timing import (
    BENCH_DIRECTORY,
    FACELAB,
    Measurement,
    aggregate_measurements,
    print_header,
    print_row,
    run_command,
    run_facelab,
)

WORKLOADS = ["orl-sizes", "orl-noise", "yale-noise", "yaleb-sizes"]
REPEAT_COUNT = 5
# These variables restrict OpenBLAS, NumPy, OpenCV and facelab's 8-bit matrix products to AVX2.
AVX2_ENVIRONMENT = {
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENBLAS_L2_SIZE": "512",  # Otherwise that kernel's block sizes are too large on a newer processor.
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "FACELAB_KERNEL": "avx2",
}


def build_without_avx512() -> Path:
    """Return an executable without AVX-512. The other loops are dispatched at startup, so this needs a new build."""
    if "avx512f" not in Path("/proc/cpuinfo").read_text():
        return Path(FACELAB)
    build_directory = BENCH_DIRECTORY.parent / "build/avx2"
    options = ["-GNinja", "-DFACELAB_TESTS=OFF", "-DCMAKE_CXX_FLAGS=-DFACELAB_WITHOUT_AVX512"]
    run_command(["cmake", "-S", BENCH_DIRECTORY.parent, "-B", build_directory, *options])
    run_command(["cmake", "--build", build_directory, "--parallel", "2"])
    return build_directory / "facelab"


def run_baseline(name: str, workload: Path, **environment: str) -> Measurement:
    """Run a baseline, which times itself, excluding Python's startup and imports."""
    result = run_command([sys.executable, "-B", BENCH_DIRECTORY / f"peer_{name}.py", workload], **environment)
    result.output, seconds = result.output.rsplit("seconds", 1)
    result.seconds = float(seconds)
    return result


def compute_max_difference(facelab: Measurement, baseline: Measurement) -> float:
    """Return the largest difference between mean accuracies, in percentage points.

    The random splits differ, so the tolerance is one point plus five standard errors.
    """

    def parse_cells(text: str) -> dict[tuple[str, ...], dict[str, str]]:
        keys = ("train_per_class", "noise", "noise_level", "method")
        return {tuple(row[key] for key in keys): row for row in csv.DictReader(text.splitlines())}

    baseline_cells = parse_cells(baseline.output)
    differences = []
    for key, row in parse_cells(facelab.output).items():
        differences.append(abs(float(row["accuracy_mean"]) - float(baseline_cells[key]["accuracy_mean"])))
        if differences[-1] > 0.01 + 5 * float(row["accuracy_sd"]) * math.sqrt(2 / int(row["repeats"])):
            raise SystemExit(f"The accuracies disagree on {key}: {row['accuracy_mean']} against {baseline_cells[key]}")
    return 100 * max(differences)


def compare_with_numpy_and_sklearn() -> None:
    print_header(
        "workload",
        "facelab",
        "NumPy",
        "scikit-learn",
        "memory, facelab : NumPy",
        "one thread",
        "AVX2",
        "max difference",
    )
    avx2_program = build_without_avx512()
    speedups, avx2_speedups = [], []
    for name in WORKLOADS:
        workload = BENCH_DIRECTORY / f"{name}.yaml"
        repeats = [
            (
                run_facelab(workload),
                run_baseline("numpy", workload),
                run_facelab(workload, threads=1),
                run_facelab(workload, program=avx2_program, threads=2, report=False, **AVX2_ENVIRONMENT),
                run_baseline("numpy", workload, **AVX2_ENVIRONMENT),
            )
            for _ in range(REPEAT_COUNT)
        ]
        facelab, numpy, single_thread, avx2, numpy_avx2 = map(aggregate_measurements, zip(*repeats))
        sklearn = run_baseline("sklearn", workload)
        if not facelab.output == single_thread.output == avx2.output:
            raise SystemExit(f"{name}: the results depend on the thread count or the instruction set")
        avx2_speedups.append(numpy_avx2.seconds / avx2.seconds)
        speedups.append(numpy.seconds / facelab.seconds)
        print_row(
            name,
            f"{facelab.seconds:.3f} s",
            f"{numpy.seconds:.2f} s, {speedups[-1]:.2f}×",
            f"{sklearn.seconds:.1f} s, {sklearn.seconds / facelab.seconds:.0f}×",
            f"{facelab.megabytes:.0f} : {numpy.megabytes:.0f} MB",
            f"{single_thread.seconds / facelab.seconds:.2f}× as long",
            f"{avx2.seconds:.3f} s, {avx2_speedups[-1]:.2f}× NumPy",
            f"{max(compute_max_difference(facelab, numpy), compute_max_difference(facelab, sklearn)):.1f} points",
        )
    print(f"\nGeometric mean against NumPy: {statistics.geometric_mean(speedups):.2f}×")
    print(f"With AVX2 only: {statistics.geometric_mean(avx2_speedups):.2f}×")


def compare_with_opencv() -> None:
    print_header("workload", "facelab", "OpenCV", "max difference")
    for workload in sorted(BENCH_DIRECTORY.glob("opencv-*.yaml")):
        repeats = [(run_facelab(workload), run_baseline("opencv", workload)) for _ in range(REPEAT_COUNT)]
        facelab, baseline = map(aggregate_measurements, zip(*repeats))
        print_row(
            workload.stem,
            f"{facelab.seconds:.3f} s",
            f"{baseline.seconds:.1f} s, {baseline.seconds / facelab.seconds:.0f}×",
            f"{compute_max_difference(facelab, baseline):.1f} points",
        )


if __name__ == "__main__":
    compare_with_numpy_and_sklearn()
    compare_with_opencv()
