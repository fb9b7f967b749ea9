"""Parameter declarations of a script plugin, which are the default values of its function's arguments."""

import ast
import inspect
import math
import os
import pathlib
import re
import sys
from collections.abc import Mapping
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any


class Declined(Exception):
    """The plugin does not apply to the data. The cell is skipped, with the exception's message as the reason."""


@dataclass
class Real:
    """A real-valued parameter. Without a default, the function receives None unless the experiment sets it.

    `at_least` and `at_most` are inclusive bounds; `above` and `below` are exclusive bounds.
    """

    default: float | None = None
    help: str = ""
    _: KW_ONLY
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None
    label: str | None = None  # The axis label in figures.


class Integer(Real):
    """An integer parameter, with the same fields as Real."""


class Float(Real):
    """The declaration that a plain float default implies: any float except NaN."""


@dataclass
class Choice:
    """A parameter whose value is one of the lowercase words in `among`. The first is the default."""

    among: list[str]
    help: str = ""


@dataclass
class Path:
    """A file or directory parameter, whose contents are hashed into the key of the results.

    A relative default is resolved against the script's directory. Without a default, the parameter is required.
    """

    default: str | os.PathLike[str] | None = None
    help: str = ""


class ConstantResolver(ast.NodeTransformer):
    """Replaces the names of constants, in any letter case, with their values."""

    CONSTANTS = {"true": True, "false": False, "none": None, "inf": math.inf, "infinity": math.inf, "nan": math.nan}

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(self.CONSTANTS[node.id.lower()]) if node.id.lower() in self.CONSTANTS else node


@dataclass
class Literal:
    """A parameter that accepts any Python literal, as scikit-learn's parameters do."""

    default: Any = None
    is_required: bool = False

    @staticmethod
    def parse(text: str) -> Any:
        """Returns the value of the Python literal `text`, which may include infinity and NaN, or else `text` itself."""
        source = re.sub(r"(?i)^([-+]?)(?:np|numpy|math)?\.(?=inf$|nan$)", r"\1", text.strip())
        try:
            return ast.literal_eval(ConstantResolver().visit(ast.parse(source, mode="eval")))
        except (ValueError, SyntaxError, TypeError):
            return text


def get_arguments(function: Any) -> Mapping[str, inspect.Parameter]:
    """Returns the parameters of `function` by name.

    Deferred annotations are not evaluated, since they may use names that only a type checker imports.
    """
    if sys.version_info >= (3, 14):
        import annotationlib

        return inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters
    return inspect.signature(function).parameters


def infer_declaration(default: Any) -> Any:
    """Returns `default` if it is a declaration, and otherwise the declaration that its type implies."""
    if isinstance(default, bool | Real | Choice | Path | Literal):
        return default
    if isinstance(default, int):
        return Integer(default, at_least=0 if default >= 0 else None)
    if isinstance(default, float) and not math.isnan(default):
        return Float(default)
    return Path(default) if isinstance(default, os.PathLike) else Literal(default)


def serialize_declaration(declaration: Any, script_directory: pathlib.Path) -> dict[str, Any]:
    """Returns the JSON fields of `declaration` for the host. A default path is relative to `script_directory`."""
    if isinstance(declaration, bool):
        return {"type": "flag", "default": declaration}
    if isinstance(declaration, Float):
        default = str(declaration.default) if declaration.default in (math.inf, -math.inf) else declaration.default
        return {"type": "real", "default": default, "among": "inf -inf"}
    if isinstance(declaration, Real):
        fields = {name: value for name, value in asdict(declaration).items() if value is not None}
        return {"type": "integer" if isinstance(declaration, Integer) else "real", **fields}
    if isinstance(declaration, Choice):
        return {
            "type": "choice",
            "help": declaration.help,
            "among": " ".join(declaration.among),
            "default": declaration.among[0],
        }
    if isinstance(declaration, Path):
        fields = (
            {"required": True}
            if declaration.default is None
            else {"default": str(script_directory / declaration.default)}
        )
        return {"type": "path", "help": declaration.help, **fields}
    return {"type": "literal", "required": declaration.is_required, "derived": repr(declaration.default)}


def convert_setting(declaration: Any, setting: Any) -> Any:
    """Converts the host's JSON value `setting` to the function's argument. `setting` is None if it is unset."""
    if isinstance(declaration, Literal):
        if setting is None:
            return declaration.default
        if isinstance(declaration.default, str) and setting == declaration.default:
            return setting
        value = Literal.parse(setting)
        return (
            tuple(value) if isinstance(value, list) and isinstance(declaration.default, tuple) else value
        )  # From YAML.
    if isinstance(declaration, Float):
        return float(setting)
    if isinstance(declaration, Path):
        return pathlib.Path(setting)
    return None if setting == "all" and isinstance(declaration, Integer) else setting
