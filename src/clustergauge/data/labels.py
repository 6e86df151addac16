"""Turns labels of any hashable type into a `Partition`."""

import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.frames import is_frame
from clustergauge.data.frames import labels as frame_labels
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.tables import bare_frame
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import AnyArray, Floats, Ints, is_absent
from clustergauge.runtime.cluster import is_dask

_ONE_LABELLING = "labelings holds one labelling. Give a list of several, or use evaluate."
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-30, 1e30


def as_label_column(labels: Any, role: str) -> AnyArray:
    """One label a row, as a 1-D array. `role` names the argument in messages."""
    item = "weight" if role == "sample_weight" else "label"
    if labels is None or isinstance(labels, str | bytes | Mapping | Set):
        raise InputError(
            f"{role} is {_described(labels)}. Give one {item} a row, as a list or an array, "
            "or the name of a column when X is a data frame."
        )
    if isinstance(labels, np.ma.MaskedArray):
        labels = np.where(np.ma.getmaskarray(labels), np.array(None), labels.data)
    if hasattr(labels, "__array__"):
        column = np.asarray(labels)
        if column.dtype.kind == "f" and _holds_large_integers(labels, column):
            column = _objects(labels.to_list())
    else:
        try:
            column = _objects(list(labels))
        except TypeError:
            raise InputError(f"{role} is {_described(labels)}. Give one {item} a row.") from None
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(
            f"{role} has the shape {column.shape}. Give one label a row; for memberships or "
            "one-hot columns, pass their argmax(axis=1)."
        )
    if not len(column):
        raise InputError(f"{role} has no rows.")
    return column


def encode_labels(
    column: AnyArray, role: str, notes: Notes, weights: Floats | None = None
) -> Partition:
    """Number the labels in sorted order. A missing one (None, NaN) is left out."""
    partition = Partition.from_codes(*number_labels(column, role), weights)
    _warn_of_doubtful_labels(partition.names, len(column), role, notes)
    return partition


def number_labels(column: AnyArray, role: str) -> tuple[Ints, AnyArray]:
    """Each row's code, and the names that codes stand for. Some may have no rows."""
    if column.dtype.kind in "iu":
        return _encode_integers(column)
    if column.dtype.kind == "f":
        return _encode_floats(column)
    return _encode_objects(column.tolist(), role)


def _described(value: object) -> str:
    plain = value is None or isinstance(value, str | numbers.Number)
    return repr(value) if plain else f"a {type(value).__name__}"


def _objects(items: Sequence[Any]) -> AnyArray:
    """Unlike `np.array`, this keeps tuples whole and 1 apart from "1"."""
    return np.fromiter(items, dtype=object, count=len(items))


def _holds_large_integers(series: Any, column: AnyArray) -> bool:
    """A series of integers with gaps converts to floats, which would merge hashed ids."""
    return hasattr(series, "to_list") and bool((np.abs(column) >= 2**53).any())


def _encode_integers(column: Ints) -> tuple[Ints, AnyArray]:
    low, high = int(column.min()), int(column.max())
    if high - low > len(column) or high >= 2**62:
        names, inverse = np.unique(column, return_inverse=True)
        return inverse, names
    codes = np.empty(len(column), dtype=np.int32)
    np.subtract(column, low, out=codes, dtype=np.int64, casting="unsafe")
    return codes, np.arange(low, high + 1)


def _encode_floats(column: Floats) -> tuple[Ints, AnyArray]:
    present = ~np.isnan(column)
    values = column[present]
    codes = np.full(len(column), LEFT_OUT, dtype=np.int32)
    if len(values) and float(np.abs(values).max()) < 2**53 and (values == np.rint(values)).all():
        codes[present], names = _encode_integers(values.astype(np.int64))
    else:
        names, codes[present] = np.unique(values, return_inverse=True)
    return codes, names


def _encode_objects(items: list[Any], role: str) -> tuple[Ints, AnyArray]:
    try:
        code_of = dict.fromkeys(items, LEFT_OUT)
    except TypeError:
        row = next((i for i, item in enumerate(items) if not isinstance(item, Hashable)), 0)
        raise InputError(
            f"{role} has {_described(items[row])} at row {row}. Give one label a row: a number, "
            "a string or a tuple."
        ) from None
    names = [name for name in code_of if not is_absent(name)]
    try:
        names.sort()
    except TypeError:
        names.sort(key=lambda name: (type(name).__name__, str(name)))
    code_of.update(zip(names, range(len(names)), strict=True))
    codes = np.fromiter(map(code_of.__getitem__, items), dtype=np.int32, count=len(items))
    names = [name.item() if isinstance(name, np.generic) else name for name in names]
    small_integers = all(type(name) is int and abs(name) < 2**63 for name in names)
    return codes, np.array(names, dtype=np.int64) if small_integers else _objects(names)


def _warn_of_doubtful_labels(names: AnyArray, n_rows: int, role: str, notes: Notes) -> None:
    if names.dtype.kind in "iu":
        return
    listed = names.tolist()
    texts = [name for name in listed if isinstance(name, str)]
    reals: list[Any] = [name for name in listed if isinstance(name, numbers.Real)]
    if texts and reals:
        notes.warn(
            f"{role} has mixed types, such as {reals[0]!r} and {texts[0]!r}. A number and a "
            "string are never the same label; convert them if they should be."
        )
    if len(reals) > min(n_rows / 2, 20) and any(name % 1 for name in reals):
        notes.warn(
            f"{role} looks continuous: {len(names):,} different values in {n_rows:,} rows, with "
            "fractions. Each value is taken as a group of its own."
        )
    first_spelling: dict[str, str] = {}
    for text in texts:
        other = first_spelling.setdefault(text.strip().casefold(), text)
        if other != text:
            notes.warn(
                f"{role} has labels that differ only in case or spaces, such as {other!r} and "
                f"{text!r}. They are kept apart."
            )
            break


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


def check_weights(column: AnyArray) -> Floats:
    weights = np.ascontiguousarray(matrices.as_floats(column, "sample_weight"), dtype=np.float64)
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise InputError(
            f"sample_weight has {weights[bad[0]]} at row {bad[0]} (counted from 0). A weight is "
            "the number of times that its row counts, so it must be finite and not negative."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero, so there are no rows to score.")
    if not _LEAST_WEIGHT <= weights.max() <= _MOST_WEIGHT:
        raise InputError(
            f"The largest sample_weight is {weights.max():g}, and it must lie between "
            f"{_LEAST_WEIGHT:g} and {_MOST_WEIGHT:g}. Divide the weights by their mean."
        )
    # Lighter rows move no score, and their squares would be lost.
    return np.where(weights > 0, np.maximum(weights, _LEAST_WEIGHT**2), 0)


def label_column(table: Any, name: object, notes: Notes) -> AnyArray:
    return frame_labels.label_column(bare_frame(table), name, notes)


def pair_rows(parts: Mapping[str, Any], notes: Notes, *, realign: bool) -> dict[str, Any]:
    """The one rule for pandas' indexes: rows are paired by position, but never silently against
    an index that holds the first part's keys in another order.

    A fresh Series of labels for a shuffled frame has such an index too, so either pairing could
    be meant. With `realign`, the index decides and a note says so; without, the call is refused.
    """
    indexes = {
        role: part.index
        for role, part in parts.items()
        if type(part).__module__.startswith("pandas") and hasattr(part, "reindex_like")
    }
    paired, first = dict(parts), next(iter(indexes), "")
    for role, index in indexes.items():
        keys = indexes[first]
        if len(index) != len(keys) or index.equals(keys):
            continue
        is_shuffled = index.isin(keys).all() and keys.isin(index).all()
        if is_shuffled and not realign:
            raise InputError(
                f"The indexes of {first} and {role} hold the same keys in another order. To pair "
                f"rows by key, pass {role}.reindex({first}.index); to pair them by position, "
                f"pass {role}.to_numpy()."
            )
        if is_shuffled and index.is_unique:
            notes.add(f"Matched the {role} to the {first} by their index.")
            paired[role] = parts[role].loc[keys]
        else:
            notes.add(f"The indexes of {first} and {role} differ; rows were paired by position.")
    return paired
