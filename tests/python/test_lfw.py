"""LFW's View 2, against figures from OpenCV's detector and alignment, ONNX Runtime and NumPy."""

import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SOURCE_DIRECTORY = Path(__file__).parents[2]
DATA_DIRECTORY = Path(os.environ.get("FACELAB_DATA", "."))


@pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")
def test_lfw_reproduces_the_reference_and_runs_each_network_once(workspace, onnx_plugins):
    manual = (SOURCE_DIRECTORY / "docs/verification.md").read_text()
    workspace.run_experiment(manual.split("```yaml\n")[1].split("```")[0] + "report: {export: predictions}")
    [summary] = workspace.read_table("summary").itertuples()
    assert (summary.accuracy_mean, summary.n_no_face) == (pytest.approx(0.9945, abs=0.002), 0)
    assert summary.accuracy_se == pytest.approx(0.0011, abs=0.0003)
    [measures] = workspace.read_table("measures").itertuples()
    assert (measures.auc_mean, measures.eer_mean) == pytest.approx((0.9990, 0.0077), abs=0.0005)
    scores = workspace.read_table("pair_scores")
    assert len(scores) == 6000 and scores.score[0] + 1 == pytest.approx(0.7017, abs=0.02)

    def read_cache():  # An entry stores its computation time, so recomputing it would change its bytes.
        return {path: path.read_bytes() for path in Path("cache").rglob("*") if path.is_file()}

    cache = read_cache()
    workspace.run_facelab("run", SOURCE_DIRECTORY / "experiments/lfw.yaml", "--out", "out", "--no-report")
    assert read_cache() == cache
    accuracies = 100 * workspace.read_table("summary").accuracy_mean.to_numpy()
    assert accuracies == pytest.approx([100 * summary.accuracy_mean, 62.5, 62.6, 72.6, 71.2], abs=2)


@pytest.mark.parametrize(
    ("images", "pairs"),
    [
        ("lfw", "lfw"),
        ("lfw/lfw_funneled", "lfw/lfw_funneled"),
        ("lfw-deepfunneled/lfw-deepfunneled", "."),
        ("lfw.tgz", "."),
    ],
)
def test_card_reads_each_layout_and_ignores_unpaired_images(workspace, images, pairs):
    rng = np.random.default_rng(1)
    for name in ("Ada_King", "Bob", "Cy_3_Jr", "Di", "Unpaired"):
        Path("images", name).mkdir(parents=True)
        for number in (2, 10):
            Image.fromarray(rng.integers(0, 256, (16, 16, 3), np.uint8)).save(f"images/{name}/{name}_{number:04}.jpg")
    Path("data").mkdir()
    if images.endswith(".tgz"):
        with tarfile.open(f"data/{images}", "w:gz") as archive:
            archive.add("images", "lfw")
    else:
        shutil.copytree("images", f"data/{images}")
    experiment = "{datasets: {lfw: {align: none}}, protocol: pairs, methods: none, report: {export: predictions}}"
    assert (
        "pairs.txt is missing" in workspace.run_experiment(experiment, "--data-dir", "data", expected_status=2).stderr
    )
    workspace.write_file(
        f"data/{pairs}/pairs.txt", "2\t1\nBob\t2\t10\nAda_King\t2\tBob\t2\nDi\t10\t2\nDi\t2\tCy_3_Jr\t10\n"
    )
    workspace.run_experiment(experiment, "--data-dir", "data")
    names = [Path(name).stem for name in workspace.read_table("pair_scores").second]
    assert names == ["Bob_0010", "Bob_0002", "Di_0002", "Cy_3_Jr_0010"]
