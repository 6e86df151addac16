"""Which columns and rows of a table are measured."""

import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import datasets

import clustergauge as cg
from clustergauge.data.labels import label_column
from clustergauge.data.options import DataOptions
from clustergauge.data.prepare import prepare
from clustergauge.data.tables import number_column
from clustergauge.errors import ClusterGaugeWarning, InputError, Notes
from clustergauge.formats.readers import read_table
from clustergauge.runtime.threads import Runner

pytestmark = pytest.mark.filterwarnings("ignore:.*of the variance")

N = 120
random = np.random.default_rng(0)
X = random.normal(size=N)
GROUPS = random.integers(0, 3, N)
SCATTERED = np.random.default_rng(1).choice(10**6, N, replace=False)
FIRST_DAY = datetime.date(2023, 1, 1)
DAYS = [FIRST_DAY + datetime.timedelta(int(day)) for day in random.integers(0, 700, N)]


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def frame_of(request):
    return request.param


def scored(table, labels=None, **options):
    """Unless given, the labels are the same in every row, and so like no column."""
    labels = np.zeros(len(table)) if labels is None else labels
    return cg.evaluate(table, labels, measures="davies_bouldin", **options)


def used(table, labels=None, **options):
    return list(scored(table, labels, **options).settings["columns"])


def prepared(table, **options):
    return prepare(table, DataOptions(**options), runner=Runner(), notes=Notes())


def values_of(table, **options):
    return prepared(table, **options).points.values


NO_FEATURES = {
    "a": (np.arange(N), "an id"),
    "b": (random.permutation(N) + 5000.0, "an id"),
    "c": (np.sort(random.choice(2 * N, N, replace=False)), "an id"),
    "CustomerID": (random.integers(0, 10**9, N), "an id"),
    "customerid": (random.integers(0, 10**9, N), "an id"),
    "userid": (SCATTERED, "an id"),
    "customer_id": (SCATTERED, "an id"),
    "movieid": (SCATTERED // 7, "an id"),
    "wombatid": (SCATTERED + 10**6, "an id"),
    "store_id": (GROUPS * 17, "an id"),
    "Account No.": (random.integers(0, 10**9, N), "an id"),
    "Unnamed: 0": (random.integers(0, 10**4, N), "an id"),
    "Zip Code": (random.integers(10000, 99999, N), "an id"),
    "d": ([f"{code:05}" for code in random.integers(0, 30000, N)], "an id"),
    "e": (DAYS, "dates"),
    "f": ([day.strftime("%d/%m/%Y") for day in DAYS], "dates"),
    "g": ([int(day.strftime("%Y%m%d")) for day in DAYS], "dates"),
    "Order date": (random.integers(44000, 45000, N), "dates"),
    "created_at": (1.7e9 + random.uniform(0, 1e7, N), "dates"),
    "h": ([f"remark {number} of many" for number in range(N)], "free text"),
    "i": (np.array(["north", "south", "west"])[GROUPS], "categories"),
    "j": (np.full(N, 1e9), "the same in every row"),
    "k": (np.full(N, np.nan), "empty"),
    "kmeans_3": (GROUPS, "another labelling"),
    "KMeans": (GROUPS, "another labelling"),
    "k3": (GROUPS, "another labelling"),
    "product code": (GROUPS + 100, "an id"),
    "ward": (GROUPS, "another labelling"),
    "True Label": (GROUPS.astype(float), "another labelling"),
    "seurat_clusters": (GROUPS, "another labelling"),
    "Cluster membership": (GROUPS, "another labelling"),
    "valid_to_date": (SCATTERED % 900 + 44000, "dates"),
    "Cell number": (SCATTERED + 4 * 10**9, "an id"),
    "Timestamp": ([int(day.strftime("%Y%m%d050847")) for day in DAYS], "dates"),
    "Date": ([int(day.strftime("%Y%m")) for day in DAYS], "dates"),
    "Datum": ([float(day.strftime("%m.%Y")) for day in DAYS], "dates"),
    "Sample ID": (np.arange(N) // 9 + (np.arange(N) % 9 + 1) / 10, "an id"),
    "l": (SCATTERED + 4 * 10**11, "an id"),
    **dict.fromkeys(
        ["Order #", "Código cliente", "Barcode", "Invoice", "N° client", "顧客ID"],
        (SCATTERED, "an id"),
    ),
}
FEATURES = {
    "rating": random.integers(1, 6, N),
    "flag": random.integers(0, 2, N),
    "member": random.integers(0, 2, N).astype(bool),
    "active": random.choice(["TRUE", "FALSE"], N),
    "sorted_age": np.sort(random.integers(18, 90, N)),
    "sorted_income": np.sort(random.choice(200_000, N, replace=False)),
    "paid": random.choice(200_000, N, replace=False),
    "number of visits": random.poisson(4, N),
    "visit number": random.poisson(4, N),
    "age_group": random.integers(0, 5, N),
    "lines of code": random.poisson(40, N),
    "minutes on phone": random.poisson(40, N),
    "phone": random.integers(0, 2, N),
    "cluster_size": random.poisson(4, N),
    "students per class": random.poisson(20, N),
    "price index": random.choice(5000, N, replace=False),
    "days since signup": random.integers(0, 900, N),
    "time": random.uniform(1e4, 6e4, N),
    "year": random.integers(1990, 2024, N),
    "month": [f"{month:02}" for month in random.integers(1, 13, N)],
    "Spend to date": SCATTERED / 100 + 2e4,
    "Platelet number": SCATTERED,
    **dict.fromkeys(["# of orders", "Units (#)", "Visits #", "code size"], SCATTERED),
    **dict.fromkeys(["thyroid", "Pyramid", "steroid", "lipid", "orchid", "rapid"], SCATTERED),
    "pipe ID": SCATTERED / 1000,
    "Income": ["045000", *map(str, SCATTERED[1:] // 5)],
    "step": np.linspace(0, 1, N),
    "price": [f"${price:,.2f}" for price in random.uniform(0, 9000, N)],
}


@pytest.mark.parametrize("name", NO_FEATURES)
def test_what_is_no_feature_is_left_out_with_its_reason(frame_of, name):
    cells, reason = NO_FEATURES[name]
    frame = frame_of({name: cells, "x": X})
    assert (values_of(frame) == X[:, None]).all()
    [note] = [note for note in scored(frame).notes if note.startswith(f"Left out {name} (")]
    assert reason in note


def test_real_features_are_not_mistaken(frame_of):
    result = scored(frame_of(FEATURES), GROUPS)
    assert (list(result.settings["columns"]), result.n) == (list(FEATURES), N)


@pytest.mark.parametrize("name", ["thyroid", "pyramid"])
def test_a_word_that_ends_in_id_is_scored(frame_of, name):
    levels = 1000 * GROUPS + SCATTERED.argsort() * 3
    expected = cg.silhouette(np.column_stack([levels, X]), GROUPS)
    assert expected > 0.5
    assert cg.silhouette(frame_of({name: levels, "x": X}), GROUPS) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_public_data_keeps_every_column_that_varies(name):
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    dataset = prepared(bunch.frame.reset_index())
    varying = bunch.data.loc[:, bunch.data.nunique() > 1]
    assert list(dataset.feature_names) == list(varying)
    assert (dataset.points.values == varying.to_numpy()).all()


@pytest.mark.parametrize(
    "cells", [[0, 1, 2, 10, 11, 13], [0, 0, 0, 1, 1, 1], [0, 1, 2, 3, 4, 5], [7] * 6]
)
def test_the_only_column_is_the_data(frame_of, cells):
    assert used(frame_of({"x": cells, "c": [0, 0, 0, 1, 1, 1]}), "c") == ["x"]


def test_a_pandas_index_may_hold_the_caption_of_a_summary():
    frame = pd.DataFrame({"x": X + 9, "y": X**2})
    frame.loc["Max"] = frame.max()
    assert prepared(frame).rows.tolist() == list(range(N))


def test_a_row_that_was_filled_with_means_stays():
    frame = pd.DataFrame({"x": X + 9, "y": X**2, "z": X**4})
    frame.index = pd.Index([f"r\udce9{n}" for n in range(N)], dtype=object)
    frame.iloc[-1] = np.nan
    assert scored(frame.fillna(frame.mean())).n == N


def test_ids_and_text_alone_are_refused(frame_of):
    with pytest.raises(InputError, match=r"No column .* a \(an id or row number\)"):
        scored(frame_of({name: NO_FEATURES[name][0] for name in "ai"}))


def test_copies_of_the_labels_are_left_out_but_not_their_causes(frame_of):
    flag = random.integers(0, 2, N)
    names = np.array(["u", "v", "w"])[GROUPS]
    frame = frame_of({"x": X, "coded": GROUPS + 1, "dose": GROUPS * 50, "flag": flag, "t": names})
    assert used(frame, "T", truth=list(1 - flag)) == ["x", "dose", "flag"]
    assert used(frame, flag) == ["x", "coded", "dose"]


def test_columns_and_ignore_overrule(frame_of):
    frame = frame_of({"Row Id": np.arange(N), "x": X, "y": -X, "kind": NO_FEATURES["i"][0]})
    assert (
        used(frame, columns=["Y", "row_id"]) == used(frame, columns="Y, row_id") == ["y", "Row Id"]
    )
    assert used(frame, ignore="X") == ["y"]
    with pytest.raises(InputError, match="'kind' holds text"):
        scored(frame, columns=["kind"])


def test_names_match_loosely_but_never_by_guessing(frame_of):
    frame = frame_of({"Petal Width": [1], "ab": [1], "AB": [1]})
    assert used(frame, columns=" petal_width") == ["Petal Width"]
    assert used(frame, columns="AB") == ["AB"]
    with pytest.raises(InputError, match="Did you mean 'Petal Width'"):
        scored(frame, columns="petal widht")
    with pytest.raises(InputError, match="could mean"):
        scored(frame, columns="Ab")


def test_gower_compares_categories_whatever_their_spelling(frame_of):
    frame = frame_of({"x": [1.5, 2, 7, 4], "town": ["Bern", "bern ", None, "Chur"]})
    towns = values_of(frame, metric="gower", missing="impute")[:, 1:]
    assert (4 * towns).tolist() == [[1, 0], [1, 0], [1, 0], [0, 1]]


def test_float32_stays_float32(frame_of):
    small = X.astype(np.float32)
    assert values_of(frame_of({"id": np.arange(N), "a": small, "b": -small})).dtype == np.float32
    assert values_of(frame_of({"a": small, "b": X})).dtype == np.float64


def test_a_column_of_vectors_is_spread_out(frame_of):
    vectors = random.normal(size=(5, 3))
    assert (values_of(frame_of({"embedding": list(vectors)})) == vectors).all()


@pytest.mark.parametrize("kind", [np.float32, np.int64])
def test_a_wide_frame_is_judged_like_a_narrow_one(frame_of, kind):
    wide = np.random.default_rng(0).normal(0, 9, (N, 500)).astype(kind)
    columns = {f"gene {place}": column for place, column in enumerate(wide.T)}
    others = {"gene 7": np.arange(N), "gene 70": GROUPS, "gene 400": np.ones(N)}
    frame = frame_of(columns | {name: cells.astype(kind) for name, cells in others.items()})
    expected = cg.davies_bouldin(np.delete(wide, [7, 70, 400], axis=1), GROUPS)
    assert scored(frame, GROUPS)["davies_bouldin"] == pytest.approx(expected)


def test_pandas_types(notes):
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 7, 3], dtype="Int64"),
            "mixed": [1, "2.5", 9.0, "$4"],
            "half": np.array([1, 2, 8, 3], dtype=np.float16),
            "coded": pd.Categorical([1, 2, 1, 2]),
            "when": pd.date_range("2024-01-01", periods=4, tz="Europe/Paris"),
            "span": pd.to_timedelta([1, 2, 3, 9], unit="D"),
            "period": pd.period_range("2024-01", periods=4, freq="M"),
        }
    )
    dataset = prepared(frame, missing="impute")
    assert dataset.feature_names == ("0", "mixed", "half")
    assert dataset.points.values.T.tolist() == [[1, 3, 7, 3], [1, 2.5, 9, 4], [1, 2, 8, 3]]
    assert label_column(frame, "coded", notes).tolist() == [1, 2, 1, 2]
    days = values_of(frame, columns=["when", "span"]) / 86_400e6
    assert (days - days[0]).T.tolist() == [[0, 1, 2, 3], [0, 1, 2, 8]]
    with pytest.raises(InputError, match="its own name"):
        scored(pd.DataFrame([[1, 2]], columns=["a", "a"]))


def test_lazy_and_arrow_frames():
    for frame in (pl.LazyFrame({"x": X}), pa.table({"x": X})):
        assert (values_of(frame)[:, 0] == X).all()


def test_an_array_imports_no_frame_library():
    code = (
        "import sys, clustergauge as cg; cg.rand([0, 1], [0, 1]);"
        "cg.calinski_harabasz([1, 2, 8, 9], [0, 0, 1, 1]);"
        "assert not {'pandas', 'polars', 'narwhals'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_units_totals_and_blank_rows_of_a_frame_are_no_points(frame_of):
    frame = frame_of(
        {
            "id": [None, "1", "2", "3", "4", "Total", None],
            "x": ["kg", "1.5", "2", "7", "4", "14.5", None],
            "y": ["cm", "9", "3", "3", "5", "20", None],
        }
    )
    dataset = prepared(frame, missing="impute")
    assert dataset.points.values.tolist() == [[1.5, 9], [2, 3], [7, 3], [4, 5]]
    assert dataset.rows.tolist() == [1, 2, 3, 4]
    assert any("row 5 (counting from 0): totals" in note for note in scored(frame).notes)


def test_a_mistyped_cell_is_named_and_costs_only_its_row(saved, notes):
    path = saved("Title\n\nx,y\n" + "1.5,2\n3,4\n" * 10 + "\n4.O,5\n6,7\n")
    where = r"row 25 of t.csv, column 'x', '4.O' is not a number"
    with pytest.warns(ClusterGaugeWarning, match=where):
        dataset = prepared(path)
    assert dataset.feature_names == ("x", "y")
    assert dataset.rows_without_label().tolist() == [20]
    with pytest.raises(InputError, match=where):
        prepared(path, missing="error")
    with pytest.raises(InputError, match=where):
        number_column(read_table(path, notes=notes), "X")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "5", "7", "low", "high"], "With so many, the column was left out"),
        (["1 kg", "2 kg", "5 kg", "7 kg", "1 kg", "3 kg"], "have text attached, as in '1 kg'"),
        ([1.5, 2.5, None, None, None, None], "is empty in 4 of 6 rows"),
    ],
)
def test_losing_a_column_of_numbers_is_a_warning(frame_of, cells, message):
    with pytest.warns(ClusterGaugeWarning, match=message):
        assert used(frame_of({"x": X[:6], "y": cells})) == ["x"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["Gold", "gold ", "Gold", " ", None, "n/a", "Tin"], [*["Gold"] * 3, *[None] * 3, "Tin"]),
        (["1", "1.0", "2", "-1"], [1, 1, 2, -1]),
        (["1", "1.0", "other"], ["1", "1", "other"]),
        ([1.0, None, 2.0], [1, None, 2]),
        (["EU", "NA", "APAC"], ["EU", "NA", "APAC"]),
        (["None", "Mild", "NA"], ["None", "Mild", None]),
        (["C", "C++", "A-", "A+"], ["C", "C++", "A-", "A+"]),
        ([2**62 + 1, 2**62], [2**62 + 1, 2**62]),
    ],
)
def test_labels(frame_of, notes, cells, labels):
    assert label_column(frame_of({"c": cells}), "C", notes).tolist() == labels


def test_merged_labels_are_noted():
    result = scored(pl.DataFrame({"c": ["Gold", "GOLD", "Gold"], "x": X[:3]}), "c")
    assert "'Gold' = 'GOLD'" in result.notes[0]


def test_missing_value_policies():
    values = np.array([[1, 10], [np.nan, 20], [2, 30], [9, 40]], dtype=np.float32)
    frame = pl.DataFrame(values, schema=["a", "b"])
    with pytest.raises(InputError, match=r"row 1 \(counting from 0\), column 'a'"):
        scored(frame, missing="error")
    filled = values_of(values, missing="impute")
    assert (filled[1, 0], filled.dtype, len(filled)) == (2, np.float32, 4)
    assert np.isnan(values[1, 0])
    with pytest.warns(ClusterGaugeWarning, match="Dropped 1 of 4 rows.*column 'a'"):
        rest = prepared(frame, missing="drop")
    assert (rest.points.values == values[[0, 2, 3]]).all()
    assert rest.rows.tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("values", "policy", "message"),
    [
        ([[1, np.inf]], "drop", "infinite value in row 0 .*column 1"),
        ([[1, np.nan], [np.nan, 1]], "drop", "Every row"),
        ([[1, np.nan], [2, np.nan]], "impute", "no value at all in column 1"),
    ],
)
def test_missing_value_refusals(values, policy, message):
    with pytest.raises(InputError, match=message):
        scored(np.array(values), missing=policy)


def test_the_policy_is_a_name_in_any_case():
    X, labels = [[0.0], [1], [np.nan], [8], [9]], [0, 0, 0, 1, 1]
    with pytest.raises(InputError, match="Did you mean 'impute'"):
        cg.evaluate(X, labels, missing="imput")
    with pytest.warns(ClusterGaugeWarning, match="Dropped 1 of 5"):
        assert cg.evaluate(X, labels, missing="Drop").n == 4


def test_a_sum_that_overflows_is_no_missing_value():
    assert prepared(np.full((3, 2), 1e308), missing="error").n == 3


def test_a_table_of_text_alone_points_to_the_text_flag(cli, tmp_path):
    rows = "".join(f"{n % 2},story number {n} of many\n" for n in range(20))
    (tmp_path / "texts.csv").write_text(f"cluster,full text\n{rows}")
    assert "--text 'full text'" in cli("score", tmp_path / "texts.csv", "--labels", "cluster").err
