"""How widely a topic spreads over words, and how far topics differ from each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from clustergauge.data.topics.model import log_ratio_terms
from clustergauge.measures.declaration import Family, Undefined
from clustergauge.measures.topics import PerTopic, weights_of
from clustergauge.measures.topics.words import word_exclusivity
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.topics.model import TopicTallies, shared_words

FAMILY = Family("Spread and diversity", "topic")

_PERSISTENCE = 0.9


def entropy_of_rows(rows: Floats) -> Floats:
    """In nats, and NaN for a row without weight."""
    return np.where(rows.any(axis=1), 0.0 - log_ratio_terms(rows, 1).sum(axis=1), np.nan)


def rank_biased_overlaps(
    lists: Sequence[Sequence[str]], others: Sequence[Sequence[str]]
) -> Iterator[Floats]:
    """For each list, its overlap with each of `others`, down to the end of the shorter one.

    The overlap is a sum over shared words, each worth what the depths that include it weigh.
    """
    lengths = np.array([len(words) for words in others])
    depths = np.arange(1, max(lengths.max(), *map(len, lists)) + 1)
    weights = _PERSISTENCE**depths / depths
    summed = np.append(0, np.cumsum(weights)) * (1 - _PERSISTENCE) / _PERSISTENCE
    for words, (owners, ranks) in zip(lists, shared_words(lists, others), strict=True):
        depth = np.minimum(lengths[owners], len(words))
        worth = np.where(ranks < depth, weights[depth - 1] + summed[depth] - summed[ranks], 0)
        yield np.bincount(owners, worth, len(others)).astype(float)


def match_topics(
    lists: Sequence[Sequence[str]], others: Sequence[Sequence[str]]
) -> tuple[Ints, Ints, Floats]:
    """Pair the lists with `others` one to one, so that they share the most words.

    Gives each pair's two positions, and its shared words as a part of the longer list.
    """
    from scipy.optimize import linear_sum_assignment

    shared = [
        np.bincount(owners, minlength=len(others)) for owners, _ in shared_words(lists, others)
    ]
    longer = np.maximum.outer([len(words) for words in lists], [len(words) for words in others])
    overlaps = np.array(shared) / np.maximum(longer, 1)
    ours, theirs = linear_sum_assignment(overlaps, maximize=True)
    return ours, theirs, overlaps[ours, theirs]


@FAMILY.measure(
    better="neither",
    range="0 to ln(words)",
    compares_k=False,
    meaning="Entropy of a topic's word probabilities, smoothing included, in nats. Very low means "
    "a few words carry the topic, and very high that it is about nothing in particular.",
    source="Thompson and Mimno (2020)",
)
def word_entropy(model: TopicTallies) -> PerTopic:
    return PerTopic(entropy_of_rows(weights_of(model.topics)))


@FAMILY.measure(
    better="higher",
    range="0 to 1",
    compares_k=False,
    meaning="The part of its top 20 words' probability that a topic has to itself. Words spread "
    "evenly over K topics give 1/K.",
    source="Thompson and Mimno (2020); MALLET",
    options=("top_n",),
)
def exclusivity(model: TopicTallies, top_n: int = 20) -> PerTopic:
    shares = word_exclusivity(weights_of(model.topics))
    tops = [columns[:top_n][columns[:top_n] >= 0] for columns in model.topics.columns]
    means = [row[top].mean() if len(top) else np.nan for row, top in zip(shares, tops, strict=True)]
    return PerTopic(np.array(means), "no top word in the vocabulary")


@FAMILY.measure(
    better="higher",
    range="1/K to 1",
    compares_k=False,
    meaning="The share of distinct words among all the topics' top 10.",
    source="Dieng, Ruiz and Blei (2020)",
    options=("top_n",),
)
def topic_diversity(model: TopicTallies, top_n: int = 10) -> float:
    words = [word for listed in model.topics.top(top_n) for word in listed]
    return len(set(words)) / len(words)


@FAMILY.measure(
    better="higher",
    range="0 to 1",
    compares_k=False,
    meaning="Inverted rank-biased overlap: 1 minus the mean overlap of two topics' top 10 words, "
    "where the first words weigh most. 1 means that no word is shared.",
    source="OCTIS",
    options=("top_n",),
)
def irbo(model: TopicTallies, top_n: int = 10) -> float:
    lists = [words for words in model.topics.top(top_n) if words]
    if len(lists) < 2:
        raise Undefined("needs at least two topics")
    total = sum(row[:number].sum() for number, row in enumerate(rank_biased_overlaps(lists, lists)))
    return max(0.0, 1 - float(total) / (len(lists) * (len(lists) - 1) / 2))
