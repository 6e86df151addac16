"""A corpus that can be read chunk by chunk, as often as needed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from clustergauge.data.texts import tokens as splitting
from clustergauge.data.texts.tokens import Splitter, Tokens
from clustergauge.errors import opening
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner

Part = TypeVar("Part")

EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class Chunk:
    """Consecutive documents from number `first` on: lines of text, numbered tokens, or both."""

    text: str | None
    numbered: Tokens | None
    work: int
    first: int = 0
    splitter: Splitter | None = None

    @property
    def n_documents(self) -> int:
        return self.numbered.n_documents if self.numbered else (self.text or "").count("\n")

    def placed(self, first: int, splitter: Splitter | None) -> "Chunk":
        return replace(self, first=first, splitter=None if self.numbered else splitter)

    def tokens(self) -> Tokens:
        return self.numbered or splitting.split_lines(self.text or "", self.splitter or "words")

    def excerpts(self, numbers: Iterable[int], length: int = EXCERPT_CHARACTERS) -> dict[int, str]:
        """The openings of documents, which are numbered within the chunk."""
        if self.text is None:
            tokens = self.tokens()
            texts = {n: " ".join(tokens.document(n, length // 4)) for n in numbers}
        else:
            lines = self.text.split("\n")
            texts = {n: " ".join(lines[n][: 4 * length].split()) for n in numbers}
        return {n: opening(text, length) for n, text in texts.items()}


@dataclass(frozen=True)
class Corpus:
    """`splitter` is None where documents came as tokens. `work` sums that of the chunks."""

    name: str
    source: Callable[[], Iterable[Chunk]]
    work: int
    splitter: Splitter | None
    known_words: frozenset[str] | None = None

    @property
    def splitting(self) -> str:
        """How the texts become tokens, for a result's settings."""
        return "function" if callable(self.splitter) else self.splitter or "tokens as given"

    def chunks(self) -> Iterator[Chunk]:
        first = 0
        for chunk in self.source():
            yield chunk.placed(first, self.splitter)
            first += chunk.n_documents

    def map(self, task: Callable[[Chunk], Part], runner: Runner, label: str) -> Iterator[Part]:
        """One pass: `task` of every chunk, in order, with progress."""
        with Progress(f"{label} in {self.name}", self.work) as progress:

            def announced() -> Iterator[Chunk]:
                for chunk in self.chunks():
                    yield chunk
                    progress.advance(chunk.work)

            yield from runner.map(task, announced(), label)

    def excerpts(self, numbers: Iterable[int], length: int = EXCERPT_CHARACTERS) -> dict[int, str]:
        """The openings of the documents with these numbers. This reads the corpus again."""
        wanted = {int(number) for number in numbers}
        found: dict[int, str] = {}
        for chunk in self.chunks():
            end = chunk.first + chunk.n_documents
            here = [number - chunk.first for number in wanted if chunk.first <= number < end]
            found |= {chunk.first + n: text for n, text in chunk.excerpts(here, length).items()}
            if len(found) == len(wanted):
                break
        return found
