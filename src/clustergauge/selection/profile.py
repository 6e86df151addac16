"""What sets each cluster apart, in the table's own columns and units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.models.model import cluster_means
from clustergauge.runtime.arrays import AnyArray, Column, Floats


@dataclass(frozen=True, eq=False)
class Profile:
    """`means` has a row per cluster, and a column for each of the table's `columns`. `explained`
    is the share of a column's variance that lies between the clusters."""

    clusters: AnyArray
    columns: Sequence[str]
    means: Floats
    explained: Floats

    def table(self) -> dict[str, Column]:
        """A line per column, the most telling first."""
        order = np.argsort(-self.explained, kind="stable")
        means = zip(self.clusters.tolist(), self.means, strict=True)
        return {
            "column": [self.columns[place] for place in order],
            **{f"cluster {name}": row[order] for name, row in means},
            "explained": self.explained[order],
        }


def profile(dataset: Dataset, chosen: Partition, names: AnyArray) -> Profile | None:
    """The clusters' means in the table's own units, if it is in memory and names its columns."""
    if dataset.unscaled is None or dataset.feature_names is None or len(names) < 2:
        return None
    clusters = chosen.with_noise("drop")
    rows = clusters.rows_by_group
    origin = dataset.unscaled[rows[0]].astype(float)  # far from 0, sums would lose digits
    offsets = dataset.unscaled[rows] - origin
    means, total = cluster_means(offsets, clusters.codes[rows]), offsets.var(axis=0)
    between = np.average((means - offsets.mean(axis=0)) ** 2, 0, clusters.sizes)
    explained = np.divide(between, total, out=np.zeros(len(total)), where=total > 0)
    return Profile(names, dataset.feature_names, means + origin, explained)
