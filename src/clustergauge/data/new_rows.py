"""Reads new rows in the way that a dataset's were read, a piece at a time."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data import matrices, sources, transposing
from clustergauge.data.annotated import AnnotatedMatrix, is_anndata
from clustergauge.data.dask_inputs import Partitions, computed_together, kind_of
from clustergauge.data.dataset import Dataset
from clustergauge.data.dates import are_iso_dates
from clustergauge.data.documents.reading import holds_documents, texts_of
from clustergauge.data.documents.vectoriser import Vectoriser
from clustergauge.data.documents.vectors import as_stored_rows
from clustergauge.data.embedded import SentenceModel, TextsToEmbed
from clustergauge.data.ids import own_ids, sampled_id_columns
from clustergauge.data.options import DataOptions
from clustergauge.data.summaries import NumberSummary, Summary, TextSummary
from clustergauge.data.survey import Survey, survey_of
from clustergauge.data.tables import ChunkedTable, match_name
from clustergauge.data.texts.reading import text_column_of
from clustergauge.data.transform import Encoding, Transform
from clustergauge.data.variables import Variable, variables_of
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats import cluto
from clustergauge.formats.files import plain_suffix
from clustergauge.formats.tables.numbers import NumberStyle, looks_like_number
from clustergauge.formats.tables.table import Origin
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.lazy import Later
from clustergauge.runtime.threads import Runner

if TYPE_CHECKING:
    import polars as pl

_VALUES_PER_PIECE = 1 << 20


@dataclass(frozen=True, eq=False)
class NewRows:
    """A task receives each of `pieces` as features in their own units, or as counts. Together they
    are the user's rows without a table's `strays`."""

    pieces: Iterable[Any]
    runner: Runner
    strays: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    origin: Origin = field(default_factory=Origin)
    ids: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Reader:
    """Dense rows have a `transform`, and documents a `vectoriser`. With neither, a row is `width`
    numbers that are used as they are: sparse coordinates, or distances to the dataset's rows.
    With a `sentence_model`, the dense rows are embedded texts. A matrix that names its columns, as
    AnnData's does, has `feature_names`."""

    width: int
    is_sparse: bool
    transform: Transform | None
    vectoriser: Vectoriser | None
    id_columns: list[str]
    text_column: str | None
    representation: str | None
    sentence_model: SentenceModel | None = None
    feature_names: list[str] | None = None

    @classmethod
    def of(cls, dataset: Dataset, options: DataOptions) -> Reader:
        points, transform, vectoriser = dataset.points, dataset.transform, None
        names: Sequence[str] | None = dataset.feature_names
        if points is None:
            assert dataset.documents is not None
            vectoriser = Vectoriser.of(dataset.documents)
            width, is_sparse = vectoriser.n_columns, True
            names = None if vectoriser.words else dataset.documents.column_names
        elif transform is not None:
            width, is_sparse = len(transform.fills), False
            names = names if transform.encoding is None else None
        elif points.has_coordinates:
            width, is_sparse = points.d, points.is_sparse
        else:
            width, is_sparse, names = points.n, points.is_sparse, None
        return cls(
            width,
            is_sparse,
            transform,
            vectoriser,
            id_columns=sampled_id_columns(dataset.survey, dataset.schema) if dataset.survey else [],
            text_column=dataset.embedded.column if dataset.embedded else options.text,
            representation=options.representation,
            sentence_model=dataset.sentence_model,
            feature_names=list(names) if names else None,
        )

    @property
    def encoding(self) -> Encoding | None:
        return self.transform.encoding if self.transform else None

    @property
    def variables(self) -> list[Variable]:
        """Of dense rows' features. Others have none."""
        if self.transform is None:
            return []
        return variables_of(self.encoding, self.width, is_clustered=True, names=self.feature_names)

    def open(self, rows: Any, options: DataOptions, runner: Runner, notes: Notes) -> NewRows:
        takes_texts = self.vectoriser is not None and self.vectoriser.words is not None
        is_named = self.encoding is not None or self.feature_names is not None
        if is_named or self.text_column:
            rows = _records_as_frame(rows, series_too=not self.text_column)
        given = computed_together({"X": rows}, runner, notes)["X"]
        if options.representation is None and (is_anndata(rows) or _is_h5ad(rows)):
            options = replace(options, representation=self.representation)
        source = sources.opened(given, options, notes, runner)
        if options.transpose:
            source, options = transposing.transposed(rows, source, options, notes)
        if isinstance(source, AnnotatedMatrix):
            ids = own_ids(source.table.whole(source.table.columns))
            values = self._as_matrix(self._in_own_order(source, notes))
            return NewRows(_in_pieces(values), runner, ids=ids)
        if source is None:
            raise InputError("There are no rows to assign. Give a table, an array or a file.")
        is_table = isinstance(source, ChunkedTable)
        if is_table and not source.n_rows:
            raise InputError("The table has no rows.")
        has_texts = is_table or holds_documents(source)
        embeds = options.sentence_model is not None or (self.sentence_model and has_texts)
        if embeds or is_table:
            opened = (
                self._embedded(source, options, runner, notes)
                if embeds
                else self._of_table(source, options, takes_texts, runner, notes)
            )
            return opened if isinstance(rows, str | os.PathLike) else replace(opened, ids={})
        if takes_texts:
            return self._of_texts(source, options, runner, notes)
        if options.text is not None:
            raise InputError("The model was made from numbers, so text does not apply.")
        if isinstance(source, Partitions):
            return NewRows([Later(self._as_matrix, part) for part in source.parts], runner)
        if isinstance(source, Path):
            if not cluto.is_cluto_file(source):
                raise InputError(f"{source} holds texts, but the model was made from numbers.")
            source = cluto.read_matrix(source, notes, False, encoding=options.encoding).entries
        if self.encoding is not None and self.encoding.categories:
            raise InputError(
                f"The model needs a table with the columns {listed(self.encoding.columns)}, "
                "and these rows have no column names."
            )
        return NewRows(_in_pieces(self._as_matrix(source)), runner)

    def _in_own_order(self, matrix: AnnotatedMatrix, notes: Notes) -> Any:
        """Two studies seldom keep the same genes, or keep them in one order."""
        wanted = self.encoding.feature_names if self.encoding else self.feature_names
        if wanted is None or wanted == (given := list(matrix.feature_names)):
            return matrix.values
        places, uses = {name: at for at, name in enumerate(given)}, Counter(given)
        if len(given) == self.width and places.keys().isdisjoint(wanted):
            notes.warn(
                f"The columns were taken in order, as their names, such as {given[0]!r}, are not "
                f"the model's, such as {wanted[0]!r}. Check that they measure the same."
            )
            return matrix.values
        if unclear := [repr(name) for name in wanted if uses[name] != 1]:
            raise InputError(
                f"The model needs {listed(unclear)}, which the matrix lacks or has twice. It has: "
                f"{listed(given)}. Name the right matrix with --representation (representation= "
                "in Python), or for columns of obs, give that table."
            )
        values = matrix.values.tocsr() if matrices.is_sparse(matrix.values) else matrix.values
        return values[:, [places[name] for name in wanted]]

    def _embedded(self, source: Any, options: DataOptions, runner: Runner, notes: Notes) -> NewRows:
        is_table, column = isinstance(source, ChunkedTable), options.text
        if column is None and is_table and self.text_column:
            column = match_name(source.dtypes, self.text_column)
        texts = TextsToEmbed.of(source, column, options.encoding, notes)
        model = self._sentence_model_for(options.sentence_model, notes)
        opened = NewRows(_in_pieces(texts.vectors(model, runner, notes)), runner)
        if not is_table:
            return opened
        return replace(opened, origin=source.origin, ids=self._ids_in(source, None))

    def _sentence_model_for(self, given: str | None, notes: Notes) -> SentenceModel:
        """Clusters of vectors that were made elsewhere take texts too, on the user's word."""
        if self.sentence_model is not None:
            return self.sentence_model.found_again(given)
        model = SentenceModel.named(str(given)) if self.transform else None
        if model is None or len(model.probe) != self.width:
            raise InputError(
                "The clusters were not made from this sentence model's vectors. Leave out --embed "
                "(embed= in Python), or name the model that made their vectors."
            )
        notes.add(
            "The clusters were made from ready vectors, so these labels hold only if "
            f"{model.shown_name} made those, at length 1."
        )
        return model

    def _of_table(
        self, table: ChunkedTable, options: DataOptions, texts: bool, runner: Runner, notes: Notes
    ) -> NewRows:
        if texts:
            name = options.text or match_name(table.dtypes, self.text_column or "")
            cells = (
                sources.texts_in(table, name)
                if name
                else text_column_of(table.whole(table.columns).frame, None, notes)
            )
            opened = self._of_texts(cells, options, runner, notes)
            return replace(opened, origin=table.origin, ids=self._ids_in(table, None))
        names = self._columns_in(table)
        survey = survey_of(table, notes)
        if self.encoding is None:
            read = self._as_matrix
        else:
            read = partial(_encoded, self._encoding_for(survey, names))
        data = survey.table
        pieces = data.mapped(read, names)
        if data.in_memory:
            pieces = [Later(read, part) for part in _in_pieces(data.whole(names).frame, self.width)]
        return NewRows(pieces, runner, survey.strays, data.origin, self._ids_in(table, survey))

    def _columns_in(self, table: ChunkedTable) -> list[str]:
        """The table's own spellings. Without names to go by, the columns of numbers in order."""
        if self.encoding is None:
            if self.feature_names and table.dtypes.keys() >= set(self.feature_names):
                return self.feature_names
            is_number = {n: t.is_numeric() or t.is_nested() for n, t in table.dtypes.items()}
            names = [name for name in table.dtypes if is_number[name]]
            has_row_names = len(names) == self.width + 1 and self.transform is None
            return names[1:] if has_row_names else names
        found = {name: match_name(table.dtypes, name) for name in self.encoding.columns}
        if missing := [repr(name) for name, own in found.items() if own is None]:
            where = table.origin.file or "The table"
            headless = "" if table.origin.has_header else " It seems to have no header."
            remedy = "Add or rename what is missing."
            if table.in_memory and found.keys() <= set(
                map(str, table.whole(table.columns[:1]).frame.to_series())
            ):
                remedy = "They are its rows, so add --transpose (transpose=True in Python)."
            raise InputError(
                f"{where} lacks {'the column' + 's' * (len(missing) > 1)} {listed(missing)}, "
                f"which the model needs.{headless} It has: {listed(table.columns)}. {remedy}"
            )
        return [name for name in found.values() if name is not None]

    def _encoding_for(self, survey: Survey, names: list[str]) -> Encoding:
        """The new table may write its numbers in another style."""
        assert self.encoding is not None
        encoding, styles = self.encoding, dict(self.encoding.number_styles)
        for name, own in zip(encoding.columns, names, strict=True):
            summary = survey.summaries[own]
            is_worded = name in encoding.categories or name in encoding.ranks
            if is_worded or not summary.n:
                continue
            if name in encoding.time_units:
                _check_dates(own, summary, is_date=name in encoding.dates)
            elif not isinstance(summary, TextSummary):
                continue
            elif summary.numbers is not None:
                styles[name] = survey.styles.get(own)
            elif all(map(looks_like_number, summary.first_cells)):  # as a Categorical's may
                styles[name] = NumberStyle()
            elif summary.n > 1:
                raise InputError(
                    f"Column {own!r} holds text, such as {summary.first_cells[0][:40]!r}, but the "
                    "model was made from numbers there. Correct the column."
                )
        return replace(encoding, number_styles=styles)

    def _ids_in(self, table: ChunkedTable, survey: Survey | None) -> Mapping[str, Any]:
        if table.in_memory:
            return own_ids(table.whole(table.columns), survey) if table.origin.file else {}
        names = [own for name in self.id_columns if (own := match_name(table.dtypes, name))]
        return table.whole(names).frame.to_dict() if names else {}

    def _of_texts(self, source: Any, options: DataOptions, runner: Runner, notes: Notes) -> NewRows:
        assert self.vectoriser is not None
        if (corpus := texts_of(source, options.encoding, notes)) is None:
            raise InputError(
                "The model was made from texts. Give a list of strings, a file or folder of them, "
                "or a table with --text COLUMN (text= in Python)."
            )
        return NewRows((Later(self.vectoriser.counts, chunk) for chunk in corpus.chunks()), runner)

    def _as_matrix(self, rows: Any) -> Floats | Sparse:
        if hasattr(rows, "iter_columns"):
            rows = np.column_stack(
                [np.empty((len(rows), 0)), *(np.array(column.to_list(), float) for column in rows)]
            )
        elif not (matrices.is_sparse(rows) or len(rows := _listed(rows))):
            return np.empty((0, self.width))
        elif not matrices.is_sparse(rows) and np.shape(rows[0]) == () and len(rows) == self.width:
            rows = [rows]  # one row by itself
        values: Any = matrices.as_feature_matrix(rows)
        if values.shape[1] != self.width:
            raise InputError(
                f"The rows have {counted(values.shape[1], 'column')} of numbers, and the model was "
                f"made from {self.width:,}. Give the same columns, in the same order."
            )
        if self.vectoriser is not None:
            return as_stored_rows(values, self.vectoriser.weighting)
        if self.is_sparse == matrices.is_sparse(values):
            return values
        from scipy.sparse import csr_array

        return csr_array(values) if self.is_sparse else values.toarray()


def _records_as_frame(rows: Any, *, series_too: bool) -> Any:
    """Rows that name their own cells: a dict, a list of dicts, or a row of a pandas frame. Anything
    else stays as it is. Without `series_too`, so does a series: it may be a column."""
    is_series = series_too and hasattr(rows, "iloc") and not kind_of(rows) and rows.ndim == 1
    if is_series and rows.index.inferred_type == "string":
        rows = rows.to_dict()
    records = [rows] if isinstance(rows, Mapping) else rows
    if not (isinstance(records, list) and records and all(isinstance(r, Mapping) for r in records)):
        return rows
    import polars as pl

    names = dict.fromkeys(name for record in records for name in record)
    columns = {str(name): [_plain(record.get(name)) for record in records] for name in names}
    return pl.DataFrame(columns, strict=False)


def _plain(cell: Any) -> Any:
    cell = cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell
    return None if (cell == cell) is not True else cell


def _check_dates(name: str, summary: Summary, *, is_date: bool) -> None:
    if isinstance(summary, TextSummary):
        if is_date and are_iso_dates(summary.first_cells):
            return
        held = f"text, such as {summary.first_cells[0][:40]!r}"
    elif isinstance(summary, NumberSummary):
        held = "numbers"
    else:
        return
    remedy = "Write them as 2024-12-31." if is_date else "Give a frame or Parquet with that type."
    raise InputError(
        f"Column {name!r} holds {held}, but the model was made from "
        f"{'dates' if is_date else 'times'} there. {remedy}"
    )


def _is_h5ad(rows: Any) -> bool:
    return isinstance(rows, str | os.PathLike) and plain_suffix(rows) == ".h5ad"


def _listed(rows: Any) -> Any:
    return rows if hasattr(rows, "__len__") else list(rows)


def _encoded(encoding: Encoding, frame: pl.DataFrame) -> Floats:
    return encoding.apply(frame.rename(dict(zip(frame.columns, encoding.columns, strict=True))))


def _in_pieces(rows: Any, width: int | None = None) -> list[Any]:
    """Of a matrix or a frame."""
    n = rows.shape[0]
    width = rows.nnz // max(n, 1) if matrices.is_sparse(rows) else width or rows.shape[1]
    step = max(_VALUES_PER_PIECE // max(width, 8), 64)
    return [rows[at : at + step] for at in range(0, n, step)]
