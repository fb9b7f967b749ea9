"""Script plugins in Python and MATLAB."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import facelab

SYNTHETIC_PARAMETERS = {"people": 12, "images": 8, "size": "14x16"}
GRID = {"datasets": {"synthetic": SYNTHETIC_PARAMETERS}, "protocol": {"holdout": {"train_per_class": 4, "repeats": 2}}}
OPTIONS = ("--plugin-dir", "p", "--no-report")


def format_estimator_script(kind, name, module, expression, traits=""):
    return f"# facelab {kind}: {name}\nfrom sklearn.{module} import *\nplugin = {expression}\n{traits}"


def list_process_commands(directory):
    """Returns the command lines of the other running processes whose working directory is `directory`."""
    commands = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").resolve(strict=True) == directory.resolve() and int(process.name) != os.getpid():
                commands.append((process / "cmdline").read_text())
        except OSError:
            pass
    return commands


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_estimator_scripts_match_sklearn_predictions(workspace):
    workspace.write_file(
        "p/a.py",
        format_estimator_script(
            "method", "pca", "decomposition", "PCA(svd_solver='full')", "invariant = True\nnested = 'n_components'"
        ),
    )
    workspace.write_file(
        "p/b.py", format_estimator_script("method", "sk-lda", "discriminant_analysis", "LinearDiscriminantAnalysis()")
    )
    workspace.write_file("p/c.py", format_estimator_script("classifier", "svc", "svm", "SVC()"))
    workspace.write_file("p/d.py", format_estimator_script("classifier", "centroid", "neighbors", "NearestCentroid()"))
    workspace.write_file(
        "p/e.py",
        format_estimator_script("classifier", "sk-lda", "discriminant_analysis", "LinearDiscriminantAnalysis()"),
    )
    nearest_neighbor = KNeighborsClassifier(1)
    cases = [
        ({"pca": {"n_components": 9}}, make_pipeline(PCA(9, svd_solver="full"), nearest_neighbor)),
        ({"sk-lda": {}}, make_pipeline(LinearDiscriminantAnalysis(), nearest_neighbor)),
        ({"none": {"classifier": "sk-lda"}}, LinearDiscriminantAnalysis()),
        ({"none": {"classifier": {"svc": {"C": 100, "gamma": "scale"}}}}, SVC(C=100)),
        ({"none": {"classifier": {"svc": {"kernel": "linear"}}}}, SVC(kernel="linear")),
        (
            {"none": {"classifier": "centroid", "preprocess": {"pca": {"n_components": 20}}}},
            make_pipeline(PCA(20, svd_solver="full"), NearestCentroid()),
        ),
    ]
    methods = [
        {name: {**settings, "as": f"case{i}"} for name, settings in entry.items()} for i, (entry, _) in enumerate(cases)
    ]
    workspace.run_experiment(
        {**GRID, "methods": methods, "report": {"export": ["splits", "predictions"], "figures": "scatter"}},
        "--plugin-dir",
        "p",
    )
    images, y, _ = facelab.load("synthetic", **SYNTHETIC_PARAMETERS)
    X = images.reshape(len(images), -1) / 1
    for (method, repeat), rows in workspace.read_table("predictions").groupby(["method", "repeat"]):
        train = workspace.read_table("splits").query(f"repeat == {repeat} and role == 'train'")["index"]
        expected = cases[int(method[4:])][1].fit(X[train], y[train]).predict(X[rows["index"]])
        assert list(rows.predicted) == list(expected), method


@pytest.mark.parametrize(
    ("language", "kind"),
    [("python", kind) for kind in ("method", "classifier", "noise", "preprocessor", "reader")]
    + [("matlab", "method"), ("matlab", "classifier")],
)
def test_generated_plugin_passes_conformance_checks_and_runs(workspace, language, kind):
    workspace.run_facelab("new-plugin", kind, "2nd-try", "--language", language)
    workspace.run_facelab("check-plugin", next(workspace.directory.glob("2nd-try/plugin_2nd_try.*")))
    workspace.run_facelab("run", "2nd-try/experiment.yaml", "--plugin-dir", "2nd-try", "--out", "out", "--no-report")
    assert set(workspace.read_table("results").status) == {"ok"}


def test_check_plugin_detects_incorrect_trait(workspace):
    workspace.write_file("svc.py", format_estimator_script("classifier", "svc", "svm", "SVC()", "invariant = True"))
    assert "FAIL is invariant" in workspace.run_facelab("check-plugin", "svc.py", expected_status=1).stdout


def test_image_layout_follows_language_convention(workspace):
    workspace.write_file(
        "p/top.py",
        "# facelab method: py\nneeds_images = True\ndef fit(X, y):\n    return lambda images: images[:, :3, 5:]\n",
    )
    workspace.write_file(
        "p/top.m",
        "% facelab method: m\nfunction plugin = top()\n  plugin.fit = @fit;\nend\nfunction W = fit(X, y, options)\n"
        "  assert(min(y) == 1 && iscolumn(y));\n  mask = false(options.shape);\n  mask(1:3, 6:end) = true;\n"
        "  W = eye(numel(mask));\n  W = W(:, mask(:));\nend\n",
    )
    workspace.run_experiment({**GRID, "methods": ["py", "m"]}, *OPTIONS)
    script_correct_counts = workspace.read_table("results").correct
    images, labels, _ = facelab.load("synthetic", **SYNTHETIC_PARAMETERS)
    np.savez("top.npz", x=images[:, :3, 5:], y=labels)
    workspace.run_experiment({**GRID, "datasets": {"npy": {"path": "top.npz"}}, "methods": "none"}, "--no-report")
    assert list(script_correct_counts) == 2 * list(workspace.read_table("results").correct)


def test_only_requested_scripts_are_executed(workspace):
    workspace.write_file("p/unmarked.py", "open('ran', 'w')")
    workspace.write_file("p/unused.py", "# facelab method: unused\nopen('ran', 'w')")
    workspace.write_file("p/other.m", "fopen('ran', 'w');")
    workspace.run_experiment({**GRID, "methods": "lda"}, *OPTIONS)
    assert (
        "not marked as a plugin"
        in workspace.run_experiment({**GRID, "methods": "unmarked"}, *OPTIONS, expected_status=2).stderr
    )
    assert (
        "not a method"
        in workspace.run_experiment({**GRID, "methods": "p/unused.py"}, "--no-report", expected_status=2).stderr
    )
    assert not Path("ran").exists()


@pytest.mark.parametrize("suffix", ["py", "m"])
def test_editing_transitive_dependency_invalidates_results(workspace, suffix):
    sources = {
        "py": {
            "first": "# facelab method: first\nimport numpy as np\n"
            "def fit(X, y):\n    from helpers import count\n    return np.eye(X.shape[1], count())\n",
            "helpers": "def count():\n    import deeper\n    return deeper.COUNT\n",
            "deeper": "COUNT = 3",
        },
        "m": {
            "first": "% facelab method: first\nfunction plugin = first()\n"
            "  plugin.fit = @(X, y, options) eye(size(X, 2), helpers());\nend\n",
            "helpers": "function count = helpers()\n  count = deeper();\nend\n",
            "deeper": "function count = deeper()\n  count = 3;\nend\n",
        },
    }[suffix]
    for name, source in sources.items():
        workspace.write_file(f"p/{name}.{suffix}", source)
    experiment = {**GRID, "methods": "first"}
    workspace.run_experiment(experiment, *OPTIONS)
    workspace.write_file(f"p/unrelated.{suffix}", "1")
    assert "Computed 0" in workspace.run_experiment(experiment, *OPTIONS).stderr
    workspace.write_file(f"p/deeper.{suffix}", sources["deeper"].replace("3", "4"))
    workspace.run_experiment(experiment, *OPTIONS)
    assert set(workspace.read_table("results").dimensions) == {4}


def test_library_version_and_dynamic_import_invalidate_results(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(workspace.directory / "site-packages"))
    workspace.write_file("p/dynamic.py", "")
    workspace.write_file(
        "p/s.py",
        "# facelab method: s\nimport importlib, library\ndef fit(X, y, lazy=False):\n"
        "    if lazy:\n        importlib.import_module('dynamic')\n    return X.T\n",
    )
    for version, computed_count in [("1.0", 2), ("1.0", 0), ("1.1", 2)]:
        workspace.write_file("site-packages/library.py", f"__version__ = '{version}'")
        assert f"Computed {computed_count} " in workspace.run_experiment({**GRID, "methods": "s"}, *OPTIONS).stderr
    for text, computed_count in [("", 2), ("", 0), ("# edited", 2)]:
        workspace.write_file("p/dynamic.py", text)
        assert (
            f"Computed {computed_count} "
            in workspace.run_experiment({**GRID, "methods": {"s": {"lazy": True}}}, *OPTIONS).stderr
        )


def test_random_streams_are_independent_of_threads_and_shards(workspace):
    workspace.write_file(
        "p/r.py",
        "# facelab method: py\nimport numpy as np\ndef fit(X, y, rng):\n"
        "    return np.random.rand(X.shape[1], 3) - rng.random((X.shape[1], 3))\n",
    )
    workspace.write_file(
        "p/r.m",
        "% facelab method: m\nfunction plugin = r()\n  plugin.fit = @(X, y, options) randn(size(X, 2), 3);\nend\n",
    )
    workspace.write_file("p/f.py", format_estimator_script("method", "forest", "ensemble", "RandomForestClassifier(3)"))
    workspace.run_experiment({**GRID, "methods": ["py", "m", "forest"]}, *OPTIONS, "--threads", 1)
    for shard in ("1/2", "2/2"):
        workspace.run_facelab("run", "e.yaml", "--out", "shards", "--shard", shard, *OPTIONS)
    workspace.run_facelab("merge", "shards", "--out", "shards", "--no-report")
    assert Path("shards/results.csv").read_bytes() == Path("out/results.csv").read_bytes()


FAULTY_PYTHON = """# facelab method: faulty
import ctypes, subprocess, sys, time
def fit(X, y, fault="none"):
    print("chatter {", flush=True)
    if fault == "raise":
        raise ValueError("no good")
    if fault == "crash":
        ctypes.string_at(0)
    if fault == "hang":
        subprocess.run(["sleep", "1000"])
    if fault == "exit":
        sys.exit(3)
    return lambda probes: probes[1:] if fault == "shape" else probes
"""
FAULTY_MATLAB = """% facelab method: faulty
function plugin = faulty()
  plugin.parameters.fault = {'none', 'raise', 'crash', 'hang', 'exit', 'shape'};
  plugin.fit = @fit;
end
function result = fit(X, y, options)
  disp('chatter {');
  switch options.fault
    case 'raise', error('no good');
    case 'crash', kill(getpid(), 9);
    case 'hang', system('sleep 1000');
    case 'exit', exit(3);
  end
  result = @(probes) probes(1 + strcmp(options.fault, 'shape'):end, :);
end
"""


@pytest.mark.parametrize(
    ("file_name", "source", "reasons"),
    [
        (
            "faulty.py",
            FAULTY_PYTHON,
            [
                ":6: ValueError: no good",
                ":8: crashed",
                ":10: exceeded the cell timeout",
                ":12: SystemExit",
                ":13: returned features of the wrong shape",
            ],
        ),
        (
            "faulty.m",
            FAULTY_MATLAB,
            [
                ":9: no good",
                ": was killed",
                ": exceeded the cell timeout",
                ": ended the process (status 3)",
                ": returned features of the wrong shape",
            ],
        ),
    ],
    ids=["python", "matlab"],
)
def test_script_fault_fails_one_cell_and_reports_source_location(workspace, file_name, source, reasons):
    workspace.write_file(f"p/{file_name}", source)
    faults = ["none", "raise", "crash", "hang", "exit", "shape"]
    experiment = {
        **GRID,
        "protocol": {"first": {"train_per_class": 4}},
        "methods": [{"faulty": {"fault": faults}}, "none"],
    }
    result = workspace.run_experiment(experiment, *OPTIONS, "--cell-timeout", 3, expected_status=1)
    assert "chatter" not in result.stdout
    fault_free, *failed, baseline = workspace.read_table("results").itertuples()
    # The crash discarded the fault-free cell's model, so it was refitted.
    assert fault_free.correct == baseline.correct
    for row, reason in zip(failed, reasons, strict=True):
        assert file_name + reason in row.reason
    wait_until(lambda: not list_process_commands(workspace.directory))
    assert sorted(path.name for path in Path("p").iterdir()) == [file_name]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_interpreters_exit_when_run_is_terminated(workspace, signal_number):
    workspace.write_file("p/faulty.py", FAULTY_PYTHON)
    workspace.write_file("e.yaml", "datasets: synthetic\nmethods: {faulty: {fault: hang}}")
    with subprocess.Popen(["facelab", "run", "e.yaml", *OPTIONS]) as process:
        wait_until(lambda: any(command.startswith("sleep") for command in list_process_commands(workspace.directory)))
        process.send_signal(signal_number)
    wait_until(lambda: not list_process_commands(workspace.directory))


def test_script_errors_are_reported_before_computation(workspace, monkeypatch):
    for source, message in [
        ("def fit(X, y:\n", "s.py:2: SyntaxError"),
        ("import absent_library\n", "s.py:2: ModuleNotFoundError"),
        ("def train(X, y): pass\n", "requires one function, fit"),
        ("def fit(X, y, k=3): pass\n", "'k' must be an integer"),
    ]:
        workspace.write_file("p/s.py", "# facelab method: s\n" + source)
        assert (
            message
            in workspace.run_experiment({**GRID, "methods": {"s": {"k": 0.5}}}, *OPTIONS, expected_status=2).stderr
        )
    monkeypatch.setenv("FACELAB_PYTHON", "/absent/python")
    assert (
        "FACELAB_PYTHON names" in workspace.run_experiment({**GRID, "methods": "s"}, *OPTIONS, expected_status=2).stderr
    )


COUNTING_TEMPLATE = """# facelab {kind}: counted
def log_calls(count):
    with open("calls", "a") as file:
        file.write("x" * count)
def {function}
"""


def consume_call_count():
    calls_file = Path("calls")
    count = len(calls_file.read_text()) if calls_file.exists() else 0
    calls_file.unlink(missing_ok=True)
    return count


def test_script_model_is_fitted_once_per_split_and_supports_tuning_and_saving(workspace):
    workspace.write_file(
        "p/c.py",
        COUNTING_TEMPLATE.format(
            kind="method",
            function="fit(X, y, rows=2):\n    log_calls(1)\n    return lambda probes: probes[:, : 14 * rows]",
        ),
    )
    workspace.run_experiment({**GRID, "noise": {"gaussian": {"sigma": [0, 0.1, 0.2]}}, "methods": "counted"}, *OPTIONS)
    assert consume_call_count() == 2

    workspace.write_file(
        "e.yaml", "datasets: {synthetic: {people: 4, size: 14x16}}\nmethods: {counted: {tune: {rows: [1, 16]}}}"
    )
    workspace.run_facelab("train", "e.yaml", "--out", "m.model", "--plugin-dir", "p")
    images, labels, _ = facelab.load("synthetic", people=4, size="14x16")
    Path("probe.pgm").write_bytes(b"P5 14 16 255\n" + images[-1].tobytes())
    assert (
        f"probe.pgm,{labels[-1]},"
        in workspace.run_facelab("predict", "m.model", "probe.pgm", "--plugin-dir", "p").stdout
    )


def test_extracted_features_are_cached_across_splits_and_runs(workspace, monkeypatch):
    script = COUNTING_TEMPLATE.format(
        kind="preprocessor", function="extract(X):\n    log_calls(len(X))\n    return X ** 0.5"
    )
    workspace.write_file("p/c.py", script)

    def count_extracted_samples(method):
        workspace.run_experiment({**GRID, "preprocess": "counted", "methods": method}, *OPTIONS)
        return consume_call_count()

    assert count_extracted_samples("lda") == 96
    expected_correct_counts = list(workspace.read_table("results").correct)
    assert (
        count_extracted_samples({"lda": {"regularization": 0.0100001}}) == 3
    )  # Samples recomputed to validate the cache.
    assert list(workspace.read_table("results").correct) == expected_correct_counts

    files = sorted((path for path in Path("cache").rglob("*") if path.is_file()), key=lambda path: path.stat().st_size)
    files[0].write_bytes(files[0].read_bytes()[:-9] + b"different")
    assert count_extracted_samples("dcv") == 3 + 1
    workspace.write_file("p/c.py", script.replace("0.5", "0.6"))
    monkeypatch.setenv("FACELAB_CACHE_SIZE", "200K")
    assert count_extracted_samples("dcv") == 96
    assert 0 < 4096 * sum(path.is_file() for path in Path("cache").rglob("*")) <= 200 * 1024
