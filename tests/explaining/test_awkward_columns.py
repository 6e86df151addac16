"""Dates, categories that look like numbers, single rows, and matrices that name their columns."""

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")


@pytest.fixture(scope="module")
def dated():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 100)
    days = pd.to_timedelta(400 * labels + rng.integers(0, 300, 200), "D")
    columns = {"joined": pd.Timestamp("2020-01-01") + days, "spend": rng.normal(50, 9, 200)}
    return pd.DataFrame(columns), labels


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_dates_mean_the_same_in_a_frame_and_in_a_file(dated, tmp_path, suffix):
    frame, labels = dated
    path = tmp_path / f"rows.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    remoteness = []
    for old, new in ((frame, path), (path, frame), (frame, frame)):
        cg.explain(old, labels, columns=list(frame)).model.save(tmp_path / "m.json")
        result = cg.assign(tmp_path / "m.json", new)
        assert result.labels.tolist() == labels.tolist()
        remoteness.append(result.remoteness)
    assert np.ptp(remoteness, axis=0).max() < 1e-5


def test_dates_are_described_as_dates(dated):
    frame, labels = dated
    result = cg.explain(frame, labels, columns=list(frame))
    assert result.names == {0: "early joined", 1: "late joined"}
    [condition] = result.rules[0].conditions
    assert ((frame["joined"] <= condition.value) == (labels == 0)).all()
    assert str(condition) == f"joined <= {pd.Timestamp(condition.value).date()}"
    assert str(frame["joined"][:100].median().date()) in str(result)
    later = cg.assign(result.model, frame.assign(joined=frame["joined"] + pd.Timedelta(days=900)))
    assert later.moved["rows that are"][0].startswith("after 202")


@pytest.mark.parametrize("cell", ["01/02/2021", 44228])
def test_dates_that_could_be_misread_are_refused(dated, cell):
    frame, labels = dated
    model = cg.explain(frame, labels, columns=list(frame)).model
    with pytest.raises(cg.InputError, match=r"'joined' .* Write them as 2024-12-31"):
        model.predict(frame.assign(joined=cell))
    assert model.predict(frame[:1].assign(joined="2021-12-01 09:30")).tolist() == [1]


def test_numbers_in_a_categorical_are_numbers(make_shop):
    frame, segment = make_shop(200)
    model = cg.explain(frame, segment).model
    found = cg.assign(model, frame.astype({"Orders": "category"}))
    assert found.remoteness.tolist() == cg.assign(model, frame).remoteness.tolist()


def test_naming_a_column_of_1_2_and_more_costs_no_rows(make_shop):
    frame, segment = make_shop(200)
    frame["Household"] = np.array(["1", "2", "3+"])[np.arange(200) % 3]
    result = cg.explain(frame, segment, columns=["Income", "Household"])
    assert sum(result.sizes.values()) == 200


def test_one_row_that_names_its_cells_is_read_by_name(make_shop):
    frame, segment = make_shop(200)
    model = cg.explain(frame[["Income", "Orders"]], segment).model
    new, expected = frame[frame.columns[::-1]][:9], segment[:9].tolist()
    assert model.predict(new.to_dict("records")).tolist() == expected
    for rows in (new, new[["Orders", "Income"]]):
        assert [model.predict(row)[0] for _, row in rows.iterrows()] == expected
    for empty in (None, np.nan, pd.NA):
        assert model.predict({"Orders": empty, "Income": np.float32(9e4)}).tolist() == [2]


@pytest.mark.parametrize("ids", ["rownames", "who"])
def test_rows_keep_their_ids_when_the_columns_are_named(make_shop, tmp_path, ids):
    frame, segment = make_shop(200)
    frame = frame.drop(columns="Customer ID")
    frame.insert(0, ids, [f"No {row}" for row in range(200)])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    for rows in (frame, tmp_path / "rows.csv"):
        result = cg.explain(rows, segment, columns=["Income", "Orders"])
        assert result.id_name == ids
        assert set(frame[ids][segment == 1]).issuperset(result.examples[1])


class AnnData(SimpleNamespace):
    """What is read of the real class, which is too heavy to install for this."""


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_genes_are_found_by_name(monkeypatch, tmp_path, form):
    monkeypatch.setitem(sys.modules, "anndata", SimpleNamespace(AnnData=AnnData))
    labels = np.repeat([0, 1, 2], 30)
    counts = np.random.default_rng(0).poisson(1 + 40 * (labels[:, None] == np.arange(6)))

    def cells(genes, prefix="gene"):
        obs = pd.DataFrame({"kind": labels}, [f"cell {row}" for row in range(90)])
        X, names = form(counts[:, genes].astype(float)), [f"{prefix} {gene}" for gene in genes]
        return AnnData(X=X, obs=obs, obs_names=obs.index, var_names=names, obsm={}, layers={})

    cg.explain(cells([0, 1, 2, 3]), "kind").model.save(tmp_path / "m.json")
    model = cg.load_model(tmp_path / "m.json")
    for genes in ([3, 2, 1, 0], [5, 2, 0, 4, 1, 3]):
        assert model.predict(cells(genes)).tolist() == labels.tolist()
    with pytest.raises(cg.InputError, match="needs 'gene 1'"):
        model.predict(cells([0, 5, 2, 3]))
    with pytest.warns(cg.ClusterGaugeWarning, match="taken in order"):
        assert model.predict(cells([0, 1, 2, 3], "ENSG")).tolist() == labels.tolist()


def test_new_rows_that_lie_in_columns_are_told_to_transpose(make_shop):
    frame, segment = make_shop(60)
    frame = frame.set_index("Customer ID")[["Income", "Orders"]]
    model, lying = cg.explain(frame, segment).model, frame.T.reset_index()
    with pytest.raises(cg.InputError, match="add --transpose"):
        cg.assign(model, lying)
    assert cg.assign(model, lying, transpose=True).labels.tolist() == segment.tolist()


def test_a_text_may_come_as_a_record_or_in_a_series_with_ids():
    frame = pd.DataFrame({"body": ["apple pear plum", "truck wheel road"] * 9, "of": [0, 1] * 9})
    model = cg.explain(frame, "of", text="body").model
    assert model.predict({"id": 7, "body": "a truck"}).tolist() == [1]
    assert model.predict(pd.Series({"a": "a truck", "b": "a plum"})).tolist() == [1, 0]
