"""Checks the parts of a topic model, and makes `Topics` of them."""

from collections import Counter
from typing import Any

import numpy as np

from clustergauge.data.topics.model import WORDS_KEPT, Topics, best_columns, row_shares
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.topics.mallet import MAX_CELLS
from clustergauge.formats.topics.parts import MAX_TOPICS, TopicId, TopicParts
from clustergauge.runtime.arrays import Floats

_MANY_LISTS = 20


def check_topics(parts: TopicParts, notes: Notes, n_words: int = WORDS_KEPT) -> Topics:
    """Keep the `n_words` best words of each topic, and leave topic -1 out."""
    weights, vocabulary = _checked_weights(parts)
    k = len(parts.words if parts.words is not None else weights if weights is not None else ())
    if not 0 < k <= MAX_TOPICS:
        raise InputError(
            f"There are {k:,} topics, and between 1 and {MAX_TOPICS:,} can be evaluated. Give one "
            "list of words for each topic, and the documents as the corpus."
        )
    ids = list(range(k)) if parts.ids is None else parts.ids
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(f"More than one topic is called {repeated[0]!r}. Give each its own name.")
    kept = [number for number, name in enumerate(ids) if name != -1]
    if len(kept) < k:
        notes.add("Left out topic -1, which holds the outliers.")
    ids = [ids[number] for number in kept]
    if weights is not None and len(weights) != len(kept):
        if len(weights) != k:
            raise InputError(
                f"There are {counted(k, 'list')} of words but {counted(len(weights), 'row')} of "
                "weights. Give both for the same model."
            )
        weights = weights[kept]
    if parts.words is None:
        assert weights is not None
        assert vocabulary is not None
        words = [[vocabulary[i] for i in best_columns(row, n_words)] for row in weights]
        given = None
    else:
        words, given = _checked_words(parts, kept, ids, n_words, notes)
    if not any(words):
        raise InputError("The topics have no words. Give a list of words for each.")
    if weights is not None and weights.min() < 0:
        notes.add("Some weights are negative, so they are used only to rank each topic's words.")
        weights = None
    counts = weights if parts.beta is not None else None
    topic_word = None if weights is None else row_shares(weights + (parts.beta or 0))
    if given is None and topic_word is not None:
        numbers = {word: number for number, word in enumerate(vocabulary or ())}
        given = [
            [float(row[numbers[word]]) if word in numbers else 0.0 for word in ranked]
            for row, ranked in zip(topic_word, words, strict=True)
        ]
    doc_topic = None if parts.doc_topic is None else check_doc_topic(parts.doc_topic, kept, k)
    sizes = counts.sum(axis=1) if counts is not None else parts.sizes
    return Topics(
        ids=ids,
        words=words,
        word_weights=given,
        vocabulary=None if topic_word is None else vocabulary,
        topic_word=topic_word,
        word_counts=counts,
        shares=None if sizes is None or not sizes.any() else sizes / sizes.sum(),
        doc_topic=doc_topic,
        doc_labels=parts.doc_labels,
        alpha=parts.alpha,
        beta=parts.beta,
        assignments=parts.assignments,
    )


def check_doc_topic(value: Any, kept: list[int], k: int) -> Floats:
    matrix = _as_matrix(value, "doc_topic")
    if matrix.shape[1] not in (k, len(kept)):
        raise InputError(
            f"doc_topic has {counted(matrix.shape[1], 'column')}, but there are "
            f"{counted(len(kept), 'topic')}. Give a row a document and a column a topic."
        )
    if matrix.min() < 0:
        raise InputError("doc_topic has negative values. Give each topic's share of each document.")
    return row_shares(matrix if matrix.shape[1] == len(kept) else matrix[:, kept])


def _checked_weights(parts: TopicParts) -> tuple[Floats | None, list[str] | None]:
    if parts.topic_word is None:
        return None, None
    weights, vocabulary = _as_matrix(parts.topic_word, "The topic-word matrix"), parts.vocabulary
    if vocabulary is None:
        raise InputError(
            "A topic-word matrix needs its words. Give vocabulary= (--vocabulary), or the "
            "vectorizer= that the model was fitted with."
        )
    if len(vocabulary) != weights.shape[1]:
        turned = " It may need transposing." if len(vocabulary) == len(weights) else ""
        raise InputError(
            f"The topic-word matrix has {counted(weights.shape[1], 'column')}, but the vocabulary "
            f"has {counted(len(vocabulary), 'word')}.{turned} Give a column for each word."
        )
    if len(set(vocabulary)) < len(vocabulary):
        word = Counter(vocabulary).most_common(1)[0][0]
        raise InputError(
            f"The vocabulary lists {word!r} more than once. Give each word one column."
        )
    if weights.max() <= 0 and weights.min() < 0:
        raise InputError(
            "No topic-word weight is positive. If they are logarithms, give their exponentials."
        )
    return weights, vocabulary


def _as_matrix(value: Any, name: str) -> Floats:
    if np.prod(getattr(value, "shape", 0), dtype=float) > MAX_CELLS:
        raise InputError(f"{name} has more than {MAX_CELLS:,} cells, which is the limit.")
    try:
        matrix = np.asarray(value.toarray() if hasattr(value, "toarray") else value, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers, in rows of one length.") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{name} has the shape {matrix.shape}. Give rows and columns.")
    if not (usable := np.abs(matrix) < 1e290).all():
        row, column = np.argwhere(~usable)[0]
        raise InputError(
            f"{name} holds {matrix[row, column]} in row {row}, column {column}. Give a weight."
        )
    return matrix


def _checked_words(
    parts: TopicParts, kept: list[int], ids: list[TopicId], n_words: int, notes: Notes
) -> tuple[list[list[str]], list[list[float]] | None]:
    assert parts.words is not None
    words, weights, repeating = [], [], []
    for name, number in zip(ids, kept, strict=True):
        ranked = [word.strip() for word in parts.words[number]]
        ranks = {word: rank for rank, word in reversed(list(enumerate(ranked))) if word}
        if len(ranks) < sum(map(bool, ranked)):
            repeating.append(str(name))
        best = sorted(ranks.values())[:n_words]
        words.append([ranked[rank] for rank in best])
        if parts.word_weights is not None:
            weights.append([parts.word_weights[number][rank] for rank in best])
    if 2 * len(repeating) > len(ids) >= _MANY_LISTS:
        notes.warn(
            f"{len(repeating):,} of the {len(ids):,} topics repeat a word, as documents do. If "
            "these are the texts, give them as the corpus (--corpus)."
        )
    elif repeating:
        notes.add(f"A word listed twice counts once, in topic {listed(repeating)}.")
    return words, weights or None
