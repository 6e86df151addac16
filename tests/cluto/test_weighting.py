import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

import clustergauge as cg
from clustergauge.data.documents.reading import as_documents

TEXTS = ["The cat sat on the mat", "Cats and the cat purr", "the", "Stocks fell; stocks rose", ""]


def similarities(documents):
    return (documents.left @ documents.right.T).toarray()


def scored(source, n_rows, **options):
    return cg.evaluate(source, np.arange(n_rows) % 2, **options)


def words_in(texts, **options):
    """Each text is a cluster, and has so few words that all of them describe it."""
    features = cg.evaluate(texts, range(len(texts)), **options).features
    return set(features["feature"][features["kind"] == "descriptive"])


def assert_scikit_learns_vectors(texts):
    vectorizer = TfidfVectorizer(stop_words="english")
    expected, documents = vectorizer.fit_transform(texts), as_documents(texts)
    assert documents.column_names == vectorizer.get_feature_names_out().tolist()
    assert abs(documents.vectors() - expected[documents.kept]).max() < 1e-14


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, pl.Series])
def test_text_becomes_scikit_learns_tf_idf(container):
    assert_scikit_learns_vectors(container(TEXTS))
    notes = scored(container(TEXTS), 5).notes
    assert any("2 empty documents" in note and "rows 3, 5" in note for note in notes)


# Among them: a final sigma, a capital whose lower case is two characters, a mark, a joiner, and
# a letter and a tag from the highest planes.
@given(st.lists(st.text("aBΣİß_1²'.- \n\0é\u0301\u200d中😀\U00020bb7\U000e0067", max_size=30)))
def test_any_characters_are_split_as_scikit_learn_splits_them(texts):
    assert_scikit_learns_vectors(["word", *texts])


def test_real_text_in_many_chunks_gives_scikit_learns_vectors(examples, monkeypatch):
    monkeypatch.setattr("clustergauge.data.texts.reading.CHUNK_TOKENS", 600)
    assert_scikit_learns_vectors((examples / "corpus.txt").read_text().splitlines())


def test_the_english_stop_words_are_scikit_learns(reference_data):
    with gzip.open(reference_data / "topics" / "bbc" / "corpus.txt.gz", "rt") as lines:
        assert_scikit_learns_vectors([*lines, " ".join(ENGLISH_STOP_WORDS)])


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_text_is_an_empty_document(missing):
    notes = cg.evaluate(["red fox", missing, "red hen"], [0, 0, 1]).notes
    assert any("1 empty document" in note and "row 2," in note for note in notes)


def test_stop_words_can_be_kept_named_or_read(tmp_path):
    texts = ["The cat", "the dog purrs"]
    (tmp_path / "stop.txt").write_text("Cat,\ndog\n")
    assert words_in(texts) == {"cat", "dog", "purrs"}
    assert words_in(texts, stop_words="none") == {"the", "cat", "dog", "purrs"}
    assert words_in(texts, stop_words=["Cat"]) == {"the", "dog", "purrs"}
    assert words_in(texts, stop_words=tmp_path / "stop.txt") == {"the", "purrs"}


def test_a_file_of_lines_and_a_folder_equal_the_list(tmp_path):
    (tmp_path / "lines.txt").write_text("\r\n".join(TEXTS[:4]) + "\r\n")
    (tmp_path / "blank_end.dat").write_text("\n".join(TEXTS[:4]) + "\n\n \n")
    (tmp_path / "folder" / "b").mkdir(parents=True)
    for name, text in zip(["a.txt", "b/1.txt", "b/2.txt", "c.txt"], TEXTS, strict=False):
        (tmp_path / "folder" / name).write_text(text)
    (tmp_path / "folder" / ".hidden.txt").write_text("secret")
    (tmp_path / "folder" / "photo.png").write_bytes(b"\x89PNG\0")
    expected = scored(TEXTS[:4], 4).to_dict()
    for source in ["lines.txt", "blank_end.dat", "folder"]:
        found = scored(str(tmp_path / source), 4).to_dict()
        assert found["measures"] == expected["measures"]
        assert found["features"] == expected["features"]


def test_a_long_line_stays_one_document(tmp_path, monkeypatch):
    monkeypatch.setattr("clustergauge.formats.corpora.LONGEST_LINE", 100)
    monkeypatch.setattr("clustergauge.formats.text._BLOCK_BYTES", 50)
    texts = ["red fox " * 100, "red hen", "blue sea"]
    (tmp_path / "lines.txt").write_text("\n".join(texts))
    assert scored(tmp_path / "lines.txt", 3)["cluto_i2"] == scored(texts, 3)["cluto_i2"]


@pytest.mark.parametrize("separator", ["\t", ", ", " | "])
def test_a_table_of_words_under_any_name_is_no_prose(separator, tmp_path):
    rows = [["colour", "shape", "size"], *[["red", "round", "1"], ["blue", "flat", "9"]] * 3]
    (tmp_path / "things.dat").write_text("\n".join(map(separator.join, rows)))
    result = cg.evaluate(tmp_path / "things.dat", "colour", columns=["size"])
    assert result["silhouette"] == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_correlation_is_pearsons_without_filling_sparse_rows(form):
    values = np.random.default_rng(0).poisson(0.6, (12, 9)).astype(float)
    values[0] += 1e7
    documents = as_documents(form(values), similarity="corr")
    assert documents.right.nnz <= np.count_nonzero(values) + 12
    assert similarities(documents) == pytest.approx(np.corrcoef(values), abs=1e-7)
    vectors = documents.vectors()
    assert (vectors @ vectors.T).toarray() == pytest.approx(np.corrcoef(values), abs=1e-7)


def test_a_constant_row_has_no_correlation():
    documents = as_documents([[0.1, 0.1, 0.1], [1, 2, 4], [0, 0, 0]], similarity="correlation")
    assert documents.kept.tolist() == [False, True, False]


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_values_neither_overflow_nor_vanish(scale):
    values = np.array([[3.0, 4], [1, 0]])
    assert similarities(as_documents(values * scale))[0, 1] == pytest.approx(0.6)


def test_a_matrix_in_memory_is_taken_as_given_and_left_untouched():
    values = sparse.csr_array(np.array([[3.0, 4], [1, 0]]))
    assert as_documents(values).vectors().toarray() == pytest.approx(np.array([[0.6, 0.8], [1, 0]]))
    assert as_documents(values, column_model="idf").n == 1
    assert values.data.tolist() == [3, 4, 1]


def test_clutos_defaults_are_stated(reference_data):
    folder = reference_data / "stopping" / "synthetic"
    notes = " ".join(scored(folder / "prune500.mat", 500).notes)
    assert "idf" in notes
    assert "found in one row only" in notes
    assert "one row only" not in " ".join(scored(folder / "prune499.mat", 499).notes)
    with pytest.warns(cg.ClusterGaugeWarning, match="idf was ignored"):
        dense = as_documents(folder / "counts_dense.mat", column_model="idf")
    assert dense.settings["column_model"] == "none"


@pytest.mark.parametrize(
    ("graph", "message"), [([[1, 0.8], [0.2, 1]], "not symmetric"), ([[0, 0.5], [0.5, 0]], "diag")]
)
def test_a_doubtful_graph_is_warned_of(graph, message):
    with pytest.warns(cg.ClusterGaugeWarning, match=message):
        assert similarities(as_documents(graph, similarity="graph"))[0, 1] == 0.5


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([[1, 2], [3, np.nan]], {}, "row 1, column 1"),
        ([[1, -2], [3, 1]], {"row_model": "log"}, "no logarithm"),
        ([[1, 2], [3, 1]], {"column_model": "idf"}, "Every row is empty"),
        ([[1, 2], [3, 1]], {"row_model": "lg"}, "Did you mean 'log'"),
        ([[1, 2, 3], [3, 1, 1]], {"similarity": "graph"}, "square"),
        ([[1, 2], [2, 1]], {"similarity": "graph", "row_model": "log"}, "no row or column model"),
        ([[1, 2], [3]], {}, "matrix of real numbers"),
        ([], {}, "matrix of real numbers"),
        (["the", "a"], {}, "no words"),
        (TEXTS, {"similarity": "graph"}, "not a similarity graph"),
        (TEXTS, {"stop_words": "klingon"}, "no list of stop words"),
        ("absent.mat", {}, "no file"),
    ],
)
def test_bad_input_is_explained(source, options, message):
    with pytest.raises(cg.InputError, match=message):
        as_documents(source, **options)
