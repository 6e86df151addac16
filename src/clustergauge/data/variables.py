"""The columns by which clusters are described: the features, and the table's other columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from clustergauge.data import roles
from clustergauge.data.chunks import fetched_rows
from clustergauge.data.dataset import Dataset
from clustergauge.data.dates import spelled_date
from clustergauge.data.schema import Schema, choose_columns
from clustergauge.data.survey import Survey
from clustergauge.data.tables import match_name
from clustergauge.data.transform import EMPTY_CATEGORY, Encoding
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import Floats, Ints

# More coordinates without names than this are an embedding or an image: no one of them means much.
MOST_UNNAMED = 50
EMPTY = "(empty)"

_MOST_CATEGORIES = 1000
_FIRST_ROWS = 200


@dataclass(frozen=True)
class Variable:
    """A value is a place among `categories` if there are any. Ordered answers have `levels`,
    and dates the `date_unit` that they are counted in."""

    name: str
    is_clustered: bool
    categories: list[str] = field(default_factory=list)
    levels: dict[float, str] = field(default_factory=dict)
    date_unit: str | None = None


@dataclass(frozen=True, eq=False)
class Variables:
    """`values` has a column for each of `columns`, with NaN for empty cells."""

    columns: list[Variable]
    values: Floats

    def take(self, rows: Ints) -> "Variables":
        return replace(self, values=self.values[rows])


def variables_of(
    encoding: Encoding | None, width: int, *, is_clustered: bool, names: Sequence[str] | None = None
) -> list[Variable]:
    """One for each feature. A matrix has no `encoding`, but may have `names`."""
    if encoding is None:
        names = names or [f"column {place}" for place in range(width)]
        return [Variable(name, is_clustered) for name in names]
    return [
        Variable(
            name,
            is_clustered,
            [EMPTY if own == EMPTY_CATEGORY else own for own in encoding.categories.get(name, ())],
            {rank: answer for answer, rank in encoding.ranks.get(name, {}).items()},
            encoding.time_units.get(name) if name in encoding.dates else None,
        )
        for name in encoding.feature_names
    ]


def read_variables(dataset: Dataset, rows: Ints | None, text: str | None) -> Variables:
    """For some of the rows in use, or for all. The column of `text` is none of them."""
    places = dataset.read_rows(np.arange(dataset.n) if rows is None else rows)
    columns, blocks = list[Variable](), list[Floats]()
    names = dataset.feature_names

    def add(encoding: Encoding | None, values: Floats, *, is_clustered: bool) -> None:
        own = variables_of(encoding, values.shape[1], is_clustered=is_clustered, names=names)
        shown = _meaningful(encoding, own) if encoding or not names else range(len(own))
        columns.extend(own[at] for at in shown)
        blocks.append(values if len(shown) == len(own) else values[:, shown])

    if (features := dataset.features) is not None and dataset.transform is not None:
        is_whole = rows is None and features.n == dataset.n and not features.is_chunked
        values = features.values if is_whole else features.rows(places)
        add(dataset.transform.encoding, values, is_clustered=True)
    if (survey := dataset.survey) is not None:
        table = survey.table
        for encoding in _other_columns(dataset, survey, text):
            parts = table.mapped(encoding.apply, encoding.columns)
            values = fetched_rows(parts, table.edges, places, table.runner)
            add(encoding, values, is_clustered=False)
    blocks = [block for block in blocks if block.shape[1]] or [np.empty((len(places), 0))]
    return _with_flags(Variables(columns, blocks[0] if len(blocks) == 1 else np.hstack(blocks)))


def _meaningful(encoding: Encoding | None, variables: list[Variable]) -> list[int]:
    if encoding is None:
        return list(range(len(variables))) if len(variables) <= MOST_UNNAMED else []
    lengths = [encoding.vector_lengths.get(name, 1) for name in encoding.columns]
    is_named = np.repeat(np.array(lengths) <= MOST_UNNAMED, lengths)
    return [
        at
        for at, variable in enumerate(variables)
        if is_named[at] and len(variable.categories) <= _MOST_CATEGORIES
    ]


def _other_columns(dataset: Dataset, survey: Survey, text: str | None) -> list[Encoding]:
    """Those that would be features if any kind could be, and then the other labellings. Ids, dates
    and free text describe no cluster."""
    dtypes = survey.table.dtypes
    left_out = dataset.schema.left_out if dataset.schema else dict.fromkeys(dtypes, "")
    closed = {name for name in dtypes if left_out.get(name) in (None, roles.THE_LABELS)}
    closed |= {*dataset.label_columns, match_name(dtypes, text or "") or ""}
    if closed >= dtypes.keys():
        return []
    schema, measured = _chosen(survey, None, closed) or (None, None)
    left_out = left_out | (schema.left_out if schema else {})
    taken = closed.union(measured.columns if measured else ())
    labellings = [n for n in dtypes if left_out.get(n) == roles.A_LABELLING and n not in taken]
    _, labelled = (_chosen(survey, labellings, closed) if labellings else None) or (None, None)
    return [encoding for encoding in (measured, labelled) if encoding is not None]


def _chosen(
    survey: Survey, asked: list[str] | None, ignored: set[str]
) -> tuple[Schema, Encoding] | None:
    try:
        return choose_columns(
            survey,
            _Unsaid(),
            asked=asked,
            ignored=ignored,
            label_names=(),
            weights_name=None,
            labelings=(),
            missing="impute",
            by_gower=True,
            all_kinds=True,
            prefers_numbers=False,
        )
    except InputError:  # none can be used
        return None


class _Unsaid(Notes):
    """What is found in columns that are only described casts no doubt on the clusters."""

    def warn(self, text: str) -> None:
        pass


def _with_flags(variables: Variables) -> Variables:
    """A number with just two values has no useful median, and is described as two categories."""
    columns, values = list(variables.columns), variables.values
    first = values[:_FIRST_ROWS]
    inside = (first > np.fmin.reduce(first)) & (first < np.fmax.reduce(first))
    for at in np.flatnonzero(~inside.any(axis=0)).tolist():
        cells, variable = values[:, at], columns[at]
        low, high = float(np.fmin.reduce(cells)), float(np.fmax.reduce(cells))
        if variable.categories or not low < high or ((cells > low) & (cells < high)).any():
            continue
        values = values.copy() if values is variables.values else values
        values[:, at] = np.where(np.isnan(cells), np.nan, cells == high)
        names = [
            spelled_date(end, unit) if (unit := variable.date_unit) else f"{end:.12g}"
            for end in (low, high)
        ]
        names = list(map(variable.levels.get, (low, high), names))
        columns[at] = Variable(variable.name, variable.is_clustered, names)
    return Variables(columns, values)
