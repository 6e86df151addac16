"""The one way in for a graph."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from clustergauge.data.graphs.adjacency import graph_of_matrix
from clustergauge.data.graphs.edge_lists import graph_of_rows, graph_of_table
from clustergauge.data.graphs.graph import Graph
from clustergauge.data.graphs.objects import graph_of_object, is_graph_object
from clustergauge.data.matrices import is_sparse
from clustergauge.data.tables import as_polars, is_frame
from clustergauge.errors import InputError, Notes
from clustergauge.formats.edges import read_graph_file
from clustergauge.formats.tables.table import Table


def as_graph(
    given: Any, weight: str | None, directed: bool | None, encoding: str | None, notes: Notes
) -> Graph:
    """`evaluate_graph` says what the arguments mean."""
    if not isinstance(weight, str | None):
        raise InputError("weight is the name of the edges' attribute or column, or None.")
    if directed not in (None, True, False):
        raise InputError(f"directed is {directed!r}. Give True or False, or leave it out.")
    if isinstance(given, str | os.PathLike):
        given = read_graph_file(given, encoding, notes, weight)
    if is_graph_object(given):
        graph = graph_of_object(given, weight, directed)
    elif is_sparse(given) or (isinstance(given, np.ndarray) and not _lists_edges(given)):
        graph = graph_of_matrix(given, weight is not None, directed, notes)
    elif isinstance(given, Table) or is_frame(given):
        table = given if isinstance(given, Table) else Table(as_polars(given))
        graph = graph_of_table(table, weight, bool(directed), notes)
    elif isinstance(given, np.ndarray | list | tuple | set | Iterator):
        rows = given if isinstance(given, np.ndarray) else list(given)
        graph = graph_of_rows(rows, weight, bool(directed))
    else:
        raise InputError(
            f"The graph is an object of the type {type(given).__name__}, which cannot be read. "
            "Give a graph of networkx or igraph, a sparse matrix, or a list or a table of edges."
        )
    if not graph.n:
        raise InputError("The graph has no nodes.")
    return graph


def _lists_edges(array: Any) -> bool:
    if array.shape in ((2, 2), (3, 3)):
        raise InputError(
            f"An array of the shape {array.shape} could be a matrix or a list of edges. Pass a "
            "matrix as scipy.sparse.csr_array(graph), and edges as graph.tolist()."
        )
    return array.ndim == 2 and array.shape[1] in (2, 3)
