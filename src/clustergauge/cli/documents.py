"""The flags for CLUTO files and raw text, and how a command loads them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli import loading, scoring
from clustergauge.errors import InputError, Notes
from clustergauge.formats.cluto import read_row_labels
from clustergauge.formats.tables.parquet import collect, parquet_files, scan_parquet
from clustergauge.formats.text import plain_suffix, read_text
from clustergauge.inputs.documents.reading import as_documents
from clustergauge.inputs.documents.source import is_documents_path, is_named_as_table
from clustergauge.inputs.documents.vectors import Documents
from clustergauge.inputs.frames import find_column, is_frame
from clustergauge.inputs.frames.columns import match_name

_MOST_BYTES_READ_AT_ONCE = 1 << 25

Text = Annotated[
    str | None,
    typer.Option("--text", "--text-column", help="The column of raw text, one document a row."),
]
RowModel = Annotated[
    str | None,
    typer.Option(
        "--row-model", help="Damp a document's counts: maxtf, sqrt or log.", show_default="none"
    ),
]
ColumnModel = Annotated[
    str | None,
    typer.Option(
        "--column-model",
        help="Weight the words: idf or none.",
        show_default="idf for text and sparse CLUTO files",
    ),
]
Similarity = Annotated[
    str | None,
    typer.Option(
        "--similarity",
        help="Between documents: cosine, correlation, or graph if the data holds similarities.",
        show_default="cosine",
    ),
]
StopWords = Annotated[
    str | None,
    typer.Option(
        "--stop-words",
        help="Words to leave out of raw text: english, none, or a file of words.",
        show_default="english",
    ),
]
TopFeatures = Annotated[
    int, typer.Option("--top-features", help="Features to list for each cluster of documents.")
]


def is_read_in_chunks(path: Path) -> bool:
    if not parquet_files(path):
        return False
    return path.is_dir() or path.stat().st_size > _MOST_BYTES_READ_AT_ONCE


def load_for_scoring(
    path: Path,
    specs: Sequence[str | None],
    notes: Notes,
    *,
    text: str | None,
    sheet: str | None,
    encoding: str | None,
    **weighting: str | None,
) -> tuple[Any, Any, list[Any]]:
    """The table if the file is one, what to score, and what each COLUMN|FILE in `specs` names."""
    if [str(path), *specs].count("-") > 1:
        raise InputError("Only one file can come from standard input.")
    table = None
    if text is None and is_read_in_chunks(path):
        # The analysis reads it in chunks. Only its columns' names are needed here.
        head = collect(scan_parquet(parquet_files(path)).head(0))
        return (
            None,
            path,
            [
                spec and (match_name(head.columns, spec) or _file_or_name(spec, encoding, notes))
                for spec in specs
            ],
        )
    if text is not None or not is_documents_path(path):
        table = loading.load_data(path, sheet=sheet, encoding=encoding, notes=notes)
    documents = load_documents(path, text=text, table=table, encoding=encoding, **weighting)
    if documents is None:
        return table, table, scoring.load_columns(table, encoding, notes, *specs)

    def load(spec: str | None) -> Any:
        if spec is None:
            return None
        if table is None and Path(spec).is_file() and not is_named_as_table(Path(spec)):
            try:
                return read_row_labels(spec, documents.n_input, encoding)
            except InputError:
                # Unlike CLUTO's own files, a .txt file may have a header or ids.
                if plain_suffix(spec) != ".txt":
                    raise
        found = loading.load_labels(spec, table, encoding=encoding, notes=notes)
        return table[found] if table is not None and isinstance(found, str) else found

    return table, documents, [load(spec) for spec in specs]


def load_documents(
    path: Path | str,
    *,
    text: str | None = None,
    row_model: str | None = None,
    column_model: str | None = None,
    similarity: str | None = None,
    stop_words: str | None = None,
    encoding: str | None = None,
    table: Any = None,
) -> Documents | None:
    """The documents in `path`, or None if it is a table or an array of ordinary features.

    `table` is what was read from `path` if it is a table or an array, and otherwise None.
    """
    source: Any = Path(path)
    if text is not None:
        source = _text_column(table, text)
    elif table is not None:
        if (row_model, column_model, similarity, stop_words) == (None,) * 4:
            return None
        if is_frame(table):
            raise InputError(
                "--row-model, --column-model, --similarity and --stop-words apply to text, CLUTO "
                "files and .npy or .npz matrices. For a table, name its text column with --text."
            )
        source = table
    return as_documents(
        source,
        row_model=row_model,
        column_model=column_model,
        similarity=similarity,
        stop_words=_stop_words(stop_words, encoding),
        encoding=encoding,
    )


def _file_or_name(spec: str, encoding: str | None, notes: Notes) -> Any:
    """What is neither a column nor a file goes on as a name, to be refused with a suggestion."""
    is_file = any(Path(name).is_file() for name in scoring.input_files(spec))
    return loading.load_labels(spec, None, encoding=encoding, notes=notes) if is_file else spec


def _text_column(table: Any, name: str) -> list[str]:
    if not is_frame(table):
        raise InputError("--text names a column of a table, and this file holds an array.")
    column = table[find_column(table, name)]
    cells = column.to_list()
    if not any(isinstance(cell, str) for cell in cells):
        raise InputError(f"The column {column.name!r} holds no text. Give --text another column.")
    return [cell or "" for cell in cells]


def _stop_words(value: str | None, encoding: str | None) -> str | list[str] | None:
    if value is None or value.lower() in {"english", "none"} or not Path(value).is_file():
        return value
    return read_text(value, encoding=encoding).replace(",", " ").split()
