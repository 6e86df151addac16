"""Categories, ordered answers and flags in the search for k, and clusters that repeat a column."""

import shlex
import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg
from clustergauge.data import chunks

N = 150
GROUP = np.arange(N) // 50
THREE = {"algorithm": "kmeans", "k": [3]}
AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def answers(rng, n_columns):
    """Each is its group's own colour in nine rows of ten."""
    colours = np.array(["red", "green", "blue"])
    codes = np.where(rng.random((n_columns, N)) < 0.85, GROUP, rng.integers(3, size=(n_columns, N)))
    return pd.DataFrame({f"q{at}": colours[(row + at) % 3] for at, row in enumerate(codes)})


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def mixed(rng):
    return answers(rng, 4).assign(
        age=rng.normal(30 + 5 * GROUP, 4),
        spend=rng.normal(900, 300, N),
        mood=AGREEMENT[GROUP + rng.integers(3, size=N)],
        member=(rng.random(N) < 0.1).astype(int),
    )


@pytest.fixture
def measured(rng):
    return pd.DataFrame(rng.normal(3 * GROUP[:, None], 0.4, (N, 3)), columns=["acid", "ash", "hue"])


def note(choice, start):
    return next((text for text in choice.notes if text.startswith(start)), None)


def test_a_table_of_categories_alone(rng):
    frame = answers(rng, 8)
    choice = cg.choose_k(frame, algorithm="kmeans", k=range(2, 7))
    assert choice.k == 3
    assert adjusted_rand_score(GROUP, choice.labels) > 0.95
    expected = silhouette_score(pd.get_dummies(frame), choice.labels)
    assert choice.levels[0].scores["silhouette"] == pytest.approx(expected, abs=0.01)
    assert "means" not in choice.to_dict()
    assert adjusted_rand_score(GROUP, cg.choose_k(frame).labels) > 0.9


def test_every_kind_of_input_gives_one_answer(mixed, tmp_path, monkeypatch):
    mixed.loc[::7, "q0"] = None
    mixed["size"] = pd.Categorical.from_codes(GROUP, ["S", "M", "L"], ordered=True)
    polars = pl.from_pandas(mixed).cast({"size": pl.Enum(["S", "M", "L"])})
    polars.write_parquet(tmp_path / "t.parquet")

    def answer(X):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cg.ClusterGaugeWarning)
            choice = cg.choose_k(X, **THREE)
        return choice.labels.tolist(), pytest.approx(choice.levels[0].scores["silhouette"])

    expected, parts = answer(mixed), dd.from_pandas(mixed, npartitions=4)
    for X in (polars, parts, tmp_path / "t.parquet"):
        assert answer(X) == expected
    monkeypatch.setattr(chunks, "MOST_LOADED_VALUES", 0)
    monkeypatch.setattr(chunks, "VALUES_PER_CHUNK", 300)
    for X in (parts, tmp_path / "t.parquet"):
        assert answer(X) == expected


@pytest.mark.filterwarnings("ignore:The clusters largely repeat")
def test_kmeans_takes_categories_beside_numbers_only_if_they_are_named(mixed):
    assert "q3 (categories, which this algorithm" in note(cg.choose_k(mixed, **THREE), "Left out")
    assert note(cg.choose_k(mixed, columns=["age", "q0"], **THREE), "Compared as categories: q0")


def test_the_note_says_how_to_leave_the_categories_out(mixed):
    text = note(cg.choose_k(mixed, k=[3]), "Compared as categories: q0, q1, q2, q3.")
    ignored = shlex.split(text.partition("--ignore")[2])[0]
    assert note(cg.choose_k(mixed, ignore=ignored, k=[3]), "Compared") is None


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
def test_others_clusterings_are_judged_on_the_numbers(mixed):
    results = [
        cg.choose_k(mixed, labelings=[GROUP, GROUP % 2]),
        cg.choose_k(mixed, algorithm=KMeans(n_init=1), k=[2, 3]),
        cg.evaluate(mixed, GROUP),
    ]
    for result in results:
        assert "Used 3 columns: age, spend, member." in result.notes


@pytest.mark.parametrize("name", ["species", "Class", "segment", "true group"])
def test_a_column_named_like_the_answer_stays_out_unless_asked_for(measured, name):
    measured[name] = np.array(["ash", "elm", "fir"])[GROUP]
    assert f"Left out {name} (another labelling)." in cg.choose_k(measured, **THREE).notes
    with pytest.warns(cg.ClusterGaugeWarning, match="repeat the column"):
        cg.choose_k(measured, columns=["acid", name], **THREE)


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_words_give_what_their_numbers_give(rng, metric):
    numbers = pd.DataFrame(np.clip(rng.integers(-1, 2, (N, 5)) + 2 * GROUP[:, None], 0, 4) + 1)
    words = numbers.map(lambda number: AGREEMENT[number - 1])
    by_number, by_word = (cg.choose_k(X, metric=metric, **THREE) for X in (numbers, words))
    assert by_word.labels.tolist() == by_number.labels.tolist()
    assert by_word.levels[0].scores == by_number.levels[0].scores
    assert by_word.to_dict()["means"] == by_number.to_dict()["means"]
    assert "1 = Strongly disagree, 2 = Disagree" in note(by_word, "Ranked as ordered answers")


@pytest.mark.parametrize("as_array", [False, True])
def test_rare_flags_do_not_decide(rng, measured, as_array):
    flags = pd.DataFrame(rng.random((N, 8)) < 0.02).astype(int).add_prefix("offer ")
    frame = measured.assign(acid=measured["acid"] * 1000).join(flags)
    choice = cg.choose_k(frame.to_numpy() if as_array else frame, **THREE)
    assert adjusted_rand_score(GROUP, choice.labels) == 1
    assert note(choice, "Weighed as flags")
    assert note(choice, "Each column of numbers was standardised")


def test_each_clusters_commonest_category(mixed):
    mixed.loc[:39, "q0"] = None
    choice = cg.choose_k(mixed, k=[3])
    table = choice.to_pandas("categories").set_index("column")
    assert table["explained"].is_monotonic_decreasing
    assert set(choice.to_dict()["means"]["column"]) == {"age", "spend", "mood", "member"}
    assert choice.to_dict()["categories"]["column"] == table.index.tolist()
    for name in ("q0", "q1", "q2", "q3"):
        cells = mixed[name].fillna("(empty)")
        for cluster, own in cells.groupby(choice.labels):
            shares = own.value_counts(normalize=True)
            commonest = f"{shares.index[0]} ({shares.iloc[0]:.0%})"
            assert table.loc[name, f"cluster {cluster}"] == commonest
        dummies = pd.get_dummies(cells, dtype=float)
        between = dummies.groupby(choice.labels).transform("mean").var().sum()
        assert table.loc[name, "explained"] == pytest.approx(between / dummies.var().sum())


@pytest.mark.parametrize("header", [True, False])
def test_a_class_code_is_named_and_the_advice_works(measured, tmp_path, header):
    path, name = tmp_path / "wine.csv", "Type" if header else "column 4"
    measured.assign(Type=GROUP + 1).to_csv(path, index=False, header=header)
    with pytest.warns(cg.ClusterGaugeWarning, match=f"repeat the column '{name}'"):
        text = note(cg.choose_k(path, **THREE), "The clusters largely repeat")
    ignored = shlex.split(text.partition("--ignore")[2])[0]
    assert note(cg.choose_k(path, ignore=ignored, **THREE), "The clusters") is None


def test_clusters_that_only_group_the_years(rng):
    frame = pd.DataFrame(rng.normal(size=(N, 3))).assign(year=rng.choice([1990, 1991, 2020], N))
    with pytest.warns(cg.ClusterGaugeWarning, match="only repeat the column 'year'"):
        cg.choose_k(frame, algorithm="kmeans", k=[2], scale="auto")


@pytest.mark.parametrize("algorithm", ["auto", "kmeans"])
def test_a_code_beside_noise_is_named_whether_or_not_it_passes_for_clusters(rng, algorithm):
    frame = pd.DataFrame(rng.normal(3, 0.2, (N, 4))).assign(Type=GROUP + 1)
    with pytest.warns(cg.ClusterGaugeWarning, match="only repeat the column 'Type'"):
        cg.choose_k(frame, algorithm=algorithm, k=range(1, 4))


def test_a_sorted_code_is_named_even_where_the_clusters_stray_from_it(rng):
    frame = pd.DataFrame(rng.normal(0.6 * GROUP[:, None], 1, (N, 3))).assign(variety=1.8 * GROUP)
    with pytest.warns(cg.ClusterGaugeWarning, match="largely repeat the column 'variety'"):
        choice = cg.choose_k(frame, **THREE)
    assert adjusted_rand_score(GROUP, choice.labels) < 0.85


def test_measurements_that_part_the_clusters_are_no_repeat_but_a_code_beside_them_is():
    X, species = load_iris(return_X_y=True)
    for k in (2, 3):
        assert note(cg.choose_k(X, algorithm="kmeans", k=[k]), "The clusters") is None
    with pytest.warns(cg.ClusterGaugeWarning, match=r"repeat column 4 \(counted from 0\)"):
        cg.choose_k(np.column_stack([X, 2 * species]), **THREE)


def test_no_repeat_where_columns_agree_or_there_is_only_one():
    frame = pd.DataFrame({"a": GROUP, "b": (GROUP + 1) % 3}).map("xyz".__getitem__)
    for X in (frame, frame[["a"]]):
        assert note(cg.choose_k(X, **THREE), "The clusters") is None


@pytest.mark.parametrize("names", [[f"S{row}" for row in range(N)], range(1, N + 1)])
def test_similarities_in_a_table_with_row_names(measured, tmp_path, names):
    similarities = np.exp(-squareform(pdist(measured)) / 5)
    pd.DataFrame(similarities, names, [f"S{row}" for row in range(N)]).to_csv(tmp_path / "sim.csv")
    choice = cg.choose_k(tmp_path / "sim.csv", similarity="graph", k=range(2, 6))
    assert adjusted_rand_score(GROUP, choice.labels) == 1
