"""SPSS and Stata, and what is said where the extra is missing."""

import json
import shlex
import sys
from importlib import metadata

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import silhouette_score

import clustergauge as cg

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "age": RNG.uniform(2, 6, 40),
        "likes": np.r_[8, RNG.integers(1, 4, 39)],
        "region": RNG.integers(1, 4, 40),
        "segment": np.arange(40) % 2 + 1,
    }
)
LABELS = {
    "likes": {1: "Disagree", 2: "Neutral", 3: "Agree", 8: "Don't know"},
    "region": {1: "Nord", 2: "Süd", 3: "West"},
    "segment": {1: "new", 2: "loyal"},
}


def test_codes_are_categories_unless_they_are_a_scale(tmp_path):
    FRAME.to_stata(tmp_path / "new.dta", write_index=False, value_labels=LABELS, version=118)
    FRAME.to_stata(tmp_path / "old.dta", write_index=False, value_labels=LABELS, version=114)
    pyreadstat.write_sav(FRAME, tmp_path / "t.sav", variable_value_labels=LABELS)
    expected = silhouette_score(FRAME[["age", "likes"]][1:], FRAME["segment"][1:])
    for name in ("new.dta", "old.dta", "t.sav"):
        result = cg.evaluate(tmp_path / name, "segment", measures="silhouette")
        assert result["silhouette"] == pytest.approx(expected)
        assert set(result.to_pandas("clusters")["cluster"]) == {"new", "loyal"}


def test_values_declared_missing_are_empty(tmp_path):
    frame = FRAME.assign(age=np.r_[999, FRAME["age"][1:]])
    pyreadstat.write_sav(frame, tmp_path / "t.sav", missing_ranges={"age": [999]})
    assert cg.evaluate(tmp_path / "t.sav", "segment", measures="silhouette").n == 39


def test_a_file_that_is_cut_short(tmp_path):
    FRAME.to_stata(path := tmp_path / "t.dta")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(cg.InputError, match=r"The Stata file .* cannot be read"):
        cg.evaluate(path, "segment")


@pytest.mark.parametrize("origin", ["editable", "git", "unknown"])
def test_a_missing_extra_gives_its_command(tmp_path, monkeypatch, origin):
    (folder := tmp_path / "my clone").mkdir()
    record, arguments = {
        "editable": (
            {"url": folder.as_uri(), "dir_info": {"editable": True}},
            ["-e", f"{folder}[formats]"],
        ),
        "git": (
            {"url": "https://example.org/c.git", "vcs_info": {"vcs": "git", "commit_id": "a1"}},
            ["clustergauge[formats] @ git+https://example.org/c.git@a1"],
        ),
        "unknown": ({}, [".[formats]"]),
    }[origin]
    (tmp_path / "direct_url.json").write_text(json.dumps(record))
    FRAME.to_stata(tmp_path / "t.dta")
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(cg.InputError, match=r"Stata file .* the extra 'formats'") as caught:
        cg.evaluate(tmp_path / "t.dta", "segment")
    command = shlex.split(str(caught.value).rpartition(": ")[2])
    assert command == [sys.executable, "-m", "pip", "install", *arguments]
