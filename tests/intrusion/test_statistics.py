"""All raters here are simulated, except in the answers published by Hoyle and others (2021)."""

import itertools
import json
import math

import numpy as np
import pytest
from scipy import stats

from benchmarks.suites.intrusion import coverages, false_alarms
from clustergauge import ClusterGaugeWarning, InputError, intrusion_study, score_intrusion
from clustergauge.inference import intrusion
from clustergauge.measures.intrusion import krippendorff_alpha, log_odds
from tests.intrusion.keys import items_of


def simulated(study, n_raters, choose):
    """`choose(rater, item)` gives an option's number."""
    items = items_of(study)
    return [(f"simulated {r}", i.id, choose(r, i)) for r in range(n_raters) for i in items]


def wrong(item):
    return item.intruder % len(item.options) + 1


def test_perfect_raters_score_one_and_log_odds_zero(study):
    result = score_intrusion(study, simulated(study, 8, lambda _, item: item.intruder))
    assert [result[m] for m in ("model_precision", "topic_precision", "topic_log_odds")] == [
        1,
        1,
        0,
    ]
    outcome = result.measures["model_precision"]
    assert outcome.p_value == pytest.approx(6.0**-6)
    assert (outcome.low, outcome.high) == pytest.approx(
        stats.binomtest(6, 6).proportion_ci(method="wilson")
    )
    assert result.agreement["word"]["alpha"].value == 1
    assert result.agreement["word"]["alpha_right_wrong"].reason == "all answers are alike"


def test_random_raters_score_chance(study):
    rng = np.random.default_rng(0)
    answers = simulated(study, 1500, lambda _, item: rng.integers(len(item.options)) + 1)
    result = score_intrusion(study, answers)
    assert result["model_precision"] == pytest.approx(1 / 6, abs=0.012)
    assert result["topic_precision"] == pytest.approx(1 / 4, abs=0.017)
    score = result.measures["topic_log_odds"]
    assert score.value == pytest.approx(score.chance, abs=0.08)
    assert abs(result.agreement["word"]["alpha"].value) < 0.005


@pytest.mark.parametrize("habit", [0, 0.7])
def test_raters_who_cannot_tell_pass_about_once_in_twenty(habit):
    assert 0.03 < false_alarms(20, 8, habit, np.random.default_rng(1), 1500) < 0.065


def test_intervals_cover_although_answers_cluster():
    ours, naive, gap = coverages(20, 8, np.random.default_rng(1), 400)
    assert 0.92 < ours < 0.985
    assert 0.92 < gap < 0.985
    assert naive < 0.8


def test_the_p_value_counts_every_possible_key():
    votes = np.random.default_rng(0).multinomial(7, [0.4, 0.3, 0.2, 0.1], 5)
    totals = np.array([sum(cells) for cells in itertools.product(*votes)])
    for intruders in ([0, 0, 0, 0, 0], [0, 1, 2, 3, 0], [3, 3, 3, 3, 3]):
        expected = (totals >= votes[range(5), intruders].sum()).mean()
        found = intrusion.chance_p_value(votes, np.array(intruders), np.arange(5))
        assert found == pytest.approx(expected)


def test_the_p_value_of_a_huge_study_is_close_to_the_exact_one(monkeypatch):
    rng = np.random.default_rng(0)
    arguments = rng.multinomial(30, [1 / 6] * 6, 300), rng.integers(6, size=300), np.arange(300)
    exact = intrusion.chance_p_value(*arguments)
    monkeypatch.setattr(intrusion, "_MOST_EXACT_STEPS", 0)
    assert intrusion.chance_p_value(*arguments) == pytest.approx(exact, abs=0.003)


def test_copies_of_a_topic_are_no_new_evidence(themes):
    with_copies = intrusion_study([themes[0]] * 8 + [themes[1]])
    result = score_intrusion(with_copies, simulated(with_copies, 5, lambda _, i: i.intruder))
    assert result.measures["model_precision"].p_value == pytest.approx(1 / 36)


def test_alpha_is_krippendorffs():
    # Four coders and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011).
    units = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    votes = np.array([[unit.count(value) for value in "12345"] for unit in units])
    assert krippendorff_alpha(votes).value == pytest.approx(0.743, abs=5e-4)


def test_log_odds_follow_the_formula(study, shares):
    result = score_intrusion(study, simulated(study, 2, lambda r, i: wrong(i) if r else i.intruder))
    expected = {}
    for item in items_of(study)[6:]:
        logs = np.log(shares[item.document, item.option_topics])
        expected[item.document] = (logs[item.intruder - 1] - logs[wrong(item) - 1]) / 2
    table = result.per_document
    assert dict(zip(table["document"], table["topic_log_odds"], strict=True)) == pytest.approx(
        expected
    )
    assert result["topic_log_odds"] == pytest.approx(np.mean(list(expected.values())))
    assert log_odds(np.array([0.5, 0.0]), 1)[0] == pytest.approx(math.log(2e-6))


def test_one_raters_interval_is_students():
    values, items = -np.random.default_rng(0).exponential(size=12), np.arange(12)
    interval = intrusion.log_odds_interval(intrusion.Ratings(values, items, 0 * items, items))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert tuple(interval) == pytest.approx(tuple(expected))


def test_raters_who_split_the_items_still_cluster():
    items, hits = np.arange(40), np.repeat([1.0, 1.0, 0.0, 0.0], 10)
    apart = intrusion.precision_interval(intrusion.Ratings(hits, items, items, items))
    by_four = intrusion.precision_interval(intrusion.Ratings(hits, items, items // 10, items))
    assert by_four.high - by_four.low > 2 * (apart.high - apart.low)


def test_each_item_weighs_the_same(study):
    first, second = items_of(study)[:2]
    answers = [(r, first.id, first.intruder) for r in "abc"] + [("a", second.id, wrong(second))]
    result = score_intrusion(study, answers)
    assert result["model_precision"] == 0.5
    assert result.measures["topic_log_odds"].reason == "no topic item was answered"
    assert result.to_dict()["measures"]["model_precision"]["per_topic"].count(None) == 4


def test_careless_raters_are_flagged_and_can_be_left_out(study):
    answers = simulated(study, 7, lambda r, i: 1 if r == 0 else wrong(i) if r == 1 else i.intruder)
    flags = score_intrusion(study, answers).raters["flag"]
    assert list(flags) == ["keeps to option 1", "may be guessing", *[""] * 5]
    careful = score_intrusion(study, answers, exclude=["simulated 0", "Simulated 1"])
    assert careful["model_precision"] == 1
    with pytest.raises(InputError, match="no rater 'nobody'"):
        score_intrusion(study, answers, exclude="nobody")


@pytest.mark.parametrize("corpus", ["wikitext", "nytimes"])
def test_published_answers_give_their_mean_precision(reference_data, corpus):
    """The data say only who was right, so a wrong answer goes to some other option."""
    path = reference_data / "topics" / "human" / "hoyle2021_all_data.json"
    models = json.loads(path.read_text())[corpus]
    study = intrusion_study({name: model["topics"] for name, model in models.items()})
    recorded = {name: model["metrics"]["intrusion_scores_raw"] for name, model in models.items()}
    answers = [
        (rater, item.id, item.intruder if hit else wrong(item))
        for item in items_of(study)
        for rater, hit in enumerate(recorded[item.model][item.topic])
    ]
    result = score_intrusion(study, answers)
    for name, model in models.items():
        means, outcome = model["metrics"]["intrusion_scores_avg"], result.models[name]
        assert outcome.per_topic["model_precision"] == pytest.approx(means)
        found = outcome.measures["model_precision"]
        assert found.value == pytest.approx(np.mean(means))
        assert found.p_value < 1e-9
        over_topics = stats.ttest_1samp(means, 0).confidence_interval()
        assert (found.low, found.high) == pytest.approx(tuple(over_topics), abs=0.03)


def test_the_automatic_rater_prefers_real_topics_to_shuffled_ones(bbc, bbc_topics):
    shuffled = np.random.default_rng(0).permutation(np.ravel(bbc_topics)).reshape(20, 20).tolist()
    study = intrusion_study({"real": bbc_topics, "shuffled": shuffled}, bbc / "corpus.txt.gz")
    result = score_intrusion(study)
    assert result.models["real"]["model_precision"] >= 0.85
    assert result.models["shuffled"]["model_precision"] <= 0.4
    assert result.difference("real", "shuffled").low > 0.2


def test_the_automatic_rater_is_marked_and_kept_apart(study, themes, documents):
    alone = score_intrusion(study)
    assert alone.to_dict()["automatic"]
    assert alone.to_dict()["measures"]["model_precision"]["automatic"]
    assert set(alone.to_polars()["rater"]) == {"automatic"}
    assert "model_precision" not in repr(alone)
    assert "Automatic" in alone.plot().get_title(loc="left") + alone.plot().get_title()
    beside = score_intrusion(study, simulated(study, 2, lambda _, item: wrong(item)))
    assert (beside["model_precision"], beside["automatic_precision"]) == (0, 1)
    assert not beside.automatic
    without_texts = intrusion_study(themes)
    with pytest.raises(InputError, match="nothing to score"):
        score_intrusion(without_texts)
    assert score_intrusion(without_texts, texts=documents)["automatic_precision"] == 1
    with pytest.raises(InputError), pytest.warns(ClusterGaugeWarning, match="left out 6 of 6"):
        score_intrusion(without_texts, texts=["other words"])
