"""The noise imagenet-c, the occluder from a file, and the summaries over noises."""

import functools
import http.server
import io
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import color

DATA_DIRECTORY = Path(os.environ.get("FACELAB_DATA", "."))
needs_data = pytest.mark.skipif("FACELAB_DATA" not in os.environ, reason="FACELAB_DATA is not set")

# The mean RMSE of the package imagecorruptions (c959e65) on the middle 112x112 pixels of LFW's first 100 images, and
# its standard error: at severity 1, and then at severity 5.
REFERENCE_RMSE = {
    "gaussian_noise": (19.95, 0.03, 76.49, 0.12),
    "shot_noise": (21.12, 0.19, 79.63, 0.49),
    "impulse_noise": (24.45, 0.09, 73.35, 0.23),
    "defocus_blur": (7.23, 0.17, 20.25, 0.38),
    "glass_blur": (10.96, 0.21, 18.68, 0.36),
    "motion_blur": (13.40, 0.27, 33.07, 0.64),
    "zoom_blur": (14.82, 0.32, 25.59, 0.54),
    "snow": (46.75, 0.22, 104.64, 0.63),
    "frost": (62.43, 1.37, 83.95, 2.49),
    "fog": (43.23, 0.77, 55.58, 0.90),
    "brightness": (19.65, 0.12, 80.09, 1.08),
    "contrast": (28.84, 0.61, 45.66, 0.97),
    "elastic_transform": (11.06, 0.22, 21.68, 0.40),
    "pixelate": (5.25, 0.11, 11.56, 0.22),
    "jpeg_compression": (5.59, 0.06, 11.56, 0.09),
    "speckle_noise": (17.90, 0.27, 60.87, 0.78),
    "gaussian_blur": (3.81, 0.10, 19.91, 0.37),
    "spatter": (8.47, 0.18, 33.58, 0.80),
    "saturate": (28.35, 0.78, 63.93, 1.48),
}
SYNTHETIC = {"synthetic": {"people": 6}}


def make_images(height, width, is_color=True):
    """Returns four smooth images with a gray band and a black corner, where hue and saturation are undefined."""
    noise = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(4, height, width, 3)), (0, 2, 2, 0))
    images = np.clip(128 + 500 * noise, 0, 255).astype(np.uint8)
    images[:, :4] = images[:, :4, :, :1]
    images[:, :2, :5] = 0
    return images if is_color else images[..., 0]


def apply_noise(workspace, images, noise):
    """Returns the images after each setting of `noise`, as (setting_count, *images.shape)."""
    for index, image in enumerate(images):
        Path(f"faces/{index % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"faces/{index % 2}/{index:03}.tif")
    workspace.run_experiment(
        {
            "datasets": {"folder": {"path": "faces", "color": "rgb" if images.ndim == 4 else "gray"}},
            "protocol": "resubstitution",
            "noise": noise,
            "methods": "none",
            "report": {"export": "features", "figures": "pictures"},
        }
    )
    files = workspace.read_table("arrays").query("array == 'test_features'").file
    rows = np.stack([np.load(Path("out", file)) for file in files]).astype(np.float32)
    result = np.moveaxis(rows.reshape(len(files), len(images), -1, *images.shape[1:3]), 2, -1)
    order = np.argsort(np.argsort(np.arange(len(images)) % 2, kind="stable"))
    return result[:, order].reshape(-1, *images.shape)


def map_hsv(image, channel, gain, offset):
    hsv = color.rgb2hsv(image)
    hsv[..., channel] = np.minimum(1, gain * hsv[..., channel] + offset)
    return 255 * color.hsv2rgb(hsv)


def pixelate_image(image, scale):
    size = image.shape[1::-1]
    small = Image.fromarray(image).resize([int(scale * side) for side in size], Image.Resampling.BOX)
    return np.asarray(small.resize(size, Image.Resampling.NEAREST))


def compress_image(image, quality):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def average_zooms(image, factors):
    layers = [image]
    for factor in factors:
        axes = []
        for length in image.shape[:2]:
            count = np.ceil(length / factor)
            axes.append((length - count) // 2 + np.linspace(0, count - 1, round(count * factor))[:length])
        layers.append(ndimage.map_coordinates(1.0 * image, np.meshgrid(*axes, range(3), indexing="ij"), order=1))
    return np.mean(layers, axis=0)


def blur_with_disk(image, radius):
    y, x = np.ogrid[-radius - 1 : radius + 2, -radius - 1 : radius + 2]
    disk = ndimage.gaussian_filter(1.0 * (np.hypot(x, y) <= radius), 0.5, truncate=2, mode="constant")
    return ndimage.correlate(1.0 * image, disk[..., None] / disk.sum(), mode="mirror")


@pytest.mark.parametrize(
    ("corruption", "severity", "compute_expected"),
    [
        ("gaussian_blur", 3, lambda image: ndimage.gaussian_filter(1.0 * image, (3, 3, 0), mode="nearest")),
        ("defocus_blur", 3, lambda image: blur_with_disk(image, 6)),
        ("zoom_blur", 4, lambda image: average_zooms(image, np.arange(1, 1.25, 0.02))),
        ("contrast", 2, lambda image: 0.3 * image + 0.7 * image.mean(axis=(0, 1))),
        ("brightness", 3, lambda image: map_hsv(image, 2, 1, 0.3)),
        ("saturate", 1, lambda image: map_hsv(image, 1, 0.3, 0)),
        ("saturate", 4, lambda image: map_hsv(image, 1, 5, 0.1)),
        ("pixelate", 1, lambda image: pixelate_image(image, 0.6)),
        ("pixelate", 4, lambda image: pixelate_image(image, 0.3)),
        ("jpeg_compression", 3, lambda image: compress_image(image, 15)),
    ],
)
def test_deterministic_corruptions_match_scipy_and_pillow(workspace, corruption, severity, compute_expected):
    images = make_images(45, 38)
    [actual] = apply_noise(workspace, images, {"imagenet-c": {"corruption": corruption, "severity": severity}})
    errors = actual - np.floor(np.stack([compute_expected(image) for image in images]) + 1e-9)
    assert np.abs(errors).max() <= 1 and np.mean(errors != 0) < 0.01


@needs_data
def test_every_corruption_has_the_rmse_of_the_reference(workspace):
    files = sorted((DATA_DIRECTORY / "lfw/lfw-deepfunneled").glob("*/*.jpg"))[:100]
    images = np.stack([np.asarray(Image.open(file))[69:181, 69:181] for file in files])
    for name, reference in REFERENCE_RMSE.items():
        changes = apply_noise(workspace, images, {"imagenet-c": {"corruption": name, "severity": [1, 5]}}) - images
        rmse = np.sqrt(np.mean(changes**2, axis=(2, 3, 4))).mean(axis=1)
        expected, standard_errors = np.reshape(reference, (2, 2)).T
        assert np.all(np.abs(rmse - expected) <= 0.03 * expected + 3 * standard_errors), (name, rmse)


@pytest.mark.parametrize("size", [(32, 32), (33, 70)])
def test_gray_images_change_as_much_as_color_ones(workspace, size):
    gray = make_images(*size, is_color=False)
    names = [name for name in REFERENCE_RMSE if name not in ("frost", "saturate")]
    noise = {"imagenet-c": {"corruption": names, "severity": 4}}
    from_gray = apply_noise(workspace, gray, noise)
    from_color = apply_noise(workspace, np.repeat(gray[..., None], 3, axis=-1), noise)
    for name, actual, expected in zip(names, from_gray, from_color[..., 1], strict=True):
        assert np.std(actual - gray) == pytest.approx(np.std(expected - gray), rel=0.15), name


def test_default_grid_skips_missing_frost_and_small_images(workspace, monkeypatch):
    monkeypatch.setenv("FACELAB_DATA", str(workspace.directory))
    datasets = [{"synthetic": {"people": 3, "resize": size}} for size in ["32x32", "31x32"]]
    experiment = {"datasets": datasets, "noise": "imagenet-c", "protocol": {"holdout": {"repeats": 1}}}
    workspace.run_experiment(experiment | {"methods": "none", "report": {"figures": "pictures"}})
    results = workspace.read_table("results")
    assert len(results) == 2 * 75 and results.noise_level.tolist() == 30 * [1, 2, 3, 4, 5]
    skipped = results[:75].query("status != 'ok'")
    assert len(skipped) == 5 and skipped.reason.str.contains("facelab fetch frost").all()
    assert results[75:].reason.str.contains("images are 31x32").all()
    summary = workspace.read_table("corruption_summary")
    assert (summary.noises.tolist(), summary.noises_missing.tolist()) == ([14, 0], [1, 15])
    assert summary.mean_corruption_error[0] == pytest.approx(1 - results[:75].accuracy.mean())
    assert summary.mean_corruption_error.isna()[1] and summary.relative_corruption_error.isna().all()


@needs_data
def test_fetched_frost_replaces_the_skipped_cells(workspace, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("FACELAB_DATA", str(workspace.directory / "data"))
    noise = {"imagenet-c": {"corruption": ["frost", "fog"], "severity": 1}}
    experiment = {"datasets": SYNTHETIC, "noise": noise, "methods": "none"}
    workspace.run_experiment(experiment, "--no-report")
    assert set(workspace.read_table("results").status) == {"ok", "skipped"}
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=DATA_DIRECTORY / "frost")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        workspace.run_facelab("fetch", "frost", "--url", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    workspace.run_experiment(experiment, "--no-report")
    assert set(workspace.read_table("results").status) == {"ok"}


@pytest.mark.parametrize("is_color", [False, True])
def test_the_occluder_is_stretched_over_the_occluded_square(workspace, is_color):
    occluder = make_images(20, 20)[0] | 1
    Image.fromarray(occluder).resize((60, 40), Image.Resampling.NEAREST).save("occluder.png")
    images = np.zeros((4, 40, 40, 3) if is_color else (4, 40, 40), np.uint8)
    expected = occluder if is_color else occluder @ [0.299, 0.587, 0.114]
    for image in apply_noise(workspace, images, {"occlusion": {"area": 0.25, "image": "occluder.png"}})[0]:
        top, left = np.argwhere(image)[0, :2]
        assert np.count_nonzero(image) == expected.size
        assert image[top : top + 20, left : left + 20] == pytest.approx(expected, abs=1)


def test_summaries_match_pandas(workspace):
    noises = [
        {"gaussian": {"sigma": [0, 1.5, 0.2, 4]}},
        {"occlusion": {"area": [0.8, 1]}},
        {"jpeg": {"quality": [90, 100]}},
    ]
    report = {"reference": "lda", "figures": "pictures"}
    experiment = {"datasets": SYNTHETIC, "methods": ["none", "lda"], "report": report}
    workspace.run_experiment(experiment | {"noise": noises[:2]})
    cells = workspace.read_table("summary").assign(error=lambda table: 1 - table.accuracy_mean)
    clean = cells.query("noise_level == 0").set_index("method").error[["none", "lda"]]
    errors = cells.query("noise_level > 0").pivot_table("error", "noise", "method")[["none", "lda"]]
    summary = workspace.read_table("corruption_summary")
    assert summary.mean_corruption_error.tolist() == pytest.approx(errors.mean().tolist())
    assert summary.relative_corruption_error.tolist() == pytest.approx((errors.mean() - clean).tolist())
    assert summary.mce.tolist() == pytest.approx(errors.div(errors.lda, axis=0).mean().tolist())

    workspace.run_experiment(experiment | {"noise": noises})
    curves = workspace.read_table("robustness").set_index(["noise", "method"])
    for method in clean.index:
        curve = cells.query("noise == 'gaussian' and method == @method").sort_values("noise_level")
        level = curves.breaking_level["gaussian", method]
        assert np.interp(level, curve.noise_level, curve.error) == pytest.approx(clean[method] + 0.1)
        assert curves.breaking_note["occlusion", method] == "reached by the mildest level"
        assert curves.breaking_note["jpeg", method] == "not reached"


def test_breaking_level_of_jpeg_is_searched_from_the_highest_quality(workspace):
    labels = np.arange(40) % 2
    stripes = 6 * np.cos(np.pi * (np.arange(32) + 0.5) / 2)  # Low qualities quantize this frequency to zero.
    images = 128 + (2 * labels[:, None, None] - 1) * stripes + np.random.default_rng(1).normal(0, 2, (40, 32, 32))
    np.save("images.npy", images.astype(np.uint8))
    np.save("labels.npy", labels)
    dataset = {"npy": {"path": "images.npy", "labels": "labels.npy"}}
    noise = ["none", {"jpeg": {"quality": [1, 95, 100]}}]
    workspace.run_experiment(
        {"datasets": dataset, "noise": noise, "methods": "none", "report": {"figures": "pictures"}}
    )
    assert workspace.read_table("summary").accuracy_mean.tolist() == [1, 0.5, 1, 1]
    assert workspace.read_table("robustness").breaking_level.tolist() == pytest.approx([95 - 94 / 5])


def test_report_shows_every_corruption_and_severity(workspace, monkeypatch):
    monkeypatch.setenv("FACELAB_DATA", str(workspace.directory))
    report = {"reference": "lda", "figures": ["overview", "heat-maps", "pictures"]}
    experiment = {"datasets": SYNTHETIC, "protocol": {"holdout": {"repeats": 1}}, "methods": ["none", "lda"]}
    workspace.run_experiment(experiment | {"noise": ["none", "imagenet-c"], "report": report})
    cells = workspace.read_table("summary").query("noise == 'imagenet-c' and repeats_ok == 1")
    [heat_map] = Path("out/figures").glob("heat-map-accuracy-by-severity-and-corruption-*.csv")
    assert len(heat_map.read_text().splitlines()) == 1 + len(cells) == 1 + 2 * 70
    overview = Path("out/tables/overview.md").read_text()
    assert "Not shown" not in overview and "Severity<br>4" in overview and overview.count("| JPEG compression |") == 2
    with Image.open("out/figures/noise-sheet-pixels.png") as sheet:
        tiles = np.pad(sheet, [(0, 4), (0, 4)], constant_values=255).reshape(15, -1, 5, (sheet.width + 4) // 5)
    assert np.flatnonzero((tiles == 255).all(axis=(1, 2, 3))).tolist() == [8]  # Frost is skipped.
    table = Path("out/tables/corruption-errors.md").read_text().replace("*", "")
    fog = cells[cells.noise_settings.str.contains("fog")].groupby("method", sort=False).accuracy_mean.mean()
    [fog_row] = [line.split("|")[2:4] for line in table.splitlines() if line.startswith("| Fog |")]
    assert list(map(float, fog_row)) == pytest.approx((100 - 100 * fog).tolist(), abs=0.051)
    assert "| Frost | – | – |" in table and "only some of the 15 noises: 14 for" in table


def test_swept_sides_have_one_table_each_and_curves_name_their_corruption(workspace):
    swept = {"corruption": ["fog", "jpeg_compression"], "severity": [1, 3], "apply_to": ["test", "both"]}
    experiment = {"datasets": SYNTHETIC, "protocol": {"holdout": {"repeats": 1}}, "methods": "lda"}
    noises = [{"imagenet-c": swept}, {"occlusion": {"area": 0.2}}]
    workspace.run_experiment(experiment | {"noise": noises, "report": {"figures": "curves"}})
    test, both = (Path(f"out/tables/corruption-errors-{side}.md").read_text() for side in ["test", "both"])
    assert "| Occlusion" in test and "| Occlusion" not in both and "| ImageNet-C (fog) |" in both
    assert sum("ImageNet-C (JPEG compression)" in path.read_text() for path in Path("out/figures").glob("*.tex")) == 2
