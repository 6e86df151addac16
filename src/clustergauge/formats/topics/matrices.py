"""Recognises a table of weights, with the words along either side."""

import contextlib
import re

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.topics.cells import (
    ID_HEADER,
    WEIGHT_HEADER,
    WORD_HEADER,
    Rows,
    column_of,
    counts_up,
    is_number,
    numbers_in,
    sample_of,
)
from clustergauge.formats.topics.parts import TopicId, TopicParts, topic_id, topic_number
from clustergauge.runtime.arrays import Floats

_LONGEST_PHRASE = 4
_SURELY_A_MATRIX = 20  # columns of numbers


def as_matrix(rows: Rows, name: str) -> TopicParts | None:
    """None unless most rows below the first hold only numbers right of their first cell."""
    if all(len(row) == 1 for row in rows[:3]):
        if not _are_numbers(rows[-1][0].split()[1:]):
            return None
        rows = [" ".join(row).split() for row in rows]
    header, *body = _with_ids_first(rows)
    rows = [header, *body]
    labels = [row[0] for row in body]
    sample = sample_of(body or rows)
    if 2 * sum(_are_numbers(row[1:]) for row in sample) <= len(sample):
        return None
    if any(_count_words(row[0]) > _LONGEST_PHRASE for row in sample):
        return None  # lists of words, with their numbers behind them
    if len(header) + 1 == len(rows[-1]):
        header = ["", *header]  # R leaves out the corner
    if _are_numbers(header) and not (body and counts_up(header)):
        return TopicParts(topic_word=_numbers(rows, name))
    if not body:
        return None
    numeric_labels = sum(is_number(row[0]) for row in sample)
    if 2 * numeric_labels > len(sample) and not (counts_up(labels) and _is_corner(header[0])):
        weights = _numbers(body, name, len(header))
        return TopicParts(vocabulary=None if counts_up(header) else header, topic_word=weights)
    if _are_numbers(header[1:]) and not counts_up(header[1:]):
        if _is_corner(header[0]):
            return None
        weights = _numbers([row[1:] for row in rows], name)
        return TopicParts(vocabulary=[row[0] for row in rows], topic_word=weights.T)
    weights = _numbers([row[1:] for row in body], name, len(header) - 1)
    if _are_topics(header[1:]) and _are_topics(labels):
        return TopicParts(ids=_ids(labels), topic_word=weights)
    if _are_topics(header[1:]) or (not _are_topics(labels) and len(labels) > len(header)):
        return TopicParts(ids=_ids(header[1:]), vocabulary=labels, topic_word=weights.T)
    return TopicParts(ids=_ids(labels), vocabulary=header[1:], topic_word=weights)


def without_remarks(rows: Rows, name: str, notes: Notes) -> Rows:
    """Of the text beside a table of weights, keep one column, as the first. Other rows stay."""
    header, sample = rows[0], sample_of(rows[1:])
    columns = [column_of(sample, at) for at in range(len(header) if sample else 0)]
    texts = [at for at, cells in enumerate(columns) if _is_text(cells)]
    if texts in ([], [0]):
        return rows
    wordy = [at for at in texts if WORD_HEADER.fullmatch(header[at])]
    labels = sorted({0, *texts} if ID_HEADER.fullmatch(header[0]) else texts)
    weights = sorted(set(range(len(header))) - set(labels))
    kept, titles = (wordy or labels)[0], [header[at] for at in weights]
    if len(weights) < max(2, len(texts)) or len(set(columns[kept])) < len(sample):
        return rows
    # A few columns of numbers may be scores beside lists of words.
    brief = all(_count_words(cell) < 3 for at in texts for cell in columns[at])
    words_above = not wordy and not any("." in t or WEIGHT_HEADER.fullmatch(t) for t in titles)
    is_wide = len(weights) >= _SURELY_A_MATRIX > len(texts)
    if not (is_wide or (brief and (_are_topics(titles) or words_above))):
        return rows
    if ignored := [header[at] for at in labels if at != kept and header[at]]:
        notes.add(f"Ignored these columns beside the weights in {name}: {', '.join(ignored)}.")
    return [[row[at] if at < len(row) else "" for at in (kept, *weights)] for row in rows]


def _is_text(cells: list[str]) -> bool:
    filled = [] if is_number(cells[0]) else [cell for cell in cells if cell]
    return 2 * sum(not is_number(cell) for cell in filled) > len(filled) > 0


def _count_words(cell: str) -> int:
    return len(cell.replace(",", " ").split())


def _with_ids_first(rows: Rows) -> Rows:
    """A column "topic" that counts up beside fractions numbers the topics, wherever it stands."""
    for at, title in enumerate(rows[0]):
        if at and title and _is_corner(title) and all(len(row) > at for row in rows):
            numbers = [row[at] for row in rows[1:]]
            fractions = any(re.search(r"[.,]\d*[1-9]", cell) for cell in rows[-1])
            if len(numbers) > 1 and fractions and counts_up(numbers):
                return [[row[at], *row[:at], *row[at + 1 :]] for row in rows]
    return rows


def _are_numbers(cells: list[str]) -> bool:
    return bool(cells) and all(is_number(cell) for cell in sample_of(cells))


def _is_corner(cell: str) -> bool:
    return bool(re.fullmatch(r"(?:topic|cluster)?[ _]?(?:id|number|no|index)?", cell, re.I))


def _are_topics(cells: list[str]) -> bool:
    return all(topic_number(cell) is not None for cell in cells)


def _ids(cells: list[str]) -> list[TopicId]:
    return [topic_id(cell) for cell in cells]


def _numbers(rows: Rows, name: str, width: int | None = None) -> Floats:
    width = width or len(rows[0])
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(
                f"Row {number} of the weights in {name} has {len(row):,} cells, not {width:,}. "
                "Fill every cell, with 0 where a word has no weight."
            )
    with contextlib.suppress(ValueError):
        plain = np.array(rows, float)
        # One fraction below 1, or none at all, shows that no point separates thousands.
        if ((plain > 0) & (plain < 1)).any() or (plain == np.trunc(plain)).all():
            return plain
    cells = numbers_in([cell for row in rows for cell in row], name)
    values = [cells[start : start + width] for start in range(0, len(cells), width)]
    for number, (row, read) in enumerate(zip(rows, values, strict=True), 1):
        if None in read:
            raise InputError(
                f"Row {number} of the weights in {name} holds {row[read.index(None)]!r:.40}, "
                "which is not a number. Mend that cell."
            )
    return np.array(values, float)
