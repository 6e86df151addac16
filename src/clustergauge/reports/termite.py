"""The term-topic matrix as a block of a page."""

import itertools
from collections.abc import Sequence

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.model import Topics, best_columns
from clustergauge.errors import InputError, Notes, counted
from clustergauge.measures.topics.seriation import LOOKAHEAD
from clustergauge.reports.views.document import Block, Paragraph
from clustergauge.reports.views.termite.matrix import Excerpt, TermMatrix, TopicColumn
from clustergauge.runtime.threads import runner_for
from clustergauge.tallies.topics.passages import N_EXAMPLES, TOP_WORDS, Example
from clustergauge.topics.result import TopicEvaluation
from clustergauge.topics.termite.arrangement import Arrangement, arrange

MAX_TOPICS_DRAWN = 200
_REPORT_TERMS, _REPORT_TERMS_SHOWN = 250, 100


def termite_blocks(evaluation: TopicEvaluation) -> list[Block]:
    """This reads the evaluation's texts once more. Texts that are gone must not cost the page."""
    from clustergauge.reports.views.termite.fragment import embedded

    try:
        return [embedded(_matrix_for(evaluation))]
    except (InputError, OSError) as error:
        return [Paragraph(f"The matrix of terms by topic is left out. {error}")]


def _matrix_for(evaluation: TopicEvaluation) -> TermMatrix:
    topics, corpus, notes = evaluation._topics, evaluation._corpus, Notes()
    n_terms = min(_REPORT_TERMS, len(topics.vocabulary or set().union(*topics.words)))
    arranged = arrange(topics, corpus, n_terms, runner_for(None), notes)
    modelled = corpus if "corpus" in evaluation.settings else None
    return matrix_of(arranged, topics, modelled, evaluation._examples, _REPORT_TERMS_SHOWN, notes)


def matrix_of(
    arranged: Arrangement,
    topics: Topics,
    corpus: Corpus | None,
    examples: Sequence[Sequence[Example]],
    n_shown: int,
    remarks: Sequence[str] = (),
) -> TermMatrix:
    weights = arranged.weights
    drawn = np.sort(np.argsort(-weights.shares, kind="stable")[:MAX_TOPICS_DRAWN])
    places = {word: column for column, word in enumerate(weights.vocabulary)}
    best = [[places[word] for word in topics.words[k][:TOP_WORDS] if word in places] for k in drawn]
    salient = weights.most_salient(LOOKAHEAD).tolist()
    wanted = dict.fromkeys(itertools.chain(arranged.columns.tolist(), *best, salient))
    rows = {column: row for row, column in enumerate(wanted)}
    columns = np.array(list(wanted))
    frequencies, are_counts = arranged.frequencies(columns)
    n_documents = arranged.pairs.documents.units if arranged.pairs else 0
    documents = example_documents(topics, drawn.tolist(), corpus, n_documents, examples)
    return TermMatrix(
        title="Terms by topic",
        caption=" ".join([_how_to_read(arranged, topics.k), *remarks]),
        terms=arranged.words(columns),
        topics=[
            TopicColumn(
                str(topics.ids[k]),
                None if topics.shares is None else float(topics.shares[k]),
                [rows[column] for column in found],
                excerpts,
            )
            for k, found, excerpts in zip(drawn, best, documents, strict=True)
        ],
        n_topics=topics.k,
        weights=weights.joint(columns)[:, drawn],
        probabilities=weights.probability[columns],
        frequencies=frequencies,
        saliencies=weights.saliency[columns],
        most_salient=[rows[column] for column in salient],
        order=arranged.order.tolist(),
        n_shown=min(n_shown, len(arranged.order)),
        phrases=list(arranged.phrases),
        counted=are_counts,
        by_rank=weights.by_rank,
        seriated=arranged.seriated,
    )


def _how_to_read(arranged: Arrangement, k: int) -> str:
    text = "A circle's area is a term's weight in a topic."
    if arranged.seriated:
        text += " Terms that occur together are neighbours, and a bracket joins a phrase."
    if k > MAX_TOPICS_DRAWN:
        text += f" Only the {MAX_TOPICS_DRAWN} largest of the {k:,} topics are drawn."
    return text


def example_documents(
    topics: Topics,
    drawn: list[int],
    corpus: Corpus | None,
    n_documents: int,
    examples: Sequence[Sequence[Example]],
) -> list[list[Excerpt]]:
    """Those that the model gives most to each topic, or else those with most of its top words."""
    shares, labels = topics.doc_topic, topics.doc_labels
    if corpus is not None and shares is not None and len(shares) == n_documents:
        best = {k: best_columns(shares[:, k], 4 * N_EXAMPLES) for k in drawn}
        texts = corpus.excerpts(number for numbers in best.values() for number in numbers)
        return [
            [
                Excerpt(f"Document {n}, {shares[n, k]:.0%} in this topic", texts[n])
                for n in _without_copies(numbers, texts)[:N_EXAMPLES]
            ]
            for k, numbers in best.items()
        ]
    fitting = labels is not None and len(labels) == n_documents
    return [
        [
            Excerpt(f"Document {e.document}, with {counted(int(e.score), 'top word')}", e.text)
            for e in examples[k]
            if labels is None or not fitting or labels[e.document] == k
        ]
        for k in drawn
    ]


def _without_copies(numbers: list[int], texts: dict[int, str]) -> list[int]:
    firsts: dict[str, int] = {}
    return [n for n in numbers if texts[n] and firsts.setdefault(texts[n], n) == n]
