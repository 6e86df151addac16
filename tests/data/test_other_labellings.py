"""Labellings among the features, under names that no rule knows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import calinski_harabasz_score

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("error::clustergauge.errors.ClusterGaugeWarning")

CELLS = pd.read_csv(Path(__file__).parent / "cases" / "seurat.csv", index_col=0)
COMPONENTS, LABELS = CELLS.filter(like="PC_"), CELLS["seurat_clusters"]


def test_a_series_of_labellings_is_left_out():
    expected = pytest.approx(calinski_harabasz_score(COMPONENTS, LABELS))
    renamed = CELLS.rename(columns=lambda name: name.replace("RNA_snn_res.", "cut "))
    for frame in (CELLS, renamed):
        assert cg.evaluate(frame, "seurat_clusters")["calinski_harabasz"] == expected
    choice = cg.choose_k(CELLS, algorithm="kmeans", k=[2])
    assert any(note.startswith("Used 12 columns") for note in choice.notes)


def test_a_lone_one_stays_and_is_named():
    with pytest.warns(cg.ClusterGaugeWarning, match="--ignore fine"):
        result = cg.evaluate(COMPONENTS.assign(fine=CELLS["RNA_snn_res.1.2"]), LABELS)
    assert "fine" in result.settings["columns"]


def test_ratings_stay_features():
    rng = np.random.default_rng(0)
    ratings = {f"q{n}": np.clip(LABELS // 2 + rng.integers(0, 3, 120), 1, 3 + n) for n in range(3)}
    result = cg.evaluate(COMPONENTS.assign(**ratings), LABELS)
    assert result.settings["columns"][-3:] == ("q0", "q1", "q2")
