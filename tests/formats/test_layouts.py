"""Tables that are laid out another way: on their side, as a triangle, aligned, or as JSON."""

import bz2
import io
import json
import lzma
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_score

import clustergauge as cg

X = np.random.default_rng(0).normal(size=(12, 5)).round(3)
LABELS = np.arange(12) % 3
NAMES = [f"S{n}" for n in range(12)]
FRAME = pd.DataFrame(X, NAMES, [f"G{n}" for n in range(5)])


def silhouette(data, labels=LABELS, **options):
    return cg.evaluate(data, labels, measures="silhouette", **options)["silhouette"]


EXPECTED = pytest.approx(silhouette_score(X, LABELS))


def test_samples_in_columns(cli, saved):
    genes = FRAME.T.rename_axis("gene").assign(about="a gene", length=[900, 20, 31, 77, 4000])
    data = saved(genes.to_csv(sep="\t"), "genes.tsv")
    labels = saved(pd.DataFrame({"sample": NAMES, "group": LABELS})[::-1].to_csv(index=False))
    assert "--transpose" in cli("score", data, "--labels", labels).err
    assert silhouette(data, labels, transpose=True, ignore="length") == EXPECTED
    without = pytest.approx(silhouette_score(X[:, 1:], LABELS))
    assert silhouette(data, labels, transpose=True, ignore="length,G0") == without
    assert cli("score", data, "--labels", labels, "--transpose", "--ignore", "length").code == 0


@pytest.mark.parametrize(
    "data", [X.T, sparse.csr_array(X.T), FRAME.T], ids=["array", "sparse", "frame"]
)
def test_anything_with_columns_can_be_transposed(data):
    assert silhouette(data, pd.Series(LABELS, NAMES), transpose=True) == EXPECTED
    with pytest.raises(cg.InputError, match="transpose=True"):
        silhouette(data)


@pytest.mark.parametrize("shape", ["lower", "with diagonal", "upper", "square", "wrapped"])
def test_phylip_distances(saved, shape):
    lines = ["   12"]
    for at, row in enumerate(squareform(pdist(X))):
        cells = {"lower": row[:at], "with diagonal": row[: at + 1], "upper": row[at + 1 :]}
        entries = [str(100 + at), *map(str, cells.get(shape, row))]
        lines += (
            [" ".join(entries[:7]), " ".join(entries[7:])]
            if shape == "wrapped"
            else ["\t".join(entries)]
        )
    assert silhouette(saved("\n".join(lines), "d.txt"), metric="precomputed") == EXPECTED


@pytest.mark.parametrize("diagonal", [0, -1])
@pytest.mark.parametrize("side", ["lower", "upper"])
def test_a_triangle_of_distances_in_a_table(saved, diagonal, side):
    filled = np.tri(12, k=diagonal, dtype=bool)
    frame = pd.DataFrame(squareform(pdist(X)), NAMES, NAMES)
    text = frame.where(filled if side == "lower" else filled.T).to_csv()
    assert silhouette(saved(text), metric="precomputed") == EXPECTED


def test_doubled_tabs_align_rows_unless_they_mark_an_empty_cell(table):
    rows = "1.5\t2\t3\n" * 150
    assert table(f"{rows}4.5\t\t5\t\t\t6\n").rows()[-1] == (4.5, 5, 6)
    assert table(f"{rows}4.5\t\t6\n").rows()[-1] == (4.5, None, 6)
    with pytest.raises(cg.InputError, match="Row 152"):
        table(f"{rows}4.5\t\t6\n4.5\t\t5\t6\n")


@pytest.mark.parametrize("orient", ["index", "columns", "split", "table", "records", "list"])
def test_json_in_any_shape(saved, orient):
    frame = FRAME.assign(kind=np.array(list("abc"))[LABELS])
    lists = json.dumps(frame.to_dict("list"))
    text = lists if orient == "list" else frame.to_json(orient=orient, indent=1)
    assert silhouette(saved(text, "t.json"), "kind") == EXPECTED


def test_labels_and_memberships_in_json(saved):
    data = saved(FRAME.rename_axis("id").to_csv())
    records = pd.DataFrame({"id": NAMES, "group": LABELS, "other": 0})[::-1]
    lines = saved(records.to_json(orient="records", lines=True), "l.jsonl")
    assert silhouette(data, f"{lines}:group") == EXPECTED
    assert silhouette(data, saved(json.dumps(LABELS.tolist()), "l.json")) == EXPECTED
    shares = [[1, 0, 0], [0.25, 0.5, 0.25], [0, 0.25, 0.75]] * 4
    assert silhouette(data, saved(json.dumps(shares), "l.json")) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [([0, *range(12)], "has 13 labels"), ([[0, 1], [1]], "differ in length"), ([], "no rows")],
)
def test_json_that_is_not_the_labels(saved, content, message):
    with pytest.raises(cg.InputError, match=message):
        silhouette(X, saved(json.dumps(content), "l.json"))


def test_texts_beside_a_table_in_json(saved):
    bodies = [("late parcel, again", "wrong invoice", "broken screen")[at] for at in LABELS]
    lines = saved(pd.DataFrame({"body": bodies}).to_json(orient="records", lines=True), "b.jsonl")
    apart = X + 20 * LABELS[:, None]
    expected = cg.explain(apart, LABELS, texts=bodies).names
    for texts in (f"{lines}:body", saved(json.dumps(bodies), "b.json")):
        assert cg.explain(apart, LABELS, texts=texts).names == expected


def test_documents_keyed_by_id(saved):
    reviews = {
        f"item.{n}": {"text": "soft boot sole", "stars": 5, "more": {"a": [n, "b"]}}
        for n in range(9)
    }
    corpus = saved(json.dumps(reviews), "reviews.json")
    assert "9 documents" in str(cg.evaluate_topics([["boot", "sole"]], corpus))


def written(write):
    write(output := io.BytesIO())
    return output.getvalue()


def zipped(stream):
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("t.csv", "x\n1\n")


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("t.pkl", pickle.dumps(X), "pickle"),
        ("t.feather", written(FRAME.reset_index().to_feather), "Feather"),
        ("t.orc", written(FRAME.reset_index().to_orc), "ORC"),
        ("t.mat", written(lambda stream: scipy_io.savemat(stream, {"X": X})), "MATLAB"),
        ("t.mtx", written(lambda stream: scipy_io.mmwrite(stream, X)), "Matrix Market"),
        ("t.csv.bz2", bz2.compress(b"x\n1\n"), "bzip2"),
        ("t.csv", lzma.compress(b"x\n1\n"), "xz"),
        ("t.zip", written(zipped), "zip archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(saved, name, content, kind):
    with pytest.raises(cg.InputError, match=kind) as caught:
        silhouette(saved(content, name))
    assert "encoding" not in str(caught.value)


def test_columns_are_chosen_beside_precomputed_distances():
    table = pd.DataFrame(squareform(pdist(X)), columns=NAMES).assign(age=np.arange(30, 42))
    assert silhouette(table, metric="precomputed", ignore="age") == EXPECTED
    assert silhouette(table, metric="precomputed", columns=NAMES) == EXPECTED
