"""What the charts of choices and comparisons hold."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons

import clustergauge as cg
from clustergauge.models.registry import ALGORITHMS
from clustergauge.reports.display import describe
from clustergauge.reports.recommendation import CLUSTERERS
from clustergauge.reports.views.charts import Curves, Scatter
from clustergauge.reports.views.document import Cards
from tests.views.samples import AWKWARD, LABELS, TEXTS, TOPICS, X, blocks_of, page_blocks, result_of


@pytest.mark.parametrize("kind", ["stop", "choose-k"])
def test_each_rule_has_its_curve_and_pick(kind):
    result = result_of(kind)
    charts = blocks_of(result, Curves)
    for name, rule in result.rules.items():
        if rule.scores:
            assert charts[name].lines[0].values == rule.scores
            assert list(charts[name].pick.values()) == [rule.k] * (rule.k is not None)
    main = next(iter(charts.values()))
    assert list(main.pick.values()) == [result.k]
    assert result.rules["knee"].k in main.marks.values()


def test_a_headline_has_plain_words_for_our_algorithms_but_not_for_a_labelling():
    assert {*CLUSTERERS, "auto"} == set(ALGORITHMS)
    result = result_of("choose-k")
    assert "k = 8, by k-means." in describe(result).headline
    assert "Algorithm: kmeans." in result.to_text()
    assert result.to_dict()["algorithm"] == "kmeans"
    ready = cg.choose_k(X, labelings={"single": LABELS, "halves": np.arange(len(X)) % 2})
    assert "k = 8, by single." in describe(ready).headline


def test_the_choice_stands_beside_its_rivals_on_the_rows_that_were_used():
    data, _ = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    data[[0, 40], 0] = np.nan
    result = cg.choose_k(data, algorithm="ward", k=range(1, 6), missing="drop", stability=True)
    maps = blocks_of(result, Scatter)
    assert next(iter(maps)) == "k = 3, by ward"
    assert len(maps) == 3
    for candidate in result.candidates:
        if chart := maps.get(f"k = {candidate.k}, by ward"):
            assert len(chart.groups) == candidate.k
            for group in chart.groups:
                np.testing.assert_allclose(group.x, data[candidate.labels == int(group.name), 0])
    stability = blocks_of(result)["Stability of each cluster"]
    np.testing.assert_array_equal(stability.values, result.clusters["stability"])


def test_the_levels_follow_the_map_with_a_key_and_name_their_clusters():
    result = result_of("choose-k")
    levels = [next(one for one in result.candidates if one.k == k) for k in (8, 2, 10)]
    result = replace(result, levels=levels)
    keyed, *charts = [b for b in page_blocks(result) if isinstance(b, Scatter)][:4]
    assert [text for text, _ in keyed.key] == [f"{a}: {b}" for a, b in result.names.items()]
    assert [chart.title for chart in charts] == [f"k = {k}, by kmeans" for k in (8, 2, 10)]
    for chart, level in zip(charts, levels, strict=True):
        assert (chart.small, chart.named) == (True, True)
        assert [len(group.x) for group in chart.groups] == level.sizes.tolist()


def test_where_the_rules_decided_the_plot_is_what_they_read():
    assert result_of("choose-k").plot().get_title() == "Sum of squares by number of clusters"
    assert result_of("choose-among").plot().get_title() == "Candidates by silhouette"


def test_the_curve_of_another_algorithm_does_not_lead():
    result = cg.choose_k(make_moons(200, noise=0.04, random_state=0)[0], k=range(1, 5))
    assert result.algorithm != "kmeans"
    assert result.plot().get_title() == f"k = 2, by {result.algorithm}"


@pytest.mark.parametrize("kind", ["compare", "compare-topics"])
def test_differences_are_from_the_best_with_their_intervals(kind):
    result = result_of(kind)
    best, *others = result.ranking()
    chart = next(c for title, c in blocks_of(result).items() if title.startswith("Difference"))
    expected = [result.difference(other, best) for other in others]
    assert chart.labels == others
    for field, drawn in (("estimate", chart.values), ("low", chart.low), ("high", chart.high)):
        np.testing.assert_allclose(drawn, [getattr(one, field) for one in expected], atol=1e-9)
    assert chart.strong == [one.high < 0 for one in expected]


def test_flagged_topics_are_marked_in_the_chart_and_on_their_cards():
    junk = [words[1] for words in TOPICS.values()]
    result = cg.evaluate_topics({**TOPICS, "junk": junk}, TEXTS)
    assert "junk" in result.flags
    flagged = blocks_of(result)["Coherence against exclusivity"].groups[-1]
    assert (flagged.name, flagged.labels) == ("flagged", list(result.flags))
    assert flagged.x[-1] == result.per_topic["c_npmi"][-1]
    cards = next(b for b in page_blocks(result) if isinstance(b, Cards)).cards
    assert [card.title for card in cards if card.warnings] == list(result.flags)


def test_a_page_of_topics_outlives_its_texts(tmp_path):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("\n".join(map(" ".join, TEXTS)), encoding="utf-8")
    shares = np.random.default_rng(0).dirichlet(np.ones(len(AWKWARD)), len(TEXTS))
    result = cg.evaluate_topics(TOPICS, corpus, doc_topic=shares, tokenizer="whitespace")
    assert f"Document {shares[:, 0].argmax()}, " in result.to_html()
    corpus.unlink()
    assert result.to_html().count('<svg class="cloud"') == len(AWKWARD)
