"""Finds, from a table's first rows, where its header is and where its data begins."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

from clustergauge.errors import Notes
from clustergauge.formats.tables.numbers import ABSENT_AMONG_NUMBERS, looks_like_number

if TYPE_CHECKING:
    import polars as pl

HEAD_ROWS = 100
_COLUMNS_EXAMINED = 60
_SENTENCE = 5  # words
_UNIT = (
    r"(?i)[\[(].*[\])]|units?:?|[kcmµμnd]?(?:m|g|l|s|w|wh|hz|pa|mol)(?:\^?[23²³])?(?:/\w+)?"
    r"|[%$€£¥-]|°[cf]?|years?|yrs?|months?|days?|hours?|h|min|sec|lbs?|ft|in|usd|eur|gbp|count|pcs"
)
_ROW_NAME = r"(?i)id|name|title|author|respondent|participant|customer|user"
_LABELS_NAME = r"(true[ _])?(cluster|label|class|segment|group|truth|category|kind|type|species)"

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """`header` is empty if there is none. `start` is the index of the first row below it."""

    header: Row
    start: int


@dataclass(frozen=True)
class Cells:
    """A frame row for each row below the header. `doubt` says that 1.234 may well be whole."""

    frame: pl.DataFrame
    layout: Layout | None
    decimal_mark: str | None
    doubt: bool = False
    aside: dict[str, str] = field(default_factory=dict)


def looks_like_unit(cell: str) -> bool:
    return re.fullmatch(_UNIT, cell) is not None


def find_layout(rows: list[Row], name: str, notes: Notes) -> Layout:
    """`rows` are stripped cells, and at least one of them is filled."""
    filled = {index: sum(map(bool, row)) for index, row in enumerate(rows) if any(row)}
    counts = list(filled.values())
    typical = sorted(counts[len(counts) // 3 :])[(len(counts) - len(counts) // 3) // 2]
    # A header may leave its first cell empty, above the row names.
    wide = [index for index, count in filled.items() if 2 * count + (not rows[index][0]) > typical]
    numeric = _numeric_columns([rows[index] for index in wide[len(wide) // 3 :]])
    # Above row numbers, the only numbers, pandas and R leave the header's cell empty.
    if numeric and (numeric != [0] or rows[wide[0]][0]):
        header, start = _above_numbers(rows, wide, numeric)
    else:
        header, start = _above_text(rows, wide)
    if header is not None and _is_title_of_one_column(rows, header):
        header, start = header + 1, start + 1
    top = start if header is None else header
    if header is None:
        # Rows with few cells directly above the rest are data with gaps, if they hold numbers.
        while top - 1 in filled and _words_and_numbers(rows[top - 1], numeric)[1]:
            start = top = top - 1
        notes.add(f"{name} has no header, so its columns are named 'column 1' and so on.")
    elif all(looks_like_number(cell) for cell in rows[header] if cell):
        listed = ", ".join([cell for cell in rows[header] if cell][:3])
        notes.add(f"Took the numbers in row {header + 1} of {name} ({listed}...) as column names.")
    if skipped := [index for index in filled if index < top]:
        title = next(cell for cell in rows[skipped[0]] if cell)
        span = f"row {top}" if top == 1 else f"rows 1 to {top}"
        notes.add(f"Skipped {span} of {name}, above the table: {title[:40]!r}.")
    if header is not None and start > header + 1:
        notes.changed(f"Left out row {start} of {name}: units or other text below the header.")
    return Layout([] if header is None else _completed(rows, header, filled), start)


def _numeric_columns(rows: list[Row]) -> list[int]:
    numeric = []
    for column in range(min(max(map(len, rows)), _COLUMNS_EXAMINED)):
        cells = [row[column] for row in rows[-30:] if column < len(row)]
        cells = [cell for cell in cells if cell.lower() not in ABSENT_AMONG_NUMBERS]
        if cells and 2 * sum(map(looks_like_number, cells)) >= len(cells):
            numeric.append(column)
    return numeric


def _words_and_numbers(row: Row, numeric: list[int]) -> tuple[int, int]:
    cells = [row[column] for column in numeric if column < len(row)]
    cells = [cell for cell in cells if cell.lower() not in ABSENT_AMONG_NUMBERS]
    numbers = sum(map(looks_like_number, cells))
    return len(cells) - numbers, numbers


def _above_numbers(rows: list[Row], wide: list[int], numeric: list[int]) -> tuple[int | None, int]:
    """The header is the last row of words before the numbers begin in earnest."""
    headers: list[int] = []
    data: list[int] = []
    for index in wide:
        words, numbers = _words_and_numbers(rows[index], numeric)
        only_header = not (headers or numbers) and words > 1 and len(data) <= 3
        if data and not (only_header or (words > numbers and _are_details(rows, data, index))):
            data.append(index)
        elif not headers and words >= max(numbers, 1):
            headers, data = [index], []
        elif words > numbers and (data or words > 1 or _is_incomplete(rows, headers[-1], index)):
            headers, data = [*([] if data else headers), index], []
        elif not data and _is_numbered_header(rows, index, numeric, headers):
            return index, index + 1
        else:
            data.append(index)
        if len(data) > 12:
            break
    if not headers:
        return None, wide[0]
    last = headers[-1]
    if last - 1 in headers and _is_below_header(rows[last], rows[last - 1]):
        return last - 1, last + 1
    return last, last + 1


def _is_incomplete(rows: list[Row], header: int, below: int) -> bool:
    """Whether a supposed header is a title. If not, one word below it is a mistyped cell."""
    return below > header + 1 or len(set(rows[header]) - {""}) < len(set(rows[below]) - {""})


def _is_title_of_one_column(rows: list[Row], header: int) -> bool:
    """In one column, width does not tell a title from the header below it."""
    if any(any(row[1:]) for row in rows) or len(rows) < header + 4:
        return False
    title, name, *below = ("".join(row).casefold() for row in rows[header:])
    if not name or name in below or name in ABSENT_AMONG_NUMBERS or re.search("[0-9]", name):
        return False
    dated = re.search("[0-9,]", title) and all(looks_like_number(cell) for cell in below if cell)
    is_name = re.fullmatch(_LABELS_NAME, name) or (dated and not looks_like_unit(name))
    return " " in title and bool(is_name)


def _has_decimals(row: Row) -> bool:
    return any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in row)


def _are_details(rows: list[Row], seen: list[int], header: int) -> bool:
    """Whether rows that passed for data are lines such as `Rows exported,150` above a header."""
    pairs = all(sum(map(bool, rows[i])) <= 2 and not looks_like_number(rows[i][0]) for i in seen)
    return pairs and (not any(rows[header - 1]) or sum(map(bool, rows[header])) > 2)


def _is_numbered_header(rows: list[Row], index: int, numeric: list[int], above: list[int]) -> bool:
    """Whether a row of numbers names its columns: 0, 1, 2, years, or wavelengths."""
    if above and sum(map(bool, rows[above[-1]])) >= sum(map(bool, rows[index])):
        return False
    row = rows[index]
    below = [other for other in rows[index + 1 : index + 21] if any(other)]
    if not below:
        return False
    if _are_years(row, numeric):
        return not any(_are_years(other, numeric) for other in below)
    if row == ["", "0"]:
        return all(other[0] for other in below)
    if _are_wavelengths(row, below, numeric):
        return True
    steps = _even_steps(row, numeric)
    if not steps or any(_even_steps(other, numeric) == steps for other in below):
        return False
    if len(steps) >= (3 if _words_and_numbers(row, numeric)[0] else 6):
        return not _even_steps(below[0], numeric)
    counting = steps[0] in (0, 1) and steps[1] - steps[0] == 1 and not _has_decimals(row)
    return counting and (not row[0] or all(map(_has_decimals, below[:3])))


def _are_years(row: Row, numeric: list[int]) -> bool:
    cells = [row[column] for column in numeric if column < len(row) and row[column]]
    years = all(re.fullmatch("(19|20)[0-9][0-9]", cell) for cell in cells)
    return years and len(cells) > 1 and sorted(set(cells)) in (cells, cells[::-1])


def _are_wavelengths(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Rising whole numbers, above rows of decimals that all have fewer digits before the mark."""
    cells = [row[column] for column in numeric if column < len(row)]
    if len(cells) < 3 or len(below) < 5 or not all(map(_has_decimals, below)):
        return False
    if not all(re.fullmatch("[1-9][0-9]{2,4}", cell) for cell in cells):
        return False
    values = (other[column] for other in below for column in numeric if column < len(other))
    rising = all(int(earlier) < int(later) for earlier, later in pairwise(cells))
    return rising and not any(re.match("[0-9]{3}", value) for value in values)


def _even_steps(row: Row, numeric: list[int]) -> list[float]:
    cells = [row[column] for column in numeric if column < len(row)]
    values = [float(cell) for cell in cells if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", cell)]
    steps = {round(later - earlier, 6) for earlier, later in pairwise(values)}
    return values if len(steps) == 1 and steps.pop() > 0 else []


def _is_below_header(row: Row, above: Row) -> bool:
    """Of two rows of words, whether the lower holds units, not the names under group names."""

    def names(cells: Row) -> int:
        return len({cell for cell in cells if cell and not looks_like_unit(cell)})

    # Group names leave gaps or repeat. Two cells may be a line such as `Report,Sales`.
    return names(above) > names(row) or names(above) == names(row) > 2 or row == above


def _above_text(rows: list[Row], wide: list[int]) -> tuple[int | None, int]:
    """Among text, a header shows only in that its cells do not come again below it."""
    widest = max(sum(map(bool, rows[index])) for index in wide)
    first = next(
        index for index in wide if sum(map(bool, rows[index])) + (not rows[index][0]) >= widest
    )
    if widest == 1 and len(wide) > 2 and not any(rows[first + 1]) and " " in "".join(rows[first]):
        first = wide[1]
    below = {
        (column, cell.casefold()) for row in rows[first + 1 :] for column, cell in enumerate(row)
    }
    again = sum(
        (column, cell.casefold()) in below for column, cell in enumerate(rows[first]) if cell
    )
    is_data = 2 * again >= widest or _is_document(rows[first], rows[first + 1 :])
    return (None, first) if is_data else (first, first + 1)


def _is_document(row: Row, below: list[Row]) -> bool:
    """Whether the row has a sentence where those below have theirs. A survey's header asks one."""
    *names, text = row
    others = [other for other in below if len(other) == len(row)]
    texts = [other[-1] for other in others]
    if len(names) > 1 or not texts or 2 * len(set(texts)) <= len(texts):
        return False
    if names and (_shape(names[0]) != _shape(others[0][0]) or re.fullmatch(_ROW_NAME, names[0])):
        return False
    usual = median(len(other.split()) for other in texts)
    unfinished = text[-1:].isalnum() and 2 * sum(t.endswith(".") for t in texts) > len(texts)
    if "?" in text or text.endswith(":") or unfinished:
        return False
    return usual >= _SENTENCE and len(text.split()) >= max(_SENTENCE, usual / 2)


def _shape(cell: str) -> tuple[bool, bool]:
    return any(map(str.isdigit, cell)), cell[:1].isupper()


def _completed(rows: list[Row], header: int, filled: dict[int, int]) -> Row:
    """Cells merged over two header rows leave their name in the upper one."""
    above = rows[header - 1] if filled.get(header - 1, 0) > 1 else []
    return [
        cell or (above[column] if column < len(above) else "")
        for column, cell in enumerate(rows[header])
    ]
