"""Backward compatibility with the stores and models of release 0.2.0. See released/0.2.0/README.md."""

import io
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

RELEASE_DIRECTORY = Path(__file__).parents[1] / "released" / "0.2.0"


@pytest.fixture(autouse=True)
def copy_release(workspace):
    shutil.copytree(RELEASE_DIRECTORY, workspace.directory, dirs_exist_ok=True)


def assert_released_columns_equal(actual, expected):
    """Compares only the columns of `expected`, since later releases may add columns."""
    pd.testing.assert_frame_equal(actual[expected.columns], expected, check_dtype=False, rtol=1e-6)


@pytest.mark.parametrize("store", ["faces", "table"])
def test_released_store_reproduces_report(workspace, store):
    # `table` has failed cells, so its exit status is 1.
    assert "0.2.0" in workspace.run_facelab("report", store, expected_status=int(store == "table")).stderr
    with tarfile.open(f"expected/{store}.tar.xz") as archive:
        expected_files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    assert {"run.yaml", "predictions.csv", "arrays.csv"} < expected_files.keys()
    for name, content in expected_files.items():
        if not name.endswith(".csv"):
            assert Path(store, name).read_bytes() == content, name
            continue
        actual, expected = pd.read_csv(Path(store, name)), pd.read_csv(io.BytesIO(content))
        if name == "measures.csv":
            # Release 0.2.0 reported rates at a FAR with too few impostor trials, and incorrect two-class metrics.
            changed_pattern = "note|_at_far_" + ("|eer|auc" if store == "table" else "")
            expected = expected.drop(columns=expected.filter(regex=changed_pattern).columns)
        assert_released_columns_equal(actual, expected)


def test_released_shards_merge(workspace):
    workspace.run_facelab("merge", "shard-1", "shard-2", "--out", "out")
    assert_released_columns_equal(pd.read_csv("out/results.csv"), pd.read_csv("expected/merged.csv"))


@pytest.mark.parametrize(
    "model, arguments",
    [
        ("linear", "probe-1.pgm probe-2.pgm --top 4"),
        ("refitted", "probe-1.pgm probe-2.pgm --top 4"),
        ("linear-table", "probes.csv --top 2"),
        ("refitted-table", "probes.csv --top 2"),
        ("numbered", "numbered-probes.csv --top 2"),
    ],
)
def test_released_model_reproduces_predictions(workspace, model, arguments):
    result = workspace.run_facelab("predict", f"{model}.model", *arguments.split(), "--plugin-dir", "plugins")
    actual, expected = pd.read_csv(io.StringIO(result.stdout)), pd.read_csv(f"expected/{model}.csv")
    # The SVM's solver stops at a tolerance of 1e-5, and its iterates depend on the class order.
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-6, atol=1e-4 if "refitted" in model else 1e-9)
    assert ("its threshold is from facelab 0.2.0" in result.stderr) == (model == "refitted")
