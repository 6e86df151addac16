"""What fitting any topic model gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.data.estimators import steps_of
from clustergauge.data.topics.bags import Bags
from clustergauge.data.topics.model import Topics, check_topics, row_shares
from clustergauge.errors import InputError, Notes
from clustergauge.formats.topics.parts import TopicParts
from clustergauge.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """`topics` are the model's own, and `probabilities` what they say of the counts of the bags'
    words. `shares` are those of the documents that it was fitted on, and `transform` gives any
    documents'. Either is None where the model does not tell."""

    topics: Topics
    probabilities: Floats
    shares: Floats | None = None
    transform: Callable[[Bags], Floats | None] | None = None


@dataclass(frozen=True)
class TopicModel:
    """`fit(bags, k, seed)` serves the search, and `final_fit` the answer, which may take longer.

    Users' code may share state, so its fits `take_turns`.
    """

    name: str
    fit: Callable[[Bags, int, int], Fit]
    final_fit: Callable[[Bags, int, int], Fit]
    take_turns: bool = False


def fit_on_counts(estimator: Any, bags: Bags, loadings: Floats) -> Fit:
    """From a scikit-learn estimator that was fitted on the counts, and what it made of them."""
    *before, last = steps_of(estimator)
    weights = np.asarray(getattr(last, "components_", ()), float)
    if weights.ndim != 2 or weights.shape[1] != len(bags.words) or weights.min() < 0:
        raise InputError(
            f"{type(last).__name__} does not give every word a weight of 0 or more in each topic, "
            "as NMF and LatentDirichletAllocation do. Use one of those, on all the words."
        )
    # LDA's loadings are shares already. A factorisation's depend on the scale of its rows.
    scale = np.ones(len(weights)) if hasattr(last, "topic_word_prior_") else weights.sum(axis=1)
    return Fit(
        check_topics(TopicParts(vocabulary=bags.words, topic_word=weights), Notes()),
        without_idf(weights, before),
        row_shares(loadings * scale),
        lambda others: row_shares(estimator.transform(others.counts) * scale),
    )


def without_idf(weights: Floats, steps: list[Any]) -> Floats:
    """Probabilities of words, from weights that were fitted after these steps."""
    for step in steps:
        if len(idf := getattr(step, "idf_", ())) == weights.shape[1]:
            weights = weights / idf
    return row_shares(weights)
