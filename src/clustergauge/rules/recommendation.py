"""The one k that we recommend from the rules' answers.

The published rules are not counted as votes: most read the same curve in much the same way, and
err low together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

from clustergauge.rules.choice import RuleChoice, peak
from clustergauge.rules.criteria import Criterion

Choice = TypeVar("Choice", covariant=True)
Confidence = Literal["clear", "likely", "weak"]

MARKED_RATIO = 2.0
# The silhouette has a peak once it ends this far below its best.
_PEAK_FALL = 0.05
# Kaufman and Rousseeuw's bound for "a reasonable structure".
GOOD_SILHOUETTE = 0.5


@dataclass(frozen=True)
class Decision(Generic[Choice]):
    """What is recommended, a k or a clustering, and in a sentence the `reason`.

    `doubt` is another sentence, where the range searched may be to blame, and `warning` one more,
    where there was nothing to go by. `other_levels` has up to two more choices that differ, each
    with its own reason. `rule` names the rule that decided, if one did. `finalists` are more
    choices that are worth listing.
    """

    choice: Choice
    reason: str
    doubt: str | None = None
    warning: str | None = None
    confidence: Confidence = "likely"
    other_levels: Sequence[tuple[Choice, str]] = ()
    rule: str | None = None
    finalists: Sequence[Choice] = ()

    @property
    def levels(self) -> dict[Choice, str]:
        """The choice and then the other levels, each with its reason."""
        return {self.choice: self.reason, **dict(self.other_levels)}


def from_curve(ratio: RuleChoice, criterion: Criterion | None = None) -> Decision[int | None]:
    """The reason names the `criterion` for users who brought the curve themselves."""
    if ratio.k is None:
        return Decision(None, f"The gain ratio has no answer: {ratio.reason}.")
    score = ratio.scores[ratio.k]
    gain = "benefit of" if criterion is None else f"gain in {criterion.title} from"
    reason = f"After it, the {gain} one more cluster drops most sharply (gain ratio {score:.1f})."
    if score >= MARKED_RATIO:
        return Decision(ratio.k, reason, rule=ratio.name)
    reason += " That is a mild drop, so other values of k are defensible too."
    return Decision(ratio.k, reason, _doubt_about(ratio), rule=ratio.name)


def from_silhouette(silhouette: RuleChoice) -> Decision[int | None]:
    if silhouette.k is None:
        return Decision(None, f"The silhouette has no answer: {silhouette.reason}.")
    reason = f"Its clusters stand apart best (silhouette {silhouette.scores[silhouette.k]:.3f})."
    return Decision(silhouette.k, reason, _doubt_about(silhouette), rule=silhouette.name)


def from_bic(bic: RuleChoice) -> Decision[int | None]:
    reason = "It describes the data best without needless detail (the lowest BIC)."
    return Decision(bic.k, reason, _doubt_about(bic), rule=bic.name)


def from_sweep(ratio: RuleChoice, silhouette: RuleChoice, *, topical: bool) -> Decision[int | None]:
    """Join the two views of a sweep over consecutive k.

    For documents (`topical`) a peak of the silhouette is the surest sign, as splitting one topic
    ruins it. On real collections it often climbs for ever, and in tables it merges clusters that
    lie close, so there the gain ratio decides. That ratio cannot see the ends of the range.
    """
    scores = {k: score for k, score in silhouette.scores.items() if not math.isnan(score)}
    top = peak(scores)
    if top is None:
        return from_curve(ratio)
    last = max(scores)
    peaked = scores[last] < (1 - _PEAK_FALL) * scores[top] and scores[top] > 0
    if topical:  # each further split ruins another topic, while one bad split is made up for
        peaked = peaked and scores[last] <= scores[min(k for k in scores if k > top)]
    if ratio.k is None or len(ratio.scores) < 3 or (peaked and topical):
        return from_silhouette(silhouette)
    if top not in ratio.scores and (peaked or scores[top] >= GOOD_SILHOUETTE):
        return from_silhouette(silhouette)
    if peaked and scores.get(ratio.k, 0) < scores[top] / 2:
        return from_silhouette(silhouette)
    decision = from_curve(ratio)
    if peaked or top <= ratio.k:
        return decision
    rising = f" Clusters still stand apart about as well at k = {last}, so finer ones may exist."
    return replace(decision, reason=decision.reason + rising)


def from_senseclusters(pk3: RuleChoice) -> Decision[int | None]:
    if pk3.k is None:
        return Decision(None, "The sweep ended too early for PK3; try a smaller delta.")
    return Decision(pk3.k, "That is the answer of PK3, which SenseClusters gives by default.")


def from_index(rule: RuleChoice, index: Criterion) -> Decision[int | None]:
    reason = f"It has the {'highest' if index.rises else 'lowest'} {index.title}."
    return Decision(rule.k, reason, _doubt_about(rule))


def _doubt_about(rule: RuleChoice) -> str | None:
    return rule.warning and f"The recommended k = {rule.k} is {rule.warning}."
