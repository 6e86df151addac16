"""Principal component analysis, from rows or from their inner products."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clustergauge.runtime.arrays import Floats, Sparse

Solver = Literal["auto", "covariance", "svd", "randomized"]

_MOST_COLUMNS_FOR_COVARIANCE = 500
_MOST_ROWS_FOR_ALL_EIGENPAIRS = 400
# Below this share of the first, an axis's sum of squares is rounding.
_NEGLIGIBLE_SHARE = 1e-14


@dataclass(frozen=True, eq=False)
class PCA:
    """`axes` has a column per component, widest first. `squares` is the rows' sum of squares
    along each. The axes' signs are the solver's, so seeded draws along them repeat only under
    one solver."""

    mean: Floats
    axes: Floats
    squares: Floats

    @classmethod
    def fit(
        cls,
        rows: Floats,
        n_components: int | None = None,
        *,
        solver: Solver = "auto",
        centre: bool = True,
        random_state: int = 0,
    ) -> "PCA":
        """At most `n_components` axes, or all. "auto" decomposes the covariance, or takes a
        randomized SVD for a few axes of very wide rows."""
        mean = rows.mean(axis=0, dtype=float) if centre else np.zeros(rows.shape[1])
        centred = rows - mean
        if solver == "auto":
            wide = n_components is not None and rows.shape[1] > _MOST_COLUMNS_FOR_COVARIANCE
            solver = "randomized" if wide else "covariance"
        if solver == "covariance":
            squares, axes = _eigenpairs(centred.T @ centred)
        elif solver == "svd":
            _, lengths, turned = np.linalg.svd(centred, full_matrices=False)
            squares, axes = lengths**2, turned.T
        else:
            from sklearn.utils.extmath import randomized_svd

            _, lengths, turned = randomized_svd(
                centred, n_components, random_state=random_state % 2**32
            )
            squares, axes = lengths**2, turned.T
        return cls(mean, axes, squares).leading(n_components)

    @property
    def singular_values(self) -> Floats:
        return np.sqrt(np.maximum(self.squares, 0))

    def leading(self, count: int | None) -> "PCA":
        return PCA(self.mean, np.ascontiguousarray(self.axes[:, :count]), self.squares[:count])

    def without_flat_axes(self) -> "PCA":
        """Only the axes along which the rows vary, but at least one."""
        return self.leading(max(1, int((self.squares > _NEGLIGIBLE_SHARE * self.squares[0]).sum())))

    def transform(self, rows: Floats) -> Floats:
        return np.asarray((rows - self.mean) @ self.axes)

    def inverse_transform(self, scores: Floats) -> Floats:
        return np.asarray(scores @ self.axes.T + self.mean)


def principal_scores(rows: Floats | Sparse, count: int) -> tuple[Floats, Floats]:
    """The rows along their first `count` axes, and each axis's share of the spread.

    Sparse and wide rows go by their inner products, so there should be few of them.
    """
    if not isinstance(rows, np.ndarray):
        return classical_scaling((rows @ rows.T).toarray(), count, of_rows=True)
    rows = rows - rows[0]  # exactly zero where rows coincide
    if rows.shape[1] > len(rows):
        centred = rows - rows.mean(axis=0)
        return classical_scaling(centred @ centred.T, count, of_rows=True)
    pca = PCA.fit(rows, solver="covariance")
    _, axes, shares = _oriented(pca.squares, pca.axes, count)
    return (rows - pca.mean) @ axes, shares


def classical_scaling(
    products: Floats, count: int, *, of_rows: bool = False
) -> tuple[Floats, Floats]:
    """As `principal_scores`, for rows known by their inner products, or by -distance² / 2.

    Products `of_rows` have no negative eigenvalue, so their trace gives the whole spread.
    """
    means = products.mean(axis=0)
    centred = products - means - means[:, None] + means.mean()
    if np.abs(centred).max() <= 1e-13 * np.abs(products).max():
        return np.zeros((len(products), count)), np.zeros(count)
    if of_rows and len(centred) > _MOST_ROWS_FOR_ALL_EIGENPAIRS:
        squares, axes, _ = _oriented(*_leading_eigenpairs(centred, count), count)
        shares = squares / np.trace(centred)
    else:
        squares, axes, shares = _oriented(*_eigenpairs(centred), count)
    return axes * np.sqrt(squares), shares


def _eigenpairs(symmetric: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(symmetric)
    return values[::-1], vectors[:, ::-1]


def _leading_eigenpairs(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    from scipy.linalg import eigh

    size = len(symmetric)
    values, vectors = eigh(symmetric, subset_by_index=(size - count, size - 1))
    return values[::-1], vectors[:, ::-1]


def _oriented(values: Floats, vectors: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Exactly `count` eigenvalues, their vectors, and their shares of all in absolute value."""
    missing = max(0, count - len(values))
    leading = np.pad(np.maximum(values[:count], 0), (0, missing))
    axes = np.pad(vectors[:, :count], ((0, 0), (0, missing)))
    # An eigenvector's sign is arbitrary; fixing it gives the same picture everywhere.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    return leading, axes, leading / (np.abs(values).sum() or 1)
