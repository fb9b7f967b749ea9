"""Serialization of objects together with the classes and functions that a notebook has defined."""

import inspect
import io
import sys
from typing import Any

import cloudpickle


class Pickler(cloudpickle.CloudPickler):
    def reducer_override(self, value: Any) -> Any:
        """Stores a function's deferred annotations as strings if evaluating them, as cloudpickle does, fails."""
        try:
            return super().reducer_override(value)
        except NameError:
            if sys.version_info >= (3, 14) and inspect.isfunction(value):
                import annotationlib

                annotate = value.__annotate__
                value.__annotations__ = annotationlib.get_annotations(value, format=annotationlib.Format.STRING)
                try:
                    return super().reducer_override(value)
                finally:
                    value.__annotate__ = annotate
            raise


def serialize_object(value: Any) -> bytes:
    with io.BytesIO() as stream:
        Pickler(stream).dump(value)
        return stream.getvalue()
