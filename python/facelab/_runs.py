"""Runs experiments, and reads their output directories."""

from __future__ import annotations

import os
import re
import tempfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._objects import ScriptWriter, format_yaml
from ._program import CellsFailed, InputError, format_options, run_command

if TYPE_CHECKING:  # Scripts import this package too, and must not require pandas.
    import pandas as pd

PathLike = str | os.PathLike[str]
AXES = ["dataset", "protocol", "noise", "preprocess", "method", "classifier"]
# The export that writes each optional table.
EXPORTS = {"predictions": "predictions", "pair_scores": "predictions", "splits": "splits"}
TEXT_COLUMNS = [
    *AXES,
    *(f"{axis}_settings" for axis in AXES),
    "name",
    "class",
    "predicted",
    "reason",
    "chosen",
    "first",
    "second",
]


def read_table(file: Path, text_columns: list[str] | None) -> pd.DataFrame:
    """Reads a CSV file. Columns not in `text_columns` are parsed by parse_column(); with None, all stay strings."""
    import pandas as pd

    frame = pd.read_csv(file, dtype=str, keep_default_na=False)
    for name in frame:
        # Removes the prefix that prevents formula injection in spreadsheets.
        frame[name] = frame[name].str.replace(r"^'(?=[\s']*[=+@-])", "", regex=True)
        if text_columns is not None and name not in text_columns:
            frame[name] = parse_column(frame[name])
    return frame


def parse_column(texts: pd.Series) -> pd.Series:
    """Converts `texts` to booleans or numbers if every value parses; otherwise returns it unchanged."""
    import pandas as pd

    if texts.isin(["true", "false"]).all():
        return texts == "true"
    try:
        floats = texts.mask(texts == "").astype(float)
    except ValueError:
        return texts
    return pd.to_numeric(texts) if texts.str.fullmatch(r"-?\d+").all() else floats


def add_swept_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Adds a column for each parameter that varies within one entry. If NAME is taken, the column is AXIS_NAME."""
    for axis in (axis for axis in AXES if f"{axis}_settings" in frame):
        texts = frame[f"{axis}_settings"]
        parsed = {
            text: dict(re.findall(r"([\w.-]+)=((?:\(.*?\)|.)*?)(?: (?=[\w.-]+=)|$)", text)) for text in texts.unique()
        }
        for name in dict.fromkeys(name for settings in parsed.values() for name in settings):
            values = texts.map({text: settings.get(name, "") for text, settings in parsed.items()})
            if (values.groupby(frame[axis]).nunique() > 1).any():
                frame[f"{axis}_{name}" if name in frame else name] = parse_column(values)
    return frame


def select_rows(frame: pd.DataFrame, keys: dict[str, Any]) -> pd.DataFrame:
    """Returns the rows of `frame` that have the value of each column in `keys`. Raises InputError if there is none."""
    if frame.empty:
        raise InputError("no cell has a score matrix. Under the protocol 'pairs', use table('pair_scores').")
    for name, value in keys.items():
        if name not in frame:
            raise InputError(f"'{name}' is not a column. Expected one of: {', '.join(frame.columns)}.")
        matches = (frame[name] == value) | (frame[name].astype(str) == str(value))
        if not matches.any():
            values = ", ".join(map(str, frame[name].unique()[:12]))
            raise InputError(f"no score matrix has {name}={value!r}. Expected one of: {values}.")
        frame = frame[matches]
    return frame


class Run:
    """The output directory of an experiment. docs/results.md describes each table."""

    def __init__(self, directory: PathLike, run: str | None = None, plugin_dir: Any = None) -> None:
        self.directory = Path(directory).absolute()
        self._report_options = format_options({"plugin_dir": plugin_dir})
        if run is None and self.directory.parent.name == "earlier" and not (self.directory / "store.sqlite").exists():
            self.directory, run = self.directory.parent.parent, self.directory.name
        self._store_directory = self.directory
        if run is not None:
            self._report_options.append(f"--run={run}")
            if run != list_runs(self.directory).index[0]:
                self.directory = self.directory / "earlier" / run
            if not (self.directory / "results.csv").exists():
                self._write_report([])
        if not (self.directory / "results.csv").exists():
            raise InputError(f"{directory}: there is no results.csv here. Specify the output directory of a run.")

    def _write_report(self, options: list[str]) -> None:
        arguments = ["report", str(self._store_directory), *self._report_options, *options]
        run_command(arguments, shows_progress=False, allows_failed_cells=True)

    def __repr__(self) -> str:
        return f"facelab.open({str(self.directory)!r})"

    def table(self, name: str) -> pd.DataFrame:
        """Reads the CSV file with the stem `name`. A missing file is first generated from the store, if possible."""
        import pandas as pd

        file = self.directory / f"{name}.csv"
        if not file.exists():
            self._write_report([f"--export={EXPORTS[name]}"] if name in EXPORTS else [])
        if not file.exists() and name == "comparisons":
            return pd.DataFrame()  # There is only one pipeline.
        return add_swept_columns(read_table(file, TEXT_COLUMNS))

    @cached_property
    def results(self) -> pd.DataFrame:
        return self.table("results")

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.table("summary")

    @cached_property
    def measures(self) -> pd.DataFrame:
        return self.table("measures")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return self.table("comparisons")

    @cached_property
    def _arrays(self) -> pd.DataFrame:
        if not (self.directory / "classes.csv").exists():
            self._write_report([])
        if not (self.directory / "classes.csv").exists():
            raise InputError(f"{self.directory} has no scores. Add report: {{export: [scores]}}, and run again.")
        return self.table("arrays")

    @cached_property
    def _predictions(self) -> pd.DataFrame:
        return self.table("predictions")

    def scores(self, *, verification: bool = False, **keys: Any) -> pd.DataFrame:
        """Returns the exported score matrix of one cell and repeat, with its folds concatenated.

        The columns are the classes. The index has each probe's name, and the rows are in the order of predictions.csv.

        Args:
            verification: Return the scores to which thresholds apply, and not those that rank the classes.
            keys: Values of columns of arrays.csv or of swept parameters, as in `method="lda", noise_level=0.1,
                repeat=2`. They must select one cell and one repeat.
        """
        import pandas as pd

        files = select_rows(self._arrays[self._arrays["array"] == "scores"], keys)
        key_names = list(files.columns[: files.columns.get_loc("fold")])
        if varying := [name for name in key_names if files[name].nunique(dropna=False) > 1]:
            values = "; ".join(f"{name}: {', '.join(map(str, files[name].unique()[:6]))}" for name in varying)
            raise InputError(f"several score matrices match. Select one by {values}.")
        paths = [self.directory / file for file in files["file"]]
        if verification:
            separate = [path.with_name(path.name.replace("-scores.npy", "-verification-scores.npy")) for path in paths]
            paths = [other if other.exists() else path for path, other in zip(paths, separate)]
        probes = self._predictions.merge(files[[*key_names, "fold"]])
        classes = self.table("classes").merge(files[["dataset", "dataset_settings"]].head(1))
        return pd.DataFrame(
            np.concatenate([np.load(path) for path in paths]), pd.Index(probes["name"]), pd.Index(classes["class"])
        )


def list_runs(directory: PathLike) -> pd.DataFrame:
    """Returns the `description`, `date` and `changes` of each run in an output directory, by ID, latest first."""
    import pandas as pd

    lines = run_command(["report", os.fspath(directory), "--list"], shows_progress=False).splitlines()
    rows = [re.findall(r"(\S+) +(.*?) *(?:(\d{4}-\S+ \S+ UTC).*?)?(?:Changes: (.*))?$", line)[0] for line in lines]
    return pd.DataFrame(rows, columns=["id", "description", "date", "changes"]).set_index("id")


def open(directory: PathLike, run: str | None = None, *, plugin_dir: PathLike | None = None) -> Run:
    """Opens an output directory: its latest run, or the one with the ID `run`, from list_runs().

    `plugin_dir` is needed for your own measures, if the run wrote no report.
    """
    return Run(directory, run, plugin_dir)


def run(
    experiment: PathLike | dict[str, Any],
    out: PathLike | None = None,
    *,
    report: bool = True,
    progress: bool = True,
    **options: Any,
) -> Run:
    """Runs an experiment file, or a dict of the same form, computing only the results that `out` lacks.

    In a dict, an estimator or a function is accepted wherever a plugin name is, including as the key of its
    parameters. `options` are those of `facelab run`, as in `threads=4` or `plugin_dir="mine"`.
    Raises InputError if the input is invalid, CellsFailed if a cell fails, and Error for any other failure.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        if isinstance(experiment, dict):
            file, stem = "-", "experiment"
            text = format_yaml(ScriptWriter(Path(temporary_directory)).convert(experiment))
        else:
            file, stem, text = os.path.abspath(experiment), Path(experiment).stem, ""
        directory = Path("results", stem) if out is None else Path(out)
        arguments = ["run", file, f"--out={directory}", f"--plugin-dir={temporary_directory}", *format_options(options)]
        try:
            run_command(arguments if report else [*arguments, "--no-report"], text, shows_progress=progress)
        except CellsFailed as error:
            error.run = Run(directory, plugin_dir=options.get("plugin_dir"))
            raise
    return Run(directory, plugin_dir=options.get("plugin_dir"))


def load(
    dataset: str, *, data_dir: PathLike | None = None, plugin_dir: PathLike | None = None, **parameters: Any
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Returns (samples, labels, attributes) of `dataset`, which names a card or a reader that takes `parameters`.

    `samples` has the shape (sample_count, height, width) for images, with a last axis of 3 under `color="rgb"`, or
    (sample_count, feature_count) for a table. Labels and attributes are strings.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        experiment = ScriptWriter(Path(temporary_directory)).convert(
            {"datasets": {dataset: parameters}, "methods": "none"}
        )
        options = format_options({"out": temporary_directory, "data_dir": data_dir, "plugin_dir": plugin_dir})
        run_command(["export", "-", *options], format_yaml(experiment))
        attributes = read_table(Path(temporary_directory, "samples.csv"), None)
        return (
            np.load(Path(temporary_directory, "samples.npy")),
            attributes.pop("class").to_numpy(dtype=str),
            attributes,
        )
