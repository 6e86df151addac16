"""How sure the rules are, and which other levels they offer."""

import itertools
import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg
from clustergauge.selection import ties

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

X, TRUTH = make_blobs(200, centers=15 * np.eye(4), random_state=0)
CLOUD = np.random.default_rng(0).uniform(size=(200, 3))
KS = range(2, 11)


def by_kmeans(rows, k, seed=0):
    return KMeans(k, n_init=1, random_state=seed).fit_predict(rows)


def texts_on(topics):
    words = np.random.default_rng(0).integers(0, 30, (len(topics), 25))
    return [" ".join(f"t{t}w{w}" for w in row) for t, row in zip(topics, words, strict=True)]


@pytest.mark.parametrize("algorithm", ["kmeans", "ward", "gmm", "kmedoids", "average"])
def test_distinct_clusters_are_clear_and_a_cloud_is_weak(algorithm):
    distinct = cg.choose_k(X, algorithm=algorithm, k=KS)
    assert (distinct.k, distinct.confidence) == (4, "clear")
    assert cg.choose_k(CLOUD, algorithm=algorithm, k=KS).confidence == "weak"


def test_distinct_topics_are_clear_and_one_topic_is_weak():
    distinct = cg.choose_k(texts_on(TRUTH), k=KS)
    assert (distinct.k, distinct.confidence) == (4, "clear")
    assert cg.choose_k(texts_on(0 * TRUTH), k=KS).confidence == "weak"


def test_the_end_of_the_range_is_not_clear():
    result = cg.choose_k(X, algorithm="ward", k=range(2, 5))
    assert (result.k, result.confidence) == (4, "likely")


def test_nested_clusters_are_offered_at_both_levels():
    centres = [(x + dx, y) for x, y in [(0, 0), (60, 0), (30, 50)] for dx in (0, 12)]
    rows, fine = make_blobs(300, centers=centres, random_state=0)
    result = cg.choose_k(rows, algorithm="ward", k=range(2, 13))
    labels = {level.k: level.labels for level in result.levels}
    assert adjusted_rand_score(fine, labels[6]) == adjusted_rand_score(fine // 2, labels[3]) == 1


def test_levels_differ_and_give_their_own_scores():
    levels = cg.choose_k(CLOUD, algorithm="kmeans", k=range(2, 16), n_trials=2).levels
    assert 1 < len(levels) <= 3
    for one, other in itertools.combinations(levels, 2):
        assert adjusted_rand_score(one.labels, other.labels) < 0.8
    for level in levels:
        own = f"silhouette {silhouette_score(CLOUD, level.labels):.3f}"
        assert own in level.reason or "gain ratio" in level.reason


@pytest.mark.parametrize("noise", [None, "singletons"])
def test_ties_are_those_of_compare(noise):
    verdicts = []
    pairs = [(2, 2), (3, 4), (4, 5), (6, 8), (2, 8), (3, 7), (3, 9), (2, 12), (3, 6), (2, 6)]
    for seed, (k, other_k) in enumerate(pairs):
        labelings = {"a": by_kmeans(CLOUD, k, seed), "b": by_kmeans(CLOUD, other_k, seed + 10)}
        labelings["a"][:seed] = -1
        compared = cg.compare(CLOUD, labelings, measures="silhouette", noise=noise)
        verdicts.append(compared.difference("a", "b").too_close_to_call)
        result = cg.choose_k(CLOUD, labelings=labelings, noise=noise)
        assert ("a tie" in result.reason) == verdicts[-1]
        if verdicts[-1]:
            assert {level.algorithm for level in result.levels} == {"a", "b"}
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize("kind", ["table", "sampled", "documents", "graph"])
def test_a_tie_between_good_labellings_is_not_clear(kind, monkeypatch):
    data, options = X, {}
    if kind == "sampled":
        monkeypatch.setattr(ties, "_MOST_ROWS", 100)
    elif kind == "documents":
        data = texts_on(TRUTH)
    elif kind == "graph":
        data, options = np.exp(-squareform(pdist(X)) / 20), {"similarity": "graph"}
    labelings = {"a": np.maximum(TRUTH, 1), "b": np.minimum(TRUTH, 2)}
    result = cg.choose_k(data, labelings=labelings, **options)
    assert "a tie with" in result.reason
    assert result.confidence != "clear"
    assert len(result.levels) == 2
    beaten = cg.choose_k(data, labelings=labelings | {"truth": TRUTH}, **options)
    assert beaten.algorithm == "truth"
    assert "a tie" not in beaten.reason
    assert beaten.confidence != "weak"


def test_a_labelling_does_not_tie_with_its_own_copy():
    result = cg.choose_k(X, labelings={"a": TRUTH, "b": 3 - TRUTH, "c": TRUTH // 2})
    assert (result.confidence, len(result.levels)) == ("clear", 1)


def test_one_class_comes_with_the_best_split():
    rows = np.random.default_rng(0).normal(size=(300, 2))
    result = cg.choose_k(rows, algorithm="latent_class", k=range(1, 6))
    assert result.k == 1
    assert result.levels[1].k > 1


@pytest.mark.parametrize("algorithm", ["kmeans", "gmm", "average", "kmedoids"])
def test_very_few_rows_give_few_clusters(algorithm):
    rows = np.random.default_rng(0).integers(1, 3, (10, 6))[[*range(10), *range(6)]]
    result = cg.choose_k(rows, algorithm=algorithm)
    assert result.confidence == "weak"
    assert max(level.k for level in result.levels) <= 4


def test_small_clusters_that_are_plain_to_see_are_kept():
    rows, _ = make_blobs(24, centers=30 * np.eye(8), random_state=0)
    assert cg.choose_k(rows, algorithm="ward", k=range(2, 15)).k == 8


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "kmeans", "k": [4], "stability": True, "n_resamples": 2, "gap": True},
        {"algorithm": "gmm", "k": [4]},
        {"labelings": [TRUTH]},
    ],
)
def test_one_candidate_draws_no_advice_about_the_range(options):
    result = cg.choose_k(X, **options)
    assert result.confidence == "likely"
    assert "of the range" not in json.dumps(result.to_dict())


def test_a_mixture_with_no_use_for_more_clusters_draws_no_advice():
    rows, _ = make_blobs(90, centers=10 * np.eye(3), random_state=0)
    result = cg.choose_k(rows, algorithm="latent_class", k=range(2, 6))
    assert result.k == 3
    assert not any("larger k" in note for note in result.notes)
