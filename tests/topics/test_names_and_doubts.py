"""Topics' names, topics of numbers, and counts too sparse for NPMI."""

import warnings
from collections import Counter

import pytest

import clustergauge as cg


def test_names_are_short_telling_and_distinct():
    topics = [
        ["said", "game", "games", "2004", "team", "player"],
        ["said", "bank", "rate", "loan"],
        ["said", "film", "star", "actor"],
        ["rain", "wind", "snow", "sun"],
        ["rain", "wind", "snow", "fog"],
        ["<b>twin</b>"],
        ["<b>twin</b>"],
    ]
    result = cg.evaluate_topics(topics)
    assert result.names[1] == "bank, rate, loan"
    assert "game" in result.names[0]
    assert not {"games", "2004"} & set(result.names[0].split(", "))
    assert len(set(result.names.values())) == len(topics)
    assert [topic["name"] for topic in result.to_dict()["topics"]] == list(result.names.values())
    assert result.to_polars()["name"][1] in repr(result)
    page = result.to_html()
    assert "Topic 1: bank, rate, loan" in page
    assert "<b>twin" not in page


def test_topics_of_numbers_are_flagged():
    topics = {
        "dates": ["2004", "10", "3.5%", "$20m", "march", "day"],
        "codes": ["mp3", "p53", "cd4", "b12", "7"],
    }
    flags = cg.evaluate_topics(topics, embeddings=False).flags
    assert {name: [flag.reason for flag in found] for name, found in flags.items()} == {
        "dates": ["numbers make up 4 of its 6 top words"]
    }


def test_short_texts_are_warned_of_but_not_poor_topics(bbc):
    with pytest.warns(cg.ClusterGaugeWarning, match="too sparse for NPMI"):
        cg.evaluate_topics(bbc.topics, [text[:8] for text in bbc.texts], baseline=False)
    mixed = [list(words) for words in zip(*bbc.topics[:10], strict=False)][:10]
    with warnings.catch_warnings(action="error"):
        cg.evaluate_topics(bbc.topics, bbc.texts, baseline=False)
        cg.evaluate_topics(mixed, bbc.texts, baseline=False)


def test_mixed_topics_of_rarer_words_do_not_blame_the_texts(bbc):
    counts = Counter(word for text in bbc.texts for word in set(text))
    words = sorted(word for word, count in counts.items() if 30 <= count <= 60)
    mixed = [words[start::40][:10] for start in range(10)]
    with warnings.catch_warnings(action="error"):
        result = cg.evaluate_topics(mixed, bbc.texts, baseline=False, embeddings=False)
    assert result["c_npmi"] < -0.2
