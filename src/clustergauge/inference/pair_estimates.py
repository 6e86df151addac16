"""The measures of concordance from random pairs, with intervals by the jackknife over groups.

Each group's distances are counted in the same narrow bins. A distance that many pairs share has a
bin of its own, so ties stay ties.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial

import numpy as np

from clustergauge.inference import costs
from clustergauge.inference.control_variates import half_width
from clustergauge.inference.estimates import PairEstimates, next_draws
from clustergauge.inference.pair_sample import BATCH_ROWS, Batches, PairDesign, Weighted
from clustergauge.inference.sampling import N_GROUPS
from clustergauge.measures.declaration import Measure, Score, Undefined
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.lazy import lazy
from clustergauge.tallies.concordance import BinnedDistances, PairMeans
from clustergauge.tallies.contingency import all_pairs, pairs_within
from clustergauge.tallies.internal import InternalTallies

_STEP = N_GROUPS * BATCH_ROWS
_FIRST_DRAWS, _FEWEST_DRAWS, _MOST_DRAWS = 16 * _STEP, 4 * _STEP, 1024 * _STEP
_MOST_WORK = 4e9
_MOST_FETCHED_VALUES = 1 << 25
_EVEN_EDGES, _TAIL_EDGES = 1024, 256
# What a sample of n never met makes up under 3 / n of the whole, with 95% confidence.
_UNSEEN = 3
# The C-index needs the mean of the very longest distances, and so this many of them.
_FEWEST_IN_TAIL = 30


@dataclass(frozen=True, eq=False, kw_only=True)
class _BinnedTallies(InternalTallies):
    binned: BinnedDistances

    @lazy
    def ordered(self) -> BinnedDistances:
        return self.binned

    @lazy
    def means_with_separation(self) -> PairMeans:
        return self.binned.pair_means()


def estimate_from_pairs(
    t: InternalTallies, measures: Sequence[Measure], tolerance: float, random_state: int
) -> PairEstimates:
    """Each round draws afresh, as many rows as the one before showed to be needed."""
    design, rng = PairDesign.of(t), np.random.default_rng(random_state)
    most = _MOST_WORK / (BATCH_ROWS / 2 * costs.of_sampled_pair(t.points))
    if t.points.is_chunked:
        most = min(most, _MOST_FETCHED_VALUES / t.points.d)
    most = int(np.clip(most // _STEP * _STEP, _FEWEST_DRAWS, _MOST_DRAWS))
    draws = min(_FIRST_DRAWS, most)
    while True:
        counted = _Counted.of(t, design.draw(draws, rng))
        scores = {measure.name: counted.score(measure) for measure in measures}
        margin = max(map(_margin, scores.values()))
        if margin <= tolerance or draws == most:
            defined = [_margin(score) for score in scores.values() if score.defined]
            return PairEstimates(scores, counted.n_pairs, max(defined, default=0) <= tolerance)
        draws = min(math.ceil(next_draws(draws, margin, tolerance) / _STEP) * _STEP, most)


def _margin(score: Score) -> float:
    """More draws may yet define what is undefined."""
    if score.low is None or score.high is None:
        return math.inf
    return max(score.high - score.value, score.value - score.low)


@dataclass(frozen=True, eq=False)
class _Counted:
    """`groups` has the `sums` of `BinnedDistances` for each group."""

    t: InternalTallies
    groups: Floats
    n_rows: int
    n_pairs: int

    @classmethod
    def of(cls, t: InternalTallies, batches: Batches) -> "_Counted":
        size = len(batches.rows) // N_GROUPS
        spans = [slice(at, at + size) for at in range(0, len(batches.rows), size)]
        edges = np.unique(np.concatenate([_edges(kind) for kind in batches.pairs(spans[0])]))
        parts = t.runner.local.map(partial(_count, batches, edges), spans, "Sampled pairs")
        groups, numbers = zip(*parts, strict=True)
        return cls(t, np.array(groups), batches.rows.size, sum(numbers))

    @lazy
    def share_within(self) -> float:
        partition = self.t.partition
        return pairs_within(partition.sizes, partition.self_pairs) / all_pairs(partition)

    def score(self, measure: Measure) -> Score:
        total = self.groups.sum(axis=0)
        try:
            value = self._value(measure, total)
            without = np.array([self._value(measure, total - group) for group in self.groups])
            unseen = max(abs(self._value(measure, sums) - value) for sums in self._doubts(total))
        except Undefined as undefined:
            return Score(math.nan, f"in a sample of the pairs, {undefined}")
        errors = (without - without.mean()) * math.sqrt(1 - 1 / N_GROUPS)
        margin = float(half_width(errors)) + unseen + 1e-12
        least, greatest = map(float, measure.range.strip("[]").split(","))
        return Score(value, None, max(value - margin, least), min(value + margin, greatest))

    def _value(self, measure: Measure, sums: Floats) -> float:
        if not sums[:, 0].any(axis=1).all():
            raise Undefined("hardly any lie inside a cluster, or hardly any between two")
        binned = BinnedDistances(sums, self.share_within, _FEWEST_IN_TAIL / self.n_pairs)
        given = (getattr(self.t, one.name) for one in fields(InternalTallies) if one.init)
        return float(measure.formula(_BinnedTallies(*given, binned=binned)))

    def _doubts(self, total: Floats) -> list[Floats]:
        """The sums as they would be with what the sample could have missed, which the groups
        cannot show: a few rows in the wrong cluster, or a few pairs across clusters very close."""
        within, between = total
        astray, touching = total.copy(), total.copy()
        astray[0] += between * (4 * _UNSEEN / self.n_rows * within[0].sum() / between[0].sum())
        touching[1, 0, 0] += _UNSEEN / self.n_pairs * between[0].sum()
        return [astray, touching]


def _edges(pairs: Weighted) -> Floats:
    """Some of the distances: at even ranks, and more finely towards both ends."""
    if not (count := len(pairs.distances)):
        return pairs.distances
    ends = np.geomspace(1, count, _TAIL_EDGES).astype(np.intp) - 1
    ranks = np.concatenate([np.arange(_EVEN_EDGES) * count // _EVEN_EDGES, ends, count - 1 - ends])
    return np.asarray(np.sort(pairs.distances)[ranks])


def _count(batches: Batches, edges: Floats, span: slice) -> tuple[Floats, int]:
    """Even bins lie between two edges, and odd ones on an edge."""
    sums, kinds = np.empty((2, 3, 2 * len(edges) + 1)), batches.pairs(span)
    for kind, (distances, weights) in enumerate(kinds):
        below = np.searchsorted(edges, distances)
        bins = 2 * below + (np.append(edges, np.inf)[below] == distances)
        for power in range(3):
            sums[kind, power] = np.bincount(bins, weights * distances**power, sums.shape[2])
    return sums, sum(len(kind.distances) for kind in kinds)
