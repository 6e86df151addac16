"""A checked hierarchy of rows, held as SciPy's linkage matrix."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from clustergauge.data.matrices import as_floats
from clustergauge.errors import InputError, counted
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy

_FORM = (
    "A linkage has a row for each merge, with the two clusters joined, the height and the new "
    "cluster's size, as scipy.cluster.hierarchy.linkage gives it."
)


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes 0 to n - 1 are the rows. Merge i joins the two nodes in `children[i]`, at
    `heights[i]`, into node n + i."""

    children: Ints
    heights: Floats

    @property
    def n(self) -> int:
        return len(self.heights) + 1

    @lazy
    def sizes(self) -> Ints:
        """The rows under each node."""
        sizes = [1] * self.n
        for left, right in self.children.tolist():
            sizes.append(sizes[left] + sizes[right])
        return np.array(sizes)

    @lazy
    def starts(self) -> Ints:
        """Where each node's rows begin in `leaves`."""
        sizes, starts = self.sizes.tolist(), [0] * (2 * self.n - 1)
        for node, (left, right) in reversed(list(enumerate(self.children.tolist(), self.n))):
            starts[left], starts[right] = starts[node], starts[node] + sizes[left]
        return np.array(starts)

    @lazy
    def leaves(self) -> Ints:
        """The rows in the order of a dendrogram."""
        return np.argsort(self.starts[: self.n])

    @lazy
    def joins(self) -> Ints:
        """The merge that joins each of `leaves` to the next. Any two rows are first joined by
        the latest of the merges between them."""
        return np.argsort(self.starts[self.children[:, 1]])

    @lazy
    def reaches(self) -> Floats:
        """The greatest height at or under each merge, which a cut must clear to keep it."""
        reaches = [0.0] * self.n
        for pair, height in zip(self.children.tolist(), self.heights.tolist(), strict=True):
            reaches.append(max(height, reaches[pair[0]], reaches[pair[1]]))
        return np.array(reaches[self.n :])

    @lazy
    def from_the_top(self) -> Ints:
        """The merges in the order in which a falling cut undoes them."""
        return np.argsort(self.reaches, kind="stable")[::-1]

    def gap(self, k: int) -> tuple[float, float]:
        """The heights between which a cut gives k clusters. They are equal where none does."""
        low, high = self.reaches[self.from_the_top[[k - 1, k - 2]]].tolist()
        return low, high

    def cut(self, k: int) -> Ints:
        """Each row's cluster, numbered in the order of a dendrogram."""
        opens = np.zeros(self.n, np.int32)
        opens[self.starts[self.children[self.from_the_top[: k - 1], 1]]] = 1
        return np.cumsum(opens, dtype=np.int32)[self.starts[: self.n]]

    def as_matrix(self) -> Floats:
        return np.column_stack([self.children, self.heights, self.sizes[self.n :]])


def tree_of_matrix(linkage: Any) -> Tree:
    """Refuse anything but one binary tree, and say which row breaks it."""
    matrix = np.asarray(as_floats(linkage, "linkage"), dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[1] != 4 or not len(matrix):
        raise InputError(f"linkage has the shape {matrix.shape}, and needs four columns. {_FORM}")
    n, joined, heights = len(matrix) + 1, matrix[:, :2], matrix[:, 2]
    made = np.arange(n, 2 * n - 1)
    exists = (joined >= 0) & (joined < made[:, None]) & (joined == np.rint(joined))
    if not exists.all():
        if matrix[-1, 3] >= 2 and matrix[-1, 3] != n:
            raise InputError(
                f"The linkage lacks merges: its {n - 1:,} would join {n:,} rows into one cluster, "
                f"but the last gives a cluster of {matrix[-1, 3]:.15g}. Pass all of it. To cut the "
                "tree, give k."
            )
        row, side = np.argwhere(~exists)[0]
        known = f"only the clusters 0 to {made[row] - 1} exist by then"
        premise = f"if it is whole, and so of {n:,} rows"
        _refuse(row, f"joins cluster {joined[row, side]:.15g}, but {known}, {premise}")
    children = joined.astype(np.int64)
    flat = children.ravel()
    if len(again := np.delete(np.arange(len(flat)), np.unique(flat, return_index=True)[1])):
        node, row = flat[again[0]], again[0] // 2
        first = int((flat == node).argmax()) // 2
        how = "to itself" if first == row else f"again, after row {first}"
        _refuse(row, f"joins cluster {node} {how}")
    if len(bad := np.flatnonzero(~((heights >= 0) & (heights < np.inf)))):
        _refuse(bad[0], f"has the height {heights[bad[0]]:g}. Heights are finite and not negative")
    tree = Tree(children, heights.copy())
    if len(bad := np.flatnonzero(tree.sizes[n:] != matrix[:, 3])):
        held = counted(int(tree.sizes[n + bad[0]]), "row")
        _refuse(bad[0], f"gives the size {matrix[bad[0], 3]:.15g}, but its clusters hold {held}")
    return tree


def _refuse(row: Any, fault: str) -> NoReturn:
    raise InputError(f"Row {row} of the linkage (counting from 0) {fault}. {_FORM}")
