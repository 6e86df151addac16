"""A checked graph: its nodes, and a list of its edges."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Floats, Ints

USUAL_WEIGHT = "weight"


@dataclass(frozen=True, eq=False)
class Graph:
    """`ends` (int32) has a row for each edge, with the places of its two ends among `nodes`. An
    undirected edge is there once. `weights` is None where all are 1.

    A graph that `is_listed` knows only the nodes that have edges, and no order among them.
    `attribute` gives each node's value of an attribute, or None if no node has it.
    """

    nodes: AnyArray
    ends: Ints
    weights: Floats | None
    directed: bool
    is_listed: bool = False
    attribute: Callable[[str], list[Any] | None] = field(default=lambda name: None)

    @property
    def n(self) -> int:
        return len(self.nodes)

    def places_of(self, nodes: AnyArray) -> Ints:
        """Where each is among the graph's nodes, or -1."""
        if nodes.dtype.kind == self.nodes.dtype.kind == "i":
            order = np.argsort(self.nodes, kind="stable")
            places = order[np.searchsorted(self.nodes[order], nodes).clip(max=self.n - 1)]
            return np.where(self.nodes[places] == nodes, places, -1)
        own = dict(zip(self.nodes.tolist(), range(self.n), strict=True))
        try:
            return np.array([own.get(node, -1) for node in nodes.tolist()], dtype=np.int64)
        except TypeError as error:
            raise InputError(f"The communities hold what cannot be a node ({error}).") from None

    def with_lone_nodes(self, nodes: AnyArray) -> "Graph":
        kind = self.nodes.dtype if self.nodes.dtype.kind == nodes.dtype.kind == "i" else object
        return replace(self, nodes=np.concatenate([self.nodes.astype(kind), nodes.astype(kind)]))

    def edge_name(self, edge: int) -> str:
        source, target = self.nodes[self.ends[edge]].tolist()
        return f"the edge from {source!r} to {target!r}"


def node_array(nodes: list[Any]) -> AnyArray:
    """Integers if all are, which are quicker to look up. Tuples stay whole."""
    if all(issubclass(kind, int | np.integer) and kind is not bool for kind in {*map(type, nodes)}):
        try:
            return np.array(nodes, dtype=np.int64)
        except OverflowError:
            pass
    return np.fromiter(nodes, dtype=object, count=len(nodes))


def checked_weights(values: Any, place: Callable[[int], str]) -> Floats | None:
    """`place` says where an edge is to be found."""
    try:
        weights = np.ascontiguousarray(values, dtype=np.float64).reshape(len(values))
    except (TypeError, ValueError, OverflowError):
        weights = np.array([_as_number(value) for value in values])
    low, high = (weights.min(), weights.max()) if len(weights) else (1, 1)
    if not 0 <= low <= high < np.inf:
        edge = int(np.argmin((weights >= 0) & (weights < np.inf)))
        value = values[edge].item() if isinstance(values[edge], np.generic) else values[edge]
        raise InputError(
            f"The weight of {place(edge)} is {'empty' if value is None else repr(value)}. Weights "
            "are finite numbers, and not negative. To count each edge once, pass weight=None "
            "(--weight none)."
        )
    return None if low == high == 1 else weights


def check_weight_name(weight: str | None, attributes: Iterable[Container[str]]) -> None:
    """Only the usual name may be among no edge's `attributes`."""
    if weight not in (None, USUAL_WEIGHT) and not any(weight in own for own in attributes):
        raise InputError(f"No edge has the attribute {weight!r}. Name another, or leave it out.")


def _as_number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan
