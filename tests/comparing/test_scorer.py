"""The scorer inside scikit-learn's searches."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, metrics
from sklearn.cluster import (
    DBSCAN,
    HDBSCAN,
    AffinityPropagation,
    AgglomerativeClustering,
    KMeans,
    SpectralClustering,
)
from sklearn.datasets import make_blobs, make_circles
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import clustergauge as cg

pytestmark = [
    pytest.mark.filterwarnings("ignore::clustergauge.UndefinedMeasureWarning"),
    pytest.mark.filterwarnings("ignore:One or more of the test scores are non-finite"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn"),
]

X, TRUTH = make_blobs(400, centers=[[0, 0], [8, 0], [0, 8], [8, 8]], random_state=0)
ALL_ROWS = [(np.arange(400), np.arange(400))]


def search(estimator, grid, scoring, data=X, y=None, cv=3):
    return GridSearchCV(estimator, grid, scoring=scoring, cv=cv, error_score="raise").fit(data, y)


@pytest.mark.parametrize(
    ("estimator", "parameter"),
    [
        (KMeans(random_state=0), "n_clusters"),
        (GaussianMixture(random_state=0), "n_components"),
        (AgglomerativeClustering(), "n_clusters"),
        (make_pipeline(StandardScaler(), KMeans(random_state=0)), "kmeans__n_clusters"),
        (
            make_pipeline(StandardScaler(), "passthrough", AgglomerativeClustering()),
            "agglomerativeclustering__n_clusters",
        ),
    ],
)
@pytest.mark.parametrize(
    ("measure", "y"), [("silhouette", None), ("davies_bouldin", TRUTH), ("adjusted_rand", TRUTH)]
)
def test_finds_four_blobs_and_ranks_one_cluster_last(estimator, parameter, measure, y):
    found = search(estimator, {parameter: [1, 2, 4, 6]}, cg.scorer(measure), y=y)
    assert found.best_params_ == {parameter: 4}
    assert found.cv_results_["rank_test_score"][0] == 4


def test_values_and_signs():
    fitted = KMeans(3, random_state=0).fit(X[:300])
    rows, labels = X[300:], fitted.predict(X[300:])
    assert cg.scorer()(fitted, rows) == pytest.approx(metrics.silhouette_score(rows, labels))
    negated = -metrics.davies_bouldin_score(rows, labels)
    assert cg.scorer("davies-bouldin")(fitted, rows) == pytest.approx(negated)
    manhattan = pickle.loads(pickle.dumps(cg.scorer(metric="manhattan")))
    expected = metrics.silhouette_score(rows, labels, metric="manhattan")
    assert manhattan(fitted, rows) == pytest.approx(expected)


def test_training_labels_are_not_mistaken_for_those_of_as_many_other_rows():
    fitted = AgglomerativeClustering(4).fit(X[:200])
    before = fitted.labels_.copy()
    assert cg.scorer("adjusted_rand")(fitted, X[200:], TRUTH[200:]) == 1
    assert (fitted.labels_ == before).all()


@pytest.mark.parametrize("measure", ["silhouette", "dbcv", "calinski_harabasz", "davies_bouldin"])
def test_calling_most_rows_noise_never_wins(measure):
    grid = {"eps": [0.02, 0.17, 0.25, 0.4, 1.0, 9]}
    labels = search(DBSCAN(), grid, cg.scorer(measure), cv=ALL_ROWS).best_estimator_.labels_
    assert metrics.adjusted_rand_score(TRUTH, labels) > 0.9


def test_not_even_against_rings_with_a_poor_silhouette():
    rings, _ = make_circles(400, noise=0.04, factor=0.5, random_state=0)
    found = search(DBSCAN(), {"eps": [0.05, 0.15]}, cg.scorer(), rings, cv=ALL_ROWS)
    sparse_labels = DBSCAN(0.05).fit_predict(rings)
    assert cg.compare(rings, [sparse_labels, found.best_estimator_.labels_]).ranking() == [0, 1]
    assert found.best_params_ == {"eps": 0.15}


def test_noise_counts_as_zero_unless_a_policy_is_given():
    fitted = DBSCAN(0.5).fit(X)
    kept = fitted.labels_ >= 0
    dropped = metrics.silhouette_score(X[kept], fitted.labels_[kept])
    assert cg.scorer()(fitted, X) == pytest.approx(dropped * kept.mean())
    assert cg.scorer(noise="drop")(fitted, X) == pytest.approx(dropped)


@pytest.mark.filterwarnings("ignore:Column .* of the variance")
def test_a_pipeline_is_scored_where_it_clusters():
    stretched = pd.DataFrame(X * [1, 100], columns=["id", "size"])
    fitted = make_pipeline(StandardScaler(), KMeans(4, random_state=0)).fit(stretched)
    labels = fitted.predict(stretched)
    for transformed, space in [(True, fitted[0].transform(stretched)), (False, stretched)]:
        expected = metrics.silhouette_score(space, labels)
        assert cg.scorer(transformed=transformed)(fitted, stretched) == pytest.approx(expected)
    texts = ["red apple", "green apple", "apple pie", "fast car", "old car", "car wheel"]
    on_text = make_pipeline(TfidfVectorizer(), KMeans(2, n_init=10, random_state=0)).fit(texts)
    assert cg.scorer(metric="cosine")(on_text, texts) > 0.2


def test_precomputed_distances():
    distances, estimator = metrics.pairwise_distances(X), DBSCAN(metric="precomputed")
    grid = {"eps": [0.4, 1.0]}
    found = search(estimator, grid, cg.scorer(), distances, cv=ALL_ROWS)
    assert found.best_score_ == pytest.approx(cg.scorer()(DBSCAN(1.0), X))
    with pytest.raises(cg.InputError, match="not square"):
        search(estimator, grid, cg.scorer(), distances)


def test_several_scorers_with_weights():
    scoring = {name: cg.scorer(name) for name in ("silhouette", "dbcv")}
    found = GridSearchCV(
        KMeans(random_state=0), {"n_clusters": [2, 4]}, scoring=scoring, refit="dbcv"
    )
    assert found.fit(X, sample_weight=1 + np.arange(400) % 2).best_params_ == {"n_clusters": 4}


WEIGHTS = 1 + np.arange(400) % 4


def test_a_refit_gets_the_weights():
    weighted = DBSCAN(0.5, min_samples=10).fit(X, sample_weight=WEIGHTS)
    assert (weighted.labels_ != DBSCAN(0.5, min_samples=10).fit_predict(X)).any()
    for model in (weighted, make_pipeline("passthrough", weighted)):
        score = cg.scorer("adjusted_rand")(model, X, weighted.labels_, sample_weight=WEIGHTS)
        assert score == pytest.approx(1)


@pytest.mark.parametrize("fits_with_weights", [True, False])
def test_weights_under_metadata_routing(fits_with_weights):
    def best_score(scoring):
        model = DBSCAN(min_samples=10).set_fit_request(sample_weight=fits_with_weights)
        found = GridSearchCV(model, {"eps": [0.6]}, scoring=scoring, cv=ALL_ROWS, refit="a")
        return found.fit(X, sample_weight=WEIGHTS).best_score_

    model = DBSCAN(0.6, min_samples=10)
    labels = model.fit_predict(X, sample_weight=WEIGHTS if fits_with_weights else None)
    repeated = metrics.silhouette_score(X.repeat(WEIGHTS, axis=0), labels.repeat(WEIGHTS))
    with config_context(enable_metadata_routing=True):
        scorer = cg.scorer(noise="cluster")
        assert best_score(scorer) == pytest.approx(repeated)
        assert best_score({"a": scorer, "b": cg.scorer("dunn")}) == pytest.approx(repeated)
        if fits_with_weights:
            plain = metrics.silhouette_score(X, model.fit_predict(X))
            assert best_score(scorer.set_score_request(sample_weight=False)) == pytest.approx(plain)


@pytest.mark.filterwarnings("ignore:Precomputed affinities")
def test_precomputed_affinities_are_no_features():
    rows, truth = X[:80], TRUTH[:80]
    negated = -metrics.pairwise_distances(rows, metric="sqeuclidean")
    model = AffinityPropagation(affinity="precomputed", random_state=0).fit(negated)
    expected = metrics.silhouette_score(rows, model.labels_)
    for transformed in (True, False):
        assert cg.scorer(transformed=transformed)(model, negated) == pytest.approx(expected)
    kernel = metrics.pairwise.rbf_kernel(rows, gamma=0.1)
    model = SpectralClustering(4, affinity="precomputed", random_state=0)
    expected = metrics.silhouette_score(np.sqrt(2 - 2 * kernel), truth, metric="precomputed")
    assert cg.scorer()(model, kernel) == pytest.approx(expected)
    graph = kernel - np.eye(80)
    assert cg.scorer("adjusted_rand")(model, graph, truth) == 1
    with pytest.raises(cg.InputError, match="give no distances"):
        cg.scorer()(model, graph)
    with pytest.raises(cg.InputError, match="not square"):
        search(model, {"n_clusters": [4]}, cg.scorer(), kernel)


def test_rows_that_hdbscan_sets_aside_are_no_clusters():
    holed, model = X.copy(), HDBSCAN(min_cluster_size=20, copy=True)
    holed[:60, 0], holed[60:120, 1] = np.nan, np.inf
    labels = model.fit_predict(holed)
    assert {-2, -3} < set(labels)
    expected = metrics.adjusted_rand_score(TRUTH, np.maximum(labels, -1))
    assert cg.scorer("adjusted_rand")(model, holed, TRUTH) == pytest.approx(expected)
    with pytest.warns(cg.ClusterGaugeWarning, match="Left out 120 rows"):
        assert cg.scorer()(model, holed) == pytest.approx(cg.scorer()(model, X[120:]))


def test_mistakes():
    fitted = KMeans(1).fit(X)
    with pytest.warns(cg.UndefinedMeasureWarning, match="only one cluster"):
        assert cg.scorer("davies_bouldin")(fitted, X) == -np.inf
    with pytest.raises(cg.InputError, match="Did you mean 'silhouette'"):
        cg.scorer("silhuette")
    with pytest.raises(cg.InputError, match="no value of it is better"):
        cg.scorer("cluster_entropy")
    with pytest.raises(cg.InputError, match="true classes"):
        cg.scorer("adjusted_rand")(fitted, X)
    with pytest.warns(cg.ClusterGaugeWarning, match="number of clusters"):
        cg.scorer("wss")
