"""Measures the time per probe of the iterative methods, and compares src with scikit-learn's Lasso."""

import csv
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

from timing import FACELAB, print_header, print_row, run_command

ORL = "datasets: [{orl: {resize: 46x56}}]\nprotocol: {first: {train_per_class: 6}}"
YALEB = """datasets: [{yaleb: {resize: 84x96}}]
protocol: {by-attribute: {train: {subset: [1, 2]}, test: {light: [A+000E+45, A-050E+00]}}}"""
NOISES = [
    "none",
    "{random-pixels: {probability: 0.7}}",
    "{gaussian: {sigma: 0.4}}",
    "{occlusion: {area: 0.4}}",
    "{shift: {pixels: 4}}",
]
PENALTY = 0.001


def read_rows(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(file.read_text().splitlines()))


def run_experiment(directory: Path, experiment: str, *options: str) -> Path:
    output_directory = Path(tempfile.mkdtemp(dir=directory))
    (directory / "e.yaml").write_text(experiment)
    run_command([FACELAB, "run", directory / "e.yaml", "--out", output_directory, "--threads", "2", *options])
    return output_directory


def read_probe_times(output_directory: Path) -> list[float]:
    """Return each cell's test time per probe, in milliseconds."""
    probe_count = int(read_rows(output_directory / "results.csv")[0]["n_test"])
    return [
        1000 * float(row["total_test_seconds"]) / probe_count for row in read_rows(output_directory / "timings.csv")
    ]


def measure_probe_times(directory: Path) -> None:
    print_header("method", "ORL at 46x56", "Yale B at 84x96")
    for method in ["adaptive-coding", "robust-coding", "src"]:
        settings = f"\nnoise: [{', '.join(NOISES)}]\nmethods: {method}"
        times = [read_probe_times(run_experiment(directory, data + settings, "--no-report")) for data in (ORL, YALEB)]
        print_row(method, *(f"{min(dataset_times):.1f} to {max(dataset_times):.1f} ms" for dataset_times in times))


def compare_with_lasso(directory: Path, probe_count: int = 4) -> None:
    """Lasso stops at a duality gap of 1e-5, and src at 1e-7 of the objective, which is below 1."""
    print_header("a probe of ORL, 70% random pixels", "src", "Lasso", "Lasso converged on")
    preamble = f"{ORL}\nnoise: {NOISES[1]}\n"
    output_directory = run_experiment(directory, preamble + "methods: none\nreport: {export: features, figures: cmc}")
    atoms, probes = (np.load(output_directory / row["file"]) for row in read_rows(output_directory / "arrays.csv"))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    probes /= np.linalg.norm(probes, axis=1, keepdims=True)
    pixel_count = atoms.shape[1]
    for identity in (True, False):
        [facelab_ms] = read_probe_times(
            run_experiment(directory, preamble + f"methods: {{src: {{identity: {identity}}}}}", "--no-report")
        )
        dictionary = (
            sparse.hstack([atoms.T, sparse.eye(pixel_count)], format="csc") if identity else np.asfortranarray(atoms.T)
        )
        lasso = Lasso(PENALTY / pixel_count, fit_intercept=False, precompute=not identity, max_iter=20_000, tol=1e-5)
        start = time.perf_counter()
        iteration_counts = lasso.fit(dictionary, probes[:probe_count].T).n_iter_
        # Halved, as if two processes shared the probes.
        lasso_ms = 1000 * (time.perf_counter() - start) / probe_count / 2
        converged_count = sum(count < lasso.max_iter for count in iteration_counts)
        print_row(
            f"identity: {identity}".lower(),
            f"{facelab_ms:.2f} ms",
            f"{lasso_ms:.1f} ms, {lasso_ms / facelab_ms:.0f}×",
            f"{converged_count} of {probe_count}",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # The table reports convergence.
    with tempfile.TemporaryDirectory() as directory_name:
        measure_probe_times(Path(directory_name))
        compare_with_lasso(Path(directory_name))
