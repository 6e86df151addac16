"""Latent classes: mixtures for categorical and mixed data, in which columns are independent
within a class.

A column of categories, or of only a few values, is multinomial, and any other is Gaussian. The
log-density is then linear in a few terms of the row, so the EM of `gmm` fits it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.errors import InputError
from clustergauge.models.family import Clustering, Family, View, dense_rows
from clustergauge.models.gmm import em
from clustergauge.models.kmeans import Points, kmeans_plusplus
from clustergauge.models.model import Centroids, Memo, Model
from clustergauge.models.ward import ward_centres
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse

MAX_COLUMNS, MAX_CELLS = 2000, 20_000_000
# A Gaussian would give each value of a flag or a rating scale a class of its own.
MOST_VALUES = 7

_ROWS_PER_VALUE = 5
# Each class counts one more row, spread as all rows are, so that no probability is zero.
_PRIOR_ROWS = 1.0
# As a share of the column's variance.
_LEAST_VARIANCE = 0.01
_WARD_ROWS, _TRIAL_ROWS = 600, 3000
# The most rounds of EM, and the gain in log-likelihood, a row, under which it ends.
_ROUGH, _THOROUGH = (12, 2e-3), (300, 1e-5)


@dataclass(frozen=True, eq=False)
class Terms:
    """For each row: 1, whether it has each level, its standardised numbers, and their squares.

    A row has a level if its value in `level_columns` lies above `lows` and up to `highs`.
    """

    level_columns: Ints
    lows: Floats
    highs: Floats
    number_columns: Ints
    means: Floats
    deviations: Floats

    def apply(self, rows: Floats | Sparse) -> Floats:
        rows = rows if isinstance(rows, np.ndarray) else rows.toarray()
        values = rows[:, self.level_columns]
        numbers = (rows[:, self.number_columns] - self.means) / self.deviations
        levels = (values > self.lows) & (values <= self.highs)
        return np.column_stack([np.ones(len(rows)), levels, numbers, numbers**2])


@dataclass(frozen=True, eq=False)
class LatentClasses(Model):
    """A row joins the most likely class. `coefficients` has a row for each: its log-density,
    weight included, is their product with the row's `terms`."""

    terms: Terms
    coefficients: Floats

    def predict(self, rows: Floats | Sparse, memo: Memo | None = None) -> Ints:
        return _likeliest((memo or Memo()).apply(self.terms.apply, rows), self.coefficients)


@dataclass(frozen=True, kw_only=True)
class LatentClass(Family):
    """EM starts from Ward's partition and from random ones, `n_trials` in all, and the best goes
    on until it settles. `quick` makes only a few rounds, from the first start."""

    name: str = "latent_class"
    n_trials: int = 10
    quick: bool = False

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        points = view.data.vectors
        if points.d > MAX_COLUMNS or points.n * points.d > MAX_CELLS:
            raise InputError(
                f"latent_class takes up to {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells, with a "
                f"column for each category, and the data has {points.n:,} rows of {points.d:,}. "
                "Use kmeans, fewer columns, or a sample of the rows."
            )
        rows = dense_rows(points.values, self.name)
        encoding, design = _design(rows, view.data.category_of)
        if design.terms.shape[1] == 1:  # all rows are equal
            return {k: self._clustering(view, np.zeros(len(rows), np.int32)) for k in ks}
        order = np.random.default_rng(self.random_state).permutation(len(rows))
        starts = ward_centres(design.places[order[: max(_WARD_ROWS, *ks)]], ks)
        if self.quick:
            shared = design, design.terms.astype(np.float32)
            fits = self._fit_each(_quick_fit, shared, starts, "Latent classes")
        else:
            fit = partial(_best_of_trials, self.n_trials, self.random_state)
            fits = self._fit_each(fit, (design, order[:_TRIAL_ROWS]), starts, "Latent classes")
        return {
            k: self._clustering(view, codes, LatentClasses(encoding, coefficients), bic)
            for k, (codes, coefficients, bic) in zip(ks, fits, strict=True)
        }


class _Fit(NamedTuple):
    codes: Ints
    coefficients: Floats
    bic: float


@dataclass(frozen=True, eq=False)
class _Design:
    """The rows' `terms`, their `places` for a start by distance, and what the columns are.

    A variable's levels are adjacent, from `first_levels` on. Where `has_rest`, the rows with none
    of them make one level more. `overall` has each term's mean, and `floors` each number's least
    variance.
    """

    terms: Floats
    places: Floats
    n_levels: int
    first_levels: Ints
    has_rest: Bools
    overall: Floats
    floors: Floats
    log_deviations: float

    def maximise(self, moments: Floats) -> Floats:
        """Each class's coefficients, from its sums of the terms."""
        sizes = moments[:, :1].astype(float) + 1e-9
        shares = (moments + _PRIOR_ROWS * self.overall) / (sizes + _PRIOR_ROWS)
        levels, means, squares = np.split(
            shares[:, 1:], [self.n_levels, self.n_levels + len(self.floors)], axis=1
        )
        rest = 1 - np.add.reduceat(levels, self.first_levels, axis=1)
        log_rest = np.log(np.where(self.has_rest, np.maximum(rest, 1e-12), 1))
        counts = np.diff(self.first_levels, append=self.n_levels)
        log_odds = np.log(levels) - np.repeat(log_rest, counts, axis=1)
        variances = np.maximum(squares - means**2, self.floors)
        offsets = (np.log(2 * math.pi * variances) + means**2 / variances).sum(axis=1)
        constants = np.log(sizes[:, 0] / sizes.sum()) + log_rest.sum(axis=1) - offsets / 2
        return np.column_stack([constants, log_odds, means / variances, -0.5 / variances])

    def run(self, terms: Floats, codes: Ints, effort: tuple[int, float]) -> tuple[Floats, float]:
        """EM from a partition of these terms' rows, at their precision."""
        rounds, tolerance = effort
        codes = np.unique(codes, return_inverse=True)[1]
        return em(terms, codes, self.maximise, rounds, tolerance * len(terms))

    def fit(self, coefficients: Floats, likelihood: float) -> _Fit:
        """With only the classes that are some row's likeliest, and the BIC in the rows' units."""
        n, coefficients = len(self.terms), coefficients.astype(float)
        used, codes = np.unique(_likeliest(self.terms, coefficients), return_inverse=True)
        per_class = self.terms.shape[1] - int((~self.has_rest).sum())  # its weight included
        misfit = 2 * (n * self.log_deviations - likelihood)
        bic = misfit + (len(coefficients) * per_class - 1) * math.log(n)
        return _Fit(codes, coefficients[used], bic)


class _Level(NamedTuple):
    column: int
    low: float
    high: float = math.inf


def most_levels(n_rows: int) -> int:
    """A column with no more values than this is a flag or a rating, and not a measurement."""
    return max(2, min(MOST_VALUES, n_rows // _ROWS_PER_VALUE))


def _design(rows: Floats, category_of: Ints | None) -> tuple[Terms, _Design]:
    variables, steps = _variables(rows, category_of)
    levels = np.array([level for variable in variables for level in variable]).reshape(-1, 3)
    numbers = rows[:, list(steps)].astype(float)
    sizes = np.abs(numbers).max(axis=0)  # squares of the raw values could overflow
    numbers /= sizes
    means, deviations = numbers.mean(axis=0) * sizes, numbers.std(axis=0) * sizes
    columns, lows, highs = levels.T
    encoding = Terms(columns.astype(int), lows, highs, np.array([*steps], int), means, deviations)
    terms, n_levels = encoding.apply(rows), len(levels)
    first_levels = np.cumsum([0, *map(len, variables)])[:-1]
    has_level = np.add.reduceat(terms[:, 1 : 1 + n_levels], first_levels, axis=1)
    # No rounded value can then seem more than certain: its density times its step stays under 1.
    of_rounding = (np.array(list(steps.values())) / deviations) ** 2 / (2 * math.pi)
    # A flag then weighs about as much as a standardised number.
    weights = np.repeat([2.0, 1.0], [n_levels, len(steps)])
    return encoding, _Design(
        terms=terms,
        places=terms[:, 1 : 1 + len(weights)] * weights,
        n_levels=n_levels,
        first_levels=first_levels,
        has_rest=(has_level == 0).any(axis=0),
        overall=terms.mean(axis=0),
        floors=np.maximum(of_rounding, _LEAST_VARIANCE),
        log_deviations=float(np.log(deviations).sum()),
    )


def _variables(
    rows: Floats, category_of: Ints | None
) -> tuple[list[list[_Level]], dict[int, float]]:
    """The levels of each multinomial variable, and by column each number's usual step."""
    nominal: dict[int, list[_Level]] = {}
    few_valued, steps = [], {}
    most = most_levels(len(rows))
    for column in range(rows.shape[1]):
        values = np.unique(rows[:, column]).astype(float)
        if len(values) > most:
            steps[column] = float(np.quantile(np.diff(values), 0.5, method="lower"))
        elif len(values) > 1:
            edges = [*(values[:-1] / 2 + values[1:] / 2), math.inf]
            levels = [_Level(column, *edges[at : at + 2]) for at in range(len(values) - 1)]
            if category_of is not None and category_of[column] >= 0:
                nominal.setdefault(int(category_of[column]), []).append(levels[-1])
            else:
                few_valued.append(levels)
    return [*nominal.values(), *few_valued], steps


def _likeliest(terms: Floats, coefficients: Floats) -> Ints:
    return np.asarray((terms @ coefficients.T).argmax(axis=1))


def _quick_fit(shared: tuple[_Design, Floats], centres: Floats) -> _Fit:
    design, terms = shared
    return design.fit(*design.run(terms, Centroids(centres).predict(design.places), _ROUGH))


def _best_of_trials(
    n_trials: int, seed: int, shared: tuple[_Design, Ints], from_ward: Floats
) -> _Fit:
    (design, tried), k = shared, len(from_ward)
    terms, places, rng = design.terms[tried], design.places[tried], np.random.default_rng([seed, k])
    points, starts = Points(places), [from_ward]
    for _ in range(n_trials - 1 if k > 1 else 0):
        starts.append(kmeans_plusplus(points, k, int(rng.integers(len(tried))), rng))
    runs = (design.run(terms, Centroids(centres).predict(places), _ROUGH) for centres in starts)
    best = max(runs, key=lambda run: run[1])[0]
    return design.fit(*design.run(design.terms, _likeliest(design.terms, best), _THOROUGH))
