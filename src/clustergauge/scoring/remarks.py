"""What a reader needs to know about one labelling's scores, in words."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from clustergauge.errors import counted
from clustergauge.inference.policy import DEFAULT_TOLERANCE
from clustergauge.measures.declaration import Measure, Score
from clustergauge.runtime.arrays import Floats
from clustergauge.scoring.density_remark import density_remarks
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.moments import Radii

# The silhouette's bands are Kaufman and Rousseeuw's (1990). Both scales are rules of thumb.
_SEPARATION = (
    (0.7, "are well separated"),
    (0.5, "are fairly well separated"),
    (0.25, "are only weakly separated"),
    (-np.inf, "touch, overlap or are not round"),
)
_AGREEMENT = (
    (1.0, "match the true classes exactly"),
    (0.9, "agree closely with the true classes"),
    (0.65, "agree fairly well with the true classes"),
    (0.3, "agree in part with the true classes"),
    (0.05, "agree little with the true classes"),
    (-np.inf, "agree with the true classes hardly better than chance"),
)
# Of the distances to a centroid. Normal clusters have 3 at most.
_OUTLIERS_KURTOSIS = 200
_TREATMENTS = {
    "drop": "leave them out",
    "cluster": "keep them as one group",
    "singletons": "make each a cluster of its own",
}


def verdict(scores: Mapping[str, Score], n: float, k: int, coverage: float) -> str:
    noise = f", with {1 - coverage:.1%} of the rows as noise" if coverage < 1 else ""
    findings = [
        f"{next(text for least, text in bands if scores[name].value >= least)} "
        f"({title} {scores[name].value:.2f})"
        for name, title, bands in (
            ("silhouette", "silhouette", _SEPARATION),
            ("adjusted_rand", "adjusted Rand", _AGREEMENT),
        )
        if name in scores and scores[name].defined
    ]
    rows = counted(round(n), "row") if n % 1 == 0 and n >= k else f"Rows of total weight {n:,.6g}"
    opening = f"{rows} in {counted(k, 'cluster')}{noise}."
    return f"{opening} The clusters {' and '.join(findings)}." if findings else opening


def remarks(scored: Scored, measures: Sequence[Measure]) -> Iterator[str]:
    given, internal = scored.partition, scored.internal
    computed = [measure for measure in measures if scored.scores[measure.name].defined]
    needs = {need for measure in computed for need in measure.needs}
    if given.noise is not None:
        yield _noise_remark(scored, {measure.kind for measure in measures})
    if scored.estimates.n_sampled:
        yield _estimate_remark(scored)
        if _has_far_outliers(internal.radii, internal.partition.sizes):
            yield (
                "A few rows lie very far from the rest of their cluster. A sample tends to miss "
                "them, so the intervals may be too narrow, above all for sums of distances."
            )
    if "neighbours" in needs and scored.options.internal_noise != "singletons":
        alone = int(np.count_nonzero(internal.partition.is_single_row))
        if alone:
            yield f"{counted(alone, 'row')} alone in a cluster: such a row's silhouette is 0."
    if internal.data is not None and not internal.data.is_chunked:
        yield from density_remarks(scored)
    on_centroids = [m.name for m in computed if m.needs & {"moments", "centroids"}]
    if on_centroids and internal.points.metric.name not in ("euclidean", "sqeuclidean"):
        yield (
            f"Measures built on centroids ({', '.join(on_centroids)}) use Euclidean distance, "
            f"not {internal.points.metric.name}."
        )
    if (sigma := median_sigma(scored, measures)) is not None:
        yield f"Affinities are Gaussian, with the median distance, {sigma:.6g}, as sigma."
    if "affinities" in needs and internal.graph is not None and internal.graph.diagonal().any():
        yield "Cut and modularity ignore the graph's edges from a row to itself."


def median_sigma(scored: Scored, measures: Sequence[Measure]) -> float | None:
    """The width of the Gaussian affinity, where it was used and taken from the data."""
    internal = scored.internal
    used = any("affinities" in m.needs and scored.scores[m.name].defined for m in measures)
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


def _has_far_outliers(radii: Radii, sizes: Floats) -> bool:
    return bool((sizes * radii.fourth_powers > _OUTLIERS_KURTOSIS * radii.squares**2).any())


def _noise_remark(scored: Scored, kinds: set[str]) -> str:
    given, options = scored.partition, scored.options
    policies = {"internal": options.internal_noise, "external": options.external_noise}
    treatments = [
        f"{kind} measures {_TREATMENTS[p]}" for kind, p in policies.items() if kind in kinds
    ]
    size = given.noise_size
    rows = (
        f"Rows of weight {size:,.6g} are"
        if size % 1
        else counted(round(size), "row is", "rows are")
    )
    return (
        f"{rows} noise (label "
        f"{given.names[given.noise]}), so coverage is {given.coverage:.1%}: "
        f"{', and '.join(treatments)}."
    )
