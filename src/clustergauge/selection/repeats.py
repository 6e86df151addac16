"""Says when the clusters only repeat one column, such as a class code, a year or a channel."""

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.schema import advice_to_ignore
from clustergauge.errors import Notes
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.selection.profile import categories_explained, means_and_explained

_MOST_ROWS, _MOST_CELLS, _FIRST_ROWS = 5000, 1 << 22, 200
# A column with more values, or with fewer rows for each, is a measurement and not a code.
_MOST_VALUES, _ROWS_PER_VALUE = 30, 5
# Shares of variance: at which one thing repeats another, backs it up, and has no bearing on it.
_REPEATS, _BACKS_UP, _NO_BEARING = 0.85, 0.6, 0.1


def warn_of_repeated_column(dataset: Dataset, chosen: Partition, notes: Notes) -> None:
    """Warn if one column of few values gives the clusters away, and either they are its values,
    or they group its values and differ in nothing else. `chosen` labels the dataset's rows."""
    points = dataset.points
    if points is None or points.is_sparse or not points.has_coordinates:
        return
    values, clusters = _clustered_rows(dataset, chosen)
    feature_of, k = dataset.feature_of, clusters.max(initial=0) + 1
    if k < 2 or feature_of[-1] == 0:
        return
    coded = _few_valued(
        values, feature_of, min(max(_MOST_VALUES, k), len(values) // _ROWS_PER_VALUE)
    )
    gives_away = {at: categories_explained(clusters, cells) for at, cells in coded.items()}
    telling = [at for at, share in gives_away.items() if share >= _BACKS_UP]
    if not telling:
        return
    # The plainest of them is the suspect. Several as plain that agree are what clusters are.
    feature, *rest = sorted(telling, key=lambda at: coded[at].max())
    if gives_away[feature] < _REPEATS or (rest and coded[rest[0]].max() == coded[feature].max()):
        return
    others = means_and_explained(values[:, feature_of != feature] * points.scale, clusters)[1]
    is_alone = others.max() < _NO_BEARING + 2 * k / len(values)
    if is_alone or categories_explained(coded[feature], clusters) >= _REPEATS:
        notes.warn(_warning(dataset, feature, is_alone=is_alone))


def _clustered_rows(dataset: Dataset, chosen: Partition) -> tuple[Floats, Ints]:
    """A random sample of the rows in a cluster, with its clusters numbered from 0."""
    rows, values = dataset.vectors.at_hand()
    size = min(len(rows), _MOST_ROWS, max(_FIRST_ROWS, _MOST_CELLS // values.shape[1]))
    drawn = np.random.default_rng(0).choice(len(rows), size, replace=False)
    codes = chosen.codes_at(rows[drawn])
    is_clustered = (codes != LEFT_OUT) & (codes != chosen.noise)
    return values[drawn[is_clustered]], np.unique(codes[is_clustered], return_inverse=True)[1]


def _few_valued(values: Floats, feature_of: Ints, most: int) -> dict[int, Ints]:
    """The features with at most so many values, with a code for each row's."""
    first = np.sort(values[:_FIRST_ROWS], axis=0)
    may_be_few = np.count_nonzero(first[1:] != first[:-1], axis=0) < most
    coded: dict[int, Ints] = {}
    for feature in np.unique(feature_of[may_be_few]).tolist():
        own = values[:, slice(*np.searchsorted(feature_of, [feature, feature + 1]))]
        cells = own[:, 0] if own.shape[1] == 1 else own.argmax(axis=1)
        different, codes = np.unique(cells, return_inverse=True)
        if len(different) <= most:
            coded[feature] = codes
    return coded


def _warning(dataset: Dataset, feature: int, *, is_alone: bool) -> str:
    if dataset.feature_names is None:
        column, remedy = f"column {feature} (counted from 0)", "remove it from X"
    else:
        name = dataset.feature_names[feature]
        column, remedy = f"the column {name!r}", advice_to_ignore([_column_of(dataset, name)])
    if is_alone:
        found = f"The clusters only repeat {column}: the other columns hardly differ between them."
    else:
        found = f"The clusters repeat {column}, so they may say no more than it does."
    return f"{found} To search without it, {remedy}."


def _column_of(dataset: Dataset, feature_name: str) -> str:
    """The entries of a column of vectors are named `column[0]`, `column[1]` and so on."""
    is_column = dataset.schema is None or feature_name in dataset.schema.kinds
    return feature_name if is_column else feature_name.rpartition("[")[0]
