"""Color, from the readers through noise, steps, scripts, exports, pictures and saved models."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import yaml
from PIL import Image
from scipy import ndimage

import facelab

LABELS = np.repeat(np.arange(3), 4)
RGB_DATASET = {"folder": {"path": "faces", "color": "rgb"}}


@pytest.fixture
def images(workspace):
    """Writes PNG files under `faces`, and returns them as (12, 20, 24, 3). The classes differ only in hue."""
    rng = np.random.default_rng(2)
    hues = np.array([[0, 0, 0], [59, -30, 0], [-59, 30, 0]])
    textures = ndimage.uniform_filter(rng.uniform(70, 180, (12, 20, 24, 3)), (0, 3, 3, 0))
    stack = (textures + hues[LABELS, None, None]).astype(np.uint8)
    for index, image in enumerate(stack):
        Path(f"faces/{LABELS[index]}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"faces/{LABELS[index]}/{index}.png")
    return stack


def compute_probes(workspace, **sections):
    """Returns the test samples after the noise and the steps of `sections`, as (12, feature_count)."""
    experiment = {"datasets": RGB_DATASET, "protocol": "resubstitution", "methods": "none"}
    Path("plugins").mkdir(exist_ok=True)
    report = {"export": "features", "figures": "pictures"}
    workspace.run_experiment(experiment | sections | {"report": report}, "--plugin-dir", "plugins")
    return workspace.read_array("test_features")


def to_images(rows, size=(20, 24)):
    return np.moveaxis(rows.reshape(len(rows), 3, *size), 1, -1)


@pytest.mark.parametrize("suffix", ["png", "ppm", "bmp", "tif", "jpg", "raw"])
def test_image_files_keep_their_color(workspace, images, suffix):
    names = [f"{label}_{index:02}.{suffix}" for index, label in enumerate(LABELS)]
    for name, image in zip(names, images):
        np.moveaxis(image, -1, 0).tofile(name) if suffix == "raw" else Image.fromarray(image).save(name)
    expected = [np.asarray(Image.open(name)) for name in names] if suffix == "jpg" else images
    parameters = {"path": ".", "pattern": f"{{class}}_*.{suffix}", "raw_size": "24x20"}
    assert np.array_equal(facelab.load("folder", color="rgb", **parameters)[0], expected)
    gray = facelab.load("folder", **parameters)[0]
    assert np.abs(gray - np.dot(expected, [0.299, 0.587, 0.114])).max() <= 0.501
    if suffix != "raw":
        workspace.write_file("list.txt", "".join(f"{name};{name[0]}\n" for name in names))
        assert np.array_equal(facelab.load("list", path="list.txt", color="rgb")[0], expected)


def test_arrays_and_scripts_keep_their_color(workspace, images):
    np.savez("last.npz", x=images, y=LABELS)
    np.savez("first.npz", x=np.moveaxis(images, -1, 1), y=LABELS)
    np.savez("flat.npz", x=images.reshape(12, -1), y=LABELS)
    scipy.io.savemat("stack.mat", {"x": np.moveaxis(images, 0, -1), "y": LABELS})
    pd.DataFrame(images.reshape(12, -1)).add_prefix("pixel").assign(label=LABELS).to_csv("rows.csv", index=False)
    workspace.write_file(
        "plugins/stack.py",
        "# facelab reader: stack\nimport numpy\ndef read():\n    return tuple(numpy.load('last.npz').values())",
    )
    for reader, parameters in [
        ("npy", {"path": "last.npz"}),
        ("npy", {"path": "first.npz"}),
        ("npy", {"path": "flat.npz", "size": "24x20"}),
        ("mat", {"path": "stack.mat"}),
        ("table", {"path": "rows.csv", "size": "24x20", "white": 255}),
        ("stack", {"plugin_dir": "plugins"}),
    ]:
        assert np.array_equal(facelab.load(reader, color="rgb", **parameters)[0], images), parameters


def test_reader_keeps_its_own_parameters_named_color_and_template(workspace):
    workspace.write_file(
        "plugins/mine.py",
        "# facelab reader: mine\ndef read(color='red', template='a'):\n"
        "    return [[1.5], [2], [4], [3]], 2 * [color, template]",
    )
    assert set(facelab.load("mine", plugin_dir="plugins", color="rgb", template="arcface")[1]) == {"rgb", "arcface"}


def test_geometry_applies_to_each_channel_and_gray_files_are_repeated(workspace, images):
    Image.fromarray(images[0, ..., 0]).save("faces/0/0.png")
    images[0] = images[0, ..., :1]
    loaded = facelab.load("folder", path="faces", color="rgb", crop="16x12+2+4", resize="8x6")[0]
    assert np.abs(loaded - images[:, 4:16, 2:18].reshape(12, 6, 2, 8, 2, 3).mean((2, 4))).max() <= 0.5


def test_check_and_run_say_when_they_convert_to_gray(workspace, images):
    def describe_dataset(parameters):
        experiment = {
            "datasets": {"folder": {"path": "faces"} | parameters},
            "protocol": "resubstitution",
            "methods": "none",
        }
        run_output = workspace.run_experiment(experiment, "--no-report").stderr.splitlines()[0]
        assert run_output.split(": ", 1)[1] in workspace.run_facelab("check", "e.yaml").stdout
        return run_output

    assert "color converted to gray ('color: rgb' keeps it)" in describe_dataset({})
    assert describe_dataset({"color": "rgb"}).endswith("12 RGB images of 24x20 in 3 classes")
    for path in Path("faces").rglob("*.png"):
        Image.open(path).convert("L").convert("RGB").save(path)
    assert "gray" not in describe_dataset({})


@pytest.mark.parametrize(
    "noise",
    ["salt-pepper", "random-pixels", "occlusion", "shift", "blur", "illumination", "low-resolution", "rotate-blur"],
)
def test_noise_treats_each_channel_as_it_treats_a_gray_image(workspace, images, noise):
    corrupted = to_images(compute_probes(workspace, noise=noise))
    assert not np.array_equal(corrupted, images)
    for channel in (0, 2):
        np.savez("plane.npz", x=images[..., channel], y=LABELS)
        expected = compute_probes(workspace, noise=noise, datasets={"npy": {"path": "plane.npz"}})
        assert np.array_equal(corrupted[..., channel].reshape(12, -1), expected)


def test_gaussian_noise_is_independent_and_jpeg_encodes_color(workspace, images):
    changes = (to_images(compute_probes(workspace, noise={"gaussian": {"sigma": 0.04}})) - images).reshape(-1, 3)
    assert np.cov(changes.T) / (0.04 * 255) ** 2 == pytest.approx(np.eye(3), abs=0.06)
    for image, corrupted in zip(images, to_images(compute_probes(workspace, noise={"jpeg": {"quality": 30}}))):
        Image.fromarray(image).save(encoded := io.BytesIO(), "JPEG", quality=30)
        assert np.array_equal(corrupted, Image.open(encoded))


def test_steps_filter_each_channel_and_convert(workspace, images):
    expected = ndimage.median_filter(images, (1, 3, 3, 1), mode="nearest")
    assert np.array_equal(to_images(compute_probes(workspace, preprocess="median")), expected)
    gray = compute_probes(workspace, preprocess="grayscale").reshape(12, 20, 24)
    assert np.abs(gray - images @ [0.299, 0.587, 0.114]).max() <= 0.501
    resized = to_images(compute_probes(workspace, preprocess={"resize": {"size": "12x10"}}), (10, 12))
    assert np.abs(resized - images.reshape(12, 10, 2, 12, 2, 3).mean((2, 4))).max() <= 0.5


def test_plugins_that_need_gray_images_are_skipped_without_grayscale(workspace, images):
    methods = ["2dpca", {"none": {"preprocess": "hog"}}, {"2dpca": {"preprocess": "grayscale"}}]
    methods.append({"none": {"preprocess": {"resize": {"tune": {"size": ["2x2", "6x5"]}}}}})
    workspace.run_experiment({"datasets": RGB_DATASET, "protocol": "resubstitution", "methods": methods})
    results = workspace.read_table("results")
    assert results.status.tolist() == ["skipped", "skipped", "ok", "ok"]
    assert all("add the step 'grayscale'" in reason for reason in results.reason[:2])


@pytest.mark.parametrize(
    ("kind", "code", "compute_expected"),
    [
        ("noise", "def corrupt(image):\n    return image.T[::-1].T", lambda x: x[:, :, ::-1]),
        ("noise", "accepts_color = True\ndef corrupt(image):\n    return image[..., ::-1]", lambda x: x[..., ::-1]),
        (
            "preprocessor",
            "accepts_color = True\ndef filter(image):\n    return image * [1, 2, 3]",
            lambda x: x * [1, 2, 3],
        ),
        (
            "preprocessor",
            "needs_images = accepts_color = True\ndef extract(X):\n    return X[:, ::-1].transpose(0, 3, 1, 2)",
            lambda x: x[:, ::-1],
        ),
        ("preprocessor", "def extract(X, shape):\n    return X.reshape(-1, *shape)[:, ::-1]", lambda x: x[..., ::-1]),
    ],
)
def test_scripts_receive_the_documented_shapes(workspace, images, kind, code, compute_expected):
    workspace.write_file("plugins/mine.py", f"# facelab {kind}: mine\n{code}")
    probes = compute_probes(workspace, **{"noise" if kind == "noise" else "preprocess": "mine"})
    assert np.array_equal(to_images(probes), compute_expected(images))


def test_octave_receives_color_images_in_its_own_order(workspace, images):
    workspace.write_file(
        "plugins/corner.m",
        "% facelab method: corner\nfunction plugin = corner()\n  plugin.needs_images = true;\n"
        "  plugin.accepts_color = true;\n  plugin.fit = @(X, y, options) @(Y) squeeze(Y(2, 5, :, :))';\nend\n",
    )
    assert np.array_equal(compute_probes(workspace, methods="corner"), images[:, 1, 4])


@pytest.mark.parametrize("method", ["none", {"eigenfaces": {"dimensions": 2}}])
def test_saved_models_and_pictures_keep_color(workspace, images, method):
    workspace.write_file("train.yaml", yaml.safe_dump({"datasets": RGB_DATASET, "methods": method}))
    workspace.run_facelab("train", "train.yaml", "--out", "model")
    predictions = pd.read_csv(io.StringIO(workspace.run_facelab("predict", "model", "faces").stdout))
    assert predictions["class"].tolist() == LABELS.tolist()
    assert predictions.score.to_numpy() == pytest.approx(0, abs=1e-3)

    noise = {"salt-pepper": {"probability": [0, 0.5]}}
    workspace.run_experiment({"datasets": RGB_DATASET, "protocol": "resubstitution", "methods": method, "noise": noise})
    [picture] = Path("out/pictures").glob("one-image-*")
    assert np.array_equal(np.asarray(Image.open(picture))[:, :24], images[0])
