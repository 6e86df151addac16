"""From a user's arguments to scored labellings: the steps shared by every way of asking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from clustergauge.data.dataset import Dataset, check_dataset, with_noise_unfolded
from clustergauge.data.documents import dataset as documents_dataset
from clustergauge.data.documents.text import StopWords
from clustergauge.data.large import tables as large_tables
from clustergauge.data.metrics import MetricLike, check_metric
from clustergauge.data.options import check_count
from clustergauge.data.scaling import scale_choice
from clustergauge.errors import InputError, Notes
from clustergauge.measures.catalog import MeasureNames
from clustergauge.measures.declaration import Measure
from clustergauge.scoring.choice_of_measures import Available, select_measures
from clustergauge.scoring.options import Options, check_options
from clustergauge.scoring.panel import Scored, score_labelings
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


@dataclass(frozen=True)
class Request:
    """The keywords of `evaluate`, which says what they mean, before they are checked."""

    truth: Any
    measures: MeasureNames
    metric: MetricLike | None
    metric_params: Mapping[str, Any] | None
    noise: str | None
    noise_label: object
    missing: str | None
    columns: Sequence[str] | None
    ignore: Sequence[str] | None
    scale: str | bool | None
    base: float
    sigma: float | None
    graph: Any
    sample_weight: Any
    row_model: str | None
    column_model: str | None
    similarity: str | None
    stop_words: StopWords
    top_features: int
    exact: bool
    tolerance: float | None
    random_state: int
    scheduler: Any
    device: str
    n_jobs: int | None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Request":
        """From the `locals()` of a function that takes these keywords."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})

    @property
    def weighting(self) -> dict[str, Any]:
        names = ("row_model", "column_model", "similarity", "stop_words")
        return {name: getattr(self, name) for name in names}


def run_request(X: Any, labelings: Mapping[Any, Any], request: Request) -> Outcome:
    truth, graph = request.truth, request.graph
    options = check_options(
        n_jobs=request.n_jobs,
        scheduler=request.scheduler,
        device=request.device,
        data=[X, truth, *labelings.values()],
        noise=request.noise,
        base=request.base,
        sigma=request.sigma,
        exact=request.exact,
        tolerance=request.tolerance,
        random_state=request.random_state,
    )
    if request.sigma is not None and graph is not None:
        raise InputError("Both sigma and graph set the affinities. Pass one of them.")
    check_count("top_features", request.top_features, 0)
    notes = Notes()
    X = large_tables.opened(X, notes, options.runner)
    documents = documents_dataset.documents_in(X, notes, **request.weighting)
    if documents is not None:
        if any(names is not None and len(names) for names in (request.columns, request.ignore)):
            raise InputError("columns and ignore choose among a table's features, not documents'.")
        if scale_choice(request.scale):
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
    selection = select_measures(request.measures, available)
    dataset = check_dataset(
        X,
        labelings,
        notes,
        options.runner,
        truth=truth,
        graph=graph,
        sample_weight=request.sample_weight,
        metric=request.metric,
        metric_params=request.metric_params,
        noise_label=request.noise_label,
        missing=request.missing,
        columns=request.columns,
        ignore=request.ignore,
        scale=scale_choice(request.scale),
        wants_points=selection.has_internal and documents is None,
    )
    if documents is not None:
        dataset = documents_dataset.with_documents(dataset, documents)
        if selection.has_distances and not is_graph:
            distance = check_metric(request.metric or "cosine", request.metric_params)
            dataset = documents_dataset.with_vectors(dataset, distance, notes, options.runner)
    if options.noise == "singletons":
        dataset = with_noise_unfolded(dataset, notes)
    selection.refuse_past_limits(dataset, options.internal_noise)
    if options.runner.device == "cuda":
        check_gpu(dataset.points)
    scored = score_labelings(dataset, selection.measures, options)
    settings = {
        "metric": dataset.points.metric.name if dataset.points else None,
        "metric_params": request.metric_params,
        "columns": dataset.feature_names,
        "scale": request.scale,
        "missing": request.missing,
        "noise": options.noise,
        "noise_label": request.noise_label,
        "base": request.base,
        "sigma": request.sigma,
        "exact": request.exact,
        "tolerance": request.tolerance,
        "random_state": options.random_state,
        "weighted": request.sample_weight is not None,
        **(documents.settings if documents else {}),
    }
    return Outcome(
        dataset, selection.measures, options, scored, notes, settings, request.top_features
    )
