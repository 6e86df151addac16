"""Scoring columns that are in different units."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler

import clustergauge as cg

LABELS = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 2)) * [1e4, 1] + np.outer(LABELS, [0, 8])


@pytest.mark.parametrize("scale", ["standard", "auto"])
def test_scaled_scores_are_those_of_standardised_data(scale):
    expected = silhouette_score(StandardScaler().fit_transform(X), LABELS)
    options = {"measures": ["silhouette"], "scale": scale}
    scored = cg.evaluate(X, LABELS, **options)
    compared = cg.compare(X, {"a": LABELS, "b": np.sort(LABELS)}, **options)
    assert [scored["silhouette"], compared["a"]["silhouette"]] == pytest.approx([expected] * 2)
    assert any("standardised" in note for note in scored.notes)


def test_the_warning_names_a_flag_that_cures_it(cli, saved):
    lines = [f"{x},{y},{label}" for (x, y), label in zip(X, LABELS, strict=True)]
    arguments = "score", saved("\n".join(["pay,age,group", *lines])), "--labels", "group"
    assert "--scale standard" in cli(*arguments).err
    cured = cli(*arguments, "--scale", "standard")
    assert (cured.code, cured.err) == (0, "")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (sparse.csr_array(X), "cannot be standardised for a sparse matrix"),
        (np.where(X[3, 1] == X, np.nan, X), "nan at row 3, column 1"),
        (["tea cup", "goal team"] * 30, "not documents"),
    ],
)
def test_what_cannot_be_scaled_is_refused(data, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate(data, LABELS, scale="standard")
