"""Each cluster's mean of some quantities, from a sample and from guesses at every row."""

from dataclasses import dataclass

import numpy as np

from clustergauge.inference.sampling.draws import N_GROUPS, Sample
from clustergauge.measures.confidence import t_quantile
from clustergauge.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Means:
    """`values` has a row per quantity and a column per cluster. `errors` has one such table per
    group of the sample, scaled so that their squares add up to the variance of any smooth
    function of the means."""

    values: Floats
    errors: Floats


def estimate_means(
    sample: Sample,
    sizes: Floats,
    found: Floats,
    noise: Floats,
    guessed: Floats,
    guessed_means: Means,
) -> Means:
    """The regression estimator: what the guesses miss in the sample is added to their known mean.

    `noise` has the variance of the error in each value `found`. It is all that is uncertain about
    a cluster that was taken whole; elsewhere it shows among the differences between rows.
    """
    k, codes = len(sizes), sample.codes
    counts = np.bincount(codes, minlength=k)
    # A deviation from the sample's own mean falls short of the true one by this much.
    groups_met = np.minimum(counts, N_GROUPS)
    widening = np.sqrt(groups_met / np.maximum(groups_met - 1, 1))
    influence = (sample.shares * sizes[codes]) ** 2 * ~sample.whole[codes]

    def means(quantity: Floats) -> Floats:
        return np.bincount(codes, sample.shares * quantity, k).astype(np.float64)

    values, errors = np.empty((len(found), k)), np.empty((N_GROUPS, len(found), k))
    for place, (y, z, true_z) in enumerate(zip(found, guessed, guessed_means.values, strict=True)):
        dy, dz = y - means(y)[codes], z - means(z)[codes]
        spread = influence @ (dz * dz)
        slope = influence @ (dy * dz) / spread if spread > 1e-20 * (influence @ (z * z)) else 0.0
        values[place] = means(y) + slope * (true_z - means(z)) * ~sample.whole
        residuals = np.where(sample.whole[codes], noise[place], (dy - slope * dz) * widening[codes])
        by_group = np.bincount(sample.groups * k + codes, residuals * sample.shares, N_GROUPS * k)
        errors[:, place] = by_group.reshape(N_GROUPS, k)
        errors[:, place] += slope * guessed_means.errors[:, place] * ~sample.whole
    return Means(values, errors)


def half_width(errors: Floats, groups: Floats | int = N_GROUPS) -> Floats:
    """Of the 95% interval, from the errors of each group along the first axis."""
    width: Floats = t_quantile(np.maximum(groups - 1, 1)) * np.sqrt(np.square(errors).sum(axis=0))
    return width
