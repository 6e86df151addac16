"""What the evaluation of a topic model says about itself."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from clustergauge.errors import counted, listed
from clustergauge.measures.catalog import find_measure
from clustergauge.reports.views.document import (
    Block,
    Document,
    Heading,
    KeyFigure,
    KeyFigures,
    OnPage,
    Table,
)
from clustergauge.runtime.arrays import Column
from clustergauge.topics.result import TopicEvaluation

_MEASURES_A_TABLE = 4
_MAX_ROWS = 100


def describe(result: TopicEvaluation) -> Document:
    return Document(
        title=f"Evaluation of {counted(result._topics.k, 'topic')}",
        verdict=" ".join([*result._alarms, *_coherence(result), _distrust(result)]),
        headline=result._alarms[0].partition(". ")[0].rstrip(".") + "."
        if result._alarms
        else _headline(result),
        blocks=[
            OnPage(lambda: _page(result), [_means(result), *_per_topic(result), *_flags(result)])
        ],
        notes=[note for note in result.notes if note not in result._alarms],
        settings=result.settings,
    )


def _page(result: TopicEvaluation) -> Iterator[Block]:
    from clustergauge.reports.termite import termite_blocks
    from clustergauge.reports.topic_charts import cards, overview

    yield from (_key_figures(result), Heading("At a glance"))
    yield from overview(result)
    yield from (Heading("Topics"), _sortable(result))
    yield from (Heading("Word clouds"), cards(result))
    yield Heading("Terms by topic")
    yield from termite_blocks(result)
    yield from (Heading("Scores"), _means(result))
    yield from _flags(result)


def _headline(result: TopicEvaluation) -> str:
    topics, flagged = counted(result._topics.k, "topic"), len(result.flags)
    if flagged:
        return f"{flagged:,} of {topics} {'gives' if flagged == 1 else 'give'} cause for doubt."
    if {"corpus", "reference"} & result.settings.keys():
        return _distrust(result)
    return f"{topics}, judged without their texts."


def _key_figures(result: TopicEvaluation) -> KeyFigures:
    figures = [KeyFigure("topics", result._topics.k, f"{len(result.flags):,} flagged")]
    for name in [name for name, score in result.measures.items() if score.defined]:
        if (better := find_measure(name).better) == "neither":
            continue
        remark = f"{better} is better"
        if name in result.baseline:
            remark = f"random words score {result.baseline[name]:.3f}"
        figures.append(KeyFigure(name, result[name], remark))
    return KeyFigures(figures[:5])


def _sortable(result: TopicEvaluation) -> Table:
    table = result.per_topic
    columns: dict[str, Column] = {"topic": [str(name) for name in table["topic"]]}
    columns["top words"] = table["words"]
    if result.flags:
        found = (result.flags.get(name, ()) for name in result._topics.ids)
        columns["flags"] = [", ".join(flag.name for flag in flags) for flags in found]
    names = [name for name in result.skipped if result.measures[name].defined]
    columns |= {name: table[name] for name in ["share", *names] if name in table}
    caption = "Press a column's heading to sort by it."
    return Table("Topics", columns, caption, warning_columns=["flags"])


def _coherence(result: TopicEvaluation) -> list[str]:
    for name, score in result.measures.items():
        if score.defined and find_measure(name).family == "Coherence":
            chance = result.baseline.get(name)
            against = "" if chance is None else f", against {chance:.3f} for random words"
            return [f"Mean {name} is {score.value:.3f}{against}."]
    if {"corpus", "reference"} & result.settings.keys():
        return []
    return ["Without texts (--corpus), coherence is unknown and few faults can be seen."]


def _distrust(result: TopicEvaluation) -> str:
    if not result.flags:
        return "No topic is flagged."
    kinds = Counter(flag.name for flags in result.flags.values() for flag in flags)
    return (
        f"Distrust {len(result.flags):,} of {counted(result._topics.k, 'topic')} "
        f"({', '.join(f'{name}: {count}' for name, count in kinds.most_common())}): "
        f"{listed([str(name) for name in result.flags])}."
    )


def _means(result: TopicEvaluation) -> Table:
    names, skipped = list(result.measures), result.skipped
    columns: dict[str, list[Any]] = {
        "measure": names,
        "value": [result[name] for name in names],
        "random words": [result.baseline.get(name) for name in names],
        "better": [find_measure(name).better for name in names],
        "top words": [result.settings["top_n"].get(name) for name in names],
        "topics skipped": [
            (skipped.get(name) or None) if result.measures[name].defined else None for name in names
        ],
        "why undefined": [result.measures[name].reason for name in names],
    }
    filled = {key: column for key, column in columns.items() if column != [None] * len(names)}
    texts = [
        f"{found['name']} ({counted(found['documents'], 'document')}, "
        f"{counted(found['tokens'], 'token')})"
        for key in ("corpus", "reference")
        if (found := result.settings.get(key))
    ]
    return Table("The model", filled, f"Counted in {' and '.join(texts)}." if texts else "")


def _per_topic(result: TopicEvaluation) -> list[Block]:
    table = result.per_topic
    names = [name for name in result.skipped if result.measures[name].defined]
    ids = {"topic": [str(name) for name in table["topic"]]}
    first: dict[str, Column] = ids | {name: table[name] for name in names[:_MEASURES_A_TABLE]}
    first["top words"] = table["words"]
    blocks: list[Block] = [Table("Topics", first, max_rows=_MAX_ROWS)]
    for start in range(_MEASURES_A_TABLE, len(names), _MEASURES_A_TABLE + 1):
        more = {name: table[name] for name in names[start : start + _MEASURES_A_TABLE + 1]}
        blocks.append(Table("Topics, continued", {**ids, **more}, max_rows=_MAX_ROWS))
    return blocks


def _flags(result: TopicEvaluation) -> list[Block]:
    table = dict(result._flag_table)
    table["topic"] = [str(name) for name in table["topic"]]
    return [Table("Topics to distrust", table, max_rows=_MAX_ROWS)] if result.flags else []
