"""cells.h5ad was written by anndata 0.12, through the script beside it."""

import h5py
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score

import clustergauge as cg

GROUPS = np.arange(45) % 3


@pytest.fixture(scope="module")
def path(cases):
    return cases / "cells.h5ad"


@pytest.fixture(scope="module")
def matrices(path):
    with h5py.File(path) as file:
        counts = sparse.csr_array(
            tuple(file["X"][key][()] for key in ("data", "indices", "indptr"))
        )
        return {"X": counts, "umap": file["obsm/X_umap"][()], None: file["obsm/X_pca"][()]}


@pytest.mark.parametrize("name", [None, "umap", "X"])
def test_a_representation_with_labels_and_truth_from_obs(path, matrices, name):
    result = cg.evaluate(path, "leiden", truth="cell_type", representation=name)
    assert result["silhouette"] == pytest.approx(silhouette_score(matrices[name], GROUPS), abs=1e-6)
    assert result["adjusted_rand"] == 1
    assert any("1 row with no true class" in note for note in result.notes)


def test_the_command_says_what_it_used_and_saves_the_cells_names(cli, path, tmp_path):
    options = "--algorithm", "kmeans", "--k", "3-3", "--json"
    found = cli("choose-k", path, *options, "--save-labels", tmp_path / "l.csv").json
    assert any("4 columns of X_pca" in note and "X_umap" in note for note in found["notes"])
    head, *rows = (tmp_path / "l.csv").read_text().splitlines()
    assert (head, rows[0][:6]) == ("obs_names,cluster", "cell0,")
    (tmp_path / "l.csv").write_text("\n".join([head, *rows[::-1]]))
    assert cg.evaluate(path, tmp_path / "l.csv", truth="leiden")["adjusted_rand"] == 1
    assert "X_umap" in cli("score", path, "--labels", "leiden", "--representation", "tsne").err


def test_the_layout_before_anndata_0_7(tmp_path, matrices):
    pca, names = matrices[None], [b"c%d" % n for n in range(45)]
    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["obs"] = np.rec.fromarrays([names, GROUPS.astype(np.int8)], names="index,louvain")
        file["var"] = np.rec.fromarrays([[b"A"]], names="index")
        file["obsm"] = np.array([(row,) for row in pca], [("X_pca", float, 4)])
        file["uns/louvain_categories"] = [b"B", b"NK", b"T"]
    result = cg.evaluate(tmp_path / "old.h5ad", "louvain")
    assert result["silhouette"] == pytest.approx(silhouette_score(pca, GROUPS))
    assert set(result.to_pandas("clusters")["cluster"]) == {"B", "NK", "T"}


@pytest.mark.parametrize("backed", [None, "r"])
def test_an_object_gives_what_its_file_gives(path, backed):
    cells = pytest.importorskip("anndata").read_h5ad(path, backed=backed)
    for name in (None, "X"):
        expected = cg.evaluate(path, "leiden", representation=name)["silhouette"]
        for labels in ("leiden", cells.obs["leiden"]):
            assert cg.evaluate(cells, labels, representation=name)["silhouette"] == expected
