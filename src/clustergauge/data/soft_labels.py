"""Memberships among a call's arguments: where they come from, and the labels that they imply."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from clustergauge.data.ids import id_columns
from clustergauge.data.memberships import MEMBERSHIPS, Memberships, as_memberships, predicted
from clustergauge.data.options import DataOptions
from clustergauge.data.specs import file_and_part, listed_columns
from clustergauge.data.tables import ChunkedTable, find_columns, match_name
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import AnyArray


def read(
    given: Mapping[str, Any],
    X: Any,
    table: ChunkedTable | None,
    source: Any,
    options: DataOptions,
    notes: Notes,
) -> tuple[Memberships | str, DataOptions]:
    """The memberships in `given`, or the name of their file; and `options`, with any columns of X
    that hold them left out of the features."""
    value = given[MEMBERSHIPS]
    if hasattr(value, "predict_proba"):
        features = _features(source, given, options) if isinstance(source, ChunkedTable) else []
        return predicted(value, X, source, features, notes), options
    if isinstance(value, os.PathLike) or (isinstance(value, str) and file_and_part(value)[0]):
        return os.fspath(value), options
    is_listed = isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
    if not (isinstance(value, str) or (is_listed and value)):
        return as_memberships(value, notes), options
    if table is None:
        raise InputError(f"memberships is {value!r}, which is no file, and X has no column names.")
    names = find_columns(table, listed_columns(value, table.dtypes) or (), "column or file")
    found = Memberships.of_columns(table.whole(names), names)
    if table is not source:  # the table only describes the rows of a matrix
        return found, options
    ignored = listed_columns(options.ignore, table.dtypes) or ()
    is_measured = options.text is None and options.sentence_model is None
    return found, replace(options, ignore=[*map(str, ignored), *names]) if is_measured else options


def hardened(
    memberships: Mapping[str, Memberships], options: DataOptions, beside_table: bool, notes: Notes
) -> dict[str, AnyArray]:
    """The labels of each role that has memberships, once those are checked."""
    policy = options.missing_policy or ("drop" if beside_table else "error")
    for role, one in memberships.items():
        one.check(notes, may_lack=policy != "error")
        if role != MEMBERSHIPS:
            notes.add(
                f"The rows of {one.origin} sum to 1, so they were read as memberships. A row's "
                "label is the cluster of its largest."
            )
    return {role: one.labels for role, one in memberships.items()}


def _features(table: ChunkedTable, given: Mapping[str, Any], options: DataOptions) -> list[str]:
    """For a model that knows no names: the columns asked for, or the numbers with no other use."""
    if asked := listed_columns(options.columns, table.dtypes):
        return find_columns(table, asked)
    unused = {match_name(table.dtypes, name) for name in given.values() if isinstance(name, str)}
    unused.update(find_columns(table, listed_columns(options.ignore, table.dtypes) or ()))
    if table.in_memory and table.n_rows:
        unused.update(id_columns(table.whole(table.columns)))
    return [name for name, kind in table.dtypes.items() if kind.is_numeric() and name not in unused]
