"""The tokeniser, which turns documents into numbered tokens."""

import functools
import itertools
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from clustergauge.data.options import check_name
from clustergauge.data.texts.segmenting import IDEOGRAPH, UNSPACED, is_ending, with_spaces
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Ints, Sparse
from clustergauge.runtime.jit import kernel

TokenizerName: TypeAlias = Literal["words", "characters", "segmented", "whitespace"]
TokenizerLike: TypeAlias = TokenizerName | Callable[[str], Iterable[str]]

# A mark, such as an accent, continues a word but cannot begin one.
_BETWEEN, _LETTER, _MARK, _ALONE = range(4)
_GIVEN_TOKENS = np.array([_BETWEEN if c in b"\0\n" else _LETTER for c in range(128)], np.uint8)
_FIRST_RARE_IDEOGRAPH = 0x20000


@dataclass(frozen=True)
class Tokens:
    """Document d is `ids[starts[d]:starts[d + 1]]`. A word may stand twice in `vocabulary`."""

    vocabulary: list[str]
    ids: Ints
    starts: Ints

    @property
    def n_documents(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    def document(self, number: int, limit: int | None = None) -> list[str]:
        ids = self.ids[self.starts[number] : self.starts[number + 1]][:limit]
        return [self.vocabulary[i] for i in ids.tolist()]

    def documents(self) -> list[list[str]]:
        return [self.document(number) for number in range(self.n_documents)]

    def equals(self, other: "Tokens") -> bool:
        """Whether both hold the same documents, however they number the words."""
        numbers = {word: number for number, word in enumerate(self.vocabulary)}
        ours, theirs = self.look_up(numbers)[self.ids], other.look_up(numbers)[other.ids]
        return np.array_equal(self.starts, other.starts) and np.array_equal(ours, theirs)

    def look_up(self, numbers: dict[str, int]) -> Ints:
        """The number of each entry of the vocabulary, or -1."""
        found = map(numbers.get, self.vocabulary, itertools.repeat(-1))
        return np.fromiter(found, np.int32, len(self.vocabulary))

    def counts(self, columns: Ints, n_columns: int) -> Sparse:
        """A document-by-word matrix, given the column of each entry of the vocabulary."""
        from scipy.sparse import csr_array

        # SciPy sums in place, so it gets a copy of the starts.
        cells = columns.astype(np.int32)[self.ids], self.starts.astype(np.int32)
        counts = csr_array((np.ones(len(self.ids)), *cells), (self.n_documents, n_columns))
        counts.sum_duplicates()
        return counts

    def digests(self) -> Ints:
        """Equal for documents with the same words, in whichever chunk, and 0 for an empty one."""
        of_words = np.array(list(map(checksum, self.vocabulary)), np.int64)
        return np.diff(np.append(0, np.cumsum(of_words[self.ids]))[self.starts])

    def keep_words(self, wanted: list[bool]) -> "Tokens":
        """Only the tokens of the vocabulary's `wanted` entries."""
        places = np.flatnonzero(np.array(wanted, bool)[self.ids])
        numbers = np.cumsum(wanted, dtype=np.int32) - 1
        vocabulary = list(itertools.compress(self.vocabulary, wanted))
        return Tokens(vocabulary, numbers[self.ids[places]], np.searchsorted(places, self.starts))


@dataclass(frozen=True)
class Tokenizer:
    """Splits by `rule`, then leaves out `stop_words` and tokens under `min_length` characters.

    The rules are:

    - "words": runs of letters, digits, marks and underscores, and single emoji, each put in lower
      case and composed (NFC).
    - "characters": the same, but in scripts without spaces every character stands alone.
    - "segmented": the same, but there a dictionary finds the words. One ideograph is never too
      short, and Japanese endings are left out.
    - "alphanumeric": the runs of `\\w` in the text once it is in lower case. With a `min_length`
      of 2, these are scikit-learn's tokens.
    - "whitespace": what stands between spaces, unchanged.
    - a function from a document to its tokens.
    """

    rule: TokenizerLike | Literal["alphanumeric"] = "words"
    min_length: int = 1
    stop_words: frozenset[str] = frozenset()

    @classmethod
    def of(cls, given: TokenizerLike) -> "Tokenizer":
        """The tokeniser that a user's argument stands for."""
        if callable(given):
            return cls(given)
        names: tuple[TokenizerName, ...] = get_args(TokenizerName)
        return cls(check_name("tokenizer", given, names))

    @property
    def is_function(self) -> bool:
        return callable(self.rule)

    @property
    def folds_case(self) -> bool:
        return self.rule in ("words", "characters", "segmented", "alphanumeric")

    def split(self, documents: Sequence[str]) -> Tokens:
        if not callable(self.rule):
            return self.split_lines(as_lines(documents))
        split = [self.rule(document) for document in documents]
        if any(isinstance(tokens, str) or not isinstance(tokens, Iterable) for tokens in split):
            raise InputError("The tokenizer must return a list of words for each document.")
        lists = [tokens if isinstance(tokens, list) else list(tokens) for tokens in split]
        return self._filtered(number_tokens(lists))

    def split_lines(self, text: str) -> Tokens:
        """Split `text`, in which every document ends with a line break."""
        if callable(self.rule):
            return self.split(text.split("\n")[:-1])
        if self.rule == "alphanumeric":
            text = text.lower()
        elif self.rule == "segmented":
            text = "\n".join(with_spaces(text.split("\n")))
        classes = _character_classes(self.rule, text.isascii())
        words, ids, starts = _number_text(text.encode(errors="replace"), classes)
        if self.rule in ("words", "characters", "segmented"):
            words = unicodedata.normalize("NFC", words.lower())
        return self._filtered(Tokens(words.split("\n")[:-1], ids, starts))

    def _filtered(self, tokens: Tokens) -> Tokens:
        if self.rule == "segmented":
            return tokens.keep_words(list(map(self._keeps_segment, tokens.vocabulary)))
        if self.min_length == 1 and not self.stop_words:
            return tokens
        return tokens.keep_words(
            [len(w) >= self.min_length and w not in self.stop_words for w in tokens.vocabulary]
        )

    def _keeps_segment(self, word: str) -> bool:
        is_long = len(word) >= self.min_length or bool(IDEOGRAPH.match(word))
        return is_long and not is_ending(word) and word not in self.stop_words


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def as_lines(documents: Iterable[str]) -> str:
    return "\n".join([*(document.replace("\n", " ") for document in documents), ""])


def number_tokens(documents: Sequence[Sequence[Any]]) -> Tokens:
    """Joining the tokens and splitting them in a kernel is twice as fast as a dictionary."""
    try:
        text = "\n".join([*map("\0".join, documents), ""])
    except TypeError:
        text = ""
    words, ids, starts = _number_text(text.encode(errors="replace"), _GIVEN_TOKENS)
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


@functools.cache
def _character_classes(rule: str, only_ascii: bool) -> AnyArray:
    """What each code point is to a rule."""
    if rule == "alphanumeric":
        every = np.arange(128 if only_ascii else sys.maxunicode + 1, dtype=np.uint32).view("U1")
        return np.where(np.char.isalnum(every) | (every == "_"), _LETTER, _BETWEEN).astype(np.uint8)
    size = 128 if only_ascii else _FIRST_RARE_IDEOGRAPH + 1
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
        for run in UNSPACED.finditer(characters):
            part = classes[run.start() : run.end()]
            part[part != _BETWEEN] = _ALONE
    return classes


def _number_text(encoded: bytes, classes: AnyArray) -> tuple[str, Ints, Ints]:
    """The distinct tokens, a line each; every token's number; and where each line's tokens start.

    `encoded` ends with a line break. `classes` goes by code point, and its last entry also stands
    for those beyond it. One kernel finds the tokens' edges and another numbers the tokens, so that
    neither branches at each edge, where a processor would guess wrong about once a word.
    """
    padded = encoded + bytes(8)
    content = np.frombuffer(padded, np.uint8, len(encoded))
    # The eight bytes from each place on, as one number.
    eights = np.ndarray(len(encoded) + 1, "<i8", padded, strides=(1,))
    begins, ends = np.empty((2, len(content) // 2 + 2), np.int32)
    starts = np.zeros(np.count_nonzero(content == 10) + 1, np.int64)
    _find_edges(content, classes, begins, ends, starts)
    ids, spelled = np.empty(starts[-1], np.int32), np.empty(2 * len(content), np.uint8)
    slots, size = 2 ** max(6, (len(ids) // 4).bit_length()), -1
    while size < 0:
        table, entries = np.zeros(slots, np.int32), np.empty((slots // 2, 2), np.int64)
        size = _number(content, eights, begins, ends, table, entries, ids, spelled)
        slots *= 4
    return spelled[:size].tobytes().decode(), ids, starts


@kernel
def _find_edges(content: Any, classes: Any, begins: Any, ends: Any, starts: Any) -> None:
    n_begun = n_ended = n_lines = 0
    in_word = in_token = False
    for at in range(len(content)):
        code: Any = np.int64(content[at])
        if code >= 0x80:
            if code < 0xC0:
                continue
            width = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
            code &= 0x7F >> width
            for i in range(at + 1, at + width):
                code = code << 6 | content[i] & 0x3F
            code = min(code, len(classes) - 1)
        kind = classes[np.uint64(code)]
        goes_on = in_word & ((kind == _LETTER) | (kind == _MARK))
        begins[np.uint64(n_begun)] = ends[np.uint64(n_ended)] = at
        n_ended += in_token & ~goes_on
        in_word = goes_on | (kind == _LETTER)
        in_token = in_word | (kind == _ALONE)
        n_begun += in_token & ~goes_on
        if code == 10:
            n_lines += 1
            starts[n_lines] = n_begun


@kernel
def _number(
    content: Any,
    eights: Any,
    begins: Any,
    ends: Any,
    table: Any,
    entries: Any,
    ids: Any,
    spelled: Any,
) -> int:
    """Gives the bytes used in `spelled`, or -1 if `table` is too small.

    A row of `entries` holds a word's first eight bytes, and its first place and length in one.
    """
    n_words = 0
    used: Any = 0
    for token in range(len(ids)):
        begin, length = np.int64(begins[token]), np.int64(ends[token] - begins[token])
        head = eights[begin] << 8 * (8 - length if length < 8 else 0)
        digest = head ^ head >> 29
        for i in range(begin + 8, begin + length):
            digest = digest * 0x100000001B3 + content[i]
        slot = (digest * 0x2545F4914F6CDD1D >> 34) & (len(table) - 1)
        while table[slot]:
            word = table[slot] - 1
            if entries[word, 0] == head and entries[word, 1] & 0xFFFFFFFF == length:
                first, i = entries[word, 1] >> 32, 8
                while i < length and content[first + i] == content[begin + i]:
                    i += 1
                if i >= length:
                    break
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            if n_words == len(entries):
                return -1
            entries[n_words, 0], entries[n_words, 1] = head, begin << 32 | length
            n_words += 1
            table[slot] = n_words
            for i in range(length):
                spelled[used + i] = content[begin + i]
            spelled[used + length] = 10
            used += length + 1
        ids[token] = table[slot] - 1
    return int(used)
