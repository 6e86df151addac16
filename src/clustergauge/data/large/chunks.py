"""An array whose rows stay in files, or on a cluster's workers, and are met a chunk at a time."""

import itertools
import tempfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.lazy import Later, unchanged
from clustergauge.runtime.threads import Runner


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
        by_chunk = np.split(rows[order], np.searchsorted(rows[order], self.edges[1:-1]))
        return order, [
            Later(take_rows, part, wanted - start)
            for part, wanted, start in zip(self.parts, by_chunk, self.edges, strict=False)
            if len(wanted)
        ]


@dataclass(frozen=True, eq=False)
class ChunkedRows(Chunks):
    """Checked coordinates. `sample` holds the evenly spaced rows `sample_rows`, in memory."""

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


def take_rows(values: AnyArray, rows: Ints) -> AnyArray:
    return values[rows]


def _cut(start: int, stop: int, *parts: AnyArray) -> AnyArray:
    return (parts[0] if len(parts) == 1 else np.concatenate(parts))[start:stop]


def _in_order(order: Ints, *parts: AnyArray) -> AnyArray:
    joined = np.concatenate(parts)
    rows = np.empty_like(joined)
    rows[order] = joined
    return rows
