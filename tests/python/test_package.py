"""Tests of the Python package, and of the event stream that it reads."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import facelab

GRID = {"datasets": [{"synthetic": {"people": 6, "size": "14x16"}}], "protocol": {"holdout": {"repeats": 2}}}


def test_frames_have_a_column_for_each_swept_parameter(workspace):
    run = facelab.run(
        {
            **GRID,
            "noise": {"gaussian": {"sigma": np.array([0, 0.1])}},
            "methods": [
                {"eigenfaces": {"dimensions": range(2, 4)}},
                {"lda": {"regularization": [0.5, 2], "as": "=1+1"}},
            ],
            "classifiers": {"nearest-neighbor": {"metric": ["euclidean", "cosine"]}},
        },
        report=False,
    )
    assert set(run.summary.query("method == 'eigenfaces'").dimensions) == {2, 3}
    assert set(run.results.query("method == '=1+1'").regularization) == {0.5, 2}
    assert set(run.measures.metric) == {"euclidean", "cosine"}
    assert "k" not in run.summary
    assert len(run.comparisons) == 2 * 28
    assert (run.results.accuracy == run.results.correct / run.results.n_test).all()
    assert facelab.open("results/experiment").summary.equals(run.summary)
    assert len(run.table("predictions")) == run.results.n_test.sum()


def test_objects_are_accepted_as_plugins(workspace):
    class NearestMean:  # A local class is not importable, like one defined in a notebook.
        def fit(self, X, y):
            self.means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])

        def predict(self, X):
            return np.linalg.norm(X[:, None] - self.means, axis=2).argmin(axis=1)

    def darken(image, fraction=0.5):
        return image * (1 - fraction)

    pca = PCA(5, svd_solver="full")
    run = facelab.run(
        {
            **GRID,
            "noise": ["none", {facelab.plugin(darken, level="fraction"): {"fraction": [0.1, 0.2]}}],
            "methods": [
                NearestMean(),
                {"none": {"classifier": "nearest-mean"}},
                facelab.plugin(pca, invariant=True),
                {"eigenfaces": {"dimensions": 5}},
                make_pipeline(pca, SVC()),
                {"eigenfaces": {"dimensions": 5, "as": "then SVC", "classifier": {SVC(): {"C": [1, 10]}}}},
            ],
        },
        report=False,
    )

    def get_correct_counts(query):
        assert len(run.results.query(query)) == 6
        return list(run.results.query(query).correct)

    assert get_correct_counts("method == 'NearestMean'") == get_correct_counts("method == 'none'")
    assert get_correct_counts(
        "method == 'PCA' and method_settings == 'n_components=5 svd_solver=full'"
    ) == get_correct_counts("method == 'eigenfaces'")
    assert get_correct_counts("method == 'PCA+SVC'") == get_correct_counts("classifier == 'SVC' and C == 1")


def test_errors_raise_typed_exceptions(workspace):
    with pytest.raises(facelab.InputError, match="^'dvc' is not a method. Did you mean 'dcv'"):
        facelab.run({**GRID, "methods": ["dvc"]})
    with pytest.raises(facelab.InputError, match="--threads must be"):
        facelab.run({**GRID, "methods": ["dcv"]}, threads=0)
    with pytest.raises(facelab.CellsFailed, match="SVC failed: .*'kernel' parameter") as exception_info:
        facelab.run({**GRID, "methods": [SVC(kernel="round"), "dcv"]})
    assert list(exception_info.value.run.summary.repeats_ok) == [0, 2]
    with pytest.raises(facelab.InputError, match="no results.csv"):
        facelab.open("absent")


def test_input_error_includes_file_and_line(workspace):
    workspace.write_file("a: b/e.yaml", "datasets: synthetic\nmethods:\n  - dvc\n  - lad\n")
    with pytest.raises(facelab.InputError) as exception_info:
        facelab.run("a: b/e.yaml")
    first, second = str(exception_info.value).splitlines()
    assert first.startswith(f"{Path('a: b/e.yaml').absolute()}:3: 'dvc'")
    assert second.startswith(f"{Path('a: b/e.yaml').absolute()}:4: 'lad'")


def test_exception_ignores_text_that_a_plugin_prints(workspace, capsys):
    def noisy(X, y):
        print("error: printed by the plugin", file=sys.stderr, flush=True)
        raise ValueError("singular matrix")

    with pytest.raises(facelab.CellsFailed, match=r"^noisy failed: .*singular matrix.* \(1 cell\)$") as exception_info:
        facelab.run({**GRID, "methods": [noisy, "dcv"]}, report=False)
    assert "printed by the plugin" not in str(exception_info.value)
    assert "printed by the plugin" in capsys.readouterr().err
    assert len(exception_info.value.run.table("predictions")) > 0  # Failed cells do not prevent an export.


def test_progress_false_prints_nothing(workspace, capfd):
    facelab.run({**GRID, "methods": "dcv"}, report=False, progress=False)
    assert capfd.readouterr() == ("", "")


def test_event_stream_has_one_json_object_per_event(workspace):
    def read_events(experiment):
        with open("events.jsonl", "w+") as file:
            subprocess.run(
                ["facelab", "run", "-", "--no-report"],
                input=experiment,
                text=True,
                env={**os.environ, "FACELAB_EVENT_FD": str(file.fileno())},
                pass_fds=[file.fileno()],
                check=False,
            )
            file.seek(0)
            return {event["event"]: event for event in map(json.loads, file)}

    events = read_events(json.dumps({**GRID, "methods": "dcv"}))
    assert events["dataset_loaded"]["name"] == "synthetic"
    assert events["computation_finished"].items() >= {"total": 2, "computed": 2, "reused": 0, "failed": 0}.items()
    assert "error" not in events

    error = read_events("datasets: synthetic\nmethods: dvc\n")["error"]
    assert error["kind"] == "invalid_input"
    assert [(diagnostic["file"], diagnostic["line"]) for diagnostic in error["diagnostics"]] == [("-", 2)]


@pytest.mark.parametrize("value", ["99", "1", "pipe"])
def test_invalid_event_descriptor_is_rejected(workspace, monkeypatch, value):
    monkeypatch.setenv("FACELAB_EVENT_FD", value)
    assert "FACELAB_EVENT_FD must be" in workspace.run_facelab("plugins", expected_status=2).stderr


def test_load_returns_cropped_and_filtered_samples(workspace):
    pixels = np.random.default_rng(1).integers(0, 256, (4, 6, 8), dtype=np.uint8)
    for i, image in enumerate(pixels):
        workspace.write_file(f"faces/0{i // 2}/{i}.pgm", "")
        Path(f"faces/0{i // 2}/{i}.pgm").write_bytes(b"P5 8 6 255\n" + image.tobytes())
    images, labels, attributes = facelab.load("folder", path=Path("faces"), crop="5x4+1+2", where={"index": 2})
    assert images.dtype == np.uint8
    assert np.array_equal(images, pixels[1::2, 2:6, 1:6])
    assert list(labels) == ["00", "01"]
    assert list(attributes["sample"]) == ["00/1.pgm", "01/3.pgm"]


def test_interrupt_keeps_completed_results(workspace):
    workspace.write_file(
        "run.py",
        """
import facelab, sys, time
def slow(X, y):
    time.sleep(0.3)
    return X.T
try:
    facelab.run({"datasets": "synthetic", "protocol": {"holdout": {"repeats": 1000}}, "methods": slow})
except KeyboardInterrupt:
    sys.exit(7)
""",
    )
    with subprocess.Popen([sys.executable, "run.py"], stderr=subprocess.PIPE) as process:
        stderr = b""
        while b" left" not in stderr:
            stderr += (chunk := os.read(process.stderr.fileno(), 4096))
            assert chunk, stderr
        process.send_signal(signal.SIGINT)
        assert b"results stored" in process.stderr.read()
    assert process.returncode == 7


def test_pip_installs_the_package_from_a_checkout(workspace):
    source_directory = Path(__file__).parents[2]
    shutil.copytree(source_directory / "python", "checkout/python")
    for name in ("pyproject.toml", "setup.cfg"):
        shutil.copy(source_directory / name, "checkout")
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--quiet", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "./checkout"], check=True)
    assert not Path("checkout/build/lib").exists()
    assert Path("site/facelab/py.typed").exists()
    assert "License: MIT" in next(Path("site").glob("facelab-*/METADATA")).read_text()
    assert "\nlicense = {" not in Path("checkout/pyproject.toml").read_text()  # setuptools drops that table.

    # With no facelab on the PATH, the package finds the checkout's build.
    Path("checkout/build/facelab").symlink_to(shutil.which("facelab"))
    code = "import facelab; assert 'site' in facelab.__file__ and len(facelab.load('synthetic', people=2)[1]) > 0"
    subprocess.run([sys.executable, "-c", code], env={"PYTHONPATH": "site", "PATH": "/absent"}, check=True)
