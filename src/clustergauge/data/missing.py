"""What happens to empty cells: their row is dropped, they are filled in, or they are an error."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.tables.origin import Origin

POLICIES = ("error", "drop", "impute")
_MANY_ROWS = 0.1


def handle_missing(
    values: NDArray[Any],
    policy: str,
    *,
    names: Sequence[str] | None = None,
    notes: Notes,
    origin: Origin | None = None,
    categorical: NDArray[np.bool_] | None = None,
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """A 2-D array without NaN, and the mask of the rows that it kept. `values` is not changed."""
    kept = np.ones(len(values), dtype=bool)
    with np.errstate(over="ignore", invalid="ignore"):
        # A finite sum clears the whole array without a mask of its size.
        if values.dtype.kind != "f" or np.isfinite(values.sum()):
            return values, kept
    origin = origin or Origin()

    def column(index: int) -> str:
        return f"column {index if names is None else repr(names[index])}"

    def first_cell(mask: NDArray[np.bool_]) -> str:
        row, index = divmod(int(mask.argmax()), mask.shape[1])
        return f"{origin.place(row)}, {column(index)}"

    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"There is an infinite value in {first_cell(infinite)}, so distances to that row "
            "have no meaning. Correct it, or leave that row or column out."
        )
    empty = np.isnan(values)
    if not empty.any():
        return values, kept
    if policy == "error":
        raise InputError(
            f"There is a missing value (NaN) in {first_cell(empty)}; "
            f"{counted(int(empty.sum()), 'cell')} in all. Fill them in, or set missing to "
            "'drop' or 'impute'."
        )
    if policy == "impute":
        return _impute(values, empty, categorical, column, notes), kept
    kept = ~empty.any(axis=1)
    _report_dropped(empty, kept, origin, column, notes)
    return values[kept], kept


def _report_dropped(
    empty: NDArray[np.bool_],
    kept: NDArray[np.bool_],
    origin: Origin,
    column: Callable[[int], str],
    notes: Notes,
) -> None:
    per_column = empty.sum(axis=0)
    worst = int(per_column.argmax())
    remedy = (
        f"The emptiest is {column(worst)}, with {counted(int(per_column[worst]), 'empty cell')}: "
        "leave it out, or set missing to 'impute'."
    )
    if not kept.any():
        raise InputError(f"Every row has a missing value, so none would be left. {remedy}")
    dropped = np.flatnonzero(~kept)
    text = (
        f"Dropped {len(dropped):,} of {counted(len(kept), 'row')} for missing values: "
        f"{origin.places(dropped)}."
    )
    if len(dropped) >= _MANY_ROWS * len(kept):
        notes.warn(f"{text} The rest may not be typical of the whole. {remedy}")
    else:
        notes.add(text)


def _impute(
    values: NDArray[Any],
    empty: NDArray[np.bool_],
    categorical: NDArray[np.bool_] | None,
    column: Callable[[int], str],
    notes: Notes,
) -> NDArray[Any]:
    filled = values.copy()
    done = []
    for index in map(int, np.flatnonzero(empty.any(axis=0))):
        gaps = empty[:, index]
        known = values[~gaps, index]
        if not len(known):
            raise InputError(f"There is no value at all in {column(index)}. Leave it out.")
        if categorical is not None and categorical[index]:
            fill, how = np.bincount(known.astype(np.intp)).argmax(), "commonest value"
        else:
            fill = np.median(known)
            how = f"median, {fill:g}"
        filled[gaps, index] = fill
        done.append(f"{int(gaps.sum()):,} in {column(index)} with its {how}")
    more = f"; and more in {counted(len(done) - 5, 'other column')}" if done[5:] else ""
    notes.add(f"Filled in {counted(int(empty.sum()), 'empty cell')}: {'; '.join(done[:5])}{more}.")
    return filled
