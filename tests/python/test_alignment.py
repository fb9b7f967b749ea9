"""`template: arcface`, the detector `yunet`, and the rules for several faces and none."""

import functools
import http.server
import io
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage
from skimage import transform

import facelab

DATA_DIRECTORY = Path(os.environ.get("FACELAB_DATA", "."))
needs_data = pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
ALIGNMENT = {"color": "rgb", "align": "112x112", "template": "arcface"}


@pytest.mark.parametrize(("width", "height"), [(112, 112), (96, 112), (140, 140)])
def test_arcface_matches_scikit_image(workspace, width, height):
    rng = np.random.default_rng(4)
    image = ndimage.gaussian_filter(rng.uniform(-600, 850, (150, 170, 3)), (2, 2, 0)).clip(0, 255).astype(np.uint8)
    rows, expected = [], []
    for index, (scale, angle) in enumerate([(0.6, 0.2), (1, -0.4), (1.5, 0), (0.9, 3)]):
        points = transform.SimilarityTransform(scale=scale, rotation=angle)(TEMPLATE - 56) + rng.normal(75, 2, (5, 2))
        similarity = transform.estimate_transform(
            "similarity", points, TEMPLATE * height / 112 + [(width - height) / 2, 0]
        )
        expected.append(
            transform.warp(image, similarity.inverse, output_shape=(height, width), order=1, preserve_range=True)
        )
        Path(f"faces/{index}").mkdir(parents=True)
        Image.fromarray(image).save(f"faces/{index}/a.png")
        rows.append([f"{index}/a.png", *points[[1, 0, 2, 4, 3] if index % 2 else slice(None)].ravel()])
    pd.DataFrame(rows).to_csv("landmarks.csv", header=False, index=False)
    settings = ALIGNMENT | {"align": f"{width}x{height}", "eyes": "landmarks.csv"}
    assert np.abs(facelab.load("folder", path="faces", **settings)[0] - np.array(expected)).max() < 0.55

    pd.DataFrame(rows).iloc[:, :5].to_csv("landmarks.csv", header=False, index=False)
    with pytest.raises(facelab.InputError, match="eleven columns are required for 'template: arcface'"):
        facelab.load("folder", path="faces", **settings)


def export_landmarks(workspace, **settings):
    """Returns the aligned images of `faces`, eyes.csv, and the warnings."""
    shutil.rmtree("export", ignore_errors=True)
    workspace.write_file(
        "e.yaml", f"datasets: {{folder: {ALIGNMENT | dict(path='faces', eyes='detect') | settings}}}\nmethods: none"
    )
    warnings = workspace.run_facelab("export", "e.yaml", "--out", "export").stderr
    landmarks = pd.read_csv("export/eyes.csv", index_col="file") if Path("export/eyes.csv").exists() else None
    return np.load("export/samples.npy"), landmarks, warnings


def copy_photographs(people):
    for person in people:
        Path(f"faces/{person}").mkdir(parents=True)
        for file in (DATA_DIRECTORY / "imm").glob(f"{person}-*"):
            shutil.copyfile(file, f"faces/{person}/{file.name}")


@needs_data
def test_yunet_finds_the_eyes_at_any_scale_and_its_export_reproduces_the_crops(workspace, onnx_plugins):
    copy_photographs(["01", "02"])
    annotated = pd.read_csv(DATA_DIRECTORY / "imm/eyes.csv", index_col="file")
    crops, landmarks, _ = export_landmarks(workspace)
    shutil.copy("export/eyes.csv", "landmarks.csv")
    assert np.array_equal(export_landmarks(workspace, eyes="landmarks.csv")[0], crops)
    expected = annotated.loc[[Path(name).name for name in landmarks.index]].to_numpy()
    for scale in (1, 0.3, 5):
        for name in landmarks.index:
            original = Image.open(DATA_DIRECTORY / "imm" / Path(name).name)
            original.resize((int(640 * scale), int(480 * scale))).save(f"faces/{name}", quality=95)
        errors = np.abs(export_landmarks(workspace)[1].to_numpy()[:, :4] / scale - expected)
        assert np.median(errors) < 6 and errors.max() < 20, scale  # The eyes are about 80 pixels apart.


@needs_data
def test_rules_for_several_faces_and_none(workspace, onnx_plugins):
    copy_photographs(["01", "02", "03", "04"])
    group = Image.new("RGB", (1200, 600), "white")
    face = Image.open(DATA_DIRECTORY / "imm/01-1m.jpg").crop((160, 40, 480, 480))
    group.paste(face, (0, 80))
    group.paste(face.resize((160, 220)), (520, 190))
    group.save("faces/01/group.png")
    landscape = np.random.default_rng(1).integers(0, 256, (224, 300, 3), np.uint8)
    Image.fromarray(landscape).save("faces/04/landscape.png")

    crops, landmarks, warnings = export_landmarks(workspace)
    assert len(crops) == 25 and landmarks.loc["04/landscape.png"].isna().all()
    assert (
        landmarks.nose_x["01/group.png"] < 320 and "the largest of several faces is used in: 01/group.png" in warnings
    )
    crops, landmarks, warnings = export_landmarks(workspace, multiple_faces="central", no_face="center-crop")
    assert len(crops) == len(landmarks) == 26 and 520 < landmarks.nose_x["01/group.png"] < 680
    assert np.abs(crops[-1] - landscape[:, 38:262].reshape(112, 2, 112, 2, 3).mean((1, 3))).max() <= 0.5

    rows = ["01/01-1m.jpg,01/group.png,1", "04/landscape.png,04/04-1m.jpg,1"]
    workspace.write_file("pairs.csv", "\n".join([*rows, "01-1m.jpg,02-1m.jpg,0", "03-1m.jpg,02-1m.jpg,0"]))
    dataset = ALIGNMENT | {"path": "faces", "eyes": "detect"}
    experiment = {"datasets": {"folder": dataset}, "protocol": {"pairs": {"path": "pairs.csv"}}, "methods": "none"}
    error = workspace.run_experiment(experiment, expected_status=2).stderr
    assert "pairs.csv:2: the dataset has no sample '04/landscape.png'" in error and "no_face: center-crop" in error
    dataset["no_face"] = "center-crop"
    workspace.run_experiment(experiment | {"report": {"figures": "roc"}})
    assert workspace.read_table("results")[["n_test", "n_no_face"]].to_numpy().tolist() == [[4, 1]]
    assert "no detected face are cropped at the center: 1 of 26" in Path("out/tables/overview.md").read_text()


@needs_data
def test_sface_model_identifies_color_photographs(workspace, onnx_plugins):
    copy_photographs([f"0{number}" for number in range(1, 8)])
    Path("door").mkdir()
    for file in [*Path("faces").rglob("*-[23]?.jpg"), *Path("faces/07").glob("*-[1456]?.jpg")]:
        file.rename(Path("door", file.name))
    Image.new("RGB", (200, 200)).save("door/empty.png")
    dataset = ALIGNMENT | {"path": "faces", "eyes": "detect"}
    workspace.write_file("e.yaml", f"datasets: {{folder: {dataset}}}\npreprocess: sface\nmethods: none")
    workspace.run_facelab("train", "e.yaml", "--out", "model")
    output = workspace.run_facelab("predict", "model", "door", "--max-distance", "1").stdout
    predictions = pd.read_csv(io.StringIO(output), dtype=str)
    expected = [{"07": "unknown", "em": "no face"}.get(name[5:7], name[5:7]) for name in predictions.file]
    assert len(predictions) == 19 and predictions["class"].tolist() == expected


@needs_data
def test_fetch_verifies_both_models(workspace, monkeypatch):
    shutil.copytree(
        DATA_DIRECTORY / "models", "mirror", copy_function=shutil.copyfile, ignore=shutil.ignore_patterns("*.dat")
    )
    Path("mirror").chmod(0o755)
    monkeypatch.setenv("no_proxy", "*")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=workspace.directory / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = ["fetch", "sface", "yunet", "--data-dir", "data", "--url", f"http://127.0.0.1:{server.server_port}"]
        [detector] = Path("mirror").glob("*yunet*.onnx")
        weights = detector.read_bytes()
        detector.write_bytes(weights[:-1])
        assert "its SHA-256 is not" in workspace.run_facelab(*command, expected_status=2).stderr
        assert [file.name for file in Path("data/models").iterdir()] == ["face_recognition_sface_2021dec.onnx"]
        detector.write_bytes(weights)
        result = workspace.run_facelab(*command)
        server.shutdown()
    assert result.stdout.count("checked") == 2 and result.stderr.count("Fetching") == 1
    assert Path("data/models", detector.name).read_bytes() == weights
