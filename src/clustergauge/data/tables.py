"""Brings pandas, Polars and Arrow frames into one form, and finds their columns by name."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data.chunks import chunks_without
from clustergauge.errors import InputError, unknown_name
from clustergauge.formats.tables.digests import LAST_ROWS
from clustergauge.formats.tables.numbers import (
    Numbers,
    NumberStyle,
    NumberText,
    read_numbers,
    stripped,
)
from clustergauge.formats.tables.table import Origin, Table, is_pattern, without_rows
from clustergauge.formats.tables.vectors import SPARK_FIELDS, as_vectors, may_hold_vectors
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.lazy import each_later, unchanged
from clustergauge.runtime.threads import Runner

if TYPE_CHECKING:
    import polars as pl

_FRAME_TYPES = (
    ("polars", "DataFrame"),
    ("polars", "LazyFrame"),
    ("pandas", "DataFrame"),
    ("pyarrow", "Table"),
)
_PLAIN_NUMBERS = {
    "Float32",
    "Float64",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "UInt8",
    "UInt16",
    "UInt32",
}


@dataclass(frozen=True, eq=False)
class ChunkedTable:
    """Any table, as chunks of rows. One that is in memory is a single chunk.

    `read(names)` gives an item for each chunk, which a task receives as a Polars frame of those
    columns. `row_names` has such an item too, for what `row_names` finds in a pandas index.
    """

    dtypes: dict[str, pl.DataType]
    read: Callable[[list[str]], Sequence[Any]]
    edges: Ints
    runner: Runner = field(default_factory=Runner)
    origin: Origin = field(default_factory=Origin)
    row_names: list[Any] | None = None
    in_memory: bool = False

    @classmethod
    def of(cls, table: Any) -> ChunkedTable:
        """From a frame or a file's `Table`."""
        frame = as_polars(table)
        dtypes = _dtypes_of(frame)
        others = [frame[name] for name, dtype in dtypes.items() if may_hold_vectors(dtype)]
        if vectors := [found for own in others if (found := as_vectors(own)) is not own]:
            frame = frame.with_columns(vectors)
            dtypes = _dtypes_of(frame)
        return cls(
            dtypes,
            lambda names: [selected(frame, names)],
            np.array([0, frame.height]),
            origin=origin_of(table),
            row_names=[row_names(table)],
            in_memory=True,
        )

    @property
    def columns(self) -> list[str]:
        return list(self.dtypes)

    @property
    def n_rows(self) -> int:
        return int(self.edges[-1])

    def whole(self, names: list[str]) -> Table:
        """Some columns, in memory."""
        chunks = self.runner.map(unchanged, self.read(names), "Reading")
        return Table(concatenated(*chunks), self.origin)

    def without(self, rows: Ints) -> ChunkedTable:
        """All but these sorted rows. The origin still knows the others by their old numbers."""
        numbers = np.arange(self.n_rows) if self.origin.rows is None else self.origin.rows
        return replace(
            self,
            read=lambda names: chunks_without(self.read(names), self.edges, rows, without_rows)[0],
            edges=np.unique(self.edges - np.searchsorted(rows, self.edges)),
            origin=replace(self.origin, rows=np.delete(numbers, rows)),
            row_names=None,
        )

    def mapped(self, function: Callable[[pl.DataFrame], Any], names: list[str]) -> Sequence[Any]:
        """An item for each chunk, which a task receives as `function` of these columns."""
        return each_later(function, self.read(names))


def _dtypes_of(frame: pl.DataFrame) -> dict[str, pl.DataType]:
    return dict(zip(frame.columns, frame.dtypes, strict=True))


def selected(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    return frame if len(names) == frame.width and names == frame.columns else frame[names]


def concatenated(*chunks: pl.DataFrame) -> pl.DataFrame:
    import polars as pl

    return chunks[0] if len(chunks) == 1 else pl.concat(chunks, how="vertical_relaxed")


def is_frame(x: object) -> bool:
    """Whether x is a data frame. A library that is not yet imported cannot have made it."""
    return any(
        isinstance(x, getattr(sys.modules.get(library), kind, ())) for library, kind in _FRAME_TYPES
    )


def origin_of(table: Any) -> Origin:
    return table.origin if isinstance(table, Table | ChunkedTable) else Origin()


def names_of(table: Any) -> list[str]:
    """The names of the columns of a frame, a `Table` or a `ChunkedTable`, as text."""
    if isinstance(table, Table | ChunkedTable):
        return table.frame.columns if isinstance(table, Table) else table.columns
    if hasattr(type(table), "collect_schema"):
        return list(table.collect_schema() if hasattr(table, "collect") else table.columns)
    names = list(map(str, table.columns.tolist() if hasattr(table, "loc") else table.column_names))
    if len(set(names)) < len(names):
        [(repeated, count)] = Counter(names).most_common(1)
        raise InputError(f"Give each column of the frame its own name. {count} are {repeated!r}.")
    return names


def find_column(table: Any, name: object) -> str:
    """The table's own spelling of a column's name, whatever its case and spacing."""
    return find_columns(table, [name])[0]


def find_columns(table: Any, wanted: Iterable[object], kind: str = "column") -> list[str]:
    """As `find_column`, each once. `kind` is what an error says that there is none of."""
    names, found = dict.fromkeys(names_of(table)), {}
    for name in wanted:
        if (match := match_name(names, name)) is None:
            hint = "" if origin_of(table).has_header else " The file seems to have no header."
            raise InputError(f"{unknown_name(kind, name, names)}{hint}")
        found[match] = True
    return list(found)


def match_name(names: Collection[str], name: object) -> str | None:
    if str(name) in names:
        return str(name)
    for fold in (_without_case, _without_spacing):
        wanted = fold(str(name))
        matches = [known for known in names if fold(known) == wanted]
        if len(matches) > 1:
            listed = " and ".join(map(repr, matches))
            raise InputError(f"{name!r} could mean the columns {listed}. Spell it exactly.")
        if matches:
            return matches[0]
    return None


def _without_case(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _without_spacing(name: str) -> str:
    return re.sub(r"[\s_.-]", "", _without_case(name))


def column_of(table: Any, name: object) -> pl.Series:
    """One whole column of any kind of table."""
    found = [find_column(table, name)]
    whole = table.whole(found) if isinstance(table, ChunkedTable) else table
    return as_polars(whole, found).to_series()


def number_column(table: Any, name: object) -> Floats:
    """One float a row, NaN where the cell is empty. A cell that is no number is an error."""
    import polars as pl

    column = column_of(table, name)
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Duration)):
        origin = origin_of(table)
        if column.dtype not in (pl.String, pl.Null, pl.Categorical, pl.Enum):
            raise InputError(f"Column {column.name!r} holds {column.dtype}, not numbers.")
        text = stripped(column.cast(pl.String))
        read = NumberText(text).read(origin.decimal_mark or ".")
        if read.failed:
            raise InputError(f"{read.describe(text, origin)} Correct it.")
        column = read.values
    return column.cast(pl.Float64).to_numpy()


def text_as_numbers(text: pl.Series, style: NumberStyle | None) -> pl.Series:
    """Numbers in this style, or with none, TRUE and FALSE as 1 and 0. Other cells become empty."""
    text = stripped(text)
    return as_flags(text) if style is None else as_numbers(text, read_numbers(text, style))


def as_flags(text: pl.Series) -> pl.Series:
    import polars as pl

    flags = {"true": 1.0, "false": 0.0}
    return text.str.to_lowercase().replace_strict(flags, default=None, return_dtype=pl.Float64)


def as_numbers(text: pl.Series, read: Numbers) -> pl.Series:
    """Integers if the cells are, since floats would merge long ids."""
    whole = text.cast(int, strict=False)
    return whole if whole.cast(float).eq_missing(read.values).all() else read.values


def numeric_blocks(
    frame: pl.DataFrame, dtypes: Mapping[str, pl.DataType] | None = None
) -> Iterator[tuple[list[str], AnyArray, Ints]]:
    """The numeric and Boolean columns, type by type: their names, a matrix, and how many cells
    of each are filled. An empty cell is NaN, or among integers a repeat of the smallest.

    Give the `dtypes` of its columns if they are known, as a wide frame is slow to list them.
    """
    import polars as pl

    by_type: dict[Any, list[str]] = defaultdict(list)
    for name, dtype in (dtypes or _dtypes_of(frame)).items():
        by_type[type(dtype)].append(name)
    for kind, names in by_type.items():
        if not (kind.is_numeric() or kind is pl.Boolean):
            continue
        block = selected(frame, names)
        if not (is_plain_number(kind) or kind is pl.UInt64):
            block = block.cast(pl.Float64)
        values = block.to_numpy()
        counts = np.full(len(names), len(values))
        if block.to_series().dtype.is_float():
            gappy = np.isnan(values.min(axis=0, initial=0))
            counts[gappy] -= np.isnan(values[:, gappy]).sum(axis=0)
        elif values.dtype.kind == "f":  # integers with gaps, which as floats may have merged
            counts -= block.null_count().row(0)
            values = block.fill_null(strategy="min").to_numpy()
        yield names, values, counts


def is_plain_number(kind: Any) -> bool:
    """Whether NumPy can take columns of this class of type as they are, beside any other such."""
    return kind.__name__ in _PLAIN_NUMBERS


def row_names(frame: Any) -> pl.Series | None:
    """The text at either end of a pandas frame's index, where a totals row has its caption."""
    import polars as pl

    index = getattr(frame, "index", None)
    if getattr(getattr(index, "dtype", None), "kind", None) != "O":
        return None
    names: list[str | None] = [None] * len(frame)
    ends = [*range(len(frame))[:1], *range(len(frame))[-LAST_ROWS:]]
    for row, name in zip(ends, frame.index[ends], strict=True):
        caption = name[0] if isinstance(name, tuple) and name else name
        if isinstance(caption, str) and caption.isprintable():
            names[row] = caption
    return pl.Series(names, dtype=pl.String)


def as_polars(table: Any, only: Collection[str] | None = None) -> pl.DataFrame:
    """A frame or a `Table`, or `only` some of its columns, in Polars, which parses text without
    a Python loop."""
    import polars as pl

    frame = table.frame if isinstance(table, Table) else table
    names = names_of(frame) if only is None else list(dict.fromkeys(only))
    if odd := next(filter(is_pattern, names), None):
        raise InputError(f"Rename the column {odd!r}: its name would be read as a pattern.")
    if isinstance(frame, pl.LazyFrame):
        return (frame if only is None else frame.select(names)).collect()
    if isinstance(frame, pl.DataFrame):
        return frame if only is None else frame[names]

    is_pandas, own_names = hasattr(frame, "loc"), names if only is None else names_of(frame)
    dtypes = frame.dtypes.tolist() if is_pandas else [None] * len(own_names)
    places: Iterable[int] = range(len(names))
    if only is not None:
        places = map({name: place for place, name in enumerate(own_names)}.__getitem__, names)
    by_dtype: dict[Any, list[int]] = defaultdict(list)
    for place in places:
        by_dtype[dtypes[place]].append(place)
    blocks = []
    for dtype, alike in by_dtype.items():
        block_names = [own_names[place] for place in alike]
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            blocks.append(_from_matrix(frame.iloc[:, alike].to_numpy(), block_names))
        else:
            columns = (frame.iloc[:, place] if is_pandas else frame[place] for place in alike)
            blocks.append(
                pl.DataFrame(dict(zip(block_names, map(_from_series, columns), strict=True)))
            )
    if len(blocks) < 2:
        return blocks[0] if blocks else pl.DataFrame()
    return pl.concat(blocks, how="horizontal")[names]


def _from_matrix(values: AnyArray, names: Sequence[str]) -> pl.DataFrame:
    """Making a series is what costs, so a wide matrix goes by rows."""
    import polars as pl

    if 0 < len(values) < len(names):
        rows = {str(number): _from_cells(row) for number, row in enumerate(values)}
        return pl.DataFrame(rows).transpose(column_names=names)
    return pl.DataFrame(dict(zip(names, map(_from_cells, values.T), strict=True)))


def _from_series(native: Any) -> pl.Series:
    """Goes through NumPy, since pandas' own way to Polars needs PyArrow."""
    import narwhals as nw
    import polars as pl

    series = nw.from_native(native, series_only=True)
    absent = np.asarray(series.is_null().to_numpy(), dtype=bool)
    present = _from_cells((series.filter(~series.is_null()) if absent.any() else series).to_numpy())
    if series.dtype == nw.Enum:
        levels = _from_cells(native.cat.categories.to_numpy()).cast(pl.String)
        present = present.cast(pl.String).cast(pl.Enum(levels.unique(maintain_order=True)))
    elif series.dtype == nw.Categorical:
        present = present.cast(pl.String).cast(pl.Categorical)
    if not absent.any():
        return present
    positions = pl.Series(np.cumsum(~absent) - 1).set(pl.Series(absent), None)
    return present.gather(positions) if len(present) else pl.Series([None] * len(absent))


def _from_cells(cells: AnyArray) -> pl.Series:
    import polars as pl

    kind = cells.dtype.kind
    if kind in "biuMm":
        return pl.Series(cells.astype(f"{kind}8[us]") if kind in "Mm" else cells)
    if kind == "f":
        floats = cells.astype(np.float32 if cells.itemsize <= 4 else np.float64, copy=False)
        return pl.Series(floats, nan_to_null=True)
    if len(cells) and isinstance(cells[0], list | np.ndarray):
        return pl.Series([np.asarray(cell).tolist() for cell in cells], strict=False)
    if len(cells) and isinstance(cells[0], dict) and cells[0].keys() == SPARK_FIELDS:
        fields = {key: [np.asarray(cell[key]).tolist() for cell in cells] for key in cells[0]}
        return as_vectors(pl.DataFrame(fields, strict=False).to_struct())
    return pl.Series(list(map(str, cells.tolist())), dtype=pl.String)
