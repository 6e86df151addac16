import json
import re
from collections import Counter

import numpy as np
import pytest

import clustergauge as cg

FOOTER = [
    "email",
    "newsletter",
    "unsubscribe",
    "click",
    "link",
    "privacy",
    "policy",
    "copyright",
    "reserve",
    "right",
]


def flagged(result, name):
    return [topic for topic, flags in result.flags.items() if name in {f.name for f in flags}]


def test_each_planted_fault_of_the_example_is_found(examples):
    result = cg.evaluate_topics(examples / "topics.txt", examples / "corpus.txt")
    assert flagged(result, "duplicate") == [1, 6]
    assert 7 in flagged(result, "no better than chance")
    assert flagged(result, "generic") == [8]
    assert flagged(result, "boilerplate") == [8, 9]  # the commonest words are the templates'
    assert set(result.flags) == {1, 6, 7, 8, 9}


def test_real_topics_are_seldom_flagged(recorded):
    result = cg.evaluate_topics(recorded.folder / "topic_word.csv.gz", recorded.texts)
    assert len(result.flags) <= 3
    assert result["c_npmi"] > result.baseline["c_npmi"] + 0.1


@pytest.mark.parametrize("chunked", [False, True])
def test_a_footer_is_boilerplate(bbc, chunked, monkeypatch):
    if chunked:
        monkeypatch.setattr("clustergauge.data.texts.reading.CHUNK_TOKENS", 20_000)
    texts = [text + FOOTER if n % 7 == 0 else text for n, text in enumerate(bbc.texts)]
    result = cg.evaluate_topics([*bbc.topics, sorted(FOOTER)], texts, measures=["c_v"])
    assert result.per_topic["c_v"].argmax() == 20
    assert flagged(result, "boilerplate") == [20]
    assert "318" in result.flags[20][0].reason


def test_words_that_always_come_together_in_any_order_are_not_boilerplate():
    random = np.random.default_rng(0)
    topics = [[f"{letter}{rank}" for rank in range(10)] for letter in "abcd"]
    texts = [random.choice(topics[n % 4], 60).tolist() for n in range(200)]
    result = cg.evaluate_topics(topics, texts, measures=["c_v"])
    assert result["c_v"] > 0.99
    assert not result.flags


def test_ten_copies_are_duplicates(documents, themes):
    result = cg.evaluate_topics([themes[0]] * 10, documents, measures=["irbo", "topic_diversity"])
    assert flagged(result, "duplicate") == list(range(10))
    assert not flagged(result, "no better than chance")
    assert (result["irbo"], result["topic_diversity"]) == pytest.approx((0, 0.1), abs=1e-12)


@pytest.mark.parametrize("power", [0, 1])
def test_about_one_random_list_in_twenty_passes_for_a_topic(recorded, power):
    counts = Counter(word for text in recorded.texts for word in text)
    chances = np.array(list(counts.values()), float) ** power
    random, words = np.random.default_rng(1), np.array(list(counts))
    lists = [random.choice(words, 10, False, chances / chances.sum()).tolist() for _ in range(200)]
    result = cg.evaluate_topics(lists, recorded.texts)
    assert 170 <= len(flagged(result, "no better than chance")) < 200
    assert result.baseline["c_npmi"] == pytest.approx(result["c_npmi"], abs=0.04)


def test_both_extremes_of_entropy():
    random = np.random.default_rng(0)
    weights = random.dirichlet(np.full(500, 0.05), 8)
    weights[6], weights[7] = 1, np.r_[100, 50, np.full(498, 0.001)]
    result = cg.evaluate_topics(weights, vocabulary=[f"w{i}" for i in range(500)])
    assert (flagged(result, "generic"), flagged(result, "too narrow")) == ([6], [7])
    assert result.per_topic["word_entropy"][6] == pytest.approx(np.log(500))


def test_words_of_a_single_document_are_too_narrow(documents, themes):
    rare = ["zebra", "yak", "xerus", "wombat", "vole"]
    result = cg.evaluate_topics([*themes, rare], [*documents, " ".join(rare)])
    assert flagged(result, "too narrow") == [6]


@pytest.mark.usefixtures("small_chunks")
def test_example_documents_are_of_the_topic(examples, documents, themes):
    labels = (examples / "corpus_labels.txt").read_text().split()
    page = cg.evaluate_topics(themes, examples / "corpus.txt").to_html()
    matrix = json.loads(re.search(r"</template><script[^>]*>(.*?)</script>", page)[1])
    found = {int(re.search(r"\d+", why)[0]): text for why, text in matrix["topics"][3]["documents"]}
    assert [labels[number] for number in found] == ["astronomy"] * 3
    assert all(documents[number].startswith(text[:80]) for number, text in found.items())
