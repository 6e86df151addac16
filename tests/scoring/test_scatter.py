"""The scatter indices and neighbour purity on hard input. R's values are in tests/recorded."""

from fractions import Fraction

import dask.array as da
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.neighbors import NearestNeighbors

import clustergauge as cg
from clustergauge.measures.scatter import FAMILY

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

X, LABELS = load_wine(return_X_y=True)
NAMES = [measure.name for measure in FAMILY.measures]


def scores(X, names=NAMES):
    result = cg.evaluate(X, LABELS, measures=names)
    return {name: result[name] for name in names}


def test_determinants_ignore_units_and_redundant_columns():
    names = ["det_ratio", "log_det_ratio", "trace_wib"]
    odd = np.column_stack([X * np.logspace(-8, 8, 13), np.full(len(X), 7.0), X[:, 0] - X[:, 1]])
    assert scores(odd, names) == pytest.approx(scores(X, names), rel=1e-8)
    assert (
        "constant or follow"
        in cg.evaluate(odd, LABELS, measures="marriott").measures["marriott"].reason
    )


@pytest.mark.parametrize("factor", [2.0**-200, 8, 2.0**200])
def test_logarithms_and_volumes_follow_the_units(factor):
    found, plain, (n, d) = scores(X * factor), scores(X), X.shape
    assert found["banfield_raftery"] == pytest.approx(
        plain["banfield_raftery"] + 2 * n * np.log(factor)
    )
    assert found["scott_symons"] == pytest.approx(
        plain["scott_symons"] + 2 * n * d * np.log(factor)
    )
    expected = plain["marriott"] * 8.0 ** (2 * d) if factor == 8 else np.nan
    assert found["marriott"] == pytest.approx(expected, nan_ok=True)


def test_more_columns_than_rows_give_no_infinite_score():
    wide = np.random.default_rng(0).normal(size=(len(LABELS), 200))
    undefined = {name for name, value in scores(wide).items() if np.isnan(value)}
    assert undefined == {"det_ratio", "log_det_ratio", "trace_wib", "marriott", "scott_symons"}


def test_chunks_give_the_same(monkeypatch):
    monkeypatch.setattr("clustergauge.data.chunks.MOST_LOADED_VALUES", 0)
    assert scores(da.from_array(X, (50, 13))) == pytest.approx(scores(X), rel=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "canberra"])
def test_neighbour_purity_is_that_of_scikit_learns_neighbours(metric):
    neighbours = NearestNeighbors(n_neighbors=10, metric=metric).fit(X).kneighbors()[1]
    expected = np.mean(LABELS[neighbours] == LABELS[:, None])
    assert cg.neighbour_purity(X, LABELS, metric=metric) == pytest.approx(expected)
    given = cdist(X, X, metric)
    assert cg.neighbour_purity(given, LABELS, metric="precomputed") == pytest.approx(expected)


@pytest.mark.parametrize("n", [5, 40, 400])
def test_tied_neighbours_share_the_last_places(n):
    rng, count = np.random.default_rng(n), min(10, n - 1)
    grid, labels = rng.integers(0, 4, (n, 2)), np.arange(n) % 3
    total = Fraction()
    for row, line in enumerate(cdist(grid, grid, "sqeuclidean")):
        line, same = np.delete(line, row), np.delete(labels == labels[row], row)
        inside, tied = line < np.sort(line)[count - 1], line == np.sort(line)[count - 1]
        share = Fraction(int(same[tied].sum()), int(tied.sum()))
        total += int(same[inside].sum()) + int(count - inside.sum()) * share
    assert cg.neighbour_purity(grid, labels) == pytest.approx(float(total / count / n), rel=1e-12)
