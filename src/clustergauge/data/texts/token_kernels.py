"""Splits UTF-8 text into numbered tokens without holding the GIL.

The work is in two loops, which find the tokens' edges and then number the tokens. Neither
branches at each edge, where a processor would guess wrong about once a word.
"""

from typing import Any

import numpy as np

from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.jit import kernel

# A mark, such as an accent, continues a word but cannot begin one.
BETWEEN, LETTER, MARK, ALONE = range(4)


def number_text(encoded: bytes, classes: AnyArray) -> tuple[str, Ints, Ints]:
    """The distinct tokens, a line each; every token's number; and where each line's tokens start.

    `encoded` ends with a line break. `classes` goes by code point, and its last entry also stands
    for those beyond it.
    """
    padded = encoded + bytes(8)
    content = np.frombuffer(padded, np.uint8, len(encoded))
    eights = np.ndarray(
        len(encoded) + 1, "<i8", padded, strides=(1,)
    )  # the 8 bytes from each place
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
        goes_on = in_word & ((kind == LETTER) | (kind == MARK))
        begins[np.uint64(n_begun)] = ends[np.uint64(n_ended)] = at
        n_ended += in_token & ~goes_on
        in_word = goes_on | (kind == LETTER)
        in_token = in_word | (kind == ALONE)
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
