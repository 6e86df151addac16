"""Marks answers against the key, and sums them up by model, topic, document and rater."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.formats.intrusion.key import N_OPTIONS, Key
from clustergauge.measures import intrusion as statistics
from clustergauge.measures.declaration import Score
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints
from clustergauge.topics.intrusion.gathering import Responses

KIND_OF = {"model_precision": "word", "topic_precision": "topic", "topic_log_odds": "topic"}
PRECISION_OF = {"word": "model_precision", "topic": "topic_precision"}


@dataclass(frozen=True)
class Outcome(Score):
    """A measure with its 95% interval, what guessing would score, and what it rests on.

    `p_value` is the probability that raters who cannot tell the intruder find it as often.
    """

    chance: float | None = None
    p_value: float | None = None
    items: int = 0
    answers: int = 0
    automatic: bool = False

    def to_dict(self) -> dict[str, Any]:
        names = ("chance", "p_value", "items", "answers", "automatic")
        return super().to_dict() | {n: v for n in names if (v := getattr(self, n)) is not None}


class Marks:
    """`votes` counts each item's answers by option, and `gains` is each option's log odds."""

    def __init__(self, key: Key, responses: Responses, automatic: bool = False) -> None:
        self.key, self.responses, self.automatic = key, responses, automatic
        self.intruders = np.array([item.intruder - 1 for item in key.items])
        self.kinds = np.array([item.kind for item in key.items])
        self.models = np.array([item.model for item in key.items], object)
        self.votes = np.zeros((len(key.items), max(N_OPTIONS.values())), np.int64)
        np.add.at(self.votes, (responses.items, responses.choices), 1)
        self.n_answers = self.votes.sum(axis=1)
        self.n_hits = self.votes[np.arange(len(key.items)), self.intruders]
        self.hits = responses.choices == self.intruders[responses.items]
        self.gains = np.zeros(self.votes.shape)
        families: dict[Any, int] = {}
        self.families = np.empty(len(key.items), np.int64)
        for n, item in enumerate(key.items):
            family = item.options[item.intruder - 1].casefold() if item.kind == "word" else n
            self.families[n] = families.setdefault(family, n)
            if item.shares is not None:
                gains = statistics.log_odds(np.array(item.shares), item.intruder - 1)
                self.gains[n, : len(gains)] = gains

    def answered(self, kind: str, model: str | None = None) -> Bools:
        chosen: Bools = (self.kinds == kind) & (self.n_answers > 0)
        return chosen if model is None else chosen & (self.models == model)

    def answers(self, measure: str, items: Bools) -> statistics.Answers:
        rows = items[self.responses.items]
        numbers, choices = self.responses.items[rows], self.responses.choices[rows]
        values = self.gains[numbers, choices] if measure == "topic_log_odds" else self.hits[rows]
        raters = self.responses.raters[rows]
        return statistics.Answers(values.astype(float), numbers, raters, self.families[numbers])

    def outcome(self, measure: str, model: str | None = None) -> Outcome:
        kind = KIND_OF[measure]
        items, size = self.answered(kind, model), N_OPTIONS[kind]
        if not items.any():
            return Outcome(math.nan, self._why_none(kind, model), automatic=self.automatic)
        answers, p_value = self.answers(measure, items), None
        if measure == "topic_log_odds":
            score, chance = statistics.mean_log_odds(answers), self.gains[items, :size].mean()
        else:
            score, chance = statistics.precision(answers), 1 / size
            p_value = statistics.chance_p_value(
                self.votes[items, :size], self.intruders[items], self.families[items]
            )
        return Outcome(
            **vars(score),
            chance=float(chance),
            p_value=p_value,
            items=int(items.sum()),
            answers=len(answers.values),
            automatic=self.automatic,
        )

    def agreement(self, kind: str) -> dict[str, Score]:
        items = self.answered(kind)
        right_or_wrong = np.column_stack([self.n_hits, self.n_answers - self.n_hits])[items]
        return {
            "same_choice": statistics.pair_agreement(self.votes[items]),
            "alpha": statistics.krippendorff_alpha(self.votes[items]),
            "alpha_right_wrong": statistics.krippendorff_alpha(right_or_wrong),
        }

    def per_topic(self) -> dict[str, AnyArray]:
        """A document counts towards its largest topic."""
        topics = self.key.topics
        places = {(topic.model, topic.id): n for n, topic in enumerate(topics)}
        homes = np.array([places[item.model, item.topic] for item in self.key.items])
        word_items = {homes[n]: int(n) for n in np.flatnonzero(self.kinds == "word")}
        numbers = [word_items.get(n) for n in range(len(topics))]
        columns = {
            "model": _objects([topic.model for topic in topics]),
            "topic": _objects([topic.id for topic in topics]),
            "words": _objects([" ".join(topic.words[: N_OPTIONS["word"] - 1]) for topic in topics]),
        } | self._by_item(numbers, "model_precision")
        documents = self.answered("topic")
        counts = np.bincount(homes[documents], minlength=len(topics))
        columns["documents"] = counts
        for measure in ("topic_precision", "topic_log_odds"):
            sums = np.bincount(homes[documents], self._means(measure)[documents], len(topics))
            columns[measure] = sums / np.where(counts, counts, np.nan)
        low, high = np.full((2, len(topics)), np.nan)
        for n in np.flatnonzero(counts > 1):
            score = statistics.mean_log_odds(
                self.answers("topic_log_odds", documents & (homes == n))
            )
            low[n], high[n] = score.low, score.high
        return columns | {"topic_log_odds_low": low, "topic_log_odds_high": high}

    def per_document(self) -> dict[str, AnyArray]:
        numbers = np.flatnonzero(self.kinds == "topic").tolist()
        numbers.sort(key=lambda n: (self.models[n], self.key.items[n].document))
        items = [self.key.items[n] for n in numbers]
        return (
            {
                "model": _objects([item.model for item in items]),
                "document": _objects([item.document for item in items]),
                "topic": _objects([item.topic for item in items]),
                "text": _objects([item.prompt for item in items]),
            }
            | self._by_item(numbers, "topic_precision")
            | {"topic_log_odds": self._means("topic_log_odds")[numbers]}
        )

    def per_rater(self) -> dict[str, AnyArray]:
        given, size = self.responses, len(self.responses.names)
        columns = {"rater": _objects(given.names), "answers": np.bincount(given.raters)}
        for kind, measure in PRECISION_OF.items():
            rows = self.kinds[given.items] == kind
            counts = np.bincount(given.raters[rows], minlength=size)
            hits = np.bincount(given.raters[rows], self.hits[rows], size)
            columns[measure] = hits / np.where(counts, counts, np.nan)
        return columns | {"flag": _objects(self._rater_flags(columns["answers"]))}

    def _rater_flags(self, counts: Ints) -> list[str]:
        """Who keeps to one position, or scores far below the others and no better than a guess."""
        given = self.responses
        positions = np.zeros((len(counts), self.votes.shape[1]), np.int64)
        np.add.at(positions, (given.raters, given.choices), 1)
        chance = np.array([1 / N_OPTIONS[kind] for kind in self.kinds])[given.items]
        n_others = self.n_answers[given.items] - 1
        of_others = (self.n_hits[given.items] - self.hits) / np.maximum(n_others, 1)
        of_others = np.where(n_others > 0, of_others, chance)
        own, guessed, usual = (
            np.bincount(given.raters, values) / counts for values in (self.hits, chance, of_others)
        )
        flags = []
        for n, count in enumerate(counts):
            low, high = statistics.wilson(own[n], count)
            if count >= 8 and positions[n].max() >= 0.9 * count:
                flags.append(f"keeps to option {positions[n].argmax() + 1}")
            else:
                flags.append("may be guessing" if low <= guessed[n] and high < usual[n] else "")
        return flags

    def _by_item(self, numbers: Sequence[int | None], measure: str) -> dict[str, AnyArray]:
        """Each rater answers an item once, so here the answers are independent."""
        from scipy.special import bdtrc

        rows = [self._item_row(n) for n in numbers]
        counts, hits = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2).T
        shares = hits / np.where(counts, counts, np.nan)
        ends = [
            statistics.wilson(share, count) if count and not self.automatic else (np.nan, np.nan)
            for share, count in zip(shares, counts, strict=True)
        ]
        low, high = np.array(ends).reshape(-1, 2).T
        tails = bdtrc(hits - 1, counts, 1 / N_OPTIONS[KIND_OF[measure]])
        return {
            "intruder": _objects([row[2] for row in rows]),
            "answers": counts,
            measure: shares,
            "low": low,
            "high": high,
            "p_value": np.where(np.isnan(low), np.nan, tails),
            "mistaken_for": _objects([row[3] for row in rows]),
        }

    def _item_row(self, n: int | None) -> tuple[int, int, str | None, str | None]:
        """Answers, hits, the intruder, and the option that drew more votes than it did."""
        if n is None:
            return 0, 0, None, None
        options, favourite = self.key.items[n].options, int(self.votes[n].argmax())
        rival = options[favourite] if self.votes[n, favourite] > self.n_hits[n] else None
        return self.n_answers[n], self.n_hits[n], options[self.intruders[n]], rival

    def _means(self, measure: str) -> Floats:
        sums = (self.votes * self.gains).sum(axis=1) if measure == "topic_log_odds" else self.n_hits
        means: Floats = sums / np.where(self.n_answers, self.n_answers, np.nan)
        return means

    def _why_none(self, kind: str, model: str | None) -> str:
        if not any(i.kind == kind and model in (None, i.model) for i in self.key.items):
            return f"the study has no {kind} items{'' if model is None else ' for this model'}"
        if self.automatic and kind == "topic":
            return "the automatic rater answers only word items"
        return f"no {kind} item was answered"


def _objects(values: Sequence[Any]) -> AnyArray:
    return np.array(values, object)
