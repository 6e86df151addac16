"""The outcome of an intrusion study."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from clustergauge.data.options import check_name
from clustergauge.errors import unknown_name
from clustergauge.inference.difference import Difference, differences_table
from clustergauge.measures import intrusion as statistics
from clustergauge.measures.confidence import CONFIDENCE
from clustergauge.results import Result, as_columns, as_records
from clustergauge.runtime.arrays import AnyArray, Column
from clustergauge.topics.intrusion.marking import KIND_OF, PRECISION_OF, Marks, Outcome

AUTOMATIC = "automatic_precision"


@dataclass(frozen=True)
class ModelOutcome:
    """One model's part of a study: `outcome["model_precision"]`."""

    measures: dict[str, Outcome]
    per_topic: dict[str, AnyArray]

    def __getitem__(self, name: str) -> float:
        if name not in self.measures:
            raise unknown_name("measure", name, self.measures)
        return self.measures[name].value

    def _content(self) -> dict[str, Any]:
        return {
            name: outcome.to_dict() | {"per_topic": self.per_topic[name]}
            for name, outcome in self.measures.items()
        }


class IntrusionResult(Result):
    """`result[name]` is a measure over all items, and `result.models[model][name]` one model's.

    model_precision: the share of raters who found a topic's intruding word. Guessing gives 1/6.
    topic_precision: the share who found a document's intruding topic. Guessing gives 1/4.
    topic_log_odds: 0 if all found it, and the lower the more of the document their choice holds.
    automatic_precision: the automatic rater's, if it ran. It is never mixed with people's answers.

    `measures[name]` adds `low`, `high`, `chance` and `p_value`. `per_topic`, `per_document` and
    `raters` are tables, and `agreement` goes by kind of item. If `automatic` is true nobody has
    answered, and `model_precision` is the automatic rater's.
    """

    _kind: ClassVar[str] = "intrusion"

    def __init__(self, marks: Marks, automatic: Marks | None, notes: list[str]) -> None:
        self._marks, self.notes = marks, notes
        self.automatic = marks.automatic
        self.settings = {"study": marks.key.study, "confidence": CONFIDENCE}
        self.settings |= {"share_floor": statistics.SHARE_FLOOR} | marks.key.settings
        self.per_topic = marks.per_topic()
        self.per_document = marks.per_document()
        self.raters = marks.per_rater()
        self.agreement = {
            kind: marks.agreement(kind) for kind in PRECISION_OF if marks.answered(kind).any()
        }
        if automatic is not None:
            self.per_topic[AUTOMATIC] = automatic.per_topic()["model_precision"]

        def outcome(model: str | None) -> ModelOutcome:
            measures = {name: marks.outcome(name, model) for name in KIND_OF}
            if automatic is not None:
                measures[AUTOMATIC] = automatic.outcome("model_precision", model)
            rows = slice(None) if model is None else self.per_topic["model"] == model
            return ModelOutcome(measures, {n: column[rows] for n, column in self.per_topic.items()})

        self.models = {model: outcome(model) for model in marks.key.models}
        self._whole = outcome(None) if len(self.models) > 1 else next(iter(self.models.values()))
        self.measures = self._whole.measures

    def __getitem__(self, name: str) -> float:
        return self._whole[name]

    def difference(self, a: Any, b: Any, measure: str = "model_precision") -> Difference:
        """Model `a` minus model `b`, with a 95% interval that allows for shared raters."""
        names = str(a), str(b)
        measure = check_name("measure", measure, KIND_OF)
        for name in names:
            if name not in self.models:
                raise unknown_name("model", name, self.models)
        items = [self._marks.answered(KIND_OF[measure], name) for name in names]
        if not all(answered.any() for answered in items):
            return Difference(*names, measure, "higher", math.nan, reason="a model has no answers")
        sides = [self._marks.answers(measure, answered) for answered in items]
        subtract = statistics.difference if measure == "topic_log_odds" else statistics.share_gap
        gap = subtract(*sides)
        bare = Difference(*names, measure, "higher", gap.value)
        if gap.low is None or gap.high is None:
            return replace(bare, reason="it needs two independent items of each model")
        return replace(bare, low=gap.low, high=gap.high)

    @property
    def differences(self) -> list[Difference]:
        """Every pair of models, on each measure that both have answers for."""
        pairs = list(itertools.combinations(self.models, 2))
        found = [self.difference(*pair, measure) for measure in KIND_OF for pair in pairs]
        return [difference for difference in found if not math.isnan(difference.estimate)]

    def _content(self) -> dict[str, Any]:
        return {
            "automatic": self.automatic,
            "measures": self._whole._content(),
            "models": {name: {"measures": model._content()} for name, model in self.models.items()},
            "differences": [difference.to_dict() for difference in self.differences],
            "agreement": {
                kind: {name: score.to_dict() for name, score in scores.items()}
                for kind, scores in self.agreement.items()
            },
            "topics": as_records(self._tables()["topics"]),
            "documents": as_records(self.per_document),
            "raters": as_records(self.raters),
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        outcomes = [
            {"model": name, "measure": measure} | vars(outcome)
            for name, model in self.models.items()
            for measure, outcome in model.measures.items()
        ]
        topics: dict[str, Column] = dict(self.per_topic)
        if self.automatic:
            topics["rater"] = ["automatic"] * len(self.per_topic["topic"])
        return {
            "topics": topics,
            "models": as_columns(outcomes),
            "differences": differences_table(self.differences),
            "documents": self.per_document,
            "raters": self.raters,
        }
