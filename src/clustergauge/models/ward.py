"""Ward's linkage, built once and cut at every k.

SciPy's version holds all distances. Working from centroids needs memory for the rows only.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.errors import InputError
from clustergauge.models.family import Clustering, Family, View, dense_rows
from clustergauge.models.model import Model, centroid_model, cluster_means
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import vector_kernel
from clustergauge.runtime.progress import Progress
from clustergauge.tallies.spanning import components

MAX_ROWS = 100_000
_WORK_PER_CALL = 10**8  # keeps Ctrl-C answered


@dataclass(frozen=True, kw_only=True)
class Ward(Family):
    """A new row joins the nearest centroid."""

    name: str = "ward"

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        rows = dense_rows(view.rows, self.name)
        if len(rows) > MAX_ROWS:
            raise InputError(
                f"ward takes up to {MAX_ROWS:,} rows, as its time grows with their square, and the "
                f"data has {len(rows):,}. Use kmeans, or a sample of the rows."
            )
        if self.runner.remote:  # one tree serves every k, so it is one task
            (cuts,) = self._fit_each(ward_cuts, rows, [ks], "Ward's linkage")
        else:
            cuts = ward_cuts(rows, ks)
        return {k: self._clustering(view, codes) for k, codes in cuts.items()}

    def model_of(self, view: View, codes: Ints) -> Model:
        return centroid_model(view.data.vectors, codes)


def ward_cuts(rows: Floats, ks: Sequence[int]) -> dict[int, Ints]:
    pairs, n = merges(rows)[0], len(rows)
    return {k: components(pairs[: n - k].T, n) for k in ks}


def ward_centres(rows: Floats, ks: Sequence[int]) -> list[Floats]:
    """For each k, the means of Ward's clusters, from which other methods start."""
    within = [min(k, len(rows)) for k in ks]
    cuts = ward_cuts(rows, within)
    return [cluster_means(rows, cuts[k]) for k in within]


def merges(rows: Floats) -> tuple[Ints, Floats]:
    """A row from each of the two clusters of every merge, and what it adds to the sum of squares,
    cheapest merge first."""
    n = len(rows)
    centroids = np.ascontiguousarray(rows - rows.mean(axis=0, dtype=float))
    sizes, costs = np.ones(n), np.empty(n - 1)
    members, chain = np.arange(n, dtype=np.int64), np.empty(n, np.int64)
    pairs = np.empty((n - 1, 2), np.int64)
    step, depth = max(1, _WORK_PER_CALL // rows.size), 0
    with Progress("Ward's linkage", n - 1) as progress:
        for start in range(0, n - 1, step):
            stop = min(start + step, n - 1)
            depth = _merge(centroids, sizes, members, chain, depth, start, stop, pairs, costs)
            progress.advance(stop - start)
    order = np.argsort(costs, kind="stable")
    return pairs[order], costs[order]


@vector_kernel
def _merge(
    centroids: Floats,
    sizes: Floats,
    members: Ints,
    chain: Ints,
    depth: int,
    start: int,
    stop: int,
    pairs: Ints,
    costs: Floats,
) -> int:
    """Follow nearest neighbours until two clusters are each other's, and merge those.

    The clusters left fill the first rows of `centroids`. Returns the chain's new depth.
    """
    n, width = centroids.shape
    for merge in range(start, stop):
        left = n - merge
        if depth == 0:
            chain[0], depth = 0, 1
        while True:
            tip = chain[depth - 1]
            before = chain[depth - 2] if depth > 1 else -1
            nearest, least = -1, np.inf
            for other in range(left):
                squared = 0.0
                for j in range(width):
                    squared += (centroids[tip, j] - centroids[other, j]) ** 2
                cost = squared * (sizes[tip] * sizes[other] / (sizes[tip] + sizes[other]))
                # Ties go to the cluster before, or the chain could run in a circle.
                if other != tip and (cost < least or (cost == least and other == before)):
                    nearest, least = other, cost
            on_chain = False
            for link in range(depth - 1):
                on_chain |= chain[link] == nearest
            if on_chain:  # further back than `before` only by rounding
                break
            chain[depth] = nearest
            depth += 1
        depth -= 2
        kept = tip if tip < before else before
        freed, last = tip + before - kept, left - 1
        pairs[merge, 0], pairs[merge, 1], costs[merge] = members[kept], members[freed], least
        share = sizes[freed] / (sizes[kept] + sizes[freed])
        for j in range(width):
            centroids[kept, j] += share * (centroids[freed, j] - centroids[kept, j])
            centroids[freed, j] = centroids[last, j]
        sizes[kept] += sizes[freed]
        sizes[freed], members[freed] = sizes[last], members[last]
        for link in range(depth):
            if chain[link] == last:
                chain[link] = freed
    return depth
