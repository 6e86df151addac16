"""Carries clusterings of a sample over to rows that stay in files or on workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.models.centres import means_of, nearest_centre
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.selection.subject import Subject
from clustergauge.tallies.distances.metric import Distance, block_of, nearest_queries

_BLOCK_ROWS = 4096

# From rows to their codes, with a row of codes for each of some clusterings.
Labeller: TypeAlias = Callable[[Floats], Ints]


@dataclass(frozen=True, eq=False)
class LabelsOnDemand:
    """Labels that cost a pass over the data, and so are made only if someone reads them."""

    subject: Subject
    make_labeller: Callable[[], Labeller]
    names: AnyArray

    def fetch(self) -> AnyArray:
        codes, _ = label_chunks(self.subject, self.make_labeller(), [len(self.names)], 0)
        return self.subject.labels_of(codes, self.names)

    def of(self, rows: Floats) -> AnyArray:
        """The labels of some rows that are at hand."""
        return np.asarray(self.names[self.make_labeller()(rows)[0]])

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.fetch(),)  # the files or workers may not outlast a pickle


def blocks(n: int) -> list[slice]:
    return [slice(at, at + _BLOCK_ROWS) for at in range(0, n, _BLOCK_ROWS)]


def label_chunks(
    subject: Subject, label: Labeller, ks: Sequence[int], wanted: int
) -> tuple[Ints, list[Ints]]:
    """In one pass: the codes of the clustering at `wanted`, and the cluster sizes of them all."""
    chunks: Any = subject.points.values
    found = chunks.runner.map(
        partial(_label_chunk, label, ks, wanted), chunks.parts, "Labelling every row"
    )
    codes, totals = [], np.zeros((len(ks), max(ks)), np.int64)
    for own, sizes in found:
        codes.append(own)
        totals += sizes
    return np.concatenate(codes), [sizes[:k] for sizes, k in zip(totals, ks, strict=True)]


def by_nearest_centroid(sample: Rows, partitions: Sequence[Partition]) -> Labeller:
    origin, scale = sample.values[0].astype(float), sample.scale  # far from 0, products cancel
    centroids = [means_of((sample.values - origin) * scale, one.codes) for one in partitions]

    def label(rows: Floats) -> Ints:
        offsets = (rows - origin) * scale
        return np.array([nearest_centre(offsets, own) for own in centroids])

    return label


def by_nearest_row(sample: Rows, partitions: Sequence[Partition]) -> Labeller:
    distance, known = Distance.of(sample), block_of(sample, np.arange(sample.n))
    codes, metric, scale = np.array([one.codes for one in partitions]), sample.metric, sample.scale

    def label(rows: Floats) -> Ints:
        new = block_of(Rows(rows, metric, scale), np.arange(len(rows)))
        return np.asarray(codes[:, nearest_queries(distance.strips(new, known))])

    return label


def _label_chunk(
    label: Labeller, ks: Sequence[int], wanted: int, rows: Floats
) -> tuple[Ints, Ints]:
    codes = np.empty(len(rows), np.min_scalar_type(ks[wanted]))
    sizes = np.zeros((len(ks), max(ks)), np.int64)
    for block in blocks(len(rows)):
        found = label(rows[block])
        codes[block] = found[wanted]
        sizes += [np.bincount(own, minlength=max(ks)) for own in found]
    return codes, sizes
