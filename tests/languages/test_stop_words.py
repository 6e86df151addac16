import random

import numpy as np
import pytest
import stopwordsiso
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import silhouette_score

import clustergauge as cg
from clustergauge.data.texts.languages import language_names
from clustergauge.data.texts.word_lists import languages_by_code, words_of

SPACED = ["english", "german", "french", "russian", "hindi"]


def features_of(result):
    table = result.to_polars("features").filter(kind="descriptive")
    return [set(own["feature"]) for own in table.partition_by("cluster")]


def words_in_names(names):
    return [set(name.replace(",", "").split()) for name in names.values()]


@pytest.mark.parametrize("language", SPACED)
def test_a_language_is_recognised_and_named(language, write):
    texts, labels, nouns = write(language)
    result = cg.evaluate(texts, labels, top_features=6)
    assert features_of(result) == nouns
    assert any(f"leaving out {language.capitalize()} stop words" in n for n in result.notes)


def test_a_mixed_corpus_has_only_content_words(write):
    texts, labels, nouns = write(*SPACED, "chinese", "japanese")
    explained = cg.explain(texts, labels), cg.explain(np.eye(len(nouns))[labels], labels, texts)
    lists = [features_of(cg.evaluate(texts, labels)), *(words_in_names(e.names) for e in explained)]
    for words in lists:
        assert all(map(set.issubset, words[:-4], nouns))
        assert not set.union(*words[-4:]) & {"的", "我们", "他们", "この", "は", "について", "です"}


def test_a_small_foreign_cluster_is_not_named_by_its_stop_words(write):
    english, labels, _ = write("english", each=300)
    french, _, nouns = write("french", each=10)
    names = cg.explain(english + french[:10], labels + [2] * 10).names
    assert words_in_names(names)[2] <= nouns[0]


@pytest.mark.parametrize("given", [None, "german", "de", "German, none"])
def test_german_gives_scikit_learns_vectors_with_that_list(given, write):
    texts, labels, _ = write("german")
    stop_words = [word for word in stopwordsiso.stopwords("de") if word.isalpha()]
    vectors = TfidfVectorizer(stop_words=stop_words).fit_transform(texts)
    result = cg.evaluate(texts, labels, measures="silhouette", stop_words=given)
    assert result["silhouette"] == pytest.approx(silhouette_score(vectors, labels, metric="cosine"))


def test_a_named_language_overrules_the_texts(write, cli, examples):
    texts, labels, _ = write("german")
    assert "nicht" in set.union(
        *features_of(cg.evaluate(texts, labels, stop_words="en,fr", top_features=20))
    )
    outcome = cli("choose-k", examples / "articles.csv", "--text", "body", "--stop-words", "germn")
    assert (outcome.code, "Did you mean 'german'" in outcome.err) == (2, True)


def test_words_with_vowel_marks_stay_whole_in_a_language_without_a_list():
    themes = [{"கால்பந்து", "விளையாட்டு"}, {"சமையல்", "அரிசி"}]
    texts = [" ".join(sorted(theme)) for theme in themes] * 5
    assert features_of(cg.evaluate(texts, [0, 1] * 5)) == themes


def test_foreign_names_do_not_make_english_foreign(write):
    texts, _, _ = write("english")
    titles = ["De La Soul", "Los Angeles y Las Vegas", "Die Hard", "van der Waals", "Man at War"]
    assert language_names(texts + titles) == ("english",)
    assert language_names(titles * 10) in ((), ("english",))


def test_the_order_of_the_texts_does_not_matter(write):
    """The foreign texts are just about few enough to be overlooked."""
    texts = [f"{text} {at}" for at, text in enumerate(write("english", each=1500)[0])]
    texts += write("french", each=7)[0]
    orders = [random.Random(seed).sample(texts, len(texts)) for seed in range(5)]
    assert len(set(map(language_names, orders))) == 1


@pytest.mark.parametrize("language", languages_by_code().values())
def test_every_list_holds_words(language):
    words = words_of(language)
    assert sum(not set(word) & set("\"',;\ufeff") for word in words) > max(0.9 * len(words), 50)
