"""Several labellings of the same rows, each with a name."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from clustergauge.errors import InputError
from clustergauge.inputs.frames import is_frame
from clustergauge.runtime.cluster import is_dask

_ONE_LABELLING = "labelings holds one labelling. Give a list of several, or use evaluate."


def labelings_by_name(labelings: Any) -> dict[Any, Any]:
    """From a mapping, a frame, a matrix or a list. In a list, a string names a column, and any
    other labelling is named by its place."""
    if is_dask(labelings) and getattr(labelings, "ndim", 1) == 1:
        raise InputError(_ONE_LABELLING)
    if is_frame(labelings) or (is_dask(labelings) and hasattr(labelings, "columns")):
        labelings = {name: labelings[name] for name in labelings.columns}
    if (isinstance(labelings, np.ndarray) or is_dask(labelings)) and labelings.ndim == 2:
        labelings = labelings.T if len(labelings) > labelings.shape[1] else labelings
    if isinstance(labelings, str):
        labelings = [labelings]
    if isinstance(labelings, Iterable) and not isinstance(labelings, Mapping):
        given = list(labelings)
        if any(isinstance(labels, numbers.Number | np.bool_) for labels in given):
            raise InputError(_ONE_LABELLING)
        labelings = {
            labels if isinstance(labels, str) else place: labels
            for place, labels in enumerate(given)
        }
    if not isinstance(labelings, Mapping) or not labelings:
        raise InputError('Give the labellings by name, such as {"kmeans": a, "ward": b}.')
    if len({str(name) for name in labelings}) < len(labelings):
        raise InputError("Two labellings have names that read the same. Rename one.")
    return dict(labelings)
