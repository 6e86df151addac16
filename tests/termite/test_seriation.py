"""Counts, bonds and order: against Termite's recorded output, and against slow plain versions."""

import gzip
import itertools
import json
import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clustergauge as cg
from clustergauge.data.texts.reading import TextOptions, prepare_corpus
from clustergauge.errors import Notes
from clustergauge.measures.topics import seriation
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.term_pairs import count_term_pairs

TERMS = ["d", "b", "a", "c"]
DOCUMENTS = st.lists(st.lists(st.sampled_from([*TERMS, *"xxxxxy"]), max_size=60), min_size=1)


def read_texts(folder):
    with gzip.open(folder / "corpus.txt.gz", "rt") as lines:
        return [line.split() for line in lines]


def pairs_in(texts, terms):
    corpus = prepare_corpus(texts, TextOptions(), runner=Runner(), notes=Notes())
    return count_term_pairs(corpus, terms, [], Runner(), with_passages=False)


def plain_g_squared(both, a, b, units):
    if not both or min(a, b) <= 0.01 * units:
        return 0
    cells = [(both, a * b / units), (b - both, (units - a) * b / units)]
    return 2 * sum(seen * math.log(seen / expected) for seen, expected in cells if seen)


def plain_bond(texts, a, b):
    windows = [text[max(0, i - 10) : i + 10] for text in texts for i in range(-10, len(text) + 10)]
    total = 0
    for units in (texts, windows):
        sought = ({a, b}, {min(a, b)}, {max(a, b)})
        total += plain_g_squared(*(sum(w <= set(u) for u in units) for w in sought), len(units))
    tokens = [token for text in texts for token in text]
    follows = sum(pair == (a, b) for text in texts for pair in itertools.pairwise(text))
    return total + plain_g_squared(follows, tokens.count(a), tokens.count(b), len(tokens))


def plain_seriation(bond, first, n_terms):
    def energy(chain):
        return sum(bond[a, b] for a, b in itertools.pairwise(chain))

    inserted, chain = [first], [first]
    while len(chain) < n_terms:
        waiting = [term for term in range(len(bond)) if term not in chain]
        tries = [
            (term, [*chain[:gap], term, *chain[gap:]])
            for term in waiting
            if term <= len(chain) + 100
            for gap in range(len(chain) + 1)
        ]
        term, best = max(tries, key=lambda tried: energy(tried[1]))
        if energy(best) <= energy(chain):
            term, best = waiting[0], [*chain, waiting[0]]
        inserted, chain = [*inserted, term], best
    return inserted, chain


def test_the_original_settings_reproduce_the_released_program(reference_data):
    folder = reference_data / "topics" / "bbc"
    expected = json.loads((folder / "termite_expected.json").read_text())
    weights = folder / "mallet" / "topic-word-weights.txt.gz"
    result = cg.termite(weights, read_texts(folder)[::10], n_terms=50, original=True)

    assert result.terms == expected["display_order"]
    assert result.insertion_order == expected["insertion_order"]
    recorded = expected["similarity_rows_precede_columns_in_display_order"]
    np.testing.assert_allclose(result.similarity, recorded, rtol=1e-9, atol=1e-9)
    for unit in ("documents", "windows", "tokens"):
        assert result.settings["corpus"][unit] == expected[unit]
    top = {row["term"]: row for row in expected["saliency_top160"]}
    assert list(result.saliency)[:160] == list(top)
    for score in ("saliency", "distinctiveness"):
        wanted = [row[score] for row in top.values()]
        np.testing.assert_allclose(result.vocabulary[score][:160], wanted, rtol=1e-9)
    wanted = [top[term]["frequency"] for term in result.terms]
    np.testing.assert_allclose(result.per_term["frequency"], wanted, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("bbc", ["mobile phone", "general election", "economic growth", "oil price", "video game"]),
        ("newsgroups", ["clipper chip", "key escrow", "jesus christ", "space station"]),
    ],
)
def test_phrases_of_real_text_read_downward(reference_data, name, phrases):
    folder = reference_data / "topics" / name
    texts = read_texts(folder)
    follows = Counter(pair for text in texts for pair in itertools.pairwise(text))

    def share_read_downward(terms):
        counts = np.array([(follows[a, b], follows[b, a]) for a, b in itertools.pairwise(terms)])
        down, up = counts[(counts.max(axis=1) >= 10) & (counts.max(axis=1) >= 3 * counts.min(1))].T
        return np.mean(down > up)

    mended = cg.termite(folder / "mallet", texts)
    assert {phrase: mended.phrases.get(phrase) for phrase in phrases} == {
        phrase: follows[tuple(phrase.split())] for phrase in phrases
    }
    assert all(f" {phrase} " in f" {' '.join(mended.terms)} " for phrase in phrases)
    assert share_read_downward(mended.terms) > 0.8
    assert share_read_downward(cg.termite(folder / "mallet", texts, original=True).terms) < 0.65


@given(DOCUMENTS)
def test_original_bonds_equal_those_from_windows_built_one_by_one(texts):
    texts = [*texts, ["x"]]
    expected = [[plain_bond(texts, a, b) if a != b else 0 for b in TERMS] for a in TERMS]
    found = seriation.original_bonds(pairs_in(texts, TERMS), TERMS)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("size", "n_terms", "density"), [(130, 12, 0.2), (25, 25, 0.03), (1, 1, 1)]
)
def test_seriation_equals_trying_every_insertion(size, n_terms, density):
    random = np.random.default_rng(size)
    # Later terms bond more strongly, so the limit on how far to look ahead decides.
    bond = random.integers(1, 9, (size, size)) * (random.random((size, size)) < density)
    bond = (bond * np.arange(1, size + 1) ** 2).astype(float)
    inserted, chain = seriation.seriate(bond, 0, n_terms, salient_half=False)
    assert (inserted.tolist(), chain.tolist()) == plain_seriation(bond, 0, n_terms)


def test_the_most_salient_terms_are_chosen_even_from_a_topic_that_stands_apart(examples):
    given = {"texts": pl.read_csv(examples / "articles.csv"), "text_column": "body"}
    result = cg.termite(**given, labels="topic", n_terms=40)
    salient = list(result.saliency)
    assert all(set(salient[: n // 2]) <= set(result.insertion_order[:n]) for n in range(41))
    assert Counter(result.per_term["topic"])["astronomy"] >= 5


def test_words_that_avoid_each_other_bond_only_in_the_original():
    pairs = pairs_in([["a", "x"]] * 50 + [["x", "b"]] * 50 + [["a", "x", "b"]] * 4, ["a", "b"])
    assert seriation.original_bonds(pairs, ["a", "b"])[0, 1] > 100
    assert not seriation.bonds(pairs).any()


def test_a_phrase_is_followed_from_its_last_token():
    texts = ["New York mayor", "new_york mayor", "the mayor new york", "new york", "mayor"]
    successions = pairs_in(texts, ["new york", "mayor", "new"]).successions
    assert successions.joint.tolist() == [[0, 2, 0], [1, 0, 1], [0, 0, 0]]
    assert successions.single.tolist() == [4, 4, 3]


def test_chunks_threads_and_the_order_of_documents_change_nothing(monkeypatch):
    random = np.random.default_rng(0)
    words = [f"w{n}" for n in range(40)]
    texts = [random.choice(words[n % 4 * 8 :][:16], 30).tolist() for n in range(200)]
    weights = random.dirichlet(np.full(40, 0.3), 4)
    whole = cg.termite(weights, texts, vocabulary=words, n_terms=30, n_jobs=1)
    monkeypatch.setattr("clustergauge.data.texts.reading.CHUNK_TOKENS", 500)
    pieces = cg.termite(weights, texts[::-1], vocabulary=words, n_terms=30, n_jobs=2)
    assert pieces.terms == whole.terms
    np.testing.assert_array_equal(pieces.similarity, whole.similarity)

    fewer = cg.termite(weights, texts, vocabulary=words, n_terms=10)
    assert fewer.terms == [term for term in whole.terms if term in whole.insertion_order[:10]]
