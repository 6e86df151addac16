"""One trial of CLUTO's optimiser: seed the clusters, then move rows one at a time.

Numba's cache does not see edits to other files, so the terms of I1, I2 and E1 are written
here a second time, beside `measures.cluto`. A test holds the two together.
"""

import math

import numpy as np

from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.jit import kernel, vector_kernel

NO_TERM, I1_TERM, I2_TERM = 0, 1, 2

# Each criterion is a sum of internal terms, a sum of E1's terms, or the first over the second.
TERMS = {
    "i1": (I1_TERM, False),
    "i2": (I2_TERM, False),
    "e1": (NO_TERM, True),
    "h1": (I1_TERM, True),
    "h2": (I2_TERM, True),
}

# Rows of the `sums` array: three as in `SimilaritySums`, then the cluster's two terms.
N_SUMS = 5
SIZE, WITHIN, OVERALL, INTERNAL, EXTERNAL = range(N_SUMS)

FROM_LABELS, FROM_SEEDS, FROM_CHANCE = 0, 1, 2

STATES = 2**31 - 1  # a trial's random state lies between 0 and this, both excluded

_LEAST_GAIN = 1e-12
_LEAST_WITHIN = 1e-300


@kernel
def _terms(
    internal: int, external: bool, size: float, within: float, overall: float
) -> tuple[float, float]:
    length = math.sqrt(within if within > _LEAST_WITHIN else _LEAST_WITHIN)
    inner = length if internal == I2_TERM else within / size if internal == I1_TERM else 0.0
    return inner, size * overall / length if external else 0.0


def merit(internal: int, external: bool, inner: float, outer: float) -> float:
    """The criterion from the totals of its terms, signed so that higher is better."""
    if internal == NO_TERM or not external:
        return inner - outer
    return inner / outer if outer > 0 else outer - 1.0


_merit = kernel(merit)


@kernel
def _count(
    sums: Floats, cluster: int, sign: float, product: float, own: float, overall: float
) -> None:
    """Put a row into a cluster's sums, or with a `sign` of -1 take it out."""
    sums[SIZE, cluster] += sign
    sums[WITHIN, cluster] += 2 * sign * product + own
    sums[OVERALL, cluster] += sign * overall


@kernel
def _shuffle(order: Ints, state: int) -> int:
    """Draws from Park and Miller's generator, since NumPy's is slow to compile and to set up."""
    for step in range(len(order)):
        state = state * 48271 % STATES
        pick = step + (state * (len(order) - step) >> 31)
        order[step], order[pick] = order[pick], order[step]
    return state


@vector_kernel
def climb(
    factors: tuple[AnyArray, ...],
    to_self: Floats,
    to_all: Floats,
    internal: int,
    external: bool,
    inner: float,
    outer: float,
    members: Ints,
    start: int,
    labels: Ints,
    order: Ints,
    n_passes: int,
    state: int,
    totals: Floats,
    products: Floats,
    sums: Floats,
) -> float:
    """Improve `labels`, those of the rows in `members`, in place, and return their merit.

    `inner` and `outer` total the terms of all other clusters. `start` says whether rows begin
    where `labels` has them, with the most similar of k random rows, or anywhere. `order` arrives
    as 0, 1, 2, ..., and `sums` and `totals` (each cluster's vector sum, in a column) as zeros.
    """
    left_starts, left_columns, left_values, right_starts, right_columns, right_values = factors
    k, n = len(products), len(members)

    def compare(row: int) -> None:
        if k == 2:  # bisection is the hot path, and two sums fit in registers
            first = second = 0.0
            for entry in range(left_starts[row], left_starts[row + 1]):
                first += left_values[entry] * totals[left_columns[entry], 0]
                second += left_values[entry] * totals[left_columns[entry], 1]
            products[0], products[1] = first, second
        else:
            for cluster in range(k):
                products[cluster] = 0.0
            for entry in range(left_starts[row], left_starts[row + 1]):
                value, column = left_values[entry], left_columns[entry]
                for cluster in range(k):
                    products[cluster] += value * totals[column, cluster]

    def add(row: int, cluster: int, sign: float) -> None:
        for entry in range(right_starts[row], right_starts[row + 1]):
            totals[right_columns[entry], np.uint32(cluster)] += sign * right_values[entry]

    if start != FROM_LABELS:
        state = _shuffle(order, state)
        for step in range(n):
            labels[order[step]] = step % k
    if start == FROM_SEEDS:
        for cluster in range(k):
            add(members[order[cluster]], cluster, 1.0)
        for place in order[k:]:
            compare(members[place])
            for cluster in range(k):
                if products[cluster] > products[labels[place]]:
                    labels[place] = cluster
        for cluster in range(k):
            add(members[order[cluster]], cluster, -1.0)
    for place in range(n):
        row, home = members[place], labels[place]
        compare(row)
        add(row, home, 1.0)
        _count(sums, home, 1.0, products[home], to_self[row], to_all[row])
    for cluster in range(k):
        sums[INTERNAL, cluster], sums[EXTERNAL, cluster] = _terms(
            internal, external, sums[SIZE, cluster], sums[WITHIN, cluster], sums[OVERALL, cluster]
        )
        inner += sums[INTERNAL, cluster]
        outer += sums[EXTERNAL, cluster]

    for _ in range(n_passes):
        moved = False
        state = _shuffle(order, state)
        for place in order:
            row, home = members[place], labels[place]
            if sums[SIZE, home] == 1:
                continue
            compare(row)
            home_inner, home_outer = _terms(
                internal,
                external,
                sums[SIZE, home] - 1,
                sums[WITHIN, home] - 2 * products[home] + to_self[row],
                sums[OVERALL, home] - to_all[row],
            )
            rest_inner = inner + home_inner - sums[INTERNAL, home]
            rest_outer = outer + home_outer - sums[EXTERNAL, home]
            best = _merit(internal, external, inner, outer)
            best += _LEAST_GAIN * abs(best)
            target = home
            for other in range(k - 1):
                cluster = other if other < home else other + 1
                new_inner, new_outer = _terms(
                    internal,
                    external,
                    sums[SIZE, cluster] + 1,
                    sums[WITHIN, cluster] + 2 * products[cluster] + to_self[row],
                    sums[OVERALL, cluster] + to_all[row],
                )
                new_inner += rest_inner - sums[INTERNAL, cluster]
                new_outer += rest_outer - sums[EXTERNAL, cluster]
                new = _merit(internal, external, new_inner, new_outer)
                if new > best:
                    best, target, inner, outer = new, cluster, new_inner, new_outer
            if target != home:
                for sign in (-1.0, 1.0):
                    cluster = home if sign < 0 else target
                    add(row, cluster, sign)
                    _count(sums, cluster, sign, products[cluster], to_self[row], to_all[row])
                    sums[INTERNAL, cluster], sums[EXTERNAL, cluster] = _terms(
                        internal,
                        external,
                        sums[SIZE, cluster],
                        sums[WITHIN, cluster],
                        sums[OVERALL, cluster],
                    )
                labels[place], moved = target, True
        if not moved:
            break
    return _merit(internal, external, inner, outer)
