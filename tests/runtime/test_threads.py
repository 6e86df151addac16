"""Each kind of pass gives the same bits on one thread and on several."""

import threading
from collections import defaultdict

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin

import clustergauge as cg
from clustergauge.runtime.threads import Runner


def blobs(n, k=3, d=4, spread=10):
    rng = np.random.default_rng(0)
    labels = rng.integers(k, size=n)
    return rng.uniform(1, spread, (k, d))[labels] + rng.normal(size=(n, d)), labels


def scoring(measures, n, *, k=3, spread=10, store=np.asarray, **options):
    def run(n_jobs):
        X, labels = blobs(n, k, spread=spread)
        result = cg.evaluate(store(X), labels, measures=measures, n_jobs=n_jobs, **options)
        assert all(score.defined for score in result.measures.values())
        return result.to_dict()["measures"]

    return run


def counting_cells(n_jobs):
    truth, labels = np.random.default_rng(0).integers(9, size=(2, 600_000))
    weights = np.random.default_rng(1).random(600_000)
    return cg.mutual_information(truth, labels, sample_weight=weights, n_jobs=n_jobs)


def comparing(n_jobs):
    X, labels = blobs(2500)
    labelings = {"a": labels, "b": labels % 2, "c": np.roll(labels, 1)}
    comparison = cg.compare(X, labelings, measures="silhouette", n_jobs=n_jobs)
    return comparison.difference("a", "b", "silhouette").to_dict()


def placing_noise(n_jobs):
    X, labels = blobs(2500)
    labels[::3] = -1

    class Fixed(ClusterMixin, BaseEstimator):
        def fit(self, X):
            self.labels_ = labels
            return self

    return cg.scorer("davies_bouldin", n_jobs=n_jobs)(Fixed().fit(X), X)


# What to run, and the tasks that it must spread over threads.
PASSES = {
    "pairs": (scoring(["silhouette", "dunn", "beta_cv"], 2000), {"block_sums"}),
    "pairs both ways": (scoring("separation_index", 2000), {"block_sums"}),
    "sparse pairs": (scoring("beta_cv", 2000, store=sparse.csr_array), {"block_sums"}),
    "scipy's metrics": (scoring("silhouette", 2000, metric="chebyshev"), {"block_sums"}),
    "affinities": (scoring("modularity_affinity", 2000, sigma=2), {"block_sums"}),
    "pruned": (
        scoring("silhouette", 6000, k=8, spread=60),
        {"_shape", "_candidates_of_item", "_sums"},
    ),
    "pruned, small clusters": (
        scoring("silhouette", 6000, k=600, spread=60),
        {"_candidates_of_item", "sums_to_groups"},
    ),
    "small clusters": (scoring("beta_cv", 2000, k=200), {"_totals_between"}),
    "ordered": (scoring("c_index", 1200), {"_split"}),
    "correlation": (scoring("point_biserial", 2000), {"_pair_sums"}),
    "trees": (scoring("widest_gap", 2000), {"_lightest_edges"}),
    "densities": (scoring("dbcv", 2000), {"_core_distances", "_lightest_edges"}),
    "moments": (
        scoring(["calinski_harabasz", "pbm", "wemmert_gancarski"], 200_000),
        {"_moments_of_piece", "radii_of_piece", "_nearest_of_piece"},
    ),
    "centroids": (scoring("davies_bouldin", 9000, k=1200), {"_separation_from"}),
    "estimates": (
        scoring(["silhouette", "beta_cv"], 140_000, tolerance=0.05),
        {"_draw_from_piece", "_sums_over_piece"},
    ),
    "contingency": (counting_cells, {"_count_cells"}),
    "intervals": (comparing, {"block_sums", "_sum_for_block"}),
    "neighbours": (placing_noise, {"nearest"}),
}


@pytest.fixture
def threads_used(monkeypatch):
    """For each task's name, the most threads that any one of its passes ran on.

    A pass's first task waits for another to start, so the count does not depend on luck.
    """
    most, plain_map = defaultdict(int), Runner.map

    def watched_map(self, task, items, label):
        items, threads, shared = list(items), set(), threading.Event()

        def watched(item):
            threads.add(threading.get_ident())
            if len(threads) > 1 or len(items) == 1 or self.workers == 1:
                shared.set()
            assert shared.wait(60), f"{label}: no second thread took a task"
            return task(item)

        parts = list(plain_map(self, watched, items, label))
        name = getattr(task, "func", task).__name__
        most[name] = max(most[name], len(threads))
        return iter(parts)

    monkeypatch.setattr(Runner, "map", watched_map)
    return most


@pytest.mark.parametrize("kind", PASSES)
def test_several_threads_share_the_pass_and_change_nothing(kind, threads_used):
    run, tasks = PASSES[kind]
    alone = run(n_jobs=1)
    assert set(threads_used.values()) == {1}
    assert run(n_jobs=3) == alone
    assert tasks <= {name for name, count in threads_used.items() if count > 1}
