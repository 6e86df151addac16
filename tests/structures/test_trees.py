"""Hierarchies, against SciPy, R's cluster and the definitions."""

import csv
import itertools
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg
from clustergauge.models import trees
from clustergauge.tallies.distances.metric import Distance

X, TRUTH = make_blobs(90, 3, centers=4, cluster_std=1.2, random_state=3)
Z = hierarchy.linkage(X, "average")
RECORDED = (Path(__file__).parent.parent / "recorded" / "trees.csv").read_text().splitlines()


@pytest.fixture(scope="module")
def iris(examples):
    return pd.read_csv(examples / "iris.csv").iloc[:, :4].to_numpy()


@pytest.mark.parametrize(
    "method", ["average", "complete", "single", "ward", "weighted", "centroid", "median"]
)
def test_a_name_gives_scipys_tree_and_cuts_even_with_ties(iris, method):
    expected = hierarchy.linkage(iris, method)
    result = cg.evaluate_tree(iris, method, k=8)
    np.testing.assert_array_equal(result.linkage, expected)
    correlation = hierarchy.cophenet(expected, pdist(iris))[0]
    assert result["cophenetic_correlation"] == pytest.approx(correlation, abs=1e-12)
    for k, height, value in zip(*map(result.cuts.get, ("k", "height", "silhouette")), strict=True):
        labels = hierarchy.fcluster(expected, height, "distance")
        assert labels.max() == k
        assert value == pytest.approx(silhouette_score(iris, labels))
    best = hierarchy.fcluster(expected, result.height, "distance")
    assert adjusted_rand_score(result.labels, best) == 1


@pytest.mark.parametrize("row", list(csv.DictReader(RECORDED)), ids=lambda row: row["method"])
def test_values_recorded_from_r(iris, row):
    noise = 0.01 * np.sin(np.arange(1.0, 601) ** 2).reshape(4, 150).T
    result = cg.evaluate_tree(iris + noise, row["method"], metric=row["metric"], k=10)
    found = result["cophenetic_correlation"], result.k, result["silhouette"], result.height
    expected = [float(row[name]) for name in ("cophenetic", "k", "silhouette", "height")]
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("form", ["dense", "far", "sparse", "square", "condensed", "cosine"])
def test_the_correlation_across_many_tiles(form, monkeypatch):
    monkeypatch.setattr(Distance, "block_rows", lambda *_: 32)
    distances = pdist(X, "cosine" if form == "cosine" else "euclidean")
    given, metric = {
        "dense": (X, None),
        "far": (X * 1e160, None),
        "sparse": (sparse.csr_array(X), None),
        "square": (squareform(distances), "precomputed"),
        "condensed": (distances, "precomputed"),
        "cosine": (X, "cosine"),
    }[form]
    inverted = hierarchy.linkage(X, "centroid")
    assert not hierarchy.is_monotonic(inverted)
    found = cg.evaluate_tree(given, inverted, metric=metric, k=3)["cophenetic_correlation"]
    assert found == pytest.approx(hierarchy.cophenet(inverted, distances)[0], abs=1e-12)


def test_heights_are_in_the_users_units():
    expected = hierarchy.linkage(X, "complete", "cosine")
    found = cg.evaluate_tree(X, "complete", metric="cosine", k=3).linkage
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_wards_tree_from_centroids_is_scipys(monkeypatch):
    monkeypatch.setattr(trees, "MOST_LINKED_ROWS", 10)
    found = cg.evaluate_tree(X, "ward", k=3).linkage
    np.testing.assert_allclose(found, hierarchy.linkage(X, "ward"))


def test_dendrogram_purity_as_higra_gives_it(iris):
    # higra 0.6.13: dendrogram_purity(scipy_linkage_matrix_to_binary_hierarchy(Z)[0], species)
    result = cg.evaluate_tree(iris, hierarchy.linkage(iris, "average"), np.arange(150) // 50, k=2)
    assert result["dendrogram_purity"] == pytest.approx(0.8693074707360421, abs=1e-12)


def test_dendrogram_purity_by_its_definition():
    classes = np.random.default_rng(0).choice(np.array(["a", "b", "c", None]), len(X))
    known = {row for row, name in enumerate(classes) if name}
    nodes = hierarchy.to_tree(Z, rd=True)[1]
    branches = [set(node.pre_order()) & known for node in nodes]
    shares = []
    for a, b in itertools.combinations(known, 2):
        if classes[a] == classes[b]:
            smallest = next(branch for branch in branches if {a, b} <= branch)
            shares.append(np.mean(classes[list(smallest)] == classes[a]))
    result = cg.evaluate_tree(X, Z, classes, k=3)
    assert result["dendrogram_purity"] == pytest.approx(np.mean(shares))
    alone = cg.evaluate_tree(X, Z, np.arange(len(X)), k=3).measures["dendrogram_purity"]
    assert (alone.defined, alone.reason) == (False, "no two rows are of one class")


@pytest.mark.parametrize("options", [{}, {"compute_distances": True}])
def test_a_fitted_model_brings_its_metric(options):
    model = AgglomerativeClustering(3, linkage="average", metric="manhattan", **options).fit(X)
    expected = hierarchy.cophenet(
        hierarchy.linkage(X, "average", "cityblock"), pdist(X, "cityblock")
    )
    result = cg.evaluate_tree(X, model, k=[3])
    assert result["cophenetic_correlation"] == pytest.approx(expected[0])
    assert adjusted_rand_score(result.labels, model.labels_) == 1
    assert hasattr(model, "distances_") == bool(options)


def test_a_far_row_is_not_the_best_cut():
    blobs, truth = make_blobs(120, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    result = cg.evaluate_tree(np.vstack([blobs, [500, 500]]), "average", k=8)
    assert result.cuts["silhouette"].argmax() == 0
    assert adjusted_rand_score(result.labels, [*truth, 3]) == 1
    assert "only sets outliers apart" in " ".join(result.notes)
    assert "The cuts that score higher only set outliers apart" in result.to_html()
    alone = cg.evaluate_tree([0, 1, 2.1, 3.3, 50], "single", k=2)
    assert "only sets 1 row of 5 apart" in " ".join(str(alone).split())


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (np.ones((5, 2)), "all distances are equal"),
        (np.arange(5.0), "all merges are at one height"),
    ],
)
def test_a_flat_tree_has_no_cut_and_no_correlation(rows, reason):
    with warnings.catch_warnings(action="ignore", category=cg.ClusterGaugeWarning):
        result = cg.evaluate_tree(rows, "single")
    assert (result.k, result.measures["cophenetic_correlation"].reason) == (1, reason)
    assert "No cut" in str(result)
    json.dumps(result.to_dict(), allow_nan=False)


def broken(row, column, value):
    matrix = Z.copy()
    matrix[row, column] = value
    return matrix


@pytest.mark.parametrize(
    ("linkage", "message"),
    [
        (broken(5, 0, 95), "Row 5 .* joins cluster 95, but only the clusters 0 to 94"),
        (broken(5, 1, -1), "Row 5 .* joins cluster -1"),
        (broken(5, 1, 2.5), "Row 5 .* joins cluster 2.5"),
        (broken(5, 1, np.inf), "Row 5 .* joins cluster inf"),
        (broken(7, 0, Z[2, 0]), "Row 7 .* again, after row 2"),
        (broken(0, 0, Z[0, 1]), "Row 0 .* to itself"),
        (broken(9, 2, np.nan), "Row 9 .* height nan"),
        (broken(9, 2, -1), "Row 9 .* height -1"),
        (broken(0, 3, 7), "Row 0 .* size 7, but its clusters hold 2 rows"),
        (Z[:40], "lacks merges: its 40 would join 41 rows"),
        (Z[3:], "lacks merges: .* a cluster of 90"),
        (hierarchy.linkage([[0], [1], [3], [9]])[:-1], "if it is whole, and so of 3 rows"),
        (Z[:, :3], "four columns"),
        (hierarchy.linkage(X[:50]), "joins 50 rows, but the data has 90"),
        ("avarage", "Did you mean 'average'"),
        (AgglomerativeClustering(), "not fitted"),
        (AgglomerativeClustering().fit(X[::-1]), "compute_distances=True"),
        (object(), "cannot be read"),
    ],
)
def test_a_broken_linkage_is_refused_at_its_place(linkage, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate_tree(X, linkage)


def test_what_cannot_be_built_or_cut_is_refused():
    with pytest.raises(cg.InputError, match="needs Euclidean"):
        cg.evaluate_tree(X, "ward", metric="cosine")
    with pytest.raises(cg.InputError, match="up to 25,000 rows"):
        cg.evaluate_tree(np.arange(25_001.0), "average")
    with pytest.raises(cg.InputError, match="No height cuts"):
        cg.evaluate_tree(X, Z, k=[90])
    with pytest.raises(cg.InputError, match="Use evaluate_tree"):
        cg.evaluate(X, TRUTH, measures="cophenetic_correlation")
    with pytest.raises(cg.InputError, match="Use evaluate_tree"):
        cg.evaluate(X, TRUTH, measures="cophenetic-correlation")


def test_the_dendrogram_folds_branches_and_marks_the_cut():
    result = cg.evaluate_tree(X, Z, k=6)
    ax = result.plot(Figure().add_subplot())
    names = [label.get_text() for label in ax.get_yticklabels()]
    drawn = hierarchy.dendrogram(Z, 30, "lastp", no_plot=True)["ivl"]
    assert names == [f"{name[1:-1]} rows" if "(" in name else f"#{name}" for name in drawn]
    assert [result.height] * 2 in [list(line.get_xdata()) for line in ax.lines]


def test_the_command(cli, tmp_path):
    table = pd.DataFrame(X, columns=list("xyz")).assign(kind=TRUTH)
    table.loc[4, "x"] = None
    table.to_csv(data := tmp_path / "data.csv", index=False)
    kept = np.delete(X, 4, axis=0)
    np.save(tmp_path / "z.npy", matrix := hierarchy.linkage(kept, "ward"))
    expected = cg.evaluate_tree(kept, matrix, np.delete(TRUTH, 4), k=6)
    page, labels = tmp_path / "tree.html", tmp_path / "labels.csv"
    common = "tree", data, "--truth", "kind", "--k", "2-6", "--json", "--linkage"
    by_name = cli(*common, "ward", "--html", page, "--save-labels", labels).json
    for found in (by_name, cli(*common, tmp_path / "z.npy").json):
        assert (found["k"], found["height"]) == pytest.approx((expected.k, expected.height))
        purity = found["measures"]["dendrogram_purity"]["value"]
        assert purity == pytest.approx(expected["dendrogram_purity"])
    saved = pd.read_csv(labels)["cluster"]
    assert (saved.isna()[4], saved.dropna().tolist()) == (True, expected.labels.tolist())
    assert "ward linkage in data.csv" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("strays", "ending"),
    [
        ([], "into 2 clusters."),
        ([-900], "into 3 clusters, one of which holds only 1 row."),
        ([-900, 2000, 2001], "into 4 clusters, 2 of which hold only 3 rows between them."),
    ],
)
def test_the_headline_tells_stray_rows_from_clusters(strays, ending):
    rows = np.concatenate([np.arange(40), 500 + np.arange(40), strays])
    assert ending in cg.evaluate_tree(rows, "average").to_markdown()


def test_a_note_says_where_a_models_own_cut_is_not_the_one_scored():
    model = AgglomerativeClustering(7, compute_distances=True).fit(X)
    assert "For that cut, pass k=[7]." in " ".join(cg.evaluate_tree(X, model).notes)
    own = cg.evaluate_tree(X, model, k=[7])
    assert adjusted_rand_score(own.labels, model.labels_) == 1
    assert not own.notes
