"""Settles the options that depend on the data, and refuses those that the data cannot bear."""

from collections.abc import Sequence
from dataclasses import replace

from clustergauge.data.dataset import Dataset
from clustergauge.errors import InputError, Notes, counted
from clustergauge.inference.policy import DEFAULT_TOLERANCE, cannot_estimate
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.declaration import Measure
from clustergauge.models.family import Family
from clustergauge.rules.criteria import CRITERIA, Criterion
from clustergauge.scoring.options import ScoringOptions
from clustergauge.selection import sample
from clustergauge.selection.options import EUCLIDEAN_LIKE, LARGEST_AUTOMATIC_K, SearchOptions

_MOST_ROWS_OF_DISTANCES = 10_000
# A sweep tries every k, so unasked it goes no further than these.
_LARGEST_SWEPT_K, _MOST_SWEPT_LABELS = 320, 1_000_000
_MAX_LABELS = 200_000_000
# A sweep has many silhouettes to find, so it turns to estimates sooner than one labelling does.
_EXACT_SWEEP_ROWS = 50_000


def settled(options: SearchOptions, dataset: Dataset, held: Dataset, notes: Notes) -> SearchOptions:
    """`held` is the dataset, or for rows that stay in chunks a sample of them in memory."""
    is_euclidean = options.data.distance.name in ("euclidean", "sqeuclidean")
    filled = replace(
        options,
        algorithm=_algorithm_for(options, held, notes),
        criterion=options.criterion or _default_criterion(held),
        measures=_with_silhouette(options.measures, notes),
    )
    if not options.labelings:
        ks = _within_reach(options.ks, held, notes, split_equal_rows=bool(options.rules.compat))
        follows_density = any(family.follows_density for family in filled.families)
        # Sums of squares would contradict any other metric, so there the silhouette decides.
        fits_curve = (held.documents is not None or is_euclidean) and not follows_density
        filled = replace(
            filled,
            ks=ks,
            by_ranker=follows_density and held.has_coordinates and sample.has_enough_rows(held),
            is_sweep=fits_curve and options.ks[-1] - options.ks[0] == len(options.ks) - 1,
        )
        _check_families(filled, held, notes)
    return replace(filled, scoring=_scoring_for(filled, dataset if options.labelings else held))


def widened(options: SearchOptions, held: Dataset) -> SearchOptions | None:
    """With twice the range of k, if it is ours to choose and the sweep can afford it."""
    is_ours = (
        options.ks_are_default and isinstance(options.algorithm, str) and not options.rules.compat
    )
    most = min(_LARGEST_SWEPT_K, _MOST_SWEPT_LABELS // held.n, held.n // 2)
    if not is_ours or options.by_ranker or (top := min(2 * options.ks[-1], most)) <= options.ks[-1]:
        return None
    top = held.count_distinct(top)
    return replace(options, ks=list(range(1, top + 1))) if top > options.ks[-1] else None


def _only_distances(options: SearchOptions, held: Dataset) -> str:
    """Why the rows have no coordinates."""
    if options.data.missing_policy == "pairwise":
        return 'missing="pairwise" gives only distances, unlike "impute"'
    return "X holds a graph" if held.is_graph else "X holds distances"


def _algorithm_for(options: SearchOptions, held: Dataset, notes: Notes) -> str | Family | None:
    """Where "auto" cannot run, a note says what runs in its place."""
    if options.labelings or options.algorithm not in (None, "auto"):
        return options.algorithm
    if held.documents is not None:
        method = "rb" if options.rules.compat else "rbr"
        if options.is_automatic:
            notes.add(f"For documents, sparse rows and CLUTO's criteria, auto is {method}.")
        return method
    if not held.vectors.has_coordinates:
        notes.add(f"Only kmedoids was tried: {_only_distances(options, held)}.")
        return "kmedoids"
    if (metric := held.vectors.metric.name) not in EUCLIDEAN_LIKE:
        why = f"auto works on Euclidean distances or angles, and the metric is {metric!r}"
    elif not sample.has_enough_rows(held):
        fewest = sample.FEWEST_ROWS
        why = f"under {fewest} different rows are too few to test for gaps, or for k = 1"
    else:
        return "auto"
    notes.add(f"Only kmeans was tried: {why}.")
    return "kmeans"


def _check_families(options: SearchOptions, held: Dataset, notes: Notes) -> None:
    family, compat, gap = options.families[0], options.rules.compat, options.n_references
    if (gap and not held.has_coordinates) or (compat and options.criterion is None):
        raise InputError(
            f"{'gap' if gap else 'compat'} needs coordinates, but "
            f"{_only_distances(options, held)}. Leave it out."
        )
    if options.is_automatic and options.ks[-1] > LARGEST_AUTOMATIC_K:
        raise InputError(
            f"auto searches up to k = {LARGEST_AUTOMATIC_K}, and k goes up to "
            f"{options.ks[-1]:,}. Narrow the range, or name an algorithm such as kmeans."
        )
    if family.takes == "coordinates" and not held.has_coordinates:
        raise InputError(
            f"{family.name} needs coordinates, but {_only_distances(options, held)}. Use "
            "kmedoids, average, hdbscan or leiden, an estimator for distances, or ready "
            "labellings."
        )
    if family.takes == "documents" and options.workers.remote:
        notes.add(f"{family.name} ran on this machine's threads, not on the workers.")
    if family.follows_density and compat:
        raise InputError(
            f"compat needs a clustering for every k, which {family.name} does not give. "
            "Leave one of them out."
        )
    if not held.has_coordinates:
        if family.follows_density and held.n > _MOST_ROWS_OF_DISTANCES:
            raise InputError(
                f"{family.name} takes the distances of up to {_MOST_ROWS_OF_DISTANCES:,} "
                f"rows, and there are {held.n:,}. Use kmedoids or average."
            )
    elif family.follows_density and held.vectors.metric.name not in EUCLIDEAN_LIKE:
        notes.add(f"{family.name} used Euclidean distances; the metric is that of the scores.")


def _scoring_for(options: SearchOptions, scored: Dataset) -> ScoringOptions:
    """A sample, or documents, are not worth sending to workers."""
    if options.by_ranker or scored.n <= sample.MOST_FETCHED_ROWS or scored.documents:
        return replace(options.scoring, runner=options.threads)
    exact = options.scoring.exact or any(cannot_estimate(one.needs) for one in options.measures)
    if exact or options.labelings or scored.n <= _EXACT_SWEEP_ROWS:
        return options.scoring
    return replace(options.scoring, tolerance=options.scoring.tolerance or DEFAULT_TOLERANCE)


def _with_silhouette(measures: Sequence[Measure], notes: Notes) -> Sequence[Measure]:
    for measure in measures:
        if not measure.compares_k:
            notes.warn(
                f"{measure.name} drifts with k whatever the data, so its best k means little."
            )
    if any(measure.name == "silhouette" for measure in measures):
        return measures
    return [find_measure("silhouette"), *measures]


def _default_criterion(held: Dataset) -> Criterion | None:
    if held.documents is not None:
        return CRITERIA["i2"]
    return CRITERIA["wss"] if held.vectors.has_coordinates else None


def _within_reach(
    ks: Sequence[int], held: Dataset, notes: Notes, *, split_equal_rows: bool
) -> list[int]:
    distinct = held.n if split_equal_rows else held.count_distinct(ks[-1] + 1)
    # A cluster for every row says nothing, and has no silhouette.
    most = max(1, min(distinct, held.n - 1))
    rows = counted(distinct, "row" if distinct == held.n else "different row")
    if ks[0] > most:
        raise InputError(f"The data has {rows}, too few for k = {ks[0]:,}. Try k up to {most:,}.")
    if ks[-1] > most:
        notes.add(f"The data has {rows}, so k stops at {most:,}.")
    ks = [k for k in ks if k <= most]
    if len(ks) * held.n > _MAX_LABELS:
        raise InputError(
            f"{len(ks):,} values of k for {held.n:,} rows would need {len(ks) * held.n:,} "
            f"labels, and the limit is {_MAX_LABELS:,}. Try fewer values, or a sample of the rows."
        )
    return ks
