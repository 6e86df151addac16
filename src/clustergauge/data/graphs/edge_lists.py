"""Reads a graph from a list of its edges: a table, an array or a list of tuples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data.graphs.graph import (
    USUAL_WEIGHT,
    Graph,
    check_weight_name,
    checked_weights,
    node_array,
)
from clustergauge.data.labels import number_labels
from clustergauge.data.tables import find_column, match_name
from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.edges import END_NAMES, with_header_as_row
from clustergauge.formats.tables.table import Origin, Table
from clustergauge.runtime.arrays import AnyArray

if TYPE_CHECKING:
    import polars as pl


def graph_of_table(table: Table, weight: str | None, directed: bool, notes: Notes) -> Graph:
    """The ends are in the columns named so, or else in the first two."""
    import polars as pl

    if table.frame.width < 2:
        raise InputError(
            f"{table.origin.file or 'The table'} has one column. A list of edges has a column for "
            "each end, and perhaps one of weights."
        )
    if (ends := _named_ends(table.frame.columns)) is None:
        table = _with_first_edge(table, notes)
        ends = table.frame.columns[:2]
    spelled = [cells_of(table, name) for name in ends]
    if spelled[0].dtype != spelled[1].dtype:
        spelled = [cells.cast(pl.String) for cells in spelled]
    name = _weight_column(table, ends, weight, notes)
    weights = None if name is None else table.frame[name].to_numpy()
    pairs = np.column_stack([cells.to_numpy() for cells in spelled])
    return _graph_of_pairs(pairs, weights, directed, table.origin)


def graph_of_rows(edges: Any, weight: str | None, directed: bool) -> Graph:
    """Each row is (source, target), and may go on with a weight or a dictionary that holds one."""
    if isinstance(edges, np.ndarray):
        if edges.shape[1] == 2:
            check_weight_name(weight, [])
        weights = edges[:, 2] if weight is not None and edges.shape[1] == 3 else None
        return _graph_of_pairs(edges[:, :2], weights, directed, Origin())
    for row, edge in enumerate(edges):
        if not isinstance(edge, tuple | list | np.ndarray) or len(edge) not in (2, 3):
            raise InputError(
                f"Edge {row} (counting from 0) is {listed([repr(edge)])}. Give each as (source, "
                "target) or (source, target, weight), or a matrix as an array."
            )
    pairs = node_array([end for edge in edges for end in edge[:2]]).reshape(-1, 2)
    thirds = [edge[2] if len(edge) == 3 else 1 for edge in edges]
    attributes = [third for third in thirds if isinstance(third, Mapping)]
    if attributes or all(len(edge) == 2 for edge in edges):
        check_weight_name(weight, attributes)
    values = [third.get(weight, 1) if isinstance(third, Mapping) else third for third in thirds]
    return _graph_of_pairs(pairs, None if weight is None else values, directed, Origin())


def cells_of(table: Table, name: str) -> pl.Series:
    """A file's text becomes whole numbers if that changes no cell's spelling."""
    import polars as pl

    cells = table.frame[name] if table.frame[name].dtype.is_integer() else table.as_spelled(name)
    if cells.dtype == pl.String and table.origin.file is not None:
        whole = cells.cast(pl.Int64, strict=False)
        return whole if whole.cast(pl.String).equals(cells) else cells
    return cells if cells.dtype.is_numeric() else cells.cast(pl.String)


def _graph_of_pairs(pairs: AnyArray, weights: Any, directed: bool, origin: Origin) -> Graph:
    if not len(pairs):
        raise InputError("The list of edges is empty.")
    codes, nodes = number_labels(pairs.ravel(), "The list of edges")
    if codes.min() < 0:
        place = origin.place(int(codes.argmin()) // 2)
        raise InputError(f"The edge in {place} lacks an end. Fill it in, or remove the row.")
    has_edges = np.zeros(len(nodes), bool)
    has_edges[codes] = True
    if not has_edges.all():
        codes, nodes = (np.cumsum(has_edges, dtype=np.int32) - 1)[codes], nodes[has_edges]
    if weights is not None:
        weights = checked_weights(weights, lambda edge: f"the edge in {origin.place(edge)}")
    ends = codes.astype(np.int32, copy=False).reshape(-1, 2)
    return Graph(nodes, ends, weights, directed, is_listed=True)


def _named_ends(names: Sequence[str]) -> list[str] | None:
    for pair in END_NAMES:
        if len(found := [own for name in pair if (own := match_name(names, name))]) == 2:
            return found
    return None


def _with_first_edge(table: Table, notes: Notes) -> Table:
    """A file's header that names a node is its first edge."""
    names, origin = table.frame.columns[:2], table.origin
    if origin.file is not None and origin.has_header:
        if any(table.as_spelled(name).cast(str).is_in(names).any() for name in names):
            return with_header_as_row(table)
    elif origin.file is not None or table.frame.width == 2:
        return table
    notes.add(f"Took the columns {names[0]!r} and {names[1]!r} as the ends of the edges.")
    return table


def _weight_column(table: Table, ends: list[str], weight: str | None, notes: Notes) -> str | None:
    if weight != USUAL_WEIGHT:
        return None if weight is None else find_column(table, weight)
    others = [name for name in table.frame.columns if name not in ends]
    if others and not table.origin.has_header:
        notes.add(f"Took the third column of {table.origin.file} as the edges' weights.")
        return others[0]
    name = match_name(others, weight)
    if name is None and (numbers := [n for n in others if table.frame[n].dtype.is_numeric()]):
        notes.add(
            f"Each edge counts once. To weigh them by a column, such as {numbers[0]!r}, name it "
            "as weight (--weight)."
        )
    return name
