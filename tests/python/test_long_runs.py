"""Inference counts, shards and resuming, with a costly step that logs each image that it receives."""

import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
import yaml

STEP = """# facelab preprocessor: logged
import hashlib, os, time
is_costly = True
def extract(images):
    time.sleep(float(os.environ.get("STEP_SECONDS", 0)))
    descriptor = os.open(os.environ["STEP_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(descriptor, "".join(hashlib.md5(image.tobytes()).hexdigest() + "\\n" for image in images).encode())
    os.close(descriptor)
    return images.reshape(len(images), -1)[:, ::37]
"""
SAMPLE_COUNT = 96
BLOCK_SIZE = 16
HOLDOUT = {"holdout": {"train_per_class": [2, 3], "repeats": 2}}
PAIRS = {"pairs": {"folds": 4, "pairs_per_fold": 20}}
RANDOM_NOISE = {
    "imagenet-c": {"corruption": ["gaussian_noise", "shot_noise"], "severity": [1, 3], "apply_to": ["test", "both"]}
}
RESULT_FILES = ["results.csv", "summary.csv", "measures.csv", "corruption_summary.csv", "intervals.csv"]


def write_experiment(workspace, protocol, methods=("none", "eigenfaces"), noises=(RANDOM_NOISE,), step="logged"):
    workspace.write_file("plugins/logged.py", STEP)
    experiment = {
        "datasets": {"synthetic": {"people": 16, "images": 6, "size": "32x32"}},
        "protocol": protocol,
        "noise": ["none", *noises],
        "preprocess": step,
        "methods": list(methods),
        "report": {"figures": "times"},
    }
    workspace.write_file("e.yaml", yaml.safe_dump(experiment))


@pytest.fixture
def use_cache(workspace, monkeypatch):
    """Returns a function that gives later runs the log and the feature cache with a given name."""

    def select_cache(name):
        monkeypatch.setenv("STEP_LOG", str(workspace.directory / f"{name}.log"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(workspace.directory / f"{name}-cache"))

    monkeypatch.setenv("FACELAB_PLUGIN_PATH", str(workspace.directory / "plugins"))
    select_cache("whole")
    return select_cache


def read_log(name):
    return Path(f"{name}.log").read_text().split()


def assert_same_results(first, second):
    for name in RESULT_FILES:
        assert Path(first, name).read_bytes() == Path(second, name).read_bytes(), name


@pytest.mark.parametrize(
    ("protocol", "methods"),
    [
        (HOLDOUT, ["none", "eigenfaces"]),
        ({"k-fold": {"folds": 3}}, [{"none": {"augment": {"gaussian": {"sigma": 0.1, "copies": 2}}}}]),
        ({"holdout": {"repeats": 1}}, [{"eigenfaces": {"tune": {"dimensions": [2, 4]}, "tune_on": "noisy"}}]),
        (PAIRS, ["none"]),
        ({"pairs": PAIRS["pairs"] | {"test_folds": [2]}}, ["none", "eigenfaces"]),
    ],
)
def test_check_counts_the_distinct_inferences(workspace, use_cache, protocol, methods):
    write_experiment(workspace, protocol, methods)
    [estimate] = re.findall(r"Inferences: about (\d+)", workspace.run_facelab("check", "e.yaml").stdout)
    workspace.run_facelab("run", "e.yaml", "--no-report", "--threads", "1")
    assert int(estimate) == len(set(read_log("whole"))) == len(read_log("whole"))


@pytest.mark.parametrize("protocol", [HOLDOUT, PAIRS])
def test_shards_infer_no_corrupted_image_twice(workspace, use_cache, protocol):
    write_experiment(workspace, protocol, noises=[])
    use_cache("clean")
    workspace.run_facelab("run", "e.yaml", "--out", "clean", "--no-report")
    write_experiment(workspace, protocol)
    use_cache("whole")
    workspace.run_facelab("run", "e.yaml", "--out", "whole")
    for index in (1, 2):
        use_cache(f"shard{index}")
        workspace.run_facelab("run", "e.yaml", "--out", "merged", "--shard", f"{index}/2")
    workspace.run_facelab("merge", "merged", "--out", "merged")

    first, second, whole = (set(read_log(name)) - set(read_log("clean")) for name in ["shard1", "shard2", "whole"])
    assert not first & second
    assert first | second == whole
    assert len(first) == len(second)
    assert_same_results("whole", "merged")


def test_shards_divide_the_repeats_of_one_noise(workspace, use_cache):
    write_experiment(workspace, {"holdout": {"repeats": 4}}, ["none"], [{"gaussian": {"sigma": 0.1}}])
    for index in (1, 2):
        use_cache(f"shard{index}")
        workspace.run_facelab("run", "e.yaml", "--out", "merged", "--shard", f"{index}/2")
    first, second = set(read_log("shard1")), set(read_log("shard2"))
    assert len(first) == len(second) > len(first & second) == SAMPLE_COUNT


def test_shards_divide_the_noises_of_one_split(workspace):
    write_experiment(workspace, {"holdout": {"repeats": 1}}, ["dcv"], [{"imagenet-c": {"severity": 1}}], "standardize")
    workspace.run_facelab("run", "e.yaml", "--out", "whole")
    for index in (1, 2):
        log = workspace.run_facelab("run", "e.yaml", "--out", "merged", "--shard", f"{index}/2").stderr
        assert "Computed 8 results" in log
    workspace.run_facelab("merge", "merged", "--out", "merged")
    assert_same_results("whole", "merged")
    assert "--array=1-8" in workspace.run_facelab("submit", "e.yaml", "--dry-run").stdout


def test_a_killed_run_reports_its_rate_and_loses_few_features(workspace, use_cache):
    write_experiment(workspace, PAIRS)
    workspace.run_facelab("run", "e.yaml", "--out", "whole")
    use_cache("killed")
    with open("events", "w") as events:
        process = subprocess.Popen(
            ["facelab", "run", "e.yaml", "--out", "resumed", "--threads", "1"],
            env=os.environ | {"STEP_SECONDS": "0.1", "FACELAB_EVENT_FD": str(events.fileno())},
            pass_fds=[events.fileno()],
            start_new_session=True,
        )
    while not Path("killed.log").exists() or len(read_log("killed")) < 3 * SAMPLE_COUNT:
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    update = [event for event in map(json.loads, Path("events").read_text().splitlines()) if "fraction" in event][-1]
    assert 0 < update["fraction"] < 1 and update["remaining_seconds"] > 0
    assert 0 < update["items_per_second"] <= 2 * BLOCK_SIZE / 0.1

    workspace.run_facelab("run", "e.yaml", "--out", "resumed", "--threads", "1")
    assert_same_results("whole", "resumed")
    # The kill loses one block, and each process recomputes three images to verify the cache.
    repeated_count = sum(count > 1 for count in Counter(read_log("killed")).values())
    assert repeated_count <= BLOCK_SIZE + 3
