"""Where a frame's rows stood in their file, so that a message can point to them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clustergauge.errors import listed

if TYPE_CHECKING:
    import polars as pl

_ATTRIBUTE = "_clustergauge_origin"


@dataclass(frozen=True)
class Origin:
    """`rows` numbers each row as a spreadsheet would. A frame made in Python has no file."""

    file: str | None = None
    rows: NDArray[np.int64] | None = None
    has_header: bool = True
    decimal_mark: str | None = None
    # The rows below the header, blank ones included.
    body: range = range(0)
    # The cells of numeric columns that may be ids or labels, and that a number does not give back.
    spellings: dict[str, pl.Series] = field(default_factory=dict)

    def number(self, index: int) -> int:
        return int(index if self.rows is None else self.rows[index])

    def place(self, index: int) -> str:
        return f"row {self.number(index)} {self._where}"

    def places(self, indices: NDArray[np.intp]) -> str:
        """The first few of several rows."""
        if len(indices) == 1:
            return self.place(indices[0])
        numbers = indices if self.rows is None else self.rows[indices]
        return f"rows {listed(numbers, 5)} {self._where}"

    @property
    def _where(self) -> str:
        return "(counting from 0)" if self.file is None else f"of {self.file}"


def remember_origin(frame: object, origin: Origin) -> None:
    # Frames derived from this one do not inherit it, which is right: their rows may differ.
    vars(frame)[_ATTRIBUTE] = origin


def origin_of(frame: object) -> Origin:
    origin: Origin = getattr(frame, "__dict__", {}).get(_ATTRIBUTE, Origin())
    return origin
