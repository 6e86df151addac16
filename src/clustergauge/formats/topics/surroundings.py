"""Tells topics from what surrounds them in a file: titles, a header, units and footers."""

import re

from clustergauge.errors import Notes, counted
from clustergauge.formats.tables.layout import looks_like_unit
from clustergauge.formats.topics.lines import Rows
from clustergauge.formats.topics.matrices import as_matrix, counts_up, is_number
from clustergauge.formats.topics.parts import TOPIC_LABEL, topic_number

_MAX_TITLE_ROWS = 6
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
_OTHER_HEADER = re.compile(r"rank|size|share|alpha|proportion|\d+", re.I)
PREFIX = re.compile(
    rf"\(?((?:{TOPIC_LABEL}|#)?-?\d{{1,9}})(?: ?\([^()]*\))?(?: ?[:)=-]\s*|\.?\s+|\.?$)(.*)",
    re.I | re.S,
)
NAME_PREFIX = re.compile(r"([^:]{1,60}):\s+(.*)", re.S)
_FOOTER = re.compile(r"(?:Total|TOTAL|Sum|Mean|Average):?[\d\s.,%]*|(?:Sources?|Notes?):.*")


def without_surroundings(rows: Rows, name: str, notes: Notes, has_header: bool) -> Rows:
    """The header, if there is one, and the rows of topics."""
    titles = 0 if has_header else _count_titles(rows)
    if skipped := sum(map(bool, rows[:titles])):
        notes.add(f"Skipped {counted(skipped, 'line')} above the topics of {name}.")
    rows = [row for row in rows[titles:] if row]
    if len(rows) > 2 and _is_footer(rows[-1], rows[1:-1]):
        notes.add(f"Left out the last line of {name}: {_opening(rows.pop())}.")
    if len(rows) > 2 and _holds_units(rows[1], rows[2:]):
        rest = [rows[0], *rows[2:]]
        if has_header or is_header(rest[0], rest[1:]) or as_matrix(rest, name):
            notes.add(f"Left out the line below the header of {name}: {_opening(rows[1])}.")
            return rest
    return rows


def _opening(row: list[str]) -> str:
    return repr(" ".join(row).strip()[:40])


def _is_footer(row: list[str], above: Rows) -> bool:
    named = all(NAME_PREFIX.match(other[0]) and not PREFIX.match(other[0]) for other in above)
    return bool(_FOOTER.fullmatch(" ".join(row))) and not named


def _holds_units(row: list[str], below: Rows) -> bool:
    """Words such as "years" are units too, so those alone do not make a row of units."""
    cells = [cell for cell in row if cell]
    if not all(looks_like_unit(cell) and not re.search("[,'\"]", cell) for cell in cells):
        return False
    return not "".join(cells).isalpha() or all(PREFIX.match(other[0]) for other in below)


def trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _count_titles(rows: Rows) -> int:
    """How many rows stand above the header or, without one, above the first topic."""
    filled = [i for i, row in enumerate(rows) if row]
    body = [rows[i] for i in filled]
    for skip in range(min(_MAX_TITLE_ROWS, len(body) - 1)):
        below = body[skip + 1 :]
        if skip and len(body[skip - 1]) >= len(body[skip]) > 1 and _holds_units(body[skip], below):
            return filled[skip - 1]
        if is_header(body[skip], below) and (len(body[skip]) > 1 or len(below[0]) == 1):
            return filled[skip]
    for skip in range(min(_MAX_TITLE_ROWS, len(body) // 2), 0, -1):
        last, below = body[skip - 1], body[skip:]
        if filled[skip] == filled[skip - 1] + 1 and _are_plain_words(last):
            continue  # a short topic
        if len(last) < 3 <= min(map(len, below)) and all(len(row) < 3 for row in body[:skip]):
            return filled[skip]
        if len(last) <= 2 and not PREFIX.match(last[0]) and _is_title(last, below):
            return filled[skip]
    return 0


def _are_plain_words(cells: list[str]) -> bool:
    return all(cell.isalpha() and cell == cell.lower() for cell in cells) and cells != ["topics"]


def _is_title(row: list[str], below: Rows) -> bool:
    if all(is_number(cell) for cell in " ".join(below[-1]).split()):
        return False  # the words above a table of weights
    if all(PREFIX.match(other[0]) for other in below):
        return len(row) == 1 or len(below) > 1
    line, rest = " ".join(row), " ".join(" ".join(other) for other in below)
    shorter = len(line.split()) < min(len(" ".join(other).split()) for other in below)
    return line.endswith(":") or (shorter and line != line.lower() and rest == rest.lower())


def is_header(row: list[str], below: Rows) -> bool:
    cells = row if len(row) > 1 else re.sub(r"(?i)top (?:\d+ )?", "", row[0]).split()
    first = [word for cell in below[0] for word in cell.split()]
    if sum(bool(WORD_HEADER.fullmatch(word)) for word in first) > 1:
        return False  # the topics themselves are made of such words
    alike = len(below[0]) == len(first) or len(row) == len(below[0]) == 1
    if len(cells) > 2 and first and alike and _are_plain_words(cells + first):
        return False  # a topic such as "score value count", above others like it
    if all(cell.isdecimal() for cell in cells):
        return counts_up(cells)
    known = (WORD_HEADER, ID_HEADER, WEIGHT_HEADER, _OTHER_HEADER)
    if all(any(p.fullmatch(c) for p in known) or topic_number(c) is not None for c in cells):
        return True
    if len(row) == 1 or PREFIX.match(row[0]):
        return False
    if ID_HEADER.fullmatch(row[0]) and all(c.endswith(str(n)) for n, c in enumerate(row[1:], 1)):
        return True
    # Other names are told by the numbers below them, or by their capitals.
    rest = "".join(cell for other in below for cell in other)
    return (
        len(row) >= len(below[0]) and all(r and topic_number(r[0]) is not None for r in below)
    ) or (len(below) > 2 and rest.islower() and all(cell[:1].isupper() for cell in row))
