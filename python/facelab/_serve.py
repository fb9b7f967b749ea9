"""The entry point that the host starts. Scripts import this copy of the package, even if another is installed."""

import importlib
import importlib.util
import os
import sys


def main() -> None:
    package_directory = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != package_directory]
    if importlib.util.find_spec("numpy") is None:
        sys.exit(f"{sys.executable} has no NumPy. Install it, or set FACELAB_PYTHON to another interpreter.")
    spec = importlib.util.spec_from_file_location("facelab", os.path.join(package_directory, "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["facelab"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["facelab"])
    importlib.import_module("facelab._server").serve()


if __name__ == "__main__":
    main()
