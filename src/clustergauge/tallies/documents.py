"""Passes over documents, in time linear in their non-zeros: sums of similarities, CLUTO's profiles
and features of each cluster, and each document's distance to every cluster."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.tallies.pairs import PointDistances

_CELLS_AT_ONCE = 4_000_000
_ROUNDING = 1e-12
_ROUNDING_OF_DISTANCES = 1e-13


@dataclass(frozen=True)
class SimilaritySums:
    """Sums over ordered pairs, each row's similarity to itself included."""

    sizes: Floats
    within: Floats  # from a cluster's rows to its own rows
    overall: Floats  # from a cluster's rows to all clustered rows
    to_self: Floats  # from each of a cluster's rows to itself


@dataclass(frozen=True)
class RowSimilarities:
    """For each clustered row, its summed similarity to its own cluster and to all clusters."""

    rows: Ints
    codes: Ints
    weights: Floats
    own: Floats
    overall: Floats
    to_self: Floats

    def totals(self, values: Floats | float) -> Floats:
        """The sum of `values` over each cluster's rows."""
        return np.bincount(self.codes, self.weights * values).astype(np.float64)

    def by_cluster(self) -> SimilaritySums:
        sums = map(self.totals, (self.own, self.overall, self.to_self))
        return SimilaritySums(self.totals(1.0), *sums)


def row_similarities(
    documents: Documents, codes: Ints, weights: Floats | None = None
) -> RowSimilarities:
    """`codes` numbers the clusters from 0 without gaps. Rows with a negative code are left out."""
    rows = np.flatnonzero(codes >= 0)
    if weights is None and len(rows) == documents.n:
        weights, overall = np.ones(documents.n), documents.similarity_to_all
    else:
        weights = np.where(codes >= 0, 1.0 if weights is None else weights, 0.0)
        overall = documents.left @ (weights @ documents.right)
    codes = codes[rows]
    starts = np.concatenate([[0], np.cumsum(np.bincount(codes))])
    order = rows[np.argsort(codes, kind="stable")]
    own, scratch = np.zeros(documents.n), np.zeros(documents.right.shape[1])
    _sum_within(documents.kernel_arrays, weights, order, starts, scratch, own)
    parts = (weights, own, overall, documents.self_similarity)
    return RowSimilarities(rows, codes, *(part[rows] for part in parts))


@kernel
def _sum_within(
    factors: tuple[AnyArray, ...],
    weights: Floats,
    order: Ints,
    starts: Ints,
    total: Floats,
    own: Floats,
) -> None:
    left_starts, left_columns, left_values, right_starts, right_columns, right_values = factors
    for cluster in range(len(starts) - 1):
        members = order[starts[cluster] : starts[cluster + 1]]
        for row in members:
            for entry in range(right_starts[row], right_starts[row + 1]):
                total[right_columns[entry]] += weights[row] * right_values[entry]
        for row in members:
            product = 0.0
            for entry in range(left_starts[row], left_starts[row + 1]):
                product += left_values[entry] * total[left_columns[entry]]
            own[row] = product
        for row in members:
            for entry in range(right_starts[row], right_starts[row + 1]):
                total[right_columns[entry]] = 0.0


@dataclass(frozen=True)
class Profile:
    """A mean similarity: its mean and sample deviation in each cluster, and each row's z-score."""

    means: Floats
    deviations: Floats
    z_scores: Floats


def similarity_profiles(rows: RowSimilarities, counts_self: bool) -> tuple[Profile, Profile]:
    """The internal and the external profile.

    vcluster counts a row's similarity to itself as internal, and scluster does not.
    """
    sizes = rows.totals(1.0)
    own_size = sizes[rows.codes]
    own, peers = (rows.own, own_size) if counts_self else (rows.own - rows.to_self, own_size - 1)
    outside = _mean(rows.overall - rows.own, sizes.sum() - own_size)
    return _profile(rows, _mean(own, peers), sizes), _profile(rows, outside, sizes)


def _mean(totals: Floats, counts: Floats) -> Floats:
    return totals / np.where(counts > 0, counts, np.nan)


def _profile(rows: RowSimilarities, values: Floats, sizes: Floats) -> Profile:
    means = rows.totals(values) / sizes
    gaps = values - means[rows.codes]
    gaps[np.abs(gaps) < _ROUNDING * np.abs(rows.to_self)] = 0
    deviations = np.sqrt(rows.totals(gaps**2) / np.where(sizes > 1, sizes - 1, np.inf))
    return Profile(means, deviations, gaps / np.where(deviations == 0, 1, deviations)[rows.codes])


@dataclass(frozen=True)
class Feature:
    cluster: int
    kind: str
    name: str
    share: float
    lacking: bool  # the cluster has less of it than the rest, or a negative amount


def leading_features(documents: Documents, rows: RowSimilarities, count: int) -> Iterator[Feature]:
    """For each cluster, the `count` features with the largest share of two squared lengths.

    Descriptive: that of the sum of the cluster's rows. Discriminating: that of the difference
    between this sum and the sum of all other rows, each scaled to length 1.
    """
    from scipy.sparse import csr_array

    sums = rows.by_cluster()
    membership = csr_array((rows.weights, (rows.codes, rows.rows)), (len(sums.sizes), documents.n))
    totals, means = membership @ documents.right, np.zeros(len(sums.sizes))
    if documents.left is not documents.right:
        totals, means = totals[:, :-1], totals[:, [-1]].toarray().ravel()
    totals.sort_indices()
    grand = totals.sum(axis=0) - means.sum()
    ranked, grand_square = np.argsort(grand), sums.overall.sum()

    def largest(
        code: int, kind: str, columns: Ints, vector: Floats, square: float
    ) -> list[Feature]:
        return [
            Feature(
                code,
                kind,
                documents.column_name(documents.columns[columns[place]]),
                vector[place] ** 2 / square,
                bool(vector[place] < 0),
            )
            for place in np.argsort(-np.abs(vector), kind="stable")[:count]
            if vector[place] ** 2 > _ROUNDING * square
        ]

    for code, (square, overall) in enumerate(zip(sums.within, sums.overall, strict=True)):
        if square <= _ROUNDING * sums.sizes[code] ** 2:
            continue
        entries = slice(*totals.indptr[code : code + 2])
        present = totals.indices[entries]
        # Of the columns that a cluster lacks, only those with extreme totals can lead.
        reach = len(present) + count
        columns = np.unique(np.concatenate([present, ranked[:reach], ranked[-reach:]]))
        inside = np.full(len(columns), -means[code])
        inside[np.searchsorted(columns, present)] += totals.data[entries]
        yield from largest(code, "descriptive", columns, inside, square)
        rest_square = grand_square - 2 * overall + square
        if rest_square > _ROUNDING * (grand_square + square):
            length, rest_length = math.sqrt(square), math.sqrt(rest_square)
            gap = inside / length - (grand[columns] - inside) / rest_length
            if (gap_square := 2 - 2 * (overall - square) / (length * rest_length)) > _ROUNDING:
                yield from largest(code, "discriminating", columns, gap, gap_square)


def document_distances(documents: Documents, partition: Partition) -> PointDistances:
    """A distance is 1 minus the similarity; in a graph, its largest similarity stands for 1."""
    from scipy.sparse import csr_array

    top = float(documents.right.max()) if documents.is_graph else 1.0
    rows = np.flatnonzero(partition.codes != LEFT_OUT)
    codes, members = partition.codes[rows], partition.rows_by_group
    shares = 1 / partition.sizes[partition.codes[members]]
    averaging = csr_array((shares, members, partition.group_starts), (partition.k, documents.n))
    own, outside = np.zeros(len(rows)), np.zeros(len(rows))
    neighbour_mean, neighbour = np.full(len(rows), np.inf), np.zeros(len(rows), np.int32)
    step = max(1, _CELLS_AT_ONCE // max(documents.right.shape))
    for first in range(0, partition.k, step):
        sizes = partition.sizes[first : first + step]
        centroids = (averaging[first : first + step] @ documents.right).toarray().T
        means = top - (documents.left @ centroids)[rows]
        means[means < _ROUNDING_OF_DISTANCES * abs(top)] = 0
        inside = np.flatnonzero((codes >= first) & (codes < first + step))
        own_cells = inside, codes[inside] - first
        own[inside] = means[own_cells] * sizes[own_cells[1]]
        means[own_cells] = 0
        outside += means @ sizes
        means[own_cells] = np.inf
        closer = means.min(axis=1) < neighbour_mean
        neighbour[closer] = first + means[closer].argmin(axis=1)
        neighbour_mean[closer] = means[closer].min(axis=1)
    own = np.maximum(own - (top - documents.self_similarity[rows]), 0)
    return PointDistances(rows, codes, np.ones(len(rows)), own, neighbour_mean, neighbour, outside)
