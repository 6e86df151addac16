"""The notes on one labelling's scores: noise, estimates, and where the silhouette misleads."""

from collections.abc import Iterator

import numpy as np

from clustergauge.errors import counted
from clustergauge.inference.estimates import PairEstimates
from clustergauge.inference.policy import DEFAULT_TOLERANCE
from clustergauge.scoring.noise_hints import evenly
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.distances.metric import block_of
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.neighbours import NeighbourSearch
from clustergauge.tallies.pairs import point_silhouettes

_TREATMENTS = {
    "drop": "leave them out",
    "cluster": "keep them as one group",
    "singletons": "make each a cluster of its own",
}

# Kaufman and Rousseeuw (1990) call a silhouette below the first weak, and below the second poor.
FAIR_SILHOUETTE, POOR_SILHOUETTE = 0.5, 0.25
_WIDE_DISAGREEMENT = 0.2
# Calling the rows between clusters noise opens gaps in any data, so below this they prove nothing.
LEAST_COVERAGE_FOR_GAPS = 0.8

# The look at neighbours takes a millisecond or two, whatever the size of the data.
_MOST_SUSPECTS, _MOST_REFERENCES = 100, 2000
_MOST_VALUES = 1 << 24
_FEWEST_SUSPECTS = 10
_LEAST_SUSPECT_SHARE = 0.04
_NEIGHBOURS = 3
_LEAST_SHARE_AT_HOME = 0.9


def remarks(scored: Scored) -> Iterator[str]:
    """What a reader must know to read these scores rightly."""
    given, internal, measures = scored.partition, scored.internal, scored.measures
    computed = [measure for measure in measures if scored.scores[measure.name].defined]
    needs = {need for measure in computed for need in measure.needs}
    if given.noise is not None:
        yield _noise_remark(scored)
    if scored.estimates.n_sampled:
        yield _estimate_remark(scored)
    if scored.estimates.from_pairs:
        yield from _pairs_remark(scored, scored.estimates.from_pairs)
    yield from _range_remarks(scored)
    if scored.estimates.n_far:
        yield _far_rows_remark(scored)
    if "neighbours" in needs and scored.options.internal_noise != "singletons":
        alone = int(np.count_nonzero(internal.partition.is_single_row))
        if alone:
            yield f"{counted(alone, 'row')} alone in a cluster: such a row's silhouette is 0."
    if internal.data is not None and not internal.data.is_chunked:
        yield from _density_remarks(scored)
    on_centroids = [m.name for m in computed if m.needs & {"moments", "centroids"}]
    if on_centroids and internal.points.metric.name not in ("euclidean", "sqeuclidean"):
        yield (
            f"Measures built on centroids ({', '.join(on_centroids)}) use Euclidean distance, "
            f"not {internal.points.metric.name}."
        )
    if (sigma := median_sigma(scored)) is not None:
        yield f"Affinities are Gaussian, with the median distance, {sigma:.6g}, as sigma."
    if "affinities" in needs and internal.graph is not None and internal.graph.diagonal().any():
        yield "Cut and modularity ignore the graph's edges from a row to itself."


def median_sigma(scored: Scored) -> float | None:
    """The width of the Gaussian affinity, where it was used and taken from the data."""
    internal = scored.internal
    used = any("affinities" in m.needs and scored.scores[m.name].defined for m in scored.measures)
    if used and internal.graph is None and internal.sigma is None:
        return internal.gaussian_width * internal.distance.unit
    return None


def _estimate_remark(scored: Scored) -> str:
    estimates, tolerance = scored.estimates, scored.options.tolerance or DEFAULT_TOLERANCE
    closeness = "within" if estimates.within_tolerance else "not all within"
    return (
        f"Estimated from {estimates.n_sampled:,} sampled rows, with 95% intervals {closeness} "
        f"{tolerance:g}: {', '.join(estimates.scores)}. Sums of distances are estimates too, and "
        "only those rows have a silhouette of their own. Pass exact=True (--exact) to visit "
        "every pair."
    )


def _pairs_remark(scored: Scored, found: PairEstimates) -> Iterator[str]:
    tolerance = scored.options.tolerance or DEFAULT_TOLERANCE
    closeness = "within" if found.within_tolerance else "not all within"
    if names := [name for name, score in found.scores.items() if score.defined]:
        yield (
            f"Estimated from {found.n_pairs:,} sampled pairs of rows, with 95% intervals "
            f"{closeness} {tolerance:g}: {', '.join(names)}."
        )


def _range_remarks(scored: Scored) -> Iterator[str]:
    for name, score in scored.scores.items():
        if score.certain:
            yield (
                f"{name} lies between {score.low:.4g} and {score.high:.4g} for certain: that range "
                "comes from bounds, and is no confidence interval. The value is its upper end, "
                "from the most extreme pairs that were found. Pass exact=True (--exact) to settle "
                "it."
            )


def _far_rows_remark(scored: Scored) -> str:
    estimates = scored.estimates
    how = "measured in full" if estimates.far_in_full else "sampled apart"
    return (
        f"{counted(estimates.n_far, 'row lies', 'rows lie')} far from the rest of their cluster. A "
        f"sample would miss such rows, so they were {how}. Check them for codes such as 9999."
    )


def _noise_remark(scored: Scored) -> str:
    kinds = {measure.kind for measure in scored.measures}
    given, options = scored.partition, scored.options
    policies = {"internal": options.internal_noise, "external": options.external_noise}
    treatments = [
        f"{kind} measures {_TREATMENTS[p]}" for kind, p in policies.items() if kind in kinds
    ]
    size = given.noise_size
    if size % 1:
        rows = f"Rows of weight {size:,.6g} are"
    else:
        rows = counted(round(size), "row is", "rows are")
    fact = f"{rows} noise (label {given.names[given.noise]}), so coverage is {given.coverage:.1%}"
    return f"{fact}: {', and '.join(treatments)}." if treatments else f"{fact}."


def _density_remarks(scored: Scored) -> Iterator[str]:
    """Says when the silhouette, which favours round clusters, and the density view disagree."""
    silhouette, dbcv = scored.scores.get("silhouette"), scored.scores.get("dbcv")
    if silhouette is None or not silhouette.defined:
        return
    if scored.partition.noise is not None and scored.options.internal_noise != "drop":
        return  # noise scored as clusters lowers the silhouette, whatever their shape
    if dbcv is not None and dbcv.defined:
        # DBCV counts noise as 0, and the silhouette leaves it out, which is no disagreement.
        on_same_rows = dbcv.value * (1 + scored.internal.n_noise / scored.internal.n)
        if finding := _disagreement(silhouette.value, on_same_rows, scored.partition.coverage):
            yield (
                f"The silhouette ({silhouette.value:.2f}) and the density view (dbcv "
                f"{dbcv.value:.2f}) disagree: {finding}"
            )
    elif (
        dbcv is None
        and silhouette.value < FAIR_SILHOUETTE
        and _is_shape_underrated(scored.internal)
    ):
        yield (
            "The silhouette and the density view disagree: many rows with a negative silhouette "
            "have all their nearest neighbours in their own cluster. The silhouette favours round "
            "(convex) clusters and underrates rings, curves and unequal spreads; the measure dbcv "
            "judges by density."
        )


def _disagreement(silhouette: float, dbcv: float, coverage: float) -> str | None:
    has_gaps = dbcv > max(silhouette, 0) + _WIDE_DISAGREEMENT
    if silhouette < FAIR_SILHOUETTE and has_gaps and coverage >= LEAST_COVERAGE_FOR_GAPS:
        return (
            "gaps part these clusters, but they are not round. The silhouette favours round "
            "(convex) clusters, so it underrates them."
        )
    if silhouette >= POOR_SILHOUETTE and dbcv < 0:
        return (
            "the clusters are compact, but no gap in density parts them. They touch, or cut "
            "through a shape that is not round (convex)."
        )
    return None


def _is_shape_underrated(tallies: InternalTallies) -> bool:
    """Whether the rows that the silhouette finds misplaced lie among their own cluster."""
    if not tallies.has("neighbours"):  # the silhouette was estimated
        return False
    found = tallies.per_point("neighbours")
    misplaced = np.flatnonzero(point_silhouettes(found, tallies.partition.sizes) < 0)
    if len(misplaced) < max(_FEWEST_SUSPECTS, _LEAST_SUSPECT_SHARE * len(found.rows)):
        return False
    if callable(tallies.points.metric.function):  # too slow to call unasked
        return False
    width = tallies.points.values_per_row if tallies.points.has_coordinates else 1
    affordable = max(4 * _MOST_SUSPECTS, _MOST_VALUES // (_MOST_SUSPECTS * width))
    suspects = evenly(misplaced, _MOST_SUSPECTS)
    references = evenly(np.arange(len(found.rows)), min(_MOST_REFERENCES, affordable))
    search = NeighbourSearch.of(tallies.points, found.rows[references])
    queries = block_of(tallies.points, found.rows[suspects])
    nearest = search.query(queries, _NEIGHBOURS, skip_copies=True).indices  # copies tell nothing
    at_home = (found.codes[references[nearest]] == found.codes[suspects, None]).all(axis=1)
    return bool(at_home.mean() >= _LEAST_SHARE_AT_HOME)
