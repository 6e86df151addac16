"""The ranker's evidence against slow versions, and its choice on tables made up by hand."""

import itertools

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.datasets import make_blobs
from sklearn.metrics import mutual_info_score

import clustergauge as cg
from clustergauge.models.family import View
from clustergauge.runtime.threads import Runner
from clustergauge.selection.borders import measure_borders
from clustergauge.selection.features import information
from clustergauge.selection.options import SearchOptions
from clustergauge.selection.ranker import Ranker, Table, fitted_ranker, weigh
from clustergauge.selection.search import gather
from clustergauge.selection.tabulating import Tabulation
from clustergauge.tallies.agreement import pairs_together


def test_pairs_together_match_a_count_of_pairs():
    rng = np.random.default_rng(0)
    partitions = [rng.integers(k, size=40) for k in [1, 2, 3, 25, 40] * 8]
    together = [np.triu(codes[:, None] == codes, 1) for codes in partitions]
    expected = [[(one & other).sum() for other in together] for one in together]
    assert pairs_together(partitions, Runner()).tolist() == expected


def test_information_is_that_between_rows_and_their_neighbours():
    rows, codes = make_blobs(200, centers=4, cluster_std=2, random_state=0)
    nearest = np.linalg.norm(rows[:, None] - rows, axis=2).argsort()[:, 1:11]
    expected = mutual_info_score(codes.repeat(10), codes[nearest].ravel())
    assert information(View.of(rows).graph.links_between(codes)) == pytest.approx(expected)


# At 4 deviations, windows 0.75 wide hold 8.7% of a bell in the valley and 29.2% on a peak.
@pytest.mark.parametrize(("apart", "depth"), [(1.5, 0), (4, 1 - 8.7 / 29.2), (12, 0.99)])
def test_the_border_of_two_gaussians(apart, depth):
    bell, codes = norm.ppf(np.arange(1, 20_000) / 20_000), np.repeat([0, 1], 19_999)
    rows, means = np.r_[bell, bell + apart][:, None], np.array([[0.0], [apart]])
    found = measure_borders(rows, codes, means, np.eye(1), np.array([[0.4, 0.1], [0.1, 0.4]]))
    assert found.distance == pytest.approx([apart / 2], rel=0.01)
    assert found.depth == pytest.approx([depth], abs=0.04)
    assert found.links == pytest.approx([0.2])


def test_the_stored_ranker_has_just_the_features_of_today():
    rows = make_blobs(100, 4, random_state=0)[0]
    evidence = gather(rows, SearchOptions.of({"X": rows, **cg.choose_k.__kwdefaults__}))[2]
    features, ranker = Tabulation(evidence).features, fitted_ranker()
    assert list(features) == list(ranker.weights) == list(ranker.ranges)
    assert np.isfinite(list(features.values())).all()


def _weighed(scores, likenesses, ks, finest=None):
    """By a ranker that takes the silhouette for the score."""
    agreement = np.eye(len(ks))
    for (one, other), likeness in likenesses.items():
        agreement[one, other] = agreement[other, one] = likeness
    even = np.ones(len(ks))
    features = {"silhouette": np.array(scores, float), "entropy": even, "evenness": even}
    weights = {"silhouette": [1, 0, 0, 0], "entropy": [0, 0, 0, 0]}
    ranker = Ranker(dict.fromkeys(weights, (-50, 0, 50)), weights)
    return weigh(Table(features, agreement, np.array(ks), even > 0, finest), ranker)


def test_near_copies_outweigh_one_rival_and_make_one_level():
    alike = dict.fromkeys(itertools.combinations([1, 2, 3], 2), 0.95)
    weighing = _weighed([0.5, 0, 0, 0], alike, [7, 4, 4, 4])
    assert weighing.levels == [1, 0]
    assert weighing.supports[1] == pytest.approx(2.9 / (3 + np.exp(0.5)))


@pytest.mark.parametrize(("lead", "choice"), [(0.5, (1, "gaps")), (3, (0, "support"))])
def test_gaps_yield_only_to_strong_support(lead, choice):
    weighing = _weighed([lead, 0], {}, [5, 3], finest=1)
    assert (weighing.levels[0], weighing.basis) == choice


@pytest.mark.parametrize(("lead", "choice"), [(0.2, (1, "detail")), (1, (0, "support"))])
def test_two_halves_yield_to_a_finer_clustering_close_behind(lead, choice):
    weighing = _weighed([lead, 0], {(0, 1): 0.5}, [2, 3])
    assert (weighing.levels[0], weighing.basis) == choice
