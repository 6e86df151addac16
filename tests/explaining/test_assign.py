"""New rows as they are saved, rows that fit no cluster, and drift."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")


@pytest.fixture(scope="module")
def model(make_shop):
    return cg.explain(*make_shop(1500)).model


@pytest.fixture(scope="module")
def fresh(make_shop):
    return make_shop(500, seed=1)


def test_a_file_as_it_is_saved_gives_the_same_labels(model, fresh, tmp_path, cli):
    frame, segment = fresh
    expected = model.predict(frame)
    assert np.mean(expected == segment) > 0.99
    odd = frame[frame.columns[::-1]].assign(Notes="x", Channel=frame["Channel"].str.upper())
    lines = odd.rename(columns=str.lower).to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "new.csv").write_text(f"March\n\n{lines}", encoding="utf-16")
    odd.assign(Income=odd["Income"].map("${:,.2f}".format)).to_excel(
        tmp_path / "new.xlsx", index=False
    )
    model.save(tmp_path / "m.json")
    for name in ("new.csv", "new.xlsx"):
        found = cli(
            "assign",
            tmp_path / "m.json",
            tmp_path / name,
            "--json",
            "--save-labels",
            tmp_path / "out.csv",
        ).json
        saved = pd.read_csv(tmp_path / "out.csv")
        assert saved.iloc[:, 0].tolist() == frame["Customer ID"].tolist()
        assert saved["cluster"].tolist() == expected.tolist()
        assert (found["drifted"], found["unusual"]["size"]) == (False, saved["unusual"].sum())


def test_empty_cells_and_new_categories_are_placed_and_said(model, fresh):
    frame, segment = fresh
    frame = frame.assign(Income=np.nan, Region=frame["Region"].replace("East", "Mars"))
    frame.iloc[4, 1:] = None
    result = cg.assign(model, frame)
    assert result.labels[4] == -1
    assert not result.unusual[4]
    assert np.mean(result.labels == segment) > 0.93
    notes = " ".join(result.notes)
    assert "499 in 'Income'" in notes
    assert f"{(frame['Region'] == 'Mars').sum()} in 'Region'" in notes
    moved = result.to_pandas("moved").set_index("column")["rows that are"].to_dict()
    assert moved == {"Income": "empty", "Region": "a new category"}
    with pytest.warns(cg.ClusterGaugeWarning, match="empty or unreadable"):
        model.predict(frame)


def test_one_row_is_placed_as_among_many(model, fresh):
    frame = fresh[0].head(12)
    alone = [model.predict(frame.iloc[[row]])[0] for row in range(12)]
    assert alone == model.predict(frame).tolist()
    assert not cg.assign(model, frame.head(1)).drifted


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns=["Orders", "Region"]), "lacks the columns 'Orders', 'Region'"),
        (lambda f: f.assign(Income="high"), "'Income' holds text"),
        (lambda f: f.assign(Height=np.inf), "'Height' holds an infinite"),
        (lambda f: f.head(0), "no rows"),
        (lambda f: np.ones((3, 5)), "needs a table"),
        (lambda f: None, "no rows"),
    ],
)
def test_rows_that_do_not_suit_are_refused(model, fresh, change, message):
    with pytest.raises(cg.InputError, match=message):
        cg.assign(model, change(fresh[0]))


def test_an_output_never_replaces_the_model(model, fresh, tmp_path, cli):
    model.save(tmp_path / "m.csv")
    fresh[0].to_csv(tmp_path / "new.csv", index=False)
    outcome = cli(
        "assign", tmp_path / "m.csv", tmp_path / "new.csv", "--save-labels", tmp_path / "m.csv"
    )
    assert "is an input" in outcome.err
    assert cg.load_model(tmp_path / "m.csv").k == 3


def test_chunks_and_dask_give_one_answer(model, fresh, tmp_path, monkeypatch):
    import dask.array as da
    import dask.dataframe as dd
    from distributed import Client

    frame = fresh[0]
    frame.to_parquet(tmp_path / "new.parquet")
    expected = cg.assign(model, frame)
    monkeypatch.setattr("clustergauge.data.chunks.MOST_LOADED_VALUES", 100)
    monkeypatch.setattr("clustergauge.data.chunks.VALUES_PER_CHUNK", 700)
    results = [cg.assign(model, X) for X in (pl.from_pandas(frame), tmp_path / "new.parquet")]
    assert results[1].row_ids["Customer ID"].to_list() == frame["Customer ID"].tolist()
    with Client(processes=False, n_workers=1, dashboard_address=None):
        results.append(cg.assign(model, dd.from_pandas(frame, npartitions=4)))
    for result in results:
        np.testing.assert_array_equal(result.labels, expected.labels)
        np.testing.assert_allclose(result.remoteness, expected.remoteness, rtol=1e-6)
        assert result.to_dict() == expected.to_dict()
    X = frame[["Income", "Orders"]].to_numpy()
    of_array = cg.explain(X, fresh[1]).model
    np.testing.assert_array_equal(of_array.predict(da.from_array(X, (99, 2))), of_array.predict(X))


def test_far_rows_are_flagged_and_few_others(model, make_shop):
    frame, _ = make_shop(3000, seed=2)
    frame.loc[:59, "Income"] = 250e3
    result = cg.assign(model, frame)
    assert result.unusual[:60].all()
    assert 0.002 < result.unusual[60:].mean() < 0.025
    assert (result.labels[:60] >= 0).all()
    frame.loc[:299, "Income"] = 250e3
    assert cg.assign(model, frame).unusual_share["moved"]


def test_shares_have_wilsons_intervals(model, make_shop):
    result = cg.assign(model, make_shop(500, seed=3, shares=(0.4, 0.3, 0.3))[0])
    for line in result.to_pandas("shares").itertuples():
        assert line.size == (result.labels == line.cluster).sum()
        expected = binomtest(line.size, 500).proportion_ci(method="wilson")
        assert (line.now, line.now_low, line.now_high) == pytest.approx(
            (line.size / 500, *expected)
        )
    assert result.shares["moved"][1:] == [False, True]
    assert "Cluster 2 (high Income, few Orders) went from" in str(result)


def test_a_column_that_moved_is_named(model, fresh):
    frame = fresh[0]
    result = cg.assign(model, frame.assign(Height=frame["Height"] + 5))
    [line] = result.to_pandas("moved").to_dict("records")
    assert (result.drifted, line["column"]) == (True, "Height")
    bound = float(line["rows that are"].removeprefix("above "))
    assert line["now"] == np.mean(frame["Height"] + 5 > bound)


def test_drift_is_seldom_cried_and_seldom_missed(make_shop):
    def gappy(n, seed, **more):
        frame, segment = make_shop(n, seed, **more)
        frame.loc[np.random.default_rng(seed).random(n) < 0.1, "Height"] = np.nan
        return frame, segment

    alarms, finds = [], []
    for seed in range(0, 1000, 100):
        model = cg.explain(*gappy(1000, seed)).model
        alarms += [cg.assign(model, gappy(500, seed + n)[0]).drifted for n in range(1, 11)]
        moved = [gappy(500, seed + n, shares=(0.4375, 0.2625, 0.3))[0] for n in range(11, 15)]
        finds += [cg.assign(model, frame).drifted for frame in moved]
    assert np.mean(alarms) <= 0.07
    assert np.mean(finds) >= 0.9
