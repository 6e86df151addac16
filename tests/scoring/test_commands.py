import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import clustergauge as cg

SILHOUETTE = 0.5528190123564095  # scikit-learn's, on examples/iris.csv


@pytest.fixture
def iris(examples):
    return pd.read_csv(examples / "iris.csv")


def test_score_prints_directions_clusters_and_notes(cli, examples):
    shown = cli("score", examples / "iris.csv", "--labels", "cluster", "--truth", "species")
    lines = [line.split() for line in shown.out.splitlines()]
    assert shown.code == 0
    assert ["davies_bouldin", "0.6620", "lower"] in [line[:3] for line in lines]
    assert ["1", "50", "0.7981", "setosa"] in [line[:4] for line in lines]
    assert "sepal_length" in shown.out.partition("Notes")[2]


@pytest.mark.parametrize("name", ["x.tsv", "x.parquet", "x.npy", "x.npz", "sparse.npz"])
def test_every_file_format(cli, iris, tmp_path, name):
    features, path = iris.iloc[:, :4], tmp_path / name
    {
        "x.tsv": lambda: features.to_csv(path, sep="\t", index=False),
        "x.parquet": lambda: features.to_parquet(path),
        "x.npy": lambda: np.save(path, features),
        "x.npz": lambda: np.savez(path, features),
        "sparse.npz": lambda: sparse.save_npz(path, sparse.csr_array(features.to_numpy())),
    }[name]()
    np.savetxt(tmp_path / "labels.txt", iris["cluster"], fmt="%d")
    found = cli("score", path, "--labels", tmp_path / "labels.txt", "--json").json
    assert found["measures"]["silhouette"]["value"] == pytest.approx(SILHOUETTE)


def test_a_spreadsheet_of_distances_with_row_names(cli, iris, tmp_path):
    names = [f"plant {row}" for row in range(150)]
    table = pd.DataFrame(cdist(iris.iloc[:, :4], iris.iloc[:, :4]), names, names)
    table.assign(cluster=iris["cluster"].to_numpy()).to_csv(tmp_path / "d.csv")
    flags = ["--labels", "cluster", "--metric", "precomputed", "--json"]
    found = cli("score", tmp_path / "d.csv", *flags).json["measures"]
    assert found["silhouette"]["value"] == pytest.approx(SILHOUETTE)
    assert "coordinates" in found["davies_bouldin"]["reason"]


def test_flags_mirror_the_keywords(cli, examples, iris):
    options = {"truth": "species", "metric": "manhattan", "noise": "singletons", "noise_label": 2}
    options |= {"base": 2, "sigma": 1.5, "measures": "all", "sample_weight": "petal_width"}
    flags = [part for key, v in options.items() for part in (f"--{key.replace('_', '-')}", v)]
    found = cli("score", examples / "iris.csv", "--labels", "cluster", *flags, "--json").json
    assert found["measures"] == cg.evaluate(iris, "cluster", **options).to_dict()["measures"]


@pytest.mark.parametrize(
    "as_text",
    [
        lambda labels: labels.set_axis(labels.index + 2).to_csv(index_label="row_in_file"),
        lambda labels: labels.to_json(),
    ],
    ids=["CSV, as an earlier release saved it", "a pandas series"],
)
def test_labels_in_a_file_named_json(cli, examples, iris, tmp_path, as_text):
    (saved := tmp_path / "labels.json").write_text(as_text(iris["cluster"]))
    flags = "--labels", saved, "--ignore", "cluster", "--json"
    found = cli("score", examples / "iris.csv", *flags).json
    assert found["measures"]["silhouette"]["value"] == pytest.approx(SILHOUETTE)
    assert not any("paired in order" in note for note in found["notes"])


def test_a_note_says_where_the_points_were_saved(cli, examples, tmp_path):
    flags = "--labels", "cluster", "--save-points", tmp_path / "points.csv", "--json"
    notes = cli("score", examples / "iris.csv", *flags).json["notes"]
    assert notes[-1] == f"Wrote each row's scores to {tmp_path / 'points.csv'}."


def test_saved_points_never_replace_the_input(cli, iris, tmp_path):
    data, saved = tmp_path / "iris.csv", tmp_path / "points.csv"
    iris.to_csv(data, index=False)
    assert cli("score", data, "--labels", "cluster", "--save-points", saved).code == 0
    assert pd.read_csv(saved)["silhouette"].mean() == pytest.approx(SILHOUETTE)
    assert cli("score", data, "--labels", "cluster", "--save-points", data).code == 2
    assert pd.read_csv(data).equals(iris)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["iris.csv", "--labels", "clustr"], "Did you mean 'cluster'"),
        (["absent.csv", "--labels", "cluster"], "absent.csv"),
        (["iris.csv", "--labels", "cluster", "--measures", "purity"], "--truth"),
    ],
)
def test_bad_input_exits_with_one_message(cli, examples, arguments, message):
    failed = cli("score", examples / arguments[0], *arguments[1:])
    assert (failed.code, failed.out, len(failed.err.splitlines())) == (2, "", 1)
    assert message in failed.err


def test_measures_lists_and_explains(cli):
    assert all(measure.name in cli("measures").out for measure in cg.list_measures()[::9])
    assert "Lower is better" in cli("measures", "Davies-Bouldin").out
    assert cli("measures", "dunn", "--json").json["measures"]["dunn"]["better"] == "higher"


def test_the_reference_page_is_the_catalog(cli, examples):
    page = examples.parent / "docs" / "measures.md"
    assert page.read_text(encoding="utf-8") == cli("measures", "--markdown").out
