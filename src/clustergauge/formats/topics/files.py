"""Reads a topic model from a file, told by its content, or from a folder of MALLET's files."""

import ast
import contextlib
import functools
import json
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.arrays import is_array_file, read_array
from clustergauge.formats.corpora import stream_lines
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables.workbooks import is_workbook, sheet_cells
from clustergauge.formats.text import decode, display_name, read_bytes, read_text
from clustergauge.formats.topics import mallet
from clustergauge.formats.topics.layouts import topics_in
from clustergauge.formats.topics.lines import split_rows
from clustergauge.formats.topics.lists import topics_of
from clustergauge.formats.topics.parts import TopicParts
from clustergauge.runtime.arrays import is_absent

_OPENING_CHARACTERS = 200_000
_LONGEST_LITERAL = 5_000_000


def read_topics(
    path: StrPath, encoding: str | None, notes: Notes, sheet: str | None = None
) -> TopicParts:
    if Path(path).is_dir():
        return _read_folder(Path(path), encoding, notes)
    if is_array_file(path):
        return TopicParts(topic_word=read_array(path))
    name, content = display_name(path), read_bytes(path)
    if is_workbook(content, name, sheet):
        rows = sheet_cells(content, name, sheet, notes).rows()
        return topics_in([[_cell(value) for value in row] for row in rows], name, notes)
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        from clustergauge.formats.tables.reading import read_table

        return topics_in_frame(read_table(path, notes=notes), name, notes)
    if content.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")):
        raise InputError(
            f"{name} is a pickle, and opening one can run any code. Load the model in Python and "
            "pass it to evaluate_topics, or save its top words as text."
        )
    return parse_topics(decode(content, name, encoding=encoding, notes=notes), name, notes)


def parse_topics(text: str, name: str, notes: Notes) -> TopicParts:
    kind = mallet.mallet_kind(text[:_OPENING_CHARACTERS])
    if kind == "state":
        return mallet.parse_state(_lines_of(text.lstrip("\n")), name)
    if kind == "keys":
        return mallet.parse_keys(text, name)
    if kind == "counts":
        return mallet.parse_counts(text, name)
    if kind == "weights" and (parts := mallet.parse_weights(text)):
        return parts
    if kind == "doc-topics" and (text.lstrip().startswith("#") or _has_document_names(text)):
        raise InputError(
            f"{name} gives each document's topics, not the topics' words. Pass it as --doc-topic, "
            "beside MALLET's topic-keys file."
        )
    if text.lstrip()[:20].lower().startswith(("<?xml", "<!doctype", "<html")):
        raise InputError(
            f"{name} is XML or HTML. Give the topics' words as text or a table, or MALLET's "
            "state, keys or weights file."
        )
    if text.lstrip().startswith(("[", "{")):
        parsers = (json.loads, _json_lines, ast.literal_eval)
        for parse in parsers[: 2 + (len(text) < _LONGEST_LITERAL)]:
            value = None
            failures = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
            with contextlib.suppress(*failures), warnings.catch_warnings(action="ignore"):
                value = parse(text.strip())
            if value is not None:
                return topics_of(value, name)
        is_nested = re.match(r"""\s*[\[{]\s*[\[{("']""", text)
        if is_nested and sum(map(text.count, "[{")) > sum(map(text.count, "]}")):
            raise InputError(f"{name} opens a bracket and does not close it. Is it cut short?")
    return topics_in(split_rows(text, name), name, notes)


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
    """A matrix with a row for each document, or a frame whose columns are still to be chosen."""
    if is_array_file(path):
        return read_array(path)
    if _kind_of(Path(path), encoding) == "doc-topics":
        text = read_text(path, encoding=encoding, notes=notes)
        return mallet.parse_doc_topics(text, display_name(path), k)
    from clustergauge.formats.tables.reading import read_table

    return read_table(path, encoding=encoding, notes=notes)


def _json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _read_folder(folder: Path, encoding: str | None, notes: Notes) -> TopicParts:
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if (kind := _kind_of(path, encoding)) and found.setdefault(kind, path) != path:
            raise InputError(
                f"{folder} holds two MALLET {kind} files, {found[kind].name} and {path.name}. "
                "Name the one you mean."
            )
    # A state holds everything, and weights hold all that counts do.
    kinds = (
        ["state"] if "state" in found else ["keys", "weights" if "weights" in found else "counts"]
    )
    paths = [found[kind] for kind in kinds if kind in found]
    if not paths:
        raise InputError(f"{folder} is a folder without MALLET's output. Name a file of topics.")
    parts = functools.reduce(
        TopicParts.filled_from, (read_topics(p, encoding, notes) for p in paths)
    )
    if parts.doc_topic is None and "doc-topics" in found:
        paths.append(found["doc-topics"])
        k = len(parts.words or parts.topic_word)
        parts = replace(parts, doc_topic=read_doc_topic(paths[-1], k, encoding, notes))
    notes.add(f"Read MALLET's {', '.join(path.name for path in paths)} in {folder}.")
    return parts


def _kind_of(path: Path, encoding: str | None) -> str | None:
    with contextlib.suppress(InputError):
        for block, _ in stream_lines(path, encoding, Notes()) if path.is_file() else ():
            return mallet.mallet_kind(block[:_OPENING_CHARACTERS])
    return None


def _has_document_names(text: str) -> bool:
    """Proportions that follow a number and a name add up to 1."""
    cells = text.lstrip("\n").split("\n", 1)[0].replace(",", ".").split("\t")[2:]
    return abs(sum(float(cell) for cell in cells if cell) - 1) < 0.01


def _lines_of(text: str) -> Any:
    """The lines one by one: a list of them all would take many times the text's memory."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 2**20) + 1 or len(text)
        yield from text[start:end].removesuffix("\n").split("\n")
        start = end


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return "\t".join(map(str, value))
    return "" if is_absent(value) else str(value)
