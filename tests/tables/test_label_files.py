from pathlib import Path

import numpy as np
import pytest

from clustergauge.cli.specs import save_rows
from clustergauge.data.ids import own_ids
from clustergauge.data.label_files import load_labels
from clustergauge.errors import ClusterGaugeWarning, InputError
from clustergauge.formats.readers import read_data, read_table

DATA = "Customer ID,x,Kind\n007,1.5,a\n003,2.5,b\n=1+1,,a\n010,4.5,b\n"


@pytest.fixture
def table(saved, notes):
    return lambda content: read_table(saved(content), notes=notes)


@pytest.fixture
def labels(table, saved, notes):
    def load(content, data=DATA, column=""):
        data = table(data) if isinstance(data, str) else data
        return load_labels(saved(content, "l.csv") + column, data, notes=notes).tolist()

    return load


def test_a_column_comes_before_a_file(table, saved, notes):
    saved("1\n2\n1\n2\n", "kind")
    assert load_labels("kind", table(DATA), notes=notes) == "Kind"
    with pytest.raises(InputError, match=r"no column or file 'knid'\. Did you mean 'Kind'"):
        load_labels("knid", table(DATA), notes=notes)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0\n1\n1\n-1\n", [0, 1, 1, -1]),
        ("cluster\n0\n1\n1\n-1\n\n\n", [0, 1, 1, -1]),
        ("0.000000e+00\n1.000000e+00\n1.000000e+00\n2.000000e+00\n", [0, 1, 1, 2]),
        ("u\nv\nu\nv\n", ["u", "v", "u", "v"]),
        ("c0\nc1\nc1\nc2\n", ["c0", "c1", "c1", "c2"]),
        ("kind\nbig cat\ndog\ndog\nbig cat\n", ["big cat", "dog", "dog", "big cat"]),
        ("cat\ndog\ndog\ncat\n", ["cat", "dog", "dog", "cat"]),
        ("noise\n1\n1\nnoise\n", ["noise", "1", "1", "noise"]),
        ("kind\ncat\n\ndog\ndog\n", ["cat", None, "dog", "dog"]),
        ("NA\n1\n1\n2\n", [None, 1, 1, 2]),
        ("0,1,1,2\n", [0, 1, 1, 2]),
        (",0\n0,5\n1,5\n2,6\n3,5\n", [5, 5, 6, 5]),
        ('"","x"\n"1",5\n"2",5\n"3",6\n"4",5\n', [5, 5, 6, 5]),
        ("customer_id,group\n10,d\n7,a\n=1+1,c\n3,b\n", ["a", "b", "c", "d"]),
        ("010,4\n007,1\n=1+1,3\n003,2\n", [1, 2, 3, 4]),
    ],
)
def test_label_files(labels, content, expected):
    assert labels(content) == expected


def test_the_header_that_pandas_gives_a_series_is_a_warning(labels):
    with pytest.warns(ClusterGaugeWarning, match="header that pandas writes"):
        assert labels("0\n2\n1\n1\n2\n") == [2, 1, 1, 2]


def test_ids_without_a_label_are_a_warning(labels):
    with pytest.warns(ClusterGaugeWarning, match="no label for 2 rows"):
        assert labels("Customer ID,cluster\n003,1\n007,2\n999,1\n") == [2, 1, None, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n2\n1\n", "has 3 labels, but the data has 4 rows"),
        ("kind\ncat\ndog\ncat\n\n", "has 3 labels"),
        ("customer id,c\n3,1\n3,2\n7,1\n10,1\n", "'3' more than once"),
        ("customer id,c\n1,1\n2,2\n4,1\n5,1\n", "Check that the two files belong together"),
        ("row,c\n1,1\n0,2\n3,1\n2,1\n", "not in the order of 'row'"),
        ("a,b\n1,1\n1,2\n2,1\n2,2\n", "Name one, as in l.csv:b"),
    ],
)
def test_label_files_that_are_refused(labels, content, message):
    with pytest.raises(InputError, match=message):
        labels(content)


def test_a_column_of_a_label_file(labels):
    assert labels("a,b\n1,1\n1,2\n2,1\n2,2\n", column=":B") == [1, 2, 1, 2]


def test_labels_in_an_array_file(saved, notes):
    np.save("x.npy", np.eye(3))
    np.save("l.npy", [[1], [2], [1]])
    data = read_data("x.npy", notes=notes)
    assert load_labels("l.npy", data, notes=notes).tolist() == [1, 2, 1]
    with pytest.raises(InputError, match="one value a row"):
        load_labels("x.npy", data, notes=notes)


def test_saved_labels_stand_beside_the_ids_and_follow_them_back(table, labels):
    save_rows("out.csv", own_ids(table(DATA)), {"cluster": [0, 1, None, 1]}, ["t.csv"])
    written = Path("out.csv").read_text()
    assert written == "Customer ID,cluster\n007,0\n003,1\n'=1+1,\n010,1\n"
    header, *rows = DATA.splitlines(keepends=True)
    assert labels(written, header + "".join(rows[::-1])) == [1, None, 1, 0]


def test_without_ids_saved_labels_carry_row_numbers(table, labels):
    data = "Title\n\nx,y\n1.5,2\n\n3.5,4\n0.5,9\n"
    save_rows("out.csv", own_ids(table(data)), {"cluster": np.array([1, 0, 1])}, [])
    assert Path("out.csv").read_text() == "row_in_file,cluster\n4,1\n6,0\n7,1\n"
    assert labels("row_in_file,cluster\n6,0\n4,1\n7,2\n", data) == [1, 0, 2]
    save_rows("out.csv", {}, {"cluster": np.array([1, 0, 1])}, [])
    assert labels(Path("out.csv").read_text(), np.eye(3)) == [1, 0, 1]


def test_a_copy_of_the_data_with_a_label_column_serves_as_labels(labels):
    data = "x,y\n1.5,2\n3.5,4\n0.5,9\n"
    assert labels("x,y,cluster\n1.5,2,0\n3.5,4,1\n0.5,9,0\n", data) == [0, 1, 0]


ORDERS = "Order #,x\n000412,1.5\n000977,2.5\n000205,3.5\n000630,4.5\n"


@pytest.mark.parametrize(
    "content",
    [
        "ref,cluster\n205,3\n412,1\n630,4\n977,2\n",
        "thing,kind\n205.0,3\n412.0,1\n630.0,4\n977.0,2\n",
        ",Order #,cluster\n0,205,3\n1,412,1\n2,630,4\n3,977,2\n",
    ],
)
def test_ids_are_matched_whatever_their_name_and_spelling(labels, content):
    assert labels(content, ORDERS) == [1, 2, 3, 4]


def test_one_strange_id_does_not_stop_the_matching(labels):
    with pytest.warns(ClusterGaugeWarning, match="no label for 1 row"):
        assert labels("ref,cluster\n205,3\n412,1\n631,4\n977,2\n", ORDERS) == [1, 2, 3, None]


def test_sorted_ids_that_match_nothing_are_a_warning(labels):
    with pytest.warns(ClusterGaugeWarning, match="paired in order"):
        labels("id,cluster\n15,3\n22,1\n31,4\n77,2\n", ORDERS)


def test_row_numbers_beside_real_ids_are_no_part_of_the_key(labels):
    data = "row,id,x\n1,b,1.5\n2,d,2.5\n3,a,3.5\n4,c,4.5\n"
    assert labels("row,id,cluster\n1,a,3\n2,b,1\n3,c,4\n4,d,2\n", data) == [1, 2, 3, 4]


def test_rows_counted_from_0_are_not_matched_to_ids_from_1(labels):
    data = "id,x\n1,1.5\n2,2.5\n3,3.5\n4,4.5\n"
    assert labels(",cluster\n0,5\n1,6\n2,6\n3,5\n", data) == [5, 6, 6, 5]


def test_a_fresh_index_beside_a_shuffled_one_is_a_warning(labels):
    data = "id,x\n2,1.5\n0,2.5\n3,3.5\n1,4.5\n"
    with pytest.warns(ClusterGaugeWarning, match="only counts its rows"):
        assert labels(",cluster\n0,5\n1,6\n2,7\n3,8\n", data) == [7, 5, 8, 6]


def test_labels_numbered_past_nine_stay_apart(labels):
    assert labels("cluster\n1.1\n1.10\n1.2\n1.1\n") == ["1.1", "1.10", "1.2", "1.1"]


@pytest.mark.parametrize(
    "ids", [["100 200 333", "100 200 118"], ["+491701", "+491655"], ["1E1", "2E3"], ["1.1", "1.10"]]
)
def test_saved_ids_keep_their_spelling(table, notes, ids):
    data = table("id,x\n" + "".join(f"{key},0.5\n" for key in [*ids, "7", "8", "9"]))
    save_rows("out.csv", own_ids(data), {"cluster": [0, 1, 1, 0, 1]}, [])
    lines = Path("out.csv").read_text().replace("'", "").splitlines()
    assert lines[1:3] == [f"{ids[0]},0", f"{ids[1]},1"]
    assert load_labels("out.csv", data, notes=notes).tolist() == [0, 1, 1, 0, 1]


@pytest.mark.parametrize(
    "key", ["id,cluster,rank\n1,{}\n2,{}\n3,{}\n4,{}\n", ",cluster,rank\n0,{}\n1,{}\n2,{}\n3,{}\n"]
)
def test_a_ranking_is_not_matched_to_ids(labels, key):
    data = "id,x\n1,1.5\n2,2.5\n3,3.5\n4,4.5\n"
    assert labels(key.format("5,3", "5,1", "6,4", "6,2"), data) == [5, 5, 6, 6]
