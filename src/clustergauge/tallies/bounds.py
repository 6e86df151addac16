"""Which clusters could be a row's nearest, judged from their moments alone.

Let D be the distance from a row to a random member of a cluster, and r the distance to its
centroid. Then E[D] is at most sqrt(E[D²]) and at least r (both by Jensen's inequality), and at
least E[D²]^1.5 / sqrt(E[D⁴]) (by Hölder's). With z a member's offset from the centroid:

    E[D²]   = r² + E|z|²
    Var(D²) ≤ 4 r² λ + 4 r |E[z |z|²]| + Var(|z|²)

where λ is any bound on the largest eigenvalue of the cluster's covariance. A cluster whose lower
bound exceeds another's upper bound cannot be the nearest.
"""

from functools import partial

import numpy as np

from clustergauge.inputs.partition import LEFT_OUT, Partition
from clustergauge.inputs.points import Points
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.forms import SQUARED
from clustergauge.tallies.distances.metric import coordinate_matrix
from clustergauge.tallies.moments import Moments

_ROUNDING_MARGIN = 1 + 1e-9
_FLOAT32_MARGIN = 1.01
_SQUARINGS = 3
_TILE_VALUES = 1 << 18


def cluster_shapes(
    points: Points, partition: Partition, moments: Moments, runner: Runner
) -> Floats:
    """Per cluster: λ, and |E[z |z|²]|."""
    members = map(partition.members, range(partition.k))
    items = (
        (code, points.rows(rows), partition.weights_of(rows)) for code, rows in enumerate(members)
    )
    counted = Counted(lambda: items, partition.k)
    return np.array(list(runner.map(partial(_shape, moments), counted, "Cluster shapes")))


def candidates(moments: Moments, shapes: Floats, values: Floats, codes: Ints) -> tuple[Ints, Ints]:
    """Pairs of a cluster and a row of `values` whose nearest other cluster it could be."""
    k = len(moments.sizes)
    variances = np.maximum(moments.fourth_powers / moments.sizes - moments.mean_squares**2, 0)
    step = max(8, min(2048, _TILE_VALUES // k))
    found = []
    for first in range(0, len(codes), step):
        span = slice(first, first + step)
        squares = coordinate_matrix(moments.centroids, moments.frame.place(values[span]), SQUARED)
        possible, best = np.empty(squares.shape, dtype=bool), np.full(squares.shape[1], np.inf)
        _mark(squares, codes[span], moments.mean_squares, variances, shapes, best, possible)
        clusters, places = np.divmod(np.flatnonzero(possible), squares.shape[1])
        found.append((clusters, places + first))
    clusters, places = map(np.concatenate, zip(*found, strict=True))
    return clusters, places


def _shape(moments: Moments, item: tuple[int, Floats, Floats]) -> tuple[float, float]:
    code, values, weights = item
    trace = float(moments.mean_squares[code])
    if trace == 0:
        return 0.0, 0.0
    offsets = moments.frame.place(values)
    offsets -= moments.centroids[code]
    shares = weights / moments.sizes[code]
    skew = np.linalg.norm((shares * np.einsum("ij,ij->i", offsets, offsets)) @ offsets)
    scaled = np.empty(offsets.shape, dtype=np.float32)
    np.multiply(offsets, np.sqrt(shares / trace)[:, None], out=scaled, casting="same_kind")
    return trace * _eigenvalue_bound(scaled), float(skew)


def _eigenvalue_bound(rows: Floats) -> float:
    """The Frobenius norm of a power of rowsᵀ·rows bounds that power of its largest eigenvalue,
    the more tightly the higher the power, for far less work than finding the eigenvalue."""
    power = rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T
    bound = _FLOAT32_MARGIN
    for squaring in range(_SQUARINGS + 1):
        norm = float(np.linalg.norm(power))
        bound *= norm ** (0.5**squaring)
        if squaring < _SQUARINGS:
            power /= norm
            power = power.T @ power
    return bound


@kernel
def _mark(
    squares: Floats,
    codes: Ints,
    mean_squares: Floats,
    variances: Floats,
    shapes: Floats,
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
        eigenvalue, skew = shapes[cluster, 0], shapes[cluster, 1]
        for place in range(squares.shape[1]):
            square = squares[cluster, place]
            mean = square + mean_squares[cluster]
            variance = 4 * (square * eigenvalue + np.sqrt(square) * skew) + variances[cluster]
            too_far = (square > best[place]) | (
                (mean - best[place]) * mean * mean > best[place] * variance
            )
            possible[cluster, place] = (
                (not too_far) & (codes[place] != cluster) & (codes[place] != LEFT_OUT)
            )
