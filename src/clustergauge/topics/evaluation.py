"""The evaluation of one topic model."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from clustergauge.data.options import check_count, check_name
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.model import TopicId, Topics, best_columns
from clustergauge.errors import InputError, unknown_name
from clustergauge.measures.declaration import Score, Undefined
from clustergauge.measures.topics import weights_of
from clustergauge.measures.topics.words import frex, relevance, word_exclusivity, word_saliency
from clustergauge.results import Result
from clustergauge.runtime.arrays import AnyArray, Column, Floats
from clustergauge.runtime.lazy import lazy
from clustergauge.tallies.topics.passages import Example
from clustergauge.topics.flags import Flag
from clustergauge.topics.sources import Source

WordRanking = Literal["weight", "relevance", "frex"]

_TOP_WORDS = 20
_SALIENT_WORDS = 30
_RELEVANCE_WEIGHT, _FREX_WEIGHT = 0.6, 0.5


@dataclass(frozen=True, repr=False, eq=False)
class TopicEvaluation(Result[Literal["topics", "top_words", "flags", "words"]]):
    """The result of `evaluate_topics`. ``result["c_npmi"]`` is a measure's mean over the topics.

    The tables for `to_pandas` and `to_polars` are "topics" (`per_topic`), "top_words", "flags"
    and, where the model has weights, "words".

    Attributes
    ----------
    measures : dict of str to Score
        Each measure's ``value`` for the model, or NaN and the ``reason`` why it has none.
    names : dict of topic id to str
        A short name for each topic, from the top words that others lack. No two are alike.
    per_topic : dict of str to ndarray
        A table with a row for each topic: its id ("topic"), "name" and top "words", a column for
        each measure that goes by topic, and the names of its "flags". Where they are known it also
        has the topic's "share" of the texts, the c_npmi that 5% of random lists reach
        ("chance_npmi"), and the number of top words that are "missing" from the texts. With a
        truth, "class" is the commonest in the documents that it leads, and has "class_share".
    baseline : dict of str to float
        Each coherence's mean for random words that are as common as the topics' own; for
        semantic_coherence, common words; for perplexity, that of word frequencies alone.
    flags : dict of topic id to list of Flag
        The topics to distrust, each with its reasons.
    missing_words : dict of topic id to list of str
        The top words that the texts lack.
    missing_in_reference : dict of topic id to list of str
        The top words that the reference lacks.
    skipped : dict of str to int
        For each measure, how many topics have no value and so are not in its mean.
    top_words : dict of str to ndarray
        A table with a row for each topic and top word: "topic", "rank", "word" and, where they
        are known, "weight" and "exclusivity".
    words : dict of str to ndarray
        A table of the vocabulary from the most salient word down: "word", "probability",
        "distinctiveness" and "saliency". It needs every word's weight in every topic.
    notes : list of str
        What was done to the input, led by any warning that the texts lack many top words.
    settings : dict
        Each measure's "top_n" and "window", the way of counting, and the texts that were counted.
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
    _poor_matches: list[str]  # those of the notes that warn of many missing words
    _examples: list[list[Example]]
    _topics: Topics
    _corpus: Corpus | None  # only a page reads it, and a pickle leaves it behind
    _sources: Sequence[Source] = ()

    def __getitem__(self, name: str) -> float:
        if name not in self.measures:
            raise unknown_name("measure in this result called", name, self.measures)
        return self.measures[name].value

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_corpus": None}

    @property
    def names(self) -> dict[TopicId, str]:
        """A short name for each topic, from the top words that others lack. No two are alike."""
        return dict(zip(self._topics.ids, self.per_topic["name"].tolist(), strict=True))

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
            exclusivity = word_exclusivity(topics.topic_word)[rows, columns]
            table["exclusivity"] = np.where(columns >= 0, exclusivity, np.nan)
        return table

    @lazy
    def words(self) -> dict[str, AnyArray]:
        """The vocabulary from the most salient word down.

        A word is distinctive if it points to few topics, and salient if it is common too. Topics
        of unknown size count as equal.
        """
        scores = word_saliency(self._weights("The table of words"), self._topics.shares_or_equal)
        table = {"word": np.array(self._topics.vocabulary, object), **scores}
        order = np.argsort(-scores["saliency"], kind="stable")
        return {name: column[order] for name, column in table.items()}

    def ranked_words(
        self, by: WordRanking = "relevance", *, n: int = 10, weight: float | None = None
    ) -> dict[TopicId, list[str]]:
        """Each topic's best words.

        Parameters
        ----------
        by : {"relevance", "frex", "weight"}, default "relevance"
            "weight" is the model's own order. The others favour words that other topics lack, and
            need every word's weight in every topic.
        n : int, default 10
            Words for each topic.
        weight : float, optional
            From 0 to 1, how much plain probability counts. By default 0.6 for relevance and 0.5
            for FREX.

        Returns
        -------
        dict of topic id to list of str
            The words from the best down.
        """
        topics, n = self._topics, check_count("n", n, 1)
        by = check_name("ranking", by, get_args(WordRanking))
        if weight is None:
            weight = _FREX_WEIGHT if by == "frex" else _RELEVANCE_WEIGHT
        if not (isinstance(weight, numbers.Real) and 0 <= weight <= 1):
            raise InputError(f"weight is {weight!r}. Give a number from 0 to 1.")
        if by == "weight":
            return dict(zip(topics.ids, topics.top(n), strict=True))
        weights, counts = self._weights(f"Ranking by {by}"), topics.word_counts
        if by == "relevance":
            scores = relevance(weights, topics.shares_or_equal, weight)
        else:
            scores = frex(weights, weight, None if counts is None else counts.sum(axis=0))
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
        optional = ("share", "chance_npmi", "class", "class_share")
        known = [key for key in optional if key in self.per_topic]
        topics = [
            {
                "topic": name,
                "name": self.per_topic["name"][number],
                "words": self._topics.words[number][:_TOP_WORDS],
                "flags": [asdict(flag) for flag in self.flags.get(name, ())],
                **{key: self.per_topic[key][number] for key in known},
                "missing_words": self.missing_words.get(name, []),
                "missing_in_reference": self.missing_in_reference.get(name, []),
            }
            for number, name in enumerate(self._topics.ids)
        ]
        content = {"measures": measures, "topics": topics}
        if self._topics.topic_word is None:
            return content
        for topic, words in zip(topics, self.ranked_words("relevance").values(), strict=True):
            topic["words_by_relevance"] = words
        for topic, words in zip(topics, self.ranked_words("frex").values(), strict=True):
            topic["words_by_frex"] = words
        salient = {name: column[:_SALIENT_WORDS] for name, column in self.words.items()}
        return content | {"salient_words": salient}

    @property
    def _flag_table(self) -> dict[str, Column]:
        flagged = [(name, flag) for name, flags in self.flags.items() for flag in flags]
        return {
            "topic": [name for name, _ in flagged],
            "flag": [flag.name for _, flag in flagged],
            "reason": [flag.reason for _, flag in flagged],
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        return {
            "topics": self.per_topic,
            "top_words": self.top_words,
            "flags": self._flag_table,
            **({} if self._topics.topic_word is None else {"words": self.words}),
        }
