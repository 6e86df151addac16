"""Random pairs of rows, inside clusters and between them, with weights that undo the design.

A team is a few rows drawn from one cluster, and a batch is a few teams. Pairs within a team lie
inside a cluster, and pairs of different teams may lie between two. Teams are independent, so any
groups of batches are too. Clusters and rows that add much to the spread are drawn more often than
their number warrants, since a sample that missed them would not know what it lacked.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import own_share
from clustergauge.data.rows import Rows
from clustergauge.inference.sampling import draw_sample
from clustergauge.inference.strata import Strata
from clustergauge.runtime.arrays import AnyArray, Floats, Ints, Sparse
from clustergauge.tallies.concordance import tied_matrix
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.distances.metric import Block, Distance, coordinate_matrix
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.moments import Moments

TEAM_ROWS, BATCH_ROWS = 4, 32
_SHARE_FOR_FAR_ROWS = 0.25

_FIRST, _SECOND = np.triu_indices(BATCH_ROWS, 1)
_IN_TEAM = _FIRST // TEAM_ROWS == _SECOND // TEAM_ROWS


class Weighted(NamedTuple):
    distances: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class Batches:
    """Each array has a line per batch. The drawn `rows` lie at `places` of `values`. A row stands
    for `stood_for` rows of its cluster, which had the chance `chances`. `own_shares` is the part
    of its weight that cannot pair with itself."""

    distance: Distance
    values: Floats | Sparse
    rows: Ints
    places: Ints
    codes: Ints
    stood_for: Floats
    chances: Floats
    own_shares: Floats

    def pairs(self, batches: slice) -> tuple[Weighted, Weighted]:
        """Those inside clusters, and those between."""
        distances = np.array([tile[_FIRST, _SECOND] for tile in self._tiles(batches)])
        distances[distances < self.distance.resolution] = 0
        rows, codes, chances = self.rows[batches], self.codes[batches], self.chances[batches]
        stood_for, own_shares = self.stood_for[batches], self.own_shares[batches]
        a, b = _FIRST[_IN_TEAM], _SECOND[_IN_TEAM]
        inside = stood_for[:, a] * stood_for[:, b] / chances[:, a]
        inside *= 1 - own_shares[:, a] * (rows[:, a] == rows[:, b])
        overall = stood_for / chances
        across = overall[:, _FIRST] * overall[:, _SECOND] * (codes[:, _FIRST] != codes[:, _SECOND])
        return (
            Weighted(distances[:, _IN_TEAM][inside > 0], inside[inside > 0]),
            Weighted(distances[across > 0], across[across > 0]),
        )

    def _tiles(self, batches: slice) -> Iterator[Floats]:
        is_given = self.distance.metric.name == "precomputed"
        for rows, places in zip(self.rows[batches], self.places[batches], strict=True):
            block = Block(rows, self.values if is_given else self.values[places])
            yield tied_matrix(self.distance, block, block)


@dataclass(frozen=True, eq=False)
class PairDesign:
    """Each of the `strata` has its chance in `shares` within its cluster, and each cluster its own
    in `chances`."""

    t: InternalTallies
    strata: Strata
    chances: Floats
    shares: Floats

    @classmethod
    def of(cls, t: InternalTallies) -> "PairDesign":
        strata, sizes = Strata.of_clusters(t), t.partition.sizes.astype(np.float64)
        inside = np.maximum(sizes * sizes - t.partition.self_pairs, 0)
        claims = [inside, inside, sizes, sizes * (t.n - sizes)]
        if t.points.has_coordinates:
            strata, moments = strata.with_far_rows_apart(t.radii), t.moments
            spreads = moments.mean_squares
            claims += [inside * spreads, sizes * (spreads + _squares_from_mean(moments))]
        chances = np.mean([claim / claim.sum() for claim in claims if claim.any()], axis=0)
        far_tiers = np.bincount(strata.clusters)[strata.clusters] - 1
        boost = np.where(far_tiers > 0, _SHARE_FOR_FAR_ROWS, 0)
        shares = (1 - boost) * strata.shares + boost * (strata.tiers > 0) / np.maximum(far_tiers, 1)
        return cls(t, strata, chances, shares)

    def draw(self, count: int, rng: np.random.Generator) -> Batches:
        """`count` rows, which must fill whole batches."""
        t, partition = self.t, self.strata.partition
        codes = np.repeat(rng.choice(t.k, count // TEAM_ROWS, p=self.chances), TEAM_ROWS)
        by_cluster = np.argsort(self.strata.clusters, kind="stable")
        strata = by_cluster[
            _pick(self.strata.clusters[by_cluster], self.shares[by_cluster], codes, rng)
        ]
        # Rows in memory stay where they are, so only their numbers are drawn.
        source = t.points if t.points.is_chunked else Rows(np.broadcast_to(0.0, (t.points.n, 1)))
        quotas = np.bincount(strata, minlength=partition.k)
        sample, _ = draw_sample(source, partition, quotas, rng, t.runner)
        places, whole = np.empty(count, np.intp), sample.whole[strata]
        places[whole] = _pick(sample.codes, sample.weights, strata[whole], rng)
        # Any other stratum gave just as many draws as it has slots, but in the order of its rows.
        slots = rng.permutation(np.flatnonzero(~whole))
        slots = slots[np.argsort(strata[slots], kind="stable")]
        places[slots] = np.flatnonzero(~sample.whole[sample.codes])
        rows, weights = sample.rows[places], sample.weights[places]
        columns: tuple[AnyArray, ...] = (
            *(rows, places if t.points.is_chunked else rows, codes),
            (partition.sizes / t.n / self.shares)[strata],
            *(self.chances[codes], own_share(weights) / weights),
        )
        values = sample.values if t.points.is_chunked else t.points.values
        return Batches(t.distance, values, *(one.reshape(-1, BATCH_ROWS) for one in columns))


def _squares_from_mean(moments: Moments) -> Floats:
    """Of each centroid. It only guides the draws, so it need not guard against rounding."""
    mean = (moments.sizes / moments.sizes.sum())[None, :] @ moments.centroids
    if not isinstance(moments.centroids, np.ndarray):
        mean = type(moments.centroids)(mean)
    return coordinate_matrix(mean, moments.centroids, SQUARED).ravel()


def _pick(groups: Ints, weights: Floats, wanted: Ints, rng: np.random.Generator) -> Ints:
    """For each entry of `wanted`, a place where the rising `groups` equal it, drawn by weight."""
    reached = np.concatenate([[0], np.cumsum(weights / np.bincount(groups, weights)[groups])])
    first, stop = np.searchsorted(groups, wanted), np.searchsorted(groups, wanted, side="right")
    places = np.searchsorted(reached, reached[first] + rng.random(len(wanted)), side="right") - 1
    return np.asarray(np.minimum(places, stop - 1))
