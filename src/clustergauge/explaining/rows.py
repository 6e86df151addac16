"""Typical rows, border rows and outliers; each cluster's neighbour; and pairs with no gap."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.explaining.landmarks import Reach
from clustergauge.explaining.sample import (
    Sample,
    cluster_codes,
    members_of,
    model_pieces,
    runner_of_pieces,
)
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.threads import Runner

MOST_LISTED = 5

_MOST_NEIGHBOURS_TRIED, _FEWEST_FOR_A_VALLEY = 3, 8
# Two clusters are one heap if rows lie this densely between them, against the sparser of the two.
_NO_VALLEY = 0.85


class Listed(NamedTuple):
    """Rows in use, with the figure that ranks them. A border row has a `neighbour`."""

    rows: Ints
    values: Floats
    neighbours: Ints | None = None


@dataclass(frozen=True, eq=False)
class Standing:
    """By cluster. `nearest` is -1 where there is no other."""

    typical: list[Listed]
    border: list[Listed]
    outliers: list[Listed]
    n_outliers: Ints
    nearest: Ints
    mergeable: list[tuple[int, int]]


def standing_of(
    dataset: Dataset,
    partition: Partition,
    sample: Sample,
    reach: Reach,
    distances: Floats,
    threads: Runner,
) -> Standing:
    """Outliers are sought among all rows, and the rest in the sample, whose held-out `distances`
    to the clusters are given."""
    codes, k = cluster_codes(partition, partition.codes[sample.rows]), partition.n_clusters
    members = members_of(codes, k)
    typical, border, ranked = [], [], []
    for code, own in enumerate(members):
        landmarks = reach.landmarks.of_cluster(code)
        spread = landmarks.counts @ landmarks.distances(sample.values[own]) / landmarks.counts.sum()
        typical.append(_least(sample.rows[own], spread / reach.limits[code]))
        others = distances[:, own]
        inside, others[code] = others[code].copy(), np.inf
        border.append(_border(sample.rows[own], inside, others, reach.limits[code]))
        means = np.median(others, axis=1)
        ranked.append([at for at in np.argsort(means, kind="stable") if np.isfinite(means[at])])
    pairs = {
        (min(code, int(other)), max(code, int(other)))
        for code, order in enumerate(ranked)
        for other in order[:_MOST_NEIGHBOURS_TRIED]
    }
    mergeable = [pair for pair in sorted(pairs) if _are_one_heap(sample, distances, members, pair)]
    nearest = np.array([order[0] if order else -1 for order in ranked])
    return Standing(
        typical, border, *_outliers(dataset, partition, reach, threads), nearest, mergeable
    )


def _least(rows: Ints, values: Floats) -> Listed:
    """Of equals the earlier row, so that the order of the sample does not show."""
    order = np.lexsort((rows, values))[:MOST_LISTED]
    return Listed(rows[order], values[order])


def _border(rows: Ints, inside: Floats, others: Floats, limit: float) -> Listed:
    """By how much nearer a row is to its own cluster than to the next, as in the silhouette. A
    far-off row is near no border, though it is about as far from both."""
    outside = others.min(axis=0)
    is_near = np.isfinite(outside) & np.isfinite(inside) & (np.minimum(inside, outside) <= limit)
    places = np.flatnonzero(is_near)
    a, b = inside[places], outside[places]
    margins = np.divide(b - a, np.maximum(a, b), out=np.zeros(len(a)), where=np.maximum(a, b) > 0)
    chosen, margins, _ = _least(places, margins)
    return Listed(rows[chosen], margins, others[:, chosen].argmin(axis=0))


def _are_one_heap(
    sample: Sample, distances: Floats, members: list[Ints], pair: tuple[int, int]
) -> bool:
    """Whether there is no valley between two clusters, neither on the straight way from one to the
    other nor, as bent ones need, on the way between their nearest landmarks."""
    sides = [members[code] for code in pair]
    if min(map(len, sides)) < _FEWEST_FOR_A_VALLEY:
        return False
    margins = [distances[pair[0], own] - distances[pair[1], own] for own in sides]
    if not isinstance(sample.values, np.ndarray) or sample.distance.form is None:
        return _density_between(*margins) >= _NO_VALLEY
    if _density_between(*margins) < _NO_VALLEY / 2:
        return False
    # Half of the rows give the direction, or in many columns any two groups would look apart.
    rows = [sample.distance.coordinates(sample.values[own]) for own in sides]
    along = [np.empty(len(own)) for own in rows]
    for half in (0, 1):
        start, end = (own[half::2].mean(axis=0) for own in rows)
        direction = (end - start) / (np.linalg.norm(end - start) or 1)
        for own, places in zip(rows, along, strict=True):
            places[1 - half :: 2] = (own[1 - half :: 2] - (start + end) / 2) @ direction
    return _density_between(*along) >= _NO_VALLEY


def _density_between(lower: Floats, upper: Floats) -> float:
    """The least density between two groups' medians, as a share of the lower one at a median."""
    start, end = (np.quantile(side, 0.5, method="lower") for side in (lower, upper))
    both = np.concatenate([lower, upper])
    if not start < end:
        return 1.0
    offsets = (both[:, None] - np.linspace(start, end, 7)) / ((end - start) / 6)
    densities = np.exp(-np.square(offsets) / 2).sum(axis=0)
    return float(densities[1:-1].min() / min(densities[0], densities[-1]))


def _outliers(
    dataset: Dataset, partition: Partition, reach: Reach, threads: Runner
) -> tuple[list[Listed], Ints]:
    runner = runner_of_pieces(dataset, threads)
    items = (
        (span.start, values, cluster_codes(partition, partition.codes[span]))
        for span, values in model_pieces(dataset)
    )
    parts = list(runner.map(partial(_outliers_in, reach), items, "Seeking outliers"))
    listed = []
    for own in zip(*(found for found, _ in parts), strict=True):
        rows, values = (np.concatenate([one[side] for one in own]) for side in (0, 1))
        rows, values, _ = _least(rows, values)
        listed.append(Listed(rows, -values))
    return listed, np.sum([counts for _, counts in parts], axis=0)


def _outliers_in(reach: Reach, item: tuple[int, Floats | Sparse, Ints]) -> tuple[list[Any], Ints]:
    """The rows beyond their own cluster's limit: the furthest of each, and their number."""
    start, values, codes = item
    found, counts = [], []
    for code, own in enumerate(members_of(codes, len(reach.limits))):
        far: Floats = np.empty(0)
        if len(own):
            landmarks = reach.landmarks.of_cluster(code)
            far = landmarks.to_cluster(landmarks.distances(values[own]))
        is_out = far > reach.limits[code]
        found.append(_least(start + own[is_out], -far[is_out] / reach.limits[code]))
        counts.append(is_out.sum())
    return found, np.array(counts)
