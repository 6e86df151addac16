"""Estimates from a sample, which grows until every interval is within the tolerance.

Each round draws afresh, sized by the one before, so that stopping on a lucky sample cannot
narrow an interval by much. Estimates go through the measures' own formulas.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np

from clustergauge.inference import costs
from clustergauge.inference.control_variates import (
    ControlVariates,
    Means,
    Totals,
    can_prune,
    estimate_means,
    half_width,
    has_exact_proxies,
    quantities,
)
from clustergauge.inference.sampled_distances import sampled_distances
from clustergauge.inference.sampling import N_GROUPS, PoissonSampler, StratifiedSample, draw_sample
from clustergauge.inference.strata import Strata
from clustergauge.measures.declaration import Measure, Score, Undefined
from clustergauge.measures.interval import Interval
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.moments import Moments, Piece, Radii
from clustergauge.tallies.pairs import ClusterSums, PointDistances, with_copies
from clustergauge.tallies.pruning import Shapes

_FIRST_DRAWS = 1024
_MOST_DRAWS = 1 << 18
_MOST_ROWS_OF_A_RARE_CLUSTER, _MOST_RARE_ROWS = 32, 2048
_FAR_ROWS_PER_DRAW = 2
_REFERENCES_PER_DRAW, _MOST_REFERENCES = 4, 1 << 16
_GROWTH_MARGIN, _LEAST_GROWTH = 1.4, 1.5
_ROUNDING = 1e-12
# A round that costs less than about a second is never worth weighing against the exact pass.
_SLIGHT_WORK = 1e9


@dataclass(frozen=True, eq=False, kw_only=True)
class EstimatedTallies(InternalTallies):
    """Tallies in which a sample stands in for the passes over pairs, where there is one.

    `distance_means` and `affinity_means` have a column per cluster and a row for each of the
    `quantities`. `sampled_rows` has the sample's own distances, by the need that they serve.
    `known_radii` are exact, and come from the pass that drew the sample.
    """

    exact: InternalTallies
    distance_means: Floats | None = None
    affinity_means: Floats | None = None
    sampled_rows: Mapping[str, PointDistances] = field(default_factory=dict)
    known_radii: Radii | None = None

    @classmethod
    def over(cls, exact: InternalTallies) -> "EstimatedTallies":
        return cls(*(getattr(exact, one.name) for one in fields(exact) if one.init), exact=exact)

    def has(self, need: str) -> bool:
        return need in self.sampled_rows or super().has(need)

    def per_point(self, need: str) -> PointDistances:
        return self.sampled_rows.get(need) or super().per_point(need)

    @lazy
    def mean_silhouettes(self) -> Floats:
        if self.distance_means is None:
            return self.exact.mean_silhouettes
        return np.asarray(np.clip(self.distance_means[0], -1, 1))

    @lazy
    def distance_sums(self) -> ClusterSums:
        means = self.distance_means
        return self.exact.distance_sums if means is None else self._sums(means)

    @lazy
    def affinity_sums(self) -> ClusterSums:
        means = self.affinity_means
        return self.exact.affinity_sums if means is None else self._sums(means)

    @lazy
    def radii(self) -> Radii:
        return self.known_radii or self.exact.radii

    @lazy
    def moments(self) -> Moments:
        return self.exact.moments

    @lazy
    def moments_under_distance(self) -> Moments:
        return self.exact.moments_under_distance

    @lazy
    def gaussian_width(self) -> float:
        return self.exact.gaussian_width

    def _sums(self, means: Floats) -> ClusterSums:
        sizes = self.partition.sizes.astype(np.float64)
        inside, outside = np.maximum(means[1:], 0)
        return ClusterSums(inside * sizes * sizes, outside * sizes * (self.n - sizes))


@dataclass(frozen=True)
class PairEstimates:
    scores: Mapping[str, Score]
    n_pairs: int
    within_tolerance: bool


@dataclass(frozen=True, eq=False)
class Estimates:
    """The `scores` that were estimated, if any, and the `tallies` to read everything else from.

    `silhouette_margins` are the half-widths of each cluster's own interval. `spares_pairs` says
    that visiting every pair of rows is ruled out. `n_far` rows lie far from their cluster, and
    were sampled apart: all of them if `far_in_full`. `scores` come from the sample of rows,
    `from_pairs` from one of pairs, and `ranges` from bounds.
    """

    tallies: InternalTallies
    scores: Mapping[str, Score] = field(default_factory=dict)
    n_sampled: int = 0
    within_tolerance: bool = True
    silhouette_margins: Floats | None = None
    spares_pairs: bool = False
    n_far: int = 0
    far_in_full: bool = True
    from_pairs: PairEstimates | None = None
    ranges: Mapping[str, Score] = field(default_factory=dict)

    @property
    def all_scores(self) -> dict[str, Score]:
        return {**self.scores, **self.ranges, **(self.from_pairs.scores if self.from_pairs else {})}


@dataclass(frozen=True, eq=False)
class _Design:
    """What every round shares. `radii` and `pruning` are of all rows, the far ones included."""

    strata: Strata
    controls: ControlVariates
    proxy_means: Means
    radii: Radii | None
    pruning: tuple[Moments, Shapes] | None


@dataclass(frozen=True, eq=False)
class _Round:
    """What one sample found. Where the proxies are exact, none of it is an estimate."""

    sample: StratifiedSample
    rows: PointDistances
    means: Means
    design: _Design
    scores: dict[str, Score]

    @property
    def exact(self) -> bool:
        return self.design.controls.exact

    @property
    def n_sampled(self) -> int:
        return 0 if self.exact else len(np.unique(self.sample.rows))

    @property
    def widest_margin(self) -> float:
        scores = self.scores.values()
        return max((s.high - s.value for s in scores if s.high is not None), default=0)

    @property
    def silhouette_margins(self) -> Floats:
        groups = np.minimum(np.bincount(self.rows.codes), N_GROUPS)
        return half_width(self.means.errors[:, 0], groups)


def estimate(
    t: InternalTallies, measures: Sequence[Measure], tolerance: float, random_state: int
) -> Estimates:
    """Measures are left out of the result where computing them exactly is quicker, as when the
    sample would have to hold half the rows."""
    rng, tallies = np.random.default_rng(random_state), EstimatedTallies.over(t)
    on_affinities = [measure for measure in measures if "affinities" in measure.needs]
    on_distances = [measure for measure in measures if measure not in on_affinities]
    rounds, margins = [], None
    if needs := {need for measure in on_distances for need in measure.needs}:
        last = _sample_until(tolerance, tallies, t.distance, needs, on_distances, rng)
        if last is None:
            return Estimates(t)
        sampled_rows = dict.fromkeys(needs, last.rows)
        tallies = replace(tallies, distance_means=last.means.values, sampled_rows=sampled_rows)
        rounds, margins = [last], last.silhouette_margins
    if on_affinities and t.gaussian_width > 0:
        gaussian = replace(t.distance, sigma=t.gaussian_width)
        if last := _sample_until(tolerance, tallies, gaussian, {"sums"}, on_affinities, rng):
            tallies = replace(tallies, affinity_means=last.means.values)
            rounds.append(last)
    if not rounds:
        return Estimates(t)
    scores = {
        name: Score(score.value, score.reason) if one.exact else score
        for one in rounds
        for name, score in one.scores.items()
    }
    strata = rounds[-1].design.strata
    return Estimates(
        replace(tallies, known_radii=rounds[-1].design.radii),
        scores,
        n_sampled=max(one.n_sampled for one in rounds),
        within_tolerance=all(one.widest_margin <= tolerance for one in rounds),
        silhouette_margins=margins,
        spares_pairs=True,
        n_far=int(np.diff(strata.partition.group_starts)[t.k :].sum()),
        far_in_full=all(one.sample.whole[t.k :].all() for one in rounds),
    )


def _sample_until(
    tolerance: float,
    t: EstimatedTallies,
    distance: Distance,
    needs: set[str],
    measures: Sequence[Measure],
    rng: np.random.Generator,
) -> _Round | None:
    """The first round within the tolerance, or the largest; None if it would be too large."""

    def with_means(values: Floats) -> EstimatedTallies:
        if distance.sigma is None:
            return replace(t, distance_means=values)
        return replace(t, affinity_means=values)

    strata, design, draws = Strata.of_clusters(t), None, _FIRST_DRAWS
    while _is_cheaper(int((quotas := _quotas(draws, strata)).sum()), t, distance, needs, design):
        if design is None:
            design, sample = _first_draw(strata, distance, tolerance, rng)
            strata = design.strata
        else:
            sample, _ = draw_sample(t.points, strata.partition, quotas, rng, t.runner)
        rows, means = _measure_sample(t, design, sample, needs, draws, rng)
        scores = {measure.name: _score(measure, with_means, means) for measure in measures}
        found = _Round(sample, rows, means, design, scores)
        if not (found.widest_margin > tolerance and draws < _MOST_DRAWS):
            return found
        draws = min(next_draws(draws, found.widest_margin, tolerance), _MOST_DRAWS)
    return None


def _is_cheaper(
    drawn: int, t: InternalTallies, distance: Distance, needs: set[str], design: _Design | None
) -> bool:
    """Whether a round of so many rows costs less than the exact pass, which many clusters undo."""
    if drawn >= t.partition.group_starts[-1] / 2:
        return False
    if has_exact_proxies(distance):
        return True  # no drawn row is measured
    may_prune = design.pruning is not None if design else can_prune(t.points, distance)
    prunes = "neighbours" not in needs or may_prune
    cost = costs.of_round(t.points, t.partition, drawn, prunes=prunes)
    return cost < max(_SLIGHT_WORK, costs.of_exact_pass(t.points, [t.partition]))


def next_draws(draws: int, margin: float, tolerance: float) -> int:
    """How many should bring the margin that these `draws` left within the tolerance."""
    growth = _GROWTH_MARGIN * min(margin / tolerance, 1e3) ** 2
    return math.ceil(draws * max(_LEAST_GROWTH, growth))


def _first_draw(
    clusters: Strata, distance: Distance, tolerance: float, rng: np.random.Generator
) -> tuple[_Design, StratifiedSample]:
    """Its pass also sums the proxies and the radii. If those show far rows, it is made again."""
    t = clusters.near

    def draw(strata: Strata) -> tuple[ControlVariates, Totals, StratifiedSample]:
        controls = ControlVariates.of(strata, distance, tolerance, rng)
        quotas = _quotas(_FIRST_DRAWS, strata)
        sample, totals = draw_sample(
            t.points, strata.partition, quotas, rng, t.runner, controls.totals_of_piece
        )
        return controls, Totals(*totals), sample

    controls, totals, sample = draw(clusters)
    # Exact proxies rest on moments under the user's distance, so their radii are not Euclidean.
    radii, pruning = None if controls.exact else Radii(*totals.radii), controls.pruning(totals)
    strata = clusters.with_far_rows_apart(radii) if radii else clusters
    if strata is not clusters:
        controls, totals, sample = draw(strata)
    return _Design(strata, controls, controls.means(totals), radii, pruning), sample


def _quotas(draws: int, strata: Strata) -> Ints:
    """All the rows of a far tier, unless there are too many; those are then drawn from apart."""
    sizes, counts = strata.partition.sizes, np.diff(strata.partition.group_starts)
    quotas = np.empty_like(counts)
    for tier in np.unique(strata.tiers):
        own, most = strata.tiers == tier, _FAR_ROWS_PER_DRAW * draws
        in_full = tier > 0 and counts[own].sum() <= most
        quotas[own] = counts[own] if in_full else _shared_out(draws, sizes[own], counts[own])
    return quotas


def _shared_out(draws: int, sizes: Floats, counts: Ints) -> Ints:
    """In proportion to size, but enough from each cluster to know it, and all of a rare one."""
    least = max(2, draws // (2 * len(sizes)))
    quotas = np.maximum(np.ceil(draws * sizes / sizes.sum()).astype(np.int64), least)
    rare = counts <= _MOST_ROWS_OF_A_RARE_CLUSTER
    if counts[rare].sum() > _MOST_RARE_ROWS:  # so many small clusters are the rule, not rare
        rare[:] = False
    return np.where(rare, counts, np.minimum(quotas, counts))


def _measure_sample(
    t: InternalTallies,
    design: _Design,
    sample: StratifiedSample,
    needs: set[str],
    draws: int,
    rng: np.random.Generator,
) -> tuple[PointDistances, Means]:
    strata, controls, sizes = design.strata, design.controls, t.partition.sizes.astype(np.float64)
    piece = Piece(sample.values, sample.codes, sample.weights)
    proxies = controls.proxies(piece) if controls.sampler else None
    if proxies is not None and controls.exact:
        stood_for = sample.shares * sizes[sample.codes]
        found = replace(proxies, rows=sample.rows, weights=stood_for, own_weights=sample.weights)
        return found, design.proxy_means
    references = PoissonSampler.of_about(
        min(_REFERENCES_PER_DRAW * draws, _MOST_REFERENCES), strata.partition, rng
    )
    found, outside_noise = sampled_distances(
        *(t.points, t.partition, strata, sample, controls.distance, needs, t.runner),
        references=references,
        pruning=design.pruning,
    )
    if controls.distance.sigma is not None:
        found = with_copies(found, sample.weights)
    measured = quantities(found, sizes)
    expected = np.zeros_like(measured)
    if proxies is not None:  # far rows have none
        expected[:, proxies.rows] = quantities(proxies, controls.moments.sizes)
    noise = np.zeros_like(measured)
    noise[-1] = outside_noise
    known = design.proxy_means.changed(strata.padded)
    means = estimate_means(sample, strata.partition.sizes, measured, noise, expected, known)
    return found, means.changed(strata.merged)


def _score(
    measure: Measure, tallies_at: Callable[[Floats], InternalTallies], means: Means
) -> Score:
    """The formula's value, with an interval from how each group's error moves it."""

    def value_at(values: Floats) -> float:
        return float(measure.formula(tallies_at(values)))

    try:
        value = value_at(means.values)
        errors = np.array([value_at(means.values + error) - value for error in means.errors])
    except Undefined as undefined:
        return Score(math.nan, str(undefined))
    if math.isinf(value):
        return Score(value)
    margin = float(half_width(errors)) + _ROUNDING * max(1, abs(value))
    return Score.within(value, Interval(value - margin, value + margin))
