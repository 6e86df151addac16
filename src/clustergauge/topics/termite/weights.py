"""The weight of each term in each topic, from whatever the model came with."""

from dataclasses import dataclass

import numpy as np

from clustergauge.data.topics.model import Topics, row_shares
from clustergauge.errors import InputError, Notes
from clustergauge.formats.topics.mallet import MAX_CELLS
from clustergauge.measures.topics.words import distinctiveness, saliency
from clustergauge.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Weights:
    """Rows of `topic_word` sum to 1 or 0. `tokens` are the words' counts, if the model has any."""

    vocabulary: list[str]
    topic_word: Floats
    shares: Floats
    probability: Floats
    distinctiveness: Floats
    saliency: Floats
    tokens: Floats | None
    by_rank: bool

    def most_salient(self, n_terms: int) -> Ints:
        """Of equally salient words, as all are with one topic, the commoner comes first."""
        order = np.lexsort((-self.probability, -self.saliency))
        return order[self.probability[order] > 0][:n_terms]

    def joint(self, columns: Ints) -> Floats:
        """P(term, topic), with a row for each term."""
        return self.topic_word[:, columns].T * self.shares


def weights_of(topics: Topics, notes: Notes, *, original: bool) -> Weights:
    vocabulary, topic_word, by_rank = topics.vocabulary, topics.topic_word, False
    if vocabulary is None or topic_word is None or not topic_word.any():
        vocabulary, topic_word, by_rank = _of_lists(topics, notes)
    shares, tokens = topics.shares_or_equal, None
    if topics.word_counts is not None:
        counts = topics.word_counts + (topics.beta or 0) if original else topics.word_counts
        shares, tokens = counts.sum(axis=1) / counts.sum(), counts.sum(axis=0)
    elif topics.shares is None and topics.k > 1:
        notes.add("The topics' sizes are unknown and count as equal. doc_topic would give them.")
    return Weights(
        vocabulary,
        topic_word,
        shares,
        shares @ topic_word,
        distinctiveness(topic_word, shares),
        saliency(topic_word, shares),
        tokens,
        by_rank,
    )


def _of_lists(topics: Topics, notes: Notes) -> tuple[list[str], Floats, bool]:
    given = topics.word_weights
    flat = np.concatenate(given or [[]])
    if by_rank := not (np.isfinite(flat).all() and flat.any() and flat.min() >= 0):
        given = [[1 / rank for rank in range(1, len(words) + 1)] for words in topics.words]
        notes.add(
            "The topics have no usable weights, so a word's weight is taken as 1 / its rank. A "
            "fitted model or topic_word would give real ones."
        )
    else:
        notes.add("Only the top words have weights, so every other word counts as 0 in a topic.")
    assert given is not None
    vocabulary = list(dict.fromkeys(word for words in topics.words for word in words))
    if topics.k * len(vocabulary) > MAX_CELLS:
        raise InputError(
            f"{topics.k:,} topics by {len(vocabulary):,} different words make more than "
            f"{MAX_CELLS:,} cells, which is the limit. Give fewer topics, or fewer words for each."
        )
    columns = {word: column for column, word in enumerate(vocabulary)}
    matrix = np.zeros((topics.k, len(vocabulary)))
    for row, words, weights in zip(matrix, topics.words, given, strict=True):
        row[[columns[word] for word in words]] = weights
    return vocabulary, row_shares(matrix), by_rank
