import itertools
import math
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import clustergauge as cg
from clustergauge.data.texts.reading import TextOptions, prepare_corpus
from clustergauge.data.texts.tokens import Tokenizer, number_tokens
from clustergauge.errors import Notes
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.corpus_pass import count_pairs

COHERENCES = ["u_mass", "c_uci", "c_npmi", "c_v"]
corpora = st.lists(st.lists(st.sampled_from("abcdex"), max_size=14), min_size=1, max_size=6)


def textbook_windows(document, size):
    return [set(document[i : i + size]) for i in range(max(1, len(document) - size + 1))]


def forgetful_windows(document, size):
    windows = [set(document[:size])]
    for i in range(1, len(document) - size + 1):
        windows.append(windows[-1] - {document[i - 1]} | {document[i + size - 1]})
    return windows


@given(corpora, st.integers(2, 16), st.sampled_from(["textbook", "gensim"]))
def test_counts_equal_those_of_windows_built_one_by_one(texts, size, counting):
    lists = [list("abc"), list("edaz")]
    corpus = prepare_corpus(texts, TextOptions(), runner=Runner(), notes=Notes())
    counts = count_pairs(corpus, lists, [size, None], Runner(), counting)
    slide = textbook_windows if counting == "textbook" else forgetful_windows
    units = {size: [w for text in texts for w in slide(text, size)], None: list(map(set, texts))}
    for window, sets in units.items():
        assert counts[window].units == len(sets)
        for joint, words in zip(counts[window].joint, lists, strict=True):
            for (i, u), (j, v) in itertools.product(enumerate(words), repeat=2):
                assert joint[i, j] == sum(u in found and v in found for found in sets)


def test_a_word_repeated_in_a_window_stays():
    result = cg.evaluate_topics([["a", "b"]], [list("aabc")], window=2)
    assert result["c_npmi"] == pytest.approx(math.log(3 / 4) / math.log(3), abs=1e-9)
    textbook = cg.evaluate_topics([["a", "c"]], [list("abacd")], window=3)
    gensim = cg.evaluate_topics([["a", "c"]], [list("abacd")], window=3, counting="gensim")
    assert textbook["c_npmi"] == pytest.approx(0, abs=1e-9)
    assert gensim["c_npmi"] == pytest.approx(-0.9455656238520547, abs=1e-12)


def test_gensim_itself(documents, themes):
    gensim = pytest.importorskip("gensim")
    texts = [re.findall(r"\w+", text.lower()) for text in documents[:80]] + [[]]
    topics = [[word for word in words if "_" not in word][:6] for words in themes]
    result = cg.evaluate_topics(topics, texts, measures=COHERENCES, counting="gensim")
    shared = {"topics": topics, "texts": texts, "dictionary": gensim.corpora.Dictionary(texts)}
    for name in COHERENCES:
        peer = gensim.models.CoherenceModel(coherence=name, processes=1, **shared)
        assert_allclose(result.per_topic[name], peer.get_coherence_per_topic(), atol=1e-9)


def test_chunks_threads_order_and_other_topics_change_nothing(documents, themes, request):
    whole = cg.evaluate_topics(themes, documents, measures=COHERENCES, n_jobs=1)
    request.getfixturevalue("small_chunks")
    cut = cg.evaluate_topics(themes, documents[::-1], measures=COHERENCES, n_jobs=3)
    alone = cg.evaluate_topics(themes[2:3], documents, measures=COHERENCES)
    for name in COHERENCES:
        assert_array_equal(cut.per_topic[name], whole.per_topic[name])
        assert alone[name] == pytest.approx(whole.per_topic[name][2], abs=1e-12)
    assert cut.baseline == whole.baseline


@pytest.mark.usefixtures("small_chunks")
def test_tasks_chunks_and_parts_can_be_pickled(examples, monkeypatch):
    def evaluate():
        labels = (examples / "corpus_labels.txt").read_text().split()
        return cg.evaluate_topics(labels, examples / "corpus.txt", measures="all").to_dict()

    def copied(value):
        return pickle.loads(pickle.dumps(value))

    def elsewhere(self, task, items, label):
        return (copied(copied(task)(copied(item))) for item in items)

    expected = evaluate()
    monkeypatch.setattr(Runner, "map", elsewhere)
    assert evaluate() == expected


@given(st.lists(st.lists(st.text("ab\n\0é中 ", max_size=11), max_size=8), max_size=5))
def test_numbered_tokens_spell_the_documents(texts):
    tokens = number_tokens(texts)
    expected = [[re.sub("[\n\0]", " ", token) or " " for token in text] for text in texts]
    assert [tokens.document(n) for n in range(tokens.n_documents)] == expected


@given(st.lists(st.text("aB1_ ,.-\tÉжλ中𐌰", max_size=60), min_size=1, max_size=5))
def test_splitting_agrees_with_regular_expressions(lines):
    words, spaced = Tokenizer("words").split(lines), Tokenizer("whitespace").split(lines)
    for number, line in enumerate(lines):
        assert words.document(number) == re.findall(r"\w+", line.lower())
        assert spaced.document(number) == line.split()


def test_many_distinct_words_with_one_beginning():
    words = [f"internationalisation{number}" for number in range(5000)]
    tokens = Tokenizer().split([" ".join(words * 2)])
    assert tokens.vocabulary == words
    assert_array_equal(tokens.ids, np.tile(np.arange(5000), 2))
