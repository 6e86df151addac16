"""How many clusters does the data hold?"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from clustergauge.data import matrices
from clustergauge.data.k_range import as_k_values
from clustergauge.data.metrics import MetricLike, check_metric
from clustergauge.data.options import check_count, check_name
from clustergauge.errors import InputError, Notes, counted
from clustergauge.measures.catalog import MeasureNames
from clustergauge.models import cluto
from clustergauge.rules import panel, pk
from clustergauge.rules.criteria import find_criterion
from clustergauge.rules.gap import SELECTIONS
from clustergauge.runtime.threads import runner_for
from clustergauge.scoring.options import check_options
from clustergauge.selection import automatic, request
from clustergauge.selection.algorithms import NAMES, Search, find_algorithm
from clustergauge.selection.findings import Extras, Findings
from clustergauge.selection.named import named_search
from clustergauge.selection.reading import Reading, opened
from clustergauge.selection.result import ChoiceOfK
from clustergauge.selection.search import Drawn, Judge

_DEFAULT_K = range(1, 21)
_MAX_REPEATS = 10_000


def choose_k(
    X: Any,
    *,
    algorithm: Any = None,
    k: int | str | Iterable[int] | None = None,
    labelings: Any = None,
    criterion: str | None = None,
    measures: MeasureNames = None,
    stability: bool = False,
    n_resamples: int = 10,
    gap: bool = False,
    n_references: int = 20,
    gap_selection: str = SELECTIONS[0],
    pk1_threshold: float = pk.PK1_THRESHOLD,
    compat: str | None = None,
    delta: int | None = None,
    precision: int | None = None,
    scale: str | bool | None = "auto",
    metric: MetricLike | None = None,
    missing: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    noise: str | None = None,
    noise_label: object = -1,
    row_model: str | None = None,
    column_model: str | None = None,
    similarity: str | None = None,
    stop_words: Any = None,
    n_trials: int = 10,
    n_iter: int = 10,
    split: str = "best",
    exact: bool = False,
    tolerance: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
) -> ChoiceOfK:
    """Cluster `X` for each `k` (1 to 20 by default), and recommend one.

    `X` is an array, a data frame, a sparse matrix, a list of texts, a Dask array or frame, or the
    path of a table, an array or a CLUTO file.
    `algorithm` is "auto" (the default for dense data), which chooses the algorithm too, "kmeans",
    "ward", "gmm", "rb", "rbr" (the default for text and sparse data), "direct", a scikit-learn
    estimator or a function (X, k) -> labels.
    To choose among clusterings made elsewhere, pass `labelings`, as a list or by name.

    The result has the recommended `k`, its `labels` and the `reason`; k = 1 means "no clusters".
    Its `rules` say what each stopping rule made of the `criterion` ("i2" for documents, otherwise
    "wss"), and where the silhouette and each of `measures` is best. `stability=True` clusters both
    halves of `n_resamples` random splits, and adds each cluster's stability and two rules.
    `gap=True` adds the gap statistic, which repeats the search `n_references` times.
    `scale="auto"` standardises columns of very different spread.

    With a `scheduler`, a Dask address or client, the candidates are made on its workers. Data too
    large to load is searched on a sample, and then every row is labelled. On many rows the
    silhouette is estimated to within `tolerance`, unless `exact=True`.

    docs/choose-k.md explains the recommendation and the other options.
    """
    ks = list(_DEFAULT_K) if k is None else as_k_values(k)
    rule_options = panel.rule_options(pk1_threshold, gap_selection, compat, delta, precision)
    asked = request.asked_measures(measures)
    check_count("n_trials", n_trials, 1, _MAX_REPEATS)
    check_count("n_iter", n_iter, 1, _MAX_REPEATS)
    check_count("n_references", n_references, 1, _MAX_REPEATS)
    check_count("n_resamples", n_resamples, 2, _MAX_REPEATS)
    split = check_name("split", split, cluto.SPLITS)
    ready = {} if labelings is None else request.ready_labelings(labelings)
    if ready and (algorithm is not None or k is not None or gap or compat or stability):
        raise InputError(
            "Ready labellings are judged as they are, so algorithm, k, stability, gap and compat "
            "do not apply. Leave those out, or leave out the labellings."
        )
    options = check_options(
        n_jobs=n_jobs,
        scheduler=scheduler,
        data=[X, *ready.values()],
        noise=noise,
        exact=exact,
        tolerance=tolerance,
        random_state=random_state,
    )
    notes, runner, threads = Notes(), options.runner, runner_for(n_jobs)
    X = opened(X, notes, runner)

    named = None if criterion is None else find_criterion(criterion)
    weighting = {"row_model": row_model, "similarity": similarity, "stop_words": stop_words}
    weighting["column_model"] = column_model or ("none" if compat else None)
    reading = Reading(
        scale, metric, missing, columns, ignore, noise_label, weighting, options.random_state
    )
    by_angle = reading.means_documents(X) or (named is not None and named.name != "wss")
    if isinstance(algorithm, str):
        algorithm = check_name("algorithm", algorithm, NAMES)
        by_angle = by_angle or algorithm in cluto.METHODS
    asked_auto = isinstance(algorithm, str) and algorithm == "auto"
    if asked_auto or (algorithm is None and not ready):
        by_angle = by_angle or matrices.is_sparse(X)
        algorithm = "rb" if compat else "rbr" if by_angle else "auto"
    subject = reading.subject(X, ready, notes, runner, by_angle=by_angle)
    if isinstance(algorithm, str) and algorithm == "auto":
        algorithm = automatic.auto_or_kmeans(subject, notes)
    elif asked_auto:
        notes.add(f"For documents, sparse rows and CLUTO's criteria, auto is {algorithm}.")
    is_auto = isinstance(algorithm, str) and algorithm == "auto"

    searched = subject if ready else subject.sample or subject
    judged_by = named or request.default_criterion(searched)
    # Sums of squares would contradict any other metric, so there the silhouette decides.
    fits_metric = by_angle or check_metric(metric).name in ("euclidean", "sqeuclidean")
    is_sweep = not ready and fits_metric and ks[-1] - ks[0] == len(ks) - 1
    used = request.with_silhouette(asked, notes)
    options = request.scoring_options(options, threads, searched, used, is_auto=is_auto)
    judge = Judge(subject, judged_by, used, options, rule_options, noise_label, notes)
    settings: dict[str, Any] = {"criterion": judged_by and judged_by.name}
    if ready:
        drawn = [Drawn(name, partition) for name, partition in subject.labelings.items()]
        findings = Findings.of(judge.judge(drawn, is_sweep=False), notes)
    else:
        ks = request.within_reach(ks, searched, notes, split_equal_rows=bool(compat))
        optimised = "i1" if judged_by is None or judged_by.name == "wss" else judged_by.name
        search = Search(optimised, n_trials, n_iter, split, options.random_state, threads, runner)
        if (gap or compat) and (judged_by is None or (gap and subject.is_graph)):
            raise InputError("Gap and compat need vectors, but X holds distances or a graph.")
        extras = Extras(n_references if gap else None, n_resamples if stability else None)
        if is_auto:
            findings = automatic.choose_automatically(judge, ks, search, extras)
            settings |= {"algorithm": "auto", "k": ks}
        else:
            method = find_algorithm(algorithm, search)
            findings, ks = named_search(
                judge, method, ks, search, extras, is_sweep=is_sweep, open_ended=k is None
            )
            settings |= {"algorithm": method.name, "k": ks, "n_trials": n_trials}
            settings |= {"n_iter": n_iter, "split": split} if method.takes == "documents" else {}
        settings |= {name: count for name, count in asdict(extras).items() if count}

    settings |= {"scale": scale, "missing": missing, "noise": noise, "noise_label": noise_label}
    settings |= (
        searched.documents.settings
        if searched.documents
        else {"metric": subject.points.metric.name}
    )
    settings |= {"exact": True} if exact else {} if tolerance is None else {"tolerance": tolerance}
    settings |= {"random_state": options.random_state, **asdict(rule_options)}
    # Past the number of different rows there is no larger k to try.
    room = findings.chosen.k < min(subject.count_distinct(findings.chosen.k + 1), subject.n - 1)
    if findings.doubt and room:
        (notes.add if ready else notes.warn)(findings.doubt)
    if subject.rows is not None:
        left_out = counted(subject.n_rows - subject.n, "row")
        notes.add(f"In the result's labels, -1 marks the {left_out} left out.")
    return findings.result(subject, notes, settings)
