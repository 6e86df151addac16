"""BCubed against er-evaluation and bcubed, and the report of a deduplication."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustergauge as cg

RECORDED = json.loads((Path(__file__).parent.parent / "recorded" / "overlaps.json").read_text())
TRUTH, LABELS, VALUES = RECORDED["labels"].values()
RECORDS = pd.DataFrame(
    {
        "record_id": ["<b>r0", *(f"r{row}" for row in range(1, 9))],
        "entity_id": list("aaabbccde"),
        "cluster_id": [1, 1, 2, 1, 1, 3, 3, -1, -1],
    }
)


def test_recorded_values():
    assert {name: getattr(cg, name)(TRUTH, LABELS) for name in VALUES} == pytest.approx(VALUES)


def test_many_small_groups_lead_with_pairs_and_move_no_score():
    found = cg.evaluate(None, LABELS, truth=TRUTH)
    plain = cg.evaluate(None, LABELS, truth=TRUTH, deduplication=False)
    assert list(found.measures)[:2] == ["pair_precision", "pair_recall"]
    assert f"{VALUES['pair_precision']:.1%} are true duplicates" in str(found).splitlines()[1]
    assert {name: found.measures[name] for name in plain.measures} == plain.measures
    assert found.merges["wrong_pairs"].sum() == found.pair_fp
    assert found.splits["missed_pairs"].sum() == found.pair_fn
    assert (np.diff(found.merges["wrong_pairs"]) <= 0).all()
    few = cg.evaluate(None, np.array(LABELS) % 3, truth=np.array(TRUTH) % 3)
    assert not any("pair_precision" in other or other.merges for other in (plain, few))


@pytest.mark.parametrize("form", ["file", "frame", "series"])
def test_the_worst_merges_and_splits_by_id(form, tmp_path):
    RECORDS.to_csv(tmp_path / "records.csv", index=False)
    X, labels, truth = {
        "file": (tmp_path / "records.csv", "cluster_id", "entity_id"),
        "frame": (RECORDS, "cluster_id", "entity_id"),
        "series": (None, *(RECORDS.set_index("record_id")[n] for n in ("cluster_id", "entity_id"))),
    }[form]
    result = cg.evaluate(X, labels, truth=truth, deduplication=True)
    assert (result["pair_precision"], result["pair_recall"]) == (3 / 7, 3 / 5)
    assert result.to_polars("merges").rows() == [(1, 4, 2, 4, [["<b>r0", "r1"], ["r3", "r4"]])]
    assert result.to_dict()["deduplication"]["splits"] == {
        "class": ["a"],
        "size": [3],
        "clusters": [2],
        "missed_pairs": [2],
        "ids": [[["<b>r0", "r1"], ["r2"]]],
    }


def test_the_command(cli, tmp_path):
    RECORDS.to_csv(data := tmp_path / "records.csv", index=False)
    flags = ["score", data, "--labels", "cluster_id", "--deduplication"]
    outcome = cli(*flags, "--truth", "entity_id", "--html", tmp_path / "page.html")
    assert "[<b>r0, r1] [r3, r4]" in outcome.out
    assert "[&lt;b&gt;r0, r1] [r2]" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Pass truth (--truth)" in cli(*flags).err


def test_nothing_merged_and_nearly_everything_right():
    alone = cg.evaluate(None, range(4), truth=[0, 0, 1, 2], deduplication=True)
    assert "No records were merged, and of 1 true pair, 0.0% were found" in str(alone)
    truth = np.arange(10_000) // 2
    nearly = cg.evaluate(None, np.append(truth[:-1], 10**6), truth=truth)
    assert "99.980% were found" in str(nearly)
