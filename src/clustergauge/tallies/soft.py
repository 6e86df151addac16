"""The tallies of memberships, each made when first read."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition, own_share
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy
from clustergauge.tallies.contingency import PairCounts, pairs_within
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.moments import Centring
from clustergauge.tallies.pairs import point_silhouettes


class Ranks(NamedTuple):
    """Each row's largest membership, and the column and the value of its second."""

    largest: Floats
    second_column: Ints
    second: Floats

    @property
    def leads(self) -> Floats:
        return self.largest - self.second


@dataclass(frozen=True, eq=False)
class SoftTallies:
    """`values` has a line for each row in use, of zeros where the row's weight in `weights` is 0.

    `hard` has the tallies of the largest memberships, and `base` is that of the logarithms.
    """

    values: Floats
    weights: Floats
    hard: InternalTallies
    truth: Partition | None
    fuzzifier: float
    base: float

    @property
    def k(self) -> int:
        return int(self.values.shape[1])

    def mean(self, per_row: Floats) -> float:
        return float(np.average(per_row, weights=self.weights))

    @lazy
    def squares(self) -> Floats:
        """Per row, the chance that two draws from its memberships give the same cluster."""
        return np.asarray(np.einsum("ij,ij->i", self.values, self.values))

    @lazy
    def ranks(self) -> Ranks:
        rest, rows = self.values.copy(), np.arange(len(self.values))
        first = rest.argmax(axis=1)
        rest[rows, first] = -1
        second = rest.argmax(axis=1)
        return Ranks(self.values[rows, first], second, np.maximum(rest[rows, second], 0))

    @lazy
    def silhouettes(self) -> tuple[Floats, Floats, Floats]:
        """Of the rows that were measured: their silhouettes, their weights, and their leads."""
        found = self.hard.per_point("neighbours")
        values = point_silhouettes(found, self.hard.partition.sizes)
        return values, found.weights, self.ranks.leads[found.rows]

    @lazy
    def fuzzy_moments(self) -> tuple[Floats, float]:
        """The centroids, and the sum of squared distances from them, with each row in each cluster
        by its membership to the power of the fuzzifier. An empty cluster has no centroid."""
        pulls, hard = self.values**self.fuzzifier * self.weights[:, None], self.hard
        pieces = [(values, pulls[span]) for span, values in hard.points.pieces()]
        task = partial(_weighted_sums, hard.moments.centring)
        sums = sum(hard.runner.map(task, pieces, "Fuzzy centroids"), np.zeros(1))
        masses = pulls.sum(axis=0)
        sums, masses = sums[masses > 0], masses[masses > 0]
        centroids = sums[:, :-1] / masses[:, None]
        spreads = sums[:, -1] - masses * np.square(centroids).sum(axis=1)
        return centroids, float(np.maximum(spreads, 0).sum())

    @lazy
    def expected_pairs(self) -> PairCounts:
        """The pairs to expect if each row with a class drew its cluster by its memberships."""
        from scipy import sparse

        assert self.truth is not None
        rows = np.flatnonzero(self.truth.codes != LEFT_OUT)
        weights, codes = self.weights[rows], self.truth.codes[rows]
        by_class = sparse.csr_array((weights, (codes, rows)), (self.truth.k, len(self.values)))
        cells, sizes = by_class @ self.values, np.bincount(codes, weights)
        own = weights * own_share(weights)
        with_itself = float(own @ self.squares[rows])
        return PairCounts(
            total=pairs_within(sizes.sum(keepdims=True), own.sum(keepdims=True)),
            same_cluster=(float(np.square(cells.sum(axis=0)).sum()) - with_itself) / 2,
            same_class=pairs_within(sizes, np.bincount(codes, own)),
            both=(float(np.square(cells).sum()) - with_itself) / 2,
        )


def _weighted_sums(centring: Centring, piece: tuple[Floats | Sparse, Floats]) -> Floats:
    """A line per cluster: the sum of the rows, and last that of their squared lengths."""
    values, pulls = piece
    rows = centring.apply(values)
    return np.column_stack([(rows.T @ pulls).T, (rows * rows).sum(axis=1) @ pulls])
