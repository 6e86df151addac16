"""What the outcome of a study says about itself."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from clustergauge.errors import counted, opening
from clustergauge.formats.intrusion.key import N_OPTIONS
from clustergauge.reports.intrusion_charts import (
    LABELS,
    LEVEL,
    from_the_worst,
    item_charts,
    model_charts,
    shown_measures,
)
from clustergauge.reports.views.document import (
    Block,
    Document,
    Heading,
    KeyFigure,
    KeyFigures,
    OnPage,
    Table,
)
from clustergauge.results import as_columns
from clustergauge.runtime.arrays import AnyArray, Column
from clustergauge.topics.intrusion.marking import KIND_OF, PRECISION_OF, Outcome
from clustergauge.topics.intrusion.result import AUTOMATIC, IntrusionResult

_ROWS_IN_A_TERMINAL = 20
_EXCERPT = 110  # characters


def describe(result: IntrusionResult) -> Document:
    return Document(
        "Intrusion study: automatic rater" if result.automatic else "Intrusion study",
        " ".join(_verdict(result)),
        [OnPage(lambda: _page(result), instead=list(_summary(result)))],
        result.notes,
        result.settings,
    )


def _verdict(result: IntrusionResult) -> Iterator[str]:
    n_raters = len(result.raters["rater"])
    people = "The one rater" if n_raters == 1 else f"The {n_raters:,} raters"
    who = "The automatic rater" if result.automatic else people
    main = "model_precision" if result.measures["model_precision"].defined else "topic_precision"
    ranked = [name for name, model in result.models.items() if model.measures[main].defined]
    ranked.sort(key=lambda name: -result.models[name][main])
    if len(ranked) > 1:
        yield from _ranking(result, ranked, main, who)
    else:
        for kind, measure in PRECISION_OF.items():
            if (outcome := result.measures[measure]).defined:
                yield (
                    f"{who if measure == main else 'They'} found {outcome.value:.0%} of the "
                    f"intruding {kind}s, {'more' if _beats_chance(outcome) else 'not clearly more'}"
                    f" than the {outcome.chance:.0%} of guessing."
                )
    if result.automatic:
        yield "This is a first reading from word counts, without people's answers."
        return
    weak = int((result.per_topic["model_precision"] <= 1 / N_OPTIONS["word"]).sum())
    if weak and len(ranked) == 1 and _beats_chance(result.measures[main]):
        yield f"In {counted(weak, 'topic')}, they did no better than guessing."
    if flagged := sum(map(bool, result.raters["flag"])):
        yield f"The answers of {counted(flagged, 'rater')} look careless."


def _ranking(result: IntrusionResult, ranked: list[str], measure: str, who: str) -> Iterator[str]:
    best, *others = ranked
    close = [name for name in others if not result.difference(best, name, measure).low > 0]
    judge = "the automatic rater" if result.automatic else "raters"
    if close:
        yield f"The answers of {judge} do not clearly put {best} ahead of {' or '.join(close[:3])}."
    else:
        yield f"The topics of {best} made the most sense to {judge}."
    rest = ", ".join(f"{result.models[name][measure]:.0%} in {name}" for name in others[:3])
    yield (
        f"{who} found {result.models[best][measure]:.0%} of the intruding {KIND_OF[measure]}s in "
        f"{best}, against {rest}."
    )
    if lost := [n for n in ranked if not _beats_chance(result.models[n].measures[measure])]:
        yield f"That is not clearly more than guessing for {', '.join(lost)}."


def _beats_chance(outcome: Outcome) -> bool:
    return outcome.p_value is not None and outcome.p_value <= LEVEL


def _summary(result: IntrusionResult) -> Iterator[Block]:
    yield _measures(result)
    yield from _differences(result)
    yield from _topics(result, full=False)
    yield from _agreement(result)
    if not result.automatic:
        yield _raters(result)


def _page(result: IntrusionResult) -> Iterator[Block]:
    several = len(result.models) > 1
    if several:
        yield Heading("Models")
        yield from model_charts(result)
    else:
        yield KeyFigures(list(_figures(result)))
        yield from item_charts(result)
    yield _measures(result)
    yield from _differences(result)
    if result.measures["model_precision"].defined:
        yield Heading("Topics")
        if several:
            yield from item_charts(result)
        yield from _topics(result, full=True)
    if result.measures["topic_precision"].defined:
        yield Heading("Documents")
        yield from _documents(result)
    if not result.automatic:
        yield Heading("Raters")
        yield from _agreement(result)
        yield _raters(result)


def _figures(result: IntrusionResult) -> Iterator[KeyFigure]:
    for name in shown_measures(result):
        outcome = result.measures[name]
        form = ".2f" if name == "topic_log_odds" else ".0%"
        ends = "" if outcome.low is None else f"{outcome.low:{form}} to {outcome.high:{form}}; "
        remark = "by word counts" if name == AUTOMATIC else f"guessing {outcome.chance:{form}}"
        yield KeyFigure(LABELS[name], f"{outcome.value:{form}}", ends + remark)
    if not result.automatic:
        answers = counted(int(result.raters["answers"].sum()), "answer")
        yield KeyFigure("Raters", len(result.raters["rater"]), answers)


def _measures(result: IntrusionResult) -> Table:
    rows = [
        {"measure": measure, "model": name, "value": o.value, "low": o.low, "high": o.high}
        | {"guessing": o.chance, "p_value": o.p_value, "items": o.items, "answers": o.answers}
        for measure in shown_measures(result)
        for name, model in result.models.items()
        if (o := model.measures[measure]).defined
    ]
    meanings = {
        "model_precision": "model_precision is the share of intruding words found",
        "topic_precision": "topic_precision is that of intruding topics",
        "topic_log_odds": "topic_log_odds is 0 at best",
        AUTOMATIC: "automatic_precision is the share of intruding words found by lowest mean "
        "NPMI, without people",
    }
    if "model_precision" not in shown_measures(result):
        meanings["topic_precision"] = "topic_precision is the share of intruding topics found"
    caption = "; ".join(meanings[measure] for measure in shown_measures(result))
    caption += ". low and high bound a 95% interval, and p_value tests against guessing."
    return Table("Scores", _for(result, as_columns(rows)), caption, max_rows=None)


def _differences(result: IntrusionResult) -> Iterator[Table]:
    rows = [
        {"first": gap.a, "second": gap.b, "measure": AUTOMATIC if result.automatic else gap.measure}
        | {"estimate": gap.estimate, "low": gap.low, "high": gap.high}
        | {"ahead": "unclear" if gap.winner is None else gap.winner}
        for gap in result.differences
    ]
    if rows:
        caption = "First minus second, with a 95% interval. Each pair is judged on its own."
        yield Table("Differences", as_columns(rows), caption)


def _topics(result: IntrusionResult, full: bool) -> Iterator[Table]:
    table = result.per_topic
    order = from_the_worst(table["model_precision"])
    if not len(order):
        return
    names = ["model", "topic", "words", "intruder"]
    if result.automatic:
        columns = _picked(table, [*names, "mistaken_for"], order)
        columns["automatic rater"] = _found(table[AUTOMATIC][order])
        title = "Topics, the automatic rater's misses first"
        caption = "mistaken_for is the word of the topic that it took for the intruder."
    else:
        names += ["answers", "model_precision", *(["low", "high"] if full else []), "mistaken_for"]
        columns = _picked(table, names, order)
        columns = {"precision" if n == "model_precision" else n: c for n, c in columns.items()}
        if full and AUTOMATIC in table:
            columns["automatic rater"] = _found(table[AUTOMATIC][order])
        title = "Topics, the least clear first"
        caption = "mistaken_for is a word of the topic that more raters chose than the intruder."
    yield Table(title, _for(result, columns), caption, _ROWS_IN_A_TERMINAL, ["mistaken_for"])


def _documents(result: IntrusionResult) -> Iterator[Table]:
    order = from_the_worst(result.per_document["topic_log_odds"])
    names = ["model", "document", "text", "intruder", "answers", "topic_precision"]
    columns = _picked(result.per_document, [*names, "topic_log_odds"], order)
    columns["text"] = [opening(text, _EXCERPT) for text in columns["text"]]
    caption = "Documents are numbered from 0. A low value means that its topics describe it badly."
    yield Table("Documents, the worst described first", _for(result, columns), caption)
    names = ["model", "topic", "words", "documents", "topic_precision", "topic_log_odds"]
    order = from_the_worst(result.per_topic["topic_log_odds"])
    columns = _picked(result.per_topic, names, order)
    for end in ("low", "high"):
        ends = result.per_topic[f"topic_log_odds_{end}"][order]
        columns[end] = [None if math.isnan(value) else value for value in ends]
    caption = "low and high bound the log odds of a topic that leads two documents or more."
    yield Table("Documents by their largest topic", _for(result, columns), caption)


def _agreement(result: IntrusionResult) -> Iterator[Table]:
    rows = [
        {"items": kind} | {name: score.value for name, score in scores.items()}
        for kind, scores in result.agreement.items()
        if scores["same_choice"].defined
    ]
    if rows:
        caption = (
            "same_choice is how often two raters chose alike. Krippendorff's alpha is 0 for chance "
            "agreement and 1 for full: on the option chosen, and on being right or wrong."
        )
        yield Table("Agreement between raters", as_columns(rows), caption)


def _raters(result: IntrusionResult) -> Table:
    table = result.raters
    scored = [name for name in PRECISION_OF.values() if result.measures[name].defined]
    flagged = table["flag"].astype(bool)
    order = np.lexsort((table[scored[0]], ~flagged))
    names = ["rater", "answers", *scored, *(["flag"] if flagged.any() else [])]
    caption = "Flagged raters still count. Leave one out with --exclude." if flagged.any() else ""
    return Table("Raters", _picked(table, names, order), caption, _ROWS_IN_A_TERMINAL, ["flag"])


def _found(values: AnyArray) -> list[str]:
    return ["" if math.isnan(value) else "found" if value else "missed" for value in values]


def _picked(table: Mapping[str, AnyArray], names: list[str], order: AnyArray) -> dict[str, Column]:
    return {name: table[name][order] for name in names}


def _for(result: IntrusionResult, columns: dict[str, Column]) -> dict[str, Column]:
    """One model needs no column for its name."""
    return {n: column for n, column in columns.items() if n != "model" or len(result.models) > 1}
