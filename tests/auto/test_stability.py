"""Stability and prediction strength."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_moons

import clustergauge as cg

X, TRUTH = make_blobs([60, 50, 40], centers=[(0, 0), (12, 1), (1, 12)], random_state=0)


def test_against_the_definitions():
    calls = []

    def recorded(rows, k):
        calls.append((rows, KMeans(k, n_init=1, random_state=0).fit_predict(rows)))
        return calls[-1][1]

    choice = cg.choose_k(X, algorithm=recorded, k=[5], stability=True, n_resamples=3)
    halves = calls[1:]
    assert [len(rows) for rows, _ in halves] == [75] * 6

    overlaps = []
    for rows, labels in halves:
        own = choice.labels[cdist(rows, X).argmin(axis=1)]
        pairs = [[(own == a, labels == b) for b in range(5)] for a in range(5)]
        overlaps.append([max((a & b).sum() / (a | b).sum() for a, b in row) for row in pairs])
    assert choice.clusters["stability"] == pytest.approx(np.mean(overlaps, axis=0))

    strengths = []
    for at, (rows, labels) in enumerate(halves):
        other_rows, other_labels = halves[at ^ 1]
        guesses = other_labels[cdist(rows, other_rows).argmin(axis=1)]
        clusters = (itertools.combinations(guesses[labels == c], 2) for c in range(5))
        strengths.append(min(np.mean([a == b for a, b in pairs] or 1) for pairs in clusters))
    assert choice.rules["prediction_strength"].scores[5] == pytest.approx(np.mean(strengths))


@pytest.mark.parametrize("algorithm", ["auto", "ward"])
def test_both_rules_find_clear_clusters(algorithm):
    choice = cg.choose_k(X + 1e9, algorithm=algorithm, k=6, stability=True, n_resamples=4)
    assert choice.rules["prediction_strength"].k == 3
    assert choice.rules["prediction_strength"].scores[1] == 1
    assert choice.rules["stability"].scores[3] == 1 > choice.rules["stability"].scores[5]
    assert choice.clusters["stability"].tolist() == [1, 1, 1]


def test_the_parts_of_a_split_cluster_are_the_unstable_ones():
    choice = cg.choose_k(X, algorithm="ward", k=[4], stability=True)
    whole = np.isin(choice.clusters["size"], np.bincount(TRUTH))
    assert choice.clusters["stability"][whole].min() > choice.clusters["stability"][~whole].max()


def test_a_hierarchy_is_refitted_as_itself():
    rows, _ = make_moons(400, noise=0.05, random_state=0)
    choice = cg.choose_k(rows, k=4, stability=True, n_resamples=3)
    assert choice.algorithm == "hdbscan"
    assert choice.clusters["stability"].min() > 0.9


def test_distances_and_documents(examples):
    linkage = AgglomerativeClustering(metric="precomputed", linkage="complete")
    options = {"k": 6, "stability": True, "n_resamples": 3}
    choice = cg.choose_k(cdist(X, X), algorithm=linkage, metric="precomputed", **options)
    assert choice.rules["prediction_strength"].k == 3
    articles = cg.choose_k(examples / "articles.mat", **options)
    assert articles.rules["prediction_strength"].k == articles.k == 4


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (X, {"labelings": [TRUTH]}, "stability"),
        (X, {"n_resamples": 1}, "from 2"),
        (X[:6], {"k": [2]}, "8 rows or more"),
    ],
)
def test_bad_input(rows, options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.choose_k(rows, stability=True, **options)
