"""Gower's distance over empty cells, and distances along the globe."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.metrics.pairwise import haversine_distances

import clustergauge as cg
from clustergauge.data.options import DataOptions
from clustergauge.data.prepare import prepare
from clustergauge.data.transform import Transform
from clustergauge.errors import Notes
from clustergauge.explaining.model import STORED
from clustergauge.formats.plain import from_plain, to_plain
from clustergauge.runtime.threads import Runner

CASES = Path(__file__).parent / "cases"
PLACES = pd.read_csv(CASES / "geo.csv")
ANGLES = PLACES[["latitude", "longitude"]]


def test_pairwise_agrees_with_daisy():
    """Recorded from R's cluster 2.1.4: g <- daisy(d[1:5], "gower"), with its 47 NA set to the
    mean of the rest, and then the mean of silhouette(group, g)."""
    with pytest.warns(cg.ClusterGaugeWarning, match="47 pairs"):
        result = cg.evaluate(CASES / "mixed_holes.csv", "group", metric="gower", missing="pairwise")
    assert result.n == 150
    assert result["silhouette"] == pytest.approx(0.79956280620866, abs=1e-12)


def test_dropping_many_rows_suggests_pairwise_which_needs_gower():
    with pytest.warns(cg.ClusterGaugeWarning, match="--missing pairwise"):
        cg.evaluate(CASES / "mixed_holes.csv", "group", metric="gower")
    with pytest.raises(cg.InputError, match="--metric gower"):
        cg.evaluate(CASES / "mixed_holes.csv", "group", missing="pairwise")


def test_pairwise_drops_only_rows_with_no_value():
    X = np.array([[0, 0], [1, np.nan], [np.nan, np.nan], [4, 2], [3, 1]])
    by_hand = [1 / 4, 1, (3 / 4 + 1 / 2) / 2, 3 / 4, 2 / 4, (1 / 4 + 1 / 2) / 2]
    result = cg.evaluate(X, [0, 0, 0, 1, 1], metric="gower", missing="pairwise")
    expected = cg.silhouette(by_hand, [0, 0, 1, 1], metric="precomputed")
    assert result["silhouette"] == pytest.approx(expected)


def test_haversine_agrees_with_scikit_learn_all_over_the_globe():
    rng = np.random.default_rng(0)
    degrees, labels = rng.uniform([-90, -180], [90, 180], (60, 2)), np.arange(60) % 3
    km = haversine_distances(np.radians(degrees)) * 6371.0088
    expected = cg.evaluate(km, labels, metric="precomputed", measures="silhouette,dunn")
    named = pd.DataFrame({"depth": rng.random(60), "Lon": degrees[:, 1], "Lat": degrees[:, 0]})
    for X in (degrees, np.radians(degrees), named):
        found = cg.evaluate(X, labels, metric="haversine", measures="silhouette,dunn")
        for name in ("silhouette", "dunn"):
            assert found[name] == pytest.approx(expected[name])
    with pytest.raises(cg.InputError, match="latitude first"):
        cg.evaluate(degrees[:, ::-1], labels, metric="haversine")


def test_new_rows_land_on_the_same_globe():
    dataset = prepare(ANGLES, DataOptions("haversine"), runner=Runner(), notes=Notes())
    stored = from_plain(
        json.loads(json.dumps(to_plain(dataset.transform, STORED))), Transform, STORED
    )
    assert stored.apply(PLACES) == pytest.approx(dataset.points.values)


def test_clusters_across_the_date_line():
    choice = cg.choose_k(ANGLES, metric="haversine")
    assert adjusted_rand_score(PLACES["site"], choice.labels) == 1
    means = choice.to_pandas("means").set_index("column").loc["longitude"]
    assert sorted(means[["cluster 0", "cluster 1"]]) == pytest.approx([165, 180], abs=1)
    labelings = {"site": PLACES["site"], "sign": ANGLES["longitude"] > 0}
    compared = cg.compare(ANGLES, labelings, metric="haversine", measures="silhouette")
    expected = silhouette_score(np.radians(ANGLES), PLACES["site"], metric="haversine")
    assert compared["site"]["silhouette"] == pytest.approx(expected)
