"""What a result says about itself, as plain data that every view can draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from numpy.typing import NDArray

Column: TypeAlias = Sequence[Any] | NDArray[Any]


@dataclass(frozen=True)
class Table:
    """Columns of raw values; the views format them. Rows past `max_rows` are only counted."""

    title: str
    columns: Mapping[str, Column]
    caption: str = ""
    max_rows: int | None = 40

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))


@dataclass(frozen=True)
class Paragraph:
    text: str


Block: TypeAlias = Table | Paragraph


@dataclass(frozen=True)
class Document:
    """The verdict in plain words, then the evidence, then notes and settings."""

    title: str
    verdict: str
    blocks: Sequence[Block] = ()
    notes: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
