"""Topics as Python or JSON holds them: lists or mappings of words, with or without weights."""

import contextlib
import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from clustergauge.errors import InputError
from clustergauge.formats.topics.cells import split_words
from clustergauge.formats.topics.parts import TopicId, TopicParts, topic_id
from clustergauge.runtime.arrays import is_absent

_ENCLOSING_KEYS = ("topic_representations", "topics")  # the first is that of a saved BERTopic
_ID_KEYS = ("topic", "topic_id", "id", "name", "label")
_WORD_KEYS = ("words", "top_words", "terms", "keywords", "representation")


def topics_of(value: Any, name: str) -> TopicParts:
    for key in _ENCLOSING_KEYS:
        if isinstance(value, Mapping) and isinstance(value.get(key), list | dict):
            value = value[key]
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise not_topics(value, name)
    if isinstance(value, Mapping):
        labelled = list(value.items())
    else:
        labelled = [_labelled(number, topic) for number, topic in enumerate(value)]
    ids: list[TopicId] = [topic_id(label) for label, _ in labelled]
    if labelled and all(isinstance(topic, str) for _, topic in labelled):
        words = split_words([topic for _, topic in labelled])
        if max(map(len, words)) < 2:
            raise InputError(
                f"{name.capitalize()} is one flat list of words. Wrap a single topic in a list, "
                "or pass the documents' clusters as labels=."
            )
        return TopicParts(ids=ids, words=words)
    entries = [_entries(topic, label) for label, topic in labelled]
    weights = [[weight for _, weight in pairs if weight is not None] for pairs in entries]
    weighted = list(map(len, weights)) == list(map(len, entries))
    return TopicParts(
        ids=ids,
        words=[[word for word, _ in pairs] for pairs in entries],
        word_weights=weights if weighted else None,
    )


def not_topics(value: Any, name: str) -> InputError:
    return InputError(
        f"Cannot read topics from {name}, which is a {type(value).__name__}. Give a list of "
        "words for each topic, a matrix of weights, or a fitted model."
    )


def _labelled(number: int, topic: Any) -> tuple[Any, Any]:
    """Also takes a record, and the (number, words) pairs that gensim shows."""
    if isinstance(topic, Mapping):
        record = {str(key).lower(): item for key, item in topic.items()}
        for key in _WORD_KEYS:
            if isinstance(record.get(key), Iterable):
                return next((record[k] for k in _ID_KEYS if k in record), number), record[key]
    if (
        isinstance(topic, tuple | list)
        and len(topic) == 2
        and isinstance(topic[0], numbers.Integral)
    ):
        label, words = topic
        if isinstance(words, Iterable):
            return label, words
    return number, topic


def _entries(topic: Any, label: Any) -> list[tuple[str, float | None]]:
    if isinstance(topic, str):
        topic = split_words([topic])[0]
    if isinstance(topic, set | frozenset | bytes) or not isinstance(topic, Iterable):
        raise InputError(f"Topic {label} is {topic!r:.60}. Give its words as a list, best first.")
    if isinstance(topic, Mapping):
        pairs = [_entry(item, label) for item in topic.items()]
        return sorted(pairs, key=lambda pair: -(pair[1] or 0))
    return [_entry(item, label) for item in topic]


def _entry(item: Any, label: Any) -> tuple[str, float | None]:
    if isinstance(item, str | numbers.Integral):
        return str(item), None
    if is_absent(item):
        return "", None
    if isinstance(item, tuple | list) and len(item) == 2:
        for word, weight in (item, item[::-1]):
            if isinstance(word, str) and isinstance(weight, numbers.Real):
                with contextlib.suppress(OverflowError):
                    if math.isfinite(weight):
                        return word, float(weight)
    raise InputError(
        f"Topic {label} holds {item!r:.60}, which is neither a word nor a word with its weight. "
        "To evaluate several models, use compare_topics."
    )
