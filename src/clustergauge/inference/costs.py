"""What each way of scoring costs, in about nanoseconds of one core.

Work that both ways share is left out, such as the distances between centroids.
"""

import math
from collections.abc import Sequence

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.pairs import MOST_RUNNING_SUMS

_SCIPY_COST, _CALLABLE_COST = 4, 1000
# The pass settles a sum for each row, each labelling, and each run of rows that share all labels.
_PER_RUN_AND_ROW, _PER_SPARSE_RUN_AND_ROW = 2.5, 14
_VALUES_PER_PIECE = 1 << 23
_PER_CALL = 100_000
# A drawn row is readied for each cluster that it meets, and its sums are then sorted.
_PER_DENSE_VALUE, _PER_SPARSE_VALUE, _PER_SORTED_SUM = 4, 80, 400
_CLUSTERS_LEFT_BY_PRUNING = 4


def of_pair(points: Rows) -> float:
    cost = 1 + (points.values_per_row / 16 if points.has_coordinates else 0)
    if Distance.of(points).form is None:
        cost *= _CALLABLE_COST if callable(points.metric.function) else _SCIPY_COST
    return cost


def of_sampled_pair(points: Rows) -> float:
    """Measured in a small tile, rounded as SciPy rounds, and counted into a bin."""
    return 100 + 8 * of_pair(points)


def of_exact_pass(points: Rows, partitions: Sequence[Partition]) -> float:
    """For all these labellings together."""
    n = max(int(partition.group_starts[-1]) for partition in partitions)
    *others, _ = ks = sorted(partition.k for partition in partitions)
    passes = min(len(ks), 1 + sum(others) * n // MOST_RUNNING_SUMS)
    cost = passes * n * n / 2 * of_pair(points)
    per_run = n * (_PER_SPARSE_RUN_AND_ROW if points.is_sparse else _PER_RUN_AND_ROW)
    if passes == len(ks):
        return cost + per_run * sum(ks)
    runs = min(n, math.prod(ks))
    if per_run * runs * len(ks) > 1e9 > cost / 100:  # else the count could change no choice
        runs = _count_runs(partitions)
    return cost + per_run * runs * len(ks)


def of_round(points: Rows, partition: Partition, drawn: int, *, prunes: bool) -> float:
    """Of measuring `drawn` rows against every cluster, or only those that bounds leave."""
    n, k, width = int(partition.group_starts[-1]), partition.k, points.values_per_row
    met = min(k, _CLUSTERS_LEFT_BY_PRUNING) if prunes else k
    pieces = math.ceil(n * width / _VALUES_PER_PIECE)
    readying = pieces * width * (_PER_SPARSE_VALUE if points.is_sparse else _PER_DENSE_VALUE)
    per_cluster = n / k * of_pair(points) + readying + _PER_SORTED_SUM
    bounds = k * (16 + width) if prunes else 0
    return drawn * (met * per_cluster + bounds) + pieces * k * _PER_CALL


def _count_runs(partitions: Sequence[Partition]) -> int:
    keys = np.zeros(partitions[0].n_rows, np.int64)
    for partition in partitions:
        keys = keys * 1_000_003 + partition.codes  # it wraps round, which rarely joins two runs
    return len(np.unique(keys))
