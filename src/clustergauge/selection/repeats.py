"""Says when the clusters only repeat one column, such as a class code, a year or a channel."""

from collections.abc import Mapping

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.schema import advice_to_ignore
from clustergauge.errors import Notes
from clustergauge.models.dissimilarity import sampled_rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.selection.means import categories_explained, means_and_explained

_MOST_ROWS, _MOST_CELLS, _FIRST_ROWS = 5000, 1 << 22, 200
# A column with more values, or with fewer rows for each, is a measurement and not a code.
_MOST_VALUES, _ROWS_PER_VALUE = 30, 5
# Shares of variance: at which one thing repeats another, backs it up, and has no bearing on it.
_REPEATS, _BACKS_UP, _NO_BEARING = 0.85, 0.6, 0.1
# Without clusters to go by, only a column of very few values and most of the variance is named.
_MOST_DECIDING_VALUES, _DECIDING_SHARE = 10, 0.7


def warn_of_repeated_column(dataset: Dataset, chosen: Partition, notes: Notes) -> None:
    """Warn if the clusters repeat a column of few values or, where there are none, if any split
    would. `chosen` labels the dataset's rows."""
    points = dataset.points
    if points is None or points.is_sparse or not points.has_coordinates:
        return
    values, clusters = _clustered_rows(dataset, chosen)
    feature_of, k = dataset.feature_of, clusters.max(initial=0) + 1
    if not len(values) or feature_of[-1] == 0:
        return
    most = min(max(_MOST_VALUES, k), len(values) // _ROWS_PER_VALUE)
    coded = _few_valued(values, feature_of, most)
    if not coded:
        return
    if k > 1:
        found = _repeated(values, feature_of, coded, clusters)
    else:
        found = _deciding(values * points.scale, feature_of, coded)
    if found is not None:
        feature, wording = found
        column, remedy = _name_and_remedy(dataset, feature)
        notes.warn(f"{wording.format(column)} To search without it, {remedy}.")


def _repeated(
    values: Floats, feature_of: Ints, coded: Mapping[int, Ints], clusters: Ints
) -> tuple[int, str] | None:
    """A feature that gives the clusters away, where either they are its values, or they group its
    values and differ in nothing else."""
    gives_away = {at: categories_explained(clusters, cells) for at, cells in coded.items()}
    telling = [at for at, share in gives_away.items() if share >= _BACKS_UP]
    if not telling:
        return None
    # The plainest of them is the suspect. Several as plain that agree are what clusters are.
    feature, *rest = sorted(telling, key=lambda at: coded[at].max())
    cells = coded[feature]
    # Rows that come in one block for each value were most likely gathered by it.
    enough = _BACKS_UP if np.count_nonzero(np.diff(cells)) == cells.max() else _REPEATS
    if gives_away[feature] < enough or (rest and coded[rest[0]].max() == cells.max()):
        return None
    others = means_and_explained(values[:, feature_of != feature], clusters)[1]
    if others.max() < _NO_BEARING + 2 * (clusters.max() + 1) / len(values):
        return feature, "The clusters only repeat {}: the other columns hardly differ between them."
    if categories_explained(cells, clusters) >= enough:
        return feature, "The clusters largely repeat {}, so they may say little more than it does."
    return None


def _deciding(
    values: Floats, feature_of: Ints, coded: Mapping[int, Ints]
) -> tuple[int, str] | None:
    variances = np.bincount(feature_of, values.var(axis=0, dtype=float))
    feature = int(variances.argmax())
    is_code = feature in coded and coded[feature].max() < _MOST_DECIDING_VALUES
    if not is_code or variances[feature] <= _DECIDING_SHARE * variances.sum():
        return None
    return feature, (
        f"Any split would only repeat {{}}, which has just {coded[feature].max() + 1} values and "
        f"{variances[feature] / variances.sum():.0%} of the variance."
    )


def _clustered_rows(dataset: Dataset, chosen: Partition) -> tuple[Floats, Ints]:
    """A sample of the rows that are in a cluster, in order, with its clusters numbered from 0."""
    rows, values = dataset.vectors.at_hand()
    most = min(_MOST_ROWS, max(_FIRST_ROWS, _MOST_CELLS // values.shape[1]))
    drawn = sampled_rows(len(rows), most, random_state=0)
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


def _name_and_remedy(dataset: Dataset, feature: int) -> tuple[str, str]:
    if dataset.feature_names is None:
        return f"column {feature} (counted from 0)", "remove it from X"
    name = dataset.feature_names[feature]
    return f"the column {name!r}", advice_to_ignore([_column_of(dataset, name)])


def _column_of(dataset: Dataset, feature_name: str) -> str:
    """The entries of a column of vectors are named `column[0]`, `column[1]` and so on."""
    is_column = dataset.schema is None or feature_name in dataset.schema.kinds
    return feature_name if is_column else feature_name.rpartition("[")[0]
