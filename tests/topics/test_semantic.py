"""semantic_coherence and the automatic rater by meaning."""

import itertools
import json
import math
import sys

import numpy as np
import pytest

import clustergauge as cg
from benchmarks.suites import semantic

NAME = "semantic_coherence"
FOOD = ["oven", "flour", "butter", "sugar", "dough", "salt", "yeast", "pan", "crust", "egg"]
SPORT = ["goal", "match", "league", "coach", "striker", "pitch", "referee", "team", "score", "cup"]
MIXED = [
    "window",
    "justice",
    "banana",
    "engine",
    "poem",
    "tuesday",
    "river",
    "salary",
    "wool",
    "opinion",
]
GERMAN = [
    [
        "regierung",
        "partei",
        "wahl",
        "kanzler",
        "minister",
        "koalition",
        "bundestag",
        "gesetz",
        "politik",
        "opposition",
    ],
    [
        "spiel",
        "mannschaft",
        "trainer",
        "tor",
        "saison",
        "verein",
        "sieg",
        "liga",
        "spieler",
        "stadion",
    ],
]


@pytest.fixture
def _installed():
    from clustergauge.data.embeddings.words import is_installed

    if not is_installed():
        pytest.skip("the extra 'embeddings' is not installed")


installed = pytest.mark.usefixtures("_installed")


@pytest.fixture(scope="module")
def vectors():
    """3,000 words at random, off centre, and then two themes."""
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in itertools.product("abcdefgh", repeat=4)][:3000]
    table = {word: 1 + rng.normal(size=12) for word in words}
    for theme in (FOOD, SPORT):
        centre = 1 + 2 * rng.normal(size=12)
        table |= {word: centre + rng.normal(size=12) for word in theme}
    return table


def unit(vector):
    return vector / np.linalg.norm(vector)


def centred(table):
    centre = np.mean([unit(v) for v in list(table.values())[:3000]], axis=0)
    return {word: unit(unit(vector) - centre) for word, vector in table.items()}


def by_the_definition(words, table):
    table = centred(table)
    common = np.array(list(table.values())[:3000])

    def pair(a, b):
        if any(word[0].isdigit() or len(word) < 3 for word in (a, b)):
            return 0.15
        if a not in table or b not in table:
            return math.nan
        cosine = table[a] @ table[b]
        z = [(cosine - (common @ table[w]).mean()) / (common @ table[w]).std() for w in (a, b)]
        return 1 / (1 + math.exp(2 - np.mean(z)))

    return np.nanmean([pair(a, b) for a, b in itertools.combinations(words, 2)])


def test_values_equal_the_definition(vectors):
    topics = [FOOD, SPORT[:4], FOOD[:3] + SPORT[:3], ["oven", "1999", "ok", "flour", "ghost"]]
    result = cg.evaluate_topics(topics, embeddings=vectors)
    expected = [by_the_definition(words, vectors) for words in topics]
    assert result.per_topic[NAME] == pytest.approx(expected, abs=1e-5)
    assert "so their pairs are left out: ghost." in " ".join(result.notes)
    three = cg.evaluate_topics(topics, embeddings=vectors, top_n=3).per_topic[NAME]
    assert three[0] == pytest.approx(by_the_definition(FOOD[:3], vectors), abs=1e-5)


def test_a_few_vectors_give_scores_but_no_flags():
    few = {"cat": [1, 0], "dog": [0.9, 0.1], "car": [0, 1], "bus": [0.1, 1]}
    result = cg.evaluate_topics([["cat", "dog"], ["car", "cat"]], embeddings=few)
    assert result.per_topic[NAME][0] > result.per_topic[NAME][1]
    assert (result.flags, result.baseline) == ({}, {})
    assert "holds only 4 words" in " ".join(result.notes)


def test_every_form_of_vectors_gives_one_answer(vectors, tmp_path, cli):
    pandas, models = pytest.importorskip("pandas"), pytest.importorskip("gensim.models")
    keyed = models.KeyedVectors(12)
    keyed.add_vectors(list(vectors), list(vectors.values()))
    keyed.save_word2vec_format(str(tmp_path / "vectors.txt.gz"))
    expected = cg.evaluate_topics([FOOD, SPORT], embeddings=vectors)[NAME]
    for given in (keyed, pandas.DataFrame(vectors).T, tmp_path / "vectors.txt.gz"):
        found = cg.evaluate_topics([FOOD, SPORT], embeddings=given)
        assert found[NAME] == pytest.approx(expected, abs=1e-5)
    (tmp_path / "t.txt").write_text(f"{' '.join(FOOD)}\n{' '.join(SPORT)}\n")
    out = cli("topics", tmp_path / "t.txt", "--embeddings", tmp_path / "vectors.txt.gz", "--json")
    assert out.json["measures"][NAME]["value"] == pytest.approx(expected, abs=1e-5)


@installed
def test_a_static_model_in_a_folder(vectors, tmp_path):
    from safetensors.numpy import save_file

    numbers = {word: n for n, word in enumerate([*vectors, "[UNK]"])}
    model = {"type": "WordLevel", "vocab": numbers, "unk_token": "[UNK]"}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"version": "1.0", "model": model}))
    table = np.array([*vectors.values(), np.ones(12)], np.float32)
    save_file({"embeddings": table}, tmp_path / "model.safetensors")
    words = [*FOOD[:9], "ghost"]
    result = cg.evaluate_topics([words], embeddings=tmp_path)
    assert result[NAME] == pytest.approx(by_the_definition(words, vectors), abs=1e-5)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.eye(3), "embeddings is a ndarray"),
        ({"oven": [1, 2], "salt": [1], "egg": [0, 1]}, "same count of finite numbers"),
        ({"oven": [1, 2], "salt": [1, math.nan], "egg": [0, 1]}, "same count of finite numbers"),
        ({}, "fewer than three words"),
        ("no such thing", "neither a folder nor a name"),
        (__file__, "is not a word and its vector|cannot be used"),
    ],
)
def test_unusable_vectors_are_refused(given, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate_topics([FOOD], embeddings=given)


@installed
def test_english_topics_are_scored_and_flagged_unasked():
    result = cg.evaluate_topics({"food": FOOD, "sport": SPORT, "mixed": MIXED})
    assert list(result.measures) == ["c_npmi", NAME, "topic_diversity"]
    assert result.baseline[NAME] == pytest.approx(0.15, abs=0.01)
    assert {t: [f.name for f in flags] for t, flags in result.flags.items()} == {
        "mixed": ["unrelated words"]
    }
    assert f"Mean {NAME} is" in repr(result)
    assert result.settings["embeddings"] == "wordllama"
    assert NAME not in cg.evaluate_topics([FOOD, SPORT], embeddings=False).measures
    assert NAME not in cg.evaluate_topics([["qzx", "wvk"], ["t0w1", "t0w2"]]).measures


@installed
@pytest.mark.parametrize("topics", [GERMAN, [["выборы", "партия"]], [["股票", "市场", "经济"]]])
def test_other_languages_are_declined_unless_a_model_is_named(topics):
    unasked = cg.evaluate_topics(topics)
    assert NAME not in unasked.measures
    assert "do not look English" in " ".join(unasked.notes)
    assert "name a model" in cg.evaluate_topics(topics, measures=NAME).measures[NAME].reason
    assert cg.evaluate_topics(topics, embeddings="wordllama").measures[NAME].defined


def test_without_the_extra_only_asking_by_name_fails(monkeypatch):
    from clustergauge.data.embeddings import english, words

    monkeypatch.setitem(sys.modules, "wordllama", None)
    monkeypatch.setattr(words, "_kept", words._kept.__wrapped__)
    monkeypatch.setattr(english, "_landmarks", english._landmarks.__wrapped__)
    assert NAME not in cg.evaluate_topics([FOOD, SPORT]).measures
    assert "needs the extra" in cg.evaluate_topics([FOOD], measures="all").measures[NAME].reason
    with pytest.raises(cg.InputError, match="needs the extra 'embeddings'"):
        cg.evaluate_topics([FOOD], measures=[NAME])


@installed
def test_it_agrees_with_peoples_ratings(reference_data):
    studies = semantic.rated_topics(reference_data / "topics" / "human")
    assert np.mean(semantic.rating_correlations(studies["Hoyle"])) >= 0.60
    assert np.mean(semantic.rating_correlations(studies["Lau"])) >= 0.65


@pytest.mark.usefixtures("sentence_model")
def test_the_default_rater_finds_intruders_only_among_related_words():
    result = cg.score_intrusion(cg.intrusion_study([FOOD, SPORT, MIXED], embeddings=True))
    food, sport, mixed = result.per_topic["automatic_precision"]
    assert min(food, sport) > 0.7 > 0.5 > mixed


def test_the_rater_tries_every_other_top_word(vectors, tmp_path, cli):
    topics, table = [FOOD, SPORT, list(vectors)[:3000:300]], centred(vectors)

    def is_found(words):
        sums = [sum(table[a] @ table[b] for b in words if b != a) for a in words]
        return np.argmin(sums) == 5

    expected = [
        np.mean([is_found([*own[:5], w]) for other in topics if other != own for w in other[:8]])
        for own in topics
    ]
    assert min(expected) < 0.9 < max(expected)
    study = cg.intrusion_study(topics, embeddings=vectors, out=tmp_path / "study")
    stored = cg.score_intrusion(tmp_path / "study")
    afterwards = cg.score_intrusion(cg.intrusion_study(topics), embeddings=vectors)
    for result in (stored, afterwards):
        assert result.per_topic["automatic_precision"] == pytest.approx(expected)
        assert result["automatic_precision"] == pytest.approx(np.mean(expected))
    for text in (repr(study), stored.to_html(), cli("intrusion", "score", tmp_path / "study").out):
        assert "vector" in text
        assert "NPMI" not in text

    answers = [
        ("ann", item, n) for item, n in zip(study.key["item"], study.key["intruder"], strict=True)
    ]
    assert cg.score_intrusion(study, answers)["model_precision"] == 1
    by_counts = cg.score_intrusion(study, texts=[" ".join(words) for words in topics])
    assert set(by_counts.per_topic["automatic_precision"]) == {1}
    assert "automatic_embeddings" not in by_counts.settings


@installed
def test_the_default_rater_declines_other_languages():
    with pytest.raises(cg.InputError, match="do not look English"):
        cg.intrusion_study(GERMAN, embeddings=True)
