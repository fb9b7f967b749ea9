"""Loads a user's script, reads its declarations and calls it.

Samples are rows here, as in scikit-learn, and columns in the host.
"""

import importlib.util
import inspect
import os
import pathlib
import random
import sys
from typing import Any

import numpy as np

from . import _estimators, _labels, _parameters, _scores
from ._checks import PluginContractError, validate_array
from ._measures import MeasureScript

Request = dict[str, Any]

FUNCTIONS_BY_KIND = {
    "method": ["fit"],
    "classifier": ["fit"],
    "noise": ["corrupt", "relabel"],
    "preprocessor": ["filter", "extract", "fit"],
    "reader": ["read"],
    "measure": ["compute"],
}
POSITIONAL_ARGUMENT_COUNTS = {"fit": 2, "relabel": 2, "corrupt": 1, "filter": 1, "extract": 1, "read": 0}
INJECTABLE_ARGUMENTS = {"rng", "shape", "white", "n_features"}  # Passed to a function that declares them.
BOOLEAN_TRAITS = [
    "scores",
    "needs_images",
    "has_one_scale",
    "is_costly",
    "keeps_range",
    "gives_distances",
    "accepts_color",
]
DEFAULT_BATCH_SIZE = 16
MAX_BATCH_SIZE = 65536


def seed_libraries(seed: int) -> None:
    """Seeds the global random generators of Python, NumPy and, if it is imported, PyTorch."""
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    if "joblib" in sys.modules:  # Concurrent tasks would consume the seeded streams in an arbitrary order.
        sys.modules["joblib"].parallel_backend("sequential")


def publish_main_definitions(function: Any) -> None:
    """Adds the notebook definitions that `function` uses to `__main__`, where pickle looks them up by name."""
    for name, value in getattr(function, "__globals__", {}).items():
        if (inspect.isclass(value) or inspect.isfunction(value)) and value.__module__ == "__main__":
            setattr(sys.modules["__main__"], name, value)


class Script:
    """A script plugin: executes `file`, and validates its declarations for the plugin kind `kind`."""

    def __init__(self, file: pathlib.Path, kind: str) -> None:
        self.file = file
        self.kind = kind
        self.namespace = self._execute_file()
        self.is_estimator = hasattr(self.namespace.get("plugin"), "fit")
        self.traits: dict[str, Any] = {"needs_images": kind == "noise"}
        if kind == "measure":
            self._read_measure()
        elif self.is_estimator:
            self._read_estimator(self.namespace["plugin"])
        else:
            self._read_function()
        self.traits |= {name: value for name in BOOLEAN_TRAITS if isinstance(value := self.namespace.get(name), bool)}
        self.traits |= self._read_batch_traits()
        self.nested = self.namespace.get("nested")
        if self.nested in self.parameters:
            default = self.parameters[self.nested].default
            self.parameters[self.nested] = _parameters.Integer(
                default if isinstance(default, int) else None, at_least=1
            )

    def _execute_file(self) -> dict[str, Any]:
        # The directory is appended, so that a plugin named like a library does not shadow it.
        if str(self.file.parent) not in sys.path:
            sys.path.append(str(self.file.parent))
        spec = importlib.util.spec_from_file_location(f"facelab_script_{self.file.stem}", self.file)
        assert spec is not None
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # A worker process could not import this module.
        seed_libraries(0)
        exec(compile(self.file.read_bytes(), self.file, "exec"), vars(module))
        return vars(module)

    def _read_measure(self) -> None:
        if not callable(self.namespace.get("compute")):
            raise PluginContractError("a measure requires the function compute(y_true, y_pred, scores)")
        self.measure = MeasureScript(self.namespace)
        self.function_name, self.function = "compute", self.measure.function
        self.parameters: dict[str, Any] = {}
        self.traits |= self.measure.describe()

    def _read_estimator(self, estimator: Any) -> None:
        if inspect.isclass(estimator):
            raise PluginContractError(f"'plugin' is a class. Write {estimator.__name__}()")
        outputs_scores = self.kind == "classifier" or (
            self.kind == "method" and not _estimators.is_transformer(estimator)
        )
        required_method = "predict" if outputs_scores else "transform"
        # A stacking ensemble may have no predict() until it is fitted.
        if "fit" not in FUNCTIONS_BY_KIND[self.kind] or not (
            hasattr(estimator, required_method) or _estimators.is_ensemble(estimator)
        ):
            raise PluginContractError(
                f"{type(estimator).__name__} cannot be a {self.kind}: it has no {required_method}()"
            )
        self.function_name, self.function = "fit", estimator
        self.parameters = _estimators.list_parameters(estimator)
        self.traits["scores"] = outputs_scores

    def _read_function(self) -> None:
        allowed_names = FUNCTIONS_BY_KIND[self.kind]
        defined_names = [name for name in allowed_names if callable(self.namespace.get(name))]
        if len(defined_names) != 1:
            raise PluginContractError(
                f"a {self.kind} requires one function, {' or '.join(allowed_names)}, or an estimator named 'plugin'"
            )
        self.function_name, self.function = defined_names[0], self.namespace[defined_names[0]]
        arguments = list(_parameters.get_arguments(self.function).values())[
            POSITIONAL_ARGUMENT_COUNTS[defined_names[0]] :
        ]
        injectable = INJECTABLE_ARGUMENTS | {"class_names"} if defined_names[0] == "fit" else INJECTABLE_ARGUMENTS
        self.injected = {argument.name for argument in arguments} & injectable
        self.parameters = {
            argument.name: _parameters.Literal(is_required=True)
            if argument.default is argument.empty
            else _parameters.infer_declaration(argument.default)
            for argument in arguments
            if argument.name not in injectable and argument.kind not in (argument.VAR_KEYWORD, argument.VAR_POSITIONAL)
        }
        self.traits["is_costly"] = defined_names[0] == "extract"

    def _read_batch_traits(self) -> dict[str, Any]:
        """Returns `single_process`, `accepts_bytes` and `batch_size`, or an empty dict if neither flag is set."""
        flags = {name: self.namespace.get(name, False) for name in ("single_process", "accepts_bytes")}
        for name, value in flags.items():
            if not isinstance(value, bool):
                raise PluginContractError(f"'{name}' must be True or False; got {value!r}")
            if value and self.function_name != "extract":
                raise PluginContractError(f"'{name}' applies only to a preprocessor with the function extract")
        # Other scripts may have an ordinary variable named `batch_size`.
        if not any(flags.values()):
            return {}
        size = self.namespace.get("batch_size", DEFAULT_BATCH_SIZE)
        if isinstance(size, bool) or not isinstance(size, int | np.integer) or not 1 <= size <= MAX_BATCH_SIZE:
            raise PluginContractError(f"'batch_size' must be an integer from 1 to {MAX_BATCH_SIZE}; got {size!r}")
        return {**flags, "batch_size": int(size)}

    def _read_condition(self, name: str) -> Any:
        """Returns the trait `name` as a bool, or as a dict from parameters to the values for which it holds."""
        declaration = self.namespace.get(name, False)
        if isinstance(declaration, bool):
            return declaration
        if not isinstance(declaration, dict) or not declaration.keys() <= self.parameters.keys():
            raise PluginContractError(
                f"'{name}' must be True, False, or a dict from parameters to the values for which it holds"
            )
        values_by_parameter = {
            key: list(values) if isinstance(values, list | tuple) else [values] for key, values in declaration.items()
        }
        for key, values in values_by_parameter.items():
            if isinstance(literal := self.parameters[key], _parameters.Literal):
                floats = [float(value) for value in values if type(value) is int]  # A range formats 0 as 0.0.
                values_by_parameter[key] = [str(value) for value in values + floats] + (
                    [None] if literal.default in values else []
                )
        return values_by_parameter

    def describe(self) -> dict[str, Any]:
        """Returns the script's declarations, as the reply to a `describe` request."""
        summary, _, manual = inspect.cleandoc(self.namespace["__doc__"] or "").partition("\n")
        parameters = []
        for name, declaration in self.parameters.items():
            parameters.append({"name": name, **_parameters.serialize_declaration(declaration, self.file.parent)})
            if name == self.nested:
                parameters[-1] |= {"among": "all", "derived": "all"}
        texts = {
            name: value for name in ("nested", "level", "title") if isinstance(value := self.namespace.get(name), str)
        }
        return {
            "summary": summary.rstrip(".") or (type(self.function).__name__ if self.is_estimator else self.file.name),
            "manual": " ".join(manual.split()),
            "function": self.function_name,
            "parameters": parameters,
            "invariant": self._read_condition("invariant"),
            "harmless": self._read_condition("harmless"),
            **texts,
            **self.traits,
        }

    def _read_settings(self, request: Request) -> dict[str, Any]:
        """Returns the keyword arguments for a call. An estimator keeps its value of each parameter that is omitted."""
        settings = request["settings"]
        return {
            name: _parameters.convert_setting(declaration, settings.get(name))
            for name, declaration in self.parameters.items()
            if name in settings or name == self.nested or not self.is_estimator
        }

    def call(self, request: Request, *positional: Any) -> Any:
        """Calls the script's function with `positional`, the settings in `request`, and its injected arguments."""
        seed_libraries(request["seed"])
        publish_main_definitions(self.function)
        injectable_values = {
            "rng": np.random.default_rng(request["seed"]),
            "shape": self._get_image_shape(request) if request["is_image"] else None,
            "white": request["white"] or None,
            "n_features": request["channels"] * request["height"] * request["width"],
            "class_names": np.array(request.get("class_names", [])),
        }
        return self.function(
            *positional, **self._read_settings(request), **{name: injectable_values[name] for name in self.injected}
        )

    def _takes_images(self) -> bool:
        """Whether the script receives images, and not flat rows of features."""
        return not self.is_estimator and (self.traits["needs_images"] or self.function_name in ("corrupt", "filter"))

    def _get_image_shape(self, request: Request) -> tuple[int, ...]:
        """Returns the shape of a sample: channels come last in an image, and first in a flat row."""
        size = (request["height"], request["width"])
        if request["channels"] == 1:
            return size
        return (*size, request["channels"]) if self._takes_images() else (request["channels"], *size)

    def reshape_samples(self, request: Request, samples: np.ndarray) -> np.ndarray:
        """Returns `samples`, of shape (n_samples, n_features), in the shape that the script expects.

        Images are (n_samples, height, width), or (n_samples, height, width, 3) in color.
        """
        if not self._takes_images():
            return samples
        planes = samples.reshape(-1, request["channels"], request["height"], request["width"])
        if request["channels"] == 1:
            return planes[:, 0]
        images = np.moveaxis(planes, 1, -1)
        # Interleaving the channels can take longer than a network on a GPU, which needs them as planes again.
        return images if images.dtype == np.uint8 else np.ascontiguousarray(images)

    def change_image(self, request: Request, rows: np.ndarray) -> np.ndarray:
        """Calls `corrupt` or `filter` on an image. `rows` and the result are (channels * height, width)."""
        [image] = self.reshape_samples(request, rows)
        result = validate_array(self.call(request, image), image.shape, "an image", self.function)
        return np.moveaxis(np.atleast_3d(result), -1, 0).reshape(rows.shape)

    def validate_features(self, result: Any, sample_count: int, function: Any) -> np.ndarray:
        """Returns the `result` of `function` as (sample_count, n_features), flattening any further axes."""
        is_stack = getattr(result, "ndim", 0) > 2 and len(result) == sample_count
        return validate_array(
            np.asarray(result).reshape(sample_count, -1) if is_stack else result,
            (sample_count, None),
            "features",
            function,
        )

    def fit(
        self, request: Request, samples: np.ndarray, class_indices: np.ndarray
    ) -> np.ndarray | _scores.SampleMapping:
        """Fits the script's function or estimator.

        Args:
            request: The host's `fit` request.
            samples: The training samples, of shape (n_samples, n_features).
            class_indices: The class index of each sample, of shape (n_samples,).

        Returns either a projection basis of shape (n_features, n_components), or a function that maps probes of shape
        (n_probes, n_features) to validated features or scores, with one row per probe.
        """
        class_names = request["class_names"]
        outputs_scores = self.kind == "classifier" or self.traits.get("scores", False)

        def wrap_model(model: Any, labels: np.ndarray) -> _scores.SampleMapping:
            is_estimator = hasattr(model, "predict" if outputs_scores else "transform")
            if is_estimator and outputs_scores:
                model = _scores.make_scorer(model, labels, self.reshape_samples(request, samples[first_sample_indices]))
            elif is_estimator:
                model = _estimators.make_transformer(model)
            elif not callable(model):
                raise PluginContractError(
                    "fit must return a function of the probes, or a fitted estimator", self.function
                )

            def apply(probes: np.ndarray) -> np.ndarray:
                seed_libraries(request["seed"])
                result = model(self.reshape_samples(request, probes))
                if not outputs_scores:
                    return self.validate_features(result, len(probes), None if is_estimator else model)
                return result if is_estimator else validate_array(result, (len(probes), len(labels)), "scores", model)

            return apply

        def fit_estimator(labels: np.ndarray, needs_validation: bool) -> _scores.SampleMapping:
            seed_libraries(request["seed"])
            fitted = _estimators.configure_copy(self.function, settings, request["seed"])
            fitted.fit(samples, labels[class_indices])
            apply = wrap_model(fitted, labels)
            if needs_validation and not _estimators.is_pure_sklearn(fitted):
                apply(samples[first_sample_indices])
                if outputs_scores:
                    _labels.check_predicts_labels(fitted, samples[first_sample_indices])
            return apply

        first_sample_indices = np.unique(class_indices, return_index=True)[1]  # One for each class.
        if self.is_estimator:
            settings = self._read_settings(request)
            all_settings = _estimators.get_settings(self.function) | settings
            return _labels.fit_with_labels(fit_estimator, class_names, all_settings)
        model = _estimators.detach_model(self.call(request, self.reshape_samples(request, samples), class_indices))
        if self.kind == "method" and not outputs_scores and not callable(model) and not hasattr(model, "transform"):
            return validate_array(model, (samples.shape[1], None), "a basis", self.function)
        return wrap_model(model, _labels.find_fitted_labels(model, class_names))

    def read(self, request: Request) -> tuple[dict[str, Any], np.ndarray]:
        """Runs a reader. Returns the reply's metadata fields, and the samples as (n_samples, n_features)."""
        result = self.call(request)
        if not isinstance(result, tuple) or len(result) not in (2, 3):
            raise PluginContractError(
                "read must return (samples, labels) or (samples, labels, attributes)", self.function
            )
        columns = {**(result[2] if len(result) == 3 else {}), "class": result[1]}
        sample_shape = {3: (None, None), 4: (None, None, 3)}.get(np.ndim(result[0]), (None,))
        samples = validate_array(result[0], (len(result[1]), *sample_shape), "samples", self.function)
        fields: dict[str, Any] = {
            "samples": [dict(zip(columns, map(str, row))) for row in zip(*columns.values(), strict=True)]
        }
        if samples.ndim == 2:
            return fields, samples.astype(float)
        is_unit = samples.dtype.kind == "f" and samples.min() >= 0 and 0.5 < samples.max() <= 1
        fields["white"] = {"uint8": 255, "uint16": 65535}.get(samples.dtype.name, int(is_unit))
        fields["width"] = samples.shape[2]
        fields["channels"] = 3 if samples.ndim == 4 else 1
        planes = np.moveaxis(samples, -1, 1) if samples.ndim == 4 else samples
        return fields, planes.reshape(len(samples), -1)
