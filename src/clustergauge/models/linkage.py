"""Average and complete linkage under any distance, built once by SciPy and cut at every k."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.errors import InputError
from clustergauge.models.dissimilarity import (
    distances_between,
    exemplar_model,
    nearest_of,
    sampled_rows,
    spans,
)
from clustergauge.models.family import Clustering, Family, View
from clustergauge.models.model import Model
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.progress import Progress
from clustergauge.tallies.spanning import components

LINKAGES = ("average", "complete")
# The distances among these rows take 400 MB, and SciPy works on a copy.
MOST_LINKED_ROWS = 10_000
# Past this, the sample would miss the small clusters for which a linkage is chosen.
MAX_ROWS = 100_000


@dataclass(frozen=True, kw_only=True)
class Linkage(Family):
    """The method `name`. A new row joins the cluster of the nearest row."""

    name: str = "average"

    takes = "distances"

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        data, notes = view.data, []
        if data.n > MAX_ROWS or max(ks) > MOST_LINKED_ROWS:
            raise InputError(
                f"{self.name} takes up to {MAX_ROWS:,} rows and {MOST_LINKED_ROWS:,} clusters, as "
                f"it holds all their distances, and here are {data.n:,} rows with k up to "
                f"{max(ks):,}. Use kmedoids or kmeans, or a sample of the rows."
            )
        linked = sampled_rows(data.n, MOST_LINKED_ROWS, self.random_state)
        cut = partial(_cuts, self.name, linked)
        if self.runner.remote:  # one tree serves every k, so it is one task
            (cuts,) = self._fit_each(cut, data, [ks], "Linkage")
        else:
            cuts = cut(data, ks)
        if len(linked) < data.n:
            nearest = nearest_of(data, linked)
            nearest[linked] = np.arange(len(linked))
            cuts = {k: codes[nearest] for k, codes in cuts.items()}
            notes.append(
                f"{self.name} linked a random sample of {len(linked):,} rows. Each other row "
                "joined the nearest of those."
            )
        return {k: replace(self._clustering(view, codes), notes=notes) for k, codes in cuts.items()}

    def model_of(self, view: View, codes: Ints) -> Model:
        return _nearest_linked_row(view, self.random_state, codes)


def _nearest_linked_row(view: View, random_state: int, codes: Ints) -> Model:
    """The models of one sweep share their search, so that new rows are compared only once."""
    linked, key = sampled_rows(view.data.n, MOST_LINKED_ROWS, random_state), (Linkage, random_state)
    if key not in view.fits:
        view.fits[key] = exemplar_model(view.data, linked, codes[linked])
    model: Model = replace(view.fits[key], codes=codes[linked])
    return model


def _cuts(method: str, linked: Ints, data: Dataset, ks: Sequence[int]) -> dict[int, Ints]:
    from scipy.cluster.hierarchy import linkage

    if (n := len(linked)) == 1:
        return {k: np.zeros(1, np.int32) for k in ks}
    distances = condensed(partial(distances_between, data), linked)
    children = linkage(distances, method)[:, :2].astype(np.int64).ravel()
    edges = np.stack([children, np.repeat(np.arange(n, 2 * n - 1), 2)])
    return {k: components(edges[:, : 2 * max(n - k, 0)], 2 * n - 1)[:n] for k in ks}


def condensed(between: Callable[[Ints, Ints], Floats], rows: Ints) -> Floats:
    """Each row's distances to the rows after it, end to end."""
    n, filled = len(rows), 0
    distances = np.empty(n * (n - 1) // 2)
    with Progress("Distances", len(distances)) as progress:
        for span in spans(n, n):
            block = between(rows[span], rows[span.start :])
            later = block[~np.tri(*block.shape, dtype=np.bool_)]
            distances[filled : filled + len(later)] = later
            filled += len(later)
            progress.advance(len(later))
    return distances
