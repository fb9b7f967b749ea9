"""The protocol `pairs`, against NumPy and scikit-learn."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import distance
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

IDENTITY_COUNT, SAMPLES_PER_IDENTITY = 24, 5
DATASET = {"folder": {"path": "faces"}}
DRAWN = {"pairs": {"folds": 4, "pairs_per_fold": 60}}
EXPORTS = {"export": ["predictions", "splits"], "figures": "roc"}


def write_pgm(name, pixels):
    Path("faces", name).parent.mkdir(parents=True, exist_ok=True)
    Path("faces", name).write_bytes(b"P5 14 10 255\n" + pixels.astype(np.uint8).tobytes())


@pytest.fixture
def images(workspace):
    """Writes images with LFW's names under `faces`, and returns the pixels of each name."""
    rng = np.random.default_rng(5)
    pixels_by_name = {}
    for identity in range(IDENTITY_COUNT):
        mean = rng.normal(128, 12, 140)
        for number in range(1, SAMPLES_PER_IDENTITY + 1):
            name = f"p{identity}/p{identity}_{number:04}.pgm"
            pixels_by_name[name] = np.clip(rng.normal(mean, 25), 1, 254).round()
            write_pgm(name, pixels_by_name[name])
    return pixels_by_name


def run_pairs(workspace, protocol=DRAWN, methods="none", options=(), expected_status=0, **sections):
    experiment = {"datasets": DATASET, "protocol": protocol, "methods": methods, "report": EXPORTS} | sections
    return workspace.run_experiment(experiment, *options, expected_status=expected_status)


def read_pairs():
    return pd.read_csv("out/pairs/1-folder-repeat1.csv")


def select_threshold(scores, labels):
    """Returns the lowest of the most accurate thresholds, by trying all."""
    values = np.unique(scores)
    candidates = np.array([-np.inf, *(values[1:] + values[:-1]) / 2, np.inf])
    return candidates[np.argmax([np.sum((scores >= candidate) == labels) for candidate in candidates])]


def test_unfitted_pipeline_matches_numpy(workspace, images):
    metrics = {
        "euclidean": distance.euclidean,
        "cosine": distance.cosine,
        "manhattan": distance.cityblock,
        "chi-square": lambda x, y: 2 * np.sum((x - y) ** 2 / (x + y)),
    }
    run_pairs(workspace, classifiers={"nearest-neighbor": {"metric": list(metrics)}})
    pairs = read_pairs()
    assert pairs.groupby(["fold", "label"]).size().tolist() == 8 * [30]
    exported_scores = workspace.read_table("pair_scores").score.to_numpy().reshape(len(metrics), -1)
    for index, compute_distance in enumerate(metrics.values()):
        scores = np.array([-compute_distance(images[a], images[b]) for a, b in zip(pairs["first"], pairs.second)])
        assert exported_scores[index] == pytest.approx(scores, rel=1e-12)
        accuracies = []
        for fold in range(1, 5):
            is_tested = pairs.fold == fold
            threshold = select_threshold(scores[~is_tested], pairs.label[~is_tested])
            accuracies.append(np.mean((scores[is_tested] >= threshold) == pairs.label[is_tested]))
        summary = workspace.read_table("summary").iloc[index]
        assert 0.6 < summary.accuracy_mean == pytest.approx(np.mean(accuracies))
        assert summary.accuracy_se == pytest.approx(np.std(accuracies, ddof=1) / 2)
        assert workspace.read_table("measures").auc_mean[index] == pytest.approx(roc_auc_score(pairs.label, scores))
    assert "standard error" in Path("out/tables/overview.md").read_text()


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ({"eigenfaces": {"dimensions": 20}}, "cosine"),
        ({"eigenfaces": {"dimensions": 20}}, "mahalanobis-cosine"),
        ({"none": {"preprocess": "z-score"}}, "cosine"),
    ],
)
def test_fitted_pipeline_matches_scikit_learn(workspace, images, method, metric):
    """There are fewer samples than pixels, so the host works in span coordinates."""
    run_pairs(workspace, methods=method, classifiers={"nearest-neighbor": {"metric": metric}})
    pairs = read_pairs()
    for fold, result in enumerate(workspace.read_table("folds").itertuples(), 1):
        next_fold = fold % 4 + 1
        training_pairs = pairs[~pairs.fold.isin([fold, next_fold])]
        training = np.array([images[name] for name in {*training_pairs["first"], *training_pairs.second}])
        if "none" in method:
            basis = np.diag(1 / training.std(0))
        else:
            pca = PCA(20, svd_solver="full").fit(training)
            basis = pca.components_.T / (np.sqrt(pca.explained_variance_) if metric != "cosine" else 1)
        features = {name: (pixels - training.mean(0)) @ basis for name, pixels in images.items()}
        scores = np.array([-distance.cosine(features[a], features[b]) for a, b in zip(pairs["first"], pairs.second)])
        threshold = select_threshold(scores[pairs.fold == next_fold], pairs.label[pairs.fold == next_fold])
        assert result.threshold == pytest.approx(threshold)
        assert result.accuracy == pytest.approx(((scores >= threshold) == pairs.label)[pairs.fold == fold].mean())


SPY_SCRIPT = """# facelab method: spy
import json, os
import numpy as np

def fit(X, y, class_names, count=30):
    with open(os.environ["SPY_LOG"], "a") as log:
        print(json.dumps({"classes": list(class_names), "samples": X.tolist()}), file=log)
    return np.linalg.svd(X - X.mean(0), full_matrices=False)[2][:count].T
"""


def test_no_image_or_label_of_the_test_fold_reaches_a_fitted_method_or_its_threshold(workspace, images, monkeypatch):
    run_pairs(workspace)
    pairs = read_pairs()
    tested_names = {*pairs[pairs.fold == 1]["first"], *pairs[pairs.fold == 1].second}
    # A test image also hides in a training fold, as an exact copy under another name.
    copy_name = pairs[pairs.fold == 3].second.iloc[0]
    write_pgm(copy_name, images[min(tested_names)])
    workspace.write_file("plugins/spy.py", SPY_SCRIPT)

    def run_first_fold(log_name):
        monkeypatch.setenv("SPY_LOG", str(workspace.directory / log_name))
        pairs.to_csv("pairs.csv", index=False)
        protocol = {"pairs": {"path": "pairs.csv", "test_folds": 1}}
        run_pairs(workspace, protocol, {"spy": {"tune": {"count": [2, 30, 10]}}}, ["--plugin-dir", "plugins"])
        return [json.loads(line) for line in Path(log_name).read_text().splitlines()], workspace.read_table("folds")

    fits, before = run_first_fold("first.log")
    assert len(fits) >= 3
    held_out_names = {*pairs[pairs.fold <= 2]["first"], *pairs[pairs.fold <= 2].second}
    for fit in fits:
        assert not set(fit["classes"]) & {name.split("/")[0] for name in held_out_names}
        assert not set(map(tuple, fit["samples"])) & {tuple(images[name]) for name in held_out_names}

    # Other pixels and opposite labels in the test fold change its accuracy, and nothing that precedes the test.
    for name in tested_names - {min(tested_names)}:
        write_pgm(name, 255 - images[name][::-1])
    pairs.loc[pairs.fold == 1, "label"] ^= 1
    later_fits, after = run_first_fold("second.log")
    assert all(fit == fits[0] for fit in later_fits)
    assert after[["threshold", "clean_threshold", "chosen"]].equals(before[["threshold", "clean_threshold", "chosen"]])
    assert after.accuracy[0] != before.accuracy[0]


def test_tune_selects_the_most_accurate_candidate_on_the_next_fold(workspace, images):
    candidates = [1, 40, 5]
    run_pairs(workspace, methods={"eigenfaces": {"tune": {"dimensions": candidates}}})
    pairs = read_pairs()
    for fold, chosen in enumerate(workspace.read_table("folds").chosen, 1):
        training_pairs = pairs[~pairs.fold.isin([fold, fold % 4 + 1])]
        pca = PCA().fit([images[name] for name in {*training_pairs["first"], *training_pairs.second}])
        validation = pairs[pairs.fold == fold % 4 + 1]
        differences = [images[a] - images[b] for a, b in zip(validation["first"], validation.second)]
        correct_counts = []
        for count in candidates:
            scores = -np.linalg.norm(differences @ pca.components_[:count].T, axis=1)
            correct_counts.append(np.sum((scores >= select_threshold(scores, validation.label)) == validation.label))
        assert chosen == f"dimensions={candidates[np.argmax(correct_counts)]}"


@pytest.mark.parametrize("apply_to", ["test", "train", "both"])
def test_noise_corrupts_the_sides_that_it_names_and_rates_use_the_clean_threshold(workspace, images, apply_to):
    run_pairs(workspace)
    pairs, clean = read_pairs(), workspace.read_table("pair_scores").score
    noise = {"gaussian": {"sigma": 0.05, "apply_to": apply_to}}
    run_pairs(workspace, noise=noise, report=EXPORTS | {"export": ["predictions", "features"]})
    arrays = workspace.read_table("arrays")
    sides = {}
    for side, column, corrupting_value in [("reference", "first", "train"), ("test", "second", "test")]:
        sides[side] = np.vstack([np.load(f"out/{file}") for file in arrays.file[arrays["array"] == f"{side}_features"]])
        changes = sides[side] - [images[name] for name in pairs[column]]
        assert changes.std() == pytest.approx(12.75 * (apply_to in (corrupting_value, "both")), rel=0.03)
    shared_name = (set(pairs["first"]) & set(pairs.second)).pop()
    as_reference, as_probe = (
        sides["reference"][pairs["first"] == shared_name],
        sides["test"][pairs.second == shared_name],
    )
    assert np.std(as_reference[0] - as_probe[0]) > 9

    scores = -np.linalg.norm(sides["reference"] - sides["test"], axis=1)
    assert workspace.read_table("pair_scores").score.to_numpy() == pytest.approx(scores)
    thresholds = {
        fold: select_threshold(clean[pairs.fold != fold], pairs.label[pairs.fold != fold]) for fold in range(1, 5)
    }
    is_match = scores >= pairs.fold.map(thresholds)
    [measures] = workspace.read_table("measures").itertuples()
    assert measures.fmr_mean == pytest.approx(is_match[pairs.label == 0].mean())
    assert 0.3 < measures.fnmr_mean == pytest.approx(1 - is_match[pairs.label == 1].mean())
    assert measures.accuracy_mean > 1 - (measures.fmr_mean + measures.fnmr_mean) / 2
    cosines = [1 - distance.cosine(images[name], probe) for name, probe in zip(pairs.second, sides["test"])]
    expected_cosine = np.nan if apply_to == "train" else np.mean(cosines)
    assert measures.embedding_cosine_mean == pytest.approx(expected_cosine, nan_ok=True)


def test_target_fmr_sets_the_clean_threshold_without_recomputing(workspace, images):
    run_pairs(workspace)
    assert "Computed 0 " in run_pairs(workspace, report=EXPORTS | {"target_fmr": 0.1}).stderr
    scores = workspace.read_table("pair_scores")
    for fold in workspace.read_table("folds").itertuples():
        impostors = scores.score[(scores.fold != fold.fold) & (scores.label == 0)]
        assert fold.clean_threshold == pytest.approx(np.sort(impostors)[-10], abs=1e-9)
    warnings = run_pairs(workspace, report=EXPORTS | {"target_fmr": 0.001, "measures": "fnmr"}).stderr
    assert "fewer than 1000 impostor pairs" in warnings
    [measures] = workspace.read_table("measures").itertuples()
    assert np.isnan(measures.fmr_mean) and "target_fmr" in measures.note


def test_test_folds_give_the_clean_results_of_a_full_run(workspace, images):
    methods, noise = ["none", {"eigenfaces": {"dimensions": 9}}], {"gaussian": {"sigma": [0, 0.02]}}
    run_pairs(workspace, methods=methods, noise=noise)
    full = workspace.read_table("folds").drop(columns="protocol_settings").query("fold == 2 or fold == 4")
    run_pairs(workspace, {"pairs": DRAWN["pairs"] | {"test_folds": [4, 2]}}, methods, noise=noise)
    assert workspace.read_table("folds").drop(columns="protocol_settings").equals(full.reset_index(drop=True))
    run_pairs(workspace, {"pairs": DRAWN["pairs"] | {"test_folds": 2}}, methods, noise=noise)
    columns = ["clean_threshold", "fmr", "fnmr"]
    assert (workspace.read_table("folds")[columns].to_numpy() == full.query("fold == 2")[columns].to_numpy()).all()


def test_shards_threads_and_resuming_give_the_same_bytes(workspace, images):
    def read_files(directory):
        return [
            Path(directory, f"{name}.csv").read_text() for name in ("results", "folds", "pair_scores", "comparisons")
        ]

    settings = {
        "protocol": {"pairs": DRAWN["pairs"] | {"repeats": 2}},
        "noise": ["none", {"salt-pepper": {"apply_to": ["test", "both"]}}],
    }
    methods = ["none", {"eigenfaces": {"tune": {"dimensions": [3, 9]}, "tune_on": "noisy"}}]
    run_pairs(workspace, methods=methods[1:], **settings)
    assert int(re.search(r"reused (\d+)", run_pairs(workspace, methods=methods, **settings).stderr)[1]) > 20
    for shard in ("1/2", "2/2"):
        workspace.run_facelab("run", "e.yaml", "--out", "sharded", "--shard", shard, "--threads", "1")
    workspace.run_facelab("merge", "sharded", "--out", "sharded")
    assert read_files("sharded") == read_files("out")


def test_repeats_of_a_file_without_noise_change_no_interval_or_test(workspace, images):
    run_pairs(workspace)
    read_pairs().to_csv("pairs.csv")
    results = []
    for repeats in (1, 7):
        run_pairs(workspace, {"pairs": {"path": "pairs.csv", "repeats": repeats}}, ["none", "eigenfaces"])
        results.append([*workspace.read_table("intervals").low, *workspace.read_table("comparisons").p_value])
    assert results[0] == pytest.approx(results[1])


def write_lfw_file(pairs, separator="\t"):
    lines = [["4", "30"]]
    for first, second, label, _ in pairs.itertuples(index=False):
        (name, number), (other_name, other_number) = (Path(path).stem.split("_") for path in (first, second))
        lines.append([name, str(int(number)), *([] if label else [other_name]), str(int(other_number))])
    Path("pairs.txt").write_text("".join(separator.join(line) + "\r\n" for line in lines))


def test_each_file_format_gives_the_results_of_the_drawn_pairs(workspace, images):
    def read_folds(path):
        run_pairs(workspace, {"pairs": {"path": path}} if path else DRAWN, ["none", "eigenfaces"])
        return workspace.read_table("folds")[["fold", "threshold", "accuracy"]].to_numpy()

    expected = read_folds(None)
    pairs = read_pairs()
    for separator in "\t ,":
        write_lfw_file(pairs, separator)
        assert (read_folds("pairs.txt") == expected).all()
    pairs.to_csv("plain.csv", header=False, index=False)
    pairs.sample(frac=1, random_state=1).iloc[:, ::-1].to_csv("shuffled.csv")
    spelled = pairs.assign(first="C:\\faces\\" + pairs["first"], label=pairs.label == 1, fold=pairs.fold - 1)
    spelled.set_axis(["img1", "img2", "Is same", "Fold"], axis=1).to_csv("spelled.csv", sep=";", index=False)
    pairs.iloc[:, [1, 0, 2, 3]].set_axis(["probe", "enrolled", "same", "fold"], axis=1).to_csv("named.csv")
    for path in ("plain.csv", "shuffled.csv", "spelled.csv", "named.csv"):
        assert (read_folds(path) == expected).all(), path


def test_bad_pairs_are_errors_that_name_the_line(workspace, images):
    def get_error(path, methods="none"):
        return run_pairs(workspace, {"pairs": {"path": path}}, methods, expected_status=2).stderr

    run_pairs(workspace)
    pairs = read_pairs()
    for column, value, message in [
        ("second", "p1/missing.pgm", "bad.csv:9: the dataset has no sample 'p1/missing.pgm'"),
        ("label", "maybe", "bad.csv:9: the label must be 1"),
        ("fold", "", "bad.csv:9: the fold is missing"),
    ]:
        pairs.astype(str).assign(**{column: pairs[column].astype(str).mask(pairs.index == 7, value)}).to_csv("bad.csv")
        assert message in get_error("bad.csv")

    pairs.assign(fold=pairs.fold.mask(pairs.index == 70, 1)).to_csv("crossed.csv")
    assert "crossed.csv:72: 'p" in get_error("crossed.csv", ["none", "lda"])
    pairs.drop(columns="fold").to_csv("unfolded.csv")
    assert "Add a column 'fold'" in get_error("unfolded.csv", "lda")
    for path in ("crossed.csv", "unfolded.csv"):
        run_pairs(workspace, {"pairs": {"path": path}})
        assert workspace.read_table("results").n_test[0] == 240

    pairs.assign(label=1 - pairs.label).to_csv("inverted.csv")
    assert "240 of 240 pairs contradict" in run_pairs(workspace, {"pairs": {"path": "inverted.csv"}}).stderr

    write_lfw_file(pairs)
    lines = Path("pairs.txt").read_text().splitlines()
    for changed_lines, message in [
        (lines[:4] + ["p0 1 6"] + lines[5:], "bad.txt:5: the dataset has no image 6 of 'p0'"),
        (lines[:4] + lines[5:], "bad.txt:31: expected a genuine pair"),
        (lines[:-1], "bad.txt:240: the file ends after 239 of the 240 pairs"),
        (lines + lines[1:2], "bad.txt:242: line 1 declares only 240 pairs"),
    ]:
        workspace.write_file("bad.txt", "\n".join(changed_lines))
        assert message in get_error("bad.txt")


def test_pipelines_that_cannot_score_pairs_are_skipped(workspace, images):
    workspace.write_file("plugins/same.py", "# facelab method: same\ninvariant = True\nfit = lambda X, y: lambda Y: Y")
    run_pairs(workspace, methods=["cva", {"lda": {"classifier": "svm"}}, "same"], options=["--plugin-dir", "plugins"])
    results = workspace.read_table("results")
    assert set(results.status) == {"skipped"}
    for reason, expected in zip(
        results.reason, ["only scores enrolled", "svm cannot compare", "keeps all coordinates"]
    ):
        assert expected in reason
    run_pairs(workspace, {"pairs": {"folds": 2}}, ["none", "lda"], report={})
    assert workspace.read_table("results").status.tolist() == ["ok", "skipped"]
    assert "three folds" in workspace.read_table("results").reason[1]
    error = run_pairs(workspace, "holdout", report={"measures": "fmr"}, expected_status=2).stderr
    assert "'fmr' is defined only under the protocol 'pairs'" in error


def test_every_method_that_gives_features_runs_with_an_identification_protocol(workspace):
    methods = "none eigenfaces fisherfaces lda direct-lda null-space-lda pca-null dcv kernel-pca kernel-fisher "
    methods += "kernel-dcv lpp 2dpca lbph sirface saveface sir-ii directional-regression third-moment"
    workspace.run_experiment(
        {
            "datasets": {"synthetic": {"resize": "20x24"}},
            "protocol": [{"holdout": {"repeats": 1}}, {"pairs": {"folds": 5}}],
            "methods": [
                *methods.split(),
                {"2dpca": {"as": "yang", "classifier": {"nearest-neighbor": {"metric": "yang"}}}},
            ],
            "report": {"figures": ["roc", "pictures"], "by": "index"},
        }
    )
    results = workspace.read_table("results").query("protocol == 'pairs'")
    assert set(results.status) == {"ok"}, results.reason.dropna().tolist()
    assert results.accuracy.max() > 0.7
    assert list(Path("out/pictures").glob("worst-false-*"))
