"""The pictures of one topic model: where its topics stand, and what each is about."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from clustergauge.errors import InputError, opening
from clustergauge.measures.catalog import find_measure
from clustergauge.reports.termite import example_documents
from clustergauge.reports.views.charts import Group, Intervals, Scatter
from clustergauge.reports.views.document import Card, Cards, Chart
from clustergauge.reports.views.lettering import LABEL_EM, em_width
from clustergauge.reports.views.termite.matrix import Excerpt
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.topics.result import TopicEvaluation

_CLOUD_WORDS = 25
_MOST_CARDS = 120
_MOST_BARS = 24
_MOST_LABELS, _MOST_WORDED_LABELS = 150, 12
_QUOTE_LENGTH = 200


def overview(result: TopicEvaluation) -> Iterator[Chart]:
    scored = [name for name in result.skipped if np.isfinite(result.per_topic[name]).any()]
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


def cards(result: TopicEvaluation) -> Cards:
    topics = result._topics
    shown = sorted(_flagged_then_largest(result)[:_MOST_CARDS].tolist())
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
    examples = zip(shown, _examples(result, shown), strict=True)
    return Cards([_card(result, place, found, weighted) for place, found in examples], caption)


def _examples(result: TopicEvaluation, places: list[int]) -> list[list[Excerpt]]:
    choose = partial(example_documents, result._topics, places, examples=result._examples)
    if modelled := result.settings.get("corpus"):
        with suppress(InputError, OSError):  # the texts are gone, but some were kept
            return choose(result._corpus, modelled["documents"])
    return choose(None, 0)


def _card(result: TopicEvaluation, place: int, examples: list[Excerpt], weighted: bool) -> Card:
    topics = result._topics
    name, words = topics.ids[place], topics.words[place][:_CLOUD_WORDS]
    by_rank = [1 / (rank + 2) for rank in range(len(words))]
    weights = topics.word_weights[place] if weighted and topics.word_weights else by_rank
    facts = [f"{result.per_topic['share'][place]:.1%}"] if "share" in result.per_topic else []
    for measure in list(result.skipped)[:1]:
        if np.isfinite(value := result.per_topic[measure][place]):
            facts.append(f"{measure} {value:.3f}")
    return Card(
        title=name if isinstance(name, str) and not name.isdigit() else f"Topic {name}",
        remark=" \u00b7 ".join(facts),
        words=dict(zip(words, weights, strict=False)),
        warnings=[f"{flag.name}: {flag.reason}" for flag in result.flags.get(name, ())],
        quotes=[(one.heading, opening(one.text, _QUOTE_LENGTH)) for one in examples],
    )


def _label(name: object, words: list[str]) -> str:
    both = f"{name}: {', '.join(words[:2])}"
    return both if em_width(both) <= LABEL_EM else f"{name}: {''.join(words[:1])}"


def _flagged(result: TopicEvaluation) -> Ints:
    return np.array([name in result.flags for name in result._topics.ids])


def _flagged_then_largest(result: TopicEvaluation) -> Ints:
    return np.lexsort((-result._topics.shares_or_equal, ~_flagged(result)))


def _own_words(result: TopicEvaluation) -> Floats:
    lists = result._topics.top(10)
    uses = Counter(word for words in lists for word in words)
    return np.array([sum(uses[w] == 1 for w in words) / max(len(words), 1) for words in lists])


def _coherence_against_exclusivity(result: TopicEvaluation, coherence: str) -> Scatter:
    x, y = result.per_topic[coherence], result.per_topic.get("exclusivity")
    y_label, stand_in = "exclusivity", ""
    if y is None or not np.isfinite(y).any():
        y, y_label = _own_words(result), "share of top words in no other topic"
        stand_in = " Exclusivity was not measured, so the top ten words' overlap stands in for it."
    topics = result._topics
    names = np.array([str(name) for name in topics.ids], dtype=object)
    if topics.k <= _MOST_WORDED_LABELS and all(name.isdigit() for name in names):
        names += [f" {''.join(words)}" for words in topics.top(1)]
    flagged, known = _flagged(result), np.isfinite(x) & np.isfinite(y)
    groups = [
        Group(label, x[own], y[own], colour, list(names[own]) if own.sum() <= _MOST_LABELS else ())
        for colour, label in enumerate(("not flagged", "flagged"))
        if (own := known & (flagged == colour)).any()
    ]
    chance = result.baseline.get(coherence)
    return Scatter(
        title="Coherence against exclusivity",
        caption="Good topics lie to the upper right: their words occur together in the texts, "
        f"and other topics do not use them.{stand_in}",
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
        labels=[_label(topics.ids[n], topics.words[n]) for n in order],
        values=values[order],
        flagged=flagged.tolist(),
        bars=True,
    )
