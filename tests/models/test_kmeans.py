"""k-means, against scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import clustergauge as cg
from clustergauge.models.kmeans import Points, kmeans_plusplus, lloyd

X, _ = make_blobs(600, centers=[(0, 0, 0), (4, 0, 1), (0, 5, 0)], random_state=0)
FORMS = {
    "narrow": X,
    "in several blocks": make_blobs(2500, 12, centers=5, cluster_std=6, random_state=1)[0],
    "single precision": X.astype(np.float32),
    "by columns": np.asfortranarray(X),
    "sparse": sparse.random_array((200, 60), density=0.2, random_state=0, format="csr"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.filterwarnings("ignore:The recommended k")
def test_by_name_it_gives_scikit_learns_labels(form):
    rows = FORMS[form]
    choice = cg.choose_k(rows, algorithm="kmeans", k="2-7", n_trials=4, random_state=3)
    for candidate in choice.candidates:
        peer = KMeans(candidate.k, n_init=4, random_state=3).fit(rows)
        assert candidate.labels.tolist() == peer.labels_.tolist()


def test_lloyd_matches_scikit_learn():
    start = kmeans_plusplus(Points(X), 5, 0, np.random.default_rng(0))
    peer = KMeans(5, init=start, n_init=1, tol=0).fit(X)
    within, centres, _ = lloyd(Points(X), start, 300)
    assert within == pytest.approx(peer.inertia_)
    assert centres == pytest.approx(peer.cluster_centers_)


def test_an_empty_cluster_takes_the_furthest_row_as_in_scikit_learn():
    start = np.vstack([X[:3], np.full(3, 100.0)])
    peer = KMeans(4, init=start, n_init=1).fit(X)
    within, _, codes = lloyd(Points(X), start, 300, 1e-4 * X.var(axis=0).mean())
    assert codes.tolist() == peer.labels_.tolist()
    assert within == pytest.approx(peer.inertia_)
