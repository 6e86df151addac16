"""Every form of topics gives a matrix, and says what it lacks."""

import io
import json
import pickle
import re
import warnings

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import clustergauge as cg

LISTS = [["oil", "price", "rise"], ["mobile", "phone", "price"]]
TEXTS = ["the oil price may rise", "a mobile phone at a price", "nothing of the kind"] * 20


def noted(result, words):
    return any(words in note for note in result.notes)


def test_saliency_and_matrix_of_a_case_worked_on_paper():
    result = cg.termite(
        [[1, 1, 0], [0, 1, 3]], vocabulary=["a", "b", "c"], doc_topic=[[1, 0], [0, 1], [0, 1]]
    )
    assert result.terms == ["a", "b", "c"]
    np.testing.assert_allclose(result.matrix, [[1 / 6, 0], [1 / 6, 1 / 6], [0, 1 / 2]])
    expected = {"c": np.log(1.5) / 2, "a": np.log(3) / 6, "b": np.log(1.5 * 0.75) / 6}
    assert result.saliency == pytest.approx(expected)
    assert result.insertion_order == list(result.saliency) == ["c", "a", "b"]
    assert noted(result, "Without texts")


def test_bare_lists_are_weighted_by_rank():
    result = cg.termite(LISTS, TEXTS)
    assert {"oil price", "mobile phone"} <= result.phrases.keys()
    rows = [result.terms.index(word) for word in LISTS[0]]
    np.testing.assert_allclose(result.matrix[rows, 0], np.array([6, 3, 2]) / 22)
    assert result.per_term["frequency"][rows].tolist() == [20, 40, 20]
    assert all(noted(result, words) for words in ("1 / its rank", "only 5 terms", "count as equal"))


@pytest.mark.parametrize(("weight", "note"), [(1.0, "Only the top words"), (-1.0, "its rank")])
def test_listed_weights_are_used_unless_negative(weight, note):
    result = cg.termite({"fuel": [("oil", 3.0), ("price", weight)], "calls": [("phone", 1.0)]})
    assert noted(result, note)
    assert result.topics == ["fuel", "calls"]
    assert result.matrix[0, 0] / result.matrix[1, 0] == pytest.approx(3 if weight > 0 else 2)


def test_a_fitted_model_and_a_clustering_find_the_planted_subjects(examples):
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfVectorizer

    table = pl.read_csv(examples / "articles.csv")
    vectorizer = TfidfVectorizer()
    model = NMF(4, init="nndsvd").fit(vectorizer.fit_transform(table["body"]))
    fitted = cg.termite(model, table["body"], vectorizer=vectorizer, n_terms=40)
    clustered = cg.termite(texts=table, text_column="body", labels="topic", n_terms=40)
    for result in (fitted, clustered):
        # Filler words such as "the" belong to no subject, so their main topic is chance.
        topical = result.matrix.max(axis=1) > result.matrix.sum(axis=1) / 2
        homes = result.per_term["topic"][topical]
        assert len(set(homes)) == 4
        assert len(homes) >= 30
        assert np.mean(homes[1:] == homes[:-1]) > 0.8
    assert sorted(clustered.topics) == sorted(set(table["topic"]))


def test_documents_lengths_weigh_the_topics():
    texts, doc_topic = ["oil price rise", "phone"], [[1, 0], [0, 1]]
    result = cg.termite(LISTS, texts, doc_topic=doc_topic)
    np.testing.assert_allclose(result.matrix.sum(axis=0), [0.75, 0.25])


def test_with_one_topic_the_commonest_terms_are_chosen():
    result = cg.termite([[1, 5, 0, 3]], vocabulary=list("abcd"), n_terms=2)
    assert result.terms == ["b", "d"]


def test_texts_that_lack_the_terms_raise_a_warning():
    with pytest.warns(cg.ClusterGaugeWarning, match="lacks 5"):
        result = cg.termite(LISTS, ["something else entirely"])
    assert result.per_term["topic"].tolist() == [0, 0, 0, 1, 1]


def test_text_without_spaces_reads_downward():
    texts = ["今天石油价格上涨了", "他买了移动电话", "没有别的事情发生"] * 20
    result = cg.termite([["价格", "石油"], ["电话", "移动"]], texts)
    assert result.phrases == {"石油 价格": 20, "移动 电话": 20}


@pytest.mark.parametrize("n_terms", [0, 2.5, "ten", 1001])
def test_a_bad_number_of_terms_is_refused(n_terms):
    with pytest.raises(cg.InputError, match="n_terms"):
        cg.termite(LISTS, TEXTS, n_terms=n_terms)


def test_topics_without_any_weight_are_refused():
    with pytest.raises(cg.InputError, match="Check doc_topic"):
        cg.termite([[1, 2], [0, 0]], vocabulary=["a", "b"], doc_topic=[[0, 1]])


def test_the_result_prints_and_converts():
    result = pickle.loads(pickle.dumps(cg.termite(LISTS, iter(TEXTS))))
    assert "“mobile phone”" in repr(result)
    assert "clustergauge-termite" in result._repr_html_()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["terms"] == result.terms
    assert result.to_pandas()["term"].tolist() == result.terms
    assert result.to_polars("matrix").columns == ["term", "topic 0", "topic 1"]


def test_the_still_chart_has_areas_by_weight_and_words_as_they_stand():
    result = cg.termite([["$x^$", "</script>", "нефть"], ["$\\frac$", "[bold]"]])
    ax = result.plot(Figure().subplots())
    with warnings.catch_warnings(action="error"):
        ax.figure.savefig(io.BytesIO())
    assert [label.get_text() for label in ax.get_yticklabels()] == result.terms
    circles = ax.collections[-1]
    columns, rows = circles.get_offsets().astype(int).T
    areas = circles.get_widths() ** 2
    np.testing.assert_allclose(areas / areas.sum(), result.matrix[rows, columns])


def test_a_report_gets_a_block_whatever_is_lacking(tmp_path):
    path = tmp_path / "texts.txt"
    path.write_text("\n".join(TEXTS))
    evaluation = cg.evaluate_topics(LISTS, path)
    matrix = '<div class="clustergauge-termite"'
    assert "the oil price may rise" in evaluation.to_html().split(matrix)[1]
    for lacking in (cg.evaluate_topics(LISTS), pickle.loads(pickle.dumps(evaluation))):
        page = lacking.to_html()
        assert matrix in page
        assert "Without texts, the most salient terms are grouped" in page
    path.unlink()
    page = evaluation.to_html()
    assert matrix not in page
    assert re.search(r"terms by topic is left out[^<]*texts\.txt", page)
