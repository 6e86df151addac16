"""Arrays whose rows stay in files, or on a cluster's workers, and are met a chunk at a time."""

import itertools
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.lazy import Later, resolve, unchanged
from clustergauge.runtime.threads import Runner

MOST_LOADED_VALUES = 1 << 24
VALUES_PER_CHUNK = 9 << 20
_SAMPLE_ROWS = 2_000


def is_loaded_whole(n_values: int, runner: Runner) -> bool:
    """Whether data of this size is better held in memory than read for each pass."""
    return not n_values or (n_values <= MOST_LOADED_VALUES and not runner.remote)


def rows_per_chunk(values_per_row: int) -> int:
    return VALUES_PER_CHUNK // max(values_per_row, 1) + 1


def sample_of_chunk(length: int, n_chunks: int) -> Ints:
    """A chunk's share of the evenly spaced rows that are held in memory."""
    size = -(-_SAMPLE_ROWS // n_chunks)
    return np.unique(np.linspace(0, length, size, endpoint=False).astype(np.intp))[:length]


def split_by_chunk(rows: Ints, edges: Ints) -> list[Ints]:
    """Sorted rows of the whole, as rows of each chunk."""
    pieces = np.split(rows, np.searchsorted(rows, edges[1:-1]))
    return [piece - start for piece, start in zip(pieces, edges, strict=False)]


class Spill:
    """Keeps values in a nameless temporary file, for as long as something refers to one."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, value: Any) -> Later:
        with self._lock:
            offset = self._file.seek(0, 2)
            try:
                pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"The data cannot be copied to {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from error
        return Later(self._get, offset)

    def _get(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file)


@dataclass(frozen=True, eq=False)
class Chunks:
    """Inside a task's item, each of `parts` becomes the rows between two of the `edges`."""

    parts: list[Any]
    edges: Ints
    runner: Runner

    def __len__(self) -> int:
        return int(self.edges[-1])

    @property
    def spans(self) -> list[slice]:
        return [slice(*pair) for pair in itertools.pairwise(self.edges.tolist())]

    def span_later(self, span: slice) -> Later:
        first = int(np.searchsorted(self.edges, span.start, side="right")) - 1
        stop = int(np.searchsorted(self.edges, min(span.stop, len(self))))
        offset = int(self.edges[first])
        return Later(_cut, span.start - offset, span.stop - offset, *self.parts[first:stop])

    def rows_later(self, rows: Ints) -> Later:
        order, takes = self._takes(rows)
        return Later(_in_order, order, *takes)

    def __getitem__(self, rows: Ints) -> AnyArray:
        """Fetch a few rows. It reads every chunk that holds one."""
        order, takes = self._takes(np.asarray(rows))
        return _in_order(order, *self.runner.map(unchanged, takes, "Reading"))

    def copy_into(self, whole: AnyArray) -> AnyArray:
        fetched = self.runner.map(unchanged, self.parts, "Reading")
        for span, part in zip(self.spans, fetched, strict=True):
            whole[span] = part
        return whole

    def _takes(self, rows: Ints) -> tuple[Ints, list[Later]]:
        order = np.argsort(rows, kind="stable")
        by_chunk = zip(self.parts, split_by_chunk(rows[order], self.edges), strict=True)
        return order, [Later(take_rows, part, wanted) for part, wanted in by_chunk if len(wanted)]


@dataclass(frozen=True, eq=False)
class ChunkedRows(Chunks):
    """Coordinates. `sample` holds the evenly spaced rows `sample_rows`, in memory."""

    sample: Floats
    sample_rows: Ints

    ndim = 2

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.sample.shape[1]

    def in_memory(self) -> Floats:
        return self.copy_into(np.empty(self.shape, self.sample.dtype))

    def on_disk(self) -> Floats:
        """A copy in a nameless temporary file, for passes that meet every row many times."""
        with tempfile.TemporaryFile() as file:
            for part in self.runner.map(unchanged, self.parts, "Reading"):
                part.astype(self.sample.dtype, copy=False).tofile(file)
            file.flush()
            return np.asarray(np.memmap(file, self.sample.dtype, "r", shape=self.shape))

    def mapped(self, function: Callable[[Floats], Floats]) -> "ChunkedRows":
        """With a function of rows applied to each chunk as it is read."""
        parts = [Later(function, part) for part in self.parts]
        return replace(self, parts=parts, sample=function(self.sample))

    def in_chunks_of(self, most_rows: int) -> "ChunkedRows":
        """With longer chunks split, each of which is then read once for every piece."""
        starts = [at for span in self.spans for at in range(span.start, span.stop, most_rows)]
        edges = np.array([*starts, len(self)])
        parts = [self.span_later(slice(*pair)) for pair in itertools.pairwise(edges.tolist())]
        return replace(self, parts=parts, edges=edges)

    def without(self, rows: Ints) -> "ChunkedRows":
        """All but these sorted rows."""
        parts, edges = chunks_without(self.parts, self.edges, rows, _delete_rows)
        stays = ~np.isin(self.sample_rows, rows)
        places = self.sample_rows[stays] - np.searchsorted(rows, self.sample_rows[stays])
        rest = ChunkedRows(parts, edges, self.runner, self.sample[stays], places)
        if 2 * stays.sum() > len(stays):
            return rest
        anew = sample_of_chunk(len(rest), 1)
        return replace(rest, sample=rest[anew], sample_rows=anew)

    def columns(self, places: Sequence[int]) -> Iterator[Floats]:
        """Whole columns, one after another. One pass sorts them into a temporary file."""
        step = max(1, VALUES_PER_CHUNK // len(self))
        spill, choose = Spill(), partial(np.take, indices=places, axis=1)
        pieces = [
            [spill.put(chosen[:, at : at + step]) for at in range(0, len(places), step)]
            for chosen in self.runner.map(choose, self.parts, "Reading")
        ]
        for batch in zip(*pieces, strict=True):
            yield from np.concatenate(resolve(batch)).T


def chunks_without(
    parts: Sequence[Any], edges: Ints, rows: Ints, delete: Callable[..., Any]
) -> tuple[list[Any], Ints]:
    """The parts and edges that are left when `delete` takes these sorted rows from the chunks."""
    new_edges = edges - np.searchsorted(rows, edges)
    left = [
        Later(delete, part, own) if len(own) else part
        for part, own, length in zip(
            parts, split_by_chunk(rows, edges), np.diff(new_edges), strict=True
        )
        if length
    ]
    return left, np.unique(new_edges)


def take_rows(values: AnyArray, rows: Ints) -> AnyArray:
    return values[rows]


def _delete_rows(values: AnyArray, rows: Ints) -> AnyArray:
    return np.delete(values, rows, axis=0)


def _cut(start: int, stop: int, *parts: AnyArray) -> AnyArray:
    return (parts[0] if len(parts) == 1 else np.concatenate(parts))[start:stop]


def _in_order(order: Ints, *parts: AnyArray) -> AnyArray:
    joined = np.concatenate(parts)
    rows = np.empty_like(joined)
    rows[order] = joined
    return rows
