"""How often terms share a document or a window, and how often one directly follows another."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.data.texts.tokens import Tokens
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import Hits, Lexicon, PairCounts, WordLists
from clustergauge.tallies.topics.passages import Passages, find_passages

WINDOW = 20


@dataclass(frozen=True)
class Cooccurrences:
    """Of `units` documents, windows or tokens, `single[a]` hold a and `joint[a, b]` hold both."""

    joint: Ints
    single: Ints
    units: int


@dataclass(frozen=True)
class TermPairs:
    """`successions.joint[a, b]` counts a directly followed by b."""

    documents: Cooccurrences
    windows: Cooccurrences
    successions: Cooccurrences
    occurrences: dict[str, int]
    passages: Passages | None


def count_term_pairs(
    corpus: Corpus,
    terms: Sequence[str],
    top_words: Sequence[Sequence[str]],
    runner: Runner,
    *,
    with_passages: bool,
) -> TermPairs:
    """One pass: the pairs of `terms`, and the occurrences of those and of the topics' words."""
    lexicon = Lexicon.of((word for words in [terms, *top_words] for word in words), corpus)
    # Targets are numbered in order of arrival, so those of the terms come first.
    distinct = list({lexicon.targets[term]: term for term in terms}.values())
    spellings = corpus.spellings(distinct)
    task = _CountChunk(
        lexicon,
        WordLists.of([distinct], lexicon),
        WordLists.of(top_words, lexicon) if with_passages else None,
        np.array([max(map(len, forms), default=1) for forms in spellings]),
        {form[0]: n for n, forms in enumerate(spellings) for form in forms if len(form) == 1},
    )
    total = functools.reduce(_Counts.__add__, corpus.map(task, runner, "Counting term pairs"))
    targets = np.array([lexicon.targets[term] for term in terms])
    grid = np.ix_(targets, targets)
    documents, windows = (
        Cooccurrences(counts.joint[0][grid], counts.single[0][targets], counts.units)
        for counts in (total.documents, total.windows)
    )
    return TermPairs(
        documents,
        windows,
        Cooccurrences(total.successions[grid], total.occurrences[targets], total.n_tokens),
        {word: int(total.occurrences[target]) for word, target in lexicon.targets.items()},
        total.passages,
    )


@dataclass(frozen=True)
class _Counts:
    documents: PairCounts
    windows: PairCounts
    successions: Ints
    occurrences: Ints
    n_tokens: int
    passages: Passages | None

    def __add__(self, other: "_Counts") -> "_Counts":
        return _Counts(
            self.documents + other.documents,
            self.windows + other.windows,
            self.successions + other.successions,
            self.occurrences + other.occurrences,
            self.n_tokens + other.n_tokens,
            self.passages and other.passages and self.passages + other.passages,
        )


@dataclass(frozen=True)
class _CountChunk:
    """A term spans `spans[target]` tokens, except where the text has it as one of `whole`."""

    lexicon: Lexicon
    terms: WordLists
    top_words: WordLists | None
    spans: Ints
    whole: dict[str, int]

    def __call__(self, chunk: Chunk) -> _Counts:
        tokens = chunk.tokens()
        hits = self.lexicon.find(tokens)
        padded = _padded(hits)
        return _Counts(
            self.terms.count(hits, None),
            self.terms.count(padded, WINDOW),
            self._successions(tokens, hits, padded),
            np.bincount(hits.targets, minlength=self.lexicon.n_targets),
            len(tokens.ids),
            find_passages(chunk, hits, self.top_words) if self.top_words else None,
        )

    def _successions(self, tokens: Tokens, hits: Hits, padded: Hits) -> Ints:
        """The padding keeps a document's last term away from the next document's first."""
        width = self.terms.width
        wanted = hits.targets < width
        targets, positions = hits.targets[wanted].astype(np.int64), padded.positions[wanted]
        is_whole = tokens.look_up(self.whole)[tokens.ids[hits.positions[wanted]]] == targets
        ends = positions + np.where(is_whole, 1, self.spans[targets])
        # Several terms can begin at one token, such as "new" and "new york".
        first, stop = (np.searchsorted(positions, ends, side) for side in ("left", "right"))
        counts = np.zeros(width**2, np.int64)
        while (more := first < stop).any():
            counts += np.bincount(targets[more] * width + targets[first[more]], minlength=width**2)
            first += 1
        return counts.reshape(width, width)


def _padded(hits: Hits) -> Hits:
    """Blank tokens around each document let windows overhang its ends, as Termite's do. Every
    token then lies in the same number of windows, and a document's first window is empty."""
    shifts = (2 * WINDOW - 1) * np.arange(len(hits.starts))
    positions = hits.positions + np.repeat(shifts[:-1] + WINDOW, np.diff(hits.firsts))
    starts = (hits.starts + shifts).astype(hits.starts.dtype)
    return Hits(positions.astype(hits.positions.dtype), hits.targets, hits.firsts, starts)
