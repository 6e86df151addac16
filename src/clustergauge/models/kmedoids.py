"""k-medoids under any distance, by the eager swaps of Schubert and Rousseeuw's FasterPAM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustergauge.errors import InputError
from clustergauge.models.dissimilarity import (
    distances_between,
    exemplar_model,
    nearest_of,
    sampled_rows,
)
from clustergauge.models.family import Clustering, Family, View
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel

# The distances among these rows take 200 MB.
MOST_SEARCHED_ROWS = 5000
MAX_K = 1000

# Starts times pairs of rows, for each k. With many rows, the starts end up much alike.
_WORK_ON_STARTS = 20_000_000
# A swap must gain more than this share of the cost, or rounding could keep it going.
_LEAST_GAIN = 1e-12


@dataclass(frozen=True, kw_only=True)
class KMedoids(Family):
    """The rows that leave the least sum of distances to the nearest of them, from up to `n_trials`
    starts. A new row joins the nearest medoid."""

    name: str = "kmedoids"
    n_trials: int = 10

    takes = "distances"

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        if max(ks) > MAX_K:
            raise InputError(
                f"kmedoids makes up to {MAX_K:,} clusters, as it seeks their medoids among "
                f"{MOST_SEARCHED_ROWS:,} rows at most, and k goes up to {max(ks):,}. Narrow the "
                "range, or use kmeans or average."
            )
        data, notes = view.data, []
        rows = sampled_rows(data.n, MOST_SEARCHED_ROWS, self.random_state)
        if len(rows) < data.n:
            notes.append(
                f"kmedoids chose its medoids in a random sample of {len(rows):,} rows. Every row "
                "then joined the nearest."
            )
        n_trials = max(1, min(self.n_trials, _WORK_ON_STARTS // len(rows) ** 2))
        fit = partial(_best_of_trials, n_trials, self.random_state)
        fits = self._fit_each(fit, distances_between(data, rows, rows), ks, "k-medoids")
        found = {}
        for k, medoids in zip(ks, fits, strict=True):
            used, codes = np.unique(nearest_of(data, rows[medoids]), return_inverse=True)
            model = exemplar_model(data, rows[medoids[used]], np.arange(len(used)))
            found[k] = replace(self._clustering(view, codes, model), notes=notes)
        return found


def _best_of_trials(n_trials: int, seed: int, distances: Floats, k: int) -> Ints:
    rng = np.random.default_rng([seed, k])
    starts = [_kmedoids_plusplus(distances, k, rng) for _ in range(n_trials)]
    if len(starts[0]) == 1:
        return np.array([distances.sum(axis=1).argmin()])
    costs = [_swap(distances, medoids, rng.permutation(len(distances))) for medoids in starts]
    return np.sort(starts[int(np.argmin(costs))])


def _kmedoids_plusplus(distances: Floats, k: int, rng: np.random.Generator) -> Ints:
    """Up to k different rows, each drawn by its distance from those before."""
    chosen = [int(rng.integers(len(distances)))]
    nearest = distances[chosen[0]]
    while len(chosen) < k and (total := nearest.sum()) > 0:
        chosen.append(int(rng.choice(len(nearest), p=nearest / total)))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return np.array(chosen, np.int64)


@kernel
def _swap(distances: Floats, medoids: Ints, order: Ints) -> float:
    """Try each row in turn in place of its best medoid, until none helps. Returns the cost.

    A row's two nearest medoids tell what it would pay whichever one left, so one pass over the
    rows prices a newcomer against all medoids.
    """
    n, k = len(distances), len(medoids)
    ranks, least = np.zeros((2, n), np.int64), np.empty((2, n))
    for row in range(n):
        _rank_medoids(distances, medoids, row, ranks, least)
    cost, losses, turn, idle = least[0].sum(), np.empty(k), 0, 0
    while idle < n:
        newcomer = order[turn % n]
        turn, idle, gain = turn + 1, idle + 1, 0.0
        offered = distances[newcomer]
        losses[:] = 0
        for row in range(n):
            gain += max(least[0, row] - offered[row], 0.0)
            losses[ranks[0, row]] += max(min(offered[row], least[1, row]) - least[0, row], 0.0)
        leaving = losses.argmin()
        if gain - losses[leaving] > _LEAST_GAIN * cost:
            medoids[leaving], idle = newcomer, 0
            for row in range(n):
                lost_one = ranks[0, row] == leaving or ranks[1, row] == leaving
                if lost_one or offered[row] < least[1, row]:
                    _rank_medoids(distances, medoids, row, ranks, least)
            cost = least[0].sum()
    return float(cost)


@kernel
def _rank_medoids(distances: Floats, medoids: Ints, row: int, ranks: Ints, least: Floats) -> None:
    """Record the places of the row's two nearest medoids, and its distances to them."""
    least[0, row] = least[1, row] = np.inf
    for place in range(len(medoids)):
        distance = distances[medoids[place], row]
        if distance < least[0, row]:
            ranks[1, row], least[1, row] = ranks[0, row], least[0, row]
            ranks[0, row], least[0, row] = place, distance
        elif distance < least[1, row]:
            ranks[1, row], least[1, row] = place, distance
