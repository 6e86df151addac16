"""A checked topic model: ranked words, and whatever weights came with them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.tokens import Splitter
from clustergauge.formats.topics.parts import Assignments, TopicId
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy

WORDS_KEPT = 50


@dataclass(frozen=True, eq=False)
class Topics:
    """`ids` are the user's own. `words` are distinct within a topic and run from the best down.

    Rows of `topic_word` (over `vocabulary`) and of `doc_topic` sum to 1, except that a row without
    any weight is all 0. Hard clusters have `doc_labels` (positions in `ids`, -1 for none) instead
    of `doc_topic`. `word_counts` are the unsmoothed tokens behind `topic_word`, and `shares` is
    P(topic). `infer` asks a fitted model for the topics of documents.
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
    analyzer: Splitter | None = None
    infer: Callable[[Corpus], Any] | None = None

    @property
    def k(self) -> int:
        return len(self.ids)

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
    return columns[np.argsort(row[columns], kind="stable")[::-1][:n_words]].tolist()  # type: ignore[no-any-return]


def row_shares(matrix: Floats) -> Floats:
    """Each row divided by its sum. A row without weight stays 0."""
    totals = matrix.sum(axis=1, keepdims=True)
    shares: Floats = matrix / np.where(totals > 0, totals, 1)
    return shares
