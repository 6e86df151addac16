"""What a comparison of topic models says about itself."""

import math
from collections.abc import Iterator
from typing import Any

from clustergauge.errors import counted, listed
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.interval import CONFIDENCE
from clustergauge.reports.differences import MOST_RIVALS, differences_chart
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import Block, Chart, Document, Heading, OnPage, Table
from clustergauge.runtime.arrays import Column
from clustergauge.topics.compare import TopicComparison

_CHARTED_MEASURES = 5


def describe(comparison: TopicComparison) -> Document:
    models = comparison.models
    same_k = len({model._topics.k for model in models.values()}) == 1
    declared = [find_measure(name) for name in comparison._measures]
    ranked_by = [
        measure.name
        for measure in declared
        if measure.better != "neither"
        and (measure.compares_k or same_k)
        and sum(model.measures[measure.name].defined for model in models.values()) > 1
    ]
    notes = list(comparison.notes)
    if not same_k and (bound := [measure.name for measure in declared if not measure.compares_k]):
        notes.append(
            f"These move with the number of topics, whatever their quality: {listed(bound)}."
        )
    blocks = [_means(comparison), *(_ranked(comparison, name) for name in ranked_by[:1])]
    return Document(
        title=f"Comparison of {counted(len(models), 'topic model')}",
        verdict=" ".join(_verdict(comparison, ranked_by)),
        blocks=[OnPage(lambda: _charts(comparison, ranked_by)), *blocks, _recurrence(comparison)],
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


def _verdict(comparison: TopicComparison, ranked_by: list[str]) -> Iterator[str]:
    if poor := [name for name, model in comparison.models.items() if model._poor_matches]:
        yield f"The words of {listed(poor)} match the texts poorly, which spoils the comparison."
    yield (
        _leader(comparison, ranked_by[0]) if ranked_by else "No measure here can rank these models."
    )


def _leader(comparison: TopicComparison, measure: str) -> str:
    best, *others = comparison.ranking(measure)
    differences = [comparison.difference(best, other, measure) for other in others]
    close = [d.b for d in differences if d.winner is None and not math.isnan(d.estimate)]
    lead = f"Model {best} has the best {measure}, {comparison[best][measure]:.3f}"
    if flagged := len(comparison[best].flags):
        lead += f", with {flagged} of its {counted(comparison[best]._topics.k, 'topic')} flagged"
    if not close:
        return f"{lead}. It is clearly ahead of {'the others' if others[1:] else others[0]}."
    return f"{lead}. Its topics do not show it to be clearly better than {listed(close)}."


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
