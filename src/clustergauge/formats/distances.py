"""Reads PHYLIP's matrix of distances, as mothur and many other programs write it: the number of
rows, then each row's name and its distances, to all rows or to those before or after it."""

import re

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import Source
from clustergauge.formats.tables.table import Origin, Table, column_names
from clustergauge.formats.text import source_text

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*([0-9]{1,6})[ \t]*[\r\n]")


def holds_phylip(content: bytes) -> bool:
    """Only the count of its entries tells it from a table with a number above it."""
    if not (opening := _OPENING.match(content)):
        return False
    n, first_lines = int(opening[1]), content[opening.end() : 2**16].splitlines()[:4]
    if n < 3 or all(len(line.split()) < 2 for line in first_lines):
        return False
    return len(content.split()) - 1 - n in (n * n, n * (n - 1) // 2, n * (n + 1) // 2)


def read_phylip(source: Source, notes: Notes) -> Table:
    """As a square table, after a column of the rows' names. Long rows may run over lines."""
    import polars as pl

    count, *entries = source_text(source, notes).split()
    n, names, at = int(count), [], 0
    is_square, has_diagonal = len(entries) == n + n * n, len(entries) == n + n * (n + 1) // 2
    first_row = source.content.split(None, 1)[1].splitlines()[0].split()
    is_upper = len(first_row) > 1 + has_diagonal
    matrix = np.zeros((n, n))
    for row in range(n):
        span = range(row + (not has_diagonal), n) if is_upper else range(row + has_diagonal)
        span = range(n) if is_square else span
        name, *cells = entries[at : (at := at + 1 + len(span))]
        names.append(name)
        try:
            matrix[row, span.start : span.stop] = np.array(cells, dtype=np.float64)
        except ValueError as error:
            raise InputError(
                f"{source.name} seems to be a PHYLIP matrix of distances, but the row of {name!r} "
                f"does not have {len(span):,} numbers ({error}). Mend that row."
            ) from error
    if not is_square:
        matrix += matrix.T - np.diag(matrix.diagonal())
    frame = pl.DataFrame(matrix, orient="row").insert_column(0, pl.Series("id", names))
    frame.columns = column_names(["id", *names], n + 1)
    return Table(frame, Origin(source.name, np.arange(2, n + 2), decimal_mark="."))
