"""Reads new rows in the way that a dataset's were read, a piece at a time."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data import matrices, sources, transposing
from clustergauge.data.annotated import AnnotatedMatrix, is_anndata
from clustergauge.data.dask_inputs import Partitions, computed_together
from clustergauge.data.dataset import Dataset
from clustergauge.data.documents.reading import holds_documents, texts_of
from clustergauge.data.documents.vectoriser import Vectoriser
from clustergauge.data.documents.vectors import as_stored_rows
from clustergauge.data.embedded import SentenceModel, TextsToEmbed
from clustergauge.data.ids import own_ids
from clustergauge.data.options import DataOptions
from clustergauge.data.summaries import TextSummary
from clustergauge.data.survey import Survey, survey_of
from clustergauge.data.tables import ChunkedTable, match_name
from clustergauge.data.texts.reading import text_column_of
from clustergauge.data.transform import Encoding, Transform
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats import cluto
from clustergauge.formats.files import plain_suffix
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
    With a `sentence_model`, the dense rows are embedded texts."""

    width: int
    is_sparse: bool
    transform: Transform | None
    vectoriser: Vectoriser | None
    id_columns: list[str]
    text_column: str | None
    representation: str | None
    sentence_model: SentenceModel | None = None

    @classmethod
    def of(cls, dataset: Dataset, options: DataOptions) -> Reader:
        kinds = dataset.schema.kinds if dataset.schema else {}
        ids = [name for name, kind in kinds.items() if kind == "id"]
        text = dataset.embedded.column if dataset.embedded else options.text
        named = ids, text, options.representation, dataset.sentence_model
        if (points := dataset.points) is None:
            assert dataset.documents is not None
            vectoriser = Vectoriser.of(dataset.documents)
            return cls(vectoriser.n_columns, True, None, vectoriser, *named)
        if (transform := dataset.transform) is not None:
            return cls(len(transform.fills), False, transform, None, *named)
        width = points.d if points.has_coordinates else points.n
        return cls(width, points.is_sparse, None, None, *named)

    @property
    def encoding(self) -> Encoding | None:
        return self.transform.encoding if self.transform else None

    def open(self, rows: Any, options: DataOptions, runner: Runner, notes: Notes) -> NewRows:
        takes_texts = self.vectoriser is not None and self.vectoriser.words is not None
        given = computed_together({"X": rows}, runner, notes)["X"]
        if options.representation is None and (is_anndata(rows) or _is_h5ad(rows)):
            options = replace(options, representation=self.representation)
        source = sources.opened(given, options, notes, runner)
        if options.transpose:
            source, options = transposing.transposed(rows, source, options, notes)
        if isinstance(source, AnnotatedMatrix):
            ids = own_ids(source.table.whole(source.table.columns))
            return NewRows(_in_pieces(self._as_matrix(source.values)), runner, ids=ids)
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
            is_number = {n: t.is_numeric() or t.is_nested() for n, t in table.dtypes.items()}
            names = [name for name in table.dtypes if is_number[name]]
            has_row_names = len(names) == self.width + 1 and self.transform is None
            return names[1:] if has_row_names else names
        found = {name: match_name(table.dtypes, name) for name in self.encoding.columns}
        if missing := [repr(name) for name, own in found.items() if own is None]:
            where = table.origin.file or "The table"
            headless = "" if table.origin.has_header else " It seems to have no header."
            raise InputError(
                f"{where} lacks {'the column' + 's' * (len(missing) > 1)} {listed(missing)}, "
                f"which the model needs.{headless} It has: {listed(table.columns)}. Add or rename "
                "what is missing."
            )
        return [name for name in found.values() if name is not None]

    def _encoding_for(self, survey: Survey, names: list[str]) -> Encoding:
        """The new table may write its numbers in another style."""
        assert self.encoding is not None
        encoding, styles = self.encoding, dict(self.encoding.number_styles)
        for name, own in zip(encoding.columns, names, strict=True):
            summary = survey.summaries[own]
            is_worded = name in encoding.categories or name in encoding.ranks
            if is_worded or not isinstance(summary, TextSummary) or not summary.n:
                continue
            if summary.numbers is not None:
                styles[name] = survey.styles.get(own)
            elif summary.n > 1 and name not in encoding.time_units:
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
