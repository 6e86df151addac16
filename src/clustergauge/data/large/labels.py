"""Labels that come in chunks. On a cluster, only their names and counts reach the client."""

from typing import Any

import numpy as np

from clustergauge.data.frames.labels import labels_of
from clustergauge.data.labels import as_label_column, encode_labels, number_labels
from clustergauge.data.large.chunks import Chunks, take_rows
from clustergauge.data.large.tables import LargeTable
from clustergauge.data.partition import LEFT_OUT, NoisePolicy, Partition
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.lazy import Later, lazy, unchanged
from clustergauge.runtime.threads import Runner


class RemotePartition(Partition):
    """Its codes stay on the workers, until something asks for all of them at once."""

    chunks: Chunks

    def __init__(
        self, chunks: Chunks, names: AnyArray, sizes: AnyArray, noise: int | None = None
    ) -> None:
        self.__dict__.update(chunks=chunks, names=names, sizes=sizes, noise=noise)

    @lazy
    def codes(self) -> Ints:
        return self.chunks.copy_into(np.empty(len(self.chunks), dtype=np.int32))

    @property
    def n_rows(self) -> int:
        return len(self.chunks)

    def spans(self, length: int) -> list[slice]:
        return self.chunks.spans

    def codes_in(self, span: slice) -> Later:
        return self.chunks.span_later(span)

    def with_noise(self, policy: NoisePolicy) -> Partition:
        if policy != "drop" or self.noise is None:
            return super().with_noise(policy)
        new_codes = np.insert(np.arange(self.k - 1), self.noise, LEFT_OUT)
        return self._regrouped(
            new_codes, *(np.delete(a, self.noise) for a in (self.names, self.sizes))
        )

    def merged(self) -> Partition:
        return self._regrouped(np.zeros(self.k, dtype=int), self.names[:1], np.array([self.n]))

    def _with_noise_code(self, code: int) -> Partition:
        return RemotePartition(self.chunks, self.names, self.sizes, code)

    def _regrouped(self, new_codes: Ints, names: AnyArray, sizes: AnyArray) -> Partition:
        parts = [_recoded(part, new_codes) for part in self.chunks.parts]
        return RemotePartition(Chunks(parts, self.chunks.edges, self.chunks.runner), names, sizes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Partition, (self.codes, self.names, self.sizes, None, self.noise)


def column_parts(source: Any, name: str | None, runner: Runner) -> list[Any]:
    """The chunks of a Dask array or series, or of the named column of a large table."""
    if isinstance(source, LargeTable):
        return source.parts([str(name)])
    if hasattr(source, "chunks") and source.ndim > 1:
        source = source.rechunk(dict.fromkeys(range(1, source.ndim), -1))  # whole rows
    return runner.adopt(np.ravel(source.to_delayed()).tolist())


def gathered_column(parts: list[Any], role: str, runner: Runner) -> AnyArray:
    chunks = runner.map(unchanged, parts, "Reading")
    columns = [as_label_column(chunk, role) for chunk in chunks if len(chunk)]
    return np.concatenate(columns) if columns else as_label_column([], role)


def encode_in_chunks(
    parts: list[Any], role: str, notes: Notes, runner: Runner, *, column_name: str | None
) -> Partition:
    """Each chunk numbers its own labels; the numbers are then made to agree."""
    numbered = runner.keep(_numbered, [(part, role) for part in parts], "Reading labels")
    summaries = list(runner.map(_summary, numbered, "Reading labels"))
    lengths, names, sizes = zip(*summaries, strict=True)
    spellings = as_label_column([name for chunk in names for name in chunk] or [None], role)
    if column_name is not None and all(isinstance(name, str) for name in spellings):
        import polars as pl

        tidied = labels_of(pl.Series(column_name, spellings.tolist()), notes)
        spellings = as_label_column(tidied.to_list(), role)
    agreed = encode_labels(spellings, role, notes)
    if not sum(lengths):
        raise InputError(f"{role} has no rows.")
    new_codes = np.split(agreed.codes, np.cumsum([len(chunk) for chunk in names]))
    totals = np.zeros(agreed.k + 1, dtype=np.int64)
    for codes, counts in zip(new_codes, sizes, strict=False):
        np.add.at(totals, codes, counts)
    chunks = Chunks(
        [
            _recoded(Later(getattr, part, "codes"), codes)
            for part, codes, length in zip(numbered, new_codes, lengths, strict=False)
            if length
        ],
        np.unique(np.cumsum([0, *lengths])),
        runner,
    )
    remote = RemotePartition(chunks, agreed.names, totals[:-1])
    return remote if runner.remote else Partition(remote.codes, remote.names, remote.sizes)


def _numbered(item: tuple[Any, str]) -> Partition:
    chunk, role = item
    column = (
        as_label_column(chunk.to_series() if hasattr(chunk, "to_series") else chunk, role)
        if len(chunk)
        else np.empty(0)
    )
    return Partition.from_codes(*number_labels(column, role))


def _summary(partition: Partition) -> tuple[int, list[Any], Ints]:
    return partition.n_rows, partition.names.tolist(), partition.sizes


def _recoded(codes: Any, new_codes: Ints) -> Later:
    return Later(take_rows, np.append(new_codes, LEFT_OUT).astype(np.int32), codes)
