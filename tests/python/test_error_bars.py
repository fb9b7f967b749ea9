"""Error bars, checked on the pixels of each rendered format."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

PIXELS_PER_POINT = 3  # The resolution of the PNG files.
PAGE_HEIGHT = 400  # Points reserved for each SVG figure in the screenshot.
CAP_OFFSET = 2.9  # The distance from the bar, in points: greater than a marker's radius, and within a cap.


def render_figures(scripts, suffix):
    if suffix == "png":
        return [Image.open(script.with_suffix(".png")) for script in scripts]
    program = "pdftoppm" if suffix == "pdf" else "chromium"
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    if suffix == "pdf":
        images = []
        for script, image in zip(scripts, render_figures(scripts, "png")):
            options = ["-png", "-singlefile", "-r", str(72 * 2 * PIXELS_PER_POINT)]
            subprocess.run([program, *options, script.with_suffix(".pdf"), "page"], check=True)
            page = Image.open("page.png")
            # gnuplot's PDF has a margin of half a point, which is PIXELS_PER_POINT pixels at this resolution.
            images.append(
                page.resize(
                    image.size,
                    box=(
                        PIXELS_PER_POINT,
                        PIXELS_PER_POINT,
                        page.width - PIXELS_PER_POINT,
                        page.height - PIXELS_PER_POINT,
                    ),
                )
            )
        return images
    Path("page.html").write_text(
        "".join(
            f"<img src='{script.with_suffix('.svg')}' style='position: absolute; left: 0; top: {i * PAGE_HEIGHT}px'>"
            for i, script in enumerate(scripts)
        )
    )
    options = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={Path('profile').absolute()}",
        f"--force-device-scale-factor={PIXELS_PER_POINT}",
        f"--window-size=600,{len(scripts) * PAGE_HEIGHT}",
        "--screenshot=page.png",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    subprocess.run([program, *options, "page.html"], check=True, capture_output=True, timeout=120)
    page, height = Image.open("page.png"), PIXELS_PER_POINT * PAGE_HEIGHT
    return [page.crop((0, i * height, page.width, (i + 1) * height)) for i in range(len(scripts))]


def iter_error_bars(script):
    """Yields each bar's center and its half-length vector, in points from the top left of a single panel."""
    text = script.read_text()
    left, right, top, bottom = (float(re.search(rf"{side}margin at screen .\((.*?)\)", text)[1]) for side in "lrtb")
    x_range, y_range = (np.array(re.search(rf"{axis}range \[(.*):(.*)\]", text).groups(), float) for axis in "xy")
    scales = np.array([(right - left) / np.diff(x_range)[0], (top - bottom) / np.diff(y_range)[0]])
    direction = np.array([1, 0] if "xerrorbars" in text else [0, 1])
    for point in pd.read_csv(script.with_suffix(".csv")).itertuples():
        center = [left, bottom] + scales * [point.x - x_range[0], point.y - y_range[0]]
        yield center, point.deviation * scales * direction


@pytest.mark.parametrize("suffix", ["pdf", "svg", "png"])
def test_short_error_bars_are_visible_in_every_figure_type(workspace, suffix):
    experiment = {
        "datasets": {"synthetic": {"people": 20, "images": 10, "size": "14x16"}},
        "protocol": {"holdout": {"train_per_class": 4, "repeats": 4}},
        "noise": [{"salt-pepper": {"probability": [0, 0.2, 0.6, 0.9]}}, "blur"],
        "methods": ["dcv", "cva"],
        "report": {"figures": ["curves", "by"], "by": "pose"},
    }
    workspace.run_experiment(experiment)
    scripts = sorted(Path("out/figures").glob("*.gp"))
    styles = {
        re.search(r"with (.)errorbars[^$]*(?:.*\n)*.* with (\w+) ls", script.read_text()).groups() for script in scripts
    }
    assert styles == {("y", "linespoints"), ("y", "points"), ("x", "points")}

    half_lengths = []
    for script, image in zip(scripts, render_figures(scripts, suffix)):
        # Data series are colored; the background, the grid and the axes are gray.
        is_colored = np.ptp(np.asarray(image.convert("RGB")), axis=2) > 40
        for center, half_vector in iter_error_bars(script):
            half_lengths.append(np.linalg.norm(half_vector))
            cap_vector = CAP_OFFSET * half_vector[::-1] / half_lengths[-1]
            bar_points = [center + fraction * half_vector for fraction in np.linspace(-1, 1, 21)]
            cap_points = [center + end * half_vector + side * cap_vector for end in (-1, 1) for side in (-1, 1)]
            for position in bar_points + cap_points:
                x, y = (PIXELS_PER_POINT * position).astype(int)
                assert is_colored[y - 1 : y + 2, x - 1 : x + 2].any(), (script.name, center, position)
    # The bars range from shorter than a marker to much longer.
    assert min(half_lengths) < 2 < 5 < max(half_lengths)
