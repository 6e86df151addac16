"""What the automatic choice answers."""

import pickle

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg
from clustergauge.selection import sample

CENTRES = [(0, 0), (9, 1), (1, 10), (12, 12)]
X, TRUTH = make_blobs([70, 50, 40, 30], centers=CENTRES, random_state=0)


@pytest.fixture(scope="module")
def blobs():
    return cg.choose_k(X)


def test_it_is_the_default_and_lists_every_family(blobs):
    assert (blobs.k, blobs.algorithm, blobs.settings["algorithm"]) == (4, "kmeans", "auto")
    assert adjusted_rand_score(TRUTH, blobs.labels) == 1
    assert blobs.confidence == "clear"
    families = {"kmeans", "gmm", "tied_gmm", "diagonal_gmm", "hdbscan", "single", "graph", "leiden"}
    assert {c.algorithm for c in blobs.candidates} == families
    assert all(c.k == len(set(c.labels)) for c in blobs.candidates)
    assert not any(c.gaps for c in blobs.candidates if c.k > 4)
    assert (blobs.tendency.clustered, blobs.runners_up, blobs.notes) == (True, {}, [])
    assert blobs.clusters["size"].tolist() == np.bincount(blobs.labels).tolist()
    assert pickle.loads(pickle.dumps(blobs)).to_dict() == blobs.to_dict()


def test_the_rules_read_the_sweep_of_kmeans(blobs):
    sweep = {c.k: c for c in blobs.candidates if c.algorithm == "kmeans"}
    assert list(sweep) == list(range(1, 21))
    expected = silhouette_score(X, sweep[7].labels)
    assert blobs.rules["silhouette"].scores[7] == pytest.approx(expected)


@pytest.mark.parametrize("top", [6, 10, 40])
def test_the_range_does_not_change_the_recommendation(blobs, top):
    assert cg.choose_k(X, k=top, n_jobs=1).labels.tolist() == blobs.labels.tolist()


def test_a_range_that_misses_the_clusters_is_warned_of():
    with pytest.warns(cg.ClusterGaugeWarning, match="4 clusters, outside the range"):
        assert cg.choose_k(X, k=range(6, 9)).k in (6, 7, 8)


def _spirals():
    angles = np.linspace(3, 14, 300) + np.random.default_rng(0).normal(0, 0.02, 300)
    arm = np.column_stack([angles * np.cos(angles), angles * np.sin(angles)])
    return np.concatenate([arm, -arm]), np.repeat([0, 1], 300)


def _moons_in_many_columns():
    rng, (rows, truth) = np.random.default_rng(0), make_moons(500, noise=0.05, random_state=0)
    plane = np.linalg.qr(rng.normal(size=(30, 2)))[0].T
    return rows @ plane + rng.normal(0, 0.03, (500, 30)), truth


def _slanted():
    rows, truth = make_blobs(400, centers=[(0, 0), (0, 7), (0, 14)], random_state=0)
    return rows @ [[8, 6], [-0.6, 0.8]], truth


SHAPES = {
    "rings": lambda: make_circles(400, noise=0.05, factor=0.4, random_state=0),
    "spirals": _spirals,
    "moons in 30 columns": _moons_in_many_columns,
    "slanted": _slanted,
    "wide": lambda: make_blobs(120, 600, centers=5, cluster_std=12, random_state=0),
    "21 rows": lambda: make_blobs(21, centers=CENTRES[:3], cluster_std=0.3, random_state=0),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_clusters_of_any_shape(shape):
    rows, truth = SHAPES[shape]()
    choice = cg.choose_k(rows, k=10)
    assert choice.k == len(set(truth))
    assert adjusted_rand_score(truth, choice.labels) > 0.97
    if shape == "rings":
        assert any("silhouette prefers kmeans" in note for note in choice.notes)


def test_overlapping_clusters_without_a_gap():
    rows, truth = make_blobs(900, centers=2.1 * np.eye(10)[:4], random_state=0)
    choice = cg.choose_k(rows, k=8)
    assert (choice.k, choice.tendency.gaps, choice.tendency.clustered) == (4, False, True)
    assert "overlap" in choice.reason
    assert adjusted_rand_score(truth, choice.labels) > 0.5


def test_nested_clusters_have_a_coarser_level():
    centres = [(group + x, y) for group in (0, 60) for x, y in CENTRES[:3]]
    rows, truth = make_blobs(360, centers=centres, random_state=0)
    choice = cg.choose_k(rows, k=10)
    assert choice.k == 6
    assert adjusted_rand_score(truth // 3, choice.runners_up["coarser"].labels) == 1
    assert [level.k for level in choice.levels] == [6, 2]
    assert "It joins some" in choice.levels[1].reason


@pytest.mark.parametrize(
    "rows",
    [
        X + 1.7e9,
        X * 2.0**600,
        X.round().astype(int),
        np.column_stack([X, X, np.full(len(X), 1e9)]).astype(np.float32),
        np.tile(X, (4, 1)),
        np.concatenate([X, [[999_999_999, 999_999_999], [-500, 40]]]),
    ],
    ids=["shifted", "huge", "whole numbers", "redundant columns", "copied rows", "stray values"],
)
def test_awkward_forms_of_the_same_clusters(rows):
    choice = cg.choose_k(rows, k=6, scale="none")
    assert choice.k == 4
    assert adjusted_rand_score(TRUTH, choice.labels[: len(X)]) > 0.98


@pytest.mark.parametrize("shape", ["rings", "slanted", "moons in 30 columns", "wide"])
def test_rows_outside_the_sample_are_labelled(monkeypatch, shape):
    rows, truth = SHAPES[shape]()
    monkeypatch.setattr(sample, "MOST_ROWS", len(rows) * 3 // 4)
    choice = cg.choose_k(rows, k=6)
    assert adjusted_rand_score(truth, choice.labels) > 0.97
    assert choice.clusters["size"].sum() == len(rows)
    assert any("random sample" in note for note in choice.notes)


def test_cosine_ignores_the_lengths_of_rows():
    rows, truth = make_blobs(200, centers=10 * np.eye(3), random_state=0)
    rows *= np.random.default_rng(0).lognormal(0, 2, (200, 1))
    assert adjusted_rand_score(truth, cg.choose_k(rows, metric="cosine", k=6).labels) == 1


def test_what_auto_cannot_do_is_said():
    few = cg.choose_k([[0], [1], [2], [10], [11], [13]])
    assert few.k == 2
    assert "too few to test" in few.notes[0]
    assert "Only kmeans" in cg.choose_k(X, metric="manhattan", k=6).notes[0]
    with pytest.raises(cg.InputError, match="up to k = 500"):
        cg.choose_k(np.tile(X, (4, 1)) + np.arange(760)[:, None], k=[3, 600])


def test_a_labelling_that_discards_most_rows_does_not_win():
    rows, _ = make_blobs(1000, centers=CENTRES, cluster_std=1.5, random_state=0)
    grid = {eps: DBSCAN(eps, min_samples=8).fit_predict(rows) for eps in (0.22, 0.5, 0.9)}
    flattered = {eps: silhouette_score(rows[v >= 0], v[v >= 0]) for eps, v in grid.items()}
    assert max(flattered, key=flattered.get) == 0.22
    assert (grid[0.22] >= 0).mean() < 0.1
    assert cg.choose_k(rows, labelings=grid).labels.tolist() == grid[0.9].tolist()


def test_the_command(cli, examples):
    found = cli("choose-k", examples / "customers.csv", "--k", "1-5", "--stability", "--json").json
    assert (found["k"], found["tendency"]["clustered"]) == (3, True)
    assert min(found["clusters"]["stability"]) > 0.95
    assert found["rules"]["prediction_strength"]["k"] == 3


def test_a_report_draws_equal_partitions_once(tmp_path):
    rows = make_blobs(150, centers=[(0, 0), (30, 0), (0, 30)], random_state=0)[0]
    cg.choose_k(rows, k=5).to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "k = 3, by kmeans" in page
    assert "k = 3, by hdbscan" not in page
