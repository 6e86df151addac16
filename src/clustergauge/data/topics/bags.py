"""From a corpus to the counts of words that a topic model is fitted on."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.options import StopWords
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.counts import count_words_by_document
from clustergauge.data.texts.languages import languages_of
from clustergauge.data.texts.stop_words import stop_words_of
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner

MAX_WORDS = 10_000
_MANY_DOCUMENTS = 200
_EVERYWHERE = 0.7  # of the documents
_FEW_WORDS = 0.05  # of the vocabulary


@dataclass(frozen=True, eq=False)
class Bags:
    """Row d of `counts` is the document `numbers[d]` of `corpus`. Its columns are `words`.

    They have single precision, in which models fit faster.
    """

    counts: Sparse
    words: list[str]
    corpus: Corpus
    numbers: Ints

    @property
    def n(self) -> int:
        return len(self.numbers)

    @lazy
    def lengths(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1, dtype=float))

    @lazy
    def frequencies(self) -> Floats:
        """Each word's share of the tokens. None is 0, though these documents may lack the word."""
        totals: Floats = self.counts.sum(axis=0, dtype=float) + 0.1
        return totals / float(totals.sum())

    def take(self, rows: Ints) -> "Bags":
        """`rows` must ascend, as the corpus is read in order."""
        return replace(self, counts=self.counts[rows], numbers=self.numbers[rows])

    def documents(self) -> list[Any]:
        """As the user gave them: strings, or lists of words."""
        wanted, found = set(self.numbers.tolist()), list[Any]()
        for chunk in self.corpus.chunks():
            given = chunk.tokens().documents() if chunk.text is None else chunk.strings()
            found += [one for number, one in enumerate(given, chunk.first) if number in wanted]
        return found


def bags_of(
    corpus: Corpus, stop_words: StopWords, encoding: str | None, runner: Runner, notes: Notes
) -> Bags:
    """Every document, over the words that can tell topics apart."""
    counts, words = count_words_by_document(corpus, runner)
    left_out, description = stop_words_of(stop_words, encoding, notes, languages_of(corpus, runner))
    n = counts.shape[0]
    holders = np.bincount(counts.indices, minlength=len(words))
    fewest = 3 if n >= _MANY_DOCUMENTS else 2
    kept = (holders >= fewest) & np.array([word.lower() not in left_out for word in words], bool)
    reasons = [description] * bool(description) + [f"words in fewer than {fewest} documents"]

    def drop(unwanted: Bools, at_most: float, reason: str) -> None:
        """Words that make up more of the vocabulary than that are what the texts are made of."""
        if 0 < (unwanted & kept).sum() <= at_most * kept.sum():
            reasons.append(reason)
            kept[unwanted] = False

    trivial = [word.isdigit() or (len(word) == 1 and word.isascii()) for word in words]
    drop(np.array(trivial, bool), 0.5, "numbers and single letters")
    common = kept & (holders > _EVERYWHERE * n)
    named = listed(itertools.compress(words, common), 5)
    drop(common, _FEW_WORDS, f"words in over {_EVERYWHERE:.0%} of the documents ({named})")
    columns = np.flatnonzero(kept)
    if len(columns) > MAX_WORDS:
        reasons.append(f"all but the {MAX_WORDS:,} most widespread of the rest")
        columns = np.sort(columns[np.argsort(-holders[columns], kind="stable")[:MAX_WORDS]])
    if len(columns) < 2:
        raise InputError(
            f"The {counted(n, 'document')} of {corpus.name} share too few words for topics, stop "
            "words aside. Give more documents, each a row or a line, and check the column (--text)."
        )
    notes.add(f"Kept {len(columns):,} of {len(words):,} words. Left out: {'; '.join(reasons)}.")
    return Bags(
        counts[:, columns].astype(np.float32),
        [words[i] for i in columns.tolist()],
        corpus,
        np.arange(n),
    )
