"""Sums of similarities within and between clusters, in time linear in the non-zeros."""

from dataclasses import dataclass

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.jit import kernel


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
