"""What may be passed as X and beside it, and what is refused."""

import array
import collections

import dask
import numpy as np
import pandas as pd
import polars as pl
import pytest

import clustergauge as cg

X = np.array([[0, 1], [1, 1.5], [2, 0], [9, 8], [8, 8.5], [9, 7]])
LABELS = [0, 0, 0, 1, 1, 1]


class Unknown:
    """Has a length and items, as a networkx graph and an AnnData object do."""

    shape = (6,)

    def __len__(self):
        return 6

    def __getitem__(self, key):
        pytest.fail("It was indexed.")

    def __iter__(self):
        pytest.fail("It was iterated.")


class Convertible:
    def __init__(self, values):
        self.values = np.array(values)

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize(
    "call",
    [
        lambda it: cg.evaluate(it, LABELS),
        lambda it: cg.evaluate([it] * 6, LABELS),
        lambda it: cg.evaluate(it, LABELS, column_model="idf"),
        lambda it: cg.evaluate(it, LABELS, metric="precomputed"),
        lambda it: cg.evaluate(X, it),
        lambda it: cg.evaluate(X, LABELS, truth=it),
        lambda it: cg.evaluate(X, LABELS, sample_weight=it),
        lambda it: cg.evaluate(X, LABELS, graph=it),
        lambda it: cg.evaluate(pd.DataFrame(X), LABELS, columns=it),
        lambda it: cg.compare(X, it),
        lambda it: cg.compare(X, [LABELS, it]),
        lambda it: cg.choose_k(it),
        lambda it: cg.choose_k(X, labelings=it),
        lambda it: cg.hopkins(it),
        lambda it: cg.silhouette(it, LABELS),
        lambda it: cg.rand(it, LABELS),
    ],
)
@pytest.mark.parametrize("unknown", [Unknown(), dask.delayed(X)], ids=["object", "delayed"])
def test_what_we_do_not_know_is_refused_unread(call, unknown):
    with pytest.raises(cg.InputError):
        call(unknown)


def mapped(folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    "make",
    [
        lambda _: X.tolist(),
        lambda _: tuple(map(tuple, X)),
        lambda _: collections.deque(X),
        lambda _: [pd.Series(row) for row in X],
        lambda _: np.matrix(X),
        lambda _: np.ma.masked_array(X),
        lambda _: Convertible(X),
        lambda _: memoryview(X),
        mapped,
    ],
)
def test_kinds_of_matrix(make, tmp_path):
    assert cg.silhouette(make(tmp_path), LABELS) == cg.silhouette(X, LABELS)


@pytest.mark.parametrize("column", [range(6), pd.Series(range(6)), pl.Series(range(6))])
def test_kinds_of_single_column(column):
    assert cg.silhouette(column, LABELS) == cg.silhouette(np.arange(6), LABELS)


@pytest.mark.parametrize(
    "kind",
    [
        *(tuple, iter, collections.deque, Convertible, np.ma.masked_array),
        *(pd.Series, pd.Index, pd.Categorical, pl.Series),
        lambda labels: array.array("i", labels),
        lambda labels: dict(enumerate(labels)).values(),
        lambda labels: (str(label) for label in labels),
    ],
)
def test_kinds_of_labels(kind):
    assert cg.silhouette(X, kind(LABELS)) == cg.silhouette(X, LABELS)


@pytest.fixture
def files(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    iris = pd.read_csv(examples / "iris.csv").rename(columns={"cluster": "lab"})
    iris.to_csv("iris.txt", sep="\t", index=False)
    iris.to_csv("iris.data", index=False)
    iris.assign(species="sétosa").to_csv("mac.csv", index=False, encoding="mac_roman")
    with pd.ExcelWriter("iris.xlsx") as book:
        iris[:60].to_excel(book, sheet_name="Some", index=False)
        iris.to_excel(book, sheet_name="All", index=False)
    iris[["lab", "species"]].assign(w=np.arange(150) % 3).to_csv("runs.csv", index=False)
    iris["lab"].to_csv("labels.txt", index=False)
    np.save("iris.npy", iris.iloc[:, :4].to_numpy())
    np.save("graph.npy", np.equal.outer(*[iris["species"].to_numpy()] * 2))
    iris.assign(body=iris["species"] + " is an iris").to_csv("texts.csv", index=False)


@pytest.mark.parametrize(
    ("path", "labels", "keywords"),
    [
        ("iris.txt", "lab", {}),
        ("iris.data", "lab", {"truth": "species", "columns": "petal_width,petal_length"}),
        ("mac.csv", "lab", {"encoding": "mac_roman", "truth": "species"}),
        ("iris.xlsx", "lab", {"sheet": "All"}),
        ("iris.npy", "labels.txt", {"truth": "runs.csv:species", "graph": "graph.npy"}),
        ("iris.txt", "runs.csv:lab", {"sample_weight": "runs.csv:w"}),
        ("texts.csv", "lab", {"text": "body"}),
    ],
)
def test_a_path_works_in_python_as_on_the_command_line(cli, files, path, labels, keywords):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in keywords.items()]
    result = cg.evaluate(path, labels, **keywords)
    assert result.to_dict() == cli("score", path, "--labels", labels, *flags, "--json").json
    assert result.k == 3


def test_a_table_in_a_text_file_is_scored_as_a_table(files, examples):
    expected = cg.evaluate(examples / "iris.csv", "cluster")["silhouette"]
    assert cg.evaluate("iris.txt", "lab")["silhouette"] == expected


def test_a_page_names_rows_by_the_ids_of_the_file(tmp_path):
    frame = pd.DataFrame(X, columns=["x", "y"]).assign(id=[f"cust-{n}" for n in range(6)])
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert "cust-2" in cg.evaluate(tmp_path / "t.csv", [0, 0, 1, 1, 1, 1]).to_html()


def test_equal_texts_are_at_no_distance_whatever_the_order_of_their_words():
    labels = np.random.default_rng(0).integers(3, size=90)
    texts = np.array(["tea cup milk", "goal team club", "vote party law"])[labels]
    assert cg.silhouette(texts.tolist(), labels) == pytest.approx(1)


def test_a_column_of_weights_is_read_as_any_column_of_numbers(tmp_path):
    frame, labels = pd.DataFrame({"x": [0.5, 1.5, 2.0, 7.5, 8.0, 9.5]}), [0, 0, 0, 1, 1, 1]
    for cells, weights in [
        (["1,200", "900", "$3", "4", "5", "6"], [1200, 900, 3, 4, 5, 6]),
        ([True, False, True, True, True, True], [1, 0, 1, 1, 1, 1]),
        (pd.to_timedelta(range(1, 7), "us"), range(1, 7)),
    ]:
        found = cg.evaluate(frame.assign(w=cells), labels, sample_weight="w", measures="wss")
        assert found["wss"] == pytest.approx(cg.wss(frame, labels, sample_weight=weights))
    frame.assign(w=[1, 1, "two", 1, 1, 1]).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(cg.InputError, match=r"row 4 of .*t\.csv, column 'w', 'two' is not a"):
        cg.evaluate(tmp_path / "t.csv", labels, sample_weight="w")


def test_a_zero_row_of_a_file_is_named_as_a_spreadsheet_numbers_it(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1.5,2.5\n,1.5\n0,0\n3.5,1.5\n4.5,0.5\n")
    refusal = pytest.raises(cg.InputError, match=r"row 4 of .*t\.csv is all zeros")
    with pytest.warns(cg.ClusterGaugeWarning, match="Dropped 1"), refusal:
        cg.evaluate(tmp_path / "t.csv", [0, 0, 0, 1, 1], metric="cosine")


def test_embed_refuses_columns_given_as_an_index():
    frame = pd.DataFrame({"body": ["a cat", "a dog"], "x": [1, 2]})
    with pytest.raises(cg.InputError, match="Leave out columns"):
        cg.evaluate(frame, [0, 1], embed=True, columns=frame.columns)
