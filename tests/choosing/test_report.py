"""What the report of a search for k says, in which order, and what it holds back."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import clustergauge as cg
from clustergauge.models.registry import ALGORITHMS

GROUP = np.repeat([0, 1, 2], [25, 45, 10])
CENTRES = np.array([(55, 19), (90, 80), (20, 15)])
FRAME = pd.DataFrame(
    CENTRES[GROUP] + np.random.default_rng(0).normal(0, 2, (80, 2)), columns=["income", "spend"]
)
HELD_BACK = ["Hopkins", "Not run", "hartigan", "best of each family"]


def table(text, title):
    """The lines of a printed table, each as a mapping from heading to cell."""
    lines = text.split(f"\n{title}\n", 1)[1].split("\n\n")[0].splitlines()
    names, _, *rows = (re.split(r"\s{2,}", line.strip()) for line in lines)
    return [dict(zip(names, row, strict=False)) for row in rows if len(row) > 1]


def with_levels(choice, *ks, **changes):
    by_k = {one.k: replace(one, reason=f"Reason {one.k}.") for one in choice.candidates}
    return replace(choice, levels=[by_k[k] for k in ks], **changes)


@pytest.fixture(scope="module")
def automatic():
    return cg.choose_k(FRAME)


@pytest.fixture(scope="module")
def by_ward():
    return cg.choose_k(FRAME, algorithm="ward", k=8)


@pytest.fixture
def path(tmp_path):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_each_size_stands_beside_its_own_cluster_and_medians(automatic):
    rows = table(str(automatic), "The clusters")
    assert [row["cluster"] for row in rows] == ["0", "1", "2"]
    for row in rows:
        own = FRAME[automatic.labels == int(row["cluster"])]
        assert (row["size"], row["share"]) == (str(len(own)), f"{len(own) / 80:.1%}")
        assert row["name"] == automatic.names[int(row["cluster"])]
    for row in table(str(automatic), "Profile"):
        own = FRAME if row["cluster"] == "all" else FRAME[automatic.labels == int(row["cluster"])]
        assert [row[name] for name in own] == [f"{median:.3g}" for median in own.median()]


def test_the_answer_comes_first_in_every_view(by_ward):
    choice = with_levels(by_ward, 3, 2, 5, confidence="weak", notes=["A note."])
    parts = ["k = 3", "weak", "not settled", choice.reason, "80 rows and 2 columns", "56.2%"]
    parts += ["Reason 2.", "Reason 5.", "--level 2", "A note."]
    for view in (str(choice), choice._repr_html_(), choice.to_html().partition("<body>")[2]):
        places = [view.index(part) for part in parts]
        assert places == sorted(places)


def test_a_levels_sizes_follow_their_labels(by_ward):
    choice = with_levels(by_ward, 3, 5, 8)
    few, many = table(str(choice), "Other levels")
    counts = np.bincount(choice.levels[1].labels)
    assert few["cluster sizes"] == "; ".join(f"{at}: {n}" for at, n in enumerate(counts))
    counts = np.bincount(choice.levels[2].labels)
    assert many["cluster sizes"] == f"{counts.min()} to {counts.max()} each"


def test_what_did_not_decide_waits_for_details(automatic, cli, path):
    page = automatic.to_html()
    for word in HELD_BACK:
        assert word not in str(automatic) + automatic._repr_html_()
        assert word in automatic.to_text(details=True)
        assert page.index(word) > page.index('<h2 id="notes">')
    plain, detailed = (cli("choose-k", path, *flag).out for flag in ([], ["--details"]))
    assert [(word in plain, word in detailed) for word in HELD_BACK] == [(False, True)] * 4
    assert "--details" in plain
    assert detailed.startswith(plain.partition("More evidence")[0])


def test_other_results_hold_nothing_back():
    result = cg.evaluate(FRAME, GROUP)
    assert result.to_text(details=True) == result.to_text() == str(result)
    assert "--details" not in str(result)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"gap": True, "n_references": 3}, ["gap"]),
        ({"stability": True, "n_resamples": 2}, ["stability", "prediction_strength"]),
        ({"measures": "calinski_harabasz"}, ["silhouette", "calinski_harabasz"]),
    ],
)
@pytest.mark.parametrize("algorithm", ["auto", "ward"])
def test_what_was_asked_for_needs_no_details(algorithm, options, names):
    choice = cg.choose_k(FRAME, algorithm=algorithm, k=6, **options)
    rows = table(str(choice), "What you asked for")
    assert {row["rule"]: int(row["k"]) for row in rows} == {n: choice.rules[n].k for n in names}
    assert ("stability" in table(str(choice), "The clusters")[0]) == ("stability" in options)


def test_compat_shows_that_programs_rules(examples):
    choice = cg.choose_k(examples / "articles.mat", compat="senseclusters", n_trials=1)
    rows = table(str(choice), "What you asked for")
    assert [row["rule"] for row in rows] == ["pk1", "pk2", "pk3"]


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ({"algorithm": "ward", "k": 8}, "gain_ratio"),
        ({"algorithm": "ward", "k": [2, 3, 7]}, "silhouette"),
        ({"algorithm": "gmm", "k": 6}, "bic"),
    ],
)
def test_the_rule_that_decided_is_shown_and_no_other(options, rule):
    choice = cg.choose_k(FRAME, **options)
    best = table(str(choice), "The rule that decided")[0]
    assert int(best["k"]) == choice.k
    assert float(best[rule]) == pytest.approx(choice.rules[rule].scores[choice.k], abs=0.005)
    assert "pk2" not in str(choice)


def test_ready_labellings_keep_their_names_and_noise_has_a_row():
    names = np.array(["mid", "rich", "poor"], object)[GROUP]
    names[:4] = "none"
    ready = {"halves": np.arange(80) % 2, "named": names}
    text = str(cg.choose_k(FRAME, labelings=ready, noise_label="none"))
    sizes = {row["cluster"]: row["size"] for row in table(text, "The clusters")}
    assert sizes == {"mid": "21", "rich": "45", "poor": "10", "(noise)": "4"}
    first, second = table(text, "The labellings")
    assert (first["labelling"], second["labelling"]) == ("named", "halves")
    assert second["silhouette"] == f"{silhouette_score(FRAME, np.arange(80) % 2):.4f}"


@pytest.mark.parametrize("confidence", ["likely", "weak"])
def test_one_cluster_is_said_and_the_best_split_offered(by_ward, confidence):
    choice = with_levels(by_ward, 1, 3, confidence=confidence, _means=None)
    text = str(choice)
    assert "k = 1, no clusters" in text
    assert ("borderline" in text) == (confidence == "weak")
    assert "segment anyway, take level 2: k = 3" in text
    sizes = [int(row["size"]) for row in table(text, "The best split")]
    assert sizes == np.bincount(choice.levels[1].labels).tolist()
    assert "k = 3, by ward" in choice.to_html()


def test_of_hundreds_of_clusters_all_are_named_and_the_largest_profiled():
    labels = np.repeat(np.arange(200), np.where(np.arange(200) % 10, 2, 5))
    rows = labels[:, None] + np.random.default_rng(0).normal(0, 0.01, (len(labels), 2))
    choice = cg.choose_k(rows, labelings={"many": labels})
    shown = table(str(choice), "The clusters")
    assert [int(row["size"]) for row in shown] == np.bincount(labels).tolist()
    profiled = [row["cluster"] for row in table(str(choice), "Profile")]
    assert profiled == [*map(str, range(0, 200, 10)), "all"]
    assert "the 20 largest clusters" in str(choice)
    assert "Scroll for all 200 lines" in choice.to_html()


def test_the_most_telling_columns_of_both_kinds_are_shown():
    noise = np.random.default_rng(0).normal(size=(80, 20))
    frame = pd.DataFrame(noise, columns=[f"n{at}" for at in range(20)])
    frame["size"] = FRAME["income"]
    frame["colour"] = np.array(["red", "blue", "green"])[GROUP]
    frame.loc[0, "colour"] = "blue"  # a copy of the labels would be left out
    choice = cg.choose_k(frame, labelings={"known": GROUP}, metric="gower")
    rows = table(str(choice), "Profile")
    assert set(list(rows[0])[1:5]) == {"size", "colour: red", "colour: blue", "colour: green"}
    assert rows[0]["colour: red"] == "96%"
    assert "of 22 columns" in str(choice)


@pytest.mark.parametrize(("origin", "unit"), [(0, 1e-9), (1e9, 1), (0, 1e15), (-50, 1)])
def test_medians_of_any_size_can_be_told_apart(origin, unit):
    frame = origin + unit * FRAME
    rows = table(str(cg.choose_k(frame, labelings={"known": GROUP})), "Profile")[:3]
    shown = [float(row["income"].replace(",", "")) for row in rows]
    np.testing.assert_allclose(shown, frame["income"].groupby(GROUP).median(), 0, 0.7 * unit)


@pytest.mark.parametrize("algorithm", ["auto", "ward"])
def test_one_k_draws_no_advice_to_try_others(algorithm):
    choice = cg.choose_k(FRAME, algorithm=algorithm, k=[3], measures="dunn")
    assert "larger k" not in choice.to_text(details=True) + choice.to_html()


def test_another_levels_labels_can_be_saved(by_ward, cli, path, monkeypatch):
    choice = with_levels(by_ward, 3, 5)
    monkeypatch.setattr("clustergauge.selection.choose_k.search", lambda *_: choice)
    saved = path.with_name("labels.csv")
    for flags, level in (([], 0), (["--level", 1], 0), (["--level", 2], 1)):
        outcome = cli("choose-k", path, "--save-labels", saved, *flags)
        np.testing.assert_array_equal(pd.read_csv(saved)["cluster"], choice.levels[level].labels)
    assert "Wrote the labels of level 2 (k = 5)" in outcome.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--level", 2, "--save-labels", "out.csv"], "offers only level 1 (k = 3)"),
        (["--level", 0, "--save-labels", "out.csv"], "count from 1"),
        (["--level", 2], "Add --save-labels"),
    ],
)
def test_a_level_that_is_not_there_is_refused(flags, message, cli, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    outcome = cli("choose-k", path, "--algorithm", "ward", "--k", "3-3", *flags)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert not path.with_name("out.csv").exists()


def test_the_help_names_every_algorithm(cli):
    assert set(ALGORITHMS) <= set(re.findall(r"\w+", cli("choose-k", "--help").out))
