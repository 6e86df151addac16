"""Where products are in float32, hard input keeps the digits that the manual promises."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import clustergauge as cg
from clustergauge.tallies import pruned_sums, small_clusters
from clustergauge.tallies.distances import metric
from tests.scoring import textbook
from tests.scoring.textbook import clustered

pytestmark = pytest.mark.filterwarnings(
    "ignore::clustergauge.ClusterGaugeWarning", "ignore::RuntimeWarning:tests.scoring.textbook"
)


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    """Makes a few hundred rows take the bounds and tiles that thousands do."""
    monkeypatch.setattr(pruned_sums, "_OVERHEAD", 0)
    monkeypatch.setattr(pruned_sums, "_MOST_WITHOUT_OWN_TASK", 45)
    monkeypatch.setattr(pruned_sums, "_FEWEST_FOR_TILES", 12)
    monkeypatch.setattr(pruned_sums, "_LEAST_WORK_FOR_TILES", 20_000)
    monkeypatch.setattr(metric, "_MOST_SMALL_ROWS", 0)
    monkeypatch.setattr(metric, "_MOST_BLOCK_ROWS", 128)


HARD_IN_FLOAT32 = {
    "plain": lambda X, labels: X,
    "far from the origin": lambda X, labels: X + 3e4,
    "tight and far apart": lambda X, labels: X * 1e-3 + 300 * np.eye(X.shape[1])[labels % 3],
    "near copies": lambda X, labels: X[np.arange(len(X)) // 4 * 4] + 1e-5 * X,
    "in a plane": lambda X, labels: X[:, :2] @ X[:2],
    "one far row": lambda X, labels: np.vstack([X[:-1], X[-1:] * 1e19]),
    "huge": lambda X, labels: X * 1e22,
    "tiny": lambda X, labels: X * 1e-22,
    "nearly tiny": lambda X, labels: X * 1e-16,
}


@pytest.mark.parametrize("k", [5, 60])
@pytest.mark.parametrize("case", HARD_IN_FLOAT32)
def test_wide_float32_rows_keep_six_digits(case, k, monkeypatch):
    X, labels = clustered(k, 400, 384, k)
    X = HARD_IN_FLOAT32[case](X, labels).astype(np.float32)
    distances = cdist(X, X)
    values, _ = textbook.silhouettes(distances, labels)
    together = labels[:, None] == labels
    within, between = distances[together & ~np.eye(400, dtype=bool)], distances[~together]
    expected = {"beta_cv": within.mean() / between.mean(), "dunn": between.min() / within.max()}
    for fewest_rows in (0, 1000):
        monkeypatch.setattr(small_clusters, "_FEWEST_ROWS", fewest_rows)
        for names in (["silhouette"], ["silhouette", "beta_cv", "dunn"]):
            found = cg.evaluate(X, labels, measures=names)
            np.testing.assert_allclose(found.points["silhouette"], values, rtol=0, atol=1e-6)
            for name in names[1:]:
                assert found[name] == pytest.approx(expected[name], rel=1e-6, abs=0)


@pytest.mark.parametrize("scale", [1e-140, 1e-12, 1e9, 1e140])
def test_bounds_in_float32_cost_float64_rows_no_digits(scale):
    X, labels = clustered(3, 500, 40, 12, 0.3)
    X = X + 1e5 * np.eye(40)[labels % 2]
    X[-1] *= 1e12
    values, _ = textbook.silhouettes(cdist(X, X), labels)
    found = cg.evaluate(X * scale, labels, measures=["silhouette"]).points
    np.testing.assert_allclose(found["silhouette"], values, rtol=0, atol=1e-9)
