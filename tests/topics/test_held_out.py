"""Perplexity by document completion, against a version written straight from its definition."""

import math

import numpy as np
import pytest

from clustergauge.data.texts.reading import TextOptions, prepare_corpus
from clustergauge.data.topics.model import check_topics
from clustergauge.errors import Notes
from clustergauge.formats.topics.parts import TopicParts
from clustergauge.measures.declaration import Undefined
from clustergauge.runtime.threads import Runner
from clustergauge.topics.held_out import held_out_fit

WORDS = [f"w{number}" for number in range(30)]


def fit(weights, vocabulary, texts):
    topics = check_topics(TopicParts(vocabulary=vocabulary, topic_word=weights), Notes())
    corpus = prepare_corpus(texts, TextOptions(), runner=Runner(), notes=Notes())
    return held_out_fit(topics, corpus, Runner())


def textbook(weights, documents):
    k = len(weights)
    topics = [
        {
            word: 0.999 * x / sum(row) + 0.001 / len(WORDS)
            for word, x in zip(WORDS, row, strict=True)
        }
        for row in weights
    ]
    logs = []
    for document in documents:
        known = [word for word in document if word in WORDS]
        shares = [1 / k] * k
        for _ in range(50):
            tokens = [1 / k] * k
            for word in known[::2]:
                joint = [share * topic[word] for share, topic in zip(shares, topics, strict=True)]
                tokens = [old + p / sum(joint) for old, p in zip(tokens, joint, strict=True)]
            shares = [count / sum(tokens) for count in tokens]
        for word in known[1::2]:
            logs.append(math.log(sum(s * t[word] for s, t in zip(shares, topics, strict=True))))
    return math.exp(-sum(logs) / len(logs)), len(logs)


@pytest.mark.parametrize("as_strings", [False, True])
def test_equals_the_textbook_version(as_strings):
    rng = np.random.default_rng(0)
    weights = rng.dirichlet([0.2] * len(WORDS), 4)
    documents = [
        rng.choice(WORDS, length, p=rng.dirichlet([0.3] * 4) @ weights).tolist()
        for length in [0, 1, 2, *rng.integers(3, 40, 20)]
    ]
    for document in documents[2::3]:
        document.insert(1, "unknown")
    weights = 7 * np.where(weights < 0.01, 0, weights)  # as a factorisation's are
    found = fit(weights, WORDS, [" ".join(d) for d in documents] if as_strings else documents)
    perplexity, n_tokens = textbook(weights, documents)
    assert found.perplexity == pytest.approx(perplexity, rel=1e-10)
    assert (found.n_tokens, found.n_documents) == (n_tokens, 21)
    assert found.unknown_share == pytest.approx(7 / sum(map(len, documents)))
    assert found.perplexity < found.baseline


def test_even_topics_score_the_number_of_words_that_a_token_can_be():
    found = fit(np.ones((2, 4)), ["Rain", "wind", "sun", "rain wind"], ["rain wind sun rain"])
    assert found.perplexity == pytest.approx(3) == found.baseline
    assert found.unknown_share == 0


def test_texts_without_two_known_words_have_no_perplexity():
    with pytest.raises(Undefined, match="two words"):
        fit(np.ones((2, 30)), WORDS, ["w1 other", "words"])
