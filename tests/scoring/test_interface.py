"""What `evaluate` and the plain functions accept, and what their results offer."""

import inspect
import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.datasets import load_wine

import clustergauge as cg
from clustergauge.tallies.concordance import MOST_ROWS


@pytest.fixture(scope="module")
def iris(examples):
    return pd.read_csv(examples / "iris.csv")


@pytest.fixture(scope="module")
def X(iris):
    return iris.iloc[:, :4].to_numpy()


@pytest.fixture(scope="module")
def result(iris):
    return cg.evaluate(iris, "cluster", truth="species")


def test_the_default_panel(result):
    assert list(result.measures) == [
        *("silhouette", "calinski_harabasz", "davies_bouldin", "beta_cv"),
        *("normalized_cut_distance", "dunn", "purity", "maximum_matching", "f_measure"),
        *("conditional_entropy", "nmi_arithmetic", "adjusted_rand", "jaccard", "fowlkes_mallows"),
    ]


def test_every_container_gives_the_same_scores(iris, X, result):
    polars = pl.from_pandas(iris)
    for data, labels, truth in [
        (polars, "Cluster", "species"),
        (polars.drop("cluster", "species"), polars["cluster"], polars["species"]),
        (iris, iris["cluster"], iris["species"].astype("category")),
        (X.tolist(), iris["cluster"].tolist(), tuple(iris["species"])),
        (sparse.csc_matrix(X), iris[["cluster"]], iris["species"].to_numpy(str)),
    ]:
        other = cg.evaluate(data, labels, truth=truth)
        assert other.to_pandas()["value"].tolist() == pytest.approx(result.to_pandas()["value"])


def test_tables_per_cluster_and_per_point(iris, X, result):
    clusters = result.to_pandas("clusters").set_index("class")
    assert clusters.loc["virginica", ["size", "precision", "recall"]].tolist() == [
        38,
        36 / 38,
        0.72,
    ]
    assert clusters["matched_class"].tolist() == clusters.index.tolist()
    weighted_entropy = np.average(clusters["entropy"], weights=clusters["size"])
    assert weighted_entropy == pytest.approx(result["conditional_entropy"])
    expected = metrics.silhouette_samples(X, iris["cluster"])
    np.testing.assert_allclose(result.points["silhouette"], expected, rtol=1e-9)
    assert (result.points["nearest_cluster"] != iris["cluster"]).all()


def test_the_matching_is_optimal_where_greed_is_not():
    labels, truth = ["p"] * 9 + ["q"] * 4 + ["r"], ["a"] * 5 + ["b"] * 4 + ["a"] * 5
    result = cg.evaluate(None, labels, truth=truth)
    assert result["maximum_matching"] == 8 / 14
    assert result.clusters["matched_class"].tolist() == ["b", "a", None]


def test_tied_classes_give_the_better_f_whatever_their_names():
    labels = [0, 0, 1, 1, 1]
    assert cg.f_measure(list("abbbb"), labels) == cg.f_measure(list("zbbbb"), labels)
    assert cg.f_measure(list("zbbbb"), labels) == pytest.approx((2 / 3 + 6 / 7) / 2)


@pytest.mark.parametrize("noise", [None, "drop", "cluster", "singletons"])
def test_tables_line_up_with_the_input_despite_dropped_rows_and_noise(noise):
    frame = pd.DataFrame({"x": [0.5, np.nan, 1.5, 30.5, 10.5, 11.5, 5.5]})
    labels = ["a", "a", "a", "junk", "z", "z", "junk"]
    result = cg.evaluate(frame, labels, truth=list("ppprqqr"), noise=noise, noise_label="junk")
    assert result.points["cluster"].tolist() == ["a", None, *labels[2:]]
    unscored = [1, 3, 6] if noise in (None, "drop") else [1]
    assert np.flatnonzero(np.isnan(result.points["silhouette"])).tolist() == unscored
    assert result.points["nearest_cluster"][0] == ("junk" if noise == "singletons" else "z")
    rows = result.to_pandas("clusters").set_index("cluster")
    assert rows.index.tolist() == (["a", "z"] if noise == "drop" else ["a", "junk", "z"])
    assert rows.loc["z", "class"] == "q"
    assert (result.n, result.k) == (6, 2)


def test_noise_earns_nothing_against_the_truth_unless_dropped():
    truth, labels = [0, 0, 0, 1, 1, 1], [0, 0, -1, -1, 1, 1]
    assert cg.purity(truth, labels) == 5 / 6
    assert cg.purity(truth, labels, noise="drop") == 1
    assert cg.evaluate(None, labels, truth=truth, noise_label=None).k == 3


def test_json_is_strict_and_gives_reasons():
    stored = cg.evaluate([0, 0, 5, 5], [0, 0, 1, 1], measures="all").to_dict()
    assert json.loads(json.dumps(stored, allow_nan=False)) == stored
    assert stored["format_version"] == 1
    assert stored["settings"]["metric"] == "euclidean"
    assert stored["measures"]["dunn"] == {"value": "Infinity"}
    assert stored["measures"]["separation_index"] == {
        "value": None,
        "reason": "it needs at least 10 rows",
    }


def test_results_pickle_print_and_convert(result):
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert "0.5528" in str(result)
    assert "<table>" in result._repr_html_()
    assert result.to_polars()["measure"].to_list() == list(result.measures)
    assert result.to_polars("points").height == 150
    with pytest.raises(KeyError, match="c_index"):
        result["c_index"]


def test_raw_counts_are_fields(result):
    assert result.n_in + result.n_out == 150 * 149 // 2
    assert result.pair_tp + result.pair_fp == result["n_in"]
    assert result["calinski_harabasz"] == pytest.approx((result.bss / 2) / (result.wss / 147))
    assert not hasattr(cg, "pair_tp")


def test_a_graph_gives_what_its_gaussian_kernel_gives(iris, X):
    graph = metrics.pairwise.rbf_kernel(X, gamma=1 / (2 * 0.8**2))
    for form in (graph, sparse.csr_array(graph)):
        result = cg.evaluate(None, iris["cluster"], graph=form)
        for name in ("normalized_cut_affinity", "modularity_affinity"):
            assert result[name] == pytest.approx(getattr(cg, name)(X, iris["cluster"], sigma=0.8))


def test_modularity_of_two_triangles_joined_by_an_edge():
    graph = np.kron(np.eye(2), 1 - np.eye(3))
    graph[2, 3] = graph[3, 2] = 1
    result = cg.evaluate(None, [0, 0, 0, 1, 1, 1], graph=graph)
    assert result["modularity_affinity"] == pytest.approx(5 / 14)
    assert result["normalized_cut_affinity"] == pytest.approx(2 / 7)


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("minkowski", {"p": 3}),
        ("mahalanobis", {}),
        ("correlation", {}),
        ("cityblock", {}),
        (lambda u, v: abs(u - v).max(), {}),
    ],
)
def test_other_metrics(iris, X, metric, params):
    spread = {"VI": np.linalg.inv(np.cov(X.T))} if metric == "mahalanobis" else {}
    distances = cdist(X, X, metric, **params, **spread) * (1 - np.eye(150))
    expected = metrics.silhouette_score(distances, iris["cluster"], metric="precomputed")
    found = cg.silhouette(X, iris["cluster"], metric=metric, metric_params=params)
    assert found == pytest.approx(expected, rel=1e-9)


def test_gower_mixes_numbers_and_categories():
    rng = np.random.default_rng(0)
    size, colour = rng.random(40), rng.choice(["red", "green", "blue"], 40)
    labels = rng.integers(3, size=40)
    distances = (np.abs(size[:, None] - size) / np.ptp(size) + (colour[:, None] != colour)) / 2
    found = cg.evaluate(pd.DataFrame({"size": size, "colour": colour}), labels, metric="gower")
    expected = cg.evaluate(distances, labels, metric="precomputed")
    for name in ("silhouette", "w_in"):
        assert found[name] == pytest.approx(expected[name])


def test_wide_sparse_data_is_never_made_dense():
    X = sparse.random_array((400, 3_000_000), density=1e-5, rng=np.random.default_rng(0))
    labels = np.arange(400) % 40
    cg.evaluate(sparse.csr_array(np.eye(4)), [0, 0, 1, 1])  # compile before measuring
    tracemalloc.start()
    found = cg.evaluate(X, labels)["silhouette"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(metrics.silhouette_score(X.tocsr(), labels), rel=1e-9)
    assert peak < 40 * 3_000_000 * 8 / 4


def test_input_is_left_as_it_was(X, iris):
    frozen, labels = X.copy(), iris["cluster"].to_numpy(np.int32)
    frozen.flags.writeable = labels.flags.writeable = False
    for metric in ("euclidean", "cosine"):
        cg.evaluate(frozen, labels, truth=labels, metric=metric, measures="all")
    assert (frozen == X).all()


def test_one_deciding_column_is_named():
    wine = load_wine(as_frame=True)
    with pytest.warns(cg.ClusterGaugeWarning, match="proline") as caught:
        cg.silhouette(wine.data, wine.target)
    assert caught[0].filename == __file__


def test_missing_values_follow_the_policy():
    X, labels = [[0, 1], [1, np.nan], [2, 0], [9, 9], [10, 12]], [0, 0, 0, 1, 1]
    with pytest.warns(cg.ClusterGaugeWarning, match="1 of 5 rows"):
        assert cg.wss(X, labels, missing="drop") == 2.5 + 5
    assert cg.evaluate(X, labels, missing="impute").n == 5
    with pytest.raises(cg.InputError, match="row 1"):
        cg.purity(labels, [0, None, 0, 1, 1])
    assert cg.evaluate(None, pd.Series([0, None, 0, 1, 1]), truth=labels).n == 4


def test_sorting_all_distances_has_a_limit():
    X = np.arange(MOST_ROWS + 1.0)
    with pytest.raises(cg.InputError, match="10,000 rows"):
        cg.c_index(X, X // 100, exact=True)
    result = cg.evaluate(X, X // 100, measures="all", exact=True)
    assert "10,000 rows" in result.measures["c_index"].reason
    with pytest.warns(cg.ClusterGaugeWarning, match="is an estimate"):
        assert cg.baker_hubert_gamma(X, X // 100) > 0.98


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": ["silhuette"]}, "Did you mean 'silhouette'"),
        ({"measures": ["modularity"]}, "modularity_distance or modularity_affinity"),
        ({"measures": ["purity"]}, "Pass truth"),
        ({"measures": []}, "empty"),
        ({"metric": "cosin"}, "Did you mean 'cosine'"),
        ({"metric": "minkowski", "metric_params": {"q": 1}}, "failed"),
        ({"metric": "correlation"}, "between rows"),
        ({"noise": "ignore"}, "drop, cluster, singletons"),
        ({"missing": "zero"}, "error, drop, impute"),
        ({"sigma": 0}, "positive"),
        ({"base": 1}, "above 1"),
        ({"n_jobs": 0}, "threads"),
        ({"graph": np.ones((3, 3))}, "same rows"),
        ({"graph": -np.ones((4, 4))}, "not negative"),
        ({"sample_weight": [1, -1, 1, 1]}, "row 1"),
        ({"truth": "species"}, "data frame"),
        ({"truth": np.eye(4)}, "argmax"),
        ({"X": [[1, 2], [3], [4], [5]]}, "as many in every row"),
        ({"X": np.zeros((4, 2, 2))}, "shape"),
        ({"X": None}, "nothing to score"),
    ],
)
def test_bad_arguments_say_how_to_mend_them(options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate(**{"X": [0, 1, 5, 7], "labels": [0, 0, 1, 1], **options})


def test_functions_look_and_act_like_written_ones():
    assert list(inspect.signature(cg.purity).parameters)[:2] == ["truth", "labels"]
    assert "Better: lower" in cg.davies_bouldin.__doc__
    assert pickle.loads(pickle.dumps(cg.silhouette)) is cg.silhouette
    assert {"silhouette", "evaluate"} <= set(dir(cg)) == set(cg.__all__)
    assert cg.class_entropy([0, 1], [0, 0], base=2) == 1
    with pytest.raises(TypeError, match="metric"):
        cg.calinski_harabasz([0, 1, 5, 7], [0, 0, 1, 1], metric="cosine")


def test_a_raw_count_is_an_attribute_once_it_was_counted():
    result = cg.evaluate([0, 1, 5, 7], [0, 0, 1, 1], measures="wss")
    assert (result.wss, result.bss) == pytest.approx((2.5, 30.25))
    with pytest.raises(AttributeError, match="name 'w_in' in measures="):
        _ = result.w_in
    assert cg.evaluate([0, 1, 5, 7], [0, 0, 1, 1], measures="w_in").w_in == pytest.approx(3)
