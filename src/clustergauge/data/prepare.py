"""The one way in: from X, and whatever describes its rows, to a `Dataset`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from clustergauge.data import matrices, soft_labels, sources, transposing
from clustergauge.data.annotated import AnnotatedMatrix, is_anndata
from clustergauge.data.annotations import (
    TRUTH,
    WEIGHTS,
    Annotations,
    common_length,
    read_annotations,
)
from clustergauge.data.dask_inputs import Partitions, computed_together
from clustergauge.data.dataset import Dataset
from clustergauge.data.documents.reading import as_documents, holds_documents
from clustergauge.data.documents.vectors import Documents
from clustergauge.data.embedded import SentenceModel, TextsToEmbed
from clustergauge.data.features import features_of_array, features_of_partitions, features_of_table
from clustergauge.data.globe import coordinate_columns
from clustergauge.data.ids import FILE_ROW, own_ids
from clustergauge.data.label_files import Soft, load_labels, load_labels_of_documents
from clustergauge.data.labels import pair_rows
from clustergauge.data.memberships import MEMBERSHIPS, Memberships
from clustergauge.data.metrics import TAKES_ALL_KINDS
from clustergauge.data.options import DataOptions, check_metric
from clustergauge.data.points import (
    Points,
    dense_points,
    needs_all_rows,
    precomputed_points,
    sparse_points,
    with_spread_params,
)
from clustergauge.data.schema import choose_columns
from clustergauge.data.specs import (
    chooses_columns,
    columns_named,
    file_and_part,
    listed_columns,
    read_graph,
)
from clustergauge.data.survey import Survey, survey_of
from clustergauge.data.tables import ChunkedTable, find_columns, match_name
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats import cluto
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.threads import Runner

_NEVER_SCALED = ("precomputed", "gower", "haversine")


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
    all_kinds: bool = False,
    describes: bool = False,
    soft: bool = False,
) -> Dataset:
    """Read and check X, and line up with it the labels, truth, weights and graph.

    Each of those may be given as values, or as COLUMN, FILE or FILE:COLUMN. Without `features`,
    X gives only the columns so named, or documents. With `find_truth`, the class file beside a
    CLUTO matrix stands in for a truth that was not given. With `by_angle`, any sparse matrix is
    documents and a dense one stays a table, for `with_unit_vectors`; otherwise a matrix is
    documents just if an option weights them. With `all_kinds`, a table's categories and ordered
    answers are features too, where the metric allows, and flags are weighed as categories are.
    With `describes`, a table beside documents or a matrix is kept, to describe clusters by.
    With `soft`, the one labelling is given as memberships, as a file of labels may be anyway.
    """
    roles = {name: "labels" if len(labelings) == 1 else f"labels {name!r}" for name in labelings}
    roles = dict.fromkeys(roles, MEMBERSHIPS) if soft else roles
    given = {roles[name]: labels for name, labels in labelings.items()}
    extras = {TRUTH: truth, WEIGHTS: sample_weight}
    given |= {role: value for role, value in extras.items() if value is not None}
    embeds = options.sentence_model is not None
    is_named = options.text is not None or not (features or embeds)
    if is_named and not (options.transpose or describes or soft):
        X = sources.narrowed(X, [v for v in (*given.values(), options.text) if isinstance(v, str)])
    is_file = isinstance(X, str | os.PathLike) and not Path(X).is_dir()
    paired = pair_rows({"X": _with_index(X, options)} | given, notes, realign=False)
    given = computed_together(paired | {"X": X}, runner, notes)
    source = sources.opened(given.pop("X"), options, notes, runner)
    if options.transpose:
        source, options = transposing.transposed(X, source, options, notes)
    table, feature_names = source if isinstance(source, ChunkedTable) else None, None
    if isinstance(source, AnnotatedMatrix):
        source, table, feature_names = source.values, source.table, source.feature_names

    texts = TextsToEmbed.asked_for(source, options, notes) if embeds else None
    documents = None if texts else _documents_in(source, options, by_angle, given.values(), notes)
    n_documents = texts.n if texts else documents.n_input if documents else None
    if documents is not None and find_truth and truth is None:
        given |= _truth_beside(documents, notes)
    if soft:
        given[MEMBERSHIPS], options = soft_labels.read(given, X, table, source, options, notes)
    takes_names = bool(table or n_documents or is_file)
    given |= {
        role: _named_by(os.fspath(value), role, table or source, n_documents, options, notes)
        for role, value in given.items()
        if isinstance(value, os.PathLike)
        or (isinstance(value, str) and (takes_names or file_and_part(value)[0]))
    }
    memberships = {role: v for role, v in given.items() if isinstance(v, Memberships)}
    given |= soft_labels.hardened(memberships, options, table is not None, notes)
    if isinstance(graph, str | os.PathLike):
        graph = read_graph(os.fspath(graph), options.encoding, notes)

    measured = source if features and n_documents is None else None
    survey = _survey(measured, options, notes) if isinstance(measured, ChunkedTable) else None
    annotations = read_annotations(given, table, survey, notes, runner)
    dataset, lengths = None, annotations.lengths
    if measured is not None:
        # The metric's own weights, one for each column, would not fit the indicators.
        all_kinds &= options.distance.name in TAKES_ALL_KINDS and "w" not in options.distance.params
        dataset = _with_points(measured, survey, annotations, options, notes, runner, all_kinds)
        dataset = replace(dataset, feature_names=dataset.feature_names or feature_names)
        lengths = {"X": dataset.n_rows} | lengths
    elif texts is not None:
        lengths = {"X": texts.n} | lengths
        common_length(lengths)  # before the slow step
        dataset = _embedded(texts, options, notes, runner) if features else None
    if graph is not None:
        graph = matrices.check_graph(graph, notes)
        lengths = lengths | {"graph": graph.shape[0]}
    n_rows = documents.n_input if documents and not lengths else common_length(lengths, source)
    dataset = annotations.added_to(dataset or Dataset(n_rows), roles, options, notes)
    if graph is not None:
        rows = dataset.rows
        dataset = replace(dataset, graph=graph if rows is None else graph[rows][:, rows])
    if table and table.in_memory:
        dataset = _with_ids(dataset, X, table, survey, options)
    if describes and table and survey is None and (n_documents or table is not source):
        beside = survey_of(table, Notes())
        dataset = replace(dataset, survey=None if len(beside.strays) else beside)
    dataset = replace(dataset, label_columns=tuple(annotations.columns.values()))
    if len(labelings) == 1:
        dataset = replace(dataset, memberships=next(iter(memberships.values()), None))
    if documents is not None and feature_names is not None:
        documents = replace(documents, column_names=list(feature_names))
    return dataset if documents is None else _with_documents(dataset, documents)


def _with_index(X: Any, options: DataOptions) -> Any:
    """What has the pandas index of X's rows, if they have one."""
    if is_anndata(X):
        return X.obs
    return X.iloc[:0].T if options.transpose and hasattr(X, "reindex_like") else X


def _with_ids(
    dataset: Dataset, X: Any, table: ChunkedTable, survey: Survey | None, options: DataOptions
) -> Dataset:
    """What the user knows the rows by: a file's ids, or a pandas index."""
    if isinstance(X, str | os.PathLike):
        ids = own_ids(table.whole(table.columns), survey)
        # The rows of a folder have no numbers in any one file.
        return replace(dataset, ids={} if FILE_ROW in ids and Path(X).is_dir() else ids)
    indexed = _with_index(X, options)
    return replace(dataset, index=indexed.index) if hasattr(indexed, "loc") else dataset


def _named_by(
    spec: str, role: str, source: Any, n_documents: int | None, options: DataOptions, notes: Notes
) -> Any:
    """The exact name of a column, or the labels in a file."""
    soft: Soft = (
        "always" if role == MEMBERSHIPS else "never" if role in (TRUTH, WEIGHTS) else "maybe"
    )
    encoding = options.encoding
    if n_documents is None or isinstance(source, ChunkedTable):
        return load_labels(spec, source, encoding=encoding, notes=notes, soft=soft)
    return load_labels_of_documents(spec, n_documents, encoding=encoding, notes=notes, soft=soft)


def _survey(table: ChunkedTable, options: DataOptions, notes: Notes) -> Survey | None:
    if options.distance.name == "precomputed":
        return None
    if not table.n_rows or not table.dtypes:
        raise InputError("The table has no rows." if table.dtypes else "The table has no columns.")
    return survey_of(table, notes)


def _with_points(
    source: Any,
    survey: Survey | None,
    annotations: Annotations,
    options: DataOptions,
    notes: Notes,
    runner: Runner,
    all_kinds: bool,
) -> Dataset:
    metric, is_sparse = options.distance, matrices.is_sparse(source)
    if options.scaling == "standard" and (is_sparse or metric.name in _NEVER_SCALED):
        obstacle = "a sparse matrix" if is_sparse else f"the metric {metric.name!r}"
        raise InputError(f"Columns cannot be standardised for {obstacle}. Leave scale out.")
    if survey is not None:
        return _of_table(survey, annotations, options, notes, runner, all_kinds)
    if not isinstance(source, ChunkedTable) and chooses_columns(options):
        raise InputError("columns and ignore name columns of a table, but X has no column names.")
    if metric.name == "precomputed":
        points = precomputed_points(_distances_in(source, annotations, options), metric, runner)
    elif isinstance(source, Partitions):
        features = features_of_partitions(source, runner)
        points = dense_points(features, options, notes, all_kinds=all_kinds)
    elif is_sparse:
        drop = options.missing_policy == "drop"
        points = sparse_points(matrices.as_feature_matrix(source), metric, notes, drop=drop)
    else:
        features = features_of_array(matrices.as_feature_matrix(source), runner)
        points = dense_points(features, options, notes, all_kinds=all_kinds)
    return _dataset_of(points, annotations.strays)


def _embedded(texts: TextsToEmbed, options: DataOptions, notes: Notes, runner: Runner) -> Dataset:
    model = SentenceModel.named(str(options.sentence_model))
    features = features_of_array(texts.vectors(model, runner, notes), runner)
    # An embedding's columns share one unit, and there is nothing to impute a blank text from.
    options = replace(options, missing="drop", scale=options.scaling == "standard")
    points = dense_points(features, options, Notes())
    if len(blank := points.dropped + 1):
        rows = f"{'rows' if len(blank) > 1 else 'row'} {listed(blank, 5)}, counting from 1"
        notes.changed(f"Left out {counted(len(blank), 'blank text')} ({rows}).")
    return replace(_dataset_of(points, blank[:0]), embedded=texts, sentence_model=model)


def _of_table(
    survey: Survey,
    annotations: Annotations,
    options: DataOptions,
    notes: Notes,
    runner: Runner,
    all_kinds: bool,
) -> Dataset:
    table, is_gower = survey.table, options.distance.name == "gower"
    asked = listed_columns(options.columns, table.dtypes)
    if asked is None and options.distance.name == "haversine":
        asked = coordinate_columns(name for name in table.dtypes if survey.numbers(name))
    ignored = set(columns_named(table, options.ignore))
    if isinstance(options.texts, str) and (own := match_name(table.dtypes, options.texts)):
        ignored.add(own)
    schema, encoding = choose_columns(
        survey,
        notes,
        asked=None if asked is None else find_columns(table, asked),
        ignored=ignored,
        label_names=[name for role, name in annotations.columns.items() if role != WEIGHTS],
        weights_name=annotations.columns.get(WEIGHTS),
        labelings=annotations.groupings,
        missing=options.missing_policy,
        by_gower=is_gower,
        all_kinds=all_kinds,
        prefers_numbers=options.prefers_numbers,
    )
    features = features_of_table(survey, encoding, runner)
    points = dense_points(features, options, notes, all_kinds=all_kinds)
    own_units = points.unscaled if table.in_memory else None
    return replace(
        _dataset_of(points, survey.strays),
        schema=schema,
        survey=survey,
        feature_names=tuple(encoding.feature_names),
        categories=encoding.categories,
        unscaled=None if own_units is None else own_units.values,
    )


def _dataset_of(points: Points, strays: Ints) -> Dataset:
    """Rows were dropped for their empty cells from those that the strays had left."""
    n_rows, rows = points.rows.n + len(points.dropped) + len(strays), None
    if n_rows > points.rows.n:
        rows = np.delete(np.delete(np.arange(n_rows), strays), points.dropped)
    return Dataset(
        n_rows,
        rows,
        points=points.rows,
        category_of=points.category_of,
        make_transform=points.make_transform,
        features=points.features,
    )


def _distances_in(source: Any, annotations: Annotations, options: DataOptions) -> Any:
    if isinstance(source, Partitions) or not getattr(source, "in_memory", True):
        raise needs_all_rows(options.distance)
    if not isinstance(source, ChunkedTable):
        return source
    unused = {*annotations.columns.values(), *columns_named(source, options.ignore)}
    if asked := columns_named(source, options.columns):
        unused |= source.dtypes.keys() - asked
    return sources.square_in(source, "precomputed distances", unused)


def _documents_in(
    source: Any, options: DataOptions, by_angle: bool, annotations: Iterable[Any], notes: Notes
) -> Documents | None:
    weighting, is_table = options.weighting, isinstance(source, ChunkedTable)
    if options.text is not None:
        source = sources.texts_in(source, options.text)
    elif not holds_documents(source):
        if source is None or not _is_matrix_of_documents(source, options, by_angle):
            return None
        if is_table and not by_angle:
            option = next(name for name, value in weighting.items() if value is not None)
            raise InputError(
                f"{option} applies to documents, and X is a whole table. "
                "Pass its column of text (--text), or its numbers as an array."
            )
        if is_table:  # only a graph gets here
            named = (match_name(source.dtypes, one) for one in annotations if isinstance(one, str))
            source = sources.square_in(source, "similarities", list(named))
        source = sources.as_matrix(source)
        if not options.weights_documents and _holds_word_counts(source):
            notes.add(
                "X holds counts, so they were weighted by idf, lest the commonest columns decide. "
                'To use them as given, pass column_model="none".'
            )
            weighting["column_model"] = "idf"
    documents = as_documents(source, encoding=options.encoding, **weighting)
    notes.add(*documents.notes)
    if chooses_columns(options):
        raise InputError("columns and ignore choose among a table's features, not documents'.")
    if options.scaling == "standard":
        raise InputError("scale standardises a table's columns, not documents. Leave it out.")
    return documents


def _is_matrix_of_documents(source: Any, options: DataOptions, by_angle: bool) -> bool:
    if not by_angle:
        return options.weights_documents
    return matrices.is_sparse(source) or str(options.similarity).strip().lower() == "graph"


def _holds_word_counts(X: Any) -> bool:
    if not matrices.is_sparse(X) or X.ndim != 2 or X.dtype.kind not in "iuf":
        return False
    values = X.tocsr().data
    mostly_empty = len(values) < X.shape[0] * X.shape[1] / 2
    return bool(mostly_empty and (values >= 0).all() and (values == np.rint(values)).all())


def _truth_beside(documents: Documents, notes: Notes) -> dict[str, Any]:
    from_file = documents.origin == "cluto" and documents.path
    if not (from_file and (classes := cluto.file_beside(from_file, ".rclass"))):
        return {}
    notes.add(f"Took the true classes from {classes}, as CLUTO does.")
    return {TRUTH: classes}


def _with_documents(dataset: Dataset, documents: Documents) -> Dataset:
    if dataset.n_rows != documents.n_input:
        raise InputError(
            f"There are {counted(documents.n_input, 'document')}, but "
            f"{counted(dataset.n_rows, 'label')}. Give one label for each document, in order."
        )
    dataset = dataset.with_documents(documents)
    if dataset.graph is None and documents.is_graph and documents.right.data.min() >= 0:
        return replace(dataset, graph=documents.right)
    return dataset


def with_document_points(
    dataset: Dataset, options: DataOptions, notes: Notes, runner: Runner
) -> Dataset:
    """Offer the documents' unit vectors to the measures that are built on distances."""
    metric = check_metric(options.metric or "cosine", options.metric_params)
    if metric.name in ("precomputed", "gower"):
        raise InputError(f"Documents are vectors, so the metric {metric.name!r} does not apply.")
    points = sparse_points(dataset.vectors.values, metric, notes).rows
    return replace(dataset, points=with_spread_params(points))


def with_unit_vectors(dataset: Dataset, options: DataOptions, notes: Notes) -> Dataset:
    """A table in memory as documents too, which CLUTO's methods and criteria work on."""
    documents = as_documents(dataset.vectors.values, **options.weighting)
    notes.add(*documents.notes)
    return dataset.with_documents(documents)
