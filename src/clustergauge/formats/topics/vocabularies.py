"""Reads the words that name the columns of a topic-word matrix."""

import contextlib
import json
import re
from typing import Any

from clustergauge.errors import Notes
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables.workbooks import is_workbook, sheet_cells
from clustergauge.formats.text import decode, display_name, read_bytes

# pandas heads an unnamed column with 0, and R with x.
_HEADER = re.compile(r"words?|terms?|tokens?|features?|vocab(?:ulary)?|0|x", re.I)
_NUMBERED = re.compile(r'"?(\d{1,9})"?[\t,; ]([^\t]+)(?:\t\d+)?')


def read_vocabulary(path: StrPath, size: int | None, encoding: str | None, notes: Notes) -> Any:
    """A list of words, or a mapping between words and columns. `size` words are expected."""
    name, content = display_name(path), read_bytes(path)
    if is_workbook(content, name, None):
        rows = sheet_cells(content, name, None, notes).rows()
        text = "\n".join("\t".join(filter(None, row)) for row in rows)
    else:
        text = decode(content, name, encoding=encoding, notes=notes)
    if text.lstrip().startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    numbered = [_NUMBERED.fullmatch(line) for line in lines]
    if len(lines) > 1 and all(numbered[1:]):
        words = {int(found[1]): _unquoted(found[2]) for found in numbered if found}
        first = min(words)
        return {number - first: word for number, word in words.items()}
    if len(lines) - 1 == size and _HEADER.fullmatch(_unquoted(lines[0])):
        notes.add(f"Took the first line of {name}, {lines[0]!r}, for a header.")
        del lines[0]
    return [_unquoted(line) for line in lines]


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell
