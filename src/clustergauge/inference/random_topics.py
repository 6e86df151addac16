"""What topics of random words would score in the same texts: the baseline of a coherence.

Rare words seldom meet, so each topic is compared with random lists of words as common as its own.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.measures.declaration import Undefined
from clustergauge.measures.topics import PerTopic
from clustergauge.measures.topics.coherence import mean_where_defined, npmi
from clustergauge.measures.topics.semantic import relatedness
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.topics.cooccurrence import PairCounts
from clustergauge.tallies.topics.corpus_pass import CorpusCounts, WordPool, counts_of_lists
from clustergauge.tallies.topics.meanings import Meanings
from clustergauge.tallies.topics.model import TopicTallies

CHANCE_QUANTILE = 0.95
_LISTS_A_TOPIC = 200
_PAIRS_FOR_A_MEAN = 100_000


@dataclass(frozen=True)
class Baseline:
    """Over random lists: the mean of each measure, and for each topic a high quantile of c_npmi."""

    means: dict[str, float]
    npmi_quantiles: Floats


def random_baseline(
    tallies: TopicTallies,
    coherences: Mapping[str, Callable[[TopicTallies], PerTopic]],
    pool: WordPool,
    counts: CorpusCounts,
    reference_counts: CorpusCounts | None,
    random_state: int,
    *,
    top_n: int,
    window: int,
) -> Baseline:
    """Both passes have counted the pairs of `pool`. `top_n` and `window` are those of c_npmi."""
    pooled = counts.pool[window]
    lists = pool.draw(tallies.pairs[window].single, pooled.single[0], _LISTS_A_TOPIC, random_state)
    k, _, width = lists.shape
    few = lists[:, : max(1, _PAIRS_FOR_A_MEAN // (k * width**2))].reshape(-1, width)
    random = replace(
        tallies, pairs=_pairs_of(few, counts), reference_pairs=_pairs_of(few, reference_counts)
    )
    means = {}
    for name, coherence in coherences.items():
        with suppress(Undefined):
            means[name] = float(mean_where_defined(coherence(random).values))
    return Baseline(means, _npmi_quantiles(lists[:, :, :top_n], pooled))


def random_relatedness(
    meanings: Meanings, lengths: Ints, random_state: int
) -> tuple[float, Floats]:
    """The mean semantic_coherence of lists of common words, and a high quantile of it for lists of
    each of these lengths."""
    drawn = lengths.clip(0, meanings.n_common)
    scores = {}
    for length in np.unique(drawn).tolist():
        rng = np.random.default_rng(random_state)
        lists = [rng.choice(meanings.n_common, length, False) for _ in range(_LISTS_A_TOPIC)]
        scores[length] = (
            relatedness(meanings, np.array(lists)) if length > 1 else np.full(1, np.nan)
        )
    quantiles = {length: np.quantile(found, CHANCE_QUANTILE) for length, found in scores.items()}
    return float(scores[max(scores)].mean()), np.array([quantiles[n] for n in drawn.tolist()])


def _pairs_of(lists: Ints, counts: CorpusCounts | None) -> dict[int | None, PairCounts]:
    by_window = counts.pool if counts else {}
    return {window: counts_of_lists(pooled, lists) for window, pooled in by_window.items()}


def _npmi_quantiles(lists: Ints, pooled: PairCounts) -> Floats:
    """`lists` holds places in the pool by topic, list and rank, with -1 for no word."""
    scores = np.pad(npmi(pooled)[0], (0, 1), constant_values=np.nan)
    lower, higher = np.tril_indices(lists.shape[2], -1)
    means = [mean_where_defined(scores[drawn[:, lower], drawn[:, higher]]) for drawn in lists]
    ordered = np.sort(means, axis=1)  # NaN sorts last
    ranks = (CHANCE_QUANTILE * np.count_nonzero(~np.isnan(ordered), axis=1)).astype(int)
    quantiles: Floats = ordered[np.arange(len(ordered)), ranks]
    return quantiles
