"""Finds the topics in rows of cells: a topic a row, a topic a column, or a word a row."""

import re
from collections import defaultdict

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.topics.lines import Rows, bare, split_words
from clustergauge.formats.topics.matrices import as_matrix, counts_up, number_in
from clustergauge.formats.topics.parts import (
    TOPIC_LABEL,
    TopicId,
    TopicParts,
    topic_id,
    topic_number,
)

_MAX_TITLE_ROWS = 6
_LONGEST_LIST = 100
_WORD_HEADER = re.compile(
    r"(?:(?:top|topic|key)[ _.]?\d*[ _.]?)?(?:words?|terms?|tokens?|keys|representation)[ _.#]*\d*",
    re.I,
)
_ID_HEADER = re.compile(
    r"(?:topic|cluster|theme)?s?[ _.]?(?:id|no\.?|num|number|name|label|index|#)?|unnamed: 0", re.I
)
_WEIGHT_HEADER = re.compile(r"weight|prob(?:ability)?|beta|phi|score|value|count|freq\w*|n", re.I)
_OTHER_HEADER = re.compile(r"rank|size|share|alpha|proportion|\d+", re.I)
_PREFIX = re.compile(
    rf"\(?((?:{TOPIC_LABEL}|#)?-?\d{{1,9}})(?: ?\([^()]*\))?(?: ?[:)=-]\s*|\.?\s+|\.?$)(.*)",
    re.I | re.S,
)
_NAME_PREFIX = re.compile(r"([^:]{1,60}):\s+(.*)", re.S)


def topics_in(rows: Rows, name: str, notes: Notes, has_header: bool = False) -> TopicParts:
    rows = [_trimmed(row) for row in rows]
    if not any(rows):
        raise InputError(f"There are no topics in {name}. Give a line of words for each topic.")
    titles = 0 if has_header else _count_titles(rows)
    skipped, rows = [row for row in rows[:titles] if row], [row for row in rows[titles:] if row]
    if skipped:
        notes.add(f"Skipped {counted(len(skipped), 'line')} above the topics of {name}.")
    if matrix := as_matrix(rows, name):
        return matrix
    header: list[str] = []
    if len(rows) == 1 and _ID_HEADER.fullmatch(rows[0][0]) and _is_header(rows[0], [[]]):
        raise _no_topics_below(name)
    if len(rows) > 1 and (has_header or _is_header(rows[0], rows[1:])):
        header, rows = rows[0], [row for row in rows[1:] if row != rows[0]]
    width = max(map(len, [header, *rows]))
    if width * len(rows) > 100 * sum(map(len, rows)) + 10_000:
        raise InputError(f"The lines of {name} differ too much in length to be topics.")
    columns = [[row[i] if i < len(row) else "" for row in rows] for i in range(width)]
    named = [(header[i] if i < len(header) else "", column) for i, column in enumerate(columns)]
    named = [(title, column) for title, column in named if any(column)]
    if not named:
        raise _no_topics_below(name)
    if header and _names_topics([title for title, _ in named]):
        return _by_column(named)
    return _by_word(named, bool(header), name) or _by_row(named, bool(header), name)


def _no_topics_below(name: str) -> InputError:
    return InputError(f"{name} has a header but no topics below it.")


def _trimmed(row: list[str]) -> list[str]:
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
        if _is_header(body[skip], below) and (len(body[skip]) > 1 or len(below[0]) == 1):
            return filled[skip]
    for skip in range(min(_MAX_TITLE_ROWS, len(body) // 2), 0, -1):
        last, below = body[skip - 1], body[skip:]
        if len(last) < 3 <= min(map(len, below)) and all(len(row) < 3 for row in body[:skip]):
            return filled[skip]
        if len(last) <= 2 and not _PREFIX.match(last[0]) and _is_title(last, below):
            return filled[skip]
    return 0


def _is_title(row: list[str], below: Rows) -> bool:
    if all(number_in(cell) is not None for cell in " ".join(below[-1]).split()):
        return False  # the words above a table of weights
    if all(_PREFIX.match(other[0]) for other in below):
        return len(row) == 1 or len(below) > 1
    line, rest = " ".join(row), " ".join(" ".join(other) for other in below)
    shorter = len(line.split()) < min(len(" ".join(other).split()) for other in below)
    return line.endswith(":") or (shorter and line != line.lower() and rest == rest.lower())


def _is_header(row: list[str], below: Rows) -> bool:
    cells = row if len(row) > 1 else re.sub(r"(?i)top (?:\d+ )?", "", row[0]).split()
    first = [word for cell in below[0] for word in cell.split()]
    if sum(bool(_WORD_HEADER.fullmatch(word)) for word in first) > 1:
        return False  # the topics themselves are made of such words
    if all(cell.isdecimal() for cell in cells):
        return counts_up(cells)
    known = (_WORD_HEADER, _ID_HEADER, _WEIGHT_HEADER, _OTHER_HEADER)
    if all(any(p.fullmatch(c) for p in known) or topic_number(c) is not None for c in cells):
        return True
    if len(row) == 1 or _PREFIX.match(row[0]):
        return False
    if _ID_HEADER.fullmatch(row[0]) and all(c.endswith(str(n)) for n, c in enumerate(row[1:], 1)):
        return True
    # Other names are told by the numbers below them, or by their capitals.
    rest = "".join(cell for other in below for cell in other)
    return (
        len(row) >= len(below[0]) and all(r and topic_number(r[0]) is not None for r in below)
    ) or (len(below) > 2 and rest.islower() and all(cell[:1].isupper() for cell in row))


def _names_topics(header: list[str]) -> bool:
    """Whether each column is a topic. Bare numbers above columns are taken for ranks."""
    titles = [title for title in header if not _ID_HEADER.fullmatch(title)]
    if any(_WORD_HEADER.fullmatch(title) for title in titles) or not titles:
        return False
    if any(re.match(TOPIC_LABEL + r"-?\d", title, re.I) for title in titles):
        return True
    stems = {re.sub(r"\d+$", "", title) for title in titles[1:]}
    return len(titles) == len(header) > 2 and len(stems) > 1


def _by_column(named: list[tuple[str, list[str]]]) -> TopicParts:
    kept = [(title, column) for title, column in named if title and not _is_numeric(column)]
    return TopicParts(
        ids=[topic_id(re.sub(r"(?i)(?<=\d) words?$", "", title)) for title, _ in kept],
        words=[[bare(cell) for cell in column] for _, column in kept],
    )


def _by_word(named: list[tuple[str, list[str]]], has_header: bool, name: str) -> TopicParts | None:
    """A row for each topic and word, perhaps with a weight or a rank."""

    def titled(pattern: re.Pattern[str]) -> list[list[str]]:
        return [column for title, column in named if title and pattern.fullmatch(title)]

    if has_header:
        ids, words = titled(_ID_HEADER), titled(_WORD_HEADER)
        weights, ranks = titled(_WEIGHT_HEADER), titled(re.compile("rank", re.I))
    else:
        columns = [column for _, column in named]
        ids, words, weights, ranks = columns[:1], columns[1:2], columns[2:], []
        if len(weights) > 1 or not all(map(_is_numeric, weights)):
            return None
        if not weights and not _is_numeric(ids[0]):
            return None
    if not ids or len(words) != 1 or 2 * len(set(ids[0])) > len(ids[0]):
        return None
    values = [number_in(cell) for cell in (weights or ranks or [["0"] * len(ids[0])])[0]]
    entries: defaultdict[TopicId, list[tuple[str, float]]] = defaultdict(list)
    label = ""
    for cell, word, value in zip(ids[0], words[0], values, strict=True):
        if value is None:
            raise InputError(f"The word {word!r} in {name} has no number for its weight or rank.")
        label = cell or label  # a spreadsheet names a topic only in its first row
        entries[topic_id(label)].append((word, value if weights else -value))
    tables = [dict(pairs) for pairs in entries.values()]
    if (
        weights
        and len(tables[0]) > _LONGEST_LIST
        and all(t.keys() == tables[0].keys() for t in tables)
    ):
        matrix = [[table[word] for word in tables[0]] for table in tables]
        return TopicParts(ids=list(entries), vocabulary=list(tables[0]), topic_word=matrix)
    ranked = [sorted(pairs, key=lambda pair: -pair[1]) for pairs in entries.values()]
    return TopicParts(
        ids=list(entries),
        words=[[word for word, _ in pairs] for pairs in ranked],
        word_weights=[[weight for _, weight in pairs] for pairs in ranked] if weights else None,
    )


def _by_row(named: list[tuple[str, list[str]]], has_header: bool, name: str) -> TopicParts:
    columns = [column for _, column in named]
    ranked = sorted(named, key=lambda pair: int(re.sub(r"\D", "", pair[0])[-6:] or 0))
    titled = [column for title, column in ranked if _WORD_HEADER.fullmatch(title)]
    if titled:  # words that run on past the end of the header
        last = max(number for number, (title, _) in enumerate(named) if title)
        titled += columns[last + 1 :] if titled[-1] is columns[last] else []
    labels = [column for title, column in named if title and _ID_HEADER.fullmatch(title)]
    ids: list[TopicId] | None = None
    if has_header and len(columns) > 1 and (labels or _ID_HEADER.fullmatch(named[0][0])):
        ids = [topic_id(cell) for cell in (labels or columns)[0]]
        columns = [column for column in columns[not labels :] if column not in labels]
    elif not (titled and titled[0] is columns[0] and len(columns) > 1):
        ids, columns[0] = _split_labels(columns[0])
    columns = titled if len(named) > 1 and titled else columns
    columns = [column for column in columns if any(column) and not _is_numeric(column)]
    if not columns:
        raise InputError(f"{name} holds numbers but no words. Give each topic's top words.")
    # A last column of many words, beside at most a name, is the whole topic.
    if len(columns) == 1 or (len(columns) == 2 and min(map(len, split_words(columns[1]))) > 3):
        if ids is None and len(columns) == 2:
            ids = [topic_id(cell) for cell in columns[0]]
        return TopicParts(ids=ids, words=split_words(columns[-1]))
    rows = [[cell for cell in row if cell] for row in zip(*columns, strict=True)]
    words = [split_words(row)[0] if len(row) == 1 else [bare(c) for c in row] for row in rows]
    return TopicParts(ids=ids, words=words)


def _split_labels(cells: list[str]) -> tuple[list[TopicId] | None, list[str]]:
    """Take "3", "Topic 3:" or "Sport:" off the front, if every row has its own."""
    for pattern in (_PREFIX, _NAME_PREFIX):
        found = [match for cell in cells if (match := pattern.fullmatch(cell))]
        if len(found) == len(cells):
            return [topic_id(match[1]) for match in found], [match[2] for match in found]
    return None, cells


def _is_numeric(column: list[str]) -> bool:
    """Weights and counts fill their column, while a word such as 2004 stands among other words."""
    numbers = [number_in(bare(cell)) is not None for cell in column if cell]
    return all(numbers) and (2 * len(numbers) > len(column) > 1 or "." in "".join(column))
