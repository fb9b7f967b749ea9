"""Tests against independent Python libraries. CTest runs them, with the built facelab on the PATH."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml


class Workspace:
    """A temporary working directory in which a test writes inputs, runs facelab and reads its outputs."""

    def __init__(self, directory):
        self.directory = Path(directory)

    def write_file(self, relative_path, text):
        (self.directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / relative_path).write_text(text)

    def run_facelab(self, *arguments, expected_status=0):
        """Runs facelab with `arguments`, asserts its exit status, and returns the CompletedProcess."""
        result = subprocess.run(
            ["facelab", *map(str, arguments)],
            cwd=self.directory,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == expected_status, result.stdout + result.stderr
        return result

    def run_experiment(self, experiment, *options, expected_status=0):
        """Writes `experiment`, a dict or YAML text, to e.yaml, and runs it with the output directory `out`."""
        self.write_file(
            "e.yaml",
            experiment if isinstance(experiment, str) else yaml.safe_dump(experiment),
        )
        return self.run_facelab("run", "e.yaml", "--out", "out", *options, expected_status=expected_status)

    def read_table(self, name):
        """Reads out/NAME.csv. Only empty fields become NaN."""
        return pd.read_csv(self.directory / "out" / f"{name}.csv", keep_default_na=False, na_values=[""])

    def read_array(self, name):
        """Loads the exported array `name`, which out/arrays.csv must list exactly once."""
        [relative_path] = self.read_table("arrays").query("array == @name").file
        return np.load(self.directory / "out" / relative_path)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Workspace(tmp_path)


@pytest.fixture
def onnx_plugins():
    """Skips the test unless facelab was built with ONNX Runtime."""
    if subprocess.run(["facelab", "plugins", "onnx"], capture_output=True, check=False).returncode != 0:
        pytest.skip("the ONNX plugins are not built; see scripts/add-onnx")
