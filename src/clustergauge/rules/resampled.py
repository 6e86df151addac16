"""Rules for k from how well clusterings of resampled rows agree."""

import math

from clustergauge.rules.choice import Curve, RuleChoice, best, decide, no_answer

# Tibshirani and Walther's threshold.
STRONG_PREDICTION = 0.8


def stability(agreement: Curve) -> RuleChoice:
    """The k at which clusterings of different resamples agree best. It leans to small k."""
    return best("stability", agreement)


def prediction_strength(strength: Curve) -> RuleChoice:
    """The largest k whose weakest cluster is still predicted from the other half of the rows."""
    strong = [k for k, v in strength.items() if not math.isnan(v) and v > STRONG_PREDICTION]
    if not strong:
        return no_answer("prediction_strength", f"no k is above {STRONG_PREDICTION}", strength)
    return decide("prediction_strength", strength, max(strong), lowest=1)
