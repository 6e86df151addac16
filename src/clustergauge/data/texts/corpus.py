"""A corpus that can be read chunk by chunk, as often as needed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from clustergauge.data.texts.tokens import Tokenizer, Tokens
from clustergauge.errors import opening
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.lazy import Later, unchanged
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner

Part = TypeVar("Part")
# The runs of tokens that count as one word or phrase.
Spellings: TypeAlias = frozenset[tuple[str, ...]]

EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class Chunk:
    """Consecutive documents from number `first` on: lines of text, numbered tokens, or both."""

    text: str | None
    numbered: Tokens | None
    work: int
    first: int = 0
    tokenizer: Tokenizer | None = None

    @property
    def n_documents(self) -> int:
        return self.numbered.n_documents if self.numbered else (self.text or "").count("\n")

    def placed(self, first: int, tokenizer: Tokenizer | None) -> "Chunk":
        return replace(self, first=first, tokenizer=None if self.numbered else tokenizer)

    def tokens(self) -> Tokens:
        return self.numbered or (self.tokenizer or Tokenizer()).split_lines(self.text or "")

    def strings(self) -> list[str]:
        if self.text is None:
            return [" ".join(words) for words in self.tokens().documents()]
        return self.text.split("\n")[:-1]

    def excerpts(self, numbers: Iterable[int], length: int = EXCERPT_CHARACTERS) -> dict[int, str]:
        """The openings of documents, which are numbered within the corpus."""
        if self.text is None:
            tokens = self.tokens()
            texts = {n: " ".join(tokens.document(n - self.first, length // 4)) for n in numbers}
        else:
            lines = self.strings()
            texts = {n: " ".join(lines[n - self.first][: 4 * length].split()) for n in numbers}
        return {n: opening(text, length) for n, text in texts.items()}


@dataclass(frozen=True)
class Corpus:
    """`source` gives the chunks afresh, and `work` sums theirs, for the progress bar.

    `tokenizer` is None where documents came as tokens. `known_words` is the vocabulary if that was
    seen in reading, and `file_names` name the documents of a folder.
    """

    name: str
    source: Callable[[], Iterable[Chunk]]
    work: int
    tokenizer: Tokenizer | None = None
    known_words: frozenset[str] | None = None
    file_names: list[str] | None = None

    @property
    def splitting(self) -> str:
        """How the texts become tokens, for a result's settings."""
        if self.tokenizer is None:
            return "tokens as given"
        return "function" if self.tokenizer.is_function else str(self.tokenizer.rule)

    @property
    def folds_case(self) -> bool:
        return self.tokenizer is not None and self.tokenizer.folds_case

    def chunks(self) -> Iterator[Chunk]:
        first = 0
        for chunk in self.source():
            yield chunk.placed(first, self.tokenizer)
            first += chunk.n_documents

    def map(self, task: Callable[[Chunk], Part], runner: Runner, label: str) -> Iterator[Part]:
        """One pass: `task` of every chunk, in order, with progress."""
        with Progress(f"{label} in {self.name}", self.work) as progress:

            def announced() -> Iterator[Chunk]:
                for chunk in self.chunks():
                    yield chunk
                    progress.advance(chunk.work)

            yield from runner.map(task, announced(), label)

    def count_documents(self) -> int:
        return sum(chunk.n_documents for chunk in self.source())

    def lengths(self, runner: Runner) -> Ints:
        """The number of tokens in each document."""
        return np.concatenate(list(self.map(_lengths, runner, "Measuring documents")))

    def excerpts(self, numbers: Iterable[int], length: int = EXCERPT_CHARACTERS) -> dict[int, str]:
        """The openings of the documents with these numbers. This reads the corpus again."""
        wanted = {int(number) for number in numbers}
        found: dict[int, str] = {}
        for chunk in self.chunks():
            span = range(chunk.first, chunk.first + chunk.n_documents)
            found |= chunk.excerpts([number for number in wanted if number in span], length)
            if len(found) == len(wanted):
                break
        return found

    def spellings(self, words: Sequence[str]) -> list[Spellings]:
        """For each word or phrase, the runs of tokens that count as it here."""
        if self.tokenizer is not None and self.folds_case:
            forms = [_phrase_forms(tokens) for tokens in self.tokenizer.split(words).documents()]
            if self.tokenizer.rule != "segmented":
                return forms
            # A word that stays whole within a sentence may be cut when it stands alone.
            whole = map(_phrase_forms, Tokenizer().split(words).documents())
            return list(map(frozenset.union, forms, whole))
        if (known := self.known_words) is None:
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


@dataclass(frozen=True)
class RemoteCorpus(Corpus):
    """Chunks that stay on a cluster's workers. `parts` pairs each with its documents' numbers."""

    parts: list[tuple[Later, range]] = field(default_factory=list)
    runner: Runner = field(default_factory=Runner)

    def map(self, task: Callable[[Chunk], Part], runner: Runner, label: str) -> Iterator[Part]:
        items: list[Any] = [self._placed(part, span) for part, span in self.parts]
        return self.runner.map(task, items, f"{label} in {self.name}")

    def count_documents(self) -> int:
        return sum(len(span) for _, span in self.parts)

    def excerpts(self, numbers: Iterable[int], length: int = EXCERPT_CHARACTERS) -> dict[int, str]:
        wanted = {int(number) for number in numbers}
        items = [
            Later(Chunk.excerpts, self._placed(part, span), here, length)
            for part, span in self.parts
            if (here := [number for number in wanted if number in span])
        ]
        found: Iterable[dict[int, str]] = self.runner.map(unchanged, items, "Reading")
        return {number: text for texts in found for number, text in texts.items()}

    def _placed(self, part: Later, span: range) -> Later:
        return Later(Chunk.placed, part, span.start, self.tokenizer)


def _lengths(chunk: Chunk) -> Ints:
    return chunk.tokens().lengths


def _phrase_forms(tokens: list[str]) -> Spellings:
    """A phrase is written as several tokens, or as one with underscores or spaces."""
    parts = tuple(part for token in tokens for part in token.split("_"))
    if len(parts) < 2 or "" in parts:
        return frozenset({tuple(tokens)} if tokens else ())
    return frozenset({parts, tuple(tokens), ("_".join(parts),), (" ".join(parts),)})
