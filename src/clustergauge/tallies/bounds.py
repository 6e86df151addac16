"""Which clusters could be a row's nearest, judged from their moments alone.

Let D be the distance from a row to a random member of a cluster, u the row's offset from the
centroid and z the member's. Then E[D] is at most sqrt(E[D²]) and at least |u| (both by Jensen's
inequality), and at least E[D²]^1.5 / sqrt(E[D⁴]) (by Hölder's), where

    E[D²]   = |u|² + E|z|²
    Var(D²) = 4 E[(u·z)²] - 4 u·E[z |z|²] + Var(|z|²)

A cluster whose lower bound exceeds another's upper bound cannot be the nearest. The covariance
in E[(u·z)²] would cost d² per row, so it is taken exactly along a few long axes of the cluster,
and bounded by the largest eigenvalue of what remains.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.forms import SQUARED
from clustergauge.tallies.distances.metric import coordinate_matrix
from clustergauge.tallies.moments import Moments, Radii

_ROUNDING_MARGIN = 1 + 1e-9
_FLOAT32_MARGIN = 1e-4
_SQUARINGS = 4
_FEW_AXES = 3
_MOST_COLUMNS_FOR_ALL_AXES = 16
_MEMBERS_PER_AXIS = 32
_TILE_VALUES = 1 << 17


@dataclass(frozen=True, eq=False)
class Shapes:
    """Per cluster, the last of `axes` is E[z |z|²]. With A the others, E[(u·z)²] is at most
    |A·u|² + remainder·|u|²."""

    axes: Floats
    remainder: Floats
    radii: Radii

    @classmethod
    def unknown(cls, radii: Radii, d: int) -> "Shapes":
        """With these, only the distance to the centroid bounds E[D] from below."""
        k = len(radii.distances)
        return cls(np.zeros((k, 1, d)), np.full(k, np.inf), radii)

    @classmethod
    def of_covariances(cls, radii: Radii, covariances: Floats, skews: Floats) -> "Shapes":
        axes = np.concatenate([_principal_axes(covariances), skews[:, None]], axis=1)
        return cls(axes, _FLOAT32_MARGIN * np.trace(covariances, axis1=1, axis2=2), radii)


def cluster_shapes(
    points: Rows, partition: Partition, moments: Moments, radii: Radii, runner: Runner
) -> Shapes:
    wanted = points.d if points.d <= _MOST_COLUMNS_FOR_ALL_AXES else _FEW_AXES
    n_axes = min(wanted, 1 + len(partition.rows_by_group) // (partition.k * _MEMBERS_PER_AXIS))
    members = map(partition.members, range(partition.k))
    items = (
        (code, points.rows(rows), partition.weights_of(rows)) for code, rows in enumerate(members)
    )
    task = partial(_shape, moments, n_axes)
    shapes = runner.map(task, Counted(lambda: items, partition.k), "Cluster shapes")
    axes, remainders = map(np.array, zip(*shapes, strict=True))
    return Shapes(axes, remainders, radii)


def candidates(moments: Moments, shapes: Shapes, values: Floats, codes: Ints) -> tuple[Ints, Ints]:
    """Pairs of a cluster and a row of `values` whose nearest other cluster it could be."""
    k, n_axes, d = shapes.axes.shape
    variances = np.maximum(shapes.radii.fourth_powers / moments.sizes - moments.mean_squares**2, 0)
    centres = np.einsum("cad,cd->ca", shapes.axes, moments.centroids)
    per_cluster = moments.mean_squares, variances, shapes.remainder
    step = max(64, min(2048, _TILE_VALUES // (k * n_axes + d)))
    found = []
    for first in range(0, len(codes), step):
        span = slice(first, first + step)
        rows = moments.frame.place(values[span])
        squares = coordinate_matrix(moments.centroids, rows, SQUARED)
        along = (shapes.axes.reshape(-1, d) @ rows.T).reshape(k, n_axes, -1)
        on_axes = np.zeros(squares.shape)
        _sum_over_axes(along, centres, on_axes)
        possible, best = np.empty(squares.shape, dtype=bool), np.full(len(rows), np.inf)
        _mark(squares, on_axes, codes[span], *per_cluster, best, possible)
        clusters, places = np.divmod(np.flatnonzero(possible), len(rows))
        found.append((clusters, places + first))
    clusters, places = map(np.concatenate, zip(*found, strict=True))
    return clusters, places


def _shape(moments: Moments, n_axes: int, item: tuple[int, Floats, Floats]) -> tuple[Floats, float]:
    code, values, weights = item
    axes, trace = np.zeros((n_axes + 1, values.shape[1])), float(moments.mean_squares[code])
    if trace == 0:
        return axes, 0.0
    offsets = moments.frame.place(values)
    offsets -= moments.centroids[code]
    shares = weights / moments.sizes[code]
    axes[-1] = (shares * np.vecdot(offsets, offsets)) @ offsets
    rows = np.empty(offsets.shape, dtype=np.float32)
    np.multiply(offsets, np.sqrt(shares / trace)[:, None], out=rows, casting="same_kind")
    found, remainder = _split_spread(rows, n_axes)
    axes[: len(found)] = found * np.sqrt(trace)
    return axes, trace * (remainder + _FLOAT32_MARGIN)


def _split_spread(rows: Floats, n_axes: int) -> tuple[Floats, float]:
    """Axes A and a number λ such that rowsᵀ·rows is at most Aᵀ·A + λ. Any orthonormal basis of
    rows gives a true bound; a few power iterations make it a tight one."""
    if n_axes == rows.shape[1]:
        return _principal_axes(rows.T.astype(np.float64) @ rows), 0.0
    axes = rows[:: -(-len(rows) // n_axes)]
    for _ in range(2):
        basis = np.linalg.qr(rows @ axes.T)[0]
        axes = basis.T @ rows
    rows -= basis @ axes
    return axes, _eigenvalue_bound(rows)


def _principal_axes(covariances: Floats) -> Floats:
    """Rows A such that Aᵀ·A is the covariance, for one or a stack of them."""
    spreads, directions = np.linalg.eigh(covariances)
    axes: Floats = directions * np.sqrt(np.maximum(spreads, 0))[..., None, :]
    return axes.swapaxes(-1, -2)


def _eigenvalue_bound(rows: Floats) -> float:
    """The Frobenius norm of a power of rowsᵀ·rows bounds that power of its largest eigenvalue,
    the more tightly the higher the power, for far less work than finding the eigenvalue."""
    power = rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T
    bound = 1.0
    for squaring in range(_SQUARINGS + 1):
        norm = float(np.linalg.norm(power))
        bound *= norm ** (0.5**squaring)
        if norm == 0 or squaring == _SQUARINGS:
            break
        power /= norm
        power = power.T @ power
    return bound


@kernel
def _sum_over_axes(along: Floats, centres: Floats, on_axes: Floats) -> None:
    """|A·u|² - u·E[z |z|²], from the rows' and the centroids' products with the axes."""
    last = along.shape[1] - 1
    for cluster in range(along.shape[0]):
        for axis in range(last):
            centre = centres[cluster, axis]
            for place in range(along.shape[2]):
                offset = along[cluster, axis, place] - centre
                on_axes[cluster, place] += offset * offset
        for place in range(along.shape[2]):
            on_axes[cluster, place] -= along[cluster, last, place] - centres[cluster, last]


@kernel
def _mark(
    squares: Floats,
    on_axes: Floats,
    codes: Ints,
    mean_squares: Floats,
    variances: Floats,
    remainders: Floats,
    best: Floats,
    possible: Bools,
) -> None:
    """All bounds are compared as squares."""
    for cluster in range(squares.shape[0]):
        for place in range(squares.shape[1]):
            upper = (squares[cluster, place] + mean_squares[cluster]) * _ROUNDING_MARGIN
            lowers_best = (upper < best[place]) & (codes[place] != cluster)
            best[place] = upper if lowers_best else best[place]
    for cluster in range(squares.shape[0]):
        for place in range(squares.shape[1]):
            square, limit = squares[cluster, place], best[place]
            mean = square + mean_squares[cluster]
            crosswise = on_axes[cluster, place] + square * remainders[cluster]
            variance = 4 * crosswise + variances[cluster]
            too_far = (square > limit) | ((mean - limit) * mean * mean > limit * variance)
            possible[cluster, place] = (
                (not too_far) & (codes[place] != cluster) & (codes[place] != LEFT_OUT)
            )
