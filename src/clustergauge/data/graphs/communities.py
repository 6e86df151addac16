"""Gives each node of a graph its community, or its true class."""

import os
from collections.abc import Iterator, Mapping, Set, ValuesView
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data import roles
from clustergauge.data.graphs.edge_lists import cells_of
from clustergauge.data.graphs.graph import Graph, node_array
from clustergauge.data.labels import as_label_column, encode_labels, label_column
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.specs import file_and_part
from clustergauge.data.tables import as_polars, find_column, is_frame, match_name
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.edges import NODE_NAMES, read_graph_file, with_header_as_row
from clustergauge.formats.files import display_name
from clustergauge.formats.sets import may_hold_sets, read_sets
from clustergauge.formats.tables.table import Table
from clustergauge.runtime.arrays import AnyArray, Ints

_GROUP = (Set, list, tuple, range, np.ndarray)


class _Labelled(NamedTuple):
    """Without `nodes`, the labels are in the order of the graph's."""

    labels: AnyArray
    nodes: AnyArray | None = None


def communities_of(
    graph: Graph, given: Any, encoding: str | None, notes: Notes
) -> tuple[Graph, Partition]:
    """Every node needs one. A list of edges gains the nodes that only the communities name."""
    if given is None:
        raise InputError(
            "The graph comes without communities. Give a label for each node, a list of sets of "
            "nodes, or the name of an attribute of the nodes."
        )
    labelled = _read(graph, given, "communities", encoding, notes)
    if graph.is_listed and labelled.nodes is not None:
        lone = labelled.nodes[graph.places_of(labelled.nodes) < 0]
        if 0 < len(lone) < len(labelled.nodes):
            graph = graph.with_lone_nodes(node_array(list(dict.fromkeys(lone.tolist()))))
            notes.add(f"In no edge, but counted in the communities: {_nodes(lone)}.")
    partition = _by_node(graph, labelled, "communities", notes)
    if len(without := graph.nodes[partition.codes == LEFT_OUT]):
        raise InputError(
            f"There is no community for {_nodes(without)}. Give every node one, or the label -1 "
            "to leave it out as noise."
        )
    return graph, partition


def classes_of(graph: Graph, given: Any, encoding: str | None, notes: Notes) -> Partition:
    """A node may lack a class."""
    partition = _by_node(graph, _read(graph, given, "truth", encoding, notes), "truth", notes)
    if len(without := graph.nodes[partition.codes == LEFT_OUT]):
        notes.changed(f"The scores against the truth leave out {_nodes(without)}, with no class.")
    return partition


def _read(graph: Graph, given: Any, role: str, encoding: str | None, notes: Notes) -> _Labelled:
    if isinstance(given, str | os.PathLike):
        labelled = _named(graph, os.fspath(given), role, encoding, notes)
    elif is_frame(given):
        labelled = _of_table(Table(as_polars(given)), "", notes)
    else:
        labelled = _of_values(graph, given, role)
    if labelled.nodes is not None or not graph.is_listed:
        return labelled
    if graph.nodes.dtype.kind not in "iu" or graph.nodes.min() < 0:
        raise InputError(
            f"The nodes of a list of edges have no order, so {role} must name them. Give a "
            "mapping from node to label, a table of the two, or a list of sets of nodes."
        )
    if graph.nodes.min() > 0:
        notes.warn(f"The first label in {role} is for node 0, but no edge has a node 0.")
    return _Labelled(labelled.labels, np.arange(len(labelled.labels)))


def _of_values(graph: Graph, given: Any, role: str) -> _Labelled:
    if hasattr(given, "as_clustering"):  # igraph's dendrogram, cut where modularity is highest
        given = given.as_clustering()
    if hasattr(given, "membership") and hasattr(given, "graph"):  # igraph's clustering
        given = given.membership
    if hasattr(given, "reindex_like"):
        index = node_array(given.index.tolist())
        is_default = type(given.index).__name__ == "RangeIndex"
        if not is_default or (graph.places_of(index) >= 0).all():
            return _Labelled(as_label_column(given, role), index)
    if isinstance(given, Mapping):
        keys, values = list(given), list(given.values())
        if values and all(isinstance(v, _GROUP) and not isinstance(v, tuple) for v in values):
            return _of_groups(node_array(keys), values, role)
        return _Labelled(as_label_column(node_array(values), role), node_array(keys))
    if isinstance(given, Iterator | Set | ValuesView):
        is_unordered, given = isinstance(given, Set), list(given)
        if is_unordered and not all(isinstance(group, _GROUP) for group in given):
            raise InputError(f"{role} is one set of nodes. Give a list with a set for each group.")
    if isinstance(given, list | tuple):
        if given and all(issubclass(kind, _GROUP) for kind in {*map(type, given)}):
            return _of_groups(np.arange(len(given)), given, role)
        given = node_array(list(given))
    return _Labelled(as_label_column(given, role))


def _of_groups(names: AnyArray, groups: Any, role: str) -> _Labelled:
    labels = as_label_column(np.repeat(names, [len(group) for group in groups]), role)
    return _Labelled(labels, node_array([node for group in groups for node in group]))


def _named(graph: Graph, spec: str, role: str, encoding: str | None, notes: Notes) -> _Labelled:
    if (values := graph.attribute(spec)) is not None:
        return _Labelled(node_array(values))
    file, column = file_and_part(spec)
    if not file:
        raise InputError(
            f"There is no file or attribute of the nodes called {spec!r}. For {role}, give a "
            "file with a column of nodes and a column of labels, as FILE or FILE:COLUMN, or a "
            "file with a set of nodes a line."
        )
    if not column and (in_sets := _of_sets_file(graph, file, role, encoding, notes)):
        return in_sets
    read = read_graph_file(file, encoding, notes)
    if not isinstance(read, Table):
        return _Labelled(as_label_column(read, role))
    if read.origin.has_header and read.frame.width > 1:
        first = _as_nodes_of(graph, node_array(read.frame.columns[:1]))
        read = with_header_as_row(read) if graph.places_of(first)[0] >= 0 else read
    labels, nodes = _of_table(read, column, notes)
    return _Labelled(labels, None if nodes is None else _as_nodes_of(graph, nodes))


def _of_sets_file(
    graph: Graph, file: str, role: str, encoding: str | None, notes: Notes
) -> _Labelled | None:
    """None for a table, which has a line for each node, or in JSON perhaps one list of them all."""
    if not (may_hold_sets(file) and Path(file).is_file()):  # a pipe cannot be read twice
        return None
    try:
        read = read_sets(file, encoding=encoding, notes=(reading := Notes()))
    except InputError:
        return None
    sets = read if isinstance(read, dict) else dict(enumerate(read if type(read) is list else ()))
    groups = list(sets.values())
    if {*map(type, groups)} != {list} or max(map(len, groups)) <= 2:
        return None
    known = set(map(str, graph.nodes.tolist()))
    named = [known.intersection(map(str, group)) for group in groups]
    if not named[0] or len(set().union(*named)) <= max(len(groups), *map(len, named)):
        return None
    notes.add(*reading, f"Took {display_name(file)} as {counted(len(groups), 'set')} of nodes.")
    labels, nodes = _of_groups(node_array(list(sets)), [list(map(str, g)) for g in groups], role)
    assert nodes is not None
    return _Labelled(labels, _as_nodes_of(graph, nodes))


def _of_table(table: Table, column: str, notes: Notes) -> _Labelled:
    """The nodes are in the column named so, or else in the first."""
    names = table.frame.columns
    if len(names) == 1:
        return _Labelled(label_column(table, column or names[0], notes))
    own = next((found for name in NODE_NAMES if (found := match_name(names, name))), names[0])
    others = [find_column(table, column)] if column else [name for name in names if name != own]
    likely = [name for name in others if roles.has_label_name(name) or name.lower() == "community"]
    if len(others) > 1 and len(likely) != 1:
        file = table.origin.file
        how = f"Name one, as in {file}:{others[-1]}" if file else f"Pass {own!r} and one of them."
        raise InputError(f"Several columns could be the labels: {listed(others)}. {how}")
    if len(others) > 1:
        notes.add(f"Took the labels from the column {likely[0]!r}.")
    cells = cells_of(table, own)
    if cells.has_nulls():
        place = table.origin.place(int(cells.is_null().to_numpy().argmax()))
        raise InputError(f"There is no node in {place}. Fill it in, or remove the row.")
    return _Labelled(label_column(table, (likely or others)[0], notes), cells.to_numpy())


def _as_nodes_of(graph: Graph, cells: AnyArray) -> AnyArray:
    """A file has no types, so its 7 is the node 7 or the node "7"."""
    if graph.nodes.dtype.kind == cells.dtype.kind == "i":
        return cells
    spelled = {str(node): node for node in graph.nodes.tolist()}
    return node_array([spelled.get(str(cell), cell) for cell in cells.tolist()])


def _by_node(graph: Graph, labelled: _Labelled, role: str, notes: Notes) -> Partition:
    labels, nodes = labelled
    given = encode_labels(labels, role, notes)
    if nodes is None:
        if len(labels) != graph.n:
            raise InputError(
                f"The graph has {counted(graph.n, 'node')}, but {role} has "
                f"{counted(len(labels), 'label')}. Give one for each node, in the graph's order, "
                "or a mapping from node to label."
            )
        return given
    places = graph.places_of(nodes)
    if len(unknown := nodes[places < 0]):
        raise InputError(
            f"The graph does not have {_nodes(unknown)}, which {role} names. Its own are such as "
            f"{listed(map(repr, graph.nodes[:3].tolist()))}."
        )
    codes = np.full(graph.n, LEFT_OUT, np.int32)
    codes[places] = given.codes
    _refuse_overlaps(graph, given, places, codes, role)
    return Partition.from_codes(codes, given.names)


def _refuse_overlaps(graph: Graph, given: Partition, places: Ints, codes: Ints, role: str) -> None:
    if len(overwritten := np.flatnonzero(codes[places] != given.codes)):
        at = overwritten[0]
        names = [*given.names.tolist(), None]
        raise InputError(
            f"In {role}, {_nodes(graph.nodes[places[[at]]])} has two labels, "
            f"{names[given.codes[at]]!r} and {names[codes[places[at]]]!r}. These measures are for "
            "groups that do not overlap: give each node one."
        )


def _nodes(nodes: AnyArray) -> str:
    names = listed([*map(repr, nodes[:5].tolist()), *range(5, len(nodes))], 5)
    return f"the node {names}" if len(nodes) == 1 else f"{len(nodes):,} nodes ({names})"
