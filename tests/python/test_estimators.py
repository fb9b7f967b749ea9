"""Estimators give the same results in facelab as when scikit-learn is called directly."""

import itertools
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest, chi2, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

import facelab
from facelab._checks import PluginContractError
from facelab._objects import ScriptWriter
from facelab._script import Script

TEXT_LABELS = ["s2", "s9", "s10"]  # In natural order. scikit-learn sorts s10 first.
GRID = {
    "datasets": {"table": {"path": "data.csv", "attributes": ["part"]}},
    "protocol": {"by-attribute": {"train": {"part": "train"}, "test": {"part": "test"}}},
    "report": {"export": "predictions"},
}


def load_script(implementation, kind):
    [stem] = ScriptWriter(Path.cwd()).convert(implementation, kind)
    return Script(Path(f"{stem}.py").absolute(), kind)


class GaussianTable:
    """Overlapping Gaussian classes in random order. The first half of the rows is for training."""

    def __init__(self, labels):
        rng = np.random.default_rng(3)
        self.labels = np.array(labels)
        indices = rng.permutation(np.arange(120) % len(labels))
        self.X = (rng.normal(size=(120, 6)) + 0.8 * np.eye(6)[indices]) * np.arange(1, 7) + 30
        self.y = self.labels[indices]
        self.y_train_encoded = indices[:60]
        self.X_train, self.X_test, self.y_train, self.y_test = self.X[:60], self.X[60:], self.y[:60], self.y[60:]
        frame = pd.DataFrame(self.X).add_prefix("f").assign(label=self.y, part=np.repeat(["train", "test"], 60))
        frame.to_csv("data.csv", index=False)

    def fit_reference(self, estimator):
        return clone(estimator).fit(self.X_train, self.y_train)

    def predict_reference(self, estimator):
        return [str(label) for label in self.fit_reference(estimator).predict(self.X_test)]

    def fit_script(self, implementation, kind="classifier", **settings):
        """Returns the model that the host would call, fitted in this process to avoid starting an interpreter."""
        script = implementation if isinstance(implementation, Script) else load_script(implementation, kind)
        request = {
            "seed": 1,
            "settings": settings,
            "width": 6,
            "height": 1,
            "channels": 1,
            "is_image": False,
            "white": 0,
        }
        request["class_names"] = [str(label) for label in self.labels]
        return script.fit(request, self.X_train, self.y_train_encoded)


def run_grid(output_directory="out", **sections):
    return facelab.run({**GRID, **sections}, output_directory, threads=1, report=False, progress=False)


def get_predictions(run, *columns):
    """Returns each cell's predicted classes in row order, keyed by the values of `columns`."""
    predictions = run.table("predictions").sort_values("index")
    cells = predictions[list(columns)].astype(str).agg(" ".join, axis=1)
    return {cell: list(rows.predicted) for cell, rows in predictions.groupby(cells)}


def test_sweep_cells_match_individual_runs_and_sklearn(workspace):
    table = GaussianTable(TEXT_LABELS)
    union = FeatureUnion([("pca", PCA(svd_solver="full")), ("best", make_pipeline(SelectKBest(k=1), MinMaxScaler()))])
    estimators = [("knn", make_pipeline(StandardScaler(), KNeighborsClassifier(1)))]
    pipeline = Pipeline([("pre", make_pipeline(StandardScaler(), union)), ("vote", VotingClassifier(estimators))])
    sweep = {
        "pre__featureunion__pca__n_components": [2, 5],
        "pre__standardscaler__with_std": [False, True],
        "vote__knn__kneighborsclassifier__n_neighbors": [1, 7],
    }
    workspace.write_file(
        "p/cell.py", f"# facelab classifier: cell\nimport pickle\nplugin = pickle.loads({pickle.dumps(pipeline)!r})"
    )

    def run_cells(classifiers, output_directory):
        experiment = {**GRID, "methods": "none", "classifiers": {"cell": classifiers}}
        run = facelab.run(experiment, output_directory, plugin_dir="p", threads=1, report=False, progress=False)
        return get_predictions(run, "classifier_settings")

    swept = run_cells(sweep, "sweep")
    assert len(swept) == len({tuple(predicted) for predicted in swept.values()}) == 8
    for index, values in enumerate(itertools.product(*sweep.values())):
        settings = dict(zip(sweep, values, strict=True))
        [(cell, individual)] = run_cells(settings, f"alone{index}").items()
        assert swept[cell] == individual == table.predict_reference(clone(pipeline).set_params(**settings)), cell


def test_class_weight_keys_are_dataset_labels(workspace):
    table = GaussianTable([1, 2, 10])
    weights = [{1: 8}, {10: 8, 2: 0.5}]
    run = run_grid(methods=[{SVC(kernel="linear"): {"class_weight": weights}}])
    assert get_predictions(run, "class_weight") == {
        str(weight): table.predict_reference(SVC(kernel="linear", class_weight=weight)) for weight in weights
    }


def test_binary_auc_uses_predict_proba_not_predict(workspace):
    class HighThresholdNB(GaussianNB):
        def predict(self, X):
            return self.classes_[(self.predict_proba(X)[:, 1] > 0.8).astype(int)]

    table = GaussianTable(["s9", "s10"])
    run = run_grid(methods=[HighThresholdNB()])
    probability = table.fit_reference(HighThresholdNB()).predict_proba(table.X_test)[:, 1]
    assert run.measures.auc_mean[0] == pytest.approx(roc_auc_score(table.y_test, probability), abs=1e-5)
    assert get_predictions(run, "method") == {"HighThresholdNB": table.predict_reference(HighThresholdNB())}


def test_n_jobs_and_memory_support_classes_defined_in_script(workspace):
    table = GaussianTable(TEXT_LABELS)
    workspace.write_file(
        "p/jobs.py",
        """# facelab method: jobs
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
class Identity(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None): return self
    def transform(self, X): return X
plugin = GridSearchCV(make_pipeline(Identity(), SVC()), {"svc__C": [10]}, cv=2, n_jobs=2)
""",
    )
    namespace = {"__name__": "__main__", **{item.__name__: item for item in (BaseEstimator, make_pipeline, SVC)}}
    exec(  # As in a notebook.
        """
class Identity(BaseEstimator):
    def fit(self, X, y=None): return self
    def transform(self, X): return X
def fit_cached(X, y):
    return make_pipeline(Identity(), SVC(C=10), memory="joblib").fit(X, y)
""",
        namespace,
    )
    cached = make_pipeline(namespace["Identity"](), SVC(C=10), memory="joblib")
    methods = ["jobs", cached, facelab.plugin(namespace["fit_cached"], scores=True)]
    run = facelab.run({**GRID, "methods": methods}, plugin_dir="p", threads=1, report=False)
    expected = table.predict_reference(SVC(C=10))
    index_fit_predictions = table.labels[
        SVC(C=10).fit(table.X_train, table.y_train_encoded).predict(table.X_test)
    ].tolist()
    assert get_predictions(run, "method") == {
        "jobs": expected,
        "Identity+SVC": expected,
        "fit_cached": index_fit_predictions,
    }


def test_pipelines_that_differ_only_in_nested_settings_are_distinct(workspace):
    table = GaussianTable(TEXT_LABELS)
    pipelines = {
        "SelectKBest+SVC selectkbest__k=1": make_pipeline(SelectKBest(k=1), SVC()),
        "SelectKBest+SVC selectkbest__k=2": make_pipeline(SelectKBest(f_classif, k=2), SVC()),
        "SelectKBest+SVC 2 selectkbest__k=2": make_pipeline(SelectKBest(chi2, k=2), SVC()),
    }
    run = run_grid(methods="none", classifiers=list(pipelines.values()))
    assert get_predictions(run, "classifier", "classifier_settings") == {
        cell: table.predict_reference(pipeline) for cell, pipeline in pipelines.items()
    }


RECORDING_SCRIPT = """# facelab method: record
def fit(X, y, class_names, value=None, pair=(0, 1), limit=float("inf")):
    with open("calls", "a") as file:
        print(repr(value), repr(pair), repr(limit), *class_names, file=file)
    return X.T
"""


def consume_recorded_calls():
    calls = set(Path("calls").read_text().splitlines())
    Path("calls").unlink()
    return calls


def test_parameter_types_are_preserved(workspace):
    GaussianTable(TEXT_LABELS)
    workspace.write_file("p/record.py", RECORDING_SCRIPT)
    workspace.run_experiment(
        f"""
datasets: {json.dumps(GRID["datasets"])}
protocol: {json.dumps(GRID["protocol"])}
methods:
  - record: {{value: [{{from: 0, to: 1, step: 0.5}}, {{from: 2, to: 3}}, .inf, -inf, null, [5, 3]]}}
  - record: {{value: 1.0}}  # The range has this cell too.
  - record: {{value: {{01: 1, it's: 2.0, b: [.inf, true]}}, pair: [[1, 2]], limit: [2, -.inf]}}
""",
        *("--plugin-dir", "p", "--no-report"),
    )
    assert len(workspace.read_table("results")) == 11
    mapping = {1: 1, "it's": 2.0, "b": [np.inf, True]}
    assert consume_recorded_calls() == {
        *(f"{value} (0, 1) inf s2 s9 s10" for value in [0.0, 0.5, 1.0, 2, 3, np.inf, -np.inf, None, [5, 3]]),
        *(f"{mapping} (1, 2) {limit} s2 s9 s10" for limit in [2.0, -np.inf]),
    }

    values = [(5,), (), np.inf, {"a": (1, None), 2: 1.0}]
    methods = (
        {"record": {"value": values}},
        {"record": {"value": (5, 3), "limit": (1, np.inf)}},  # For a number, a tuple can only be a sweep.
        {"record": {"tune": {"value": (7, 7.0)}, "pair": (2, 3)}},
    )
    facelab.run({**GRID, "methods": methods}, plugin_dir="p", report=False)
    assert consume_recorded_calls() == {
        *(f"{value} (0, 1) inf s2 s9 s10" for value in values),
        *(f"(5, 3) (0, 1) {limit} s2 s9 s10" for limit in [1.0, np.inf]),
        *(f"{value} (2, 3) inf s2 s9 s10" for value in [7, 7.0]),
    }


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (SVC, r"Write SVC\(\)"),
        (make_pipeline(StandardScaler, SVC()), r"StandardScaler\+SVC cannot be a method"),
        ({"lda": {"regularization": {1, 2}}}, "its type is set"),
        ({"lda": {"regularization": SVC()}}, "a plain value is expected"),
    ],
)
def test_invalid_object_raises_input_error(workspace, entry, message):
    with pytest.raises(facelab.InputError, match=message):
        run_grid(methods=[entry])


# Before Python 3.14, annotations are deferred only on request.
UNDEFINED_ANNOTATIONS = f"""{"from __future__ import annotations" if sys.version_info < (3, 14) else ""}
import numpy as np

def fit(X: Undefined, y: Undefined, count: Undefined = 6) -> Undefined:
    return np.eye(6, count)

class Identity:
    attribute: Undefined
    def __init__(self, unused: Undefined = None): ...
    def fit(self, X: Undefined, y): ...
    def transform(self, X): return X
"""


def test_deferred_annotations_are_not_evaluated(workspace):
    table = GaussianTable(TEXT_LABELS)
    notebook = {"__name__": "__main__"}
    exec(UNDEFINED_ANNOTATIONS, notebook)
    workspace.write_file("p/s.py", "# facelab method: s\n" + UNDEFINED_ANNOTATIONS)
    run = facelab.run({**GRID, "methods": ["s", notebook["fit"], notebook["Identity"]()]}, plugin_dir="p", report=False)
    assert list(get_predictions(run, "method").values()) == 3 * [table.predict_reference(KNeighborsClassifier(1))]


# The remaining tests call a script's model in this process.


def compute_scores(table, implementation, kind="classifier", **settings):
    """Returns the predicted labels and the verification scores of the test rows."""
    scores = table.fit_script(implementation, kind, **settings)(table.X_test)
    class_count = len(table.labels)
    return list(table.labels[scores[:, :class_count].argmax(axis=1)]), scores[:, -class_count:]


@pytest.mark.parametrize("labels", [TEXT_LABELS, [-1, 2, 10], [1.0, 2.0, 3.0], [False, True], ["0.5", "1.5"]])
def test_score_columns_follow_dataset_label_order(workspace, labels):
    table = GaussianTable(labels)
    estimator = LogisticRegression(class_weight={labels[1]: 5}, max_iter=5000)
    reference = table.fit_reference(estimator)
    predicted, scores = compute_scores(table, estimator)
    assert predicted == list(reference.predict(table.X_test))
    expected = reference.decision_function(table.X_test)
    expected = np.column_stack([-expected, expected]) if expected.ndim == 1 else expected
    assert np.allclose(scores, expected[:, [list(reference.classes_).index(label) for label in labels]])


def test_fit_function_can_fit_estimator_to_class_names(workspace):
    table = GaussianTable(TEXT_LABELS)
    predicted, _ = compute_scores(table, lambda X, y, class_names: GaussianNB().fit(X, class_names[y]))
    assert predicted == table.predict_reference(GaussianNB())


def test_refitting_shared_estimator_does_not_change_earlier_model(workspace):
    table = GaussianTable([0, 1, 2])
    shared_estimator = KNeighborsClassifier()

    def fit(X, y, k=1):
        return shared_estimator.set_params(n_neighbors=k).fit(X, y)

    script = load_script(fit, "classifier")
    first_model, _ = (table.fit_script(script, k=k) for k in (1, 15))
    expected = table.fit_reference(KNeighborsClassifier(1)).predict(table.X_test)
    assert list(first_model(table.X_test)[:, :3].argmax(axis=1)) == list(expected)


@pytest.mark.parametrize("labels", [TEXT_LABELS, [1, 2, 3], [-1, 0, 1]])
def test_labels_are_encoded_for_estimators_that_require_class_indices(workspace, labels):
    class RequiresIndices(GaussianNB):
        def fit(self, X, y):
            if list(np.unique(y)) != [0, 1, 2]:
                raise ValueError("y must have the values 0 to 2")
            return super().fit(X, y)

    class PredictsIndices:
        def fit(self, X, y):
            self.model = GaussianNB().fit(X, y)

        def predict(self, X):
            return self.model.predict_proba(X).argmax(axis=1)

    class PredictsLabels(PredictsIndices):
        def predict(self, X):
            return self.model.predict(X)

    table = GaussianTable(labels)
    expected = list(table.fit_reference(GaussianNB()).predict(table.X_test))
    for estimator in (RequiresIndices(), PredictsIndices(), PredictsLabels()):
        assert compute_scores(table, estimator)[0] == expected, estimator
    spreading = LabelSpreading(gamma=0.05)  # This estimator treats the label -1 as unlabeled.
    index_fit_predictions = clone(spreading).fit(table.X_train, table.y_train_encoded).predict(table.X_test)
    assert compute_scores(table, spreading)[0] == list(table.labels[index_fit_predictions])


def test_text_labels_are_encoded_for_regressor_and_binary_scorer(workspace):
    table = GaussianTable(["control", "tumor"])
    expected = PLSRegression().fit(table.X_train, table.y_train_encoded).transform(table.X_test)
    assert np.allclose(table.fit_script(PLSRegression(), "method")(table.X_test), expected)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [30, 3]}, scoring="f1", cv=2)
    reference = clone(search).fit(table.X_train, table.y_train_encoded)
    assert reference.best_index_ == 1
    assert compute_scores(table, search)[0] == list(table.labels[reference.predict(table.X_test)])


@pytest.mark.parametrize(
    ("labels", "estimator"),
    [
        ([1, 2], SVC(class_weight={0: 1, 1: 4})),
        (["case", "control"], make_pipeline(SVC(class_weight={0: 1, 1: 4}))),
        ([1, 2], DummyClassifier(strategy="constant", constant=0)),
    ],
)
def test_parameter_referring_to_unknown_label_raises_value_error(workspace, labels, estimator):
    with pytest.raises(ValueError, match="refers to the labels"):
        GaussianTable(labels).fit_script(estimator)


def test_ensembles_and_lsqr_lda_act_as_classifiers_when_listed_as_methods(workspace):
    table = GaussianTable(TEXT_LABELS)
    estimators = [("bayes", GaussianNB()), ("knn", KNeighborsClassifier())]
    for estimator in [
        VotingClassifier(estimators),
        StackingClassifier(estimators, cv=2),
        make_pipeline(StandardScaler(), StackingClassifier(estimators, cv=2)),
        GridSearchCV(VotingClassifier(estimators), {"voting": ["soft"]}, cv=2),
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    ]:
        assert load_script(estimator, "method").describe()["scores"], estimator
        assert compute_scores(table, estimator, "method")[0] == table.predict_reference(estimator), estimator
    with pytest.raises(PluginContractError, match="list it under 'classifiers'"):
        table.fit_script(LinearDiscriminantAnalysis(), "method", solver="lsqr")(table.X_test)


@pytest.mark.parametrize("class_count", [3, 4])
def test_wrapped_one_vs_one_svc_has_one_score_per_class(workspace, class_count):
    class Wrapper(BaseEstimator):
        def __init__(self, estimator):
            self.estimator = estimator

        def fit(self, X, y):
            self.model_ = clone(self.estimator).fit(X, y)
            self.classes_ = self.model_.classes_
            return self

        def predict(self, X):
            return self.model_.predict(X)

        def decision_function(self, X):
            return self.model_.decision_function(X)

    table = GaussianTable(range(class_count))
    ovo, ovr = (SVC(kernel="linear", C=0.1, decision_function_shape=shape) for shape in ("ovo", "ovr"))
    for wrap in [
        lambda svc: GridSearchCV(make_pipeline(StandardScaler(), svc), {"svc__C": [1]}, cv=2),
        lambda svc: make_pipeline(make_pipeline(svc)),
        lambda svc: BaggingClassifier(svc, n_estimators=2, random_state=0),
        lambda svc: StackingClassifier([("input", ovo)], svc, cv=2),  # Its input stays pairwise.
        Wrapper,
    ]:
        predicted, scores = compute_scores(table, wrap(ovo))
        reference = table.fit_reference(wrap(ovr))
        assert predicted == list(reference.predict(table.X_test))
        assert np.allclose(scores, reference.decision_function(table.X_test))


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(4), GaussianNB()])
def test_binary_score_difference_preserves_probability_ranks(workspace, estimator):
    table = GaussianTable([0, 1])
    table.X_test = (table.X_test - 30) * 8 + 30  # Makes the naive Bayes probabilities far smaller than 1e-16.
    probability = table.fit_reference(estimator).predict_proba(table.X_test)[:, 1]
    scores = compute_scores(table, estimator)[1]
    assert list(pd.Series(scores[:, 1] - scores[:, 0]).rank()) == list(pd.Series(probability).rank())
