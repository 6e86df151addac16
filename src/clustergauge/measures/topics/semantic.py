"""Coherence by meaning: whether a topic's top words have like vectors."""

import numpy as np

from clustergauge.measures.declaration import Family, Undefined
from clustergauge.measures.topics import PerTopic
from clustergauge.measures.topics.coherence import mean_of_pairs
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.topics.meanings import Meanings
from clustergauge.tallies.topics.model import TopicTallies

FAMILY = Family("Coherence", "topic")

_HALF_RELATED = 2  # standard deviations above a word's usual cosine
_UNRELATED = 0.15  # about what two random words score
_WORDS_AT_ONCE = 2048


@FAMILY.measure(
    better="higher",
    range="0 to 1",
    compares_k=True,
    meaning="The share of pairs of top words that are related in meaning, by pretrained word "
    "vectors. It needs no texts. Random words score about 0.15.",
    source="clustergauge",
    needs=("meanings",),
    options=("top_n", "embeddings"),
)
def semantic_coherence(model: TopicTallies, top_n: int = 10) -> PerTopic:
    if isinstance(model.meanings, str):
        raise Undefined(model.meanings)
    values = relatedness(model.meanings, model.meanings.placed(model.topics.top(top_n)))
    return PerTopic(values, "fewer than two top words that have a vector")


def relatedness(meanings: Meanings, lists: Ints) -> Floats:
    """The mean over pairs for each row of `lists`, which holds places in `meanings`."""
    step = max(1, _WORDS_AT_ONCE // max(lists.shape[1], 1))
    blocks = np.split(lists, range(step, len(lists), step))
    return np.concatenate([mean_of_pairs(_of_pairs(meanings, block)) for block in blocks])


def _of_pairs(meanings: Meanings, places: Ints) -> Floats:
    """By list and pair of ranks."""
    from scipy.special import expit

    usual, spread = meanings.usual[places, None], meanings.spread[places, None]
    scores = (meanings.cosines(places, places) - usual) / spread
    related = expit((scores + scores.swapaxes(1, 2)) / 2 - _HALF_RELATED)
    with_scrap = meanings.is_scrap[places, None] & (places >= 0)[:, None, :]
    return np.where(with_scrap | with_scrap.swapaxes(1, 2), _UNRELATED, related)
