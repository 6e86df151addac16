"""The fitted steps from texts or counts to unit vectors, as plain data that applies to new ones."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from clustergauge.data.documents.reading import WordRule, word_splitter
from clustergauge.data.documents.vectors import Documents
from clustergauge.data.documents.weighting import Weighting, column_weights, unit_rows
from clustergauge.data.texts.corpus import Chunk
from clustergauge.errors import Notes
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy


@dataclass(frozen=True, eq=False)
class Vectoriser:
    """Of an input's `n_columns` it keeps `columns`, which have `weights`. Texts have `words`."""

    weighting: Weighting
    n_columns: int
    columns: Ints
    weights: Floats
    words: list[str] | None
    stop_words: list[str]
    rule: WordRule = "alphanumeric"

    @classmethod
    def of(cls, documents: Documents) -> "Vectoriser":
        weighting, corpus = documents.weighting, documents.corpus
        weights: Floats = np.empty(0)
        if not documents.is_graph:
            weights = column_weights(documents.raw, weighting, Notes())
        fitted = weighting, documents.n_columns, documents.columns, weights
        if corpus is None or (tokenizer := corpus.tokenizer) is None:
            return cls(*fitted, None, [])
        words, rule = list(documents.column_names or ()), cast(WordRule, tokenizer.rule)
        return cls(*fitted, words, sorted(tokenizer.stop_words), rule)

    def counts(self, texts: Chunk) -> Sparse:
        """A column for each of `words`, and then some for the words that are not among them."""
        tokens = texts.placed(0, word_splitter(self.rule, frozenset(self.stop_words))).tokens()
        places = tokens.look_up(self._places)
        unknown = places < 0
        places[unknown] = self.n_columns + np.arange(unknown.sum())
        return tokens.counts(places, self.n_columns + int(unknown.sum()))

    def apply(self, counts: Sparse) -> tuple[Sparse, Floats]:
        """The rows as `Dataset.vectors` has them, and how much of each one's length lies in known
        words. A row with none of those is empty."""
        from scipy.sparse import csr_array

        known, familiar = counts[:, self.columns], np.ones(counts.shape[0])
        if self.weighting.similarity == "graph":
            return known, familiar
        unit, offsets = unit_rows(known, self.n_columns, self.weighting, self.weights)
        if self.words is not None and counts.shape[1] > self.n_columns:
            weights = np.full(counts.shape[1], self.weights.max())  # as for the rarest word
            weights[self.columns] = self.weights
            whole = unit_rows(counts, counts.shape[1], self.weighting, weights)[0]
            familiar = np.sqrt(whole[:, self.columns].power(2).sum(axis=1)).clip(max=1)
        if self.weighting.similarity == "correlation":
            full = np.zeros((counts.shape[0], self.n_columns))
            full[:, self.columns] = unit.toarray()
            unit = csr_array(full - offsets[:, None])
        return unit.sorted_indices(), familiar

    @lazy
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words or ())}
