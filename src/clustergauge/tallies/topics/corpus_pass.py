"""The one pass over a corpus that serves every measure of every model."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import PairCounts, WordLists, add_counts
from clustergauge.tallies.topics.lexicon import Lexicon
from clustergauge.tallies.topics.passages import Passages, find_passages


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
            add_counts(self.pairs, other.pairs),
            add_counts(self.pool, other.pool),
            self.passages and other.passages and self.passages + other.passages,
            self.lengths + other.lengths,
        )


@dataclass(frozen=True)
class _Task:
    lexicon: Lexicon
    lists: WordLists
    pool: WordLists | None
    windows: tuple[int | None, ...]
    counting: str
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
        lengths = [np.diff(tokens.starts)] if self.with_lengths else []
        return CorpusCounts(tokens.n_documents, len(tokens.ids), pairs, pool, passages, lengths)


def count_corpus(
    corpus: Corpus,
    lists: Sequence[Sequence[str]],
    pool: Sequence[str],
    windows: Iterable[int | None],
    runner: Runner,
    *,
    counting: str,
    with_passages: bool = False,
    with_lengths: bool = False,
) -> CorpusCounts:
    lexicon = Lexicon.of((word for words in [*lists, pool] for word in words), corpus)
    task = _Task(
        lexicon,
        WordLists.of(lists, lexicon),
        WordLists.of([pool], lexicon) if pool else None,
        tuple(dict.fromkeys(windows)),
        counting,
        with_passages,
        with_lengths,
    )
    return functools.reduce(CorpusCounts.__add__, corpus.map(task, runner, "Counting word pairs"))
