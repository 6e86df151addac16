"""Tells documents that were passed where topics belong."""

import itertools
from collections import Counter

from clustergauge.errors import InputError, Notes

_MANY_LISTS = 20
_VERY_MANY_LISTS = 200
_LONG_LIST = 50
_LONGEST_TERM = 40  # characters
_ADVICE = (
    "find their topics with `clustergauge choose-topics` (choose_topics), or give them as the "
    "corpus (--corpus), beside a file of topics or their clusters (--labels)"
)


def check_not_documents(lists: list[list[str]], file: str | None, notes: Notes) -> None:
    """A `file` that reads as documents is refused. Lists in memory were built as topics, and so
    are only doubted."""
    lists = [filled for words in lists if (filled := [word for word in words if word.strip()])]
    sign = _sentences(lists) or _repeats(lists)
    if sign and file:
        raise InputError(
            f"{file} seems to hold texts, not each topic's top words: {sign}, as documents do. "
            f"If so, {_ADVICE}."
        )
    if sign := sign or _uneven_lengths(lists):
        notes.warn(f"{sign.capitalize()}, as documents do. If these are the texts, {_ADVICE}.")


def _sentences(lists: list[list[str]]) -> str | None:
    lengths = [len(word) for word in itertools.chain.from_iterable(lists)]
    if 2 * sum(length for length in lengths if length > _LONGEST_TERM) > sum(lengths):
        return "most entries run to whole sentences"
    return None


def _repeats(lists: list[list[str]]) -> str | None:
    """Among a few short lists, repeats may be slips, or words that were stemmed afterwards."""
    repeating = [words for words in lists if len(set(words)) < len(words)]
    if len(lists) < _MANY_LISTS:
        repeating = [w for w in repeating if len(w) >= _LONG_LIST and len(set(w)) < 0.9 * len(w)]
    if 2 * len(repeating) > len(lists):
        return f"{len(repeating):,} of the {len(lists):,} lists repeat a word"
    return None


def _uneven_lengths(lists: list[list[str]]) -> str | None:
    """Headlines repeat no word, but a model gives all its topics about as many."""
    lengths = Counter(map(len, lists))
    if len(lists) >= _VERY_MANY_LISTS and 2 * max(lengths.values()) < len(lists):
        return f"the {len(lists):,} lists vary in length from {min(lengths)} to {max(lengths):,}"
    return None
