"""Leakage between training and test samples, joins by name, missing labels, and limits on the grid size."""

import io
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import facelab

NEAREST_NEIGHBOR = KNeighborsClassifier(1)


def make_experiment(protocol="leave-one-out", reader="table", method="none", **parameters):
    return {
        "datasets": {reader: {"path": "t.csv", **parameters}},
        "protocol": protocol,
        "methods": [method],
        "report": {"export": ["splits"], "figures": ["scatter"]},
    }


def run_check(workspace, experiment, *options, expected_status=0):
    workspace.write_file("e.yaml", yaml.safe_dump(experiment))
    result = workspace.run_facelab("check", "e.yaml", *options, expected_status=expected_status)
    return result.stdout + result.stderr


def make_subjects(subject_count=12, rows_per_subject=4):
    """Returns (features, subjects, labels). The features identify the subject and are independent of the label."""
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(subject_count), rows_per_subject)
    x = rng.normal(size=(subject_count, 6))[subjects] + 0.05 * rng.normal(size=(len(subjects), 6))
    return pd.DataFrame(x.round(4)).add_prefix("g"), subjects, np.array(["a", "b"])[subjects % 2]


def count_shared_groups(workspace, groups):
    """Returns the number of groups that occur in both the training and the test set, summed over all splits."""
    splits = workspace.read_table("splits").assign(group=lambda rows: groups[rows["index"]])
    return int((splits.groupby(["protocol_settings", "repeat", "fold", "group"]).role.nunique() > 1).sum())


def write_arff(frame):
    header = "".join(f"@attribute {name} numeric\n" for name in frame.columns)
    Path("t.arff").write_text(f"@relation t\n{header}@data\n{frame.to_csv(index=False, header=False)}")


def test_features_that_equal_labels_by_chance_are_kept(workspace):
    x = np.random.default_rng(0).integers(0, 2, (12, 5000))
    y = np.arange(12) % 2
    assert (x == y[:, None]).all(0).any()
    pd.DataFrame(x).add_prefix("m").assign(label=y).to_csv("t.csv", index=False)
    np.testing.assert_array_equal(facelab.load("table", path="t.csv")[0], x)


@pytest.mark.parametrize("binary_count", [22, 23])
def test_label_encoding_feature_is_removed_at_bonferroni_level(workspace, binary_count):
    rng = np.random.default_rng(1)
    y = np.arange(12) % 2
    binary = np.stack([rng.permutation(12) < 5 for _ in range(binary_count)], 1)
    x = np.c_[rng.normal(size=(12, 500)), binary, y]
    np.savez("t.npz", x=x, y=y)
    is_significant = (binary_count + 1) * 2 / math.comb(12, 6) <= 0.05
    assert is_significant == (binary_count == 22)
    np.testing.assert_array_equal(facelab.load("npy", path="t.npz", size="none")[0], x[:, :-1] if is_significant else x)


@pytest.mark.parametrize("varies_within_person", [False, True])
def test_random_protocols_group_by_the_original_class(workspace, varies_within_person):
    x, subjects, y = make_subjects()
    y = np.tile(["a", "b"], 24) if varies_within_person else y
    x.assign(label=subjects, state=y).to_csv("t.csv", index=False)
    dataset = {"attributes": ["state"], "class_by": "state"}
    protocols = [{"holdout": {"train_per_class": 6}}, "holdout", "k-fold", "leave-one-out"]
    workspace.run_experiment(make_experiment(protocols, **dataset))
    assert count_shared_groups(workspace, subjects) == 0
    assert set(workspace.read_table("splits").group_by) == {"original_class"}
    expected = cross_val_score(NEAREST_NEIGHBOR, x, y, groups=subjects, cv=LeaveOneGroupOut()).mean()
    assert workspace.read_table("results").accuracy.iloc[-1] == pytest.approx(expected, abs=1e-6)
    assert "splits grouped by original_class (default)" in Path("out/report.html").read_text()

    workspace.run_experiment(make_experiment({"leave-one-out": {"group_by": "none"}}, **dataset))
    expected = cross_val_score(NEAREST_NEIGHBOR, x, y, cv=LeaveOneOut()).mean()
    assert workspace.read_table("results").accuracy[0] == pytest.approx(expected, abs=1e-6)
    assert "with no grouping" in Path("out/report.html").read_text()


def test_default_grouping_applies_to_tuning_and_intervals(workspace):
    x, subjects, y = make_subjects(subject_count=24)
    x.assign(label=subjects, state=y).to_csv("t.csv", index=False)
    method = {"eigenfaces": {"tune": {"dimensions": [1, 2, 4, 6]}}}
    dataset = {"attributes": ["state"], "class_by": "state"}
    protocols = [{"k-fold": {}}, {"k-fold": {"group_by": "original_class"}}]
    workspace.run_experiment(make_experiment(protocols, method=method, **dataset))
    results, intervals = workspace.read_table("results"), workspace.read_table("intervals")
    assert len(results[["chosen", "accuracy"]].drop_duplicates()) == 1
    assert len(intervals) == 2
    assert len(intervals[["low", "high"]].drop_duplicates()) == 1

    filters = {"train": {"original_class": list(range(16))}, "test": {"original_class": list(range(16, 24))}}
    workspace.run_experiment(make_experiment({"by-attribute": filters}, **dataset))
    assert set(workspace.read_table("splits").group_by) == {"original_class"}
    overlapping = make_experiment({"first": {"train_per_class": 6}}, **dataset)
    assert "share values of 'original_class'" in run_check(workspace, overlapping)


@pytest.mark.parametrize("dataset", [{"class_by": "class"}, {"class_by": "shot", "where": {"class": 0}}])
def test_no_default_grouping_if_each_class_has_one_group(workspace, dataset):
    x, subjects, _ = make_subjects()
    x.assign(label=subjects, shot=np.tile([1, 2], 24)).to_csv("t.csv", index=False)
    workspace.run_experiment(make_experiment(attributes=["shot"], **dataset))
    assert list(workspace.read_table("results").status) == ["ok"]
    assert workspace.read_table("splits").group_by.isna().all()


@pytest.mark.parametrize(
    ("reader", "name", "prefix"),
    [("table", "patient_id", ""), ("table", "id", ""), ("table", "SubjectID", "P"), ("arff", "donor", "")],
)
def test_identifier_column_becomes_attribute_and_default_group(workspace, reader, name, prefix):
    x, subjects, y = make_subjects()
    frame = x.assign(**{name: [f"{prefix}{10 * i + 10}" for i in subjects]}, label=subjects % 2)
    frame.to_csv("t.csv", index=False)
    write_arff(frame)
    path = "t.arff" if reader == "arff" else "t.csv"
    assert f"'{name}'" in workspace.run_experiment(make_experiment(reader=reader, path=path)).stderr
    expected = cross_val_score(NEAREST_NEIGHBOR, x, y, groups=subjects, cv=LeaveOneGroupOut()).mean()
    assert workspace.read_table("results").accuracy[0] == pytest.approx(expected, abs=1e-6)
    np.testing.assert_array_equal(facelab.load(reader, path=path)[0], x)
    if not prefix:
        assert facelab.load(reader, path=path, keep_features=[name])[0].shape[1] == 7

    workspace.write_file("e.yaml", yaml.safe_dump({"datasets": {reader: {"path": path}}, "methods": ["none"]}))
    workspace.run_facelab("train", "e.yaml", "--out", "m")
    x.to_csv("new.csv", index=False)
    for file in ("t.csv", "new.csv"):
        assert list(pd.read_csv(io.StringIO(workspace.run_facelab("predict", "m", file).stdout))["class"]) == list(
            frame.label
        )


@pytest.mark.parametrize("name", ["patient_idx", "PatientIDs", "Patient (ID)", "caseid", "case_no", "userid", "pid"])
def test_identifier_is_detected_with_name_variants_and_fractional_values(workspace, name):
    x, subjects, y = make_subjects()
    x.assign(**{name: 101.5 + subjects}, label=y).to_csv("t.csv", index=False)
    workspace.run_experiment(make_experiment({"k-fold": {}}))
    assert count_shared_groups(workspace, subjects) == 0

    # The default grouping is also read from the protocol's settings.
    workspace.read_table("splits").drop(columns="group_by").to_csv("splits.csv", index=False)
    expected = workspace.read_table("results").correct[0]
    workspace.run_experiment(make_experiment({"from-file": {"path": "splits.csv"}}))
    assert workspace.read_table("results").correct[0] == expected


def test_identifier_is_detected_in_unnamed_index_or_label_file(workspace):
    x, subjects, y = make_subjects()
    x.assign(label=y).set_index(100 + subjects).to_csv("t.csv")
    workspace.run_experiment(make_experiment({"k-fold": {}}))
    assert count_shared_groups(workspace, subjects) == 0

    x.to_csv("t.csv", index=False)
    pd.DataFrame({"patient_id": 100 + subjects, "class": y}).to_csv("y.csv", index=False)
    workspace.run_experiment(make_experiment({"k-fold": {}}, labels="y.csv"))
    assert count_shared_groups(workspace, subjects) == 0


def test_missing_identifier_is_rejected(workspace):
    x, subjects, y = make_subjects()
    x.assign(patient_id=[f"P{i}" for i in subjects[:-1]] + ["NA"], label=y).to_csv("t.csv", index=False)
    assert "'patient_id' is missing ('NA')" in run_check(workspace, make_experiment(), expected_status=2)
    workspace.run_experiment(make_experiment({"k-fold": {"group_by": "patient_id"}}))


def test_features_that_resemble_identifiers_are_kept(workspace):
    rng = np.random.default_rng(0)
    names = ["ID1", "ID2", "BID", "lipid", "fliD", "Id3", "patient_age", "sample_weight"]
    frame = pd.DataFrame(rng.integers(1, 9, (24, len(names))), columns=names)
    frame = frame.assign(patient=(np.arange(24) % 5 == 0) * 2, drain_id=rng.normal(size=24).round(3))
    frame.assign(label=np.arange(24) % 2).to_csv("t.csv", index=False)
    np.testing.assert_array_equal(facelab.load("table", path="t.csv")[0], frame)


def test_multiple_grouping_identifiers_require_group_by(workspace):
    x, subjects, y = make_subjects()
    x.assign(patient_id=subjects, site_id=subjects // 4 + 1, label=y).to_csv("t.csv", index=False)
    assert "'patient_id' and 'site_id'" in run_check(workspace, make_experiment(), expected_status=2)
    workspace.run_experiment(make_experiment({"k-fold": {"group_by": "patient_id"}}))
    assert count_shared_groups(workspace, subjects) == 0


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("table_format", "label_format"), [("X{}", "{}"), ("{}", "S{}"), ("{:04}", "{}")])
@pytest.mark.parametrize("first_number", [1, 101])
def test_unmatched_sample_names_are_not_paired_in_row_order(
    workspace, transposed, table_format, label_format, first_number
):
    x, _, y = make_subjects(rows_per_subject=1)
    numbers = np.arange(12) + first_number
    x.index = [table_format.format(number) for number in numbers]
    (x.T if transposed else x).to_csv("t.csv", index_label="gene" if transposed else "sample")
    labels = pd.DataFrame({"patient": [label_format.format(number) for number in numbers], "class": y})
    labels.sample(frac=1, random_state=0).to_csv("y.csv", index=False)
    assert "cannot be joined" in run_check(workspace, make_experiment(labels="y.csv"), expected_status=2)
    labels.to_csv("y.csv", index=False)
    samples, classes = facelab.load("table", path="t.csv", labels="y.csv")[:2]
    np.testing.assert_array_equal(samples, x)
    assert list(classes) == list(y)


def test_join_rejects_reordered_duplicate_sample_names(workspace):
    x, subjects, y = make_subjects()
    x.assign(patient=subjects + 1).to_csv("t.csv", index=False)
    labels = pd.DataFrame({"patient": subjects + 1, "visit": np.arange(48) % 4, "class": y})
    labels[::-1].to_csv("y.csv", index=False)
    assert "cannot be joined" in run_check(workspace, make_experiment(labels="y.csv"), expected_status=2)
    labels[::-4].drop(columns="visit").to_csv("y.csv", index=False)
    workspace.run_experiment(make_experiment("k-fold", labels="y.csv"))
    splits = workspace.read_table("splits")
    assert list(splits["class"]) == list(y[splits["index"]])
    assert count_shared_groups(workspace, subjects) == 0


@pytest.mark.parametrize("marker", ["#N/A", "#VALUE!", "NA", "?"])
def test_missing_value_marker_is_not_a_class(workspace, marker):
    x, _, y = make_subjects(rows_per_subject=1)
    labels = [marker if i in (3, 4) else label for i, label in enumerate(y)]
    pd.concat([pd.Series(labels, name="class"), x], axis=1).to_csv("t.csv", index=False)
    assert "sample 4, sample 5" in run_check(workspace, make_experiment(), expected_status=2)
    assert "10 samples of 6 features in 2 classes" in run_check(workspace, make_experiment(where={"class": ["a", "b"]}))
    assert "in 3 classes" in run_check(workspace, make_experiment(where={"class": ["a", "b", marker]}))


def test_numeric_labels_are_compared_by_value(workspace):
    x, subjects, _ = make_subjects(rows_per_subject=1)
    write_arff(x.assign(label=["0", "1", "0.0", "1e0", "-0", "1.00"] * 2))
    x.assign(label=["0", "1", "0.0", "1.00"] * 3).to_csv("t.csv", index=False)
    for reader, path in [("arff", "t.arff"), ("table", "t.csv")]:
        assert list(map(str, facelab.load(reader, path=path)[1])) == list(map(str, subjects % 2))
    x.assign(label=["+", "-", "inf"] * 4).to_csv("t.csv", index=False)
    assert "in 3 classes" in run_check(workspace, make_experiment())


def test_split_file_resolves_duplicate_names_by_index(workspace):
    x, subjects, y = make_subjects()
    x.assign(name=[f"p{i}" for i in subjects], label=y).to_csv("t.csv", index=False)
    workspace.run_experiment(make_experiment({"holdout": {"repeats": 2, "group_by": "none"}}))
    expected = workspace.read_table("splits")
    expected.to_csv("splits.csv", index=False)
    experiment = make_experiment({"from-file": {"path": "splits.csv"}})
    workspace.run_experiment(experiment)
    columns = ["repeat", "index", "role"]
    pd.testing.assert_frame_equal(workspace.read_table("splits")[columns], expected[columns])
    for ambiguous in (expected.drop(columns="index"), expected.assign(index=0)):
        ambiguous.to_csv("splits.csv", index=False)
        assert "4 samples are named" in run_check(workspace, experiment, expected_status=2)


def test_predict_rejects_reordered_duplicate_feature_names(workspace):
    x, _, y = make_subjects(rows_per_subject=1)
    genes = pd.DataFrame(x.to_numpy().T, index=["1-Mar", "a", "1-Mar", "b", "c", "d"]).add_prefix("s")
    genes.to_csv("t.csv", index_label="gene")
    pd.DataFrame({"sample": genes.columns, "class": y}).to_csv("y.csv", index=False)
    workspace.write_file("e.yaml", "datasets: {table: {path: t.csv, labels: y.csv}}\nmethods: none")
    workspace.run_facelab("train", "e.yaml", "--out", "m")
    genes[::-1].to_csv("new.csv", index_label="gene")
    assert "named '1-Mar'" in workspace.run_facelab("predict", "m", "new.csv", expected_status=2).stderr
    genes.set_axis(["1-Mar", "a", "1-Mar.1", "b", "c", "d"])[::-1].to_csv("new.csv", index_label="gene")
    for file in ("t.csv", "new.csv"):
        predictions = pd.read_csv(io.StringIO(workspace.run_facelab("predict", "m", file).stdout))
        assert list(predictions["class"]) == list(y)
        np.testing.assert_allclose(predictions.score, 0, atol=1e-6)


def test_predict_counts_skipped_files(workspace):
    rng = np.random.default_rng(0)
    for name in ["photos/a/1", "photos/a/2", "photos/b/1", "photos/b/2", "new/1"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (8, 8), dtype=np.uint8)).save(f"{name}.png")
    workspace.write_file("new/2.jp2", "unsupported")
    workspace.write_file("new/notes.txt", "text")
    workspace.write_file("e.yaml", "datasets: {folder: {path: photos}}\nmethods: none")
    workspace.run_facelab("train", "e.yaml", "--out", "m")
    result = workspace.run_facelab("predict", "m", "new")
    assert "skipped 2 files" in result.stderr
    assert "2.jp2" in result.stderr
    assert len(result.stdout.splitlines()) == 2


def make_range(count):
    return {"from": 1, "to": count}


TUNED_SVM = {"svm": {"tune": {"cost": make_range(400)}}}
LIMIT_CASES = {
    "two tune lists": (
        {"methods": [{"lda": {"tune": {"regularization": make_range(400)}, "classifier": TUNED_SVM}}]},
        "160000 candidates, which exceeds the limit of 100000",
    ),
    "sweep x tune list": (
        {"methods": [{"lda": {"dimensions": make_range(200), "tune": {"regularization": make_range(10000)}}}]},
        "settings, which exceeds the limit of 100000",
    ),
    "sizes x repeats": (
        {"protocol": {"holdout": {"repeats": 100000, "train_per_class": make_range(11)}}},
        "limit of 1000000 splits",
    ),
    "datasets x repeats": (
        {
            "datasets": {"gaussian": {"per_class": 20, "seed": make_range(11)}},
            "protocol": {"k-fold": {"repeats": 20000}},
        },
        "limit of 1000000 splits",
    ),
}


@pytest.mark.parametrize("case", LIMIT_CASES)
def test_oversized_cartesian_product_is_rejected(workspace, case):
    sections, message = LIMIT_CASES[case]
    experiment = {"datasets": {"gaussian": {"per_class": 20}}, "methods": ["lda"], **sections}
    assert message in run_check(workspace, experiment, "--memory", "4G", expected_status=2)


@pytest.mark.parametrize(
    "sections",
    [
        {"protocol": {"holdout": {"repeats": 100000}}},
        {"datasets": {"gaussian": {"per_class": 5000, "seed": make_range(100)}}},
    ],
)
def test_memory_limit_applies_before_splits_are_generated(workspace, sections):
    experiment = {"datasets": {"gaussian": {"per_class": 300}}, "methods": ["lda"], **sections}
    output = run_check(workspace, experiment, "--memory", "100M", expected_status=2)
    assert "their splits and the schedule exceed the memory limit" in output
