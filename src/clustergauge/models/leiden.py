"""Communities in the graph of shared neighbours, by the Leiden algorithm.

Traag, Waltman and van Eck (2019): move single nodes while modularity rises, cut each community
into well-joined parts, make those parts the nodes, and repeat. A higher resolution gives more
communities, so a sweep over k is a search over resolutions.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.models.family import Clustering, Family, View
from clustergauge.models.neighbour_graph import NeighbourGraph
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel, kernel_beyond

_RESOLUTIONS = np.geomspace(0.01, 40, 19)
_LOWEST, _HIGHEST = 1e-9, 1e4
_BISECTIONS = 6
_MOST_SHARED = 20
# Of a link between rows that share no neighbour. It only keeps the graph in one piece.
_FAINT = 1e-3


class Links(NamedTuple):
    """A weighted graph in compressed rows, with each link in both directions."""

    starts: Ints
    ends: Ints
    weights: Floats


@dataclass(frozen=True, kw_only=True)
class Leiden(Family):
    """`quick` keeps what a fixed ladder of resolutions gives, and seeks no k that it skips."""

    name: str = "leiden"
    quick: bool = False

    takes = "distances"
    follows_density = True

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        found: dict[int, Ints] = {1: np.zeros(view.data.n, np.int32)}
        if max(ks) > 1:
            links, fit = shared_neighbours(view.graph), partial(communities, self.random_state)
            reached = {_LOWEST: 1, _HIGHEST: view.data.n}
            trying = _RESOLUTIONS.tolist()
            for _ in range(1 if self.quick else 1 + _BISECTIONS):
                fits = self._fit_each(fit, links, trying, "Communities")
                for resolution, codes in zip(trying, fits, strict=True):
                    reached[resolution] = int(codes.max()) + 1
                    found.setdefault(reached[resolution], codes)
                trying = _between(reached, [k for k in ks if k not in found])
        return {k: self._clustering(view, found[k]) for k in ks if k in found}


def _between(reached: dict[float, int], missing: Sequence[int]) -> list[float]:
    """A resolution within each step of the ladder that passes over a missing k."""
    return [
        math.sqrt(low * high)
        for low, high in itertools.pairwise(sorted(reached))
        if any(reached[low] < k < reached[high] for k in missing)
    ]


def shared_neighbours(graph: NeighbourGraph) -> Links:
    """Links near rows by the Jaccard index of their neighbourhoods, which see past the hubs and
    the even distances of wide data."""
    n = len(graph.rows)
    count = min(_MOST_SHARED, max(5, round(math.sqrt(n))), graph.indices.shape[1])
    pairs = graph.edges(count)[0]
    near = np.column_stack([np.arange(n), graph.indices[:, :count]])
    shared = _count_shared(near, pairs)
    weights = np.maximum(shared / (2 * near.shape[1] - shared), _FAINT)
    sources, targets = np.concatenate([pairs, pairs[:, ::-1]]).T
    order = sources.argsort(kind="stable")
    starts = np.searchsorted(sources[order], np.arange(n + 1))
    return Links(starts, targets[order], np.tile(weights, 2)[order])


def communities(random_state: int, links: Links, resolution: float) -> Ints:
    """Each node's community, numbered from 0."""
    rng, n = np.random.default_rng([random_state, int(resolution * 1e9)]), len(links.starts) - 1
    volumes = np.add.reduceat(links.weights, links.starts[:-1])
    price = resolution / volumes.sum()
    node_of: Ints = np.arange(n)
    community: Ints = np.arange(n)
    while True:
        order = rng.permutation(len(volumes))
        _move_nodes(links, volumes, price, order, community)
        community = _renumbered(community)
        parts = _renumbered(_refined(*links, volumes, price, order, community))
        if (n_parts := int(parts.max()) + 1) == len(volumes):
            return np.asarray(community[node_of])
        of_part = np.empty(n_parts, np.int64)
        of_part[parts] = community
        node_of, community, volumes = parts[node_of], of_part, np.bincount(parts, volumes)
        merged = np.zeros(n_parts + 1, np.int64), np.empty_like(links.ends), links.weights.copy()
        _aggregate(*links, parts, parts.argsort(kind="stable"), *merged)
        links = Links(*merged)


def _move_nodes(links: Links, volumes: Floats, price: float, order: Ints, community: Ints) -> None:
    n = len(volumes)
    totals, queued = np.asarray(np.bincount(community, volumes, n), float), np.ones(n, bool)
    pull, met = np.zeros(n), np.zeros(n, np.int64)
    _empty_queue(*links, volumes, price, community, totals, order.copy(), queued, pull, met)


def _renumbered(codes: Ints) -> Ints:
    return np.asarray((np.cumsum(np.bincount(codes) > 0) - 1)[codes])


@kernel_beyond(60_000)
def _count_shared(near: Ints, pairs: Ints) -> Floats:
    """Pairs come sorted by their first row."""
    shared, marked_for = np.zeros(len(pairs)), np.full(len(near), -1)
    for at in range(len(pairs)):
        one = pairs[at, 0]
        if at == 0 or pairs[at - 1, 0] != one:
            for row in near[one]:
                marked_for[row] = one
        for row in near[pairs[at, 1]]:
            shared[at] += marked_for[row] == one
    return shared


@kernel
def _empty_queue(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    volumes: Floats,
    price: float,
    community: Ints,
    totals: Floats,
    queue: Ints,
    is_queued: Bools,
    pull: Floats,
    met: Ints,
) -> None:
    """Move each node to the community that gains most, and queue its neighbours if it moves."""
    n = len(volumes)
    head, waiting = 0, n
    while waiting:
        node = queue[head]
        head, waiting, is_queued[node] = (head + 1) % n, waiting - 1, False
        own, n_met = community[node], 0
        for link in range(starts[node], starts[node + 1]):
            other = community[ends[link]]
            if pull[other] == 0:
                met[n_met], n_met = other, n_met + 1
            pull[other] += weights[link]
        totals[own] -= volumes[node]
        cost = price * volumes[node]
        best, most = own, pull[own] - cost * totals[own] + 1e-12
        for at in range(n_met):
            gain = pull[met[at]] - cost * totals[met[at]]
            if gain > most:
                best, most = met[at], gain
            pull[met[at]] = 0
        totals[best] += volumes[node]
        if best != own:
            community[node] = best
            for link in range(starts[node], starts[node + 1]):
                other = ends[link]
                if not is_queued[other] and community[other] != best:
                    queue[(head + waiting) % n], is_queued[other] = other, True
                    waiting += 1


@kernel_beyond(1_200_000)
def _refined(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    volumes: Floats,
    price: float,
    order: Ints,
    community: Ints,
) -> Ints:
    """Within each community, let every node that is still alone join the part that gains most."""
    n = len(volumes)
    parts, totals, is_alone = np.zeros(n, np.int64), np.zeros(n), np.ones(n, np.bool_)
    pull, met = np.zeros(n), np.zeros(n, np.int64)
    for node in range(n):
        parts[node], totals[node] = node, volumes[node]
    for node in order:
        if not is_alone[node]:
            continue
        n_met, best, most = 0, node, 0.0
        for link in range(starts[node], starts[node + 1]):
            if community[ends[link]] == community[node]:
                part = parts[ends[link]]
                if pull[part] == 0:
                    met[n_met], n_met = part, n_met + 1
                pull[part] += weights[link]
        for at in range(n_met):
            gain = pull[met[at]] - price * volumes[node] * totals[met[at]]
            if gain > most:
                best, most = met[at], gain
            pull[met[at]] = 0
        if best != node:
            parts[node], is_alone[node], is_alone[best] = best, False, False
            totals[best] += volumes[node]
    return parts


@kernel_beyond(2_000_000)
def _aggregate(
    starts: Ints,
    ends: Ints,
    weights: Floats,
    parts: Ints,
    by_part: Ints,
    new_starts: Ints,
    new_ends: Ints,
    new_weights: Floats,
) -> None:
    """Sum the links between parts. Those within a part cannot sway a move, and are left out."""
    place_of, filled = np.full(len(new_starts), -1), 0
    for node in by_part:
        part = parts[node]
        for link in range(starts[node], starts[node + 1]):
            other = parts[ends[link]]
            if other != part:
                if place_of[other] < new_starts[part]:
                    place_of[other], new_ends[filled], new_weights[filled] = filled, other, 0.0
                    filled += 1
                new_weights[place_of[other]] += weights[link]
        new_starts[part + 1] = filled
