"""A measure as a scorer for scikit-learn's searches."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from clustergauge.data.dataset import check_dataset
from clustergauge.data.metrics import MetricLike, check_metric
from clustergauge.errors import InputError, Notes, UndefinedMeasureWarning, warn
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.declaration import Measure, Score
from clustergauge.scoring.options import Options, check_options
from clustergauge.scoring.panel import score_labelings
from clustergauge.scoring.standings import flattered_by_noise
from clustergauge.tallies.nearest_cluster import with_noise_assigned

_LEAST_COVERAGE = 0.5


def scorer(
    measure: str = "silhouette",
    *,
    metric: MetricLike | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise: str | None = None,
    noise_label: object = -1,
    transformed: bool = True,
    base: float = math.e,
    sigma: float | None = None,
    n_jobs: int | None = None,
) -> "Scorer":
    """A `scoring=` for GridSearchCV and its kin. Greater is better: a measure for which lower is
    better is negated, and a candidate with no value scores minus infinity, with a warning.

    An estimator with `predict` labels the rows that it is given; one without is fitted to them
    afresh. External measures take `y` as the truth, and internal ones ignore it.

    Unless `noise` is given, noise earns nothing: a noise row counts as 0 in silhouette and dbcv,
    other internal measures put it in the cluster of its nearest clustered row, and a candidate
    that calls most rows noise ranks last.

    A Pipeline is scored on the features that its last step sees. If the search changes the
    earlier steps, `transformed=False` scores every candidate on the same input instead. The other
    keywords are those of `evaluate`.

    Examples
    --------
    >>> import clustergauge as cg
    >>> from sklearn.cluster import DBSCAN
    >>> x = [[0], [1], [2], [10], [11], [13]]
    >>> round(cg.scorer("silhouette")(DBSCAN(eps=3, min_samples=2), x), 3)
    0.838
    """
    declared = find_measure(measure, kinds=("internal", "external"))
    if declared.better == "neither":
        raise InputError(f"{declared.name} describes a clustering; no value of it is better.")
    if not declared.compares_k:
        warn(f"{declared.name} changes with the number of clusters, so it cannot choose that.")
    check_metric(metric, metric_params)
    options = check_options(n_jobs=n_jobs, noise=noise, base=base, sigma=sigma)
    return Scorer(declared, metric, metric_params, noise_label, transformed, options)


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """Called as `scorer(estimator, X, y=None)`. See `clustergauge.scorer`."""

    _measure: Measure
    _metric: MetricLike | None
    _metric_params: Mapping[str, Any] | None
    _noise_label: object
    _transformed: bool
    _options: Options

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        name = self._measure.name
        if self._measure.kind == "external" and y is None:
            raise InputError(f"{name} needs the true classes. Pass them as y: search.fit(X, y).")
        clusterer, features = _last_step(estimator, X)
        labels = _labels(clusterer, features)
        metric = self._metric
        if self._transformed and metric is None and _takes_distances(clusterer):
            metric = "precomputed"
        score = self._score(features if self._transformed else X, labels, y, metric, sample_weight)
        if not score.defined:
            warn(f"A candidate ranks last by {name}: {score.reason}.", UndefinedMeasureWarning)
            return -math.inf
        return score.value if self._measure.better == "higher" else -score.value

    def __repr__(self) -> str:
        return f"clustergauge.scorer({self._measure.name!r})"

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of each scorer in a dictionary of several."""
        return True

    def _score(self, X: Any, labels: Any, y: Any, metric: MetricLike | None, weights: Any) -> Score:
        measure, options = self._measure, self._options
        external = measure.kind == "external"
        dataset = check_dataset(
            None if external else _as_clustered(X, metric),
            {"labels": labels},
            Notes(),
            options.runner,
            truth=y if external else None,
            sample_weight=weights,
            metric=metric,
            metric_params=self._metric_params,
            noise_label=self._noise_label,
        )
        given = dataset.labelings["labels"]
        if options.noise is None and given.coverage < _LEAST_COVERAGE:
            return Score(math.nan, "it calls most rows noise (set noise= to score it even so)")
        if given.noise is not None and flattered_by_noise(measure, options):
            assert dataset.points is not None
            whole = with_noise_assigned(dataset.points, given, options.runner)
            dataset = replace(dataset, labelings={"labels": whole})
        scored = score_labelings(dataset, [measure], options)["labels"]
        return replace(scored.scores[measure.name], value=scored.ranking_score(measure.name))


def _last_step(estimator: Any, X: Any) -> tuple[Any, Any]:
    """The clusterer inside any Pipelines or finished search, and the features that it sees."""
    from sklearn.pipeline import Pipeline

    estimator = getattr(estimator, "best_estimator_", estimator)
    while isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            if step is not None and not isinstance(step, str):
                X = (
                    step.transform(X)
                    if hasattr(step, "transform")
                    else _fresh(step).fit_transform(X)
                )
        estimator = estimator.steps[-1][1]
    return estimator, X


def _labels(clusterer: Any, X: Any) -> Any:
    """Without `predict`, `labels_` describe the training rows, which X need not be."""
    if hasattr(clusterer, "predict"):
        return clusterer.predict(X)
    if _takes_distances(clusterer) and len(set(getattr(X, "shape", ()))) > 1:
        raise InputError(
            "A split of precomputed distances is not square, so it cannot be clustered. Search "
            "on all rows: cv=[(rows, rows)] with rows = numpy.arange(len(X))."
        )
    refitted = _fresh(clusterer)
    if hasattr(refitted, "fit_predict"):
        return refitted.fit_predict(X)
    refitted.fit(X)
    if not hasattr(refitted, "labels_"):
        raise InputError(
            f"{type(clusterer).__name__} has no predict, fit_predict or labels_ to give labels."
        )
    return refitted.labels_


def _fresh(estimator: Any) -> Any:
    from sklearn.base import clone

    return clone(estimator, safe=False)


def _takes_distances(clusterer: Any) -> bool:
    metric = getattr(clusterer, "metric", None)
    return isinstance(metric, str) and metric == "precomputed"


def _as_clustered(X: Any, metric: MetricLike | None) -> Any:
    """The estimator used every column of a frame, so none may be set aside as an id."""
    return X.to_numpy() if hasattr(X, "to_numpy") and metric != "gower" else X
