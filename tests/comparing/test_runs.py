"""Several runs of each method in `compare`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg
from clustergauge.measures.interval import Interval

RAND = "adjusted_rand"


def rows(n, rng):
    truth = rng.integers(2, size=n)
    return 3 * truth + rng.normal(size=n), truth


def cuts(x, count, spread, rng):
    """Runs of a method that cuts the line at about 1.5."""
    return [(x > rng.normal(1.5, spread)).astype(int) for _ in range(count)]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x, truth = rows(120, rng)
    runs = {f"a{i}": run for i, run in enumerate(cuts(x, 4, 0.3, rng))}
    runs |= {f"b{i}": run for i, run in enumerate(cuts(x, 3, 1.0, rng))}
    return pd.DataFrame({"x": x, "truth": truth, **runs})


def test_means_and_spreads_are_scikit_learns(table):
    result = cg.compare(table, {"a": "a*", "b": "b0"}, truth="truth", columns="x")
    runs = [table[f"a{i}"] for i in range(4)]
    for measure, each in {
        RAND: [adjusted_rand_score(table.truth, run) for run in runs],
        "silhouette": [silhouette_score(table[["x"]], run) for run in runs],
    }.items():
        assert result["a"][measure] == pytest.approx(np.mean(each))
        assert result["a"].spread[measure] == pytest.approx(np.std(each, ddof=1))
        assert result.to_pandas("runs")[measure][:4].tolist() == pytest.approx(each)
        stored = result.to_dict()["labelings"]["a"]["measures"][measure]
        assert stored["per_run"] == pytest.approx(each)
    assert result.to_pandas()["runs"].tolist() == [4, 1]
    assert "One run stands for b" in str(result)
    assert "Over 4 runs, the mean adjusted_rand" in str(result["a"])


def test_every_form_gives_one_answer(table, cli, tmp_path):
    names = {"a": ["a0", "a1", "a2", "a3"], "b": ["b0", "b1", "b2"]}
    table.to_csv(path := tmp_path / "runs.csv", index=False)
    flags = "--runs", "a=a0,a1,a2,a3", "--runs", f"b={path}:b*", "--truth", "truth"
    printed = cli("compare", path, *flags, "--measures", RAND, "--json").json
    assert printed["intervals"]["concerns"] == "runs"
    for form in (
        lambda own: own,
        lambda own: table[own],
        lambda own: table[own].to_numpy(),
        lambda own: table[own].to_numpy().T,
        lambda own: [table[name].tolist() for name in own],
        lambda own: {name: table[name] for name in own},
    ):
        methods = {name: form(own) for name, own in names.items()}
        result = cg.compare(table, methods, truth="truth", measures=RAND)
        assert result.to_dict()["differences"] == printed["differences"]


def test_what_was_one_labelling_still_is(table):
    labels = table["a0"].to_numpy()
    table = table.assign(**{"a*": labels})
    forms = {
        "column": labels[:, None],
        "tuples": [(label, "x") for label in labels],
        "names of columns": [f"a{label}" for label in labels],
        "star": "a*",
        "ids": ["a0", *map(str, range(len(table) - 1))],
    }
    result = cg.compare(table, forms, truth="a0", measures=RAND)
    assert [one[RAND] for one in result.labelings.values()] == [1, 1, 1, 1, 0]
    assert {type(one) for one in result.labelings.values()} == {cg.Evaluation}


@pytest.mark.parametrize(
    "wrong",
    [np.eye(2)[[0, 0, 1, 1]], np.full((4, 2), 0.5), pd.DataFrame({"id": range(4), "c": [0] * 4})],
)
def test_memberships_and_ids_are_not_runs(wrong):
    with pytest.raises(cg.InputError, match="shape"):
        cg.compare([0, 1, 5, 6], {"a": wrong, "b": [0, 0, 1, 1]})


def test_a_lucky_seed_wins_no_longer():
    rng = np.random.default_rng(1)
    x, truth = rows(20_000, rng)
    a, b = cuts(x, 6, 0.8, rng), cuts(x, 6, 0.8, rng)
    one_each = cg.compare(None, {"a": a[0], "b": b[0]}, truth=truth, measures=RAND)
    assert one_each.difference("a", "b").winner
    assert "That rests on one run of each" in one_each.to_html()
    result = cg.compare(None, {"a": a, "b": b}, truth=truth, measures=RAND)
    assert "one run of each" not in result.to_html()
    found = result.difference("a", "b")
    assert found.too_close_to_call
    # On so many rows, nearly all the doubt is the runs'.
    scores = [[adjusted_rand_score(truth, run) for run in runs] for runs in (a, b)]
    welch = stats.ttest_ind(*scores, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(welch), rel=0.02)


@pytest.mark.parametrize("measure", [RAND, "silhouette", "calinski_harabasz"])
def test_equal_runs_leave_the_doubt_of_the_rows(table, measure):
    options = {"truth": "truth", "columns": "x", "measures": measure}
    once = cg.compare(table, {"a": "a0", "b": "b0"}, **options).difference("a", "b")
    runs = {"a": [table.a0] * 3, "b": [table.b0] * 2}
    found = cg.compare(table, runs, **options).difference("a", "b")
    assert (found.low, found.high) == pytest.approx((once.low, once.high))


def test_intervals_cover_where_runs_differ_in_random_rows():
    """Here the runs' spread is the rows' luck, and counting it twice would cover over 99%."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        truth = rng.integers(2, size=200)
        runs = {name: [truth ^ (rng.random(200) < 0.15) for _ in range(3)] for name in "ab"}
        result = cg.compare(None, runs, truth=truth, measures=RAND, n_jobs=1)
        covered.append(result.difference("a", "b").too_close_to_call)
    assert 0.9 <= np.mean(covered) <= 0.99


def test_an_interval_is_never_narrower_than_the_runs_own():
    """These runs differ by little more than the rows' luck, which must not cancel their spread."""
    rng = np.random.default_rng(0)
    x, truth = rows(150, rng)
    for _ in range(10):
        runs = {"a": cuts(x, 3, 0.1, rng), "b": cuts(x, 3, 0.5, rng)}
        result = cg.compare(None, runs, truth=truth, measures=RAND, n_jobs=1)
        scores = [[adjusted_rand_score(truth, run) for run in own] for own in runs.values()]
        welch = Interval.welch(0, np.array(scores))
        found = result.difference("a", "b")
        assert found.high - found.low >= 2 * welch.high - 1e-12


def test_a_failed_run_is_not_averaged_away(table):
    runs = {"a": [table.a0, np.zeros(len(table), int)], "b": [table.b0, table.b1]}
    result = cg.compare(table[["x"]], runs, measures="silhouette")
    assert result["a"].measures["silhouette"].reason == "in run 1, there is only one cluster"
    assert result.ranking() == ["b", "a"]


def test_noise_earns_no_run_anything(table):
    strict = [np.where(abs(table.x - 1.5) < gap, -1, table.a0) for gap in (1.0, 1.4)]
    result = cg.compare(table[["x"]], {"strict": strict, "plain": [table.a0, table.a0]})
    assert result["strict"]["silhouette"] > result["plain"]["silhouette"]
    assert result.ranking("silhouette") == ["plain", "strict"]
    assert result.shared["plain"].n == (strict[1] >= 0).sum()
    assert "that these labellings all cluster" in str(result)


def test_errors_name_the_run(table, cli, examples):
    with pytest.raises(cg.InputError, match=r"labels a \(run 1\) has 119"):
        cg.compare(table[["x"]], {"a": [table.a0, table.a1[1:].to_numpy()], "b": table.b0})
    for flags, message in {
        ("--runs", "cluster,species"): "needs a name and its runs",
        ("--runs", "a=cluster", "--runs", "a=species"): "Two methods are named a",
        (): "Name the clusterings",
    }.items():
        assert message in cli("compare", examples / "iris.csv", *flags).err


def test_a_remark_on_a_method_names_the_run_whose_scores_it_quotes():
    rows, halves = np.r_[0:10, 50:60], np.repeat([0, 1], 10)
    with_a_stray = np.append(2, halves[1:])
    result = cg.compare(rows, {"a": [with_a_stray] * 3, "b": halves}, measures="silhouette")
    assert any(note.startswith("a (run 1): 1 row alone") for note in result.notes)
