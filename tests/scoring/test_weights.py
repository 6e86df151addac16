"""Weights: whole ones equal repeated rows, and light ones count in proportion."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import clustergauge as cg

rng = np.random.default_rng(0)
LABELS = rng.integers(3, size=60)
X = rng.normal(size=(60, 3)) + 3 * LABELS[:, None]
TRUTH = np.where(rng.random(60) < 0.8, LABELS, 0)
NOISY = np.where(rng.random(60) < 0.15, -1, LABELS)
TIMES = rng.integers(0, 4, 60)
WHOLE_ROWS = {"adjusted_mutual_information", "c_index", "baker_hubert_gamma", "neighbour_purity"}
PANEL = [
    m.name
    for m in cg.list_measures()
    if m.kind in ("internal", "external") and "cluto" not in m.name
]

pytestmark = pytest.mark.filterwarnings("error")


def values(X, labels, truth=None, measures=PANEL, **options):
    result = cg.evaluate(X, labels, truth=truth, measures=measures, **options)
    return {name: score.value for name, score in result.measures.items()}


def repeated(*columns):
    return (np.repeat(column, TIMES, axis=0) for column in columns)


@pytest.mark.parametrize("weight", [1 / 60, 0.06, 0.5, 1e-20])
def test_equal_light_weights_change_only_the_sums(weight):
    names = [name for name in PANEL if name not in WHOLE_ROWS | {"wss", "bss"}]
    found = values(X, NOISY, TRUTH, names, sample_weight=np.full(60, weight))
    expected = values(X, NOISY, TRUTH, names)
    # A determinant of three columns' sums, a variance of sums, and two sums over the rows.
    powers = {"marriott": 3, "trace_cov_w": 2, "banfield_raftery": 1, "scott_symons": 1}
    expected |= {name: expected[name] * weight**power for name, power in powers.items()}
    assert found == pytest.approx(expected, rel=1e-9)


def test_shares_against_weighted_means_over_other_rows():
    shares = np.random.default_rng(1).dirichlet(np.ones(60))
    distances, others = squareform(pdist(X)), shares * (1 - np.eye(60))
    means = np.array(
        [np.average(distances, axis=1, weights=others * (code == LABELS)) for code in range(3)]
    )
    own = means[LABELS, np.arange(60)]
    means[LABELS, np.arange(60)] = np.inf
    each = (means.min(axis=0) - own) / np.maximum(means.min(axis=0), own)
    pairs = shares[:, None] * others
    together, alike = (column[:, None] == column for column in (LABELS, TRUTH))
    inside, across = (np.average(distances, weights=pairs * side) for side in (together, ~together))

    result = cg.evaluate(X, LABELS, truth=TRUTH, measures="all", sample_weight=shares)
    assert result["silhouette"] == pytest.approx(shares @ each)
    assert result["beta_cv"] == pytest.approx(inside / across)
    assert result["rand"] == pytest.approx(np.average(together == alike, weights=pairs))
    assert all("whole numbers" in result.measures[name].reason for name in WHOLE_ROWS)
    assert "total weight 1 in 3 clusters" in str(result)
    assert not any("alone" in note for note in result.notes)


def test_each_copy_of_a_noise_row_is_a_singleton():
    found = values(X, NOISY, TRUTH, noise="singletons", sample_weight=TIMES)
    expected = values(*repeated(X, NOISY, TRUTH), noise="singletons")
    assert found == pytest.approx(expected, nan_ok=True)
    points = cg.evaluate(X, NOISY, noise="singletons", sample_weight=TIMES).points
    assert points["cluster"].tolist() == np.where(TIMES > 0, NOISY, None).tolist()


def test_singletons_are_not_blamed_on_the_shape_of_clusters():
    result = cg.evaluate(X, NOISY, noise="singletons", measures="silhouette,dbcv")
    assert result["silhouette"] < 0 < result["dbcv"]
    assert not any("not round" in note for note in result.notes)


def test_noise_too_heavy_to_unfold_is_said_to_stay_whole():
    with pytest.warns(cg.ClusterGaugeWarning, match="one cluster of equal rows"):
        cg.purity(TRUTH, NOISY, noise="singletons", sample_weight=np.full(60, 1e9))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_spreads_are_weighted_too(metric):
    options = {"measures": ["silhouette", "widest_gap"], "metric": metric}
    expected = values(*repeated(X, LABELS), **options)
    assert values(X, LABELS, sample_weight=TIMES, **options) == pytest.approx(expected)


def test_ami_under_huge_weights_is_the_nmi():
    found = cg.adjusted_mutual_information(TRUTH, LABELS, sample_weight=np.full(60, 1e18))
    assert found == pytest.approx(cg.nmi_arithmetic(TRUTH, LABELS), rel=1e-12)


@pytest.mark.parametrize(
    ("weights", "message"),
    [(2, "one weight a row"), ([1e200] * 60, "by their mean"), ([1e-200] * 60, "by their mean")],
)
def test_unusable_weights(weights, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate(X, LABELS, sample_weight=weights)
