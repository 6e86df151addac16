"""The indices of NbClust and clusterCrit that rest on scatter matrices and columns' variances.

W, B and T are the sums of squares and products within clusters, between them, and in all.
"""

import math

import numpy as np

from clustergauge.measures.centroids import in_units, within_squares
from clustergauge.measures.declaration import ALL_EQUAL, Family, Undefined, ratio
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies import scatter
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.scatter import MOST_CELLS, MOST_CLUSTERS, MOST_COLUMNS, Scatter

FAMILY = Family("Centroids: scatter", "internal", accepts=("coordinates",))


def _scatter(t: InternalTallies) -> Scatter:
    if t.points.d > MOST_COLUMNS or t.k * t.points.d > MOST_CELLS:
        raise Undefined(
            f"it takes up to {MOST_COLUMNS:,} columns, and {MOST_CELLS:,} clusters times columns"
        )
    if not t.scatter.total.any():
        raise Undefined(ALL_EQUAL)
    return t.scatter


def _unexplained(t: InternalTallies) -> Floats:
    shares = _scatter(t).unexplained
    if t.partition.effective_rows - t.k < len(shares):
        raise Undefined("there are too few rows for so many columns")
    return shares


def _log_det_ratio(t: InternalTallies) -> float:
    shares = _unexplained(t)
    return float(-np.log(shares).sum()) + 0.0 if shares.all() else math.inf


def _exp(logarithm: float) -> float:
    if math.isfinite(logarithm) and abs(logarithm) > math.log(np.finfo(float).max):
        raise Undefined("its value is beyond the range of a floating-point number")
    return math.exp(logarithm)


def _variance_norms(t: InternalTallies) -> tuple[Floats, float]:
    """The length of each cluster's vector of variances as a share of that of all rows, and that."""
    found = _scatter(t)
    overall = found.total.diagonal() / t.n
    length = float(np.linalg.norm(overall / overall.max()) * overall.max())
    return np.linalg.norm(found.columns / t.moments.sizes[:, None] / length, axis=1), length


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=True,
    needs=("centroids",),
    meaning="sd_scatter, plus the mean over pairs of clusters of the density halfway between their "
    "centroids against that at the denser centroid, as in NbClust; clusterCrit's densities differ. "
    "A pair with no row near either centroid adds 0, so in many columns only the scatter is left.",
    source="Halkidi and Vazirgiannis 2001",
)
def s_dbw(t: InternalTallies) -> float:
    if t.k > MOST_CLUSTERS:
        raise Undefined(f"it takes up to {MOST_CLUSTERS:,} clusters")
    shares, length = _variance_norms(t)
    radius = math.sqrt(shares.sum() * length) / t.k
    halfway = scatter.rows_near_centres(t.points, t.partition, t.moments, radius, t.runner)
    near, pairs = halfway.diagonal(), np.triu_indices(t.k, 1)
    peaks, between = np.maximum.outer(near, near)[pairs], (halfway + halfway.T)[pairs]
    ratios = np.divide(between, peaks, out=np.zeros(len(peaks)), where=peaks > 0)
    return float(shares.mean() + ratios.mean())


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=False,
    needs=("centroids",),
    meaning="The first part of the SD index: the length of a cluster's vector of variances over "
    "that of all rows, averaged over clusters.",
    source="Halkidi, Vazirgiannis and Batistakis 2000",
)
def sd_scatter(t: InternalTallies) -> float:
    return float(_variance_norms(t)[0].mean())


@FAMILY.measure(
    better="lower",
    range="(0, inf]",
    compares_k=False,
    needs=("centroids",),
    meaning="The second part of the SD index: the greatest distance between centroids over the "
    "least, times the sum over centroids of 1 / their total distance to the others.",
    source="Halkidi, Vazirgiannis and Batistakis 2000",
)
def sd_separation(t: InternalTallies) -> float:
    apart = t.centroid_separation
    spread = ratio(float(apart.greatest.max()), float(apart.least.min()), "the centroids coincide")
    return in_units(spread * float((1 / scatter.summed_centroid_distances(t.moments)).sum()), t, -1)


@FAMILY.measure(
    better="lower",
    range="(0, inf]",
    compares_k=False,
    needs=("centroids",),
    meaning="a * sd_scatter + sd_separation, where a is this labelling's own sd_separation: "
    "NbClust's SDindex at the largest k that it tries. To compare several k as NbClust does, add "
    "the two parts yourself, with a from the largest k.",
    source="Halkidi, Vazirgiannis and Batistakis 2000",
)
def sd_index(t: InternalTallies) -> float:
    return sd_separation(t) * (sd_scatter(t) + 1)


@FAMILY.measure(
    better="higher",
    range="(-inf, inf]",
    compares_k=True,
    needs=("centroids",),
    meaning="The cubic clustering criterion: how far the share of variance between clusters "
    "exceeds what k cubes would give in a uniform box. Above 2 or 3 suggests clusters, if they are "
    "round and the columns uncorrelated. It equals NbClust's on centred columns.",
    source="Sarle 1983",
)
def cubic_clustering_criterion(t: InternalTallies) -> float:
    squares, n, k = np.linalg.eigvalsh(_scatter(t).total)[::-1], t.partition.effective_rows, t.k
    if n <= k:
        raise Undefined("a few rows carry nearly all the weight")
    sides = np.sqrt(squares[squares > 1e-12 * squares[0]] / squares[0])

    def in_cubes(n_axes: int) -> Floats:
        return np.asarray(sides / np.exp((np.log(sides[:n_axes]).sum() - math.log(k)) / n_axes))

    n_axes = min(int((in_cubes(len(sides)) >= 1).sum()), k - 1)
    u = in_cubes(n_axes)
    left = (1 / (n + u[:n_axes])).sum() + (u[n_axes:] ** 2 / (n + u[n_axes:])).sum()
    expected = float(left / (u @ u)) * (n - k) ** 2 / n * (1 + 4 / n)  # of 1 - R²
    if expected >= 1:
        raise Undefined("there are too few rows")
    if not (found := within_squares(t) / (within_squares(t) + t.between_squares)):
        return math.inf
    return float(math.log(expected / found) * math.sqrt(n * n_axes / 2) / (1.001 - expected) ** 1.2)


@FAMILY.measure(
    better="higher",
    range="[1, inf]",
    compares_k=False,
    needs=("centroids",),
    meaning="det(T) / det(W), the inverse of Wilks's lambda. No linear change of the columns moves "
    "it, and columns that are constant or follow from others are left out.",
    source="Friedman and Rubin 1967",
)
def det_ratio(t: InternalTallies) -> float:
    return _exp(_log_det_ratio(t))


@FAMILY.measure(
    better="higher",
    range="[0, inf]",
    compares_k=False,
    needs=("centroids",),
    meaning="n log(det_ratio), which NbClust calls Scott.",
    source="Scott and Symons 1971",
)
def log_det_ratio(t: InternalTallies) -> float:
    return t.partition.effective_rows * _log_det_ratio(t)


@FAMILY.measure(
    better="higher",
    range="[0, inf]",
    compares_k=False,
    needs=("centroids",),
    meaning="The trace of inv(W) B, as in clusterCrit. NbClust's Friedman multiplies the two cell "
    "by cell, and so differs.",
    source="Friedman and Rubin 1967",
)
def trace_wib(t: InternalTallies) -> float:
    shares = _unexplained(t)
    return float((1 / shares - 1).sum()) if shares.all() else math.inf


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=True,
    needs=("centroids",),
    meaning="k² det(W), which clusterCrit calls Ksq_DetW. It is about the same for any k on "
    "uniform data.",
    source="Marriott 1971",
)
def marriott(t: InternalTallies) -> float:
    if len(_unexplained(t)) < t.points.d:
        raise Undefined("some columns are constant or follow from others")
    logarithm = float(scatter.log_determinant(t.scatter.within))
    return _exp(logarithm + 2 * math.log(t.k) + 2 * t.points.d * math.log(t.euclidean.unit))


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=False,
    needs=("centroids",),
    meaning="The sum of the variances of the columns of W, which NbClust calls TrCovW.",
    source="Milligan and Cooper 1985",
)
def trace_cov_w(t: InternalTallies) -> float:
    if t.points.d < 2:
        raise Undefined("it needs two columns")
    return in_units(float(_scatter(t).within.var(axis=0, ddof=1).sum()), t, 4)


@FAMILY.measure(
    better="higher",
    range="[-inf, inf]",
    compares_k=False,
    needs=("centroids",),
    meaning="log(bss / wss).",
    source="Hartigan 1975",
)
def log_ss_ratio(t: InternalTallies) -> float:
    share = ratio(t.between_squares, within_squares(t), ALL_EQUAL)
    return math.log(share) if share else -math.inf


@FAMILY.measure(
    better="higher",
    range="[0, 1)",
    compares_k=True,
    needs=("centroids",),
    meaning="The root of the mean share of a column's variance that lies between clusters, over "
    "the root of k, as in clusterCrit. Constant columns are left out.",
    source="Ratkowsky and Lance 1978",
)
def ratkowsky_lance(t: InternalTallies) -> float:
    between, total = _scatter(t).between.diagonal(), t.scatter.total.diagonal()
    return math.sqrt((between[total > 0] / total[total > 0]).mean() / t.k)


@FAMILY.measure(
    better="lower",
    range="(-inf, inf)",
    compares_k=False,
    needs=("centroids",),
    meaning="The sum over rows of the logarithm of their cluster's mean squared distance to its "
    "centroid. It suits round clusters of unequal size.",
    source="Banfield and Raftery 1993",
)
def banfield_raftery(t: InternalTallies) -> float:
    if not t.moments.squares.all():
        raise Undefined("a cluster has no spread")
    return float(
        t.moments.sizes @ (np.log(t.moments.mean_squares) + 2 * math.log(t.euclidean.unit))
    )


@FAMILY.measure(
    better="lower",
    range="(-inf, inf)",
    compares_k=False,
    needs=("centroids",),
    meaning="The sum over rows of the logarithm of the determinant of their cluster's covariance. "
    "It suits clusters that each have a shape of their own.",
    source="Scott and Symons 1971",
)
def scott_symons(t: InternalTallies) -> float:
    d, singular = t.points.d, Undefined("a cluster has too few rows, or is flat in some direction")
    if np.diff(t.partition.group_starts).min() <= d:
        raise singular
    if t.k * d * d > MOST_CELLS:
        raise Undefined(f"it takes up to {MOST_CELLS:,} clusters times columns squared")
    logs = scatter.log_determinants(t.points, t.partition, t.moments, t.runner)
    if not np.isfinite(logs).all():
        raise singular
    return float(t.moments.sizes @ (logs + 2 * d * math.log(t.euclidean.unit)))
