"""From a CLUTO file, raw text or a matrix to `Documents`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from clustergauge.data.documents import weighting as weights
from clustergauge.data.documents.checks import as_stored_rows
from clustergauge.data.documents.source import read_folder, read_lines
from clustergauge.data.documents.text import StopWords, as_texts, count_words
from clustergauge.data.documents.vectors import Documents, weigh
from clustergauge.data.documents.weighting import Source, Weighting
from clustergauge.data.options import check_name
from clustergauge.errors import InputError, Notes
from clustergauge.formats import cluto


def holds_documents(source: Any) -> bool:
    """Whether `source` can only be meant as documents, unlike a matrix of numbers."""
    return isinstance(source, Documents | str | os.PathLike) or as_texts(source) is not None


def as_documents(
    source: Any,
    *,
    row_model: str | None = None,
    column_model: str | None = None,
    similarity: str | None = None,
    stop_words: StopWords = None,
    encoding: str | None = None,
) -> Documents:
    """Check and weight a path, texts or a matrix. Options left None take the source's default."""
    if isinstance(source, Documents):
        return source
    request = _Request(
        row_model and check_name("row model", row_model, weights.ROW_MODELS),
        column_model and check_name("column model", column_model, weights.COLUMN_MODELS),
        similarity
        and check_name("similarity", similarity, weights.SIMILARITIES, weights.CLUTO_SIMILARITIES),
        stop_words,
    )
    if isinstance(source, str | os.PathLike):
        return replace(_from_path(Path(source), request, encoding), path=Path(source))
    if (texts := as_texts(source)) is not None:
        return _from_texts(texts, request, Notes())
    from scipy.sparse import issparse

    notes = Notes()
    weighting = request.weighting("matrix", not issparse(source), notes)
    documents = weigh(as_stored_rows(source, weighting), weighting, notes)
    names = getattr(source, "columns", None)
    return documents if names is None else replace(documents, column_names=list(map(str, names)))


@dataclass(frozen=True)
class _Request:
    row_model: str | None
    column_model: str | None
    similarity: str | None
    stop_words: StopWords

    def weighting(self, origin: Source, dense: bool, notes: Notes) -> Weighting:
        """Fill in the defaults, and say what they are."""
        row_model, column_model = self.row_model or "none", self.column_model
        similarity = self.similarity or "cosine"
        if self.stop_words is not None and origin != "text":
            raise InputError("Stop words apply to raw text, but the input is a matrix.")
        if similarity == "graph":
            if origin == "text":
                raise InputError("Raw text is not a similarity graph. Use cosine or correlation.")
            if row_model != "none" or column_model == "idf":
                raise InputError("A similarity graph takes no row or column model. Leave them out.")
            notes.add("The input was taken as a graph of similarities, its diagonal included.")
            return Weighting(origin, dense, "none", "none", similarity)
        if origin == "cluto" and dense and column_model == "idf":
            notes.warn("The request for idf was ignored, as CLUTO ignores it for a dense file.")
            column_model = "none"
        if column_model is None:
            sparse_cosine = origin == "cluto" and not dense and similarity == "cosine"
            column_model = "idf" if origin == "text" or sparse_cosine else "none"
        weighting = Weighting(origin, dense, row_model, column_model, similarity)
        notes.add(weights.describe(weighting, by_default=self.column_model is None))
        return weighting


def _from_path(path: Path, request: _Request, encoding: str | None) -> Documents:
    notes = Notes()
    if path.is_dir():
        names, texts = read_folder(path, encoding, notes)
        return replace(_from_texts(texts, request, notes), row_names=names)
    if not cluto.is_cluto_file(path):
        return _from_texts(read_lines(path, encoding, notes), request, notes)
    graph = None if request.similarity is None else request.similarity == "graph"
    matrix = cluto.read_matrix(path, notes, graph)
    request = replace(request, similarity="graph") if matrix.graph else request
    documents = weigh(matrix.entries, request.weighting("cluto", matrix.dense, notes), notes)

    def names_beside(suffix: str, count: int, noun: str) -> list[str] | None:
        beside = cluto.file_beside(path, suffix)
        return None if beside is None else cluto.read_names(beside, count, noun, encoding)

    return replace(
        documents,
        row_names=names_beside(".rlabel", documents.n_input, "row"),
        column_names=names_beside(".clabel", documents.n_columns, "column"),
    )


def _from_texts(texts: Sequence[str], request: _Request, notes: Notes) -> Documents:
    counts, words = count_words(texts, request.stop_words, notes)
    documents = weigh(counts, request.weighting("text", False, notes), notes)
    return replace(documents, column_names=words)
