"""Reads the files of a topic model, each told by its content: its topics or MALLET's folder, its
vocabulary, and its documents' topics."""

import ast
import contextlib
import functools
import json
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.arrays import is_array_file, read_array
from clustergauge.formats.corpora import stream_lines
from clustergauge.formats.files import StrPath, display_name, read_bytes
from clustergauge.formats.readers import read_table
from clustergauge.formats.tables.workbooks import is_workbook, sheet_cells
from clustergauge.formats.text import decode, read_text
from clustergauge.formats.topics import mallet
from clustergauge.formats.topics.cells import Rows, filled_lines, split_rows
from clustergauge.formats.topics.layouts import topics_in
from clustergauge.formats.topics.lists import topics_of
from clustergauge.formats.topics.parts import TopicParts
from clustergauge.formats.topics.printed import as_typed
from clustergauge.runtime.arrays import is_absent

_LONGEST_LITERAL = 5_000_000
# pandas heads an unnamed column with 0, and R with x.
_VOCABULARY_HEADER = re.compile(r"words?|terms?|tokens?|features?|vocab(?:ulary)?|0|x", re.I)
_NUMBERED_WORD = re.compile(r'"?(\d{1,9})"?[\t,; ]([^\t]+)(?:\t\d+)?')


def read_topics(
    path: StrPath, encoding: str | None, notes: Notes, sheet: str | None = None
) -> TopicParts:
    if is_array_file(path):
        return TopicParts(topic_word=read_array(path))
    name, content = display_name(path), read_bytes(path)
    if is_workbook(content, name, sheet):
        return topics_in(_sheet_rows(content, name, sheet, notes), name, notes)
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        return topics_in_frame(read_table(path, notes=notes).frame, name, notes)
    if content.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")):
        raise InputError(
            f"{name} is a pickle, and opening one can run any code. Load the model in Python and "
            "pass it to evaluate_topics, or save its top words as text."
        )
    return _parse_topics(decode(content, name, encoding=encoding, notes=notes), name, notes)


def read_folder(folder: Path, encoding: str | None, notes: Notes) -> TopicParts:
    """The model in a folder of MALLET's output."""
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if kind := _mallet_kind(path, encoding):
            found.setdefault(kind, []).append(path)

    def only(kind: str) -> Path:
        first, *others = found[kind]
        if others:
            raise InputError(
                f"{folder} holds two MALLET {kind} files, {first.name} and {others[0].name}. "
                "Name the one you mean."
            )
        return first

    # A state holds everything, and weights hold all that counts do.
    kinds = (
        ["state"] if "state" in found else ["keys", "weights" if "weights" in found else "counts"]
    )
    paths = [only(kind) for kind in kinds if kind in found]
    if not paths:
        raise InputError(f"{folder} is a folder without MALLET's output. Name a file of topics.")
    parts = functools.reduce(
        TopicParts.filled_from, (read_topics(p, encoding, notes) for p in paths)
    )
    # infer-topics writes about other documents than the model's, so it is read only when named.
    if parts.doc_topic is None and "doc-topics" in found:
        paths.append(only("doc-topics"))
        k = len(parts.words or parts.topic_word)
        parts = replace(parts, doc_topic=read_doc_topic(paths[-1], k, encoding, notes))
    notes.add(f"Read MALLET's {', '.join(path.name for path in paths)} in {folder}.")
    return parts


def topics_in_frame(frame: Any, name: str, notes: Notes) -> TopicParts:
    import narwhals as nw

    table = nw.from_native(frame, eager_only=True)
    rows = [[_cell(value) for value in row] for row in [table.columns, *table.rows()]]
    index = nw.maybe_get_index(table)
    if index is not None and list(index) != list(range(len(table))):
        labels = [index.name, *index]
        rows = [[_cell(label), *row] for label, row in zip(labels, rows, strict=True)]
    return topics_in(rows, name, notes, has_header=True)


def read_doc_topic(path: StrPath, k: int, encoding: str | None, notes: Notes) -> Any:
    """A matrix with a row for each document, or a table whose columns are still to be chosen."""
    if is_array_file(path):
        return read_array(path)
    if _mallet_kind(Path(path), encoding) in mallet.OF_DOCUMENTS:
        text = read_text(path, encoding=encoding, notes=notes)
        return mallet.parse_doc_topics(text, display_name(path), k)
    return read_table(path, encoding=encoding, notes=notes)


def read_vocabulary(path: StrPath, size: int | None, encoding: str | None, notes: Notes) -> Any:
    """A list of words, or a mapping between words and columns. `size` words are expected."""
    name, content = display_name(path), read_bytes(path)
    if is_workbook(content, name, None):
        rows = _sheet_rows(content, name, None, notes)
        text = "\n".join("\t".join(filter(None, row)) for row in rows)
    else:
        text = decode(content, name, encoding=encoding, notes=notes)
    if (value := _literal(text, json.loads)) is not None:
        return value
    lines = [line.strip() for _, line in filled_lines(text)]
    numbered = [_NUMBERED_WORD.fullmatch(line) for line in lines]
    if len(lines) > 1 and all(numbered[1:]):
        words = {int(found[1]): _unquoted(found[2]) for found in numbered if found}
        first = min(words)
        return {number - first: word for number, word in words.items()}
    if len(lines) - 1 == size and _VOCABULARY_HEADER.fullmatch(_unquoted(lines[0])):
        notes.add(f"Took the first line of {name}, {lines[0]!r}, for a header.")
        del lines[0]
    return [_unquoted(line) for line in lines]


def _parse_topics(text: str, name: str, notes: Notes) -> TopicParts:
    if parts := mallet.parse_topics(text, name):
        return parts
    if re.match(r"\s*<(?:\?xml|!doctype|html)", text, re.I):
        raise InputError(
            f"{name} is XML or HTML. Give the topics' words as text or a table, or MALLET's "
            "state, keys or weights file."
        )
    if (value := _literal(text, json.loads, _json_lines)) is None:
        text = as_typed(text, name)
        value = _literal(text, _python_literal)
    if value is not None:
        return topics_of(value, name)
    is_nested = re.match(r"""\s*[\[{]\s*[\[{("']""", text)
    if is_nested and sum(map(text.count, "[{")) > sum(map(text.count, "]}")):
        raise InputError(f"{name} opens a bracket and does not close it. Is it cut short?")
    return topics_in(split_rows(text), name, notes)


def _literal(text: str, *parsers: Callable[[str], Any]) -> Any:
    """The list or mapping that the first fitting parser finds in `text`, or None."""
    failures = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
    for parse in parsers if re.match(r"\s*[\[{]", text) else ():
        with contextlib.suppress(*failures):
            return parse(text.strip())
    return None


def _json_lines(text: str) -> list[Any]:
    return [json.loads(line) for _, line in filled_lines(text)]


def _python_literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text) if len(text) < _LONGEST_LITERAL else None


def _mallet_kind(path: Path, encoding: str | None) -> str | None:
    with contextlib.suppress(InputError):
        for block, _ in stream_lines(path, encoding, Notes()) if path.is_file() else ():
            return mallet.mallet_kind(block)
    return None


def _sheet_rows(content: bytes, name: str, sheet: str | None, notes: Notes) -> Rows:
    return [list(map(_cell, row)) for row in sheet_cells(content, name, sheet, notes).rows()]


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return "\t".join(map(str, value))
    return "" if is_absent(value) else str(value)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell
