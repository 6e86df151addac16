"""k = 1, and the Hopkins statistic."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs

import clustergauge as cg
from benchmarks.planted_topics import as_texts

UNCLUSTERED = {
    "correlated": lambda rng: rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 400),
    "square": lambda rng: rng.random((400, 2)),
    "log-normal": lambda rng: rng.lognormal(size=(400, 2)),
    "heavy rows": lambda rng: rng.normal(size=(200, 20)) / np.sqrt(rng.chisquare(3, (200, 1))),
    "ratings": lambda rng: rng.integers(1, 6, (400, 3)),
    "log counts": lambda rng: np.log1p(rng.poisson(6, (400, 2))),
    "copied rows": lambda rng: np.repeat(rng.normal(size=(80, 2)), 5, axis=0),
    "three coins": lambda rng: rng.random((400, 3)) < [0.5, 0.3, 0.1],
    "twenty coins": lambda rng: rng.random((300, 20)) < 0.3,
    "polarised ratings": lambda rng: rng.choice(5, (600, 2), p=[0.4, 0.1, 0.03, 0.12, 0.35]),
    "categories": lambda rng: pd.DataFrame(rng.choice(list("abcd"), (300, 4))).add_prefix("q"),
    "skewed counts": lambda rng: rng.negative_binomial(1, 0.2, (400, 4)),
    "one rating": lambda rng: rng.integers(1, 6, (300, 1)),
    "mostly zeros": lambda rng: 1.5 * rng.poisson(0.03, (200, 60)),
    "384 columns": lambda rng: rng.normal(size=(300, 384)),
}


@pytest.mark.parametrize("kind", UNCLUSTERED)
def test_unclustered_data_has_one_cluster(kind):
    choice = cg.choose_k(UNCLUSTERED[kind](np.random.default_rng(0)))
    assert (choice.k, choice.tendency.clustered, set(choice.labels)) == (1, False, {0})
    assert choice.rules["silhouette"].k > 1
    assert "no clusters" in repr(choice)
    assert choice.levels[1].k == len(set(choice.levels[1].labels)) > 1


@pytest.mark.parametrize("algorithm", ["kmeans", "gmm", AgglomerativeClustering()])
def test_named_algorithms_answer_one_only_if_the_range_includes_it(algorithm):
    rows = UNCLUSTERED["log-normal"](np.random.default_rng(0))[:200]
    assert cg.choose_k(rows, algorithm=algorithm, k=5, n_trials=2).k == 1
    assert cg.choose_k(rows, algorithm=algorithm, k=[3], n_trials=2).tendency is None


def test_a_grid_of_clusters_is_found_by_its_gaps():
    # Its columns are independent, so a reference that keeps each column has the same clusters.
    rows, _ = make_blobs(200, centers=[(0, 0), (0, 9), (9, 0), (9, 9)], random_state=0)
    choice = cg.choose_k(rows, algorithm="ward", k=8)
    assert (choice.k, choice.tendency.gaps) == (4, True)
    assert choice.tendency.p_value > 0.01


def test_documents_on_one_topic():
    rng, words = np.random.default_rng(0), 1 / np.arange(1, 301)
    counts = rng.multinomial(rng.integers(30, 90, 150), words / words.sum())
    assert cg.choose_k(as_texts(csr_array(counts)), k=6).k == 1
    counts[:60] = counts[:60, ::-1]
    assert cg.choose_k(as_texts(csr_array(counts)), k=6).k == 2


def test_sparse_rows_without_clusters():
    rng = np.random.default_rng(0)
    assert cg.choose_k(csr_array(rng.random((300, 200)) * (rng.random((300, 200)) < 0.05))).k == 1


def test_the_cells_of_one_wide_gaussian_have_no_gaps():
    choice = cg.choose_k(np.random.default_rng(0).normal(size=(4000, 60)))
    assert choice.k == 1
    assert not any(candidate.gaps for candidate in choice.candidates)


def test_a_few_different_rows_are_never_clear():
    assert cg.choose_k(np.random.default_rng(0).integers(2, size=(39, 2))).confidence == "weak"


def test_a_plain_gap_among_few_rows_stands():
    rows = np.random.default_rng(8).normal(size=(40, 2)) + np.repeat([[6, 0], [0, 0]], 20, axis=0)
    assert cg.choose_k(rows).clusters["size"].tolist() == [20, 20]


def test_the_best_split_of_a_table_is_described():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["age", "pay"])
    choice = cg.choose_k(frame)
    assert "age" in repr(choice).partition("The best split")[2].partition("Notes")[0]
    assert (choice.k, "means" in choice.to_dict()) == (1, False)


def test_hopkins_follows_its_definition():
    rows = np.random.default_rng(1).normal(size=(60, 3)) * [1, 2, 3]
    rng = np.random.default_rng(0).spawn(1)[0]
    rng.choice(60, 60, replace=False)  # every row is probed, in some order
    uniform = rng.uniform(rows.min(axis=0), rows.max(axis=0), rows.shape)
    u = (cdist(uniform, rows).min(axis=1) ** 3).sum()
    w = (np.sort(cdist(rows, rows))[:, 1] ** 3).sum()
    assert cg.hopkins(rows, n_probes=60) == pytest.approx(u / (u + w))
    moved = rows * 2.0**600
    assert cg.hopkins(moved, n_probes=60) == pytest.approx(u / (u + w))


def test_hopkins_reads_as_documented():
    rng = np.random.default_rng(0)
    assert cg.hopkins(rng.random((5000, 2))) == pytest.approx(0.5, abs=0.05)
    assert cg.hopkins(np.indices((30, 30)).reshape(2, -1).T) < 0.2
    assert cg.hopkins(make_blobs(500, 400, random_state=0)[0]) == pytest.approx(1)


def test_hopkins_on_bad_input():
    with pytest.warns(cg.UndefinedMeasureWarning, match="all rows are equal"):
        assert np.isnan(cg.hopkins(np.ones((9, 2))))
    with pytest.raises(cg.InputError, match="n_probes is 10"):
        cg.hopkins(np.eye(9), n_probes=10)
    with pytest.raises(cg.InputError, match="row 1"):
        cg.hopkins([[0, 1], [np.nan, 2], [3, 4]])


def test_hopkins_warns_of_what_it_leaves_out():
    rows = np.random.default_rng(0).random((50, 2))
    frame = pd.DataFrame(np.vstack([rows, [np.nan, 0.5]]), columns=["a", "b"])
    with pytest.warns(cg.ClusterGaugeWarning, match="1 row"):
        assert cg.hopkins(frame) == cg.hopkins(rows)
