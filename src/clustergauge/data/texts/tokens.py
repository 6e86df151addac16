"""Documents as numbered tokens, and the ways to split text into them."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from clustergauge.data.texts.token_kernels import ALONE, BETWEEN, LETTER, MARK, number_text
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Ints

# One of SPLITTING_RULES, or a function from a document to its tokens.
Splitter: TypeAlias = str | Callable[[str], Iterable[str]]
SPLITTING_RULES = ("words", "characters", "whitespace")

_FIRST_RARE_IDEOGRAPH = 0x20000
_GIVEN_TOKENS = np.array([BETWEEN if code in b"\0\n" else LETTER for code in range(128)], np.uint8)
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
    """Joining the tokens and splitting them in a kernel is twice as fast as a dictionary."""
    try:
        text = "\n".join([*map("\0".join, documents), ""])
    except TypeError:
        text = ""
    words, ids, starts = number_text(text.encode(errors="replace"), _GIVEN_TOKENS)
    if np.diff(starts).tolist() != list(map(len, documents)):
        return number_tokens([[_as_word(token) for token in tokens] for tokens in documents])
    return Tokens(words.split("\n")[:-1], ids, starts)


def _as_word(token: Any) -> str:
    """A token that survives joining: a string, not empty, and without the separators."""
    if isinstance(token, str | int | np.integer):
        return str(token).replace("\n", " ").replace("\0", " ") or " "
    raise InputError(
        f"A document holds the token {token!r:.60}. Give each document as a string or as one list "
        "of its words in order: bags of words and count matrices have lost that order."
    )


def split_lines(text: str, splitter: Splitter) -> Tokens:
    """Split `text`, in which every document ends with a line break."""
    if callable(splitter):
        return split_documents(text.split("\n")[:-1], splitter)
    classes = _character_classes(splitter, 128 if text.isascii() else _FIRST_RARE_IDEOGRAPH + 1)
    words, ids, starts = number_text(text.encode(errors="replace"), classes)
    if splitter != "whitespace":
        words = unicodedata.normalize("NFC", words.lower())
    return Tokens(words.split("\n")[:-1], ids, starts)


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
        return np.array([BETWEEN if c.isspace() else LETTER for c in characters], np.uint8)
    categories = np.array(list(map(unicodedata.category, characters)))
    kinds = categories.astype("U1")
    classes = np.where((kinds == "L") | (kinds == "N"), LETTER, BETWEEN).astype(np.uint8)
    classes[kinds == "M"] = MARK
    classes[(categories == "So") & (np.arange(size) >= 0x2600)] = ALONE  # emoji
    classes[0xFE00:0xFE10] = classes[0xFFFC:0xFFFE] = BETWEEN  # emoji styles, damaged bytes
    classes[0x200C:0x200E] = MARK  # joiners, which Persian and Indic words contain
    classes[ord("_")] = LETTER
    if rule == "characters":
        for script in (_IDEOGRAPHS_AND_KANA, _SOUTHEAST_ASIAN):
            for run in script.finditer(characters):
                part = classes[run.start() : run.end()]
                part[part != BETWEEN] = ALONE
    return classes
