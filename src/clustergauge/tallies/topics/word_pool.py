"""Random words of a corpus, from which lists as common as a topic's own can be drawn.

Rare words seldom meet, so coherence by chance depends steeply on how common the words are. The
vocabulary is cut into bands of rank, each twice as long as the one before, and a few words are
sampled from each. A random list then takes each of its words from the band of a topic's word.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Ints
from clustergauge.tallies.topics.cooccurrence import PairCounts
from clustergauge.tallies.topics.lexicon import Spellings
from clustergauge.tallies.topics.vocabulary import Frequencies

_WORDS_A_BAND = 32
_MOST_WORDS_A_BAND = 100


@dataclass(frozen=True)
class WordPool:
    """`words` holds `band_size` words of each band, one band after another."""

    words: list[str]
    band_size: int

    @classmethod
    def of(
        cls, frequencies: Frequencies, wanted: Iterable[Spellings], width: int, seed: int
    ) -> "WordPool":
        """Sample only the bands that hold a wanted word, so that counting them stays cheap."""
        size = min(max(_WORDS_A_BAND, width), _MOST_WORDS_A_BAND, len(frequencies.words))
        if size == 0:
            return cls([], 0)
        edges = [0]
        while max(2 * edges[-1], size) + size <= len(frequencies.words):
            edges.append(max(2 * edges[-1], size))
        edges.append(len(frequencies.words))
        highest, lowest = (
            frequencies.counts[edges[:-1]],
            frequencies.counts[np.array(edges[1:]) - 1],
        )
        needed = np.zeros(len(highest), bool)
        counts = set()
        for spellings in wanted:
            count = sum(frequencies.by_word.get(s[0], 0) for s in spellings if len(s) == 1)
            counts.add(count)
            needed |= not count and any(len(s) > 1 for s in spellings)  # a phrase may be anywhere
        for count in counts - {0}:
            needed |= (lowest <= count) & (count <= highest)
        needed[-1] |= not needed.any()
        words = []
        for band in np.flatnonzero(needed).tolist():
            ranks = np.arange(edges[band], edges[band + 1])
            drawn = np.random.default_rng([seed, band]).choice(ranks, size, replace=False)
            words += [frequencies.words[rank] for rank in drawn.tolist()]
        return cls(words, size)

    def draw(self, counts: Ints, pool_counts: Ints, n_lists: int, seed: int) -> Ints:
        """Places in the pool, by topic, list and rank, for words with `counts` by topic and rank.

        A word that never occurs gets the place -1, so the random lists are as short as the topic.
        """
        typical = np.median(np.log1p(pool_counts).reshape(-1, self.band_size), axis=1)
        bands = np.abs(np.log1p(counts)[..., None] - typical).argmin(axis=-1)
        bands[counts == 0] = -1
        earlier_in_band = np.tril(bands[:, :, None] == bands[:, None, :], -1).sum(axis=2)
        places = np.arange(len(self.words)).reshape(-1, self.band_size, 1).repeat(n_lists, axis=2)
        shuffled = np.random.default_rng(seed).permuted(places, axis=1)
        drawn: Ints = shuffled[bands, earlier_in_band % self.band_size]
        drawn[counts == 0] = -1
        return drawn.transpose(0, 2, 1)


def counts_of_lists(pool: PairCounts, places: Ints) -> PairCounts:
    """The counts of the lists that the rows of `places` make of the pool's words."""
    padded = np.pad(pool.joint[0], (0, 1))
    return PairCounts(padded[places[:, :, None], places[:, None, :]], pool.units, pool.counting)
