"""Adds the measures of memberships to the scores of their largest."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import LEFT_OUT
from clustergauge.errors import InputError, Notes, listed
from clustergauge.inference.estimates import EstimatedTallies
from clustergauge.measures.catalog import catalog
from clustergauge.measures.declaration import Measure, Score, score_of
from clustergauge.measures.fuzzy import COUNTERPARTS, FAMILY
from clustergauge.measures.interval import Interval
from clustergauge.scoring.options import missing_input
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.soft import SoftTallies


def labels_or_memberships(labels: Any, memberships: Any) -> Any:
    if labels is None and memberships is None:
        raise InputError(
            "labels is None. Give one label a row (--labels), or memberships (--memberships)."
        )
    if labels is not None and memberships is not None:
        raise InputError(
            "Both labels and memberships were given. Pass one of them; known classes go in truth."
        )
    return labels if memberships is None else memberships


def with_counterparts(measures: Sequence[Measure]) -> list[Measure]:
    """The measures of labels among these, and those that the measures of memberships rest on."""
    hard = (_counterpart(m) if m.kind == "membership" else m for m in measures)
    return list(dict.fromkeys(filter(None, hard)))


def check_measures(named: Sequence[Measure], dataset: Dataset, *, is_offered: bool) -> None:
    for measure in (m for m in named if m.kind == "membership"):
        if dataset.memberships is None or not is_offered:
            raise InputError(
                f"{measure.name} needs memberships. Pass them to evaluate as memberships=, or to "
                "score as --memberships."
            )
        if missing := _missing_input(measure, dataset):
            raise InputError(f"{measure.name} needs {missing}.")


def chosen(names: Sequence[str], dataset: Dataset) -> list[Measure]:
    """The measures of memberships that join a panel of which no measure was named."""
    if dataset.memberships is None or list(names) not in ([], ["all"]):
        return []
    return [measure for measure in FAMILY.measures if not _missing_input(measure, dataset)]


def scored(hard: Scored, wanted: Sequence[Measure], fuzzifier: float, notes: Notes) -> Scored:
    """`hard`, with just the `wanted` measures of either kind."""
    tallies = _tallies(hard, fuzzifier, notes)
    scores = {
        m.name: _score(m, tallies, hard, notes) if m.kind == "membership" else hard.scores[m.name]
        for m in wanted
    }
    return replace(hard, measures=wanted, scores=scores, soft=tallies)


def check_fuzzifier(fuzzifier: object) -> None:
    if not (isinstance(fuzzifier, numbers.Real) and 1 <= float(fuzzifier) < math.inf):
        raise InputError(f"fuzzifier is {fuzzifier!r}. Give a number of at least 1, such as 2.")


def _counterpart(measure: Measure) -> Measure | None:
    return catalog().get(COUNTERPARTS.get(measure.name, ""))


def _missing_input(measure: Measure, dataset: Dataset) -> str | None:
    counterpart = _counterpart(measure)
    return None if counterpart is None else missing_input(counterpart, dataset)


def _tallies(hard: Scored, fuzzifier: float, notes: Notes) -> SoftTallies:
    dataset, given, internal = hard.dataset, hard.partition, hard.internal
    assert dataset.memberships is not None
    values, names = dataset.memberships.values, dataset.memberships.names
    values = values if dataset.rows is None else values[dataset.rows]
    is_labelled = given.codes != LEFT_OUT
    if not is_labelled.all():
        values = np.where(is_labelled[:, None], values, 0)
    used = set(given.names.tolist())
    if unused := [name for name in names.tolist() if name not in used]:
        which, it = ("clusters", "them") if unused[1:] else ("cluster", "it")
        notes.add(
            f"No row has its largest membership in {which} {listed(unused)}, so k leaves {it} out."
        )
    if isinstance(internal, EstimatedTallies) and not hard.estimates.n_sampled:
        internal = internal.exact
    weights = is_labelled * (1.0 if given.weights is None else given.weights)
    return SoftTallies(values, weights, internal, dataset.truth, fuzzifier, hard.options.base)


def _score(measure: Measure, tallies: SoftTallies, hard: Scored, notes: Notes) -> Score:
    counterpart = hard.scores.get(COUNTERPARTS.get(measure.name, ""))
    if counterpart is not None and not counterpart.defined:
        return counterpart
    score = score_of(measure, tallies)
    if not score.defined or counterpart is None or counterpart.low is None:
        return score
    if counterpart.low == counterpart.high and not hard.estimates.n_sampled:
        return replace(score, low=score.value, high=score.value)
    notes.add(
        f"{measure.name} is an estimate from the silhouette's sample, and its interval may be "
        "wider than the tolerance."
    )
    return _estimate(score.value, counterpart, tallies)


def _estimate(in_sample: float, silhouette: Score, tallies: SoftTallies) -> Score:
    """The silhouette's estimate is much closer than its sample's mean, so the sample gives only
    the difference between the two measures. Its error ignores the strata, which errs wide."""
    assert silhouette.high is not None
    values, weights, leads = tallies.silhouettes
    plain = float(np.average(values, weights=weights))
    influences = weights * (
        leads * (values - in_sample) / (weights @ leads) - (values - plain) / weights.sum()
    )
    value = min(max(silhouette.value + in_sample - plain, -1.0), 1.0)
    low, high = Interval.around(value, float(np.linalg.norm(influences)), len(values) - 1)
    margin = silhouette.high - silhouette.value
    return Score.within(value, Interval(low - margin, high + margin).clipped(-1, 1))
