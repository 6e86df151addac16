"""Draws a study's key: which items it has, under names that give nothing away."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.model import Topics
from clustergauge.errors import InputError, Notes
from clustergauge.formats.intrusion import Item, ItemKind, Key, KeyTopic
from clustergauge.topics.intrusion.items import (
    WORDS_OF_A_TOPIC,
    IntruderPool,
    ModelTopic,
    draw_topic_items,
    draw_word_items,
    why_no_topic_items,
)

MAX_ITEMS = 2_000  # of each kind
# Consonants spell no word, and no spreadsheet takes them for a number or a date.
_ID_LETTERS = "bcdfghjkmnpqrstvwxz"


def draw_key(
    models: Mapping[str, Topics], corpus: Corpus | None, settings: dict[str, Any], notes: Notes
) -> Key:
    # Seeded by the models too: the seed alone, 0 as a rule, must not give away the positions.
    secret = _digest(settings, [topics.words for topics in models.values()])
    rng, kind = np.random.default_rng(secret), settings["kind"]
    pools = {name: IntruderPool(topics) for name, topics in models.items()}
    items: list[Item] = []
    skipped: dict[ModelTopic, str] = {}
    if kind != "topic":
        tested = _sample_topics(models, settings["max_topics"], rng, notes)
        items, skipped = draw_word_items(pools, tested, rng, notes)
        if kind and not items:
            raise _no_fair_intruder("word item", skipped.values())
    if kind != "word":
        items += _topic_items(pools, corpus, settings["n_documents"], bool(kind), rng, notes)
    if not items:
        raise _no_fair_intruder("item", skipped.values())
    key_topics = [
        KeyTopic(name, topics.ids[k], words, skipped.get((name, k)))
        for name, topics in models.items()
        for k, words in enumerate(topics.top(WORDS_OF_A_TOPIC))
    ]
    study_id, items = _blinded(items, secret)
    return Key(study_id, key_topics, items, settings)


def _sample_topics(
    models: Mapping[str, Topics], most: int | None, rng: np.random.Generator, notes: Notes
) -> list[ModelTopic]:
    tested = [
        (name, int(k))
        for name, topics in models.items()
        for k in sorted(rng.permutation(topics.k)[:most])
    ]
    _check_size(len(tested), "word", "Test a sample of the topics with --max-topics.")
    if len(tested) < (n_topics := sum(topics.k for topics in models.values())):
        notes.add(f"Drew {len(tested):,} of the {n_topics:,} topics at random for word items.")
    return tested


def _topic_items(
    pools: Mapping[str, IntruderPool],
    corpus: Corpus | None,
    n_documents: int,
    required: bool,
    rng: np.random.Generator,
    notes: Notes,
) -> list[Item]:
    able = {}
    for name, pool in pools.items():
        if reason := why_no_topic_items(pool.topics, corpus):
            text = f"There are no topic items{f' for {name}' if len(pools) > 1 else ''}: {reason}."
            if required:
                raise InputError(f"{text} For word items alone, give --kind word.")
            notes.add(text)
        else:
            able[name] = pool
    if not able or corpus is None:
        return []
    _check_size(len(able) * n_documents, "topic", "Lower --n-documents.")
    items = draw_topic_items(able, corpus, n_documents, rng, notes)
    if required and not items:
        raise InputError(
            "No topic item can be made: no document has three topics and an unlike one below them. "
            "For word items alone, give --kind word."
        )
    return items


def _check_size(n_items: int, kind: ItemKind, remedy: str) -> None:
    if n_items > MAX_ITEMS:
        raise InputError(f"{n_items:,} {kind} items are over the limit of {MAX_ITEMS:,}. {remedy}")


def _no_fair_intruder(what: str, reasons: Iterable[str]) -> InputError:
    return InputError(
        f"No {what} can be made, since no topic has a fair intruder "
        f"({'; '.join(dict.fromkeys(reasons))}). Give at least two unlike topics of five words "
        "or more."
    )


def _blinded(items: list[Item], secret: int) -> tuple[str, list[Item]]:
    """The study's id, and the items named and ordered at random, word items first.

    The ids depend on every item, so that answers to another study match none of them.
    """
    rng = np.random.default_rng(_digest(secret, [(item.prompt, item.options) for item in items]))

    def code(length: int) -> str:
        return "".join(rng.choice(list(_ID_LETTERS), length))

    ids: set[str] = set()
    while len(ids) < len(items):
        ids.add(code(7))
    shuffled = [items[n] for n in rng.permutation(len(items))]
    named = [replace(item, id=id) for item, id in zip(shuffled, sorted(ids), strict=True)]
    return code(10), sorted(named, key=lambda item: item.kind != "word")


def _digest(*parts: Any) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest())
