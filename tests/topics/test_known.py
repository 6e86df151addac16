"""Topics against true classes and held-out texts."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import CountVectorizer

import clustergauge as cg


@pytest.fixture(scope="module")
def classes(examples):
    return [f"class {line}" for line in (examples / "corpus_labels.txt").read_text().splitlines()]


@pytest.fixture(scope="module")
def fitted(documents):
    vectorizer = CountVectorizer(stop_words="english")
    counts = vectorizer.fit_transform(documents)
    model = NMF(5, init="nndsvd", max_iter=1000).fit(counts)
    return model, vectorizer, model.transform(counts).argmax(axis=1)


def test_main_topics_score_as_in_scikit_learn(fitted, documents, classes):
    model, vectorizer, main = fitted
    result = cg.evaluate_topics(model, documents, vectorizer=vectorizer, truth=classes)
    assert result["adjusted_rand"] == pytest.approx(metrics.adjusted_rand_score(classes, main))
    assert result["nmi_arithmetic"] == pytest.approx(
        metrics.normalized_mutual_info_score(classes, main)
    )
    table = metrics.cluster.contingency_matrix(main, classes)
    assert result["purity"] == pytest.approx(table.max(axis=1).sum() / table.sum())
    assert result.per_topic["class_share"] == pytest.approx(table.max(axis=1) / table.sum(axis=1))
    in_json = [topic["class"] for topic in result.to_dict()["topics"]]
    assert in_json == np.unique(classes)[table.argmax(axis=1)].tolist()
    assert "commonest class" in repr(result)


def test_the_truth_may_be_a_column_and_is_no_rival(fitted, documents, classes, tmp_path, cli):
    file = tmp_path / "texts.csv"
    pl.DataFrame({"body": documents, "desk": classes, "main": fitted[2]}).write_csv(file)
    arguments = "topics", "--corpus", file, "--text", "body", "--labels", "main", "--truth", "desk"
    found = cli(*arguments, "--json").json["measures"]["adjusted_rand"]["value"]
    assert found == pytest.approx(metrics.adjusted_rand_score(classes, fitted[2]))
    assert cli(*arguments, "--html", tmp_path / "page.html").code == 0
    assert "True classes: the column “desk”" in (tmp_path / "page.html").read_text()


def test_documents_without_a_topic_or_a_class(themes):
    shares, truth = [[3, 1], [2, 1], [1, 1], [0, 0], [0, 1]], ["a", "a", "b", "b", None]
    result = cg.evaluate_topics(themes[:2], doc_topic=shares, truth=truth)
    assert result["adjusted_rand"] == 1
    assert result.per_topic["class"][0] == "a"
    assert "one more group: 2 documents" in " ".join(result.notes)
    assert "Left 1 document without a class out" in " ".join(result.notes)
    assert result.to_html()


def test_what_the_truth_needs(themes, documents, classes):
    result = cg.evaluate_topics(themes, documents, truth=classes)
    assert "--doc-topic" in result.measures["adjusted_rand"].reason
    with pytest.raises(cg.InputError, match="truth has 2 classes, but"):
        cg.evaluate_topics(themes, doc_topic=np.eye(6), truth=["a", "b"])
    with pytest.raises(cg.InputError, match="truth is 'desk', which is no file"):
        cg.evaluate_topics(themes, documents, truth="desk")


def test_perplexity_of_a_known_case(tmp_path, cli):
    """One topic predicts its own probabilities: the second and fourth tokens are a and b."""
    (tmp_path / "weights.csv").write_text("topic,apple,bread,cider\n0,0.5,0.25,0.25\n")
    (tmp_path / "new.txt").write_text("cider apple ghost cider bread\n")
    out = cli("topics", tmp_path / "weights.csv", "--held-out", tmp_path / "new.txt", "--json").json
    assert out["measures"]["perplexity"]["value"] == pytest.approx(8**0.5, rel=1e-3)
    assert "leaves out the 20.0% of the tokens" in " ".join(out["notes"])


def test_topics_predict_better_than_frequencies(fitted, documents, themes):
    model, vectorizer, _ = fitted
    table = pl.DataFrame({"body": documents, "other": ["long " * 200] * len(documents)})
    options = {"vectorizer": vectorizer, "measures": "c_npmi"}
    result = cg.evaluate_topics(model, documents, held_out=documents[:50], **options)
    assert result["perplexity"] < 0.8 * result.baseline["perplexity"]
    assert "Held-out perplexity is" in result.to_html()
    columns = cg.evaluate_topics(model, table, held_out=table[:50], text_column="body", **options)
    assert columns["perplexity"] == result["perplexity"]
    lists = cg.evaluate_topics(themes, held_out=documents)
    assert "needs every word's weight" in lists.measures["perplexity"].reason


def test_models_are_compared_against_the_truth(fitted, documents, classes):
    models = {"found": fitted[2], "true": classes}
    comparison = cg.compare_topics(models, documents, truth=classes, held_out=documents[:50])
    assert comparison.ranking("adjusted_rand") == ["true", "found"]
    assert comparison["true"]["adjusted_rand"] == 1
    assert comparison["found"]["perplexity"] < comparison["found"].baseline["perplexity"]


def test_a_dask_frame_gives_both_clusters_and_classes(fitted, documents, classes):
    frames = pytest.importorskip("dask.dataframe")
    frame = frames.from_dict({"body": documents, "desk": classes, "main": fitted[2]}, 3)
    result = cg.evaluate_topics(texts=frame, labels="main", truth="desk", text_column="body")
    assert result["adjusted_rand"] == pytest.approx(metrics.adjusted_rand_score(classes, fitted[2]))


def test_a_column_of_classes_is_read_with_the_texts(themes, tmp_path, monkeypatch):
    """Once only, as a pipe needs, and whatever sheet the topics are on."""
    table = pl.DataFrame({"body": [" ".join(words) for words in themes], "desk": list("abcdef")})
    table.write_csv(tmp_path / "texts.csv")
    pd.DataFrame(themes).to_excel(tmp_path / "topics.xlsx", sheet_name="run", index=False)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(table.write_csv().encode())))
    options = {"doc_topic": np.eye(6), "measures": "topic_diversity", "text_column": "body"}
    for texts, name in ((tmp_path / "texts.csv", "texts.csv"), ("-", "standard input")):
        result = cg.evaluate_topics(
            tmp_path / "topics.xlsx", texts, sheet="run", truth="desk", **options
        )
        assert result.per_topic["class"].tolist() == list("abcdef")
        assert result.settings["corpus"]["name"].endswith(name)


def test_classes_in_a_dask_frame_of_one_column(themes):
    frames = pytest.importorskip("dask.dataframe")
    truth = frames.from_dict({"desk": [5, 4, 3, 2, 1, 0]}, 2)
    result = cg.evaluate_topics(themes, doc_topic=np.eye(6), truth=truth, measures="irbo")
    assert [topic["class"] for topic in result.to_dict()["topics"]] == [5, 4, 3, 2, 1, 0]


def test_texts_that_were_not_given_are_not_named(themes, documents):
    reference = pl.DataFrame({"body": documents})
    result = cg.evaluate_topics(themes, reference=reference, text_column="body", measures="irbo")
    assert "Reference texts: the column “body”" in repr(result)
    assert "Texts:" not in repr(result)


def test_options_that_reach_no_model_are_pointed_out(themes):
    assert "stop words were not used" in str(cg.evaluate_topics(themes, stop_words="de").notes)
    with pytest.raises(cg.InputError, match=r"doc_topic has an entry for 'B'.*'a', 'b'"):
        cg.compare_topics({"a": themes, "b": themes}, doc_topic={"B": np.eye(6)})
