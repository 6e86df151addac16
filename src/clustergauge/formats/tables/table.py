"""A table's cells, with where its rows stood in their file so that a message can point to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from clustergauge.errors import listed

if TYPE_CHECKING:
    import polars as pl

_Rows = TypeVar("_Rows", "pl.DataFrame", "pl.Series")

STORED_INDEX = "the index of the rows"


@dataclass(frozen=True, eq=False)
class Origin:
    """`rows` numbers each row as a spreadsheet would. A frame made in Python has no file."""

    file: str | None = None
    rows: NDArray[np.int64] | None = None
    has_header: bool = True
    decimal_mark: str | None = None
    # The rows below the header, blank ones included. Empty in formats without blank lines.
    body: range = range(0)
    # The cells of numeric columns that may be ids or labels, and that a number does not give back.
    spellings: dict[str, pl.Series] = field(default_factory=dict)
    # The columns that the file itself does not count as data, each with what it is instead.
    aside: dict[str, str] = field(default_factory=dict)
    # The columns of codes that stand for words, each with the word for every code.
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)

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


@dataclass(frozen=True, eq=False)
class Table:
    """What a reader returns. `Table(frame)` stands for a frame made in Python."""

    frame: pl.DataFrame
    origin: Origin = field(default_factory=Origin)

    def as_spelled(self, name: str) -> pl.Series:
        """A column as its file has it, where reading it as numbers would merge ids or labels."""
        return self.origin.spellings.get(name, self.frame.get_column(name))


def without_rows(cells: _Rows, rows: NDArray[np.intp]) -> _Rows:
    return cells[np.delete(np.arange(len(cells)), rows)] if len(rows) else cells


def is_pattern(name: str) -> bool:
    """Whether Polars would take a column's name for a pattern that selects columns."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def column_names(header: Sequence[str], width: int) -> list[str]:
    """A distinct name for each column, whatever the header lacks or repeats."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for index in range(width):
        given = " ".join(header[index].split()) if index < len(header) else ""
        name = given = given or f"column {index + 1}"
        if is_pattern(name):
            name = f"{name} "
        while name in names:
            repeats[given] += 1
            name = f"{given} ({repeats[given] + 1})"
        names[name] = None
    return list(names)
