"""A way to assign rows for labels that came without one: the best of a few on rows left out."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.rows import Rows
from clustergauge.explaining.sample import Sample, folds_of, members_of, places_in_cluster
from clustergauge.models.dissimilarity import GivenExemplars
from clustergauge.models.model import (
    Discriminants,
    Exemplars,
    Model,
    Projected,
    Projection,
    cluster_means,
    origin_among,
)
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.neighbours import NeighbourSearch

_MOST_LINEAR_COLUMNS, _MOST_QUADRATIC_COLUMNS, _MOST_QUADRATIC_CELLS = 1100, 50, 50_000
_MOST_EXEMPLARS, _MOST_SPARSE_CELLS = 5000, 20_000_000
# A way is tried only while the best leaves room for this gain, and must then achieve it.
_LEAST_GAIN, _LEAST_GAIN_WITH_ROWS = 0.003, 0.02
_RIDGE = 1e-3

Fit = Callable[[Ints, Ints], Model]


class Classifier(NamedTuple):
    """`held_out` has each sampled row's cluster by such a model that was made without the row."""

    model: Model
    method: str
    held_out: Ints


def learn_classifier(
    sample: Sample, codes: Ints, units: Floats | None, runner: Runner
) -> Classifier:
    """Rows with a negative code teach nothing. `units` take standardised columns back to their
    own, in which the labels may have been made."""
    folds, is_labelled = folds_of(codes), codes >= 0
    is_judged = is_labelled & sample.is_drawn
    best: tuple[float, str, Fit, Ints] | None = None
    for method, fit, gain in _ways(sample, units, int(codes.max()) + 1):
        if best is not None and best[0] + gain > 1:
            continue
        held_out, present = np.empty(sample.n, np.intp), np.unique(folds).tolist()
        task = partial(_predict_fold, fit, sample, codes, folds)
        for fold, found in zip(present, runner.map(task, present, "Testing"), strict=True):
            held_out[folds == fold] = found
        accuracy = float(np.mean(held_out[is_judged] == codes[is_judged])) if is_judged.any() else 0
        if best is None or accuracy >= best[0] + gain:
            best = accuracy, method, fit, held_out
    assert best is not None
    rows = np.flatnonzero(is_labelled)
    return Classifier(best[2](rows, codes[rows]), best[1], best[3])


def _predict_fold(fit: Fit, sample: Sample, codes: Ints, folds: Ints, fold: int) -> Ints:
    rows, held = np.flatnonzero((folds != fold) & (codes >= 0)), np.flatnonzero(folds == fold)
    if not len(rows):
        return np.zeros(len(held), np.intp)
    return fit(rows, codes[rows]).predict(sample.values[held])


def _ways(sample: Sample, units: Floats | None, k: int) -> list[tuple[str, Fit, float]]:
    """The plainest first."""
    ways, width = [], sample.values.shape[1]
    is_dense = isinstance(sample.values, np.ndarray)
    if sample.has_coordinates and (is_dense or k * width <= _MOST_SPARSE_CELLS):
        ways.append(("the nearest centre", partial(_by_centres, sample, None)))
    if sample.has_coordinates and is_dense:
        if units is not None:
            own_units = partial(_by_centres, sample, units / units.max())
            ways.append(("the nearest centre, in the columns' own units", own_units))
        if width <= _MOST_LINEAR_COLUMNS:
            ways.append(("linear discriminants", partial(_by_discriminants, sample, False)))
        if width <= _MOST_QUADRATIC_COLUMNS and k * width**2 <= _MOST_QUADRATIC_CELLS:
            ways.append(("quadratic discriminants", partial(_by_discriminants, sample, True)))
    return [
        *((method, fit, _LEAST_GAIN) for method, fit in ways),
        ("the nearest known row", partial(_by_exemplars, sample), _LEAST_GAIN_WITH_ROWS),
    ]


def _projection(sample: Sample, weights: Floats | None) -> Projection:
    if sample.distance.on_unit_rows:
        return Projection(by_angle=True, weights=weights)
    origin = origin_among(sample.values) if isinstance(sample.values, np.ndarray) else None
    return Projection(origin=origin, unit=1 / sample.distance.scale, weights=weights)


def _by_centres(sample: Sample, weights: Floats | None, rows: Ints, codes: Ints) -> Model:
    projection, (present, places) = _projection(sample, weights), _numbered(codes)
    means = cluster_means(projection.apply(sample.values[rows]), places)
    lengths = np.linalg.norm(means, axis=1)
    if projection.by_angle:
        means, lengths = means / np.where(lengths, lengths, 1)[:, None], 0 * lengths
    return Projected(projection, Discriminants(present, means, -(lengths**2) / 2))


def _by_discriminants(sample: Sample, is_quadratic: bool, rows: Ints, codes: Ints) -> Model:
    """Gaussians, whose covariance is drawn towards its diagonal where rows are few, and each
    cluster's own towards that."""
    projection, (present, places) = _projection(sample, None), _numbered(codes)
    values, sizes = projection.apply(sample.values[rows]), np.bincount(places)
    means, (n, d) = cluster_means(values, places), values.shape
    offsets = values - means[places]
    pooled = offsets.T @ offsets / n
    variances = pooled.diagonal() + _RIDGE * values.var(axis=0)
    deviations = np.sqrt(np.where(variances > 1e-200, variances, 1))
    scales, share = np.outer(deviations, deviations), max(d / (n + d), _RIDGE)
    pooled = (1 - share) * pooled / scales + share * np.eye(d)
    priors = np.log(sizes / n)
    if not is_quadratic:
        weights = np.linalg.solve(pooled, (means / deviations).T).T / deviations
        shapes = None
    else:
        scatters = np.array([offsets[at].T @ offsets[at] for at in members_of(places, len(sizes))])
        covariances = (scatters / scales + d * pooled) / (sizes + d)[:, None, None]
        shapes = np.linalg.inv(covariances) / scales
        weights = np.einsum("kij,kj->ki", shapes, means)
        priors = priors - np.linalg.slogdet(covariances)[1] / 2
    constants = priors - np.einsum("ki,ki->k", weights, means) / 2
    return Projected(projection, Discriminants(present, weights, constants, shapes))


def _by_exemplars(sample: Sample, rows: Ints, codes: Ints) -> Model:
    is_kept = (np.arange(len(rows)) < _MOST_EXEMPLARS) | (places_in_cluster(codes) < 2)
    rows, codes = rows[is_kept], codes[is_kept]
    if not sample.has_coordinates:
        return GivenExemplars(sample.rows[rows], codes, by_similarity=sample.top is not None)
    points = Rows(sample.values[rows], sample.distance.metric, sample.distance.scale)
    return Exemplars(NeighbourSearch.of(points), codes)


def _numbered(codes: Ints) -> tuple[Ints, Ints]:
    return np.unique(codes, return_inverse=True)
