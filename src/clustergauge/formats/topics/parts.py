"""The pieces of a topic model as a file or a library gives them, before any check."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints

TopicId: TypeAlias = int | str

MAX_TOPICS = 10_000
MAX_CELLS = 200_000_000
TOPIC_LABEL = r"(?:topic|cluster|th?[eè]m[ea]|component|t[oó]pico|sujet)[ _.-]*#? ?"
_NUMBERED = re.compile(
    rf"(?:{TOPIC_LABEL}|#)?((?<![a-z])-?\d{{1,9}}|\d{{1,9}})(?:\.0)?[:.)]?", re.I
)


@dataclass(frozen=True)
class Assignments:
    """Every token's word and topic. Document d has the tokens `starts[d]` to `starts[d + 1]`."""

    words: Ints
    topics: Ints
    starts: Ints


@dataclass(frozen=True)
class TopicParts:
    """`topic_word` has any scale, unless `beta` is known: then it holds counts of tokens, to which
    the model adds `beta`. `sizes` is proportional to the tokens of each topic.

    `extra_prior` is what the model adds besides, by topic and word. With `has_free_signs`, a row
    and its negative are the same topic, as in LSA.
    """

    ids: list[TopicId] | None = None
    words: list[list[str]] | None = None
    word_weights: list[list[float]] | None = None
    vocabulary: list[str] | None = None
    topic_word: Any = None
    doc_topic: Any = None
    doc_labels: Ints | None = None
    sizes: Floats | None = None
    alpha: Floats | None = None
    beta: float | None = None
    assignments: Assignments | None = None
    extra_prior: Floats | None = None
    has_free_signs: bool = False

    @classmethod
    def of_assignments(
        cls, vocabulary: list[str], assignments: Assignments, alpha: Floats, beta: float
    ) -> "TopicParts":
        """The model that a Gibbs sampler's assignments and priors define."""
        k, lengths = len(alpha), np.diff(assignments.starts)
        topics = assignments.topics.astype(np.int64)
        by_word = np.bincount(
            topics * len(vocabulary) + assignments.words, minlength=k * len(vocabulary)
        )
        homes = np.repeat(np.arange(len(lengths)), lengths)
        by_document = np.bincount(homes * k + topics, minlength=k * len(lengths))
        return cls(
            vocabulary=vocabulary,
            topic_word=by_word.reshape(k, -1),
            doc_topic=by_document.reshape(-1, k) + alpha,
            alpha=alpha,
            beta=beta,
            assignments=assignments,
        )

    def filled_from(self, other: "TopicParts") -> "TopicParts":
        absent = [field.name for field in fields(self) if getattr(self, field.name) is None]
        return replace(self, **{name: getattr(other, name) for name in absent})


def topic_number(label: str) -> int | None:
    """3 for "3", "3." or "Topic #3:", and None for anything else."""
    found = _NUMBERED.fullmatch(label.strip().replace("opic-", "opic "))
    return int(found[1]) if found else None


def topic_id(label: Any) -> TopicId:
    number = topic_number(str(label))
    return str(label).strip() if number is None else number
