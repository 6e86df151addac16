"""Does a valley of density part every two neighbouring clusters, or has a partition cut one?

There are three ways to see a valley, and any one will do. Each is blind where another sees.
Their evidence is a log-likelihood ratio: of a valley with fewer rows than the flank beside it,
against one even density over both. The weaker flank counts, so a slope or a tail scores nothing.
"""

import functools
import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from clustergauge.models.family import Clustering
from clustergauge.models.neighbour_graph import LINKED_NEIGHBOURS, MOST_NEIGHBOURS, NeighbourGraph
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.tallies.distances import ROOT
from clustergauge.tallies.distances.metric import coordinate_matrix

_FEWEST_ROWS = 3
_FEW_COLUMNS = 3
_COLUMNS_WITH_COVARIANCE = 12
_PATCH_ROWS = (40, 80)
_CONTACTS = 3
_CONTACT_ROWS = 20
_PROBE_ROWS = 100
_HOLLOW_NEIGHBOURS = 5
_FACING_ROWS = 600
_AMPLE_EVIDENCE = 8.0
_SHRINK = 1.3
_MOST_PLACES = 25
# How far from the valley a flank may start, in widths of the valley.
_FLANK_OFFSETS = np.arange(5) / 2


@dataclass(frozen=True)
class Thresholds:
    """What counts as a valley. A boundary that winds between single rows finds small ones by
    chance, so `contact` asks for more evidence than `axis`, whose boundary is flat."""

    axis: float = 5.0
    contact: float = 14.0
    peak: float = 2.2


THRESHOLDS = Thresholds()


class Separation:
    """Tests partitions of one sample, and remembers what it has measured."""

    def __init__(self, graph: NeighbourGraph) -> None:
        self.graph = graph
        pairs, lengths = graph.edges(LINKED_NEIGHBOURS)
        densest_first = np.argsort(graph.mutual_reachability(pairs, lengths, 5), kind="stable")
        self.pairs, self.lengths = pairs[densest_first], lengths[densest_first]
        self._borders: dict[Clustering, list[_Border]] = {}

    def is_separated(self, clustering: Clustering, limits: Thresholds) -> bool:
        if clustering.k == 1 or clustering.partition.sizes.min() < _FEWEST_ROWS:
            return False
        if clustering not in self._borders:
            self._borders[clustering] = list(self._find_borders(clustering.partition.codes))
        flat = clustering.fitted is not None  # centres and Gaussians have smooth borders
        return all(
            (flat and border.axis > limits.axis and border.is_straight)
            or border.peak > limits.peak
            or border.parted_at_contacts(limits.contact)
            for border in self._borders[clustering]
        )

    def is_bent(self, clustering: Clustering) -> bool:
        rows, labels = self.graph.rows, clustering.partition.codes
        return any(_is_hollow(rows[labels == cluster]) for cluster in range(clustering.k))

    def _find_borders(self, labels: Ints) -> Iterator["_Border"]:
        """The most linked pair of clusters comes first, as it is the likeliest to fail."""
        ends = labels[self.pairs].astype(np.int64)
        crossing = np.flatnonzero(ends[:, 0] != ends[:, 1])
        keys = ends[crossing].min(axis=1) * len(labels) + ends[crossing].max(axis=1)
        found, counts = np.unique(keys, return_counts=True)
        for key in found[np.argsort(-counts, kind="stable")]:
            yield _Border(self, labels, crossing[keys == key])

    @lazy
    def links(self) -> list[list[tuple[int, float]]]:
        """Squared lengths, so that a path prefers many short steps to one leap."""
        links: list[list[tuple[int, float]]] = [[] for _ in self.graph.rows]
        for (a, b), cost in zip(self.pairs.tolist(), (self.lengths**2).tolist(), strict=True):
            links[a].append((b, cost))
            links[b].append((a, cost))
        return links


class _Border:
    """Two clusters, and the places of the edges between them, densest first."""

    def __init__(self, separation: Separation, labels: Ints, edges: Ints) -> None:
        self._separation, self._graph = separation, separation.graph
        self._labels, self._edges = labels, edges
        self._contacts, self._untried = list[float](), separation.pairs[edges]

    @lazy
    def _members(self) -> list[Ints]:
        ends = np.sort(self._labels[self._separation.pairs[self._edges[0]]])
        return [np.flatnonzero(self._labels == cluster) for cluster in ends]

    @lazy
    def axis(self) -> float:
        """The valley along the line that best parts two solid clusters.

        It pools all their rows, so it sees shallow valleys, and works with many columns.
        """
        return max(self._on_axis)

    @lazy
    def _on_axis(self) -> tuple[float, float]:
        """Chance makes one empty stretch more easily than a valley, so that counts for half."""
        low, high = _projections(*(self._graph.rows[members] for members in self._members))
        width, k = self._graph.rows.shape[1], int(self._labels.max()) + 1
        apart = (high.mean() - low.mean()) / (low.std() + high.std() + 1e-300)
        if width > _FEW_COLUMNS and k > 2 and apart < _apart_by_chance(min(k, width + 1)):
            return 0.0, 0.0
        return valley_evidence(low, high, 0.15), empty_stretch_evidence(low, high) / 2

    @lazy
    def is_straight(self) -> bool:
        """The halves of an arc show a valley along an axis too, as its shadow is darkest at the
        ends. So the clusters must be solid, and near neighbours must see much of that valley."""
        clusters = _in_few_columns(*(self._graph.rows[m[:_FACING_ROWS]] for m in self._members))
        if any(map(_is_hollow, clusters)):
            return False
        return _facing(*clusters) > min(self._on_axis[0] / 2, _AMPLE_EVIDENCE)

    @lazy
    def peak(self) -> float:
        """How many times denser the lower of the two peaks is than the densest pass between."""
        pairs, lengths = self._separation.pairs[self._edges], self._separation.lengths[self._edges]
        radius = self._graph.mutual_reachability(pairs, lengths, MOST_NEIGHBOURS).min()
        clusters = (self._graph.rows[members] for members in self._members)
        within = (coordinate_matrix(rows[:_PROBE_ROWS], rows, ROOT) <= radius for rows in clusters)
        peaks = [np.quantile(near.sum(axis=1) - 1, 0.9) for near in within]
        return float(min(peaks)) / MOST_NEIGHBOURS

    def parted_at_contacts(self, limit: float) -> bool:
        """Whether there is a valley at each place where the clusters, of any shape, come close."""
        while min(self._contacts, default=np.inf) > limit:
            if not len(self._untried) or len(self._contacts) == _CONTACTS:
                return True
            one, other = (self._patch(row) for row in self._untried[0].tolist())
            rows = self._graph.rows
            self._contacts += [max(_facing(rows[one[:n]], rows[other[:n]]) for n in _PATCH_ROWS)]
            covered = np.isin(self._untried, one[:_CONTACT_ROWS] + other[:_CONTACT_ROWS])
            self._untried = self._untried[~covered.any(axis=1)]
        return False

    def _patch(self, start: int) -> list[int]:
        """The rows nearest to `start` by paths within its cluster: not a spiral's next turn."""
        inside = (self._labels == self._labels[start]).tobytes()  # quicker to index than an array
        costs, queue, reached = {start: 0.0}, [(0.0, start)], list[int]()
        while queue and len(reached) < _PATCH_ROWS[-1]:
            cost, row = heapq.heappop(queue)
            if cost == costs[row]:
                reached.append(row)
                for other, step in self._separation.links[row]:
                    if inside[other] and cost + step < costs.get(other, math.inf):
                        costs[other] = cost + step
                        heapq.heappush(queue, (cost + step, other))
        return reached


def _apart_by_chance(k: int) -> float:
    """A little more than the distance of two of k cells of one Gaussian, over their deviations.

    With room for k centres at equal distances, other cells take rows from near the border of any
    two, which leaves a valley. A row's lead in its own cell is then the greatest of k normal draws.
    """
    greatest = NormalDist().inv_cdf((k - 0.375) / (k + 0.25))
    return greatest * k / (k - 1) / 1.08 + 0.35


def _facing(one: Floats, other: Floats) -> float:
    """The valley when rows are lined up by how much nearer they are to one group than the other."""
    count = min(_FEWEST_ROWS, len(one) - 1, len(other) - 1)
    if count < 1:
        return 0.0
    rows = np.concatenate([one, other])
    distances = coordinate_matrix(rows, rows, ROOT)
    np.fill_diagonal(distances, np.inf)
    to_one, to_other = (
        np.partition(side, count - 1)[:, :count].mean(axis=1)
        for side in np.split(distances, [len(one)], axis=1)
    )
    low, high = np.split(to_one - to_other, [len(one)])
    return valley_evidence(low, high, 0.1)


def _is_hollow(rows: Floats) -> bool:
    """Whether it is emptier halfway between a cluster's rows than at the rows themselves."""
    probes, count = rows[:_PROBE_ROWS], min(_HOLLOW_NEIGHBOURS, len(rows) - 1)

    def emptiness(places: Floats, rank: int) -> float:
        radii = np.partition(coordinate_matrix(places, rows, ROOT), rank)[:, rank]
        return float(np.log(radii + 1e-12).mean())

    halfway = (probes + np.roll(probes, 1, axis=0)) / 2
    return emptiness(halfway, count - 1) > emptiness(probes, count)  # a row is its own nearest


def _in_few_columns(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Along the axis between two clusters and the widest across it. More would blur the shape."""
    if one.shape[1] <= _FEW_COLUMNS:
        return one, other
    axis, rows = _direction(one, other), np.concatenate([one, other])
    across = rows - np.outer(rows @ axis, axis)
    widest = np.linalg.eigh(np.cov(across, rowvar=False))[1][:, 1 - _FEW_COLUMNS :]
    view = np.column_stack([axis, widest])
    return one @ view, other @ view


def _projections(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """With many columns, a direction fitted to the very rows that it projects would invent a
    valley. So each half of the rows is projected on the other half's direction."""
    if one.shape[1] <= _FEW_COLUMNS:
        direction = _direction(one, other)
        return one @ direction, other @ direction
    middle = (one.mean(axis=0) + other.mean(axis=0)) / 2
    directions = [_direction(one[half::2], other[half::2]) for half in (1, 0)]
    low, high = (
        np.concatenate([(rows[half::2] - middle) @ directions[half] for half in (0, 1)])
        for rows in (one, other)
    )
    return low, high


def _direction(one: Floats, other: Floats) -> Floats:
    """Fisher's discriminant, drawn towards the line between the means when rows are few."""
    direction: Floats = other.mean(axis=0) - one.mean(axis=0)
    if len(direction) <= _COLUMNS_WITH_COVARIANCE:
        offsets = [rows - rows.mean(axis=0) for rows in (one, other)]
        spread = sum(rows.T @ rows / len(rows) for rows in offsets)
        ridge = np.trace(spread) / (len(one) + len(other)) + 1e-24
        direction = np.linalg.solve(spread + ridge * np.eye(len(direction)), direction)
    return direction / (np.linalg.norm(direction) or 1.0)


def valley_evidence(low: Floats, high: Floats, narrowest: float) -> float:
    """The most evidence over windows between the two groups' medians, down to the share
    `narrowest` of the way. Flanks are as wide as the valley, and a value on the other group's
    side counts as lying in the valley."""
    from scipy.special import xlogy

    low, high = np.sort(low), np.sort(high)
    first, last = float(low[len(low) // 2]), float(high[len(high) // 2])
    if last <= first:
        return 0.0
    places, fractions = _windows(narrowest)
    widths = (last - first) / fractions
    starts = first + (last - first - widths) * places
    valley = len(low) - low.searchsorted(starts, "right") + high.searchsorted(starts + widths)
    offsets = _FLANK_OFFSETS[:, None] * widths
    ends, beginnings = starts - offsets, starts + widths + offsets
    flank = np.minimum(
        (low.searchsorted(ends, "right") - low.searchsorted(ends - widths)).max(axis=0),
        (high.searchsorted(beginnings + widths) - high.searchsorted(beginnings)).max(axis=0),
    )
    both = flank + valley
    evidence = xlogy(flank, flank) + xlogy(valley, valley) - xlogy(both, both / 2)
    return float(evidence[flank > valley].max(initial=0.0))


@functools.cache
def _windows(narrowest: float) -> Floats:
    """Two rows: where each window lies, from 0 to 1, and how many of it would fill the way."""
    windows = []
    for step in range(int(-math.log(narrowest) / math.log(_SHRINK)) + 1):
        count = min(_MOST_PLACES, 1 + int(4 * (_SHRINK**step - 1)))
        windows += [(place, _SHRINK**step) for place in np.linspace(0, 1, count)]
    return np.array(windows).T


def empty_stretch_evidence(low: Floats, high: Floats) -> float:
    """The evidence in an empty stretch between the groups, with each whole group as a flank.

    It grows with the stretch, so it can tell apart groups that have only a few values each.
    """
    stretch = float(high.min() - low.max())
    if stretch <= 0:
        return 0.0
    extents = [max(float(np.ptp(group)), 1e-9 * stretch) for group in (low, high)]
    return min(
        (len(group) - 2) * math.log1p(stretch / extent)
        for group, extent in zip((low, high), extents, strict=True)
    )
