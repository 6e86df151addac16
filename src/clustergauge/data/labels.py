"""Turns labels of any hashable type, in memory or in chunks, into a `Partition`."""

from __future__ import annotations

import itertools
import numbers
import operator
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set, ValuesView
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.chunks import Chunks, is_loaded_whole, sample_of_chunk, sample_of_chunks
from clustergauge.data.dask_inputs import kind_of
from clustergauge.data.partition import LEFT_OUT, Partition, RemotePartition, recoder
from clustergauge.data.spellings import as_whole_numbers, cell_counts, standard_spellings
from clustergauge.data.tables import ChunkedTable, column_of, is_frame, origin_of
from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables.numbers import spelled_twice
from clustergauge.runtime.arrays import AnyArray, Floats, Ints, is_absent, object_array
from clustergauge.runtime.lazy import each_later, zipped
from clustergauge.runtime.merging import stacked
from clustergauge.runtime.threads import Runner

if TYPE_CHECKING:
    import polars as pl

_ONE_LABELLING = "labelings holds one labelling. Give a list of several, or use evaluate."


def as_label_column(labels: Any, role: str) -> AnyArray:
    """One label a row, as a 1-D array. `role` names the argument in messages."""
    item = "weight" if role == "sample_weight" else "label"
    if labels is None or isinstance(labels, str | bytes | Mapping | Set):
        raise InputError(
            f"{role} is {_described(labels)}. Give one {item} a row, as a list or an array, "
            "or the name of a column when X is a data frame."
        )
    if isinstance(labels, np.ma.MaskedArray):
        labels = np.where(np.ma.getmaskarray(labels), np.array(None), labels.data)
    if hasattr(labels, "__array__"):
        column = np.asarray(labels)
        if column.dtype.kind == "f" and _holds_large_integers(labels, column):
            column = object_array(labels.to_list())
    elif _is_listable(labels):
        column = object_array(list(labels))
    else:
        advice = _advice_on_model(labels)
        raise InputError(f"{role} is {_described(labels)}. Give one {item} a row{advice}.")
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InputError(
            f"{role} has the shape {column.shape}. Give one label a row; for memberships or "
            "one-hot columns, pass their argmax(axis=1), or pass them to evaluate as memberships=."
        )
    if not len(column):
        raise InputError(f"{role} has no rows.")
    return column


def _is_listable(value: object) -> bool:
    """Other things that can be iterated, such as a graph, do not give their rows that way."""
    return matrices.is_array_like(value) or isinstance(value, Iterator | ValuesView)


def encode_labels(
    column: AnyArray, role: str, notes: Notes, weights: Floats | None = None
) -> Partition:
    """Number the labels in sorted order. A missing one (None, NaN) is left out."""
    partition = Partition.from_codes(*number_labels(column, role), weights)
    warn_of_doubtful_labels(partition, role, notes)
    return partition


def number_labels(column: AnyArray, role: str) -> tuple[Ints, AnyArray]:
    """Each row's code, and the names that codes stand for. Some may have no rows."""
    if column.dtype.kind in "iu":
        return _encode_integers(column)
    if column.dtype.kind == "f":
        return _encode_floats(column)
    return _encode_objects(column.tolist(), role)


def _described(value: object) -> str:
    plain = value is None or isinstance(value, str | numbers.Number)
    return repr(value) if plain else f"a {type(value).__name__}"


def _advice_on_model(value: object) -> str:
    if hasattr(value, "predict_proba"):
        return ", such as its predict(X), or pass it to evaluate as memberships="
    return ", such as its fit_predict(X)" if hasattr(value, "fit_predict") else ""


def _holds_large_integers(series: Any, column: AnyArray) -> bool:
    """A series of integers with gaps converts to floats, which would merge hashed ids."""
    return hasattr(series, "to_list") and bool((np.abs(column) >= 2**53).any())


def _encode_integers(column: Ints) -> tuple[Ints, AnyArray]:
    low, high = int(column.min()), int(column.max())
    if high - low > len(column) or high >= 2**62:
        names, inverse = np.unique(column, return_inverse=True)
        return inverse, names
    codes = np.empty(len(column), dtype=np.int32)
    np.subtract(column, low, out=codes, dtype=np.int64, casting="unsafe")
    return codes, np.arange(low, high + 1)


def _encode_floats(column: Floats) -> tuple[Ints, AnyArray]:
    present = ~np.isnan(column)
    values = column[present]
    codes = np.full(len(column), LEFT_OUT, dtype=np.int32)
    if len(values) and float(np.abs(values).max()) < 2**53 and (values == np.rint(values)).all():
        codes[present], names = _encode_integers(values.astype(np.int64))
    else:
        names, codes[present] = np.unique(values, return_inverse=True)
    return codes, names


def _encode_objects(items: list[Any], role: str) -> tuple[Ints, AnyArray]:
    try:
        code_of = dict.fromkeys(items, LEFT_OUT)
    except TypeError:
        row = next((i for i, item in enumerate(items) if not isinstance(item, Hashable)), 0)
        raise InputError(
            f"{role} has {_described(items[row])} at row {row}. Give one label a row: a number, "
            "a string or a tuple. Sets of rows that may overlap go to evaluate_cover. Others give "
            "labels as [c for _, c in sorted((r, c) for c, rows in enumerate(sets) for r in rows)]."
        ) from None
    names = [name for name in code_of if not is_absent(name)]
    try:
        names.sort()
    except TypeError:
        names.sort(key=lambda name: (type(name).__name__, str(name)))
    code_of.update(zip(names, range(len(names)), strict=True))
    codes = np.fromiter(map(code_of.__getitem__, items), dtype=np.int32, count=len(items))
    names = [name.item() if isinstance(name, np.generic) else name for name in names]
    small_integers = all(type(name) is int and abs(name) < 2**63 for name in names)
    return codes, np.array(names, dtype=np.int64) if small_integers else object_array(names)


def warn_of_doubtful_labels(partition: Partition, role: str, notes: Notes) -> None:
    names, n_rows = partition.names, partition.n_rows
    if names.dtype.kind in "iu":
        return
    listed = names.tolist()
    texts = [name for name in listed if isinstance(name, str)]
    reals: list[Any] = [name for name in listed if isinstance(name, numbers.Real)]
    if texts and reals:
        notes.warn(
            f"{role} has mixed types, such as {reals[0]!r} and {texts[0]!r}. A number and a "
            "string are never the same label; convert them if they should be."
        )
    if len(reals) > min(n_rows / 2, 20) and any(name % 1 for name in reals):
        notes.warn(
            f"{role} looks continuous: {len(names):,} different values in {n_rows:,} rows, with "
            "fractions. Each value is taken as a group of its own."
        )
    first_spelling: dict[str, str] = {}
    for text in texts:
        other = first_spelling.setdefault(text.strip().casefold(), text)
        if other != text:
            notes.warn(
                f"{role} has labels that differ only in case or spaces, such as {other!r} and "
                f"{text!r}. They are kept apart."
            )
            break


def partitions_of_columns(
    table: ChunkedTable, columns: Mapping[str, str], notes: Notes
) -> dict[str, Partition]:
    """For each role, from the column so named. Chunks are read once for all of them."""
    if table.in_memory or not columns:
        cells = {role: label_column(table, name, notes) for role, name in columns.items()}
        return {
            role: Partition.from_codes(*number_labels(as_label_column(own, role), role))
            for role, own in cells.items()
        }
    names = list(columns.values())
    parts = table.mapped(partial(_plain_columns, names), list(dict.fromkeys(names)))
    return _of_chunks(parts, columns, notes, table.runner)


def partition_of_chunks(parts: Sequence[Any], role: str, notes: Notes, runner: Runner) -> Partition:
    return _of_chunks(zipped(parts), {role: None}, notes, runner)[role]


def _of_chunks(
    parts: Sequence[Any], columns: Mapping[str, str | None], notes: Notes, runner: Runner
) -> dict[str, Partition]:
    """Each of the `parts` has a chunk for each role. It numbers its own labels, and the numbers
    are then made to agree. On a cluster, only names, counts and a sample reach the client."""
    numbered = runner.keep(partial(_numbered, list(columns)), parts, "Reading labels")
    found = runner.fold(partial(_groups, len(parts)), numbered, _each_merged, "Reading labels")
    partitions = {}
    for place, (role, name) in enumerate(columns.items()):
        if not sum(found[place].lengths):
            raise InputError(f"{role} has no rows.")
        agreed, names = number_labels(found[place].labels(name, notes), role)
        codes = each_later(partial(_codes_of, place), numbered)
        partitions[role] = found[place].partition(codes, agreed, names, runner)
    return partitions


class _Numbered(NamedTuple):
    """A chunk's labels, with codes as narrow as their number allows."""

    codes: Ints
    names: AnyArray
    sizes: Ints


class _Groups(NamedTuple):
    """Of consecutive chunks. Those with the same labels are of one kind, which is their place in
    `sizes`. `sample` has each chunk's own codes for its `sample_of_chunk`."""

    lengths: list[int]
    kinds: list[int]
    sizes: dict[tuple[Any, ...], Ints]
    sample: Ints

    def merged(self, later: _Groups) -> _Groups:
        sizes = self.sizes | {
            names: own + self.sizes.get(names, 0) for names, own in later.sizes.items()
        }
        places = {names: place for place, names in enumerate(sizes)}
        new_kinds = [places[names] for names in later.sizes]
        kinds = self.kinds + [new_kinds[one] for one in later.kinds]
        return _Groups(
            self.lengths + later.lengths, kinds, sizes, stacked(self.sample, later.sample)
        )

    def labels(self, column_name: str | None, notes: Notes) -> AnyArray:
        """Those of each kind in turn. A table's column has its spellings merged."""
        labels = [name for kind in self.sizes for name in kind]
        if column_name is not None and all(isinstance(label, str) for label in labels):
            counts: Counter[str] = Counter()
            for label, size in zip(labels, self._label_sizes.tolist(), strict=True):
                counts[label] += size
            meant = as_whole_numbers(standard_spellings(column_name, counts, notes))
            labels = [meant[label] for label in labels]
        return object_array(labels)

    def partition(
        self, codes: Sequence[Any], agreed: Ints, names: AnyArray, runner: Runner
    ) -> Partition:
        """From each chunk's own `codes`, and the `agreed` code for each of the `labels`."""
        totals = np.zeros(len(names) + 1, dtype=np.int64)
        np.add.at(totals, agreed, self._label_sizes)
        starts = np.cumsum([0, *map(len, self.sizes)])
        recoders = list(map(recoder, np.split(agreed, starts[1:-1])))
        parts = each_later(operator.call, [recoders[kind] for kind in self.kinds], codes)
        if not all(self.lengths):
            parts = list(itertools.compress(parts, self.lengths))
        edges, rows = np.cumsum([0, *self.lengths]), sample_of_chunks(self.lengths)
        kinds = np.take(self.kinds, np.searchsorted(edges, rows, side="right") - 1)
        places = np.where(self.sample == LEFT_OUT, LEFT_OUT, starts[kinds] + self.sample)
        chunks = Chunks(parts, np.unique(edges), runner, recoder(agreed)(places), rows)
        chunked = RemotePartition(chunks, names, totals[:-1])
        return chunked.in_memory() if is_loaded_whole(len(chunks), runner) else chunked

    @property
    def _label_sizes(self) -> Ints:
        return np.concatenate(list(self.sizes.values()))


def _numbered(roles: list[str], chunks: Sequence[Any]) -> list[_Numbered]:
    numbered = []
    for role, chunk in zip(roles, chunks, strict=True):
        column = as_label_column(chunk, role) if len(chunk) else np.empty(0)
        found = Partition.from_codes(*number_labels(column, role))
        codes = found.codes.astype(np.min_scalar_type(-1 - found.k))
        numbered.append(_Numbered(codes, found.names, found.sizes))
    return numbered


def _codes_of(place: int, chunks: list[_Numbered]) -> Ints:
    return chunks[place].codes


def _groups(n_chunks: int, chunks: list[_Numbered]) -> list[_Groups]:
    rows = sample_of_chunk(len(chunks[0].codes), n_chunks)
    return [
        _Groups([len(codes)], [0], {tuple(names.tolist()): sizes}, codes[rows])
        for codes, names, sizes in chunks
    ]


def _each_merged(earlier: list[_Groups], later: list[_Groups]) -> list[_Groups]:
    return list(map(_Groups.merged, earlier, later))


def label_column(table: Any, name: object, notes: Notes) -> AnyArray:
    """A table's column with one spelling for each label: integers, floats with NaN, or objects
    with None where a cell is empty."""
    import polars as pl

    column = column_of(table, name)
    spelled = origin_of(table).spellings.get(column.name)
    if spelled is not None and spelled_twice(spelled.unique()):
        notes.add(f"In {column.name!r}, labels such as 1.1 and 1.10 count as two.")
        column = spelled
    labels = _plain_labels(column)
    if labels.dtype == pl.String and labels.count():
        meant = as_whole_numbers(standard_spellings(labels.name, cell_counts(labels), notes))
        if any(cell != label for cell, label in meant.items()):
            new = pl.Series(list(meant.values()))
            labels = labels.replace_strict(list(meant), new, default=None, return_dtype=new.dtype)
    if labels.has_nulls() and not labels.dtype.is_float():
        return object_array(labels.to_list())
    return labels.to_numpy()


def _plain_columns(names: list[str], chunk: pl.DataFrame) -> list[pl.Series]:
    return [_plain_labels(chunk[name]) for name in names]


def _plain_labels(column: pl.Series) -> pl.Series:
    """Whole numbers as integers, and whatever is no number as text."""
    import polars as pl

    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise InputError(f"Column {column.name!r} holds {column.dtype}, which cannot be labels.")
    if column.dtype.is_float():
        column = column.fill_nan(None)
        whole = ((column % 1 == 0) & (column.abs() < 2**53)).all()
        return column.cast(pl.Int64) if whole else column
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column
    return column.to_physical() if column.dtype == pl.Duration else column.cast(pl.String)


def labelings_by_name(labelings: Any) -> dict[Any, Any]:
    """From a mapping, a frame, a matrix or a list. In a list, a string names a column, and any
    other labelling is named by its place."""
    dask_kind = kind_of(labelings)
    if dask_kind and getattr(labelings, "ndim", 1) == 1:
        raise InputError(_ONE_LABELLING)
    if is_frame(labelings) or dask_kind == "frame":
        labelings = {name: labelings[name] for name in labelings.columns}
    if (isinstance(labelings, np.ndarray) or dask_kind == "array") and labelings.ndim == 2:
        labelings = labelings.T if len(labelings) > labelings.shape[1] else labelings
    if isinstance(labelings, str):
        labelings = [labelings]
    if _is_listable(labelings) or isinstance(labelings, Set):
        given = list(labelings)
        if any(isinstance(labels, numbers.Number | np.bool_) for labels in given):
            raise InputError(_ONE_LABELLING)
        labelings = {
            labels if isinstance(labels, str) else place: labels
            for place, labels in enumerate(given)
        }
    if not isinstance(labelings, Mapping) or not labelings:
        raise InputError('Give the labellings by name, such as {"kmeans": a, "ward": b}.')
    if len({str(name) for name in labelings}) < len(labelings):
        raise InputError("Two labellings have names that read the same. Rename one.")
    return dict(labelings)


def pair_rows(parts: Mapping[str, Any], notes: Notes, *, realign: bool) -> dict[str, Any]:
    """The one rule for pandas' indexes: rows are paired by position, but never silently against
    an index that holds the first part's keys in another order.

    A fresh Series of labels for a shuffled frame has such an index too, so either pairing could
    be meant. With `realign`, the index decides and a note says so; without, the call is refused.
    """
    indexes = {
        role: part.index
        for role, part in parts.items()
        if type(part).__module__.startswith("pandas") and hasattr(part, "reindex_like")
    }
    paired, first = dict(parts), next(iter(indexes), "")
    for role, index in indexes.items():
        keys = indexes[first]
        if len(index) != len(keys) or index.equals(keys):
            continue
        is_shuffled = index.isin(keys).all() and keys.isin(index).all()
        if is_shuffled and not realign:
            raise InputError(
                f"The indexes of {first} and {role} hold the same keys in another order. To pair "
                f"rows by key, pass {role}.reindex({first}.index); to pair them by position, "
                f"pass {role}.to_numpy()."
            )
        if is_shuffled and index.is_unique:
            notes.add(f"Matched the {role} to the {first} by their index.")
            paired[role] = parts[role].loc[keys]
        else:
            notes.add(f"The indexes of {first} and {role} differ; rows were paired by position.")
    return paired
