import collections
import gzip
import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import clustergauge as cg

pytestmark = pytest.mark.usefixtures("small_chunks")


@pytest.fixture(scope="module")
def texts(documents):
    return [*documents[:30], "", "Crème brûlée in the café's oven.", *documents[30:60]]


@pytest.fixture(scope="module")
def score(themes):
    def of(texts, **options):
        topics = [["oven", "flour", "crème", "café"], themes[1][:5]]
        result = cg.evaluate_topics(topics, texts, measures=["c_npmi", "u_mass"], **options)
        return result["c_npmi"], result["u_mass"], result.baseline

    return of


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode(),
        lambda text: text.removesuffix("\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_of_lines(encode, texts, score, tmp_path):
    (tmp_path / "corpus").write_bytes(encode("\n".join(texts) + "\n"))
    assert score(tmp_path / "corpus") == score(texts)


def test_a_named_encoding(texts, score, tmp_path):
    (tmp_path / "corpus").write_bytes("\n".join(texts).encode("cp1252"))
    assert score(tmp_path / "corpus", encoding="cp1252") == score(texts)
    with pytest.raises(cg.InputError, match="no encoding"):
        score(tmp_path / "corpus", encoding="klingon")


def test_a_folder(texts, score, tmp_path):
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_bytes(text.replace(". ", ".\n").encode("utf-8-sig"))
    (tmp_path / ".hidden.txt").write_text("oven flour")
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\0")
    assert score(tmp_path) == score(texts)


def test_tables(texts, score, tmp_path):
    frame = pd.DataFrame({"id": range(len(texts)), "author": "someone", "Body": texts})
    frame.to_csv(tmp_path / "posts.csv", index=False)
    expected = score(texts)
    for table in (frame, pl.from_pandas(frame), tmp_path / "posts.csv"):
        assert score(table) == score(table, text_column="body") == expected
    assert score(frame["Body"]) == score(np.array(texts)) == expected


def test_what_can_be_read_only_once(texts, score, monkeypatch):
    assert score(iter(texts)) == score(texts)
    assert score(text.lower().replace("'", " ").split() for text in texts) == score(
        texts, tokenizer=lambda text: text.lower().replace("'", " ").split()
    )
    piped = io.BufferedReader(io.BytesIO("\n".join(texts).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert score("-") == score(texts)


class Streamed:
    """A corpus as gensim's tutorials write one."""

    def __init__(self, texts):
        self.texts = texts

    def __iter__(self):
        yield from self.texts


class LazyList(Streamed):
    """Like NLTK's corpus views, which act as sequences without being registered as such."""

    __getitem__ = __contains__ = index = None


class Graph:
    """Like networkx's, it would give its nodes."""

    def __iter__(self):
        raise AssertionError("An unknown object was iterated.")

    __getitem__ = __contains__ = __len__ = __iter__


class Annotated:
    """Like AnnData, each of whose items is another such object."""

    shape = (3, 3)
    __getitem__ = __len__ = Graph.__iter__


@pytest.mark.parametrize("container", [Streamed, LazyList, collections.deque, pd.Index])
def test_other_collections_of_documents(container, texts, score):
    assert score(container(texts)) == score(texts)


@pytest.mark.parametrize("unknown", [Graph(), Annotated()], ids=["graph", "annotated"])
@pytest.mark.parametrize(
    "arguments",
    [
        lambda x: {"texts": x},
        lambda x: {"texts": [x]},
        lambda x: {"reference": x},
        lambda x: {"topics": x},
        lambda x: {"topics": [x]},
        lambda x: {"topic_word": x},
        lambda x: {"doc_topic": x},
        lambda x: {"topics": np.eye(3), "vocabulary": x},
        lambda x: {"topics": None, "labels": x},
    ],
)
def test_an_unknown_object_is_refused_without_iterating_it(unknown, arguments):
    with pytest.raises(cg.InputError):
        cg.evaluate_topics(**{"topics": [["a", "b"]], "texts": ["a b"] * 3} | arguments(unknown))


def test_labels_stay_with_their_texts_after_a_shuffle_in_dask(documents, examples):
    dd = pytest.importorskip("dask.dataframe")
    themes = (examples / "corpus_labels.txt").read_text().split()
    frame = pd.DataFrame({"theme": themes, "text": documents, "key": np.arange(len(themes)) % 97})
    expected = cg.evaluate_topics(texts=frame, labels="theme").ranked_words("weight")
    shuffled = dd.from_pandas(frame, 12).shuffle("key")
    for texts, labels in [(shuffled, "theme"), (shuffled["text"], shuffled["theme"])]:
        result = cg.evaluate_topics(texts=texts, labels=labels, n_jobs=4)
        assert result.ranked_words("weight") == expected
    as_topics = cg.evaluate_topics(shuffled["theme"], shuffled["text"])
    assert as_topics.ranked_words("weight") == expected


def test_a_folder_in_another_encoding_says_so_briefly(score, tmp_path):
    texts = ["Crème brûlée in the café's oven, près de la fenêtre.", "Flour, café, oven."] * 10
    for number, text in enumerate(texts):
        (tmp_path / f"{number:02}.txt").write_bytes(text.encode("cp1252"))
    notes = cg.evaluate_topics([["crème", "café"]], tmp_path).notes
    assert sum("cp1252" in note for note in notes) == 3
    assert any("Further files" in note for note in notes)


def test_an_endless_line_is_cut_with_a_note(documents, themes, tmp_path):
    (tmp_path / "corpus").write_text(" ".join(documents))
    result = cg.evaluate_topics(themes, tmp_path / "corpus")
    whole = cg.evaluate_topics(themes, [" ".join(documents)])
    assert result.settings["corpus"]["tokens"] == whole.settings["corpus"]["tokens"]
    assert result["c_npmi"] == pytest.approx(whole["c_npmi"], abs=0.01)
    assert any("several documents" in note for note in result.notes)


def test_a_damaged_gzip_file(texts, score, tmp_path):
    (tmp_path / "corpus.gz").write_bytes(gzip.compress("\n".join(texts).encode())[:-40])
    with pytest.raises(cg.InputError, match="damaged"):
        score(tmp_path / "corpus.gz")


def test_the_reference_is_read_once_and_the_corpus_twice(examples, themes, monkeypatch):
    from clustergauge.data.texts.corpus import Corpus

    passes, original = [], Corpus.map
    monkeypatch.setattr(
        Corpus, "map", lambda self, *a: passes.append(self.name) or original(self, *a)
    )
    corpus, reference = str(examples / "corpus.txt"), str(examples / "reference.txt")
    cg.compare_topics([themes, themes[:3]], corpus, reference=reference, measures="all")
    assert passes == [corpus, corpus, reference]
    cg.evaluate_topics(themes, corpus, baseline=False)
    assert passes[3:] == [corpus]
