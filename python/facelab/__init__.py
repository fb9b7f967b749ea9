"""Run facelab's experiments from Python, and write its plugins in Python. See docs/python.md."""

from ._objects import plugin
from ._parameters import Choice, Declined, Integer, Path, Real
from ._program import CellsFailed, Error, InputError
from ._runs import Run, list_runs, load, open, run

__all__ = [
    "CellsFailed",
    "Choice",
    "Declined",
    "Error",
    "InputError",
    "Integer",
    "Path",
    "Real",
    "Run",
    "list_runs",
    "load",
    "open",
    "plugin",
    "run",
]
