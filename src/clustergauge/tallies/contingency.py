"""The table of clusters against classes, from which every external measure follows."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition, own_share
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.lazy import lazy, zipped
from clustergauge.runtime.merging import stacked
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.matching import Pairing, best_matching, pair_clusters

_ROWS_PER_TASK = 1 << 18

# Rows' cluster codes, class codes and weights (empty if there are none).
_Piece = tuple[Ints, Ints, Floats]

_NEGLIGIBLE = 1e-17
_MOST_TABULATED_LOGS = 1 << 14
# Beyond this, as with huge weights, a cell's term is its variance over twice its mean.
_NORMAL_VARIANCE = 1e8


@dataclass(frozen=True)
class PairCounts:
    """Unordered pairs: all, those in one cluster, in one class, and in both. Exact integers,
    unless rows have fractional weights."""

    total: float
    same_cluster: float
    same_class: float
    both: float


@dataclass(frozen=True, eq=False)
class Contingency:
    """The cells that are not empty, sorted by row (cluster) and then column (class).

    No row or column is empty: `cluster_codes` and `class_codes` say which of the partitions'
    groups they are. `base` is that of the logarithms. `noise_code` marks a cluster that is
    really noise. `n_empty` counts the empty documents left out, and `n_classes_given` includes
    their classes. `self_pairs` has an entry per cell, where some weight is below 1.
    """

    rows: Ints
    columns: Ints
    counts: Floats
    cluster_codes: Ints
    class_codes: Ints
    base: float = math.e
    noise_code: int | None = None
    n_empty: float = 0
    n_classes_given: int = 0
    self_pairs: Floats | None = None

    @lazy
    def cluster_sizes(self) -> Floats:
        return np.bincount(self.rows, self.counts).astype(np.float64)

    @lazy
    def class_sizes(self) -> Floats:
        return np.bincount(self.columns, self.counts).astype(np.float64)

    @lazy
    def n(self) -> float:
        return float(self.counts.sum())

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cluster_codes), len(self.class_codes)

    @property
    def identical(self) -> bool:
        """Whether the two sides are one partition under different names."""
        return len(self.counts) == self.shape[0] == self.shape[1]

    @lazy
    def whole_numbers(self) -> bool:
        return bool((self.counts == np.rint(self.counts)).all()) and self.n < 2**53

    @lazy
    def pairs(self) -> PairCounts:
        groups = np.array([self.n]), self.cluster_sizes, self.class_sizes, self.counts
        if self.self_pairs is None:
            return PairCounts(*map(pairs_within, groups))
        cells = self.self_pairs
        margins = (np.bincount(codes, cells) for codes in (self.rows, self.columns))
        return PairCounts(*map(pairs_within, groups, (cells.sum(keepdims=True), *margins, cells)))

    @lazy
    def matching(self) -> Ints:
        """The cells of the one-to-one pairing that holds the most rows."""
        return self.best_cells(self.counts)

    @lazy
    def pairing(self) -> Pairing:
        is_noise = self.cluster_codes == self.noise_code
        noise_row = int(is_noise.argmax()) if is_noise.any() else None
        return pair_clusters(self.rows, self.columns, self.counts, self.shape[1], noise_row)

    @lazy
    def expected_information(self) -> float:
        return expected_mutual_information(self.cluster_sizes, self.class_sizes)

    def best_cells(self, gains: Floats) -> Ints:
        return best_matching(self.rows, self.columns, gains, self.shape)

    def best_overlaps(self, cluster_sizes: AnyArray, class_sizes: AnyArray) -> Floats:
        """Each cluster's greatest Jaccard index with a class, if they are of these sizes."""
        unions = cluster_sizes[self.rows] + class_sizes[self.columns] - self.counts
        best = np.zeros(self.shape[0])
        np.maximum.at(best, self.rows, self.counts / unions)
        return best


def pairs_within(sizes: AnyArray, self_pairs: AnyArray | None = None) -> float:
    """The sum of size·(size - 1)/2, as an exact Python integer where sizes are whole. Rows that
    weigh less than 1 take less from size², as `Partition.self_pairs` says."""
    if self_pairs is not None and (self_pairs != sizes).any():
        return float(np.maximum(sizes * sizes - self_pairs, 0).sum() / 2)
    if not (sizes == np.rint(sizes)).all():
        return float((sizes * (sizes - 1)).sum() / 2)
    whole = (
        sizes.astype(np.int64) if sizes.sum() < 2**31 else np.array(list(map(int, sizes)), object)
    )
    return int((whole * (whole - 1)).sum()) // 2


def all_pairs(partition: Partition) -> float:
    return pairs_within(np.array([partition.n]), partition.self_pairs.sum(keepdims=True))


def contingency_of(
    clusters: Partition, classes: Partition, runner: Runner, base: float = math.e
) -> Contingency:
    """Rows that either side leaves out are not counted."""
    edges = clusters.edges(_ROWS_PER_TASK)
    codes = clusters.codes_between(edges), classes.codes_between(edges)
    pieces = zipped(*codes, clusters.weights_between(edges))
    task = partial(_count_cells, clusters.k, classes.k)
    cells, counts = runner.fold(task, pieces, _joined_cells, "Counting")
    rows, cluster_codes = _renumbered(cells // max(classes.k, 1))
    columns, class_codes = _renumbered(cells % max(classes.k, 1))
    self_pairs = _self_pairs(clusters, classes, cells) if clusters.has_light_rows else None
    return Contingency(
        rows, columns, counts, cluster_codes, class_codes, base, self_pairs=self_pairs
    )


def _self_pairs(clusters: Partition, classes: Partition, cells: Ints) -> Floats:
    rows = np.flatnonzero((clusters.codes != LEFT_OUT) & (classes.codes != LEFT_OUT))
    keys = np.multiply(clusters.codes[rows], classes.k, dtype=np.int64) + classes.codes[rows]
    weights = clusters.weights_of(rows)
    totals = np.bincount(np.searchsorted(cells, keys), weights * own_share(weights), len(cells))
    return totals.astype(np.float64)


def _count_cells(n_clusters: int, n_classes: int, piece: _Piece) -> tuple[Ints, Floats]:
    clusters, classes, weights = piece
    kept = slice(None)
    if min(clusters.min(), classes.min()) == LEFT_OUT:
        kept = (clusters != LEFT_OUT) & (classes != LEFT_OUT)
    keys = np.multiply(clusters[kept], n_classes, dtype=np.int64)
    keys += classes[kept]
    summed = weights[kept] if len(weights) else None
    if n_clusters * n_classes > 4 * len(keys):
        return _sum_by_key(keys, summed)
    table = np.bincount(keys, summed)
    return np.flatnonzero(table), table[table > 0].astype(np.float64)


def _joined_cells(earlier: tuple[Ints, Floats], later: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
    if np.array_equal(earlier[0], later[0]):
        return earlier[0], earlier[1] + later[1]
    return _sum_by_key(*stacked(earlier, later))


def _sum_by_key(keys: Ints, weights: Floats | None) -> tuple[Ints, Floats]:
    if weights is None:
        cells, counts = np.unique(keys, return_counts=True)
        return cells, counts.astype(np.float64)
    cells, places = np.unique(keys, return_inverse=True)
    return cells, np.bincount(places, weights).astype(np.float64)


def _renumbered(codes: Ints) -> tuple[Ints, Ints]:
    present = np.bincount(codes) > 0
    return (np.cumsum(present) - 1)[codes], np.flatnonzero(present)


def expected_mutual_information(cluster_sizes: Floats, class_sizes: Floats) -> float:
    """What two partitions of these whole sizes share by chance, in nats.

    A cell's count is hypergeometric. Its probabilities follow from the mode outwards, each from
    the one before, until they no longer matter; and equal pairs of sizes are worked out once.
    """
    n = float(cluster_sizes.sum())
    largest_cell = min(cluster_sizes.max(), class_sizes.max(), _MOST_TABULATED_LOGS)
    logs = np.log(np.maximum(np.arange(largest_cell + 1), 1))
    sizes, repeats = np.unique(class_sizes, return_counts=True)
    total = 0.0
    for size, times in zip(*np.unique(cluster_sizes, return_counts=True), strict=True):
        total += times * _expected_terms(size, sizes, repeats.astype(np.float64), n, logs)
    return float(total / n)


@kernel
def _expected_terms(
    a: float, class_sizes: Floats, repeats: Floats, n: float, logs: Floats
) -> float:
    """The sum over classes of E[m log(m / E[m])] for one cluster of size `a`."""
    total = 0.0
    for place in range(len(class_sizes)):
        b = class_sizes[place]
        rest, log_mean = n - a - b, np.log(a * b / n)
        variance = a * b / n * (1 - a / n) * (1 - b / n)
        if variance > _NORMAL_VARIANCE:
            total += repeats[place] * (1 - a / n) * (1 - b / n) / 2
            continue
        mode = np.floor((a + 1) * (b + 1) / (n + 2))
        mass = terms = 0.0
        for upwards in range(2):
            m, p = mode, 1.0
            while p > _NEGLIGIBLE:
                if upwards or m < mode:
                    mass += p
                    terms += p * m * ((logs[int(m)] if m < len(logs) else np.log(m)) - log_mean)
                if upwards:
                    p *= (a - m) * (b - m) / ((m + 1) * (rest + m + 1))
                    m += 1
                else:
                    p *= m * (rest + m) / ((a - m + 1) * (b - m + 1))
                    m -= 1
        total += repeats[place] * terms / mass
    return total
