"""HDBSCAN's -2 and -3 are noise, and other negative labels are clusters."""

import numpy as np
import pytest
from sklearn import metrics

import clustergauge as cg

X = np.random.default_rng(0).normal(size=(66, 2)) + np.repeat([0, 9, 5], [30, 30, 6])[:, None]
CLUSTERS = [0] * 30 + [1] * 30


@pytest.mark.parametrize("rest", [[-1, -1, -2, -2, -3, -3], [-3] * 6, [-2] * 5 + [-1]])
def test_they_join_the_noise(rest):
    result = cg.evaluate(X, CLUSTERS + rest, measures="silhouette")
    assert result["silhouette"] == pytest.approx(metrics.silhouette_score(X[:60], CLUSTERS))
    assert any("HDBSCAN" in note for note in result.notes)
    kept = cg.evaluate(X, CLUSTERS + rest, measures="silhouette", noise_label=None)
    assert kept["silhouette"] == pytest.approx(metrics.silhouette_score(X, CLUSTERS + rest))
    topics = cg.evaluate_topics(labels=CLUSTERS + rest, texts=["a b"] * 30 + ["c d"] * 36)
    assert topics.per_topic["topic"].tolist() == [0, 1]
    assert any("HDBSCAN" in note for note in topics.notes)


@pytest.mark.parametrize("names", [[-2, -1, 0, 1, 2], [-3, 5, 9], [-4, -2, 0, 1], [-3, -2]])
def test_scales_and_other_numberings_keep_their_groups(names):
    labels = np.resize(names, len(X))
    expected = metrics.silhouette_score(X[labels != -1], labels[labels != -1])
    assert cg.evaluate(X, labels, measures="silhouette")["silhouette"] == pytest.approx(expected)
