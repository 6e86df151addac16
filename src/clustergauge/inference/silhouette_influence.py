"""Each row's influence on the silhouette, for many labellings in two shared passes.

A row counts twice: by its own silhouette, and as a reference in the mean distances of others.
The spread of the rows' silhouettes alone misses the second part, and misjudges the interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import LEFT_OUT, NoisePolicy, Partition
from clustergauge.inference.influence import Influence, Subsample
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.internal import InternalTallies, gather_point_distances
from clustergauge.tallies.pairs import point_silhouettes
from clustergauge.tallies.reference_effects import Slopes, weighted_distances

MOST_ROWS = 20_000

# A row's effect as a reference is a mean over the rows that it serves, so some can stand for all.
_MOST_SOURCES = 4_000


def silhouette_influences(
    dataset: Dataset,
    names: Sequence[Any],
    noise: NoisePolicy | None,
    runner: Runner,
    seed: int,
    *,
    macro: bool,
) -> dict[Any, Influence]:
    """With no noise policy chosen, that of the plain silhouette counts a noise row as 0."""
    rng = np.random.default_rng(seed)
    sample = Subsample.of(dataset, MOST_ROWS, rng)
    points, rows = sample.dataset.points, np.flatnonzero(sample.counts)
    assert points is not None
    given = {name: sample.partition(name, sample.counts) for name in names}
    clustered = {name: one.with_noise(noise or "drop") for name, one in given.items()}
    tallies = {
        name: InternalTallies(points, partition, runner)
        for name, partition in clustered.items()
        if partition.k > 1
    }
    counts = sample.counts[rows]
    lacking = dict.fromkeys(names, Influence(np.full(len(rows), np.nan), counts))
    if not tallies:
        return lacking
    gather_point_distances(list(tallies.values()), {"neighbours"})
    with_noise = noise is None and not macro
    terms = [
        _Terms.of(one, given[name] if with_noise else one.partition, rows, macro)
        for name, one in tallies.items()
    ]
    sources = np.sort(rng.permutation(len(rows))[:_MOST_SOURCES])
    served = np.zeros(len(rows))
    served[sources] = len(rows) / len(sources)
    lines = zip(*(one.slopes(sources, (served * counts)[sources]) for one in terms), strict=True)
    codes = np.stack([one.codes for one in terms])
    slopes = Slopes(*map(np.stack, lines))
    sums = weighted_distances(points, rows[sources], slopes, rows, codes, runner)
    return lacking | {
        name: Influence(one.direct + line - one.baseline(served, counts), counts, sample.share)
        for name, one, line in zip(tallies, terms, sums, strict=True)
    }


@dataclass(frozen=True, eq=False)
class _Terms:
    """One entry per row of the sample. `direct` is the effect of its own silhouette. Another row
    of its own cluster at distance d moves the score by `own_slope` · (d - `own_mean`)."""

    k: int
    codes: Ints
    direct: Floats
    own_mean: Floats
    own_slope: Floats
    neighbour: Ints
    neighbour_mean: Floats
    neighbour_slope: Floats

    @classmethod
    def of(cls, tallies: InternalTallies, counted: Partition, rows: Ints, macro: bool) -> "_Terms":
        """`counted` holds the rows over which the silhouettes are averaged."""
        found, sizes = tallies.per_point("neighbours"), tallies.partition.sizes
        values, own_sizes = point_silhouettes(found, sizes), sizes[found.codes]
        places = np.searchsorted(rows, found.rows)

        def for_all_rows(column: AnyArray, blank: int = 0) -> AnyArray:
            full = np.full(len(rows), blank, dtype=column.dtype)
            full[places] = column
            return full

        if macro:
            shares = 1 / (tallies.k * own_sizes)
            means = found.per_cluster(values, tallies.k) / sizes
            direct = for_all_rows(shares * (values - means[found.codes]))
        else:
            shares = np.full(len(values), 1 / counted.n)
            mean = found.weights @ values / counted.n
            direct = (for_all_rows(values) - mean * (counted.codes[rows] != LEFT_OUT)) / counted.n
        others = np.maximum(own_sizes - 1, 1)
        a, b = found.own_sum / others, found.neighbour_mean
        larger = np.where((own_sizes > 1) & (a + b > 0), np.maximum(a, b), np.inf)
        # The derivatives of (b - a) / max(a, b) are -b / max² and a / max².
        shares = shares / larger
        return cls(
            k=tallies.k,
            codes=tallies.partition.codes[rows],
            direct=direct,
            own_mean=for_all_rows(a),
            own_slope=for_all_rows(-shares * (b / larger) / others),
            neighbour=for_all_rows(found.neighbour.astype(np.int32), LEFT_OUT),
            neighbour_mean=for_all_rows(b),
            neighbour_slope=for_all_rows(shares * (a / larger) / sizes[found.neighbour]),
        )

    def slopes(self, sources: Ints, weights: Floats) -> Slopes:
        inward, outward = self.own_slope[sources], self.neighbour_slope[sources]
        own, neighbour = self.codes[sources], self.neighbour[sources]
        return Slopes(own, inward * weights, neighbour, outward * weights)

    def baseline(self, served: Floats, counts: Floats) -> Floats:
        """The sum of slope times mean over the sources. No row is its own reference."""
        inward = served * self.own_slope * self.own_mean
        outward = served * self.neighbour_slope * self.neighbour_mean
        totals = np.bincount(self.codes + 1, counts * inward, self.k + 1)
        totals += np.bincount(self.neighbour + 1, counts * outward, self.k + 1)
        result: Floats = totals[self.codes + 1] - inward
        return result
