"""The automatic rater, which answers word items by counts in texts or by word vectors."""

from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.embeddings.words import MINILM
from clustergauge.data.texts.corpus import Corpus
from clustergauge.errors import InputError, Notes
from clustergauge.formats.intrusion import Item, Key
from clustergauge.measures.intrusion import (
    least_coherent_words,
    least_related_word,
    share_of_intruders_found,
)
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.corpus_pass import count_pairs
from clustergauge.tallies.topics.meanings import Meanings
from clustergauge.topics.meanings import checked_embeddings, meanings_of

# The settings that say which rater answered.
BY_COUNTS, BY_MEANING = "automatic_window", "automatic_embeddings"

_WINDOW = 10


def with_automatic_rater(
    key: Key, texts: Corpus | None, embeddings: Any, runner: Runner, notes: Notes
) -> Key:
    """By meaning if `embeddings` are asked for, else by counts. Without either, as it is."""
    asked, embeddings = [i for i in key.items if i.kind == "word"], checked_embeddings(embeddings)
    if asked and embeddings is not None and embeddings is not False:
        meanings = _meanings(key, asked, embeddings, runner, notes)
        answered = _by_meaning(key, asked, meanings)
        setting: dict[str, Any] = {BY_MEANING: meanings.model}
        lacking = f"has no vector in {meanings.model}"
    elif asked and texts is not None:
        answered, setting = _by_counts(asked, texts, runner), {BY_COUNTS: _WINDOW}
        lacking = f"does not occur in {texts.name}"
    else:
        return key
    if len(answered) < len(asked):
        (notes.warn if 2 * len(answered) < len(asked) else notes.add)(
            f"The automatic rater left out {len(asked) - len(answered):,} of {len(asked):,} word "
            f"items, which have a word that {lacking}."
        )
    items = [
        answered.get(item.id) or replace(item, automatic=None, automatic_share=None)
        for item in key.items
    ]
    others = {name: v for name, v in key.settings.items() if name not in (BY_COUNTS, BY_MEANING)}
    return replace(key, items=items, settings=others | setting)


def _by_counts(asked: list[Item], texts: Corpus, runner: Runner) -> dict[str, Item]:
    counts = count_pairs(texts, [item.options for item in asked], [_WINDOW], runner)
    return {
        item.id: replace(item, automatic=place + 1, automatic_share=None)
        for item, place in zip(asked, least_coherent_words(counts[_WINDOW]), strict=True)
        if place is not None
    }


def _meanings(
    key: Key, asked: list[Item], embeddings: Any, runner: Runner, notes: Notes
) -> Meanings:
    lists = [*(topic.words for topic in key.topics), *(item.options for item in asked)]
    words = [word for words in lists for word in words]
    if meanings := meanings_of(words, embeddings, MINILM, runner, notes):
        return meanings
    raise InputError(
        "The top words do not look English, and the default word vectors know no other language. "
        f"Name a model of their language with embeddings (--embeddings), or {MINILM!r} if they are "
        "English."
    )


def _by_meaning(key: Key, asked: list[Item], meanings: Meanings) -> dict[str, Item]:
    """One item says little of a topic, so each top word of the others is tried as its intruder."""
    own_words = {(topic.model, topic.id): topic.words for topic in key.topics}
    top_words: dict[str, list[str]] = {}
    for topic in key.topics:
        top_words.setdefault(topic.model, []).extend(filter(meanings.knows, topic.words))
    answered = {}
    for item in asked:
        options = meanings.placed([item.options])[0]
        if (place := least_related_word(meanings.cosines(options, options))) is None:
            continue
        own, intruder = set(own_words[item.model, item.topic]), item.options[item.intruder - 1]
        tried = [word for word in top_words[item.model] if word not in own] or [intruder]
        shown = np.delete(options, item.intruder - 1)
        share = share_of_intruders_found(
            meanings.cosines(shown, shown), meanings.cosines(shown, meanings.placed([tried])[0])
        )
        answered[item.id] = replace(item, automatic=place + 1, automatic_share=share)
    return answered
