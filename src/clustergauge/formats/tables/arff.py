"""Reads Weka's ARFF, dense or sparse.

SciPy's reader takes no strings or sparse rows, and liac-arff no dates, tabs or row weights.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.files import Source
from clustergauge.formats.tables.table import Origin, Table, column_names
from clustergauge.formats.text import source_text

if TYPE_CHECKING:
    import polars as pl

MAX_CELLS = 200_000_000
_OPENING = re.compile(rb"(?i)[\xbb\xbf\xef\xfe\xff]*+(?:\s++|%[^\r\n]*+)*+@relation\s")
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# As in Weka, commas and white space both part values, and % begins a comment.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_SPECIAL = re.compile(r"""['"%{}]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
_WEIGHT = "row weight"


class _Attribute(NamedTuple):
    name: str
    kind: str
    levels: list[str]

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving it out."""
        return self.levels[0] if self.levels else "0" if self.kind in _NUMERIC else "?"


def holds_arff(content: bytes) -> bool:
    # Without its zero bytes, the opening of UTF-16 is that of ASCII.
    return _OPENING.match(content[: 2**20].replace(b"\0", b"")) is not None


def read_arff(source: Source, notes: Notes) -> Table:
    import polars as pl

    name, attributes = source.name, []
    lines = enumerate(source_text(source, notes).split("\n"), 1)
    for number, line in lines:
        keyword, *rest = _tokens(line) or [""]
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            attributes.append(_attribute(line, rest, f"Line {number} of {name}"))
    body = [(number, line) for number, line in lines if line.strip(" \t,")[:1] not in ("", "%")]
    if not (attributes and body):
        raise InputError(f"{name} needs @attribute lines, then @data, and then rows, as ARFF has.")
    if len(body) * len(attributes) > MAX_CELLS:
        raise InputError(
            f"{name} is past the limit for ARFF, {MAX_CELLS:,} cells with the zeros. "
            "Save it with scipy.sparse.save_npz, or as Parquet."
        )
    omitted = [attribute.omitted for attribute in attributes]
    rows, weights = zip(*(_row(line, omitted, n, name) for n, line in body), strict=True)
    origin = Origin(name, np.array([number for number, _ in body]), decimal_mark=".")
    cells = list(zip(*rows, strict=True))
    if any(weights):
        attributes.append(_Attribute(_WEIGHT, "numeric", []))
        cells.append(tuple(weight or "1" for weight in weights))
        notes.add(f"The rows of {name} have weights. To use them: --sample-weight '{_WEIGHT}'.")
    names = column_names([attribute.name for attribute in attributes], len(attributes))
    if any(weights):
        origin.aside[names[-1]] = "the weights of the rows"
    columns = map(_column, attributes, cells)
    return Table(pl.DataFrame(dict(zip(names, columns, strict=True))), origin)


def _tokens(line: str) -> list[str]:
    if not _SPECIAL.search(line):
        return line.replace(",", " ").split()
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attribute(line: str, tokens: list[str], place: str) -> _Attribute:
    name, kind, *rest = [*tokens, "", ""]
    if kind == "{":
        levels = [_unquoted(level) for level in rest if level not in ("}", "")]
        return _Attribute(_unquoted(name), "nominal", levels)
    kind = kind.lower().partition("[")[0]  # KEEL adds the range
    if kind not in (*_NUMERIC, "string", "date"):
        raise InputError(
            f"{place} is {line.strip()[:80]!r}. Give the attribute a name, in quotes if it has "
            "spaces, and a type that is read: numeric, string, date or {a,b}."
        )
    return _Attribute(_unquoted(name), kind, [])


def _row(line: str, omitted: list[str], number: int, file: str) -> tuple[list[str], str | None]:
    """The cells, still in their quotes, and the row's weight if it has one."""
    cells, weight, width = _tokens(line), None, len(omitted)
    if len(cells) > 3 and cells[-3] == "{" and cells[-1] == "}":
        cells, weight = cells[:-3], cells[-2]
    if cells[:1] == ["{"]:
        places, values = cells[1:-1:2], cells[2:-1:2]
        are_places = all(place.isdecimal() and int(place[:20]) < width for place in places)
        if not (are_places and cells[-1] == "}" and len(places) == len(values)):
            raise InputError(
                f"Line {number} of {file} is no sparse row. Write it as {{place value, ...}}, "
                f"with places from 0 to {width - 1}."
            )
        cells = omitted.copy()
        for place, value in zip(places, values, strict=True):
            cells[int(place)] = value
    elif len(cells) != width:
        # Files that were not written by Weka leave spaces unquoted, or empty cells empty.
        cells = [cell.strip() or "?" for cell in line.split(",")]
    if len(cells) != width:
        raise InputError(
            f"Line {number} of {file} does not have {counted(width, 'value')}, one for each "
            "attribute. Write ? for an empty cell, and quote any text with a comma."
        )
    return cells, weight


def _column(attribute: _Attribute, cells: tuple[str, ...]) -> pl.Series:
    """A numeric column with a mistyped cell stays text, to be reported as any table's is."""
    import polars as pl

    text = pl.Series(cells, dtype=pl.String).replace("?", None)
    if text.str.contains("^['\"]").any():
        text = pl.Series([cell and _unquoted(cell) for cell in text], dtype=pl.String)
    if attribute.kind in _NUMERIC or set(attribute.levels) == {"0", "1"}:
        for dtype in (pl.Int64, pl.Float64):
            if (numbers := text.cast(dtype, strict=False)).count() == text.count():
                return numbers
    return text.cast(pl.Categorical) if attribute.kind == "nominal" else text
