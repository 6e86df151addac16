"""Formulas of an intrusion study: log odds, raters' agreement, and the automatic rater's pick."""

import math

import numpy as np

from clustergauge.measures.declaration import Score
from clustergauge.measures.topics.coherence import mean_where_defined, npmi
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.topics.cooccurrence import PairCounts

SHARE_FLOOR = 1e-6


def log_odds(shares: Floats, intruder: int) -> Floats:
    """What choosing each option scores: log share of the intruder minus that of the option."""
    logs = np.log(np.maximum(shares, SHARE_FLOOR))
    scores: Floats = logs[intruder] - logs
    return scores


def pair_agreement(votes: Ints) -> Score:
    """How often two raters of one item give the same answer.

    `votes` has a row for each item and a column for each answer.
    """
    shared = votes[votes.sum(axis=1) > 1].astype(np.float64)
    if not len(shared):
        return Score(math.nan, "no item was answered by two raters")
    sizes = shared.sum(axis=1)
    return Score(float(((shared * (shared - 1)).sum(axis=1) / (sizes - 1)).sum() / sizes.sum()))


def krippendorff_alpha(votes: Ints) -> Score:
    """Agreement beyond chance on nominal categories, which are the columns of `votes`."""
    observed = pair_agreement(votes)
    if not observed.defined:
        return observed
    expected = pair_agreement(votes[votes.sum(axis=1) > 1].sum(axis=0, keepdims=True)).value
    if expected == 1:
        return Score(math.nan, "all answers are alike")
    return Score((observed.value - expected) / (1 - expected))


def least_coherent_words(counts: PairCounts) -> list[int | None]:
    """For each list, the place of the word of lowest mean NPMI with the others.

    Of equals the first wins. A list with a word that never occurs has None.
    """
    pairs = npmi(counts)
    ranks = np.arange(pairs.shape[1])
    pairs[:, ranks, ranks] = np.nan
    means = mean_where_defined(pairs).round(12)
    return [None if np.isnan(row).any() else int(row.argmin()) for row in means]


def least_related_word(cosines: Floats) -> int | None:
    """The place of the word whose cosines with the others are lowest, or None if one is unknown."""
    return None if np.isnan(cosines).any() else int(_with_others(cosines).argmin())


def share_of_intruders_found(among_shown: Floats, with_intruders: Floats) -> float:
    """How often `least_related_word` would pick the intruder, of which each has a column."""
    lowest_shown = (_with_others(among_shown)[:, None] + with_intruders).min(axis=0)
    return float(np.mean(with_intruders.sum(axis=0) < lowest_shown))


def _with_others(cosines: Floats) -> Floats:
    sums: Floats = cosines.sum(axis=1) - cosines.diagonal()
    return sums
