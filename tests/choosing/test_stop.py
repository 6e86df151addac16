"""Curves as people pass them and save them."""

import math

import pandas as pd
import pytest

import clustergauge as cg

I1 = {1: 30.7, 2: 70.8, 3: 76.7, 4: 81.8}

FILES = {
    "semicolons and decimal commas": "k;I1\r\n1;30,7\r\n2;70,8\r\n3;76,7\r\n4;81,8\r\n",
    "title and blank rows": "Sweep of 3 May\n\nK,i1\n1,30.7\n\n2,70.8\n3,76.7\n4,81.8\n,\n",
    "no header": "1 3.07e+01\n2 7.08e+01\n3 7.67e+01\n4 8.18e+01\n",
    "pandas index": ",n_clusters,I1,E1\n0,1,30.7,9\n1,2,70.8,8\n2,3,76.7,7\n3,4,81.8,6\n",
    "k last and backwards": "I1\tNumber of clusters\n81.8\t4\n76.7\t3\n70.8\t2\n30.7\t1\n",
    "values alone": "30.7\n70.8\n76.7\n81.8\n",
    "an empty value": "k,I1\n1,30.7\n2,70.8\n3,76.7\n4,81.8\n5,\n",
}
BAD_FILES = {
    "k,I1\n1,30.7\n2,70.8\n2,76.7\n4,81.8\n": "k = 2 comes twice, in rows 3, 4",
    "k,I1\n1,30.7\n2,7O.8\n3,76.7\n4,81.8\n": "7O.8",
    "k,I1\n1,30.7\n2.5,70.8\n3,76.7\n": "row 3",
    "k,a,b\n1,3,4\n2,5,6\n3,6,7\n": "--column",
    "run,I1\n1,30.7\n2,70.8\n3,76.7\n": "--k-column",
    "k,I1\n1,30.7\n2,70.8\n": "three or more",
    "k,1,2,3,4\nI1,30.7,70.8,76.7,81.8\n": "runs across",
}


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_files_as_people_save_them(cli, tmp_path, content):
    (path := tmp_path / "curve.csv").write_bytes(content.encode())
    got = cli("stop", path, "--criterion", "I1", "--n", 321, "--json").json
    assert (got["k"], got["curve"]) == (2, {str(k): value for k, value in I1.items()})


@pytest.mark.parametrize(("content", "message"), BAD_FILES.items())
def test_a_bad_file_gets_one_message(cli, tmp_path, content, message):
    (path := tmp_path / "curve.csv").write_text(content)
    outcome = cli("stop", path, "--criterion", "i1")
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize("gap", ["NA", "nan"])
def test_a_value_that_is_missing_from_one_column_keeps_its_k(cli, tmp_path, gap):
    (path := tmp_path / "curve.csv").write_text(f"silhouette\n{gap}\n0.3\n0.6\n0.4\n")
    assert cli("stop", path, "--json").json["k"] == 3


def test_a_blank_line_in_one_column_is_a_warning(tmp_path):
    (path := tmp_path / "curve.csv").write_text("silhouette\n0.2\n\n0.3\n0.6\n0.4\n")
    with pytest.warns(cg.ClusterGaugeWarning, match="blank lines between its values"):
        cg.stopping_rules(path)


def test_the_worked_example(cli, examples):
    arguments = ("stop", examples / "mexico_brazil.csv", "--column", "h1", "--n", 321)
    got = cli(*arguments, "--json").json
    assert (got["k"], got["criterion"], got["rules"]["pedersen_ch"]["k"]) == (2, "h1", 3)
    assert round(got["rules"]["pedersen_ch"]["scores"]["2"]) == 109_622
    assert "an I1 curve" in got["rules"]["hartigan"]["reason"]
    assert cli(*arguments).out.splitlines()[1].startswith("Recommended: k = 2.")


@pytest.mark.parametrize(
    "values",
    [
        list(I1.values()),
        list(I1.items()),
        pd.Series(I1),
        pd.Series(list(I1.values())),
        pd.DataFrame({"k": list(I1), "I1": list(I1.values())}),
        {str(k): value for k, value in I1.items()} | {"5": None, "6": math.nan},
    ],
)
def test_forms_of_a_curve(values):
    result = cg.stopping_rules(values, criterion="cluto_i1", n=321)
    assert result.curve == I1
    assert result.to_pandas("scores")["i1"].tolist() == list(I1.values())


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (I1, {"criterion": "i3"}, "Did you mean|Choose from"),
        (I1, {"criterion": "g1"}, "not offered"),
        (I1, {"criterion": "i1", "n": 50}, "cannot exceed"),
        (I1, {"n": 3}, "goes to k = 4"),
        (I1, {"n": 2.5}, "whole number"),
        (I1, {"delta": 1}, "belongs to compat"),
        (I1, {"criterion": "i1", "compat": "senseclusters", "delta": 10}, "0 to 9"),
        ({2: 1, 3: 2, 4: 3}, {"criterion": "i1", "compat": "senseclusters"}, "k = 1, 2, 3"),
        ({1: -9, 2: -4, 3: -3}, {"criterion": "wss"}, "turn their sign"),
        ({0: 1, 1: 2, 2: 3}, {}, "1 or more"),
        ({1: 1, 2: math.inf, 3: 3}, {}, "inf at k = 2"),
        ({1: 1, 2: "2", 3: 3}, {}, "not a number"),
        ({}, {}, "no values"),
        ("curve.csv", {}, "no file curve.csv"),
        ([(1, 2), (2, [1, 2]), (3, 4)], {}, "not a number"),
        ({"k": [1, 2, 3], "I1": [1, 2]}, {}, "one length"),
    ],
)
def test_bad_input(values, options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.stopping_rules(values, **options)


def test_k_in_an_index_a_mapping_of_columns_or_a_file(tmp_path):
    late = dict(enumerate([9, 30, 31, 32, 33, 34], 2))
    frame = pd.DataFrame({"I1": late})
    columns = {"k": list(late), "value": list(late.values())}
    pd.DataFrame(columns).to_csv(tmp_path / "curve.csv")
    for values in (frame, frame.rename_axis("n_clusters"), columns, tmp_path / "curve.csv"):
        assert cg.stopping_rules(values).curve == late


@pytest.mark.parametrize(
    ("name", "rule", "k"),
    [
        ("Silhouette score", "silhouette", 3),
        ("davies-bouldin", "davies_bouldin", 5),
        ("BIC", "bic", 5),
    ],
)
def test_an_index_is_read_by_its_best_value(name, rule, k, tmp_path):
    curve = {2: 0.5, 3: 0.7, 4: 0.6, 5: -0.1, 6: 0.3}
    result = cg.stopping_rules(curve, criterion=name)
    assert (result.k, result.rules[rule].k) == (k, k)
    assert cg.stopping_rules(pd.DataFrame({name: curve})).to_dict()["k"] == k
    assert f"k = {k}" in str(result)
    result.to_html(tmp_path / "page.html")
    with pytest.warns(cg.ClusterGaugeWarning, match="turns back"):
        cg.stopping_rules(curve)


def test_a_curve_that_runs_the_wrong_way_is_doubted():
    with pytest.warns(cg.ClusterGaugeWarning, match="should fall"):
        assert cg.stopping_rules(I1, criterion="e1").k is None
