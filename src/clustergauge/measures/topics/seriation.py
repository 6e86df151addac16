"""Termite's bonds between terms, and its choice and order of terms (Chuang et al., 2012)."""

from collections.abc import Sequence

import numpy as np

from clustergauge.data.topics.model import log_ratio_terms
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.tallies.topics.term_pairs import WINDOW, Cooccurrences, TermPairs

LOOKAHEAD = 100
MIN_COUNT = 3
_ORIGINAL_MIN_SHARE = 0.01
# The G-squared that chance exceeds once in a million times.
_PHRASE_EVIDENCE = 24


def g_squared(counts: Cooccurrences) -> Floats:
    """The two cells of Dunning's statistic in which b occurs, with and without a, at [a, b]."""
    together, expected = counts.joint.astype(float), _expected(counts)
    apart = counts.single - together
    return 2 * (
        log_ratio_terms(together, expected) + log_ratio_terms(apart, counts.single - expected)
    )


def bonds(pairs: TermPairs) -> Floats:
    """At [a, b], how well a stands directly above b. Only attraction counts.

    Two neighbouring tokens share nearly `WINDOW` windows, which know no direction. Successions
    weigh as much, or the windows would drown the only part that knows which way a phrase reads.
    """
    undirected = _attraction(pairs.documents, MIN_COUNT) + _attraction(pairs.windows, WINDOW)
    directed = WINDOW * _attraction(pairs.successions, MIN_COUNT)
    return _off_diagonal((undirected + undirected.T) / 2 + directed)


def original_bonds(pairs: TermPairs, terms: Sequence[str]) -> Floats:
    """As the released program has them: unsigned, and only between terms above 1% of the units."""
    documents, windows, successions = (
        np.where(_both_common(counts) & (counts.joint > 0), g_squared(counts), 0)
        for counts in (pairs.documents, pairs.windows, pairs.successions)
    )
    alphabet = np.argsort(np.argsort(np.array(terms, object)))
    undirected = documents + windows
    earlier_first = np.where(alphabet[:, None] < alphabet, undirected, undirected.T)
    return _off_diagonal(earlier_first + successions)


def phrases(successions: Cooccurrences, terms: Ints) -> dict[tuple[int, int], int]:
    """How often b follows a, by their places in `terms`, for the pairs that read as a phrase.

    There b follows a far more often than chance has it, and thrice as often as a follows b.
    """
    grid = np.ix_(terms, terms)
    counts, evidence = successions.joint[grid], _attraction(successions, MIN_COUNT)[grid]
    found = np.argwhere((evidence > _PHRASE_EVIDENCE) & (counts >= 3 * counts.T))
    return {(a, b): int(counts[a, b]) for a, b in found.tolist()}


def seriate(bond: Floats, first: int, n_terms: int, *, salient_half: bool) -> tuple[Ints, Ints]:
    """The bond energy algorithm, over terms numbered from the most salient down.

    Each step puts a term into the gap where it adds most to the bonds between neighbours. Gives
    the terms in the order of their insertion, and from top to bottom.

    Bonds alone never lead to a topic that stands apart. With `salient_half`, a term's turn comes
    at the latest when twice its rank have been placed, and its companions then follow.
    """
    edge = len(bond)
    below = np.pad(bond, (0, 1))  # the added term, without bonds, stands at both ends
    above = below.T.copy()
    inserted, chain = [first], np.array([edge, first, edge])
    waiting = np.arange(edge) != first
    for n_placed in range(1, min(n_terms, edge)):
        candidates = np.flatnonzero(waiting[: n_placed + LOOKAHEAD + 1])
        if salient_half and 2 * candidates[0] < n_placed:
            candidates = candidates[:1]
        upper, lower = chain[:-1], chain[1:]
        gains = above[candidates][:, upper] + below[candidates][:, lower] - below[upper, lower]
        best, gap = divmod(int(gains.argmax()), n_placed + 1)
        if gains[best, gap] <= 0:
            best, gap = 0, n_placed
        inserted.append(int(candidates[best]))
        waiting[inserted[-1]] = False
        chain = np.insert(chain, gap + 1, inserted[-1])
    return np.array(inserted), chain[1:-1]


def _expected(counts: Cooccurrences) -> Floats:
    return np.outer(counts.single / max(counts.units, 1), counts.single)


def _attraction(counts: Cooccurrences, least: int) -> Floats:
    attracted = (counts.joint >= least) & (counts.joint > _expected(counts))
    return np.where(attracted, g_squared(counts), 0)


def _both_common(counts: Cooccurrences) -> Bools:
    common = counts.single > _ORIGINAL_MIN_SHARE * counts.units
    return common[:, None] & common


def _off_diagonal(matrix: Floats) -> Floats:
    np.fill_diagonal(matrix, 0)
    return matrix
