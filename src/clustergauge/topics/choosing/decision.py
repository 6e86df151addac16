"""From the trials, in ascending order of k, to a number of topics. Nothing is fitted here."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clustergauge.rules.recommendation import Confidence, Decision
from clustergauge.topics.choosing.trials import Trial

# Standard errors by which the best fit must beat no topics. The best of many is tested.
_SIGNIFICANT, _BORDERLINE = 3.5, 2.0
_AS_GOOD = 0.005  # of the best gain
# The fit has levelled off once half as many topics again add under this share of its gain.
_STRIDE, _LITTLE = 1.5, 0.06
_FIRM, _GIVES_WAY, _RECURRING, _SHAKY = 0.93, 0.9, 0.8, 0.7  # stability
# Gain a topic before k, over that after. A gain that grows with log k has about 2 everywhere.
_ELBOW, _BEND = 3.0, 2.0
_MOST, _MUCH = 0.5, 0.4  # of the best gain
_WIDER = 1.25  # spread over the documents, by which a new topic shows itself to be background
_DIFFERENT = 1.4  # ratio of two levels' numbers of topics
_MOST_LEVELS = 3


def has_topics(trials: Sequence[Trial]) -> bool:
    return _strength(_best(trials)) > _SIGNIFICANT


def levelled_off(trials: Sequence[Trial]) -> bool:
    """Whether the last stretch of the range added little to the best fit."""
    earlier = [trial.gain for trial in trials if trial.k * _STRIDE <= trials[-1].k]
    return bool(earlier) and max(earlier) >= (1 - _LITTLE) * _best(trials).gain


def simplest_of_best(trials: Sequence[Trial]) -> Trial:
    """The fewest topics that fit as well as any, within a standard error."""
    best = _best(trials)
    slack = _AS_GOOD * abs(best.gain)
    return next(one for one in trials if best.gain - one.gain <= max(best.error(one), slack))


def is_worth_pinning_down(trials: Sequence[Trial]) -> bool:
    """Whether the best fit lies inside the range, and its topics recur."""
    best = simplest_of_best(trials)
    return has_topics(trials) and best is not trials[-1] and best.stability >= _RECURRING


def decide(trials: Sequence[Trial]) -> Decision[int]:
    if not has_topics(trials):
        return _no_topics(trials)
    fitting, why = _best_fitting(trials)
    elbows = {
        one: _elbow(trials, one, fitting.k)
        for one in trials
        if _DIFFERENT * one.k <= fitting.k
        and one.stability >= _RECURRING
        and one.gain >= _MUCH * fitting.gain
    }
    coarser = sorted(
        (one for one in elbows if elbows[one] >= _BEND),
        key=lambda one: (one.stability < _FIRM, -elbows[one] * one.gain),
    )
    firm = (one for one in coarser if one.stability >= _FIRM and one.gain >= _MOST * fitting.gain)
    broad = next((one for one in firm if elbows[one] >= _ELBOW), None)
    if broad is not None and fitting.stability < _GIVES_WAY:
        reason = (
            f"These topics come back in every run (stability {broad.stability:.2f}), and beyond "
            "them each new topic adds far less to the fit to held-out documents. More topics do "
            "fit better, but change from run to run."
        )
        decision = Decision(broad.k, reason, confidence="likely")
        others = [(fitting.k, f"Narrower topics. {why}")]
    else:
        confidence = _confidence(trials, fitting)
        decision = Decision(fitting.k, why, _doubt(trials, fitting), confidence=confidence)
        others = []
    for one in coarser:
        taken = [decision.choice, *(k for k, _ in others)]
        differs = all(max(k, one.k) >= _DIFFERENT * min(k, one.k) for k in taken)
        if differs and len(taken) < _MOST_LEVELS:
            share = one.gain / _best(trials).gain
            reason = (
                f"Broader topics that recur (stability {one.stability:.2f}), with {share:.0%} of "
                "the best gain in fit."
            )
            others.append((one.k, reason))
    return replace(decision, other_levels=others)


def _best(trials: Sequence[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.gain)


def _strength(trial: Trial) -> float:
    return trial.gain / max(trial.error(), 1e-9)


def _no_topics(trials: Sequence[Trial]) -> Decision[int]:
    best = _best(trials)
    return Decision(
        1,
        "No number of topics predicts held-out documents clearly better than the words' overall "
        "frequencies do.",
        confidence="weak" if _strength(best) > _BORDERLINE else "likely",
        other_levels=[(simplest_of_best(trials).k, "The best of those tried. It may be noise.")],
    )


def _best_fitting(trials: Sequence[Trial]) -> tuple[Trial, str]:
    """Where documents differ in how much of them is background, that takes up a topic."""
    chosen = simplest_of_best(trials)
    before = next((one for one in trials if one.k == chosen.k - 1), None)
    if before is not None and chosen.widest >= _WIDER * before.widest:
        chosen = before
        fit = "Apart from one for the words that all documents share, more topics predict no better"
    elif len(trials) == 1:
        fit = "No other number was tried"
    elif chosen is trials[-1]:
        fit = "Of those tried, this many topics predict held-out documents best"
    else:
        fit = "More topics predict held-out documents no better, and fewer do worse"
        fit = fit.partition(",")[0] if chosen is trials[0] else fit
    return chosen, (
        f"{fit}. Perplexity is {-math.expm1(-chosen.gain):.1%} lower than without topics, and "
        f"stability over runs is {chosen.stability:.2f}."
    )


def _elbow(trials: Sequence[Trial], at: Trial, most: int) -> float:
    """The gain a topic from half of k up to k, over that from k up to twice k, or `most`."""
    ks, gains = [1, *(one.k for one in trials)], [0, *(one.gain for one in trials)]
    fewer, more = max(at.k / 2, 1), min(2 * at.k, most)
    low, high = np.interp([fewer, more], ks, gains)
    after = max((high - at.gain) / (more - at.k), 1e-9)
    return float((at.gain - low) / (at.k - fewer) / after)


def _confidence(trials: Sequence[Trial], chosen: Trial) -> Confidence:
    if chosen.stability < _SHAKY or len(trials) == 1 or _doubt(trials, chosen):
        return "weak"
    best = _best(trials)
    fewer = [one for one in trials if _DIFFERENT * one.k <= chosen.k]
    stands_out = all(chosen.gain - one.gain > _SIGNIFICANT * chosen.error(one) for one in fewer)
    is_peak = best.k <= max(_DIFFERENT * chosen.k, chosen.k + 1) and best is not trials[-1]
    return "clear" if chosen.stability >= _FIRM and stands_out and is_peak else "likely"


def _doubt(trials: Sequence[Trial], chosen: Trial) -> str | None:
    if len(trials) > 1 and chosen is trials[-1]:
        return f"The fit still improves at {chosen.k} topics, the most tried, so there may be more."
    if len(trials) > 1 and chosen is trials[0] and chosen.k > 2:
        return f"{chosen.k} topics are the fewest tried, so there may be fewer."
    return None
