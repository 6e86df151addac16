"""What is known of a table's columns, however its rows are cut into chunks.

One pass finds the rows that are not data and summarises every column. The rare question that
needs a whole column reads that column alone.
"""

from __future__ import annotations

import itertools
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from clustergauge.data.chunks import sample_of_chunk, sample_of_chunks
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.spellings import cell_counts
from clustergauge.data.summaries import NumberSummary, Summary, TextSummary, summarise
from clustergauge.data.tables import (
    ChunkedTable,
    concatenated,
    numeric_blocks,
    selected,
    text_as_numbers,
)
from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables.digests import Digest, condensed, digest
from clustergauge.formats.tables.numbers import (
    Evidence,
    NumberStyle,
    evidence_of,
    number_styles,
    scan_text,
    stripped,
)
from clustergauge.formats.tables.stray_rows import find_strays
from clustergauge.formats.tables.table import Origin
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.lazy import Later, lazy, zipped

if TYPE_CHECKING:
    import polars as pl

Answer = TypeVar("Answer")

_CELLS_COUNTED_AT_ONCE = 1 << 20
_FIRST_ROWS = 20


@dataclass(eq=False)
class Survey:
    """`table` has the rows that are data, and lacks the `strays` of the one given.

    `sample` holds its evenly spaced `sample_rows`. `styles` says how the columns of text that
    are mostly numbers write them.
    """

    table: ChunkedTable
    strays: Ints
    styles: Mapping[str, NumberStyle]
    summaries: dict[str, Summary]
    sample: pl.DataFrame
    sample_rows: Ints
    _distinct: dict[str, int] = field(default_factory=dict)

    @lazy
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def first_column(self) -> str:
        return next(iter(self.table.dtypes))

    def numbers(self, name: str) -> NumberSummary | None:
        """Of a column of numbers, or of text that is read as numbers."""
        summary = self.summaries[name]
        if isinstance(summary, TextSummary):
            numbers, digits = summary.numbers, summary.digits
            return (
                None if numbers and digits and numbers.n <= len(digits.mistyped_rows) else numbers
            )
        return summary if isinstance(summary, NumberSummary) else None

    def distinct(self, name: str) -> int:
        """The different numbers in a column. In a short table, the columns of whole numbers
        that follow it are counted along with it, as they are likely to be asked about next."""
        if name not in self._distinct:
            names = self.table.columns
            following = filter(self._is_whole, names[names.index(name) + 1 :])
            room = _CELLS_COUNTED_AT_ONCE // self.n_rows
            batch = [name, *itertools.islice(following, room)]
            self._distinct |= self._of_whole_columns(batch, _count_distinct)
        return self._distinct[name]

    def holds(self, name: str, test: Callable[[pl.Series], bool]) -> bool:
        """Whether all the numbers of a column together pass a test."""
        return self._of_whole_columns([name], partial(_test_column, test))

    def cell_counts(self, name: str) -> Counter[str]:
        """How often each cell of a column of text occurs."""
        chunks = self.table.mapped(_as_text, [name])
        return self.table.runner.fold(cell_counts, chunks, operator.add, "Reading")

    def unlike(self, groups: Partition) -> set[str]:
        """The columns of whole numbers that, in the sample, vary within a group or fail to vary
        between groups. This clears nearly all of being a copy of the groups, and in bulk."""
        codes = groups.codes_at(self.sample_rows)
        found, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
        first_of_group = np.where(codes == LEFT_OUT, np.arange(len(codes)), firsts[places])
        has_several = np.count_nonzero(found != LEFT_OUT) > 1
        cleared: set[str] = set()
        whole = {name: dtype for name, dtype in self.table.dtypes.items() if self._is_whole(name)}
        blocks = numeric_blocks(selected(self.sample, list(whole)), whole) if whole else ()
        for names, values, counts in blocks:
            # Most columns vary within the first rows, and are not read any further.
            is_clear = _varies(values[:_FIRST_ROWS], first_of_group[:_FIRST_ROWS])
            rest = ~is_clear
            values, is_full = values[:, rest], counts[rest] == len(codes)
            is_constant = is_full & (values == values[:1]).all(axis=0)
            is_clear[rest] = _varies(values, first_of_group) | (is_constant & has_several)
            cleared.update(itertools.compress(names, is_clear.tolist()))
        return cleared

    def pairing(self, name: str, groups: Partition) -> dict[Any, Any] | None:
        """The label of each different cell, if the column and the groups match one to one."""
        read = self._as_numbers([name]) if self.numbers(name) else _as_text
        pairs_of = partial(_pairs, groups.k)
        sampled = read(self.sample[[name]]), groups.codes_at(self.sample_rows)
        if not _is_one_to_one(pairs_of(sampled)):
            return None
        items = zipped(self.table.mapped(read, [name]), groups.codes_between(self.table.edges))
        pairs = self.table.runner.fold(pairs_of, items, operator.or_, "Reading")
        labels = groups.names.tolist()
        return {cell: labels[code] for cell, code in pairs} if _is_one_to_one(pairs) else None

    def _is_whole(self, name: str) -> bool:
        summary = self.summaries[name]
        return isinstance(summary, NumberSummary) and summary.is_whole

    def _as_numbers(self, names: Iterable[str]) -> Callable[[pl.DataFrame], Any]:
        text = (name for name in names if isinstance(self.summaries[name], TextSummary))
        return partial(_with_numbers, {name: self.styles.get(name) for name in text})

    def _of_whole_columns(self, names: list[str], task: Callable[[pl.DataFrame], Answer]) -> Answer:
        whole: Any = Later(concatenated, *self.table.mapped(self._as_numbers(names), names))
        [answer] = self.table.runner.map(task, [whole], "Reading")
        return answer


def survey_of(table: ChunkedTable, notes: Notes) -> Survey:
    """Rows that are not data are noted and left out, unless a file's reader has seen to that."""
    origin, names = table.origin, table.columns
    summaries, sample, evidence, found = _summarised(table, names, {}, origin)
    if found is None:
        strays, notes = np.empty(0, dtype=np.intp), Notes()
    else:
        strays = find_strays([found], origin, notes)
    if len(strays) == table.n_rows:
        raise InputError("The table has no rows.")
    styles = {
        name: style
        for name, style in number_styles(evidence, origin, notes).items()
        if sum(2 * one[name].numbers - one[name].cells for one in evidence) + len(strays) > 0
    }
    if len(strays):
        table = table.without(strays)
        summaries, sample, *_ = _summarised(table, names, styles)
    elif styles:
        summaries |= _summarised(table, list(styles), styles).summaries
    rows = sample_of_chunks(np.diff(table.edges).tolist())
    return Survey(table, strays, styles, summaries, sample, rows)


class _Seen(NamedTuple):
    """Of some consecutive chunks. `evidence` has an entry for each, on its numbers' style."""

    summaries: dict[str, Summary]
    sample: pl.DataFrame
    evidence: list[dict[str, Evidence]]
    digest: Digest | None

    def merged(self, later: _Seen) -> _Seen:
        summaries: dict[str, Any] = self.summaries
        return _Seen(
            {name: one.merged(later.summaries[name]) for name, one in summaries.items()},
            concatenated(self.sample, later.sample).rechunk(),
            self.evidence + later.evidence,
            self.digest and later.digest and condensed([self.digest, later.digest]),
        )


def _summarised(
    table: ChunkedTable,
    names: list[str],
    styles: Mapping[str, NumberStyle],
    origin: Origin | None = None,
) -> _Seen:
    """One pass. Given the `origin`, it also gathers evidence, and a digest unless of a file."""
    chunks = table.read(names)
    row_names = table.row_names or [None] * len(chunks)
    items = zipped(chunks, table.edges[:-1].tolist(), row_names)
    dtypes = {name: table.dtypes[name] for name in names}
    task = partial(_summarise_chunk, dtypes, styles, len(chunks), origin)
    return table.runner.fold(task, items, _Seen.merged, "Checking")


def _summarise_chunk(
    dtypes: Mapping[str, pl.DataType],
    styles: Mapping[str, NumberStyle],
    n_chunks: int,
    origin: Origin | None,
    item: tuple[pl.DataFrame, int, pl.Series | None],
) -> _Seen:
    chunk, first_row, row_names = item
    rows = sample_of_chunk(chunk.height, n_chunks)
    sample = chunk if len(rows) == chunk.height else chunk[rows]
    summaries = summarise(chunk, dtypes, styles, first_row)
    if origin is None:
        return _Seen(summaries, sample, [], None)
    if origin.file:
        return _Seen(summaries, sample, [evidence_of(*scan_text(chunk))], None)
    found = digest(chunk, origin, row_names)
    return _Seen(summaries, sample, [found.evidence], found)


def _with_numbers(styles: Mapping[str, NumberStyle | None], chunk: pl.DataFrame) -> pl.DataFrame:
    numbers = [text_as_numbers(chunk[name], style) for name, style in styles.items()]
    return chunk.with_columns(numbers) if numbers else chunk


def _as_text(chunk: pl.DataFrame) -> pl.Series:
    return stripped(chunk.to_series().cast(str))


def _varies(values: AnyArray, first_of_group: Ints) -> AnyArray:
    """For each column, whether some number differs from that in the first row of its group."""
    others = values[first_of_group]
    return np.asarray(((values < others) | (values > others)).any(axis=0))


def _count_distinct(frame: pl.DataFrame) -> dict[str, int]:
    distinct: dict[str, int] = {}
    for names, values, counts in numeric_blocks(frame):
        ordered = np.sort(values, axis=0)  # NaN goes last, and is never greater
        rises = np.count_nonzero(ordered[1:] > ordered[:-1], axis=0)
        distinct.update(zip(names, (rises + (counts > 0)).tolist(), strict=True))
    return distinct


def _test_column(test: Callable[[pl.Series], bool], frame: pl.DataFrame) -> bool:
    return test(frame.to_series().drop_nans().drop_nulls())


def _pairs(k: int, item: tuple[Any, Ints]) -> set[tuple[Any, int]]:
    """The different pairs of a cell and a code; of more than `k`, enough to show that."""
    import polars as pl

    cells, codes = item
    both = pl.DataFrame(cells).with_columns(pl.Series(" code ", codes).replace(LEFT_OUT, None))
    return set(both.fill_nan(None).drop_nulls().unique().head(k + 1).iter_rows())


def _is_one_to_one(pairs: set[tuple[Any, int]]) -> bool:
    return len(pairs) == len(dict(pairs)) == len({code for _, code in pairs})
