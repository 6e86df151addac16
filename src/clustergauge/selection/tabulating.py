"""From clusterings to the plain numbers of the ranker's table."""

from collections.abc import Mapping, Sequence

import numpy as np

from clustergauge.errors import Notes
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.pair_counting import beyond_chance
from clustergauge.models.family import Clustering, View
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.threads import Runner
from clustergauge.scoring.options import ScoringOptions
from clustergauge.selection import sweeps
from clustergauge.selection.features import Geometry, features_of
from clustergauge.tallies.agreement import pairs_together

# A sample is in random order, so its first rows are a sample too.
_SILHOUETTE_ROWS, _AGREEMENT_ROWS = 800, 1500
# A clustering only sets outliers aside if one cluster has the first share of the rows, or the
# second share of its clusters is tiny.
_NEARLY_ALL, _MANY_TINY, _TINY = 0.95, 0.35, 5


def is_of_outliers(clustering: Clustering) -> bool:
    sizes = clustering.partition.sizes
    tiny = max(_TINY, sizes.sum() / 10 / max(10, len(sizes)))
    return bool(sizes.max() >= _NEARLY_ALL * sizes.sum() or (sizes < tiny).mean() >= _MANY_TINY)


def agreement_between(clusterings: Sequence[Clustering], threads: Runner) -> Floats:
    """The adjusted Rand index of every two."""
    codes = [one.partition.codes[:_AGREEMENT_ROWS] for one in clusterings]
    together, n = pairs_together(codes, threads), len(codes[0])
    own = np.diag(together)
    beyond, most = beyond_chance(together, own[:, None], own, n * (n - 1) / 2)
    return np.asarray(np.divide(beyond, most, out=np.ones_like(most), where=most > 0))


def features_of_pool(
    view_of: Mapping[Clustering, View], agreement: Floats, threads: Runner
) -> dict[str, Floats]:
    """`view_of` has the pool, in order, each with the view that it is judged in."""
    pool, measured = list(view_of), dict[Clustering, dict[str, float]]()
    for view in dict.fromkeys(view_of.values()):
        measured |= _measured([one for one in pool if view_of[one] is view], view, threads)
    return features_of(
        [measured[one] for one in pool],
        agreement[: len(pool), : len(pool)],
        np.array([view.name for view in view_of.values()]),
        np.array([one.algorithm for one in pool]),
        np.array([one.family.follows_density for one in pool]),
        _classes_borne_out(pool),
    )


def _classes_borne_out(pool: Sequence[Clustering]) -> int | None:
    """The k of the lowest BIC, unless it is the largest that was tried."""
    fits = [one for one in pool if one.algorithm == "latent_class"]
    best = min(fits, key=lambda one: one.bic or 0.0, default=None)
    return best.k if best is not None and any(one.k > best.k for one in fits) else None


def _measured(
    clusterings: Sequence[Clustering], view: View, threads: Runner
) -> dict[Clustering, dict[str, float]]:
    """Families often agree exactly, and a partition is measured only once."""
    shapes = {one: _shape(one) for one in clusterings}
    unlike = {shape: one.partition for one, shape in shapes.items()}
    codes = [partition.codes for partition in unlike.values()]
    each = threads.map(Geometry(view).measure, codes, "Weighing the evidence")
    measured = dict(zip(unlike, each, strict=True))
    first = np.arange(min(view.data.n, _SILHOUETTE_ROWS))
    scores = sweeps.ranking_scores(
        view.data.take(first),
        {shape: partition.take(first) for shape, partition in unlike.items()},
        [find_measure("silhouette")],
        ScoringOptions(threads),
        Notes(),
    )
    return {
        one: measured[shape] | {"silhouette": max(sweeps.merit(scores[shape]), -1.0)}
        for one, shape in shapes.items()
    }


def _shape(clustering: Clustering) -> bytes:
    """Equal for partitions that differ only in how their clusters are numbered."""
    codes = clustering.partition.codes
    firsts = np.full(clustering.partition.k, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts[codes].astype(np.int32).tobytes()
