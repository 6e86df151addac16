"""Each cluster's mean or commonest category in every column, and how much of it they explain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.models.model import cluster_means
from clustergauge.runtime.arrays import AnyArray, Column, Floats, Ints


class Commonest(NamedTuple):
    """Each cluster's `commonest` category of a column, and the share of its rows that have it.
    `explained` is as for a number, over the categories' indicators: Goodman and Kruskal's tau."""

    column: str
    commonest: Sequence[str]
    shares: Floats
    explained: float


@dataclass(frozen=True, eq=False)
class Means:
    """`means` has a row per cluster, and a column for each of the table's `columns` of numbers or
    ranks. `explained` is the share of a column's variance that lies between the clusters."""

    clusters: AnyArray
    columns: Sequence[str]
    means: Floats
    explained: Floats
    categories: Sequence[Commonest] = field(default_factory=tuple)  # the most telling first

    def table(self) -> dict[str, Column]:
        """A line per column of numbers, the most telling first. Empty if there are none."""
        order = np.argsort(-self.explained, kind="stable")
        columns = [self.columns[place] for place in order]
        return self._lines(columns, self.means[:, order], self.explained[order])

    def categories_table(self) -> dict[str, Column]:
        """As `table`, for the columns of categories, with cells such as "red (85%)"."""
        lines = self.categories
        cells = (
            [f"{line.commonest[at]} ({line.shares[at]:.0%})" for line in lines]
            for at in range(len(self.clusters))
        )
        explained = np.array([line.explained for line in lines])
        return self._lines([line.column for line in lines], cells, explained)

    def _lines(
        self, columns: list[str], by_cluster: Iterable[Column], explained: Floats
    ) -> dict[str, Column]:
        if not columns:
            return {}
        cells = zip(self.clusters.tolist(), by_cluster, strict=True)
        clusters = {f"cluster {name}": own for name, own in cells}
        return {"column": columns, **clusters, "explained": explained}


def means_of(dataset: Dataset, chosen: Partition, names: AnyArray) -> Means | None:
    """The clusters in the table's own terms, if it is in memory and names its columns."""
    if dataset.unscaled is None or dataset.feature_names is None or len(names) < 2:
        return None
    clusters = chosen.with_noise("drop")
    rows = clusters.rows_by_group
    values, codes = dataset.unscaled[rows], clusters.codes[rows]
    features, known = list(enumerate(dataset.feature_names)), dataset.categories
    numeric = {name: at for at, name in features if name not in known}
    numbers = values[:, list(numeric.values())] if known else values
    categories = [
        _commonest(name, known[name], values[:, at].astype(np.intp), codes)
        for at, name in features
        if name in known
    ]
    categories.sort(key=lambda line: -line.explained)
    return Means(names, tuple(numeric), *means_and_explained(numbers, codes), categories)


def means_and_explained(values: Floats, codes: Ints) -> tuple[Floats, Floats]:
    """Each cluster's means, and the share of each column's variance that lies between them."""
    origin = values[0].astype(float)  # far from 0, sums would lose digits
    offsets = values - origin
    means, sizes = cluster_means(offsets, codes), np.abs(offsets).max(axis=0)
    sizes[sizes == 0] = 1
    offsets /= sizes  # squares of the raw values could overflow
    total = offsets.var(axis=0)
    between = np.bincount(codes) @ (means / sizes - offsets.mean(axis=0)) ** 2 / len(codes)
    return means + origin, np.divide(between, total, out=np.zeros(len(total)), where=total > 0)


def categories_explained(cells: Ints, groups: Ints) -> float:
    """The share of the variance of the cells' indicators that lies between the groups."""
    _, _, counts, shares = _cross_table(cells, groups)
    overall = float(((np.bincount(cells) / len(cells)) ** 2).sum())
    within = float(shares @ counts) / len(cells)
    return max(within - overall, 0) / (1 - overall) if overall < 1 else 0.0


def _cross_table(cells: Ints, groups: Ints) -> tuple[Ints, Ints, Ints, Floats]:
    """Each group and cell that occur together, their rows, and those as a share of the group."""
    width = int(cells.max()) + 1
    pairs, counts = np.unique(groups.astype(np.int64) * width + cells, return_counts=True)
    group, cell = np.divmod(pairs, width)
    return group, cell, counts, counts / np.bincount(groups)[group]


def _commonest(name: str, labels: Sequence[str], cells: Ints, codes: Ints) -> Commonest:
    cluster, category, counts, shares = _cross_table(cells, codes)
    order = np.lexsort((-counts, cluster))
    tops = order[np.flatnonzero(np.diff(cluster[order], prepend=-1))]
    commonest = [labels[at] or "(empty)" for at in category[tops]]
    return Commonest(name, commonest, shares[tops], categories_explained(cells, codes))
