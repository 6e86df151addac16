"""Rankings, verdicts, noise and the command."""

import json
import pickle

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import silhouette_score

import clustergauge as cg

CORNERS = [[0, 0], [7, 0], [0, 7], [7, 7]]


@pytest.fixture(scope="module")
def blobs():
    return make_blobs(600, centers=CORNERS, random_state=0)


@pytest.fixture(scope="module")
def grid(blobs):
    X, _ = blobs
    return {eps: DBSCAN(eps).fit_predict(X) for eps in (0.02, 0.13, 0.2, 0.4, 0.8, 1.0, 9)}


def test_the_dbscan_setting_that_keeps_few_rows_does_not_win(blobs, grid):
    result = cg.compare(blobs[0], grid)
    flattered = max(grid, key=lambda eps: np.nan_to_num(result[eps]["silhouette"], nan=-1))
    assert result[flattered].coverage < 0.1
    assert result[flattered]["silhouette"] > 0.8
    for measure in ("silhouette", "dbcv"):
        best, *_, last, very_last = result.ranking(measure)
        assert (result[best].k, {last, very_last}) == (4, {0.02, 9})
        assert result[best].coverage > 0.9
    assert result.difference(flattered, 0.8).winner == 0.8
    assert "coverage" in str(result)
    with pytest.raises(cg.InputError, match="noise"):
        result.ranking("davies_bouldin")
    assert "shared rows" in result.difference(0.4, 0.8, "davies_bouldin").reason
    assert cg.compare(blobs[0], grid, noise="drop").ranking()[0] == flattered


def test_shared_rows(blobs, grid):
    X, _ = blobs
    result = cg.compare(X, {eps: grid[eps] for eps in (0.02, 0.4, 0.8)})
    rows = (grid[0.4] >= 0) & (grid[0.8] >= 0)
    expected = {eps: silhouette_score(X[rows], grid[eps][rows]) for eps in (0.4, 0.8)}
    assert {eps: result.shared[eps]["silhouette"] for eps in result.shared} == pytest.approx(
        expected
    )
    on_shared = result.difference(0.8, 0.4, "silhouette", shared=True)
    assert on_shared.estimate == pytest.approx(expected[0.8] - expected[0.4])
    assert result.difference(0.8, 0.4, "davies_bouldin", shared=True).winner == 0.8
    assert result.to_dict()["shared"]["labelings"]["0.8"]["n"] == rows.sum()
    assert f"{rows.sum()} rows that these labellings all cluster" in str(result)
    with pytest.raises(cg.InputError, match="share no"):
        result.difference(0.02, 0.8, shared=True)


def test_verdicts(blobs):
    X, truth = blobs
    across, down = X[:, 0] > 3.5, X[:, 1] > 3.5
    assert "Too close to call" in str(cg.compare(X, {"across": across, "down": down}))
    clear = cg.compare(X, {"across": across, "four": truth})
    assert "the best is four" in str(clear)
    assert "do not cover refitting" in str(clear)
    assert clear.shared is None
    assert clear.difference("across", "four", "davies_bouldin").winner == "four"
    assert "The better is four" in repr(clear.difference("across", "four"))


def test_the_verdict_says_when_density_prefers_another():
    X, truth = make_moons(400, noise=0.05, random_state=0)
    result = cg.compare(X, {"cut": X[:, 0] > 0.5, "moons": truth})
    assert (result.ranking()[0], result.ranking("dbcv")[0]) == ("cut", "moons")
    assert "dbcv prefers moons" in str(result)


def test_which_measure_leads(blobs):
    X, truth = blobs
    labelings = [truth, truth // 2]
    assert cg.compare(X, labelings).measure == "silhouette"
    assert cg.compare(X, labelings, measures="all").measure == "silhouette"
    assert cg.compare(X, labelings, truth=truth).measure == "adjusted_rand"
    assert cg.compare(None, labelings, truth=truth).ranking() == [0, 1]
    assert cg.compare(X, labelings, measures=["wss", "dunn"]).measure == "dunn"
    assert "changes with the number" in str(cg.compare(X, labelings, measures=["wss"]))


@pytest.mark.parametrize(("count", "pairs"), [(1, 0), (4, 6), (7, 6)])
def test_pairs_shown(blobs, count, pairs):
    X, _ = blobs
    result = cg.compare(X, [X[:, 0] > cut for cut in range(count)], measures=["silhouette"])
    listed = json.loads(json.dumps(result.to_dict(), allow_nan=False))["differences"]
    assert len(listed) == len(result.to_polars("differences")) == pairs
    assert all(d["low"] <= d["estimate"] <= d["high"] and d["estimate"] >= 0 for d in listed)
    assert str(result) == str(pickle.loads(pickle.dumps(result)))


def test_asking_for_a_ranking_computes_no_interval_and_no_shared_rows():
    distances = []

    def metric(u, v):
        distances.append(abs(u[0] - v[0]))
        return distances[-1]

    labelings = {"good": [0, 0, 0, 1, 1, 1], "poor": [0, 1, 0, 1, -1, 1]}
    result = cg.compare([0, 1, 2, 10, 11, 13], labelings, metric=metric)
    distances.clear()
    result.ranking(), result.to_pandas()
    assert not distances
    result.difference("good", "poor")
    assert distances


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_tiny_degenerate_input_prints(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 12)
    result = cg.compare(
        rng.integers(0, 3, (n, 2)),
        list(rng.integers(-(seed % 2), 3, (3, n))),
        truth=rng.integers(0, 2, n),
        noise=[None, None, "drop", "cluster", "singletons"][seed % 5],
        sample_weight=rng.integers(1, 3, n) if seed % 3 == 0 else None,
    )
    assert "Scores" in str(result)
    for d in result.to_dict()["differences"]:
        assert (d["low"] is None) == ("reason" in d)


def test_bad_arguments(blobs):
    X, truth = blobs
    result = cg.compare(X, {"kmeans": truth, "ward": truth // 2})
    with pytest.raises(cg.InputError, match="Did you mean 'kmeans'"):
        result.difference("kmean", "ward")
    with pytest.raises(cg.InputError, match="computed measure"):
        result.difference("kmeans", "ward", "dunn")
    with pytest.raises(cg.InputError, match="one labelling"):
        cg.compare(X, truth.tolist())
    with pytest.raises(cg.InputError, match="random_state"):
        cg.compare(X, [truth], random_state=-1)


def test_command(cli, examples, tmp_path):
    table = np.genfromtxt(examples / "iris.csv", delimiter=",", skip_header=1)
    X, split = table[:, :4], (table[:, 2] > 2.5).astype(int)
    np.savetxt(tmp_path / "split.txt", split, fmt="%d")
    arguments = ["compare", examples / "iris.csv", "--labels", "cluster"]
    found = cli(
        *arguments, "--labels", "species", "--labels", tmp_path / "split.txt", "--json"
    ).json
    assert found["rankings"]["silhouette"] == ["split.txt", "cluster", "species"]
    first = found["differences"][0]
    expected = silhouette_score(X, split) - silhouette_score(X, table[:, 5])
    assert (first["estimate"], first["winner"]) == (pytest.approx(expected), "split.txt")
    assert found["intervals"]["concerns"] == "labels"
    page = tmp_path / "report.html"
    assert "the best is cluster" in cli(*arguments, "--labels", "species", "--html", page).out
    assert "the best is cluster" in page.read_text()
    for extra, message in [((), "nothing to compare"), (("--labels", "cluster"), "twice")]:
        refused = cli(*arguments, *extra)
        assert (refused.code, message in refused.err) == (2, True)


def test_command_on_text(cli, examples):
    labels = "--labels", "cluster", "--labels", "topic"
    found = cli("compare", examples / "articles.csv", "--text", "body", *labels, "--json").json
    assert (found["measure"], found["settings"]["metric"]) == ("silhouette", "cosine")
    assert all(d["low"] < d["high"] for d in found["differences"])
