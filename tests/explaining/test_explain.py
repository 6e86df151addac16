"""What `explain` says of clusters, against pandas, SciPy and what was planted."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.stats import mannwhitneyu
from sklearn.datasets import make_blobs, make_moons

import clustergauge as cg
from clustergauge.explaining import explain as explaining
from clustergauge.explaining import sample

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")


@pytest.fixture(scope="module")
def data(make_shop):
    return make_shop(600)


@pytest.fixture(scope="module")
def explained(data):
    return cg.explain(*data)


def meets(rule, frame):
    tests = {
        "<=": lambda cells, value: cells <= value,
        ">": lambda cells, value: cells > value,
        "in": lambda cells, value: cells.isin(value),
        "not in": lambda cells, value: ~cells.isin(value),
    }
    return np.all([tests[c.operator](frame[c.column], c.value) for c in rule.conditions], axis=0)


def test_the_profile_has_the_figures_of_pandas_and_scipy(data, explained):
    frame, segment = data
    profile = explained.to_pandas("profile")
    assert len(profile) == 3 * (3 + 3 + 3)
    for line in profile.itertuples():
        cells, own = frame[line.column], segment == line.cluster
        if isinstance(line.category, str):
            has = cells == line.category
            expected = has[own].mean(), has.mean(), has[own].mean() / has.mean()
            assert (line.share, line.overall, line.lift) == pytest.approx(expected)
            assert line.effect == pytest.approx(abs(has[own].mean() - has[~own].mean()))
            continue
        expected = *cells[own].quantile([0.25, 0.5, 0.75]), cells[own].mean(), cells.median()
        assert (line.q1, line.median, line.q3, line.mean, line.overall) == pytest.approx(expected)
        wins = mannwhitneyu(cells[own], cells[~own]).statistic / own.sum() / (~own).sum()
        if line.direction != "mid":
            assert line.effect == pytest.approx(abs(2 * wins - 1))
            assert line.direction == ("high" if wins > 0.5 else "low")
    assert (profile.groupby("cluster")["effect"].diff().dropna() <= 1e-12).all()


def test_names_come_from_what_was_planted(explained):
    assert explained.names == {
        0: "low Income, many Orders",
        1: "mid Income, Channel = store",
        2: "high Income, few Orders",
    }


def test_other_columns_are_described_and_marked(data):
    frame, segment = data
    frame = frame.assign(
        segment=segment, Spend=np.where(segment == 1, 9.5, 1.5) + frame["Height"] / 99
    )
    frame.loc[::7, "Spend"] = np.nan
    result = cg.explain(frame, "segment", columns=["Income", "Orders"])
    profile = result.to_pandas("profile")
    marks = dict(zip(profile["column"], profile["clustered"], strict=True))
    assert marks == {"Income": True, "Orders": True} | dict.fromkeys(
        ["Height", "Channel", "Region", "Spend"], False
    )
    spend = profile[profile["column"] == "Spend"].set_index("cluster")["median"]
    np.testing.assert_allclose(spend.sort_index(), frame.groupby("segment")["Spend"].median())
    assert "Spend" not in str(result.names) + str(result.rules)
    assert "Spend *" in str(result)
    assert "p_value" not in json.dumps(result.to_dict())


def test_random_labels_are_not_given_a_story(data):
    frame, _ = data
    for seed in range(5):
        labels = np.random.default_rng(seed).integers(0, 4, len(frame))
        with pytest.warns(cg.ClusterGaugeWarning, match="poor guide"):
            result = cg.explain(frame, labels)
        assert list(result.names.values()) == [f"nothing stands out ({n})" for n in range(4)]
        assert result.model.accuracy < 0.35
    assert "Nothing sets any of the 4 clusters apart" in str(result)


def test_many_clusters_in_two_columns_get_different_names():
    labels = np.repeat(np.arange(100), 12)
    grid = np.column_stack(np.divmod(labels, 10)) * 10.0
    frame = pd.DataFrame(
        grid + np.random.default_rng(0).normal(0, 0.3, grid.shape), columns=["a", "b"]
    )
    names = cg.explain(frame, labels).names
    assert len(set(names.values())) == 100
    assert not any("(" in name for name in names.values())
    figures = dict(part.split(" near ") for part in names[47].split(", "))
    assert (float(figures["a"]), float(figures["b"])) == pytest.approx((40, 70), abs=0.5)


def test_a_rules_figures_hold_on_fresh_rows(make_shop):
    frame, segment = make_shop(3000)
    blur = {"Income": lambda own: own["Income"] + own["Height"] * 7919 % 1 * 4e4}
    fresh, truth = make_shop(20_000, seed=1)
    rules = cg.explain(frame.assign(**blur), segment).rules
    for label, rule in rules.items():
        found = meets(rule, fresh.assign(**blur))
        assert 1 <= len(rule.conditions) <= 3
        assert rule.precision == pytest.approx((truth[found] == label).mean(), abs=0.04)
        assert rule.recall == pytest.approx(found[truth == label].mean(), abs=0.04)


def test_a_rule_that_fits_only_its_own_rows_scores_as_chance():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 40))).add_prefix("x")
    rules = [one for one in cg.explain(frame, np.arange(200) % 10).rules.values() if one]
    assert len(rules) > 5
    assert np.mean([np.nan_to_num(rule.precision) for rule in rules]) < 0.2


def test_a_planted_rule_is_found_in_round_numbers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 80, 4000), "noise": rng.normal(size=4000)})
    frame["plan"] = rng.choice(["free", "pro", "team"], 4000)
    is_member = frame["age"].between(31, 50) & (frame["plan"] == "pro")
    rule = cg.explain(frame, is_member).rules[True]
    assert sorted(map(str, rule.conditions)) == ["age <= 50", "age > 30", "plan is pro"]
    assert (rule.precision, rule.recall) == (1, 1)


def test_rows_are_named_by_the_users_ids(data, tmp_path):
    frame, segment = data
    frame = frame.copy()
    frame.loc[3, "Height"] = np.nan  # dropped, so later rows move up
    frame.loc[500, "Height"] = 900
    own = segment[500]
    frame.to_csv(tmp_path / "t.csv", index=False)
    bare = frame.drop(columns="Customer ID")
    bare.to_csv(tmp_path / "bare.csv", index=False)
    for X, name, expected in [
        (frame, "Customer ID", "C0-00500"),
        (pl.from_pandas(frame), "Customer ID", "C0-00500"),
        (tmp_path / "t.csv", "Customer ID", "C0-00500"),
        (frame.set_index("Customer ID"), "Customer ID", "C0-00500"),
        (bare, "row", 500),
        (tmp_path / "bare.csv", "row_in_file", 502),
    ]:
        result = cg.explain(X, segment)
        assert (result.id_name, result.outliers[own][0]) == (name, expected)
        assert expected not in result.examples[own] + result.border[own]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "precomputed"])
def test_typical_border_and_far_rows_under_any_metric(metric):
    centres = np.array([(0, 0), (6, 0), (30, 0)])
    X, labels = make_blobs(450, centers=centres, random_state=0)
    X[7] = centres[labels[7]] + (0, 40)
    given = squareform(pdist(X)) if metric == "precomputed" else X
    result = cg.explain(given, labels, metric=metric, scale="none")
    for label, rows in result.examples.items():
        assert np.linalg.norm(X[rows] - centres[label], axis=1).max() < 0.8
    assert X[result.border[0], 0].min() > 1
    assert X[result.border[1], 0].max() < 5
    assert result.outliers[labels[7]][0] == 7
    assert result.nearest == {0: 1, 1: 0, 2: 1}
    assert result.mergeable == []


@pytest.mark.parametrize("width", [2, 10, 100])
def test_the_halves_of_one_heap_could_be_merged(width):
    X, labels = make_blobs(900, width, centers=2, center_box=(-30, 30), random_state=1)
    halves = np.where((labels == 0) & (X[:, 0] > X[labels == 0, 0].mean()), 2, labels)
    assert cg.explain(X, halves).mergeable == [(0, 2)]


def test_bent_clusters_are_neither_merged_nor_cut():
    X, labels = make_moons(900, noise=0.06, random_state=0)
    result = cg.explain(X[:600], labels[:600])
    assert result.mergeable == []
    assert (result.model.predict(X[600:]) == labels[600:]).all()
    hollow, on_arc = [-0.5, 0.2], [0, 1.0]
    assert cg.assign(result.model, [hollow, on_arc]).unusual.tolist() == [True, False]


def test_noise_is_no_cluster(data):
    frame, segment = data
    result = cg.explain(frame, np.where(np.arange(600) % 10, segment, -1))
    assert list(result.names) == [0, 1, 2]
    assert sum(result.sizes.values()) == 540
    assert "(noise)" in str(result)
    assert set(result.model.predict(frame)) == {0, 1, 2}


def test_embeddings_are_named_by_their_texts(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.arange(240) % 3
    vectors = (np.eye(64)[labels] + rng.normal(0, 0.05, (240, 64))).astype(np.float32)
    themes = ["my credit card was declined", "reset the password for me", "where is my parcel"]
    texts = [f"Hello, {themes[own]} in case {row}" for row, own in enumerate(labels)]
    expected = {0: "credit card, declined", 1: "password, reset", 2: "parcel"}
    frame = pl.DataFrame({"vector": vectors, "body": texts, "c": labels})
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    for result in (
        cg.explain(vectors, labels, texts),
        cg.explain(vectors, labels, tmp_path / "texts.txt"),
        cg.explain(frame, "c", "body"),
        cg.explain(frame, "c"),
        cg.explain(texts, labels),
        cg.explain(frame, "c", text="body"),
    ):
        assert [set(name.replace(",", "").split()) for name in result.names.values()] == [
            set(name.replace(",", "").split()) for name in expected.values()
        ]
        rows = result.to_pandas("rows")
        assert rows["text"].tolist() == [texts[row] for row in rows["row"]]
    unnamed = cg.explain(vectors, labels)
    assert unnamed.names[0] == "unnamed (0)"
    assert any("--texts" in note for note in unnamed.notes)
    with pytest.raises(cg.InputError, match="239 texts, but X has 240 rows"):
        cg.explain(vectors, labels, texts[1:])


def test_counts_are_named_by_their_columns(examples):
    result = cg.explain(examples / "articles.mat", examples / "articles.mat.rclass")
    assert "striker" in result.phrases["football"]
    counts = sparse.csr_array(
        np.eye(3)[np.arange(60) % 3] * 3 + 1 - np.eye(3)[np.arange(1, 61) % 3]
    )
    assert len(set(cg.explain(counts, np.arange(60) % 3).names.values())) == 3


def test_a_sample_gives_rare_clusters_their_due(make_shop, monkeypatch):
    frame, segment = make_shop(6000, shares=(0.6, 0.395, 0.005))
    whole = cg.explain(frame, segment)
    monkeypatch.setattr(sample, "_MOST_ROWS", 1000)
    monkeypatch.setattr(explaining, "_MOST_PROFILED_VALUES", 1000)
    result = cg.explain(frame, segment)
    assert result.names[2] == whole.names[2]
    assert any("estimated" in note for note in result.notes)
    lines = [one.to_pandas("profile").query("column == 'Income'") for one in (result, whole)]
    for name in ("median", "overall"):
        np.testing.assert_allclose(lines[0][name], lines[1][name], rtol=0.03)


def test_one_answer_from_every_source(data, explained, tmp_path, cli, monkeypatch):
    import dask.dataframe as dd

    frame = data[0].assign(segment=data[1])
    frame.to_parquet(tmp_path / "t.parquet")
    expected = explained.to_dict()
    results = [cli("explain", tmp_path / "t.parquet", "--labels", "segment", "--json").json]
    monkeypatch.setattr("clustergauge.data.chunks.MOST_LOADED_VALUES", 100)
    monkeypatch.setattr("clustergauge.data.chunks.VALUES_PER_CHUNK", 1000)
    for X in (tmp_path / "t.parquet", dd.from_pandas(frame, npartitions=3)):
        results.append(cg.explain(X, "segment", n_jobs=1).to_dict())
    for found in results:
        for key in ("names", "profile", "rules", "examples", "outliers", "clusters"):
            assert found[key] == expected[key]


@pytest.mark.parametrize(
    ("X", "labels"),
    [
        ([[1.0], [2.0]], [0, 1]),
        ([[1.0, 2.0]], ["only"]),
        (np.ones((30, 3)), np.arange(30) % 2),
        (np.arange(60.0).reshape(30, 2) * 1e150, np.arange(30) // 15),
        (np.arange(60.0).reshape(30, 2) * 1e-150, np.arange(30) // 15),
        (np.arange(60.0).reshape(30, 2), np.arange(30)),
        (np.arange(60.0).reshape(30, 2), np.zeros(30)),
    ],
)
def test_odd_data_is_explained_and_shown(X, labels):
    result = cg.explain(X, labels)
    assert len(set(result.names.values())) == len(set(np.asarray(labels).tolist()))
    json.dumps(result.to_dict(), allow_nan=False)
    assert "<html" in result.to_html()
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    assert set(cg.assign(result.model, X).labels) <= set(result.names)


@pytest.mark.parametrize(
    ("labels", "message"),
    [(np.full(1200, -1), "Every row is noise"), (np.arange(1200), "up to 1,000 can be")],
)
def test_what_cannot_be_explained_is_refused(labels, message):
    with pytest.raises(cg.InputError, match=message):
        cg.explain(np.arange(1200.0), labels)


def test_a_small_cluster_between_two_others_is_named():
    sizes, rng = [11, 7, 14], np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], sizes)
    frame = pd.DataFrame(rng.normal(size=(32, 10))).add_prefix("x")
    assert cg.explain(frame.assign(x0=frame["x0"] + 20 * labels), labels).names[1] == "mid x0"


def test_a_rare_clusters_rule_is_no_thin_slice():
    from sklearn.datasets import make_blobs

    X, labels = make_blobs(2000, 6, centers=100, cluster_std=0.5, random_state=0)
    rules = cg.explain(X, labels).rules.values()
    assert all(rule and min(rule.precision, rule.recall) > 0.1 for rule in rules)


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
def test_a_card_shows_no_rule_that_does_worse_than_chance(data, tmp_path):
    frame, _ = data
    result = cg.explain(frame, np.arange(len(frame)) % 10)
    result.to_html(tmp_path / "page.html")
    failed = [rule for rule in result.rules.values() if rule and not rule.precision > 0.1]
    assert (tmp_path / "page.html").read_text().count("No short rule picks") == len(failed) > 0


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
def test_scattered_rows_do_not_make_the_other_clusters_slices():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2, 3], 50)
    X = np.array([[0, 0], [0, 0], [9, 0], [4, 8]])[labels] + rng.normal(0, 0.5, (200, 2))
    X[:50] = rng.uniform(-7, 15, (50, 2))
    result = cg.explain(X, labels)
    assert {one for pair in result.mergeable for one in pair} == {0, 1, 2, 3}
    assert "slices" not in str(result)


def test_a_rules_alternatives_are_bracketed():
    conditions = [cg.Condition("region", "not in", ["N", "S"]), cg.Condition("age", ">", 30.0)]
    assert str(cg.Rule(conditions, 1, 1, 9)) == "region is not (N or S) and age > 30"


def test_the_headline_uses_the_readers_labels_and_names_no_largest_among_equals():
    x = np.random.default_rng(0).normal(size=200)
    apart = pd.DataFrame({"spend": x + np.repeat([0, 20], 100)})
    assert "2 clusters, each with 50.0% of the rows." in str(cg.explain(apart, apart["spend"] > 9))
    text = str(cg.explain(pd.DataFrame({"spend": x}), np.where(x > 0.5, "gold", "basic")))
    assert "The largest is \u201cbasic\u201d (low spend), with" in text
    assert "No gap parts the two" in text
