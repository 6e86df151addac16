"""Reads the graphs of networkx and igraph, without importing either."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, repeat
from operator import methodcaller
from typing import Any

import numpy as np

from clustergauge.data.graphs.graph import Graph, checked_weights, node_array
from clustergauge.runtime.arrays import AnyArray, Ints

# A graph without its weights, and those as given, or None if no edge has one.
_Read = tuple[Graph, list[Any] | None]


def is_graph_object(value: object) -> bool:
    return _is_of(value, "networkx") or _is_of(value, "igraph")


def graph_of_object(given: Any, weight: str | None) -> tuple[Graph, bool]:
    """The graph, and whether any edge has the attribute `weight`. One without it weighs 1."""
    graph, values = (_of_networkx if _is_of(given, "networkx") else _of_igraph)(given, weight)
    if values is None or (n_absent := values.count(None)) == len(values):
        return graph, False
    values = [1 if value is None else value for value in values] if n_absent else values
    return replace(graph, weights=checked_weights(values, graph.edge_name)), True


def _is_of(value: object, library: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), "Graph", ()))


def _of_networkx(given: Any, weight: str | None) -> _Read:
    """The adjacency is walked by built-in iterators, so that no Python runs for an edge."""
    adjacency = dict(given.adjacency())
    nodes, neighbours = node_array(list(adjacency)), list(adjacency.values())
    degrees = np.fromiter(map(len, neighbours), np.int64, len(nodes))
    sources = np.repeat(np.arange(len(nodes), dtype=np.int32), degrees)
    targets = _places(nodes, neighbours, len(sources))
    attributes: Iterator[Any] = chain.from_iterable(map(methodcaller("values"), neighbours))
    if not given.is_directed():  # each edge is listed at both ends
        once = sources <= targets
        sources, targets = sources[once], targets[once]
        attributes = compress(attributes, once.tobytes())
    ends = np.column_stack([sources, targets])
    if given.is_multigraph():
        bundles = list(attributes)
        ends = np.repeat(ends, [len(bundle) for bundle in bundles], axis=0)
        attributes = chain.from_iterable(map(methodcaller("values"), bundles))
    get = dict.get if given.edge_attr_dict_factory is dict else lambda edge, key: edge.get(key)
    weights = None if weight is None else list(map(get, attributes, repeat(weight)))

    def attribute(name: str) -> list[Any] | None:
        values = [given.nodes[node].get(name) for node in adjacency]
        return values if any(value is not None for value in values) else None

    return Graph(nodes, ends, None, given.is_directed(), attribute=attribute), weights


def _places(nodes: AnyArray, neighbours: list[Any], count: int) -> Ints:
    """Small whole numbers index a table, which spares a look-up in a dictionary."""
    named = chain.from_iterable(neighbours)
    if nodes.dtype.kind == "i" and count and 0 <= nodes.min() <= nodes.max() < 4 * len(nodes):
        table = np.empty(nodes.max() + 1, np.int32)
        table[nodes] = np.arange(len(nodes))
        return table[np.fromiter(named, np.int64, count)]
    places = dict(zip(nodes.tolist(), range(len(nodes)), strict=True))
    return np.fromiter(map(places.__getitem__, named), np.int32, count)


def _of_igraph(given: Any, weight: str | None) -> _Read:
    def attribute(name: str) -> list[Any] | None:
        return given.vs[name] if name in given.vs.attributes() else None

    names = attribute("name")
    has_names = names is not None and len(set(names)) == len(names)
    nodes = node_array(names) if names and has_names else np.arange(given.vcount())
    ends = np.fromiter(chain.from_iterable(given.get_edgelist()), np.int32, 2 * given.ecount())
    weights = given.es[weight] if weight in given.es.attributes() else None
    graph = Graph(nodes, ends.reshape(-1, 2), None, given.is_directed(), attribute=attribute)
    return graph, weights
