"""The ways in which a search looks at its sample. Clusters that are real show in several."""

from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.models.family import View, dense_rows
from clustergauge.models.latent_class import most_levels
from clustergauge.models.model import Logarithms, Projection
from clustergauge.runtime.arrays import Bools, Floats
from clustergauge.runtime.lazy import lazy
from clustergauge.tallies.distances.metric import unit_rows
from clustergauge.tallies.pca import PCA

MOST_COLUMNS = 50

# What each view did, to follow "It was found".
DESCRIPTIONS = {
    "given": "in the columns as they are",
    "numbers": "in the measurements alone, without the categories, flags and ratings",
    "unskewed": "with the columns standardised, after taking logarithms of any that are skewed",
    "sphered": "with the main axes evened out, so that no common factor such as size dominates",
    "angles": "by the angles between the rows, as suits embeddings",
    "evened": "by the angles between the rows, with the widest axes damped",
}

_FURTHEST = 1000
_MOST_TESTED_COLUMNS = 300
_UNEVEN_STEPS = 5
_SKEWED, _UNLIKE_SPREADS = 0.5, 1.5
# The room left below a column's least value before its logarithm, in deviations.
_MARGINS = np.geomspace(0.02, 10, 14)
_MOST_SPHERED_AXES, _ROWS_PER_SPHERED_AXIS = 10, 15
# Every category parts the rows by a gap, so at full weight it would outrank any number.
_INDICATOR_WEIGHT = 0.7
# More columns of categories than this blur each other, and need less jitter.
_FEW_CATEGORY_COLUMNS = 8
# Measurements that are a smaller share of the columns, as one age beside a survey, get no view.
_LEAST_MEASURED = 0.25
_LENGTH_TOLERANCE = 0.01
# The power of its variance by which an axis is divided. A half would make all axes alike.
_DAMPING = 0.25


def views_of(
    data: Dataset, rng: np.random.Generator, random_state: int, *, transforms: bool
) -> list[View]:
    """The rows as given come first. Without `transforms`, no other view changes their units."""
    columns = _Columns(data, rng, random_state)
    if columns.is_wide:
        by_angle = columns.scaling.by_angle or columns.has_unit_length
        if not transforms and not by_angle:
            return [columns.given]
        angles = _by_angle("angles", columns.given, 0), _by_angle("evened", columns.given, _DAMPING)
        if by_angle:
            return [replace(angles[0], is_continuous=True), angles[1]]
        return [columns.given, *angles]
    views = [columns.given]
    share = columns.is_measurement.sum() / (data.feature_of[-1] + 1)
    if share >= _LEAST_MEASURED and not columns.given.is_continuous:
        views.append(
            replace(columns.view("numbers", columns.is_measurement * 1.0), is_continuous=True)
        )
    if transforms and columns.is_number.any():
        views += columns.unskewed()
        if len(views) < 3 and columns.is_number.all() and views[-1].rows.shape[1] > 2:
            views.append(_sphered(views[-1]))
    if not columns.is_number.any() and columns.given.rows.shape[1] > 2:
        views.append(_by_angle("evened", columns.given, _DAMPING))
    return views


def coordinates(data: Dataset) -> Floats:
    return dense_rows(data.vectors.values, "The search for gaps")


def is_number(data: Dataset) -> Bools:
    """For each coordinate: whether it is no indicator of a category."""
    return np.ones(data.vectors.d, bool) if data.category_of is None else data.category_of < 0


@dataclass(frozen=True, eq=False)
class _Columns:
    data: Dataset
    rng: np.random.Generator
    random_state: int

    @lazy
    def is_number(self) -> Bools:
        return is_number(self.data)

    @lazy
    def is_measurement(self) -> Bools:
        counts = np.array([len(np.unique(column)) for column in coordinates(self.data).T])
        return np.asarray(self.is_number & (counts > most_levels(self.data.n)))

    @property
    def is_wide(self) -> bool:
        return int(self.is_number.sum()) > MOST_COLUMNS

    @property
    def has_unit_length(self) -> bool:
        lengths = np.linalg.norm(coordinates(self.data), axis=1)
        return bool(np.abs(lengths - 1).max() < _LENGTH_TOLERANCE)

    @lazy
    def scaling(self) -> Projection:
        """To a spread of about 1. A stray value such as 999999999 is drawn in, or it would round
        all detail away."""
        to_unit = Projection(by_angle=self.data.vectors.metric.name == "cosine")
        rows = to_unit.apply(coordinates(self.data))
        centre = np.median(rows[:1000], axis=0)
        sizes = np.abs(rows - centre).max(axis=1)
        unit = float(np.quantile(sizes, 0.9) or sizes.max() or 1.0)
        return replace(to_unit, origin=centre, unit=unit, limit=_FURTHEST)

    @lazy
    def exact(self) -> Floats:
        return np.asarray(self.scaling.apply(coordinates(self.data)))

    @lazy
    def jittered(self) -> Floats:
        """Rounded values are spread over their step, or the lattice would pass for clusters."""
        if self.is_wide or self.data.vectors.is_sparse:  # there, zeros are absences
            return self.exact
        columns = self.exact.copy()
        for column, is_numeric in zip(columns.T, self.is_number, strict=True):
            widths = _steps(column) if is_numeric else self._indicator_width(column)
            column += widths * self.rng.uniform(-0.5, 0.5, len(column))
        return columns

    def _indicator_width(self, column: Floats) -> float:
        """Its whole step if it is even. A rare one would drown in that."""
        count = len(np.unique(self.data.feature_of[~self.is_number]))
        return 2 * float(column.std()) * min(1.0, _FEW_CATEGORY_COLUMNS / count)

    @lazy
    def given(self) -> View:
        if self.is_wide:
            return replace(self.view("given", None), is_continuous=True)
        view = self.view("given", np.where(self.is_number, 1.0, _INDICATOR_WEIGHT))
        is_constant = np.ptp(self.exact, axis=0) == 0
        return replace(view, is_continuous=bool((self.is_measurement | is_constant).all()))

    def unskewed(self) -> list[View]:
        """None if it would look like the given one."""
        spreads = self.exact.std(axis=0)
        varies = self.is_number & (spreads > 0)
        logarithms = _against_skew(self.jittered, varies)
        if not varies.any() or (
            logarithms is None and spreads[varies].max() < _UNLIKE_SPREADS * spreads[varies].min()
        ):
            return []
        after = (self.jittered if logarithms is None else logarithms.apply(self.jittered)).std(0)
        weights = np.full(len(spreads), _INDICATOR_WEIGHT)
        weights[varies] = np.sqrt(np.mean(spreads[varies] ** 2)) / after[varies]
        return [self.view("unskewed", weights, logarithms)]

    def view(self, name: str, weights: Floats | None, logarithms: Logarithms | None = None) -> View:
        """Along the widest axes of the columns after these steps."""
        steps = Projection(logarithms=logarithms, weights=weights)
        columns = steps.apply(self.jittered)
        pca = PCA.fit(columns, MOST_COLUMNS, random_state=self.random_state).without_flat_axes()
        scores, is_exact = pca.transform(columns), self.jittered is self.exact
        return View.of(
            scores,
            name=name,
            projection=replace(self.scaling, logarithms=logarithms, weights=weights, pca=pca),
            exemplars=scores if is_exact else pca.transform(steps.apply(self.exact)),
            columns=self._tested(columns - pca.mean),
            to_columns=pca.axes.T if columns.shape[1] <= MOST_COLUMNS else None,
        )

    def _tested(self, columns: Floats) -> Floats | None:
        """The columns for the test for k = 1. For wide data its axes serve, unless most cells are
        alike: then only a reference with the same columns is as spiky. Ties are broken by lot."""
        if columns.shape[1] > _MOST_TESTED_COLUMNS:
            return None
        if not self.is_wide:
            return columns
        if np.mean(self.exact == 0) < 0.5:
            return None
        return np.asarray(columns + self.rng.normal(0, 1e-6, columns.shape))


def _steps(column: Floats) -> Floats | float:
    """How far each value is from the next, if the column was rounded."""
    levels, level_of = np.unique(column, return_inverse=True)
    if not 1 < len(levels) <= len(column) / 2:
        return 0.0
    steps = np.diff(levels)
    # Steps may be uneven, as between the logarithms of counts, but a valley must stay.
    own = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    own = np.minimum(own, _UNEVEN_STEPS * np.quantile(steps, 0.5, method="lower"))
    return np.asarray(own[level_of])


def _against_skew(columns: Floats, among: Bools) -> Logarithms | None:
    """For each skewed column, the shifted logarithm that leaves it most even."""
    fitted = []
    for at in np.flatnonzero(among):
        if abs(skew := _skewness(columns[:, at])) > _SKEWED:
            values = np.sign(skew) * columns[:, at]
            margins = _MARGINS * values.std()
            left = _skewness(np.log(values - values.min() + margins[:, None]))
            margin = margins[np.abs(left).argmin()]
            fitted.append((at, np.sign(skew), values.min() - margin, margin))
    return Logarithms(*map(np.array, zip(*fitted, strict=True))) if fitted else None


def _skewness(values: Floats) -> Floats:
    offsets = values - values.mean(axis=-1, keepdims=True)
    squares = offsets * offsets
    return np.asarray((squares * offsets).mean(axis=-1) / squares.mean(axis=-1) ** 1.5)


def _sphered(view: View) -> View:
    variances = view.rows.var(axis=0)
    count = min(_MOST_SPHERED_AXES, max(3, view.data.n // _ROWS_PER_SPHERED_AXIS))
    return _stretched("sphered", view, (variances + 1e-3 * variances.mean())[:count] ** -0.5)


def _by_angle(name: str, view: View, damping: float) -> View:
    return _stretched(name, view, view.rows.var(axis=0) ** -damping, by_angle=True)


def _stretched(name: str, view: View, factors: Floats, *, by_angle: bool = False) -> View:
    """The view's leading axes, each times its factor."""
    assert view.projection is not None
    assert view.projection.pca is not None
    assert view.exemplars is not None
    pca = view.projection.pca.leading(len(factors))
    pca = replace(pca, axes=pca.axes * factors)
    rows, exemplars = (own[:, : len(factors)] * factors for own in (view.rows, view.exemplars))
    return View.of(
        unit_rows(rows) if by_angle else rows,
        name=name,
        projection=replace(view.projection, pca=pca, ends_by_angle=by_angle),
        exemplars=unit_rows(exemplars) if by_angle else exemplars,
    )
