"""k-medoids and the linkages, which need only the distances between rows."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from clustergauge.data.dataset import Dataset
from clustergauge.data.rows import Rows
from clustergauge.models import dissimilarity, kmedoids
from clustergauge.models import linkage as our_linkage
from clustergauge.models.family import View
from clustergauge.models.registry import families

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

NAMES = ["kmedoids", "average", "complete"]
BLOBS, TRUTH = make_blobs(90, centers=12 * np.eye(3), random_state=0)
DISTANCES = squareform(pdist(BLOBS))
CLOUD = np.random.default_rng(0).normal(size=(60, 4))
TEXTS = [
    " ".join(f"{'abc'[topic]}word{word}" for word in words)
    for topic, words in zip(TRUTH, np.random.default_rng(0).integers(0, 9, (90, 20)), strict=True)
]
INPUTS = {
    "coordinates": (BLOBS, {}),
    "another metric": (BLOBS, {"metric": "chebyshev"}),
    "a matrix": (DISTANCES, {"metric": "precomputed"}),
    "a condensed matrix": (pdist(BLOBS), {"metric": "precomputed"}),
    "documents": (TEXTS, {}),
    "a graph": (np.exp(-DISTANCES / 5), {"similarity": "graph"}),
}


def labels_by_k(X, name, ks, **options):
    found = cg.choose_k(X, algorithm=name, k=ks, scale="none", **options)
    return {one.k: np.asarray(one.labels) for one in found.candidates}


def cost(distances, medoids):
    return distances[list(medoids)].min(axis=0).sum()


def medoids_of(distances, labels):
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return [rows[distances[np.ix_(rows, rows)].sum(axis=1).argmin()] for rows in groups]


def swaps(medoids, n):
    for place, row in itertools.product(range(len(medoids)), range(n)):
        yield [*medoids[:place], row, *medoids[place + 1 :]]


def textbook_pam(distances, k):
    """Kaufman and Rousseeuw's BUILD and SWAP, with every cost worked out in full."""
    n, medoids = len(distances), []
    for _ in range(k):
        medoids.append(min(range(n), key=lambda row: cost(distances, [*medoids, row])))
    while True:
        best = min(swaps(medoids, n), key=lambda other: cost(distances, other))
        if cost(distances, best) >= cost(distances, medoids):
            return medoids
        medoids = best


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "canberra"])
@pytest.mark.parametrize("method", ["average", "complete"])
def test_a_linkage_is_scipys(method, metric, monkeypatch):
    monkeypatch.setattr(dissimilarity, "_CELLS_AT_ONCE", 500)  # several blocks
    tree = linkage(CLOUD, method, metric)
    for k, labels in labels_by_k(CLOUD, method, range(2, 12), metric=metric).items():
        assert adjusted_rand_score(cut_tree(tree, k).ravel(), labels) == 1


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_medoids_are_as_good_as_pams_and_no_swap_helps(metric):
    distances = squareform(pdist(CLOUD, metric))
    for k, labels in labels_by_k(CLOUD, "kmedoids", range(2, 8), metric=metric).items():
        ours = medoids_of(distances, labels)
        least = cost(distances, ours) - 1e-9
        assert least <= cost(distances, textbook_pam(distances, k))
        assert least <= min(cost(distances, other) for other in swaps(ours, len(CLOUD)))


@pytest.mark.parametrize("kind", list(INPUTS))
@pytest.mark.parametrize("name", NAMES)
def test_every_kind_of_input_gives_stable_clusters(name, kind):
    X, options = INPUTS[kind]
    found = cg.choose_k(X, algorithm=name, k=range(2, 9), stability=True, n_resamples=2, **options)
    assert adjusted_rand_score(TRUTH, found.labels) == 1
    assert list(found.clusters["stability"]) == [1, 1, 1]
    assert found.rules["prediction_strength"].scores[3] == 1


@pytest.mark.parametrize("kind", ["coordinates", "a matrix", "documents", "a graph"])
@pytest.mark.parametrize("name", NAMES)
def test_many_rows_follow_a_sample(name, kind, monkeypatch):
    monkeypatch.setattr(kmedoids, "MOST_SEARCHED_ROWS", 30)
    monkeypatch.setattr(our_linkage, "MOST_LINKED_ROWS", 30)
    X, options = INPUTS[kind]
    found = cg.choose_k(X, algorithm=name, k=[3], **options)
    assert adjusted_rand_score(TRUTH, found.labels) == 1
    assert sum("sample of 30 rows" in note for note in found.notes) == 1


@pytest.mark.parametrize("name", NAMES)
def test_a_matrix_of_few_different_rows_is_clustered(name):
    groups = np.repeat([0, 1, 2], 5)
    distances = (groups[:, None] != groups) * 1.0
    found = cg.choose_k(distances, algorithm=name, metric="precomputed")
    assert adjusted_rand_score(groups, found.labels) == 1


@pytest.mark.parametrize(
    ("name", "n", "k", "limit"),
    [("average", 100_001, 2, "100,000"), ("kmedoids", 2000, 1001, "1,000")],
)
def test_too_much_is_refused(name, n, k, limit):
    view = View(Dataset(n, points=Rows(np.arange(n, dtype=float)[:, None])))
    with pytest.raises(cg.InputError, match=f"up to {limit}"):
        families()[name].sweep(view, [k])


def with_an_empty_cell():
    table = pd.DataFrame(BLOBS, columns=["a", "b", "c"])
    table.loc[3, "a"] = np.nan
    return table, {"metric": "gower", "missing": "pairwise"}


@pytest.mark.parametrize(("X", "options"), [INPUTS["a condensed matrix"], with_an_empty_cell()])
def test_an_estimator_gets_condensed_distances_as_a_square(X, options):
    estimator = AgglomerativeClustering(metric="precomputed", linkage="average")
    labels = cg.choose_k(X, algorithm=estimator, k=[3], **options).labels
    assert adjusted_rand_score(TRUTH, labels) > 0.95
    with pytest.raises(cg.InputError, match="KMeans would get the distances"):
        cg.choose_k(X, algorithm=KMeans(), k=[3], **options)


def test_a_function_gets_resampled_distances_in_the_form_given():
    forms = []

    def average(distances, k):
        forms.append(distances.shape)
        return cut_tree(linkage(distances, "average"), k).ravel()

    options = {"metric": "precomputed", "stability": True, "n_resamples": 2}
    choice = cg.choose_k(pdist(BLOBS), algorithm=average, k=[3], **options)
    assert set(forms) == {(90 * 89 // 2,), (45 * 44 // 2,)}
    assert choice.clusters["stability"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("X", "options", "why"),
    [
        (*INPUTS["a matrix"], "X holds distances"),
        (*INPUTS["a graph"], "X holds a graph"),
        (*with_an_empty_cell(), 'missing="pairwise" gives only distances'),
    ],
)
def test_a_refusal_says_why_there_are_no_coordinates(X, options, why):
    with pytest.raises(cg.InputError, match=f"gap needs coordinates, but {why}"):
        cg.choose_k(X, algorithm="average", gap=True, criterion="wss", **options)


def test_a_graph_is_pointed_to_the_algorithms_that_take_it():
    X, options = INPUTS["a graph"]
    with pytest.raises(cg.InputError, match=r"X holds a graph\. Use kmedoids, average, hdbscan"):
        cg.choose_k(X, algorithm="kmeans", **options)
