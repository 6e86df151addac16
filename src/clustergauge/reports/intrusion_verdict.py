"""The outcome of an intrusion study, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from clustergauge.errors import counted
from clustergauge.formats.intrusion import N_OPTIONS
from clustergauge.inference.difference import Difference
from clustergauge.topics.intrusion.automatic import BY_MEANING
from clustergauge.topics.intrusion.score import IntrusionResult
from clustergauge.topics.intrusion.votes import (
    KIND_OF,
    PRECISION_OF,
    IntrusionMeasure,
    IntrusionScore,
)

SIGNIFICANCE = 0.05
_TESTS = {"topic_precision": "Topic intrusion", "topic_log_odds": "The log odds measure"}


def sentences(result: IntrusionResult) -> Iterator[str]:
    n_raters = len(result.raters["rater"])
    people = "The one rater" if n_raters == 1 else f"The {n_raters:,} raters"
    who = "The automatic rater" if result.automatic else people
    main = PRECISION_OF["word" if result.measures["model_precision"].defined else "topic"]
    ranked = _ranked(result, main)
    if len(ranked) > 1:
        yield from _ranking(result, ranked, main, who)
    else:
        for kind, measure in PRECISION_OF.items():
            if (score := result.measures[measure]).defined:
                yield (
                    f"{who if measure == main else 'They'} found {score.value:.0%} of the "
                    f"intruding {kind}s, {'more' if _beats_chance(score) else 'not clearly more'}"
                    f" than the {score.chance:.0%} of guessing."
                )
    if result.automatic:
        yield f"This is a first reading from {automatic_basis(result)}, without people's answers."
        return
    weak = int((result.per_topic["model_precision"] <= 1 / N_OPTIONS["word"]).sum())
    if weak and len(ranked) == 1 and _beats_chance(result.measures[main]):
        yield f"In {counted(weak, 'topic')}, they did no better than guessing."
    if flagged := sum(map(bool, result.raters["flag"])):
        yield f"The answers of {counted(flagged, 'rater')} look careless."


def _ranked(result: IntrusionResult, measure: str) -> list[str]:
    """The models that have answers, from the best down."""
    names = [name for name, model in result.models.items() if model.measures[measure].defined]
    return sorted(names, key=lambda name: -result.models[name][measure])


def _ranking(
    result: IntrusionResult, ranked: list[str], measure: IntrusionMeasure, who: str
) -> Iterator[str]:
    best, *others = ranked
    close = [name for name in others if not result.difference(best, name, measure).low > 0]
    judge = "the automatic rater" if result.automatic else "raters"
    kind, rivals = KIND_OF[measure], " or ".join(close[:3])
    unclear = f"The answers of {judge} on {kind}s do not clearly put {best} ahead of {rivals}."
    by_documents = _ranked(result, "topic_precision") if kind == "word" else []
    dissent = _dissent(result, best, measure)
    if dissent and close:
        yield f"{_TESTS[dissent.measure]} favours {dissent.a}, and {kind} intrusion has no winner."
    elif dissent:
        other = _TESTS[dissent.measure].lower()
        yield f"The tests disagree: {kind} intrusion favours {best}, and {other} {dissent.a}."
    else:
        yield unclear if close else f"The topics of {best} made the most sense to {judge}."
    yield f"{who} found {_shares_found(result, ranked, measure)}."
    if lost := [n for n in ranked if not _beats_chance(result.models[n].measures[measure])]:
        yield f"That is not clearly more than guessing for {', '.join(lost)}."
    if len(by_documents) > 1:
        yield f"They found {_shares_found(result, by_documents, 'topic_precision')}."
    if dissent and dissent.measure == "topic_log_odds":
        yield (
            f"The log odds are {result.models[dissent.a][dissent.measure]:.2f} in {dissent.a}, "
            f"against {result.models[best][dissent.measure]:.2f} in {best}, but they also depend "
            "on how sparse a model is."
        )


def _dissent(result: IntrusionResult, best: str, main: IntrusionMeasure) -> Difference | None:
    """The first measure on which another model is clearly ahead of the `best` by the `main` one."""
    differences = (
        result.difference(rival, best, measure)
        for measure in KIND_OF
        if measure != main
        for rival in _ranked(result, measure)
        if rival != best
    )
    return next((difference for difference in differences if difference.low > 0), None)


def _shares_found(result: IntrusionResult, ranked: list[str], measure: IntrusionMeasure) -> str:
    best, *others = ranked
    rest = ", ".join(f"{result.models[name][measure]:.0%} in {name}" for name in others[:3])
    return (
        f"{result.models[best][measure]:.0%} of the intruding {KIND_OF[measure]}s in {best}, "
        f"against {rest}"
    )


def _beats_chance(score: IntrusionScore) -> bool:
    return score.p_value is not None and score.p_value <= SIGNIFICANCE


def automatic_rule(settings: Mapping[str, Any]) -> str:
    if BY_MEANING in settings:
        return f"the least like vector in {settings[BY_MEANING]}"
    return "lowest mean NPMI"


def automatic_basis(result: IntrusionResult) -> str:
    return "word vectors" if BY_MEANING in result.settings else "word counts"
