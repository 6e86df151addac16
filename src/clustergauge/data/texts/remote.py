"""Texts in a Dask bag, series or frame. On a cluster they stay on the workers."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from clustergauge.data.texts.columns import is_table, text_column_of
from clustergauge.data.texts.corpus import EXCERPT_CHARACTERS, Chunk, Corpus, Part
from clustergauge.data.texts.reading import MAX_KNOWN_WORDS, as_corpus, chunks_of, with_splitter
from clustergauge.data.texts.tokens import Splitter
from clustergauge.errors import Notes
from clustergauge.runtime.lazy import Later, unchanged
from clustergauge.runtime.threads import Runner


@dataclass(frozen=True)
class RemoteCorpus(Corpus):
    """`parts` pairs each chunk on the workers with the numbers of its documents."""

    parts: list[tuple[Later, range]] = field(default_factory=list)
    runner: Runner = field(default_factory=Runner)

    def map(self, task: Callable[[Chunk], Part], runner: Runner, label: str) -> Iterator[Part]:
        items: list[Any] = [
            Later(Chunk.placed, part, span.start, self.splitter) for part, span in self.parts
        ]
        return self.runner.map(task, items, f"{label} in {self.name}")

    def excerpts(self, numbers: Iterable[int], length: int = EXCERPT_CHARACTERS) -> dict[int, str]:
        wanted = {int(number) for number in numbers}
        items: list[Any] = [
            (Later(Chunk.placed, part, span.start, self.splitter), here, length)
            for part, span in self.parts
            if (here := [number for number in wanted if number in span])
        ]
        return dict(itertools.chain.from_iterable(self.runner.map(_excerpts, items, "Reading")))


def dask_corpus(
    texts: Any,
    *,
    name: str,
    tokenizer: Splitter | None,
    text_column: str | None,
    runner: Runner,
    notes: Notes,
) -> Corpus:
    partitions = runner.adopt(list(texts.to_delayed()))
    if not runner.remote:
        loaded = runner.map(unchanged, partitions, "Reading")
        documents = (text for part in loaded for text in _documents(part, text_column, notes))
        return as_corpus(documents, name=name, tokenizer=tokenizer, notes=notes)

    kept = runner.keep(partial(_chunked, name, tokenizer, text_column), partitions, "Reading")
    parts, first, words = [], 0, set[str]()
    summaries = runner.map(_summary, kept, "Reading")
    for held, (lengths, vocabulary, said) in zip(kept, summaries, strict=True):
        if len(words) <= MAX_KNOWN_WORDS:
            words |= vocabulary
        notes.add(*said)
        for place, length in enumerate(lengths):
            parts.append((Later(_chunk_at, held, place), range(first, first + length)))
            first += length

    def one_by_one() -> Iterator[Chunk]:
        return (chunk for part, _ in parts for chunk in runner.map(unchanged, [part], "Reading"))

    known = frozenset(words) if 0 < len(words) <= MAX_KNOWN_WORDS else None
    corpus = RemoteCorpus(name, one_by_one, first, "words", known, parts, runner)
    return with_splitter(corpus, tokenizer, notes)


def _documents(partition: Any, text_column: str | None, notes: Notes) -> Iterable[Any]:
    if not is_table(partition):
        return list(partition)
    return text_column_of(partition, text_column, notes) if len(partition) else []


def _chunked(
    name: str, tokenizer: Splitter | None, text_column: str | None, partition: Any
) -> tuple[list[Chunk], Notes]:
    notes = Notes()
    documents = _documents(partition, text_column, notes)
    return list(chunks_of(documents, f"a partition of {name}", tokenizer, notes)), notes


def _summary(held: tuple[list[Chunk], Notes]) -> tuple[list[int], set[str], Notes]:
    chunks, notes = held
    words = {word for chunk in chunks if chunk.numbered for word in chunk.numbered.vocabulary}
    return [chunk.n_documents for chunk in chunks], words, notes


def _chunk_at(held: tuple[list[Chunk], Notes], place: int) -> Chunk:
    return held[0][place]


def _excerpts(item: tuple[Chunk, list[int], int]) -> list[tuple[int, str]]:
    chunk, numbers, length = item
    found = chunk.excerpts([number - chunk.first for number in numbers], length)
    return [(chunk.first + number, text) for number, text in found.items()]
