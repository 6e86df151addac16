"""Score one clustering."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from clustergauge.data.documents.text import StopWords
from clustergauge.data.metrics import MetricLike
from clustergauge.errors import UndefinedMeasureWarning, warn
from clustergauge.measures.catalog import MeasureNames
from clustergauge.scoring.evaluation import Evaluation
from clustergauge.scoring.request import Request, run_request


def evaluate(
    X: Any,
    labels: Any,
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
) -> Evaluation:
    """Score a clustering on a panel of measures, with a table per cluster and per point.

    Parameters
    ----------
    X
        An array, list of rows, data frame, sparse matrix, or the path of a table or an array;
        distances, square or condensed, with `metric="precomputed"`; or None, to score against
        `truth` or `graph` alone.
        Documents get CLUTO's report: a list of strings, or the path of a CLUTO file, of a
        file with a document a line, or of a folder.
    labels, truth
        One hashable label a row, or the name of a column of the frame `X`. Rows with no true
        class are left out of the external measures. Beside documents, either may be the path of
        a file with one label a line, such as a CLUTO solution.
    measures
        Names from `list_measures()`, or "all". By default, a short panel.
    metric, metric_params
        "euclidean" (the default), "sqeuclidean", "cosine", "manhattan", "gower", "precomputed",
        any other metric of SciPy's with its parameters, or a function of two rows.
    noise, noise_label
        Rows labelled `noise_label` (None for no such label) are noise. By default internal
        measures leave them out and external ones keep them as one group; "drop", "cluster" or
        "singletons" sets both.
    missing
        "error", "drop" or "impute". By default an array's NaN is an error, and a frame's row is
        dropped with a note.
    columns, ignore
        The columns of a frame to use, or to leave out. By default, its measurements.
    scale
        "none" uses the columns as given. "standard" gives each mean 0 and deviation 1, and "auto"
        does so where `choose_k` would. Rows count once in this, whatever their weight.
    base
        Of the logarithm in entropies; 2 gives bits.
    sigma, graph
        What the measures named `*_affinity` use: the width of a Gaussian kernel (by default the
        median distance), or a square matrix of similarities.
    sample_weight
        How many times each row counts.
    row_model, column_model, similarity, stop_words
        How documents become vectors: "none", "maxtf", "sqrt" or "log"; "idf" or "none";
        "cosine", "correlation", or "graph" if X holds similarities; "english", "none" or a list.
        Giving any of these makes a matrix count as documents too.
    top_features
        How many descriptive and discriminating features to list for each cluster of documents.
    exact, tolerance, random_state
        Past about half a minute of work, measures built on distance sums are estimated to
        within 0.002, with 95% intervals in `.low` and `.high`. `tolerance` asks for estimates
        that close on data of any size, and `exact=True` forbids them.
    scheduler
        A Dask scheduler's address, or a client, on whose workers the passes run. Dask input
        uses the active client unasked.
    device
        "cuda" runs the pass over all pairs of rows on an NVIDIA GPU, through CuPy.
    n_jobs
        Threads; by default every core.

    Examples
    --------
    >>> import clustergauge as cg
    >>> result = cg.evaluate([0, 1, 2, 10, 11, 13], [0, 0, 0, 1, 1, 1])
    >>> round(result["silhouette"], 3), result.clusters["size"].tolist()
    (0.838, [3, 3])
    """
    outcome = run_request(X, {"labels": labels}, Request.of(locals()))
    return Evaluation(outcome, "labels")


def score_one(name: str, X: Any, labels: Any, **keywords: Any) -> float:
    """One measure as a bare number, with a warning for whatever a result would have had to say.

    The keywords are those of `evaluate`, but `exact` is the default and gives way to `tolerance`.
    """
    arguments = evaluate.__kwdefaults__ | {"exact": True} | keywords | {"measures": [name]}
    arguments["exact"] = arguments["exact"] and arguments["tolerance"] is None
    outcome = run_request(X, {"labels": labels}, Request.of(arguments))
    outcome.notes.warn_of_changes()
    score = outcome.scored["labels"].scores[name]
    if not score.defined:
        warn(f"{name} is undefined: {score.reason}.", UndefinedMeasureWarning)
    return score.value
