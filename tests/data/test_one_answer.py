"""The same table gives the same numbers from a path, pandas, Polars, chunks and Dask."""

import re
import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

N = 240
ROW = np.arange(N)
CLUSTER = ROW // 60
MEASURES = ["silhouette", "calinski_harabasz", "adjusted_rand"]


def with_gaps(values, empty):
    return np.where(empty, np.nan, values)


AWKWARD = {
    "copy": lambda rng: CLUSTER + 1,
    "nearly a copy": lambda rng: np.where(ROW == N - 7, 0, CLUSTER),
    "empty at first": lambda rng: with_gaps(rng.normal(size=N), ROW < 90),
    "mostly empty": lambda rng: with_gaps(rng.normal(size=N), ROW > 100),
    "a few gaps": lambda rng: with_gaps(rng.normal(size=N), rng.random(N) < 0.05),
    "empty": lambda rng: np.full(N, np.nan),
    "counts at first": lambda rng: np.where(ROW < 100, ROW, rng.integers(0, 100, N)),
    "counts throughout": lambda rng: rng.permutation(N) + 500,
    "constant": lambda rng: np.full(N, 3.5),
    "constant at first": lambda rng: (ROW > 200).astype(int),
    "whole at first": lambda rng: np.where(ROW < 100, ROW, ROW + rng.random(N)),
    "large units": lambda rng: rng.normal(0, 1e3, N),
    "wide by gaps": lambda rng: 500 * (CLUSTER % 2) + rng.normal(size=N),
    "as text": lambda rng: [f"{value:.2f}" for value in rng.normal(size=N)],
    "dollars": lambda rng: [f"${value:,.2f}" for value in rng.uniform(0, 3000, N)],
    "late decimals": lambda rng: [f"{1 + n % 9},{n:03}" if n < 200 else f"{n % 7},5" for n in ROW],
    "mistyped": lambda rng: ["oops" if n == 150 else f"{rng.random():.2f}" for n in ROW],
    "late zeros": lambda rng: [f"{(239 - n) // 4 * 997:05}" for n in ROW],
    "flag": lambda rng: rng.choice(["TRUE", "FALSE"], N),
    "town": lambda rng: np.where(ROW < 150, rng.choice(["Bern", "Chur"], N), "Sion"),
    "cluster name": lambda rng: np.array(["ash", "elm", "fir", "oak"])[CLUSTER],
    "remark": lambda rng: [f"remark {n if n > 80 else 0} of many" for n in ROW],
}
OPTIONS = [
    {},
    {"missing": "impute"},
    {"missing": "drop", "ignore": "y"},
    {"scale": "standard"},
    {"scale": "auto", "missing": "impute"},
    {"metric": "gower"},
    {"metric": "gower", "missing": "impute"},
    {"metric": "cosine"},
    {"sample_weight": "times"},
]


def table_of(names, seed, has_totals):
    rng = np.random.default_rng(seed)
    columns = {"who": [f"c{n}" for n in ROW], "x": rng.normal(5, 1, N), "y": rng.normal(9, 1, N)}
    columns |= {name: AWKWARD[name](rng) for name in names}
    columns |= {"times": rng.integers(1, 4, N), "truth": rng.integers(3, size=N)}
    frame = pd.DataFrame(columns | {"cluster": CLUSTER})
    if has_totals:
        sums = frame[["x", "y", "times"]].sum().to_dict()
        frame = pd.concat([frame, pd.DataFrame([{"who": "Total", **sums}])], ignore_index=True)
    return frame


def answer(table, **options):
    result = cg.evaluate(table, "cluster", truth="truth", measures=MEASURES, **options)
    about_columns = [note for note in result.notes if note.startswith(("Used", "Each", "Filled"))]
    left_out = [note for note in result.notes if re.match("Left out (?!row)", note)]
    facts = result.n, result.clusters["size"].tolist(), about_columns, left_out
    return facts, [result[name] for name in MEASURES]


@settings(max_examples=50, phases=[Phase.generate])
@given(
    names=st.lists(st.sampled_from(list(AWKWARD)), unique=True, max_size=6),
    seed=st.integers(0, 99),
    has_totals=st.booleans(),
    options=st.sampled_from(OPTIONS),
    n_chunks=st.integers(2, 5),
)
def test_every_form_gives_one_answer(in_chunks, names, seed, has_totals, options, n_chunks):
    frame = table_of(names, seed, has_totals)
    expected, scores = answer(frame, **options)
    with tempfile.TemporaryDirectory() as folder:
        csv, parquet = Path(folder, "t.csv"), Path(folder, "t.parquet")
        frame.to_csv(csv, index=False)
        frame.to_parquet(parquet)
        partitioned = dd.from_pandas(frame, npartitions=n_chunks)
        forms = {"csv": csv, "parquet": parquet, "polars": pl.from_pandas(frame)}
        found = {name: answer(form, **options) for name, form in forms.items()}
        found["dask"] = answer(partitioned, **options)
        with in_chunks(frame.size // n_chunks):
            found["chunks"] = answer(parquet, **options)
            found["dask in chunks"] = answer(partitioned, **options)
    for form, (facts, own_scores) in found.items():
        assert (facts, own_scores) == (expected, pytest.approx(scores, rel=1e-9)), form


@pytest.mark.parametrize(
    ("name", "is_feature"),
    [
        ("copy", False),
        ("nearly a copy", True),
        ("empty at first", True),
        ("mostly empty", False),
        ("counts at first", True),
        ("counts throughout", False),
        ("constant", False),
        ("constant at first", True),
        ("as text", True),
        ("late zeros", False),
    ],
)
def test_a_column_in_chunks_is_judged_by_all_its_rows(in_chunks, tmp_path, name, is_feature):
    table_of([name], 0, has_totals=True).to_parquet(tmp_path / "t.parquet")
    with in_chunks():
        result = cg.evaluate(tmp_path / "t.parquet", "cluster", ignore=["times", "truth"])
    assert result.settings["columns"] == ("x", "y", *[name] * is_feature)
    assert any("row 240 (counting from 0): totals" in note for note in result.notes)


def test_noise_sorted_by_cluster_does_not_score_by_a_copy_of_its_labels(in_chunks):
    noise, labels = np.random.default_rng(0).normal(size=(36_000, 2)), np.arange(36_000) // 12_000
    frame = pd.DataFrame(noise, columns=["x", "y"]).assign(cluster=labels, run=labels)
    with in_chunks():
        found = cg.calinski_harabasz(dd.from_pandas(frame, npartitions=4), "cluster")
    assert found == pytest.approx(cg.calinski_harabasz(noise, labels))


def test_partitions_may_differ_in_their_types(in_chunks):
    frame = table_of(["mistyped"], 0, has_totals=False)
    parts = [frame[:100].astype({"mistyped": float}), frame[100:].astype({"times": float})]
    partitioned = dd.from_map(lambda part: part, parts, enforce_metadata=False)
    expected, scores = answer(frame)
    with in_chunks():
        facts, found = answer(partitioned)
    assert (facts, found) == (expected, pytest.approx(scores, rel=1e-9))


def test_a_file_of_labels_is_matched_to_chunks_by_id(in_chunks, tmp_path):
    frame = table_of([], 0, has_totals=False)
    frame.drop(columns="cluster").to_parquet(tmp_path / "t.parquet")
    frame[["who", "cluster"]][::-1].to_csv(tmp_path / "labels.csv", index=False)
    with in_chunks():
        result = cg.evaluate(tmp_path / "t.parquet", tmp_path / "labels.csv")
    assert result.points["cluster"].tolist() == CLUSTER.tolist()
