"""How many clusters does the data hold?"""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from clustergauge.analyses.choosing import subject as subjects
from clustergauge.analyses.choosing.algorithms import Search, find_algorithm, known_name
from clustergauge.analyses.choosing.result import Candidate, ChoiceOfK
from clustergauge.analyses.choosing.search import Drawn, Judge, Judgement
from clustergauge.analyses.choosing.subject import Subject
from clustergauge.analyses.scoring.panel import check_options
from clustergauge.clusterers import cluto
from clustergauge.errors import InputError, Notes, counted
from clustergauge.inputs import frames, matrices
from clustergauge.inputs.documents import holds_documents
from clustergauge.inputs.k_range import MAX_VALUES, as_k_values
from clustergauge.inputs.metrics import MetricLike, check_metric
from clustergauge.inputs.scaling import scale_choice
from clustergauge.measures.catalog import find_measure, list_measures
from clustergauge.measures.declaration import Measure
from clustergauge.rules import panel, pk
from clustergauge.rules.criteria import Criterion, find_criterion
from clustergauge.rules.gap import SELECTIONS

_DEFAULT_K = range(1, 21)
_MAX_LABELS = 200_000_000
# The Euclidean silhouette visits every pair of rows, and a sweep can be judged without it.
_SILHOUETTE_UP_TO_ROWS = 20_000


def choose_k(
    X: Any,
    *,
    algorithm: Any = None,
    k: int | str | Iterable[int] | None = None,
    labelings: Any = None,
    criterion: str | None = None,
    measures: str | Iterable[str] | None = None,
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
    random_state: int = 0,
    n_jobs: int | None = None,
) -> ChoiceOfK:
    """Cluster `X` for each `k` (1 to 20 by default), and recommend one.

    `X` is an array, a data frame, a sparse matrix, a list of texts or the path of a CLUTO file.
    `algorithm` is "kmeans" (the default for dense data), "ward", "gmm", "rb", "rbr" (the default
    for text and sparse data), "direct", a scikit-learn estimator or a function (X, k) -> labels.
    To choose among clusterings made elsewhere, pass `labelings`, as a list or by name.

    The result has the recommended `k`, its `labels` and the `reason`. Its `rules` say what each
    stopping rule made of the `criterion` ("i2" for documents, otherwise "wss"), and where the
    silhouette and each of `measures` is best. `gap=True` adds the gap statistic, which repeats
    the search `n_references` times. `scale="auto"` standardises columns of very different spread.

    docs/choose-k.md explains the recommendation and the other options.
    """
    notes, options = Notes(), check_options(n_jobs=n_jobs, noise=noise)
    runner = options.runner
    ks = list(_DEFAULT_K) if k is None else as_k_values(k)
    rule_options = panel.rule_options(pk1_threshold, gap_selection, compat, delta, precision)
    asked = _measures(measures)
    _check_counts(n_trials=n_trials, n_references=n_references)
    if not isinstance(random_state, numbers.Integral) or random_state < 0:
        raise InputError(f"random_state is {random_state!r}. Give a whole number of 0 or more.")
    ready = {} if labelings is None else _by_name(labelings)
    if ready and (algorithm is not None or k is not None or gap or compat):
        raise InputError(
            "Ready labellings are judged as they are, so algorithm, k, gap and compat do not "
            "apply. Leave those out, or leave out the labellings."
        )

    weighting = {"row_model": row_model, "column_model": column_model, "similarity": similarity}
    weighting["stop_words"] = stop_words
    if compat:
        weighting["column_model"] = column_model or "none"
    named = None if criterion is None else find_criterion(criterion)
    is_text = holds_documents(X) or similarity == "graph"
    by_angle = any(weighting.values()) or (named is not None and named.name != "wss")
    if isinstance(algorithm, str):
        algorithm = known_name(algorithm)
    elif algorithm is None and not ready:
        algorithm = "rbr" if is_text or by_angle or matrices.is_sparse(X) else "kmeans"
        algorithm = "rb" if compat else algorithm
    by_angle = by_angle or is_text or (isinstance(algorithm, str) and algorithm in cluto.METHODS)
    if by_angle and metric is not None and check_metric(metric).name != "cosine":
        raise InputError(
            f"metric is {metric!r}, but documents and CLUTO's methods are compared by angle. "
            "Leave it out, or for a table use kmeans, ward or gmm with the criterion wss."
        )
    if is_text or (by_angle and matrices.is_sparse(X)):
        if columns or ignore or scale_choice(scale):
            raise InputError("columns, ignore and scale are for tables, but X holds documents.")
        subject = subjects.documents_subject(
            X, ready, notes, runner, noise_label=noise_label, weighting=weighting
        )
    else:
        subject = subjects.table_subject(
            X,
            ready,
            notes,
            runner,
            scale=scale,
            metric="cosine" if by_angle else metric,
            missing=missing,
            columns=columns,
            ignore=ignore,
            noise_label=noise_label,
        )
        subject = subjects.with_directions(subject, notes, weighting) if by_angle else subject

    judged_by = named or _default_criterion(subject)
    # Sums of squares would contradict any other metric, so there the silhouette decides.
    fits_metric = by_angle or check_metric(metric).name in ("euclidean", "sqeuclidean")
    is_sweep = not ready and fits_metric and ks[-1] - ks[0] == len(ks) - 1
    optional = is_sweep and isinstance(algorithm, str) and len(ks) > 4
    used = _with_silhouette(asked, subject, notes, optional=optional)
    judge = Judge(subject, judged_by, used, options, rule_options, noise_label, notes)
    settings: dict[str, Any] = {"criterion": judged_by and judged_by.name}
    if ready:
        drawn = [Drawn(str(name), partition) for name, partition in subject.labelings.items()]
        judgement = judge.judge(drawn, is_sweep=False)
    else:
        ks = _within_reach(ks, subject, notes, split_equal_rows=bool(compat))
        optimised = "i1" if judged_by is None or judged_by.name == "wss" else judged_by.name
        search = Search(optimised, n_trials, n_iter, split, int(random_state), runner)
        method = find_algorithm(algorithm, search)
        if (gap or compat) and (judged_by is None or (gap and subject.is_graph)):
            raise InputError("Gap and compat need vectors, but X holds distances or a graph.")
        if compat:
            drawn, end = judge.draw_until_delta(method, ks, open_ended=k is None)
            ks = list(range(1, len(drawn) + 1))
        else:
            drawn, end = judge.draw(method, ks), None
        references = judge.references(method, ks, n_references, random_state) if gap else None
        judgement = judge.judge(drawn, is_sweep=is_sweep, references=references, delta_end=end)
        settings |= {"algorithm": method.name, "k": ks, "n_trials": n_trials}
        settings |= {"n_iter": n_iter, "split": split} if method.takes == "documents" else {}
        settings |= {"n_references": n_references} if gap else {}

    settings |= {"scale": scale, "missing": missing, "noise": noise, "noise_label": noise_label}
    settings |= (
        subject.documents.settings if subject.documents else {"metric": subject.points.metric.name}
    )
    settings |= {"random_state": random_state, **asdict(rule_options)}
    chosen, reason = _chosen(judgement, notes, searched=not ready)
    if subject.rows is not None:
        notes.add(f"The label -1 marks the {counted(subject.n_rows - subject.n, 'row')} left out.")
    return ChoiceOfK(
        reason,
        judgement.rules,
        judgement.candidates,
        list(notes),
        settings,
        chosen,
        judgement.curves,
    )


def _chosen(judgement: Judgement, notes: Notes, *, searched: bool) -> tuple[Candidate, str]:
    choice, by_k = judgement.choice, judgement.by_k
    if len(judgement.candidates) == 1:
        return judgement.candidates[0], "It is the only candidate."
    if choice.k is None or choice.k not in by_k:
        notes.warn(f"No candidate could be preferred. {choice.reason}")
        return by_k[min(by_k)], "It is merely the smallest, as no candidate could be preferred."
    if choice.doubt and len(by_k) > 1:
        (notes.warn if searched else notes.add)(choice.doubt)
    return by_k[choice.k], choice.reason


def _by_name(labelings: Any) -> dict[Any, Any]:
    if frames.is_frame(labelings):
        labelings = {name: labelings[name] for name in labelings.columns}
    if isinstance(labelings, str) or not isinstance(labelings, Iterable):
        labelings = [labelings]
    if not isinstance(labelings, Mapping):
        listed = list(labelings)
        if any(isinstance(labels, numbers.Number | np.bool_) for labels in listed):
            raise InputError("labelings is one labelling. Give a list of several: [a, b, c].")
        labelings = {
            labels if isinstance(labels, str) else f"labelings[{at}]": labels
            for at, labels in enumerate(listed)
        }
    if not 1 <= len(labelings) <= MAX_VALUES:
        raise InputError(f"There are {len(labelings):,} labellings. Give 1 to {MAX_VALUES:,}.")
    return dict(labelings)


def _check_counts(**counts: object) -> None:
    for name, count in counts.items():
        if not isinstance(count, numbers.Integral) or not 1 <= int(count) <= 10_000:
            raise InputError(f"{name} is {count!r}. Give a whole number from 1 to 10,000.")


def _measures(names: str | Iterable[str] | None) -> list[Measure]:
    if names == "all":
        internal = (measure for measure in list_measures() if measure.kind == "internal")
        return [m for m in internal if m.compares_k and m.better != "neither"]
    listed = [names] if isinstance(names, str) else names or ()
    measures = {(found := find_measure(name, ["internal"])).name: found for name in listed}
    for measure in measures.values():
        if measure.better == "neither":
            raise InputError(f"{measure.name} has no better direction, so it cannot choose k.")
    return list(measures.values())


def _with_silhouette(
    measures: list[Measure], subject: Subject, notes: Notes, *, optional: bool
) -> list[Measure]:
    for measure in measures:
        if not measure.compares_k:
            notes.warn(
                f"{measure.name} drifts with k whatever the data, so its best k means little."
            )
    if any(measure.name == "silhouette" for measure in measures):
        return measures
    if optional and subject.documents is None and subject.n > _SILHOUETTE_UP_TO_ROWS:
        notes.add(
            f"The silhouette was skipped, as it is slow above {_SILHOUETTE_UP_TO_ROWS:,} rows. "
            "To see it, name it among the measures."
        )
        return measures
    return [find_measure("silhouette"), *measures]


def _default_criterion(subject: Subject) -> Criterion | None:
    if subject.documents is not None:
        return find_criterion("i2")
    return find_criterion("wss") if subject.points.has_coordinates else None


def _within_reach(
    ks: list[int], subject: Subject, notes: Notes, *, split_equal_rows: bool
) -> list[int]:
    distinct = subject.n if split_equal_rows else subject.count_distinct(ks[-1] + 1)
    # A cluster for every row says nothing, and has no silhouette.
    most = max(1, min(distinct, subject.n - 1))
    rows = counted(distinct, "row" if distinct == subject.n else "different row")
    if ks[0] > most:
        raise InputError(f"The data has {rows}, too few for k = {ks[0]:,}. Try k up to {most:,}.")
    if ks[-1] > most:
        notes.add(f"The data has {rows}, so k stops at {most:,}.")
    ks = [k for k in ks if k <= most]
    if len(ks) * subject.n > _MAX_LABELS:
        raise InputError(
            f"{len(ks):,} values of k for {subject.n:,} rows would need {len(ks) * subject.n:,} "
            f"labels, and the limit is {_MAX_LABELS:,}. Try fewer values, or a sample of the rows."
        )
    return ks
