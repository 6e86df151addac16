"""Cuts a topics file into rows of cells, whoever typed or printed it, and reads single cells."""

import csv
import re
from collections.abc import Iterator
from typing import TypeAlias, TypeVar

from clustergauge.errors import InputError
from clustergauge.formats.tables.numbers import NumberText
from clustergauge.formats.topics.parts import TOPIC_LABEL, topic_number

Item = TypeVar("Item")
Rows: TypeAlias = list[list[str]]

WORD_HEADER = re.compile(
    r"(?:(?:top|topic|key)[ _.]?\d*[ _.]?)?"
    r"(?:words?|terms?|tokens?|keys|representation|wort|begriff|mot|terme|palabra)[ _.#]*\d*",
    re.I,
)
ID_HEADER = re.compile(
    r"(?:topic|cluster|th?[eè]m[ea]|sujet)?s?[ _.]?(?:id|no\.?|num|number|name|label|index|#)?"
    r"|unnamed: 0",
    re.I,
)
WEIGHT_HEADER = re.compile(
    r"weight|prob(?:ability)?|beta|phi|score|value|count|freq\w*|n"
    r"|loading|(?:c[-_ ]?)?tf[-_ ]?idf|importance|relevance|gewicht|poids|peso",
    re.I,
)

_BLOCK_CHARACTERS = 2**20
_SAMPLE_SIZE = 50
_SEPARATORS = "\t;|,，、"  # noqa: RUF001
_QUOTED = re.compile(r'"[^"\n]*"')
_MARKUP = re.compile(r"# (?!topic ?\d)|sep=.$|```|(?=.*---)[-|:+ ]+$", re.I)
_BULLET = re.compile(r"^ *[-*•] +")
_HEADING = re.compile(rf"[#*= ]{{0,8}}({TOPIC_LABEL}-?\d+)(?: top words)?[:*= ]{{0,8}}", re.I)
_R_ROW = re.compile(r'^ *\[\d+,\] +"', re.M)
# stm follows its "Highest Prob" with other rankings.
_WORDS_LABEL = re.compile(rf"(?:(?:Marginal )?Highest Prob|{WORD_HEADER.pattern}): +", re.I)
_GENSIM_TERM = re.compile(r'(?<![\d.])(-?\d{1,9}\.\d{1,20})\*"([^"\n]*)"')
_TRAILING_WEIGHT = re.compile(r"(?: ?[(:=] ?|\s)-?\d*\.\d+(?:e-?\d+)?\)?(?=$|[\s,;])")
_WRAPPING = "[](){}'\"“”‘’ \t\xa0"  # noqa: RUF001
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?%?")
_MAY_BE_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,'\u00a0\u202f]\d{3}(?!\d)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\u00a0\u202f]\d{3})+(?:[.,]\d+)?")


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers from 1.

    They come one by one, as a list of them all would take many times the text's memory.
    """
    start, number = 0, 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK_CHARACTERS) + 1 or len(text)
        for line in text[start:end].removesuffix("\n").split("\n"):
            number += 1
            if line.strip():
                yield number, line
        start = end


def split_rows(text: str) -> Rows:
    """A blank line is an empty row. Words between spaces stay together in one cell."""
    lines = [line for line in text.split("\n") if not _MARKUP.match(line)]
    lines = [_BULLET.sub("", line) for line in lines]
    if _R_ROW.search(text):
        return _r_columns(lines)
    if _GENSIM_TERM.search(text):
        return [_gensim_row(line) for line in lines if _GENSIM_TERM.search(line)]
    if blocks := _blocks(lines):
        return blocks
    separator = _common_separator([_QUOTED.sub("", line) for line in lines if line.strip()])
    if separator is None:
        return [[line] for line in lines]
    try:
        ended = (f"{line}\n" for line in lines)
        return list(csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # the quotation marks belong to the words
        return [line.split(separator) for line in lines]


def split_words(cells: list[str]) -> Rows:
    """The words of cells that each hold a whole topic."""
    cells = [
        "\t".join(word for _, word in _GENSIM_TERM.findall(cell)) or _TRAILING_WEIGHT.sub("", cell)
        for cell in cells
    ]
    # Lists may differ in their separators, but one comma among many spaces separates nothing.
    common = _common_separator(cells)
    return [
        [
            bare(word)
            for word in cell.split(common if common and common in cell else _own_separator(cell))
        ]
        for cell in cells
    ]


def bare(word: str) -> str:
    """A word without the weight, quotes or brackets that printing a list leaves around it."""
    word = _TRAILING_WEIGHT.sub("", word.strip())
    return word.strip(_WRAPPING) or word.strip("[]'\" ")


def is_number(cell: str) -> bool:
    return bool((cell.isascii() and _NUMBER.fullmatch(cell)) or _GROUPED.fullmatch(cell))


def numbers_in(cells: list[str], name: str) -> list[float | None]:
    """The cells together settle whether 1,234 is a fraction."""
    if not any(_MAY_BE_GROUPED.match(cell) for cell in cells):
        return [_ungrouped(cell) if is_number(cell) else None for cell in cells]
    import polars as pl

    scan = NumberText(pl.Series(cells, dtype=pl.String))
    doubtful, beside_whole = scan.evidence.doubtful_cell, scan.evidence.beside_whole
    if beside_whole and "." in str(doubtful):
        raise InputError(
            f"Beside the whole numbers in {name}, {doubtful} may be a fraction or thousands. "
            "Save the file without thousands separators, or with another number of decimals."
        )
    decimal_comma = "," in str(doubtful) and not beside_whole
    return scan.read("," if decimal_comma else ".").values.to_list()


def column_of(rows: Rows, at: int) -> list[str]:
    return [row[at] if at < len(row) else "" for row in rows]


def sample_of(items: list[Item]) -> list[Item]:
    """Spread out, since a sorted vocabulary begins with its numbers."""
    return items[:: len(items) // _SAMPLE_SIZE + 1]


def counts_up(cells: list[str]) -> bool:
    numbers = [topic_number(cell) for cell in cells]
    return any(numbers == list(range(first, first + len(cells))) for first in (-1, 0, 1))


def _ungrouped(cell: str) -> float:
    return float(cell.replace(",", ".").rstrip("%")) / (100 if cell.endswith("%") else 1)


def _common_separator(lines: list[str]) -> str | None:
    """The first separator that most lines have, or the last line, below a few of title."""
    for separator in _SEPARATORS:
        having = [separator in line for line in lines]
        if 2 * sum(having) > len(lines) or (having[-2:] == [True, True] and len(lines) < 8):
            return separator
    return None


def _own_separator(cell: str) -> str | None:
    return next((mark for mark in _SEPARATORS if 2 * cell.count(mark) > cell.count(" ")), None)


def _gensim_row(line: str) -> list[str]:
    number = re.search(r"-?\d+", line[: next(_GENSIM_TERM.finditer(line)).start()])
    words = "\t".join(word for _, word in _GENSIM_TERM.findall(line))
    return [number[0], words] if number else [words]


def _r_columns(lines: list[str]) -> Rows:
    """A matrix of words as R prints it: a topic a column, wrapped at the console's width."""
    topics: dict[str, list[str]] = {}
    names: list[str] = []
    for line in lines:
        if _R_ROW.match(line):
            for name, word in zip(names, _QUOTED.findall(line), strict=False):
                topics.setdefault(name, []).append(word)
        else:
            names = re.findall(r"\d+", line)
    return [[name, "\t".join(words)] for name, words in topics.items()]


def _blocks(lines: list[str]) -> Rows:
    """Topics under headings such as "Topic 1:", with their words on one line or on a line each."""
    blocks: list[tuple[str, list[str]]] = []
    for line in lines:
        if heading := _HEADING.fullmatch(line.strip()):
            blocks.append((heading[1], []))
        elif blocks and line.strip("-= \t"):
            blocks[-1][1].append(line.strip())
    return [[label, _words_under_heading(body)] for label, body in blocks]


def _words_under_heading(lines: list[str]) -> str:
    """Where a line is labelled as the words, it and the lines that it wraps onto are all."""
    for at, line in enumerate(lines):
        if label := _WORDS_LABEL.match(line):
            last = next((n for n in range(at, len(lines)) if not lines[n].endswith(",")), at)
            return " ".join(lines[at : last + 1])[label.end() :]
    return lines[0] if len(lines) == 1 else "\t".join(bare(word) for word in lines)
