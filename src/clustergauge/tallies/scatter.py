"""How rows spread about their centroids, column by column and between columns.

All is in the units of the moments' distance.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.merging import added
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances import ROOT, SQUARED
from clustergauge.tallies.distances.metric import coordinate_matrix, coordinate_strips
from clustergauge.tallies.moments import Moments, Piece, pieces_of

MOST_COLUMNS, MOST_CLUSTERS, MOST_CELLS = 2000, 2000, 1 << 24

_VALUES_AT_ONCE = 1 << 19
# A direction with less than this share of the widest one's sum of squares is rounding.
_FLAT = 1e-12


@dataclass(frozen=True, eq=False)
class Scatter:
    """Sums of squares and products: `within` clusters and `between` them. `columns` has each
    cluster's own sums of squares."""

    within: Floats
    between: Floats
    columns: Floats

    @property
    def total(self) -> Floats:
        return self.within + self.between

    @lazy
    def unexplained(self) -> Floats:
        """Along each discriminant axis, the share of the spread that lies within clusters.
        Constant columns, and those that follow from others, add no axis."""
        lengths = np.sqrt(self.total.diagonal())
        varies = np.flatnonzero(lengths)
        units, kept = np.outer(lengths[varies], lengths[varies]), np.ix_(varies, varies)
        spreads, axes = np.linalg.eigh(self.total[kept] / units)
        is_real = spreads > _FLAT * spreads.max(initial=0)
        whitening = axes[:, is_real] / np.sqrt(spreads[is_real])
        shares = np.linalg.eigvalsh(whitening.T @ (self.within[kept] / units) @ whitening)
        return np.where(shares > _FLAT, np.minimum(shares, 1), 0)


def scatter_of(points: Rows, partition: Partition, moments: Moments, runner: Runner) -> Scatter:
    centroids = _dense(moments.centroids)
    task = partial(_scatter_of_piece, moments)
    within, columns = runner.fold(task, pieces_of(points, partition), added, "Scatter")
    offsets = centroids - centroids[0]
    offsets -= moments.sizes @ offsets / moments.sizes.sum()
    return Scatter(within, (offsets.T * moments.sizes) @ offsets, columns)


def log_determinants(
    points: Rows, partition: Partition, moments: Moments, runner: Runner
) -> Floats:
    """Of each cluster's covariance, with -inf where that is singular."""
    task = partial(_products_of_piece, moments)
    products = runner.fold(task, pieces_of(points, partition), added, "Scatter")
    return log_determinant(products / moments.sizes[:, None, None])


def log_determinant(matrices: Floats) -> Floats:
    """Of sums of squares and products, or a stack of them, whatever their columns' units."""
    squares = np.diagonal(matrices, axis1=-2, axis2=-1)
    lengths = np.sqrt(np.where(squares > 0, squares, 1))
    spreads = np.linalg.eigvalsh(matrices / lengths[..., :, None] / lengths[..., None, :])
    logs = np.log(np.maximum(spreads, _FLAT)) + 2 * np.log(lengths)
    return np.where(spreads[..., 0] > _FLAT, logs.sum(axis=-1), -np.inf)


def summed_centroid_distances(moments: Moments) -> Floats:
    """From each centroid to all the others."""
    strips = coordinate_strips(moments.centroids, moments.centroids, ROOT)
    return np.concatenate([tile.sum(axis=1) for _, tile in strips])


def rows_near_centres(
    points: Rows, partition: Partition, moments: Moments, radius: float, runner: Runner
) -> Floats:
    """For each i and j, the rows of cluster i within `radius` of the point halfway between the two
    centroids."""
    task = partial(_near_of_piece, moments, radius)
    return runner.fold(task, pieces_of(points, partition), added, "Densities")


def _dense(values: Floats | Sparse) -> Floats:
    return values if isinstance(values, np.ndarray) else np.asarray(values.toarray())


def _blocks(moments: Moments, piece: Piece) -> Iterator[tuple[Floats, Ints, Floats]]:
    """The rows that take part, dense and centred, with their codes and weights."""
    rows = np.flatnonzero(piece.codes != LEFT_OUT)
    step = max(64, _VALUES_AT_ONCE // max(moments.centroids.shape))
    for start in range(0, len(rows), step):
        values, codes, weights = piece.take(rows[start : start + step])
        yield (
            _dense(moments.centring.apply(values)),
            codes,
            weights if len(weights) else np.ones(len(codes)),
        )


def _by_cluster(values: Floats | Bools, codes: Ints, weights: Floats, k: int) -> Floats:
    from scipy.sparse import csc_array

    return np.asarray(
        csc_array((weights, codes, np.arange(len(codes) + 1)), (k, len(codes))) @ values
    )


def _scatter_of_piece(moments: Moments, piece: Piece) -> tuple[Floats, Floats]:
    centroids = _dense(moments.centroids)
    products, squares = np.zeros((centroids.shape[1],) * 2), np.zeros(centroids.shape)
    for rows, codes, weights in _blocks(moments, piece):
        offsets = rows - centroids[codes]
        products += (offsets.T * weights) @ offsets
        squares += _by_cluster(np.square(offsets), codes, weights, len(centroids))
    return products, squares


def _products_of_piece(moments: Moments, piece: Piece) -> Floats:
    centroids = _dense(moments.centroids)
    products = np.zeros((*centroids.shape, centroids.shape[1]))
    for rows, codes, weights in _blocks(moments, piece):
        for code in np.unique(codes):
            offsets = rows[codes == code] - centroids[code]
            products[code] += (offsets.T * weights[codes == code]) @ offsets
    return products


def _near_of_piece(moments: Moments, radius: float, piece: Piece) -> Floats:
    centroids = _dense(moments.centroids)
    apart, k = coordinate_matrix(centroids, centroids, SQUARED), len(centroids)
    counts = np.zeros((k, k))
    for rows, codes, weights in _blocks(moments, piece):
        squares = coordinate_matrix(rows, centroids, SQUARED)
        own = np.take_along_axis(squares, codes[:, None], axis=1)
        halfway = (own + squares) / 2 - apart[codes] / 4  # Apollonius's theorem
        counts += _by_cluster(halfway <= radius * radius, codes, weights, k)
    return counts
