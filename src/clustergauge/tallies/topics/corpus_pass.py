"""The one pass over a corpus that serves every measure of every model, and their baselines."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts.corpus import Chunk, Corpus, Spellings
from clustergauge.data.texts.counts import Frequencies
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import Counting, Lexicon, PairCounts, WordLists
from clustergauge.tallies.topics.passages import Passages, find_passages

_WORDS_A_BAND = 32
_MOST_WORDS_A_BAND = 100


@dataclass(frozen=True)
class CorpusCounts:
    """Counts by window (None is the document) for the topics' lists and for the pool of words."""

    n_documents: int
    n_tokens: int
    pairs: dict[int | None, PairCounts]
    pool: dict[int | None, PairCounts]
    passages: Passages | None
    lengths: list[Ints]

    def __add__(self, other: "CorpusCounts") -> "CorpusCounts":
        return CorpusCounts(
            self.n_documents + other.n_documents,
            self.n_tokens + other.n_tokens,
            _add_counts(self.pairs, other.pairs),
            _add_counts(self.pool, other.pool),
            self.passages and other.passages and self.passages + other.passages,
            self.lengths + other.lengths,
        )


@dataclass(frozen=True)
class _CountChunk:
    lexicon: Lexicon
    lists: WordLists
    pool: WordLists | None
    windows: tuple[int | None, ...]
    counting: Counting
    with_passages: bool
    with_lengths: bool

    def __call__(self, chunk: Chunk) -> CorpusCounts:
        tokens = chunk.tokens()
        hits = self.lexicon.find(tokens)
        pairs, pool = (
            {size: lists.count(hits, size, self.counting) for size in self.windows} if lists else {}
            for lists in (self.lists, self.pool)
        )
        passages = find_passages(chunk, hits, self.lists) if self.with_passages else None
        lengths = [tokens.lengths] if self.with_lengths else []
        return CorpusCounts(tokens.n_documents, len(tokens.ids), pairs, pool, passages, lengths)


def count_corpus(
    corpus: Corpus,
    lists: Sequence[Sequence[str]],
    pool: Sequence[str],
    windows: Iterable[int | None],
    runner: Runner,
    *,
    counting: Counting,
    with_passages: bool = False,
    with_lengths: bool = False,
) -> CorpusCounts:
    lexicon = Lexicon.of((word for words in [*lists, pool] for word in words), corpus)
    task = _CountChunk(
        lexicon,
        WordLists.of(lists, lexicon),
        WordLists.of([pool], lexicon) if pool else None,
        tuple(dict.fromkeys(windows)),
        counting,
        with_passages,
        with_lengths,
    )
    return functools.reduce(CorpusCounts.__add__, corpus.map(task, runner, "Counting word pairs"))


def count_pairs(
    corpus: Corpus,
    lists: Sequence[Sequence[str]],
    windows: Iterable[int | None],
    runner: Runner,
    counting: Counting = "textbook",
) -> dict[int | None, PairCounts]:
    """Only the pairs within each list, for each window."""
    return count_corpus(corpus, lists, (), windows, runner, counting=counting).pairs


def _add_counts(
    first: dict[int | None, PairCounts], second: dict[int | None, PairCounts]
) -> dict[int | None, PairCounts]:
    return {window: counts + second[window] for window, counts in first.items()}


@dataclass(frozen=True)
class WordPool:
    """Random words of a corpus, from which lists as common as a topic's own can be drawn.

    Rare words seldom meet, so coherence by chance depends steeply on how common the words are. The
    vocabulary is cut into bands of rank, each twice as long as the one before, and `words` holds
    `band_size` of each, band after band. A random list then takes each of its words from the band
    of a topic's word.
    """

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
