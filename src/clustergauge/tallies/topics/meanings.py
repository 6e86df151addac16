"""The vectors of some words, and how near each is to common words, which says what is unusual."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from clustergauge.data.embeddings.sentences import Vectors, unit_rows
from clustergauge.data.embeddings.spelling import is_scrap
from clustergauge.data.embeddings.words import N_COMMON, WordModel
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.threads import Runner

_LEAST_SPREAD = 1e-6


class _Background:
    """A model's common words. They far outnumber the topics' words, so their part is kept."""

    def __init__(self, common: Vectors) -> None:
        self._centre = common.sum(axis=0) / max(len(common), 1)
        sample = self._centred(common) if len(common) else self._centre[None]
        self._mean, self._covariance = sample.mean(axis=0, dtype=float), np.cov(sample.T, bias=True)
        self.common = self.profiles(common)

    def profiles(self, raw: Vectors) -> tuple[Vectors, Floats, Floats]:
        """The `vectors`, `usual` and `spread` of `Meanings`."""
        vectors = self._centred(raw)
        variances = ((vectors @ self._covariance) * vectors).sum(axis=1)
        return vectors, vectors @ self._mean, np.sqrt(variances.clip(_LEAST_SPREAD**2))

    def _centred(self, raw: Vectors) -> Vectors:
        is_known = raw.any(axis=1, keepdims=True)
        return unit_rows(np.where(is_known, raw.astype(float) - self._centre, 0))


_BACKGROUNDS: WeakKeyDictionary[WordModel, _Background] = WeakKeyDictionary()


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
        if model not in _BACKGROUNDS:
            _BACKGROUNDS[model] = _Background(model.common_vectors(runner))
        distinct, background = list(dict.fromkeys(words)), _BACKGROUNDS[model]
        own = background.profiles(np.pad(model.vectors(distinct, runner), ((0, 1), (0, 0))))
        vectors, usual, spread = map(np.concatenate, zip(background.common, own, strict=True))
        n_common = len(background.common[0])
        return cls(
            model=model.name,
            n_common=n_common,
            places={word: n_common + n for n, word in enumerate(distinct)},
            vectors=vectors,
            usual=usual,
            spread=spread,
            is_scrap=np.array([*[False] * n_common, *map(is_scrap, distinct), False]),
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
        """Of each word of `first` with each of `second`, or so for each row of both. NaN where a
        word is unknown."""
        rows, columns = self.vectors[first], self.vectors[second].swapaxes(-1, -2)
        known = rows.any(axis=-1, keepdims=True) & columns.any(axis=-2, keepdims=True)
        return np.where(known, rows.astype(np.float64) @ columns, np.nan)
