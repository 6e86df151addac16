"""k-means: k-means++ seeding and Lloyd's iterations, on dense or sparse rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.models.family import Clustering, Family, View
from clustergauge.models.model import Centroids, Model, Projected, Projection
from clustergauge.models.ward import ward_centres
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel, kernel_beyond, vector_kernel
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import stop_if_abandoned

# These two are scikit-learn's. The tolerance is a share of the columns' mean variance.
_MAX_ITER, _TOLERANCE = 300, 1e-4
_QUICK_MAX_ITER, _MOST_RANDOM_CENTRES = 50, 20
_WARD_ROWS = 2000
_BLOCK_ROWS = 1024


@dataclass(frozen=True, kw_only=True)
class KMeans(Family):
    """The best of `n_trials` starts, with the random draws and the partitions of scikit-learn's
    `KMeans`. `quick` takes the better of two rough runs instead: one from Ward's partition and
    one from a random start, which for many clusters seldom wins and is spared."""

    name: str = "kmeans"
    n_trials: int = 10
    quick: bool = False

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        fits = view.fits.setdefault(self, {})
        if fresh := [k for k in ks if k not in fits]:
            fit = self._quick_fits if self.quick else self._full_fits
            fits |= zip(fresh, fit(view, fresh), strict=True)
        return {k: self._clustering(view, *fits[k]) for k in ks}

    def _full_fits(self, view: View, ks: Sequence[int]) -> list[tuple[Ints, Model]]:
        rows, origin, unit = view.rows, None, 1 / view.data.vectors.scale
        if isinstance(rows, np.ndarray):  # far from the origin, products would cancel
            mean = rows.mean(axis=0)
            rows, origin = np.subtract(rows, mean, order="C"), mean.astype(float) * unit
        fit = partial(_best_of_trials, self.n_trials, self.random_state % 2**32)
        projection = Projection(origin=origin, unit=unit)
        fits = self._fit_each(fit, Points(rows), ks, "k-means")
        return [(codes, Projected(projection, model)) for codes, model in fits]

    def _quick_fits(self, view: View, ks: Sequence[int]) -> list[tuple[Ints, Centroids]]:
        inliers = view.rows[view.graph.inliers]  # far-off rows would each take a centre
        starts = zip(ks, ward_centres(inliers[: max(_WARD_ROWS, *ks)], ks), strict=True)
        fit = partial(_better_of_two, self.random_state)
        return self._fit_each(fit, (Points(view.rough_inliers), view.rows), starts, "k-means")


@dataclass(frozen=True, eq=False)
class Points:
    """Rows near the origin, with what every run on them needs."""

    rows: Floats | Sparse

    @lazy
    def norms(self) -> Floats:
        """Each row's squared length."""
        if isinstance(self.rows, np.ndarray):
            return np.asarray(np.einsum("ij,ij->i", self.rows, self.rows, dtype=float))
        return np.asarray(self.rows.multiply(self.rows).sum(axis=1), float)

    @lazy
    def total(self) -> float:
        """The sum of squares about the origin."""
        is_double = isinstance(self.rows, np.ndarray) and self.rows.dtype == np.float64
        return float(np.vdot(self.rows, self.rows) if is_double else self.norms.sum())

    @lazy
    def mean_variance(self) -> float:
        mean = np.asarray(self.rows.mean(axis=0, dtype=float))
        return float(self.total / len(self.norms) - mean @ mean) / len(mean)

    @lazy
    def blocks(self) -> list[tuple[slice, Floats | Sparse]]:
        """Sparse rows stay whole, since slices would copy them and each product costs a set-up."""
        n = len(self.norms)
        step = _BLOCK_ROWS if isinstance(self.rows, np.ndarray) else 64 * _BLOCK_ROWS
        spans = [slice(start, start + step) for start in range(0, n, step)]
        return [(span, self.rows[span] if n > step else self.rows) for span in spans]

    def take(self, places: Ints | list[int]) -> Floats:
        taken = self.rows[places]
        return taken if isinstance(taken, np.ndarray) else np.asarray(taken.toarray())


def kmeans_plusplus(
    points: Points,
    k: int,
    first: int,
    rng: np.random.Generator | np.random.RandomState,
    n_local_trials: int = 1,
) -> Floats:
    """Centres, from the row `first` on. Each further one is a row, drawn by its squared distance
    from the others; of `n_local_trials` such draws, the one that leaves the least sum."""
    draws, chosen = rng.random((k - 1, n_local_trials)), []
    nearest, trials = np.full(len(points.norms), np.inf), np.array([first])
    for step in range(k):
        stop_if_abandoned()
        products = _products(points.take(trials), points.rows)
        chosen.append(_keep_best_trial(products, points.norms, trials, nearest))
        if step < k - 1:
            trials = _draw_rows(nearest, draws[step])
    return points.take(chosen)


def lloyd(
    points: Points, start: Floats, max_iter: int, tolerance: float | None = None
) -> tuple[float, Floats, Ints]:
    """The sum of squares within clusters, the centres and the codes reached from `start`.

    With a `tolerance` it runs as scikit-learn's does: until no row moves or the centres' squared
    shift is within it, with empty clusters refilled, and the codes are those of the last centres.
    Without, it is rough: it ends once a thousandth of the rows or fewer move.
    """
    n, centres = len(points.norms), start.astype(float)
    codes, sums, sizes = np.full(n, -1, np.int32), np.zeros(start.shape), np.zeros(len(start))
    for _ in range(max_iter):
        stop_if_abandoned()
        moved = _assign(points, centres, codes, sums, sizes)
        if tolerance is None:
            _move_centres(centres, sums, sizes)
            if moved <= n // 1000:
                break
        else:
            shift = _move_centres(centres, *_refilled(points, centres, codes, sums, sizes))
            if not moved or shift <= tolerance:
                break
    if tolerance is not None and moved:
        _assign(points, centres, codes, sums, sizes)
    # Running sums carry the rounding of their history. Fresh ones depend on the partition alone.
    sums[:], sizes[:] = 0, 0
    _move_rows(points.rows, codes.astype(np.int64), np.full(n, -1, np.int32), sums, sizes)
    if tolerance is None:
        _move_centres(centres, sums, sizes)
    return max(points.total - _explained(centres, sums, sizes), 0.0), centres, codes


def _best_of_trials(n_trials: int, seed: int, points: Points, k: int) -> tuple[Ints, Centroids]:
    rng, n = np.random.RandomState(seed), len(points.norms)
    best: tuple[float, Floats, Ints] | None = None
    for _ in range(n_trials if k > 1 else 1):
        start = kmeans_plusplus(points, k, int(rng.random() * n), rng, 2 + int(math.log(k)))
        run = lloyd(points, start, _MAX_ITER, _TOLERANCE * points.mean_variance)
        # Rounding alone can favour the same partition under other numbers.
        if best is None or (run[0] < best[0] and not _same_partition(run[2], best[2], k)):
            best = run
    assert best is not None
    return _without_empty_clusters(best[2], best[1])


def _better_of_two(
    seed: int, rows: tuple[Points, Floats], k_and_start: tuple[int, Floats]
) -> tuple[Ints, Centroids]:
    (inliers, every_row), (k, from_ward) = rows, k_and_start
    starts = [from_ward]
    if k <= _MOST_RANDOM_CENTRES:
        rng = np.random.default_rng([seed, k])
        starts.append(kmeans_plusplus(inliers, k, int(rng.integers(len(inliers.rows))), rng))
    runs = (lloyd(inliers, start, _QUICK_MAX_ITER) for start in starts)
    centres = min(runs, key=lambda run: run[0])[1]
    return _without_empty_clusters(Centroids(centres).predict(every_row), centres)


def _without_empty_clusters(codes: Ints, centres: Floats) -> tuple[Ints, Centroids]:
    used = np.bincount(codes, minlength=len(centres)) > 0
    return (np.cumsum(used, dtype=np.int32) - 1)[codes], Centroids(centres[used])


def _same_partition(one: Ints, other: Ints, k: int) -> bool:
    renaming = np.zeros(k, other.dtype)
    renaming[one] = other
    return bool((renaming[one] == other).all())


def _products(centres: Floats, rows: Floats | Sparse) -> Floats:
    """A row for each centre, so that the search for the nearest runs along memory."""
    if isinstance(rows, np.ndarray):
        return centres.astype(rows.dtype, copy=False) @ rows.T
    return np.ascontiguousarray((rows @ centres.T).T)


def _assign(points: Points, centres: Floats, codes: Ints, sums: Floats, sizes: Floats) -> int:
    """Move each row to its nearest centre, and keep the clusters' sums. Returns how many moved."""
    norms, moved = np.einsum("ij,ij->i", centres, centres), 0
    longest = points.blocks[0][1].shape[0]
    nearest, least = np.empty(longest, np.int64), np.empty(longest)
    for span, rows in points.blocks:
        products, own = _products(centres, rows), codes[span]
        if isinstance(rows, np.ndarray):
            moved += _assign_dense_rows(rows, products, norms, nearest, least, own, sums, sizes)
        else:
            _find_nearest(products, norms, nearest, least)
            moved += _move_rows(rows, nearest, own, sums, sizes)
    return moved


def _move_rows(
    rows: Floats | Sparse, nearest: Ints, codes: Ints, sums: Floats, sizes: Floats
) -> int:
    """Take each row from the cluster in `codes`, or from none at -1, to that in `nearest`."""
    if isinstance(rows, np.ndarray):
        return _move_dense_rows(rows, nearest, codes, sums, sizes)
    return _move_sparse_rows(rows.indptr, rows.indices, rows.data, nearest, codes, sums, sizes)


def _refilled(
    points: Points, centres: Floats, codes: Ints, sums: Floats, sizes: Floats
) -> tuple[Floats, Floats]:
    """The sums and sizes if each empty cluster took one of the rows furthest from their centres."""
    if sizes.all():
        return sums, sizes
    costs = points.norms + np.einsum("ij,ij->i", centres, centres)[codes]
    for span, rows in points.blocks:
        costs[span] -= 2 * _products(centres, rows)[codes[span], np.arange(rows.shape[0])]
    empty, sums, sizes = np.flatnonzero(sizes == 0), sums.copy(), sizes.copy()
    furthest = np.argpartition(costs, -len(empty))[: -len(empty) - 1 : -1]
    for cluster, home, row in zip(empty, codes[furthest], points.take(furthest), strict=True):
        sums[cluster], sizes[cluster] = row, 1
        sums[home] -= row
        sizes[home] -= 1
    return sums, sizes


@vector_kernel
def _keep_best_trial(products: Floats, norms: Floats, trials: Ints, nearest: Floats) -> int:
    """The row of `trials` that lowers the `nearest` squared distances most. They are updated."""
    best, least = 0, np.inf
    for trial in range(len(trials) if len(trials) > 1 else 0):
        own, total = norms[trials[trial]], 0.0
        for row in range(len(norms)):
            squared = norms[row] - 2 * products[trial, row] + own
            total += squared if squared < nearest[row] else nearest[row]
        if total < least:
            best, least = trial, total
    own = norms[trials[best]]
    for row in range(len(norms)):
        squared = norms[row] - 2 * products[best, row] + own
        lowered = 0.0 if squared < 0 else squared
        nearest[row] = lowered if squared < nearest[row] else nearest[row]
    chosen: int = trials[best]
    return chosen


@kernel_beyond(2_000_000)
def _draw_rows(weights: Floats, draws: Floats) -> Ints:
    """The rows at which the running weight reaches these shares of the whole."""
    running, rows = np.cumsum(weights), np.zeros(len(draws), np.int64)
    for trial in range(len(draws)):
        low, high = 0, len(weights) - 1
        while low < high:
            middle = (low + high) // 2
            if running[middle] < draws[trial] * running[-1]:
                low = middle + 1
            else:
                high = middle
        rows[trial] = low
    return rows


@kernel
def _find_nearest(products: Floats, norms: Floats, nearest: Ints, least: Floats) -> None:
    k, n = products.shape
    for row in range(n):
        nearest[row], least[row] = 0, np.inf
    for cluster in range(k):
        half, own = norms[cluster] / 2, products[cluster]
        for row in range(n):
            cost = half - own[row]
            closer = cost < least[row]
            nearest[row] = cluster if closer else nearest[row]
            least[row] = cost if closer else least[row]


@kernel
def _move_dense_rows(rows: Floats, nearest: Ints, codes: Ints, sums: Floats, sizes: Floats) -> int:
    moved = 0
    for row in range(len(rows)):
        if codes[row] != nearest[row]:
            for cluster, sign in ((np.int64(codes[row]), -1.0), (nearest[row], 1.0)):
                if cluster >= 0:
                    sizes[cluster] += sign
                    for column in range(rows.shape[1]):
                        sums[cluster, column] += sign * rows[row, column]
            codes[row] = nearest[row]
            moved += 1
    return moved


@kernel
def _assign_dense_rows(
    rows: Floats,
    products: Floats,
    norms: Floats,
    nearest: Ints,
    least: Floats,
    codes: Ints,
    sums: Floats,
    sizes: Floats,
) -> int:
    """Two steps in one call, since on small samples calls are much of the cost."""
    _find_nearest(products, norms, nearest, least)
    return _move_dense_rows(rows, nearest, codes, sums, sizes)


@kernel
def _move_sparse_rows(
    starts: Ints,
    columns: Ints,
    values: Floats,
    nearest: Ints,
    codes: Ints,
    sums: Floats,
    sizes: Floats,
) -> int:
    moved = 0
    for row in range(len(codes)):
        if codes[row] != nearest[row]:
            for cluster, sign in ((np.int64(codes[row]), -1.0), (nearest[row], 1.0)):
                if cluster >= 0:
                    sizes[cluster] += sign
                    for entry in range(starts[row], starts[row + 1]):
                        sums[cluster, columns[entry]] += sign * values[entry]
            codes[row] = nearest[row]
            moved += 1
    return moved


@kernel
def _move_centres(centres: Floats, sums: Floats, sizes: Floats) -> float:
    """Put each centre that has rows at their mean. Returns the centres' squared shift."""
    shift = 0.0
    for cluster in range(len(centres)):
        for column in range(centres.shape[1] if sizes[cluster] else 0):
            mean = sums[cluster, column] / sizes[cluster]
            shift += (mean - centres[cluster, column]) ** 2
            centres[cluster, column] = mean
    return shift


@kernel_beyond(250_000)
def _explained(centres: Floats, sums: Floats, sizes: Floats) -> float:
    """How much less the rows' sum of squares is about these centres than about the origin."""
    explained = 0.0
    for cluster in range(len(centres)):
        for column in range(centres.shape[1] if sizes[cluster] else 0):
            mean = sums[cluster, column] / sizes[cluster]
            explained += sums[cluster, column] * mean
            explained -= sizes[cluster] * (centres[cluster, column] - mean) ** 2
    return explained
