"""t-SNE (van der Maaten and Hinton 2008) for a sample of a few thousand rows at most.

At that size, matrix products give the exact repulsion sooner than a tree approximates it.
"""

import numpy as np

from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.threads import one_blas_thread

_PERPLEXITY, _NEIGHBOURS = 20, 40
_HALVINGS = 12
# Steps, the factor on attraction, and momentum. Strong attraction first lets groups form.
_PHASES = ((50, 8.0, 0.6), (130, 1.0, 0.85))
_LONGEST_STEP = 5.0
_ROWS_AT_ONCE = 128


def neighbour_map(squares: Floats, start: Floats) -> Floats:
    """Places in the plane for rows with these squared distances, beginning from `start`."""
    n = len(squares)
    neighbours, affinities = _affinities(squares)
    # Copies of a row would else move as one.
    jitter = np.random.default_rng(0).normal(scale=0.01, size=start.shape)
    xy = ((start / start[:, 0].std() + jitter) * 0.01).astype(np.float32)
    with one_blas_thread():
        for steps, exaggeration, momentum in _PHASES:
            velocity = np.zeros_like(xy)
            for _ in range(steps):
                force = exaggeration * _attraction(xy, neighbours, affinities) + _repulsion(xy)
                velocity = momentum * velocity + n / exaggeration * force
                xy += np.clip(velocity, -_LONGEST_STEP, _LONGEST_STEP, out=velocity)
    return np.asarray(xy, np.float64)


def _affinities(squares: Floats) -> tuple[Ints, AnyArray]:
    """Each row's nearest others, weighted by a Gaussian as wide as gives the perplexity."""
    others = np.where(np.eye(len(squares), dtype=bool), np.inf, squares)
    neighbours = np.ascontiguousarray(others.argpartition(_NEIGHBOURS)[:, :_NEIGHBOURS])
    excess = np.take_along_axis(others, neighbours, axis=1)
    excess -= excess.min(axis=1, keepdims=True)
    excess /= excess.max(axis=1, keepdims=True) + 1e-300
    log_precision = np.full((len(squares), 1), 4.0)
    for step in 4.0 / 2.0 ** np.arange(_HALVINGS):
        exponents = excess * np.exp(log_precision)
        weights = np.exp(-exponents)
        totals = weights.sum(axis=1, keepdims=True)
        entropy = np.log(totals) + (weights * exponents).sum(axis=1, keepdims=True) / totals
        log_precision += np.where(entropy > np.log(_PERPLEXITY), step, -step)
    return neighbours, (weights / totals / (2 * len(squares))).astype(np.float32)


def _attraction(xy: AnyArray, neighbours: Ints, affinities: AnyArray) -> AnyArray:
    """A row and its neighbour pull at each other."""
    dx, dy = (axis.take(neighbours) - axis[:, None] for axis in np.ascontiguousarray(xy.T))
    pulls = affinities / (1 + dx * dx + dy * dy)
    forces = [
        along.sum(axis=1) - np.bincount(neighbours.ravel(), along.ravel(), len(xy))
        for along in (pulls * dx, pulls * dy)
    ]
    return np.stack(forces, axis=1, dtype=np.float32)


def _repulsion(xy: AnyArray) -> AnyArray:
    """Every row pushes every other. A strip of the kernel serves its mirror image too."""
    n = len(xy)
    norms, ones = np.vecdot(xy, xy)[:, None], np.ones((n, 1), np.float32)
    left, right = np.hstack([xy, ones, norms]), np.hstack([-2 * xy, norms + 1, ones]).T.copy()
    sums, total = np.zeros_like(left), -float(n)
    for start in range(0, n, _ROWS_AT_ONCE):
        stop = start + _ROWS_AT_ONCE
        kernel = left[start:stop] @ right[:, start:]
        np.divide(1, kernel, out=kernel)
        by_column = ones[start:stop, 0] @ kernel
        total += float(by_column.sum() + by_column[_ROWS_AT_ONCE:].sum())
        kernel *= kernel
        sums[start:stop] += kernel @ left[start:]
        sums[stop:] += kernel[:, _ROWS_AT_ONCE:].T @ left[start:stop]
    return np.asarray((xy * sums[:, 2:3] - sums[:, :2]) / total)
