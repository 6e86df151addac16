"""The data of `score`, `compare` and `choose-k`: the flags for reading it, and the reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli.flags import Encoding, Sheet
from clustergauge.cli.specs import file_and_part, load_labels
from clustergauge.data.documents.reading import as_documents
from clustergauge.data.documents.source import is_documents_path
from clustergauge.data.frames.columns import find_column, is_frame, match_name
from clustergauge.data.frames.labels import label_column
from clustergauge.errors import InputError, Notes
from clustergauge.formats.cluto import read_row_labels
from clustergauge.formats.data_files import is_data_file, read_data
from clustergauge.formats.files import exists
from clustergauge.formats.tables.parquet import collect, parquet_files, scan_parquet
from clustergauge.formats.tables.workbooks import refuse_sheet
from clustergauge.formats.text import plain_suffix, read_text

_MOST_BYTES_READ_AT_ONCE = 1 << 25

DataPath = Annotated[
    Path, typer.Argument(help="A table, an array, a CLUTO file, or a file or folder of texts.")
]


@dataclass(frozen=True)
class Loaded:
    """`table` is the file if it was read as a table or an array. `keywords` go with `X` to the
    analysis, and `per_row` has what each COLUMN|FILE named."""

    table: Any
    X: Any
    keywords: dict[str, Any]
    per_row: list[Any]


@dataclass(frozen=True)
class Reading:
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Use just these columns as features.",
            show_default="all numbers but ids, dates and labels",
        ),
    ] = None
    ignore: Annotated[
        str | None, typer.Option(metavar="A,B", help="Do not use these columns as features.")
    ] = None
    missing: Annotated[
        str | None,
        typer.Option(
            metavar="drop|impute|error",
            help="Drop rows with empty cells, fill in the column's median, or stop.",
            show_default="drop; error for arrays",
        ),
    ] = None
    sheet: Sheet = None
    encoding: Encoding = None
    text: Annotated[
        str | None,
        typer.Option("--text", "--text-column", help="The column of raw text, one document a row."),
    ] = None
    row_model: Annotated[
        str | None,
        typer.Option(help="Damp a document's counts: maxtf, sqrt or log.", show_default="none"),
    ] = None
    column_model: Annotated[
        str | None,
        typer.Option(
            help="Weight the words: idf or none.",
            show_default="idf for text and sparse CLUTO files",
        ),
    ] = None
    similarity: Annotated[
        str | None,
        typer.Option(
            help="Between documents: cosine, correlation, or graph if the data holds similarities.",
            show_default="cosine",
        ),
    ] = None
    stop_words: Annotated[
        str | None,
        typer.Option(
            help="Words to leave out of raw text: english, none, or a file of words.",
            show_default="english",
        ),
    ] = None

    def load(self, path: Path, specs: Sequence[str | None], notes: Notes) -> Loaded:
        weighting = self._weighting()
        if self.text is None and _is_read_in_chunks(path):
            refuse_sheet(path, self.sheet)
            names = collect(scan_parquet(parquet_files(path)).head(0)).columns
            per_row = [spec and self._beside_chunks(spec, names, notes) for spec in specs]
            return Loaded(None, path, self._choice(names) | weighting, per_row)
        table: Any = None
        if self.text is None and is_documents_path(path):
            refuse_sheet(path, self.sheet)
        else:
            table = read_data(path, sheet=self.sheet, encoding=self.encoding, notes=notes)
        choice = self._choice(table.columns if is_frame(table) else [])
        if self.text is None and table is not None:
            per_row = [
                s and load_labels(s, table, encoding=self.encoding, notes=notes) for s in specs
            ]
            return Loaded(table, table, choice | weighting, per_row)
        source = path if self.text is None else _text_column(table, self.text)
        documents = as_documents(source, encoding=self.encoding, **weighting)
        per_row = [s and self._beside_documents(s, table, documents.n_input, notes) for s in specs]
        return Loaded(table, documents, choice, per_row)

    def _choice(self, names: Sequence[str]) -> dict[str, Any]:
        columns, ignore = (_columns_in(flag, names) for flag in (self.columns, self.ignore))
        return {"columns": columns, "ignore": ignore, "missing": self.missing}

    def _weighting(self) -> dict[str, Any]:
        stop_words: Any = self.stop_words
        if stop_words and stop_words.lower() not in ("english", "none") and exists(stop_words):
            stop_words = read_text(stop_words, encoding=self.encoding).replace(",", " ").split()
        models = {"row_model": self.row_model, "column_model": self.column_model}
        return models | {"similarity": self.similarity, "stop_words": stop_words}

    def _beside_chunks(self, spec: str, names: Sequence[str], notes: Notes) -> Any:
        """What is neither a column nor a file goes on, to be refused with a suggestion."""
        if match_name(names, spec) or not file_and_part(spec)[0]:
            return spec
        return load_labels(spec, None, encoding=self.encoding, notes=notes)

    def _beside_documents(self, spec: str, table: Any, n_documents: int, notes: Notes) -> Any:
        if table is None and exists(spec) and not is_data_file(spec):
            try:
                return read_row_labels(spec, n_documents, self.encoding)
            except InputError:
                # Unlike CLUTO's own files, a .txt file may have a header or ids.
                if plain_suffix(spec) != ".txt":
                    raise
        found = load_labels(spec, table, encoding=self.encoding, notes=notes)
        return label_column(table, found, notes) if isinstance(found, str) else found


def _is_read_in_chunks(path: Path) -> bool:
    if not parquet_files(path):
        return False
    return path.is_dir() or path.stat().st_size > _MOST_BYTES_READ_AT_ONCE


def _columns_in(flag: str | None, names: Sequence[str]) -> list[str] | None:
    """The names in A,B. Commas part them, except within the name of one of the table's columns."""
    if flag is None:
        return None
    pieces, found = flag.split(","), []
    longest = 1 + max((name.count(",") for name in names), default=0)
    while pieces:
        runs = (",".join(pieces[:n]).strip(' "') for n in range(longest, 1, -1))
        name = next((run for run in runs if match_name(names, run)), pieces[0].strip())
        found.append(name)
        del pieces[: name.count(",") + 1]
    return list(filter(None, found))


def _text_column(table: Any, name: str) -> list[str]:
    if not is_frame(table):
        raise InputError("--text names a column of a table, and this file holds an array.")
    column = table[find_column(table, name)]
    cells = column.to_list()
    if not any(isinstance(cell, str) for cell in cells):
        raise InputError(f"The column {column.name!r} holds no text. Give --text another column.")
    return [cell or "" for cell in cells]
