"""Vectors of words: from a pretrained model, a file, or the user's own."""

import functools
import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.data.embeddings.files import ModelFiles, ModelUnavailable, library
from clustergauge.data.embeddings.sentences import (
    DEFAULT_MODEL,
    NETWORKS,
    Vectors,
    sentence_encoder,
    unit_rows,
)
from clustergauge.data.embeddings.spelling import is_full_word
from clustergauge.data.embeddings.tokenizer import SubwordTokenizer
from clustergauge.errors import InputError
from clustergauge.formats.files import display_name, exists
from clustergauge.formats.word_vectors import vector_lines
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner

WORDLLAMA, MINILM = "wordllama", "minilm"
N_COMMON = 3000

_TABLES = ("model.safetensors", "0_StaticEmbedding/model.safetensors")
_TABLE_NAMES = ("word_embeddings.weight", "embed_tokens.weight", "embedding.weight", "embeddings")
_TOKENS_A_PHRASE = 32


class WordModel(ABC):
    name: str

    @abstractmethod
    def vectors(self, words: Sequence[str], runner: Runner) -> Vectors:
        """A row of unit length for each word, or of zeros if the model does not know it."""

    @abstractmethod
    def vocabulary(self) -> Iterable[str]:
        """From the commonest word down, as far as the model tells."""

    @lazy
    def common_words(self) -> list[str]:
        """What "unrelated" is measured on. A small vocabulary serves whole."""
        full = list(itertools.islice(filter(is_full_word, self.vocabulary()), N_COMMON))
        return full if len(full) == N_COMMON else [*itertools.islice(self.vocabulary(), N_COMMON)]

    _common_vectors: Vectors | None = None

    def common_vectors(self, runner: Runner) -> Vectors:
        if self._common_vectors is None:
            vectors = self.vectors(self.common_words, runner)
            self._common_vectors = vectors[vectors.any(axis=1)]
        return self._common_vectors


class TokenTable(WordModel):
    """A word is the mean of its tokens' rows: of a static model, or a transformer's first layer."""

    def __init__(self, name: str, files: ModelFiles, table: Path, tokenizer_file: str) -> None:
        self.name = name
        self._tokenizer = SubwordTokenizer(
            files, _TOKENS_A_PHRASE, marked=False, file=tokenizer_file
        )
        safetensors = library("safetensors")
        try:
            with safetensors.safe_open(table, "np") as tensors:
                keys = tensors.keys()
                key = next((key for key in keys if key.endswith(_TABLE_NAMES)), None)
                self._table: Any = np.empty(0) if key is None else tensors.get_tensor(key)
        except Exception as error:  # the library's errors derive from Exception itself
            raise files.unreadable(table, error) from error
        if self._table.ndim != 2 or len(self._table) < len(self._tokenizer.vocabulary()):
            raise InputError(
                f"The model {name!r} has no table with a vector for each token. Name a static or "
                f"sentence model, such as {WORDLLAMA!r} or {MINILM!r}."
            )

    def vectors(self, words: Sequence[str], runner: Runner) -> Vectors:
        sums = np.zeros((len(words), self._table.shape[1]), np.float32)
        for row, ids in zip(sums, self._tokenizer.ids(_as_text(words)), strict=True):
            known = [n for n in ids if n != self._tokenizer.unknown and n < len(self._table)]
            row += self._table[known].sum(axis=0, dtype=np.float32)
        return unit_rows(sums)

    def vocabulary(self) -> Iterable[str]:
        return self._tokenizer.words()


class SentenceWords(WordModel):
    """Each word is encoded as a text of its own."""

    def __init__(self, name: str) -> None:
        self.name, self._encoder = name, sentence_encoder(name)

    def vectors(self, words: Sequence[str], runner: Runner) -> Vectors:
        tokenizer, texts = self._encoder.tokenizer, _as_text(words)
        is_known = np.array([tokenizer.unknown not in ids for ids in tokenizer.ids(texts)], bool)
        return np.where(is_known[:, None], self._encoder.encode(texts, runner), np.float32(0))

    def vocabulary(self) -> Iterable[str]:
        return self._encoder.tokenizer.words()


class GivenVectors(WordModel):
    """A word is looked up as it is, then in lower case, and a phrase then by its parts."""

    def __init__(self, name: str, keys: Iterable[Any], table: Any) -> None:
        self.name, self._table = name, table
        self._keys = dict.fromkeys(key for key in keys if isinstance(key, str))
        if len(self._keys) < 3:
            raise InputError(f"{name} holds fewer than three words. Give a vector for each word.")
        self._first = next(iter(self._keys))

    def vectors(self, words: Sequence[str], runner: Runner) -> Vectors:
        found = [[form for form in _forms(word) if self._has(form)][:1] for word in words]
        keys = [forms[0] if forms else [] for forms in found]
        wanted = list(dict.fromkeys([self._first, *itertools.chain(*keys)]))
        rows = dict(zip(wanted, unit_rows(self._checked(self._rows(wanted))), strict=True))
        sums = np.zeros((len(words), len(rows[self._first])), np.float32)
        for total, parts in zip(sums, keys, strict=True):
            total += sum(rows[part] for part in parts)
        return unit_rows(sums)

    def vocabulary(self) -> Iterable[str]:
        return self._keys

    def _has(self, parts: list[str]) -> bool:
        return all(part in self._keys for part in parts)

    def _rows(self, keys: list[str]) -> list[Any]:
        return [self._table[key] for key in keys]

    def _checked(self, rows: list[Any]) -> Vectors:
        try:
            matrix = np.array(rows, np.float32)
        except (TypeError, ValueError):
            matrix = np.empty(0, np.float32)
        if matrix.ndim != 2 or matrix.shape[1] < 2 or not np.isfinite(matrix).all():
            raise InputError(
                f"The vectors of {self.name} cannot be used. Give each word the same count of "
                "finite numbers, two or more."
            )
        return matrix


class VectorFile(GivenVectors):
    """The file may be larger than memory, so it is read again for the rows that are wanted."""

    def __init__(self, path: str) -> None:
        super().__init__(display_name(path), (word for word, _ in vector_lines(path)), path)

    def _rows(self, keys: list[str]) -> list[Any]:
        rows: dict[str, list[str]] = {}
        wanted = set(keys)
        for word, numbers in vector_lines(self._table):
            if word in wanted:
                rows.setdefault(word, numbers)
                if len(rows) == len(wanted):
                    break
        return [rows[key] for key in keys]


def word_model(given: Any) -> WordModel:
    """`given` is a model's name, folder or file, a mapping, a frame, or gensim's vectors."""
    if isinstance(given, str | os.PathLike):
        name = os.fspath(given)
        if exists(name):
            return _pretrained(name) if Path(name).expanduser().is_dir() else VectorFile(name)
        return _kept(name.lower() if name.lower() in (WORDLLAMA, MINILM) else name)
    given = getattr(given, "wv", given)
    if isinstance(given, Mapping):
        return GivenVectors("embeddings", given, given)
    if hasattr(given, "index_to_key"):
        return GivenVectors("embeddings", given.index_to_key, given)
    if hasattr(given, "loc") and hasattr(given, "columns"):
        return GivenVectors("embeddings", given.index, given.loc)
    raise InputError(
        f"embeddings is a {type(given).__name__}. Give a model's name or folder, a file of "
        "vectors, or a mapping from each word to its vector."
    )


def is_installed() -> bool:
    """Whether the default table is there. Nothing is imported or fetched."""
    return all(map(find_spec, (WORDLLAMA, "safetensors", "tokenizers")))


@functools.lru_cache(maxsize=3)
def _kept(name: str) -> WordModel:
    if name == WORDLLAMA:
        return _wordllama()
    return SentenceWords(DEFAULT_MODEL) if name == MINILM else _pretrained(name)


def _wordllama() -> WordModel:
    """Its makers' package holds the table. Importing that would set up the program's logging."""
    spec = find_spec(WORDLLAMA) or library(WORDLLAMA).__spec__
    folder = Path(spec.origin or "").parent
    table = folder / "weights" / "l2_supercat_256.safetensors"
    tokenizer = "tokenizers/l2_supercat_tokenizer_config.json"
    return TokenTable(WORDLLAMA, ModelFiles(str(folder)), table, tokenizer)


def _pretrained(name: str) -> WordModel:
    files = ModelFiles(name)
    try:
        table = files.first_of(_TABLES)
    except ModelUnavailable:
        if not any(map(files.at_hand, NETWORKS)):
            raise
        table = None
    if table is None:
        return SentenceWords(name)
    beside = "0_StaticEmbedding/" * (table.parent.name == "0_StaticEmbedding")
    return TokenTable(name, files, table, f"{beside}tokenizer.json")


def _as_text(words: Sequence[str]) -> list[str]:
    """Topics seldom keep case, and a model that does splits capitals into meaningless pieces."""
    return [word.replace("_", " ").lower() for word in words]


def _forms(word: str) -> list[list[str]]:
    parts = word.replace("_", " ").split()
    return [[word], [word.lower()], ["_".join(parts)], parts, [part.lower() for part in parts]]
