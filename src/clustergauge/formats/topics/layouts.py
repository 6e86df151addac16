"""Finds the topics in rows of cells.

Titles, units and footers are taken away first. What is left is a table of weights, or holds a topic
a column, a word a row, or a topic a row.
"""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.tables.layout import looks_like_unit
from clustergauge.formats.topics.cells import (
    ID_HEADER,
    WEIGHT_HEADER,
    WORD_HEADER,
    Rows,
    bare,
    column_of,
    counts_up,
    is_number,
    numbers_in,
    sample_of,
    split_words,
)
from clustergauge.formats.topics.matrices import as_matrix, without_remarks
from clustergauge.formats.topics.parts import (
    TOPIC_LABEL,
    TopicId,
    TopicParts,
    topic_id,
    topic_number,
)

_MAX_TITLE_ROWS = 6
_LONGEST_LIST = 100
_RANK_HEADER = re.compile("rank", re.I)
_OTHER_HEADER = re.compile(r"size|share|alpha|proportion|\d+", re.I)
_HEADERS = (WORD_HEADER, ID_HEADER, WEIGHT_HEADER, _RANK_HEADER, _OTHER_HEADER)
_NUMBER_LABEL = re.compile(
    rf"\(?((?:{TOPIC_LABEL}|#)?-?\d{{1,9}})(?: ?\([^()]*\))?(?: ?[:)=-]\s*|\.?\s+|\.?$)(.*)",
    re.I | re.S,
)
_NAME_LABEL = re.compile(r"([^:]{1,60}):\s+(.*)", re.S)
_FOOTER = re.compile(r"(?:Total|TOTAL|Sum|Mean|Average):?[\d\s.,%]*|(?:Sources?|Notes?):.*")
_LEADING_WEIGHT = re.compile(r"\d+[.,]\d+\s+")


class _Column(NamedTuple):
    title: str
    cells: list[str]


def topics_in(rows: Rows, name: str, notes: Notes, has_header: bool = False) -> TopicParts:
    rows, after_blank = _without_blanks(rows)
    if not rows:
        raise InputError(f"There are no topics in {name}. Give a line of words for each topic.")
    if blocks := _column_blocks(rows):
        return _by_column(blocks)
    if not has_header and (n_titles := _count_titles(rows, after_blank)):
        notes.add(f"Skipped {counted(n_titles, 'line')} above the topics of {name}.")
        rows = rows[n_titles:]
    rows = _without_footer_and_units(rows, name, notes, has_header)
    triples = _are_triples(rows)
    if not triples and (matrix := as_matrix(without_remarks(rows, name, notes), name)):
        return matrix
    header, rows = _split_header(rows, has_header)
    columns = _columns(header, rows, name)
    if header and not triples and _names_topics(columns):
        if all(topic_number(title) is None for title, _ in columns):
            notes.add(f"Read each column of {name} as a topic, named by its first cell.")
        return _by_column(columns)
    by_word = _by_word(columns, bool(header), triples and len(columns) == 3, name)
    return by_word or _by_row(columns, bool(header), name)


def _without_blanks(rows: Rows) -> tuple[Rows, set[int]]:
    """The rows that hold something, trimmed, and which of them come after a blank one."""
    filled: Rows = []
    after_blank = set()
    for row in rows:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            filled.append(cells)
        else:
            after_blank.add(len(filled))
    return filled, after_blank


def _count_titles(rows: Rows, after_blank: set[int]) -> int:
    """How many rows stand above the header or, without one, above the first topic."""
    for skip in range(min(_MAX_TITLE_ROWS, len(rows) - 1)):
        row, below = rows[skip], rows[skip + 1 :]
        if skip and len(rows[skip - 1]) >= len(row) > 1 and _holds_units(row, below):
            return skip - 1
        if _is_header(row, below) and (len(row) > 1 or len(below[0]) == 1):
            return skip
    for skip in range(min(_MAX_TITLE_ROWS, len(rows) // 2), 0, -1):
        last, below = rows[skip - 1], rows[skip:]
        if len(last) > 2 or (skip not in after_blank and _are_plain_words(last)):
            continue  # a topic
        if max(map(len, rows[:skip])) < 3 <= min(map(len, below)) or _is_title(last, below):
            return skip
    return 0


def _is_title(row: list[str], below: Rows) -> bool:
    if _NUMBER_LABEL.match(row[0]):
        return False
    if all(is_number(cell) for cell in " ".join(below[-1]).split()):
        return False  # the words above a table of weights
    if _are_numbered(below):
        return len(row) == 1 or len(below) > 1
    line, rest = " ".join(row), " ".join(" ".join(other) for other in below)
    shorter = len(line.split()) < min(len(" ".join(other).split()) for other in below)
    return line.endswith(":") or (shorter and line != line.lower() and rest == rest.lower())


def _without_footer_and_units(rows: Rows, name: str, notes: Notes, has_header: bool) -> Rows:
    if len(rows) > 2 and _is_footer(rows[-1], rows[1:-1]):
        notes.add(f"Left out the last line of {name}: {_opening(rows[-1])}.")
        rows = rows[:-1]
    if len(rows) > 2 and _holds_units(rows[1], rows[2:]):
        rest = [rows[0], *rows[2:]]
        if has_header or _is_header(rest[0], rest[1:]) or as_matrix(rest, name):
            notes.add(f"Left out the line below the header of {name}: {_opening(rows[1])}.")
            return rest
    return rows


def _opening(row: list[str]) -> str:
    return repr(" ".join(row).strip()[:40])


def _is_footer(row: list[str], above: Rows) -> bool:
    """Below topics such as "Sport: goal match", "Notes: chord key" is one more."""
    named = all(_NAME_LABEL.match(r[0]) and not _NUMBER_LABEL.match(r[0]) for r in above)
    return bool(_FOOTER.fullmatch(" ".join(row))) and not named


def _holds_units(row: list[str], below: Rows) -> bool:
    """Words such as "years" are units too, so those alone do not make a row of units."""
    cells = [cell for cell in row if cell]
    if not all(looks_like_unit(cell) and not re.search("[,'\"]", cell) for cell in cells):
        return False
    return not "".join(cells).isalpha() or _are_numbered(below)


def _are_numbered(rows: Rows) -> bool:
    return all(_NUMBER_LABEL.match(row[0]) for row in rows)


def _are_plain_words(cells: list[str]) -> bool:
    return all(cell.isalpha() and cell == cell.lower() for cell in cells) and cells != ["topics"]


def _split_header(rows: Rows, has_header: bool) -> tuple[list[str], Rows]:
    """The header, which is empty if there is none, and the rows below it that do not repeat it."""
    first, *below = rows
    if below:
        is_header = has_header or _is_header(first, below)
    else:
        is_header = bool(ID_HEADER.fullmatch(first[0])) and _is_header(first, [[]])
    return (first, [row for row in below if row != first]) if is_header else ([], rows)


def _is_header(row: list[str], below: Rows) -> bool:
    cells = row if len(row) > 1 else re.sub(r"(?i)top (?:\d+ )?", "", row[0]).split()
    first = [word for cell in below[0] for word in cell.split()]
    if sum(bool(WORD_HEADER.fullmatch(word)) for word in first) > 1:
        return False  # the topics themselves are made of such words
    alike = len(below[0]) == len(first) or len(row) == len(below[0]) == 1
    if len(cells) > 2 and first and alike and _are_plain_words(cells + first):
        return False  # a topic such as "score value count", above others like it
    if all(cell.isdecimal() for cell in cells):
        return counts_up(cells)
    if all(any(p.fullmatch(c) for p in _HEADERS) or topic_number(c) is not None for c in cells):
        return True
    if len(row) == 1 or _NUMBER_LABEL.match(row[0]):
        return False
    if ID_HEADER.fullmatch(row[0]) and all(c.endswith(str(n)) for n, c in enumerate(row[1:], 1)):
        return True
    # Other names are told by the numbers below them, or by their capitals.
    if len(row) >= len(below[0]) and all(r and topic_number(r[0]) is not None for r in below):
        return True
    rest = "".join(cell for other in below for cell in other)
    return len(below) > 2 and rest.islower() and all(cell[:1].isupper() for cell in row)


def _columns(header: list[str], rows: Rows, name: str) -> list[_Column]:
    """Those that hold something."""
    width = max(map(len, [header, *rows]))
    if width * len(rows) > 100 * sum(map(len, rows)) + 10_000:
        raise InputError(f"The lines of {name} differ too much in length to be topics.")
    titles = header + [""] * (width - len(header))
    columns = [_Column(title, column_of(rows, at)) for at, title in enumerate(titles)]
    if not (filled := [column for column in columns if any(column.cells)]):
        raise InputError(f"{name} has a header but no topics below it.")
    return filled


def _titled(columns: list[_Column], pattern: re.Pattern[str]) -> list[list[str]]:
    return [cells for title, cells in columns if title and pattern.fullmatch(title)]


def _are_triples(rows: Rows) -> bool:
    """Topic, word and weight in every row, with topics that repeat."""
    sample = sample_of(rows[1:])
    worded = sum(is_number(row[2]) - is_number(row[1]) for row in sample if len(row) == 3)
    return 2 * worded > len(sample) and 2 * len({row[0] for row in rows[1:]}) < len(rows)


def _names_topics(columns: list[_Column]) -> bool:
    """Whether each column is a topic. Bare numbers above columns are taken for ranks."""
    titles = [title for title, _ in columns if not ID_HEADER.fullmatch(title)]
    if not titles or _titled(columns, WORD_HEADER):
        return False
    if any(re.match(TOPIC_LABEL + r"-?\d", title, re.I) for title in titles):
        return True
    if len(titles) < len(columns):
        return False
    stems = [title.rstrip("0123456789") for title in titles]
    if len(titles) == 2:
        single = all(cell.isalpha() for _, cells in columns for cell in cells if cell)
        return single and stems[0] != stems[1]
    return len(set(stems[1:])) > 1


def _column_blocks(rows: Rows) -> list[_Column]:
    """Each topic's name stands above its own pair of columns, headed "word" and "weight"."""
    for number, (names, titles) in enumerate(pairwise(rows[: _MAX_TITLE_ROWS + 2])):
        starts = [at for at, title in enumerate(titles) if WORD_HEADER.fullmatch(title)]
        if len(starts) < 2 or len({titles[at] for at in starts}) > 1:
            continue
        topics = list(dict.fromkeys(filter(None, names[max(starts[0] - 1, 0) :])))
        if len(topics) == len(starts):
            words = [list(filter(None, column_of(rows[number + 2 :], at))) for at in starts]
            return list(map(_Column, topics, words))
    return []


def _by_column(columns: list[_Column]) -> TopicParts:
    kept = [column for column in columns if column.title and not _is_numeric(column.cells)]
    return TopicParts(
        ids=[topic_id(re.sub(r"(?i)(?<=\d) words?$", "", title)) for title, _ in kept],
        words=[[bare(cell) for cell in cells] for _, cells in kept],
    )


def _by_word(
    columns: list[_Column], has_header: bool, triples: bool, name: str
) -> TopicParts | None:
    """A row for each topic and word, perhaps with a weight or a rank."""
    by_place = [cells for _, cells in columns]
    if has_header:
        patterns = (ID_HEADER, WORD_HEADER, WEIGHT_HEADER, _RANK_HEADER)
        ids, words, weights, ranks = (_titled(columns, pattern) for pattern in patterns)
        if triples and not words:
            ids, words = by_place[:1], by_place[1:2]
    else:
        ids, words, weights, ranks = by_place[:1], by_place[1:2], by_place[2:], []
        if len(weights) > 1 or not _is_numeric((weights or ids)[0]):
            return None
        places = len(ids[0]) // len(set(ids[0]))
        if weights and set(weights[0]) == {str(place + 1) for place in range(places)}:
            weights, ranks = [], weights
    if not ids or len(words) != 1 or 2 * len(set(ids[0])) > len(ids[0]):
        return None
    values = numbers_in((weights or ranks or [["0"] * len(ids[0])])[0], name)
    entries: defaultdict[TopicId, list[tuple[str, float]]] = defaultdict(list)
    label = ""
    for cell, word, value in zip(ids[0], words[0], values, strict=True):
        if value is None:
            raise InputError(f"The word {word!r} in {name} has no number for its weight or rank.")
        label = cell or label  # a spreadsheet names a topic only in its first row
        entries[topic_id(label)].append((word, value if weights else -value))
    return _of_entries(entries, bool(weights))


def _of_entries(entries: dict[TopicId, list[tuple[str, float]]], weighted: bool) -> TopicParts:
    """Weights for the same long list of words in every topic are a whole matrix."""
    first, *others = tables = [dict(pairs) for pairs in entries.values()]
    if weighted and len(first) > _LONGEST_LIST and all(t.keys() == first.keys() for t in others):
        matrix = [[table[word] for word in first] for table in tables]
        return TopicParts(ids=list(entries), vocabulary=list(first), topic_word=matrix)
    ranked = [sorted(pairs, key=lambda pair: -pair[1]) for pairs in entries.values()]
    return TopicParts(
        ids=list(entries),
        words=[[word for word, _ in pairs] for pairs in ranked],
        word_weights=[[weight for _, weight in pairs] for pairs in ranked] if weighted else None,
    )


def _by_row(columns: list[_Column], has_header: bool, name: str) -> TopicParts:
    lists, titled = [cells for _, cells in columns], _titled_words(columns)
    labels = _titled(columns, ID_HEADER)
    ids: list[TopicId] | None = None
    if has_header and len(lists) > 1 and (labels or not columns[0].title):
        ids = [topic_id(cell) for cell in (labels or lists)[0]]
        lists = [cells for cells in lists if cells not in labels] if labels else lists[1:]
    elif not (titled and titled[0] is lists[0] and len(lists) > 1):
        ids, lists[0] = _split_labels(lists[0])
    lists = titled if len(columns) > 1 and titled else lists
    lists = [cells for cells in lists if any(cells) and not _is_numeric(cells)]
    if not lists:
        raise InputError(f"{name} holds numbers but no words. Give each topic's top words.")
    # A last column of many words, beside at most a name, is the whole topic.
    if len(lists) == 1 or (len(lists) == 2 and min(map(len, split_words(lists[1]))) > 3):
        if ids is None and len(lists) == 2:
            ids = [topic_id(cell) for cell in lists[0]]
        return TopicParts(ids=ids, words=split_words(lists[-1]))
    rows = [[cell for cell in row if cell] for row in zip(*lists, strict=True)]
    words = [split_words(row)[0] if len(row) == 1 else [bare(c) for c in row] for row in rows]
    return TopicParts(ids=ids, words=words)


def _titled_words(columns: list[_Column]) -> list[list[str]]:
    """The columns headed "word 1" or the like, by rank, and any that run on past the header."""
    ranked = sorted(columns, key=lambda column: int(re.sub(r"\D", "", column.title)[-6:] or 0))
    if not (titled := _titled(ranked, WORD_HEADER)):
        return []
    last = max(at for at, column in enumerate(columns) if column.title)
    runs_on = titled[-1] is columns[last].cells
    return titled + [cells for _, cells in columns[last + 1 :] if runs_on]


def _split_labels(cells: list[str]) -> tuple[list[TopicId] | None, list[str]]:
    """Take "3", "Topic 3:" or "Sport:" off the front, if every row has its own."""
    for pattern in (_NUMBER_LABEL, _NAME_LABEL):
        found = [match for cell in cells if (match := pattern.fullmatch(cell))]
        if len(found) == len(cells):
            lists = [match[2] for match in found]
            if all(map(_LEADING_WEIGHT.match, lists)):  # MALLET's keys, with spaces for tabs
                lists = [_LEADING_WEIGHT.sub("", words, count=1) for words in lists]
            return [topic_id(match[1]) for match in found], lists
    return None, cells


def _is_numeric(column: list[str]) -> bool:
    """Weights and counts fill their column, while a word such as 2004 stands among other words."""
    numbers = [is_number(bare(cell)) for cell in column if cell]
    return all(numbers) and (2 * len(numbers) > len(column) > 1 or "." in "".join(column))
