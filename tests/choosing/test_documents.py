"""choose_k on text, sparse matrices and CLUTO files."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score

import clustergauge as cg
from benchmarks.planted_topics import as_texts, planted_counts
from clustergauge.tallies import documents

COUNTS, TRUTH = planted_counts("blocks", 5, seed=100)
VECTORS = TfidfTransformer().fit_transform(COUNTS)


@pytest.mark.parametrize("n_topics", [3, 5, 8, 12])
@pytest.mark.parametrize("kind", ["blocks", "bursty", "short"])
def test_planted_topics_are_counted(kind, n_topics):
    assert cg.choose_k(planted_counts(kind, n_topics, seed=100)[0]).k == n_topics


@pytest.mark.parametrize("top", [6, 10, 20, 40])
def test_one_recommendation_on_any_range(top):
    assert cg.choose_k(VECTORS, k=range(1, top + 1)).k == 5


@pytest.mark.parametrize("algorithm", ["rb", "rbr", "direct"])
@pytest.mark.parametrize("criterion", ["i1", "i2", "e1", "h1", "h2"])
def test_every_method_and_criterion(algorithm, criterion):
    result = cg.choose_k(VECTORS, algorithm=algorithm, criterion=criterion, k=9)
    assert (result.k, result.to_dict()["criterion"]) == (5, criterion)


def test_texts_default_to_rbr_and_empty_ones_stay_unclustered():
    result = cg.choose_k(["", *as_texts(COUNTS)], k=9)
    assert (result.k, result.algorithm, result.labels[0]) == (5, "rbr", -1)
    assert adjusted_rand_score(TRUTH, result.labels[1:]) > 0.95


def test_counts_are_weighted_and_weights_are_not():
    assert cg.choose_k(COUNTS, k=7).settings["column_model"] == "idf"
    assert cg.choose_k(VECTORS, k=7).settings["column_model"] == "none"


def test_curves_match_their_definitions():
    result, dense = cg.choose_k(VECTORS, algorithm="rb", k=7), VECTORS.toarray()
    for candidate in result.candidates[1:]:
        k, labels = candidate.k, candidate.labels
        sums, sizes = np.eye(k)[labels].T @ dense, np.bincount(labels)
        lengths = np.linalg.norm(sums, axis=1)
        h1 = (lengths**2 / sizes).sum() / (sizes * (sums @ sums.sum(axis=0)) / lengths).sum()
        expected = {
            "pedersen_ch": (len(dense) - k) / (k - 1) / h1,
            "calinski_harabasz": calinski_harabasz_score(dense, labels),
            "silhouette": silhouette_score(dense, labels, metric="cosine"),
        }
        assert {name: result.rules[name].scores[k] for name in expected} == pytest.approx(expected)
        assert result.curve[k] == pytest.approx(lengths.sum())


def test_other_forms_of_the_same_documents():
    assert cg.choose_k((VECTORS @ VECTORS.T).toarray(), similarity="graph", k=9).k == 5
    assert cg.choose_k(VECTORS.toarray(), algorithm="rb", k=9).k == 5
    assert cg.choose_k(VECTORS, similarity="correlation", k=9).k == 5
    assert cg.choose_k(as_texts(COUNTS), algorithm="ward", k=9).k == 5
    assert cg.choose_k(as_texts(COUNTS), labelings=[TRUTH % 2, TRUTH]).k == 5


def test_the_silhouette_of_documents_in_blocks_and_with_noise(monkeypatch):
    monkeypatch.setattr(documents, "_CELLS_AT_ONCE", 2 * VECTORS.shape[1])
    labels = np.where(np.arange(len(TRUTH)) % 7, TRUTH, -1)
    kept = labels >= 0
    expected = silhouette_score(VECTORS[kept], labels[kept], metric="cosine") * kept.mean()
    for data, similarity in (VECTORS, "cosine"), (5 * VECTORS @ VECTORS.T, "graph"):
        result = cg.choose_k(data, similarity=similarity, labelings=[labels])
        assert result.candidates[0].scores["silhouette"] == pytest.approx(expected)


def test_adapted_gap():
    gap = cg.choose_k(VECTORS, algorithm="rb", k=8, gap=True, n_references=3).rules["gap"]
    assert gap.selections["globalSEmax"] == 5
    assert abs(gap.scores[1]) < 0.05 * gap.scores[5]


def test_compat_mode_sweeps_as_senseclusters_did(cli, reference_data):
    path = reference_data / "stopping/senseclusters/stopping/inputs/testA8.vectors"
    got = cli("choose-k", path, "--compat", "senseclusters", "--delta", 0, "--json").json
    # Four groups of 20 equal rows. CLUTO split them one to three at k = 2, for 54.6.
    assert list(got["curve"].values()) == [40.0, 56.6, 68.3, 80.0, 80.0]
    assert [got["rules"][name]["k"] for name in ("pk1", "pk2")] == [1, 5]


def test_compat_mode_goes_past_the_default_range(reference_data):
    path = reference_data / "stopping/senseclusters/stopping/inputs/testA1.vectors"
    assert 70 < len(cg.choose_k(path, compat="senseclusters").curve) < 99  # the program: 84


def test_the_command_on_a_cluto_file_and_a_text_column(cli, examples, tmp_path):
    solution = tmp_path / "articles.solution"
    got = cli(
        "choose-k", examples / "articles.mat", "--k", "1-9", "--save-labels", solution, "--json"
    )
    assert np.bincount(np.loadtxt(solution, int)).tolist() == got.json["sizes"]
    (table := tmp_path / "texts.csv").write_text(
        "id,body\n" + "".join(f"{row},{text}\n" for row, text in enumerate(as_texts(COUNTS)))
    )
    printed = cli("choose-k", table, "--text", "body").out
    assert "Recommended: k = 5, by repeated bisection" in printed
    assert "Algorithm: rbr." in printed


def test_a_column_of_texts(examples):
    assert cg.choose_k(examples / "articles.csv", text="body", k=7).k == 4
