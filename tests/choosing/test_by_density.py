"""The families that follow density, asked for by name."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from benchmarks.planted_topics import as_texts, planted_counts

pytestmark = pytest.mark.parametrize("algorithm", ["hdbscan", "single", "graph", "leiden"])

MOONS = make_moons(400, noise=0.05, random_state=0)
RINGS = make_circles(400, noise=0.04, factor=0.4, random_state=0)


@pytest.mark.parametrize(("rows", "truth"), [MOONS, RINGS], ids=["moons", "rings"])
def test_shapes_that_the_silhouette_would_cut(algorithm, rows, truth):
    choice = cg.choose_k(rows, algorithm=algorithm)
    assert (choice.k, choice.algorithm, choice.settings["algorithm"]) == (2, algorithm, algorithm)
    assert adjusted_rand_score(truth, choice.labels) == 1
    assert {candidate.algorithm for candidate in choice.candidates} == {algorithm}
    assert f"k = 2, by {algorithm}" in choice.to_html()


def test_clusters_too_small_to_show_a_valley(algorithm):
    rows, truth = make_blobs(36, centers=[(0, 0), (9, 1), (4, 9)], cluster_std=0.5, random_state=0)
    assert adjusted_rand_score(truth, cg.choose_k(rows, algorithm=algorithm).labels) == 1


def test_unclustered_data_has_one_cluster(algorithm):
    choice = cg.choose_k(np.random.default_rng(0).normal(size=(300, 2)), algorithm=algorithm)
    assert (choice.k, choice.tendency.clustered) == (1, False)


def test_many_rows_are_searched_on_a_sample(algorithm):
    rows, truth = make_moons(12_000, noise=0.04, random_state=0)
    choice = cg.choose_k(rows, algorithm=algorithm, k=4)
    assert adjusted_rand_score(truth, choice.labels) == 1
    assert any("sample of 5,000 rows. Then all 12,000" in note for note in choice.notes)


def test_stability_and_gap(algorithm):
    extras = {"stability": True, "n_resamples": 2, "gap": True, "n_references": 2}
    choice = cg.choose_k(MOONS[0], algorithm=algorithm, k=4, **extras)
    assert choice.clusters["stability"].min() > 0.75
    assert 2 in choice.rules["gap"].scores


def test_texts(algorithm):
    counts, truth = planted_counts("blocks", 3, seed=100)
    choice = cg.choose_k(as_texts(counts), algorithm=algorithm, k=6)
    assert adjusted_rand_score(truth, choice.labels) > 0.9


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
def test_few_rows(algorithm):
    assert cg.choose_k(np.ones((30, 2)), algorithm=algorithm).k == 1
    assert cg.choose_k([[1.0, 2.0]], algorithm=algorithm).k == 1
    two = np.r_[0:7, 50:57].astype(float)[:, None] ** 1.1
    assert cg.choose_k(two, algorithm=algorithm).k == 2


def test_what_it_cannot_do_is_said(algorithm):
    rows = MOONS[0][:100]
    with pytest.raises(cg.InputError, match="a clustering for every k"):
        cg.choose_k(rows, algorithm=algorithm, compat="senseclusters")
    noted = cg.choose_k(MOONS[0], algorithm=algorithm, metric="manhattan", k=4).notes
    assert any("used Euclidean distances" in note for note in noted)


def test_a_matrix_of_distances_or_similarities(algorithm):
    rows, truth = make_blobs(90, centers=[(0, 0), (9, 1), (4, 9)], cluster_std=0.6, random_state=0)
    distances = cdist(rows, rows)
    by_distance = cg.choose_k(distances, algorithm=algorithm, metric="precomputed", stability=True)
    by_similarity = cg.choose_k(np.exp(-distances / 3), algorithm=algorithm, similarity="graph")
    assert adjusted_rand_score(truth, by_distance.labels) == 1
    assert adjusted_rand_score(truth, by_similarity.labels) == 1


def test_the_command(algorithm, cli):
    data = Path(__file__).with_name("three_small_clusters.csv")
    found = cli("choose-k", data, "--algorithm", algorithm, "--json").json
    assert (found["k"], found["algorithm"], found["sizes"]) == (3, algorithm, [12, 12, 12])
