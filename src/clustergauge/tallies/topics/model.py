"""Everything that the measures of one topic model read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.counts import Frequencies
from clustergauge.data.topics.model import Topics
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.tallies.topics.cooccurrence import PairCounts
from clustergauge.tallies.topics.meanings import Meanings


class Completion(Protocol):
    @property
    def perplexity(self) -> float: ...


@dataclass(frozen=True)
class TopicTallies:
    """`pairs` and `reference_pairs` go by window, and are empty where there are no such texts.

    `corpus` is the modelled one. Without it, `pairs` are those of the reference. `meanings` are
    the vectors of the top words, or the reason why there are none. `completion` is how well the
    topics predict held-out texts, or likewise the reason.
    """

    topics: Topics
    pairs: dict[int | None, PairCounts]
    reference_pairs: dict[int | None, PairCounts]
    corpus: Corpus | None = None
    frequencies: Frequencies | None = None
    corpus_lengths: Ints | None = None
    meanings: Meanings | str = "needs word vectors: give embeddings (--embeddings)"
    completion: Completion | str = "needs texts that were not modelled: give held_out (--held-out)"

    @property
    def lengths(self) -> Ints | None:
        """The model's own, unless `doc_topic` is about other documents than it was fitted on."""
        assignments, shares = self.topics.assignments, self.topics.doc_topic
        if assignments is None or (
            shares is not None and len(shares) + 1 != len(assignments.starts)
        ):
            return self.corpus_lengths
        return np.diff(assignments.starts)

    @lazy
    def doc_topic(self) -> Floats | None:
        return self.topics.document_topics(self.corpus)

    @lazy
    def document_counts(self) -> Floats:
        """Tokens by document and topic. Exact where the model's prior is known, else rounded."""
        assert self.doc_topic is not None
        assert self.lengths is not None
        alpha = np.zeros(self.topics.k) if self.topics.alpha is None else self.topics.alpha
        counts: Floats = np.rint(self.doc_topic * (self.lengths[:, None] + alpha.sum()) - alpha)
        return np.maximum(counts, 0)

    def assigned_documents(self, top_n: int) -> list[Floats]:
        """For each topic, the documents in which two top words are both assigned to it."""
        assignments = self.topics.assignments
        assert assignments is not None
        order = np.argsort(assignments.topics, kind="stable")
        bounds = np.searchsorted(assignments.topics[order], np.arange(self.topics.k + 1))
        joint: list[Floats] = []
        for k, columns in enumerate(self.topics.columns):
            top, tokens = columns[:top_n], order[bounds[k] : bounds[k + 1]]
            ranks = np.full(len(self.topics.vocabulary or ()) + 1, -1)
            ranks[top] = np.arange(len(top))
            tokens = tokens[ranks[assignments.words[tokens]] >= 0]
            homes = np.searchsorted(assignments.starts, tokens, side="right")
            documents, rows = np.unique(homes, return_inverse=True)
            holds = np.zeros((len(documents), len(top)))
            holds[rows, ranks[assignments.words[tokens]]] = 1
            joint.append(holds.T @ holds)
        return joint


def shared_words(
    lists: Sequence[Sequence[str]], others: Sequence[Sequence[str]]
) -> Iterator[tuple[Ints, Ints]]:
    """For each list, an entry for each word that it shares with one of `others`: which other list
    that is, and the lower of the word's two ranks. Letter case is ignored."""
    places = defaultdict(list)
    for number, words in enumerate(others):
        for word, rank in _ranks(words).items():
            places[word].append((number, rank))
    index = {word: np.array(found) for word, found in places.items()}
    for words in lists:
        found = [np.maximum(index[w], (0, rank)) for w, rank in _ranks(words).items() if w in index]
        entries = np.concatenate(found) if found else np.empty((0, 2), np.int64)
        yield entries[:, 0], entries[:, 1]


def _ranks(words: Sequence[str]) -> dict[str, int]:
    return {word.lower(): rank for rank, word in reversed(list(enumerate(words)))}
