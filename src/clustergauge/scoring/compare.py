"""Score several clusterings of the same data in one pass."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from clustergauge.data.dataset import Dataset
from clustergauge.data.graphs.objects import is_graph_object
from clustergauge.data.labels import labelings_by_name
from clustergauge.data.metrics import MetricLike
from clustergauge.data.options import (
    ColumnModel,
    ColumnNames,
    DataOptions,
    Embed,
    Missing,
    RowModel,
    Scale,
    Similarity,
    StopWords,
)
from clustergauge.data.partition import NoisePolicy
from clustergauge.data.rows import Rows
from clustergauge.data.runs import Header, with_runs_apart
from clustergauge.data.subject import Subject
from clustergauge.errors import InputError, Notes
from clustergauge.measures.catalog import MeasureNames
from clustergauge.measures.declaration import Measure
from clustergauge.scoring.comparison import Comparison
from clustergauge.scoring.evaluate import score_input, settings_of
from clustergauge.scoring.graphs import AS_MATRIX
from clustergauge.scoring.options import Device, default_panel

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
    noise: NoisePolicy | None = None,
    noise_label: object = -1,
    missing: Missing | None = None,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    scale: Scale | bool | None = "none",
    base: float = math.e,
    sigma: float | None = None,
    graph: Any = None,
    sample_weight: Any = None,
    text: str | None = None,
    transpose: bool = False,
    representation: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    row_model: RowModel | None = None,
    column_model: ColumnModel | None = None,
    similarity: Similarity | None = None,
    stop_words: StopWords = None,
    embed: Embed = None,
    top_features: int = 5,
    exact: bool = False,
    tolerance: float | None = None,
    random_state: int | None = 0,
    scheduler: Any = None,
    device: Device = "cpu",
    n_jobs: int | None = None,
) -> Comparison:
    """Rank several clusterings of the same rows, and say which differences are beyond doubt.

    Each pair of rows is visited once for all labellings. `evaluate` says more of the parameters
    that the two share.

    Parameters
    ----------
    X : array, data frame, sparse matrix, list, path or None
        The data or documents, a row for each point. None scores against `truth` or `graph` alone.
    labelings : dict, data frame or list
        Labels by name; a frame with a column per labelling; a list of labellings, which are
        named 0, 1, ...; or a list of names of columns of `X`. In place of its labels, a name may
        have the runs of a method: a list, dict, frame or matrix of labellings, a list of names of
        columns, or a pattern such as "kmeans_*". Methods are then ranked by their mean over
        runs, and differences count the spread.
    truth : array-like or str, optional
        The true classes: values, a column, FILE or FILE:COLUMN.
    measures : str or list of str, optional
        The verdict follows the first that can rank the labellings. By default: adjusted Rand and
        adjusted mutual information if there is a `truth`, then silhouette, Calinski-Harabasz,
        Davies-Bouldin and, up to 5,000 rows, DBCV. Documents and graphs get `evaluate`'s panel,
        documents with the silhouette.
    metric : str or callable, optional
        The distance between rows; by default Euclidean, or cosine for documents.
    metric_params : dict, optional
        Keywords for the metric.
    noise : {"drop", "cluster", "singletons"}, optional
        How noise rows count. By default no ranking rewards them; see `Comparison.ranking`.
    noise_label : hashable or None, default -1
        The label that marks noise.
    missing : {"error", "drop", "impute"}, optional
        What to do with empty cells.
    columns : list of str, optional
        The columns of a table to use.
    ignore : list of str, optional
        The columns of a table to leave out.
    scale : {"none", "standard", "auto"}, default "none"
        Whether to standardise the columns.
    base : float, default e
        Of the logarithm in entropies.
    sigma : float, optional
        The width of the Gaussian kernel in the measures named `*_affinity`.
    graph : array, sparse matrix or path, optional
        Similarities for those measures to use in place of the kernel.
    sample_weight : array-like or str, optional
        How many times each row counts. Intervals need whole numbers.
    text : str, optional
        The column of a table that holds raw text.
    transpose : bool, default False
        Take the columns of X as its rows, as for a table of genes by samples.
    representation : str, optional
        Of AnnData: a key of `obsm` or `layers`, or "X". By default "X_pca", or else "X".
    sheet : str or int, optional
        The sheet of a workbook to read.
    encoding : str, optional
        Of text files.
    row_model : {"none", "maxtf", "sqrt", "log"}, optional
        How a document's counts are damped.
    column_model : {"idf", "none"}, optional
        How words are weighted.
    similarity : {"cosine", "correlation", "graph"}, optional
        Between documents.
    stop_words : str, list of str or path, optional
        The words to leave out of raw text: languages, such as "german" or "de,en", "none", the
        words themselves, or a file of them. By default, those of the texts' languages.
    embed : bool, str or path, optional
        Turn the texts into vectors with a sentence model, in place of counting their words: True
        for all-MiniLM-L6-v2, which knows English, or an ONNX model's name on the Hugging Face Hub
        or its folder. It needs the extra `embeddings`.
    top_features : int, default 5
        How many features of each kind to list for each cluster of documents.
    exact : bool, default False
        True forbids estimates, however large the data.
    tolerance : float, optional
        Asks for estimates this close, on data of any size.
    random_state : int, default 0
        Seeds the groups and samples of rows behind the intervals, and any estimates.
    scheduler : str or distributed.Client, optional
        A Dask scheduler on whose workers the passes run.
    device : {"cpu", "cuda"}, default "cpu"
        Where the pass over all pairs of rows runs.
    n_jobs : int, optional
        Threads; by default every core.

    Returns
    -------
    Comparison
        Each labelling's scores, with rankings and paired intervals for the differences.

    Examples
    --------
    >>> import clustergauge as cg
    >>> x = [0, 1, 2, 10, 11, 13]
    >>> result = cg.compare(x, {"good": [0, 0, 0, 1, 1, 1], "poor": [0, 1, 0, 1, 0, 1]})
    >>> result.ranking("silhouette")
    ['good', 'poor']
    >>> round(result.difference("good", "poor", "silhouette").estimate, 2)
    0.94
    """
    keywords, notes = dict(locals()), Notes()
    if is_graph_object(X):
        raise InputError(
            f"X is a graph. {AS_MATRIX} That ranks by modularity, where edges have no directions. "
            "Or score each set of communities with evaluate(graph, communities)."
        )
    panel = partial(_default_panel, estimating=tolerance is not None)
    runs = with_runs_apart(labelings_by_name(labelings), Header(X, DataOptions.of(keywords)))
    scored = score_input(X, runs, keywords, notes, panel)
    first = next(iter(scored.values()))
    is_all = isinstance(measures, str) and measures.strip().lower() == "all"
    in_no_order = is_all or (measures is None and _has_documents_or_graph(first.dataset))
    ranked_by = _with_leaders_first(first.measures) if in_no_order else first.measures
    settings, subject = settings_of(first, keywords), Subject.of(X, None, truth)
    return Comparison(scored, ranked_by, notes, settings, top_features, subject)


def _default_panel(dataset: Dataset, estimating: bool) -> list[str]:
    if dataset.documents is not None and not dataset.is_graph:
        # None of CLUTO's criteria can compare different numbers of clusters.
        return ["silhouette", *default_panel(dataset)]
    if _has_documents_or_graph(dataset):
        return default_panel(dataset)
    names = [] if dataset.truth is None else [*_DEFAULT_EXTERNAL]
    if (points := dataset.points) is not None:
        names += ["silhouette"]
        names += _DEFAULT_ON_CENTROIDS if points.metric.name != "precomputed" else ()
        names += ["dbcv"] if not estimating and _is_dbcv_quick(points) else ()
    return names


def _has_documents_or_graph(dataset: Dataset) -> bool:
    return dataset.documents is not None or dataset.graph is not None


def _is_dbcv_quick(points: Rows) -> bool:
    if not points.has_coordinates or points.is_chunked or callable(points.metric.function):
        return False
    narrow = points.values_per_row <= _MOST_COLUMNS_FOR_DEFAULT_DBCV
    return narrow and points.n <= _MOST_ROWS_FOR_DEFAULT_DBCV


def _with_leaders_first(measures: Sequence[Measure]) -> list[Measure]:
    leaders = [measure for name in _LEADERS for measure in measures if measure.name == name]
    return list(dict.fromkeys([*leaders, *measures]))
