import numpy as np
import pytest

import clustergauge as cg
from clustergauge.measures.topics.words import frex

WEIGHTS = np.array([[0.5, 0.3, 0.15, 0.05, 0], [0.5, 0.1, 0, 0.1, 0.3]])
VOCABULARY = ["the", "cat", "purr", "vet", "dog"]


@pytest.fixture(scope="module")
def result():
    return cg.evaluate_topics(WEIGHTS, vocabulary=VOCABULARY)


def test_relevance_runs_from_probability_to_lift(result):
    assert result.ranked_words(weight=1) == result.ranked_words("weight")
    assert result.ranked_words(weight=0)[0] == ["purr", "cat", "the", "vet"]
    # 0.6 log p + 0.4 log lift: -0.416, -0.560, -0.861 and -1.960.
    assert result.ranked_words()[0] == ["the", "cat", "purr", "vet"]


def test_frex_is_a_harmonic_mean_of_ranks(result):
    by_weight, by_exclusivity = np.array([5, 4, 3, 2]) / 5, np.array([3, 4, 5, 2]) / 5
    expected = 1 / (0.3 / by_weight + 0.7 / by_exclusivity)
    assert frex(WEIGHTS, 0.3, None)[0, :4] == pytest.approx(expected)
    assert result.ranked_words("frex", n=1) == {0: ["cat"], 1: ["dog"]}


def test_frex_distrusts_the_exclusivity_of_a_word_seen_once():
    shrunk = frex(WEIGHTS, 0, np.array([1000, 400, 1, 150, 300]))
    assert frex(WEIGHTS, 0, None)[0].argmax() == 2
    assert shrunk[0].argmax() == 1


def test_a_word_of_one_topic_is_distinctive_and_a_shared_one_is_not(result):
    table = result.to_pandas("words").set_index("word")
    assert table.loc["dog"].tolist() == pytest.approx([0.15, np.log(2), 0.15 * np.log(2)])
    assert table.loc["the", "saliency"] == 0
    assert table.index[0] == "dog"


def test_topic_sizes_come_from_the_documents_and_their_lengths():
    texts, shares = [["cat", "the", "purr"], ["dog"]], [[1, 0], [0, 2]]
    with pytest.warns(cg.ClusterGaugeWarning, match="vet"):
        sized = cg.evaluate_topics(
            WEIGHTS[:, 1:], texts, vocabulary=VOCABULARY[1:], doc_topic=shares
        )
    assert sized.per_topic["share"].tolist() == [0.75, 0.25]


def test_rankings_need_weights():
    with pytest.raises(cg.InputError, match="topic_word"):
        cg.evaluate_topics([["a", "b"]]).ranked_words("frex")
