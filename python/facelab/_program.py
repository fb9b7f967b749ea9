"""Locates and runs the facelab executable, and converts its error events to exceptions."""

import codecs
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Event = dict[str, Any]
ERASE_LINE = "\033[K"
MAX_LISTED_FAILURE_COUNT = 16


class Error(Exception):
    """The base class of facelab's errors."""


class InputError(Error, ValueError):
    """The experiment, its data or an option is invalid, and nothing was run."""


class CellsFailed(Error):
    """Some cells failed. `run` has the results of the other cells, and the reasons."""

    run: Any = None


def iter_program_candidates() -> Iterator[str | Path | None]:
    """Yields the possible paths of the executable, in order of precedence."""
    package_directory = Path(__file__).absolute().parent
    if package_directory.parent.name == "dist-packages":
        yield package_directory.parents[3] / "bin/facelab"  # The same installation prefix.
    yield shutil.which("facelab")
    yield package_directory.resolve().parents[1] / "build/facelab"  # The enclosing checkout.
    for origin in package_directory.parent.glob("facelab-*.dist-info/direct_url.json"):
        from urllib.parse import unquote, urlparse

        # The checkout that pip installed the package from.
        yield Path(unquote(urlparse(json.loads(origin.read_text())["url"]).path)) / "build/facelab"


def find_program() -> str:
    for path in iter_program_candidates():
        if path and os.path.isfile(path):
            return str(path)
    raise Error("The facelab program is not on the PATH. Install it, or add its directory to the PATH.")


def format_options(options: dict[str, Any]) -> list[str]:
    """Converts keywords to `--name=value` arguments. A list repeats the option, and None omits it."""
    lists = {name: value if isinstance(value, list | tuple) else [value] for name, value in options.items()}
    return [f"--{name.replace('_', '-')}={item}" for name, items in lists.items() for item in items if item is not None]


def build_environment(event_descriptor: int, shows_progress: bool) -> dict[str, str]:
    environment = {"FACELAB_PYTHON": sys.executable, **os.environ, "FACELAB_EVENT_FD": str(event_descriptor)}
    if environment["FACELAB_PYTHON"] == sys.executable:  # Scripts get this process's import path.
        environment["PYTHONPATH"] = os.pathsep.join(
            os.path.abspath(entry) for entry in sys.path if not entry.startswith(sys.base_prefix + "/lib")
        )
    if shows_progress:
        environment["FACELAB_PROGRESS"] = "1"
    return environment


def run_subprocess(
    arguments: list[str], input_text: str, output_descriptor: int, event_descriptor: int, shows_progress: bool
) -> int:
    """Runs the executable and returns its exit status.

    With `shows_progress`, its standard error is copied to `sys.stderr`, which in a notebook is not descriptor 2.
    On KeyboardInterrupt, waits until the completed results are stored, then re-raises.
    """
    with subprocess.Popen(
        [find_program(), *arguments],
        stdin=subprocess.PIPE,
        stdout=output_descriptor,
        stderr=subprocess.PIPE,
        pass_fds=[event_descriptor],
        env=build_environment(event_descriptor, shows_progress),
        bufsize=0,
    ) as process:
        assert process.stdin is not None and process.stderr is not None
        try:
            try:
                process.stdin.write(input_text.encode())
            except BrokenPipeError:
                pass  # It rejected an option before reading its input; the error event says which.
            process.stdin.close()
            pipe = process.stderr.fileno()
            for chunk in codecs.iterdecode(iter(lambda: os.read(pipe, 4096), b""), "utf-8", "replace"):
                if shows_progress:  # Notebooks do not implement ERASE_LINE.
                    print(chunk.replace(ERASE_LINE, " " * 12), end="", file=sys.stderr, flush=True)
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            print(process.stderr.read().decode(errors="replace").rpartition(ERASE_LINE)[2], end="", file=sys.stderr)
            process.wait()
            raise
    return process.returncode


def format_diagnostic(diagnostic: Event) -> str:
    # The file "-" is YAML generated from a dict, whose line numbers the caller never sees.
    if diagnostic["file"] in ("", "-"):
        return str(diagnostic["message"])
    line = f":{diagnostic['line']}" if diagnostic["line"] else ""
    return f"{diagnostic['file']}{line}: {diagnostic['message']}"


def build_exception(events: list[Event], exit_status: int) -> Error:
    """Returns the exception for a nonzero `exit_status`."""
    error_type = Error
    lines: list[str] = []
    failure_count = 0
    for event in events:
        match event:
            case {"event": "cell_failure", "method": method, "reason": reason, "cell_count": count}:
                error_type = CellsFailed
                failure_count += 1
                if failure_count <= MAX_LISTED_FAILURE_COUNT:
                    lines.append(f"{method} failed: {reason} ({count} cell{'' if count == 1 else 's'})")
            case {"event": "export_failure", "reason": reason}:
                lines.append(f"an export failed: {reason}")
            case {"event": "message", "level": "error", "text": text}:
                lines.append(text)
            case {"event": "error", "kind": kind, "diagnostics": diagnostics}:
                error_type = InputError if kind == "invalid_input" else Error
                lines.extend(map(format_diagnostic, diagnostics))
    return error_type("\n".join(lines) or f"facelab ended with status {exit_status}.")


def run_command(
    arguments: list[str], input_text: str = "", *, shows_progress: bool = True, allows_failed_cells: bool = False
) -> str:
    """Runs `facelab *arguments` with `input_text` as its standard input, and returns its standard output.

    Raises Error or a subclass unless the command succeeds. With `allows_failed_cells`, a command that completes
    with failed cells or exports counts as a success.
    """
    with tempfile.TemporaryFile() as event_file, tempfile.TemporaryFile() as output_file:
        exit_status = run_subprocess(arguments, input_text, output_file.fileno(), event_file.fileno(), shows_progress)
        output_file.seek(0)
        output = output_file.read().decode(errors="replace")
        if exit_status == 0:
            return output
        if exit_status == 128 + signal.SIGINT:
            raise KeyboardInterrupt
        event_file.seek(0)
        # The last line is incomplete if the process was killed or the disk is full.
        events = [json.loads(line) for line in event_file if line.endswith(b"\n")]
    if (
        allows_failed_cells
        and exit_status == 1
        and all("error" not in (event["event"], event.get("level")) for event in events)
    ):
        return output
    raise build_exception(events, exit_status)
