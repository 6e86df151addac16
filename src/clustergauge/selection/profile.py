"""What sets the recommended clusters apart, in the units of the user's own table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.reports.views.document import Table
from clustergauge.runtime.arrays import AnyArray, Column, Floats
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.moments import cluster_moments

_MOST_CLUSTERS_SHOWN, _MOST_COLUMNS_SHOWN = 8, 12


@dataclass(frozen=True, eq=False)
class Profile:
    """`means` has a row per cluster, and a column for each of the table's `columns`. `explained`
    is the share of a column's variance that lies between the clusters."""

    clusters: AnyArray
    sizes: AnyArray
    columns: Sequence[str]
    means: Floats
    explained: Floats

    @classmethod
    def of(cls, values: Floats, columns: Sequence[str], partition: Partition) -> "Profile":
        points = Rows(values)
        moments = cluster_moments(points, partition, Distance.of(points), Runner())
        offsets = moments.centroids - np.average(moments.centroids, 0, partition.sizes)
        between = np.average(offsets**2, 0, partition.sizes)
        total = values[partition.rows_by_group].var(axis=0, dtype=np.float64)
        explained = np.divide(between, total, out=np.zeros(len(total)), where=total > 0)
        means = moments.centroids + moments.frame.origin
        return cls(partition.names, partition.sizes, columns, means, explained)

    def table(self) -> dict[str, Column]:
        """A line per column, the most telling first."""
        order = np.argsort(-self.explained, kind="stable")
        means = zip(self.clusters.tolist(), self.means, strict=True)
        return {
            "column": [self.columns[place] for place in order],
            **{f"cluster {name}": row[order] for name, row in means},
            "explained": self.explained[order],
        }

    def shown(self) -> Table:
        smallest = self.clusters[np.argsort(-self.sizes, kind="stable")[_MOST_CLUSTERS_SHOWN:]]
        hidden = {f"cluster {name}" for name in smallest.tolist()}
        caption = "Explained: the share of the column's variance that lies between the clusters."
        caption += f" Shown: the {_MOST_CLUSTERS_SHOWN} largest clusters." if hidden else ""
        columns = {name: column for name, column in self.table().items() if name not in hidden}
        return Table("Each cluster's means", columns, caption, _MOST_COLUMNS_SHOWN)
