"""The labels, truth and weights of a call: read, checked, and lined up with the rows in use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data import matrices, transposing
from clustergauge.data.dask_inputs import Partitions
from clustergauge.data.dataset import Dataset
from clustergauge.data.labels import (
    as_label_column,
    number_labels,
    partition_of_chunks,
    partitions_of_columns,
    warn_of_doubtful_labels,
)
from clustergauge.data.options import DataOptions
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.points import with_spread_params
from clustergauge.data.survey import Survey
from clustergauge.data.tables import ChunkedTable, number_column
from clustergauge.errors import InputError, Notes, counted
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.lazy import unchanged
from clustergauge.runtime.threads import Runner

TRUTH, WEIGHTS = "truth", "sample_weight"
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-30, 1e30


@dataclass(frozen=True, eq=False)
class Annotations:
    """Everything is by role, such as "labels" or "truth", which names it in messages.

    `partitions` and `weights` lack a table's stray rows; `lengths` counts the rows as given.
    `columns` has the roles that are a column of X. Those `from_tables` may have empty cells.
    """

    partitions: dict[str, Partition]
    weights: Floats | None
    lengths: dict[str, int]
    columns: dict[str, str]
    from_tables: set[str]
    strays: Ints

    @property
    def groupings(self) -> list[Partition]:
        """What a column of X could be a copy of."""
        found = list(self.partitions.values())
        if self.weights is not None and (self.weights == np.rint(self.weights)).all():
            found.append(Partition.from_codes(*number_labels(self.weights, WEIGHTS)))
        return found

    def added_to(
        self, dataset: Dataset, roles: Mapping[Any, str], options: DataOptions, notes: Notes
    ) -> Dataset:
        """`dataset` with the truth, and with the labelling of each name in `roles`."""
        partitions, weights, rows = dict(self.partitions), self.weights, dataset.rows
        if weights is not None:
            partitions = {
                role: Partition.from_codes(p.codes, p.names, weights)
                for role, p in partitions.items()
            }
        for role, partition in partitions.items():
            warn_of_doubtful_labels(partition, role, notes)
        for role in roles.values():
            if not partitions[role].k:
                raise InputError(f"Every row of {role} is empty.")
            partitions[role] = partitions[role].with_noise_label(options.noise_label, notes)
        unmarked = roles and all(partitions[role].noise is None for role in roles.values())

        if rows is not None and len(rows) < dataset.n_rows - len(self.strays):
            kept = rows - np.searchsorted(self.strays, rows)
            partitions = {role: partition.take(kept) for role, partition in partitions.items()}
            weights = None if weights is None else weights[kept]
        if weights is not None and not weights.any():
            raise InputError("Every row with a weight above zero has a missing value.")
        for role in roles.values():
            policy = options.missing_policy or ("drop" if role in self.from_tables else "error")
            _report_unlabelled_rows(partitions[role], rows, role, policy, notes)
        if unmarked and options.noise_label not in (None, -1):
            notes.add(f"No row has the label {options.noise_label!r}, so none counts as noise.")
        if TRUTH in partitions and (unclassed := _count_unlabelled(partitions[TRUTH])):
            notes.changed(
                f"External measures leave out {counted(unclassed, 'row')} with no true class."
            )
        return replace(
            dataset,
            points=dataset.points and with_spread_params(dataset.points, weights),
            labelings={name: partitions[role] for name, role in roles.items()},
            truth=partitions.get(TRUTH),
        )


def read_annotations(
    given: Mapping[str, Any],
    table: ChunkedTable | None,
    survey: Survey | None,
    notes: Notes,
    runner: Runner,
) -> Annotations:
    """Beside a table, a string in `given` is the exact name of one of its columns."""
    columns = {role: name for role, name in given.items() if table and isinstance(name, str)}
    strays = np.empty(0, dtype=np.intp) if survey is None else survey.strays
    data = table if survey is None else survey.table
    labelled = {role: name for role, name in columns.items() if role != WEIGHTS}
    of_columns = partitions_of_columns(data, labelled, notes) if data else {}
    read: dict[str, Any] = {}
    lengths = {}
    for role, value in given.items():
        if role == WEIGHTS:
            cells = number_column(data, value) if role in columns else _fetched(value, runner)
            read[role] = _checked_weights(as_label_column(cells, role))
        elif role in of_columns:
            read[role] = of_columns[role]
        elif isinstance(value, Partitions):
            read[role] = partition_of_chunks(value.parts, role, notes, runner)
        else:
            read[role] = Partition.from_codes(*number_labels(as_label_column(value, role), role))
        length = len(read[role]) if role == WEIGHTS else read[role].n_rows
        lengths[role] = length + len(strays) * (role in columns)
    if table and survey:
        common_length({"X": table.n_rows} | lengths, table)
        for role in given.keys() - columns if len(strays) else ():
            read[role] = read[role].take(np.delete(np.arange(table.n_rows), strays))
    from_tables = {role for role, value in given.items() if table or _is_series(value)}
    weights = read.pop(WEIGHTS, None)
    return Annotations(read, weights, lengths, columns, from_tables, strays)


def common_length(lengths: Mapping[str, int], X: Any = None) -> int:
    if not lengths:
        raise InputError("X is None. Give the data, one row per point.")
    (first, n_rows), *others = lengths.items()
    for role, length in others:
        if length != n_rows:
            hint = f" {transposing.ADVICE}" if transposing.fits_columns(length, X) else ""
            raise InputError(
                f"{first} has {counted(n_rows, 'row')}, but {role} has {length:,}. "
                f"They must describe the same rows, in the same order.{hint}"
            )
    return n_rows


def _is_series(value: Any) -> bool:
    return value.kind == "series" if isinstance(value, Partitions) else hasattr(value, "to_frame")


def _fetched(weights: Any, runner: Runner) -> Any:
    if not isinstance(weights, Partitions):
        return weights
    chunks = runner.map(unchanged, weights.parts, "Reading")
    columns = [as_label_column(chunk, WEIGHTS) for chunk in chunks if len(chunk)]
    return np.concatenate(columns) if columns else []


def _checked_weights(column: AnyArray) -> Floats:
    weights = np.ascontiguousarray(matrices.as_floats(column, "sample_weight"), dtype=np.float64)
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise InputError(
            f"sample_weight has {weights[bad[0]]} at row {bad[0]} (counted from 0). A weight is "
            "the number of times that its row counts, so it must be finite and not negative."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero, so there are no rows to score.")
    if not _LEAST_WEIGHT <= weights.max() <= _MOST_WEIGHT:
        raise InputError(
            f"The largest sample_weight is {weights.max():g}, and it must lie between "
            f"{_LEAST_WEIGHT:g} and {_MOST_WEIGHT:g}. Divide the weights by their mean."
        )
    # Lighter rows move no score, and their squares would be lost.
    return np.where(weights > 0, np.maximum(weights, _LEAST_WEIGHT**2), 0)


def _count_unlabelled(partition: Partition) -> int:
    """From the sizes where possible, so that codes on a cluster are not fetched."""
    if partition.weights is None:
        return partition.n_rows - int(partition.n)
    return len(_unlabelled_rows(partition))


def _unlabelled_rows(partition: Partition) -> Ints:
    rows = np.flatnonzero(partition.codes == LEFT_OUT)
    return rows[partition.weights_of(rows) > 0]


def _report_unlabelled_rows(
    partition: Partition, places: Ints | None, role: str, policy: str, notes: Notes
) -> None:
    if not (count := _count_unlabelled(partition)):
        return
    if policy == "error":
        row = _unlabelled_rows(partition)[0]
        raise InputError(
            f"{role} has no value at row {row if places is None else places[row]} (counted "
            'from 0). Give it a label, mark it as noise with -1, or pass missing="drop".'
        )
    notes.changed(f"Left out {counted(count, 'row')} with no value in {role}.")
