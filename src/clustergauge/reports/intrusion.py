"""What the scored answers of an intrusion study say about themselves."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from clustergauge.errors import counted, opening
from clustergauge.formats.intrusion import N_OPTIONS, ItemKind
from clustergauge.reports.intrusion_verdict import (
    SIGNIFICANCE,
    automatic_basis,
    automatic_rule,
    sentences,
)
from clustergauge.reports.topic_sources import subject, titled
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import (
    Block,
    Document,
    Heading,
    KeyFigure,
    KeyFigures,
    OnPage,
    Table,
)
from clustergauge.reports.views.lettering import LABEL_EM, em_width, told_apart
from clustergauge.results import as_columns
from clustergauge.runtime.arrays import AnyArray, Column
from clustergauge.topics.intrusion.automatic import BY_MEANING
from clustergauge.topics.intrusion.score import AUTOMATIC, IntrusionResult
from clustergauge.topics.intrusion.votes import (
    PRECISION_OF,
)

_ROWS_IN_A_TERMINAL, _ROWS_IN_A_CHART = 20, 30
_EXCERPT_CHARACTERS = 110
_MODEL_EM = 7
_TITLES = {
    "model_precision": "Model precision",
    "topic_precision": "Topic precision",
    "topic_log_odds": "Topic log odds",
    AUTOMATIC: "Automatic precision",
}


def describe(result: IntrusionResult) -> Document:
    title = "Intrusion study, by the automatic rater" if result.automatic else "Intrusion study"
    verdict = list(sentences(result))
    return Document(
        titled(title, result._sources),
        " ".join(verdict),
        [*subject(result._sources), OnPage(lambda: _page(result), instead=list(_summary(result)))],
        result.notes,
        result.settings,
        headline=verdict[0],
    )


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
        yield from _model_charts(result)
    else:
        yield KeyFigures(list(_figures(result)))
        yield from _item_charts(result)
    yield _measures(result)
    yield from _differences(result)
    if result.measures["model_precision"].defined:
        yield Heading("Topics")
        if several:
            yield from _item_charts(result)
        yield from _topics(result, full=True)
    if result.measures["topic_precision"].defined:
        yield Heading("Documents")
        yield from _documents(result)
    if not result.automatic:
        yield Heading("Raters")
        yield from _agreement(result)
        yield _raters(result)


def _figures(result: IntrusionResult) -> Iterator[KeyFigure]:
    for name in _shown_measures(result):
        score = result.measures[name]
        form = ".2f" if name == "topic_log_odds" else ".0%"
        ends = "" if score.low is None else f"{score.low:{form}} to {score.high:{form}}; "
        remark = (
            f"by {automatic_basis(result)}"
            if name == AUTOMATIC
            else f"guessing {score.chance:{form}}"
        )
        yield KeyFigure(_TITLES[name], f"{score.value:{form}}", ends + remark)
    if not result.automatic:
        answers = counted(int(result.raters["answers"].sum()), "answer")
        yield KeyFigure("Raters", len(result.raters["rater"]), answers)


def _measures(result: IntrusionResult) -> Table:
    rows = [
        {"measure": measure, "model": name, "value": s.value, "low": s.low, "high": s.high}
        | {"guessing": s.chance, "p_value": s.p_value, "items": s.items, "answers": s.answers}
        for measure in _shown_measures(result)
        for name, model in result.models.items()
        if (s := model.measures[measure]).defined
    ]
    meanings = {
        "model_precision": "model_precision is the share of intruding words found",
        "topic_precision": "topic_precision is that of intruding topics",
        "topic_log_odds": "topic_log_odds is 0 at best",
        AUTOMATIC: "automatic_precision is the share of intruding words found by "
        f"{automatic_rule(result.settings)}, without people",
    }
    if "model_precision" not in _shown_measures(result):
        meanings["topic_precision"] = "topic_precision is the share of intruding topics found"
    caption = "; ".join(meanings[measure] for measure in _shown_measures(result))
    caption += ". low and high bound a 95% interval, and p_value tests against guessing."
    return Table("Scores", _without_sole_model(result, as_columns(rows)), caption, max_rows=None)


def _differences(result: IntrusionResult) -> Iterator[Table]:
    rows = [
        {"first": d.a, "second": d.b, "measure": AUTOMATIC if result.automatic else d.measure}
        | {"estimate": d.estimate, "low": d.low, "high": d.high}
        | {"ahead": "unclear" if d.winner is None else d.winner}
        for d in result.differences
    ]
    if rows:
        caption = "First minus second, with a 95% interval. Each pair is judged on its own."
        yield Table("Differences", as_columns(rows), caption)


def _topics(result: IntrusionResult, full: bool) -> Iterator[Table]:
    table = result.per_topic
    order = _lowest_first(table["model_precision"])
    if not len(order):
        return
    names = ["model", "topic", "words", "intruder"]
    if result.automatic:
        columns = _rows_of(table, [*names, "mistaken_for"], order)
        columns["automatic rater"] = _found(result, order)
        title = "Topics, the automatic rater's misses first"
        caption = "mistaken_for is the word of the topic that it took for the intruder."
    else:
        names += ["answers", "model_precision", *(["low", "high"] if full else []), "mistaken_for"]
        columns = _rows_of(table, names, order)
        columns = {"precision" if n == "model_precision" else n: c for n, c in columns.items()}
        if full and AUTOMATIC in table:
            columns["automatic rater"] = _found(result, order)
        title = "Topics, the least clear first"
        caption = "mistaken_for is a word of the topic that more raters chose than the intruder."
    yield Table(
        title, _without_sole_model(result, columns), caption, _ROWS_IN_A_TERMINAL, ["mistaken_for"]
    )


def _documents(result: IntrusionResult) -> Iterator[Table]:
    order = _lowest_first(result.per_document["topic_log_odds"])
    names = ["model", "document", "text", "intruder", "answers", "topic_precision"]
    columns = _rows_of(result.per_document, [*names, "topic_log_odds"], order)
    columns["text"] = [opening(text, _EXCERPT_CHARACTERS) for text in columns["text"]]
    caption = "Documents are numbered from 0. A low value means that its topics describe it badly."
    yield Table(
        "Documents, the worst described first", _without_sole_model(result, columns), caption
    )
    names = ["model", "topic", "words", "documents", "topic_precision", "topic_log_odds"]
    order = _lowest_first(result.per_topic["topic_log_odds"])
    columns = _rows_of(result.per_topic, names, order)
    for end in ("low", "high"):
        ends = result.per_topic[f"topic_log_odds_{end}"][order]
        columns[end] = [None if math.isnan(value) else value for value in ends]
    caption = "low and high bound the log odds of a topic that leads two documents or more."
    yield Table("Documents by their largest topic", _without_sole_model(result, columns), caption)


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
    return Table("Raters", _rows_of(table, names, order), caption, _ROWS_IN_A_TERMINAL, ["flag"])


def _model_charts(result: IntrusionResult) -> Iterator[Intervals]:
    for measure in _shown_measures(result):
        if measure == AUTOMATIC and not result.automatic:
            continue
        scores = {name: model.measures[measure] for name, model in result.models.items()}
        scores = {name: score for name, score in scores.items() if score.defined}
        names = sorted(scores, key=lambda name: -scores[name].value)
        is_share = measure != "topic_log_odds"
        kind: ItemKind = "topic" if measure == "topic_precision" else "word"
        yield Intervals(
            title=f"{_TITLES[measure]} by model",
            caption="Further right is better. Lines are 95% intervals.",
            x_label=f"Share of intruding {kind}s found" if is_share else "Log odds (0 is best)",
            labels=names,
            values=[scores[name].value for name in names],
            low=np.array([scores[name].low for name in names], float),
            high=np.array([scores[name].high for name in names], float),
            levels={"guessing": 1 / N_OPTIONS[kind]} if is_share else {},
            span=(0, 1) if is_share else (0,),
        )


def _item_charts(result: IntrusionResult) -> Iterator[Intervals]:
    several = len(result.models) > 1
    if result.automatic:
        if not several:
            yield from _model_charts(result)
        return
    short = zip(result.models, told_apart(result.models, _MODEL_EM), strict=True)
    prefixes = {model: f"{name}, " if several else "" for model, name in short}
    for kind, measure in PRECISION_OF.items():
        table = result.per_topic if kind == "word" else result.per_document
        values = table[measure]
        every = _lowest_first(values)
        order, unit = every[:_ROWS_IN_A_CHART], "topic" if kind == "word" else "document"
        if not len(order):
            continue
        cut = (
            f" These are the lowest {len(order)} of {len(every):,}."
            if len(every) > len(order)
            else ""
        )
        yield Intervals(
            title=f"Intruding {kind}s found, by {unit}",
            caption=f"Lines are 95% intervals over raters. Grey {unit}s are not clearly above "
            f"guessing.{cut}",
            x_label=f"Share of raters who found the intruding {kind}",
            labels=[_item_label(table, n, kind, prefixes) for n in order],
            values=values[order],
            low=table["low"][order],
            high=table["high"][order],
            strong=(table["p_value"][order] <= SIGNIFICANCE).tolist(),
            levels={"guessing": 1 / N_OPTIONS[kind]},
            span=(0, 1),
        )


def _item_label(
    table: Mapping[str, AnyArray], row: int, kind: ItemKind, prefixes: Mapping[str, str]
) -> str:
    """The fullest that fits."""
    prefix = prefixes[table["model"][row]]
    if kind == "word":
        number, words = table["topic"][row], table["words"][row].split()
        fuller = [f"{prefix}{number}: {' '.join(words[:n])}" for n in (3, 2, 1)]
    else:
        number = table["document"][row]
        fuller = [f"{prefix}document {number}"]
    return next((label for label in fuller if em_width(label) <= LABEL_EM), f"{prefix}{number}")


def _shown_measures(result: IntrusionResult) -> list[str]:
    """Without people, model precision is the automatic rater's, and goes only by that name."""
    defined = [name for name, score in result.measures.items() if score.defined]
    return [AUTOMATIC] if result.automatic else defined


def _lowest_first(values: AnyArray) -> AnyArray:
    """The order of the rows that have a value."""
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]


def _found(result: IntrusionResult, order: AnyArray) -> Column:
    values: AnyArray = result.per_topic[AUTOMATIC][order]
    if BY_MEANING in result.settings:
        return values
    return ["" if math.isnan(value) else "found" if value else "missed" for value in values]


def _rows_of(table: Mapping[str, AnyArray], names: list[str], order: AnyArray) -> dict[str, Column]:
    return {name: table[name][order] for name in names}


def _without_sole_model(result: IntrusionResult, columns: dict[str, Column]) -> dict[str, Column]:
    """One model needs no column for its name."""
    return {n: column for n, column in columns.items() if n != "model" or len(result.models) > 1}
