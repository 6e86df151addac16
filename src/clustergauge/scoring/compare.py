"""Score several clusterings of the same data in one pass."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from clustergauge.data.documents.dataset import with_vectors
from clustergauge.data.documents.reading import holds_documents
from clustergauge.data.documents.text import StopWords
from clustergauge.data.labels import labelings_by_name
from clustergauge.data.metrics import MetricLike, check_metric
from clustergauge.measures.catalog import MeasureNames, find_measure
from clustergauge.scoring.comparison import Comparison
from clustergauge.scoring.panel import score_labelings
from clustergauge.scoring.request import Outcome, Request, run_request

# Unless the user lists measures, the verdict follows the first of these that was computed.
_LEADERS = ("adjusted_rand", "silhouette", "cluto_i2", "modularity_affinity")

# These can all compare different numbers of clusters.
_DEFAULT_EXTERNAL = ("adjusted_rand", "adjusted_mutual_information")
_DEFAULT_ON_CENTROIDS = ("calinski_harabasz", "davies_bouldin")

# DBCV shares no pass between labellings, so it joins the default panel only while it is quick.
_MOST_ROWS_FOR_DEFAULT_DBCV = 5_000
_MOST_COLUMNS_FOR_DEFAULT_DBCV = 1_000


def compare(
    X: Any,
    labelings: Any,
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
) -> Comparison:
    """Rank several clusterings of the same rows, and say which differences are beyond doubt.

    Each pair of rows is visited once for all labellings. Keywords not listed here are those of
    `evaluate`.

    Parameters
    ----------
    labelings
        Labels by name; a frame with a column per labelling; a list of labellings, which are
        named 0, 1, ...; or a list of names of columns of the frame `X`.
    measures
        The verdict follows the first that can rank the labellings. By default: adjusted Rand and
        adjusted mutual information if there is a `truth`, then silhouette, Calinski-Harabasz,
        Davies-Bouldin and, up to 5,000 rows, DBCV. Documents and graphs get `evaluate`'s panel,
        documents with the silhouette.
    random_state
        Seeds the groups and samples of rows behind the intervals, and any estimates.

    Examples
    --------
    >>> import clustergauge as cg
    >>> x = [0, 1, 2, 10, 11, 13]
    >>> result = cg.compare(x, {"good": [0, 0, 0, 1, 1, 1], "poor": [0, 1, 0, 1, 0, 1]})
    >>> result.ranking("silhouette")
    ['good', 'poor']
    >>> round(result.difference("good", "poor", "silhouette").estimate, 2)
    0.89
    """
    request = Request.of(locals())
    special = graph is not None or any(option is not None for option in request.weighting.values())
    by_default = measures is None and not special and not holds_documents(X)
    if by_default:
        request = replace(request, measures=_default_panel(X, truth, metric))
    outcome = run_request(X, labelings_by_name(labelings), request)
    if by_default:
        return Comparison(_with_quick_dbcv(outcome))
    if measures is None:
        outcome = _with_silhouette_of_documents(outcome, metric, metric_params)
    if measures is None or (isinstance(measures, str) and measures.strip().lower() == "all"):
        outcome = _with_leaders_first(outcome)
    return Comparison(outcome)


def _default_panel(X: Any, truth: Any, metric: MetricLike | None) -> list[str]:
    names = [] if truth is None else [*_DEFAULT_EXTERNAL]
    if X is not None:
        names += ["silhouette"]
        names += _DEFAULT_ON_CENTROIDS if check_metric(metric).name != "precomputed" else ()
    return names


def _with_quick_dbcv(outcome: Outcome) -> Outcome:
    points = outcome.dataset.points
    if points is None or not points.has_coordinates or callable(points.metric.function):
        return outcome
    if points.is_chunked or outcome.options.tolerance is not None:
        return outcome
    too_wide = points.values_per_row > _MOST_COLUMNS_FOR_DEFAULT_DBCV
    if points.n > _MOST_ROWS_FOR_DEFAULT_DBCV or too_wide:
        return outcome
    dbcv = find_measure("dbcv")
    for scored in outcome.scored.values():
        scored.scores[dbcv.name] = scored.score(dbcv)
    return replace(outcome, measures=[*outcome.measures, dbcv])


def _with_silhouette_of_documents(
    outcome: Outcome, metric: MetricLike | None, params: Mapping[str, Any] | None
) -> Outcome:
    """None of CLUTO's criteria can compare different numbers of clusters."""
    documents = outcome.dataset.documents
    if documents is None or documents.is_graph:
        return outcome
    distance, options = check_metric(metric or "cosine", params), outcome.options
    dataset = with_vectors(outcome.dataset, distance, outcome.notes, options.runner)
    measures = [find_measure("silhouette"), *outcome.measures]
    scored = score_labelings(dataset, measures, options)
    settings = outcome.settings | {"metric": distance.name}
    return replace(outcome, dataset=dataset, measures=measures, scored=scored, settings=settings)


def _with_leaders_first(outcome: Outcome) -> Outcome:
    leaders = [m for name in _LEADERS for m in outcome.measures if m.name == name]
    return replace(outcome, measures=list(dict.fromkeys([*leaders, *outcome.measures])))
