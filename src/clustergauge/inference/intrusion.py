"""Intervals and the test of an intrusion study, whose answers cluster by item and by rater."""

import math
from dataclasses import dataclass

import numpy as np

from clustergauge.measures.interval import Interval
from clustergauge.runtime.arrays import Floats, Ints

_MOST_EXACT_STEPS = 50_000_000


@dataclass(frozen=True)
class Ratings:
    """A value for each answer, with the numbers of its item and its rater.

    Items that share an intruder are not independent, so they have one number in `groups`.
    """

    values: Floats
    items: Ints
    raters: Ints
    groups: Ints

    @property
    def mean(self) -> float:
        """Each item counts once, however many answered it."""
        return float(self._by_item()[0].mean())

    @property
    def n_groups(self) -> int:
        return len(np.unique(self.groups))

    @property
    def n_raters(self) -> int:
        return len(np.unique(self.raters))

    def residuals(self) -> tuple[Floats, Floats]:
        """Each answer's part in the error of the mean: all of it, and without its item's effect."""
        means, sizes, codes = self._by_item()
        size, weight = sizes[codes], 1 / (sizes[codes] * len(means))
        overall = self.values - means.mean()
        # An item's only answer has no others to differ from, so it is set against all items.
        within = np.where(size > 1, self.values - means[codes], overall)
        compared = np.where(size > 1, size, max(self.n_raters, 2))
        return weight * overall * _bessel(self.n_groups), weight * within * _bessel(compared)

    def _by_item(self) -> tuple[Floats, Ints, Ints]:
        _, codes, sizes = np.unique(self.items, return_inverse=True, return_counts=True)
        return np.bincount(codes, self.values) / sizes, sizes, codes


def precision_interval(hits: Ratings) -> Interval:
    """Of the share of right answers: Wilson's, at the effective number of answers."""
    share, n_groups = hits.mean, hits.n_groups
    if n_groups < 2:
        return Interval.wilson(share, hits.n_raters)
    variance, freedom = _two_way_variance(hits)
    # Nearly flawless answers show no spread, yet untried items might. The prior pulls the
    # effective number towards one answer an item there, and matters little elsewhere.
    prior = 0.2 / n_groups
    effective = (share * (1 - share) + prior) / (variance + prior / n_groups)
    return Interval.wilson(share, min(effective, len(hits.values)), freedom)


def log_odds_interval(scores: Ratings) -> Interval:
    """Of the mean. It ends at 0, since no answer scores more."""
    return t_interval(scores).clipped(high=0.0)


def t_interval(first: Ratings, second: Ratings | None = None) -> Interval:
    """Of a mean, or of the first minus the second, to which a rater who is strict with both adds
    nothing. It needs two independent items on each side."""
    sides = [first] if second is None else [first, second]
    if any(side.n_groups < 2 for side in sides):
        return Interval()
    variance, freedom = _two_way_variance(*sides)
    estimate = first.mean if second is None else first.mean - second.mean
    return Interval.around(estimate, math.sqrt(variance), freedom)


def precision_difference_interval(first: Ratings, second: Ratings) -> Interval:
    """Near 0 and 1 the t interval shrinks to nothing, so where either side is that extreme it
    gives way to Newcombe's, which is made from each side's own."""
    interval, (a, b) = t_interval(first, second), (first.mean, second.mean)
    is_extreme = min(min(a, 1 - a) * first.n_groups, min(b, 1 - b) * second.n_groups) < 2
    if interval.defined and is_extreme:
        of_a, of_b = precision_interval(first), precision_interval(second)
        interval = Interval(
            a - b - math.hypot(a - of_a.low, of_b.high - b),
            a - b + math.hypot(of_a.high - a, b - of_b.low),
        )
    return interval.clipped(-1.0, 1.0)


def chance_p_value(votes: Ints, intruders: Ints, groups: Ints) -> float:
    """How often intruders placed at random among the options would draw at least as many votes.

    `votes` has a row an item and a column an option. The answers stay as they are and only the
    key is redrawn, so the test holds however raters agree or whatever habits they have. Items of
    one group are redrawn together, as if their options drew votes in step.
    """
    from scipy.special import ndtr

    observed = int(votes[np.arange(len(votes)), intruders].sum())
    _, codes = np.unique(groups, return_inverse=True)
    outcomes = np.zeros((codes.max() + 1, votes.shape[1]), np.int64)
    np.add.at(outcomes, codes, np.sort(votes, axis=1))
    needed = observed - int(outcomes[:, 0].sum())
    outcomes -= outcomes[:, :1]
    if len(outcomes) * int(outcomes[:, -1].sum()) > _MOST_EXACT_STEPS:
        excess = needed - 0.5 - outcomes.mean(axis=1).sum()
        return float(ndtr(-excess / math.sqrt(outcomes.var(axis=1).sum())))
    chances = np.ones(1)
    for row in outcomes:
        grown = np.zeros(len(chances) + row[-1])
        for gain in row:
            grown[gain : gain + len(chances)] += chances
        chances = grown / len(row)
    return min(float(chances[needed:].sum()), 1.0)


def _two_way_variance(*sides: Ratings) -> tuple[float, float]:
    """Of a mean, or of the difference of two, with Satterthwaite's degrees of freedom.

    The spread between items already holds the noise of single answers. To that is added the
    covariance of one rater's answers, which is what another panel of raters would change.
    """
    parts = [sign * np.array(side.residuals()) for sign, side in zip((1, -1), sides, strict=False)]
    overall, within = np.concatenate(parts, axis=1)
    by_group = _sums(overall, np.concatenate([side.groups for side in sides]))
    by_rater = _sums(within, np.concatenate([side.raters for side in sides]))
    of_items, of_raters = float(by_group @ by_group), float(by_rater @ by_rater)
    covariance = max(of_raters - float(within @ within), 0.0) if len(by_rater) > 1 else 0.0
    variance = of_items + covariance
    if variance < 1e-24:
        return 0.0, math.inf
    denominator = of_items**2 / max(len(by_group) - len(sides), 1)
    denominator += covariance * of_raters / max(len(by_rater) - 1, 1)
    return variance, max(variance**2 / denominator, 1.0)


def _sums(values: Floats, groups: Ints) -> Floats:
    return np.bincount(np.unique(groups, return_inverse=True)[1], values).astype(np.float64)


def _bessel(n: int | Ints) -> Floats:
    """Bessel's correction for deviations from the mean of n."""
    factor: Floats = np.sqrt(n / np.maximum(n - 1, 1))
    return factor
