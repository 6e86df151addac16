"""Where each cluster lies, under any metric: a few landmarks for each, and how far it reaches."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.data.variables import MOST_UNNAMED
from clustergauge.explaining.sample import N_FOLDS, Sample, folds_of, members_of
from clustergauge.models.model import cluster_means
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.distances.metric import Block, Distance

_MOST_MEMBERS = 400
# Means of parts of a cluster follow its shape, if it is bent.
_MOST_PARTS, _ROWS_PER_PART, _LEAST_OF_A_PART, _ROUNDS = 10, 20, 5, 3
_MOST_ROWS_KEPT, _MOST_ROWS_IN_ALL = 40, 1000
# A row this many times as far out as the median one helps to place no landmark.
_STRAY = 4
# A small cluster's radius is drawn towards that of all, as if by so many rows.
_PRIOR_ROWS = 5
_USUAL_SHARE, _LEAST_USUAL_SHARE, _FENCE = 0.99, 0.95, 4
_CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Each has a cluster in `codes`, which are sorted, and stands for `counts` rows.

    They are `points`: means where those suit the metric, and otherwise rows. Where rows are known
    only by their distances, or by similarities up to `top`, they are `columns` of those.
    """

    distance: Distance
    points: Floats | Sparse | None
    columns: Ints | None
    top: float | None
    codes: Ints
    counts: Ints

    @classmethod
    def fit(cls, sample: Sample, codes: Ints, k: int) -> "Landmarks":
        """From the sample's rows whose code is not negative."""
        members = [own[:_MOST_MEMBERS] for own in members_of(codes, k)]
        if sample.distance.form is None:
            most = max(N_FOLDS, min(_MOST_ROWS_KEPT, _MOST_ROWS_IN_ALL // k))
            rows = np.concatenate(
                [_central_rows(sample, own[: 2 * most])[:most] for own in members]
            )
            return cls._of_rows(sample, rows, codes[rows])
        rows = np.concatenate(members)
        values = sample.distance.coordinates(sample.values[rows])
        parts, n_parts = np.full(len(rows), -1), 0
        for own in members_of(codes[rows], k):
            if len(own):
                found = _parts(values[own]) if isinstance(values, np.ndarray) else 0 * own
                parts[own] = np.where(found < 0, -1, n_parts + found)
                n_parts += found.max() + 1
        kept = np.flatnonzero(parts >= 0)
        firsts = kept[np.unique(parts[kept], return_index=True)[1]]
        means = cluster_means(values[kept], parts[kept], sparse=True)
        if not sample.distance.on_unit_rows:
            means = means / sample.distance.scale
        elif isinstance(means, np.ndarray):  # opposite rows have a mean without a direction
            means = np.where(means.any(axis=1, keepdims=True), means, values[firsts])
        counts = np.bincount(parts[kept])
        return cls(sample.distance, means, None, None, codes[rows[firsts]], counts)

    @classmethod
    def _of_rows(cls, sample: Sample, rows: Ints, codes: Ints) -> "Landmarks":
        ones = np.ones(len(rows), np.int64)
        if sample.has_coordinates:
            return cls(sample.distance, sample.values[rows], None, None, codes, ones)
        return cls(sample.distance, None, sample.rows[rows], sample.top, codes, ones)

    def of_cluster(self, code: int) -> "Landmarks":
        own = slice(*np.searchsorted(self.codes, [code, code + 1]))
        points = None if self.points is None else self.points[own]
        columns = None if self.columns is None else self.columns[own]
        return Landmarks(
            self.distance, points, columns, self.top, self.codes[own], self.counts[own]
        )

    def distances(self, rows: Floats | Sparse) -> Floats:
        """A line for each landmark, and a column for each row."""
        if self.points is None:
            given: Any = rows[:, self.columns].T
            return np.asarray(given if self.top is None else self.top - given.toarray())
        n, count = rows.shape[0], len(self.codes)
        sources, queries = Block(n + np.arange(count), self.points), Block(np.arange(n), rows)
        found = self.distance.matrix(sources, queries)
        return np.sqrt(found, out=found) if self.distance.form == SQUARED else found

    def to_cluster(self, distances: Floats) -> Floats:
        """From those to one cluster's landmarks: the least, or among rows, which lie at random,
        the mean of the least quarter."""
        if self.distance.form is not None:
            return np.asarray(distances.min(axis=0))
        return np.asarray(np.sort(distances, axis=0)[: len(distances) // 4 + 1].mean(axis=0))

    def to_clusters(self, rows: Floats | Sparse, k: int) -> Floats:
        """A line for each cluster: the distance to it, or infinity if it has no landmark."""
        present, starts = np.unique(self.codes, return_index=True)
        nearest = np.full((k, rows.shape[0]), np.inf)
        step = max(1, _CELLS_AT_ONCE // max(len(self.codes), 1))
        for at in range(0, rows.shape[0] if len(present) else 0, step):
            found = self.distances(rows[at : at + step])
            for code, own in zip(present, np.split(found, starts[1:]), strict=True):
                nearest[code, at : at + step] = self.to_cluster(own)
        return nearest


@dataclass(frozen=True, eq=False)
class Reach:
    """A row fits a cluster if it lies within that cluster's entry of `limits`."""

    landmarks: Landmarks
    limits: Floats

    @classmethod
    def fit(cls, sample: Sample, codes: Ints, distances: Floats) -> "Reach":
        """`distances` are `held_out_distances`, so about 1 in 100 fresh rows will fit nowhere."""
        k, rows = len(distances), np.flatnonzero(codes >= 0)
        own = distances[codes[rows], rows]
        rows, own = rows[np.isfinite(own)], own[np.isfinite(own)]
        overall = _typical(own)
        radii = np.array(
            [
                (len(at) * _typical(own[at]) + _PRIOR_ROWS * overall) / (len(at) + _PRIOR_ROWS)
                for at in members_of(codes[rows], k)
            ]
        )
        # Where every cluster is one repeated row, any other row is unusual.
        apart = distances[np.isfinite(distances) & (distances > 0)] if not overall else own[:0]
        radii = np.maximum(radii, 1e-6 * apart.max(initial=0) or np.finfo(float).tiny ** 0.25)
        ratios = (distances[:, rows] / radii[:, None]).min(axis=0) if len(rows) else np.ones(1)
        low, high, least, usual = np.quantile(
            ratios, [0.25, 0.75, _LEAST_USUAL_SHARE, _USUAL_SHARE]
        )
        # Many far rows among the old must not make far rows usual.
        limit = max(1, least, min(usual, high + _FENCE * (high - low)))
        return cls(Landmarks.fit(sample, codes, k), radii * limit * (1 + 1e-6))

    def remoteness(self, distances: Floats) -> Floats:
        """From `to_clusters`. It is above 1 for a row that fits no cluster."""
        return np.asarray((distances / self.limits[:, None]).min(axis=0))


def held_out_distances(sample: Sample, codes: Ints, k: int) -> Floats:
    """As `to_clusters`, for each sampled row by landmarks that were placed without it."""
    distances, folds = np.full((k, sample.n), np.inf), folds_of(codes)
    for fold in np.unique(folds):
        is_held = folds == fold
        if (codes[~is_held] >= 0).any():
            landmarks = Landmarks.fit(sample, np.where(is_held, -1, codes), k)
            distances[:, is_held] = landmarks.to_clusters(sample.values[np.flatnonzero(is_held)], k)
    return distances


def _typical(distances: Floats) -> float:
    if not len(distances):
        return 0.0
    return float(np.median(distances) or distances.mean())


def _central_rows(sample: Sample, rows: Ints) -> Ints:
    """Without those that lie far from the rest."""
    if len(rows) < _LEAST_OF_A_PART:
        return rows
    among = Landmarks._of_rows(sample, rows, 0 * rows).distances(sample.values[rows])
    far = np.median(among, axis=0)
    return rows[far <= (_STRAY * np.median(far) or np.inf)]


def _parts(rows: Floats) -> Ints:
    """A rough k-means of one cluster's rows, which come in random order. Strays get -1."""
    if len(rows) < _LEAST_OF_A_PART:
        return np.zeros(len(rows), np.intp)
    rows = rows - rows.mean(axis=0)
    lengths = np.linalg.norm(rows, axis=1)
    is_near = lengths <= (_STRAY * np.median(lengths) or np.inf)
    rows, parts = rows[is_near], np.where(is_near, 0, -1)
    # Among many columns, parts of a cluster would be parts of its noise.
    count = min(_MOST_PARTS, len(rows) // _ROWS_PER_PART) if rows.shape[1] <= MOST_UNNAMED else 1
    if count < 2:
        return parts
    centres = rows[:count]
    for _ in range(_ROUNDS):
        found = (rows @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
        is_member = found == np.arange(len(centres))[:, None]
        sizes = is_member.sum(axis=1)
        is_kept = sizes >= _LEAST_OF_A_PART
        centres = is_member[is_kept] @ rows / sizes[is_kept, None]
    parts[is_near] = np.where(is_kept[found], np.cumsum(is_kept)[found] - 1, -1)
    return parts
