"""From a user's arguments to scored labellings: the steps shared by every way of asking."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clustergauge.analyses.scoring.panel import Options, Scored, check_options, score_labelings
from clustergauge.analyses.scoring.selection import Available, MeasureNames, select_measures
from clustergauge.errors import InputError, Notes
from clustergauge.inputs.dataset import Dataset, check_dataset
from clustergauge.inputs.metrics import MetricLike
from clustergauge.measures.declaration import Measure


@dataclass(frozen=True, eq=False)
class Outcome:
    dataset: Dataset
    measures: Sequence[Measure]
    options: Options
    scored: dict[Any, Scored]
    notes: Notes
    settings: dict[str, Any]


def run_request(
    X: Any,
    labelings: Mapping[Any, Any],
    *,
    truth: Any = None,
    measures: MeasureNames = None,
    metric: MetricLike | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise: str | None = None,
    noise_label: object = -1,
    missing: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    base: float = math.e,
    sigma: float | None = None,
    graph: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> Outcome:
    """The keywords are those of `evaluate`."""
    options = check_options(n_jobs=n_jobs, noise=noise, base=base, sigma=sigma)
    if sigma is not None and graph is not None:
        raise InputError("Both sigma and graph set the affinities. Pass one of them.")
    available = Available(data=X is not None, truth=truth is not None, graph=graph is not None)
    selection = select_measures(measures, available)
    notes = Notes()
    dataset = check_dataset(
        X,
        labelings,
        notes,
        options.runner,
        truth=truth,
        graph=graph,
        sample_weight=sample_weight,
        metric=metric,
        metric_params=metric_params,
        noise_label=noise_label,
        missing=missing,
        columns=columns,
        ignore=ignore,
        wants_points=selection.has_internal,
    )
    selection.refuse_past_limits(dataset, options.internal_noise)
    scored = score_labelings(dataset, selection.measures, options)
    settings = {
        "metric": dataset.points.metric.name if dataset.points else None,
        "metric_params": metric_params,
        "columns": dataset.feature_names,
        "missing": missing,
        "noise": options.noise,
        "noise_label": noise_label,
        "base": base,
        "sigma": sigma,
        "weighted": sample_weight is not None,
    }
    return Outcome(dataset, selection.measures, options, scored, notes, settings)
