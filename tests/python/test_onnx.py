"""The step `onnx`, against ONNX Runtime's Python binding, on small graphs with random weights."""

import io
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

try:
    import onnx
    import onnxruntime
except ImportError:
    onnx = None

pytestmark = [
    pytest.mark.usefixtures("onnx_plugins"),
    pytest.mark.skipif(onnx is None, reason="ONNX Runtime's binding is missing; bench/environment onnx installs it"),
]
SAMPLE_COUNT, HEIGHT, WIDTH = 19, 8, 10  # More than one block, and no multiple of a batch size.
LABELS = np.arange(SAMPLE_COUNT) * 2 // SAMPLE_COUNT


@pytest.fixture
def images(workspace):
    stack = np.random.default_rng(1).integers(0, 256, (SAMPLE_COUNT, HEIGHT, WIDTH, 3), np.uint8)
    for index, image in enumerate(stack):
        Path(f"faces/{LABELS[index]}").mkdir(parents=True, exist_ok=True)
        Path(f"faces/{LABELS[index]}/{index}.ppm").write_bytes(b"P6 %d %d 255\n" % (WIDTH, HEIGHT) + image.tobytes())
    return stack


def save_graph(nodes, inputs, outputs, weights=None, **save_options):
    """Writes net.onnx. `inputs` and `outputs` map names to shapes."""
    declarations = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in tensors.items()]
        for tensors in (inputs, outputs)
    ]
    initializers = [onnx.numpy_helper.from_array(np.float32(array), name) for name, array in (weights or {}).items()]
    graph = onnx.helper.make_graph(nodes, "net", *declarations, initializers)
    model = onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 18)])
    onnx.save(model, "net.onnx", **save_options)


def save_network(batch="N", layout="NCHW", channels=3, size=(HEIGHT, WIDTH), seed=0, **save_options):
    """Writes a convolution and a ReLU, whose flattened feature maps depend on every axis's order."""
    make_node = onnx.helper.make_node
    nodes = [
        make_node("Transpose", ["pixels"], ["planes"], perm=[layout.index(axis) for axis in "NCHW"]),
        make_node("Conv", ["planes", "kernel"], ["maps"], strides=[2, 2]),
        make_node("Relu", ["maps"], ["active"]),
        make_node("Flatten", ["active"], ["embedding"]),
    ]
    lengths = dict(zip("NCHW", [batch, channels, *size]))
    kernel = np.random.default_rng(seed).normal(size=(4, channels, 3, 3))
    inputs = {"pixels": [lengths[axis] for axis in layout]}
    save_graph(nodes, inputs, {"embedding": [batch, None], "maps": None}, {"kernel": kernel}, **save_options)


def run_binding(images, layout="NCHW", batch=1, output="embedding"):
    """Returns the output for each of `images`, which are (n_samples, height, width, channels)."""
    session = onnxruntime.InferenceSession("net.onnx")
    tensors = np.float32(images).transpose(["NHWC".index(axis) for axis in layout])
    return np.array([session.run([output], {"pixels": np.stack(batch * [tensor])})[0][0].ravel() for tensor in tensors])


def normalize_rows(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def run_step(workspace, settings=None, dataset=None, steps=(), options=(), expected_status=0):
    step = {"onnx": {"model": "net.onnx", "mean": 127.5, "std": 127.5} | (settings or {})}
    experiment = {
        "datasets": {"folder": {"path": "faces"} | ({"color": "rgb"} if dataset is None else dataset)},
        "protocol": "resubstitution",
        "preprocess": [*steps, step],
        "methods": "none",
        "report": {"export": "features", "figures": "pictures"},
    }
    return workspace.run_experiment(experiment, *options, expected_status=expected_status)


def check_features(workspace, expected):
    assert workspace.read_array("test_features") == pytest.approx(expected, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("batch", ["N", 1, 5])
@pytest.mark.parametrize("size", [(HEIGHT, WIDTH), ("H", "W")])
def test_features_match_the_binding(workspace, images, layout, batch, size):
    save_network(batch, layout, size=size)
    assert "warning" not in run_step(workspace).stderr
    check_features(workspace, normalize_rows(run_binding(images / 127.5 - 1, layout, 3 if batch == "N" else batch)))


def test_settings_change_the_input_and_the_output(workspace, images):
    save_network()
    means, deviations = [10, 120, 200], [50, 60, 70]
    settings = {"mean": means, "std": deviations, "channel_order": "bgr", "flip": True, "normalize": False}
    run_step(workspace, settings | {"output": "maps"})
    inputs = (images[..., ::-1].astype(float) - means) / deviations
    check_features(workspace, run_binding(inputs, output="maps") + run_binding(inputs[:, :, ::-1], output="maps"))


def test_step_passes_check_plugin(workspace):
    save_network(channels=1)
    plugin = Path(shutil.which("facelab")).parents[1] / "lib/facelab/plugins/preprocessor/onnx.so"
    output = workspace.run_facelab("check-plugin", plugin, "--set", "model: net.onnx, mean: 128, std: 128").stdout
    assert "It conforms" in output


def test_images_are_resized_to_the_input_with_a_warning(workspace, images):
    save_network(size=(HEIGHT // 2, WIDTH // 2))
    assert "resizes the images from 10x8 to its input's 5x4" in run_step(workspace).stderr
    reduced = images.reshape(SAMPLE_COUNT, HEIGHT // 2, 2, WIDTH // 2, 2, 3).mean((2, 4))
    check_features(workspace, normalize_rows(run_binding(reduced / 127.5 - 1)))


def test_color_must_be_chosen_for_three_channels_and_removed_for_one(workspace, images):
    save_network()
    assert "Give the dataset 'color: rgb'" in run_step(workspace, dataset={}, expected_status=2).stderr
    run_step(workspace, dataset={"color": "gray"})
    workspace.run_facelab("export", "e.yaml", "--out", "gray")
    gray = np.load("gray/samples.npy")[..., None] / 127.5 - 1
    check_features(workspace, normalize_rows(run_binding(gray.repeat(3, -1))))
    run_step(workspace, dataset={}, steps=["grayscale"])
    check_features(workspace, normalize_rows(run_binding(gray.repeat(3, -1))))

    save_network(channels=1, layout="NHWC")
    assert "add the step 'grayscale'" in run_step(workspace, expected_status=2).stderr
    run_step(workspace, dataset={})
    check_features(workspace, normalize_rows(run_binding(gray, "NHWC")))


def test_unusable_models_and_settings_are_errors_before_any_work(workspace, images):
    def get_error(**settings):
        error = run_step(workspace, settings, expected_status=2).stderr
        assert "e.yaml:" in error and not Path("out").exists()
        return error

    assert "net.onnx" in get_error()
    workspace.write_file("net.onnx", "version https://git-lfs.github.com/spec/v1")
    assert "cannot load it" in get_error()
    for shape, description in [(["N", 512], "[?, 512]"), ([1, 4, 8, 10], "[1, 4, 8, 10]")]:
        save_graph([onnx.helper.make_node("Relu", ["x"], ["y"])], {"x": shape}, {"y": shape})
        assert f"the input 'x' of shape {description} is not a batch of images" in get_error()
    shape = [1, 3, 8, 10]
    save_graph([onnx.helper.make_node("Add", ["a", "b"], ["y"])], {"a": shape, "b": shape}, {"y": shape})
    assert "exactly one input; it has 'a' of shape [1, 3, 8, 10], 'b'" in get_error()
    save_network()
    assert "'std' must be a positive number" in get_error(std=0)
    assert "'mean' must be a number, or a list of one for each of three" in get_error(mean=[0, 127.5])
    assert "Multiply both by 255" in get_error(mean=0.5, std=0.5)
    assert "there is no output 'features'; it has 'embedding'" in get_error(output="features")


def test_graph_that_fails_at_this_size_names_its_input(workspace, images):
    nodes = [onnx.helper.make_node("Flatten", ["x"], ["row"]), onnx.helper.make_node("MatMul", ["row", "w"], ["y"])]
    save_graph(nodes, {"x": ["N", 3, "H", "W"]}, {"y": ["N", 2]}, {"w": np.ones((300, 2))})
    assert "fails on its input 'x' of shape [1, 3, 8, 10]" in run_step(workspace, expected_status=1).stderr


@pytest.mark.parametrize("is_external", [False, True])
def test_results_cache_and_models_are_keyed_by_the_weights(workspace, images, is_external):
    def save_weights(seed):
        Path("weights.bin").unlink(missing_ok=True)
        save_network(seed=seed, save_as_external_data=is_external, location="weights.bin", size_threshold=0)

    def read_cache():  # An entry stores its computation time, so recomputing it would change its bytes.
        return {path: path.read_bytes() for path in Path("cache").rglob("*") if path.is_file()}

    save_weights(1)
    run_step(workspace)
    cache = read_cache()
    assert len(cache) == SAMPLE_COUNT
    workspace.run_facelab("train", "e.yaml", "--out", "model")
    predictions = pd.read_csv(io.StringIO(workspace.run_facelab("predict", "model", "faces").stdout))
    assert predictions["class"].tolist() == LABELS.tolist()
    assert read_cache() == cache

    graph = Path("net.onnx").read_bytes()
    save_weights(2)
    assert (Path("net.onnx").read_bytes() == graph) == is_external
    run_step(workspace)
    check_features(workspace, normalize_rows(run_binding(images / 127.5 - 1)))
    assert "have changed" in workspace.run_facelab("predict", "model", "faces", expected_status=2).stderr


def test_the_manuals_script_gives_the_features_of_the_step(workspace, images, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/deep.md").read_text()
    workspace.write_file("plugins/net.py", manual.split("```python\n")[1].split("```")[0])
    monkeypatch.setenv("FACELAB_PYTHON", sys.executable)
    save_network(batch=1)
    for color in ("rgb", "gray"):
        run_step(workspace, {"normalize": False}, {"color": color})
        expected = workspace.read_array("test_features")
        experiment = {
            "datasets": {"folder": {"path": "faces", "color": color}},
            "protocol": "resubstitution",
            "preprocess": {"my-net": {"weights": "net.onnx"}},
            "methods": "none",
            "report": {"export": "features", "figures": "pictures"},
        }
        workspace.run_experiment(experiment, "--plugin-dir", "plugins")
        check_features(workspace, expected)
