import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from clustergauge.errors import InputError
from clustergauge.models import references, ward
from clustergauge.models.gmm import gmm
from clustergauge.runtime.threads import Runner


@pytest.mark.parametrize("shape", [(2, 1), (40, 1), (300, 2), (120, 30)])
def test_ward_matches_scipy(shape, monkeypatch):
    monkeypatch.setattr(ward, "_WORK_PER_CALL", 5000)
    rows = np.random.default_rng(0).normal(size=shape)
    tree = linkage(rows, "ward")
    for k, fit in ward.ward(rows + 1e6, range(1, min(len(rows), 25))).items():
        assert adjusted_rand_score(fit.labels, fcluster(tree, k, "maxclust")) == 1


def test_ward_gives_exactly_k_clusters_among_ties():
    grid = np.array([(x, y) for x in range(9) for y in range(9)] * 2) / 10
    fits = ward.ward(grid, range(1, 100))
    assert all(len(set(fit.labels)) == k for k, fit in fits.items())


def test_ward_states_its_limit():
    with pytest.raises(InputError, match="up to 100,000 rows"):
        ward.ward(np.zeros((100_001, 1)), [2])


def test_a_mixtures_bic_is_in_the_units_of_the_data():
    rows = make_blobs(300, centers=3, random_state=1)[0] @ [[1000, 500], [0, 800]]
    ours = gmm(rows, [3], n_trials=3, random_state=0, runner=Runner())[3].bic
    assert ours == pytest.approx(GaussianMixture(3, random_state=0).fit(rows).bic(rows), rel=1e-4)


def test_shuffled_words_keep_their_margins_and_lose_their_topics():
    rng = np.random.default_rng(0)
    block = [rng.poisson(0.3, (40, 50)) for _ in range(2)]
    counts = sparse.csr_array(sparse.block_diag(block).toarray().astype(float))
    shuffled = references.shuffled_entries(counts, rng)
    assert (np.diff(shuffled.indptr) == np.diff(counts.indptr)).all()
    assert (np.sort(shuffled.toarray(), axis=0) == np.sort(counts.toarray(), axis=0)).all()
    assert shuffled[:40, 50:].nnz == pytest.approx(counts.nnz / 4, rel=0.15)


def test_reference_boxes_lie_along_the_principal_axes():
    rng = np.random.default_rng(0)
    diagonal = rng.normal(size=(500, 1)) + rng.normal(scale=0.01, size=(500, 2))
    box = next(references.uniform_boxes(diagonal, rng))
    assert np.abs(box[:, 0] - box[:, 1]).max() < 0.1
