import itertools
import math
import shutil

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import silhouette_score

import clustergauge as cg

TEXTS = ["red fox", "red hen fox", "", "blue sea", "blue sky sea", "sea fox"]
LABELS = [0, 0, 0, 1, 1, 1]
GRAPH = np.array([[1, 0.8, 0.1, 0], [0.8, 1, 0.2, 0.1], [0.1, 0.2, 1, 0.6], [0, 0.1, 0.6, 1]])


@pytest.fixture
def articles(examples):
    return pl.read_csv(examples / "articles.csv")


def test_a_text_column_gets_clutos_report(cli, examples, articles):
    arguments = ["score", examples / "articles.csv", "--text", "body", "--labels", "cluster"]
    scores = cli(*arguments, "--truth", "topic", "--json").json
    vectors = TfidfVectorizer(stop_words="english").fit_transform(articles["body"]).toarray()
    sums = [vectors[articles["cluster"].to_numpy() == label].sum(axis=0) for label in range(4)]
    assert scores["measures"]["cluto_i2"]["value"] == pytest.approx(sum(map(np.linalg.norm, sums)))
    assert {"cluto_entropy", "purity", "senseclusters_f"} <= set(scores["measures"])
    assert {"oven", "goal", "star", "soil"} <= set(scores["features"]["feature"])
    assert all(word in cli(*arguments).out for word in ["ISim", "discriminating", "stop words"])


def test_other_measures_see_the_unit_vectors_under_cosine(articles):
    vectors = TfidfVectorizer(stop_words="english").fit_transform(articles["body"])
    expected = silhouette_score(vectors, articles["cluster"], metric="cosine")
    assert cg.silhouette(articles["body"], articles["cluster"]) == pytest.approx(expected)


def test_the_command_and_the_library_agree_on_a_cluto_file(cli, examples):
    matrix, solution = examples / "articles.mat", examples / "articles.mat.clustering.4"
    printed = cli("score", matrix, "--labels", solution, "--row-model", "log", "--json").json
    assert printed == cg.evaluate(str(matrix), str(solution), row_model="log").to_dict()
    assert any("articles.mat.rclass" in note for note in printed["notes"])
    assert printed["measures"]["cluto_h1"]["value"] == cg.cluto_h1(
        matrix, solution, row_model="log"
    )


def test_a_short_class_file_stops_the_command_with_its_line(cli, examples, tmp_path):
    matrix = shutil.copy(examples / "articles.mat", tmp_path)
    (tmp_path / "classes").write_text("a\nb\n")
    solution = examples / "articles.mat.clustering.4"
    outcome = cli("score", matrix, "--labels", solution, "--truth", tmp_path / "classes")
    assert outcome.code == 2
    assert "ends at line 2" in outcome.err


def test_a_folder_is_scored_and_its_files_are_named(cli, tmp_path):
    (tmp_path / "texts").mkdir()
    for number, text in enumerate(TEXTS):
        (tmp_path / "texts" / f"{number}.txt").write_text(text)
    (tmp_path / "labels.csv").write_text("cluster\n" + "\n".join(map(str, LABELS)))
    saving = ["--save-points", tmp_path / "points.csv", "--json"]
    scores = cli("score", tmp_path / "texts", "--labels", tmp_path / "labels.csv", *saving).json
    assert scores["measures"]["cluto_i1"]["value"] == pytest.approx(cg.cluto_i1(TEXTS, LABELS))
    points = pl.read_csv(tmp_path / "points.csv")
    assert points.filter(pl.col("cluster").is_null())["name"].to_list() == ["2.txt"]


def test_an_empty_document_counts_against_recall_alone():
    result = cg.evaluate(TEXTS, LABELS, truth=list("aazbbb"))
    assert (result.n, result["purity"], result["senseclusters_precision"]) == (5, 1, 1)
    assert result["senseclusters_recall"] == 5 / 6


def test_a_graph_is_scored_as_scluster_does(cli, tmp_path):
    result = cg.evaluate(GRAPH, [0, 0, 1, 1], similarity="graph")
    assert result["cluto_i2"] == pytest.approx(math.sqrt(3.6) + math.sqrt(3.2))
    assert result.clusters["isim"] == pytest.approx([0.8, 0.6])
    assert result.clusters["esim"] == pytest.approx([0.1, 0.1])
    assert cg.cluto_i2(None, [0, 0, 1, 1], graph=GRAPH) == result["cluto_i2"]
    np.savetxt(tmp_path / "four.graph", GRAPH, header="4", comments="")
    (tmp_path / "solution").write_text("0\n0\n1\n1\n")
    arguments = ["score", tmp_path / "four.graph", "--labels", tmp_path / "solution", "--json"]
    every = cli(*arguments, "--measures", "all").json["measures"]
    assert every["cluto_i2"]["value"] == pytest.approx(result["cluto_i2"])
    assert every["modularity_affinity"]["value"] > 0
    assert "needs vectors" in cli(*arguments, "--measures", "silhouette").err


def test_one_cluster_has_no_outside_and_a_singleton_no_spread():
    whole = cg.evaluate(TEXTS, [0] * 6)
    assert (whole["cluto_g1"], whole["cluto_h2"]) == pytest.approx((1, 1 / 5))
    assert np.isnan(whole.clusters["esim"]).all()
    assert set(whole.features["kind"]) == {"descriptive"}
    table = cg.evaluate(TEXTS, [0, 1, 1, 1, 1, 1]).clusters
    assert (table["isim"][0], table["isdev"][0], table["esdev"][0]) == pytest.approx((1, 0, 0))


@pytest.mark.parametrize("noise", [None, "drop", "cluster", "singletons"])
@pytest.mark.parametrize("labels", [[-1, 0, 0, 1, 1, -1], [-1] * 6, [-1, -1, 0, -1, -1, -1]])
def test_noise_follows_the_policy(noise, labels):
    result = cg.evaluate(TEXTS, labels, truth=list("aabbbb"), noise=noise)
    vectors = TfidfVectorizer().fit_transform(TEXTS).toarray()
    groups = [[row for row in (0, 1, 3, 4, 5) if labels[row] == label] for label in (-1, 0, 1)]
    extra = {"cluster": groups[:1], "singletons": [[row] for row in groups[0]]}.get(noise, [])
    expected = sum(np.linalg.norm(vectors[rows].sum(axis=0)) for rows in groups[1:] + extra)
    assert result["cluto_i2"] == pytest.approx(expected or math.nan, nan_ok=True)
    assert "Scores" in repr(result)


def test_a_zero_row_of_a_plain_array_is_named():
    with pytest.warns(cg.UndefinedMeasureWarning, match="row 1 .* all zeros"):
        assert math.isnan(cg.cluto_i2([[1, 0], [0, 0], [0, 2]], [0, 0, 1]))
    assert cg.cluto_i2([[1, 0], [0, 0], [0, 2]], [0, 0, 1], similarity="cosine") == 2


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(0, 2)), min_size=1, max_size=14))
def test_senseclusters_scores_come_from_a_best_pairing(rows):
    labels, truth = np.array(rows).T
    clusters, classes = sorted(set(labels) - {-1}), sorted(set(truth))
    size = min(len(clusters), len(classes))
    hits, least = max(
        (
            sum(((labels == a) & (truth == b)).sum() for a, b in zip(chosen, order, strict=True)),
            -np.isin(labels, chosen).sum(),
        )
        for chosen in itertools.combinations(clusters, size)
        for order in itertools.permutations(classes, size)
    )
    result = cg.evaluate(None, labels, truth=truth, measures="senseclusters_recall,senseclusters_f")
    assert result["senseclusters_recall"] == pytest.approx(hits / len(rows))
    assert result["senseclusters_f"] == pytest.approx(2 * hits / (len(rows) - least))


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (TEXTS[:5], {}, "5 documents, but 6 labels"),
        (TEXTS, {"columns": ["a"]}, "not documents"),
        (TEXTS, {"top_features": -1}, "top_features is -1"),
        (pl.DataFrame({"body": TEXTS}), {"row_model": "log"}, "column of text"),
        ("table.csv", {}, "no file table.csv"),
    ],
)
def test_bad_requests_are_explained(X, options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate(X, LABELS, **options)


def test_an_array_file_is_documents_once_a_similarity_is_named(cli, tmp_path):
    np.save(tmp_path / "graph.npy", GRAPH)
    np.save(tmp_path / "labels.npy", [0, 0, 1, 1])
    arguments = ["score", tmp_path / "graph.npy", "--labels", tmp_path / "labels.npy"]
    scores = cli(*arguments, "--similarity", "graph", "--json").json["measures"]
    assert scores["cluto_i1"]["value"] == pytest.approx(3.4)
    assert "holds an array" in cli(*arguments, "--text", "body").err
