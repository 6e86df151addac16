"""From texts in any form to a `Corpus`."""

import itertools
import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from clustergauge.data.options import check_name
from clustergauge.data.texts import tokens as splitting
from clustergauge.data.texts.columns import is_table, text_column_of
from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.data.texts.tokens import Splitter, Tokens
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats import corpora
from clustergauge.formats.files import exists
from clustergauge.formats.tables.texts import is_table_file, read_texts
from clustergauge.formats.text import display_name, read_text
from clustergauge.runtime.arrays import is_absent
from clustergauge.runtime.progress import Progress

CHUNK_TOKENS = 2**19
_SPOOL_IN_MEMORY_BYTES = 2**26
MAX_KNOWN_WORDS = 1_000_000


def as_corpus(
    texts: Any,
    *,
    name: str = "the corpus",
    tokenizer: Splitter | None = None,
    text_column: str | None = None,
    encoding: str | None = None,
    notes: Notes,
) -> Corpus:
    """Take token lists, strings, a table with a text column, or the path of a file or folder."""
    if isinstance(texts, Corpus):
        return texts
    if isinstance(texts, Tokens):
        numbered = Tokens(texts.vocabulary, texts.ids.astype("int32"), texts.starts)
        return _held(name, [Chunk(None, numbered, 1)], None)
    if isinstance(texts, str | os.PathLike):
        path = Path(texts)
        if not (os.fspath(texts) == "-" or exists(path)):
            raise InputError(
                f"There is no file or folder {str(texts)[:80]!r}. Give {name} as a path or as a "
                "list of documents."
            )
        if path.is_dir() or not (text_column or is_table_file(path)):
            return with_splitter(_stored(path, encoding, notes), tokenizer, notes)
        name, texts = display_name(path), read_texts(path, encoding, notes)
    if is_table(texts):
        texts = text_column_of(texts, text_column, notes)
    return _of_documents(texts, name, tokenizer, notes)


def _stored(path: Path, encoding: str | None, notes: Notes) -> Corpus:
    name = display_name(path)
    if path.is_dir():
        files = corpora.document_files(path, notes)
        notes.add(f"Read the {counted(len(files), 'file')} of {name} as one document each.")

        def of_files() -> Iterator[Chunk]:
            documents = (read_text(file, encoding=encoding) for file in files)
            return chunks_of(documents, name, None, notes)

        return Corpus(name, of_files, len(files), "words")

    def of_lines() -> Iterator[Chunk]:
        return (Chunk(text, None, n) for text, n in corpora.stream_lines(path, encoding, notes))

    if path.is_file():
        return Corpus(name, of_lines, path.stat().st_size, "words")
    notes.add(f"Each line of {name} is one document. If it is a table, give --text-column.")
    return _Spool(of_lines(), name).corpus


def _of_documents(texts: Any, name: str, tokenizer: Splitter | None, notes: Notes) -> Corpus:
    if hasattr(texts, "to_list"):
        texts = texts.to_list()
    elif hasattr(texts, "to_pylist"):
        texts = texts.to_pylist()
    elif isinstance(texts, Mapping):
        texts = list(texts.values())
    if not isinstance(texts, Iterable) or isinstance(texts, bytes) or hasattr(texts, "nnz"):
        raise InputError(
            f"Cannot read {name} from a {type(texts).__name__}. Give the documents as strings or "
            "as lists of words, or the path of a file with a document a line."
        )
    chunks = chunks_of(texts, name, tokenizer, notes)
    if isinstance(texts, Sequence) or hasattr(texts, "dtype"):
        corpus = _held(name, list(chunks), "words")
    else:
        corpus = _Spool(chunks, name).corpus
    return with_splitter(corpus, tokenizer, notes)


def _held(name: str, chunks: list[Chunk], splitter: Splitter | None) -> Corpus:
    vocabularies = [chunk.numbered.vocabulary for chunk in chunks if chunk.numbered]
    known = frozenset(itertools.chain.from_iterable(vocabularies)) if vocabularies else None
    return Corpus(name, chunks.copy, sum(chunk.work for chunk in chunks), splitter, known)


def with_splitter(corpus: Corpus, tokenizer: Splitter | None, notes: Notes) -> Corpus:
    if not (tokenizer is None or callable(tokenizer)):
        tokenizer = check_name("tokenizer", tokenizer, splitting.SPLITTING_RULES)
    opening = next(iter(corpus.source()), None)
    if opening is None:
        raise InputError(f"There are no documents in {corpus.name}.")
    if opening.text is None:
        return replace(corpus, splitter=None)
    if tokenizer is None and splitting.lacks_spaces(opening.text[:20_000]):
        notes.add(
            f"The text of {corpus.name} has no spaces between words, so each character is a token "
            "and words are matched as phrases. Windows are then counted in characters."
        )
        tokenizer = "characters"
    return replace(corpus, splitter=tokenizer or "words")


def chunks_of(
    documents: Iterable[Any], name: str, tokenizer: Splitter | None, notes: Notes
) -> Iterator[Chunk]:
    """Gather documents into chunks. A tokenizer written in Python runs here, and so only once."""
    batch: list[Any] = []
    size, are_strings = 0, None
    for number, document in enumerate(documents):
        if type(document) not in (list, str):
            document = _as_document(document, number, name, notes)
        if document:
            if are_strings is None:
                are_strings = isinstance(document, str)
            elif are_strings != isinstance(document, str):
                raise InputError(
                    f"Document {number} of {name} is not of the same kind as those before it. "
                    "Give all as strings, or all as lists of words."
                )
        batch.append(document)
        size += len(document) + 1
        if are_strings is not None and size >= CHUNK_TOKENS * (4 if are_strings else 1):
            yield _chunk(batch, are_strings, tokenizer)
            batch, size = [], 0
    if batch:
        yield _chunk(batch, bool(are_strings), tokenizer)


def _as_document(document: Any, number: int, name: str, notes: Notes) -> str | list[Any]:
    if isinstance(document, str):
        return str(document)
    if isinstance(document, Iterable) and not isinstance(document, bytes | Mapping | set):
        return document.tolist() if hasattr(document, "tolist") else list(document)
    if is_absent(document):
        notes.add(f"Missing values in {name} were read as empty documents.")
        return ""
    raise InputError(
        f"Document {number} of {name} is {document!r:.60}. Give a string or a list of words."
    )


def _chunk(batch: list[Any], are_strings: bool, tokenizer: Splitter | None) -> Chunk:
    if not are_strings:
        return Chunk(None, splitting.number_tokens(batch), len(batch))
    documents = [document or "" for document in batch]
    text = "\n".join([document.replace("\n", " ") for document in documents]) + "\n"
    numbered = splitting.split_documents(documents, tokenizer) if callable(tokenizer) else None
    return Chunk(text, numbered, len(batch))


class _Spool:
    """Keeps what a generator or a pipe gave, on disk once it is large, to be read again."""

    def __init__(self, chunks: Iterable[Chunk], name: str) -> None:
        self._file = tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._name, self._offsets, self._work = name, [], 0
        self._words: set[str] = set()
        with Progress(f"Reading {name}", None) as progress:
            for chunk in chunks:
                self._offsets.append(self._file.tell())
                pickle.dump(chunk, self._file)
                progress.advance(chunk.work)
                self._work += chunk.work
                if chunk.numbered and len(self._words) <= MAX_KNOWN_WORDS:
                    self._words.update(chunk.numbered.vocabulary)

    @property
    def corpus(self) -> Corpus:
        known = frozenset(self._words) if 0 < len(self._words) <= MAX_KNOWN_WORDS else None
        return Corpus(self._name, self, self._work, "words", known)

    def __call__(self) -> Iterator[Chunk]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)
