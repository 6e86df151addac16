"""Sets apart the rows that lie far from their cluster, which a sample would miss."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.inference.sampling import long_pieces
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.merging import stacked
from clustergauge.tallies.distances import sparse
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.moments import Moments, Piece, Radii

# The kurtosis of the distances to a centroid is 3 at most in a normal cluster, and about 1 / p if
# a share p of the rows lies far off. A sample meets a larger share than this unaided.
_MOST_KURTOSIS = 12
_FAR_RADII = 4
# The farthest rows widen the radius and so hide the next, which a further look finds.
_MOST_TIERS = 4


@dataclass(frozen=True, eq=False)
class Strata:
    """The groups that are sampled apart: each cluster's near rows, then tiers of its far ones.

    `clusters` and `tiers` have an entry for each stratum, and tier 0 is near. `near` has the
    tallies of that tier, and `reach` is what far rows add to a mean distance to their cluster.
    """

    partition: Partition
    clusters: Ints
    tiers: Ints
    near: InternalTallies
    reach: Floats

    @classmethod
    def of_clusters(cls, t: InternalTallies) -> "Strata":
        return cls(t.partition, np.arange(t.k), np.zeros(t.k, np.intp), t, np.zeros(t.k))

    @property
    def shares(self) -> Floats:
        """Of each stratum in its cluster."""
        sizes = self.partition.sizes
        return np.asarray(sizes / np.bincount(self.clusters, sizes)[self.clusters])

    def padded(self, near_means: Floats) -> Floats:
        """With zeros for the far strata, along the last axis."""
        zeros = np.zeros((*near_means.shape[:-1], self.partition.k - self.near.k))
        return np.concatenate([near_means, zeros], axis=-1)

    def merged(self, means: Floats) -> Floats:
        """The clusters' means from the strata's, along the last axis."""
        merged = np.zeros((*means.shape[:-1], self.near.k))
        np.add.at(merged.T, self.clusters, (means * self.shares).T)
        return merged

    def with_far_rows_apart(self, radii: Radii) -> "Strata":
        """Given the clusters' radii. Where no row is far this costs no pass, and gives `self`."""
        strata = self
        for tier in range(1, _MOST_TIERS + 1):
            near = strata.near
            tailed = _has_long_tail(radii if tier == 1 else near.radii, near.partition.sizes)
            rows, lengths = _far_rows(near, tailed)
            if not len(rows):
                break
            strata = strata._with_tier(tier, rows, lengths, self.partition.sizes)
        return strata

    def _with_tier(self, tier: int, rows: Ints, lengths: Floats, sizes: Floats) -> "Strata":
        k, codes = len(sizes), self.partition.codes.copy()
        added = np.bincount(codes[rows], lengths * self.partition.weights_of(rows), k) / sizes
        homes, places = np.unique(codes[rows], return_inverse=True)
        codes[rows] = self.partition.k + places
        clusters = np.concatenate([self.clusters, homes])
        partition = Partition.from_codes(codes, clusters, self.partition.weights)
        near = InternalTallies(self.near.data, partition.only(codes < k), self.near.runner)
        tiers = np.concatenate([self.tiers, np.full(len(homes), tier)])
        return Strata(partition, clusters, tiers, near, self.reach + added)


def _has_long_tail(radii: Radii, sizes: Floats) -> Bools:
    return np.asarray(sizes * radii.fourth_powers > _MOST_KURTOSIS * radii.squares**2)


def _far_rows(t: InternalTallies, tailed: Bools) -> tuple[Ints, Floats]:
    """Those of the `tailed` clusters, with their distances from the centroid."""
    if not tailed.any():
        return np.empty(0, np.intp), np.empty(0)
    task = partial(_far_in_piece, t.moments, _FAR_RADII**2 * t.moments.mean_squares, tailed)
    rows, lengths = t.runner.fold(task, long_pieces(t.points, t.partition), stacked, "Far rows")
    return rows, lengths


def _far_in_piece(
    moments: Moments, most_squares: Floats, tailed: Bools, item: tuple[int, Piece]
) -> tuple[Ints, Floats]:
    first, piece = item
    places = np.flatnonzero(tailed[piece.codes] & (piece.codes != LEFT_OUT))
    if not len(places):
        return places, np.empty(0)
    values, codes, _ = piece.take(places)
    rows = moments.centring.apply(values)
    if isinstance(rows, np.ndarray):
        squares = np.square(rows - moments.centroids[codes]).sum(axis=1)
    else:
        squares = sparse.paired_squares(rows, moments.centroids, codes)
    is_far = squares > most_squares[codes]
    return first + places[is_far], np.sqrt(squares[is_far])
