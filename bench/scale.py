"""Measures startup, sweeps, dimension tests, loading, the result store, and scaling with the dataset size."""

import shutil
import tempfile
from pathlib import Path

from timing import (
    BENCH_DIRECTORY,
    FACELAB,
    Measurement,
    measure_repeatedly,
    print_header,
    print_row,
    run_command,
    run_facelab,
)
from workload import DATA_DIRECTORY


class ScaleBenchmark:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def write_experiment(self, text: str) -> Path:
        (self.directory / "e.yaml").write_text(text)
        return self.directory / "e.yaml"

    def measure_experiment(self, text: str, repeat_count: int = 5) -> Measurement:
        return measure_repeatedly(lambda: run_facelab(self.write_experiment(text)), repeat_count)

    def measure_overheads(self) -> None:
        print_row(
            "`facelab --help`",
            f"{1000 * measure_repeatedly(lambda: run_command([FACELAB, '--help'])).seconds:.0f} ms",
        )
        sweep = (
            "datasets: orl\nprotocol: {{holdout: {{train_per_class: 6}}}}\nmethods: {{eigenfaces: {{dimensions: {}}}}}"
        )
        single_fit, sweep_of_fifty = (
            self.measure_experiment(sweep.format(50)),
            self.measure_experiment(sweep.format(list(range(2, 101, 2)))),
        )
        print_row(
            "50 dimensions against one, on ORL",
            f"{sweep_of_fifty.seconds / single_fit.seconds:.1f}× ({single_fit.seconds:.3f} s for one)",
        )
        run_command([FACELAB, "run", BENCH_DIRECTORY / "orl-noise.yaml", "--out", self.directory / "out"])
        report = measure_repeatedly(lambda: run_command([FACELAB, "report", self.directory / "out"]))
        print_row("The report of `orl-noise`", f"{report.seconds:.2f} s")

    def measure_dimension_tests(self) -> None:
        banknotes = (
            f"datasets: {{table: {{path: '{DATA_DIRECTORY}/tables/banknote.csv', class_column: Y}}}}\n"
            "protocol: resubstitution\n"
        )
        for test in ["chi-square", "permutation"]:
            method = f"methods: {{saveface: {{choose_by: {test}, permutations: 999, test_up_to: 4}}}}"
            print_row(
                f"Banknotes, five hypotheses, {test}",
                f"{1000 * self.measure_experiment(banknotes + method).seconds:.0f} ms",
            )
        poses = "datasets: {cmu: {class_by: pose}}\nprotocol: {first: {train_per_class: 60}}\n"
        # With this tiny alpha, the first hypothesis is not rejected, and the others are only reported.
        method = "methods: {{saveface: {{choose_by: permutation, alpha: 1e-9, test_up_to: {}}}}}"
        extra_seconds = (
            self.measure_experiment(poses + method.format(20)).seconds
            - self.measure_experiment(poses + method.format(0)).seconds
        )
        print_row("One hypothesis at n = 240, k = 59, 199 permutations", f"{extra_seconds / 20:.3f} s")

    def measure_loading(self) -> None:
        for copy_count in [1, 10]:
            data_directory = self.directory / f"faces{copy_count}"
            for copy_index in range(copy_count):
                shutil.copytree(
                    DATA_DIRECTORY / "yaleb",
                    data_directory / "yaleb" / str(copy_index),
                    copy_function=shutil.copyfile,
                )
            result = measure_repeatedly(
                lambda: run_command([FACELAB, "datasets", "yaleb", "--data-dir", data_directory])
            )
            print_row(f"Loading {copy_count} × Yale B", f"{result.seconds:.2f} s")

    def measure_large_grids(self) -> None:
        for level_count in [10, 100, 1000]:
            result = self.measure_experiment(
                "datasets: {synthetic: {people: 20, images: 12, size: 12x12}}\n"
                "protocol: {holdout: {repeats: 1, test_per_class: 1}}\n"
                f"noise: {{gaussian: {{sigma: {[i / 1000 for i in range(level_count)]}}}}}\n"
                f"methods: {{eigenfaces: {{dimensions: {list(range(1, 101))}}}}}",
                1,
            )
            print_row(
                f"{100 * level_count:,} cells",
                f"{result.seconds:.1f} s, {result.megabytes:.0f} MB",
            )
        for class_count in [100, 1000]:
            result = self.measure_experiment(
                f"datasets: {{synthetic: {{people: {class_count}, images: 20, size: 64x64}}}}\n"
                "protocol: {holdout: {train_per_class: 5, repeats: 1}}\n"
                "preprocess: standardize\nmethods: [eigenfaces, fisherfaces, lda, cva, dcv]",
                1,
            )
            size = f"{20 * class_count:,} images of 64x64 in {class_count:,} classes"
            print_row(size, f"{result.seconds:.1f} s, {result.megabytes:.0f} MB")


if __name__ == "__main__":
    print_header("case", "measurement")
    with tempfile.TemporaryDirectory() as directory_name:
        benchmark = ScaleBenchmark(Path(directory_name))
        benchmark.measure_overheads()
        benchmark.measure_dimension_tests()
        benchmark.measure_loading()
        benchmark.measure_large_grids()
