"""CLUTO's files: matrices and graphs, the label files beside them, and solutions."""

import contextlib
import io
import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.files import StrPath, plain_suffix, write_atomically
from clustergauge.formats.text import decode, read_text, stream_text
from clustergauge.runtime.arrays import Floats, Ints, Sparse

MAX_SIDE = 100_000_000
MAX_ENTRIES = 2_000_000_000

_SUFFIXES = {".mat", ".graph", ".vectors", ".simat"}
_HEADER = re.compile(r"\s*[0-9]+(\s+[0-9]+){0,2}\s*")
_NUMBERS = re.compile(r"[-+.eE0-9\s]*")
_CLUSTER_ID = re.compile(r"-1|[0-9]{1,9}")
_SOLUTION_LINE = re.compile(rf"({_CLUSTER_ID.pattern})((\s+-?([0-9]+\.[0-9]+|nan|inf)){{2}})?")
_FIELDS_AT_ONCE = 200_000

_Line = tuple[int, str]


@dataclass(frozen=True)
class ClutoMatrix:
    """What a file holds. Every stored entry is kept, zeros too, since CLUTO counts them."""

    entries: Sparse
    dense: bool
    graph: bool


def is_cluto_file(path: StrPath) -> bool:
    """Judge by the suffix, or else by a header that the lines below it bear out."""
    if plain_suffix(path) in _SUFFIXES:
        return True
    first, second, *_ = [*_opening(path).lstrip("\n").splitlines(keepends=True)[:2], "", ""]
    if not (_HEADER.fullmatch(first[:200]) and _NUMBERS.fullmatch(second) and second):
        return False
    header, width = first.split(), len(second.split())
    # A bare table of whole numbers has lines as wide as its first.
    if len(header) == 3:
        return width % 2 == 0
    return width != len(header) and str(width) == header[-1]


def _opening(path: StrPath) -> str:
    """The start of a text file, without using up a pipe that the real reader needs."""
    piped = getattr(sys.stdin, "buffer", None) if str(path) == "-" else None
    with contextlib.suppress(InputError):
        if isinstance(piped, io.BufferedReader):
            return decode(piped.peek(), "", encoding=None, notes=None)
        if Path(path).is_file():
            return next(stream_text(path, encoding=None, notes=Notes()))[0]
    return ""


def read_matrix(
    path: StrPath, notes: Notes, graph: bool | None = None, encoding: str | None = None
) -> ClutoMatrix:
    """Read any of the four layouts. With `graph` None, the lines settle a two-number header."""
    text = read_text(path, encoding=encoding, notes=notes)
    lines = list(enumerate(text.removesuffix("\n").split("\n"), start=1))
    del text
    lines = list(itertools.dropwhile(lambda line: not line[1].strip(), lines))
    header = _header(path, lines)
    body = lines[1:]
    if graph is None:
        graph = len(header) == 1 or (len(header) == 2 and _is_sparse_graph(path, header, body))
    elif len(header) == (3 if graph else 1):
        found = "a sparse matrix" if graph else "a dense graph"
        raise InputError(
            f"{path}, line {lines[0][0]}: this is the header of {found}. "
            "Leave out the similarity option, or mend the header."
        )
    n_rows, n_columns = header[0], header[0 if graph else 1]
    dense = len(header) == (1 if graph else 2)
    _check_size(path, lines[0][0], n_rows, n_columns, n_rows * n_columns if dense else header[-1])
    # In a sparse file a blank line is a row without entries. In a dense one it means nothing.
    body = [line for line in body if line[1].strip()] if dense else body
    if len(body) < n_rows:
        raise InputError(
            f"{path} ends at line {lines[-1][0]}, after {counted(len(body), 'row')}, but its "
            f"header promises {n_rows:,}. Supply the missing rows or mend the header."
        )
    entries = (_dense_rows if dense else _sparse_rows)(path, body[:n_rows], n_columns)
    if surplus := [number for number, line in body[n_rows:] if line.strip()]:
        notes.warn(
            f"{path} goes on at line {surplus[0]}, after the {counted(n_rows, 'row')} that its "
            "header promises. The rest was ignored."
        )
    if not dense and entries.nnz != header[-1]:
        notes.warn(
            f"The header of {path} promises {counted(header[-1], 'entry', 'entries')}, "
            f"but its rows hold {entries.nnz:,}. The rows were used."
        )
    return ClutoMatrix(entries, dense, graph)


def file_beside(path: StrPath, suffix: str) -> Path | None:
    """The `.rlabel`, `.clabel` or `.rclass` file that CLUTO would pick up for `path`."""
    beside = Path(f"{path}{suffix}")
    return beside if beside.is_file() else None


def read_names(
    path: StrPath,
    count: int,
    noun: str = "row",
    encoding: str | None = None,
    notes: Notes | None = None,
) -> list[str]:
    """One name or class a line, with no header. Blanks around it are dropped."""
    if not (text := read_text(path, encoding=encoding, notes=notes)):
        raise InputError(f"{path} is empty. It needs one line for each {noun}.")
    names = [line.strip() for line in text.removesuffix("\n").split("\n")]
    if len(names) < count:
        raise InputError(
            f"{path} ends at line {len(names)}, but the matrix has {counted(count, noun)}. "
            f"It needs one line for each {noun}."
        )
    if surplus := [number for number, name in enumerate(names[count:], count + 1) if name]:
        raise InputError(
            f"{path} goes on at line {surplus[0]}, but the matrix has {counted(count, noun)}. "
            f"It needs one line for each {noun}, and no header."
        )
    return names[:count]


def read_row_labels(
    path: StrPath, n_rows: int, encoding: str | None = None, notes: Notes | None = None
) -> Ints | list[str | None]:
    """A solution, or else any label on each line. A blank line is a row without a label."""
    lines = read_names(path, n_rows, encoding=encoding, notes=notes)
    if ".clustering" in Path(path).suffixes or all(map(_SOLUTION_LINE.fullmatch, lines)):
        return _solution(path, lines)
    return [line or None for line in lines]


def _solution(path: StrPath, lines: Sequence[str]) -> Ints:
    """The cluster of each row, -1 for none. Z-scores after it are passed over."""
    ids = [(line.split() or [""])[0] for line in lines]
    for number, cluster in enumerate(ids, start=1):
        if not _CLUSTER_ID.fullmatch(cluster):
            raise InputError(
                f"{path}, line {number}: {cluster[:30]!r} is not a cluster number. "
                "A solution has one whole number a line, from 0, or -1 for no cluster."
            )
    return np.array(ids, dtype=np.int64)


def write_solution(path: StrPath, labels: Ints, inputs: Iterable[StrPath] = ()) -> None:
    write_atomically(path, "".join(f"{label}\n" for label in labels.tolist()), inputs)


def _header(path: StrPath, lines: Sequence[_Line]) -> list[int]:
    if not lines:
        raise InputError(f"{path} is empty.")
    number, line = lines[0]
    if len(line) > 200 or not _HEADER.fullmatch(line):
        raise InputError(
            f"{path}, line {number}: {line.strip()[:40]!r} is not a CLUTO header. It must be "
            "'rows columns entries' or 'rows columns' for a matrix, 'rows entries' or 'rows' "
            "for a graph, with no comment or title above it."
        )
    return [int(field) for field in line.split()]


def _check_size(path: StrPath, number: int, n_rows: int, n_columns: int, n_entries: int) -> None:
    if not (0 < n_rows <= MAX_SIDE and 0 < n_columns <= MAX_SIDE and n_entries <= MAX_ENTRIES):
        raise InputError(
            f"{path}, line {number}: the header claims {counted(n_rows, 'row')}, "
            f"{counted(n_columns, 'column')} and {counted(n_entries, 'entry', 'entries')}. "
            f"The limits are 1 to {MAX_SIDE:,} rows or columns and {MAX_ENTRIES:,} entries."
        )


def _is_sparse_graph(path: StrPath, header: Sequence[int], body: Sequence[_Line]) -> bool:
    """Under the header 'n m' a dense matrix has n * m fields and a sparse graph 2 * m."""
    if plain_suffix(path) in {".graph", ".simat"}:
        return True
    if header[0] == 2 or (body and len(body[0][1].split()) == header[1]):
        return False
    return sum(len(line.split()) for _, line in body) == 2 * header[1]


def _dense_rows(path: StrPath, rows: Sequence[_Line], n_columns: int) -> Sparse:
    from scipy.sparse import csr_array

    values, widths = _numbers(path, rows)
    for row in np.flatnonzero(widths != n_columns)[:1]:
        raise InputError(
            f"{path}, line {rows[row][0]}: the row has {counted(widths[row], 'value')}, but "
            f"the header promises {n_columns:,}. Mend the row, or, if this is a sparse graph, "
            "set the similarity to 'graph'."
        )
    columns = np.tile(np.arange(n_columns, dtype=np.int32), len(rows))
    return csr_array((values, columns, np.arange(len(rows) + 1, dtype=np.int32) * n_columns))


def _sparse_rows(path: StrPath, rows: Sequence[_Line], n_columns: int) -> Sparse:
    from scipy.sparse import csr_array

    values, widths = _numbers(path, rows)
    for row in np.flatnonzero(widths % 2)[:1]:
        raise InputError(
            f"{path}, line {rows[row][0]}: the row has {counted(widths[row], 'field')}, "
            "but a sparse row is made of pairs, each a column and its value."
        )
    starts = np.concatenate([[0], np.cumsum(widths // 2)])

    def place(entry: int) -> str:
        return f"{path}, line {rows[int(np.searchsorted(starts, entry, side='right')) - 1][0]}"

    columns = values[::2]
    for entry in np.flatnonzero((columns < 1) | (columns > n_columns) | (columns % 1 != 0))[:1]:
        raise InputError(
            f"{place(entry)}: there is no column {columns[entry]:.12g}. "
            f"Columns are whole numbers from 1 to {n_columns:,}."
        )
    arrays = (values[1::2].copy(), columns.astype(np.int32) - 1, starts.astype(np.int32))
    matrix = csr_array(arrays, shape=(len(rows), n_columns))
    matrix.sort_indices()
    repeated = np.flatnonzero(np.diff(matrix.indices) == 0) + 1
    for entry in repeated[~np.isin(repeated, starts)][:1]:
        raise InputError(
            f"{place(entry)}: column {matrix.indices[entry] + 1} is given twice. "
            "Add the two values up, or remove one."
        )
    return matrix


def _numbers(path: StrPath, rows: Sequence[_Line]) -> tuple[Floats, Ints]:
    """Every field as a number, and the count of fields on each line."""
    parts, widths = [], []
    for batch in _batches(rows):
        fields = [field for _, line in batch for field in line]
        try:
            part = np.fromiter(map(float, fields), np.float64, len(fields))
        except ValueError:
            raise _not_a_number(path, batch) from None
        if not np.isfinite(part).all():
            raise _not_a_number(path, batch)
        parts.append(part)
        widths += [len(line) for _, line in batch]
    return np.concatenate(parts), np.array(widths)


def _batches(rows: Sequence[_Line]) -> Iterator[list[tuple[int, list[str]]]]:
    """Fields as Python strings take ten times the room of the numbers, so few are held at once."""
    batch, size = [], 0
    for number, line in rows:
        batch.append((number, line.split()))
        size += len(batch[-1][1])
        if size >= _FIELDS_AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch


def _not_a_number(path: StrPath, batch: Sequence[tuple[int, list[str]]]) -> InputError:
    number, field = next((n, field) for n, line in batch for field in line if not _finite(field))
    remedy = (
        "CLUTO files have no comments: remove the line."
        if field[0] in "%#"
        else "Fields are finite numbers with a decimal point, separated by blanks."
    )
    return InputError(f"{path}, line {number}: {field[:30]!r} is not a number. {remedy}")


def _finite(field: str) -> bool:
    try:
        return bool(np.isfinite(float(field)))
    except ValueError:
        return False
