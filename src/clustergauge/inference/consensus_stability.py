"""How firmly several labellings hold each row and each cluster of their consensus."""

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.contingency import Contingency


class StabilityTally:
    """Labellings are added one at a time, each with its table against the consensus."""

    def __init__(self, consensus: Partition) -> None:
        self._consensus = consensus
        self._overlaps, self._seen = np.zeros((2, consensus.k))
        self._kept, self._possible = np.zeros((2, consensus.n_rows))

    @property
    def of_clusters(self) -> Floats:
        """Hennig's mean best Jaccard overlap, over the labellings that label any of a cluster."""
        return np.asarray(self._overlaps / self._seen)

    @property
    def of_rows(self) -> Floats:
        """Monti's item consensus: the share of a row's pairs within its cluster that are kept."""
        return np.asarray(self._kept / np.where(self._possible > 0, self._possible, np.nan))

    def add(self, labelling: Partition, table: Contingency) -> None:
        consensus, met = self._consensus, table.cluster_codes
        self._overlaps[met] += table.best_overlaps(table.cluster_sizes, table.class_sizes)
        self._seen[met] += 1

        clusters, own = met[table.rows], table.class_codes[table.columns]
        is_alone = consensus.sizes[clusters] == 1
        together = np.where(is_alone, table.class_sizes[table.columns] == 1, table.counts - 1)
        others = np.where(is_alone, 1, table.cluster_sizes[table.rows] - 1)
        rows = labelling.codes != LEFT_OUT
        keys = consensus.codes[rows].astype(np.int64) * labelling.k + labelling.codes[rows]
        cells = np.searchsorted(clusters * labelling.k + own, keys)
        self._kept[rows] += together[cells]
        self._possible[rows] += others[cells]
