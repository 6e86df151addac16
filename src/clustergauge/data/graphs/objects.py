"""Reads the graphs of networkx and igraph, without importing either."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, compress, repeat
from operator import methodcaller
from typing import Any

import numpy as np

from clustergauge.data.graphs.graph import Graph, checked_weights, node_array
from clustergauge.runtime.arrays import AnyArray, Ints


def is_graph_object(value: object) -> bool:
    return _is_of(value, "networkx") or _is_of(value, "igraph")


def graph_of_object(given: Any, weight: str | None) -> Graph:
    """An edge without the attribute `weight` weighs 1."""
    return (_of_networkx if _is_of(given, "networkx") else _of_igraph)(given, weight)


def has_edge_attribute(given: Any, name: str) -> bool:
    if _is_of(given, "igraph"):
        return name in given.es.attributes()
    return any(name in attributes for *_, attributes in given.edges(data=True))


def _is_of(value: object, library: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), "Graph", ()))


def _of_networkx(given: Any, weight: str | None) -> Graph:
    """The adjacency is walked by built-in iterators, so that no Python runs for an edge."""
    adjacency = dict(given.adjacency())
    nodes, neighbours = node_array(list(adjacency)), list(adjacency.values())
    degrees = np.fromiter(map(len, neighbours), np.int64, len(nodes))
    sources = np.repeat(np.arange(len(nodes), dtype=np.int32), degrees)
    targets = _places(nodes, neighbours, len(sources))
    once = (sources <= targets) | given.is_directed()  # or else each edge is listed at both ends
    ends = np.column_stack([sources[once], targets[once]])

    def entries() -> Iterator[Any]:
        return compress(_values_of(neighbours), once.tobytes())

    def weights() -> Iterator[Any]:
        attributes = _values_of(entries()) if given.is_multigraph() else entries()
        get = dict.get if given.edge_attr_dict_factory is dict else Mapping.get
        return map(get, attributes, repeat(weight), repeat(1.0))

    def attribute(name: str) -> list[Any] | None:
        values = [given.nodes[node].get(name) for node in adjacency]
        return values if any(value is not None for value in values) else None

    if given.is_multigraph():
        ends = np.repeat(ends, np.fromiter(map(len, entries()), np.int64), axis=0)
    graph = Graph(nodes, ends, None, given.is_directed(), attribute=attribute)
    if weight is None:
        return graph
    try:
        values: Any = np.fromiter(weights(), np.float64, len(ends))
    except (TypeError, ValueError):
        values = list(weights())  # for the message, which quotes the one at fault
    return replace(graph, weights=checked_weights(values, graph.edge_name))


def _values_of(mappings: Iterable[Any]) -> Iterator[Any]:
    return chain.from_iterable(map(methodcaller("values"), mappings))


def _places(nodes: AnyArray, neighbours: list[Any], count: int) -> Ints:
    """Small whole numbers index a table, which spares a look-up in a dictionary."""
    named = chain.from_iterable(neighbours)
    if nodes.dtype.kind == "i" and count and 0 <= nodes.min() <= nodes.max() < 4 * len(nodes):
        table = np.empty(nodes.max() + 1, np.int32)
        table[nodes] = np.arange(len(nodes))
        return table[np.fromiter(named, np.int64, count)]
    places = dict(zip(nodes.tolist(), range(len(nodes)), strict=True))
    return np.fromiter(map(places.__getitem__, named), np.int32, count)


def _of_igraph(given: Any, weight: str | None) -> Graph:
    def attribute(name: str) -> list[Any] | None:
        return given.vs[name] if name in given.vs.attributes() else None

    names = attribute("name")
    has_names = names is not None and len(set(names)) == len(names)
    nodes = node_array(names) if names and has_names else np.arange(given.vcount())
    ends = np.fromiter(chain.from_iterable(given.get_edgelist()), np.int32, 2 * given.ecount())
    graph = Graph(nodes, ends.reshape(-1, 2), None, given.is_directed(), attribute=attribute)
    if weight not in given.es.attributes():
        return graph
    weights = [1.0 if value is None else value for value in given.es[weight]]
    return replace(graph, weights=checked_weights(weights, graph.edge_name))
