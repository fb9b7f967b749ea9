"""experiments/cascade.yaml, on a quarter of ORL's subjects and three of its conditions."""

import os
from pathlib import Path

import pytest
import yaml


@pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")
def test_the_cascade_follows_the_better_member(workspace):
    experiment = yaml.safe_load((Path(__file__).parents[2] / "experiments/cascade.yaml").read_text())
    experiment["datasets"] = {"orl": {"classes": 10}}
    experiment["noise"] = [{"salt-pepper": {"probability": [0, 0.3]}}, {"shift": {"pixels": 12}}]
    workspace.run_experiment(experiment, "--no-report")
    network, coding, cascade, _ = workspace.read_table("summary").accuracy_mean.to_numpy().reshape(3, 4).T
    assert cascade[0] == network[0] == 1
    assert network[1] < 0.3 and cascade[1] == coding[1]
    assert cascade[2] >= network[2] - 0.02 > coding[2]
