import gzip
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustergauge.data.documents.reading import as_documents, is_documents_path
from clustergauge.errors import ClusterGaugeWarning, InputError, Notes
from clustergauge.formats import cluto

SPARSE = "4 3 5\n1 2 3 1.5\n\n2 4\n3 1 1 7\n"
DENSE = "4 3\n2 0 1.5\n0 0 0\n0 4 0\n7 0 1\n"
VALUES = [[2, 0, 1.5], [0, 0, 0], [0, 4, 0], [7, 0, 1]]
GRAPH = [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]]


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.mat"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("text", [SPARSE, DENSE])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t\t").replace("\n", " \n "),
        lambda text: text.replace("1.5", "15e-1"),
        lambda text: f"\n{text}\n\n",
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_matrix_reads_the_same_however_it_was_saved(write, text, saved):
    notes = Notes()
    matrix = cluto.read_matrix(path := write(saved(text)), notes)
    assert matrix.entries.toarray().tolist() == VALUES
    assert (matrix.dense, matrix.graph) == (text == DENSE, False)
    named = f"Read {path} as utf-16. If letters look wrong, give --encoding."
    assert notes == ([named] if saved(text) == text.encode("utf-16") else [])


@pytest.mark.parametrize("text", ["3\n1 .5 0\n.5 1 0\n0 0 1\n", "3 5\n1 1 2 .5\n1 .5 2 1\n3 1\n"])
def test_graphs_are_told_from_matrices(write, text):
    matrix = cluto.read_matrix(write(text), Notes())
    assert matrix.graph
    assert matrix.entries.toarray().tolist() == GRAPH


def test_the_caller_settles_a_file_that_fits_both_layouts(write):
    path = write("2 2\n1 1\n2 1\n")
    assert cluto.read_matrix(path, Notes()).entries.toarray().tolist() == [[1, 1], [2, 1]]
    assert cluto.read_matrix(path, Notes(), True).entries.toarray().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("% made by me\n2 2 2\n1 1\n2 1\n", "line 1: .* not a CLUTO header"),
        ("2 2 2\n% one\n1 1\n2 1\n", "line 2: .* no comments"),
        ("2 2 2\n1 1\n0 1\n", "line 3: there is no column 0"),
        ("3 2 2\n\n1 1\n3 1\n", "line 4: there is no column 3"),
        ("2 2 2\n1.5 1\n2 1\n", "line 2: there is no column 1.5"),
        ("3 2 2\n1 1\n2 1\n", "ends at line 3, after 2 rows"),
        ("2 2 2\n1 1\n2 1 1\n", "line 3: the row has 3 fields"),
        ("3 2 4\n2 1\n\n2 1 1 1 2 5\n", "line 4: column 2 is given twice"),
        ("2 3\n1 2 3\n\n1 2\n", "line 4: the row has 2 values"),
        ("2 2 2\n1 nan\n2 1\n", "line 2: 'nan' is not a number"),
        ("2 2 2\n1 1\n2 1,5\n", "line 3: '1,5' is not a number"),
        ("999999999999 5 5\n1 1\n", "line 1: .* limits are"),
        ("2 999999999999 2\n1 1\n1 1\n", "line 1: .* limits are"),
        ("90000 90000\n1 1\n", "line 1: .* limits are"),
        ("0 0 0\n", "line 1: .* limits are"),
        ("MATLAB 5.0 MAT-file", "MATLAB file"),
    ],
)
def test_a_broken_matrix_is_refused_with_its_line(write, text, message):
    with pytest.raises(InputError, match=message):
        as_documents(write(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [("2 2 9\n1 1\n2 1\n", "promises 9 entries"), ("2 2 2\n1 1\n2 1\n1 1\n", "goes on at line 4")],
)
def test_what_cluto_tolerates_is_read_with_a_warning(write, text, message):
    with pytest.warns(ClusterGaugeWarning, match=message):
        assert as_documents(write(text)).n == 2


def test_unused_columns_take_no_room_and_keep_their_numbers(write):
    documents = as_documents(write("2 100000000 2\n7 1\n100000000 1\n"))
    assert documents.right.shape == (2, 2)
    assert [documents.column_name(c) for c in documents.columns] == ["col00007", "col100000000"]


def test_names_beside_a_matrix_are_picked_up(write):
    write("x\r\n y \r\nz z", "data.mat.clabel")
    write("a\nb\nc\nd\n\n", "data.mat.rlabel")
    documents = as_documents(write(SPARSE))
    assert (documents.column_names, documents.row_names) == (["x", "y", "z z"], list("abcd"))


@pytest.mark.parametrize(("text", "message"), [("a\nb\n", "ends at line 2"), ("a\n" * 4, "line 4")])
def test_a_label_file_of_the_wrong_length_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        cluto.read_names(write(text), 3)


def test_solutions_are_read_with_or_without_z_scores_and_written_back(write, tmp_path):
    labels = cluto.read_row_labels(write("-1 0.000000 0.000000\n2 1.39 -1.66\n0\n"), 3)
    cluto.write_solution(tmp_path / "out", labels)
    assert (tmp_path / "out").read_text() == "-1\n2\n0\n"
    with pytest.raises(InputError, match="line 2: 'b' is not a cluster number"):
        cluto.read_row_labels(write("0\nb\n", "data.mat.clustering.2"), 2)


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (SPARSE, "counts", True),
        (DENSE, "counts.txt", True),
        ("Rain in Spain, mainly.\nSnow, sleet, hail.\nSun all day.\nFog\n", "lines.txt", True),
        ("one line without an end", "lines.txt", True),
        ("1 2 3\n4 5 6\n7 8 9\n", "table.txt", False),
        ("5 2\n4 5\n7 8\n", "table.txt", False),
        ("name,kind,size\nab,cd,1\nef,gh,2\nij,kl,3\n", "table.txt", False),
        ("x y\n1.5 2\n3 4.5\n", "table.txt", False),
        ("a,b\n1,2\n", "table.csv", False),
    ],
)
def test_documents_are_told_from_tables(write, text, name, expected):
    assert is_documents_path(write(text, name)) == expected


FIELDS = st.sampled_from([*"0111222334%x", "-1", ".5", "1e308", "-1e308", "1e-320", "nan"])
LINES = st.lists(st.lists(FIELDS, max_size=4).map(" ".join), max_size=5)
HEADERS = st.lists(st.sampled_from(["1", "2", "2", "3"]), min_size=1, max_size=3).map(" ".join)
NEARLY_VALID = st.builds(lambda head, body: "\n".join([head, *body]).encode(), HEADERS, LINES)


@settings(max_examples=600)
@given(
    st.binary(max_size=60) | NEARLY_VALID,
    st.sampled_from([None, None, "correlation", "graph"]),
    st.sampled_from([None, None, "maxtf", "sqrt", "log"]),
)
def test_any_bytes_give_a_result_or_an_input_error(tmp_path_factory, content, similarity, model):
    path = tmp_path_factory.getbasetemp() / "fuzzed.mat"
    path.write_bytes(content)
    readers = [
        lambda: as_documents(path, similarity=similarity, row_model=model).similarity_to_all,
        lambda: np.array([label is None for label in cluto.read_row_labels(path, 2)]),
    ]
    for read in readers:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ClusterGaugeWarning)
            try:
                numbers = read()
            except InputError:
                continue
        assert np.isfinite(numbers).all()


def test_a_text_file_of_labels_may_have_a_header(cli, examples, tmp_path):
    solution = examples / "articles.mat.clustering.4"
    (tmp_path / "labels.txt").write_text(f"cluster\n{solution.read_text()}")
    plain, headed = (
        cli("score", examples / "articles.mat", "--labels", labels, "--json").json["measures"]
        for labels in (solution, tmp_path / "labels.txt")
    )
    assert headed == plain


@pytest.mark.parametrize(
    "content",
    [SPARSE.encode("utf-8-sig"), SPARSE.encode("utf-16"), gzip.compress(SPARSE.encode(), mtime=0)],
    ids=["marked", "utf-16", "gzip"],
)
@pytest.mark.parametrize("name", ["matrix.txt", "matrix.csv"])
def test_a_matrix_is_known_by_its_content_however_it_was_saved(tmp_path, content, name):
    (tmp_path / name).write_bytes(content)
    assert cluto.is_cluto_file(tmp_path / name)


def test_a_matrix_on_standard_input(cli, tmp_path, monkeypatch):
    (tmp_path / "m.mat").write_text("4 3 5\n1 2 3 1.5\n1 1\n2 4\n3 1\n")
    (tmp_path / "labels.txt").write_text("0\n0\n1\n1\n")
    flags = ("--labels", tmp_path / "labels.txt", "--json")
    expected = cli("score", tmp_path / "m.mat", *flags).json["measures"]
    with (tmp_path / "m.mat").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert cli("score", "-", *flags).json["measures"] == expected
