"""Reads Parquet: one file whole, or any number of parts as one table, some rows at a time."""

from __future__ import annotations

import bisect
import contextlib
import functools
import io
import itertools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, overload

from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.files import Source
from clustergauge.formats.tables.layout import Cells
from clustergauge.formats.tables.table import STORED_INDEX, column_names
from clustergauge.formats.tables.vectors import as_vectors, is_spark_vector
from clustergauge.runtime.lazy import each_later, lazy, unchanged
from clustergauge.runtime.threads import Runner

if TYPE_CHECKING:
    import polars as pl

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
# Opening more takes the client longer than a round of tasks.
_MOST_FILES_OPENED_HERE = 200


def holds_parquet(content: bytes) -> bool:
    """A file that is cut short lacks its closing mark, but text has no zero bytes."""
    return content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content[:200])


def read_parquet(source: Source, notes: Notes) -> Cells:
    import polars as pl

    with _reading(source.name):
        frame = _with_vectors(pl.read_parquet(io.BytesIO(source.content)))
        aside = _stored_index(io.BytesIO(source.content))
    frame.columns = column_names(frame.columns, frame.width)
    return Cells(frame, layout=None, decimal_mark=None, aside=aside)


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows of a file. `keys` has a cell for each column that only its folders name."""

    name: str
    scan: Callable[[], pl.LazyFrame]
    dtypes: dict[str, pl.DataType]
    rows: range
    keys: Mapping[str, Any]

    @classmethod
    def of(cls, name: str, scan: Callable[[], pl.LazyFrame], keys: Mapping[str, Any]) -> Part:
        import polars as pl

        with _reading(name):
            opened = scan()
            dtypes, n_rows = dict(opened.collect_schema()), opened.select(pl.len()).collect().item()
        dtypes = {n: pl.List(pl.Float64) if is_spark_vector(t) else t for n, t in dtypes.items()}
        keys = {key: cell for key, cell in keys.items() if key not in dtypes}
        dtypes |= {key: pl.Series([cell]).dtype for key, cell in keys.items()}
        return cls(name, scan, _shared(tuple(dtypes.items())), range(n_rows), keys)

    def read(self, dtypes: Mapping[str, pl.DataType]) -> pl.DataFrame:
        import polars as pl

        own = [name for name in dtypes if name in self.dtypes and name not in self.keys]
        n_rows = len(self.rows)
        with _reading(self.name):
            stored = self.scan().select(own).slice(self.rows.start, n_rows).collect()
            frame = _with_vectors(stored)
            if list(frame.schema.items()) == list(dtypes.items()):
                return frame
            return pl.DataFrame(
                frame[name].cast(dtype)
                if name in own
                else pl.repeat(self.keys.get(name), n_rows, eager=True).cast(dtype).alias(name)
                for name, dtype in dtypes.items()
            )


@dataclass(frozen=True, eq=False)
class Parts:
    """A table whose rows are still in its files. `aside` is as in `Origin`."""

    parts: list[Part]
    dtypes: dict[str, pl.DataType]
    aside: dict[str, str]

    @classmethod
    def of_files(
        cls, files: Mapping[Path, Mapping[str, Any]], notes: Notes, runner: Runner
    ) -> Parts:
        """`files` are in the order of their rows, each with its `keys`."""
        paths = [str(file.absolute()) for file in files]
        opened = each_later(_Opened.of, list(map(str, files)), paths, list(files.values()))
        runner = runner if runner.remote and len(files) > _MOST_FILES_OPENED_HERE else Runner()
        parts = runner.fold(unchanged, opened, _Opened.merged, "Opening").parts
        parts = [part for part in parts if part.rows] or parts[:1]
        with _reading(parts[0].name), Path(parts[0].name).open("rb") as first:
            aside = _stored_index(first)
        return cls(parts, _common_dtypes(parts, notes), aside)

    @property
    def n_rows(self) -> int:
        return self.edges[-1]

    @lazy
    def edges(self) -> list[int]:
        return [0, *itertools.accumulate(len(part.rows) for part in self.parts)]

    def sliced(self, start: int, length: int) -> Parts:
        first = bisect.bisect_right(self.edges, start) - 1
        stop = bisect.bisect_left(self.edges, start + length)
        kept = [
            part if rows == part.rows else replace(part, rows=rows)
            for part, edge in zip(self.parts[first:stop], self.edges[first:stop], strict=False)
            if (rows := part.rows[max(start - edge, 0) : start + length - edge])
        ]
        return Parts(kept or [replace(self.parts[0], rows=range(0))], self.dtypes, self.aside)

    def read(self, names: Sequence[str] | None = None) -> pl.DataFrame:
        import polars as pl

        dtypes = self.dtypes if names is None else {name: self.dtypes[name] for name in names}
        return pl.concat([part.read(dtypes) for part in self.parts])


@dataclass(frozen=True, eq=False)
class Slices(Sequence[Parts]):
    """The rows of `whole`, `step` at a time. A run of them mentions only its own files."""

    whole: Parts
    step: int

    def __len__(self) -> int:
        return -(-self.whole.n_rows // self.step)

    @overload
    def __getitem__(self, index: int) -> Parts: ...
    @overload
    def __getitem__(self, index: slice) -> Slices: ...
    def __getitem__(self, index: int | slice) -> Parts | Slices:
        starts = range(0, self.whole.n_rows, self.step)[index]
        if isinstance(starts, int):
            return self.whole.sliced(starts, self.step)
        return Slices(self.whole.sliced(starts.start, len(starts) * self.step), self.step)


class _Opened(NamedTuple):
    """Dask would pickle the entries of a bare list one by one."""

    parts: list[Part]

    @classmethod
    def of(cls, name: str, path: str, keys: Mapping[str, Any]) -> _Opened:
        return cls([Part.of(name, partial(_scan, path), keys)])

    def merged(self, later: _Opened) -> _Opened:
        return _Opened(self.parts + later.parts)


@functools.lru_cache(8)
def _shared(dtypes: tuple[tuple[str, pl.DataType], ...]) -> dict[str, pl.DataType]:
    """Parts with one object for equal types pickle it once."""
    return dict(dtypes)


def _scan(file: str) -> pl.LazyFrame:
    import polars as pl

    return pl.scan_parquet(file, glob=False, hive_partitioning=False)


def _common_dtypes(parts: list[Part], notes: Notes) -> dict[str, pl.DataType]:
    """A column may be empty in one part, whole numbers in the next, and decimals in a third."""
    import polars as pl

    common, seen = pl.DataFrame(schema=parts[0].dtypes), [parts[0].dtypes]
    for earlier, part in itertools.pairwise(parts):
        if part.dtypes is earlier.dtypes or part.dtypes in seen:
            continue
        seen.append(part.dtypes)
        try:
            common = pl.concat([common, pl.DataFrame(schema=part.dtypes)], how="diagonal_relaxed")
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{part.name} has other types than the parts before it ({_reason(error)}). "
                "Save each column with one type, or move that file out of the folder."
            ) from error
    if lacking := [part for part in parts if len(part.dtypes) < common.width]:
        absent = [name for name in common.columns if name not in lacking[0].dtypes]
        notes.warn(
            f"{counted(len(lacking), 'part')} of {len(parts):,} had fewer columns than the whole: "
            f"{lacking[0].name} lacks {listed(absent)}. Those cells count as empty. Check that "
            "all the files belong to one table."
        )
    return _shared(tuple(common.schema.items()))


def _with_vectors(frame: pl.DataFrame) -> pl.DataFrame:
    vectors = [as_vectors(frame[n]) for n, dtype in frame.schema.items() if is_spark_vector(dtype)]
    return frame.with_columns(vectors) if vectors else frame


def _stored_index(file: IO[bytes]) -> dict[str, str]:
    """pandas and Dask store a frame's index as columns, and say which in the file's metadata."""
    import polars as pl

    described = pl.read_parquet_metadata(file).get("pandas", "{}")
    try:
        names = json.loads(described).get("index_columns", ())
        return {name: STORED_INDEX for name in names if isinstance(name, str)}
    except (ValueError, AttributeError, TypeError):
        return {}


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    import polars as pl

    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"{name} is a damaged Parquet file, or cannot be read ({_reason(error)}). "
            "Save it again."
        ) from error


def _reason(error: BaseException) -> str:
    return str(error).partition("\n")[0]
