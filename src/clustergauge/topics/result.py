"""The evaluation of one topic model."""

import numbers
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from clustergauge.data.options import check_count, check_name
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.model import Topics, best_columns
from clustergauge.errors import InputError, unknown_name
from clustergauge.formats.topics.parts import TopicId
from clustergauge.measures.declaration import Score, Undefined
from clustergauge.measures.topics import weights_of
from clustergauge.measures.topics import words as word_scores
from clustergauge.results import Result
from clustergauge.runtime.arrays import AnyArray, Column, Floats
from clustergauge.runtime.lazy import lazy
from clustergauge.tallies.topics.passages import Example
from clustergauge.topics.flags import Flag

_TOP_WORDS = 20
_SALIENT_WORDS = 30
_RANKINGS = {"weight": 1.0, "relevance": 0.6, "frex": 0.5}


@dataclass(repr=False, eq=False)
class TopicEvaluation(Result):
    """`result["c_npmi"]` is the mean over topics, and `result.per_topic["c_npmi"]` each topic's.

    `baseline` gives each coherence's mean for random words of the corpus. `flags` holds the topics
    to distrust, each with its reasons. `missing_words` and `missing_in_reference` hold the top
    words that the texts lack. The tables for `to_pandas` are "topics", "top_words", "flags" and,
    where the model has weights, "words".
    """

    _kind: ClassVar[str] = "topics"

    measures: dict[str, Score]
    per_topic: dict[str, AnyArray]
    baseline: dict[str, float]
    flags: dict[TopicId, list[Flag]]
    missing_words: dict[TopicId, list[str]]
    missing_in_reference: dict[TopicId, list[str]]
    notes: list[str]
    settings: dict[str, Any]
    _alarms: list[str]
    _examples: list[list[Example]]
    _topics: Topics
    _corpus: Corpus | None

    def __getitem__(self, name: str) -> float:
        if name not in self.measures:
            raise unknown_name("measure in this result called", name, self.measures)
        return self.measures[name].value

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_corpus": None}

    @property
    def skipped(self) -> dict[str, int]:
        """For each measure, how many topics have no value and so are not in its mean."""
        scored = [name for name in self.measures if name in self.per_topic]
        return {name: int(np.isnan(self.per_topic[name]).sum()) for name in scored}

    @lazy
    def top_words(self) -> dict[str, AnyArray]:
        """A row for each topic and top word, with its weight and exclusivity where known."""
        topics = self._topics
        n_words = max([_TOP_WORDS, *self.settings["top_n"].values()])
        lengths = [len(words) for words in topics.top(n_words)]
        table = {
            "topic": np.repeat(self.per_topic["topic"], lengths),
            "rank": np.concatenate([np.arange(1, length + 1) for length in lengths]),
            "word": np.array([word for words in topics.top(n_words) for word in words], object),
        }
        if topics.word_weights is not None:
            table["weight"] = np.concatenate([row[:n_words] for row in topics.word_weights])
        if topics.topic_word is not None:
            rows = np.repeat(np.arange(topics.k), lengths)
            columns = np.concatenate([found[:n_words] for found in topics.columns])
            shares = word_scores.word_exclusivity(topics.topic_word)[rows, columns]
            table["exclusivity"] = np.where(columns >= 0, shares, np.nan)
        return table

    @lazy
    def words(self) -> dict[str, AnyArray]:
        """The vocabulary from the most salient word down. A word is distinctive if it points to
        few topics, and salient if it is common too. Topics of unknown size count as equal."""
        weights, shares = self._weights("The table of words"), self._topics.shares_or_equal
        table = {
            "word": np.array(self._topics.vocabulary, object),
            "probability": shares @ weights,
            "distinctiveness": word_scores.distinctiveness(weights, shares),
            "saliency": word_scores.saliency(weights, shares),
        }
        order = np.argsort(-table["saliency"], kind="stable")
        return {name: column[order] for name, column in table.items()}

    def ranked_words(
        self, by: str = "relevance", *, n: int = 10, weight: float | None = None
    ) -> dict[TopicId, list[str]]:
        """Each topic's `n` best words by "weight", "relevance" or "frex".

        The last two favour words that other topics lack. `weight`, from 0 to 1, is how much plain
        probability counts: 0.6 for relevance and 0.5 for FREX unless given.
        """
        topics, n = self._topics, check_count("n", n, 1)
        ranking = check_name("ranking", by, _RANKINGS)
        weight = _RANKINGS[ranking] if weight is None else weight
        if not (isinstance(weight, numbers.Real) and 0 <= weight <= 1):
            raise InputError(f"weight is {weight!r}. Give a number from 0 to 1.")
        if ranking == "weight":
            return dict(zip(topics.ids, topics.top(n), strict=True))
        weights, counts = self._weights(f"Ranking by {ranking}"), topics.word_counts
        if ranking == "relevance":
            scores = word_scores.relevance(weights, topics.shares_or_equal, weight)
        else:
            scores = word_scores.frex(
                weights, weight, None if counts is None else counts.sum(axis=0)
            )
        vocabulary = topics.vocabulary or []
        return {
            name: [vocabulary[column] for column in best_columns(row, n, -np.inf)]
            for name, row in zip(topics.ids, scores, strict=True)
        }

    def _weights(self, purpose: str) -> Floats:
        try:
            return weights_of(self._topics)
        except Undefined as undefined:
            raise InputError(f"{purpose} {undefined}.") from None

    def _content(self) -> dict[str, Any]:
        measures = {name: score.to_dict() for name, score in self.measures.items()}
        for name, skipped in self.skipped.items():
            measures[name] |= {"per_topic": self.per_topic[name], "skipped": skipped}
        for name, mean in self.baseline.items():
            measures[name]["baseline"] = mean
        topics = [
            {"topic": name, "words": words, "flags": [asdict(f) for f in self.flags.get(name, ())]}
            | {
                key: self.per_topic[key][n]
                for key in ("share", "chance_npmi")
                if key in self.per_topic
            }
            | {"missing_words": self.missing_words.get(name, [])}
            | {"missing_in_reference": self.missing_in_reference.get(name, [])}
            for n, (name, words) in enumerate(self.ranked_words("weight", n=_TOP_WORDS).items())
        ]
        content = {"measures": measures, "topics": topics}
        if self._topics.topic_word is None:
            return content
        for ranking in ("relevance", "frex"):
            for topic, words in zip(topics, self.ranked_words(ranking).values(), strict=True):
                topic[f"words_by_{ranking}"] = words
        return content | {"salient_words": {k: c[:_SALIENT_WORDS] for k, c in self.words.items()}}

    @property
    def _flag_table(self) -> dict[str, Column]:
        flagged = [(name, flag) for name, flags in self.flags.items() for flag in flags]
        return {
            "topic": [name for name, _ in flagged],
            "flag": [flag.name for _, flag in flagged],
            "reason": [flag.reason for _, flag in flagged],
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        words = {} if self._topics.topic_word is None else {"words": self.words}
        return {
            "topics": self.per_topic,
            "top_words": self.top_words,
            "flags": self._flag_table,
            **words,
        }
