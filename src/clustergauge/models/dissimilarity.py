"""For the families that need only distances: those of any dataset, and models from some of its
rows."""

from dataclasses import dataclass

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.models.model import Exemplars, Memo, Model
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.tallies.distances.metric import Distance, block_of
from clustergauge.tallies.neighbours import NeighbourSearch

_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class GivenExemplars(Model):
    """A new row is given as its distances, or `by_similarity` its similarities, to all the rows
    that were clustered. It joins the cluster of the nearest of those in `columns`."""

    columns: Ints
    codes: Ints
    by_similarity: bool = False

    def predict(self, rows: Floats | Sparse, memo: Memo | None = None) -> Ints:
        given = rows[:, self.columns]
        nearest = given.argmax(axis=1) if self.by_similarity else given.argmin(axis=1)
        return np.asarray(self.codes[np.ravel(nearest)])


def distances_between(data: Dataset, rows: Ints, columns: Ints) -> Floats:
    """By the data's own metric, up to a constant factor.

    Between documents it is 1 minus the similarity, as in their silhouette. In a graph, the largest
    similarity stands for 1.
    """
    if (documents := data.documents) is None:
        points = data.vectors
        return Distance.of(points).matrix(block_of(points, rows), block_of(points, columns))
    top = float(documents.right.max()) if documents.is_graph else 1.0
    others, distances = documents.right[columns].T.tocsr(), np.empty((len(rows), len(columns)))
    for span in spans(len(rows), len(columns)):
        distances[span] = top - (documents.left[rows[span]] @ others).toarray()
    distances[rows[:, None] == columns] = 0
    return np.asarray(np.maximum(distances, 0, out=distances))


def nearest_of(data: Dataset, exemplars: Ints) -> Ints:
    """For every row, the place in `exemplars` of the nearest; of equals, the earlier."""
    rows = np.arange(data.n)
    blocks = (distances_between(data, rows[at], exemplars) for at in spans(data.n, len(exemplars)))
    return np.concatenate([block.argmin(axis=1) for block in blocks])


def exemplar_model(data: Dataset, exemplars: Ints, codes: Ints) -> Model:
    """A new row takes the code of the nearest of these rows."""
    if data.is_graph or not data.vectors.has_coordinates:
        return GivenExemplars(exemplars, codes, by_similarity=data.is_graph)
    return Exemplars(NeighbourSearch.of(data.vectors, exemplars), codes)


def sampled_rows(n: int, most: int, random_state: int) -> Ints:
    """All rows, or `most` of them at random, in order."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(random_state).choice(n, most, replace=False))


def spans(n_rows: int, n_columns: int) -> list[slice]:
    """Stretches of rows whose distances to so many columns fit in memory."""
    step = max(1, _CELLS_AT_ONCE // n_columns)
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
