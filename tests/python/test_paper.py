"""Compares the overview, ranks and other publication tables and figures with pandas and SciPy."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from report_files import format_inputs, read_markdown_table, typeset_and_check
from scipy import stats

SYNTHETIC_PARAMETERS = {"people": 8, "images": 8, "size": "14x16"}
GRID = {
    "datasets": [{"synthetic": {**SYNTHETIC_PARAMETERS, "seed": seed, "as": f"set{seed}"}} for seed in (1, 2, 3, 4)],
    "protocol": {"holdout": {"train_per_class": [2, 4], "repeats": 3}},
    "noise": {"gaussian": {"sigma": [0, 0.1, 0.3]}},
    "methods": ["eigenfaces", "lda", "dcv", "cva"],
}


def parse_mean(text):
    return float(re.search(r"[\d.]+", text)[0])


def test_ranks_match_scipy(workspace):
    workspace.run_experiment({**GRID, "report": {"figures": "ranks"}})
    summary, ranks = workspace.read_table("summary"), workspace.read_table("ranks")
    assert len(ranks) == 4 * (6 + 1)
    for condition, actual in ranks.groupby("condition"):
        rows = summary if condition == "all" else summary.merge(actual[["train_per_class", "noise_level"]].head(1))
        means = rows.pivot_table("accuracy_mean", "dataset", "method")[actual.method].round(11)
        np.testing.assert_allclose(actual.mean_rank, means.rank(axis=1, ascending=False).mean())
        expected = stats.friedmanchisquare(*means.to_numpy().T)
        np.testing.assert_allclose(actual[["friedman_statistic", "p_value"]], [expected] * 4)
        np.testing.assert_allclose(
            actual.critical_difference, stats.studentized_range.ppf(0.95, 4, np.inf) * (20 / 48) ** 0.5, 1e-6
        )
    assert Path("out/figures/critical-difference.pdf").exists()


def test_variants_of_one_dataset_are_not_ranked_as_independent(workspace):
    workspace.run_experiment(
        {
            "datasets": {"synthetic": {**SYNTHETIC_PARAMETERS, "resize": ["7x8", "14x16"]}},
            "methods": ["lda", "cva", "crc"],
            "report": {"figures": "ranks"},
        }
    )
    assert not Path("out/ranks.csv").exists()


def test_overview_matches_summary_in_any_layout(workspace):
    workspace.run_experiment({**GRID, "report": {"figures": "overview"}})
    summary = (
        100
        * workspace.read_table("summary")
        .set_index(["dataset", "train_per_class", "noise_level", "method"])
        .accuracy_mean
    )
    cells = read_markdown_table("overview")
    assert len(cells) == 3 * 4 * 8
    for (block, method, column), text in cells.items():
        dataset, label, train_per_class = column.split("<br>")
        assert label == "Training images per person"
        level = 0 if block == "Clean" else float(block.split()[-1])
        assert parse_mean(text) == pytest.approx(
            summary[dataset[:4].lower(), int(train_per_class), level, method.lower()], abs=0.0501
        )

    layout = {
        "rows": ["noise_level"],
        "columns": ["method"],
        "panels": "method",
        "x": "train_per_class",
        "order": ["cva", "LDA", 0.3],
    }
    workspace.run_experiment(
        {**GRID, "report": {"figures": "overview", **layout, "where": {"dataset": "set2", "sigma": [0.3, 0]}}}
    )
    cells = read_markdown_table("overview")
    assert list(cells)[:3] == [("2 training images per person", "0.3", name) for name in ("CVA", "LDA", "Eigenfaces")]
    assert parse_mean(cells["4 training images per person", "Clean", "DCV"]) == pytest.approx(
        summary["set2", 4, 0, "dcv"], abs=0.0501
    )
    points = pd.read_csv("out/figures/overview.csv").query("panel == 'CVA, Gaussian noise 0.3'")
    np.testing.assert_allclose(points.y, summary["set2", :, 0.3, "cva"])

    areas = (
        100
        * workspace.read_table("robustness")
        .query("dataset == 'set3' and train_per_class == 4 and method == 'lda'")
        .area_under_curve
    )
    assert parse_mean(
        read_markdown_table("areas")["4 training images per person", "LDA", "set3 (synthetic)"]
    ) == pytest.approx(areas.item(), abs=0.0501)


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"columns": "train_per_clas"}, "Did you mean 'train_per_class'"),
        ({"rows": "method", "columns": "method"}, "more than once"),
        ({"best_over": "sigma"}, "a step, a method or a classifier"),
        ({"by": "posse"}, "Did you mean 'pose'"),
        ({"order": "pca"}, "neither an entry"),
        ({"where": {"train_per_class": 3}}, "matches no cell"),
    ],
)
def test_invalid_report_settings_are_rejected_before_computation(workspace, report, message):
    assert message in workspace.run_experiment({**GRID, "report": report}, expected_status=2).stderr
    assert not Path("out").exists()


def test_best_over_tuned_values_heat_map_and_timings_are_consistent(workspace):
    methods = [
        {"lda": {"dimensions": [1, 3, 7], "regularization": [0.1, 10]}},
        {"eigenfaces": {"tune": {"dimensions": [1, 20]}}},
    ]
    workspace.run_experiment(
        {
            "datasets": {"synthetic": SYNTHETIC_PARAMETERS},
            "methods": methods,
            "report": {"best_over": "dimensions", "figures": "heat-maps"},
        }
    )
    summary = workspace.read_table("summary")
    cells = {name: text for (_, name, _), text in read_markdown_table("overview").items()}
    best = summary[summary.method_settings.str.endswith("regularization=10")].nlargest(1, "accuracy_mean").iloc[0]
    assert parse_mean(cells["LDA (regularization 10)"]) == pytest.approx(100 * best.accuracy_mean, abs=0.0501)
    assert f"({best.dimensions_mean:.0f})" in cells["LDA (regularization 10)"]
    assert re.search("chosen on the test results.*tune", Path("out/tables/overview.tex").read_text())
    assert "[" not in cells["Eigenfaces"]
    assert read_markdown_table("tuned-values") == {("", "Eigenfaces: dimensions", "Synthetic faces"): "20"}
    assert summary.chosen.iloc[-1] == "dimensions=20 (10)"

    [heat_map] = Path("out/figures").glob("*.csv")
    assert sorted(pd.read_csv(heat_map).shade) == pytest.approx(sorted(100 * summary.accuracy_mean[:6]))
    timings = workspace.read_table("timings")
    np.testing.assert_allclose(
        timings.total_seconds, timings.train_seconds + timings.test_seconds + timings.shared_seconds, atol=3e-6
    )
    assert (timings.total_train_seconds > timings.train_seconds).all()


@pytest.mark.parametrize(
    "protocol", [{"holdout": {"repeats": 3}}, {"k-fold": {"folds": 2, "repeats": 2}}, "leave-one-out"]
)
def test_accuracy_by_attribute_matches_predictions(workspace, protocol):
    report = {"by": ["pose", "class"], "export": "predictions", "figures": "by"}
    workspace.run_experiment(
        {
            "datasets": {"synthetic": SYNTHETIC_PARAMETERS},
            "protocol": protocol,
            "methods": ["eigenfaces", "cva"],
            "report": report,
        }
    )
    predictions = workspace.read_table("predictions").eval("is_correct = predicted == `class`")
    for attribute, actual in workspace.read_table("accuracy_by").groupby("attribute"):
        expected = (
            predictions.groupby(["method", attribute, "repeat"]).is_correct.mean().groupby(["method", attribute]).mean()
        )
        np.testing.assert_allclose(actual.set_index(["method", "value"]).accuracy_mean.sort_index(), expected)
    assert len(list(Path("out/figures").glob("*.pdf"))) == 2


def test_wide_and_long_tables_fit_the_page(workspace):
    methods = [
        {"eigenfaces": {"dimensions": list(range(1, 15))}},
        {"lda": {"as": "a method with a very long name " * 3}},
    ]
    workspace.run_experiment(
        {
            **GRID,
            "methods": methods,
            "report": {"columns": ["dataset", "noise_level"], "by": "class", "figures": ["overview", "ranks"]},
        }
    )
    typeset_and_check(
        format_inputs(
            "out", "tables/overview", "tables/areas", "tables/times", "figures/overview", "figures/critical-difference"
        )
    )


def test_paper_experiment_typesets_without_edits(workspace):
    if not os.environ.get("FACELAB_DATA"):
        pytest.skip("FACELAB_DATA is not set")
    workspace.run_facelab("run", Path(__file__).parents[2] / "experiments/paper.yaml", "--out", "out")
    text = typeset_and_check(format_inputs("out", "methods", "tables/overview", "figures/overview"))
    assert r"\label{tab:paper:overview}" in Path("out/tables/overview.tex").read_text()
    for phrase in (
        "Extended Yale B",
        "Fisherfaces",
        "Fraction of corrupted pixels",
        "Training images per person",
        "Noise on the test images",
    ):
        assert phrase in text
    assert "train_per_class" not in text
    assert len(list(Path("out/figures").glob("*.pdf"))) <= 25
    assert (
        len(re.findall(r"\.(?: |$)", re.search("<p class=findings>(.*)</p>", Path("out/report.html").read_text())[1]))
        <= 5
    )


def test_noise_levels_are_ordered_within_each_noise(workspace):
    noise = [{"random-pixels": {"probability": [0.3, 0.4]}}, {"occlusion": {"area": [0.1, 0.2, 0.3]}}]
    workspace.run_experiment(
        {"datasets": "synthetic", "noise": noise, "methods": "dcv", "report": {"figures": "overview"}}
    )
    header = Path("out/tables/overview.md").read_text().split("\n")[2]
    assert [cell.strip()[-3:] for cell in header.split("|")[2:-1]] == ["0.3", "0.4", "0.1", "0.2", "0.3"]
