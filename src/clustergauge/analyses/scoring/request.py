"""From a user's arguments to scored labellings: the steps shared by every way of asking."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clustergauge.analyses.scoring.options import Options, check_options
from clustergauge.analyses.scoring.panel import Scored, score_labelings
from clustergauge.analyses.scoring.selection import Available, MeasureNames, select_measures
from clustergauge.errors import InputError, Notes
from clustergauge.inputs.dataset import Dataset, check_dataset
from clustergauge.inputs.documents import dataset as documents_dataset
from clustergauge.inputs.documents.text import StopWords
from clustergauge.inputs.large import tables as large_tables
from clustergauge.inputs.metrics import MetricLike, check_metric
from clustergauge.inputs.scaling import scale_choice
from clustergauge.inputs.weights import with_noise_unfolded
from clustergauge.measures.declaration import Measure
from clustergauge.tallies.gpu import check_gpu


@dataclass(frozen=True, eq=False)
class Outcome:
    dataset: Dataset
    measures: Sequence[Measure]
    options: Options
    scored: dict[Any, Scored]
    notes: Notes
    settings: dict[str, Any]
    top_features: int = 5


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
    scale: str | bool | None = "none",
    base: float = math.e,
    sigma: float | None = None,
    graph: Any = None,
    sample_weight: Any = None,
    row_model: str | None = None,
    column_model: str | None = None,
    similarity: str | None = None,
    stop_words: StopWords = None,
    top_features: int = 5,
    exact: bool = False,
    tolerance: float | None = None,
    random_state: int = 0,
    scheduler: Any = None,
    device: str = "cpu",
    n_jobs: int | None = None,
) -> Outcome:
    """The keywords are those of `evaluate`."""
    options = check_options(
        n_jobs=n_jobs,
        scheduler=scheduler,
        device=device,
        data=[X, truth, *labelings.values()],
        noise=noise,
        base=base,
        sigma=sigma,
        exact=exact,
        tolerance=tolerance,
        random_state=random_state,
    )
    if sigma is not None and graph is not None:
        raise InputError("Both sigma and graph set the affinities. Pass one of them.")
    if not isinstance(top_features, numbers.Integral) or top_features < 0:
        raise InputError(f"top_features is {top_features!r}. Give a whole number of 0 or more.")
    notes = Notes()
    X = large_tables.opened(X, notes, options.runner)
    documents = documents_dataset.documents_in(
        X,
        notes,
        row_model=row_model,
        column_model=column_model,
        similarity=similarity,
        stop_words=stop_words,
    )
    if documents is not None:
        if any(names is not None and len(names) for names in (columns, ignore)):
            raise InputError("columns and ignore choose among a table's features, not documents'.")
        if scale_choice(scale):
            raise InputError("scale standardises a table's columns, not documents. Leave it out.")
        labelings = {
            name: documents_dataset.labels_for(documents, labels)
            for name, labels in labelings.items()
        }
        truth = documents_dataset.truth_for(documents, truth, notes)
    is_graph = documents is not None and documents.is_graph
    available = Available(
        data=X is not None and not is_graph,
        truth=truth is not None,
        graph=graph is not None or is_graph,
        documents=documents is not None,
    )
    selection = select_measures(measures, available)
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
        scale=scale_choice(scale),
        wants_points=selection.has_internal and documents is None,
    )
    if documents is not None:
        dataset = documents_dataset.with_documents(dataset, documents)
        if selection.has_distances and not is_graph:
            distance = check_metric(metric or "cosine", metric_params)
            dataset = documents_dataset.with_vectors(dataset, distance, notes, options.runner)
    if options.noise == "singletons":
        dataset = with_noise_unfolded(dataset, notes)
    selection.refuse_past_limits(dataset, options.internal_noise)
    if options.runner.device == "cuda":
        check_gpu(dataset.points)
    scored = score_labelings(dataset, selection.measures, options)
    settings = {
        "metric": dataset.points.metric.name if dataset.points else None,
        "metric_params": metric_params,
        "columns": dataset.feature_names,
        "scale": scale,
        "missing": missing,
        "noise": options.noise,
        "noise_label": noise_label,
        "base": base,
        "sigma": sigma,
        "exact": exact,
        "tolerance": tolerance,
        "random_state": options.random_state,
        "weighted": sample_weight is not None,
        **(documents.settings if documents else {}),
    }
    return Outcome(dataset, selection.measures, options, scored, notes, settings, top_features)
