"""The vectors of some words, and how near each is to common words, which says what is unusual."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clustergauge.data.embeddings.sentences import Vectors, unit_rows
from clustergauge.data.embeddings.spelling import is_scrap
from clustergauge.data.embeddings.words import N_COMMON, WordModel
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.threads import Runner

_LEAST_SPREAD = 1e-6


@dataclass(frozen=True, eq=False)
class Meanings:
    """`vectors` are centred on the common words and of unit length, or 0 for an unknown word.

    The `n_common` common words come first, and a row of zeros last, so that place -1 is no word.
    `usual` and `spread` are the mean and deviation of each one's cosines with the common words.
    """

    model: str
    n_common: int
    places: dict[str, int]
    vectors: Vectors
    usual: Floats
    spread: Floats
    is_scrap: Bools

    @classmethod
    def of(cls, words: Iterable[str], model: WordModel, runner: Runner) -> Self:
        distinct, common = list(dict.fromkeys(words)), model.common_vectors(runner)
        raw = np.vstack([common, model.vectors(distinct, runner), np.zeros(common.shape[1])])
        centre = common.sum(axis=0) / max(len(common), 1)
        vectors = unit_rows(np.where(raw.any(axis=1, keepdims=True), raw - centre, 0))
        background = vectors[: len(common) or 1].astype(np.float64)
        variances = ((vectors @ np.cov(background.T, bias=True)) * vectors).sum(axis=1)
        return cls(
            model=model.name,
            n_common=len(common),
            places={word: len(common) + n for n, word in enumerate(distinct)},
            vectors=vectors,
            usual=vectors @ background.mean(axis=0),
            spread=np.sqrt(variances.clip(_LEAST_SPREAD**2)),
            is_scrap=np.array([*[False] * len(common), *map(is_scrap, distinct), False]),
        )

    @property
    def is_broad(self) -> bool:
        """Whether the common words are so many that lists drawn from them are unrelated."""
        return self.n_common >= N_COMMON // 3

    def knows(self, word: str) -> bool:
        return bool(self.vectors[self.places[word]].any())

    def placed(self, lists: Sequence[Sequence[str]]) -> Ints:
        """A row for each list, filled up with -1."""
        places = np.full((len(lists), max(map(len, lists))), -1)
        for row, words in zip(places, lists, strict=True):
            row[: len(words)] = [self.places[word] for word in words]
        return places

    def cosines(self, first: Ints, second: Ints) -> Floats:
        """Of each word of `first` with each of `second`. NaN where one is unknown."""
        rows, columns = self.vectors[first], self.vectors[second]
        known = np.outer(rows.any(axis=1), columns.any(axis=1))
        return np.where(known, rows.astype(np.float64) @ columns.T, np.nan)
