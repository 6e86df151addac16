"""Recognises a table of weights, with the words along either side."""

import contextlib
import re
from typing import TypeVar

import numpy as np

from clustergauge.errors import InputError
from clustergauge.formats.tables.numbers import NumberText
from clustergauge.formats.topics.lines import Rows
from clustergauge.formats.topics.parts import TopicId, TopicParts, topic_id, topic_number
from clustergauge.runtime.arrays import Floats

Item = TypeVar("Item")

_LONGEST_PHRASE = 4
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?%?")

_MAY_BE_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,'\u00a0\u202f]\d{3}(?!\d)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\u00a0\u202f]\d{3})+(?:[.,]\d+)?")


def is_number(cell: str) -> bool:
    return bool((cell.isascii() and _NUMBER.fullmatch(cell)) or _GROUPED.fullmatch(cell))


def _ungrouped(cell: str) -> float:
    return float(cell.replace(",", ".").rstrip("%")) / (100 if cell.endswith("%") else 1)


def numbers_in(cells: list[str], name: str) -> list[float | None]:
    """The cells together settle whether 1,234 is a fraction."""
    if not any(_MAY_BE_GROUPED.match(cell) for cell in cells):
        return [_ungrouped(cell) if is_number(cell) else None for cell in cells]
    import polars as pl

    scan = NumberText(pl.Series(cells, dtype=pl.String))
    if scan.beside_whole and "." in str(scan.ambiguous):
        raise InputError(
            f"Beside the whole numbers in {name}, {scan.ambiguous} may be a fraction or thousands. "
            "Save the file without thousands separators, or with another number of decimals."
        )
    decimal_comma = "," in str(scan.ambiguous) and not scan.beside_whole
    return scan.read("," if decimal_comma else ".").values.to_list()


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
    if any(len(row[0].replace(",", " ").split()) > _LONGEST_PHRASE for row in sample):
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


def sample_of(items: list[Item]) -> list[Item]:
    """Spread out, since a sorted vocabulary begins with its numbers."""
    return items[:: len(items) // 50 + 1]


def counts_up(cells: list[str]) -> bool:
    numbers = [topic_number(cell) for cell in cells]
    return any(numbers == list(range(first, first + len(cells))) for first in (-1, 0, 1))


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
