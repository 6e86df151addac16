"""Samples until every interval is within the tolerance.

Each round draws afresh, sized by the one before, so that stopping on a lucky sample cannot
narrow an interval by much. Estimates go through the measures' own formulas.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from clustergauge.inference.guides import Guide, quantities
from clustergauge.inference.means import Means, estimate_means, half_width
from clustergauge.inference.sampling.draws import N_GROUPS, Sample, draw_sample
from clustergauge.inference.sampling.subsets import Subsets
from clustergauge.inference.sampling.sums import sampled_distances
from clustergauge.measures.declaration import Measure, Score, Undefined
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies import affinities
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.moments import Radii
from clustergauge.tallies.point_distances import ClusterSums, PointDistances

_FIRST_DRAWS = 1024
MOST_DRAWS = 1 << 18
_MOST_ROWS_OF_A_RARE_CLUSTER, _MOST_RARE_ROWS = 32, 2048
_REFERENCES_PER_DRAW, _MOST_REFERENCES = 4, 1 << 16
_GROWTH_MARGIN, _LEAST_GROWTH = 1.4, 1.5
_ROUNDING = 1e-12


@dataclass
class Estimates:
    """`silhouette_margins` are the half-widths of each cluster's own interval."""

    scores: dict[str, Score] = field(default_factory=dict)
    n_sampled: int = 0
    within_tolerance: bool = True
    silhouette_margins: Floats | None = None


def estimate(
    t: InternalTallies, measures: Sequence[Measure], tolerance: float, random_state: int
) -> Estimates:
    """Also fills `t` with what was found. Measures for which the sample would have to hold half
    the rows are left out of the result, since computing them exactly is then quicker."""
    rng, estimates = np.random.default_rng(random_state), Estimates()
    on_affinities = [measure for measure in measures if "affinities" in measure.needs]
    on_distances = [measure for measure in measures if measure not in on_affinities]
    needs = {need for measure in on_distances for need in measure.needs}
    if needs and not _sample(t, t.distance, needs, on_distances, tolerance, rng, estimates):
        return estimates
    if on_affinities and t.gaussian_width > 0:
        gaussian = replace(t.distance, sigma=t.gaussian_width)
        _sample(t, gaussian, {"sums"}, on_affinities, tolerance, rng, estimates)
    return estimates


def _sample(
    t: InternalTallies,
    distance: Distance,
    needs: set[str],
    measures: Sequence[Measure],
    tolerance: float,
    rng: np.random.Generator,
    estimates: Estimates,
) -> bool:
    counts, draws = np.diff(t.partition.group_starts), _FIRST_DRAWS
    guide: Guide | None = None
    surveyed: list[Floats] = []
    while (quotas := _quotas(draws, t.partition.sizes, counts)).sum() < counts.sum() / 2:
        guide = guide or Guide.of(t, distance, tolerance, rng)
        survey = None if surveyed else guide.survey
        sample, totals = draw_sample(t.points, t.partition, quotas, rng, t.runner, survey)
        surveyed = surveyed or totals
        found, means = _measure_sample(t, guide, surveyed, sample, needs, draws, rng)
        scores = {measure.name: _score(measure, t, means, distance) for measure in measures}
        widest = max((s.high - s.value for s in scores.values() if s.high is not None), default=0)
        if widest > tolerance and draws < MOST_DRAWS:
            growth = max(_LEAST_GROWTH, _GROWTH_MARGIN * min(widest / tolerance, 1e3) ** 2)
            draws = min(math.ceil(draws * growth), MOST_DRAWS)
            continue
        _supply(t, means.values, distance)
        if not guide.exact:
            t.radii = Radii(*surveyed[1])
            estimates.n_sampled = max(estimates.n_sampled, len(np.unique(sample.rows)))
        if distance.sigma is None:
            t.keep(found, needs)
            groups = np.minimum(np.bincount(sample.codes), N_GROUPS)
            estimates.silhouette_margins = half_width(means.errors[:, 0], groups)
        estimates.scores |= {
            n: Score(s.value, s.reason) if guide.exact else s for n, s in scores.items()
        }
        estimates.within_tolerance &= widest <= tolerance
        return True
    return False


def _quotas(draws: int, sizes: Floats, counts: Ints) -> Ints:
    """In proportion to size, but enough from each cluster to know it, and all of a rare one."""
    least = max(2, draws // (2 * len(sizes)))
    quotas = np.maximum(np.ceil(draws * sizes / sizes.sum()).astype(np.int64), least)
    rare = counts <= _MOST_ROWS_OF_A_RARE_CLUSTER
    if counts[rare].sum() > _MOST_RARE_ROWS:  # so many small clusters are the rule, not rare
        rare[:] = False
    return np.where(rare, counts, np.minimum(quotas, counts))


def _measure_sample(
    t: InternalTallies,
    guide: Guide,
    surveyed: list[Floats],
    sample: Sample,
    needs: set[str],
    draws: int,
    rng: np.random.Generator,
) -> tuple[PointDistances, Means]:
    sizes = guide.moments.sizes
    guessed_means = guide.means(surveyed)
    piece = sample.values, sample.codes, sample.weights
    guessed = guide.guess(piece) if guide.guessed_rows else None
    if guessed is not None and guide.exact:
        stood_for = sample.shares * sizes[sample.codes]
        found = replace(guessed, rows=sample.rows, weights=stood_for, own_weights=sample.weights)
        return found, guessed_means
    references = Subsets.of_about(
        min(_REFERENCES_PER_DRAW * draws, _MOST_REFERENCES), t.partition, rng
    )
    found, outside_noise = sampled_distances(
        *(t.points, t.partition, sample, guide.distance, needs, t.runner),
        references=references,
        pruning=guide.pruning(surveyed),
    )
    if guide.distance.sigma is not None:
        found = affinities.with_copies(found, sample.weights)
    measured = quantities(found, sizes)
    guesses = np.zeros_like(measured) if guessed is None else quantities(guessed, sizes)
    noise = np.zeros_like(measured)
    noise[-1] = outside_noise
    return found, estimate_means(sample, sizes, measured, noise, guesses, guessed_means)


def _supply(t: InternalTallies, means: Floats, distance: Distance) -> InternalTallies:
    sizes = t.partition.sizes.astype(np.float64)
    inside, outside = np.maximum(means[1:], 0)
    sums = ClusterSums(inside * sizes * sizes, outside * sizes * (t.n - sizes))
    if distance.sigma is None:
        t.estimated_silhouettes, t.distance_sums = np.clip(means[0], -1, 1), sums
    else:
        t.affinity_sums = sums
    return t


def _score(measure: Measure, t: InternalTallies, means: Means, distance: Distance) -> Score:
    def value_at(values: Floats) -> float:
        return float(measure.formula(_supply(copy.copy(t), values, distance)))

    try:
        value = value_at(means.values)
        errors = np.array([value_at(means.values + error) - value for error in means.errors])
    except Undefined as undefined:
        return Score(math.nan, str(undefined))
    if math.isinf(value):
        return Score(value)
    margin = float(half_width(errors)) + _ROUNDING * max(1, abs(value))
    return Score(value, low=value - margin, high=value + margin)
