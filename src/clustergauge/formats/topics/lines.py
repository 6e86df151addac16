"""Cuts the text of a topics file into rows of cells, whoever typed or printed it."""

import csv
import io
import re

from clustergauge.errors import InputError
from clustergauge.formats.topics.parts import TOPIC_LABEL

Rows = list[list[str]]

_SEPARATORS = "\t;|,，、"  # noqa: RUF001
_QUOTED = re.compile(r'"[^"\n]*"')
_MARKUP = re.compile(r"# (?!topic ?\d)|sep=.$|```|(?=.*---)[-|:+ ]+$", re.I)
_BULLET = re.compile(r"^ *[-*•] +")
_HEADING = re.compile(rf"[#*= ]{{0,8}}({TOPIC_LABEL}-?\d+)(?: top words)?[:*= ]{{0,8}}", re.I)
_R_ROW = re.compile(r'^ *\[\d+,\] +"', re.M)
_STM_LIST = "Highest Prob:"
_GENSIM_TERM = re.compile(r'(?<![\d.])(-?\d{1,9}\.\d{1,20})\*"([^"\n]*)"')
_TRAILING_WEIGHT = re.compile(r"(?: ?[(:=] ?|\s)-?\d*\.\d+(?:e-?\d+)?\)?(?=$|[\s,;])")
_WRAPPING = "[](){}'\"“”‘’ \t\xa0"  # noqa: RUF001


def split_rows(text: str, name: str) -> Rows:
    """Blank lines are kept, as empty rows. Words between spaces stay together in one cell."""
    lines = [line for line in text.split("\n") if not _MARKUP.match(line)]
    lines = [_BULLET.sub("", line) for line in lines]
    if _R_ROW.search(text):
        return _r_columns(lines)
    if _GENSIM_TERM.search(text):
        return [_gensim_row(line) for line in lines if _GENSIM_TERM.search(line)]
    if blocks := _blocks(lines):
        return blocks
    separator = separator_of([_QUOTED.sub("", line) for line in lines if line.strip()])
    if separator is None:
        return [[line] for line in lines]
    try:
        stream = io.StringIO("\n".join(lines))
        return list(csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if "limit" in str(error):
            raise InputError(f"{name} has a very long cell. Check its quotation marks.") from error
        return [line.split(separator) for line in lines]


def separator_of(lines: list[str]) -> str | None:
    """The first separator that most lines have, or the last line, below a few of title."""
    for separator in _SEPARATORS:
        having = [separator in line for line in lines]
        if 2 * sum(having) > len(lines) or (having[-2:] == [True, True] and len(lines) < 8):
            return separator
    return None


def split_words(cells: list[str]) -> Rows:
    """The words of cells that each hold a whole topic."""
    cells = [
        "\t".join(word for _, word in _GENSIM_TERM.findall(cell)) or _TRAILING_WEIGHT.sub("", cell)
        for cell in cells
    ]
    # Lists may differ in their separators, but one comma among many spaces separates nothing.
    common = separator_of(cells)
    return [
        [bare(word) for word in cell.split(common if common and common in cell else _own(cell))]
        for cell in cells
    ]


def bare(word: str) -> str:
    """A word without the weight, quotes or brackets that printing a list leaves around it."""
    word = _TRAILING_WEIGHT.sub("", word.strip())
    return word.strip(_WRAPPING) or word.strip("[]'\" ")


def _own(cell: str) -> str | None:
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
    for _, body in blocks:
        if body and body[0].startswith(_STM_LIST):  # its FREX and other rankings follow
            body[:] = [body[0].removeprefix(_STM_LIST)]
    return [
        [label, body[0] if len(body) == 1 else "\t".join(bare(word) for word in body)]
        for label, body in blocks
    ]
