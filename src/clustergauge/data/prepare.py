"""The one way in: from X and whatever describes its rows to a `Dataset`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.dataset import Dataset, check_dataset
from clustergauge.data.documents import dataset as old
from clustergauge.data.documents.reading import as_documents, holds_documents
from clustergauge.data.documents.source import is_documents_path
from clustergauge.data.frames.ids import own_ids
from clustergauge.data.label_files import load_labels
from clustergauge.data.labels import label_column
from clustergauge.data.large.tables import LargeTable, opened
from clustergauge.data.options import DataOptions, check_metric
from clustergauge.data.scaling import scale_choice
from clustergauge.data.specs import file_and_part
from clustergauge.data.tables import bare_frame, find_column, is_frame, match_name
from clustergauge.errors import InputError, Notes
from clustergauge.formats import cluto
from clustergauge.formats.files import exists, plain_suffix
from clustergauge.formats.readers import is_data_file, read_data
from clustergauge.formats.tables.parquet import parquet_files
from clustergauge.formats.tables.workbooks import refuse_sheet
from clustergauge.formats.text import read_text
from clustergauge.runtime.cluster import is_dask
from clustergauge.runtime.threads import Runner


def prepare(
    X: Any,
    options: DataOptions,
    *,
    runner: Runner,
    notes: Notes,
    labelings: Mapping[Any, Any] = MappingProxyType({}),
    truth: Any = None,
    sample_weight: Any = None,
    graph: Any = None,
    features: bool = True,
    find_truth: bool = False,
    by_angle: bool = False,
) -> Dataset:
    ids, encoding = {}, options.encoding
    if isinstance(X, str | os.PathLike):
        if options.text is None and (parquet_files(X) or is_documents_path(Path(X))):
            refuse_sheet(X, options.sheet)
            X = opened(X, notes, runner) if parquet_files(X) else X
        else:
            X = bare_frame(read_data(X, sheet=options.sheet, encoding=encoding, notes=notes))
        ids = own_ids(X).to_dict() if is_frame(X) else {}
    else:
        X = opened(_fetched_texts(X, notes, runner), notes, runner)
    table = X if is_frame(X) else None
    if options.text is not None:
        X = _text_column(X, options.text)
    weighting = options.weighting
    stop_words = options.stop_words
    if isinstance(stop_words, str) and stop_words.lower() not in ("english", "none"):
        if exists(stop_words):
            words = read_text(stop_words, encoding=encoding).replace(",", " ").split()
            weighting["stop_words"] = words
    documents = None
    is_graph = str(options.similarity).strip().lower() == "graph"
    if holds_documents(X) or (by_angle and (matrices.is_sparse(X) or is_graph)):
        if _holds_word_counts(X) and not options.weights_documents:
            notes.add(
                "X holds counts, so they were weighted by idf, lest the commonest columns decide. "
                'To use them as given, pass column_model="none".'
            )
            weighting["column_model"] = "idf"
        documents = as_documents(X, encoding=encoding, **weighting)
        notes.add(*documents.notes)
    elif not by_angle:
        documents = old.documents_in(X, notes, **weighting)
    head = X.head if isinstance(X, LargeTable) else table
    names = [] if head is None else [str(name) for name in getattr(head, "columns", ())]
    columns, ignore = (_columns_in(given, names) for given in (options.columns, options.ignore))
    if documents is not None:
        if any(names is not None and len(names) for names in (columns, ignore)):
            raise InputError("columns and ignore choose among a table's features, not documents'.")
        if options.scaling == "standard":
            raise InputError("scale standardises a table's columns, not documents. Leave it out.")
        if find_truth and truth is None:
            truth = old.truth_for(documents, truth, notes)

    def found(spec: Any) -> Any:
        if not isinstance(spec, str | os.PathLike):
            return spec
        spec = str(spec)
        if documents is not None:
            if table is None and exists(spec) and not is_data_file(spec):
                try:
                    return cluto.read_row_labels(spec, documents.n_input, encoding)
                except InputError:
                    if plain_suffix(spec) != ".txt":
                        raise
            labels = load_labels(spec, table, encoding=encoding, notes=notes)
            return label_column(table, labels, notes) if isinstance(labels, str) else labels
        if (names and match_name(names, spec)) or not (ids or file_and_part(spec)[0]):
            return spec
        known = X if ids or isinstance(X, np.ndarray) else None
        return load_labels(spec, known, encoding=encoding, notes=notes)

    if isinstance(graph, str | os.PathLike):
        graph = _read_graph(str(graph), encoding, notes)
    dataset = (
        check_dataset(
            X if documents is None else None,
            {name: found(labels) for name, labels in labelings.items()},
            notes,
            runner,
            truth=found(truth),
            graph=graph,
            sample_weight=found(sample_weight),
            metric=options.metric,
            metric_params=options.metric_params,
            noise_label=options.noise_label,
            missing=options.missing,
            columns=columns,
            ignore=ignore,
            scale=scale_choice(options.scale),
            wants_points=features,
        )
        if labelings or documents is None
        else Dataset(documents.n_input)
    )
    dataset = dataset if documents is None else old.with_documents(dataset, documents)
    return replace(dataset, ids=ids)


def with_document_points(
    dataset: Dataset, options: DataOptions, notes: Notes, runner: Runner
) -> Dataset:
    metric = check_metric(options.metric or "cosine", options.metric_params)
    return old.with_vectors(dataset, metric, notes, runner)


def with_unit_vectors(dataset: Dataset, options: DataOptions, notes: Notes) -> Dataset:
    documents = as_documents(dataset.vectors.values, **options.weighting)
    notes.add(*documents.notes)
    if documents.kept.all():
        return replace(dataset, documents=documents)
    kept = np.flatnonzero(documents.kept)
    rows = kept if dataset.rows is None else dataset.rows[kept]
    return replace(
        dataset.take(kept), n_rows=dataset.n_rows, rows=rows, documents=documents, ids=dataset.ids
    )


def _fetched_texts(X: Any, notes: Notes, runner: Runner) -> Any:
    if is_dask(X) and getattr(X, "ndim", 1) == 1 and not hasattr(X, "chunks"):
        parts = runner.adopt(X.to_delayed())
        firsts = (first for part in parts for first in runner.map(_first, [part], "Reading"))
        if isinstance(next((first for first in firsts if first is not None), None), str):
            notes.add("The texts were fetched, as documents are clustered in memory.")
            return [text for part in runner.map(list, parts, "Reading") for text in part]
    return X


def _first(part: Any) -> Any:
    return next(iter(part), None)


def _holds_word_counts(X: Any) -> bool:
    if not matrices.is_sparse(X) or X.ndim != 2 or X.dtype.kind not in "iuf":
        return False
    values = X.tocsr().data
    mostly_empty = len(values) < X.shape[0] * X.shape[1] / 2
    return bool(mostly_empty and (values >= 0).all() and (values == np.rint(values)).all())


def _read_graph(spec: str, encoding: str | None, notes: Notes) -> Any:
    if cluto.is_cluto_file(spec):
        return cluto.read_matrix(spec, notes, graph=True).entries
    file, sheet = file_and_part(spec)
    sheet_name = (file and sheet) or None
    return bare_frame(read_data(file or spec, sheet=sheet_name, encoding=encoding, notes=notes))


def _columns_in(flag: Any, names: Sequence[str]) -> Any:
    if not isinstance(flag, str):
        return flag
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
    column = find_column(table, name)
    cells = table[column].to_list()
    if not any(isinstance(cell, str) for cell in cells):
        raise InputError(f"The column {column!r} holds no text. Give --text another column.")
    return [cell if isinstance(cell, str) else "" for cell in cells]
