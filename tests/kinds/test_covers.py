"""Overlapping sets: against CDlib and bcubed, and against the measures of labels."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from clustergauge.tallies import overlaps

RECORDED = json.loads((Path(__file__).parent.parent / "recorded" / "overlaps.json").read_text())
TRUTH, COVER = (RECORDED["covers"][0][name] for name in ("truth", "cover"))


def values(result):
    return {name: score.value for name, score in result.measures.items()}


@pytest.mark.parametrize("case", RECORDED["covers"])
def test_recorded_values(case):
    truth, cover, expected = case.values()
    assert {name: getattr(cg, name)(truth, cover) for name in expected} == pytest.approx(expected)
    renamed = [[{f"r{-row}" for row in one} for one in sets[::-1]] for sets in (truth, cover)]
    assert values(cg.evaluate_cover(*renamed)) == pytest.approx(expected)
    assert values(cg.evaluate_cover(cover, cover)) == pytest.approx(dict.fromkeys(expected, 1))


def test_sets_that_do_not_overlap_score_as_labels_do():
    """There are enough kinds of row for several tasks."""
    rng = np.random.default_rng(0)
    truth = rng.integers(100, size=8000)
    labels = np.where(rng.random(8000) < 0.5, truth, rng.integers(100, size=8000))
    result = cg.evaluate_cover(
        *([np.flatnonzero(a == n) for n in range(100)] for a in (truth, labels))
    )
    assert result["omega_index"] == pytest.approx(adjusted_rand_score(truth, labels))
    assert result["extended_bcubed_recall"] == pytest.approx(cg.bcubed_recall(truth, labels))


def test_a_row_that_one_side_lacks_stands_alone_there():
    truth = [{0, 1, 2}, {2, 3, 4}]
    for measure in (cg.omega_index, cg.extended_bcubed_precision, cg.extended_bcubed_recall):
        with pytest.warns(cg.ClusterGaugeWarning, match=r"2 rows are in no set of cover \(2, 4\)"):
            found = measure(truth, [{0, 1, 3}])
        assert found == pytest.approx(measure(truth, [{0, 1, 3}, {2}, {4}]))


def test_best_matches():
    result = cg.evaluate_cover({"a": {0, 1, 2, 3}, "b": {8}}, {"<i>x": {0, 1}, "y": {1, 2, 3, 4}})
    assert result.to_polars("true_sets").rows() == [
        ("a", 4, "y", 3, 0.75, 0.75, 0.75),
        ("b", 1, None, 0, 0, 0, 0),
    ]
    assert result.to_polars("sets").row(0) == ("<i>x", 2, "a", 2, 1, 0.5, 2 / 3)
    assert "<i>x" not in result.to_html()
    assert result.plot(Figure().subplots()).get_ylabel() == "found set"


def test_one_row_has_no_pairs():
    result = cg.evaluate_cover([{0}], [{0}])
    assert result.to_dict()["measures"]["omega_index"]["value"] is None
    assert "fewer than two rows" in str(result)


def test_files(cli, tmp_path):
    long = pd.DataFrame(
        [(row, n) for n, one in enumerate(COVER) for row in one], columns=["id", "s"]
    )
    long.to_csv(tmp_path / "long.csv", index=False)
    long.assign(score=0.5).to_csv(tmp_path / "wide.csv", index=False)
    (tmp_path / "sets.json").write_text(json.dumps(COVER))
    for name, mark, sets in (
        ("truth.txt", " ", TRUTH),
        ("a.cmty", "\t", COVER),
        ("b", ", ", COVER),
    ):
        lines = ["# a, comment", *(mark.join(map(str, one)) for one in sets), ""]
        (tmp_path / name).write_text("\r\n".join(lines))
    expected = pytest.approx(RECORDED["covers"][0]["values"])
    for name in ("long.csv", "wide.csv:id,s", "sets.json", "a.cmty", "b"):
        found = cli("cover", tmp_path / name, "--truth", tmp_path / "truth.txt", "--json").json
        assert {name: one["value"] for name, one in found["measures"].items()} == expected
    assert values(cg.evaluate_cover(tmp_path / "truth.txt", long)) == expected
    with pytest.raises(cg.InputError, match=r"as in .*wide\.csv:id,"):
        cg.evaluate_cover(TRUTH, tmp_path / "wide.csv")


@pytest.mark.parametrize(
    ("cover", "message"),
    [
        ([0, 0, 1], r"cover\[0\] is 0, not a set"),
        ([{0}, set()], r"cover\[1\] is empty"),
        ({"a": [0, None]}, r"cover\['a'\] holds None"),
        ([[0], [[1, 2]]], r"cover\[1\] holds a collection"),
        (["ab", "c"], r"cover\[0\] is 'ab', not a set"),
        ([], "has no sets"),
        (None, "of type NoneType"),
        (np.eye(3), "like a matrix"),
        (np.eye(3, dtype=bool), "like a matrix"),
        ([[0.2, 0.8], [0.6, 0.4]], "like a matrix"),
        ([{"0", "1"}], "no row in common: one has 0, the other '0'"),
    ],
)
def test_bad_covers(cover, message):
    with pytest.raises(cg.InputError, match=message):
        cg.omega_index(TRUTH, cover)


def test_past_the_limit_only_the_measures_of_pairs_are_undefined(monkeypatch):
    truth, cover = [range(6)], [{0, 1}, {2, 3}, {4, 5}]  # 3 kinds in one set, and 1 in each other
    monkeypatch.setattr(overlaps, "MOST_MEETINGS", 12)
    assert cg.omega_index(truth, cover) == 0
    monkeypatch.setattr(overlaps, "MOST_MEETINGS", 11)
    result = cg.evaluate_cover(truth, cover)
    assert [name for name, score in result.measures.items() if score.defined] == ["overlapping_nmi"]
    assert "1.2e+01 steps" in result.measures["omega_index"].reason
    assert "use overlapping_nmi" in result.to_html()
    assert np.isnan(result.points["precision"]).all()
