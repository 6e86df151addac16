"""Which of several topic models is best, and do their topics recur?"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from clustergauge.data.texts.columns import is_table
from clustergauge.data.texts.tokens import Splitter
from clustergauge.errors import InputError, Notes
from clustergauge.measures.confidence import CONFIDENCE
from clustergauge.runtime.cluster import choose_runner
from clustergauge.runtime.threads import Runner
from clustergauge.topics.comparison import TopicComparison, t_margin
from clustergauge.topics.evaluate import evaluate_models
from clustergauge.topics.plan import Plan
from clustergauge.topics.recurrence import recurrence_of
from clustergauge.topics.sources import ModelSource, TextSource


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
            score, margin = model.measures[measure], t_margin([model.per_topic[measure]])
            if not math.isnan(margin):
                interval = replace(score, low=score.value - margin, high=score.value + margin)
                model.measures[measure] = interval
    shared = set.intersection(*(set(model.notes) for model in evaluated))
    told = [(note, name) for name, model in models.items() for note in model.notes]
    told.sort(key=lambda item: item[0] not in models[item[1]]._alarms)
    gathered = [note if note in shared else f"{name}: {note}" for note, name in told]
    settings = evaluated[0].settings | {"confidence": CONFIDENCE}
    return TopicComparison(models, recurrence, list(dict.fromkeys(gathered)), settings)
