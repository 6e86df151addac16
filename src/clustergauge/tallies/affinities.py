"""Sums of affinities inside and between clusters, from a user's graph or a Gaussian kernel."""

from dataclasses import replace

import numpy as np

from clustergauge.data.matrices import rows_of_entries
from clustergauge.data.partition import LEFT_OUT, Partition, group_totals
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Sparse
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances.metric import Distance, block_of
from clustergauge.tallies.pairs import pass_over_pairs
from clustergauge.tallies.point_distances import ClusterSums, PointDistances

MEDIAN_ROWS = 2_000


def graph_sums(graph: Sparse, partition: Partition) -> ClusterSums:
    """Edges from a row to itself are ignored, as the Gaussian affinity has none."""
    rows, columns = rows_of_entries(graph), graph.indices
    own, other = partition.codes[rows], partition.codes[columns]
    edges = graph.data * (rows != columns) * (other != LEFT_OUT)
    edges = edges * partition.weights_of(rows) * partition.weights_of(columns)
    return ClusterSums(
        group_totals(own, partition.k, edges * (own == other)),
        group_totals(own, partition.k, edges * (own != other)),
    )


def gaussian_sums(
    points: Rows, partition: Partition, distance: Distance, sigma: float, runner: Runner
) -> ClusterSums:
    (found,) = pass_over_pairs(points, [partition], replace(distance, sigma=sigma), runner)
    return with_copies(found, found.weights).cluster_sums(partition.k)


def with_copies(found: PointDistances, weights: Floats) -> PointDistances:
    """A row of weight w has w - 1 copies of itself, each with affinity 1."""
    return replace(found, own_sum=found.own_sum + np.maximum(weights - 1, 0))


def median_distance(points: Rows, found: PointDistances, distance: Distance) -> float:
    """Of all rows, or of `MEDIAN_ROWS` spread evenly from the most central to the most remote,
    a choice that depends neither on the order of rows nor on the labels."""
    assert found.outside_sum is not None
    order = np.argsort(found.own_sum + found.outside_sum)
    reached = np.cumsum(found.weights[order])
    count = min(max(round(reached[-1]), len(order)), MEDIAN_ROWS)
    chosen = order[np.searchsorted(reached, (np.arange(count) + 0.5) * reached[-1] / count)]
    block = block_of(points.take(found.rows[chosen]), np.arange(count))
    return float(np.median(distance.matrix(block, block)[np.tri(count, k=-1, dtype=bool)]))
