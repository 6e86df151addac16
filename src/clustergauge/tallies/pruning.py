"""Bounds on a row's mean Euclidean distance to a cluster, which show that most cannot be nearest.

Let D be the distance from a row to a random member of a cluster, u the row's offset from the
centroid and z the member's. Then E[D] is at most sqrt(E[D²]) and at least |u| (both by Jensen's
inequality), and at least E[D²]^1.5 / sqrt(E[D⁴]) (by Hölder's), where

    E[D²]   = |u|² + E|z|²
    Var(D²) = 4 E[(u·z)²] - 4 u·E[z |z|²] + Var(|z|²)

A cluster whose lower bound exceeds another's upper bound cannot be the nearest. The covariance
in E[(u·z)²] would cost d² per row, so it is taken exactly along a few long axes of the cluster,
and bounded by the largest eigenvalue of what remains.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel, vector_kernel
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.moments import Moments, Radii

_ROUNDING_MARGIN = 1 + 1e-9
_FLOAT32_MARGIN = 1e-4
# Squared lengths at which products with the axes are safe in float32.
_SINGLE_SIZES = 1e-16, 1e16
_SQUARINGS = 4
_MOST_AXES, _MOST_COLUMNS_FOR_ALL_AXES, _MEMBERS_PER_AXIS = 14, 16, 26
_TILE_VALUES, _FEWEST_TILE_ROWS = 1 << 17, 256
_STACK_VALUES, _STACK_ROWS = 1 << 18, 2048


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
        axes = np.concatenate([_covariance_roots(covariances), skews[:, None]], axis=1)
        return cls(axes, _FLOAT32_MARGIN * np.trace(covariances, axis1=1, axis2=2), radii)


def cluster_shapes(
    points: Rows, partition: Partition, moments: Moments, radii: Radii, runner: Runner
) -> Shapes:
    n_axes, counts = axes_for(points, partition), np.diff(partition.group_starts)
    axes, remainders = np.zeros((partition.k, n_axes + 1, points.d)), np.zeros(partition.k)
    stacks = list(_of_like_size(counts, np.flatnonzero(moments.squares), points.d))
    task = partial(_shape, points, partition, moments, n_axes)
    for codes, found in zip(stacks, runner.map(task, stacks, "Cluster shapes"), strict=True):
        axes[codes], remainders[codes] = found
    return Shapes(axes, remainders, radii)


def axes_for(points: Rows, partition: Partition) -> int:
    """An axis costs each row as much as one more member would."""
    wanted = points.d if points.d <= _MOST_COLUMNS_FOR_ALL_AXES else min(_MOST_AXES, points.d // 6)
    return min(wanted, len(partition.rows_by_group) // (partition.k * _MEMBERS_PER_AXIS))


@dataclass(frozen=True, eq=False)
class Bounds:
    """`vectors` has each cluster's centroid and then its axes, and `offsets` their products with
    that centroid. Products with them may be wrong by `rounding` of the two squared lengths."""

    moments: Moments
    vectors: Floats
    offsets: Floats
    variances: Floats
    remainder: Floats
    rounding: float

    @classmethod
    def of(cls, moments: Moments, shapes: Shapes) -> "Bounds":
        vectors = np.concatenate([moments.centroids[:, None], shapes.axes], axis=1)
        offsets, d = np.vecdot(vectors, moments.centroids[:, None]), vectors.shape[2]
        size = float((offsets[:, 0] + moments.mean_squares).max())
        is_single = d > _MOST_COLUMNS_FOR_ALL_AXES and _SINGLE_SIZES[0] < size < _SINGLE_SIZES[1]
        vectors = vectors.astype(np.float32) if is_single else vectors
        rounding = (d + 4) * float(np.finfo(vectors.dtype).eps) / 2
        fourth_powers = shapes.radii.fourth_powers / moments.sizes * (1 + 4 * rounding)
        variances = np.maximum(fourth_powers - moments.mean_squares**2, 0)
        return cls(moments, vectors, offsets, variances, shapes.remainder, rounding)

    def candidates(self, values: Floats, codes: Ints) -> tuple[Ints, Ints]:
        """Pairs of a cluster and a row of `values` whose nearest other cluster it could be."""
        (k, n_vectors, d), centring = self.vectors.shape, self.moments.centring
        step = max(_FEWEST_TILE_ROWS, min(2048, _TILE_VALUES // (k * n_vectors + d)))
        floor = _SINGLE_SIZES[0] ** 2 * (self.vectors.dtype == np.float32)  # for underflow
        per_cluster = self.offsets, self.moments.mean_squares, self.variances, self.remainder
        found = []
        for first in range(0, len(codes), step):
            stored = centring.distance.stored_coordinates(values[first : first + step])
            rows, norms = np.empty(stored.shape, self.vectors.dtype), np.empty(len(stored))
            _centre(stored, centring.origin, rows, norms)
            with np.errstate(all="ignore"):
                products = (self.vectors.reshape(-1, d) @ rows.T).reshape(k, n_vectors, -1)
            # A row too far off for float32 gets no bounds.
            slack = np.where(
                (norms < _SINGLE_SIZES[1] * 1e4) | (not floor),
                self.rounding * norms + floor,
                np.nan,
            )
            possible, work = np.empty((k, len(rows)), bool), np.empty((2, len(rows)))
            own = codes[first : first + step].astype(np.int64)
            _mark(products, norms, slack, self.rounding, own, *per_cluster, work, possible)
            clusters, places = np.divmod(np.flatnonzero(possible), len(rows))
            found.append((clusters, places + first))
        clusters, places = map(np.concatenate, zip(*found, strict=True))
        return clusters, places


def _of_like_size(counts: Ints, codes: Ints, d: int) -> Iterator[Ints]:
    """Clusters that are worked on together, padded to the size of the last."""
    codes = codes[np.argsort(counts[codes], kind="stable")]
    sizes, start = counts[codes], 0
    while start < len(codes):
        alike = int(np.searchsorted(sizes, 1.2 * sizes[start], "right"))
        room = min(_STACK_ROWS, _STACK_VALUES // d) // int(sizes[start])
        stop = min(alike, start + max(1, room))
        yield codes[start:stop]
        start = stop


def _shape(
    points: Rows, partition: Partition, moments: Moments, n_axes: int, codes: Ints
) -> tuple[Floats, Floats]:
    members = [partition.members(code) for code in codes.tolist()]
    rows, starts = np.concatenate(members), np.cumsum([0, *map(len, members)])
    values = moments.centring.distance.stored_coordinates(points.rows(rows))
    traces = moments.mean_squares[codes]
    shares = partition.weights_of(rows) / np.repeat(moments.sizes[codes], np.diff(starts))
    axes = np.zeros((len(codes), n_axes + 1, points.d))
    stack = np.zeros((len(codes), len(members[-1]), points.d), np.float32)
    centres = moments.centring.origin, moments.centroids[codes]
    _stack_offsets(values, starts, shares, *centres, traces, stack, axes)
    found, remainders = _split_spread(stack, n_axes)
    axes[:, : found.shape[1]] = found * np.sqrt(traces)[:, None, None]
    return axes, traces * (remainders + _FLOAT32_MARGIN)


def _split_spread(stack: Floats, n_axes: int) -> tuple[Floats, Floats]:
    """For each matrix R, axes A and a number λ such that Rᵀ·R is at most Aᵀ·A + λ. Any orthonormal
    basis of rows gives a true bound; a few power iterations make it a tight one."""
    if n_axes == stack.shape[2]:
        return _covariance_roots(stack.mT.astype(np.float64) @ stack), np.zeros(len(stack))
    if not n_axes:
        return stack[:, :0], _eigenvalue_bounds(stack)
    axes = stack[:, :: -(-stack.shape[1] // n_axes)]
    for _ in range(3):
        basis = np.linalg.qr(stack @ axes.mT)[0]
        axes = basis.mT @ stack
    stack -= basis @ axes
    return axes, _eigenvalue_bounds(stack)


def _covariance_roots(covariances: Floats) -> Floats:
    """Rows A such that Aᵀ·A is the covariance, for one or a stack of them."""
    spreads, directions = np.linalg.eigh(covariances)
    axes: Floats = directions * np.sqrt(np.maximum(spreads, 0))[..., None, :]
    return axes.swapaxes(-1, -2)


def _eigenvalue_bounds(stack: Floats) -> Floats:
    """The Frobenius norm of a power of Rᵀ·R bounds that power of its largest eigenvalue, the more
    tightly the higher the power, for far less work than finding the eigenvalue."""
    power = stack.mT @ stack if stack.shape[1] > stack.shape[2] else stack @ stack.mT
    bounds = np.ones(len(stack))
    for squaring in range(_SQUARINGS + 1):
        flat = power.reshape(len(power), -1)
        norms = np.sqrt(np.vecdot(flat, flat))
        bounds *= norms.astype(float) ** (0.5**squaring)
        if squaring < _SQUARINGS:
            power /= np.where(norms, norms, 1)[:, None, None]
            power = power.mT @ power
    return bounds


@vector_kernel
def _centre(values: Floats, origin: Floats, rows: Floats, norms: Floats) -> None:
    for row in range(len(values)):
        total = 0.0
        for column in range(values.shape[1]):
            offset = values[row, column] - origin[column]
            rows[row, column] = offset
            total += offset * offset
        norms[row] = total


@vector_kernel
def _stack_offsets(
    values: Floats,
    starts: Ints,
    shares: Floats,
    origin: Floats,
    centroids: Floats,
    traces: Floats,
    stack: Floats,
    axes: Floats,
) -> None:
    """Rows R such that Rᵀ·R is the covariance over its trace, and E[z |z|²] as the last axis."""
    offsets, last = np.empty(values.shape[1]), axes.shape[1] - 1
    for cluster in range(len(stack)):
        for row in range(starts[cluster], starts[cluster + 1]):
            square = 0.0
            for column in range(len(offsets)):
                offsets[column] = values[row, column] - origin[column]
            for column in range(len(offsets)):
                offsets[column] -= centroids[cluster, column]
                square += offsets[column] * offsets[column]
            factor, place = np.sqrt(shares[row] / traces[cluster]), np.uint64(row - starts[cluster])
            for column in range(len(offsets)):
                stack[cluster, place, column] = factor * offsets[column]
                axes[cluster, last, column] += shares[row] * square * offsets[column]


@kernel
def _mark(
    products: Floats,
    norms: Floats,
    slack: Floats,
    rounding: float,
    codes: Ints,
    offsets: Floats,
    mean_squares: Floats,
    variances: Floats,
    remainders: Floats,
    work: Floats,
    possible: Bools,
) -> None:
    """All bounds are compared as squares. A bound that is NaN rules nothing out."""
    best, on_axes, last = work[0], work[1], products.shape[1] - 1
    for place in range(len(best)):
        best[place] = np.inf
    for cluster in range(len(products)):
        fixed = offsets[cluster, 0] * (1 + rounding) + mean_squares[cluster]
        for place in range(len(best)):
            upper = norms[place] + slack[place] + fixed - 2.0 * products[cluster, 0, place]
            lowers_best = (upper < best[place]) & (codes[place] != cluster)
            best[place] = upper if lowers_best else best[place]
    for cluster in range(len(products)):
        for place in range(len(best)):  # |A·u|² - u·E[z |z|²]
            on_axes[place] = offsets[cluster, last] - products[cluster, last, place]
        for axis in range(1, last):
            centre = offsets[cluster, axis]
            for place in range(len(best)):
                along = products[cluster, axis, place] - centre
                on_axes[place] += along * along
        own, spread = offsets[cluster, 0], mean_squares[cluster]
        remainder, radial = remainders[cluster], variances[cluster]
        for place in range(len(best)):
            error, limit = slack[place] + rounding * own, best[place] * _ROUNDING_MARGIN
            square = norms[place] + own - 2.0 * products[cluster, 0, place] - error
            crosswise = on_axes[place] + (square + 2 * error) * remainder + 4 * error * spread
            mean, variance = square + spread, 4 * crosswise + radial
            is_beyond = (mean > limit) & ((mean - limit) * mean * mean > limit * variance)
            too_far = (square > limit) | is_beyond
            possible[cluster, place] = (
                (not too_far) & (codes[place] != cluster) & (codes[place] != LEFT_OUT)
            )
