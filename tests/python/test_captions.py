"""Report captions, including their sample counts and tuned parameter values."""

import html
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from report_files import read_markdown_table

SYNTHETIC_PARAMETERS = {"people": 6, "images": 8, "size": "14x16"}
OVERVIEW_REPORT = {"figures": "overview"}


def read_captions():
    """Returns the captions of the overview table and figure in Markdown, LaTeX and HTML."""
    report_html = html.unescape(Path("out/report.html").read_text())
    return [
        Path("out/tables/overview.md").read_text().splitlines()[-1],
        *(read_latex_caption(name) for name in ("tables/overview", "figures/overview")),
        re.search(r"<p class=note>(.*) \(tables/overview.tex\)", report_html)[1],
        re.search(r"<figcaption>(.*) \(figures/overview.pdf\)", report_html)[1],
    ]


def read_latex_caption(name):
    return re.search(r"\\caption\{(.*)\}", Path(f"out/{name}.tex").read_text())[1]


def write_photographs(directory, seed=0):
    """Writes 4 subjects with 8 images each. Images 7 and 8 are duplicates of images 1 and 2."""
    rng = np.random.default_rng(seed)
    for person in "abcd":
        Path(directory, person).mkdir(parents=True)
        for image_number in range(1, 7):
            Image.fromarray(rng.integers(0, 256, (24, 24), np.uint8)).save(f"{directory}/{person}/{image_number}.png")
        for image_number in (1, 2):
            shutil.copy(f"{directory}/{person}/{image_number}.png", f"{directory}/{person}/{image_number + 6}.png")


def write_eye_coordinates(directory, no_face_files):
    """Writes DIRECTORY.csv, with empty coordinates for `no_face_files`, and returns the reader's parameters."""
    files = sorted(str(file.relative_to(directory)) for file in Path(directory).glob("*/*.png"))
    rows = [f"{file},,,," if file in no_face_files else f"{file},8,9,16,9" for file in files]
    Path(f"{directory}.csv").write_text("\n".join(["file,left_x,left_y,right_x,right_y", *rows]))
    return {"path": directory, "align": "10x12", "eyes": f"{directory}.csv"}


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        (["lda", "dcv"], "Classifier: nearest neighbor."),
        (["lda", "dcv", "cva"], "Classifier of LDA and DCV: nearest neighbor."),
        (
            [{"lda": {"classifier": {"nearest-neighbor": {"k": [1, 3]}}}}, "cva"],
            "Classifier of LDA: nearest neighbor.",
        ),
        (
            ["lda", {"dcv": {"as": "Mine", "classifier": "svm"}}],
            "Classifier of LDA: nearest neighbor. Classifier of Mine: SVM.",
        ),
        (["lda", {"dcv": {"classifier": "svm"}}], ""),  # The row labels show both classifiers.
        ([{"cva": {"preprocess": "standardize"}}], "Preprocessing: standardization."),
        (
            ["cva", {"crc": {"as": "Mine", "preprocess": "standardize"}}],
            "Preprocessing of CVA: none. Preprocessing of Mine: standardization.",
        ),
        (
            [{"cva": {"as": f"M{size}", "preprocess": {"median": {"size": size}}}} for size in (3, 5)],
            "Preprocessing of M3: median filter (size 3). Preprocessing of M5: median filter (size 5).",
        ),
    ],
)
def test_captions_attribute_each_component_to_the_methods_that_use_it(workspace, methods, expected):
    workspace.run_experiment(
        {"datasets": {"synthetic": SYNTHETIC_PARAMETERS}, "methods": methods, "report": OVERVIEW_REPORT}
    )
    for caption in read_captions():
        assert " ".join(re.findall(r"(?:Preprocessing|Classifier)[^.]*\.", caption)) == expected


def test_caption_names_method_selected_by_where(workspace):
    protocol = {"holdout": {"train_per_class": [2, 4], "repeats": 2}}
    report = {**OVERVIEW_REPORT, "rows": "train_per_class", "where": {"method": "dcv"}}
    workspace.run_experiment(
        {
            "datasets": {"synthetic": SYNTHETIC_PARAMETERS},
            "protocol": protocol,
            "methods": ["lda", "dcv"],
            "report": report,
        }
    )
    assert read_captions()[0].startswith("Accuracy (%) of DCV on")


def test_excluded_samples_are_counted_in_captions_and_csv_files(workspace):
    no_face_files = {"one": ["a/3.png", "b/4.png", "b/5.png"], "two": ["c/6.png"]}
    for seed, name in enumerate(no_face_files):
        write_photographs(name, seed)
    workspace.run_experiment(
        {
            "datasets": [
                {"folder": {**write_eye_coordinates(name, files), "as": name}} for name, files in no_face_files.items()
            ],
            "protocol": {"k-fold": {"folds": 3, "repeats": 2}},
            "noise": {"gaussian": {"sigma": [0, 0.1]}},
            "methods": ["lda", "cva"],
            "report": {"figures": ["overview", "ranks"], "by": "class", "export": "splits"},
        }
    )
    splits = workspace.read_table("splits")
    splits["image"] = splits["class"] + (splits.name.str[-5].astype(int) % 6).astype(str)
    key_columns = ["dataset", "repeat", "fold", "image"]
    duplicates = splits.query("role != 'train'").merge(splits.query("role == 'train'")[key_columns])
    duplicate_counts = duplicates.groupby("dataset").size()

    for name, group_columns in {
        "results": ["dataset", "repeat"],
        "accuracy_by": ["dataset", "class"],
        **dict.fromkeys(["summary", "measures", "intervals", "comparisons", "robustness"], ["dataset"]),
    }.items():
        table = workspace.read_table(name).rename(columns={"value": "class"})
        expected_counts = Counter(map(tuple, duplicates[group_columns].to_numpy()))
        assert list(table.n_test_unscored) == [
            expected_counts[tuple(key)] for key in table[group_columns].to_numpy()
        ], name
        assert list(table.n_no_face) == [len(no_face_files[dataset]) for dataset in table.dataset], name
    assert (
        workspace.read_table("ranks")[["n_test_unscored", "n_no_face"]].eq([duplicate_counts.sum(), 4]).all(axis=None)
    )

    for caption in [*read_captions(), read_latex_caption("figures/critical-difference")]:
        assert "no detected face are excluded: 3 of 32 in one and 1 of 32 in two." in caption
        assert (
            f"are not scored: {duplicate_counts.one} of {2 * 29} in one and {duplicate_counts.two} of {2 * 31} in two"
            in caption
        )
        assert "Classifier of LDA: nearest neighbor." in caption


@pytest.mark.parametrize(
    ("copies", "protocol", "expected", "unscored_count"),
    [
        ("skip", {"first": {"train_per_class": 3}}, "are not scored: 8 of 20", 8),
        ("skip", "leave-one-out", "are not scored: 16 of 32", 16),
        ("keep", {"first": {"train_per_class": 3}}, "are scored: 8 of 20", 0),
        ("keep", "resubstitution", None, 0),
    ],
)
def test_captions_state_whether_duplicates_are_scored(workspace, copies, protocol, expected, unscored_count):
    write_photographs("faces")
    datasets = {"folder": {"path": "faces", "copies": copies}}
    workspace.run_experiment({"datasets": datasets, "protocol": protocol, "methods": "cva", "report": OVERVIEW_REPORT})
    assert (
        workspace.read_table("results").n_test_unscored.item()
        == workspace.read_table("summary").n_test_unscored.item()
        == unscored_count
    )
    for caption in read_captions():
        assert expected in caption if expected else "duplicate" not in caption
        assert "no detected face" not in caption


def test_captions_count_unenrolled_probes(workspace):
    protocol = {"holdout": {"train_per_class": 3, "repeats": 2, "unknown_classes": 2}}
    workspace.run_experiment(
        {
            "datasets": {"synthetic": SYNTHETIC_PARAMETERS},
            "protocol": protocol,
            "methods": "cva",
            "report": OVERVIEW_REPORT,
        }
    )
    unenrolled_count, enrolled_count = workspace.read_table("results")[["n_test_unenrolled", "n_test"]].sum()
    for caption in read_captions():
        assert f"excluded from the accuracy: {unenrolled_count} of {unenrolled_count + enrolled_count}" in caption


@pytest.mark.parametrize("tuned_values", ["cells", "table"])
def test_each_tuned_parameter_is_counted_separately(workspace, tuned_values):
    classifier = {"nearest-neighbor": {"tune": {"k": [1, 3], "metric": ["euclidean", "cosine"]}}}
    step = {"eigenfaces": {"as": "my step", "tune": {"dimensions": [12, 16]}}}
    method = {"regularization": "ledoit-wolf", "tune": {"dimensions": [2, 3, 4, 5]}}
    workspace.run_experiment(
        {
            "datasets": {"synthetic": SYNTHETIC_PARAMETERS},
            "protocol": {"holdout": {"train_per_class": 5, "repeats": 15}},
            "methods": {"lda": {**method, "preprocess": [step], "classifier": classifier}},
            "report": {**OVERVIEW_REPORT, "tuned_values": tuned_values},
        }
    )
    tuned_names = ["my step.dimensions", "dimensions", "k", "metric"]
    pattern = " ".join(rf"{name}=(\S+)" for name in ["shrinkage", *tuned_names])
    shrinkages, *tuned_counts = (
        Counter(values) for _, values in workspace.read_table("results").chosen.str.extract(pattern).items()
    )
    assert len(shrinkages) == 15
    expected = {
        f"{name}={value} ({count})"
        for name, counts in zip(["shrinkage", *tuned_names], [shrinkages, *tuned_counts])
        for value, count in counts.items()
    }
    assert set(workspace.read_table("summary").chosen.item().split(" | ")) == expected

    text = Path("out/tables/overview.md").read_text()
    if tuned_values == "cells":
        values = re.search(r"\\\[(.*)\\\]", text)[1].split(", ")
        assert not Path("out/tables/tuned-values.md").exists()
    else:
        cells = read_markdown_table("tuned-values")
        assert [row for _, row, _ in cells] == [f"LDA: {name.replace('.', ' ')}" for name in tuned_names]
        values = cells.values()
        assert "[" not in text
    assert [counts[value] for counts, value in zip(tuned_counts, values, strict=True)] == [
        max(counts.values()) for counts in tuned_counts
    ]
    assert "shrinkage" not in text


def test_figure_caption_lists_methods_with_failed_repeats(workspace):
    workspace.write_file(
        "plugins/partial.py",
        """# facelab classifier: partial
from pathlib import Path
from sklearn.neighbors import KNeighborsClassifier

def fit(X, y):
    if not Path(MARKER).exists():
        Path(MARKER).touch()
        raise RuntimeError("the first fit fails")
    return KNeighborsClassifier(1).fit(X, y)
""".replace("MARKER", repr(str(workspace.directory / "marker"))),
    )
    methods = [{"lda": {"as": "Mine", "classifier": "partial"}}, "cva"]
    experiment = {"datasets": {"synthetic": SYNTHETIC_PARAMETERS}, "methods": methods, "report": OVERVIEW_REPORT}
    workspace.run_experiment(experiment, "--plugin-dir", "plugins", "--threads", 1, expected_status=1)
    assert list(workspace.read_table("summary").repeats_ok) == [9, 10]
    assert "Some repeats of Mine gave no result." in read_latex_caption("figures/overview")
