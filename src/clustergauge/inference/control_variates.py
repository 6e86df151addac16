"""Each cluster's mean distances from a small sample, with control variates to narrow the error.

The root of a row's mean squared distance to a cluster bounds its mean distance from above, and
follows it closely. Cluster moments give that proxy without a single distance between rows, cheaply
enough for a million rows or more, which leaves the sample only its errors to estimate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT
from clustergauge.data.rows import Rows
from clustergauge.inference.sampling import (
    N_GROUPS,
    PoissonSampler,
    StratifiedSample,
    partition_of_piece,
)
from clustergauge.inference.strata import Strata
from clustergauge.measures.interval import t_quantile
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.threads import one_blas_thread
from clustergauge.tallies.distances import ROOT, SQUARED
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.moments import (
    Moments,
    Piece,
    Radii,
    radii_of_piece,
    squared_distances_of_piece,
)
from clustergauge.tallies.pairs import PointDistances, point_silhouettes
from clustergauge.tallies.pruning import Shapes

# With more clusters, a proxy for every row costs more than the larger sample that they force.
_MOST_CLUSTERS = 2048
_MOST_COVARIANCE_VALUES = 1 << 21
_FEWEST_PROXIES, _EVERY_ROW = 1 << 19, 1e100
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Means:
    """`values` has a row per quantity and a column per cluster. `errors` has one such table per
    group of the sample, scaled so that their squares add up to the variance of any smooth
    function of the means."""

    values: Floats
    errors: Floats

    def changed(self, change: Callable[[Floats], Floats]) -> "Means":
        """After a linear `change` of the columns."""
        return Means(change(self.values), change(self.errors))


class Totals(NamedTuple):
    """Sums per cluster over all rows. The last two help with pruning, where they are small."""

    proxies: Floats
    radii: Floats
    covariances: Floats | None = None
    skews: Floats | None = None


def has_exact_proxies(distance: Distance) -> bool:
    return distance.form == SQUARED and distance.sigma is None


def can_prune(points: Rows, distance: Distance) -> bool:
    """Whether moments bound a row's mean distance to a cluster from below too."""
    return distance.form == ROOT and distance.sigma is None and not points.is_sparse


def quantities(found: PointDistances, sizes: Floats) -> Floats:
    """For each row: its silhouette, and its mean distances inside and outside its cluster."""
    assert found.outside_sum is not None
    inside, outside = sizes[found.codes], sizes.sum() - sizes[found.codes]
    with np.errstate(invalid="ignore"):  # where only sums were wanted, no row has a neighbour
        silhouettes = np.nan_to_num(point_silhouettes(found, sizes))
    return np.array([silhouettes, found.own_sum / inside, found.outside_sum / outside])


@dataclass(frozen=True, eq=False)
class ControlVariates:
    """Proxies for the near rows that `sampler` draws, from their own moments and the `reach` of
    the far ones. For squared distances, cosine among them, the proxies are `exact`."""

    moments: Moments
    distance: Distance
    sampler: PoissonSampler | None
    prunes: bool
    reach: Floats

    @classmethod
    def of(
        cls, strata: Strata, distance: Distance, tolerance: float, rng: np.random.Generator
    ) -> "ControlVariates":
        t, reach = strata.near, strata.reach
        if has_exact_proxies(distance):
            everyone = PoissonSampler.of_about(_EVERY_ROW, t.partition, rng)
            return cls(t.moments_under_distance, distance, everyone, prunes=False, reach=reach)
        # Silhouettes spread by 1 at most, so this many rows leave room within any tolerance.
        enough = PoissonSampler.of_about(
            max(_FEWEST_PROXIES, (2.5 / max(tolerance, 1e-9)) ** 2), t.partition, rng
        )
        sampler = enough if t.k <= _MOST_CLUSTERS else None
        # Moments without the far rows would give false bounds.
        prunes = can_prune(t.points, distance) and not reach.any()
        return cls(t.moments, distance, sampler, prunes, reach)

    @property
    def exact(self) -> bool:
        return has_exact_proxies(self.distance)

    def proxies(self, piece: Piece) -> PointDistances:
        found = squared_distances_of_piece(self.moments, self._near(piece))
        sizes = self.moments.sizes
        assert found.outside_sum is not None
        if self.exact:
            found.zero_below(self.distance.resolution, sizes.sum())
            return found
        own_sizes = sizes[found.codes]
        return replace(
            found,
            own_sum=np.sqrt(found.own_sum * own_sizes) + self.reach[found.codes] * own_sizes,
            neighbour_mean=np.sqrt(found.neighbour_mean) + self.reach[found.neighbour],
            outside_sum=np.sqrt(found.outside_sum * (sizes.sum() - own_sizes)),
        )

    def totals_of_piece(self, first: int, piece: Piece) -> list[Floats]:
        """The fields of `Totals`, which add up over pieces."""
        piece, (k, d) = self._near(piece), self.moments.centroids.shape
        small = self.sampler is not None and k * d * d <= _MOST_COVARIANCE_VALUES
        shapes = self._shape_sums(piece) if self.prunes and small else []
        return [self._proxy_sums(first, piece), radii_of_piece(self.moments, piece), *shapes]

    def means(self, totals: Totals) -> Means:
        """Each cluster's mean of the proxies for the quantities."""
        (*sums, weights), signed = totals.proxies[0], totals.proxies[1:]
        weights = np.where(weights > 0, weights, np.inf)
        values = np.array(sums) / weights
        return Means(values, (signed[:, :-1] - signed[:, -1:] * values) / weights)

    def pruning(self, totals: Totals) -> tuple[Moments, Shapes] | None:
        if not self.prunes:
            return None
        radii, sizes = Radii(*totals.radii), self.moments.sizes[:, None]
        if totals.covariances is None or totals.skews is None:
            return self.moments, Shapes.unknown(radii, self.moments.centroids.shape[1])
        covariances, skews = totals.covariances / sizes[:, None], totals.skews / sizes
        with one_blas_thread():  # on such small matrices, more only wait for each other
            return self.moments, Shapes.of_covariances(radii, covariances, skews)

    def _near(self, piece: Piece) -> Piece:
        """The strata of far rows are numbered after the clusters."""
        is_near = piece.codes < len(self.reach)
        return piece._replace(codes=np.where(is_near, piece.codes, LEFT_OUT))

    def _proxy_sums(self, first: int, piece: Piece) -> Floats:
        """Tables of the quantities' sums and the weight, per cluster: first with the rows' own
        weights, then with signed weights for each random group of the rows."""
        k, sizes = len(self.moments.sizes), self.moments.sizes
        sums = np.zeros((1 + N_GROUPS, 4, k))
        if self.sampler is None:
            return sums
        (subset,) = self.sampler.within(first, piece, 1)
        for rows, weights, signed in subset.in_parts(4 * _ROWS_AT_ONCE):
            found = self.proxies(piece.take(rows))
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
                offsets = self.moments.centring.apply(piece.values.take(rows, axis=0))
                offsets -= self.moments.centroids[code]
                weighted = offsets if local.weights is None else offsets * local.weights[rows, None]
                covariances[code] += weighted.T @ offsets
                skews[code] += np.einsum("ij,ij->i", offsets, offsets) @ weighted
        return [covariances, skews]


def estimate_means(
    sample: StratifiedSample,
    sizes: Floats,
    found: Floats,
    noise: Floats,
    proxies: Floats,
    proxy_means: Means,
) -> Means:
    """The regression estimator: what the proxies miss in the sample is added to their known mean.

    `noise` has the variance of the error in each value `found`. It is all that is uncertain about
    a cluster that was taken whole; elsewhere it shows among the differences between rows.
    """
    k, codes = len(sizes), sample.codes
    counts = np.bincount(codes, minlength=k)
    # A deviation from the sample's own mean falls short of the true one by this much.
    groups_met = np.minimum(counts, N_GROUPS)
    widening = np.sqrt(groups_met / np.maximum(groups_met - 1, 1))
    influence = (sample.shares * sizes[codes]) ** 2 * ~sample.whole[codes]

    def means(quantity: Floats) -> Floats:
        return np.bincount(codes, sample.shares * quantity, k).astype(np.float64)

    values, errors = np.empty((len(found), k)), np.empty((N_GROUPS, len(found), k))
    for place, (y, z, true_z) in enumerate(zip(found, proxies, proxy_means.values, strict=True)):
        dy, dz = y - means(y)[codes], z - means(z)[codes]
        spread = influence @ (dz * dz)
        slope = influence @ (dy * dz) / spread if spread > 1e-20 * (influence @ (z * z)) else 0.0
        values[place] = means(y) + slope * (true_z - means(z)) * ~sample.whole
        residuals = np.where(sample.whole[codes], noise[place], (dy - slope * dz) * widening[codes])
        by_group = np.bincount(sample.groups * k + codes, residuals * sample.shares, N_GROUPS * k)
        errors[:, place] = by_group.reshape(N_GROUPS, k)
        errors[:, place] += slope * proxy_means.errors[:, place] * ~sample.whole
    return Means(values, errors)


def half_width(errors: Floats, groups: Floats | int = N_GROUPS) -> Floats:
    """Of the 95% interval, from the errors of each group along the first axis."""
    width: Floats = t_quantile(np.maximum(groups - 1, 1)) * np.sqrt(np.square(errors).sum(axis=0))
    return width
