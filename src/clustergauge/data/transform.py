"""The fitted steps from a table's cells to coordinates. They are plain data, and apply alike to
chunks of the rows that they were fitted on and to new rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.dates import in_time_unit
from clustergauge.data.globe import Globe
from clustergauge.data.ordinal import rank_among
from clustergauge.data.spellings import folded_label
from clustergauge.data.tables import (
    as_polars,
    find_columns,
    is_frame,
    is_plain_number,
    text_as_numbers,
)
from clustergauge.errors import InputError, counted
from clustergauge.formats.tables.numbers import ABSENT_WORDS, NumberStyle, stripped
from clustergauge.formats.tables.table import Table
from clustergauge.formats.tables.vectors import as_vectors
from clustergauge.runtime.arrays import Floats, Ints, Sparse

if TYPE_CHECKING:
    import polars as pl

NEW_CATEGORY = -1
EMPTY_CATEGORY = ""
MOST_INDICATORS = 20  # of one column
_MOST_DENSE_GOWER_COLUMNS = 256


@dataclass(frozen=True)
class Encoding:
    """How the chosen `columns` of a table become a matrix of `dtype`, with NaN for empty cells.

    `number_styles` has the columns of text, with None for one that holds no numbers. A category
    becomes its place among the column's `categories`, and a date a count of `time_units`. An
    ordered answer becomes its entry in `ranks`. Where `EMPTY_CATEGORY` is among the categories,
    empty cells are that one. Those with `time_units` that are no times or durations are `dates`.
    """

    columns: list[str]
    number_styles: dict[str, NumberStyle | None]
    categories: dict[str, list[str]]
    vector_lengths: dict[str, int]
    time_units: dict[str, str]
    dtype: Literal["float32", "float64"]
    ranks: dict[str, dict[str, float]] = field(default_factory=dict)
    dates: list[str] = field(default_factory=list)

    @property
    def feature_names(self) -> list[str]:
        """A column of vectors is many features."""
        if not self.vector_lengths:
            return self.columns
        names = []
        for name in self.columns:
            length = self.vector_lengths.get(name)
            names += [f"{name}[{place}]" for place in range(length)] if length else [name]
        return names

    @property
    def category_counts(self) -> list[int]:
        """For each feature, with 0 for a number."""
        return [len(self.categories.get(name, ())) for name in self.feature_names]

    def apply(self, frame: pl.DataFrame) -> Floats:
        """`frame` has just `columns`, in order."""
        special = [
            self._as_numbers(frame[name])
            for name, dtype in zip(self.columns, frame.dtypes, strict=True)
            if name in self.categories or name in self.ranks or not is_plain_number(type(dtype))
        ]
        numbers = frame.with_columns(special) if special else frame
        if not self.vector_lengths:
            return numbers.to_numpy(order="c", writable=True).astype(self.dtype, copy=False)
        return np.column_stack([column.to_numpy() for column in numbers]).astype(self.dtype, "C")

    def _as_numbers(self, column: pl.Series) -> pl.Series:
        import polars as pl

        name, dtype = column.name, column.dtype
        try:
            if name in self.categories:
                return _category_codes(stripped(column.cast(pl.String)), self.categories[name])
            if name in self.ranks:
                return _ranks(stripped(column.cast(pl.String)), self.ranks[name])
            if length := self.vector_lengths.get(name):
                return as_vectors(column).cast(
                    pl.Array(pl.Float32 if self.dtype == "float32" else float, length)
                )
            if name in self.time_units:
                return in_time_unit(column, self.time_units[name]).cast(pl.Float64)
            if dtype not in (pl.String, pl.Categorical, pl.Enum):
                return column.cast(pl.Float64)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"Column {name!r} holds {dtype}, which is not what the features were made of. "
                "Give it the type that it had, and vectors the same length."
            ) from error
        text = column.cast(pl.String)
        return text_as_numbers(text, self.number_styles.get(name, NumberStyle()))


def _category_codes(text: pl.Series, categories: Sequence[str]) -> pl.Series:
    codes = {folded_label(label): float(code) for code, label in enumerate(categories)}
    known = dict.fromkeys(ABSENT_WORDS, codes.get(EMPTY_CATEGORY)) | codes
    return _looked_up(text, lambda cell: known.get(folded_label(cell), float(NEW_CATEGORY)))


def _ranks(text: pl.Series, ranks: Mapping[str, float]) -> pl.Series:
    known = {folded_label(label): rank for label, rank in ranks.items()}

    def rank_of(cell: str) -> float | None:
        return known[label] if (label := folded_label(cell)) in known else rank_among(ranks, cell)

    return _looked_up(text, rank_of)


def _looked_up(text: pl.Series, number_of: Callable[[str], float | None]) -> pl.Series:
    import polars as pl

    text = text.fill_null("")
    cells = text.unique().to_list()
    numbers = pl.Series(list(map(number_of, cells)), dtype=pl.Float64)
    return text.replace_strict(cells, numbers, default=None, return_dtype=pl.Float64)


@dataclass(frozen=True)
class Scaling:
    """Gives each feature mean 0 and deviation 1. Means and deviations are in units of `sizes`,
    since squares of the raw values could overflow. A constant feature has the deviation 0."""

    sizes: list[float]
    means: list[float]
    deviations: list[float]

    def apply(self, values: Floats) -> Floats:
        standard: Floats = values / np.array(self.sizes)
        standard -= self.means
        standard /= np.where(self.deviations, self.deviations, np.inf)
        return standard


@dataclass(frozen=True)
class Indicators:
    """Gives categories and flags coordinates that are 0 or the feature's entry in `steps`. Numbers
    have the step 0, and stay as they are.

    `places` has each category's indicator among its feature's; rare ones may share one. Two
    categories have a single indicator, and so has a flag, which counts from its entry in `lows`.
    A new category is equally far from all the others.
    """

    steps: list[float]
    lows: list[float]
    places: list[list[int]]

    @property
    def widths(self) -> list[int]:
        return [max(own) + 1 if len(own) > 2 else 1 for own in self.places]

    @property
    def category_of(self) -> Ints:
        return np.repeat(np.where(self.steps, np.arange(len(self.steps)), -1), self.widths)

    def apply(self, values: Floats) -> Floats:
        widths = self.widths
        starts = np.cumsum(widths) - widths
        coordinates: Floats = np.repeat(values, widths, axis=1)
        for feature in np.flatnonzero(self.steps).tolist():
            cells, places = values[:, feature], self.places[feature]
            if (width := widths[feature]) > 1:
                # A new category reads the last row.
                is_set = np.vstack([np.eye(width)[places], np.zeros(width)])[cells.astype(np.intp)]
            elif places:
                is_set = np.where(cells == NEW_CATEGORY, 0.5, cells)[:, None]
            else:
                is_set = cells[:, None] - self.lows[feature]
            coordinates[:, starts[feature] : starts[feature] + width] = self.steps[feature] * is_set
        return coordinates


@dataclass(frozen=True)
class Gower:
    """Coordinates whose Manhattan distance is Gower's: the mean over features of the difference
    as a share of the range, or for a category, of 1 where it differs.

    Each category has a coordinate. A new one has none, and so is equally far from them all.
    """

    lows: list[float]
    ranges: list[float]
    category_counts: list[int]

    @property
    def width(self) -> int:
        return sum(count or 1 for count in self.category_counts)

    @property
    def category_of(self) -> Ints:
        counts = np.array(self.category_counts)
        return np.repeat(np.where(counts, np.arange(len(counts)), -1), np.maximum(counts, 1))

    @property
    def is_sparse(self) -> bool:
        return self.width > _MOST_DENSE_GOWER_COLUMNS

    def apply(self, values: Floats) -> Floats | Sparse:
        (n, d), counts = values.shape, np.array(self.category_counts)
        shares = (values - np.array(self.lows)) / self.ranges
        entries = np.where(counts, 0.5 * (values != NEW_CATEGORY), shares) * (1 / d)
        starts = np.cumsum(np.maximum(counts, 1)) - np.maximum(counts, 1)
        places = starts + np.where(counts, np.maximum(values, 0), 0).astype(np.intp)
        if self.is_sparse:
            from scipy.sparse import csr_array

            stored = entries.ravel(), places.ravel(), np.arange(n + 1) * d
            return matrices.as_csr(csr_array(stored, shape=(n, self.width)), "X")
        coordinates = np.zeros((n, self.width))
        np.put_along_axis(coordinates, places, entries, axis=1)
        return coordinates


def filled(fills: Sequence[float], values: Floats) -> Floats:
    """With each feature's empty cells given its entry in `fills`."""
    return np.where(np.isnan(values), np.array(fills, dtype=values.dtype), values)


@dataclass(frozen=True)
class Transform:
    """From rows like those it was fitted on to their coordinates. An array has no `encoding`.

    `fills` has each feature's median, or commonest category, which stands in for an empty cell.
    """

    encoding: Encoding | None
    fills: list[float]
    scaling: Scaling | None = None
    gower: Gower | None = None
    indicators: Indicators | None = None
    globe: Globe | None = None

    def apply(self, rows: Any) -> Floats | Sparse:
        """A row of coordinates for every row. A table's columns are found by name."""
        return self.coordinates(self._features(rows))

    def coordinates(self, features: Floats) -> Floats | Sparse:
        values = filled(self.fills, features)
        if np.isinf(values).any():
            row, column = np.argwhere(np.isinf(values))[0]
            raise InputError(
                f"Row {row} (counted from 0) is infinite in feature {column}. Mend it."
            )
        for step in (self.scaling, self.indicators, self.gower, self.globe):
            values = values if step is None else step.apply(values)
        return values

    def _features(self, rows: Any) -> Floats:
        if self.encoding is not None and (isinstance(rows, Table) or is_frame(rows)):
            frame = as_polars(rows, find_columns(rows, self.encoding.columns))
            return self.encoding.apply(
                frame.rename(dict(zip(frame.columns, self.encoding.columns, strict=True)))
            )
        values = matrices.as_feature_matrix(rows.toarray() if matrices.is_sparse(rows) else rows)
        if values.shape[1] != len(self.fills):
            raise InputError(
                f"The rows have {counted(values.shape[1], 'column')}, and there must be "
                f"{len(self.fills):,}, one for each feature."
            )
        return values

    def is_consistent(self) -> bool:
        """Whether the steps fit each other, as those from a file might not. Then nothing in it
        can ask for more memory than its own size suggests."""
        d, lists = len(self.fills), list[Sequence[Any]]()
        counts = [0] * d
        if (encoding := self.encoding) is not None:
            lengths = [encoding.vector_lengths.get(name, 1) for name in encoding.columns]
            if sum(lengths) != d or min(lengths, default=0) < 1:
                return False
            counts = encoding.category_counts
        for step in (self.scaling, self.gower, self.indicators):
            lists += vars(step).values() if step else ()
        places = self.indicators.places if self.indicators else []
        return (
            all(len(own) == d for own in lists)
            and (self.gower is None or self.gower.category_counts == counts)
            and all(0 <= place < min(len(own), MOST_INDICATORS) for own in places for place in own)
        )
