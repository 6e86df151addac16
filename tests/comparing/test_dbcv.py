"""DBCV against a slow textbook version, on hard input, and the remarks that come with it."""

import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from scipy.special import logsumexp
from sklearn.datasets import make_blobs, make_circles, make_moons

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("ignore:Column .* of the variance")

BASE, HALVES = np.array([0.0, 1, 2, 10, 11, 13]), [0, 0, 0, 1, 1, 1]


def textbook_cluster(rows, metric):
    """Kruskal's method over all pairs; a tie goes to the pair with the densest ends."""
    count, d = rows.shape
    distances = cdist(rows, rows, metric)
    logs = [-d * np.log(np.delete(line, i)) for i, line in enumerate(distances)]
    cores = np.exp(-(logsumexp(logs, axis=1) - np.log(count - 1)) / d)
    edges = sorted(
        (max(distances[i, j], cores[i], cores[j]), *sorted([cores[i], cores[j]]), i, j)
        for i, j in itertools.combinations(range(count), 2)
    )
    owners, tree = np.arange(count), []
    for reach, _, _, i, j in edges:
        if owners[i] != owners[j]:
            owners[owners == owners[j]] = owners[i]
            tree.append((reach, i, j))
    interior = np.bincount([end for _, *ends in tree for end in ends]) > 1
    inner = [reach for reach, i, j in tree if interior[i] and interior[j]]
    interior |= not interior.any()
    return rows[interior], cores[interior], max(inner or [edge[0] for edge in tree])


def textbook(X, labels, metric="euclidean"):
    clusters = {c: textbook_cluster(X[labels == c], metric) for c in set(labels) - {-1}}
    total = 0
    for c, (rows, cores, sparseness) in clusters.items():
        separation = min(
            np.maximum(cdist(rows, others, metric), np.maximum.outer(cores, theirs)).min()
            for other, (others, theirs, _) in clusters.items()
            if other != c
        )
        total += np.sum(labels == c) * (separation - sparseness) / max(separation, sparseness)
    return total / len(X)


@pytest.mark.parametrize(
    ("n", "d", "k", "metric"),
    [
        (700, 2, 2, "euclidean"),
        (300, 1, 3, "euclidean"),
        (300, 12, 40, "euclidean"),
        (150, 3, 4, "sqeuclidean"),
        (150, 5, 4, "cityblock"),
        (150, 5, 4, "cosine"),
        (150, 5, 4, "chebyshev"),
    ],
)
def test_against_the_textbook(n, d, k, metric):
    X, labels = make_blobs(n, d, centers=k, cluster_std=2, random_state=n + d)
    labels[::17] = -1
    assert cg.dbcv(X, labels, metric=metric) == pytest.approx(textbook(X, labels, metric), abs=1e-9)


def test_powers_that_would_overflow():
    X, labels = make_blobs(60, 900, centers=3, cluster_std=3, random_state=0)
    expected = textbook(X, labels)
    for factor in (1, 1e-9, 1e9):
        assert cg.dbcv(X * factor, labels) == pytest.approx(expected, abs=1e-9)


def test_by_hand():
    # Cores are harmonic means of distances: 4/3, 1, 4/3 and 3/2, 4/3, 12/5. Each tree is a star,
    # so its longest edge counts, and the two hubs, 1 and 11, are 10 apart.
    assert cg.dbcv(BASE, HALVES) == pytest.approx(((1 - 4 / 30) + (1 - 12 / 50)) / 2)


@pytest.mark.parametrize(
    "X",
    [
        BASE + 1.7e9,
        BASE * 2.0**600,
        (BASE / 8 + 1e4).astype(np.float32),
        np.column_stack([BASE, np.full(6, 1e9)]),
        sparse.csr_array(BASE[:, None]),
    ],
)
def test_hard_forms_of_the_same_data(X):
    assert cg.dbcv(X, HALVES) == pytest.approx(cg.dbcv(BASE, HALVES))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "hamming"])
@pytest.mark.parametrize("d", [2, 3, 12])
def test_row_order_with_ties_and_duplicates(metric, d):
    rng = np.random.default_rng(d)
    labels = rng.integers(3, size=240)
    X = (1 + rng.integers(2 + 10 // d, size=(240, d)) + 3 * np.eye(3, d)[labels]) / 10
    orders = [rng.permutation(240) for _ in range(5)]
    values = [cg.dbcv(X[o], (7 * labels[o] + i) % 3, metric=metric) for i, o in enumerate(orders)]
    assert values == pytest.approx([values[0]] * 5, abs=1e-12)


def test_copies_of_rows_change_only_a_clusters_share():
    X, labels = make_moons(200, noise=0.05, random_state=0)
    once = cg.dbcv(X, labels)
    assert cg.dbcv(np.vstack([X, X]), np.tile(labels, 2)) == pytest.approx(once)
    assert cg.dbcv(X, labels, sample_weight=np.full(200, 2.5)) == pytest.approx(once)
    assert cg.dbcv([0, 0, 0, 5, 5, 5], HALVES) == 1


def test_noise_and_lone_rows_count_as_zero_but_unlabelled_rows_do_not_count():
    base, X = cg.dbcv(BASE, HALVES), [*BASE, -20, 30]
    assert cg.dbcv(X, [*HALVES, -1, -1]) == pytest.approx(base * 6 / 8)
    assert cg.dbcv(X, [*HALVES, 2, 3]) == pytest.approx(base * 6 / 8)
    assert cg.dbcv(X, [*HALVES, None, None], missing="drop") == pytest.approx(base)


@pytest.mark.parametrize(
    ("X", "labels", "metric", "reason"),
    [
        (np.ones(6), HALVES, None, "equal"),
        (BASE, [0, 0, 0, 0, 0, 1], None, "more than one row"),
        (pdist(BASE[:, None]), HALVES, "precomputed", "dimensions"),
    ],
)
def test_undefined(X, labels, metric, reason):
    with pytest.warns(cg.UndefinedMeasureWarning, match=reason):
        assert np.isnan(cg.dbcv(X, labels, metric=metric))


@pytest.mark.parametrize("seed", range(4))
def test_plainly_good_clusterings_score_well_and_cuts_through_them_badly(seed):
    blobs = make_blobs(1500, centers=[[0, 0], [10, 0], [0, 10]], random_state=seed)
    moons = make_moons(600, noise=0.05, random_state=seed)
    rings = make_circles(600, noise=0.04, factor=0.4, random_state=seed)
    assert cg.dbcv(*blobs) > 0.7
    for X, labels in (moons, rings):
        assert cg.dbcv(X, labels) > 0.5
        assert cg.dbcv(X, X[:, 0] > X[:, 0].mean()) < 0


def disagreements(X, labels, **options):
    return [note for note in cg.evaluate(X, labels, **options).notes if "disagree" in note]


def test_the_remark_when_both_were_computed():
    both = {"measures": ["silhouette", "dbcv"]}
    X, labels = make_circles(500, noise=0.04, factor=0.4, random_state=0)
    assert "not round" in disagreements(X, labels, **both)[0]
    assert "no gap" in disagreements(X, X[:, 0] > 0, **both)[0]
    for d, spread in ((2, 0.3), (200, 6)):
        assert not disagreements(*make_blobs(300, d, cluster_std=spread, random_state=1), **both)


@pytest.mark.parametrize("n", [300, 9000])
def test_the_default_panel_warns_of_rings_and_moons_but_not_of_poor_labels(n):
    X, labels = make_circles(n, noise=0.04, factor=0.4, random_state=0)
    assert "dbcv" in disagreements(X, labels)[0]
    assert disagreements(*make_moons(n, noise=0.05, random_state=0))
    assert not disagreements(X, np.random.default_rng(0).permutation(labels))
    assert not disagreements(*make_blobs(n, cluster_std=4, random_state=0))
