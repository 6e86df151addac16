"""Draws a fair intruder for each topic's top words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from clustergauge.errors import Notes, counted
from clustergauge.formats.intrusion.key import N_OPTIONS, Item
from clustergauge.inputs.topics import WORDS_KEPT, Topics
from clustergauge.runtime.arrays import Bools, Ints

PROMPT = "Which word does not belong with the others?"
SHOWN = N_OPTIONS["word"] - 1
_TOP = 10  # an intruder is among this many top words of its own topic
_SHARED_BY_KIN = 3  # top words in common that make two topics alike
_RARER = 10  # times less probable than at home
_STEM = 4  # letters
_CROWDED = 0.25  # share of intruders whose recurrence could not be disguised

Place = tuple[str, int]  # a model's name, and a topic's position in it


class Donors:
    """The top words of a model's topics, as intruders for its other topics."""

    def __init__(self, topics: Topics) -> None:
        self.topics = topics
        entries = [(k, w) for k, words in enumerate(topics.top(_TOP)) for w in words]
        self.words = [word for _, word in entries]
        self.homes = np.array([k for k, _ in entries], np.int64)
        self._numbers: dict[str, int] = {}
        self._codes = np.array(
            [self._numbers.setdefault(w.casefold(), len(self._numbers)) for w in self.words]
        )
        self._lists = [self._coded(words[: self._own_words]) for words in topics.words]

    def kin(self, k: int) -> Bools:
        """The topics so like topic k that they cannot intrude on it. It is one of them."""
        shared = np.isin(self._codes, self._codes[self.homes == k])
        alike = np.bincount(self.homes[shared], minlength=self.topics.k) >= _SHARED_BY_KIN
        alike[k] = True
        return alike

    def fair(self, k: int) -> Bools:
        """Which of `words` are improbable in topic k."""
        kin = self.kin(k)
        own = np.concatenate([self._lists[k], self._codes[kin[self.homes]]])
        fair: Bools = ~np.isin(self._codes, own)
        if (weights := self.topics.topic_word) is not None:
            columns = np.concatenate([columns[:_TOP] for columns in self.topics.columns])
            here, at_home = weights[k, columns], weights[self.homes, columns]
            low = (here * _RARER <= at_home) | ((here <= np.median(weights[k])) & (here < at_home))
            fair &= low | (columns < 0)
        return fair

    @property
    def _own_words(self) -> int:
        """In a small vocabulary every topic lists most words, so the weights must decide."""
        vocabulary = self.topics.vocabulary
        return WORDS_KEPT if vocabulary is None else max(len(vocabulary) // 4, _TOP)

    def _coded(self, words: Sequence[str]) -> Ints:
        return np.array([self._numbers.get(word.casefold(), -1) for word in words], np.int64)


def draw_word_items(
    models: Mapping[str, Donors], places: Sequence[Place], rng: np.random.Generator, notes: Notes
) -> tuple[list[Item], dict[Place, str]]:
    """The items, still without ids, and the reason for each topic that has none.

    A rater can see which words stand in several items, so that must not mark the intruder. Items
    with most words in common get one intruder, or it would be the word in which they differ.
    Otherwise an intruder stands elsewhere about as often as the words around it do.
    """
    shown = {(name, k): models[name].topics.words[k][:SHOWN] for name, k in places}
    skipped = {p: f"fewer than {SHOWN} words" for p, words in shown.items() if len(words) < SHOWN}
    shown = {place: words for place, words in shown.items() if place not in skipped}
    seen = Counter(word.casefold() for words in shown.values() for word in words)
    planted: set[str] = set()
    items, undisguised = [], 0
    waiting = list(_families(shown, rng))
    while waiting:
        family = waiting.pop()
        words = [word.casefold() for place in family for word in shown[place]]
        sample = words[rng.integers(len(words))]
        should_recur = seen[sample] > words.count(sample)
        ranked = sorted(
            _candidates(models, family, rng).items(),
            key=lambda entry: (entry[0] in planted, (entry[0] in seen) != should_recur),
        )
        choice = next((entry for entry in ranked if not _resembles(entry[0], words)), None)
        if choice is None and len(family) > 1:
            waiting += [family[::2], family[1::2]]
        elif choice is None:
            skipped[family[0]] = "no top word of an unlike topic is improbable in it"
        else:
            folded, entries = choice
            undisguised += len(family) * (folded in planted or (folded in seen) > should_recur)
            planted.add(folded)
            items += [
                _item(place, models[place[0]], entry, rng)
                for place, entry in zip(family, entries, strict=True)
            ]
    if undisguised > _CROWDED * len(items):
        notes.warn(
            f"For want of other words, {counted(undisguised, 'intruder')} also stand in other "
            f"items, which an attentive rater could notice. Give at least {_TOP} words a topic."
        )
    return items, skipped


def _families(shown: Mapping[Place, list[str]], rng: np.random.Generator) -> Iterator[list[Place]]:
    """Each item joins the family of one with which it shares most of its words."""
    places = list(shown)
    holders: dict[str, list[int]] = defaultdict(list)
    families: list[list[Place]] = []
    family_of: list[int] = []
    for number, position in enumerate(rng.permutation(len(places))):
        words = [word.casefold() for word in shown[places[position]]]
        nearest = Counter(other for word in words for other in holders[word]).most_common(1)
        if nearest and nearest[0][1] >= _SHARED_BY_KIN:
            family_of.append(family_of[nearest[0][0]])
        else:
            family_of.append(len(families))
            families.append([])
        families[family_of[-1]].append(places[position])
        for word in words:
            holders[word].append(number)
    return iter(families)


def _candidates(
    models: Mapping[str, Donors], family: list[Place], rng: np.random.Generator
) -> dict[str, list[int]]:
    """In random order, the words fair to every member, with their entry in each one's donors."""
    masks: dict[str, Bools] = {}
    for name, k in family:
        masks[name] = models[name].fair(k) & masks.get(name, True)
    found = {
        name: {models[name].words[n].casefold(): n for n in np.flatnonzero(mask).tolist()}
        for name, mask in masks.items()
    }
    first, *others = found.values()
    common = [word for word in first if all(word in other for other in others)]
    drawn = [common[n] for n in rng.permutation(len(common))[:500]]
    return {word: [found[name][word] for name, _ in family] for word in drawn}


def _resembles(candidate: str, words: list[str]) -> bool:
    """Whether it is another form of one of the words, or shares a part of a phrase with one."""
    parts = {part for word in words for part in re.split(r"[\s_]+", word)}
    return any(
        one == other
        or (min(len(one), len(other)) >= _STEM and (one.startswith(other) or other.startswith(one)))
        for one in re.split(r"[\s_]+", candidate)
        for other in parts
    )


def _item(place: Place, donors: Donors, entry: int, rng: np.random.Generator) -> Item:
    name, k = place
    ids = donors.topics.ids
    words = [*donors.topics.words[k][:SHOWN], donors.words[entry]]
    homes = [ids[k]] * SHOWN + [ids[donors.homes[entry]]]
    order = rng.permutation(len(words)).tolist()
    return Item(
        id="",
        kind="word",
        model=name,
        topic=ids[k],
        prompt=PROMPT,
        options=[words[n] for n in order],
        option_topics=[homes[n] for n in order],
        intruder=order.index(SHOWN) + 1,
    )
