"""Documents as numbered tokens, and the ways to split text into them."""

import functools
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.jit import kernel

# One of SPLITTING_RULES, or a function from a document to its tokens.
Splitter: TypeAlias = str | Callable[[str], Iterable[str]]
SPLITTING_RULES = ("words", "characters", "whitespace")

_BETWEEN, _LETTER, _MARK, _ALONE = range(4)
_FIRST_RARE_IDEOGRAPH = 0x20000
_IDEOGRAPHS_AND_KANA = re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000]+")
_SOUTHEAST_ASIAN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+")


@dataclass(frozen=True)
class Tokens:
    """Document d is `ids[starts[d]:starts[d + 1]]`. A word may stand twice in `vocabulary`."""

    vocabulary: list[str]
    ids: Ints
    starts: Ints

    @property
    def n_documents(self) -> int:
        return len(self.starts) - 1

    def document(self, number: int, limit: int | None = None) -> list[str]:
        ids = self.ids[self.starts[number] : self.starts[number + 1]][:limit]
        return [self.vocabulary[i] for i in ids.tolist()]

    def look_up(self, numbers: dict[str, int]) -> Ints:
        """The number of each entry of the vocabulary, or -1."""
        found = map(numbers.get, self.vocabulary, itertools.repeat(-1))
        return np.fromiter(found, np.int32, len(self.vocabulary))


def number_tokens(documents: Sequence[Sequence[Any]]) -> Tokens:
    """Number token lists without running a line of Python per token."""
    starts = np.zeros(len(documents) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, documents), np.int64, len(documents)), out=starts[1:])
    numbers: defaultdict[Any, int] = defaultdict(itertools.count().__next__)
    looked_up = map(numbers.__getitem__, itertools.chain.from_iterable(documents))
    try:
        ids = np.fromiter(looked_up, np.int32, starts[-1])
    except TypeError as error:
        raise InputError(
            "The documents hold lists where tokens should be. Give each as one flat list of words."
        ) from error
    vocabulary = list(numbers)
    if set(map(type, vocabulary)) - {str}:
        vocabulary = [_as_word(token) for token in vocabulary]
    return Tokens(vocabulary, ids, starts)


def _as_word(token: Any) -> str:
    if isinstance(token, str | int | np.integer):
        return str(token)
    raise InputError(
        f"A document holds the token {token!r}. Give each document as a string or as its words in "
        "order: bags of words and count matrices have lost the order that windows need."
    )


def split_lines(text: str, splitter: Splitter) -> Tokens:
    """Split `text`, in which every document ends with a line break."""
    if callable(splitter):
        return split_documents(text.split("\n")[:-1], splitter)
    content = np.frombuffer(text.encode(errors="replace"), np.uint8)
    classes = _character_classes(splitter, 128 if text.isascii() else _FIRST_RARE_IDEOGRAPH + 1)
    ids = np.empty(len(content) // 2 + 1, np.int32)
    starts = np.zeros(np.count_nonzero(content == 10) + 1, np.int64)
    spelled = np.empty(2 * len(content), np.uint8)
    slots, size = 2 ** max(6, (len(content) // 12).bit_length()), -1
    while size < 0:
        table, entries = np.zeros(slots, np.int32), np.empty((slots // 2 + 1, 2), np.int64)
        size = _split(content, classes, table, entries, ids, starts, spelled)
        slots *= 4
    words = spelled[:size].tobytes().decode()
    if splitter != "whitespace":
        words = unicodedata.normalize("NFC", words.lower())
    return Tokens(words.split("\n")[:-1], ids[: starts[-1]], starts)


def split_documents(documents: Iterable[str], splitter: Callable[[str], Iterable[str]]) -> Tokens:
    split = [splitter(document) for document in documents]
    if any(isinstance(tokens, str) or not isinstance(tokens, Iterable) for tokens in split):
        raise InputError("The tokenizer must return a list of words for each document.")
    return number_tokens([tokens if isinstance(tokens, list) else list(tokens) for tokens in split])


def lacks_spaces(sample: str) -> bool:
    """Whether this is Chinese, Japanese, Thai or the like that nobody has cut into words."""
    for script, longest_mean_word in ((_IDEOGRAPHS_AND_KANA, 4), (_SOUTHEAST_ASIAN, 10)):
        runs = [len(run) for run in script.findall(sample)]
        if sum(runs) > max(0.3 * len(sample), longest_mean_word * len(runs)):
            return True
    return False


@functools.cache
def _character_classes(rule: str, size: int) -> AnyArray:
    characters = "".join(map(chr, range(size)))
    if rule == "whitespace":
        return np.array([_BETWEEN if c.isspace() else _LETTER for c in characters], np.uint8)
    categories = np.array(list(map(unicodedata.category, characters)))
    kinds = categories.astype("U1")
    classes = np.where((kinds == "L") | (kinds == "N"), _LETTER, _BETWEEN).astype(np.uint8)
    classes[kinds == "M"] = _MARK
    classes[(categories == "So") & (np.arange(size) >= 0x2600)] = _ALONE  # emoji
    classes[0xFE00:0xFE10] = classes[0xFFFC:0xFFFE] = _BETWEEN  # emoji styles, damaged bytes
    classes[0x200C:0x200E] = _MARK  # joiners, which Persian and Indic words contain
    classes[ord("_")] = _LETTER
    if rule == "characters":
        for script in (_IDEOGRAPHS_AND_KANA, _SOUTHEAST_ASIAN):
            for run in script.finditer(characters):
                part = classes[run.start() : run.end()]
                part[part != _BETWEEN] = _ALONE
    return classes


@kernel
def _split(
    content: AnyArray,
    classes: AnyArray,
    table: Ints,
    entries: Ints,
    ids: Ints,
    starts: Ints,
    spelled: AnyArray,
) -> int:
    """Number the tokens of UTF-8 text. Gives the bytes used in `spelled`, or -1 if `table` is full.

    A row of `entries` holds a word's last eight bytes and where its line in `spelled` ends.
    """
    n_tokens = n_words = n_documents = 0
    entries[0, 1] = 0
    at = begin = 0
    tail = digest = 0
    closing = False
    while at < len(content):
        code, width = np.int64(content[at]), 1
        if code >= 0x80:
            width = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
            code &= 0x7F >> width
            for i in range(at + 1, at + width):
                code = code << 6 | content[i] & 0x3F
        kind = classes[min(code, len(classes) - 1)]
        inside = at > begin
        if not closing and (kind == _LETTER or kind == (_MARK if inside else _ALONE)):
            for i in range(at, at + width):
                tail = tail << 8 | content[i]
                digest = (digest ^ content[i]) * 0x100000001B3
            at += width
            closing = kind == _ALONE
            continue
        if inside:
            length = at - begin
            slot = (digest * 0x2545F4914F6CDD1D >> 32) & (len(table) - 1)
            while table[slot]:
                first = entries[table[slot] - 1, 1]
                if (
                    entries[table[slot], 0] == tail
                    and entries[table[slot], 1] - first == length + 1
                ):
                    i = 0
                    while i < length - 8 and spelled[first + i] == content[begin + i]:
                        i += 1
                    if i >= length - 8:
                        break
                slot = (slot + 1) & (len(table) - 1)
            if not table[slot]:
                if n_words + 1 == len(entries):
                    return -1
                first = entries[n_words, 1]
                for i in range(length):
                    spelled[first + i] = content[begin + i]
                spelled[first + length] = 10
                n_words += 1
                table[slot] = n_words
                entries[n_words, 0], entries[n_words, 1] = tail, first + length + 1
            ids[n_tokens] = table[slot] - 1
            n_tokens += 1
            tail = digest = 0
            closing = False
        if kind != _LETTER and kind != _ALONE:
            at += width
            if code == 10:
                n_documents += 1
                starts[n_documents] = n_tokens
        begin = at
    return int(entries[n_words, 1])
