"""Data like the user's but without clusters, for the gap statistic and the test for k = 1."""

from collections.abc import Callable, Iterator

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.rows import Rows
from clustergauge.models.family import dense_rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.tallies.pca import PCA

# Each round offers every entry one swap.
_SWAP_ROUNDS = 12

Draw = Callable[[np.random.Generator], Floats]


def gap_references(data: Dataset, count: int, random_state: int) -> Iterator[Dataset]:
    """Shuffled words for documents, and otherwise uniform boxes."""
    rng = np.random.default_rng(random_state)
    if (documents := data.documents) is not None:
        for _ in range(count):
            shuffled = documents.like(shuffled_entries(documents.counts, rng))
            points = data.points and Rows(dense_rows(shuffled.counts, "Gap"))
            yield Dataset(shuffled.n, points=points, documents=shuffled)
    else:
        draw = uniform_box(dense_rows(data.vectors.values, "Gap"))
        for _ in range(count):
            yield Dataset(data.n, points=Rows(draw(rng), scale=data.vectors.scale))


def uniform_box(rows: Floats) -> Draw:
    """Uniform draws from the box around the rows that lies along their principal axes."""
    pca = PCA.fit(rows, solver="svd")
    scores = pca.transform(rows)
    low, high = scores.min(axis=0), scores.max(axis=0)
    return lambda rng: pca.inverse_transform(rng.uniform(low, high, scores.shape))


def gaussian_copula(columns: Floats) -> Draw:
    """The columns' own values, put in the order of normal draws with their rank correlations."""
    from scipy.special import ndtri

    n, ordered = len(columns), np.sort(columns, axis=0)
    scores = ndtri((columns.argsort(axis=0).argsort(axis=0) + 1) / (n + 1))
    pca = PCA.fit(scores, solver="svd", centre=False)

    def draw(rng: np.random.Generator) -> Floats:
        normal = _whitened(rng.normal(size=(n, len(pca.squares))))
        order = (normal * pca.singular_values @ pca.axes.T).argsort(axis=0)
        rows = np.empty_like(ordered)
        np.put_along_axis(rows, order, ordered, axis=0)
        return rows

    return draw


def with_independent_categories(columns: Floats, category_of: Ints | None) -> Draw:
    """A copula for the numbers. Each category's indicators are shuffled together, on their own."""
    if category_of is None:
        return gaussian_copula(columns)
    is_number = category_of < 0
    copula = gaussian_copula(columns[:, is_number]) if is_number.any() else None
    blocks = [np.flatnonzero(category_of == one) for one in np.unique(category_of[~is_number])]

    def draw(rng: np.random.Generator) -> Floats:
        rows = np.empty_like(columns)
        if copula is not None:
            rows[:, is_number] = copula(rng)
        for block in blocks:
            rows[:, block] = columns[np.ix_(rng.permutation(len(rows)), block)]
        return rows

    return draw


def elliptical(rows: Floats) -> Draw:
    """Random directions, with the covariance of these centred rows and their distances from 0."""
    pca = PCA.fit(rows, solver="svd", centre=False).without_flat_axes()
    lengths = pca.singular_values
    radii = np.linalg.norm(pca.transform(rows) / lengths, axis=1, keepdims=True)

    def draw(rng: np.random.Generator) -> Floats:
        directions = rng.normal(size=(len(rows), len(lengths)))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return np.asarray(_whitened(directions * radii) * lengths)

    return draw


def shuffled_entries(counts: Sparse, rng: np.random.Generator) -> Sparse:
    """The matrix with no link left between its columns.

    Every column keeps its values and every row its number of entries, so the reference is
    exactly as sparse as the data, and has the same frequent and rare words.
    """
    from scipy.sparse import csr_array

    by_column = counts.tocsc()
    n = counts.shape[0]
    rows = by_column.indices.astype(np.int64)
    columns = np.repeat(np.arange(counts.shape[1]), np.diff(by_column.indptr))
    half = len(rows) // 2
    for _ in range(_SWAP_ROUNDS):
        pairs = rng.permutation(len(rows))[: 2 * half].reshape(2, half)
        proposed = columns[pairs] * n + rows[pairs[::-1]]
        cells = np.concatenate([proposed.ravel(), columns * n + rows])
        _, cell, claims = np.unique(cells, return_inverse=True, return_counts=True)
        free = (claims[cell[: 2 * half]] == 1).reshape(2, half).all(axis=0)
        rows[pairs[:, free]] = rows[pairs[::-1, free]]
    # A full column allows no swap, so values are shuffled within each column as well.
    values = by_column.data[np.lexsort((rng.random(len(rows)), columns))]
    cells_at = (rows.astype(by_column.indices.dtype), columns.astype(by_column.indices.dtype))
    return csr_array((values, cells_at), shape=counts.shape)


def _whitened(rows: Floats) -> Floats:
    """Exactly uncorrelated, so that references differ from the data by shape and not by luck."""
    pca = PCA.fit(rows)
    lengths = np.sqrt(np.maximum(pca.squares, 1e-12))
    return np.asarray((rows - pca.mean) @ (pca.axes / lengths @ pca.axes.T))
