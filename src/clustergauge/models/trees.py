"""The tree that a user means: a linkage matrix, scikit-learn's model, or a method's name."""

import os
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.options import check_name
from clustergauge.data.rows import Rows
from clustergauge.data.specs import file_and_part, read_graph
from clustergauge.data.tree import Tree, tree_of_matrix
from clustergauge.errors import InputError, Notes, counted
from clustergauge.models import ward
from clustergauge.models.linkage import MOST_LINKED_ROWS, condensed
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.distances.metric import Distance, block_of

LinkageName = Literal["average", "complete", "single", "ward", "weighted", "centroid", "median"]
# The distances among these rows take 2.5 GB, and SciPy works on a copy.
MAX_ROWS = 25_000
_ON_CENTROIDS = ("ward", "centroid", "median")


def checked_linkage(linkage: Any, encoding: str | None, notes: Notes) -> Any:
    """A `Tree`, a method's name or a fitted model. A bad one fails before the data is read."""
    if isinstance(linkage, str | os.PathLike):
        spec = os.fspath(linkage)
        is_name = spec.lower() in get_args(LinkageName) or not file_and_part(spec)[0]
        if is_name and isinstance(linkage, str):
            return check_name("file or linkage", spec, get_args(LinkageName))
        linkage = read_graph(spec, encoding, notes)
    if not _is_model(linkage):
        return tree_of_matrix(linkage)
    if not hasattr(linkage, "children_"):
        raise InputError("The model is not fitted. Call its fit(X), or give a linkage's name.")
    return linkage


def method_of(linkage: Any) -> str | None:
    return linkage if isinstance(linkage, str) else getattr(linkage, "linkage", None)


def tree_of(linkage: Any, data: Dataset, notes: Notes) -> Tree:
    """From what `checked_linkage` gave."""
    if isinstance(linkage, str):
        return _linked(linkage, data.vectors, notes)
    n_leaves = linkage.n if isinstance(linkage, Tree) else linkage.n_leaves_
    if n_leaves != data.n:
        dropped = f" once {data.n_rows - data.n:,} are left out" * (data.n < data.n_rows)
        advice = " To keep rows with empty cells, pass missing='impute'." * (
            n_leaves == data.n_rows
        )
        raise InputError(
            f"The linkage joins {counted(n_leaves, 'row')}, but the data has {data.n:,}{dropped}. "
            f"Give the rows that it was built from, in the same order.{advice}"
        )
    return linkage if isinstance(linkage, Tree) else _of_model(linkage, data.vectors, notes)


def _is_model(value: object) -> bool:
    return any(kind.__name__ == "AgglomerativeClustering" for kind in type(value).__mro__)


def _of_model(model: Any, points: Rows, notes: Notes) -> Tree:
    """By default scikit-learn keeps no heights, and it may stop before the root."""
    if not hasattr(model, "distances_") or len(model.children_) < points.n - 1:
        from scipy.spatial.distance import squareform
        from sklearn.base import clone

        whole = clone(model).set_params(compute_distances=True, compute_full_tree=True)
        values = points.values.toarray() if points.is_sparse else points.values  # type: ignore[union-attr]
        values = squareform(values) if values.ndim == 1 else values
        same_input = values.shape[1] == model.n_features_in_
        merges = whole.fit(values).children_[: len(model.children_)] if same_input else None
        if merges is None or not np.array_equal(merges, model.children_):
            raise InputError(
                "The model kept no heights, or not its whole tree, and fitting it to X gives "
                "another. Fit it with compute_distances=True and compute_full_tree=True, or pass "
                "the X that it was fitted to."
            )
        notes.add("The model lacked heights or merges, so a copy was fitted to X for them.")
        model = whole
    return Tree(np.asarray(model.children_, np.int64), np.asarray(model.distances_, np.float64))


def _linked(method: str, points: Rows, notes: Notes) -> Tree:
    from scipy.cluster.hierarchy import linkage

    metric, distance = points.metric.name, Distance.of(points)
    if method in _ON_CENTROIDS and metric == "precomputed":
        notes.add(f"The {method} linkage takes the distances to be Euclidean.")
    elif method in _ON_CENTROIDS and metric != "euclidean":
        raise InputError(
            f"The {method} linkage needs Euclidean distances, and the metric is {metric}. Use "
            "average or complete, or the metric euclidean."
        )
    by_centroids = method == "ward" and points.has_coordinates and not points.is_sparse
    if points.n > (most := ward.MAX_ROWS if by_centroids else MAX_ROWS):
        raise InputError(
            f"The {method} linkage takes up to {most:,} rows, and there are {points.n:,}. Give a "
            "sample of the rows, or a linkage matrix that was built elsewhere."
        )
    if by_centroids and points.n > MOST_LINKED_ROWS:
        pairs, costs = ward.merges(distance.coordinates(points.values))
        return Tree(_children(pairs), np.sqrt(2 * costs) * distance.unit)
    distances = condensed(partial(_plain_distances, points), np.arange(points.n))
    matrix = linkage(distances, method)
    return Tree(matrix[:, :2].astype(np.int64), matrix[:, 2] * distance.unit)


def _plain_distances(points: Rows, rows: Ints, columns: Ints) -> Floats:
    """Dense rows are rounded as SciPy rounds them, so that ties give the tree that it would."""
    distance, blocks = Distance.of(points), (block_of(points, rows), block_of(points, columns))
    if points.is_sparse:
        return distance.matrix(*blocks)
    return np.concatenate([strip for _, strip in distance.plain_strips(*blocks)])


def _children(pairs: Ints) -> Ints:
    """The nodes that each merge joins, from a row of each."""
    n = len(pairs) + 1
    parents, children = list(range(2 * n - 1)), []
    for node, pair in enumerate(pairs.tolist(), n):
        for side, top in enumerate(pair):
            while parents[top] != top:
                parents[top] = parents[parents[top]]
                top = parents[top]
            pair[side] = top
        parents[pair[0]] = parents[pair[1]] = node
        children.append(sorted(pair))
    return np.array(children)
