"""Would the same clusters come out of other rows? Each resample splits the rows into halves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.data.rows import given_distances
from clustergauge.errors import InputError
from clustergauge.measures.pair_counting import adjusted_rand
from clustergauge.models.family import Clustering, View
from clustergauge.models.model import predict_each
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.panel import resampling_rules
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.sweeps import without_advice
from clustergauge.tallies.contingency import contingency_of

# Hennig's bounds for a cluster that is recovered, and for one that is dissolved.
STABLE, DISSOLVED = 0.75, 0.5

_MOST_ROWS = 5000
_FEWEST_ROWS = 8
# Each half is compared with the halves of this many earlier splits.
_SPLITS_COMPARED = 3
_ALONE = Runner()


@dataclass(frozen=True)
class _Half:
    """Some rows, and their clustering at each k."""

    rows: Ints
    by_k: Mapping[int, Clustering]


def measure_stability(
    chosen: Clustering, partition: Partition, evidence: Evidence
) -> tuple[Floats, dict[str, RuleChoice]]:
    """The mean Jaccard overlap of each cluster of `partition`, noise aside, and two rules for k.

    The halves are of the view that `chosen` was made from, and its family clusters them.
    """
    data, n_resamples = chosen.view.data, evidence.options.n_resamples
    assert n_resamples is not None
    if data.is_graph and chosen.family.takes != "distances":
        raise InputError(
            f"Stability of {chosen.algorithm} needs vectors, but X is a graph. Leave it out, or "
            "use an algorithm that takes distances, such as kmedoids or average."
        )
    if data.n < _FEWEST_ROWS:
        raise InputError(f"Stability needs {_FEWEST_ROWS} rows or more, as it halves them.")
    if data.n > _MOST_ROWS:
        evidence.notes.add(f"Each resample for stability drew {_MOST_ROWS:,} of the rows.")
    rng = np.random.default_rng(evidence.options.random_state)
    pool = rng.choice(data.n, min(data.n, _MOST_ROWS), replace=False)
    clusters = partition.with_noise("drop")
    splits: list[list[_Half]] = []
    overlaps, agreement, strength = [], defaultdict(list), defaultdict(list)
    with Progress("Resampling", n_resamples) as progress:
        for _ in range(n_resamples):
            sides = np.array_split(rng.permutation(pool), 2)
            halves = [_clustered(chosen, evidence.ks, np.sort(rows)) for rows in sides]
            for half, other in (halves, halves[::-1]):
                if clusters.k in half.by_k:
                    found = half.by_k[clusters.k].partition
                    overlaps.append(_best_overlaps(clusters, half.rows, found))
                for k, value in _prediction_strength(data, half, other).items():
                    strength[k].append(value)
            for earlier in splits:
                for one, another in zip(halves, earlier, strict=True):
                    for k, value in _agreement(one, another).items():
                        agreement[k].append(value)
            splits = [*splits, halves][-_SPLITS_COMPARED:]
            progress.advance()
    # A half in which the algorithm could not make k clusters has recovered none of them.
    seen = np.isfinite(overlaps).reshape(-1, clusters.k).sum(0) + 2 * n_resamples - len(overlaps)
    totals = np.nansum(np.reshape(overlaps, (-1, clusters.k)), axis=0)
    rules = without_advice(resampling_rules(_means(agreement), _means(strength)), evidence.ks)
    return totals / np.where(seen, seen, np.nan), rules


def _clustered(like: Clustering, ks: Sequence[int], rows: Ints) -> _Half:
    if like.view.projection is not None:  # a transformed view has its rows in random order
        rows = rows[np.random.default_rng(like.family.random_state).permutation(len(rows))]
    part = _take_in_same_form(like.view.data, rows)
    most = min(part.count_distinct(max(ks)), part.n - 1)
    within = [k for k in ks if k <= most]
    found = like.family.sweep(View(part), within) if within else {}
    return _Half(rows, {one.k: one for one in found.values() if one.k})


def _take_in_same_form(data: Dataset, rows: Ints) -> Dataset:
    """Condensed distances stay so, or a user's function would take the square for coordinates."""
    part = data.take(rows)
    if data.points is None or data.points.values.ndim != 1:
        return part
    upper = part.vectors.values[~np.tri(part.n, dtype=np.bool_)]
    return replace(part, points=replace(part.vectors, values=upper))


def _best_overlaps(clusters: Partition, rows: Ints, found: Partition) -> Floats:
    """Each cluster's best Jaccard index with a cluster of the half; NaN if it has no row there."""
    own = np.bincount(clusters.codes[rows] + 1, minlength=clusters.k + 1)[1:]
    found = found.with_noise("drop")
    table = contingency_of(replace(clusters, codes=clusters.codes[rows]), found, _ALONE)
    best = np.where(own > 0, 0.0, np.nan)
    met = table.cluster_codes
    best[met] = table.best_overlaps(own[met], found.sizes[table.class_codes])
    return best


def _agreement(one: _Half, other: _Half) -> Curve:
    """The adjusted Rand index of two halves, on the rows that they share."""
    _, here, there = np.intersect1d(one.rows, other.rows, return_indices=True)
    shared = {
        k: (one.by_k[k].partition.take(here), other.by_k[k].partition.take(there))
        for k in one.by_k.keys() & other.by_k.keys()
        if k > 1 and len(here) > 1
    }
    return {k: adjusted_rand(contingency_of(*pair, _ALONE)) for k, pair in shared.items()}


def _prediction_strength(data: Dataset, half: _Half, other: _Half) -> Curve:
    """How well the other half's models keep this half's clusters together."""
    ks = list(half.by_k.keys() & other.by_k.keys())
    if data.documents is not None and data.is_graph:
        rows = data.documents.left[half.rows] @ data.documents.right[other.rows].T
    elif data.vectors.has_coordinates:
        rows = data.vectors.rows(half.rows)
    else:
        rows = given_distances(data.vectors.values, half.rows, other.rows)
    predicted = predict_each([other.by_k[k].model for k in ks], rows)
    return {
        k: _kept_together(half.by_k[k].partition, codes)
        for k, codes in zip(ks, predicted, strict=True)
    }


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
