"""Statistics of an intrusion study, whose answers cluster both by item and by rater."""

import math
from dataclasses import dataclass

import numpy as np

from clustergauge.measures.confidence import t_quantile
from clustergauge.measures.declaration import Score
from clustergauge.runtime.arrays import Floats, Ints

SHARE_FLOOR = 1e-6
_MOST_EXACT_STEPS = 50_000_000


@dataclass(frozen=True)
class Answers:
    """A value for each answer, with the numbers of its item and its rater.

    Items that share an intruder are not independent, so they have one number in `families`.
    """

    values: Floats
    items: Ints
    raters: Ints
    families: Ints

    @property
    def mean(self) -> float:
        """Each item counts once, however many answered it."""
        return float(self._by_item()[0].mean())

    @property
    def n_families(self) -> int:
        return len(np.unique(self.families))

    def deviations(self) -> tuple[Floats, Floats]:
        """Each answer's part in the error of the mean: all of it, and without its item's effect."""
        means, sizes, codes = self._by_item()
        size, weight = sizes[codes], 1 / (sizes[codes] * len(means))
        overall = self.values - means.mean()
        # An item's only answer has no others to differ from, so it is set against all items.
        within = np.where(size > 1, self.values - means[codes], overall)
        compared = np.where(size > 1, size, max(len(np.unique(self.raters)), 2))
        return (
            weight * overall * _unbiasing(self.n_families),
            weight * within * np.sqrt(compared / (compared - 1)),
        )

    def _by_item(self) -> tuple[Floats, Ints, Ints]:
        _, codes, sizes = np.unique(self.items, return_inverse=True, return_counts=True)
        return np.bincount(codes, self.values) / sizes, sizes, codes


def log_odds(shares: Floats, intruder: int) -> Floats:
    """What choosing each option scores: log share of the intruder minus that of the option."""
    logs = np.log(np.maximum(shares, SHARE_FLOOR))
    scores: Floats = logs[intruder] - logs
    return scores


def precision(hits: Answers) -> Score:
    """The share of right answers, with Wilson's interval at the effective number of answers."""
    share, n_answers, n_families = hits.mean, len(hits.values), hits.n_families
    if n_families < 2:
        return Score(share, None, *wilson(share, len(np.unique(hits.raters))))
    variance, freedom = _variance(hits)
    # Nearly flawless answers show no spread, yet untried items might. The prior pulls the
    # effective number towards one answer an item there, and matters little elsewhere.
    prior = 0.2 / n_families
    effective = (share * (1 - share) + prior) / (variance + prior / n_families)
    return Score(share, None, *wilson(share, min(effective, n_answers), freedom))


def mean_log_odds(scores: Answers) -> Score:
    """The mean with a t interval, which ends at 0 since no answer scores more."""
    mean = scores.mean
    if scores.n_families < 2:
        return Score(mean)
    variance, freedom = _variance(scores)
    margin = float(t_quantile(freedom)) * math.sqrt(variance)
    return Score(mean, None, mean - margin, min(mean + margin, 0.0))


def difference(first: Answers, second: Answers) -> Score:
    """First minus second. A rater who is strict with both adds nothing to the interval."""
    estimate = first.mean - second.mean
    if min(first.n_families, second.n_families) < 2:
        return Score(estimate)
    variance, freedom = _variance(first, second)
    margin = float(t_quantile(freedom)) * math.sqrt(variance)
    return Score(estimate, None, estimate - margin, estimate + margin)


def share_gap(first: Answers, second: Answers) -> Score:
    """A difference of two precisions. Near 0 and 1 the plain interval shrinks to nothing, so it
    gives way to Newcombe's, made from each side's own, where either side is that extreme."""
    plain = difference(first, second)
    if plain.low is None or plain.high is None:
        return plain
    low, high = plain.low, plain.high
    if any(min(side.mean, 1 - side.mean) * side.n_families < 2 for side in (first, second)):
        (below, above), (under, over) = _reach(precision(first)), _reach(precision(second))
        low, high = plain.value - math.hypot(below, over), plain.value + math.hypot(above, under)
    return Score(plain.value, None, max(low, -1.0), min(high, 1.0))


def wilson(share: float, n: float, freedom: float = math.inf) -> tuple[float, float]:
    pull = float(t_quantile(freedom)) ** 2 / n
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - margin), (1.0 if share == 1 else centre + margin)


def chance_p_value(votes: Ints, intruders: Ints, families: Ints) -> float:
    """How often intruders placed at random among the options would draw at least as many votes.

    `votes` has a row an item and a column an option. The answers stay as they are and only the
    key is redrawn, so the test holds however raters agree or whatever habits they have. Items of
    one family are redrawn together, as if their options drew votes in step.
    """
    from scipy.special import ndtr

    observed = int(votes[np.arange(len(votes)), intruders].sum())
    _, codes = np.unique(families, return_inverse=True)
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


def pair_agreement(votes: Ints) -> Score:
    """How often two raters of one item give the same answer."""
    shared = votes[votes.sum(axis=1) > 1].astype(np.float64)
    if not len(shared):
        return Score(math.nan, "no item was answered by two raters")
    sizes = shared.sum(axis=1)
    return Score(float(((shared * (shared - 1)).sum(axis=1) / (sizes - 1)).sum() / sizes.sum()))


def krippendorff_alpha(votes: Ints) -> Score:
    """Agreement beyond chance on nominal categories, which are the columns of `votes`."""
    observed = pair_agreement(votes)
    if not observed.defined:
        return observed
    expected = pair_agreement(votes[votes.sum(axis=1) > 1].sum(axis=0, keepdims=True)).value
    if expected == 1:
        return Score(math.nan, "all answers are alike")
    return Score((observed.value - expected) / (1 - expected))


def _variance(first: Answers, second: Answers | None = None) -> tuple[float, float]:
    """Of a mean, or of the difference of two, with Satterthwaite's degrees of freedom.

    The spread between items already holds the noise of single answers. To that is added the
    covariance of one rater's answers, which is what another panel of raters would change.
    """
    sides = [first] if second is None else [first, second]
    parts = [sign * np.array(s.deviations()) for sign, s in zip((1, -1), sides, strict=False)]
    overall, within = np.concatenate(parts, axis=1)
    by_family = _sums(overall, np.concatenate([side.families for side in sides]))
    by_rater = _sums(within, np.concatenate([side.raters for side in sides]))
    of_items, of_raters = float(by_family @ by_family), float(by_rater @ by_rater)
    covariance = max(of_raters - float(within @ within), 0.0) if len(by_rater) > 1 else 0.0
    variance = of_items + covariance
    if variance < 1e-24:
        return 0.0, math.inf
    doubt = of_items**2 / max(len(by_family) - len(sides), 1)
    doubt += covariance * of_raters / max(len(by_rater) - 1, 1)
    return variance, max(variance**2 / doubt, 1.0)


def _reach(score: Score) -> tuple[float, float]:
    assert score.low is not None
    assert score.high is not None
    return score.value - score.low, score.high - score.value


def _sums(values: Floats, groups: Ints) -> Floats:
    return np.bincount(np.unique(groups, return_inverse=True)[1], values).astype(np.float64)


def _unbiasing(n: int) -> float:
    return math.sqrt(n / max(n - 1, 1))
