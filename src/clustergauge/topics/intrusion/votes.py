"""Marks answers against the key, and sums them up by model, topic, document and rater."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from clustergauge.data.answers import Answers
from clustergauge.formats.intrusion import N_OPTIONS, ItemKind, Key
from clustergauge.inference.intrusion import (
    Ratings,
    chance_p_value,
    log_odds_interval,
    precision_interval,
)
from clustergauge.measures.declaration import Score
from clustergauge.measures.interval import Interval
from clustergauge.measures.intrusion import krippendorff_alpha, log_odds, pair_agreement
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints, object_array

IntrusionMeasure = Literal["model_precision", "topic_precision", "topic_log_odds"]

KIND_OF: dict[IntrusionMeasure, ItemKind] = {
    "model_precision": "word",
    "topic_precision": "topic",
    "topic_log_odds": "topic",
}
PRECISION_OF: dict[ItemKind, IntrusionMeasure] = {
    "word": "model_precision",
    "topic": "topic_precision",
}

_FEWEST_FOR_A_HABIT, _HABIT_SHARE = 8, 0.9  # of a rater's answers


@dataclass(frozen=True)
class IntrusionScore(Score):
    """A measure of an intrusion study, with what guessing would score and what it rests on.

    Attributes
    ----------
    value : float
        The mean over items, or NaN if none was answered.
    reason : str or None
        Why the value is NaN.
    low, high : float or None
        The ends of a 95% interval that allows for both items and raters.
    certain : bool
        Always False, as they are no range that is sure to hold the value.
    interval : Interval or None
        Those two as a pair.
    defined : bool
        Whether there is a value.
    chance : float or None
        What guessing would score.
    p_value : float or None
        For a precision, the probability that raters who cannot tell the intruder find it as often.
    items, answers : int
        How many items were answered, and how many answers they got.
    automatic : bool
        Whether the answers are the automatic rater's.
    """

    chance: float | None = None
    p_value: float | None = None
    items: int = 0
    answers: int = 0
    automatic: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The fields that have a value."""
        names = ("chance", "p_value", "items", "answers", "automatic")
        return super().to_dict() | {n: v for n in names if (v := getattr(self, n)) is not None}


class Votes:
    """The answers to a study, counted by item and option.

    `hits` has an entry for each answer, and the other arrays a row for each item of the key. An
    automatic rater that tried many intruders has the share that it found as its hit.
    """

    def __init__(self, key: Key, answers: Answers) -> None:
        self.key, self.answers = key, answers
        self.intruders = np.array([item.intruder - 1 for item in key.items])
        self.kinds = np.array([item.kind for item in key.items])
        self.models = np.array([item.model for item in key.items], object)
        self.counts = np.zeros((len(key.items), max(N_OPTIONS.values())), np.int64)
        np.add.at(self.counts, (answers.items, answers.choices), 1)
        self.n_answers = self.counts.sum(axis=1)
        self.n_hits = self.counts[np.arange(len(key.items)), self.intruders]
        self.hits = (answers.choices == self.intruders[answers.items]).astype(float)
        if answers.automatic:
            shares = np.array([key.items[n].automatic_share for n in answers.items], float)
            self.hits = np.where(np.isnan(shares), self.hits, shares)
        self.credit = np.bincount(answers.items, self.hits, len(key.items))
        self.log_odds = np.zeros(self.counts.shape)
        self.groups = np.arange(len(key.items))  # one for all word items that share an intruder
        firsts: dict[str, int] = {}
        for n, item in enumerate(key.items):
            if item.shares is None:
                self.groups[n] = firsts.setdefault(item.options[item.intruder - 1].casefold(), n)
            else:
                scores = log_odds(np.array(item.shares), item.intruder - 1)
                self.log_odds[n, : len(scores)] = scores

    def answered(self, kind: ItemKind, model: str | None = None) -> Bools:
        chosen: Bools = (self.kinds == kind) & (self.n_answers > 0)
        return chosen if model is None else chosen & (self.models == model)

    def ratings(self, measure: IntrusionMeasure, items: Bools) -> Ratings:
        rows = items[self.answers.items]
        numbers, choices = self.answers.items[rows], self.answers.choices[rows]
        values = self.log_odds[numbers, choices] if measure == "topic_log_odds" else self.hits[rows]
        raters = self.answers.raters[rows]
        return Ratings(values, numbers, raters, self.groups[numbers])

    def score(self, measure: IntrusionMeasure, model: str | None = None) -> IntrusionScore:
        kind, automatic = KIND_OF[measure], self.answers.automatic
        items, size = self.answered(kind, model), N_OPTIONS[kind]
        if not items.any():
            return IntrusionScore(math.nan, self._why_unanswered(kind, model), automatic=automatic)
        ratings, p_value = self.ratings(measure, items), None
        if measure == "topic_log_odds":
            interval, chance = log_odds_interval(ratings), self.log_odds[items, :size].mean()
        else:
            interval, chance = precision_interval(ratings), 1 / size
            votes = self.counts[items, :size]
            p_value = chance_p_value(votes, self.intruders[items], self.groups[items])
        return replace(
            IntrusionScore.within(ratings.mean, interval),
            chance=float(chance),
            p_value=p_value,
            items=int(items.sum()),
            answers=len(ratings.values),
            automatic=automatic,
        )

    def _why_unanswered(self, kind: ItemKind, model: str | None) -> str:
        if not self.key.n_items(kind, model):
            return f"the study has no {kind} items{'' if model is None else ' for this model'}"
        if self.answers.automatic and kind == "topic":
            return "the automatic rater answers only word items"
        return f"no {kind} item was answered"

    def agreement(self, kind: ItemKind) -> dict[str, Score]:
        items = self.answered(kind)
        right_or_wrong = np.column_stack([self.n_hits, self.n_answers - self.n_hits])[items]
        return {
            "same_choice": pair_agreement(self.counts[items]),
            "alpha": krippendorff_alpha(self.counts[items]),
            "alpha_right_wrong": krippendorff_alpha(right_or_wrong),
        }

    def per_topic(self) -> dict[str, AnyArray]:
        """A document counts towards its largest topic."""
        topics, k = self.key.topics, len(self.key.topics)
        rows = {(topic.model, topic.id): row for row, topic in enumerate(topics)}
        homes = np.array([rows[item.model, item.topic] for item in self.key.items])
        word_items = {homes[n]: int(n) for n in np.flatnonzero(self.kinds == "word")}
        documents = self.answered("topic")
        n_documents = np.bincount(homes[documents], minlength=k)

        def mean_of_documents(by_item: Floats) -> Floats:
            return _mean(np.bincount(homes[documents], by_item[documents], k), n_documents)

        ends = np.full((k, 2), np.nan)
        for row in np.flatnonzero(n_documents > 1):
            ends[row] = log_odds_interval(
                self.ratings("topic_log_odds", documents & (homes == row))
            )
        return {
            "model": object_array([topic.model for topic in topics]),
            "topic": object_array([topic.id for topic in topics]),
            "words": object_array(
                [" ".join(topic.words[: N_OPTIONS["word"] - 1]) for topic in topics]
            ),
            **self._per_item([word_items.get(row) for row in range(k)], "word"),
            "documents": n_documents,
            "topic_precision": mean_of_documents(_mean(self.n_hits, self.n_answers)),
            "topic_log_odds": mean_of_documents(self._mean_log_odds()),
            "topic_log_odds_low": ends[:, 0],
            "topic_log_odds_high": ends[:, 1],
        }

    def per_document(self) -> dict[str, AnyArray]:
        numbers = np.flatnonzero(self.kinds == "topic").tolist()
        numbers.sort(key=lambda n: (self.models[n], self.key.items[n].document))
        items = [self.key.items[n] for n in numbers]
        return {
            "model": object_array([item.model for item in items]),
            "document": object_array([item.document for item in items]),
            "topic": object_array([item.topic for item in items]),
            "text": object_array([item.prompt for item in items]),
            **self._per_item(numbers, "topic"),
            "topic_log_odds": self._mean_log_odds()[numbers],
        }

    def _per_item(self, numbers: Sequence[int | None], kind: ItemKind) -> dict[str, AnyArray]:
        """A row for each of these items, and an empty one for None.

        Each rater answers an item once, so here the answers are independent.
        """
        from scipy.special import bdtrc

        counts, hits = np.zeros((2, len(numbers)), np.int64)
        credit = np.zeros(len(numbers))
        intruders, favourites = np.full((2, len(numbers)), None, object)
        ends = np.full((len(numbers), 2), np.nan)
        for row, n in enumerate(numbers):
            if n is None:
                continue
            options, votes = self.key.items[n].options, self.counts[n]
            counts[row], hits[row], credit[row] = self.n_answers[n], self.n_hits[n], self.credit[n]
            intruders[row] = options[self.intruders[n]]
            if votes.max() > hits[row]:
                favourites[row] = options[votes.argmax()]
            if counts[row] and not self.answers.automatic:
                ends[row] = Interval.wilson(hits[row] / counts[row], counts[row])
        binomial_tails = bdtrc(hits - 1, counts, 1 / N_OPTIONS[kind])
        return {
            "intruder": intruders,
            "answers": counts,
            PRECISION_OF[kind]: _mean(credit, counts),
            "low": ends[:, 0],
            "high": ends[:, 1],
            "p_value": np.where(np.isnan(ends[:, 0]), np.nan, binomial_tails),
            "mistaken_for": favourites,
        }

    def _mean_log_odds(self) -> Floats:
        return _mean((self.counts * self.log_odds).sum(axis=1), self.n_answers)

    def per_rater(self) -> dict[str, AnyArray]:
        raters, names = self.answers.raters, self.answers.names
        columns = {"rater": object_array(names), "answers": np.bincount(raters)}
        for kind, measure in PRECISION_OF.items():
            rows = self.kinds[self.answers.items] == kind
            hits = np.bincount(raters[rows], self.hits[rows], len(names))
            columns[measure] = _mean(hits, np.bincount(raters[rows], minlength=len(names)))
        return columns | {"flag": object_array(self._rater_flags(columns["answers"]))}

    def _rater_flags(self, n_answers: Ints) -> list[str]:
        """Who keeps to one position, or scores far below the others and no better than a guess."""
        raters, items = self.answers.raters, self.answers.items
        positions = np.zeros((len(n_answers), self.counts.shape[1]), np.int64)
        np.add.at(positions, (raters, self.answers.choices), 1)
        chance = np.array([1 / N_OPTIONS[kind] for kind in self.kinds])[items]
        n_others = self.n_answers[items] - 1
        of_others = np.where(n_others > 0, _mean(self.n_hits[items] - self.hits, n_others), chance)
        own, guessed, usual = (
            np.bincount(raters, values) / n_answers for values in (self.hits, chance, of_others)
        )
        flags = []
        for n, count in enumerate(n_answers):
            low, high = Interval.wilson(own[n], count)
            if count >= _FEWEST_FOR_A_HABIT and positions[n].max() >= _HABIT_SHARE * count:
                flags.append(f"keeps to option {positions[n].argmax() + 1}")
            else:
                flags.append("may be guessing" if low <= guessed[n] and high < usual[n] else "")
        return flags


def _mean(sums: AnyArray, counts: Ints) -> Floats:
    """NaN where nothing was counted."""
    means: Floats = sums / np.where(counts, counts, np.nan)
    return means
