"""What a Termite view says about itself, and its matrix as a block of any page."""

import itertools
from collections.abc import Sequence

import numpy as np

from clustergauge.errors import counted
from clustergauge.reports.topic_sources import subject, titled
from clustergauge.reports.views.charts import largest
from clustergauge.reports.views.document import Document, Embedded, OnPage, Table
from clustergauge.tallies.topics.passages import Example
from clustergauge.topics.termite import Termite

_MAX_TOPICS_DRAWN = 200
_SALIENT_TERMS_HELD = 100
_PHRASES_NAMED = 4


def describe(result: Termite) -> Document:
    def matrix() -> list[Embedded]:
        return [matrix_block(result, len(result.terms))]

    columns = {name: result.per_term[name] for name in ("term", "frequency", "saliency")}
    if result._weights.counts is not None:
        columns["frequency"] = np.rint(columns["frequency"]).astype(np.int64)
    main_topics = {"main topic": [str(name) for name in result.per_term["topic"]]}
    table = Table("Terms in reading order", {**columns, **main_topics}, max_rows=100)
    return Document(
        title=titled(f"Termite view of {counted(len(result.topics), 'topic')}", result._sources),
        verdict=_verdict(result),
        blocks=[*subject(result._sources), OnPage(matrix), table],
        notes=result.notes,
        settings=result.settings,
        notebook_blocks=matrix,
    )


def _verdict(result: Termite) -> str:
    n_main = len(set(result.per_term["topic"].tolist()))
    text = (
        f"{counted(len(result.terms), 'term')} chosen, falling mainly in {n_main:,} of "
        f"{counted(len(result.topics), 'topic')}."
    )
    if not result.phrases:
        return text
    commonest = sorted(result.phrases, key=lambda phrase: -result.phrases[phrase])
    named = ", ".join(f"“{phrase}”" for phrase in commonest[:_PHRASES_NAMED])
    return f"{text} Reading downward gives {counted(len(commonest), 'phrase')}, led by {named}."


def matrix_block(
    result: Termite, n_shown: int, remarks: Sequence[str] = (), findable: Sequence[str] = ()
) -> Embedded:
    """It opens on `n_shown` of the chosen terms. A search also finds the most salient terms, the
    top words, and those in `findable`."""
    from clustergauge.reports.views.termite import TermMatrix, TopicColumn, embedded

    weights, shares, seriated = result._weights, result._shares, bool(result.similarity.any())
    drawn = largest(weights.shares, _MAX_TOPICS_DRAWN)
    places = {word: column for column, word in enumerate(weights.vocabulary)}
    top_words = [[word for word in result._top_words[k] if word in places] for k in drawn]
    salient = result.vocabulary["term"][:_SALIENT_TERMS_HELD]
    others = [word for word in findable if word in places]
    held = itertools.chain(result.insertion_order, *top_words, salient, others)
    terms = list(dict.fromkeys(held))
    rows = {term: row for row, term in enumerate(terms)}
    columns = np.array([places[term] for term in terms])
    matrix = TermMatrix(
        terms=terms,
        topics=[
            TopicColumn(
                name=str(result.topics[k]),
                share=None if shares is None else float(shares[k]),
                terms=[rows[word] for word in words],
                documents=[quote(example) for example in result._examples[k]],
            )
            for k, words in zip(drawn, top_words, strict=True)
        ],
        n_topics=len(result.topics),
        weights=weights.joint(columns)[:, drawn],
        probabilities=weights.scores["probability"][columns],
        frequencies=weights.frequencies[columns],
        saliencies=weights.scores["saliency"][columns],
        most_salient=[rows[term] for term in salient],
        order=result.per_term["inserted"].tolist(),
        n_shown=min(n_shown, len(result.terms)),
        phrases=result._phrase_pairs,
        counted=weights.counts is not None,
        by_rank=weights.by_rank,
        seriated=seriated,
    )
    caption = " ".join([_how_to_read(seriated, len(result.topics)), *remarks])
    return embedded(matrix, "Terms by topic", caption)


def _how_to_read(seriated: bool, k: int) -> str:
    text = "A circle's area is a term's weight in a topic."
    if seriated:
        text += " Terms that occur together are neighbours, and a bracket joins a phrase."
    if k > _MAX_TOPICS_DRAWN:
        text += f" Only the {_MAX_TOPICS_DRAWN} largest of the {k:,} topics are drawn."
    return text


def quote(example: Example) -> tuple[str, str]:
    """Which document it is and why it was chosen, and then its text."""
    if example.share is None:
        why = f"with {counted(int(example.score), 'top word')}"
    else:
        why = f"{example.share:.0%} in this topic"
    return f"Document {example.document}, {why}", example.text
