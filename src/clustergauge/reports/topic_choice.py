"""How a search for the number of topics describes itself: the answer, its topics, the evidence."""

from collections.abc import Iterator

from clustergauge.errors import counted, listed
from clustergauge.reports import topics as topic_report
from clustergauge.reports.recommendation import HOW_SURE, TOPIC_MODELS
from clustergauge.reports.topic_choice_curves import (
    BANDS,
    criteria_charts,
    criteria_sentence,
    curve,
    figures_table,
    trade_off,
)
from clustergauge.reports.topic_sources import subject, titled
from clustergauge.reports.views.document import (
    Block,
    Chart,
    Document,
    Heading,
    OnPage,
    Paragraph,
    Table,
)
from clustergauge.runtime.arrays import Column
from clustergauge.topics.choosing.result import ChoiceOfTopics, TopicLevel
from clustergauge.topics.over_k import CRITERIA

_HOW_SURE_OF_NO_TOPICS = {
    "likely": "The texts look like one mix of words, but faint topics are possible.",
    "weak": "This is borderline, not settled: more documents might show topics.",
}
_WORDS_SHOWN = 8
_MOST_TOPICS = 150


def describe(result: ChoiceOfTopics) -> Document:
    if result.k == 1:
        answer, how_sure = "no topics", _HOW_SURE_OF_NO_TOPICS[result.confidence]
    else:
        model = TOPIC_MODELS.get(result.algorithm, result.algorithm)
        answer, how_sure = f"{result.k} topics, by {model}", HOW_SURE[result.confidence]
    headline = f"Recommended: {answer}. Confidence: {result.confidence}."
    blocks = [
        *subject(result._sources),
        Paragraph(_basis(result)),
        *_topics(result),
        *_levels(result),
        OnPage(lambda: _evidence(result), instead=[_figures(result)]),
        OnPage(lambda: _evaluation(result)),
    ]
    return Document(
        titled("How many topics?", result._sources).replace("?:", "?", 1),
        f"{headline} {how_sure} {result.reason}",
        blocks,
        result.notes,
        result.settings,
        headline=headline,
        details=list(_details(result)),
        plot_blocks=[_fit_chart(result)],
    )


def _basis(result: ChoiceOfTopics) -> str:
    settings, ks = result.settings, result.settings["k"]
    tried = f"{len(ks)} numbers of topics from {ks[0]} to {ks[-1]}" if ks[1:] else f"{ks[0]} topics"
    return (
        f"Based on {counted(settings['documents'], 'document')} and "
        f"{counted(settings['words'], 'word')}. Tried: {tried}, in {settings['n_runs']} runs."
    )


def _topics(result: ChoiceOfTopics) -> Iterator[Block]:
    if result.k > 1:
        yield Heading("The topics")
        yield _topics_table(result.levels[0], "The topics")


def _topics_table(level: TopicLevel, title: str) -> Table:
    evaluation = level.evaluation
    columns: dict[str, Column] = {
        "topic": [str(number) for number in range(level.k)],
        "name": list(evaluation.names.values()),
        "documents": level._sizes,
        "top words": [", ".join(words[:_WORDS_SHOWN]) for words in level.topics],
    }
    if evaluation.flags:
        columns["flags"] = evaluation.per_topic["flags"]
    caption = "Each document is counted under its main topic."
    return Table(title, columns, caption, _MOST_TOPICS, warning_columns=["flags"])


def _levels(result: ChoiceOfTopics) -> Iterator[Block]:
    if not (others := result.levels[1:]):
        return
    columns: dict[str, Column] = {
        "level": list(range(2, len(others) + 2)),
        "k": [level.k for level in others],
        "topics": [listed((words[0] for words in level.topics if words), 8) for level in others],
        "why": [level.reason for level in others],
    }
    caption = "For level 2: --details, --level 2 --save-labels FILE, or result.levels[1]."
    yield Heading("Other levels")
    yield Table("Other levels", columns, caption)


def _fit_chart(result: ChoiceOfTopics) -> Chart:
    caption = (
        "How much better unseen documents are predicted than without topics, in nats a word. It "
        f"stops rising once the topics are all found. {BANDS}"
    )
    return curve(result.by_k, "held_out_gain", "Held-out fit", caption, _ks(result))


def _evidence(result: ChoiceOfTopics) -> Iterator[Block]:
    table, ks = result.by_k, _ks(result)
    stability = "How alike the topics of two runs are, paired one to one. 1 means the same."
    coherence = f"How often a topic's top words occur together. It did not decide. {BANDS}"
    yield from (Heading("Why this number"), _fit_chart(result))
    yield curve(table, "stability", "Stability over runs", stability, ks)
    yield curve(table, "c_npmi", "Coherence", coherence, ks)
    yield from trade_off(table, "c_npmi", result.k)
    yield _figures(result)
    yield from criteria_charts(table, ks)


def _ks(result: ChoiceOfTopics) -> list[int]:
    return [level.k for level in result.levels]


def _figures(result: ChoiceOfTopics) -> Table:
    names = ["held_out_gain", "stability", "c_npmi", "exclusivity"]
    caption = "Means over the runs. Higher is better, and the first two decide."
    return figures_table(result.by_k, "By number of topics", names, caption)


def _evaluation(result: ChoiceOfTopics) -> Iterator[Block]:
    """The page of `evaluate_topics`, with Termite."""
    if result.k > 1:
        document = topic_report.describe(result.evaluation)
        yield from (Heading("How good the topics are"), Paragraph(document.verdict))
        yield from (block for block in document.blocks if isinstance(block, OnPage))


def _details(result: ChoiceOfTopics) -> Iterator[Block]:
    yield Heading("Details")
    for number, level in enumerate(result.levels[1:], 2):
        yield _topics_table(level, f"The topics of level {number}")
    caption = f"{criteria_sentence(result.by_k)} They did not decide."
    yield figures_table(result.by_k, "ldatuning's criteria", list(CRITERIA), caption)
