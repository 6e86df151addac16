"""What a search for the number of topics returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from clustergauge.results import Result, as_records
from clustergauge.rules.recommendation import Confidence
from clustergauge.runtime.arrays import AnyArray, Column, Floats, Ints
from clustergauge.topics.choosing.trials import TOP_WORDS
from clustergauge.topics.evaluation import TopicEvaluation
from clustergauge.topics.sources import Source


@dataclass(frozen=True, eq=False, kw_only=True)
class TopicLevel:
    """One set of topics that `choose_topics` offers. They are numbered from 0, the largest first.

    Attributes
    ----------
    k : int
        The number of topics.
    reason : str
        Why it is offered.
    evaluation : TopicEvaluation
        The topics' scores, names and flags, as `evaluate_topics` gives them.
    doc_topic : ndarray
        Every topic's share of every document. A document without any of the model's words has 0s.
    topics : list of lists of str
        Each topic's ten top words, from the best down.
    labels : ndarray
        Each document's main topic, or -1 if it has none of the model's words.
    topic_word : ndarray
        Every word's weight in every topic. Rows sum to 1.
    vocabulary : list of str
        The words of the columns of `topic_word`.
    """

    k: int
    reason: str
    evaluation: TopicEvaluation = field(repr=False)
    doc_topic: Floats = field(repr=False)

    @property
    def topics(self) -> list[list[str]]:
        return self.evaluation._topics.top(TOP_WORDS)

    @property
    def labels(self) -> Ints:
        return np.where(self.doc_topic.any(axis=1), self.doc_topic.argmax(axis=1), -1)

    @property
    def topic_word(self) -> Floats:
        return np.asarray(self.evaluation._topics.topic_word)

    @property
    def vocabulary(self) -> list[str]:
        return list(self.evaluation._topics.vocabulary or ())

    def to_dict(self) -> dict[str, Any]:
        """Its number, reason and top words, and how many documents each topic leads."""
        return {"k": self.k, "reason": self.reason, "topics": self.topics, "sizes": self._sizes}

    @property
    def _sizes(self) -> list[int]:
        return list(np.bincount(self.labels + 1, minlength=self.k + 1)[1:].tolist())

    def _documents(self) -> dict[str, Column]:
        shares = {f"topic_{number}": column for number, column in enumerate(self.doc_topic.T)}
        return {"topic": self.labels, **shares}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChoiceOfTopics(Result[Literal["by_k", "topics", "documents"]]):
    """The topics that `choose_topics` recommends, and the evidence for their number.

    `to_pandas` and `to_polars` give the tables "by_k", "topics" and "documents".

    Attributes
    ----------
    k : int
        The recommended number of topics. 1 means that there are none.
    topics : list of lists of str
        Each topic's ten top words. Where k is 1, the commonest words.
    evaluation : TopicEvaluation
        The topics' scores, names and flags, as `evaluate_topics` gives them.
    labels : ndarray
        Each document's main topic, or -1 if it has none of the model's words.
    doc_topic : ndarray
        Every topic's share of every document.
    algorithm : str
        The model that was fitted.
    reason : str
        Why this number was recommended.
    confidence : {"clear", "likely", "weak"}
        How far the evidence singles it out. A weak answer is one of several that would do.
    levels : list of TopicLevel
        Up to three sets of topics, the recommended first, each with its `reason`. Where k is 1,
        the second is the best of those tried.
    by_k : dict of str to ndarray
        A table with a row for each "k" tried, and the means over its "runs" of "held_out_gain",
        "stability", "c_npmi", "exclusivity", "cao_juan", "arun" and "deveaud". All but stability
        have 95% intervals, as in "c_npmi_low" and "c_npmi_high".
    row_ids : mapping of str to array-like
        The id columns of a file of texts, or the names of a folder's files.
    notes : list of str
        What was done to the input, and any doubts.
    settings : dict
        The options in force.
    """

    _kind: ClassVar[str] = "choose-topics"

    algorithm: str
    confidence: Confidence
    levels: list[TopicLevel]
    by_k: dict[str, AnyArray]
    row_ids: Mapping[str, Column]
    notes: list[str]
    settings: dict[str, Any]
    _sources: Sequence[Source]

    @property
    def k(self) -> int:
        return self.levels[0].k

    @property
    def reason(self) -> str:
        return self.levels[0].reason

    @property
    def topics(self) -> list[list[str]]:
        return self.levels[0].topics

    @property
    def evaluation(self) -> TopicEvaluation:
        return self.levels[0].evaluation

    @property
    def labels(self) -> Ints:
        return self.levels[0].labels

    @property
    def doc_topic(self) -> Floats:
        return self.levels[0].doc_topic

    def _content(self) -> dict[str, Any]:
        return {
            **self.levels[0].to_dict(),
            "algorithm": self.algorithm,
            "confidence": self.confidence,
            "levels": [level.to_dict() for level in self.levels],
            "by_k": as_records(self.by_k),
            "evaluation": self.evaluation.to_dict(),
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        return {
            "by_k": self.by_k,
            "topics": self.evaluation.per_topic,
            "documents": {**self.row_ids, **self.levels[0]._documents()},
        }
