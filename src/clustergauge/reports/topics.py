"""What the evaluation of a topic model says about itself."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import numpy as np

from clustergauge.errors import InputError, Notes, counted, listed, opening
from clustergauge.measures.catalog import find_measure
from clustergauge.reports.termite import matrix_block, quote
from clustergauge.reports.topic_sources import subject, titled
from clustergauge.reports.views.charts import Group, Intervals, Scatter
from clustergauge.reports.views.document import (
    Block,
    Card,
    Cards,
    Chart,
    Document,
    Heading,
    KeyFigure,
    KeyFigures,
    OnPage,
    Paragraph,
    Table,
)
from clustergauge.reports.views.lettering import LABEL_EM, em_width
from clustergauge.runtime.arrays import Bools, Column, Floats
from clustergauge.runtime.threads import runner_for
from clustergauge.tallies.topics.passages import Example
from clustergauge.topics.counting import example_documents
from clustergauge.topics.evaluation import TopicEvaluation
from clustergauge.topics.options import SEMANTIC
from clustergauge.topics.termite import seriate_terms

_MEASURES_A_TABLE = 4
_MAX_ROWS = 100
_MOST_FIGURES = 5
_CLOUD_WORDS = 25
_MOST_CARDS = 120
_MOST_BARS = 24
_MOST_LABELS, _MOST_WORDED_LABELS = 150, 12
_QUOTE_LENGTH = 200
_MATRIX_TERMS, _MATRIX_TERMS_SHOWN = 250, 100


def describe(result: TopicEvaluation) -> Document:
    tables = [_means(result), *_per_topic(result), *_flags(result)]
    return Document(
        title=titled(f"Evaluation of {counted(result._topics.k, 'topic')}", result._sources),
        verdict=" ".join(
            [*result._poor_matches, *_coherence(result), *_known(result), _distrust(result)]
        ),
        headline=_headline(result),
        blocks=[*subject(result._sources), OnPage(lambda: _page(result), instead=tables)],
        notes=[note for note in result.notes if note not in result._poor_matches],
        settings=result.settings,
    )


def _page(result: TopicEvaluation) -> Iterator[Block]:
    yield from (_key_figures(result), Heading("At a glance"))
    yield from _overview(result)
    yield from (Heading("Topics"), _sortable(result))
    examples = _examples(result)
    cards = _cards(result, examples)
    yield from (Heading("Word clouds"), cards)
    in_clouds = [word for card in cards.cards for word in card.words]
    yield from (Heading("Terms by topic"), _term_matrix(result, examples, in_clouds))
    yield from (Heading("Scores"), _means(result))
    yield from _flags(result)


def _headline(result: TopicEvaluation) -> str:
    if result._poor_matches:
        return "The top words match the texts poorly."
    topics, flagged = counted(result._topics.k, "topic"), len(result.flags)
    if flagged:
        return f"{flagged:,} of {topics} {'gives' if flagged == 1 else 'give'} cause for doubt."
    return _distrust(result) if _had_texts(result) else f"{topics}, judged without their texts."


def _had_texts(result: TopicEvaluation) -> bool:
    return "corpus" in result.settings or "reference" in result.settings


def _coherence(result: TopicEvaluation) -> list[str]:
    """The first coherence by counts, and that by meaning."""
    defined = [name for name, score in result.measures.items() if score.defined]
    by_counts = [n for n in defined if n != SEMANTIC and find_measure(n).family == "Coherence"]
    sentences = []
    for name in by_counts[:1] + [SEMANTIC] * (SEMANTIC in defined):
        chance = result.baseline.get(name)
        against = "" if chance is None else f", against {chance:.3f} for random words"
        sentences.append(f"Mean {name} is {result[name]:.3f}{against}.")
    if _had_texts(result):
        return sentences
    unknown = "" if sentences else "coherence is unknown and "
    return [*sentences, f"Without texts (--corpus), {unknown}few faults can be seen."]


def _known(result: TopicEvaluation) -> Iterator[str]:
    if "class" in result.per_topic and result.measures["purity"].defined:
        yield (
            f"{result['purity']:.0%} of the documents are of their main topic's commonest class "
            f"(adjusted_rand {result['adjusted_rand']:.3f})."
        )
    if "perplexity" in result.baseline:
        yield (
            f"Held-out perplexity is {result['perplexity']:,.0f}, against "
            f"{result.baseline['perplexity']:,.0f} without topics."
        )


def _distrust(result: TopicEvaluation) -> str:
    if not result.flags:
        return "No topic is flagged."
    kinds = Counter(flag.name for flags in result.flags.values() for flag in flags)
    return (
        f"Distrust {len(result.flags):,} of {counted(result._topics.k, 'topic')} "
        f"({', '.join(f'{name}: {count}' for name, count in kinds.most_common())}): "
        f"{listed(result.flags)}."
    )


def _key_figures(result: TopicEvaluation) -> KeyFigures:
    figures = [KeyFigure("topics", result._topics.k, f"{len(result.flags):,} flagged")]
    for name in [name for name, score in result.measures.items() if score.defined]:
        if (better := find_measure(name).better) == "neither":
            continue
        remark = f"{better} is better"
        if name == "perplexity":
            remark = f"{result.baseline[name]:,.0f} without topics"
        elif name in result.baseline:
            remark = f"random words score {result.baseline[name]:.3f}"
        figures.append(KeyFigure(name, result[name], remark))
    asked_for = [figure for figure in figures if figure.label in ("adjusted_rand", "perplexity")]
    others = [figure for figure in figures if figure not in asked_for]
    return KeyFigures(others[: _MOST_FIGURES - len(asked_for)] + asked_for)


def _means(result: TopicEvaluation) -> Table:
    names, skipped = list(result.measures), result.skipped
    columns: dict[str, list[Any]] = {
        "measure": names,
        "value": [result[name] for name in names],
        "random words": [None if n == "perplexity" else result.baseline.get(n) for n in names],
        "better": [find_measure(name).better for name in names],
        "top words": [result.settings["top_n"].get(name) for name in names],
        "topics skipped": [
            (skipped.get(name) or None) if result.measures[name].defined else None for name in names
        ],
        "why undefined": [result.measures[name].reason for name in names],
    }
    filled = {key: column for key, column in columns.items() if column != [None] * len(names)}
    texts = [
        f"{PurePath(found['name']).name} ({counted(found['documents'], 'document')}, "
        f"{counted(found['tokens'], 'token')})"
        for key in ("corpus", "reference")
        if (found := result.settings.get(key))
    ]
    return Table("The model", filled, f"Counted in {' and '.join(texts)}." if texts else "")


def _scored_by_topic(result: TopicEvaluation) -> list[str]:
    """The measures that have a value for some topic."""
    return [name for name, s in result.measures.items() if s.defined and name in result.per_topic]


def _per_topic(result: TopicEvaluation) -> list[Block]:
    table = result.per_topic
    names = _scored_by_topic(result)
    ids: dict[str, Column] = {"topic": [str(name) for name in table["topic"]]}
    first: dict[str, Column] = {**ids, "name": table["name"]}
    first |= {name: table[name] for name in names[:_MEASURES_A_TABLE]}
    blocks: list[Block] = [Table("Topics", first, max_rows=_MAX_ROWS)]
    for start in range(_MEASURES_A_TABLE, len(names), _MEASURES_A_TABLE + 1):
        more = {name: table[name] for name in names[start : start + _MEASURES_A_TABLE + 1]}
        blocks.append(Table("Topics, continued", {**ids, **more}, max_rows=_MAX_ROWS))
    words = ids | _classes(result) | {"top words": table["words"]}
    return [*blocks, Table("Top words", words, max_rows=_MAX_ROWS)]


def _classes(result: TopicEvaluation) -> dict[str, Column]:
    if "class" not in (table := result.per_topic):
        return {}
    names = ["" if name is None else str(name) for name in table["class"]]
    return {"class": names, "class share": table["class_share"]}


def _flags(result: TopicEvaluation) -> list[Block]:
    table = dict(result._flag_table)
    table["topic"] = [str(name) for name in table["topic"]]
    return [Table("Topics to distrust", table, max_rows=_MAX_ROWS)] if result.flags else []


def _sortable(result: TopicEvaluation) -> Table:
    table = result.per_topic
    columns: dict[str, Column] = {"topic": [str(name) for name in table["topic"]]}
    columns |= {"name": table["name"], "top words": table["words"]}
    if result.flags:
        columns["flags"] = table["flags"]
    names = _scored_by_topic(result)
    columns |= {name: table[name] for name in ["share", *names] if name in table}
    columns |= _classes(result)
    caption = "Press a column's heading to sort by it."
    return Table("Topics", columns, caption, warning_columns=["flags"])


def _overview(result: TopicEvaluation) -> Iterator[Chart]:
    scored = [
        name for name in _scored_by_topic(result) if np.isfinite(result.per_topic[name]).any()
    ]
    coherence = next((name for name in scored if find_measure(name).family == "Coherence"), None)
    if coherence:
        yield _coherence_against_exclusivity(result, coherence)
    if "share" in result.per_topic:
        caption = "Each topic's estimated share of the texts, in per cent."
        yield _bars(result, "Topic sizes", "share (%)", 100 * result.per_topic["share"], caption)
    elif name := coherence or next(iter(scored), None):
        meaning = find_measure(name).meaning
        yield _bars(result, f"Topics by {name}", name, result.per_topic[name], meaning)
    else:
        caption = "The share of each topic's top words that no other topic has among its own."
        yield _bars(result, "Words of a topic's own", "share", _own_words(result), caption)


def _coherence_against_exclusivity(result: TopicEvaluation, coherence: str) -> Scatter:
    x, y = result.per_topic[coherence], result.per_topic.get("exclusivity")
    y_label, stand_in = "exclusivity", ""
    if y is None or not np.isfinite(y).any():
        y, y_label = _own_words(result), "share of top words in no other topic"
        stand_in = " Exclusivity was not measured, so the top ten words' overlap stands in for it."
    topics = result._topics
    names = np.array([str(name) for name in topics.ids], dtype=object)
    if topics.k <= _MOST_WORDED_LABELS and all(name.isdigit() for name in names):
        names += [f" {name.split(', ')[0]}" for name in result.per_topic["name"]]
    flagged, known = _flagged(result), np.isfinite(x) & np.isfinite(y)
    groups = [
        Group(label, x[own], y[own], colour, list(names[own]) if own.sum() <= _MOST_LABELS else ())
        for colour, label in enumerate(("not flagged", "flagged"))
        if (own := known & (flagged == colour)).any()
    ]
    chance = result.baseline.get(coherence)
    line = " The line is a mean: each topic is judged against random words as common as its own."
    if coherence == SEMANTIC:
        together, line = "are related in meaning", ""
    else:
        together = "occur together in the texts"
    return Scatter(
        title="Coherence against exclusivity",
        caption=f"Good topics lie to the upper right: their words {together}, "
        f"and other topics do not use them.{stand_in}{line * (chance is not None)}",
        x_label=coherence,
        y_label=y_label,
        groups=groups,
        x_levels={} if chance is None else {"random words": chance},
    )


def _bars(result: TopicEvaluation, title: str, axis: str, values: Floats, caption: str) -> Chart:
    topics = result._topics
    order = np.argsort(-values, kind="stable")[: min(_MOST_BARS, np.isfinite(values).sum())]
    if len(order) < topics.k:
        caption += f" Shown: the highest {len(order)} of {topics.k:,}."
    flagged = _flagged(result)[order]
    return Intervals(
        title=title,
        caption=caption + " Flagged topics are orange." * bool(flagged.any()),
        x_label=axis,
        labels=[_label(topics.ids[n], result.per_topic["name"][n].split(", ")) for n in order],
        values=values[order],
        flagged=flagged.tolist(),
        bars=True,
    )


def _label(name: object, words: list[str]) -> str:
    both = f"{name}: {', '.join(words[:2])}"
    return both if em_width(both) <= LABEL_EM else f"{name}: {''.join(words[:1])}"


def _flagged(result: TopicEvaluation) -> Bools:
    return np.array([name in result.flags for name in result._topics.ids])


def _own_words(result: TopicEvaluation) -> Floats:
    lists = result._topics.top(10)
    uses = Counter(word for words in lists for word in words)
    return np.array([sum(uses[w] == 1 for w in words) / max(len(words), 1) for words in lists])


def _examples(result: TopicEvaluation) -> list[list[Example]]:
    topics, kept = result._topics, result._examples
    if modelled := result.settings.get("corpus"):
        with suppress(InputError, OSError):  # texts that are gone must not cost the page
            return example_documents(topics, result._corpus, modelled["documents"], kept)
    return kept


def _cards(result: TopicEvaluation, examples: list[list[Example]]) -> Cards:
    topics = result._topics
    flagged_then_largest = np.lexsort((-topics.shares_or_equal, ~_flagged(result)))
    shown = sorted(flagged_then_largest[:_MOST_CARDS].tolist())
    # The words of clusters are ranked by how much they stand out, not by their weights.
    weighted = topics.word_weights is not None and all(
        len(row) and row[0] > 0 and (np.diff(row) <= 0).all() for row in topics.word_weights
    )
    caption = (
        "A word's area follows its weight in the topic; the lightest are raised to stay legible."
        if weighted
        else "A word's size shows its rank in the topic."
    )
    if topics.k > len(shown):
        caption += f" Shown: {len(shown)} of {topics.k:,} topics, flagged ones first."
    return Cards([_card(result, place, examples[place], weighted) for place in shown], caption)


def _card(result: TopicEvaluation, place: int, examples: list[Example], weighted: bool) -> Card:
    topics = result._topics
    name, words = topics.ids[place], topics.words[place][:_CLOUD_WORDS]
    by_rank = [1 / (rank + 2) for rank in range(len(words))]
    weights = topics.word_weights[place] if weighted and topics.word_weights else by_rank
    facts = [f"{result.per_topic['share'][place]:.1%}"] if "share" in result.per_topic else []
    for measure in _scored_by_topic(result)[:1]:
        if np.isfinite(value := result.per_topic[measure][place]):
            facts.append(f"{measure} {value:.3f}")
    if "class" in result.per_topic and (main := result.per_topic["class"][place]) is not None:
        facts.append(f"{result.per_topic['class_share'][place]:.0%} {main}")
    is_named = isinstance(name, str) and not name.isdigit()
    return Card(
        title=str(name) if is_named else f"Topic {name}: {result.per_topic['name'][place]}",
        remark=" \u00b7 ".join(facts),
        words=dict(zip(words, weights, strict=False)),
        warnings=[f"{flag.name}: {flag.reason}" for flag in result.flags.get(name, ())],
        quotes=[(source, opening(text, _QUOTE_LENGTH)) for source, text in map(quote, examples)],
    )


def _term_matrix(
    result: TopicEvaluation, examples: list[list[Example]], findable: list[str]
) -> Block:
    """This reads the texts once more."""
    topics, runner = result._topics, runner_for(None)
    n_terms = min(_MATRIX_TERMS, len(topics.vocabulary or set().union(*topics.words)))
    try:
        termite = seriate_terms(
            topics, result._corpus, n_terms, runner, Notes(), examples=examples, also_count=findable
        )
    except (InputError, OSError) as error:
        return Paragraph(f"The matrix of terms by topic is left out. {error}")
    return matrix_block(termite, _MATRIX_TERMS_SHOWN, termite.notes, findable)
