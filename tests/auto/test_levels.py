"""Views, many clusters, levels and confidence."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from clustergauge.selection import sample


def test_there_is_no_ceiling_at_twenty():
    rows, truth = make_blobs(1500, 12, centers=75, random_state=0)
    choice = cg.choose_k(rows)
    assert (choice.k, choice.confidence) == (75, "clear")
    assert adjusted_rand_score(truth, choice.labels) == 1
    with pytest.warns(cg.ClusterGaugeWarning, match="75 clusters, outside the range"):
        assert cg.choose_k(rows, k=20).k <= 20


def test_a_named_algorithm_goes_past_twenty_unless_k_is_given():
    rows, _ = make_blobs(600, 12, centers=30, random_state=0)
    assert cg.choose_k(rows, algorithm="ward").k == 30
    with pytest.warns(cg.ClusterGaugeWarning, match="top of the range"):
        assert cg.choose_k(rows, algorithm="ward", k=20).k == 20


def test_one_k_is_given_without_advice(recwarn):
    rows, _ = make_blobs(200, 5, centers=6, random_state=0)
    choice = cg.choose_k(rows, k=[4])
    assert {level.k for level in choice.levels} == {4}
    assert "larger k" not in json.dumps(choice.to_dict())
    assert not recwarn.list


def test_levels_differ_and_have_their_own_labels_and_reasons():
    rows, species = load_iris(return_X_y=True)
    choice = cg.choose_k(rows)
    first, *others = choice.levels
    assert (first.k, first.reason) == (choice.k, choice.reason)
    assert 1 <= len(others) <= 2
    for level in others:
        assert adjusted_rand_score(first.labels, level.labels) < 0.9
        assert level.sizes.tolist() == np.bincount(level.labels).tolist()
        assert level.reason
    assert max(adjusted_rand_score(species, level.labels) for level in choice.levels) > 0.85
    assert choice.confidence != "clear"


def _skewed(n):
    logs, truth = make_blobs(n, centers=4.5 * np.eye(5)[:3], random_state=0)
    return np.exp(0.8 * logs), truth


def _of_any_size(n):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=n)
    shapes = np.outer(truth - 0.5, [1, -1, 1, -1, 0]) + rng.normal(0, 0.3, (n, 5))
    return 30 + 5 * rng.normal(size=(n, 1)) + shapes, truth


def _embeddings(n):
    rows, truth = make_blobs(n, 200, centers=6, cluster_std=14, random_state=0)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True), truth


@pytest.mark.parametrize("make", [_skewed, _of_any_size, _embeddings])
def test_other_views_find_clusters_and_label_rows_outside_the_sample(make, monkeypatch):
    rows, truth = make(700)
    monkeypatch.setattr(sample, "MOST_ROWS", 400)
    assert adjusted_rand_score(truth, cg.choose_k(rows).labels) > 0.95


def test_a_transform_is_noted_and_fixed_units_forbid_it():
    rows = _skewed(300)[0] ** 2
    assert any("logarithms" in note for note in cg.choose_k(rows).notes)
    assert not any("were found" in note for note in cg.choose_k(rows, scale="none").notes)


def test_a_table_of_categories_alone():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=400)
    picks = np.where(rng.random((400, 8)) < 0.8, truth[:, None], rng.integers(3, size=(400, 8)))
    frame = pd.DataFrame(np.array(["red", "green", "blue"])[picks]).add_prefix("q")
    assert adjusted_rand_score(truth, cg.choose_k(frame).labels) > 0.95


def _with_a_random_category():
    rows, truth = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    shops = np.random.default_rng(0).choice(list("xyz"), 300)
    return pd.DataFrame(rows).add_prefix("x").assign(shop=shops), truth


@pytest.mark.parametrize("algorithm", ["auto", "kmeans", "ward", "gmm", "leiden"])
def test_a_category_without_bearing_does_not_split_the_clusters(algorithm):
    frame, truth = _with_a_random_category()
    assert adjusted_rand_score(truth, cg.choose_k(frame, algorithm=algorithm).labels) == 1


@pytest.mark.parametrize("k", [15, 40])
def test_a_k_that_is_asked_for_is_given_whatever_the_jitter(k):
    assert len(set(cg.choose_k(_with_a_random_category()[0], k=[k]).labels)) == k


def test_one_measurement_beside_a_survey_does_not_decide():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    answers = np.clip(np.round(2.4 + 1.2 * truth[:, None] + rng.normal(size=(400, 12))), 1, 5)
    ages = rng.normal(rng.choice([25, 55], 400), 6).round()
    choice = cg.choose_k(pd.DataFrame(answers).add_prefix("q").assign(age=ages), scale="standard")
    assert not any("measurements alone" in note for note in choice.notes)
    assert max(adjusted_rand_score(truth, level.labels) for level in choice.levels) > 0.8
