"""From raw text, a CLUTO file or a matrix to `Documents`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from clustergauge.data.documents.vectors import Documents, as_stored_rows, weigh
from clustergauge.data.documents.weighting import WeightingOptions
from clustergauge.data.options import StopWords
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.counts import count_words_by_document
from clustergauge.data.texts.languages import Languages, languages_in, sample_of
from clustergauge.data.texts.reading import corpus_of, is_collection, read_corpus
from clustergauge.data.texts.stop_words import stop_words_of
from clustergauge.data.texts.tokens import Tokenizer
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats import cluto
from clustergauge.formats.corpora import is_prose
from clustergauge.formats.readers import is_data_file
from clustergauge.runtime.arrays import is_absent
from clustergauge.runtime.threads import Runner

WordRule: TypeAlias = Literal["alphanumeric", "words", "segmented"]


def is_documents_path(path: Path, encoding: str | None = None) -> bool:
    """Whether this is a folder, a CLUTO file or lines of prose, and not a table."""
    if path.is_dir() or cluto.is_cluto_file(path):
        return True
    return not is_data_file(path) and is_prose(path, encoding)


def holds_documents(source: Any) -> bool:
    """Whether `source` can only be meant as documents, unlike a matrix of numbers."""
    return isinstance(source, Documents | str | os.PathLike) or _holds_strings(source)


def as_documents(
    source: Any,
    *,
    row_model: str | None = None,
    column_model: str | None = None,
    similarity: str | None = None,
    stop_words: StopWords = None,
    encoding: str | None = None,
) -> Documents:
    """Check and weight a path, strings or a matrix. Options left None take the source's default."""
    if isinstance(source, Documents):
        return source
    options, notes = WeightingOptions.of(row_model, column_model, similarity), Notes()
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    corpus = texts_of(source, encoding, notes)
    if corpus is not None:
        return replace(_of_corpus(corpus, options, stop_words, encoding, notes), path=path)
    if stop_words is not None:
        raise InputError("Stop words apply to raw text, but the input is a matrix.")
    if path:
        return _of_cluto_file(path, options, encoding, notes)
    return _of_matrix(source, options, notes)


def texts_of(source: Any, encoding: str | None, notes: Notes) -> Corpus | None:
    """A document for each row, if `source` is strings, or a file or folder of them."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path and (path.is_dir() or not cluto.is_cluto_file(path)):
        return _corpus_at(path, encoding, notes)
    if _holds_strings(source):
        return corpus_of([_as_text(cell) for cell in source], "the texts", None, notes)
    return None


def word_splitter(rule: WordRule, stop_words: frozenset[str]) -> Tokenizer:
    return Tokenizer(rule, min_length=2, stop_words=stop_words)


def _word_rule(languages: Languages) -> WordRule:
    """scikit-learn's rule would break a word at each of its marks."""
    if languages.are_segmented:
        return "segmented"
    return "words" if languages.foreign or languages.has_marks else "alphanumeric"


def _holds_strings(source: Any) -> bool:
    """Whether this is one column with a string in it."""
    one_column = isinstance(source, list | tuple) or len(getattr(source, "shape", ())) == 1
    numeric = getattr(getattr(source, "dtype", None), "kind", "O") not in "OUT"
    if numeric or not (one_column and is_collection(source)):
        return False
    return any(isinstance(cell, str) for cell in source)


def _corpus_at(path: Path, encoding: str | None, notes: Notes) -> Corpus:
    corpus = read_corpus(path, encoding, notes, as_rows=True)
    if corpus.file_names is None:
        notes.add(f"Each line of {path.name} is one document.")
    elif n_files := len(corpus.file_names):
        notes.add(f"Read {counted(n_files, 'file')} as documents, in the order of their names.")
    else:
        raise InputError(f"The folder {path} holds no files. Each document needs its own file.")
    return corpus


def _as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | np.ndarray):
        raise InputError("X mixes strings and lists. Give each document as one string.")
    return "" if is_absent(cell) else str(cell)


def _of_corpus(
    corpus: Corpus,
    options: WeightingOptions,
    stop_words: StopWords,
    encoding: str | None,
    notes: Notes,
) -> Documents:
    """By default, the vectors of English are those of scikit-learn's `TfidfVectorizer`."""
    languages = languages_in(sample_of(corpus, Runner()), notes)
    left_out, description = stop_words_of(stop_words, encoding, notes, languages)
    corpus = replace(corpus, tokenizer=word_splitter(_word_rule(languages), left_out))
    counts, words = count_words_by_document(corpus, Runner())
    if not words:
        raise InputError(
            "The texts hold no words of two or more letters or digits, stop words aside. "
            "Check that the right column or file was given."
        )
    length = "" if languages.are_segmented else " of two or more characters"
    notes.add(
        f"Found {counted(len(words), 'distinct word')}{length}, in lower case"
        + (f", leaving out {description}." if description else ".")
    )
    documents = weigh(counts, options.weighting("text", False, notes), notes)
    return replace(documents, column_names=words, row_names=corpus.file_names, corpus=corpus)


def _of_cluto_file(
    path: Path, options: WeightingOptions, encoding: str | None, notes: Notes
) -> Documents:
    graph = None if options.similarity is None else options.similarity == "graph"
    matrix = cluto.read_matrix(path, notes, graph, encoding=encoding)
    options = replace(options, similarity="graph") if matrix.graph else options
    documents = weigh(matrix.entries, options.weighting("cluto", matrix.dense, notes), notes)

    def names_beside(suffix: str, count: int, noun: str) -> list[str] | None:
        if (beside := cluto.file_beside(path, suffix)) is None:
            return None
        return cluto.read_names(beside, count, noun, encoding=encoding, notes=notes)

    return replace(
        documents,
        row_names=names_beside(".rlabel", documents.n_input, "row"),
        column_names=names_beside(".clabel", documents.n_columns, "column"),
        path=path,
    )


def _of_matrix(matrix: Any, options: WeightingOptions, notes: Notes) -> Documents:
    from scipy.sparse import issparse

    weighting = options.weighting("matrix", not issparse(matrix), notes)
    documents = weigh(as_stored_rows(matrix, weighting), weighting, notes)
    names = getattr(matrix, "columns", None)
    return documents if names is None else replace(documents, column_names=list(map(str, names)))
