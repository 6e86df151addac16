"""Soft clusterings: against R, against every way to draw labels, and from every kind of input."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.metrics import pair_confusion_matrix
from sklearn.mixture import GaussianMixture

import clustergauge as cg

RECORDED = Path(__file__).parent.parent / "recorded"
SOFT = [m.name for m in cg.list_measures() if m.kind == "membership"]

rng = np.random.default_rng(0)
CENTRES = np.array([[0, 0], [3, 0], [0, 3]])
TRUTH = rng.integers(3, size=60)
X = np.round((CENTRES[TRUTH] + rng.normal(size=(60, 2))) * 2**20) / 2**20
U = softmax(-np.square(X[:, None] - CENTRES).sum(axis=2) / 3, axis=1)
FRAME = pd.DataFrame(X, columns=["x", "y"])
SHARES = pd.DataFrame(U, columns=["a", "b", "c"])


def scores(X, memberships, truth=TRUTH, **options):
    result = cg.evaluate(X, memberships=memberships, truth=truth, measures=SOFT, **options)
    assert list(result.measures) == SOFT
    return {name: result[name] for name in SOFT}


def same_as(expected):
    return pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("row", pl.read_csv(RECORDED / "fuzzy.csv").to_dicts())
def test_values_recorded_from_r(row, examples):
    expected = dict(row)
    name, fuzzifier = expected.pop("memberships"), expected.pop("fuzzifier")
    shares = pl.read_csv(RECORDED / "fuzzy_memberships.csv").select(f"^{name}.*$")
    iris = pl.read_csv(examples / "iris.csv")[:, :4]
    result = cg.evaluate(iris, memberships=shares, fuzzifier=fuzzifier)
    assert {name: result[name] for name in expected} == pytest.approx(expected, rel=1e-7)


def test_soft_rand_counts_the_pairs_of_every_draw():
    truth, shares = [0, 0, 0, 1, 1], np.random.default_rng(1).dirichlet([1, 1], 5)
    (tn, fp), (fn, tp) = sum(
        shares[range(5), labels].prod() * pair_confusion_matrix(truth, labels)
        for labels in itertools.product(range(2), repeat=5)
    )
    expected = 2 * (tp * tn - fn * fp) / ((tp + fn) * (fn + tn) + (tp + fp) * (fp + tn))
    assert cg.soft_adjusted_rand(truth, shares) == same_as(expected)


def test_memberships_of_0_and_1_give_the_measures_of_labels():
    labels = U.argmax(axis=1)
    hard = np.eye(3)[labels]
    assert cg.fuzzy_silhouette(X, hard) == same_as(cg.silhouette(X, labels))
    assert cg.fuzzy_xie_beni(X, hard) == same_as(cg.xie_beni(X, labels))
    assert cg.soft_adjusted_rand(TRUTH, hard) == same_as(cg.adjusted_rand(TRUTH, labels))
    assert (cg.partition_coefficient(hard), cg.partition_entropy(hard)) == (1, 0)
    assert cg.partition_entropy(np.full((3, 4), 0.25), base=2) == same_as(2)


def test_the_usual_panel_is_on_the_largest_membership():
    soft, hard = cg.evaluate(X, memberships=U), cg.evaluate(X, U.argmax(axis=1))
    assert {name: soft.measures[name] for name in hard.measures} == hard.measures
    assert set(soft.measures) - set(hard.measures) == set(SOFT) - {"soft_adjusted_rand"}
    assert not set(SOFT) & set(cg.evaluate(X, TRUTH, truth=TRUTH, measures="all").measures)


@pytest.mark.parametrize(("data", "memberships"), [(None, U), (SHARES, "a,b,c")])
def test_memberships_alone(data, memberships):
    result = cg.evaluate(data, memberships=memberships)
    assert result["partition_coefficient"] == same_as(np.square(U).sum() / 60)
    assert "fuzzy_silhouette" not in result
    assert "Largest memberships" in result.to_html()


def test_order_scale_storage_and_weights():
    expected, order, times = scores(X, U), rng.permutation(60), rng.integers(0, 3, 60)
    assert scores(X[order], U[order, ::-1], TRUTH[order]) == same_as(expected)
    assert scores(X * 2.0**200, U) == same_as(expected)
    assert scores(X + 2.0**30, U) == same_as(expected)
    assert scores(sparse.csr_array(X), sparse.csr_array(U)) == same_as(expected)
    assert scores(X, U, sample_weight=np.full(60, 0.01)) == same_as(expected)
    repeated = scores(*(np.repeat(part, times, axis=0) for part in (X, U, TRUTH)))
    assert scores(X, U, sample_weight=times) == same_as(repeated)


def test_every_form_gives_the_same_scores(tmp_path):
    ids = pd.DataFrame({"id": [f"r{row}" for row in range(60)]})
    np.save(tmp_path / "u.npy", U)
    pd.DataFrame(U).to_csv(tmp_path / "numbered.csv", index=False)
    ids.join(SHARES)[::-1].assign(cluster=np.arange(60) % 3).to_csv(tmp_path / "u.csv", index=False)
    files = [tmp_path / "u.npy", tmp_path / "u.csv", f"{tmp_path}/u.csv:a,b,c"]
    for form in (U.tolist(), SHARES, pl.from_pandas(SHARES), tmp_path / "numbered.csv", *files):
        assert scores(ids.join(FRAME), form) == same_as(scores(X, U))
    for columns in (["a", "b", "c"], "a,b,c"):
        assert scores(FRAME.join(SHARES), columns) == same_as(scores(X, U))


def test_dask():
    array = pytest.importorskip("dask.array")
    chunked = array.from_array(X, (25, 2)), array.from_array(U, (20, 3))
    assert scores(*chunked) == same_as(scores(X, U))


@pytest.mark.parametrize("fitted_on", [X, FRAME], ids=["array", "frame"])
def test_a_model_gets_the_columns_that_it_was_fitted_on(fitted_on, tmp_path):
    model = GaussianMixture(3, init_params="random", random_state=0).fit(fitted_on)
    expected, table = scores(X, model.predict_proba(fitted_on)), FRAME.assign(kind=TRUTH)
    table.to_csv(tmp_path / "data.csv", index=False)
    assert scores(fitted_on, model) == same_as(expected)
    for data in (table, tmp_path / "data.csv"):
        assert scores(data, model, "kind") == same_as(expected)


@pytest.mark.filterwarnings("ignore:Dropped 1 of 6")
def test_uncertain_rows_keep_their_numbers_when_a_row_is_dropped():
    shares = [[1, 0, 0], [1, 0, 0], [0.6, 0.35, 0.05], [0.7, 0.3, 0], [0.1, 0.44, 0.46], [0, 1, 0]]
    result = cg.evaluate([0, np.nan, 1, 2, 8, 9], memberships=shares, missing="drop")
    table = result.to_polars("uncertain")
    assert table.rows() == [(4, 2, 0.46, 1, 0.44), (2, 0, 0.6, 1, 0.35)]
    assert np.flatnonzero(result.points["uncertain"]).tolist() == [2, 4]
    assert result.clusters["uncertain"].tolist() == [1, 0, 1]
    assert "2 rows are uncertain (40.0%)" in str(result)
    assert result.to_dict()["n_uncertain"] == 2


def test_an_estimate_has_an_interval_around_the_exact_value():
    rng = np.random.default_rng(2)
    many = CENTRES[rng.integers(3, size=6000)] + rng.normal(size=(6000, 2))
    shares = softmax(-np.square(many[:, None] - CENTRES).sum(axis=2) / 3, axis=1)
    result = cg.evaluate(many, memberships=shares, measures="fuzzy_silhouette", tolerance=0.02)
    low, high = result.measures["fuzzy_silhouette"].interval
    assert low < cg.fuzzy_silhouette(many, shares) < high < low + 0.06


@pytest.mark.parametrize(
    "shares", [np.ones((4, 1)), np.full((4, 2), 0.5), np.eye(4), np.eye(2)[[0] * 4]]
)
def test_degenerate_memberships_give_a_value_or_a_reason(shares):
    result = cg.evaluate(np.zeros((4, 1)), memberships=shares, truth=[0, 0, 1, 1])
    assert all(np.isnan(score.value) == bool(score.reason) for score in result.measures.values())
    assert not result.measures["fuzzy_xie_beni"].defined
    assert "Scores" in str(result)
    json.dumps(result.to_dict(), allow_nan=False)


def changed(row, values):
    shares = U.copy()
    shares[row] = values
    return shares


@pytest.mark.parametrize(
    ("memberships", "message"),
    [
        (changed(7, [0.5, 0.3, 0.1]), r"row 7 \(counted from 0\) sums to 0.9, not 1"),
        (changed(7, [1.2, -0.2, 0]), r"-0.2 at row 7 \(counted from 0\), column 1"),
        (changed(7, [1, 0, np.nan]), r"no value at row 7 \(counted from 0\), column 2"),
        (U.T, "pass its transpose"),
        (100 * U, "sums to 100, not 1, and 59 more rows miss it"),
        (U[:50], "X has 60 rows, but memberships has 50"),
        (TRUTH, "One label a row goes in labels"),
        (KMeans(), "has no predict_proba"),
        (GaussianMixture(), "not fitted"),
        ("absent.csv", "is no file"),
        (object(), "cannot be read"),
    ],
)
def test_bad_memberships(memberships, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate(X, memberships=memberships)


def test_other_bad_calls():
    for message, call in {
        "Both labels and memberships": lambda: cg.evaluate(X, TRUTH, memberships=U),
        "fuzzy_silhouette needs memberships": lambda: cg.evaluate(X, TRUTH, measures=SOFT),
        "fuzzy_silhouette needs the data": lambda: cg.fuzzy_silhouette(None, U),
        "pass it to evaluate as memberships=": lambda: cg.evaluate(X, GaussianMixture()),
        "such as its fit_predict": lambda: cg.evaluate(X, KMeans()),
        "fuzzifier is 0": lambda: cg.fuzzy_xie_beni(X, U, fuzzifier=0),
        "same keys in another order": lambda: cg.evaluate(FRAME, memberships=SHARES[::-1]),
    }.items():
        with pytest.raises(cg.InputError, match=message):
            call()


def test_a_file_of_rounded_memberships_passed_as_labels(cli, tmp_path):
    data, shares, page = tmp_path / "points.csv", tmp_path / "membership.csv", tmp_path / "p.html"
    FRAME.to_csv(data, index=False)
    rounded = SHARES.round(2).rename(columns={"a": "<b>a"})
    rounded.to_csv(shares, index=False)
    found = cli("score", data, "--labels", shares, "--json", "--html", page).json
    assert found["measures"]["fuzzy_silhouette"]["value"] == same_as(
        cg.fuzzy_silhouette(X, rounded)
    )
    assert found["clusters"]["cluster"] == ["<b>a", "b", "c"]
    text = page.read_text(encoding="utf-8")
    assert ("Largest memberships" in text, "Uncertain rows" in text, "<b>a" in text) == (1, 1, 0)
    rounded.iloc[3] = 0.2
    rounded.to_csv(shares, index=False)
    for flag in ("--labels", "--memberships"):
        assert "membership.csv, line 5 sums to 0.6" in cli("score", data, flag, shares).err


def test_x_may_be_left_out():
    shares = [[0.9, 0.1], [0.2, 0.8], [0.5, 0.5], [0, 1]]
    assert cg.evaluate(memberships=shares)["partition_coefficient"] == pytest.approx(0.75)
    notes = cg.evaluate(memberships=shares, noise_label=0).notes
    assert "2 rows are noise (label 0), so coverage is 50.0%." in notes
