"""What the charts of a clustering hold, against scikit-learn and SciPy."""

import pickle
import re

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize

import clustergauge as cg
from clustergauge.reports.views.document import Table
from tests.views.samples import blocks_of

IRIS, SPECIES = load_iris(return_X_y=True)
LABELS = np.digitize(IRIS[:, 0], [5.2, 5.9, 6.6])
MAP, MISPLACED = "Map of the rows", "Rows most likely misplaced"


def mapped(result):
    groups = blocks_of(result)[MAP].groups
    return np.concatenate([np.column_stack([group.x, group.y]) for group in groups])


def assert_same_shape(drawn, expected):
    drawn, expected = pdist(drawn), pdist(expected)
    np.testing.assert_allclose(drawn / drawn.max(), expected / expected.max(), atol=1e-6)


@pytest.mark.parametrize(
    ("data", "metric"),
    [
        (IRIS, "euclidean"),
        (IRIS + 1e7, "euclidean"),
        (IRIS * 1e200, "euclidean"),
        (np.pad(IRIS, [(0, 0), (0, 300)]), "euclidean"),
        (sparse.csr_array(IRIS), "euclidean"),
        (pdist(IRIS), "precomputed"),
        (squareform(pdist(IRIS)), "precomputed"),
        (IRIS, "minkowski"),
    ],
    ids=["dense", "shifted", "huge", "wide", "sparse", "condensed", "square", "scipy"],
)
def test_the_map_is_the_principal_components_in_any_form(data, metric):
    result, pca = cg.evaluate(data, SPECIES, metric=metric, measures="silhouette"), PCA(2)
    assert_same_shape(mapped(result), pca.fit_transform(IRIS))
    assert f"{pca.explained_variance_ratio_.sum():.0%}" in blocks_of(result)[MAP].caption


def test_the_map_of_angles_ignores_lengths():
    result = cg.evaluate(IRIS, SPECIES, metric="cosine", measures="silhouette")
    assert_same_shape(mapped(result), PCA(2).fit_transform(normalize(IRIS)))


def test_the_map_survives_changes_to_the_data():
    data = IRIS[:, :2].copy()
    result = cg.evaluate(data, SPECIES, measures="silhouette")
    data[:] = 0
    np.testing.assert_array_equal(mapped(result), IRIS[:, :2])


@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
def test_the_sample_is_bounded_and_holds_rare_clusters(form):
    n = 2500 if form == "precomputed" else 150_000
    labels = np.arange(n) % 2
    labels[[7, n - 1]], labels[n // 2] = 2, 3
    data = np.random.default_rng(0).normal(size=(n, 3)) + labels[:, None]
    options = {"measures": "calinski_harabasz"}
    if form == "precomputed":
        data, options = pdist(data), {"metric": form, "measures": "silhouette"}
    result = cg.evaluate(sparse.csr_array(data) if form == "sparse" else data, labels, **options)
    sizes = {group.name: len(group.x) for group in blocks_of(result)[MAP].groups}
    assert (sizes["2"], sizes["3"]) == (2, 1)
    assert len(pickle.dumps(result._rows.sample)) < 2.5e6


def test_the_profile_and_the_misplaced_rows_follow_the_silhouettes():
    data, labels = IRIS.copy(), LABELS.copy()
    data[3, 0], labels[10] = np.nan, -1
    kept = np.setdiff1d(np.arange(150), [3, 10])
    expected = silhouette_samples(data[kept], labels[kept])
    result = cg.evaluate(data, labels, truth=SPECIES, missing="drop")
    for blade in blocks_of(result)["Silhouette profile"].blades:
        own = expected[labels[kept] == int(blade.name)]
        np.testing.assert_allclose(blade.values, np.sort(own)[::-1], atol=1e-7)
    table = blocks_of(result, Table)[MISPLACED]
    worst = kept[np.argsort(expected)[: table.n_rows]]
    assert table.columns["row"] == list(map(str, worst))
    assert table.columns["true class"] == list(map(str, SPECIES[worst]))
    assert table.caption.startswith(f"{(expected < 0).sum()} of the 148 rows")


def test_weights_shape_the_profile_as_repeated_rows_do():
    weights = 5 + 10 * (np.arange(150) % 3)
    weighted = cg.evaluate(IRIS, LABELS, sample_weight=weights, measures="silhouette")
    repeated = cg.evaluate(IRIS.repeat(weights, 0), LABELS.repeat(weights), measures="silhouette")
    blades = (blocks_of(result)["Silhouette profile"].blades for result in (weighted, repeated))
    for first, second in zip(*blades, strict=True):
        np.testing.assert_allclose(first.values, second.values, atol=1e-9)


@pytest.mark.parametrize("measures", [None, "purity"])
def test_the_heat_map_holds_the_counts_and_marks_the_best_matching(measures):
    result = cg.evaluate(None, LABELS, truth=2 - SPECIES, measures=measures)
    chart = blocks_of(result)["Clusters against true classes"]
    counts = contingency_matrix(LABELS, 2 - SPECIES)
    rows, columns = (list(map(int, names)) for names in (chart.rows, chart.columns))
    np.testing.assert_array_equal(chart.values, counts[np.ix_(rows, columns)])
    best = zip(*linear_sum_assignment(counts, maximize=True), strict=True)
    assert {(rows[row], columns[column]) for row, column in chart.marked} == set(best)
    assert [column for _, column in chart.marked] == [0, 1, 2]


@pytest.mark.parametrize(("k", "measure"), [(5, "silhouette"), (50_000, "calinski_harabasz")])
def test_a_page_for_a_million_rows_stays_small(k, measure):
    random = np.random.default_rng(0)
    labels = random.integers(k, size=1_000_000)
    data = random.random((len(labels), 3), np.float32)
    options = {"measures": [measure, "purity"], "metric": "sqeuclidean"}
    page = cg.evaluate(data, labels, truth=labels // 2, **options).to_html()
    assert page.count("<svg") >= 3
    assert len(page.encode()) < 500_000


@pytest.mark.filterwarnings("error", "ignore::clustergauge.errors.ClusterGaugeWarning")
@pytest.mark.parametrize(
    ("data", "labels", "options"),
    [
        ([[1.0, 2, 3]], [0], {}),
        (np.ones((6, 3)), [0, 0, 0, 1, 1, 1], {}),
        (np.ones(6), [0, 0, 0, 1, 1, 1], {"metric": "cosine"}),
        (np.zeros((4, 4)), [0, 0, 1, 1], {"metric": "precomputed"}),
        (IRIS, np.full(150, -1), {"truth": SPECIES}),
        (IRIS, np.full(150, -1), {"noise": "drop"}),
        (IRIS[:, 0], np.arange(150), {}),
        (IRIS, LABELS - 1, {"truth": SPECIES, "noise": "singletons"}),
    ],
    ids=["one", "same", "parallel", "zeros", "noise", "dropped", "alone", "singletons"],
)
def test_degenerate_clusterings_have_a_page(data, labels, options):
    page = cg.evaluate(data, labels, **options).to_html()
    assert "<svg" in page
    assert not re.search(r"\bnan\b", page)


@pytest.mark.parametrize("similarity", ["cosine", "correlation"])
def test_documents_get_silhouettes_and_a_map_without_asking(similarity):
    labels = np.where(np.arange(150) % 50, LABELS, -1)
    result = cg.evaluate(sparse.csr_array(IRIS), labels, similarity=similarity)
    assert "silhouette" not in result
    clustered = labels >= 0
    expected = silhouette_samples(IRIS[clustered], labels[clustered], metric=similarity)
    table = blocks_of(result, Table)[MISPLACED]
    np.testing.assert_allclose(table.columns["silhouette"], np.sort(expected)[:15], atol=1e-6)
    rows = IRIS - IRIS.mean(axis=1, keepdims=True) * (similarity == "correlation")
    flat = PCA(2).fit_transform(normalize(rows))
    assert_same_shape(mapped(result), flat[np.argsort(labels, kind="stable")])


def test_clusters_that_no_two_axes_show_are_placed_by_their_neighbours():
    labels = np.arange(150) // 6
    data = np.random.default_rng(0).normal(size=(150, 25)) + 20 * np.eye(25)[labels]
    result = cg.evaluate(data, labels, measures="silhouette")
    assert "t-SNE" in blocks_of(result)[MAP].caption
    assert cg.silhouette(mapped(result), labels) > 0.5


def test_estimates_are_shown_with_their_intervals():
    labels = np.arange(20_000) % 3
    data = np.random.default_rng(0).normal(size=(len(labels), 3)) + labels[:, None]
    result = cg.evaluate(data, labels, measures="silhouette", tolerance=0.02)
    score = result.measures["silhouette"]
    assert result.to_polars()["low"].to_list() == [score.low]
    table = blocks_of(result, Table)[MISPLACED]
    assert "Only a sample" in table.caption
    assert len(set(table.columns["row"])) == table.n_rows
    for view in (repr(result), result.to_html()):
        assert f"{score.low:.4f} to {score.high:.4f}" in view
