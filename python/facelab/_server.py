"""Handles the host's requests. framework/src/experiment/script/interpreter.h describes the protocol."""

import faulthandler
import json
import mmap
import os
import signal
import struct
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import _dependencies, _parameters
from ._checks import PluginContractError
from ._file_access import FileAccessLog
from ._parameters import Declined
from ._script import Request, Script

REQUEST_FD, REPLY_FD, ARRAY_FD, TRACE_FD = 3, 4, 5, 7


def format_error(error: BaseException, script: str) -> str:
    """Returns the message of `error` on one line, prefixed with its location.

    The location is the innermost line of `script`, followed by any deeper line in another file of its directory.
    """
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    text = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
        text = f"{type(error).__name__}: {error.msg}"
    if isinstance(error, PluginContractError):
        code = getattr(error.function, "__code__", None)
        frames, text = [(code.co_filename, code.co_firstlineno)] if code else [], str(error)
    if isinstance(error, ModuleNotFoundError):
        text += f" (in {sys.executable}; set FACELAB_PYTHON to use another)"
    user_locations = [f"{file}:{line}" for file, line in frames if Path(file).is_relative_to(Path(script).parent)]
    script_locations = [location for location in user_locations if location.startswith(script + ":")]
    locations = dict.fromkeys([script_locations[-1] if script_locations else script, *user_locations[-1:]])
    return " ".join(f"{', then '.join(locations)}: {text}".split())


class Server:
    """The loaded scripts and the fitted models of one interpreter."""

    def __init__(self) -> None:
        self.scripts: dict[str, Script] = {}
        self.models: dict[int, Callable[[np.ndarray], np.ndarray]] = {}
        self.hashed_paths: dict[str, set[Path]] = {}  # By script.
        self.file_access = FileAccessLog()
        self.mapped_bytes = np.empty(0, np.uint8)

    def read_arrays(self, request: Request) -> list[np.ndarray]:
        """Reads the request's arrays. A column-major host matrix of shape (m, n) becomes an (n, m) array."""
        if request["types"] == ["uint8"]:
            return [self.map_bytes(*request["arrays"][0])]
        arrays = [np.empty(shape[::-1]) for shape in request["arrays"]]
        with open(ARRAY_FD, "rb", closefd=False) as file:
            file.seek(0)
            for array in arrays:
                file.readinto(array.data)
        return arrays

    def map_bytes(self, feature_count: int, sample_count: int) -> np.ndarray:
        """Returns the start of the shared file as (sample_count, feature_count), without a copy.

        The reply overwrites it.
        """
        size = sample_count * feature_count
        if len(self.mapped_bytes) < size:
            self.mapped_bytes = np.frombuffer(mmap.mmap(ARRAY_FD, size), np.uint8)
        return self.mapped_bytes[:size].reshape(sample_count, feature_count)

    def write_array(self, rows: np.ndarray, preserve_uint8: bool = False) -> dict[str, Any]:
        """Writes the 2-D array `rows` for the host, which reads its transpose, and returns the reply's shape field.

        The elements are converted to float64, unless they are float32, or uint8 with `preserve_uint8`.
        """
        if preserve_uint8 and rows.dtype == np.uint8:
            field, elements = "bytes", np.ascontiguousarray(rows)
        elif rows.dtype == np.float32:
            field, elements = "floats", np.ascontiguousarray(rows)
        else:
            field, elements = "values", np.ascontiguousarray(rows, float)
        with open(ARRAY_FD, "wb", closefd=False) as file:
            file.seek(0)
            file.write(elements.data)
        return {field: rows.shape[::-1]}

    def load_script(self, request: Request) -> dict[str, Any]:
        """Executes the script of a `describe` or `load` request. For `describe`, returns its declarations."""
        script = self.scripts[request["script"]] = Script(Path(request["script"]), request["kind"])
        if request["task"] == "load":
            self.hashed_paths[request["script"]] = set(map(Path, request["files"]))
            return {}
        files, versions = _dependencies.find_dependencies(self.file_access.written_files - {request["script"]})
        self.hashed_paths[request["script"]] = set(map(Path, files))
        return {**script.describe(), "files": files, "versions": versions}

    def run_task(self, script: Script, request: Request, arrays: list[np.ndarray]) -> dict[str, Any]:
        """Runs any request but `describe` and `load` on its `arrays`, and returns the reply."""
        match request["task"]:
            case "fit":
                model = script.fit(request, arrays[0], arrays[1].ravel().astype(int))
                if not callable(model):
                    return self.write_array(model.T)
                self.models[request["model"]] = model
                return {}
            case "apply":
                return self.write_array(self.models[request["model"]](arrays[0]))
            case "extract":
                result = script.call(request, script.reshape_samples(request, arrays[0]))
                return self.write_array(script.validate_features(result, len(arrays[0]), script.function))
            case "change":
                return self.write_array(script.change_image(request, arrays[0]))
            case "measure":
                return self.write_array(script.measure.evaluate(request, arrays))
            case "relabel":
                return {"label": int(script.call(request, request["label"], request["classes"]))}
        fields, rows = script.read(request)
        return fields | self.write_array(rows, preserve_uint8=True)

    def record_file_settings(self, request: Request) -> None:
        """Records each file that a setting names as an input, even if only native code opens it."""
        parameters = self.scripts[request["script"]].parameters
        for name, value in request["settings"].items():
            if isinstance(parameters.get(name), _parameters.Path):
                self.hashed_paths[request["script"]].add(Path(value).resolve())
            elif isinstance(value, str) and os.path.isfile(value):
                self.file_access.add_file(value)

    def handle_request(self, request: Request) -> dict[str, Any]:
        """Frees the released models, runs `request`, and returns the reply with the files that were accessed."""
        for model in request["forget"]:
            self.models.pop(model, None)
        if request["task"] in ("describe", "load"):
            reply = self.load_script(request)
        else:
            reply = self.run_task(self.scripts[request["script"]], request, self.read_arrays(request))
            self.record_file_settings(request)
        return reply | self.file_access.take_report(request["script"], self.hashed_paths[request["script"]])


def serve() -> None:
    """Replies to requests until the host closes the request pipe."""
    for descriptor in (REQUEST_FD, REPLY_FD, ARRAY_FD, TRACE_FD):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(TRACE_FD)
    faulthandler.register(signal.SIGUSR1, TRACE_FD)
    server = Server()
    with open(REQUEST_FD, "rb") as requests, open(REPLY_FD, "wb") as replies:
        while length := requests.read(4):
            request = json.loads(requests.read(*struct.unpack("I", length)))
            try:
                reply = json.dumps(server.handle_request(request), allow_nan=False)
            except Declined as reason:
                reply = json.dumps({"declined": str(reason)})
            except BaseException as error:  # Includes SystemExit from a script.
                reply = json.dumps({"failed": format_error(error, request["script"])})
            replies.write(struct.pack("I", len(reply)) + reply.encode())
            replies.flush()
