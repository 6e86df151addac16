"""Arrays whose rows stay in files, or on a cluster's workers, and are met a chunk at a time."""

import itertools
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.lazy import Later, each_later, resolve, unchanged
from clustergauge.runtime.merging import stacked
from clustergauge.runtime.threads import Runner

MOST_LOADED_VALUES = 1 << 24
VALUES_PER_CHUNK = 9 << 20
_SAMPLE_ROWS = 2_000


def is_loaded_whole(n_values: int, runner: Runner) -> bool:
    """Whether data of this size is better held in memory than read for each pass."""
    return not n_values or (n_values <= MOST_LOADED_VALUES and not runner.remote)


def rows_per_chunk(values_per_row: int) -> int:
    return VALUES_PER_CHUNK // max(values_per_row, 1) + 1


def even_rows_per_chunk(n_rows: int, values_per_row: int, runner: Runner) -> int:
    """A cluster's threads each get as many chunks, or some would idle while the last are done."""
    most = rows_per_chunk(values_per_row)
    if not runner.remote or n_rows <= most * runner.workers:
        return most
    n_chunks = -(-n_rows // (most * runner.workers)) * runner.workers
    return -(-n_rows // n_chunks)


def edges_every(length: int, n_rows: int) -> Ints:
    return np.append(np.arange(0, n_rows, length), n_rows)


def spans_between(edges: Ints) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise(edges.tolist())))


def sample_of_chunk(length: int, n_chunks: int) -> Ints:
    """A chunk's share of the evenly spaced rows that are held in memory."""
    size = -(-_SAMPLE_ROWS // n_chunks)
    return np.unique(np.linspace(0, length, size, endpoint=False).astype(np.intp))[:length]


def sample_of_chunks(lengths: Sequence[int]) -> Ints:
    """Every chunk's `sample_of_chunk`, as rows of the whole."""
    own = {length: sample_of_chunk(length, len(lengths)) for length in set(lengths)}
    samples, starts = [own[length] for length in lengths], np.cumsum(lengths) - lengths
    return np.asarray(np.concatenate(samples) + np.repeat(starts, list(map(len, samples))))


def split_by_chunk(rows: Ints, edges: Ints) -> list[Ints]:
    """Sorted rows of the whole, as rows of each chunk."""
    pieces = np.split(rows, np.searchsorted(rows, edges[1:-1]))
    return [piece - start for piece, start in zip(pieces, edges, strict=False)]


class Spill:
    """Keeps values for as long as something refers to one: in a nameless temporary file, once they
    take more than `in_memory` bytes."""

    def __init__(self, in_memory: int = 1) -> None:
        self._file = tempfile.SpooledTemporaryFile(in_memory)  # noqa: SIM115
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
    """Inside a task's item, each of `parts` becomes the rows between two of the `edges`.
    `sample` holds the evenly spaced rows `sample_rows`, in memory."""

    parts: Sequence[Any]
    edges: Ints
    runner: Runner
    sample: AnyArray
    sample_rows: Ints

    def __len__(self) -> int:
        return int(self.edges[-1])

    def between(self, edges: Ints) -> Sequence[Any]:
        """As `parts`, but cut at other edges."""
        if np.array_equal(edges, self.edges):
            return self.parts
        return list(map(self._span_later, spans_between(edges)))

    def rows_later(self, rows: Ints) -> Later:
        order, takes = _takes(self.parts, self.edges, rows)
        return Later(_in_order, order, *takes)

    def __getitem__(self, rows: Ints) -> AnyArray:
        """A few rows. Unless all are in the sample, it reads every chunk that holds one."""
        places = np.searchsorted(self.sample_rows, rows)
        if np.array_equal(np.append(self.sample_rows, -1)[places], rows):
            return self.sample[places]
        return fetched_rows(self.parts, self.edges, np.asarray(rows), self.runner)

    def copy_into(self, whole: AnyArray) -> AnyArray:
        fetched = self.runner.map(unchanged, self.parts, "Reading")
        for span, part in zip(spans_between(self.edges), fetched, strict=True):
            whole[span] = part
        return whole

    def mapped(self, function: Callable[[Any], AnyArray]) -> Self:
        """With a function of rows applied to each chunk as it is read."""
        return replace(self, parts=each_later(function, self.parts), sample=function(self.sample))

    def _span_later(self, span: slice) -> Later:
        first = int(np.searchsorted(self.edges, span.start, side="right")) - 1
        stop = int(np.searchsorted(self.edges, span.stop))
        offset = int(self.edges[first])
        return Later(_cut, span.start - offset, span.stop - offset, *self.parts[first:stop])


class ChunkedRows(Chunks):
    """Coordinates."""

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

    def in_chunks_of(self, most_rows: int) -> "ChunkedRows":
        """With longer chunks split, each of which is then read once for every piece."""
        bounds = itertools.pairwise(self.edges.tolist())
        edges = np.array([*(at for a, b in bounds for at in range(a, b, most_rows)), len(self)])
        return replace(self, parts=self.between(edges), edges=edges)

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


def fetched_rows(parts: Sequence[Any], edges: Ints, rows: Ints, runner: Runner) -> AnyArray:
    order, takes = _takes(parts, edges, rows)
    return _in_order(order, runner.fold(unchanged, takes, stacked, "Reading"))


def _takes(parts: Sequence[Any], edges: Ints, rows: Ints) -> tuple[Ints, list[Later]]:
    order = np.argsort(rows, kind="stable")
    by_chunk = enumerate(split_by_chunk(rows[order], edges))
    return order, [Later(take_rows, parts[at], wanted) for at, wanted in by_chunk if len(wanted)]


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
