"""How similar each cluster's rows are to each other and to the rest, as CLUTO reports it."""

from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.documents.similarities import RowSimilarities

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Profile:
    """A mean similarity: its mean and sample deviation in each cluster, and each row's z-score."""

    means: Floats
    deviations: Floats
    z_scores: Floats


def similarity_profiles(rows: RowSimilarities, counts_self: bool) -> tuple[Profile, Profile]:
    """The internal and the external profile.

    vcluster counts a row's similarity to itself as internal, and scluster does not.
    """
    sizes = rows.totals(1.0)
    own_size = sizes[rows.codes]
    own, peers = (rows.own, own_size) if counts_self else (rows.own - rows.to_self, own_size - 1)
    outside = _mean(rows.overall - rows.own, sizes.sum() - own_size)
    return _profile(rows, _mean(own, peers), sizes), _profile(rows, outside, sizes)


def _mean(totals: Floats, counts: Floats) -> Floats:
    return totals / np.where(counts > 0, counts, np.nan)


def _profile(rows: RowSimilarities, values: Floats, sizes: Floats) -> Profile:
    means = rows.totals(values) / sizes
    gaps = values - means[rows.codes]
    gaps[np.abs(gaps) < _ROUNDING * np.abs(rows.to_self)] = 0
    deviations = np.sqrt(rows.totals(gaps**2) / np.where(sizes > 1, sizes - 1, np.inf))
    return Profile(means, deviations, gaps / np.where(deviations == 0, 1, deviations)[rows.codes])
