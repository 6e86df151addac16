import math
import pickle
import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import clustergauge as cg

COHERENCES = ["u_mass", "c_uci", "c_npmi", "c_v"]
TEXTS = [text.split() for text in ["a b c a", "a b x", "c d y", "d c z a", "x y z"]]


def scores(topics, texts, **options):
    result = cg.evaluate_topics(topics, texts, measures=COHERENCES, **options)
    return np.array([result.per_topic[name] for name in COHERENCES])


def test_an_absent_word_is_named_and_lower_words_do_not_move_up():
    result = cg.evaluate_topics([["a", "ghost", "b", "z"], ["c", "d", "x"]], TEXTS, top_n=3)
    assert result.missing_words == {0: ["ghost"]}
    assert result.per_topic["missing"].tolist() == [1, 0]
    assert any(
        "ghost" in note and "raise the coherence of topic 0" in note for note in result.notes
    )
    assert result.per_topic["c_npmi"][0] == cg.evaluate_topics([["a", "b"]], TEXTS)["c_npmi"]


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
@pytest.mark.parametrize("lonely", [["a"], ["a", "a"], ["a", "ghost"], ["a", "A"], []])
def test_one_usable_word_is_undefined(lonely):
    result = cg.evaluate_topics([lonely, ["c", "d"]], TEXTS, measures=COHERENCES)
    for name in COHERENCES:
        assert math.isnan(result.per_topic[name][0])
        assert result[name] == result.per_topic[name][1]
        assert result.skipped[name] == 1
    assert [flag.name for flag in result.flags[0]] == ["words missing"]


def test_a_poor_match_is_reported_first(documents):
    with pytest.warns(cg.ClusterGaugeWarning, match="Poor match: 3 of the 4"):
        result = cg.evaluate_topics([["recip", "kitchn", "pastri", "oven"]], documents)
    assert result.notes[0].startswith("Poor match")
    assert repr(result).splitlines()[1].startswith("Poor match")
    assert "fewer than two" in result.to_dict()["measures"]["c_npmi"]["reason"]


def test_strings_are_tokenised():
    topics = [["a", "b", "c"]]
    strings = [f"{', '.join(text).upper()}." for text in TEXTS]
    assert_allclose(scores(topics, strings), scores(topics, TEXTS))
    assert_allclose(scores([["A", "B", "C"]], TEXTS), scores(topics, TEXTS))


@pytest.mark.parametrize("empty", [[], "", None, float("nan")])
def test_an_empty_document_is_one_empty_window(empty):
    result = cg.evaluate_topics([["a", "b"]], [empty, *TEXTS])
    assert result["c_npmi"] == pytest.approx(math.log(2 * 6 / (3 * 2)) / math.log(6 / 2))


@pytest.mark.parametrize("word", ["new york", "new_york", "New York"])
@pytest.mark.parametrize("spelled", [["new", "york"], ["new_york"], ["new york"], "New York,"])
def test_phrases_match_however_they_are_written(word, spelled):
    others = [["city"], ["york", "new"], ["new"], ["york"]]
    if isinstance(spelled, str):
        texts = [f"{spelled} city", *map(" ".join, others)]
    else:
        texts = [[*spelled, "city"], *others]
    result = cg.evaluate_topics([[word, "city"]], texts)
    assert result["c_npmi"] == pytest.approx(math.log(5 / 2) / math.log(5))


def test_padding_and_the_outlier_topic_are_left_out():
    topics = {-1: [("x", 0.3), ("y", 0.2)], 4: [("a", 0.5), ("", 1e-5), ("b", 0.1), ("", 1e-5)]}
    result = cg.evaluate_topics(topics, TEXTS)
    assert result.per_topic["topic"].tolist() == [4]
    assert result.top_words["weight"].tolist() == [0.5, 0.1]
    assert result["c_npmi"] == cg.evaluate_topics([["a", "b"]], TEXTS)["c_npmi"]


@pytest.mark.parametrize(
    "words",
    ["кошка собака дом", "किताब पानी घर", "σοφός λόγος ναός", "北京 大学 学生", "café été 😀"],
)
def test_other_scripts(words):
    a, b, c = words.split()
    texts = [f"{a.upper()} {b}!", unicodedata.normalize("NFD", f"{a}, {b}"), c, f"{c} {a}"]
    expected = scores([list("ab")], [list("ab"), list("ab"), ["c"], list("ca")])
    assert_allclose(scores([[a, b]], texts), expected)


def test_chinese_without_spaces():
    texts = [
        "我们在北京大学读书。",
        "北京大学的学生很多。",
        "今天的天气非常好。",
        "他昨天去了北京看朋友。",
    ]
    result = cg.evaluate_topics([["北京", "大学"]], texts)
    assert result["c_npmi"] == pytest.approx(math.log(4 / 3) / math.log(2))
    assert result.settings["corpus"]["tokenizer"] == "characters"


def test_words_in_every_window_give_no_invented_score():
    result = cg.evaluate_topics([["a", "b"]], [["a", "b"], ["b", "a"]], measures=COHERENCES)
    assert "every window" in result.measures["c_npmi"].reason
    assert not result.measures["c_v"].defined


def test_symbols_are_noted_or_kept():
    texts = ["c++ code", "c code", "java"]
    assert any("c++" in note for note in cg.evaluate_topics([["c++", "code"]], texts).notes)
    kept = cg.evaluate_topics([["c++", "code"]], texts, tokenizer="whitespace")
    assert kept["c_npmi"] == pytest.approx(math.log(3 / 2) / math.log(3))


def test_external_coherence_skips_topics_that_the_reference_lacks(documents, themes):
    topics = [themes[0][:10] + list("αβγ"), themes[1][:9] + list("δεζ"), themes[2]]
    measures = ["external_coherence", "external_coherence_per_pair"]
    result = cg.evaluate_topics(topics, documents, reference=documents, measures=measures)
    ten = cg.evaluate_topics([themes[0][:10]], documents, measures=["c_uci"], window=25)["c_uci"]
    assert result.per_topic["external_coherence"][0] == pytest.approx(45 * ten)
    assert result.per_topic["external_coherence_per_pair"][0] == pytest.approx(ten)
    assert result.to_dict()["measures"]["external_coherence"]["skipped"] == 1
    assert any("sign of a failed model" in note for note in result.notes)
    assert any("fewer than 20 words" in note and note.endswith("0, 1.") for note in result.notes)


def test_a_reference_alone_serves_the_four_coherences(documents, themes):
    result = cg.evaluate_topics(themes, reference=documents, measures="all")
    assert result["c_v"] == cg.evaluate_topics(themes, documents, measures="c_v")["c_v"]
    assert result.measures["external_coherence"].defined
    assert "--corpus" in result.measures["internal_coherence"].reason


def test_unsupported_measures_name_what_they_need():
    result = cg.evaluate_topics([["a", "b"]], measures="all")
    needs = {"c_v": "texts", "external_coherence": "reference", "word_entropy": "topic_word"}
    for name, need in (needs | {"rank_1_docs": "doc_topic", "irbo": "two topics"}).items():
        assert math.isnan(result[name])
        assert need in result.measures[name].reason


def test_a_result_survives_pickling_and_becomes_frames(examples):
    result = cg.evaluate_topics(examples / "topics.txt", examples / "corpus.txt")
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert result.to_polars().height == len(result.to_pandas()) == 10
    assert result.to_polars("flags").columns == ["topic", "flag", "reason"]


@pytest.mark.parametrize(
    ("topics", "texts", "options", "message"),
    [
        ([], TEXTS, {}, "0 topics"),
        (None, TEXTS, {}, "Give either"),
        (["a", "b", "c"], TEXTS, {}, "flat list"),
        ([["a", "b"]], [], {}, "no documents"),
        ([["a", "b"]], ["", "!"], {}, "no words"),
        ([["a", "b"]], "one long text", {}, "no file or folder"),
        ([["a", "b"]], [[(0, 1), (1, 2)]], {}, "bags of words"),
        ([["a", "b"]], [["a"], "b"], {}, "same kind"),
        ([["a", "b"]], TEXTS, {"top_n": 1}, "top_n is 1"),
        ([["a", "b"]], TEXTS, {"window": 2.5}, "window is 2.5"),
        ([["a", "b"]], TEXTS, {"measures": ["c_nmpi"]}, "c_npmi"),
        ([["a", "b"]], TEXTS, {"counting": "gensm"}, "gensim"),
        ([["a", "b"]], ["a b"], {"tokenizer": str.lower}, "list of words"),
        ([["a", "b"]], TEXTS, {"doc_topic": np.ones((5, 2))}, "2 columns"),
        ({"one": [["a", "b", "c"]], "two": [["c", "d", "x"]]}, TEXTS, {}, "compare_topics"),
        (np.ones((2, 3)), TEXTS, {}, "needs its words"),
        (np.ones((3, 2)), TEXTS, {"vocabulary": list("abc")}, "transposing"),
        ([[1.0, np.nan]], TEXTS, {"vocabulary": list("ab")}, "row 0, column 1"),
        (-np.ones((2, 2)), TEXTS, {"vocabulary": list("ab")}, "logarithms"),
        (None, TEXTS, {"labels": [0, 1]}, "2 labels for the 5 documents"),
        ([[f"w{i}" for i in range(5000)]], TEXTS, {"top_n": 5000}, "limit"),
    ],
)
def test_bad_input_is_explained(topics, texts, options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate_topics(topics, texts, **options)


def test_a_measure_of_the_whole_model_gets_no_column_when_undefined():
    result = cg.evaluate_topics([["cat", "dog"]], measures="irbo,exclusivity")
    assert result.measures["irbo"].reason == "needs at least two topics"
    assert result.skipped == {"exclusivity": 1}


@pytest.mark.parametrize("form", ["coo_matrix", "dok_matrix"])
def test_weights_in_any_sparse_form_follow_the_topics_names(form):
    weights = getattr(sparse, form)([[3.0, 1, 0, 0], [0, 0, 1, 1]])
    lists, words = {1: ["tax", "pay"], 0: ["cat", "dog"]}, ["cat", "dog", "tax", "pay"]
    options = {"topic_word": weights, "vocabulary": words, "measures": "exclusivity"}
    result = cg.compare_topics([lists, lists], **options)[0]
    assert result.top_words["weight"].tolist() == [0.5, 0.5, 0.75, 0.25]


@pytest.mark.parametrize(
    ("topics", "beside", "message"),
    [
        ([["cat"], ["dog"]], {"topic_word": [[1, 2], [1]]}, "rows of one length"),
        ([[1, 2], [1]], {"doc_topic": [[1, 0]]}, "rows of one length"),
        (np.array(3.0), {"doc_topic": [[1]]}, "Give rows and columns"),
    ],
)
def test_misshapen_weights_beside_other_parts_are_refused(topics, beside, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate_topics(topics, vocabulary=["cat", "dog"], **beside)
