"""What R, MALLET and CLUTO gave on small inputs, against what we compute. See SOURCES.md."""

import csv
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster, ward

import clustergauge as cg

HERE = Path(__file__).parent
FROM_R = list(csv.DictReader((HERE / "r.csv").read_text(encoding="utf-8").splitlines()))
VCLUSTER_I2 = [40.0, 54.6, 68.3, 80.0, 80.0]  # for k = 1 to 5, on four perfect clusters


@pytest.mark.parametrize("row", FROM_R, ids=lambda row: "{labels}-{measure}-{metric}".format(**row))
def test_r_on_iris(examples, row):
    iris = pl.read_csv(examples / "iris.csv")
    labellings = {
        "kmeans": iris["cluster"],
        "petal_bins": np.digitize(iris["petal_length"], [0, 1.45, 3, 4.75, 6]),
        **{f"ward_{k}": fcluster(ward(iris[:, :4].to_numpy()), k, "maxclust") for k in (4, 5, 7)},
    }
    result = cg.evaluate(
        iris[:, :4].to_numpy(),
        labellings[row["labels"]],
        truth=iris["species"],
        measures=[row["measure"]],
        metric=row["metric"],
    )
    rounding = 5.1e-5 * row["package"].startswith("NbClust")
    assert result[row["measure"]] == pytest.approx(float(row["value"]), rel=1e-9, abs=rounding)


@pytest.fixture(scope="module")
def mallet_model():
    return cg.evaluate_topics(HERE / "mallet" / "state.gz", measures="all", top_n=10)


def test_mallets_twelve_diagnostics(mallet_model):
    topics = ElementTree.parse(HERE / "mallet" / "diagnostics.xml").findall("topic")
    names = [name for name in topics[0].attrib if name != "id"]
    assert len(names) == 12
    for name in names:
        ours = "mallet_coherence" if name == "coherence" else name.replace("-", "_")
        printed = [float(topic.attrib[name]) for topic in topics]
        assert mallet_model.per_topic[ours] == pytest.approx(printed, abs=5.1e-5), name


def test_mallets_top_words(mallet_model):
    keys = (HERE / "mallet" / "topic-keys.txt").read_text(encoding="utf-8").splitlines()
    printed = [line.split()[2:] for line in keys]
    assert list(mallet_model.ranked_words("weight", n=10).values()) == printed


def test_vclusters_i2_on_four_perfect_clusters():
    groups = np.repeat(range(4), 20)
    rows = np.eye(4)[groups]
    # Its values are those of splitting off one group at a time. At k = 2, two and two is better.
    scored = [cg.cluto_i2(rows, np.minimum(groups, k - 1)) for k in range(1, 5)]
    assert scored == pytest.approx(VCLUSTER_I2[:4], abs=0.05)
    reached = cg.choose_k(rows, algorithm="rb", criterion="i2", k=4).curve
    assert all(reached[k] >= printed - 0.05 for k, printed in enumerate(VCLUSTER_I2[:4], 1))


def test_senseclusters_rules_on_that_curve():
    rules = cg.stopping_rules(VCLUSTER_I2, criterion="i2", compat="senseclusters", delta=0).rules
    printed = {
        "pk1": (1, {2: -0.6460, 3: 0.2408, 4: 0.9982, 5: 0.9982}),
        "pk2": (5, {2: 1.3650, 3: 1.2509, 4: 1.1713, 5: 1.0000}),
        "pk3": (4, {2: 1.0083, 3: 1.0149, 4: 1.0789}),
    }
    assert {name: (rules[name].k, rules[name].scores) for name in printed} == printed
