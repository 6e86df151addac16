"""Finds where given words and phrases stand in a chunk of documents."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.tokens import Tokens, split_lines
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.jit import kernel

Spellings = frozenset[tuple[str, ...]]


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
            for word, spellings in zip(distinct, spellings_in(corpus, distinct), strict=True)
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


def spellings_in(corpus: Corpus, words: Sequence[str]) -> list[Spellings]:
    """For each word, the runs of tokens that count as it."""
    if corpus.splitter in ("words", "characters"):
        lines = "".join(word.replace("\n", " ") + "\n" for word in words)
        split = split_lines(lines, corpus.splitter or "words")
        return [_phrase_forms(split.document(number)) for number in range(len(words))]
    if (known := corpus.known_words) is None:
        return [_phrase_forms(word.split()) for word in words]
    unknown = {word.lower() for word in words if word not in known}
    other_cases = defaultdict(set)
    for token in known if unknown else ():
        if token.lower() in unknown:
            other_cases[token.lower()].add((token,))

    def loosely(word: str) -> Spellings:
        forms = _phrase_forms(word.split()) | _phrase_forms(word.lower().split())
        return frozenset(filter(known.issuperset, forms)) | other_cases[word.lower()]

    return [frozenset({(word,)}) if word in known else loosely(word) for word in words]


def _phrase_forms(tokens: list[str]) -> Spellings:
    """A phrase is written as several tokens, or as one with underscores or spaces."""
    parts = tuple(part for token in tokens for part in token.split("_"))
    if len(parts) < 2 or "" in parts:
        return frozenset({tuple(tokens)} if tokens else ())
    return frozenset({parts, tuple(tokens), ("_".join(parts),), (" ".join(parts),)})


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
