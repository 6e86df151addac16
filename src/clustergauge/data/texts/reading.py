"""From texts in any form to a `Corpus`: lists, streams, columns, files, folders and Dask."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from clustergauge.data.chunks import Spill
from clustergauge.data.dask_inputs import Partitions, kind_of
from clustergauge.data.options import StopWords
from clustergauge.data.specs import path_or_sheet
from clustergauge.data.tables import find_column
from clustergauge.data.texts.corpus import Chunk, Corpus, RemoteCorpus
from clustergauge.data.texts.languages import languages_in, sample_of
from clustergauge.data.texts.segmenting import lacks_spaces
from clustergauge.data.texts.tokens import (
    Tokenizer,
    TokenizerLike,
    Tokens,
    as_lines,
    number_tokens,
)
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.corpora import FileTexts, document_files, stream_lines
from clustergauge.formats.files import display_name, exists
from clustergauge.formats.readers import is_table_file, read_texts
from clustergauge.formats.tables.table import Table
from clustergauge.runtime.arrays import is_absent
from clustergauge.runtime.lazy import Later, resolve, unchanged
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner

CHUNK_TOKENS = 2**19
_CHARACTERS_A_TOKEN = 4
_SPOOL_IN_MEMORY_BYTES = 2**26
_MAX_KNOWN_WORDS = 1_000_000
_CHARACTERS_TO_TELL_SCRIPT = 20_000


@dataclass(frozen=True)
class TextOptions:
    """How texts, and the files of topics, are read. See `evaluate_topics` for the fields."""

    text_column: str | None = None
    tokenizer: TokenizerLike | None = None
    sheet: str | None = None
    encoding: str | None = None
    stop_words: StopWords = None


def prepare_corpus(
    texts: Any,
    options: TextOptions,
    *,
    runner: Runner,
    notes: Notes,
    name: str = "the corpus",
    analyzer: Tokenizer | None = None,
    must_segment: bool = False,
) -> Corpus:
    """Take token lists, strings, a table, a Dask collection, or the path of a file or folder.

    `analyzer` is a model's own tokeniser, which serves unless the options name another.
    `must_segment` is for callers that find words, and not just look for them, in unspaced text.
    """
    if isinstance(texts, Corpus):
        return texts
    tokenizer = analyzer if options.tokenizer is None else Tokenizer.of(options.tokenizer)
    texts, name = opened_if_table(texts, name, options, notes)
    if isinstance(texts, str):
        corpus = _corpus_at(Path(texts), options.encoding, notes)
        return _with_tokenizer(corpus, tokenizer, must_segment, runner, notes)
    if kind := kind_of(texts):
        texts = Partitions(kind, runner.adopt(list(texts.to_delayed())), runner)
    if isinstance(texts, Partitions) and runner.remote:
        corpus = _remote_corpus(texts, name, tokenizer, options.text_column, runner, notes)
    else:
        documents = _documents_in(texts, name, options.text_column, runner, notes)
        corpus = corpus_of(documents, name, tokenizer, notes)
    return _with_tokenizer(corpus, tokenizer, must_segment, runner, notes)


def opened_if_table(texts: Any, name: str, options: TextOptions, notes: Notes) -> tuple[Any, str]:
    """The table in a file of texts, and the file's name. Other texts keep their form and `name`."""
    if not isinstance(texts, str | os.PathLike):
        return texts, name
    spec = os.fspath(texts)
    texts = path_or_sheet(spec, notes, options.sheet)
    if isinstance(texts, str):
        if spec != "-" and not exists(spec):
            raise InputError(
                f"There is no file or folder {spec[:80]!r}. Give {name} as a path or as a "
                "list of documents."
            )
        if not holds_table(spec, options):
            return spec, name
        texts = read_texts(Path(spec), options.encoding, notes)
    return texts, display_name(Path(spec))


def holds_table(path: str, options: TextOptions) -> bool:
    """Whether the documents at `path` are the rows of a table, and not lines or files."""
    return not Path(path).is_dir() and bool(options.text_column or is_table_file(path))


def is_table(value: Any) -> bool:
    """Whether this is a table in memory."""
    is_frame = hasattr(value, "columns") and hasattr(value, "shape") and not kind_of(value)
    return is_frame or isinstance(value, Table)


def is_collection(value: Any) -> bool:
    """Whether going through `value` gives its content, which is told without going through it.

    That holds for sequences, mappings, arrays, and whatever is no more than iterable, as generators
    and streamed corpora are. Any other object that is looked up by key, such as a graph, would give
    only its keys.
    """
    if not isinstance(value, Iterable) or isinstance(value, str | bytes):
        return False
    if hasattr(value, "nnz") or (hasattr(value, "columns") and kind_of(value) != "series"):
        return False  # a sparse matrix or a table
    keyed = hasattr(value, "__getitem__") and hasattr(value, "__contains__")
    return not keyed or any(hasattr(value, mark) for mark in ("index", "items", "dtype"))


def _documents_in(
    texts: Any, name: str, text_column: str | None, runner: Runner, notes: Notes
) -> Iterable[Any]:
    """The documents of anything but a path. Dask's partitions are fetched as they are needed."""
    if isinstance(texts, Partitions):
        fetch = partial(_documents_of_partition, text_column, notes)
        partitions = runner.map(unchanged, texts.parts, "Reading")
        return itertools.chain.from_iterable(map(fetch, partitions))
    if is_table(texts):
        return text_column_of(texts, text_column, notes)
    if isinstance(texts, Mapping):
        return list(texts.values())
    for method in ("to_list", "to_pylist"):
        if hasattr(texts, method):
            return list(getattr(texts, method)())
    if not is_collection(texts):
        raise InputError(
            f"Cannot read {name} from a {type(texts).__name__}. Give the documents as strings or "
            "as lists of words, or the path of a file with a document a line."
        )
    documents: Iterable[Any] = texts
    return documents


def eager_frame(table: Any) -> Any:
    """Any table as a Narwhals frame, which leaves lists and mixed cells as they are."""
    import narwhals as nw

    return nw.from_native(table.frame if isinstance(table, Table) else table, eager_only=True)


def text_column_of(table: Any, name: str | None, notes: Notes) -> list[Any]:
    """The column named, or else the one that holds the most text."""
    frame = eager_frame(table)
    if name is not None:
        return list(frame.get_column(find_column(table, name)).to_list())
    columns = {column.name: list(column.to_list()) for column in frame.iter_columns()}
    sizes = {
        title: sum(len(str(cell)) for cell in cells if isinstance(cell, str | list))
        for title, cells in columns.items()
    }
    if not any(sizes.values()):
        raise InputError("The table has no column of text. Give one with a document in each row.")
    longest = max(sizes, key=sizes.__getitem__)
    if len(columns) > 1:
        notes.add(
            f"Took the documents from the column {longest!r}, which holds the most text. "
            "Name another with --text-column."
        )
    return columns[longest]


def corpus_of(
    documents: Iterable[Any], name: str, tokenizer: Tokenizer | None, notes: Notes
) -> Corpus:
    """Strings or lists of words. Those that may come only once are kept in a temporary file."""
    chunks = _chunks_of(documents, name, tokenizer, notes)
    if isinstance(documents, Sequence) or hasattr(documents, "dtype"):
        return replace(_held(list(chunks), name), tokenizer=tokenizer)
    return replace(_spooled(chunks, name), tokenizer=tokenizer)


def corpus_of_tokens(tokens: Tokens, name: str) -> Corpus:
    return _held([Chunk(None, replace(tokens, ids=tokens.ids.astype("int32")), 1)], name)


def read_corpus(path: Path, encoding: str | None, notes: Notes, as_rows: bool = False) -> Corpus:
    """The files of a folder, or the lines of a file or pipe. For `as_rows` see `stream_lines`."""
    name = display_name(path)
    if path.is_dir():
        files = document_files(path, notes)
        of_files = partial(_chunks_of, FileTexts(files, encoding, notes), name, None, notes)
        names = [file.relative_to(path).as_posix() for file in files]
        return Corpus(name, of_files, len(files), file_names=names)

    def of_lines() -> Iterator[Chunk]:
        blocks = stream_lines(path, encoding, notes, as_rows=as_rows)
        return (Chunk(text, None, size) for text, size in blocks)

    if path.is_file():
        return Corpus(name, of_lines, path.stat().st_size)
    return _spooled(of_lines(), name)


def _corpus_at(path: Path, encoding: str | None, notes: Notes) -> Corpus:
    corpus = read_corpus(path, encoding, notes)
    if corpus.file_names is not None:
        files = counted(len(corpus.file_names), "file")
        notes.add(f"Read the {files} of {corpus.name} as one document each.")
    elif not path.is_file():
        notes.add(
            f"Each line of {corpus.name} is one document. If it is a table, give --text-column."
        )
    return corpus


def _with_tokenizer(
    corpus: Corpus, tokenizer: Tokenizer | None, must_segment: bool, runner: Runner, notes: Notes
) -> Corpus:
    """Lists of words need none. Without a choice, the script decides."""
    first = next(iter(corpus.source()), None)
    if first is None:
        raise InputError(f"There are no documents in {corpus.name}.")
    if first.text is None:
        return replace(corpus, tokenizer=None)
    if tokenizer is None and must_segment:
        languages = languages_in(sample_of(corpus, runner), notes)
        tokenizer = Tokenizer("segmented" if languages.are_segmented else "words")
    elif tokenizer is None and lacks_spaces(first.text[:_CHARACTERS_TO_TELL_SCRIPT]):
        notes.add(
            f"The text of {corpus.name} has no spaces between words, so each character is a token "
            "and words are matched as phrases. Windows are then counted in characters."
        )
        tokenizer = Tokenizer("characters")
    return replace(corpus, tokenizer=tokenizer or Tokenizer())


def _chunks_of(
    documents: Iterable[Any], name: str, tokenizer: Tokenizer | None, notes: Notes
) -> Iterator[Chunk]:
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
        full = size >= CHUNK_TOKENS * (_CHARACTERS_A_TOKEN if are_strings else 1)
        if full and are_strings is not None:
            yield _chunk(batch, are_strings, tokenizer)
            batch, size = [], 0
    if batch:
        yield _chunk(batch, bool(are_strings), tokenizer)


def _as_document(document: Any, number: int, name: str, notes: Notes) -> str | list[Any]:
    if isinstance(document, str):
        return str(document)
    if type(document) is tuple or (
        is_collection(document) and not isinstance(document, Mapping | set)
    ):
        return document.tolist() if hasattr(document, "tolist") else list(document)
    if is_absent(document):
        notes.add(f"Missing values in {name} were read as empty documents.")
        return ""
    raise InputError(
        f"Document {number} of {name} is {document!r:.60}. Give a string or a list of words."
    )


def _chunk(batch: list[Any], are_strings: bool, tokenizer: Tokenizer | None) -> Chunk:
    """A tokeniser written in Python runs here, and so only once."""
    if not are_strings:
        return Chunk(None, number_tokens(batch), len(batch))
    documents = [document or "" for document in batch]
    numbered = tokenizer.split(documents) if tokenizer and tokenizer.is_function else None
    return Chunk(as_lines(documents), numbered, len(batch))


def _words_in(chunks: Iterable[Chunk]) -> frozenset[str]:
    return frozenset().union(*(chunk.numbered.vocabulary for chunk in chunks if chunk.numbered))


def _held(chunks: list[Chunk], name: str) -> Corpus:
    work = sum(chunk.work for chunk in chunks)
    return Corpus(name, chunks.copy, work, known_words=_words_in(chunks) or None)


class _KnownWords(set[str]):
    """The vocabulary of a corpus that is not in memory, as long as that fits there itself."""

    def learn(self, words: Iterable[str]) -> None:
        if len(self) <= _MAX_KNOWN_WORDS:
            self.update(words)

    def if_complete(self) -> frozenset[str] | None:
        return frozenset(self) if 0 < len(self) <= _MAX_KNOWN_WORDS else None


def _spooled(chunks: Iterable[Chunk], name: str) -> Corpus:
    """Keeps what a generator or a pipe gave, on disk once it is large, to be read again."""
    spill, kept, work, words = Spill(_SPOOL_IN_MEMORY_BYTES), [], 0, _KnownWords()
    with Progress(f"Reading {name}", None) as progress:
        for chunk in chunks:
            kept.append(spill.put(chunk))
            progress.advance(chunk.work)
            work += chunk.work
            words.learn(chunk.numbered.vocabulary if chunk.numbered else ())
    return Corpus(name, partial(map, resolve, kept), work, known_words=words.if_complete())


def _remote_corpus(
    texts: Partitions,
    name: str,
    tokenizer: Tokenizer | None,
    text_column: str | None,
    runner: Runner,
    notes: Notes,
) -> Corpus:
    """The workers cut their partitions into chunks, and send only a summary of them."""
    task = partial(_chunked_partition, f"a partition of {name}", tokenizer, text_column)
    kept = runner.keep(task, texts.parts, "Reading")
    summaries = runner.map(_summary, kept, "Reading")
    parts, first, words = [], 0, _KnownWords()
    for held, (sizes, vocabulary, remarks) in zip(kept, summaries, strict=True):
        words.learn(vocabulary)
        notes.add(*remarks)
        for place, size in enumerate(sizes):
            parts.append((Later(_chunk_at, held, place), range(first, first + size)))
            first += size

    def one_by_one() -> Iterator[Chunk]:
        return (chunk for part, _ in parts for chunk in runner.map(unchanged, [part], "Reading"))

    known = words.if_complete()
    return RemoteCorpus(name, one_by_one, first, known_words=known, parts=parts, runner=runner)


def _documents_of_partition(text_column: str | None, notes: Notes, partition: Any) -> list[Any]:
    if not is_table(partition):
        return list(partition)
    return text_column_of(partition, text_column, notes) if len(partition) else []


def _chunked_partition(
    name: str, tokenizer: Tokenizer | None, text_column: str | None, partition: Any
) -> tuple[list[Chunk], Notes]:
    notes = Notes()
    documents = _documents_of_partition(text_column, notes, partition)
    return list(_chunks_of(documents, name, tokenizer, notes)), notes


def _summary(held: tuple[list[Chunk], Notes]) -> tuple[list[int], frozenset[str], Notes]:
    chunks, notes = held
    return [chunk.n_documents for chunk in chunks], _words_in(chunks), notes


def _chunk_at(held: tuple[list[Chunk], Notes], place: int) -> Chunk:
    return held[0][place]
