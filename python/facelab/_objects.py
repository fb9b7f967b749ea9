"""Converts the estimators and functions in an experiment dict to temporary script plugins."""

import base64
import hashlib
import inspect
import json
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _estimators
from ._parameters import Literal, get_arguments
from ._program import InputError

KIND_BY_SECTION = {
    "datasets": "reader",
    "learn_on": "reader",
    "methods": "method",
    "members": "member",
    "classifiers": "classifier",
    "classifier": "classifier",
    "preprocess": "preprocessor",
    "noise": "noise",
    "then": "noise",
    "augment": "noise",
}
FUNCTION_BY_KIND = {
    "method": "fit",
    "classifier": "fit",
    "noise": "corrupt",
    "preprocessor": "extract",
    "reader": "read",
}
MAX_SETTING_LENGTH = 60  # Characters. A longer value would make the reports' labels unreadable.


@dataclass(eq=False)
class PluginObject:
    """An estimator or a function, with the traits that its script declares."""

    implementation: Any
    traits: dict[str, Any]


def plugin(subject: Any, **traits: Any) -> PluginObject:
    """Attaches traits to an estimator or a function, as in `plugin(PCA(), invariant=True)`.

    Args:
        subject: The estimator or the function.
        traits: The module-level variables that a script plugin would define.
    """
    return PluginObject(subject, traits)


def get_display_name(implementation: Any) -> str:
    """Returns the function or class name. For a pipeline, returns the names of its steps joined by "+"."""
    if hasattr(implementation, "steps"):
        return (
            "+".join(get_display_name(step) for _, step in implementation.steps if hasattr(step, "fit"))
            or "passthrough"
        )
    return getattr(implementation, "__name__", type(implementation).__name__)


def find_changed_settings(implementation: Any) -> dict[str, Any]:
    """Returns an estimator's non-default parameters, including nested ones, for display in reports.

    A value is included only if its text has at most MAX_SETTING_LENGTH characters and parses back to that value.
    """
    settings = _estimators.get_settings(implementation)
    changed = {}
    for path in _estimators.list_parameters(implementation):
        owner_path, _, name = path.rpartition("__")
        argument = get_arguments(type(settings.get(owner_path, implementation))).get(name)
        value = settings[path].item() if isinstance(settings[path], np.generic) else settings[path]
        is_scalar = type(value) in (bool, int, float, str)
        if argument is None or not (is_scalar or type(value) in (tuple, list, dict)):
            continue
        text = str(value)
        is_round_trip = 0 < len(text) <= MAX_SETTING_LENGTH and repr(Literal.parse(text)) == repr(value)
        if is_round_trip and text != str(argument.default):
            changed[path] = value if is_scalar else text
    return changed


def format_yaml(value: Any) -> str:
    """Returns `value` as flow-style YAML.

    A tuple becomes a tagged list, which is a single value for a script's literal parameter and a list elsewhere.
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{format_yaml(key)}: {format_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return ("!tuple [" if isinstance(value, tuple) else "[") + ", ".join(map(format_yaml, value)) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if not isinstance(value, str | int | float | None):
        raise InputError(f"{value!r} cannot be a value in an experiment: its type is {type(value).__name__}.")
    return json.dumps(value, ensure_ascii=False)


class ScriptWriter:
    """Writes a script plugin into `directory` for each estimator or function in an experiment."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.stems_by_entry: dict[str, list[str]] = {}

    def convert(self, value: Any, kind: str = "") -> Any:
        """Returns a copy of `value` with plain YAML types, in which script names replace estimators and functions.

        Args:
            value: An experiment dict, or any value nested in one.
            kind: The plugin kind of the section that contains `value`, or "" if it accepts no plugins.
        """
        if isinstance(value, dict):
            converted: dict[str, Any] = {}
            for key, item in value.items():
                if self._is_object(key):
                    converted |= self._write_script(key, kind, self.convert(item or {}))
                else:
                    converted[str(key)] = self.convert(item, KIND_BY_SECTION.get(key, ""))
            return converted
        if self._is_object(value):
            return self._write_script(value, kind, {})
        if hasattr(value, "tolist"):
            return self.convert(value.tolist(), kind)
        if isinstance(value, list | tuple | range):
            items = [self.convert(item, kind) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        return os.fspath(value) if isinstance(value, os.PathLike) else "none" if value is None and not kind else value

    @staticmethod
    def _is_object(value: Any) -> bool:
        return isinstance(value, PluginObject) or hasattr(value, "fit") or callable(value)

    def _write_script(self, value: Any, kind: str, overrides: dict[str, Any]) -> dict[str, Any]:
        """Writes the script for the object `value`, and returns its entry: `{script_name: settings}`.

        The experiment's settings, `overrides`, take precedence over those of the estimator.
        """
        wrapped = value if isinstance(value, PluginObject) else PluginObject(value, {})
        name = get_display_name(wrapped.implementation)
        section_kind, kind = kind, "method" if kind == "member" else kind
        if not kind:
            raise InputError(
                f"{name} is an object, but a plain value is expected here. "
                f"An object can be an entry of: {', '.join(KIND_BY_SECTION)}."
            )
        is_estimator = hasattr(wrapped.implementation, "fit")
        if is_estimator and inspect.isclass(wrapped.implementation):
            raise InputError(f"{name} is a class, and an estimator must be an instance. Write {name}().")
        try:
            settings = find_changed_settings(wrapped.implementation) if is_estimator else {}
            pickled = self._serialize(
                {"plugin" if is_estimator else FUNCTION_BY_KIND[kind]: wrapped.implementation, **wrapped.traits}
            )
        except Exception as error:
            raise InputError(f"{name} cannot be a {kind}: {type(error).__name__}: {error}") from error
        settings = {key: item for key, item in settings.items() if key not in overrides.get("tune", {})} | overrides
        stem = f"{re.sub('[^a-z0-9]', '', name.lower())}-{kind}-{hashlib.sha256(pickled).hexdigest()[:8]}"
        (self.directory / f"{stem}.py").write_text(
            f"# facelab {kind}: {stem}\nimport base64, pickle\n"
            f"globals().update(pickle.loads(base64.b64decode({base64.b64encode(pickled)!r})))\n"
        )
        # Different objects with equal names and settings are numbered. A repeated object keeps its number, unless
        # it is an entry of `methods`.
        stems = self.stems_by_entry.setdefault(repr((section_kind, name, settings)), [])
        if section_kind == "method" or stem not in stems:
            stems.append(stem)
        number = len(stems) if section_kind == "method" else stems.index(stem) + 1
        return {stem: {"as": name if number == 1 else f"{name} {number}", **settings}}

    @staticmethod
    def _serialize(names: dict[str, Any]) -> bytes:
        from ._pickling import serialize_object  # Deferred, so that scripts do not require cloudpickle.

        return serialize_object(names)
