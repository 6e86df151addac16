"""A measure as a scorer for scikit-learn's searches."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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
from clustergauge.scoring.candidates import Candidate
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
    afresh, with any sample weights. External measures take `y` as the truth, and internal ones
    ignore it.

    Parameters
    ----------
    measure : str, default "silhouette"
        A name from `list_measures()`.
    metric : str or callable, optional
        The distance between rows, as in `evaluate`. By default it is Euclidean, or "precomputed"
        if the clusterer's own metric is. A precomputed affinity is turned into distances.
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
    _requests: dict[str, bool | str | None] = field(default_factory=lambda: {"sample_weight": True})

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        name, measure = self.measure, catalog()[self.measure]
        if measure.kind == "external" and y is None:
            raise InputError(f"{name} needs the true classes. Pass them as y: search.fit(X, y).")
        candidate, data_options = Candidate.of(estimator, X, sample_weight), self._data_options
        if measure.kind == "external":
            X, truth = None, y
        else:
            candidate = candidate if self.transformed else candidate.seen_in(X)
            candidate = candidate.without_unusable_rows()
            X, metric = candidate.points(data_options.metric)
            truth, data_options = None, replace(data_options, metric=metric)
        notes, runner = Notes(), self._options.runner
        dataset = prepare(
            X,
            data_options,
            runner=runner,
            notes=notes,
            labelings={"labels": candidate.labels},
            truth=truth,
            sample_weight=candidate.weights,
        )
        if dataset.documents is not None:
            dataset = with_document_points(dataset, data_options, notes, runner)
        notes.warn_of_changes()
        score = _ranking_score(dataset, measure, self._options)
        if not score.defined:
            warn(f"A candidate ranks last by {name}: {score.reason}.", UndefinedMeasureWarning)
            return -math.inf
        if score.certain:
            warn(
                f"On so many rows, {name} is known only to lie between {score.low:.4g} and "
                f"{score.high:.4g}. The candidate is ranked by the upper end."
            )
        elif score.low != score.high:
            warn(
                f"On so many rows, {name} is estimated from a sample, to about "
                f"{DEFAULT_TOLERANCE:g}. Candidates that lie closer may be ranked by chance."
            )
        return score.value if measure.better == "higher" else -score.value

    def set_score_request(self, *, sample_weight: bool | str | None = True) -> "Scorer":
        """Choose which weights the scorer gets under scikit-learn's metadata routing.

        Parameters
        ----------
        sample_weight : bool, str or None, default True
            True for the search's `sample_weight`, as without this call; False for none; or the
            name of another argument of the search's `fit`. None makes passing weights an error.

        Returns
        -------
        Scorer
            This scorer.
        """
        self._requests["sample_weight"] = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn's metadata routing which weights the scorer wants.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            The request of `set_score_request`.
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._requests["sample_weight"])
        return request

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
