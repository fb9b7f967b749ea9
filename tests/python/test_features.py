"""Compares the gabor, hog and lbp preprocessors with scikit-image."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.feature import hog, local_binary_pattern
from skimage.filters import gabor


@pytest.fixture
def images():
    """Textures with constant regions and exactly diagonal gradients, which produce ties."""
    fields = gaussian_filter(np.random.default_rng(1).normal(size=(4, 45, 38)), (0, 1, 1))
    return np.clip(128 + 300 * fields, 0, 255).astype(np.uint8)


def extract_features(workspace, images, step):
    np.savez(workspace.directory / "x.npz", x=images, y=[0, 0, 1, 1])
    workspace.run_experiment(
        {
            "datasets": {"npy": {"path": "x.npz"}},
            "protocol": "resubstitution",
            "methods": {"none": {"preprocess": step}},
            "report": {"export": "features", "figures": "scatter"},
        }
    )
    return workspace.read_array("train_features")


@pytest.mark.parametrize(("bin_count", "cell_size", "block_size"), [(9, 8, 2), (8, 5, 3), (4, 3, 1)])
def test_hog_matches_skimage(workspace, images, bin_count, cell_size, block_size):
    actual = extract_features(
        workspace, images, {"hog": {"orientations": bin_count, "cell": cell_size, "block": block_size}}
    )
    expected = [hog(image, bin_count, (cell_size, cell_size), (block_size, block_size), "L2-Hys") for image in images]
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize(("neighbor_count", "radius", "grid_size"), [(8, 2, 7), (4, 1, 3), (12, 3, 2)])
def test_lbp_matches_skimage(workspace, neighbor_count, radius, grid_size):
    # scikit-image rounds the sampling coordinates to five decimals, so it breaks exact ties arbitrarily.
    # These images have no ties.
    images = np.random.default_rng(2).integers(0, 65536, size=(4, 45, 38), dtype=np.uint16)
    actual = extract_features(
        workspace, images, {"lbp": {"neighbors": neighbor_count, "radius": radius, "grid": grid_size}}
    )

    bits = np.arange(2**neighbor_count)[:, None] >> np.arange(neighbor_count) & 1
    is_uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    bin_by_code = np.where(is_uniform, np.cumsum(is_uniform) - 1, is_uniform.sum())
    for image, features in zip(images, actual):
        codes = local_binary_pattern(image, neighbor_count, radius).astype(int)[radius:-radius, radius:-radius]
        height, width = np.array(codes.shape) // grid_size
        cells = bin_by_code[codes[: height * grid_size, : width * grid_size]].reshape(
            grid_size, height, grid_size, width
        )
        cells = cells.swapaxes(1, 2).reshape(grid_size * grid_size, -1)
        expected = np.concatenate([np.bincount(cell, minlength=bin_by_code.max() + 1) for cell in cells])
        assert np.abs(features * height * width - expected).sum() <= 2 + 1e-9


@pytest.mark.parametrize(("scale_count", "direction_count", "normalize"), [(3, 8, False), (2, 3, True)])
def test_gabor_matches_skimage(workspace, images, scale_count, direction_count, normalize):
    settings = {
        "scales": scale_count,
        "directions": direction_count,
        "stride": 6,
        "normalize": normalize,
    }
    actual = extract_features(workspace, images, {"gabor": settings})[0].reshape(scale_count, direction_count, -1)
    for scale, direction in np.ndindex(scale_count, direction_count):
        sigma, angle = 4 * 2 ** (scale / 2), np.pi * direction / direction_count
        # The support of scikit-image's kernel depends on the angle. This n_stds keeps its radius at 3 sigma.
        radius_in_sigmas = (3 - 1e-9) / max(abs(np.cos(angle)), abs(np.sin(angle)))
        real_and_imaginary = gabor(
            images[0] / 1,
            1 / sigma,
            angle,
            sigma_x=sigma,
            sigma_y=sigma,
            n_stds=radius_in_sigmas,
            mode="mirror",
        )
        expected = np.hypot(*real_and_imaginary)[1::6, 0::6].ravel()
        if normalize:
            expected = (expected - expected.mean()) / expected.std()
        np.testing.assert_allclose(actual[scale, direction], expected, atol=2e-4)
