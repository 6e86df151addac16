"""What cluster moments foretell about every row, without a single distance between rows.

The root of a row's mean squared distance to a cluster bounds its mean distance from above, and
follows it closely. Such guesses are cheap enough for a million rows or more, and leave a small
sample only their errors to estimate.
"""

from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.rows import Rows
from clustergauge.inference.means import Means
from clustergauge.inference.sampling.draws import N_GROUPS, partition_of_piece
from clustergauge.inference.sampling.subsets import Subsets
from clustergauge.measures.silhouettes import point_silhouettes
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies import bounds
from clustergauge.tallies.centroid_distances import squared_distances_of_piece
from clustergauge.tallies.distances.forms import ROOT, SQUARED
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.moments import Moments, Piece, Radii, cluster_moments, radii_of_piece
from clustergauge.tallies.point_distances import PointDistances

# With more clusters, guessing at every row costs more than the larger sample that they force.
_MOST_GUIDED_CLUSTERS = 2048
_MOST_COVARIANCE_VALUES = 1 << 21
_FEWEST_GUESSES, _EVERY_ROW = 1 << 19, 1e100
_ROWS_AT_ONCE = 8192


def quantities(found: PointDistances, sizes: Floats) -> Floats:
    """For each row: its silhouette, and its mean distances inside and outside its cluster."""
    assert found.outside_sum is not None
    inside, outside = sizes[found.codes], sizes.sum() - sizes[found.codes]
    with np.errstate(invalid="ignore"):  # where only sums were wanted, no row has a neighbour
        silhouettes = np.nan_to_num(point_silhouettes(found, sizes))
    return np.array([silhouettes, found.own_sum / inside, found.outside_sum / outside])


@dataclass(frozen=True, eq=False)
class Guide:
    """For squared distances, cosine among them, the guesses are `exact`."""

    moments: Moments
    distance: Distance
    guessed_rows: Subsets | None
    prunes: bool

    @classmethod
    def of(
        cls, t: InternalTallies, distance: Distance, tolerance: float, rng: np.random.Generator
    ) -> "Guide":
        if distance.form == SQUARED and distance.sigma is None:
            moments = cluster_moments(t.points, t.partition, distance, t.runner)
            return cls(moments, distance, Subsets.of_about(_EVERY_ROW, t.partition, rng), False)
        # Silhouettes spread by 1 at most, so this many rows leave room within any tolerance.
        enough = Subsets.of_about(
            max(_FEWEST_GUESSES, (2.5 / max(tolerance, 1e-9)) ** 2), t.partition, rng
        )
        prunes = distance.form == ROOT and distance.sigma is None and not t.points.is_sparse
        return cls(t.moments, distance, enough if t.k <= _MOST_GUIDED_CLUSTERS else None, prunes)

    @property
    def exact(self) -> bool:
        return self.distance.form == SQUARED and self.distance.sigma is None

    def guess(self, piece: Piece) -> PointDistances:
        found, sizes = squared_distances_of_piece(self.moments, piece), self.moments.sizes
        assert found.outside_sum is not None
        if self.exact:
            found.zero_below(self.distance.resolution, sizes.sum())
            return found
        return replace(
            found,
            own_sum=np.sqrt(found.own_sum * sizes[found.codes]),
            neighbour_mean=np.sqrt(found.neighbour_mean),
            outside_sum=np.sqrt(found.outside_sum * (sizes.sum() - sizes[found.codes])),
        )

    def survey(self, first: int, piece: Piece) -> list[Floats]:
        """Sums per cluster that add up over pieces: of the guesses, of the radii, and where they
        are small enough to help with pruning, of the covariances and skews."""
        k, d = self.moments.centroids.shape
        small = self.guessed_rows is not None and k * d * d <= _MOST_COVARIANCE_VALUES
        shapes = self._shape_sums(piece) if self.prunes and small else []
        return [self._guess_sums(first, piece), radii_of_piece(self.moments, piece), *shapes]

    def means(self, surveyed: list[Floats]) -> Means:
        """Each cluster's mean of the guessed quantities."""
        (*totals, weights), signed = surveyed[0][0], surveyed[0][1:]
        weights = np.where(weights > 0, weights, np.inf)
        values = np.array(totals) / weights
        return Means(values, (signed[:, :-1] - signed[:, -1:] * values) / weights)

    def pruning(self, surveyed: list[Floats]) -> tuple[Moments, bounds.Shapes] | None:
        if not self.prunes:
            return None
        radii, sizes = Radii(*surveyed[1]), self.moments.sizes[:, None]
        if len(surveyed) == 2:
            return self.moments, bounds.Shapes.unknown(radii, self.moments.centroids.shape[1])
        covariances, skews = surveyed[2] / sizes[:, None], surveyed[3] / sizes
        return self.moments, bounds.Shapes.of_covariances(radii, covariances, skews)

    def _guess_sums(self, first: int, piece: Piece) -> Floats:
        """Tables of the quantities' sums and the weight, per cluster: first with the rows' own
        weights, then with signed weights for each random group of the rows."""
        k, sizes = len(self.moments.sizes), self.moments.sizes
        sums = np.zeros((1 + N_GROUPS, 4, k))
        if self.guessed_rows is None:
            return sums
        (subset,) = self.guessed_rows.within(first, piece, 1)
        for rows, weights, signed in subset.in_parts(4 * _ROWS_AT_ONCE):
            own_weights = piece[2][rows] if len(piece[2]) else piece[2]
            found = self.guess((Rows(piece[0]).rows(rows), piece[1][rows], own_weights))
            cells = (first + rows) % N_GROUPS * k + found.codes
            for place, row in enumerate([*quantities(found, sizes), 1.0]):
                sums[0, place] += np.bincount(found.codes, weights * row, k)
                sums[1:, place] += np.bincount(cells, signed * row, N_GROUPS * k).reshape(-1, k)
        return sums

    def _shape_sums(self, piece: Piece) -> list[Floats]:
        k, d = self.moments.centroids.shape
        local = partition_of_piece(piece, k)
        covariances, skews = np.zeros((k, d, d)), np.zeros((k, d))
        for code in np.flatnonzero(local.sizes).tolist():
            members = local.members(code)
            for start in range(0, len(members), _ROWS_AT_ONCE):
                rows = members[start : start + _ROWS_AT_ONCE]
                offsets = self.moments.frame.place(piece[0].take(rows, axis=0))
                offsets -= self.moments.centroids[code]
                weighted = offsets if local.weights is None else offsets * local.weights[rows, None]
                covariances[code] += weighted.T @ offsets
                skews[code] += np.einsum("ij,ij->i", offsets, offsets) @ weighted
        return [covariances, skews]
