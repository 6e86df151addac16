"""Draws a fair intruder for each topic's top words."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from clustergauge.errors import Notes, counted
from clustergauge.formats.intrusion.key import N_OPTIONS, Item
from clustergauge.runtime.arrays import Bools
from clustergauge.topics.intrusion.donors import TOP, Donors

PROMPT = "Which word does not belong with the others?"
SHOWN = N_OPTIONS["word"] - 1
_CANDIDATES = 200
_STEM = 4  # letters
_CROWDED = 0.25  # share of intruders whose recurrence could not be disguised

Place = tuple[str, int]  # a model's name, and a topic's position in it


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
    waiting = _families(shown, rng)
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
            items += [_item((name, k), models[name], entries[name], rng) for name, k in family]
    if undisguised > _CROWDED * len(items):
        notes.warn(
            f"For want of other words, the intruder recurs in {counted(undisguised, 'item')}, "
            f"which an attentive rater could notice. Give at least {TOP} words for each topic."
        )
    return items, skipped


def _families(shown: Mapping[Place, list[str]], rng: np.random.Generator) -> list[list[Place]]:
    """Each item joins the family of one with which it shares most of its words.

    Within one model that takes four words, since three may be stop words that all topics have.
    """
    places = list(shown)
    holders: dict[str, list[int]] = defaultdict(list)
    families: list[list[Place]] = []
    family_of: list[list[Place]] = []
    for number, position in enumerate(rng.permutation(len(places))):
        place = places[position]
        words = [word.casefold() for word in shown[place]]
        family: list[Place] = []
        for other, shared in Counter(n for word in words for n in holders[word]).most_common(3):
            is_new_model = all(name != place[0] for name, _ in family_of[other])
            if shared >= (3 if is_new_model else 4):
                family = family_of[other]
                break
        else:
            families.append(family)
        family.append(place)
        family_of.append(family)
        for word in words:
            holders[word].append(number)
    return families


def _candidates(
    models: Mapping[str, Donors], family: list[Place], rng: np.random.Generator
) -> dict[str, dict[str, int]]:
    """In random order, words that are fair to every member, with their entry in each model."""
    masks: dict[str, Bools] = {}
    for name, k in family:
        masks[name] = models[name].fair(k) & masks.get(name, True)
    first = family[0][0]
    found: dict[str, dict[str, int]] = {}
    for drawn in rng.permutation(np.flatnonzero(masks[first])):
        word = models[first].words[drawn].casefold()
        entries = {
            name: next((n for n in models[name].entries.get(word, ()) if mask[n]), -1)
            for name, mask in masks.items()
        }
        if min(entries.values()) >= 0:
            found[word] = entries
            if len(found) == _CANDIDATES:
                break
    return found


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
