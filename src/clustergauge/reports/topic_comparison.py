"""What a comparison of topic models says about itself."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from clustergauge.errors import counted, listed
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.interval import CONFIDENCE, Interval
from clustergauge.reports.differences import MOST_RIVALS, differences_chart
from clustergauge.reports.topic_choice_curves import (
    BANDS,
    criteria_charts,
    criteria_sentence,
    curve,
    figures_table,
    known,
    trade_off,
)
from clustergauge.reports.topic_sources import subject, titled
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import Block, Chart, Document, Heading, OnPage, Table
from clustergauge.runtime.arrays import Column
from clustergauge.topics.compare import TopicComparison

_CHARTED_MEASURES = 5
# A measure of a whole model has no interval. There, a gap of this part of its size is clear.
_WIDE_GAP = 0.25


def describe(comparison: TopicComparison) -> Document:
    models = comparison.models
    same_k = len({model._topics.k for model in models.values()}) == 1
    declared = [find_measure(name) for name in comparison._measures]
    ranked_by = [
        measure.name
        for measure in declared
        if comparison._same_texts
        and measure.better != "neither"
        and (measure.compares_k or same_k)
        and sum(model.measures[measure.name].defined for model in models.values()) > 1
    ]
    notes = list(comparison.notes)
    if not same_k and (bound := [measure.name for measure in declared if not measure.compares_k]):
        notes.append(
            f"These move with the number of topics, whatever their quality: {listed(bound)}."
        )
    blocks = [_means(comparison), *(_ranked(comparison, name) for name in ranked_by[:1])]
    dissent = _dissent(comparison, ranked_by)
    verdict = list(_verdict(comparison, ranked_by, dissent))
    charts = OnPage(lambda: _charts(comparison, [*ranked_by[:1], *dissent, *ranked_by[1:]]))
    return Document(
        title=titled(f"Comparison of {counted(len(models), 'topic model')}", comparison._sources),
        verdict=" ".join(verdict),
        headline=verdict[0],
        blocks=[
            *subject(comparison._sources),
            *_over_k(comparison, ranked_by),
            charts,
            *blocks,
            _recurrence(comparison),
        ],
        notes=notes,
        settings=comparison.settings,
    )


def _charts(comparison: TopicComparison, ranked_by: list[str]) -> Iterator[Block]:
    defined = [
        name
        for name in comparison._measures
        if any(model.measures[name].defined for model in comparison.models.values())
    ]
    if not defined:
        return
    yield Heading("At a glance")
    for place, measure in enumerate(list(dict.fromkeys(ranked_by + defined))[:_CHARTED_MEASURES]):
        yield _means_chart(comparison, measure, measure in ranked_by)
        if ranked_by and not place:
            yield _differences_chart(comparison, measure)
    yield Heading("The numbers")


def _means_chart(comparison: TopicComparison, measure: str, ranks: bool) -> Chart:
    names = (comparison.ranking(measure) if ranks else list(comparison.models))[: MOST_RIVALS + 1]
    scores = [comparison[name].measures[measure] for name in names]
    caption = f"{find_measure(measure).better.capitalize()} is better."
    caption = caption if ranks else "This measure does not rank these models."
    if any(score.low is not None for score in scores):
        caption += f" Lines are {CONFIDENCE:.0%} intervals over each model's topics."
    return Intervals(
        title=f"Models by {measure}",
        caption=caption,
        x_label=measure,
        labels=[str(name) for name in names],
        values=[score.value for score in scores],
        low=[score.low for score in scores],
        high=[score.high for score in scores],
    )


def _differences_chart(comparison: TopicComparison, measure: str) -> Chart:
    best, *others = comparison.ranking(measure)
    return differences_chart([comparison.difference(other, best, measure) for other in others])


def _dissent(comparison: TopicComparison, ranked_by: list[str]) -> dict[str, Any]:
    """The measures on which the leader by the first is clearly beaten, and the best who does so."""
    dissent: dict[str, Any] = {}
    for measure in ranked_by[1:]:
        leader = comparison.ranking(ranked_by[0])[0]
        ranking = comparison.ranking(measure)
        for rival in ranking[: ranking.index(leader)]:
            if _is_clear_gap(comparison, rival, leader, measure):
                dissent.setdefault(measure, rival)
    return dissent


def _is_clear_gap(comparison: TopicComparison, a: Any, b: Any, measure: str) -> bool:
    difference = comparison.difference(a, b, measure)
    if measure in comparison[a].per_topic:
        return difference.winner is not None
    size = max(abs(comparison[name][measure]) for name in (a, b))
    return abs(difference.estimate) > _WIDE_GAP * size


def _verdict(
    comparison: TopicComparison, ranked_by: list[str], dissent: dict[str, Any]
) -> Iterator[str]:
    if poor := [name for name, model in comparison.models.items() if model._poor_matches]:
        yield f"The words of {listed(poor)} match the texts poorly, which spoils the comparison."
    if not comparison._same_texts:
        yield "The models were scored on different texts, so none can be called the best."
        yield "Give the same texts for all (--corpus)."
        return
    if not ranked_by:
        yield "No measure here can rank these models."
        return
    measure = ranked_by[0]
    yield from _best_k(comparison, measure)
    best, *others = comparison.ranking(measure)
    differences = [comparison.difference(best, other, measure) for other in others]
    close = [d.b for d in differences if d.winner is None and not math.isnan(d.estimate)]
    if dissent:
        first, rival = next(iter(dissent.items()))
        yield f"The measures disagree: {best} leads on {measure}, and {rival} on {first}."
    elif close:
        yield f"No model is clearly the best by {measure}."
    lead = f"Model {best} has the best {measure}, {comparison[best][measure]:.3f}"
    if flagged := len(comparison[best].flags):
        lead += f", with {flagged} of its {counted(comparison[best]._topics.k, 'topic')} flagged"
    yield f"{lead}."
    if close:
        yield f"Its topics do not show it to be clearly better than {listed(close)}."
    else:
        yield f"There it is clearly ahead of {'the others' if others[1:] else others[0]}."
    for rival in dict.fromkeys(dissent.values()):
        gaps = [
            f"{name} ({comparison[rival][name]:.3f} against {comparison[best][name]:.3f})"
            for name in dissent
            if dissent[name] == rival
        ]
        yield f"Model {rival} is clearly better than {best} on {', '.join(gaps)}."


def _has_runs(comparison: TopicComparison) -> bool:
    return bool((comparison.by_k["runs"] > 1).sum() > 1)


def _best_k(comparison: TopicComparison, measure: str) -> Iterator[str]:
    if not _has_runs(comparison):
        return
    table, sign = comparison.by_k, 1 if find_measure(measure).better == "higher" else -1
    means = {k: sign * mean for k, mean in zip(table["k"].tolist(), table[measure], strict=True)}
    best, *others = sorted((k for k in means if not math.isnan(means[k])), key=lambda k: -means[k])
    runs = {
        k: np.array([one[measure] for one in comparison.models.values() if one._topics.k == k])
        for k in means
    }
    gaps = {k: Interval.welch(means[best] - means[k], [runs[best], runs[k]]) for k in others}
    close = sorted(k for k, gap in gaps.items() if not gap.low > 0)
    lead = f"Over the runs, k = {best} has the best mean {measure}, {sign * means[best]:.3f}"
    yield f"{lead}, but is not clearly ahead of k = {listed(close)}." if close else f"{lead}."


def _over_k(comparison: TopicComparison, ranked_by: list[str]) -> Iterator[Block]:
    """Where there are enough numbers of topics for a curve, or runs to group."""
    table = comparison.by_k
    if not (comparison._same_texts and (len(table["k"]) > 2 or _has_runs(comparison))):
        return

    def charts() -> Iterator[Block]:
        for name in ranked_by[:_CHARTED_MEASURES]:
            caption = f"{find_measure(name).better.capitalize()} is better."
            caption += f" {BANDS}" * known(table, f"{name}_low")
            yield curve(table, name, f"{name} by number of topics", caption)
        if known(table, "overlap"):
            caption = "The share of top words that two runs' topics have in common."
            yield curve(table, "overlap", "Stability over runs", caption)
        coherences = [name for name in ranked_by if find_measure(name).family == "Coherence"]
        for name in coherences[:1]:
            yield from trade_off(table, name)

    ends = [f"{name}_{end}" for name in ranked_by[:1] for end in ("low", "high")]
    names = ["runs", *ranked_by[:1], *ends, *ranked_by[1:3], "overlap"]
    caption = f"Means over the models with k topics. {criteria_sentence(table)}"
    caption += f" Intervals are {CONFIDENCE:.0%}, over those runs." * _has_runs(comparison)
    yield from (Heading("By number of topics"), OnPage(charts))
    yield figures_table(table, "By number of topics", names, " ".join(caption.split()))
    yield OnPage(lambda: criteria_charts(table))


def _means(comparison: TopicComparison) -> Block:
    table = comparison._tables()["models"]
    columns = {name: table[name] for name in ["model", "topics", "flagged", *comparison._measures]}
    return Table("Means over topics", columns | {"model": [str(name) for name in table["model"]]})


def _ranked(comparison: TopicComparison, measure: str) -> Block:
    names = comparison.ranking(measure)
    scores = [comparison[name].measures[measure] for name in names]
    behind = [comparison.difference(name, names[0], measure) for name in names[1:]]
    columns: dict[str, list[Any]] = {
        "model": [str(name) for name in names],
        measure: [score.value for score in scores],
        "interval": [_span(score.low, score.high) for score in scores],
        "random words": [comparison[name].baseline.get(measure) for name in names],
        "against the best": [None, *(difference.estimate for difference in behind)],
        "its interval": [None, *(_span(d.low, d.high) for d in behind)],
    }
    filled = {key: cells for key, cells in columns.items() if cells != [None] * len(names)}
    caption = f"{CONFIDENCE:.0%} intervals over each model's topics, not over training runs."
    return Table(f"Ranked by {measure}", filled, caption)


def _span(low: float | None, high: float | None) -> str | None:
    return None if low is None or math.isnan(low) else f"{low:.3f} to {high:.3f}"


def _recurrence(comparison: TopicComparison) -> Block:
    table = comparison.recurrence
    pairs = zip(table["recurring"], table["paired"], strict=True)
    columns: dict[str, Column] = {
        "model": [str(name) for name in table["first"]],
        "and model": [str(name) for name in table["second"]],
        "top words shared": table["overlap"],
        "topics that recur": [f"{recurring} of {paired}" for recurring, paired in pairs],
    }
    caption = (
        "Topics are paired one to one. A topic recurs if its partner has half of its top words."
    )
    return Table("Recurring topics", columns, caption)
