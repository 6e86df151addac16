"""The bounded sample from which rules, landmarks and a model's baseline are learned."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.metrics import Metric
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import given_distances
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances.metric import Distance

N_FOLDS = 5

_MOST_ROWS, _FEWEST_ROWS, _MOST_VALUES = 20_000, 2000, 1 << 22
_LEAST_OF_A_CLUSTER, _MOST_ADDED = 60, 10_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Some `rows` of those in use, in random order. Those that are not `is_drawn` evenly were added
    for rare clusters.

    `values` has them in the form that a model takes: coordinates, or else distances to every row,
    or in a graph similarities, of which `top` is the largest. Dense rows have `features` too, and
    `incomplete` holds a like share of those that were dropped for their empty cells.
    """

    rows: Ints
    is_drawn: Bools
    values: Floats | Sparse
    distance: Distance
    top: float | None
    features: Floats | None
    incomplete: Floats | None

    @classmethod
    def of(cls, dataset: Dataset, partition: Partition, random_state: int) -> "Sample":
        rng, n = np.random.default_rng(random_state), dataset.n
        width = dataset.vectors.values_per_row if dataset.has_coordinates else n
        size = min(n, int(np.clip(_MOST_VALUES // width, _FEWEST_ROWS, _MOST_ROWS)))
        drawn = rng.choice(n, size, replace=False)
        rows = np.concatenate([drawn, _rare_rows(partition.codes, partition.k, drawn, rng)])
        features = incomplete = None
        if dataset.features is not None and dataset.transform is not None:
            dropped = _dropped_rows(dataset)
            dropped = rng.choice(dropped, min(size, round(len(dropped) * size / n)), replace=False)
            read = dataset.features.rows(np.concatenate([dataset.read_rows(rows), dropped]))
            features, incomplete = read[: len(rows)], read[len(rows) :]
            values = dataset.transform.coordinates(features)
        else:
            values = model_input(dataset, rows)
        distance, top = Distance(Metric("precomputed")), None
        if dataset.documents is not None and dataset.is_graph:
            top = float(dataset.documents.right.max())
        else:
            distance = Distance.of(dataset.vectors)
        return cls(rows, np.arange(len(rows)) < size, values, distance, top, features, incomplete)

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def has_coordinates(self) -> bool:
        return self.distance.metric.name != "precomputed"


def model_input(dataset: Dataset, rows: Ints) -> Floats | Sparse:
    """Rows in use, in the form that a model takes."""
    if dataset.documents is not None and dataset.is_graph:
        return dataset.documents.right[rows]
    points = dataset.vectors
    if points.has_coordinates:
        return points.rows(rows)
    return given_distances(points.values, rows, np.arange(points.n))


def model_pieces(dataset: Dataset) -> Iterator[tuple[slice, Floats | Sparse]]:
    """As `model_input`, for all rows in pieces that suit one task each."""
    if dataset.has_coordinates:
        points = dataset.vectors
        yield from points.pieces(_MOST_VALUES // points.values_per_row)
        return
    step = max(1, _MOST_VALUES // 4 // dataset.n)
    for start in range(0, dataset.n, step):
        rows = np.arange(start, min(start + step, dataset.n))
        yield slice(start, start + len(rows)), model_input(dataset, rows)


def runner_of_pieces(dataset: Dataset, threads: Runner) -> Runner:
    """Where a pass over `model_pieces` runs: chunks are met where they lie."""
    return (dataset.has_coordinates and dataset.vectors.runner) or threads


def cluster_codes(partition: Partition, codes: Ints, *, noise: int = LEFT_OUT) -> Ints:
    """A partition's codes as places among its clusters, with this code for `noise`."""
    if partition.noise is None:
        return codes
    return np.where(codes == partition.noise, noise, codes - (codes > partition.noise))


def places_in_cluster(codes: Ints) -> Ints:
    """For each row, how many earlier ones have its code."""
    order, places = np.argsort(codes, kind="stable"), np.empty(len(codes), np.intp)
    places[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return places


def folds_of(codes: Ints) -> Ints:
    """Each cluster is spread evenly over the folds."""
    return np.asarray((places_in_cluster(codes) + codes) % N_FOLDS)


def members_of(codes: Ints, k: int) -> list[Ints]:
    """Each cluster's rows, in order."""
    order = np.argsort(codes.astype(np.int16) if k < 2**15 else codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(k + 1))
    return [order[starts[code] : starts[code + 1]] for code in range(k)]


def _rare_rows(codes: Ints, k: int, drawn: Ints, rng: np.random.Generator) -> Ints:
    least = max(N_FOLDS, min(_LEAST_OF_A_CLUSTER, _MOST_ADDED // k))
    wanted = least - np.bincount(codes[drawn] + 1, minlength=k + 1)
    wanted[0] = 0  # rows without a label
    if len(drawn) == len(codes) or wanted.max() <= 0:
        return drawn[:0]
    is_open = np.roll(wanted > 0, -1)[codes]
    is_open[drawn] = False
    rows = rng.permutation(np.flatnonzero(is_open))
    return np.asarray(rows[places_in_cluster(codes[rows]) < wanted[codes[rows] + 1]])


def _dropped_rows(dataset: Dataset) -> Ints:
    assert dataset.features is not None
    if dataset.features.n == dataset.n:
        return np.empty(0, np.intp)
    return np.delete(np.arange(dataset.features.n), dataset.read_rows(np.arange(dataset.n)))
