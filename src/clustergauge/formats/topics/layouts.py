"""Finds the topics in rows of cells: a topic a row, a topic a column, or a word a row."""

import re
from collections import defaultdict
from itertools import pairwise

from clustergauge.errors import InputError, Notes
from clustergauge.formats.topics.lines import Rows, bare, split_words
from clustergauge.formats.topics.matrices import as_matrix, is_number, numbers_in, sample_of
from clustergauge.formats.topics.parts import (
    TOPIC_LABEL,
    TopicId,
    TopicParts,
    topic_id,
    topic_number,
)
from clustergauge.formats.topics.surroundings import (
    ID_HEADER,
    NAME_PREFIX,
    PREFIX,
    WEIGHT_HEADER,
    WORD_HEADER,
    is_header,
    trimmed,
    without_surroundings,
)

_LONGEST_LIST = 100
_TOP_ROWS = 8
_SURELY_A_MATRIX = 20  # columns of numbers
_LEADING_WEIGHT = re.compile(r"\d+[.,]\d+\s+")


def topics_in(rows: Rows, name: str, notes: Notes, has_header: bool = False) -> TopicParts:
    rows = [trimmed(row) for row in rows]
    if not any(rows):
        raise InputError(f"There are no topics in {name}. Give a line of words for each topic.")
    if blocks := _in_column_blocks(rows):
        return _by_column(blocks)
    rows = without_surroundings(rows, name, notes, has_header)
    triples = _are_triples(rows)
    if not triples and (matrix := as_matrix(_without_remarks(rows, name, notes), name)):
        return matrix
    header: list[str] = []
    if len(rows) == 1 and ID_HEADER.fullmatch(rows[0][0]) and is_header(rows[0], [[]]):
        raise _no_topics_below(name)
    if len(rows) > 1 and (has_header or is_header(rows[0], rows[1:])):
        header, rows = rows[0], [row for row in rows[1:] if row != rows[0]]
    width = max(map(len, [header, *rows]))
    if width * len(rows) > 100 * sum(map(len, rows)) + 10_000:
        raise InputError(f"The lines of {name} differ too much in length to be topics.")
    columns = [[row[i] if i < len(row) else "" for row in rows] for i in range(width)]
    named = [(header[i] if i < len(header) else "", column) for i, column in enumerate(columns)]
    named = [(title, column) for title, column in named if any(column)]
    if not named:
        raise _no_topics_below(name)
    if header and not triples and _names_topics(named):
        if not any(topic_number(title) is not None for title, _ in named):
            notes.add(f"Read each column of {name} as a topic, named by its first cell.")
        return _by_column(named)
    by_word = _by_word(named, bool(header), triples and len(named) == 3, name)
    return by_word or _by_row(named, bool(header), name)


def _are_triples(rows: Rows) -> bool:
    """Topic, word and weight in every row, with topics that repeat."""
    sample = sample_of(rows[1:])
    worded = sum(is_number(row[2]) - is_number(row[1]) for row in sample if len(row) == 3)
    return 2 * worded > len(sample) and 2 * len({row[0] for row in rows[1:]}) < len(rows)


def _no_topics_below(name: str) -> InputError:
    return InputError(f"{name} has a header but no topics below it.")


def _without_remarks(rows: Rows, name: str, notes: Notes) -> Rows:
    """Of the text beside a table of weights, keep one column, as the first. Other rows stay."""
    header, sample = rows[0], sample_of(rows[1:])
    if not sample:
        return rows

    def cells(column: int, body: Rows = sample) -> list[str]:
        return [row[column] if column < len(row) else "" for row in body]

    def is_text(column: int) -> bool:
        if is_number(cells(column, sample[:1])[0]):
            return False
        filled = [cell for cell in cells(column) if cell]
        return 2 * sum(not is_number(cell) for cell in filled) > len(filled) > 0

    texts = [column for column in range(len(header)) if is_text(column)]
    wordy = [column for column in texts if WORD_HEADER.fullmatch(header[column])]
    labels = sorted({0, *texts} if ID_HEADER.fullmatch(header[0]) else texts)
    weights = sorted(set(range(len(header))) - set(labels))
    if texts in ([], [0]) or len(weights) < max(2, len(texts)):
        return rows
    kept = (wordy or labels)[0]
    titles = [header[column] for column in weights]
    by_word = all(topic_number(title) is not None for title in titles)
    brief = all(len(cell.replace(",", " ").split()) < 3 for n in texts for cell in cells(n))
    words_above = not wordy and not any("." in t or WEIGHT_HEADER.fullmatch(t) for t in titles)
    if not (len(weights) >= _SURELY_A_MATRIX > len(texts) or (brief and (by_word or words_above))):
        return rows
    if len(set(cells(kept))) < len(sample):
        return rows
    if ignored := [header[column] for column in labels if column != kept and header[column]]:
        notes.add(f"Ignored these columns beside the weights in {name}: {', '.join(ignored)}.")
    return [[row[n] if n < len(row) else "" for n in (kept, *weights)] for row in rows]


def _names_topics(named: list[tuple[str, list[str]]]) -> bool:
    """Whether each column is a topic. Bare numbers above columns are taken for ranks."""
    header = [title for title, _ in named]
    titles = [title for title in header if not ID_HEADER.fullmatch(title)]
    if any(WORD_HEADER.fullmatch(title) for title in titles) or not titles:
        return False
    if any(re.match(TOPIC_LABEL + r"-?\d", title, re.I) for title in titles):
        return True
    stems = {re.sub(r"\d+$", "", title) for title in titles[1:]}
    if len(titles) == len(header) == 2:
        single = all(cell.isalpha() for _, column in named for cell in column if cell)
        return single and titles[0].rstrip("0123456789") not in stems
    return len(titles) == len(header) > 2 and len(stems) > 1


def _in_column_blocks(rows: Rows) -> list[tuple[str, list[str]]]:
    """Each topic's name stands above its own pair of columns, headed "word" and "weight"."""
    for number, (names, titles) in enumerate(pairwise(rows[:_TOP_ROWS])):
        starts = [at for at, title in enumerate(titles) if WORD_HEADER.fullmatch(title)]
        if len(starts) < 2 or len({titles[at] for at in starts}) > 1:
            continue
        topics = list(dict.fromkeys(filter(None, names[max(starts[0] - 1, 0) :])))
        if len(topics) == len(starts):
            body = [row for row in rows[number + 2 :] if row]
            columns = [[row[at] for row in body if at < len(row) and row[at]] for at in starts]
            return list(zip(topics, columns, strict=True))
    return []


def _by_column(named: list[tuple[str, list[str]]]) -> TopicParts:
    kept = [(title, column) for title, column in named if title and not _is_numeric(column)]
    return TopicParts(
        ids=[topic_id(re.sub(r"(?i)(?<=\d) words?$", "", title)) for title, _ in kept],
        words=[[bare(cell) for cell in column] for _, column in kept],
    )


def _by_word(
    named: list[tuple[str, list[str]]], has_header: bool, triples: bool, name: str
) -> TopicParts | None:
    """A row for each topic and word, perhaps with a weight or a rank."""

    def titled(pattern: re.Pattern[str]) -> list[list[str]]:
        return [column for title, column in named if title and pattern.fullmatch(title)]

    if has_header:
        ids, words = titled(ID_HEADER), titled(WORD_HEADER)
        weights, ranks = titled(WEIGHT_HEADER), titled(re.compile("rank", re.I))
        if triples and not words:
            ids, words = [named[0][1]], [named[1][1]]
    else:
        columns = [column for _, column in named]
        ids, words, weights, ranks = columns[:1], columns[1:2], columns[2:], []
        if len(weights) > 1 or not all(map(_is_numeric, weights)):
            return None
        if not weights and not _is_numeric(ids[0]):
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
    titled = [column for title, column in ranked if WORD_HEADER.fullmatch(title)]
    if titled:  # words that run on past the end of the header
        last = max(number for number, (title, _) in enumerate(named) if title)
        titled += columns[last + 1 :] if titled[-1] is columns[last] else []
    labels = [column for title, column in named if title and ID_HEADER.fullmatch(title)]
    ids: list[TopicId] | None = None
    if has_header and len(columns) > 1 and (labels or ID_HEADER.fullmatch(named[0][0])):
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
    for pattern in (PREFIX, NAME_PREFIX):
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
