"""Measures of sets that may overlap, against true ones."""

import numpy as np

from clustergauge.measures.bcubed import harmonic_mean
from clustergauge.measures.declaration import Family, Undefined, ratio
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.overlaps import MOST_MEETINGS, Overlaps, SharedSets

FAMILY = Family("Overlapping sets", "cover")

_AMIGO = "Amigó and others 2009"


@FAMILY.measure(
    better="higher",
    range="[-1, 1]; 0 by chance",
    compares_k=True,
    meaning="Agreement on how many sets each pair of rows shares, with the agreement expected by "
    "chance taken off. Where no sets overlap, it is adjusted_rand.",
    source="Collins and Dent 1988",
)
def omega_index(t: Overlaps) -> float:
    shared = _shared_sets(t)
    if not (total := sum(shared.found)):
        raise Undefined("it counts pairs, and there are fewer than two rows")
    chance = sum(a * b for a, b in zip(shared.found, shared.true, strict=True))
    most = total * total - chance
    return (shared.agreed * total - chance) / most if most else 1.0


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    meaning="How much each set tells of its best match on the other side, over the larger of the "
    "two sides' entropies. Where no sets overlap, it still differs from the usual NMI.",
    source="McDaid, Greene and Hurley 2011",
)
def overlapping_nmi(t: Overlaps) -> float:
    found, true = t.cover.sizes, t.truth.sizes
    rows, columns, both = _possible_matches(t)
    cells = (
        both,
        found[rows] - both,
        true[columns] - both,
        t.n - found[rows] - true[columns] + both,
    )
    inside, only_found, only_true, outside = (_entropy_terms(cell, t.n) for cell in cells)
    own = [_entropy_terms(sizes, t.n) + _entropy_terms(t.n - sizes, t.n) for sizes in (found, true)]
    information = own[0][rows] + own[1][columns] - (inside + only_found + only_true + outside)
    # A set's complement would tell as much as the set itself, and is no match.
    information[inside + outside <= only_found + only_true] = 0
    told = 0.0
    for places, entropies in zip((rows, columns), own, strict=True):
        best = np.zeros(len(entropies))
        np.maximum.at(best, places, information)
        told += float(best.sum()) / 2
    most = max(float(entropies.sum()) for entropies in own)
    return min(ratio(told, most, "every set holds all the rows"), 1.0)


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="Of the found sets that a row shares with another, the share that true sets bear out, "
    "averaged over its partners and then over rows. Where no sets overlap, it is "
    "bcubed_precision.",
    source=_AMIGO,
)
def extended_bcubed_precision(t: Overlaps) -> float:
    return float(_shared_sets(t).precisions.mean())


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="Of the true sets that a row shares with another, the share that found sets bear out, "
    "averaged over its partners and then over rows.",
    source=_AMIGO,
)
def extended_bcubed_recall(t: Overlaps) -> float:
    return float(_shared_sets(t).recalls.mean())


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=True,
    meaning="The harmonic mean of extended BCubed precision and recall.",
    source=_AMIGO,
)
def extended_bcubed_f(t: Overlaps) -> float:
    return harmonic_mean(extended_bcubed_precision(t), extended_bcubed_recall(t))


def _shared_sets(t: Overlaps) -> SharedSets:
    if t.shared_sets is None:
        raise Undefined(
            f"large sets hold so many unlike rows that it would take {t.n_meetings:.1e} steps, and "
            f"the limit is {MOST_MEETINGS:.0e}; use overlapping_nmi, or leave out the largest sets"
        )
    return t.shared_sets


def _entropy_terms(counts: Ints, n: int) -> Floats:
    from scipy.special import entr

    return np.asarray(entr(counts / n))


def _possible_matches(t: Overlaps) -> tuple[Ints, Ints, Ints]:
    """Found sets, true sets, and the rows that they share. Two that share none can match only if
    they hold over half the rows between them, and so one has over a quarter."""
    shared, k = t.shared_rows, t.truth.k
    large_found, large_true = (np.flatnonzero(4 * c.sizes > t.n) for c in (t.cover, t.truth))
    met = shared.row.astype(np.int64) * k + shared.col
    others = np.union1d(
        np.add.outer(large_found * k, np.arange(k)),
        np.add.outer(np.arange(t.cover.k) * k, large_true),
    )
    apart = np.setdiff1d(others, met, assume_unique=True)
    rows, columns = np.divmod(np.concatenate([met, apart]), k)
    return rows, columns, np.concatenate([shared.data, np.zeros(len(apart), np.int64)])
