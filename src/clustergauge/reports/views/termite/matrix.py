"""A term-topic matrix as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Excerpt:
    heading: str
    text: str


@dataclass(frozen=True)
class TopicColumn:
    """`share` is None where sizes are unknown. `terms` are rows of the matrix, from the best."""

    name: str
    share: float | None
    terms: Sequence[int]
    documents: Sequence[Excerpt] = ()


@dataclass(frozen=True, eq=False)
class TermMatrix:
    """`weights[term, topic]` is the probability of the two together, or with `by_rank` a stand-in.

    The first terms are the chosen ones, in the order of their choice, and `order` lists their rows
    from top to bottom. The view opens on the first `n_shown`. The other terms are shown on request.
    `probabilities` sum `weights` over all `n_topics`, drawn or not. `frequencies` are counts if
    `counted`, else probabilities. `most_salient` and the pairs in `phrases` are rows.
    """

    title: str
    caption: str
    terms: Sequence[str]
    topics: Sequence[TopicColumn]
    n_topics: int
    weights: NDArray[Any]
    probabilities: NDArray[Any]
    frequencies: NDArray[Any]
    saliencies: NDArray[Any]
    most_salient: Sequence[int]
    order: Sequence[int]
    n_shown: int
    phrases: Sequence[tuple[int, int]] = ()
    counted: bool = True
    by_rank: bool = False
    seriated: bool = True

    def top_words(self, topic: TopicColumn, n_words: int) -> str:
        return ", ".join(self.terms[row] for row in topic.terms[:n_words])

    def rows(self, n_terms: int) -> NDArray[Any]:
        """The rows of the first terms chosen, from top to bottom."""
        return np.array([row for row in self.order if row < n_terms], np.int64)
