"""choose_k on dense data."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import (
    adjusted_rand_score,
    calinski_harabasz_score,
    davies_bouldin_score,
    pairwise_distances,
    silhouette_samples,
    silhouette_score,
)
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import clustergauge as cg

CENTRES = [(0, 0), (9, 1), (1, 10), (12, 12)]
X, TRUTH = make_blobs([70, 50, 40, 30], centers=CENTRES, random_state=0)


def by_kmeans(rows, k):
    return KMeans(k, n_init=2, random_state=0).fit_predict(rows)


@pytest.mark.parametrize(
    ("algorithm", "name"),
    [
        ("K-Means", "kmeans"),
        ("ward", "ward"),
        ("gmm", "gmm"),
        (AgglomerativeClustering(linkage="average"), "AgglomerativeClustering"),
        (GaussianMixture, "GaussianMixture"),
        (make_pipeline(PCA(2), KMeans()), "Pipeline"),
        (by_kmeans, "by_kmeans"),
    ],
)
def test_every_kind_of_algorithm_finds_the_clusters(algorithm, name):
    result = cg.choose_k(X, algorithm=algorithm, k=range(1, 9))
    assert (result.k, result.algorithm) == (4, name)
    assert adjusted_rand_score(TRUTH, result.labels) == 1
    assert [candidate.k for candidate in result.candidates] == list(range(1, 9))


@pytest.mark.parametrize("algorithm", ["kmeans", "ward"])
@pytest.mark.parametrize("ks", ["1-6", "1-10", "2-20", "1-40", "4-9", "2,4,8", "3-5"])
@pytest.mark.filterwarnings("ignore:The recommended k")
def test_clear_clusters_get_one_recommendation_on_any_range(algorithm, ks):
    assert cg.choose_k(X, algorithm=algorithm, k=ks, n_trials=3).k == 4


def test_a_range_that_ends_at_the_answer_is_flagged():
    with pytest.warns(cg.ClusterGaugeWarning, match="top of the range"):
        assert cg.choose_k(X, algorithm="ward", k=range(1, 5)).k == 4


def test_two_clusters_are_found_when_the_range_starts_at_two():
    assert cg.choose_k(X[TRUTH < 2], algorithm="ward", k=range(2, 10)).k == 2


def test_mixtures_count_long_clusters_and_round_ones_in_many_columns():
    rng = np.random.default_rng(0)
    long = np.vstack([rng.normal(size=(150, 2)) * [6, 0.5] + [0, 4 * i] for i in range(3)])
    assert cg.choose_k(long, algorithm="gmm", k=6).k == 3
    wide = make_blobs(200, n_features=40, centers=4, cluster_std=3, random_state=0)[0]
    assert cg.choose_k(wide, algorithm="gmm", k=7).k == 4


def test_scores_match_scikit_learn():
    result = cg.choose_k(X, algorithm="ward", k=range(2, 7), measures=["davies_bouldin"])
    peers = {
        "silhouette": silhouette_score,
        "calinski_harabasz": calinski_harabasz_score,
        "davies_bouldin": davies_bouldin_score,
    }
    for name, peer in peers.items():
        expected = {c.k: peer(X, c.labels) for c in result.candidates}
        assert result.rules[name].scores == pytest.approx(expected)
        assert result.rules[name].k == 4


def test_ward_and_gap_against_r(reference_data):
    folder = reference_data / "validity/oracle"
    expected = json.loads((folder / "expected_k.json").read_text())["ruspini"]
    rows = pd.read_csv(folder / "ruspini.csv")[["x1", "x2"]]
    result = cg.choose_k(rows, algorithm="ward", k=range(1, 10), gap=True, n_references=50)
    assert list(result.curve.values()) == pytest.approx(expected["wss"]["value"])
    gap, recorded = result.rules["gap"], expected["gap_power2"]
    assert list(gap.scores.values()) == pytest.approx(recorded["gap"], abs=min(recorded["se"]))
    assert gap.selections == recorded["chosen"]


@pytest.mark.filterwarnings("ignore:The recommended k")
def test_gap_runs_only_when_asked_and_can_answer_one():
    noise = np.random.default_rng(0).uniform(size=(150, 3))
    assert "gap" not in cg.choose_k(X, algorithm="ward", k=6).rules
    assert cg.choose_k(noise, algorithm="ward", k=6, gap=True).rules["gap"].k == 1


def test_results_repeat_on_any_number_of_threads():
    one, two = (cg.choose_k(X, algorithm="kmeans", k=8, n_jobs=jobs).to_dict() for jobs in (1, 2))
    assert one == two


def test_the_users_estimator_and_data_are_left_alone():
    def spoiler(rows, k):
        labels = by_kmeans(rows, k)
        rows[:] = 0
        return labels

    estimator, rows = KMeans(), X.copy()
    assert cg.choose_k(rows, algorithm=estimator, k=6).k == 4
    assert cg.choose_k(rows, algorithm=spoiler, k=6).k == 4
    assert estimator.get_params() == KMeans().get_params()
    assert (rows == X).all()


@pytest.mark.filterwarnings("error")
def test_columns_of_very_different_spread_are_standardised_and_it_is_said():
    result = cg.choose_k(X * [1, 1000], algorithm="ward", k=8)
    assert result.k == 4
    assert any("standardised" in note for note in result.notes)
    with pytest.warns(cg.ClusterGaugeWarning, match="decides the distances"):
        assert cg.choose_k(X * [1, 1000], algorithm="ward", k=8, scale=False).k == 2


@pytest.mark.filterwarnings("error")
def test_a_column_that_is_wide_only_by_its_gaps_draws_no_warning():
    in_a_line = make_blobs(150, centers=[(0, 0), (50, 0), (100, 0)], random_state=0)[0]
    result = cg.choose_k(in_a_line, algorithm="ward", k=8)
    assert (result.k, result.notes) == (3, [])


@pytest.mark.parametrize("moved", [X + 1.7e9, X * 2.0**-30, X * 2.0**600, X.astype(np.float32)])
@pytest.mark.parametrize("algorithm", ["kmeans", "ward", "gmm"])
def test_shift_and_unit_do_not_matter(moved, algorithm):
    result = cg.choose_k(moved, algorithm=algorithm, k=6, n_trials=2)
    assert adjusted_rand_score(TRUTH, result.labels) == 1


def test_missing_values():
    holed = X.copy()
    holed[5, 1] = np.nan
    with pytest.raises(cg.InputError, match="row 5, column 1"):
        cg.choose_k(holed, algorithm="ward")
    frame = pd.DataFrame({"id": range(len(X)), "x": holed[:, 0], "y": holed[:, 1]})
    result = cg.choose_k(frame, algorithm="ward", k=7)
    assert (result.k, np.flatnonzero(result.labels == -1).tolist()) == (4, [5])
    assert adjusted_rand_score(np.delete(TRUTH, 5), np.delete(result.labels, 5)) == 1


@pytest.mark.parametrize("algorithm", ["kmeans", "ward", "gmm"])
@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
def test_few_different_rows(algorithm):
    assert cg.choose_k(np.ones((30, 2)), algorithm=algorithm).k == 1
    result = cg.choose_k(np.repeat([[0.1, 0], [5, 0.7], [0, 9]], 10, axis=0), algorithm=algorithm)
    assert result.k == 3
    assert "The data has 3 different rows, so k stops at 3." in result.notes


def test_ready_labellings_are_ranked_by_silhouette():
    names = np.array(list("abcd"))[TRUTH]
    result = cg.choose_k(X, labelings=[by_kmeans(X, 2), np.arange(len(X)) % 4, names])
    assert (result.k, result.algorithm) == (4, "labelings[2]")
    assert result.labels.tolist() == names.tolist()
    assert result.to_pandas("candidates")["k"].tolist() == [2, 4, 4]


def test_calling_most_rows_noise_does_not_win():
    labelings = {f"eps {eps}": DBSCAN(eps).fit_predict(X) for eps in (0.01, 0.4, 0.6, 2)}
    result = cg.choose_k(X, labelings=labelings, measures=["davies_bouldin"])
    assert result.algorithm == "eps 2"
    assert "different rows" in result.rules["davies_bouldin"].reason
    sparse = labelings["eps 0.4"]
    kept = silhouette_samples(X[sparse >= 0], sparse[sparse >= 0])
    assert result.candidates[1].scores["silhouette"] == pytest.approx(kept.sum() / len(X))
    assert result.candidates[1].k == sparse.max() + 1
    told = cg.choose_k(X, labelings=labelings, measures=["davies_bouldin"], noise="cluster")
    assert told.rules["davies_bouldin"].k is not None


def test_precomputed_distances():
    estimator = AgglomerativeClustering(metric="precomputed", linkage="average")
    distances = pairwise_distances(X)
    assert cg.choose_k(distances, algorithm=estimator, metric="precomputed", k=7).k == 4
    with pytest.raises(cg.InputError, match="needs coordinates"):
        cg.choose_k(distances, algorithm="kmeans", metric="precomputed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "kmaens"}, "Did you mean 'kmeans'"),
        ({"algorithm": DBSCAN()}, "labelings="),
        ({"algorithm": PCA()}, "no cluster labels"),
        ({"algorithm": lambda rows, k: [0, 1]}, "has 2 labels"),
        ({"k": range(1, 10**6)}, "limit"),
        ({"k": range(500, 505)}, "too few for k = 500"),
        ({"labelings": TRUTH}, "one labelling"),
        ({"labelings": [TRUTH[:9]]}, "same rows"),
        ({"labelings": [TRUTH], "k": 5}, "do not apply"),
        ({"labelings": [np.full(len(X), -1)]}, "noise"),
        ({"measures": ["purity"]}, "needs the true classes"),
        ({"scale": "robust"}, "auto, standard, none"),
        ({"n_trials": 0}, "n_trials"),
        ({"algorithm": "rb", "metric": "manhattan"}, "by angle"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.choose_k(X, **options)


def test_the_command_saves_a_label_for_every_row(cli, tmp_path):
    data, saved = tmp_path / "data.csv", tmp_path / "labels.csv"
    frame = pd.DataFrame({"id": [f"p{i}" for i in range(len(X))], "x": X[:, 0], "y": X[:, 1]})
    frame.loc[3, "x"] = None
    frame.to_csv(data, index=False)
    got = cli(
        "choose-k", data, "--algorithm", "ward", "--k", "1-8", "--save-labels", saved, "--json"
    )
    assert (got.json["k"], got.json["algorithm"]) == (4, "ward")
    assert got.json["rules"]["pk2"]["scores"]["2"] > 1
    labels = pd.read_csv(saved)
    assert labels["id"].tolist() == frame["id"].tolist()
    assert saved.read_text().splitlines()[4] == "p3,"
    assert adjusted_rand_score(np.delete(TRUTH, 3), labels["cluster"].drop(3)) == 1
    before = data.read_bytes()
    assert cli("choose-k", data, "--save-labels", data).code == 2
    assert data.read_bytes() == before


def test_the_command_chooses_among_columns_of_labels(cli, tmp_path):
    frame = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "two": by_kmeans(X, 2), "four": TRUTH})
    frame.to_csv(data := tmp_path / "data.csv", index=False)
    outcome = cli("choose-k", data, "--labels", "two", "--labels", "four")
    assert "Recommended: k = 4, by four" in outcome.out
    assert f"{silhouette_score(X, TRUTH):.3f}" in outcome.out


@pytest.mark.parametrize("names", [[0, 1, 2, 3], list("abcd")])
def test_saved_labels_tell_noise_from_rows_left_out(cli, tmp_path, names):
    given = ["-1", None, *(str(names[code]) for code in TRUTH[2:])]
    frame = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "group": given})
    frame.to_csv(data := tmp_path / "data.csv", index=False)
    outcome = cli("choose-k", data, "--labels", "group", "--save-labels", tmp_path / "out.csv")
    assert "Wrote the recommended labels" in outcome.out
    lines = (tmp_path / "out.csv").read_text().splitlines()[1:]
    assert [line.split(",")[1] or None for line in lines] == given


def test_a_file_is_read_as_the_command_reads_it(tmp_path):
    frame = pd.DataFrame({"id": [f"é{i}" for i in range(len(X))], "x": X[:, 0], "y": X[:, 1]})
    frame.loc[3, "x"] = None
    frame.to_csv(data := tmp_path / "data.csv", index=False, encoding="cp850")
    result = cg.choose_k(data, algorithm="ward", k=8, encoding="cp850")
    assert (result.k, result.unlabelled_rows.tolist()) == (4, [3])
    assert list(result.row_ids["id"]) == frame["id"].tolist()
