"""Unfolds weighted noise rows, where each of their copies must be a cluster of its own."""

from dataclasses import replace

import numpy as np

from clustergauge.errors import Notes
from clustergauge.inputs.dataset import Dataset
from clustergauge.inputs.partition import Partition

_MOST_ADDED_ROWS = 1_000_000


def with_noise_unfolded(dataset: Dataset, notes: Notes) -> Dataset:
    """Repeat each row that any labelling calls noise, in copies that weigh 1 at most."""
    noisy = [p for p in dataset.labelings.values() if p.noise is not None]
    if not noisy or (weights := noisy[0].weights) is None:
        return dataset
    is_noise = np.any([partition.codes == partition.noise for partition in noisy], axis=0)
    copies = np.where(is_noise, np.ceil(weights), 1)
    added, points = copies.sum() - len(copies), dataset.points
    if not added:
        return dataset
    copyable = points is None or (points.has_coordinates and not points.is_chunked)
    beside_rows = dataset.documents is not None or dataset.graph is not None
    if added > _MOST_ADDED_ROWS or beside_rows or not copyable:
        notes.warn(
            "A noise row with a weight above 1 counts here as one cluster of equal rows, not as "
            "that many singletons. To have them apart, repeat those rows."
        )
        return dataset
    rows = np.repeat(np.arange(len(copies)), copies.astype(np.intp))
    shared = (weights / copies)[rows]

    def unfolded(p: Partition) -> Partition:
        return Partition.from_codes(p.codes[rows], p.names, shared, p.noise)

    return replace(
        dataset,
        rows=rows if dataset.rows is None else dataset.rows[rows],
        points=points and points.take(rows),
        labelings={name: unfolded(p) for name, p in dataset.labelings.items()},
        truth=dataset.truth and unfolded(dataset.truth),
    )
