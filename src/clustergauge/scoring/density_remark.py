"""Says when the silhouette, which favours round clusters, and the density view disagree."""

from collections.abc import Iterator

import numpy as np

from clustergauge.measures.silhouettes import point_silhouettes
from clustergauge.runtime.arrays import Ints
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.distances.metric import block_of
from clustergauge.tallies.internal import InternalTallies

# The verdict calls a silhouette below the first weak, and one below the second poor.
_FAIR_SILHOUETTE, _POOR_SILHOUETTE = 0.5, 0.25
_WIDE_DISAGREEMENT = 0.2

# The look at neighbours takes a millisecond or two, whatever the size of the data.
_MOST_SUSPECTS, _MOST_REFERENCES = 100, 2000
_MOST_VALUES = 1 << 24
_FEWEST_SUSPECTS = 10
_LEAST_SUSPECT_SHARE = 0.04
_NEIGHBOURS = 3
_LEAST_LOYALTY = 0.9


def density_remarks(scored: Scored) -> Iterator[str]:
    silhouette, dbcv = scored.scores.get("silhouette"), scored.scores.get("dbcv")
    if silhouette is None or not silhouette.defined:
        return
    if scored.partition.noise is not None and scored.options.internal_noise != "drop":
        return  # noise scored as clusters lowers the silhouette, whatever their shape
    if dbcv is not None and dbcv.defined:
        # DBCV counts noise as 0, and the silhouette leaves it out, which is no disagreement.
        on_same_rows = dbcv.value * (1 + scored.internal.n_noise / scored.internal.n)
        if finding := _disagreement(silhouette.value, on_same_rows):
            yield (
                f"The silhouette ({silhouette.value:.2f}) and the density view (dbcv "
                f"{dbcv.value:.2f}) disagree: {finding}"
            )
    elif dbcv is None and silhouette.value < _FAIR_SILHOUETTE and _wrap_around(scored.internal):
        yield (
            "The silhouette and the density view disagree: many rows with a negative silhouette "
            "have all their nearest neighbours in their own cluster. The silhouette favours round "
            "(convex) clusters and underrates rings, curves and unequal spreads; the measure dbcv "
            "judges by density."
        )


def _disagreement(silhouette: float, dbcv: float) -> str | None:
    if silhouette < _FAIR_SILHOUETTE and dbcv > max(silhouette, 0) + _WIDE_DISAGREEMENT:
        return (
            "gaps part these clusters, but they are not round. The silhouette favours round "
            "(convex) clusters, so it underrates them."
        )
    if silhouette >= _POOR_SILHOUETTE and dbcv < 0:
        return (
            "the clusters are compact, but no gap in density parts them. They touch, or cut "
            "through a shape that is not round (convex)."
        )
    return None


def _wrap_around(t: InternalTallies) -> bool:
    """Whether the rows that the silhouette finds misplaced lie among their own cluster."""
    if not t.has("neighbours"):  # the silhouette was estimated
        return False
    found = t.per_point("neighbours")
    misplaced = np.flatnonzero(point_silhouettes(found, t.partition.sizes) < 0)
    if len(misplaced) < max(_FEWEST_SUSPECTS, _LEAST_SUSPECT_SHARE * len(found.rows)):
        return False
    if callable(t.points.metric.function):  # too slow to call unasked
        return False
    width = t.points.values_per_row if t.points.has_coordinates else 1
    affordable = max(4 * _MOST_SUSPECTS, _MOST_VALUES // (_MOST_SUSPECTS * width))
    suspects = _evenly(misplaced, _MOST_SUSPECTS)
    references = _evenly(np.arange(len(found.rows)), min(_MOST_REFERENCES, affordable))
    blocks = (block_of(t.points, found.rows[places]) for places in (suspects, references))
    distances = t.distance.matrix(*blocks)
    distances[distances <= t.distance.resolution] = np.inf  # a row's copies tell nothing
    nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    loyal = (found.codes[references[nearest]] == found.codes[suspects, None]).all(axis=1)
    return bool(loyal.mean() >= _LEAST_LOYALTY)


def _evenly(places: Ints, most: int) -> Ints:
    return places[:: -(-len(places) // most)]
