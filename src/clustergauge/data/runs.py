"""Several labellings under one name: the runs of a method, or the columns that a pattern fits."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.data import sources
from clustergauge.data.annotated import AnnotatedMatrix
from clustergauge.data.options import DataOptions
from clustergauge.data.specs import file_and_part, is_file
from clustergauge.data.tables import ChunkedTable, is_frame, match_name
from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.readers import read_table
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner


@dataclass(frozen=True, repr=False)
class Run:
    """Stands for one run among a dataset's labellings."""

    method: Any
    name: Any

    def __repr__(self) -> str:
        return f"{self.method} (run {self.name})"


@dataclass(frozen=True, eq=False)
class Header:
    """The names of X's columns. X is opened for them only if a name leaves doubt."""

    X: Any
    options: DataOptions

    def expanded(self, spec: str) -> dict[str, str]:
        """COLUMN or FILE:COLUMN for each column that `spec` fits, in which * is any text. A column
        whose own name has a star is no pattern."""
        file, pattern = file_and_part(spec)
        if "*" not in pattern:
            return {spec: spec}
        if file == "-" or (not file and self._is_piped):
            raise InputError(f"Standard input is read once, so list the columns that {spec} means.")
        if file:
            columns = read_table(file, encoding=self.options.encoding, notes=Notes()).frame.columns
        else:
            columns = list(self._table.columns) if self._table else []
        if match_name(columns, pattern):
            return {spec: spec}
        fits = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL | re.IGNORECASE)
        if not (found := list(filter(fits.fullmatch, columns))):
            known = f"The columns are: {listed(columns)}" if columns else "Pass the table as X"
            raise InputError(f"No column's name fits {spec!r}. {known}.")
        return {name: f"{file}:{name}" if file else name for name in found}

    def lists_labellings(self, texts: Sequence[str]) -> bool:
        """Whether these name columns or files, and are not themselves a label for each row."""
        if len(set(texts)) < len(texts) or self._is_piped:
            return False
        if self._table is None:
            return all(is_file(text) or file_and_part(text)[0] for text in texts)
        is_named = match_name(self._table.dtypes, texts[0]) or file_and_part(texts[0])[0]
        return bool(is_named) and len(texts) != self._table.n_rows

    @property
    def _is_piped(self) -> bool:
        return is_standard_input(self.X)

    @lazy
    def _table(self) -> ChunkedTable | None:
        source = sources.opened(self.X, self.options, Notes(), Runner())
        source = source.table if isinstance(source, AnnotatedMatrix) else source
        return source if isinstance(source, ChunkedTable) else None


def is_standard_input(X: Any) -> bool:
    return isinstance(X, str | os.PathLike) and os.fspath(X) == "-"


def with_patterns_expanded(labelings: Mapping[Any, Any], header: Header) -> dict[Any, Any]:
    """Each pattern gives way to the columns that it fits, under their own names."""
    found: dict[Any, Any] = {}
    for name, labels in labelings.items():
        columns = header.expanded(labels) if isinstance(labels, str) else {}
        is_pattern = columns and list(columns) != [labels]
        for own, spec in columns.items() if is_pattern else [(name, labels)]:
            if own in found and not (isinstance(spec, str) and str(found[own]) == spec):
                raise InputError(f"Two labellings would be named {own!r}. List them one by one.")
            found[own] = spec
    return found


def with_runs_apart(labelings: Mapping[Any, Any], header: Header) -> dict[Any, Any]:
    """A method that was given several labellings gives way to a `Run` for each."""
    apart: dict[Any, Any] = {}
    for method, given in labelings.items():
        runs = _runs_in(given, header)
        if runs is None:
            apart[method] = given
        elif not runs:
            raise InputError(f"{method!r} has no runs. Give it one labelling or more.")
        else:
            named = with_patterns_expanded(runs, header)
            apart |= {Run(method, name): labels for name, labels in named.items()}
    return apart


def by_method(names: Sequence[Any]) -> dict[Any, list[Any]]:
    """The names of a dataset's labellings, under that of their method."""
    methods: dict[Any, list[Any]] = {}
    for name in names:
        methods.setdefault(name.method if isinstance(name, Run) else name, []).append(name)
    return methods


def _runs_in(given: Any, header: Header) -> dict[Any, Any] | None:
    """None for whatever can be one labelling, such as a list of tuples or a single column."""
    if isinstance(given, str):
        columns = header.expanded(given)
        return None if list(columns) == [given] else dict(columns)
    if isinstance(given, Mapping):
        # A label for each row's id is a mistake that has its own advice.
        scalars = [one for one in given.values() if np.isscalar(one)]
        is_of_rows = len({one for one in scalars if isinstance(one, str)}) < len(scalars)
        return None if is_of_rows else dict(given)
    if is_frame(given) and hasattr(given, "shape") and given.shape[1] > 1:
        columns = {name: given[name] for name in given.columns}
        return columns if _can_be_runs(np.asarray(given)) else None
    if isinstance(given, np.ndarray) and given.ndim == 2 and min(given.shape) > 1:
        rows = given if len(given) > given.shape[1] else given.T
        return dict(enumerate(rows.T)) if _can_be_runs(rows) else None
    if not isinstance(given, list | tuple) or not given:
        return None
    if all(map(_holds_many_labels, given)):
        return None if _are_rows(given) else dict(enumerate(given))
    if all(isinstance(one, str) for one in given) and header.lists_labellings(given):
        return {name: name for name in given}
    return None


def _holds_many_labels(value: Any) -> bool:
    return isinstance(value, list) or getattr(value, "ndim", 0) > 0 or hasattr(value, "to_frame")


def _are_rows(lists: Sequence[Any]) -> bool:
    """Whether these have the shape of a few values for each row."""
    return all(isinstance(one, list | np.ndarray) and len(one) < len(lists) for one in lists)


def _can_be_runs(rows: Any) -> bool:
    """Shares, one-hot columns, and labels beside their ids must not pass for runs."""
    if any(len(set(column.tolist())) == len(rows) for column in rows.T):
        return False
    if rows.dtype.kind not in "biuf":
        return True
    is_one_hot = rows.min() >= 0 and (rows.sum(axis=1) == 1).all()
    return not (is_one_hot or np.nan_to_num(rows % 1).any())
