"""Would the same clusters come out of other rows? Each resample splits the rows into halves."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.errors import InputError, Notes
from clustergauge.measures.pair_counting import adjusted_rand
from clustergauge.models import cluto
from clustergauge.models.centres import means_of, nearest_centre
from clustergauge.rules import resampled
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner
from clustergauge.selection.algorithms import Algorithm
from clustergauge.selection.search import Judge
from clustergauge.selection.subject import Subject
from clustergauge.tallies.distances.metric import Distance, block_of, nearest_queries
from clustergauge.tallies.external.contingency import contingency_of

_MOST_ROWS = 5000
_FEWEST_ROWS = 8
_BY_CENTROID = ("kmeans", "ward", *cluto.METHODS)
# Each half is compared with the halves of this many earlier splits.
_SPLITS_COMPARED = 3
_ALONE = Runner()


@dataclass(frozen=True)
class Stability:
    """`jaccard` has a value for each cluster of the chosen partition, noise aside."""

    jaccard: Floats
    rules: dict[str, RuleChoice]


@dataclass(frozen=True)
class _Half:
    """Some rows, and their partition at each k."""

    rows: Ints
    by_k: Mapping[int, Partition]


def measure_stability(
    judge: Judge,
    algorithm: Algorithm,
    ks: Sequence[int],
    chosen: Partition,
    n_resamples: int,
    random_state: int,
) -> Stability:
    subject, rng = judge.subject, np.random.default_rng(random_state)
    if subject.is_graph:
        raise InputError("Stability needs vectors or distances, but X is a graph. Leave it out.")
    if subject.n < _FEWEST_ROWS:
        raise InputError(f"Stability needs {_FEWEST_ROWS} rows or more, as it halves them.")
    if subject.n > _MOST_ROWS:
        judge.notes.add(f"Each resample for stability drew {_MOST_ROWS:,} of the rows.")
    pool = rng.choice(subject.n, min(subject.n, _MOST_ROWS), replace=False)
    clusters = chosen.with_noise("drop")
    splits: list[list[_Half]] = []
    overlaps, agreement, strength = [], defaultdict(list), defaultdict(list)
    with Progress("Resampling", n_resamples) as progress:
        for _ in range(n_resamples):
            sides = np.array_split(rng.permutation(pool), 2)
            halves = [_clustered(judge, algorithm, ks, np.sort(rows)) for rows in sides]
            for half, other in (halves, halves[::-1]):
                if clusters.k in half.by_k:
                    overlaps.append(_best_overlaps(clusters, half.rows, half.by_k[clusters.k]))
                predict = _predictor(subject, other.rows, half.rows, algorithm.name)
                for k in half.by_k.keys() & other.by_k.keys():
                    strength[k].append(_kept_together(half.by_k[k], predict(other.by_k[k])))
            for earlier in splits[-_SPLITS_COMPARED:]:
                for one, another in zip(halves, earlier, strict=True):
                    for k, value in _agreement(one, another).items():
                        agreement[k].append(value)
            splits.append(halves)
            progress.advance()
    # A half in which the algorithm could not make k clusters has recovered none of them.
    seen = np.isfinite(overlaps).reshape(-1, clusters.k).sum(0) + 2 * n_resamples - len(overlaps)
    totals = np.nansum(np.reshape(overlaps, (-1, clusters.k)), axis=0)
    rules = [
        resampled.stability(_means(agreement)),
        resampled.prediction_strength(_means(strength)),
    ]
    return Stability(totals / np.where(seen, seen, np.nan), {rule.name: rule for rule in rules})


def _clustered(judge: Judge, algorithm: Algorithm, ks: Sequence[int], rows: Ints) -> _Half:
    part = judge.subject.take(rows)
    most = min(part.count_distinct(max(ks)), part.n - 1)
    within = [k for k in ks if k <= most]
    drawn = replace(judge, subject=part, notes=Notes()).draw(algorithm, within) if within else []
    return _Half(rows, {one.k: one.partition for one in drawn if one.k})


def _best_overlaps(clusters: Partition, rows: Ints, found: Partition) -> Floats:
    """Each cluster's best Jaccard index with a cluster of the half; NaN if it has no row there."""
    own = np.bincount(clusters.codes[rows] + 1, minlength=clusters.k + 1)[1:]
    found = found.with_noise("drop")
    table = contingency_of(replace(clusters, codes=clusters.codes[rows]), found, _ALONE)
    cluster, match = table.cluster_codes[table.rows], table.class_codes[table.columns]
    best = np.where(own > 0, 0.0, np.nan)
    np.maximum.at(best, cluster, table.counts / (own[cluster] + found.sizes[match] - table.counts))
    return best


def _agreement(one: _Half, other: _Half) -> Curve:
    _, here, there = np.intersect1d(one.rows, other.rows, return_indices=True)
    return {
        k: adjusted_rand(contingency_of(one.by_k[k].take(here), other.by_k[k].take(there), _ALONE))
        for k in one.by_k.keys() & other.by_k.keys()
        if k > 1 and len(here) > 1
    }


def _predictor(
    subject: Subject, known: Ints, new: Ints, algorithm: str
) -> Callable[[Partition], Ints]:
    """Labels the `new` rows from a partition of the `known` ones: by the nearest centroid for
    algorithms that are built on centroids, and otherwise by the nearest row."""
    points = subject.points
    distance = Distance.of(points)
    if algorithm in _BY_CENTROID:
        fitted, asked = (distance.coordinates(points.rows(rows)) for rows in (known, new))
        if isinstance(fitted, np.ndarray):  # far from zero, products would cancel
            fitted, asked = fitted - fitted[0], asked - fitted[0]
        return lambda partition: nearest_centre(asked, means_of(fitted, partition.codes))
    nearest = nearest_queries(distance.strips(block_of(points, new), block_of(points, known)))
    return lambda partition: partition.codes[nearest]


def _kept_together(own: Partition, predicted: Ints) -> float:
    """The least share, over the clusters, of a cluster's pairs that the prediction keeps."""
    own = own.with_noise("drop")
    guessed = Partition.from_codes(predicted, np.arange(predicted.max() + 1))
    table = contingency_of(own, guessed, _ALONE)
    kept = np.bincount(table.rows, table.counts * (table.counts - 1))
    pairs = table.cluster_sizes * (table.cluster_sizes - 1)
    return float((kept[pairs > 0] / pairs[pairs > 0]).min(initial=1.0))


def _means(values: Mapping[int, list[float]]) -> Curve:
    return {k: float(np.mean(values[k])) for k in sorted(values)}
