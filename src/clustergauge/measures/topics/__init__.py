"""Measures of topic models.

A formula takes `TopicTallies`, and the defaults of its keywords `top_n` and `window` say what must
be counted for it. It gives `PerTopic`, or a float if it describes only the model as a whole.
"""

from dataclasses import dataclass

from clustergauge.data.topics.model import Topics
from clustergauge.measures.declaration import Undefined
from clustergauge.runtime.arrays import Floats


@dataclass(frozen=True)
class PerTopic:
    """A value for each topic. `reason` completes "no value for a topic with ..." for NaN."""

    values: Floats
    reason: str = "no weight on any word"


def weights_of(topics: Topics) -> Floats:
    if topics.topic_word is None:
        raise Undefined(
            "needs every word's weight in every topic: give a fitted model or topic_word "
            "(--topic-word)"
        )
    return topics.topic_word
