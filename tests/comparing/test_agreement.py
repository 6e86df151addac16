"""Several labellings: the matrix, the consensus, its stability, and how clusters split."""

import io
import json
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg


def scrambled(truth, share, count, seed=0):
    """Copies with some rows relabelled at random, each under names of its own."""
    rng, k = np.random.default_rng(seed), truth.max() + 1
    return [
        rng.permutation(k)[
            np.where(rng.random(len(truth)) < share, rng.integers(k, size=len(truth)), truth)
        ]
        for _ in range(count)
    ]


@pytest.fixture
def truth():
    return np.repeat(np.arange(5), [80, 60, 40, 14, 6])


@pytest.fixture
def table(truth):
    a, b, c = scrambled(truth, 0.1, 3)
    x = 6 * truth + np.random.default_rng(0).normal(size=len(truth))
    return pd.DataFrame({"x": x, "run_a": a, "run_b": b, "run_c": c})


def test_the_matrix_is_scikit_learns(truth):
    runs = [*scrambled(truth, 0.3, 3), truth // 2, truth - 1, np.zeros_like(truth)]
    result = cg.agreement(runs)
    expected = np.array([[adjusted_rand_score(a, b) for b in runs] for a in runs])
    assert result.matrix == pytest.approx(expected)
    assert result.mean == pytest.approx(expected[np.triu_indices(6, 1)].mean())
    with_consensus = [adjusted_rand_score(result.consensus, run) for run in runs]
    assert result.labelings["with_consensus"] == pytest.approx(with_consensus)


def test_the_consensus_undoes_random_errors(truth):
    assert cg.agreement(scrambled(truth, 0.3, 25)).consensus.tolist() == truth.tolist()


def test_the_consensus_finds_clusters_that_no_one_labelling_has():
    """Each joins two clusters and halves a third, as k-means does in a poor optimum."""
    truth, is_odd = np.arange(240) // 40, np.arange(240) % 2 == 1
    runs = [np.where(truth == c, (c + 1) % 6, truth) for c in range(6)]
    runs = [np.where((truth == (c + 3) % 6) & is_odd, 9, run) for c, run in enumerate(runs)]
    assert cg.agreement(runs).consensus.tolist() == truth.tolist()


def test_many_small_clusters():
    truth = np.arange(3000) // 3
    assert adjusted_rand_score(truth, cg.agreement(scrambled(truth, 0.1, 9)).consensus) > 0.99


@pytest.mark.parametrize("seed", range(6))
def test_no_labelling_agrees_better_than_the_consensus_whatever_its_names(seed):
    rng = np.random.default_rng(seed)
    runs = [rng.integers(k, size=30) for k in (2, 3, 3, 7)]
    result = cg.agreement(runs)
    assert result.labelings["with_consensus"].mean() >= result.matrix.mean(axis=0).max() - 1e-12
    renamed = [[f"c{9 - label}" for label in run] for run in runs]
    assert cg.agreement(renamed).consensus.tolist() == result.consensus.tolist()


def test_stability_follows_its_definitions(truth):
    runs = [*scrambled(truth, 0.2, 5), truth // 2]
    result = cg.agreement(runs)
    together = np.mean([run[:, None] == run for run in runs], axis=0)
    mates = (result.consensus[:, None] == result.consensus) & ~np.eye(len(truth), dtype=bool)
    has_mates = mates.any(axis=1)
    expected = (together * mates).sum(axis=1)[has_mates] / mates.sum(axis=1)[has_mates]
    assert result.row_stability[has_mates] == pytest.approx(expected)
    for cluster in range(result.k):
        own = result.consensus == cluster
        best = [
            max((own & (run == c)).sum() / (own | (run == c)).sum() for c in set(run))
            for run in runs
        ]
        assert result.cluster_stability[cluster] == pytest.approx(np.mean(best))


def test_a_row_that_is_alone():
    result = cg.agreement([[0, 0, 0, 1, 1, 2], [0, 0, 0, 1, 1, 2], [0, 0, 0, 1, 1, 1]])
    assert result.row_stability == pytest.approx([1, 1, 1, 1, 1, 2 / 3])


def test_labellings_of_different_rows(truth):
    rng = np.random.default_rng(0)
    runs = [np.where(rng.random(len(truth)) < 0.3, np.nan, truth) for _ in range(12)]
    for run in runs:
        run[0] = np.nan
    with pytest.raises(cg.InputError, match="labels 0 has no value at row 0"):
        cg.agreement(runs)
    result = cg.agreement(runs, missing="drop")
    assert result.consensus.tolist() == [-1, *truth[1:]]
    assert (result.matrix == 1).all()
    assert np.isnan(result.row_stability[0])
    assert (result.row_stability[1:] == 1).all()


@pytest.mark.parametrize("noise", [None, "drop", "singletons"])
@pytest.mark.parametrize("label", [-1, 0])
def test_what_most_call_noise_is_noise(truth, table, noise, label):
    marked = np.where(truth == 0, label, truth)
    result = cg.agreement([marked, marked, marked], table[["x"]], noise=noise, noise_label=label)
    assert result.consensus.tolist() == (truth - 1).tolist()
    assert result.k == 4
    assert result.scores["silhouette"] == pytest.approx(result.labelings["silhouette"][0])


def test_splits_go_in_order_of_k_and_are_drawn():
    result = cg.agreement({"fine": list("aabbcc"), "one": [7] * 6, "coarse": [0, 0, 0, 1, 1, 1]})
    assert result.to_pandas("splits").to_numpy().tolist() == [
        ["one", 7, "coarse", 0, 3, 1.0],
        ["one", 7, "coarse", 1, 3, 1.0],
        ["coarse", 0, "fine", "a", 2, 1.0],
        ["coarse", 0, "fine", "b", 1, 0.5],
        ["coarse", 1, "fine", "b", 1, 0.5],
        ["coarse", 1, "fine", "c", 2, 1.0],
    ]
    ax = result.plot(Figure().add_subplot())
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["one", "coarse", "fine"]
    assert [text.get_text() for text in ax.texts] == list("701abc")
    assert sum(len(line.get_xdata()) == 2 for line in ax.lines) == 6


def test_the_data_adds_scores_and_changes_nothing_else(table):
    bare = cg.agreement(table.drop(columns="x"))
    table.loc[3, "x"] = np.nan
    result = cg.agreement("run_*", table)
    assert result.consensus.tolist() == bare.consensus.tolist()
    assert (result.matrix == bare.matrix).all()
    whole = table.dropna()
    expected = [silhouette_score(whole[["x"]], whole[name]) for name in result.names]
    assert result.labelings["silhouette"] == pytest.approx(expected)
    assert "silhouette" not in cg.agreement("run_*", table, measures="none").labelings


def test_the_command(table, cli, tmp_path, monkeypatch):
    path, saved = tmp_path / "runs.csv", tmp_path / "consensus.csv"
    table.to_csv(path, index=False)
    expected = cg.agreement("run_*", table)
    found = cli("agree", path, "--labels", "run_a,run_b,run_c", "--json", "--save-labels", saved)
    assert found.json["matrix"] == expected.matrix.tolist()
    assert found.json["scores"] == pytest.approx(expected.scores)
    assert pl.read_csv(saved)["cluster"].to_list() == expected.consensus.tolist()
    assert cli("agree", path, "--labels", "run_*", "--save-labels", path).code == 2
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert cli("agree", "-", "--labels", "run_*", "--json").json["matrix"] == found.json["matrix"]
    table.drop(columns="x").to_csv(path, index=False)
    out = cli("agree", path, "--labels", "run_*").out
    assert out.startswith("Agreement: runs.csv\nThe 3 labellings agree fairly well (mean")


def test_names_stay_text():
    odd = "<script>$x^{$"
    result = cg.agreement({odd: [odd, odd, "b", "b"], "labeling": [0, 0, 1, 2], 3: [0, 1, 1, 1]})
    assert odd not in result.to_html()
    assert result.to_polars("matrix").shape == (3, 4)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["names"][0] == odd


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([{"a": [0, 1]}], "one labelling"),
        ([{"a": [0, 1], "b": [0, 1, 1]}], "labels 'a' has 2 rows, but labels 'b' has 3"),
        ([[[0], [1]], {"a": [0, 1], "b": [0, 1]}], "labellings come first"),
        (["k_*", pd.DataFrame({"a": [0, 1]})], r"fits 'k_\*'. The columns are: a"),
        ([pd.DataFrame({"a": [0, 0, None, None], "b": [None, None, 0, 0]})], "No two labellings"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(cg.InputError, match=message):
        cg.agreement(*arguments)


def test_measures_may_be_an_array():
    names = np.array(["silhouette", "dunn"])
    result = cg.agreement([[0, 0, 1, 1], [0, 1, 1, 1]], [0, 1, 5, 6], measures=names)
    assert list(result.scores) == names.tolist()
