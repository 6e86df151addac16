"""The features that describe each cluster, and those that set it apart from the rest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.documents.similarities import RowSimilarities

_ROUNDING = 1e-12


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
