"""Turns a frame's features into an array."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from clustergauge.data.frames.chooser import Chooser
from clustergauge.data.frames.columns import as_polars, find_column, row_names
from clustergauge.data.frames.labels import label_column
from clustergauge.data.missing import handle_missing
from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables.origin import origin_of
from clustergauge.formats.tables.tidying import tidy

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Features:
    """`values` has the `kept` rows of the frame. `categorical` columns hold codes 0, 1, 2..."""

    values: NDArray[Any]
    names: list[str]
    kept: NDArray[np.bool_]
    categorical: NDArray[np.bool_]


def features_of(
    frame: Any,
    *,
    columns: Iterable[object] | None = None,
    ignore: Iterable[object] | None = None,
    label_names: Iterable[object] = (),
    labelings: Iterable[Any] = (),
    missing: str | None = None,
    categorical: bool = False,
    notes: Notes,
) -> Features:
    """The features of a frame, with notes on which columns were used and why others were not.

    `label_names` are the columns in use as labels or truth, and `labelings` are labels given apart
    from the frame. Columns named in `columns` are used whatever they seem to be.
    """
    origin = origin_of(frame)
    table = as_polars(frame)
    if table.is_empty():
        raise InputError("The table has no rows." if table.width else "The table has no columns.")
    label_names = _found(frame, label_names)
    ignored = _found(frame, ignore or ())
    asked = columns is not None
    names = [name for name in table.columns if name not in label_names]
    if columns is not None:
        names = _found(frame, columns)
    tidied = tidy(table, origin, notes, find_strays=origin.file is None, row_names=row_names(frame))
    rows = np.flatnonzero(tidied.kept)
    origin = replace(origin, rows=rows if origin.rows is None else origin.rows[rows])
    known = [label_column(table, name, Notes()) for name in label_names]
    known += [_flat(labels) for labels in labelings]
    chooser = Chooser(
        tidied.partly_numbers,
        [labels[rows] for labels in known if len(labels) == table.height],
        origin,
        notes,
        asked=asked,
        categorical=categorical,
        missing=missing,
        left_out={name: "as asked" for name in names if name in ignored},
    )
    for name in names:
        if name not in ignored:
            chooser.consider(tidied.frame.get_column(name), is_first=name == table.columns[0])
    used = chooser.finish(len(names))
    is_category = np.array([column.name in chooser.coded for column in used])
    names = [column.name for column in used]
    values, complete = handle_missing(
        _matrix(used),
        missing or "drop",
        names=names,
        notes=notes,
        origin=origin,
        categorical=is_category,
    )
    kept = tidied.kept.copy()
    kept[rows] = complete
    return Features(values, names, kept, is_category)


def _found(frame: Any, names: Iterable[object]) -> list[str]:
    wanted = [names] if isinstance(names, str | int) else names
    return list(dict.fromkeys(find_column(frame, name) for name in wanted))


def _flat(labels: Any) -> NDArray[Any]:
    if isinstance(labels, list | tuple):
        return np.fromiter(labels, dtype=object, count=len(labels))
    return np.asarray(labels).ravel()


def _matrix(columns: list[pl.Series]) -> NDArray[Any]:
    import polars as pl

    kind = pl.Float32 if all(column.dtype == pl.Float32 for column in columns) else pl.Float64
    return pl.DataFrame([column.cast(kind) for column in columns]).to_numpy(
        order="c", writable=True
    )
