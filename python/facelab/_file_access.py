"""Records the files that scripts open through Python. Files opened by native code raise no audit event."""

import contextlib
import importlib.util
import os
import sys
import time
from collections import defaultdict
from pathlib import Path
from types import FrameType
from typing import Any

from ._dependencies import is_installed, is_local

SYSTEM_DIRECTORIES = ("/proc/", "/sys/", "/etc/")
WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND


def is_importing_library() -> bool:
    """Whether the innermost module body on the stack is an installed library's, which reads only its own state."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if frame is None or frame.f_globals.get("__name__") == "__main__":
        return False
    return is_installed(Path(frame.f_code.co_filename))


class FileAccessLog:
    """Classifies the opened files as inputs, or as outputs that were written while this process ran."""

    def __init__(self) -> None:
        self.start_time = time.time()
        self.written_files: set[str] = set()
        self.pending_files: set[str] = set()
        self.reported_inputs: dict[str, set[str]] = defaultdict(set)  # By script.
        sys.addaudithook(self.handle_event)

    def handle_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self.add_file(arguments[0], is_written=bool(arguments[2] & WRITE_FLAGS))
        elif event == "os.rename":
            self.add_file(arguments[1], is_written=True)
        elif event == "import":  # Has a file name only for an extension module.
            self.add_file(arguments[1])

    def add_file(self, name: Any, is_written: bool = False) -> None:
        # An exception would abort the audited call. `name` may be a descriptor, or None.
        with contextlib.suppress(TypeError, ValueError, OSError):
            path = os.path.abspath(os.fsdecode(name))
            if "/__pycache__/" in path:
                if is_written:
                    return
                path = importlib.util.source_from_cache(path)
            if is_written:
                self.written_files.add(path)
            elif path.startswith(SYSTEM_DIRECTORIES) or not is_local(Path(path)) or is_importing_library():
                return
            path.encode()  # The reply is UTF-8.
            self.pending_files.add(path)

    def take_report(self, script: str, hashed_paths: set[Path]) -> dict[str, list[str]]:
        """Returns the new inputs of `script` since the last call, and the former inputs that it has written since.

        `hashed_paths` are resolved files and directories that the host already hashes; they are not reported.
        """
        paths, self.pending_files = self.pending_files, set()
        reported = self.reported_inputs[script]
        outputs = paths & reported & self.written_files
        inputs = {path for path in paths - reported - self.written_files if self.is_input(path, hashed_paths)}
        reported |= inputs
        return {"input_files": sorted(inputs), "output_files": sorted(outputs)} if inputs or outputs else {}

    def is_input(self, path: str, hashed_paths: set[Path]) -> bool:
        """Whether `path` is a readable user file outside `hashed_paths` that this run has not modified."""
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            return False
        resolved = Path(path).resolve()
        if not is_local(resolved) or not hashed_paths.isdisjoint([resolved, *resolved.parents]):
            return False
        # The modification time detects writes by a subprocess or by native code.
        return not self.start_time <= os.path.getmtime(path) <= time.time()
