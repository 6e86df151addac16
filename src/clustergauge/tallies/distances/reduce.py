"""The kernel that folds a tile of distances into sums and extremes."""

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.tallies.distances import lanes

_WIDTH = lanes.WIDTH
_SOURCES_AT_ONCE = 4

# The runs' starts and the weights, of sources and of queries; then the fields of `BlockSums`.
Totals = tuple[Ints, Floats, Ints, Floats, Floats, Floats, Floats, Floats]


@kernel
def add_tile(tile: Floats, start: int, into: Totals) -> None:
    """`dense.py` compiles this in, so after an edit delete this folder's `__pycache__`."""
    source_starts, source_weights, query_starts, query_weights = into[:4]
    sums, least, greatest, mirrored = into[4:]
    count, width = tile.shape
    extremes = len(least) > 0
    weights = np.empty(_SOURCES_AT_ONCE)
    run = row = 0
    while row < count:
        # Up to four sources of one run. The last stands in for any missing, with no weight.
        while source_starts[run + 1] <= start + row:
            run += 1
        taken = source_starts[run + 1] - start - row
        taken = taken if taken < count - row else count - row
        taken = taken if taken < _SOURCES_AT_ONCE else _SOURCES_AT_ONCE
        for place in range(_SOURCES_AT_ONCE):
            weights[place] = source_weights[start + row + place] if place < taken else 0.0
        at0 = row * width
        at1 = at0 + width * (taken > 1)
        at2 = at1 + width * (taken > 2)
        at3 = at2 + width * (taken > 3)
        for query_run in range(len(query_starts) - 1):
            first, stop = query_starts[query_run], query_starts[query_run + 1]
            rest = stop - (stop - first) % _WIDTH
            m0 = m1 = m2 = m3 = lanes.zeros()
            for query in range(first, rest, _WIDTH):
                d0, d1 = lanes.load(tile, at0 + query), lanes.load(tile, at1 + query)
                d2, d3 = lanes.load(tile, at2 + query), lanes.load(tile, at3 + query)
                at = run * width + query
                s = lanes.add_product(lanes.load(sums, at), d0, lanes.repeat(weights, 0))
                s = lanes.add_product(s, d1, lanes.repeat(weights, 1))
                s = lanes.add_product(s, d2, lanes.repeat(weights, 2))
                lanes.store(sums, at, lanes.add_product(s, d3, lanes.repeat(weights, 3)))
                if extremes:
                    low = lanes.smaller(lanes.smaller(d0, d1), lanes.smaller(d2, d3))
                    high = lanes.larger(lanes.larger(d0, d1), lanes.larger(d2, d3))
                    lanes.store(least, at, lanes.smaller(low, lanes.load(least, at)))
                    lanes.store(greatest, at, lanes.larger(high, lanes.load(greatest, at)))
                w = lanes.load(query_weights, query)
                m0, m1 = lanes.add_product(m0, d0, w), lanes.add_product(m1, d1, w)
                m2, m3 = lanes.add_product(m2, d2, w), lanes.add_product(m3, d3, w)
            totals = lanes.total(m0), lanes.total(m1), lanes.total(m2), lanes.total(m3)
            for place in range(taken):
                total = totals[place]
                for query in range(rest, stop):
                    value = tile[row + place, query]
                    total += query_weights[query] * value
                    sums[run, query] += weights[place] * value
                    if extremes and value < least[run, query]:
                        least[run, query] = value
                    if extremes and value > greatest[run, query]:
                        greatest[run, query] = value
                if len(mirrored):
                    mirrored[start + row + place, query_run] = total
        row += taken
