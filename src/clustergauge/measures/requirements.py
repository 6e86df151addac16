"""What each measure requires of the data, so that an undefined one costs no work."""

from collections.abc import Set

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.measures.declaration import Input, Measure
from clustergauge.tallies.concordance import MOST_ROWS
from clustergauge.tallies.contingency import Contingency, pairs_within
from clustergauge.tallies.internal import InternalTallies

_IN_MEMORY = {"similarities", "densities", "nearest_rows"}
_FOR_ANY_K = {"moments", "similarities"}
_NEEDS_WHOLE_ROWS = "it needs weights that are whole numbers"


def obstacle(measure: Measure, tallies: InternalTallies | Contingency) -> str | None:
    """Why the measure is undefined on these tallies, or None if it can be computed."""
    if isinstance(tallies, Contingency):
        return _external_obstacle(measure.needs, tallies)
    if measure.accepts & _inputs(tallies):
        return _internal_obstacle(measure.needs, tallies)
    if tallies.data is None:
        return "it needs the data, X"
    return "it needs coordinates, and precomputed distances have none"


def past_limit(needs: Set[str], partition: Partition) -> str | None:
    if "ordered" in needs and partition.n > MOST_ROWS:
        return (
            f"its exact value sorts all distances, so it is limited to {MOST_ROWS:,} rows, "
            f"and there are {partition.n:,.0f}"
        )
    return None


def _inputs(tallies: InternalTallies) -> set[Input]:
    given: dict[Input, bool] = {
        "points": tallies.data is not None,
        "coordinates": tallies.data is not None and tallies.data.has_coordinates,
        "graph": tallies.graph is not None,
        "documents": tallies.documents is not None,
    }
    return {name for name, present in given.items() if present}


def _internal_obstacle(needs: Set[str], tallies: InternalTallies) -> str | None:
    if tallies.data is not None and tallies.data.is_chunked and needs & _IN_MEMORY:
        return "it needs all rows in memory, and these are read in chunks"
    if tallies.k == 0:
        return "every row is noise"
    if needs <= _FOR_ANY_K:
        return None
    if tallies.k == 1:
        return "there is only one cluster"
    if not pairs_within(tallies.partition.sizes, tallies.partition.self_pairs):
        return "every row is a cluster of its own"
    if needs & {"ordered", "nearest_rows"}:
        return _fractional(tallies.partition.weights)
    return None


def _external_obstacle(needs: Set[str], table: Contingency) -> str | None:
    if table.n == 0:
        return "no row has both a cluster and a class"
    if "pairs" in needs and not table.pairs.total:
        return "it counts pairs, and there are fewer than two rows"
    if "chance" in needs:
        return _NEEDS_WHOLE_ROWS if table.self_pairs is not None else _fractional(table.counts)
    return None


def _fractional(counts: np.ndarray | None) -> str | None:
    if counts is not None and (counts != np.rint(counts)).any():
        return _NEEDS_WHOLE_ROWS
    return None
