"""How often each word occurs, in a whole corpus or in groups of its documents."""

import functools
from collections import Counter
from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.errors import InputError, Notes, counted
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner

MAX_WORDS = 250_000
_MAX_GROUP_CELLS = 40_000_000


@dataclass(frozen=True)
class Frequencies:
    """Words from the commonest down. Past `MAX_WORDS`, rare ones are lost or undercounted."""

    words: list[str]
    counts: Ints
    n_documents: int

    @lazy
    def by_word(self) -> dict[str, int]:
        return dict(zip(self.words, self.counts.tolist(), strict=True))


def count_words(corpus: Corpus, runner: Runner) -> Frequencies:
    totals: dict[str, int] = {}
    n_documents = 0
    for words, counts, documents in corpus.map(_count_chunk, runner, "Counting words"):
        n_documents += documents
        for word, count in zip(words, counts.tolist(), strict=True):
            totals[word] = totals.get(word, 0) + count
        if len(totals) > 2 * MAX_WORDS:
            totals = dict(Counter(totals).most_common(MAX_WORDS))
    words = sorted(totals)  # so that ties do not depend on the order of the documents
    counts = np.fromiter(map(totals.__getitem__, words), np.int64, len(words))
    order = np.argsort(-counts, kind="stable")[:MAX_WORDS]
    return Frequencies([words[i] for i in order.tolist()], counts[order], n_documents)


def count_words_by_group(
    corpus: Corpus, groups: Ints, n_groups: int, runner: Runner, notes: Notes
) -> tuple[list[str], Floats]:
    """The vocabulary, and a group-by-word matrix of counts. Group -1 is left out."""
    frequencies = count_words(corpus, runner)
    if frequencies.n_documents != len(groups):
        raise InputError(
            f"There are {counted(len(groups), 'label')} for the "
            f"{counted(frequencies.n_documents, 'document')} of {corpus.name}. Give one for each."
        )
    words = frequencies.words[: _MAX_GROUP_CELLS // n_groups]
    if len(words) < len(frequencies.words) or len(words) == MAX_WORDS:
        notes.add(f"The clusters are described by the {len(words):,} commonest words only.")
    numbers = {word: number for number, word in enumerate(words)}
    task = functools.partial(_count_chunk_by_group, numbers, groups)
    totals = np.zeros((n_groups, len(words)))
    for cells, counts in corpus.map(task, runner, "Counting each cluster's words"):
        totals.ravel()[cells] += counts
    return words, totals


def _count_chunk(chunk: Chunk) -> tuple[list[str], Ints, int]:
    tokens = chunk.tokens()
    counts = np.bincount(tokens.ids, minlength=len(tokens.vocabulary))
    return tokens.vocabulary, counts, tokens.n_documents


def _count_chunk_by_group(numbers: dict[str, int], groups: Ints, chunk: Chunk) -> tuple[Ints, Ints]:
    tokens = chunk.tokens()
    words = tokens.look_up(numbers)[tokens.ids]
    owners = np.repeat(groups[chunk.first :][: tokens.n_documents], np.diff(tokens.starts))
    cells = owners.astype(np.int64) * len(numbers) + words
    return np.unique(cells[(words >= 0) & (owners >= 0)], return_counts=True)
