"""Families that are fitted on a sample of rows in chunks, and then label them all."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from clustergauge.data import chunks
from clustergauge.selection import sample


@pytest.mark.filterwarnings("ignore:The clusters largely repeat")
@pytest.mark.parametrize("name", ["latent_class", "kmedoids", "average", "complete"])
def test_a_sample_of_chunks_labels_every_row(name, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "MOST_LOADED_VALUES", 0)
    monkeypatch.setattr(chunks, "VALUES_PER_CHUNK", 600)
    monkeypatch.setattr(sample, "MOST_FETCHED_ROWS", 150)
    rows, truth = make_blobs(600, centers=15 * np.eye(3), random_state=0)
    frame = pd.DataFrame(rows, columns=list("xyz"))
    frame["kind"] = np.array(["red", "green", "blue"])[truth]
    frame.to_parquet(path := tmp_path / "rows.parquet")
    result = cg.choose_k(path, algorithm=name, k=[3])
    assert any("sample of 150 rows" in note for note in result.notes)
    assert adjusted_rand_score(truth, result.labels) == 1
