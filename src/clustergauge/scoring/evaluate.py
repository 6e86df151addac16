"""Score one clustering, and the way from a user's arguments to scores that `compare` shares."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from clustergauge.data.dataset import Dataset, with_noise_unfolded
from clustergauge.data.graphs.objects import is_graph_object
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
    check_count,
)
from clustergauge.data.partition import NoisePolicy
from clustergauge.data.prepare import prepare, with_document_points
from clustergauge.data.row_sample import RowSample
from clustergauge.data.runs import is_standard_input
from clustergauge.data.subject import Subject
from clustergauge.errors import NO_FEATURES, InputError, Notes, UndefinedMeasureWarning, warn
from clustergauge.measures.catalog import MeasureNames, find_measure, measure_names
from clustergauge.measures.declaration import Measure
from clustergauge.measures.requirements import past_limit
from clustergauge.scoring import record_linkage, soft
from clustergauge.scoring.evaluation import Evaluation, evaluation_of
from clustergauge.scoring.graphs import AS_MATRIX, evaluate_as_graph
from clustergauge.scoring.options import (
    Device,
    ScoringOptions,
    check_gpu,
    check_measures,
    default_panel,
    missing_input,
    named_measures,
)
from clustergauge.scoring.panel import Scored, score_labelings


def evaluate(
    X: Any = None,
    labels: Any = None,
    *,
    memberships: Any = None,
    truth: Any = None,
    deduplication: bool | None = None,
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
    fuzzifier: float = 2.0,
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
) -> Evaluation:
    """Score a clustering on a panel of measures, with a table per cluster and per row.

    Parameters
    ----------
    X : array, data frame, sparse matrix, list, path or None
        The data, a row for each point: in memory, on Dask, or the path of a table or an array.
        With `metric="precomputed"`, distances, square or condensed. None scores against `truth`
        or `graph` alone. Documents get CLUTO's report: a list of strings, a table with `text`,
        or the path of a CLUTO file, of a file with a document a line, or of a folder.
        A graph of networkx or igraph goes, with its communities, to `evaluate_graph`.
    labels : array-like or str
        One hashable label a row, the name of a column of `X`, or a file of labels as FILE or
        FILE:COLUMN. Rows are paired by position, so a pandas index in another order is refused.
    memberships : array, data frame, str, list of str or model, optional
        In place of `labels`, each row's share in each cluster, summing to 1: a matrix, columns
        of `X`, FILE or FILE:A,B,C, or a fitted model with `predict_proba`. They get measures of
        their own, and the usual ones on each row's largest. X may then be left out.
    truth : array-like or str, optional
        The true classes, in any form that `labels` takes. Rows with no true class are left out
        of the external measures.
    deduplication : bool, optional
        Whether the clusters are merged records and the classes true entities. The result then
        leads with pair precision and recall, and lists the worst merges and splits. By default
        it does so where both are many and small. True also leaves out the internal measures,
        and unless `noise` is given, has each noise row stand alone.
    measures : str or list of str, optional
        Names from `list_measures()`, or "all". By default, a short panel.
    metric : str or callable, optional
        "euclidean" (the default), "sqeuclidean", "cosine" (the default for documents),
        "manhattan", "gower", "precomputed", any other metric of SciPy's, or a function of two
        rows.
    metric_params : dict, optional
        Keywords for a metric of SciPy's, or for the function.
    noise : {"drop", "cluster", "singletons"}, optional
        How noise rows count. By default internal measures leave them out, and external ones keep
        them as one group.
    noise_label : hashable or None, default -1
        The label that marks noise, or None if no label does.
    missing : {"error", "drop", "impute"}, optional
        What to do with empty cells. By default an array's NaN is an error, and a table's row is
        dropped with a note.
    columns : list of str, optional
        The columns of a table to use. By default, its measurements.
    ignore : list of str, optional
        The columns of a table to leave out.
    scale : {"none", "standard", "auto"}, default "none"
        "standard" gives each column mean 0 and deviation 1, and "auto" does so where `choose_k`
        would. Rows count once in this, whatever their weight.
    base : float, default e
        Of the logarithm in entropies; 2 gives bits.
    sigma : float, optional
        The width of the Gaussian kernel in the measures named `*_affinity`. By default, the
        median distance.
    fuzzifier : float, default 2
        The power of the memberships in `fuzzy_xie_beni`: the m of fuzzy c-means.
    graph : array, sparse matrix or path, optional
        A square matrix of similarities, for those measures to use in place of the kernel.
    sample_weight : array-like or str, optional
        How many times each row counts, in any form that `labels` takes.
    text : str, optional
        The column of a table that holds raw text, one document a row.
    transpose : bool, default False
        Take the columns of X as its rows, as for a table of genes by samples.
    representation : str, optional
        Of AnnData: a key of `obsm` or `layers`, or "X". By default "X_pca", or else "X".
    sheet : str or int, optional
        The sheet of a workbook to read. By default, the first.
    encoding : str, optional
        Of text files, such as "cp1252". By default it is detected.
    row_model : {"none", "maxtf", "sqrt", "log"}, optional
        How a document's counts are damped. This, like each of the next three, makes a matrix
        count as documents too.
    column_model : {"idf", "none"}, optional
        How words are weighted. By default, "idf" for text and sparse CLUTO files.
    similarity : {"cosine", "correlation", "graph"}, optional
        Between documents; "graph" if `X` holds the similarities themselves.
    stop_words : str, list of str or path, optional
        The words to leave out of raw text: languages, such as "german" or "de,en", "none", the
        words themselves, or a file of them. By default, those of the texts' languages.
    embed : bool, str or path, optional
        Turn the texts into vectors with a sentence model, in place of counting their words: True
        for all-MiniLM-L6-v2, which knows English, or an ONNX model's name on the Hugging Face Hub
        or its folder. It needs the extra `embeddings`.
    top_features : int, default 5
        How many descriptive and discriminating features to list for each cluster of documents.
    exact : bool, default False
        True forbids estimates. Otherwise, past about half a minute of work, measures built on
        sums of distances are estimated to within 0.002, with 95% intervals, and Dunn may be a
        range. So are the C-index and Gamma estimated past 10,000 rows, which True refuses.
    tolerance : float, optional
        Asks for estimates this close, on data of any size.
    random_state : int, default 0
        Seeds the samples behind estimates.
    scheduler : str or distributed.Client, optional
        A Dask scheduler on whose workers the passes run. Dask input uses the active client
        unasked.
    device : {"cpu", "cuda"}, default "cpu"
        "cuda" runs the pass over all pairs of rows on an NVIDIA GPU, through CuPy.
    n_jobs : int, optional
        Threads; by default every core.

    Returns
    -------
    Evaluation
        The scores, the tables behind them, and notes on what was done to the input.

    Examples
    --------
    >>> import clustergauge as cg
    >>> result = cg.evaluate([0, 1, 2, 10, 11, 13], [0, 0, 0, 1, 1, 1])
    >>> round(result["silhouette"], 3), result.clusters["size"].tolist()
    (0.838, [3, 3])
    """
    keywords, notes = dict(locals()), Notes()
    if is_graph_object(X):
        return evaluate_as_graph(keywords, evaluate.__kwdefaults__ or {})
    keywords |= record_linkage.keywords_for(deduplication, keywords)
    soft.check_fuzzifier(fuzzifier)
    given = soft.labels_or_memberships(labels, memberships)
    panel = partial(record_linkage.panel, asked=deduplication)
    scored = score_input(X, {"labels": given}, keywords, notes, panel)["labels"]
    settings, sample = settings_of(scored, keywords), RowSample.of_dataset(scored.dataset)
    result = evaluation_of(
        scored, notes, settings, top_features, sample, Subject.of(X, given, truth)
    )
    errors = record_linkage.errors_of(scored, deduplication, X, labels, truth)
    return replace(result, _linkage=errors)


def score_one(name: str, X: Any, labels: Any, **keywords: Any) -> float:
    """One measure as a bare number, for the plain functions.

    It warns if the data was changed, and if the value is undefined or, unasked, an estimate.
    The keywords are those of `evaluate`, but `exact` is the default and gives way to `tolerance`.
    """
    keywords = (evaluate.__kwdefaults__ or {}) | {"exact": True} | keywords | {"measures": name}
    keywords["exact"] = keywords["exact"] and keywords["tolerance"] is None
    soft.check_fuzzifier(keywords["fuzzifier"])
    notes, given = Notes(), labels if keywords["memberships"] is None else keywords["memberships"]
    scored = score_input(X, {"labels": given}, keywords, notes)["labels"]
    notes.warn_of_changes()
    score = scored.scores[name]
    if not score.defined:
        warn(f"{name} is undefined: {score.reason}.", UndefinedMeasureWarning)
    elif score.low != score.high and keywords["tolerance"] is None:
        warn(
            f"This {name}, {score.value:.4f}, is an estimate from a sample of the rows, with a 95% "
            f"interval from {score.low:.4f} to {score.high:.4f}. "
            + (
                "Pass a tolerance to choose its width."
                if past_limit(scored.measures[0].needs, scored.internal.partition)
                else "Pass exact=True to visit every pair."
            )
        )
    return score.value


def score_input(
    X: Any,
    labelings: Mapping[Any, Any],
    keywords: Mapping[str, Any],
    notes: Notes,
    panel: Callable[[Dataset], list[str]] = default_panel,
) -> dict[Any, Scored]:
    """Read and score what a user passed, with all the `keywords` of `evaluate`.

    `panel` names the measures where the user has not.
    """
    options = _scoring_options(X, labelings, keywords)
    data_options = DataOptions.of(keywords)
    check_count("top_features", keywords["top_features"], 0)
    if is_graph_object(keywords["graph"]):
        raise InputError(f"graph is a matrix of similarities, not a graph object. {AS_MATRIX}")
    is_soft = keywords.get("memberships") is not None
    if X is None and keywords["truth"] is None and keywords["graph"] is None and not is_soft:
        raise InputError("There is nothing to score the labels against. Pass X, truth, or both.")
    names = [] if keywords["measures"] is None else measure_names(keywords["measures"])
    named = named_measures(names) if names else []
    measures = soft.with_counterparts(named)
    read = partial(
        prepare,
        X,
        data_options,
        runner=options.runner,
        notes=notes,
        labelings=labelings,
        truth=keywords["truth"],
        sample_weight=keywords["sample_weight"],
        graph=keywords["graph"],
        find_truth=True,
        soft=is_soft,
    )
    try:
        dataset = read(features=not names or any(one.kind == "internal" for one in measures))
    except InputError as error:
        is_open = names in ([], ["all"]) and (keywords["truth"] is not None or is_soft)
        if not is_open or not str(error).startswith(NO_FEATURES):
            raise
        if is_standard_input(X):  # it cannot be read twice
            advice = "To score against the truth alone, give --measures adjusted_rand,purity."
            raise InputError(f"{error} {advice}") from None
        basis = "without features" if is_soft else "against the true classes alone"
        notes.add(f"Scored {basis}. {error}")
        dataset = read(features=False)
    if names == ["all"]:
        measures = [measure for measure in measures if not missing_input(measure, dataset)]
    else:
        measures = measures if names else [find_measure(name) for name in panel(dataset)]
        soft.check_measures(named, dataset, is_offered="memberships" in keywords)
        check_measures(measures, dataset, options.internal_noise, options.exact)
    on_memberships = soft.chosen(names, dataset) if "memberships" in keywords else []
    wanted = [*on_memberships, *(named if names not in ([], ["all"]) else measures)]
    measures = soft.with_counterparts(wanted)
    if dataset.documents is not None and not dataset.is_graph and _need_points(measures):
        dataset = with_document_points(dataset, data_options, notes, options.runner)
    if options.noise == "singletons":
        dataset = with_noise_unfolded(dataset, notes)
    if options.runner.device == "cuda":
        check_gpu(dataset.points)
    scored = score_labelings(dataset, measures, options)
    if dataset.memberships is None or "memberships" not in keywords:
        return scored
    return {
        name: soft.scored(one, wanted, keywords["fuzzifier"], notes) for name, one in scored.items()
    }


def settings_of(scored: Scored, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The options behind the scores, with what was chosen where the user left it open."""
    dataset, options = scored.dataset, scored.options
    return {
        "metric": dataset.points.metric.name if dataset.points else None,
        "metric_params": keywords["metric_params"],
        "columns": dataset.feature_names,
        "scale": keywords["scale"],
        "missing": keywords["missing"],
        "noise": options.noise,
        "noise_label": keywords["noise_label"],
        "base": options.base,
        "sigma": options.sigma,
        "exact": options.exact,
        "tolerance": options.tolerance,
        "random_state": options.random_state,
        "weighted": keywords["sample_weight"] is not None,
        **dataset.text_settings,
        **({"fuzzifier": scored.soft.fuzzifier} if scored.soft else {}),
    }


def _scoring_options(
    X: Any, labelings: Mapping[Any, Any], keywords: Mapping[str, Any]
) -> ScoringOptions:
    where = ("n_jobs", "scheduler", "device")
    how = ("noise", "base", "sigma", "exact", "tolerance", "random_state")
    data = [X, keywords["truth"], *labelings.values()]
    options = ScoringOptions.checked(data=data, **{name: keywords[name] for name in where + how})
    if options.sigma is not None and keywords["graph"] is not None:
        raise InputError("Both sigma and graph set the affinities. Pass one of them.")
    return options


def _need_points(measures: Sequence[Measure]) -> bool:
    """Whether any measure needs more of documents than their similarities."""
    return any(m.kind == "internal" and m.needs != {"similarities"} for m in measures)
