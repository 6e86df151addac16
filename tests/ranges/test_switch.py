"""The switch to estimates takes the cheaper way."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score

import clustergauge as cg
from clustergauge.inference import estimates, policy

RNG = np.random.default_rng(0)
X = RNG.normal(size=(6000, 4))


def test_many_clusters_make_the_exact_pass_the_cheaper_way(monkeypatch):
    monkeypatch.setattr(policy, "MOST_EXACT_WORK", 0)
    monkeypatch.setattr(estimates, "_SLIGHT_WORK", 0)
    rows = sparse.random_array((6000, 2000), density=0.01, format="csr", rng=0)
    few, many = (cg.evaluate(rows, np.arange(6000) % k, tolerance=0.05) for k in (2, 90))
    assert few.measures["silhouette"].low < few["silhouette"]
    assert all(score.defined and score.low == score.high for score in many.measures.values())
    assert many["silhouette"] == pytest.approx(silhouette_score(rows, np.arange(6000) % 90))


def test_labellings_that_cut_across_each_other_add_to_the_work(monkeypatch):
    monkeypatch.setattr(policy, "MOST_EXACT_WORK", 5e7)
    labelings = {name: RNG.integers(5, size=len(X)) for name in "abcdef"}
    assert not cg.evaluate(X, labelings["a"]).measures["silhouette"].interval
    assert cg.compare(X, labelings, measures="silhouette")["a"].measures["silhouette"].interval
