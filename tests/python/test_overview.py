"""The names, headings and significance markers of the overview table, and the overview figure's levels."""

from pathlib import Path

import pandas as pd
import pytest
from report_files import read_markdown_table

DATASET = {"synthetic": {"people": 12, "images": 8, "size": "32x32"}}


def run_overview(workspace, methods, report=None, *options, **sections):
    experiment = {"datasets": DATASET, "methods": methods, "report": {"figures": "overview", **(report or {})}}
    workspace.run_experiment({**experiment, **sections}, *options)
    return read_markdown_table("overview")


@pytest.mark.parametrize(
    ("methods", "expected"),
    [
        ([{"none": {"preprocess": ["hog"]}}], ["HOG"]),
        (["none", {"none": {"preprocess": ["hog"]}}, "lda"], ["No projection", "HOG", "LDA"]),
        (
            ["none", {"none": {"preprocess": ["equalize", {"median": {"size": [3, 5]}}, "standardize"]}}],
            ["No preprocessing", *(f"Equalization + median filter (size {size}) + standardization" for size in (3, 5))],
        ),
        ([{"none": {"classifier": name}} for name in ("svm", "nearest-mean")], ["SVM", "Nearest mean"]),
        (["eigenfaces", {"none": {"preprocess": ["eigenfaces"]}}], ["Eigenfaces", "Eigenfaces + No projection"]),
        ([{"lda": {"as": name}} for name in ("ours", "iLDA")], ["ours", "iLDA"]),
    ],
)
def test_pipelines_are_named_by_their_differences(workspace, methods, expected):
    assert [row for _, row, _ in run_overview(workspace, methods)] == expected
    assert pd.read_csv("out/figures/overview.csv").name[0] == expected[0]


def test_estimator_parameters_are_named_by_their_shortest_unique_path(workspace):
    workspace.write_file(
        "plugins/mine.py",
        """# facelab classifier: mine
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline

plugin = Pipeline([("pre", make_pipeline(PCA(9))), ("post", PCA(5)), ("knn", KNeighborsClassifier(1))])
""",
    )
    parameters = {"pre__pca__whiten": [True, False], "pre__pca__n_components": [8, 9], "post__n_components": 4}
    cells = run_overview(workspace, {"none": {"classifier": {"mine": parameters}}}, None, "--plugin-dir", "plugins")
    assert {row for _, row, _ in cells} == {
        f"Mine (pca n components {count}, {text})" for count in (8, 9) for text in ("whiten", "no whiten")
    }


def test_where_and_order_accept_the_released_phrases(workspace):
    report = {"where": {"noise": "no noise"}, "order": ["standardization + No projection"]}
    methods = ["none", {"none": {"preprocess": ["standardize"]}}]
    cells = run_overview(workspace, methods, report, noise=["none", {"gaussian": {"sigma": 0.1}}])
    assert [row for _, row, _ in cells] == ["Standardization", "No preprocessing"]


def test_markers_tell_better_from_worse_than_the_reference(workspace):
    methods = [{"lda": {"dimensions": dimensions, "as": f"d{dimensions}"}} for dimensions in (1, 2, 11)]
    report = {"reference": "d2", "measures": ["accuracy", "error"]}
    run_overview(workspace, [*methods, {"lda": {"dimensions": 2, "as": "same"}}], report)
    comparisons = workspace.read_table("comparisons").set_index("versus")
    assert list(comparisons.query("p_holm <= 0.05").accuracy_difference > 0) == [True, False]
    for name, better, worse in (("overview", "↑", "↓"), ("overview-error", "↓", "↑")):
        markers = {row: text.strip("*0123456789.± ") for (_, row, _), text in read_markdown_table(name).items()}
        assert markers == {"d1": worse, "d2": "", "d11": better, "same": ""}
        for file in (f"out/tables/{name}.md", "out/report.html"):
            assert f"Significantly better ({better}) or worse ({worse}) than d2" in Path(file).read_text()
    assert Path("out/tables/overview.tex").read_text().count(r"$\downarrow$") == 2


@pytest.mark.parametrize(
    "noise",
    [
        ["none", {"gaussian": {"sigma": 0.1}}],
        {"gaussian": {"sigma": [0, 0.1]}},
        ["none", {"gaussian": {"sigma": [0.1, 0.2]}}],
        ["none", {"imagenet-c": {"corruption": ["fog", "contrast", "pixelate", "brightness"], "severity": [1, 2]}}],
    ],
)
def test_clean_column_is_headed_clean(workspace, noise):
    run_overview(workspace, "dcv", noise=noise, protocol={"holdout": {"repeats": 2}})
    first_heading = Path("out/tables/overview.md").read_text().split("\n")[2].split(" | ")[1]
    assert first_heading == "Clean"


@pytest.mark.parametrize("table_levels", [[0.2], [0, 0.2]])
def test_levels_of_the_table_do_not_limit_the_figure(workspace, table_levels):
    levels = [0, 0.1, 0.2, 0.3]
    cells = run_overview(
        workspace, "dcv", {"where": {"noise_level": table_levels}}, noise={"gaussian": {"sigma": levels}}
    )
    assert len(cells) == len(table_levels)
    assert list(pd.read_csv("out/figures/overview.csv").x) == levels


def test_values_tuned_on_noise_are_given_for_each_level(workspace):
    method = {"lda": {"preprocess": [{"median": {"tune": {"size": [3, 5]}}}], "tune_on": "noisy"}}
    run_overview(workspace, method, noise={"salt-pepper": {"probability": [0, 0.6]}})
    expected = list(workspace.read_table("summary").chosen.str.extract(r"size=(\S+)")[0])
    assert len(set(expected)) == 2
    assert list(read_markdown_table("tuned-values").values()) == expected


def test_pairs_omit_skipped_methods_and_use_the_terms_of_matching(workspace):
    cells = run_overview(
        workspace,
        ["none", "cva"],
        {"figures": ["overview", "roc"]},
        protocol={"pairs": {"folds": 3, "pairs_per_fold": 40}},
        noise={"gaussian": {"sigma": [0, 0.1]}},
    )
    assert {row for _, row, _ in cells} == {"No projection"}
    assert "Skipped in every condition: CVA." in Path("out/tables/overview.md").read_text()
    [script] = Path("out/figures").glob("roc*.gp")
    assert "False match rate" in script.read_text()
    assert "The samples are clean." in script.with_suffix(".tex").read_text()
