"""Finds the dependencies of a script's results: the user's source files and the versions of libraries."""

import ast
import contextlib
import importlib
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
PACKAGE_DIRECTORY = Path(__file__).resolve().parent


def get_module_file(module: ModuleType) -> Path | None:
    """Returns the resolved path of `module`, or None if it has no file."""
    name = getattr(module, "__dict__", {}).get("__file__")
    return Path(name).resolve() if isinstance(name, str) and Path(name).is_file() else None


def is_installed(file: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(file.parts)


def is_local(file: Path) -> bool:
    """Whether `file` is the user's: outside installed packages, the standard library and this package."""
    return not is_installed(file) and not file.is_relative_to(STANDARD_LIBRARY) and file.parent != PACKAGE_DIRECTORY


def collect_local_files(modules: list[ModuleType]) -> set[Path]:
    return {file for module in modules if (file := get_module_file(module)) and is_local(file)}


def import_lazy_imports(module: ModuleType, file: Path) -> None:
    """Executes the imports inside the functions of `module`, whose source is `file`, to reveal those dependencies."""

    def try_import(name: str) -> None:
        with contextlib.suppress(Exception):  # The import may be unreachable, or its error handled.
            importlib.import_module(name, module.__package__)

    functions = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.FunctionDef)]
    for node in (inner for function in functions if function.name != "main" for inner in ast.walk(function)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                try_import(alias.name)
        elif isinstance(node, ast.ImportFrom):
            parent = "." * node.level + (node.module or "")
            try_import(parent)
            for alias in node.names:
                try_import(parent + ("." if node.module else "") + alias.name)


def find_distribution_version(package: str) -> str | None:
    from importlib import metadata

    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return None


def find_dependencies(generated_files: set[str]) -> tuple[list[str], list[str]]:
    """Returns the sorted source files and the sorted "package version" strings of all imported modules.

    A library without `__version__` is identified by its files. Modules in `generated_files` are excluded: this process
    wrote them, often under a random path, as PyTorch does.
    """
    visited: set[Path] = set()
    while new_modules := {
        file: loaded for loaded in list(sys.modules.values()) for file in collect_local_files([loaded]) - visited
    }:
        visited.update(new_modules)
        for file, module in new_modules.items():
            if file.suffix == ".py" and str(file) not in generated_files:
                import_lazy_imports(module, file)

    files = (visited - {Path(name).resolve() for name in generated_files}) | set(PACKAGE_DIRECTORY.glob("*.py"))
    versions = {f"Python {sys.version}"}
    for name, module in list(sys.modules.items()):
        if (origin := get_module_file(module)) and is_installed(origin):
            package = name.partition(".")[0]
            version = getattr(sys.modules.get(package), "__dict__", {}).get("__version__")
            if isinstance(version, str):
                versions.add(f"{package} {version}")
            else:
                files.add(origin)
                if name == package and (version := find_distribution_version(package)):
                    versions.add(f"{package} {version}")
    return sorted(map(str, files)), sorted(versions)
