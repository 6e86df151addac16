"""How many documents or windows hold each pair of words of some lists.

No window is ever built. The windows that hold a word are a union of intervals, one for each of
its occurrences, and a pair's count is the overlap of two such unions. So the work follows the
occurrences of the listed words, whatever the window's size.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from clustergauge.data.texts.corpus import Corpus, Spellings
from clustergauge.data.texts.tokens import Tokens
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel

Counting: TypeAlias = Literal["textbook", "gensim"]

MAX_PAIRS = 20_000_000


@dataclass(frozen=True)
class PairCounts:
    """`joint[list, i, j]` of `units` documents or windows hold words i and j of a list.

    The diagonal counts single words. It is 0 for padding, and for a word listed again.
    """

    joint: Ints
    units: int
    counting: Counting = "textbook"

    @property
    def single(self) -> Ints:
        return np.diagonal(self.joint, axis1=1, axis2=2)

    @property
    def attested(self) -> Bools:
        return self.single > 0

    @property
    def probabilities(self) -> Floats:
        return self.joint / max(self.units, 1)

    def top(self, n_words: int) -> "PairCounts":
        return PairCounts(self.joint[:, :n_words, :n_words], self.units, self.counting)

    def __add__(self, other: "PairCounts") -> "PairCounts":
        joint = np.add(self.joint, other.joint, dtype=np.int64)
        return PairCounts(joint, self.units + other.units, self.counting)


@dataclass(frozen=True)
class Hits:
    """Occurrences in reading order. Those of document d are `firsts[d]` to `firsts[d + 1]`.

    A phrase stands at the position of its first token. `starts` is that of the chunk's tokens.
    """

    positions: Ints
    targets: Ints
    firsts: Ints
    starts: Ints


@dataclass(frozen=True)
class Lexicon:
    """Words to look for. Those that the corpus cannot tell apart share a number in `targets`.

    A row of `_patterns` is a target, then the numbers of its tokens, then -1. Rows are sorted by
    first token, and `_pattern_starts` says where those of each token begin.
    """

    targets: dict[str, int]
    n_targets: int
    _token_numbers: dict[str, int]
    _patterns: Ints
    _pattern_starts: Ints

    @classmethod
    def of(cls, words: Iterable[str], corpus: Corpus) -> "Lexicon":
        distinct = list(dict.fromkeys(words))
        numbers: dict[Spellings, int] = {}
        targets = {
            word: numbers.setdefault(spellings, len(numbers))
            for word, spellings in zip(distinct, corpus.spellings(distinct), strict=True)
        }
        tokens: dict[str, int] = {}
        rows = [
            [target, *(tokens.setdefault(token, len(tokens)) for token in spelling)]
            for spellings, target in numbers.items()
            for spelling in sorted(spellings)
        ]
        rows.sort(key=lambda row: row[1])
        patterns = np.full((len(rows), max(map(len, rows), default=2) + 1), -1, np.int32)
        for pattern, row in zip(patterns, rows, strict=True):
            pattern[: len(row)] = row
        starts = np.searchsorted(patterns[:, 1], np.arange(len(tokens) + 1))
        return cls(targets, len(numbers), tokens, patterns, starts)

    def find(self, tokens: Tokens) -> Hits:
        numbers = tokens.look_up(self._token_numbers)
        most = len(tokens.ids) * int(np.diff(self._pattern_starts).max(initial=0))
        size, firsts = min(most, len(tokens.ids)), np.zeros_like(tokens.starts)
        while True:
            positions, targets = np.empty(size, np.int32), np.empty(size, np.int32)
            found = _find(
                tokens.ids,
                tokens.starts,
                numbers,
                self._patterns,
                self._pattern_starts,
                positions,
                targets,
                firsts,
            )
            if found <= size:
                return Hits(positions[:found], targets[:found], firsts, tokens.starts)
            size = found


@dataclass(frozen=True)
class WordLists:
    """Where each target stands: in the (list, rank) rows `places[starts[t]:starts[t + 1]]`."""

    n_lists: int
    width: int
    starts: Ints
    places: Ints

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]], lexicon: Lexicon) -> "WordLists":
        width = max(map(len, lists), default=0) or 1
        if len(lists) * width**2 > MAX_PAIRS:
            raise InputError(
                f"{len(lists):,} lists of {width:,} words make more than {MAX_PAIRS:,} pairs of "
                "words, which is the limit. Lower --top-n."
            )
        ranks: dict[tuple[int, int], int] = {}
        for number, words in enumerate(lists):
            for rank, word in enumerate(words):
                ranks.setdefault((lexicon.targets[word], number), rank)
        rows = np.array([(*key, rank) for key, rank in sorted(ranks.items())], np.int32)
        rows = rows.reshape(-1, 3)
        starts = np.searchsorted(rows[:, 0], np.arange(lexicon.n_targets + 1))
        return cls(len(lists), width, starts, rows[:, 1:].copy())

    def count(self, hits: Hits, window: int | None, counting: Counting = "textbook") -> PairCounts:
        """Count one chunk, in sliding windows or, with None, in whole documents."""
        size = min(window or 2**30, 2**30)
        halves = np.zeros((self.n_lists, self.width, self.width), np.int32)
        units = _count(
            hits.positions,
            hits.targets,
            hits.firsts,
            hits.starts,
            self.starts,
            self.places,
            size,
            counting == "gensim",
            halves,
        )
        joint = halves + halves.transpose(0, 2, 1)
        ranks = np.arange(self.width)
        joint[:, ranks, ranks] = halves[:, ranks, ranks]
        return PairCounts(joint, units, counting)


@kernel
def _find(
    ids: Ints,
    starts: Ints,
    numbers: Ints,
    patterns: Ints,
    pattern_starts: Ints,
    positions: Ints,
    targets: Ints,
    firsts: Ints,
) -> int:
    """Gives the number of hits, and records as many as there is room for."""
    found = 0
    for document in range(len(starts) - 1):
        end = starts[document + 1]
        for at in range(starts[document], end):
            token = numbers[ids[at]]
            if token < 0:
                continue
            for row in range(pattern_starts[token], pattern_starts[token + 1]):
                step = 1
                while patterns[row, step + 1] >= 0 and at + step < end:
                    if numbers[ids[at + step]] != patterns[row, step + 1]:
                        break
                    step += 1
                if patterns[row, step + 1] < 0:
                    if found < len(positions):
                        positions[found], targets[found] = at, patterns[row, 0]
                    found += 1
        firsts[document + 1] = found
    return found


@kernel
def _count(
    positions: Ints,
    targets: Ints,
    firsts: Ints,
    starts: Ints,
    place_starts: Ints,
    places: Ints,
    size: int,
    forgetful: bool,
    halves: Ints,
) -> int:
    """Credit each window to the word of a pair that reaches it last. Gives the number of windows.

    Windows are numbered through the chunk, and `reach` is the first one that a word has not been
    seen in. Intervals arrive in order of their beginning, so from there on a word covers exactly
    the windows below its reach.
    """
    width = halves.shape[1]
    reach = np.zeros((halves.shape[0], width), np.int32)
    # For gensim, a word leaves the window with its oldest copy, so copies are chained.
    oldest = np.full(len(place_starts), -1, np.int64)
    newest = np.full(len(place_starts), -1, np.int64)
    following = np.empty(len(positions) if forgetful else 0, np.int64)
    base = 0
    for document in range(len(starts) - 1):
        origin = starts[document]
        n_windows = max(1, starts[document + 1] - origin - size + 1)
        for hit in range(firsts[document], firsts[document + 1]):
            target = targets[hit]
            last = positions[hit] - origin
            first = max(0, last - size + 1)
            if forgetful:
                if newest[target] < 0:
                    oldest[target] = hit
                else:
                    following[newest[target]] = hit
                newest[target] = hit
                while positions[oldest[target]] - origin < first:
                    oldest[target] = following[oldest[target]]
                last = positions[oldest[target]] - origin
            end = np.int32(base + min(last + 1, n_windows))
            for place in range(place_starts[target], place_starts[target + 1]):
                number, rank = places[place, 0], places[place, 1]
                begin = np.int32(max(base + first, reach[number, rank]))
                if begin < end:
                    reach[number, rank] = end
                    for other in range(width):
                        shared = np.int32(min(reach[number, other], end) - begin)
                        halves[number, rank, other] += max(shared, np.int32(0))
        base += n_windows
    return int(base)
