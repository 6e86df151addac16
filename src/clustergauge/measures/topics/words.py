"""Scores of single words, from a topic-by-word matrix whose rows sum to 1."""

import numpy as np

from clustergauge.data.topics.model import log_ratio_terms, row_shares
from clustergauge.runtime.arrays import Floats


def word_exclusivity(topic_word: Floats) -> Floats:
    """Each topic's part of a word's probability, with no regard to the topics' sizes."""
    return row_shares(topic_word.T).T


def word_saliency(topic_word: Floats, shares: Floats) -> dict[str, Floats]:
    """Each word's probability, its distinctiveness, and their product, its saliency.

    Distinctiveness is how much a word says about the topic: the divergence of P(topic | word)
    from `shares` (Chuang, Manning and Heer, 2012).
    """
    probability = shares @ topic_word
    given_word = word_exclusivity(topic_word * shares[:, None])
    distinctiveness = log_ratio_terms(given_word, shares[:, None]).sum(axis=0)
    return {
        "probability": probability,
        "distinctiveness": distinctiveness,
        "saliency": probability * distinctiveness,
    }


def relevance(topic_word: Floats, shares: Floats, weight: float) -> Floats:
    """`weight` on a word's log probability and the rest on its log lift, as in LDAvis."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(topic_word) - (1 - weight) * np.log(shares @ topic_word)
    return np.where(np.isfinite(scores), scores, -np.inf)


def frex(topic_word: Floats, weight: float, word_totals: Floats | None) -> Floats:
    """The harmonic mean of a word's ranks by probability, with `weight`, and by exclusivity.

    With the words' counts, the exclusivity of rare words is first shrunk towards an even spread.
    """
    from scipy.stats import rankdata

    exclusive, even = word_exclusivity(topic_word), 1 / len(topic_word)
    if word_totals is not None:
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = (exclusive * (1 - exclusive)).sum(axis=0) / (word_totals - 1)
            shrinkage = variance / ((exclusive - even) ** 2).sum(axis=0)
        shrinkage = np.where(word_totals > 1, np.nan_to_num(shrinkage, nan=1).clip(0, 1), 1)
        exclusive = shrinkage * even + (1 - shrinkage) * exclusive
    by_weight, by_exclusivity = (rankdata(m, axis=1) / m.shape[1] for m in (topic_word, exclusive))
    return np.where(
        topic_word > 0, 1 / (weight / by_weight + (1 - weight) / by_exclusivity), -np.inf
    )
