"""The result of comparing topic models."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from clustergauge.errors import InputError, unknown_name
from clustergauge.inference.difference import Difference, differences_table
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.confidence import t_quantile
from clustergauge.results import Result, as_records
from clustergauge.runtime.arrays import AnyArray, Column, Floats
from clustergauge.topics.result import TopicEvaluation


@dataclass(repr=False, eq=False)
class TopicComparison(Result):
    """`comparison[name]` is that model's evaluation, whose means have 95% intervals.

    The intervals treat a model's topics as a sample, so they show how uneven the topics are, and
    not how much another training run would differ. `recurrence` has a row for each two models:
    the mean overlap of their paired topics, and how many pairs share half of their top words.
    """

    _kind: ClassVar[str] = "compare-topics"

    models: dict[Any, TopicEvaluation]
    recurrence: dict[str, AnyArray]
    notes: list[str]
    settings: dict[str, Any]

    def __getitem__(self, name: Any) -> TopicEvaluation:
        if name not in self.models:
            raise unknown_name("model", name, map(str, self.models))
        return self.models[name]

    def ranking(self, measure: str | None = None) -> list[Any]:
        """The models' names from the best down, with those that have no value last."""
        found = find_measure(measure or self._measures[0], ["topic"])
        if found.better == "neither":
            raise InputError(f"Neither end of {found.name} is better, so it ranks nothing.")
        sign = -1 if found.better == "higher" else 1
        keys = {name: sign * model[found.name] for name, model in self.models.items()}
        return sorted(keys, key=lambda name: (math.isnan(keys[name]), np.nan_to_num(keys[name])))

    def difference(self, a: Any, b: Any, measure: str | None = None) -> Difference:
        """The mean of model `a` minus that of `b`, with Welch's interval over their topics."""
        found = find_measure(measure or self._measures[0], ["topic"])
        name = found.name
        estimate = self[a][name] - self[b][name]
        margin = t_margin([self[m].per_topic.get(name, np.empty(0)) for m in (a, b)])
        reason = "it needs a value for two topics of each model" if math.isnan(margin) else None
        ends = estimate - margin, estimate + margin
        return Difference(a, b, name, found.better, estimate, *ends, reason)

    @property
    def _measures(self) -> list[str]:
        return list(next(iter(self.models.values())).measures)

    @property
    def differences(self) -> list[Difference]:
        """Every pair of models on every measure."""
        pairs = list(itertools.combinations(self.models, 2))
        return [self.difference(*pair, measure) for measure in self._measures for pair in pairs]

    def _content(self) -> dict[str, Any]:
        models = {
            name: model._content()
            | {"recurrence": model.per_topic["recurrence"], "notes": model.notes}
            for name, model in self.models.items()
        }
        return {
            "models": models,
            "differences": [difference.to_dict() for difference in self.differences],
            "recurrence": as_records(self.recurrence),
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        models = self.models.values()
        means: dict[str, Column] = {
            "model": list(self.models),
            "topics": [model._topics.k for model in models],
            "flagged": [len(model.flags) for model in models],
        }
        for name in self._measures:
            means[name] = [model[name] for model in models]
            if any(model.measures[name].low is not None for model in models):
                means[f"{name}_low"] = [model.measures[name].low for model in models]
                means[f"{name}_high"] = [model.measures[name].high for model in models]
        differences = differences_table(self.differences)
        return {"models": means, "differences": differences, "recurrence": self.recurrence}


def t_margin(samples: list[Floats]) -> float:
    """Half the t interval of one mean, or of the difference of two with unequal variances."""
    samples = [sample[np.isfinite(sample)] for sample in samples]
    sizes = np.array([len(sample) for sample in samples])
    if sizes.min() < 2:
        return math.nan
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    if variances.sum() < 1e-30:
        return 0.0
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(t_quantile(freedom) * np.sqrt(variances.sum()))
