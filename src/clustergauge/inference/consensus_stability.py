"""How firmly several labellings hold each row and each cluster of their consensus."""

from collections.abc import Sequence

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.contingency import Contingency


def cluster_stability(consensus: Partition, tables: Sequence[Contingency]) -> Floats:
    """Hennig's mean best Jaccard overlap, over the labellings that label any of the cluster."""
    totals, seen = np.zeros(consensus.k), np.zeros(consensus.k)
    for table in tables:
        totals[table.cluster_codes] += table.best_overlaps(table.cluster_sizes, table.class_sizes)
        seen[table.cluster_codes] += 1
    return totals / seen


def row_stability(
    consensus: Partition, labellings: Sequence[Partition], tables: Sequence[Contingency]
) -> Floats:
    """Monti's item consensus: the share of a row's pairs within its cluster that are kept."""
    kept, possible = np.zeros(consensus.n_rows), np.zeros(consensus.n_rows)
    for one, table in zip(labellings, tables, strict=True):
        clusters, own = table.cluster_codes[table.rows], table.class_codes[table.columns]
        is_alone = consensus.sizes[clusters] == 1
        together = np.where(is_alone, table.class_sizes[table.columns] == 1, table.counts - 1)
        others = np.where(is_alone, 1, table.cluster_sizes[table.rows] - 1)
        rows = one.codes != LEFT_OUT
        keys = consensus.codes[rows].astype(np.int64) * one.k + one.codes[rows]
        cells = np.searchsorted(clusters * one.k + own, keys)
        kept[rows] += together[cells]
        possible[rows] += others[cells]
    return kept / np.where(possible > 0, possible, np.nan)
