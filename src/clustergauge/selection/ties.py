"""Whether two clusterings' silhouettes are too close to call, by the intervals of `compare`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from clustergauge.data.dataset import Dataset
from clustergauge.data.metrics import Metric
from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.inference.influence import NoInterval
from clustergauge.inference.paired import PairedIntervals
from clustergauge.measures.catalog import find_measure
from clustergauge.models.dissimilarity import distances_between, sampled_rows
from clustergauge.models.family import Clustering
from clustergauge.scoring.panel import ranking_scores
from clustergauge.selection.options import SearchOptions

# The interval's width is found on this many rows, and then narrowed to suit all.
_MOST_ROWS = 4000


def tied_with(
    best: Clustering,
    leads: Mapping[Clustering, float],
    partitions: Mapping[Clustering, Partition],
    data: Dataset,
    options: SearchOptions,
) -> list[Clustering]:
    """The rivals in `leads`, which has the lead of `best` over each, that it does not surely beat.

    The `partitions` are of `data`.
    """
    rows = sampled_rows(data.n, _MOST_ROWS, options.random_state)
    if data.documents is None:
        points = data.vectors.take(rows)
    else:  # a graph has no vectors
        points = Rows(distances_between(data, rows, rows), Metric("precomputed"))
    labelings = {one: partitions[one].take(rows) for one in (best, *leads)}
    sample = Dataset(len(rows), points=points, labelings=labelings)
    silhouette, scoring = find_measure("silhouette"), options.scoring
    exactly = replace(scoring, runner=options.threads, exact=True, tolerance=None)
    statistic = partial(ranking_scores, options=exactly)
    intervals = PairedIntervals(
        sample, [silhouette], statistic, scoring.noise, options.threads, options.random_state
    )
    narrowing = math.sqrt(len(rows) / data.n)

    def is_tied(rival: Clustering) -> bool:
        try:
            error = intervals.error(best, rival, silhouette, list(leads))
        except NoInterval:
            return leads[rival] == 0
        if narrowing < 1 and error.low == error.high:  # they differ in no sampled row
            return True
        # A silhouette that was itself estimated may be off by the tolerance.
        return leads[rival] <= math.hypot(narrowing * error.low, scoring.tolerance or 0)

    return [rival for rival in leads if is_tied(rival)]
