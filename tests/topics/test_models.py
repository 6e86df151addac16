import re
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import clustergauge as cg


@pytest.fixture(scope="module")
def tokens(documents):
    split = [re.findall(r"\w\w+", text.lower()) for text in documents]
    return [[word for word in words if word not in ENGLISH_STOP_WORDS] for words in split]


@pytest.fixture(scope="module")
def labels(examples):
    return (examples / "corpus_labels.txt").read_text().split()


def assert_same_topics(result, lists, tokens):
    assert list(result.ranked_words("weight").values()) == lists
    assert_allclose(
        result.per_topic["c_npmi"], cg.evaluate_topics(lists, tokens).per_topic["c_npmi"]
    )


@pytest.mark.parametrize(
    ("vectorizer", "model"),
    [
        (
            CountVectorizer(stop_words="english"),
            LatentDirichletAllocation(4, max_iter=3, random_state=0),
        ),
        (
            TfidfVectorizer(stop_words="english", ngram_range=(1, 2), min_df=5),
            NMF(6, random_state=0),
        ),
    ],
)
def test_scikit_learn(vectorizer, model, documents, tokens):
    pipeline = make_pipeline(vectorizer, model).fit(documents)
    words = vectorizer.get_feature_names_out()
    lists = [words[np.argsort(row, kind="stable")[::-1][:10]].tolist() for row in model.components_]
    result = cg.evaluate_topics(model, documents, vectorizer=vectorizer, measures="all")
    assert_same_topics(result, lists, tokens)
    assert not result.missing_words
    assert result["tokens"] * len(lists) == pytest.approx(sum(map(len, tokens)), rel=0.05)
    assert cg.evaluate_topics(pipeline, documents, measures="all").to_dict() == result.to_dict()
    with pytest.raises(cg.InputError, match="vectorizer="):
        cg.evaluate_topics(model, documents)


def test_negative_weights_only_rank_words(documents):
    model = make_pipeline(TfidfVectorizer(), TruncatedSVD(3, random_state=0)).fit(documents)
    result = cg.evaluate_topics(model, documents, measures=["c_npmi", "word_entropy"])
    assert result.measures["c_npmi"].defined
    assert not result.measures["word_entropy"].defined


def test_an_unfitted_model_is_refused(documents):
    with pytest.raises(cg.InputError, match="Fit a topic model"):
        cg.evaluate_topics(NMF(), documents)


@pytest.mark.parametrize("kind", ["LdaModel", "Nmf"])
def test_gensim(kind, tokens):
    gensim = pytest.importorskip("gensim")
    dictionary = gensim.corpora.Dictionary(tokens)
    bags = [dictionary.doc2bow(words) for words in tokens]
    fit = gensim.models.LdaModel if kind == "LdaModel" else gensim.models.nmf.Nmf
    model = fit(bags, num_topics=4, id2word=dictionary, random_state=0)
    lists = [[word for word, _ in model.show_topic(k)] for k in range(4)]
    result = cg.evaluate_topics(model, tokens, measures=["c_npmi", "rank_1_docs"])
    assert_same_topics(result, lists, tokens)
    assert 0 < result["rank_1_docs"] <= 1
    for shown in (model.show_topics(formatted=False), model.print_topics()):
        assert_same_topics(cg.evaluate_topics(shown, tokens), lists, tokens)


@pytest.mark.parametrize(
    ("kind", "options"), [("LDAModel", {"k": 5}), ("HDPModel", {"initial_k": 5})]
)
def test_tomotopy(kind, options, tokens):
    with warnings.catch_warnings(action="ignore"):
        model = getattr(pytest.importorskip("tomotopy"), kind)(seed=1, rm_top=2, **options)
    for words in tokens:
        model.add_doc(words)
    with pytest.raises(cg.InputError, match="Fit a topic model"):
        cg.evaluate_topics(model, tokens)
    model.train(50, workers=1)
    result = cg.evaluate_topics(model, tokens, measures="all")
    ids = result.per_topic["topic"].tolist()
    for k, weights in zip(ids, result._topics.word_weights, strict=True):
        assert_allclose(weights[:10], [weight for _, weight in model.get_topic_words(k)], rtol=1e-4)
    sizes = np.array(model.get_count_by_topics())
    assert_allclose(result.per_topic["share"], sizes[ids] / sizes.sum())
    assert result.measures["mallet_coherence"].defined == (kind == "LDAModel")
    assert result.measures["rank_1_docs"].defined


def test_gensims_lsi_under_either_sign_and_its_authors_model(tokens):
    gensim = pytest.importorskip("gensim")
    dictionary = gensim.corpora.Dictionary(tokens)
    bags = [dictionary.doc2bow(words) for words in tokens]
    lsi = gensim.models.LsiModel(bags, 3, dictionary, random_seed=0)
    words = cg.evaluate_topics(lsi).ranked_words("weight")
    for k, top in words.items():
        shown = dict(lsi.show_topic(k, len(dictionary)))
        assert abs(shown[top[0]]) == pytest.approx(max(map(abs, shown.values())))
        assert len({shown[word] > 0 for word in top}) == 1
    lsi.projection.u *= -1
    assert cg.evaluate_topics(lsi).ranked_words("weight") == words

    authors = {"ann": list(range(30)), "bob": list(range(30, 60))}
    model = gensim.models.AuthorTopicModel(bags[:60], 3, dictionary, authors, random_state=0)
    result = cg.evaluate_topics(model, tokens, measures="all")
    assert_same_topics(result, [[w for w, _ in model.show_topic(k)] for k in range(3)], tokens)
    assert "doc_topic" in result.measures["rank_1_docs"].reason


def tomotopy_model(kind, tokens, **options):
    with warnings.catch_warnings(action="ignore"):
        model = getattr(pytest.importorskip("tomotopy"), kind)(seed=1, **options)
    for words in tokens:
        model.add_doc(words)
    return model


def test_tomotopys_lda_converted_from_hdp(tokens):
    hdp = tomotopy_model("HDPModel", tokens, initial_k=5, rm_top=2)
    hdp.train(20, workers=1)
    model, _ = hdp.convert_to_lda()
    result = cg.evaluate_topics(model, measures="all")
    for k, weights in enumerate(result._topics.word_weights):
        assert_allclose(
            weights[:5], [weight for _, weight in model.get_topic_words(k, 5)], rtol=1e-4
        )
    assert result.per_topic["tokens"].tolist() == list(model.get_count_by_topics())


@pytest.mark.parametrize("kind", ["LDAModel", "CTModel"])
def test_tomotopys_word_priors_count(kind):
    model = tomotopy_model(kind, [["oven", "flour"], ["goal", "team"]] * 5, k=2, eta=0.5)
    model.set_word_prior("oven", [40, 0.25])
    model.train(10, workers=1)
    weights = np.full((2, 4), 0.5)
    weights[:, list(model.used_vocabs).index("oven")] = [40, 0.25]
    for document in model.docs:
        np.add.at(weights, (document.topics, document.words), 1)
    result = cg.evaluate_topics(model)
    assert_allclose(result._topics.topic_word, weights / weights.sum(axis=1, keepdims=True), 1e-6)
    assert result.ranked_words("weight")[0][0] == "oven"


class LikeBERTopic:
    """The public face of a fitted BERTopic 0.17, which is too heavy to install for the tests."""

    def __init__(self, texts):
        self.vectorizer_model = CountVectorizer(ngram_range=(1, 2))
        self.c_tf_idf_ = sparse.csr_matrix(self.vectorizer_model.fit_transform(texts), dtype=float)
        self.topics_ = [-1, 0, 1]

    def get_topics(self):
        padding = [("", 1e-5)] * 8
        return {
            -1: [("odd", 0.5), ("words", 0.4), *padding],
            0: [("new york", 0.5), ("city", 0.4), *padding],
            1: [("green", 0.5), ("tea", 0.4), *padding],
        }

    def get_topic_info(self):
        words = [[word for word, _ in pairs] for pairs in self.get_topics().values()]
        names = ["-1_odd_words", "0_new york_city", "1_green_tea"]
        return pd.DataFrame(
            {"Topic": [-1, 0, 1], "Count": 1, "Name": names, "Representation": words}
        )


def test_bertopic_and_its_table(tmp_path):
    texts = ["odd words", "New York City", "green tea"]
    model = LikeBERTopic(texts)
    model.get_topic_info().to_csv(tmp_path / "info.csv")
    for source in (model, model.get_topic_info(), tmp_path / "info.csv"):
        result = cg.evaluate_topics(source, texts)
        assert result.ranked_words("weight") == {0: ["new york", "city"], 1: ["green", "tea"]}
        assert result["c_npmi"] == pytest.approx(1)
    assert cg.evaluate_topics(model, texts)["exclusivity"] == 1
    without_odd = cg.evaluate_topics(model, texts, vectorizer=CountVectorizer(stop_words=["odd"]))
    assert without_odd.settings["corpus"]["tokens"] == 6


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
def test_bertopic_cleans_english_texts_before_it_splits_them():
    model = LikeBERTopic(["odd words", "covid19 email", "dont caf"])
    model.get_topics = lambda: {-1: ["odd"], 0: ["covid19", "email"], 1: ["dont", "caf"]}
    texts = ["odd words", "COVID-19\te-mail", "Don't\ncafé"]
    model.language = "english"
    result = cg.evaluate_topics(model, texts)
    assert not result.missing_words
    assert result["c_npmi"] == pytest.approx(1)
    model.language = None  # as with an embedding model of the user's
    assert cg.evaluate_topics(model, texts).missing_words[0] == ["covid19", "email"]


def test_clusters_become_topics(documents, labels, themes):
    result = cg.evaluate_topics(texts=documents, labels=labels, measures="all")
    words = result.ranked_words("weight", n=5)
    assert set(words["astronomy"]) <= set(themes[3])
    assert result.per_topic["tokens"].sum() == result.settings["corpus"]["tokens"]
    frame = pd.DataFrame({"theme": labels, "text": documents})
    assert cg.evaluate_topics(texts=frame, labels="theme")["c_npmi"] == result["c_npmi"]
    assert cg.evaluate_topics(frame["theme"][::-1], frame["text"])["c_npmi"] == result["c_npmi"]


def test_noise_is_no_topic_and_a_clusterer_gives_its_labels(documents):
    vectors = TfidfVectorizer().fit_transform(documents)
    clusterer = KMeans(3, n_init=1, random_state=0).fit(vectors)
    assert cg.evaluate_topics(clusterer, documents).per_topic["topic"].tolist() == [0, 1, 2]
    assert len(cg.evaluate_topics(texts=documents, labels=clusterer).per_topic["topic"]) == 3
    noisy = np.array([-1, 7, 30])[clusterer.labels_]
    assert cg.evaluate_topics(noisy, documents).per_topic["topic"].tolist() == [7, 30]


def test_matrices_with_any_vocabulary():
    weights, expected = np.array([[3, 2, 0], [0, 1, 5]]), {0: ["a", "b"], 1: ["c", "b"]}
    for matrix, vocabulary in [
        (weights, np.array(list("abc"))),
        (weights.tolist(), {"c": 2, "a": 0, "b": 1}),
        (sparse.csr_array(weights), dict(enumerate("abc"))),
        (pd.DataFrame(weights, columns=list("abc")), None),
        (pd.DataFrame(weights.T, index=list("abc")), None),
    ]:
        assert cg.evaluate_topics(matrix, vocabulary=vocabulary).ranked_words("weight") == expected


def test_weights_follow_the_numbers_of_the_lists():
    lists, weights = {1: ["c", "b"], 0: ["a", "b"]}, [[3, 1, 0], [0, 1, 4]]
    result = cg.evaluate_topics(lists, topic_word=weights, vocabulary=list("abc"))
    assert result.top_words["weight"].tolist() == [0.8, 0.2, 0.75, 0.25]
