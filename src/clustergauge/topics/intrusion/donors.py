"""Which words and topics of a model can fairly intrude on one of its topics."""

import numpy as np

from clustergauge.data.topics.model import WORDS_KEPT, Topics
from clustergauge.runtime.arrays import Bools

TOP = 10  # an intruder is among this many top words of its own topic
_SHARED_BY_KIN = 3  # top words in common, beyond those that most topics have in common
_RARER = 10  # times less probable than at home


class Donors:
    """The top words of all topics in one list. An entry has a word, its home topic and a code,
    which is the same for words that differ only in case."""

    def __init__(self, topics: Topics) -> None:
        self.topics = topics
        entries = [(k, word) for k, words in enumerate(topics.top(TOP)) for word in words]
        self.words = [word for _, word in entries]
        self.homes = np.array([k for k, _ in entries], np.int64)
        self.entries: dict[str, list[int]] = {}
        for entry, word in enumerate(self.words):
            self.entries.setdefault(word.casefold(), []).append(entry)
        self._codes = np.array([self.entries[word.casefold()][0] for word in self.words])
        self._columns = np.concatenate([columns[:TOP] for columns in topics.columns])
        # In a small vocabulary every topic lists most words, so the weights must decide.
        size = None if topics.vocabulary is None else len(topics.vocabulary)
        self._n_own = WORDS_KEPT if size is None else max(size // 4, TOP)

    def kin(self, k: int) -> Bools:
        """The topics so like topic k that they cannot intrude on it. It is one of them."""
        in_common = self._same_words(self.homes == k)
        shared = np.bincount(self.homes[in_common], minlength=self.topics.k)
        usual = min(np.sort(shared)[(len(shared) - 1) // 4], TOP // 2)
        alike: Bools = shared >= usual + _SHARED_BY_KIN
        alike[k] = True
        return alike

    def fair(self, k: int) -> Bools:
        """Which entries are improbable in topic k."""
        near = self.kin(k)[self.homes]
        for word in self.topics.words[k][: self._n_own]:
            near[self.entries.get(word.casefold(), [])] = True
        fair = ~self._same_words(near)
        if (weights := self.topics.topic_word) is not None:
            here, at_home = weights[k, self._columns], weights[self.homes, self._columns]
            low = (here * _RARER <= at_home) | ((here <= np.median(weights[k])) & (here < at_home))
            fair &= low | (self._columns < 0)
        return fair

    def _same_words(self, entries: Bools) -> Bools:
        marked = np.zeros(len(self.words), bool)
        marked[self._codes[entries]] = True
        same: Bools = marked[self._codes]
        return same
