"""The schema of a table, and the fitted transform on new rows."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import clustergauge as cg
from clustergauge.data.options import DataOptions
from clustergauge.data.prepare import prepare
from clustergauge.data.transform import Transform
from clustergauge.errors import Notes
from clustergauge.explaining.model import STORED
from clustergauge.formats.plain import from_plain, to_plain
from clustergauge.runtime.threads import Runner

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

N = 41
rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "customer_id": np.arange(N) + 100,
        "age": np.append(np.linspace(20.5, 60.5, N - 1), np.nan),
        "share": [f"{n}%" for n in rng.integers(5, 95, N)],
        "member": rng.choice(["TRUE", "FALSE"], N),
        "size": pd.Categorical(rng.choice(list("SML"), N), categories=list("SML"), ordered=True),
        "town": ["Bern"] * 30 + ["Chur"] * 11,
        "remark": [f"remark {n} of many" for n in range(N)],
        "vector": list(rng.normal(size=(N, 2))),
        "cluster": np.arange(N) % 2,
    }
)
OPTIONS = [
    {},
    {"missing": "impute", "scale": "standard"},
    {"scale": "auto"},
    {"metric": "gower", "missing": "impute"},
    {"metric": "gower", "columns": "remark,age,customer_id"},
]


def prepared(X, **options):
    labelings = {"labels": "cluster"} if X is FRAME else {}
    return prepare(X, DataOptions(**options), labelings=labelings, runner=Runner(), notes=Notes())


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_every_column_has_a_kind_and_is_used_or_has_a_reason(metric):
    schema = prepared(FRAME, metric=metric).schema
    assert schema.kinds == {
        "customer_id": "id",
        **dict.fromkeys(["age", "share", "member", "vector"], "numeric"),
        "size": "ordinal",
        **dict.fromkeys(["town", "cluster"], "categorical"),
        "remark": "text",
    }
    assert schema.levels == {"size": ["S", "M", "L"]}
    unused = {"customer_id", "remark", "cluster"} | (
        {"size", "town"} if metric != "gower" else set()
    )
    assert schema.left_out.keys() == unused


@pytest.mark.parametrize("options", OPTIONS)
def test_the_fitted_rows_give_back_the_points_even_from_json(options):
    dataset = prepared(FRAME, **options)
    stored = json.dumps(to_plain(dataset.transform, STORED), allow_nan=False)
    restored = from_plain(json.loads(stored), Transform, STORED)
    assert restored == dataset.transform
    rearranged = FRAME[FRAME.columns[::-1]].rename(columns=str.upper).assign(extra=1)
    rows = slice(None) if dataset.rows is None else dataset.rows
    for table in (FRAME, rearranged, pl.from_pandas(FRAME)):
        np.testing.assert_array_equal(restored.apply(table)[rows], dataset.points.values)


@pytest.mark.parametrize("options", OPTIONS)
def test_chunks_are_fitted_like_the_whole(in_chunks, tmp_path, options):
    FRAME.to_parquet(tmp_path / "t.parquet")
    with in_chunks(100):
        chunked = prepared(tmp_path / "t.parquet", **options)
        assert chunked.points.is_chunked
        found = chunked.transform.apply(FRAME)
    np.testing.assert_allclose(found, prepared(FRAME, **options).transform.apply(FRAME), atol=1e-12)


def test_new_rows_are_scaled_and_filled_as_the_old_ones_were():
    old = pd.DataFrame({"x": [1.0, 2, 9], "y": ["10%", "30%", "20%"]})
    transform = prepared(old, scale="standard").transform
    new = pl.DataFrame({"y": [0.5, None], "x": ["n/a", "4"]})
    expected = (np.array([[2, 0.5], [4, 0.2]]) - [4, 0.2]) / np.std(
        [[1, 0.1], [2, 0.3], [9, 0.2]], 0
    )
    np.testing.assert_allclose(transform.apply(new), expected, atol=1e-12)


def test_a_new_category_is_equally_far_from_all_and_an_empty_one_is_the_commonest():
    transform = prepared(FRAME, metric="gower", columns="town").transform
    new = pd.DataFrame({"town": ["Bern", "chur ", "Sion", None, "n/a"]})
    assert transform.apply(new).tolist() == [[0.5, 0], [0, 0.5], [0, 0], [0.5, 0], [0.5, 0]]


def test_an_array_has_a_transform_too():
    X = rng.normal(5, 3, (N, 2))
    transform = prepared(X, scale="standard").transform
    np.testing.assert_allclose(transform.apply(X[:2] + 1), (X[:2] + 1 - X.mean(0)) / X.std(0))
    with pytest.raises(cg.InputError, match="have 1 column, and there must be 2"):
        transform.apply(X[:, :1])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FRAME.drop(columns="age"), "no column 'age'"),
        (FRAME.assign(age=np.inf), "infinite"),
        (FRAME.assign(vector=list(np.ones((N, 3)))), "Column 'vector'"),
    ],
)
def test_rows_that_cannot_be_transformed(table, message):
    with pytest.raises(cg.InputError, match=message):
        prepared(FRAME).transform.apply(table)
