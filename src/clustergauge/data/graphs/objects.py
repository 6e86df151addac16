"""Reads the graphs of networkx and igraph, without importing either."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import reduce
from itertools import chain, compress, repeat
from operator import iconcat, methodcaller
from typing import Any

import numpy as np

from clustergauge.data.graphs.graph import Graph, check_weight_name, checked_weights, node_array
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Ints, object_array

# So few entries of an adjacency stay in the processor's cache from one step to the next.
_ENTRIES_PER_BLOCK = 2048


def is_graph_object(value: object) -> bool:
    return _is_of(value, "networkx") or _is_of(value, "igraph")


def graph_of_object(given: Any, weight: str | None, directed: bool | None) -> Graph:
    """An edge without the attribute `weight` weighs 1."""
    if directed and not given.is_directed():
        raise InputError("The graph's edges have no directions. Leave directed out.")
    graph = (_of_networkx if _is_of(given, "networkx") else _of_igraph)(given, weight)
    return graph if directed is None else replace(graph, directed=directed)


def _is_of(value: object, library: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), "Graph", ()))


def _of_networkx(given: Any, weight: str | None) -> Graph:
    """The adjacency is walked by built-in loops, so that no Python runs for an edge."""
    check_weight_name(weight, (attributes for *_, attributes in given.edges(data=True)))
    adjacency = dict(given.adjacency())
    nodes, neighbours = node_array(list(adjacency)), list(adjacency.values())
    degrees = np.fromiter(map(len, neighbours), np.int64, len(nodes))
    places_of, is_directed = _placer(nodes), given.is_directed()
    get = dict.get if given.edge_attr_dict_factory is dict else Mapping.get
    ends, weights = [np.empty((0, 2), np.int32)], [np.empty(0)]
    step = max(1, _ENTRIES_PER_BLOCK * len(nodes) // max(int(degrees.sum()), 1))
    for first in range(0, len(nodes), step):
        block = neighbours[first : first + step]
        own = np.arange(first, first + len(block), dtype=np.int32)
        sources, targets = own.repeat(degrees[first : first + step]), places_of(_joined(block))
        once = (sources <= targets) | is_directed  # or else each edge is listed at both ends
        ends.append(np.column_stack([sources[once], targets[once]]))
        if weight is None and not given.is_multigraph():
            continue
        edges = list(compress(_values_of(block), once.tobytes()))
        if given.is_multigraph():
            ends[-1], edges = ends[-1].repeat(list(map(len, edges)), axis=0), _values_of(edges)
        if weight is not None:
            weights.append(_as_array(list(map(get, edges, repeat(weight), repeat(1.0)))))

    def attribute(name: str) -> list[Any] | None:
        values = [given.nodes[node].get(name) for node in adjacency]
        return values if any(value is not None for value in values) else None

    graph = Graph(nodes, np.concatenate(ends), None, is_directed, attribute=attribute)
    return replace(graph, weights=checked_weights(np.concatenate(weights), graph.edge_name))


def _joined(collections: Iterable[Iterable[Any]]) -> list[Any]:
    """Quicker than `chain`, since the tight loop of `+=` waits for many objects at once."""
    return reduce(iconcat, collections, [])


def _values_of(mappings: Iterable[Any]) -> list[Any]:
    return _joined(map(methodcaller("values"), mappings))


def _as_array(weights: list[Any]) -> AnyArray:
    """Objects if any is no number, for the message that quotes it."""
    try:
        return np.fromiter(weights, np.float64, len(weights))
    except (TypeError, ValueError, OverflowError):
        return object_array(weights)


def _placer(nodes: AnyArray) -> Callable[[list[Any]], Ints]:
    """Gives the places of some of `nodes`. Small whole numbers index a table, which spares a
    look-up in a dictionary."""
    if nodes.dtype.kind == "i" and len(nodes) and 0 <= nodes.min() <= nodes.max() < 4 * len(nodes):
        table = np.empty(nodes.max() + 1, np.int32)
        table[nodes] = np.arange(len(nodes))
        return lambda named: table[np.fromiter(named, np.int64, len(named))]
    places = dict(zip(nodes.tolist(), range(len(nodes)), strict=True))
    return lambda named: np.fromiter(map(places.__getitem__, named), np.int32, len(named))


def _of_igraph(given: Any, weight: str | None) -> Graph:
    def attribute(name: str) -> list[Any] | None:
        return given.vs[name] if name in given.vs.attributes() else None

    check_weight_name(weight, [given.es.attributes()])
    names = attribute("name")
    has_names = names is not None and len(set(names)) == len(names)
    nodes = node_array(names) if names and has_names else np.arange(given.vcount())
    listed = chain.from_iterable(given.get_edgelist())
    ends = np.fromiter(listed, np.int32, 2 * given.ecount()).reshape(-1, 2)
    graph = Graph(nodes, ends, None, given.is_directed(), attribute=attribute)
    if weight not in given.es.attributes():
        return graph
    values = given.es[weight]
    weights = _as_array(values)
    if weights.dtype == object or np.isnan(weights).any():  # an edge without one has None
        weights = _as_array([1.0 if value is None else value for value in values])
    return replace(graph, weights=checked_weights(weights, graph.edge_name))
