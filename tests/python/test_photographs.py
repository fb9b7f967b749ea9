"""Eye detection, face alignment and dlib's ResNet embeddings."""

import bz2
import functools
import http.server
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

pytestmark = pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")
DATA_DIRECTORY = Path(os.environ.get("FACELAB_DATA", "."))
ALIGNMENT = {"align": "92x112", "eyes": "detect"}
RESNET_METHOD = {"none": {"preprocess": "dlib-resnet"}}


def test_detected_eyes_match_imm_annotations_and_accuracy(workspace):
    workspace.write_file("imm.yaml", f"datasets: {{imm: {ALIGNMENT}}}\nmethods: dcv")
    workspace.run_facelab("export", "imm.yaml", "--out", "arrays")
    detected_eyes = pd.read_csv("arrays/eyes.csv", index_col="file")
    annotated_eyes = (
        pd.read_csv(DATA_DIRECTORY / "imm/eyes.csv", index_col="file")
        .loc[detected_eyes.index]
        .to_numpy()
        .reshape(-1, 2, 2)
    )
    errors = np.linalg.norm(detected_eyes.to_numpy().reshape(-1, 2, 2) - annotated_eyes, axis=2).max(1)
    assert len(detected_eyes) == 240
    assert sum(errors < 0.1 * np.linalg.norm(annotated_eyes[:, 0] - annotated_eyes[:, 1], axis=1)) >= 230

    eye_sources = ["detect", "arrays/eyes.csv", str(DATA_DIRECTORY / "imm/eyes.csv")]
    protocol = {"holdout": {"train_per_class": 3, "repeats": 20}}
    workspace.run_experiment(
        {"datasets": {"imm": ALIGNMENT | {"eyes": eye_sources}}, "protocol": protocol, "methods": "dcv"}
    )
    detected_accuracy, exported_accuracy, annotated_accuracy = workspace.read_table("summary").accuracy_mean
    assert detected_accuracy == exported_accuracy == pytest.approx(annotated_accuracy, abs=0.03)
    assert "Aligned faces" in (workspace.directory / "out/report.html").read_text()

    workspace.run_experiment(
        {
            "datasets": [{"imm": ALIGNMENT}, "orl"],
            "protocol": {"first": {"train_per_class": 1}},
            "methods": RESNET_METHOD,
        },
        "--no-report",
    )
    assert workspace.read_table("summary").accuracy_mean.min() >= 0.99


def test_resnet_features_match_dlib_and_are_cached(workspace):
    for person in "12":
        shutil.copytree(DATA_DIRECTORY / f"orl/s{person}", f"faces/{person}")
    shutil.copytree(DATA_DIRECTORY / "models", "data/models")
    experiment = {"datasets": {"folder": {"path": "faces"}}, "protocol": "resubstitution", "methods": RESNET_METHOD}
    workspace.run_experiment(experiment | {"report": {"export": "features", "figures": "cmc"}}, "--data-dir", "data")
    # From dlib 20.0.1's compute_face_descriptor, by bench/peer_dlib.py.
    expected = [-0.087948, -0.158727, 0.186647, -0.030147, -0.027692, -0.134008, 0.201284, -0.123679]
    assert workspace.read_array("train_features")[[0, 10]][:, ::32].ravel() == pytest.approx(expected, abs=1e-5)

    def read_cache_files():
        return {path: path.read_bytes() for path in Path("cache").rglob("*") if path.is_file()}

    # A cache entry stores its computation time, so recomputing it would change its bytes.
    cached = read_cache_files()
    workspace.run_experiment(experiment | {"seed": 2}, "--data-dir", "data", "--no-report")
    assert read_cache_files() == cached

    weights = Path("data/models/dlib_face_recognition_resnet_model_v1.dat")
    weights.chmod(0o644)
    weights.write_bytes(weights.read_bytes()[:100_000])
    workspace.run_experiment(experiment, "--data-dir", "data", "--no-report", expected_status=1)
    assert "is corrupted" in workspace.read_table("results").reason[0]


def test_train_and_predict_from_photographs(workspace):
    for file in (DATA_DIRECTORY / "imm").glob("*.jpg"):
        person, image_number = file.name[:2], file.name[3]
        if int(person) <= 25 and image_number in "1234":
            directory = f"staff/{person}"
        elif image_number == "6" and int(person) > 15:
            directory = "door"
        else:
            continue
        os.makedirs(directory, exist_ok=True)
        shutil.copy(file, directory)
    for directory in ["staff/01", "door"]:
        Image.new("L", (640, 480), 90).save(f"{directory}/wall.png")
    two_face_image = Image.new("RGB", (1040, 480))
    two_face_image.paste(Image.open(DATA_DIRECTORY / "imm/03-5m.jpg").resize((400, 300)), (0, 0))
    two_face_image.paste(Image.open(DATA_DIRECTORY / "imm/04-5m.jpg"), (400, 0))
    two_face_image.save("door/04-and-another.png")

    page = (Path(__file__).parents[2] / "docs/photographs.md").read_text()
    workspace.write_file("staff.yaml", page.split("```yaml\n")[1].split("```")[0])
    train_result = workspace.run_facelab("train", "staff.yaml", "--false-accepts", "0.01", "--out", "staff.model")
    assert "no face was found in 1 photograph: 01/wall.png" in train_result.stderr
    result = workspace.run_facelab("predict", "staff.model", "door")
    assert "the largest of several faces is used in: door/04-and-another.png" in result.stderr
    predictions = {Path(line.split(",")[0]).name: line.split(",")[1] for line in result.stdout.splitlines()[1:]}
    assert predictions.pop("wall.png") == "no face"
    assert predictions == {name: name[:2] if int(name[:2]) <= 25 else "unknown" for name in predictions}
    assert len(predictions) == 26


def test_missing_model_error_suggests_fetch_command(workspace):
    for experiment in [
        {"datasets": "synthetic", "methods": RESNET_METHOD},
        {"datasets": {"synthetic": ALIGNMENT}, "methods": "dcv"},
    ]:
        assert (
            "facelab fetch dlib-models"
            in workspace.run_experiment(experiment, "--data-dir", "empty", expected_status=2).stderr
        )


def test_fetch_discards_models_with_wrong_hash(workspace):
    models = {file.name: file.read_bytes() for file in (DATA_DIRECTORY / "models").glob("*.dat")}
    for directory in ["valid", "mismatched", "truncated"]:
        os.makedirs(f"site/{directory}")
    for name, content in models.items():
        compressed = bz2.compress(content, 1)
        Path(f"site/valid/{name}.bz2").write_bytes(compressed)
        Path(f"site/truncated/{name}.bz2").write_bytes(compressed[:500_000])
        Path(f"site/mismatched/{name}.bz2").write_bytes(bz2.compress(content[:1000]))
    server = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory="site")
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def fetch_models(directory, expected_status):
        url = f"http://127.0.0.1:{server.server_port}/{directory}"
        return workspace.run_facelab(
            "fetch", "dlib-models", "--url", url, "--data-dir", "data", expected_status=expected_status
        ).stderr

    for directory in ["mismatched", "truncated"]:
        assert "it was discarded" in fetch_models(directory, 2)
        assert os.listdir("data/models") == []
    fetch_models("valid", 0)
    assert {file.name: file.read_bytes() for file in Path("data/models").iterdir()} == models
    assert "Fetching" not in fetch_models("mismatched", 0)
    server.shutdown()


def test_dark_images_missing_eye_coordinates_and_dropped_classes(workspace):
    for file in (DATA_DIRECTORY / "imm").glob("0[12]-[12]*"):
        gray = np.array(Image.open(file).convert("L"))
        for directory, pixels in [("bytes", gray), ("dark", gray.astype(np.uint16) * 16)]:
            os.makedirs(f"{directory}/{file.name[:2]}", exist_ok=True)
            Image.fromarray(pixels).save(f"{directory}/{file.name[:2]}/{file.stem}.png")
    os.makedirs("dark/ghost")
    Image.fromarray(np.full((480, 640), 900, np.uint16)).save("dark/ghost/wall.png")
    for name in ["bytes", "dark"]:
        workspace.write_file(f"{name}.yaml", f"datasets: {{folder: {ALIGNMENT | {'path': name}}}}\nmethods: dcv")
        result = workspace.run_facelab("export", f"{name}.yaml", "--out", f"{name}-out")
    assert "and with them all of ghost" in result.stderr
    uint8_eyes, dark_eyes = (pd.read_csv(f"{name}-out/eyes.csv", index_col="file") for name in ["bytes", "dark"])
    assert (dark_eyes.dropna() - uint8_eyes).abs().to_numpy().max() <= 2

    workspace.run_experiment(
        {"datasets": {"folder": ALIGNMENT | {"path": "dark", "eyes": "dark-out/eyes.csv"}}, "methods": "dcv"},
        "--no-report",
    )
    assert set(workspace.read_table("results").n_test) == {2}
    workspace.run_experiment({"datasets": {"folder": {"path": "bytes"}}, "methods": RESNET_METHOD}, "--no-report")
    assert "look like whole photographs" in workspace.read_table("results").reason[0]
    workspace.run_facelab("train", "bytes.yaml", "--out", "model")
    assert "nearly black" in workspace.run_facelab("predict", "model", "dark/01", expected_status=2).stderr
