"""The pictures of a study: its models, or its items from the least clear."""

from collections.abc import Iterator

import numpy as np

from clustergauge.errors import opening
from clustergauge.formats.intrusion.key import N_OPTIONS
from clustergauge.reports.views.charts import Intervals
from clustergauge.runtime.arrays import AnyArray
from clustergauge.topics.intrusion.marking import PRECISION_OF
from clustergauge.topics.intrusion.result import AUTOMATIC, IntrusionResult

LEVEL = 0.05
_ROWS_IN_A_CHART = 30
_LABEL = 24  # characters
LABELS = {
    "model_precision": "Model precision",
    "topic_precision": "Topic precision",
    "topic_log_odds": "Topic log odds",
    AUTOMATIC: "Automatic precision",
}


def shown_measures(result: IntrusionResult) -> list[str]:
    """Without people, model precision is the automatic rater's, and goes only by that name."""
    defined = [name for name, outcome in result.measures.items() if outcome.defined]
    return [AUTOMATIC] if result.automatic else defined


def model_charts(result: IntrusionResult) -> Iterator[Intervals]:
    for measure in shown_measures(result):
        if measure == "topic_precision" or (measure == AUTOMATIC and not result.automatic):
            continue
        outcomes = {name: model.measures[measure] for name, model in result.models.items()}
        outcomes = {name: outcome for name, outcome in outcomes.items() if outcome.defined}
        names = sorted(outcomes, key=lambda name: -outcomes[name].value)
        is_share = measure != "topic_log_odds"
        yield Intervals(
            title=f"{LABELS[measure]} by model",
            caption="Further right is better. Lines are 95% intervals.",
            x_label="Share of intruding words found" if is_share else "Log odds (0 is best)",
            labels=names,
            values=[outcomes[name].value for name in names],
            low=np.array([outcomes[name].low for name in names], float),
            high=np.array([outcomes[name].high for name in names], float),
            levels={"guessing": 1 / N_OPTIONS["word"]} if is_share else {},
            span=(0, 1) if is_share else (0,),
        )


def item_charts(result: IntrusionResult) -> Iterator[Intervals]:
    several = len(result.models) > 1
    if result.automatic:
        if not several:
            yield from model_charts(result)
        return
    for kind, table in (("word", result.per_topic), ("topic", result.per_document)):
        values = table[PRECISION_OF[kind]]
        every = from_the_worst(values)
        order, unit = every[:_ROWS_IN_A_CHART], "topic" if kind == "word" else "document"
        if not len(order):
            continue
        labels = [
            f"{table['topic'][n]}: {table['words'][n]}"
            if kind == "word"
            else f"document {table['document'][n]}"
            for n in order
        ]
        if several:
            owners = table["model"][order]
            labels = [f"{opening(m, 10)} {label}" for m, label in zip(owners, labels, strict=True)]
        cut = (
            f" These are the lowest {len(order)} of {len(every):,}."
            if len(every) > len(order)
            else ""
        )
        yield Intervals(
            title=f"Intruding {kind}s found, by {unit}",
            caption=f"Lines are 95% intervals over raters. Grey {unit}s are not clearly above "
            f"guessing.{cut}",
            x_label=f"Share of raters who found the intruding {kind}",
            labels=[opening(label, _LABEL, "") for label in labels],
            values=values[order],
            low=table["low"][order],
            high=table["high"][order],
            strong=(table["p_value"][order] <= LEVEL).tolist(),
            levels={"guessing": 1 / N_OPTIONS[kind]},
            span=(0, 1),
        )


def from_the_worst(values: AnyArray) -> AnyArray:
    return np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
