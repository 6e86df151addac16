"""Dataclasses to JSON data and back. Reading makes only the classes that it is given, and holds
every value to its field's annotation."""

import contextlib
import dataclasses
import math
import types
import typing
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_DTYPES = ("float32", "float64", "int64")
_MOST_SPARSE_COLUMNS = 1 << 27


class MisfitError(ValueError):
    """Data that is not what a field takes."""


def to_plain(value: Any, classes: Mapping[str, type]) -> Any:
    """An instance of one of `classes` becomes its fields, with its name as "type"."""
    if name := next((name for name, own in classes.items() if type(value) is own), None):
        fields = {field: getattr(value, field) for field in _annotations(type(value))}
        return {"type": name, **to_plain(fields, classes)}
    if isinstance(value, np.ndarray):
        dtype = value.dtype.name if value.dtype.kind == "f" else "int64"
        cells = value.astype(dtype).ravel()
        listed = cells.tolist() if np.isfinite(cells).all() else list(map(repr, cells.tolist()))
        return {"type": "array", "dtype": dtype, "shape": list(value.shape), "cells": listed}
    if hasattr(value, "indptr"):
        parts = [to_plain(part, classes) for part in (value.data, value.indices, value.indptr)]
        return {"type": "sparse", "shape": list(map(int, value.shape)), "parts": parts}
    if isinstance(value, Mapping):
        return {key: to_plain(item, classes) for key, item in value.items()}
    if isinstance(value, list):
        return [to_plain(item, classes) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if not (value is None or isinstance(value, str | int | float)):
        raise MisfitError(f"a {type(value).__name__}")
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def from_plain(data: Any, annotation: Any, classes: Mapping[str, type]) -> Any:
    """What `to_plain` was given. Raises `MisfitError`, or NumPy's and SciPy's own errors."""
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    kind = data.get("type") if isinstance(data, dict) else None
    if origin in (typing.Union, types.UnionType):
        for choice in arguments:
            with contextlib.suppress(MisfitError):
                return from_plain(data, choice, classes)
    elif origin is typing.Literal:
        if data in arguments:
            return data
    elif origin in (dict, Mapping) and isinstance(data, dict):
        return {key: from_plain(item, arguments[1], classes) for key, item in data.items()}
    elif origin is list and isinstance(data, list):
        return [from_plain(item, arguments[0], classes) for item in data]
    elif kind == "array" and origin in (np.ndarray, Any) and data["dtype"] in _DTYPES:
        return np.array(data["cells"], data["dtype"]).reshape(data["shape"])
    elif kind == "sparse" and origin is Any:
        return _sparse([from_plain(part, np.ndarray, {}) for part in data["parts"]], data["shape"])
    elif origin is Any:
        if not isinstance(data, dict | list):
            return data
    elif isinstance(kind, str) and kind in classes and issubclass(classes[kind], origin):
        fields = _annotations(classes[kind])
        given = {name: item for name, item in data.items() if name != "type"}
        return classes[kind](**{n: from_plain(v, fields[n], classes) for n, v in given.items()})
    elif origin is float and (type(data) in (int, float) or data in ("inf", "-inf", "nan")):
        return float(data)
    elif origin in (str, int, bool, types.NoneType) and type(data) is origin:
        return data
    raise MisfitError(f"{data!r:.40}")


def parts_of(value: Any, classes: Mapping[str, type]) -> Iterator[Any]:
    """It and the instances of `classes` that its fields hold, at any depth."""
    if type(value) in classes.values():
        yield value
        for field in _annotations(type(value)):
            yield from parts_of(getattr(value, field), classes)


def _annotations(kind: type) -> dict[str, Any]:
    hints = typing.get_type_hints(kind)
    if not dataclasses.is_dataclass(kind):
        return hints
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def _sparse(parts: list[Any], shape: list[int]) -> Any:
    from scipy.sparse import csr_array

    if shape[1] > _MOST_SPARSE_COLUMNS:
        raise MisfitError(f"{shape[1]} columns")
    matrix = csr_array(tuple(parts), tuple(shape))
    matrix.check_format(full_check=True)
    if not matrix.has_canonical_format:
        raise MisfitError("entries out of order")
    return matrix
