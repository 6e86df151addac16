"""Checks what a search for k was asked to do, and fits it to the data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from clustergauge.data.k_range import MAX_VALUES
from clustergauge.data.labels import labelings_by_name
from clustergauge.errors import InputError, Notes, counted
from clustergauge.inference.policy import DEFAULT_TOLERANCE, cannot_estimate
from clustergauge.measures.catalog import MeasureNames, find_measure
from clustergauge.measures.declaration import Measure
from clustergauge.rules.criteria import Criterion, find_criterion
from clustergauge.runtime.threads import Runner
from clustergauge.scoring.choice_of_measures import Available, select_measures
from clustergauge.scoring.options import Options
from clustergauge.selection.subject import MOST_FETCHED_ROWS, Subject

_MAX_LABELS = 200_000_000
# A sweep has many silhouettes to find, so it turns to estimates sooner than one labelling does.
_EXACT_SWEEP_ROWS = 50_000


def ready_labelings(labelings: Any) -> dict[str, Any]:
    """A labelling's name stands where an algorithm's would, so a bare place is spelled out."""
    named = labelings_by_name(labelings)
    if len(named) > MAX_VALUES:
        raise InputError(f"There are {len(named):,} labellings. Give 1 to {MAX_VALUES:,}.")
    by_place = not (isinstance(labelings, Mapping) or hasattr(labelings, "columns"))
    return {
        f"labelings[{name}]" if by_place and isinstance(name, int) else str(name): labels
        for name, labels in named.items()
    }


def asked_measures(names: MeasureNames) -> list[Measure]:
    if not names:
        return []
    selection = select_measures(names, Available(data=True, truth=True, graph=False))
    if not selection.by_name:
        internal = [m for m in selection.measures if m.kind == "internal"]
        return [m for m in internal if m.compares_k and m.better != "neither"]
    for measure in selection.measures:
        if measure.kind != "internal":
            raise InputError(f"{measure.name} needs the true classes, so it cannot choose k.")
        if measure.better == "neither":
            raise InputError(f"{measure.name} has no better direction, so it cannot choose k.")
    return list(selection.measures)


def with_silhouette(measures: list[Measure], notes: Notes) -> list[Measure]:
    for measure in measures:
        if not measure.compares_k:
            notes.warn(
                f"{measure.name} drifts with k whatever the data, so its best k means little."
            )
    if any(measure.name == "silhouette" for measure in measures):
        return measures
    return [find_measure("silhouette"), *measures]


def scoring_options(
    options: Options, threads: Runner, judged: Subject, measures: list[Measure], *, is_auto: bool
) -> Options:
    """How the candidates are scored. A sample or documents are not worth sending to workers."""
    is_small = judged.n <= MOST_FETCHED_ROWS and judged.sample is None
    if is_auto or is_small or judged.documents is not None:
        return replace(options, runner=threads)
    must_be_exact = options.exact or any(cannot_estimate(measure.needs) for measure in measures)
    if must_be_exact or judged.labelings or judged.n <= _EXACT_SWEEP_ROWS:
        return options
    return replace(options, tolerance=options.tolerance or DEFAULT_TOLERANCE)


def default_criterion(subject: Subject) -> Criterion | None:
    if subject.documents is not None:
        return find_criterion("i2")
    return find_criterion("wss") if subject.points.has_coordinates else None


def within_reach(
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
