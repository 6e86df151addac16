import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from clustergauge.data.documents.reading import as_documents, holds_documents
from clustergauge.errors import ClusterGaugeWarning, InputError

TEXTS = ["The cat sat on the mat", "Cats and the cat purr", "the", "Stocks fell; stocks rose", ""]


def similarities(documents):
    return (documents.left @ documents.right.T).toarray()


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, pl.Series])
def test_text_becomes_scikit_learns_tf_idf(container):
    assert holds_documents(container(TEXTS))
    documents = as_documents(container(TEXTS))
    expected = TfidfVectorizer(stop_words="english").fit_transform(TEXTS).toarray()
    assert documents.kept.tolist() == [True, True, False, True, False]
    assert documents.vectors().toarray() == pytest.approx(expected[[0, 1, 3]])
    assert any("2 empty documents" in note and "rows 3, 5" in note for note in documents.notes)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_text_is_an_empty_document(missing):
    assert as_documents(["red fox", missing, "red hen"]).kept.tolist() == [True, False, True]


def test_stop_words_can_be_kept_or_named():
    assert "the" in as_documents(TEXTS, stop_words="none").column_names
    assert {"the", "cat"} & set(as_documents(TEXTS, stop_words=["Cat"]).column_names) == {"the"}


def test_a_file_of_lines_and_a_folder_equal_the_list(tmp_path):
    (tmp_path / "lines.txt").write_text("\r\n".join(TEXTS[:4]) + "\r\n")
    (tmp_path / "folder" / "b").mkdir(parents=True)
    for name, text in zip(["a.txt", "b/1.txt", "b/2.txt", "c.txt"], TEXTS, strict=False):
        (tmp_path / "folder" / name).write_text(text)
    (tmp_path / "folder" / ".hidden.txt").write_text("secret")
    (tmp_path / "folder" / "photo.png").write_bytes(b"\x89PNG\0")
    expected = similarities(as_documents(TEXTS[:4]))
    for source in ["lines.txt", "folder"]:
        assert similarities(as_documents(str(tmp_path / source))) == pytest.approx(expected)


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
    notes = " ".join(as_documents(folder / "prune500.mat").notes)
    assert "idf" in notes
    assert "found in one row only" in notes
    assert "one row only" not in " ".join(as_documents(folder / "prune499.mat").notes)
    with pytest.warns(ClusterGaugeWarning, match="idf was ignored"):
        dense = as_documents(folder / "counts_dense.mat", column_model="idf")
    assert dense.settings["column_model"] == "none"


@pytest.mark.parametrize(
    ("graph", "message"), [([[1, 0.8], [0.2, 1]], "not symmetric"), ([[0, 0.5], [0.5, 0]], "diag")]
)
def test_a_doubtful_graph_is_warned_of(graph, message):
    with pytest.warns(ClusterGaugeWarning, match=message):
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
    with pytest.raises(InputError, match=message):
        as_documents(source, **options)
