"""Bags of words: of a whole corpus, of groups of its documents, or of each document."""

import functools
from collections import Counter
from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner

MAX_WORDS = 250_000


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
    corpus: Corpus, words: list[str], groups: Ints, n_groups: int, runner: Runner
) -> Floats:
    """A group-by-word matrix. `groups` has each document's, or -1 to leave the document out."""
    numbers = {word: number for number, word in enumerate(words)}
    task = functools.partial(_count_chunk_by_group, numbers, groups)
    totals = np.zeros((n_groups, len(words)))
    for cells, counts in corpus.map(task, runner, "Counting each cluster's words"):
        totals.ravel()[cells] += counts
    return totals


def count_words_by_document(corpus: Corpus, runner: Runner) -> tuple[Sparse, list[str]]:
    """A sparse document-by-word matrix, and its words in alphabetical order."""
    from scipy.sparse import csr_array, vstack

    numbers: dict[str, int] = {}
    blocks = []
    for tokens in corpus.map(Chunk.tokens, runner, "Counting words"):
        columns = [numbers.setdefault(word, len(numbers)) for word in tokens.vocabulary]
        block = tokens.counts(np.array(columns, int), len(numbers))
        blocks.append(block.copy())  # frees the room that the repeats took
    for block in blocks:
        block.resize(block.shape[0], len(numbers))
    counts, words = vstack(blocks, "csr"), sorted(numbers)
    ranks = np.argsort([numbers[word] for word in words]).astype(counts.indices.dtype)
    return csr_array((counts.data, ranks[counts.indices], counts.indptr), counts.shape), words


def _count_chunk(chunk: Chunk) -> tuple[list[str], Ints, int]:
    tokens = chunk.tokens()
    counts = np.bincount(tokens.ids, minlength=len(tokens.vocabulary))
    return tokens.vocabulary, counts, tokens.n_documents


def _count_chunk_by_group(numbers: dict[str, int], groups: Ints, chunk: Chunk) -> tuple[Ints, Ints]:
    tokens = chunk.tokens()
    words = tokens.look_up(numbers)[tokens.ids]
    owners = np.repeat(groups[chunk.first :][: tokens.n_documents], tokens.lengths)
    cells = owners.astype(np.int64) * len(numbers) + words
    return np.unique(cells[(words >= 0) & (owners >= 0)], return_counts=True)
