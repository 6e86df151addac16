"""A measure as a scorer for scikit-learn's searches."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from clustergauge.data.dataset import Dataset
from clustergauge.data.metrics import MetricLike
from clustergauge.data.options import DataOptions
from clustergauge.data.partition import NoisePolicy
from clustergauge.data.prepare import prepare, with_document_points
from clustergauge.errors import InputError, Notes, UndefinedMeasureWarning, warn
from clustergauge.inference.policy import DEFAULT_TOLERANCE
from clustergauge.measures.catalog import catalog, find_measure
from clustergauge.measures.declaration import Measure, Score
from clustergauge.scoring.options import CLUSTERING_KINDS, ScoringOptions
from clustergauge.scoring.panel import score_labelings
from clustergauge.tallies.neighbours import with_noise_assigned

_LEAST_COVERAGE = 0.5


def scorer(
    measure: str = "silhouette",
    *,
    metric: MetricLike | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise: NoisePolicy | None = None,
    noise_label: object = -1,
    transformed: bool = True,
    base: float = math.e,
    sigma: float | None = None,
    n_jobs: int | None = None,
) -> "Scorer":
    """Make a measure into a `scoring=` for GridSearchCV and its kin.

    Greater is better: a measure for which lower is better is negated, and a candidate with no
    value scores minus infinity, with a warning. Large data is estimated as in `evaluate`, with a
    warning too.

    An estimator with `predict` labels the rows that it is given; one without is fitted to them
    afresh. External measures take `y` as the truth, and internal ones ignore it.

    Parameters
    ----------
    measure : str, default "silhouette"
        A name from `list_measures()`.
    metric : str or callable, optional
        The distance between rows, as in `evaluate`. By default it is Euclidean, or "precomputed"
        if the clusterer's own metric is.
    metric_params : dict, optional
        Keywords for the metric.
    noise : {"drop", "cluster", "singletons"}, optional
        How noise rows count. By default they earn nothing: a noise row counts as 0 in silhouette
        and dbcv, other internal measures put it in the cluster of its nearest clustered row, and
        a candidate that calls most rows noise ranks last.
    noise_label : hashable or None, default -1
        The label that marks noise, or None if no label does.
    transformed : bool, default True
        Score a Pipeline on the features that its last step sees. If the search changes the
        earlier steps, False scores every candidate on the same input instead.
    base : float, default e
        Of the logarithm in entropies; 2 gives bits.
    sigma : float, optional
        The width of the Gaussian kernel in the measures named `*_affinity`. By default, the
        median distance.
    n_jobs : int, optional
        Threads; by default every core.

    Returns
    -------
    Scorer
        A callable of the estimator, `X` and, optionally, `y`.

    Examples
    --------
    >>> import clustergauge as cg
    >>> from sklearn.cluster import DBSCAN
    >>> x = [[0], [1], [2], [10], [11], [13]]
    >>> round(cg.scorer("silhouette")(DBSCAN(eps=3, min_samples=2), x), 3)
    0.838
    """
    declared = find_measure(measure, CLUSTERING_KINDS)
    if declared.better == "neither":
        raise InputError(f"{declared.name} describes a clustering; no value of it is better.")
    if not declared.compares_k:
        warn(f"{declared.name} changes with the number of clusters, so it cannot choose that.")
    data_options = DataOptions(metric, metric_params, noise_label)
    options = ScoringOptions.checked(n_jobs=n_jobs, noise=noise, base=base, sigma=sigma)
    return Scorer(declared.name, transformed, data_options, options)


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """A measure in the form of scikit-learn's scorers. `clustergauge.scorer` makes one.

    Called as `scorer(estimator, X, y=None, sample_weight=None)`, it returns a float for which
    greater is better.

    Attributes
    ----------
    measure : str
        The name of the measure.
    transformed : bool
        Whether a Pipeline is scored on the features that its last step sees.
    """

    measure: str
    transformed: bool
    _data_options: DataOptions
    _options: ScoringOptions

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        name, measure = self.measure, catalog()[self.measure]
        if measure.kind == "external" and y is None:
            raise InputError(f"{name} needs the true classes. Pass them as y: search.fit(X, y).")
        clusterer, features = _last_step(estimator, X)
        labels = _labels(clusterer, features)
        data_options = self._data_options
        if self.transformed and data_options.metric is None and _takes_distances(clusterer):
            data_options = replace(data_options, metric="precomputed")
        X = _as_clustered(features if self.transformed else X, data_options.metric)
        X, truth = (None, y) if measure.kind == "external" else (X, None)
        notes, runner = Notes(), self._options.runner
        dataset = prepare(
            X,
            data_options,
            runner=runner,
            notes=notes,
            labelings={"labels": labels},
            truth=truth,
            sample_weight=sample_weight,
        )
        if dataset.documents is not None:
            dataset = with_document_points(dataset, data_options, notes, runner)
        notes.warn_of_changes()
        score = _ranking_score(dataset, measure, self._options)
        if not score.defined:
            warn(f"A candidate ranks last by {name}: {score.reason}.", UndefinedMeasureWarning)
            return -math.inf
        if score.low != score.high:
            warn(
                f"On so many rows, {name} is estimated from a sample, to about "
                f"{DEFAULT_TOLERANCE:g}. Candidates that lie closer may be ranked by chance."
            )
        return score.value if measure.better == "higher" else -score.value

    def __repr__(self) -> str:
        return f"clustergauge.scorer({self.measure!r})"

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of each scorer in a dictionary of several."""
        return True


def _ranking_score(dataset: Dataset, measure: Measure, options: ScoringOptions) -> Score:
    """The score of the dataset's one labelling, in which noise earns nothing."""
    given = dataset.labelings["labels"]
    if options.noise is None and given.coverage < _LEAST_COVERAGE:
        return Score(math.nan, "it calls most rows noise (set noise= to score it even so)")
    if given.noise is not None and options.lets_noise_flatter(measure):
        whole = with_noise_assigned(dataset.vectors, given, options.runner)
        dataset = replace(dataset, labelings={"labels": whole})
    scored = score_labelings(dataset, [measure], options)["labels"]
    return replace(scored.scores[measure.name], value=scored.ranking_score(measure.name))


def _last_step(estimator: Any, X: Any) -> tuple[Any, Any]:
    """The clusterer inside any Pipelines or finished search, and the features that it sees."""
    from sklearn.pipeline import Pipeline

    estimator = getattr(estimator, "best_estimator_", estimator)
    while isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            if hasattr(step, "transform"):
                X = step.transform(X)
            elif step is not None and not isinstance(step, str):  # "passthrough" does nothing
                X = _fresh(step).fit_transform(X)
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
