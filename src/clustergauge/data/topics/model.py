"""`Topics`, the one form of a topic model, and the checks that make it from its parts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.matrices import is_array_like
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.tokens import Tokenizer
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.topics.parts import MAX_CELLS as MAX_CELLS
from clustergauge.formats.topics.parts import MAX_TOPICS, Assignments, TopicParts
from clustergauge.formats.topics.parts import TopicId as TopicId
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.lazy import lazy

WORDS_KEPT = 50
_ORTHOGONAL = 1e-3  # a cosine, which allows for the rounding in files
_LARGEST_WEIGHT = 1e290  # so that sums stay finite


@dataclass(frozen=True, eq=False)
class Topics:
    """`ids` are the user's own. `words` are distinct within a topic and run from the best down.

    Rows of `topic_word` (over `vocabulary`) and of `doc_topic` sum to 1, except that a row without
    any weight is all 0. Hard clusters have `doc_labels` (positions in `ids`, -1 for none) instead
    of `doc_topic`. `word_counts` are the unsmoothed tokens behind `topic_word`, and `shares` is
    P(topic). A fitted model may bring its `analyzer`, and `infer` asks it for documents' topics.
    """

    ids: list[TopicId]
    words: list[list[str]]
    word_weights: list[list[float]] | None = None
    vocabulary: list[str] | None = None
    topic_word: Floats | None = None
    word_counts: Floats | None = None
    shares: Floats | None = None
    doc_topic: Floats | None = None
    doc_labels: Ints | None = None
    alpha: Floats | None = None
    beta: float | None = None
    assignments: Assignments | None = None
    analyzer: Tokenizer | None = None
    infer: Callable[[Corpus], Any] | None = None

    @property
    def k(self) -> int:
        return len(self.ids)

    @property
    def id_array(self) -> AnyArray:
        return np.array(self.ids, np.int64 if all(isinstance(i, int) for i in self.ids) else object)

    def top(self, n_words: int) -> list[list[str]]:
        return [words[:n_words] for words in self.words]

    def with_shares(self, lengths: Ints | None) -> "Topics":
        """Fill in unknown `shares` from `doc_topic`, by the documents' lengths if they fit it."""
        if self.shares is not None or self.doc_topic is None:
            return self
        if lengths is None or len(lengths) != len(self.doc_topic):
            lengths = np.ones(len(self.doc_topic), np.int64)
        sizes = lengths @ self.doc_topic
        return replace(self, shares=sizes / sizes.sum()) if sizes.any() else self

    def document_topics(self, corpus: Corpus | None) -> Floats | None:
        """Each document's topic shares: as given, from its cluster, or as the model infers them."""
        if self.doc_topic is not None:
            return self.doc_topic
        if self.doc_labels is not None:
            hard: Floats = (self.doc_labels[:, None] == np.arange(self.k)).astype(np.float32)
            return hard
        if self.infer is None or corpus is None:
            return None
        return _checked_doc_topic(self.infer(corpus), list(range(self.k)), self.k)

    @property
    def shares_or_equal(self) -> Floats:
        return np.full(self.k, 1 / self.k) if self.shares is None else self.shares

    @lazy
    def columns(self) -> list[Ints]:
        """Where each topic's words stand in the vocabulary, or -1."""
        numbers = {word: number for number, word in enumerate(self.vocabulary or ())}
        return [np.array([numbers.get(w, -1) for w in words], np.int64) for words in self.words]


def best_columns(row: Floats, n_words: int, floor: float = 0) -> list[int]:
    """The columns of the largest weights above `floor`. Of equals the later wins, as in MALLET."""
    cut = np.partition(row, -n_words)[-n_words] if n_words < len(row) else floor
    columns = np.flatnonzero((row >= cut) & (row > floor))
    best: list[int] = columns[np.argsort(row[columns], kind="stable")[::-1][:n_words]].tolist()
    return best


def row_shares(matrix: Floats) -> Floats:
    """Each row divided by its sum. A row without weight stays 0."""
    totals = matrix.sum(axis=1, keepdims=True)
    shares: Floats = matrix / np.where(totals > 0, totals, 1)
    return shares


def log_ratio_terms(p: Floats, q: Floats | float) -> Floats:
    """The terms p log(p / q) of a Kullback-Leibler divergence, with 0 where p is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(p > 0, p * np.log(p / q), 0)


def check_topics(parts: TopicParts, notes: Notes, n_words: int = WORDS_KEPT) -> Topics:
    """Keep the `n_words` best words of each topic, and leave topic -1 out."""
    weights, vocabulary = _checked_weights(parts, notes), parts.vocabulary or []
    k = len(parts.words if parts.words is not None else weights if weights is not None else ())
    kept = _checked_ids(parts.ids, k, notes)
    if weights is not None and len(weights) != len(kept):
        if len(weights) != k:
            raise InputError(
                f"There are {counted(k, 'list')} of words but {counted(len(weights), 'row')} of "
                "weights. Give both for the same model."
            )
        weights = weights[list(kept)]
    counts = weights if parts.beta is not None else None
    if weights is not None and parts.extra_prior is not None:
        weights = weights + parts.extra_prior
    if parts.words is None and weights is not None:
        words = [[vocabulary[i] for i in best_columns(row, n_words)] for row in weights]
        word_weights = None
    else:
        words, word_weights = _checked_words(parts, kept, n_words, notes)
    if not any(words):
        raise InputError("The topics have no words. Give a list of words for each.")
    if weights is not None and weights.min() < 0 and counts is None:
        notes.add("Some weights are negative, so they are used only to rank each topic's words.")
        weights = None
    topic_word = None if weights is None else row_shares(weights + (parts.beta or 0))
    if word_weights is None and topic_word is not None:
        word_weights = _weights_of(words, topic_word, vocabulary)
    sizes = counts.sum(axis=1) if counts is not None else parts.sizes
    doc_topic = parts.doc_topic
    return Topics(
        ids=list(kept.values()),
        words=words,
        word_weights=word_weights,
        vocabulary=None if topic_word is None else vocabulary,
        topic_word=topic_word,
        word_counts=counts,
        shares=None if sizes is None or not sizes.any() else sizes / sizes.sum(),
        doc_topic=None if doc_topic is None else _checked_doc_topic(doc_topic, list(kept), k),
        doc_labels=parts.doc_labels,
        alpha=parts.alpha,
        beta=parts.beta,
        assignments=parts.assignments,
    )


def _checked_ids(ids: list[TopicId] | None, k: int, notes: Notes) -> dict[int, TopicId]:
    """The topics to keep, by their place among those given."""
    if not 0 < k <= MAX_TOPICS:
        raise InputError(
            f"There are {k:,} topics, and between 1 and {MAX_TOPICS:,} can be evaluated. Give one "
            "list of words for each topic, and the documents as the corpus."
        )
    ids = list(range(k)) if ids is None else ids
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(f"More than one topic is called {repeated[0]!r}. Give each its own name.")
    if -1 in ids:
        notes.add("Left out topic -1, which holds the outliers.")
    return {place: name for place, name in enumerate(ids) if name != -1}


def _weights_of(
    words: list[list[str]], topic_word: Floats, vocabulary: list[str]
) -> list[list[float]]:
    columns = {word: column for column, word in enumerate(vocabulary)}
    return [
        [float(row[columns[word]]) if word in columns else 0.0 for word in ranked]
        for row, ranked in zip(topic_word, words, strict=True)
    ]


def _checked_doc_topic(value: Any, kept: list[int], k: int) -> Floats:
    matrix = checked_matrix(value, "doc_topic")
    if matrix.shape[1] not in (k, len(kept)):
        raise InputError(
            f"doc_topic has {counted(matrix.shape[1], 'column')}, but there are "
            f"{counted(len(kept), 'topic')}. Give a row a document and a column a topic."
        )
    if matrix.min() < 0:
        raise InputError("doc_topic has negative values. Give each topic's share of each document.")
    return row_shares(matrix if matrix.shape[1] == len(kept) else matrix[:, kept])


def _checked_weights(parts: TopicParts, notes: Notes) -> Floats | None:
    if parts.topic_word is None:
        return None
    weights, vocabulary = checked_matrix(parts.topic_word), parts.vocabulary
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
    if weights.min() < 0 and _are_axes(weights, parts):
        notes.add(
            "A topic's sign is arbitrary, so its words come from the side of its largest weight."
        )
        largest = np.take_along_axis(weights, np.abs(weights).argmax(axis=1)[:, None], axis=1)
        weights = weights * np.sign(largest)
    if weights.max() <= 0 and weights.min() < 0:
        raise InputError(
            "No topic-word weight is positive. If they are logarithms, give their exponentials."
        )
    return weights


def _are_axes(weights: Floats, parts: TopicParts) -> bool:
    """Whether a row's sign means nothing. A bare matrix shows that by an SVD's orthogonal rows."""
    if parts.has_free_signs or len(weights) < 2:
        return parts.has_free_signs
    scaled = weights / np.abs(weights).max()
    products = scaled @ scaled.T
    lengths = np.sqrt(np.diagonal(products))
    return bool((np.abs(np.triu(products, 1)) <= _ORTHOGONAL * np.outer(lengths, lengths)).all())


def checked_matrix(value: Any, name: str = "The topic-word matrix") -> Floats:
    if np.prod(getattr(value, "shape", 0), dtype=float) > MAX_CELLS:
        raise InputError(f"{name} has more than {MAX_CELLS:,} cells, which is the limit.")
    if not (is_array_like(value) or hasattr(value, "toarray")):
        raise InputError(
            f"{name} is a {type(value).__name__}. Give an array or a table of numbers."
        )
    try:
        matrix = np.asarray(value.toarray() if hasattr(value, "toarray") else value, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers, in rows of one length.") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{name} has the shape {matrix.shape}. Give rows and columns.")
    if not (usable := np.abs(matrix) < _LARGEST_WEIGHT).all():
        row, column = np.argwhere(~usable)[0]
        raise InputError(
            f"{name} holds {matrix[row, column]} in row {row}, column {column}. Give a weight."
        )
    return matrix


def _checked_words(
    parts: TopicParts, kept: dict[int, TopicId], n_words: int, notes: Notes
) -> tuple[list[list[str]], list[list[float]] | None]:
    assert parts.words is not None
    words, weights, repeating = [], [], []
    for number, name in kept.items():
        ranked = [word.strip() for word in parts.words[number]]
        ranks = {word: rank for rank, word in reversed(list(enumerate(ranked))) if word}
        if len(ranks) < sum(map(bool, ranked)):
            repeating.append(str(name))
        best = sorted(ranks.values())[:n_words]
        words.append([ranked[rank] for rank in best])
        if parts.word_weights is not None:
            weights.append([parts.word_weights[number][rank] for rank in best])
    if repeating:
        notes.add(f"A word listed twice counts once, in topic {listed(repeating)}.")
    return words, weights or None
