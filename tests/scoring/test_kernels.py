"""Every pass against the textbook, on sizes that reach each tile's and block's ragged edges."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import metrics

import clustergauge as cg
from clustergauge.data import rows as points
from clustergauge.tallies import blocks, pairs, pruned_sums, pruning, small_clusters
from clustergauge.tallies.contingency import expected_mutual_information
from clustergauge.tallies.distances import MANHATTAN, ROOT, SQUARED
from clustergauge.tallies.distances import metric as metric_module
from clustergauge.tallies.distances.metric import coordinate_matrix
from clustergauge.tallies.matching import match_by_augmenting
from tests.scoring import textbook
from tests.scoring.textbook import clustered

SEEDS = st.integers(0, 2**32 - 1)
SCIPY_NAMES = {"manhattan": "cityblock"}

pytestmark = pytest.mark.filterwarnings(
    "ignore::clustergauge.ClusterGaugeWarning", "ignore::RuntimeWarning:tests.scoring.textbook"
)


def assert_matches(result, expected):
    found = {name: result[name] for name in expected}
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-12)


@pytest.fixture(scope="module", autouse=True)
def small_blocks():
    """Makes a few dozen rows span several blocks and pieces, as thousands normally do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_FEWEST_BLOCK_ROWS", 20)
        patch.setattr(blocks, "_WANTED_BLOCKS", 3)
        patch.setattr(blocks, "_MOST_RUNS_IN_BLOCK", 7)
        patch.setattr(points, "_VALUES_PER_PIECE", 200)
        patch.setattr(pruned_sums, "_OVERHEAD", 0)
        patch.setattr(pruned_sums, "_OWN_BLOCK_ROWS", 30)
        patch.setattr(pruned_sums, "_ROWS_PER_TASK", 100)
        patch.setattr(pruned_sums, "_MOST_WITHOUT_OWN_TASK", 45)
        patch.setattr(pruned_sums, "_FEWEST_FOR_TILES", 12)
        patch.setattr(pruned_sums, "_LEAST_WORK_FOR_TILES", 20_000)
        patch.setattr(pruning, "_FEWEST_TILE_ROWS", 40)
        patch.setattr(metric_module, "_MOST_SMALL_ROWS", 0)  # or NumPy would do it all
        patch.setattr(metric_module, "_MOST_BLOCK_ROWS", 128)
        yield


@given(SEEDS, st.integers(1, 70), st.integers(1, 70), st.sampled_from([1, 3, 9, 40, 130]))
def test_tiles_keep_close_pairs_exact_beside_far_ones(seed, height, width, d):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 1e6, (3, d)) * (rng.random((3, d)) < 0.7)
    rows = centres[rng.integers(3, size=height + width)]
    rows += rng.normal(size=rows.shape) * (rng.random((len(rows), 1)) < 0.8) * (rows != 0)
    for form, name in ((SQUARED, "sqeuclidean"), (ROOT, "euclidean"), (MANHATTAN, "cityblock")):
        expected = cdist(rows[:height], rows[height:], name)
        for stored in (rows, sparse.csr_array(rows)):
            found = coordinate_matrix(stored[:height], stored[height:], form)
            np.testing.assert_allclose(found, expected, rtol=1e-10, atol=0)


@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "cosine", "manhattan", "canberra", "seuclidean"]
)
@settings(max_examples=8)
@given(SEEDS, st.integers(20, 80), st.sampled_from([2, 12, 100]), st.integers(2, 12))
def test_distance_measures(metric, seed, n, d, k):
    X, labels = clustered(seed, n, d, k)
    distances = squareform(pdist(X, SCIPY_NAMES.get(metric, metric)))
    expected = textbook.distance_measures(distances, labels, np.median(squareform(distances)))
    forms = [(X, metric), (distances, "precomputed"), (squareform(distances), "precomputed")]
    forms += [(sparse.csr_array(X), metric)] * (metric != "seuclidean")
    for data, name in forms:
        assert_matches(cg.evaluate(data, labels, metric=name, measures=list(expected)), expected)
        # Alone, these take the shortcuts that a whole panel cannot.
        for alone in ("silhouette", "beta_cv", "dunn"):
            found = getattr(cg, alone)(data, labels, metric=name)
            assert found == pytest.approx(expected[alone], rel=1e-9, abs=1e-12)


@given(SEEDS, st.integers(20, 120), st.sampled_from([1, 5, 30]), st.integers(2, 15))
def test_centroid_measures(seed, n, d, k):
    X, labels = clustered(seed, n, d, k)
    X[:, 1:][np.abs(X[:, 1:]) < 2] = 0
    expected = textbook.centroid_measures(X, labels)
    for data in (X, np.asfortranarray(X), sparse.csr_array(X)):
        assert_matches(cg.evaluate(data, labels, measures=list(expected)), expected)


@settings(max_examples=25)
@given(SEEDS, st.sampled_from([1, 2, 10, 25, 110]), st.integers(8, 14), st.floats(0.05, 1.5))
def test_pruning_never_loses_the_nearest_cluster(seed, d, k, spread):
    X, labels = clustered(seed, 500, d, k, spread)
    values, neighbours = textbook.silhouettes(cdist(X, X), labels)
    found = cg.evaluate(X, labels, measures=["silhouette"]).points
    np.testing.assert_allclose(found["silhouette"], values, rtol=1e-9, atol=1e-12)
    assert found["nearest_cluster"].tolist() == neighbours.tolist()


@pytest.mark.parametrize("d", [2, 16, 200])
def test_pruning_skips_most_pairs_of_clear_clusters(d, monkeypatch):
    rng = np.random.default_rng(d)
    labels = rng.integers(12, size=900)
    X = rng.uniform(-20, 20, (12, d))[labels] + rng.normal(size=(900, d))
    monkeypatch.setattr("clustergauge.tallies.internal.pass_over_pairs", None)
    assert cg.silhouette(X + 1e3, labels) == pytest.approx(metrics.silhouette_score(X, labels))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "canberra", "precomputed"])
@settings(max_examples=10)
@given(SEEDS, st.sampled_from([2, 12, 100]), st.integers(2, 100), st.booleans())
def test_many_small_clusters_are_settled_within_their_blocks(metric, seed, d, k, is_weighted):
    X, labels = clustered(seed, 130, d, k)
    weights = np.random.default_rng(seed).integers(1, 2 + 2 * is_weighted, 130)
    distances = squareform(
        pdist(X, SCIPY_NAMES.get(metric, metric.replace("precomputed", "euclid")))
    )
    rows = np.repeat(np.arange(130), weights)
    expected = textbook.distance_measures(distances[np.ix_(rows, rows)], labels[rows], 1.0)
    expected = {name: expected[name] for name in ("silhouette", "beta_cv", "dunn")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(small_clusters, "_FEWEST_ROWS", 0)
        patch.setattr(small_clusters, "_LARGEST_MEAN_SIZE", 130)
        patch.setattr("clustergauge.tallies.internal.pass_over_pairs", None)
        data = distances if metric == "precomputed" else X
        found = cg.evaluate(
            data, labels, metric=metric, measures=list(expected), sample_weight=weights
        )
    assert_matches(found, expected)
    if not is_weighted:
        neighbours = textbook.silhouettes(distances, labels)[1]
        assert found.points["nearest_cluster"].tolist() == neighbours.tolist()


@pytest.mark.parametrize("running_sums", [0, 600, 10**6])
@settings(max_examples=8)
@given(SEEDS)
def test_labelings_share_a_pass_whatever_their_noise(running_sums, seed):
    X, first = clustered(seed, 90, 3, 4)
    rng = np.random.default_rng(seed)
    labelings = {0: first, **{k: rng.integers(-1, k, size=90) for k in (2, 3, 9, 30)}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "MOST_RUNNING_SUMS", running_sums)
        result = cg.compare(X, labelings, measures=["silhouette", "dunn", "beta_cv"])
    for name, labels in labelings.items():
        kept = X[labels >= 0]
        expected = textbook.distance_measures(cdist(kept, kept), labels[labels >= 0], 1.0)
        assert_matches(result[name], {key: expected[key] for key in result[name].measures})


@given(SEEDS, st.integers(2, 400), st.integers(1, 6), st.integers(1, 6))
def test_external_measures(seed, n, r, q):
    rng = np.random.default_rng(seed)
    truth = rng.choice(q, n, p=rng.dirichlet(np.ones(q)))
    labels = np.where(rng.random(n) < 0.4, truth % r, rng.integers(r, size=n))
    table = metrics.cluster.contingency_matrix(labels, truth)
    (tn, fp), (fn, tp) = metrics.pair_confusion_matrix(truth, labels) // 2
    expected = {
        "maximum_matching": textbook.best_pairing_total(table) / n,
        "purity": table.max(axis=1).sum() / n,
        "adjusted_rand": metrics.adjusted_rand_score(truth, labels),
        "mutual_information": metrics.mutual_info_score(truth, labels),
        "homogeneity": metrics.homogeneity_score(truth, labels),
        "completeness": metrics.completeness_score(truth, labels),
        "adjusted_mutual_information": metrics.adjusted_mutual_info_score(truth, labels),
        **{"pair_tp": tp, "pair_fp": fp, "pair_fn": fn, "pair_tn": tn},
    }
    if fp == fn == 0:  # identical partitions, to which older scikit-learn can give 0
        expected["adjusted_mutual_information"] = 1
    found = cg.evaluate(None, labels, truth=truth, measures="all")
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-11)


@given(SEEDS, st.integers(2, 500))
def test_expected_information(seed, n):
    rng = np.random.default_rng(seed)
    sides = [np.unique(rng.geometric(p, n), return_counts=True)[1] for p in rng.uniform(0.3, 1, 2)]
    expected = textbook.expected_mutual_information(*(side.tolist() for side in sides))
    found = expected_mutual_information(*(side.astype(float) for side in sides))
    assert found == pytest.approx(expected, rel=1e-10, abs=1e-14)


def test_expected_information_of_cells_past_the_table_of_logs():
    rng = np.random.default_rng(0)
    truth, labels = rng.integers(2, size=(2, 100_000))
    expected = metrics.adjusted_mutual_info_score(truth, labels)
    assert cg.adjusted_mutual_information(truth, labels) == pytest.approx(expected, abs=1e-12)


@given(SEEDS, st.integers(1, 40), st.integers(1, 40), st.floats(0.05, 1), st.booleans())
def test_sparse_matching_is_optimal(seed, r, q, density, with_ties):
    rng = np.random.default_rng(seed)
    table = rng.integers(1, 4, (r, q)) if with_ties else rng.random((r, q))
    table = table * (rng.random((r, q)) < density) * 1.0
    partners = match_by_augmenting(*table.nonzero(), table[table > 0], (r, q))
    matched = np.flatnonzero(partners < q)
    assert len(set(partners)) == r
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert table[matched, partners[matched]].sum() == pytest.approx(best)


def test_thousands_of_clusters_are_matched_without_a_dense_table():
    rng = np.random.default_rng(0)
    truth = rng.integers(1100, size=6000)
    labels = np.where(rng.random(6000) < 0.3, truth, rng.integers(1200, size=6000))
    table = metrics.cluster.contingency_matrix(labels, truth)
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert cg.maximum_matching(truth, labels) == best / 6000
