"""Small tables like our users', on which a simpler search goes wrong."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize(("name", "k"), [("rare_flags", 2), ("touching", 5)])
def test_rare_flags_and_touching_segments(name, k):
    choice = cg.choose_k(CASES / f"{name}.csv")
    truth = pd.read_csv(CASES / f"{name}_truth.csv").iloc[:, -1]
    assert choice.k == k
    assert adjusted_rand_score(truth, choice.labels) > 0.95


def test_classes_that_overlap_along_one_size():
    choice = cg.choose_k(CASES / "grains.csv")
    assert [level.k for level in choice.levels[:2]] == [3, 2]
    assert adjusted_rand_score(np.arange(180) // 60, choice.labels) > 0.7
    assert choice.confidence != "clear"


def test_a_continuum_is_one_cluster_with_a_split_on_offer():
    choice = cg.choose_k(CASES / "rfm.csv")
    assert (choice.k, choice.confidence) == (1, "weak")
    counts = pd.crosstab(choice.levels[1].labels, pd.read_csv(CASES / "rfm.csv")["frequency"])
    assert (counts.max(axis=1) / counts.sum(axis=1)).max() < 0.95  # no cluster is one frequency
    assert counts[2].max() / counts[2].sum() < 0.8  # and a border runs through the twos


def test_two_faint_groups_of_twenty():
    choice = cg.choose_k(CASES / "small.csv")
    assert (choice.k, choice.confidence) == (2, "weak")
    assert "may be no clusters" in choice.reason
    assert adjusted_rand_score(np.arange(40) // 20, choice.labels) > 0.8


@pytest.mark.parametrize("metric", [None, "gower"])
@pytest.mark.parametrize("name", ["mixed", "likert_words"])
def test_categories_and_ordered_answers(name, metric):
    choice = cg.choose_k(CASES / f"{name}.csv", metric=metric)
    assert adjusted_rand_score(np.arange(150) // 50, choice.labels) == 1
