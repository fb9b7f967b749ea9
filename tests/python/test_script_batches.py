"""The traits `single_process`, `batch_size` and `accepts_bytes` of a script's `extract`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

TRAITS = "single_process = True\nbatch_size = 10\naccepts_bytes = True"
STEP = """# facelab preprocessor: logged
import hashlib, json, os, time
needs_images = accepts_color = True
{traits}

def log(file, **fields):
    with open(file, "a") as stream:
        stream.write(json.dumps(fields) + "\\n")

log("loads.log")

def extract(X, white):
    {statement}
    log("calls.log", pid=os.getpid(), size=len(X), dtype=X.dtype.name, thread_limit=os.getenv("OMP_NUM_THREADS"),
        digest=hashlib.md5(X.tobytes()).hexdigest())
    return X.reshape(len(X), -1).astype("float32")
"""
GRID = {
    "datasets": {"synthetic": {"people": 6, "images": 6, "size": "8x10"}},
    "protocol": {"holdout": {"train_per_class": 2, "repeats": 4}},
    "noise": {"gaussian": {"sigma": [0, 0.3]}},
    "preprocess": "logged",
    "methods": "none",
}
OPTIONS = ("--plugin-dir", "p", "--no-report")


def write_step(workspace, traits=TRAITS, statement="pass"):
    workspace.write_file("p/logged.py", STEP.format(traits=traits, statement=statement))


def consume_log(name):
    """Returns the entries of NAME.log, and deletes it."""
    file = Path(f"{name}.log")
    entries = [json.loads(line) for line in file.read_text().splitlines()]
    file.unlink()
    return entries


def test_one_interpreter_gets_the_same_batches_for_any_thread_count(workspace, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    write_step(workspace)
    digests, results = [], []
    for thread_count in (1, 4):
        monkeypatch.setenv("XDG_CACHE_HOME", str(workspace.directory / f"cache{thread_count}"))
        workspace.run_experiment(GRID, *OPTIONS, "--threads", thread_count)
        calls = consume_log("calls")
        assert len(consume_log("loads")) == len({call["pid"] for call in calls}) == 1
        assert {(call["dtype"], call["thread_limit"]) for call in calls} == {("uint8", None)}
        # The cache's verification, 36 clean images, 24 corrupted probes for each split, and three pictured errors.
        assert sorted(call["size"] for call in calls) == sorted([3, 10, 10, 10, 6] + 4 * [10, 10, 4] + 3 * [1])
        digests.append(sorted(call["digest"] for call in calls))
        results.append(Path("out/results.csv").read_text())
        shutil.rmtree("out")
    assert digests[0] == digests[1] and results[0] == results[1]

    workspace.run_experiment(GRID, *OPTIONS)
    assert [call["size"] for call in consume_log("calls")] == [3]
    assert Path("out/results.csv").read_text() == results[0]


@pytest.mark.parametrize(
    ("traits", "source_dtype", "expected_dtype"),
    [
        (TRAITS, "uint8", "uint8"),
        (TRAITS, "uint16", "float64"),
        ("single_process = True\nbatch_size = 5\nis_costly = False", "uint8", "float64"),
    ],
)
def test_extract_receives_the_exact_values(workspace, traits, source_dtype, expected_dtype):
    images = np.random.default_rng(0).integers(0, np.iinfo(source_dtype).max, (12, 4, 5, 3), source_dtype)
    np.savez("images.npz", X=images, y=np.repeat([0, 1], 6))
    write_step(workspace, traits)
    experiment = {
        "datasets": {"npy": {"path": "images.npz", "color": "rgb"}},
        "protocol": "resubstitution",
        "noise": "none",
        "report": {"export": "features", "figures": "times"},
    }
    workspace.run_experiment(GRID | experiment, "--plugin-dir", "p")
    assert {call["dtype"] for call in consume_log("calls")} == {expected_dtype}
    assert np.array_equal(workspace.read_array("test_features"), images.reshape(12, -1))


def test_rescaled_bytes_arrive_as_doubles(workspace):
    write_step(workspace, statement="assert white is None and abs(X.mean()) < 1e-9 and X.min() < 0")
    workspace.run_experiment(GRID | {"preprocess": ["standardize", "logged"]}, *OPTIONS)
    assert {call["dtype"] for call in consume_log("calls")} == {"float64"}


def test_a_crash_or_timeout_fails_only_its_own_cell(workspace):
    # Each fault occurs once, on a batch of corrupted probes. The other splits wait for longer than the timeout.
    write_step(
        workspace,
        statement="""if len(X) == 4 and not os.path.exists("timed-out"): os.mkdir("timed-out"); time.sleep(60)
    if len(X) == 4 and not os.path.exists("crashed"): os.mkdir("crashed"); os.abort()""",
    )
    workspace.run_experiment(GRID, *OPTIONS, "--threads", 4, "--cell-timeout", 1, expected_status=1)
    reasons = workspace.read_table("results").query("status != 'ok'").reason
    assert sorted(reason.split("/")[-1] for reason in reasons) == [
        "logged.py:15: exceeded the cell timeout of 1 s",
        "logged.py:16: crashed (Aborted)",
    ]
    assert len(consume_log("loads")) == 3


def test_a_saved_model_predicts_in_one_interpreter(workspace):
    write_step(workspace)
    workspace.write_file("e.yaml", json.dumps({key: GRID[key] for key in ("datasets", "preprocess", "methods")}))
    workspace.run_facelab("train", "e.yaml", "--out", "m.model", "--plugin-dir", "p")
    assert len({call["pid"] for call in consume_log("calls")}) == 1
    Path("probe.pgm").write_bytes(b"P5 8 10 255\n" + bytes(range(80)))
    assert "probe.pgm,synthetic" in workspace.run_facelab("predict", "m.model", "probe.pgm", "--plugin-dir", "p").stdout
    assert [dtype for _, dtype in {(call["pid"], call["dtype"]) for call in consume_log("calls")}] == ["uint8"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "accepts_bytes = True\nbatch_size = 0\ndef extract(X): pass",
            "'batch_size' must be an integer from 1 to 65536; got 0",
        ),
        (
            "accepts_bytes = True\nbatch_size = 8.0\ndef extract(X): pass",
            "'batch_size' must be an integer from 1 to 65536; got 8.0",
        ),
        ("single_process = 1\ndef extract(X): pass", "'single_process' must be True or False; got 1"),
        ("accepts_bytes = True\ndef filter(image): pass", "'accepts_bytes' applies only to a preprocessor with"),
    ],
)
def test_invalid_declarations_are_refused(workspace, source, message):
    workspace.write_file("p/logged.py", f"# facelab preprocessor: logged\n{source}\n")
    assert message in workspace.run_experiment(GRID, *OPTIONS, expected_status=2).stderr
