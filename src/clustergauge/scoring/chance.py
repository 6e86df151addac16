"""The silhouette that k-means reaches on data like the user's, but without clusters.

With many columns all distances are alike, so even true classes score little, and no fixed scale
can say whether 0.1 is much.
"""

import numpy as np

from clustergauge.data.metrics import Metric
from clustergauge.data.partition import Partition
from clustergauge.data.row_sample import RowSample
from clustergauge.data.rows import Rows
from clustergauge.measures.silhouettes import silhouette
from clustergauge.models.family import View
from clustergauge.models.kmeans import KMeans
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.threads import Runner, one_blas_thread
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.distances.metric import Distance, block_of
from clustergauge.tallies.internal import InternalTallies

_MOST_ROWS_FOR_SHAPE, _MOST_DRAWN = 500, 2000
_FEWEST_ROWS = 20
_MOST_CLUSTERS = 400
_LEAST_VARIANCE = 1e-9
# Single clouds of several shapes stay within these bounds of the reference.
_CLEAR_RATIO, _CLEAR_LEAD = 1.5, 0.015


def chance_silhouette(sample: RowSample, clustered: Partition) -> float | None:
    """For as many clusters as `clustered` has. None with too few rows, or too many clusters."""
    rows = np.flatnonzero(clustered.codes_at(sample.rows) >= 0)
    n = min(int(clustered.group_starts[-1]), _MOST_DRAWN)
    if len(rows) < _FEWEST_ROWS or not 1 < clustered.k <= min(n // 2, _MOST_CLUSTERS):
        return None
    rng, distance = np.random.default_rng(0), Distance.of(sample.points)
    block = block_of(sample.points, np.sort(rng.permutation(rows)[:_MOST_ROWS_FOR_SHAPE]))
    with one_blas_thread():
        distances = distance.matrix(block, block)
        if not 0 < (largest := distances.max()) < np.inf:
            return None
        is_squared = distance.form == SQUARED
        cloud = _one_cloud((distances / largest) ** (1 if is_squared else 2), n, rng)
        found = KMeans(n_trials=1).sweep(View.of(cloud), [clustered.k])[clustered.k].partition
        metric = Metric("sqeuclidean" if is_squared else "euclidean")
        return silhouette(InternalTallies(Rows(cloud, metric), found, Runner()))


def is_beyond(value: float, chance: float) -> bool:
    return value > max(_CLEAR_RATIO * chance, chance + _CLEAR_LEAD)


def _one_cloud(squares: Floats, n: int, rng: np.random.Generator) -> Floats:
    """`n` rows around one centre, from the squared distances between some real ones.

    They are normal along the same principal axes, and then moved to the real rows' distances from
    the centre, rank by rank, since long tails alone raise a silhouette.
    """
    means = squares.mean(axis=0)
    products = (means + means[:, None] - means.mean() - squares) / 2
    variances = np.linalg.eigvalsh(products)
    variances = variances[variances > _LEAST_VARIANCE * variances[-1]]
    cloud = rng.normal(size=(n, len(variances))) * np.sqrt(variances)
    lengths = np.linalg.norm(cloud, axis=1)
    ranks = (lengths.argsort().argsort() + 0.5) / n
    wanted = np.quantile(np.sqrt(np.maximum(products.diagonal(), 0)), ranks)
    return np.asarray(cloud * (wanted / lengths)[:, None])
