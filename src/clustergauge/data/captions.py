"""What a user knows rows by: their ids, and the texts that go with them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clustergauge.data import roles
from clustergauge.data.chunks import split_by_chunk
from clustergauge.data.dataset import Dataset
from clustergauge.data.documents.reading import texts_of
from clustergauge.data.ids import FILE_ROW, POSITION, sampled_id_columns
from clustergauge.data.options import DataOptions
from clustergauge.data.specs import file_and_part
from clustergauge.data.summaries import TextSummary
from clustergauge.data.survey import Survey
from clustergauge.data.tables import ChunkedTable, find_column, match_name
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.reading import text_column_of
from clustergauge.errors import InputError, Notes, counted, opening
from clustergauge.formats.readers import is_table_file, read_table
from clustergauge.runtime.arrays import Ints

_LONGEST_NAME = 40


@dataclass(frozen=True)
class Texts:
    """`openings(rows, length)` gives the start of the text of each of some rows in use."""

    openings: Callable[[Ints, int], list[str]]
    column: str | None = None


def ids_of(dataset: Dataset, rows: Ints, text_column: str | None) -> tuple[str, list[Any]]:
    """What the ids are called, and those of some rows in use. The choice is a column of ids, a
    frame's own index, a column of names, the file's row numbers, or else positions."""
    places, survey, index = dataset.user_rows(rows), dataset.survey, dataset.index
    has_own_index = index is not None and not np.array_equal(index, np.arange(len(index)))
    name = survey and _id_column(dataset, survey, text_column, names_too=not has_own_index)
    if name in dataset.ids:
        return str(name), dataset.ids[str(name)].gather(places).to_list()
    if survey and name:
        return name, _cells(survey.table, name, dataset.read_rows(rows))
    if has_own_index:
        return str(index.name or "index"), index[places].tolist()
    if FILE_ROW in dataset.ids:
        return FILE_ROW, dataset.ids[FILE_ROW].gather(places).to_list()
    if survey and survey.table.origin.rows is not None:
        return FILE_ROW, survey.table.origin.rows[dataset.read_rows(rows)].tolist()
    if dataset.documents is not None and (names := dataset.documents.row_names):
        return "name", [names[place] for place in places]
    return POSITION, places.tolist()


def texts_beside(
    dataset: Dataset, options: DataOptions, notes: Notes, *, seek: bool
) -> Texts | None:
    """Those given as `texts`, or the documents themselves. With `seek`, a table's longest column
    of free text may stand in."""
    given, survey = options.texts, dataset.survey
    if (embedded := dataset.embedded) and (given is None or _is_column(given, embedded.column)):
        return Texts(partial(_from_corpus, dataset, embedded.corpus), embedded.column)
    if given is None and dataset.documents is not None and dataset.documents.corpus is not None:
        return Texts(partial(_from_corpus, dataset, dataset.documents.corpus), options.text)
    if given is None and seek and survey and (lengths := _free_text(dataset, survey)):
        given = max(lengths, key=lengths.__getitem__)
        if not any(" " in cell for cell in _first_cells(survey, given)):
            return None
        notes.add(f"Named the clusters by the column {given!r}. Choose another with --texts.")
    if given is None:
        return None
    if isinstance(given, str | os.PathLike):
        file, part = file_and_part(spec := os.fspath(given))
        if survey and (match_name(survey.table.dtypes, spec) or not (file or os.path.isdir(spec))):  # noqa: PTH112
            name = find_column(survey.table, spec)
            return Texts(partial(_from_table, dataset, survey.table, name), name)
        if file and is_table_file(file):
            table = read_table(file, encoding=options.encoding, notes=notes)
            given = text_column_of(table.frame, part or None, notes)
    if (corpus := texts_of(given, options.encoding, notes)) is None:
        raise InputError("texts must be a string for each row, a column's name, or a file of them.")
    if (count := corpus.count_documents()) != dataset.n_rows:
        raise InputError(
            f"There are {counted(count, 'text')}, but X has {counted(dataset.n_rows, 'row')}. "
            "Give one text for each row, in the same order."
        )
    return Texts(partial(_from_corpus, dataset, corpus))


def _is_column(given: Any, column: str | None) -> bool:
    return isinstance(given, str) and column is not None and bool(match_name([column], given))


def _id_column(
    dataset: Dataset, survey: Survey, text: str | None, *, names_too: bool
) -> str | None:
    closed = {match_name(survey.table.dtypes, text or ""), *dataset.label_columns}
    found = [name for name in sampled_id_columns(survey, dataset.schema) if name not in closed]
    # A postcode is an id by its name, but tells few rows apart.
    found = [name for name in found if survey.sample[name].n_unique() > 0.9 * len(survey.sample)]
    kinds = dataset.schema.kinds if dataset.schema else {}
    ids = [name for name in found if kinds.get(name) == "id" or not _is_worded(survey, name)]
    names = [*found, *_free_text(dataset, survey)] if names_too else []
    names = [name for name in names if _mean_length(survey, name) <= _LONGEST_NAME]
    return next((name for name in ids + names if name not in closed), None)


def _is_worded(survey: Survey, name: str) -> bool:
    """Whether it is only its being unique text that makes a column an id."""
    return bool(_first_cells(survey, name)) and not roles.may_be_id_name(name)


def _mean_length(survey: Survey, name: str) -> float:
    return float(np.mean([len(cell) for cell in _first_cells(survey, name)] or [0]))


def _free_text(dataset: Dataset, survey: Survey) -> dict[str, float]:
    """Such columns, with the mean length of their first cells."""
    left_out = dataset.schema.left_out if dataset.schema else {}
    return {n: _mean_length(survey, n) for n in left_out if left_out[n] == roles.FREE_TEXT}


def _first_cells(survey: Survey, name: str) -> list[str]:
    summary = survey.summaries[name]
    return summary.first_cells if isinstance(summary, TextSummary) else []


def _cells(table: ChunkedTable, name: str, rows: Ints) -> list[Any]:
    wanted, places = np.unique(rows, return_inverse=True)
    by_chunk = zip(table.read([name]), split_by_chunk(wanted, table.edges), strict=True)
    items = [(chunk, own) for chunk, own in by_chunk if len(own)]
    cells = [cell for part in table.runner.map(_gathered, items, "Reading") for cell in part]
    return [cells[place] for place in places]


def _gathered(item: tuple[Any, Ints]) -> list[Any]:
    return list(item[0].to_series().gather(item[1]).to_list())


def _from_table(
    dataset: Dataset, table: ChunkedTable, name: str, rows: Ints, length: int
) -> list[str]:
    cells = _cells(table, name, dataset.read_rows(rows))
    return [opening(" ".join(str(cell or "")[: 4 * length].split()), length) for cell in cells]


def _from_corpus(dataset: Dataset, corpus: Corpus, rows: Ints, length: int) -> list[str]:
    places = dataset.user_rows(rows).tolist()
    found = corpus.excerpts(places, length)
    return [found[place] for place in places]
