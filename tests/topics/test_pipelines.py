"""scikit-learn's topic models and clusterers, as people assemble them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import NMF, LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, VarianceThreshold, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
MEASURES = ["c_npmi", "rank_1_docs"]


def counts(**options):
    return CountVectorizer(stop_words="english", **options)


def nmf():
    return NMF(4, random_state=0, max_iter=30)


def unchanged(document):
    return document


def top_words(model, words):
    return [words[np.argsort(row, kind="stable")[::-1][:10]].tolist() for row in model.components_]


def assert_scores(result, model, words, tokens, doc_topic):
    expected = cg.evaluate_topics(
        top_words(model, words), tokens, doc_topic=doc_topic, measures=MEASURES, baseline=False
    )
    assert result.ranked_words("weight") == expected.ranked_words("weight")
    for name in MEASURES:
        assert_allclose(result.per_topic[name], expected.per_topic[name])


@pytest.fixture(scope="module")
def tokens(documents):
    return list(map(counts().build_analyzer(), documents))


@pytest.mark.parametrize(
    "steps",
    [
        [CountVectorizer(analyzer=unchanged)],
        [TfidfVectorizer(tokenizer=unchanged, preprocessor=unchanged, token_pattern=None)],
        [TfidfVectorizer(tokenizer=unchanged, lowercase=False, token_pattern=None)],
        [CountVectorizer(preprocessor=" ".join)],
        [FunctionTransformer(lambda lists: list(map(" ".join, lists))), CountVectorizer()],
    ],
)
def test_a_model_fitted_on_token_lists_gets_tokens(steps, tokens):
    pipeline = make_pipeline(*steps, nmf()).fit(tokens)
    words, shares = pipeline[-2].get_feature_names_out(), pipeline.transform(tokens)
    for texts in (tokens, list(map(" ".join, tokens))):
        result = cg.evaluate_topics(pipeline, texts, measures=MEASURES)
        assert_scores(result, pipeline[-1], words, tokens, shares)
    apart = cg.evaluate_topics(pipeline[-1], tokens, vectorizer=pipeline[:-1], measures=MEASURES)
    assert_scores(apart, pipeline[-1], words, tokens, shares)


@pytest.mark.parametrize(
    ("between", "after"),
    [
        ([], [Normalizer()]),
        (["passthrough", TfidfTransformer()], [LogisticRegression()]),
        ([SelectKBest(chi2, k=60)], []),
        ([VarianceThreshold(0.2), FunctionTransformer(lambda x: x.toarray())], []),
    ],
)
@pytest.mark.parametrize("nested", [False, True])
def test_steps_around_the_model(between, after, nested, documents, tokens):
    vectorizer, model = counts(), nmf()
    front, back = make_pipeline(vectorizer, *between), make_pipeline(model, *after)
    steps = [front, back] if nested else [vectorizer, *between, model, *after]
    pipeline = make_pipeline(*steps).fit(documents, np.arange(len(documents)) % 3)
    words, X = vectorizer.get_feature_names_out(), vectorizer.transform(documents)
    for step in between:
        words = words[step.get_support()] if hasattr(step, "get_support") else words
        X = X if step == "passthrough" else step.transform(X)
    result = cg.evaluate_topics(pipeline, documents, measures=MEASURES)
    assert_scores(result, model, words, tokens, model.transform(X))


def test_steps_before_the_vectoriser_apply_to_the_texts(documents, tokens):
    mirrored = [text[::-1] for text in documents]
    mirror = FunctionTransformer(lambda texts: [text[::-1] for text in texts])
    frame = pd.DataFrame({"n": 1, "body": documents})
    for steps, texts in [
        ([mirror, counts()], mirrored),
        ([make_column_transformer((counts(), "body"))], frame),
        ([FunctionTransformer(lambda table: table["body"]), counts()], frame),
    ]:
        pipeline = make_pipeline(*steps, nmf()).fit(texts)
        result = cg.evaluate_topics(pipeline, texts, measures=MEASURES)
        words = counts().fit(documents).get_feature_names_out()
        assert_scores(result, pipeline[-1], words, tokens, pipeline.transform(texts))


def test_a_finished_search_is_its_best_model(documents, tokens):
    lda, rows = LatentDirichletAllocation(max_iter=1, random_state=0), np.arange(len(documents))
    grid = {"latentdirichletallocation__n_components": [3]}
    search = GridSearchCV(make_pipeline(counts(), lda), grid, cv=[(rows[:9], rows[:9])])
    with pytest.raises(cg.InputError, match="Fit a topic model"):
        cg.evaluate_topics(search, documents)
    vectorizer, model = search.fit(documents).best_estimator_
    result = cg.evaluate_topics(search, documents, measures=MEASURES)
    words = vectorizer.get_feature_names_out()
    assert_scores(result, model, words, tokens, search.transform(documents))


def test_lsa_has_the_same_words_under_either_sign(documents):
    lsa = make_pipeline(counts(), TruncatedSVD(4, random_state=0), Normalizer()).fit(documents)
    words = lsa[0].get_feature_names_out()
    expected = dict(enumerate(top_words(lsa[1], words)))
    for signs in ([1, 1, 1, 1], [-1, 1, -1, 1], [1, -1, 1, -1]):
        lsa[1].components_ *= np.array(signs)[:, None]
        result = cg.evaluate_topics(lsa, documents, measures="all")
        assert result.ranked_words("weight") == expected
        assert result.measures["c_npmi"].defined
        assert not result.measures["rank_1_docs"].defined
        bare = cg.evaluate_topics(lsa[1].components_, vocabulary=words)
        assert bare.ranked_words("weight") == expected


def test_other_signed_weights_keep_their_sign():
    logits = np.array([[2, 1, -9], [1, 2, -9]])
    result = cg.evaluate_topics(logits, vocabulary=list("abc"))
    assert result.ranked_words("weight") == {0: ["a", "b"], 1: ["b", "a"]}


@pytest.mark.parametrize(
    "steps",
    [
        [KMeans(4, n_init=1, random_state=0)],
        [TruncatedSVD(5, random_state=0), Normalizer(), GaussianMixture(3, random_state=0)],
        [TruncatedSVD(5, random_state=0), Normalizer(), DBSCAN(0.2)],
    ],
)
def test_a_pipeline_that_clusters_gives_its_clusters(steps, documents, tokens):
    pipeline = make_pipeline(TfidfVectorizer(stop_words="english"), *steps)
    with pytest.raises(cg.InputError, match="holds no labels"):
        cg.evaluate_topics(texts=documents, labels=pipeline)
    expected = cg.evaluate_topics(texts=tokens, labels=pipeline.fit_predict(documents))
    order = slice(None, None, -1 if hasattr(pipeline, "predict") else 1)
    for given in ({"labels": pipeline}, {"topics": pipeline}):
        result = cg.evaluate_topics(texts=documents[order], **given)
        assert result.ranked_words("weight") == expected.ranked_words("weight")
        assert result["c_npmi"] == pytest.approx(expected["c_npmi"])
