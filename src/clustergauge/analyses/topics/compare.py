"""Which of several topic models is best, and do their topics recur?"""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from clustergauge.analyses.result import Result
from clustergauge.analyses.topics.evaluate import evaluate_models
from clustergauge.analyses.topics.plan import Plan
from clustergauge.analyses.topics.recurrence import recurrence_of
from clustergauge.analyses.topics.result import TopicEvaluation
from clustergauge.analyses.topics.sources import ModelSource, TextSource
from clustergauge.errors import InputError, Notes, unknown_name
from clustergauge.inputs.texts.columns import is_table
from clustergauge.inputs.texts.tokens import Splitter
from clustergauge.measures.catalog import find_measure
from clustergauge.runtime.arrays import AnyArray, Floats
from clustergauge.runtime.cluster import choose_runner
from clustergauge.runtime.threads import Runner
from clustergauge.views.document import Column, Document

CONFIDENCE = 0.95


@dataclass(frozen=True)
class TopicDifference:
    """The first model's mean minus the second's. An interval that holds 0 shows no difference."""

    first: Any
    second: Any
    measure: str
    estimate: float
    low: float
    high: float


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

    def difference(self, first: Any, second: Any, measure: str | None = None) -> TopicDifference:
        """The difference of two models' means, with Welch's interval over their topics."""
        name = find_measure(measure or self._measures[0], ["topic"]).name
        estimate = self[first][name] - self[second][name]
        margin = _margin([self[m].per_topic.get(name, np.empty(0)) for m in (first, second)])
        return TopicDifference(first, second, name, estimate, estimate - margin, estimate + margin)

    @property
    def _measures(self) -> list[str]:
        return list(next(iter(self.models.values())).measures)

    @property
    def _differences(self) -> list[TopicDifference]:
        pairs = list(itertools.combinations(self.models, 2))
        return [self.difference(*pair, measure) for measure in self._measures for pair in pairs]

    def _document(self) -> Document:
        from clustergauge.analyses.topics.compare_document import describe

        return describe(self)

    def _content(self) -> dict[str, Any]:
        models = {
            name: model._content()
            | {"recurrence": model.per_topic["recurrence"], "notes": model.notes}
            for name, model in self.models.items()
        }
        rows = zip(*self.recurrence.values(), strict=True)
        return {
            "models": models,
            "differences": [vars(difference) for difference in self._differences],
            "recurrence": [dict(zip(self.recurrence, row, strict=True)) for row in rows],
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
        rows = [vars(difference) for difference in self._differences]
        differences = {key: [row[key] for row in rows] for key in rows[0]}
        return {"models": means, "differences": differences, "recurrence": self.recurrence}


def compare_topics(
    models: Mapping[Any, Any] | Iterable[Any],
    texts: Any = None,
    *,
    reference: Any = None,
    measures: str | Iterable[str] | None = None,
    top_n: int | None = None,
    vectorizer: Any = None,
    vocabulary: Any = None,
    text_column: str | None = None,
    tokenizer: Splitter | None = None,
    encoding: str | None = None,
    window: int | None = None,
    counting: str = "textbook",
    baseline: bool = True,
    random_state: int = 0,
    scheduler: Any = None,
    n_jobs: int | None = None,
) -> TopicComparison:
    """Evaluate several models over one count of the texts, with intervals and recurring topics.

    `models` maps a name, such as the number of topics, to anything that `evaluate_topics` takes
    as topics, or to the documents' cluster labels. The keywords are those of `evaluate_topics`.
    """
    if isinstance(models, str) or is_table(models) or not isinstance(models, Iterable):
        raise InputError("Give the models as a mapping from a name to each model.")
    named = models if isinstance(models, Mapping) else dict(enumerate(models))
    return compare_models(
        {n: ModelSource(m, vocabulary=vocabulary, vectorizer=vectorizer) for n, m in named.items()},
        TextSource(texts, reference, text_column, tokenizer, encoding),
        Plan.of(measures, top_n, window, counting, baseline, random_state),
        choose_runner(n_jobs, scheduler, [texts, reference]),
        Notes(),
    )


def compare_models(
    sources: Mapping[Any, ModelSource], texts: TextSource, plan: Plan, runner: Runner, notes: Notes
) -> TopicComparison:
    if len(sources) < 2:
        raise InputError("A comparison needs at least two models. For one, use evaluate_topics.")
    evaluated = evaluate_models(list(sources.values()), texts, plan, runner, notes)
    models = dict(zip(sources, evaluated, strict=True))
    lists = {name: model._topics.top(plan.checking["top_n"]) for name, model in models.items()}
    recurrence, by_topic = recurrence_of(lists)
    for name, model in models.items():
        model.per_topic["recurrence"] = by_topic[name]
        for measure in model.skipped:
            score, margin = model.measures[measure], _margin([model.per_topic[measure]])
            if not math.isnan(margin):
                interval = replace(score, low=score.value - margin, high=score.value + margin)
                model.measures[measure] = interval
    shared = set.intersection(*(set(model.notes) for model in evaluated))
    told = [(note, name) for name, model in models.items() for note in model.notes]
    told.sort(key=lambda item: item[0] not in models[item[1]]._alarms)
    gathered = [note if note in shared else f"{name}: {note}" for note, name in told]
    settings = evaluated[0].settings | {"confidence": CONFIDENCE}
    return TopicComparison(models, recurrence, list(dict.fromkeys(gathered)), settings)


def _margin(samples: list[Floats]) -> float:
    """Half the t interval of one mean, or of the difference of two with unequal variances."""
    from scipy.special import stdtrit

    samples = [sample[np.isfinite(sample)] for sample in samples]
    sizes = np.array([len(sample) for sample in samples])
    if sizes.min() < 2:
        return math.nan
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    if variances.sum() < 1e-30:
        return 0.0
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variances.sum()))
