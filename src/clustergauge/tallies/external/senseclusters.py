"""SenseClusters' pairing of clusters with classes, in which noise takes no part."""

from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.external.matching import best_matching


@dataclass(frozen=True)
class Pairing:
    hits: float  # rows whose cluster is paired with their class
    attempted: float  # rows in paired clusters


def pair_clusters(
    rows: Ints, columns: Ints, counts: Floats, n_classes: int, noise_row: int | None
) -> Pairing:
    """Of pairings with equally many hits, take the smaller clusters, whatever their names."""
    if noise_row is not None:
        real = rows != noise_row
        rows, columns, counts = rows[real] - (rows[real] > noise_row), columns[real], counts[real]
    if not len(counts):
        return Pairing(0.0, 0.0)
    sizes = np.bincount(rows, counts)
    # All sizes together weigh less than one hit, so they only break ties.
    least = min(1.0, counts.min())
    gains = counts - sizes[rows] * least / (2 * sizes.sum())
    shape = len(sizes), int(columns.max()) + 1
    cells = best_matching(rows, columns, gains, shape)
    # A class that no cell serves is still given a cluster, while any is left.
    spare = np.sort(np.delete(sizes, rows[cells]))[: n_classes - len(cells)]
    return Pairing(float(counts[cells].sum()), float(sizes[rows[cells]].sum() + spare.sum()))
