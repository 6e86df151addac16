"""Rules on W, the sum of squares within clusters. Each takes the curve of W over k."""

import math

from clustergauge.rules.choice import (
    Curve,
    RuleChoice,
    best,
    decide,
    interior,
    no_answer,
    quotient,
    too_short,
)
from clustergauge.rules.shape import knee

HARTIGAN_THRESHOLD = 10


def calinski_harabasz(within: Curve, n: int, total: float) -> RuleChoice:
    """The best ratio of variance between clusters to variance within. `total` is W at k = 1."""
    scores = {
        k: quotient((total - w) * (n - k), w * (k - 1)) for k, w in within.items() if 1 < k < n
    }
    return best("calinski_harabasz", scores)


def ch_second_difference(index: Curve) -> RuleChoice:
    """The sharpest peak or shoulder of the Calinski-Harabasz `index` (Zaki and Meira)."""
    finite = {k: value for k, value in index.items() if math.isfinite(value)}
    return knee(finite, rises=True, name="ch_second_difference", lowest=3)


def hartigan(within: Curve, n: int) -> RuleChoice:
    """The first k at which one more cluster is not worth it: its score is 10 or less."""
    scores = {
        k: quotient(w - within[k + 1], within[k + 1]) * (n - k - 1) if w else 0.0
        for k, w in within.items()
        if k + 1 in within and k + 1 < n
    }
    if not scores:
        return too_short("hartigan", 2)
    for k, score in scores.items():
        if score <= HARTIGAN_THRESHOLD:
            return decide("hartigan", scores, k, lowest=1)
        if within[k + 1] == 0:
            return RuleChoice("hartigan", k + 1, scores)
    return no_answer("hartigan", f"no score falls to {HARTIGAN_THRESHOLD} in this range", scores)


def krzanowski_lai(within: Curve, n_features: int) -> RuleChoice:
    """The largest ratio of successive falls of W, once its fall on even data is allowed for."""
    adjusted = {k: k ** (2 / n_features) * w for k, w in within.items()}
    scores = {
        k: abs(quotient(adjusted[k - 1] - adjusted[k], adjusted[k] - adjusted[k + 1]))
        for k in interior(within)
    }
    return best("krzanowski_lai", scores) if scores else too_short("krzanowski_lai", 3)
