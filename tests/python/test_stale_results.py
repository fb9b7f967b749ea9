"""Invalidation of cached features, stored results and saved models when a plugin's inputs change."""

import os
import platform
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.spatial.distance import cdist

PLUGIN_OPTIONS = ("--plugin-dir", "p")
OPTIONS = (*PLUGIN_OPTIONS, "--no-report", "--threads", 1)
FEATURE_COUNT = 6
LABELS = np.arange(60) % 3
SAMPLES = np.random.default_rng(0).normal(size=(60, FEATURE_COUNT)) + 3 * np.eye(3, FEATURE_COUNT)[LABELS]
INFORMATIVE_WEIGHTS = np.eye(FEATURE_COUNT)[:, :3]
NOISE_WEIGHTS = np.eye(FEATURE_COUNT)[:, 3:]
GRID = {
    "datasets": {"npy": {"path": "data.npz"}},
    "protocol": {"holdout": {"train_per_class": 10, "repeats": 2}},
    "report": {"figures": "cmc"},
}

# Ways to read weights.txt. Python raises no audit event for a subprocess's read.
LOADERS = {
    "import": "W = np.loadtxt('weights.txt')\ndef load(): return W\n",
    "lazy": "def load(): return np.loadtxt('weights.txt')\n",
    "native": "def load(): return np.loadtxt(subprocess.check_output(['cat', 'weights.txt']).splitlines())\n",
}
FUNCTIONS = {"preprocessor": "def extract(X): return X @ load()\n", "method": "def fit(X, y): return load()\n"}
PIPELINES = {"preprocessor": {"preprocess": "net", "methods": "none"}, "method": {"methods": "net"}}


@pytest.fixture(autouse=True)
def write_inputs(workspace):
    np.savez("data.npz", x=SAMPLES, y=LABELS)
    np.savetxt("weights.txt", INFORMATIVE_WEIGHTS)


def write_script(workspace, kind, loader):
    if loader == "octave":
        workspace.write_file(
            "p/net.m",
            "% facelab method: net\nfunction plugin = net()\n"
            "  plugin.fit = @(X, y, options) load('weights.txt');\nend\n",
        )
    else:
        header = f"# facelab {kind}: net\nimport subprocess\nimport numpy as np\n"
        workspace.write_file("p/net.py", header + LOADERS[loader] + FUNCTIONS[kind])
    return GRID | PIPELINES[kind]


def assert_results_use(workspace, weights):
    """Asserts that the correct counts equal those of a nearest-neighbor classifier on `SAMPLES @ weights`."""
    workspace.run_facelab("report", "out", "--export", "splits")
    features = SAMPLES @ weights
    expected = []
    for _, rows in workspace.read_table("splits").groupby("repeat"):
        train, test = (rows[rows.role == role]["index"].to_numpy() for role in ("train", "test"))
        expected.append(sum(LABELS[train][cdist(features[test], features[train]).argmin(1)] == LABELS[test]))
    assert list(workspace.read_table("results").correct) == expected


@pytest.mark.parametrize(
    ("kind", "loader"),
    [("preprocessor", loader) for loader in LOADERS] + [("method", loader) for loader in ("lazy", "native", "octave")],
)
def test_rerun_uses_changed_weights(workspace, kind, loader):
    experiment = write_script(workspace, kind, loader)
    workspace.run_experiment(experiment, *OPTIONS)
    assert "Computed 0 " in workspace.run_experiment(experiment, *OPTIONS).stderr
    np.savetxt("weights.txt", NOISE_WEIGHTS)
    assert "Computed 2 " in workspace.run_experiment(experiment, *OPTIONS).stderr
    assert_results_use(workspace, NOISE_WEIGHTS)
    assert len(list(Path("out/earlier").iterdir())) == 1


def test_file_hash_detects_a_change_that_the_checked_samples_miss(workspace):
    workspace.write_file(
        "p/net.py",
        "# facelab preprocessor: net\nimport numpy as np\n"
        "def extract(X): return X * np.where(X[:, :1] == np.loadtxt('marker.txt'), 100, 1)\n",
    )
    experiment = GRID | PIPELINES["preprocessor"] | {"protocol": "resubstitution", "report": {"export": "features"}}
    for marker in (0, SAMPLES[-1, 0]):
        np.savetxt("marker.txt", [marker])
        shutil.rmtree("out", ignore_errors=True)
        workspace.run_experiment(experiment, *PLUGIN_OPTIONS)
    assert np.ptp(workspace.read_array("train_features")) > 50


def test_unchecked_results_are_not_mixed_with_new_ones(workspace):
    """The second run shares no result with the first, so it has none to recompute."""
    experiment = write_script(workspace, "method", "native")
    workspace.run_experiment(experiment, *OPTIONS)
    np.savetxt("weights.txt", NOISE_WEIGHTS)
    workspace.run_experiment(experiment | {"classifiers": "nearest-mean"}, *OPTIONS)
    workspace.run_experiment(experiment | {"classifiers": ["nearest-mean", "nearest-neighbor"]}, *OPTIONS)
    workspace.run_experiment(experiment, *OPTIONS)
    assert_results_use(workspace, NOISE_WEIGHTS)


@pytest.mark.parametrize(("loader", "message"), [("lazy", "weights.txt"), ("native", "differs from the same result")])
def test_merge_rejects_shards_with_different_weights(workspace, loader, message):
    experiment = write_script(workspace, "method", loader)
    merge_arguments = ("merge", "out", "--out", "out", "--no-report")
    workspace.run_experiment(experiment, *OPTIONS, "--shard", "1/2")
    np.savetxt("weights.txt", NOISE_WEIGHTS)
    workspace.run_experiment(experiment, *OPTIONS, "--shard", "2/2")
    assert message in workspace.run_facelab(*merge_arguments, expected_status=2).stderr
    workspace.run_experiment(experiment, *OPTIONS, "--shard", "1/2")
    workspace.run_facelab(*merge_arguments)
    assert_results_use(workspace, NOISE_WEIGHTS)
    assert "Computed 0 " in workspace.run_experiment(experiment, *OPTIONS).stderr
    assert "Computed 0 " in workspace.run_experiment(experiment, *OPTIONS, "--shard", "2/3").stderr


def test_files_that_a_script_writes_are_not_inputs(workspace):
    workspace.write_file("state.txt", "")
    workspace.write_file(
        "p/net.py",
        "# facelab method: net\nimport subprocess\nfrom pathlib import Path\nstate = Path('state.txt').read_text()\n"
        "def fit(X, y):\n    Path('state.txt').write_text(state + 'x')\n"
        "    subprocess.run('date +%N > scratch.txt', shell=True)\n"
        "    Path('scratch.txt').read_text()\n    return X.T\n",
    )
    for computed_count in (2, 0, 0):
        assert f"Computed {computed_count} " in workspace.run_experiment(GRID | PIPELINES["method"], *OPTIONS).stderr


def test_run_fails_if_weights_change_while_it_runs(workspace):
    script = "# facelab method: net\nimport os\nimport numpy as np\n" + LOADERS["import"]
    workspace.write_file("p/net.py", script + "def fit(X, y):\n    os.system('echo >> weights.txt')\n    return W\n")
    assert (
        "weights.txt, which a script reads, changed"
        in workspace.run_experiment(GRID | {"methods": "net"}, *OPTIONS, expected_status=1).stderr
    )


def test_dynamically_loaded_modules_invalidate_results_but_generated_ones_do_not(workspace, monkeypatch):
    """The library imports a module from a random directory, and loads a repository, as PyTorch and torch.hub do."""
    monkeypatch.setenv("PYTHONPATH", str(workspace.directory / "site-packages"))
    workspace.write_file(
        "site-packages/library.py",
        "import importlib, importlib.util, pathlib, sys, tempfile\n__version__ = '1'\n"
        "def generate(name):\n    directory = tempfile.mkdtemp(dir='.')\n    sys.path.append(directory)\n"
        "    pathlib.Path(directory, name + '.py').write_text(f'PATH = {directory!r}')\n"
        "    importlib.import_module(name)\n"
        "def load(directory):\n    sys.path.insert(0, directory)\n"
        "    spec = importlib.util.spec_from_file_location('hubconf', directory + '/hubconf.py')\n"
        "    module = importlib.util.module_from_spec(spec)\n    spec.loader.exec_module(module)\n    return module\n"
        "generate('at_import')\n",
    )
    workspace.write_file("repository/hubconf.py", "from layers import COUNT")
    workspace.write_file(
        "p/net.py",
        "# facelab method: net\nimport library\nimport numpy as np\ndef fit(X, y):\n    library.generate('at_fit')\n"
        "    return np.eye(X.shape[1], library.load('repository').COUNT)\n",
    )
    for dimension_count, computed_count in [(2, 2), (2, 0), (3, 2)]:
        workspace.write_file("repository/layers.py", f"COUNT = {dimension_count}")
        assert f"Computed {computed_count} " in workspace.run_experiment(GRID | {"methods": "net"}, *OPTIONS).stderr
        assert set(workspace.read_table("results").dimensions) == {dimension_count}


def test_run_yaml_records_scripts_and_can_be_run(workspace):
    experiment = write_script(workspace, "method", "lazy")
    hashes = []
    for comment in ("", "# edited\n"):
        workspace.write_file("p/net.py", Path("p/net.py").read_text() + comment)
        workspace.run_experiment(experiment, *OPTIONS)
        [script] = yaml.safe_load(Path("out/run.yaml").read_text())["provenance"]["scripts"]
        hashes.append(script["hashes"]["net.py"])
    assert hashes[0] != hashes[1]
    assert f"numpy {np.__version__}" in script["versions"]
    assert any(version.startswith(f"Python {platform.python_version()}") for version in script["versions"])
    assert "Computed 0 " in workspace.run_facelab("run", "out/run.yaml", "--out", "out", *OPTIONS).stderr


@pytest.mark.parametrize("method", ["eigenfaces", "none"], ids=["linear", "refitted"])
def test_model_is_rejected_only_if_script_outputs_change(workspace, method):
    script = (
        "# facelab preprocessor: net\nimport subprocess\nimport numpy as np\nfrom helper import GAIN\n"
        + LOADERS["native"]
        + "def extract(X): return GAIN * np.loadtxt('gain.txt') * X @ load()\n"
    )
    originals = {"p/net.py": script, "p/helper.py": "GAIN = 1", "gain.txt": "1"}
    originals["weights.txt"] = Path("weights.txt").read_text()
    for name, text in originals.items():
        workspace.write_file(name, text)
    workspace.write_file(
        "e.yaml", yaml.safe_dump({"datasets": GRID["datasets"], "preprocess": "net", "methods": method})
    )
    workspace.run_facelab("train", "e.yaml", "--out", "model", *PLUGIN_OPTIONS)
    np.savetxt("probes.csv", SAMPLES, delimiter=",")
    predict_arguments = ("predict", "model", "probes.csv", *PLUGIN_OPTIONS)

    for name, text, message in [
        ("p/net.py", script.replace("X @", "X / 255 @"), "net.py of 'net' has changed"),
        ("p/net.py", script.replace("@ load()", "@ load()[:, :2]"), "net.py of 'net' has changed"),
        ("p/helper.py", "GAIN = 2", "helper.py of 'net' has changed"),
        ("gain.txt", "2", "gain.txt, which has changed"),
        ("weights.txt", originals["weights.txt"].replace("1.0", "2.0", 1), "reads a file that has changed"),
    ]:
        workspace.write_file(name, text)
        assert message in workspace.run_facelab(*predict_arguments, expected_status=2).stderr
        workspace.write_file(name, originals[name])
    workspace.write_file("p/net.py", script + "# A comment.\n")
    result = workspace.run_facelab(*predict_arguments)
    assert [int(line.split(",")[3]) for line in result.stdout.splitlines()[1:]] == list(LABELS)
    assert result.stderr == ""


@pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")
@pytest.mark.parametrize("name", ["dlib_face_recognition_resnet_model_v1.dat", "shape_predictor_5_face_landmarks.dat"])
def test_dlib_weights_are_part_of_cache_keys(workspace, name):
    data_directory = Path(os.environ["FACELAB_DATA"])
    shutil.copytree(
        data_directory / "models", "data/models", copy_function=shutil.copyfile, ignore=shutil.ignore_patterns("*.onnx")
    )
    for person in ("01", "02"):
        os.makedirs(f"faces/{person}")
        for file in (data_directory / "imm").glob(f"{person}-[12]*.jpg"):
            shutil.copy(file, f"faces/{person}")
    if name.startswith("dlib"):
        experiment = {"datasets": {"folder": {"path": "faces", "resize": "64x64"}}, "preprocess": "dlib-resnet"}
    else:
        experiment = {"datasets": {"folder": {"path": "faces", "align": "23x28", "eyes": "detect"}}}
    experiment |= {"protocol": "resubstitution", "methods": "none"}
    options = ("--data-dir", "data")
    workspace.run_experiment(experiment, *options, "--no-report")
    workspace.run_facelab("train", "e.yaml", "--out", "model", *options)
    cache_entry_count = len(list(Path("cache").rglob("*")))

    with open(f"data/models/{name}", "ab") as file:
        file.write(b"\0")
    assert (
        f"{name}, which has changed"
        in workspace.run_facelab("predict", "model", "faces/01", *options, expected_status=2).stderr
    )
    result = workspace.run_experiment(experiment, *options, "--no-report")
    assert len(list(Path("cache").rglob("*"))) >= cache_entry_count + 4
    # A detector's result is the aligned pixels, which are equal here.
    assert f"Computed {int(name.startswith('dlib'))} " in result.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernel names are those of x86-64")
def test_model_loads_with_another_blas_kernel(workspace, monkeypatch):
    # The dependence on the environment variable simulates rounding error amplified by an iterative fit.
    script = "import os\ndef fit(X, y): return lambda P: P[:, : y.max() + 1] + len(os.environ['OPENBLAS_CORETYPE'])"
    workspace.write_file("p/own.py", "# facelab classifier: own\n" + script)
    workspace.write_file(
        "e.yaml", yaml.safe_dump({"datasets": GRID["datasets"], "methods": "none", "classifiers": "own"})
    )
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Sandybridge")
    workspace.run_facelab("train", "e.yaml", "--out", "model", *PLUGIN_OPTIONS)
    np.savetxt("probes.csv", SAMPLES, delimiter=",")
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    assert "another BLAS kernel" in workspace.run_facelab("predict", "model", "probes.csv", *PLUGIN_OPTIONS).stderr
    workspace.write_file("p/own.py", "# facelab classifier: own\n" + script + " + 1")
    assert (
        "has changed"
        in workspace.run_facelab("predict", "model", "probes.csv", *PLUGIN_OPTIONS, expected_status=2).stderr
    )


def test_rerun_detects_new_file_selected_by_numeric_parameter(workspace):
    script = "import glob, numpy as np\ndef extract(X, fold=1): return X @ np.loadtxt(max(glob.glob(f'w{fold}-*')))"
    workspace.write_file("p/net.py", "# facelab preprocessor: net\n" + script)
    identity = np.eye(SAMPLES.shape[1])
    for fold in (1, 2):
        np.savetxt(f"w{fold}-a", identity)
    experiment = {**GRID, "preprocess": [{"net": {"fold": [1, 2]}}], "methods": "none"}
    workspace.run_experiment(experiment, "--no-report", *PLUGIN_OPTIONS)
    np.savetxt("w2-b", identity[:, :2])
    workspace.run_experiment(experiment, "--no-report", *PLUGIN_OPTIONS)
    workspace.run_facelab("run", "e.yaml", "--out", "fresh", "--no-report", *PLUGIN_OPTIONS)
    assert Path("out/results.csv").read_text() == Path("fresh/results.csv").read_text()
    assert workspace.read_table("summary").accuracy_mean.nunique() == 2
