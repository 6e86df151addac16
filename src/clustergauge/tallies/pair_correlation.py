"""Over all pairs, how distance varies with a quantity that depends on the two clusters alone."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.block_sums import Side
from clustergauge.tallies.distances.forms import ROOT
from clustergauge.tallies.distances.metric import Distance, coordinate_matrix
from clustergauge.tallies.external.contingency import all_pairs
from clustergauge.tallies.layout import Layout


@dataclass(frozen=True)
class PairMeans:
    """Means over pairs of the distance d and the clusters' gap g, their squares and product."""

    d: float
    dd: float
    g: float
    gg: float
    dg: float


def pair_means(
    points: Rows,
    partition: Partition,
    distance: Distance,
    runner: Runner,
    centroids: Floats | Sparse | None = None,
) -> PairMeans:
    """The gap is the distance between `centroids`, or without them, 1 for different clusters."""
    layout = Layout.of(points, [partition], distance, runner.grain)
    pairs = layout.block_pairs()
    run_codes: Ints = layout.codes[0, layout.run_starts[:-1]]

    def codes_of(block: int) -> Ints:
        return run_codes[layout.first_runs[block] : layout.first_runs[block + 1]]

    def gaps(source: int, query: int) -> Floats:
        if centroids is None:
            return np.not_equal.outer(codes_of(source), codes_of(query)).astype(np.float64)
        return coordinate_matrix(centroids[codes_of(source)], centroids[codes_of(query)], ROOT)

    sides = layout.sides(pairs, mirror=True)
    items = Counted(
        lambda: ((*item, gaps(*pair)) for pair, item in zip(pairs, sides, strict=True)), len(pairs)
    )
    sums = sum(runner.map(partial(_sums, distance), items, "Correlation"), np.zeros(5))
    return PairMeans(*(sums / (2.0 * all_pairs(partition))).tolist())


def _sums(distance: Distance, item: tuple[Side, Side, bool, Floats]) -> Floats:
    sources, queries, mirrored, gaps = item
    by_query_run = np.empty((len(sources.weights), gaps.shape[1]))
    squares = 0.0
    for start, tile in distance.strips(sources.block, queries.block):
        rows = slice(start, start + len(tile))
        weighted = tile * queries.weights
        by_query_run[rows] = np.add.reduceat(weighted, queries.starts[:-1], axis=1)
        squares += sources.weights[rows] @ np.einsum("ij,ij->i", weighted, tile)
    by_runs = np.add.reduceat(by_query_run * sources.weights[:, None], sources.starts[:-1])
    sizes = [np.add.reduceat(side.weights, side.starts[:-1]) for side in (sources, queries)]
    pairs = np.outer(*sizes)
    sums = (
        by_runs.sum(),
        squares,
        (pairs * gaps).sum(),
        (pairs * gaps**2).sum(),
        (by_runs * gaps).sum(),
    )
    return np.array([2 * total if mirrored else total for total in sums])
