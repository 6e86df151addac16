"""Turns texts into vectors of unit length, with a pretrained sentence model."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clustergauge.data.embeddings.files import ModelFiles, library
from clustergauge.data.embeddings.tokenizer import SubwordTokenizer
from clustergauge.errors import InputError
from clustergauge.runtime.threads import Runner

# sentence-transformers/all-MiniLM-L6-v2 in ONNX form: English, Apache-2.0, 90 MB.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS = 256

NETWORKS = ("onnx/model.onnx", "model.onnx")
_TOKENS_A_BATCH = 1024  # well under a second, so that Ctrl-C is answered
_TEXTS_TOKENIZED_AT_ONCE = 4096

Vectors = NDArray[np.float32]


class SentenceEncoder:
    """The mean of an ONNX transformer's outputs over a text's first `MOST_TOKENS` tokens."""

    def __init__(self, files: ModelFiles) -> None:
        self.name = files.name
        # Unless told so before it loads, the library reports its use to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        onnxruntime = library("onnxruntime")
        self.tokenizer = SubwordTokenizer(files, MOST_TOKENS, marked=True)
        path = files.first_of(NETWORKS)
        if path is None:
            raise InputError(
                f"The model {files.name!r} has no {' or '.join(NETWORKS)}. Name one in ONNX "
                f"form, such as {DEFAULT_MODEL!r}. PyTorch's files are never loaded."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the runner's threads take a batch each
        options.log_severity_level = 4  # its errors are raised too
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # the library's errors derive from Exception itself
            raise files.unreadable(path, error) from error
        self.dimensions = self._checked_dimensions()

    def encode(self, texts: Sequence[str], runner: Runner) -> Vectors:
        """A row for each text. It does not depend on the other texts, beyond rounding."""
        place = {text: i for i, text in enumerate(dict.fromkeys(texts))}
        distinct = list(place)
        ids = [
            np.array(one, np.int32)
            for start in range(0, len(distinct), _TEXTS_TOKENIZED_AT_ONCE)
            for one in self.tokenizer.ids(distinct[start : start + _TEXTS_TOKENIZED_AT_ONCE])
        ]
        vectors = np.zeros((len(distinct), self.dimensions), np.float32)

        def fill(rows: NDArray[np.intp]) -> None:
            vectors[rows] = self._pooled(np.stack([ids[row] for row in rows]))

        batches = list(_batches(np.array([len(one) for one in ids], int)))
        Runner(runner.workers).run(fill, batches, "Embedding texts")  # a session stays local
        return unit_rows(vectors)[[place[text] for text in texts]]

    def _pooled(self, ids: NDArray[Any]) -> Vectors:
        ids = ids.astype(np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        feed = {one.name: known[one.name] for one in self._session.get_inputs()}
        by_token = self._session.run([self._session.get_outputs()[0].name], feed)[0]
        if by_token.shape[:-1] != ids.shape:
            raise ValueError("its first output is not a vector for each token")
        return np.asarray(by_token.mean(axis=1), np.float32)

    def _checked_dimensions(self) -> int:
        try:
            return int(self._pooled(np.array(self.tokenizer.ids(["a test"]))).shape[1])
        except Exception as error:
            raise InputError(
                f"The model {self.name!r} does not turn tokens into vectors ({error}). "
                f"Name a sentence model, such as {DEFAULT_MODEL!r}."
            ) from error


def sentence_encoder(model: str | Path | None = None) -> SentenceEncoder:
    """`model` is a name on the Hugging Face Hub, or a folder."""
    return _loaded(ModelFiles(DEFAULT_MODEL if model is None else os.fspath(model)))


@functools.lru_cache(maxsize=2)
def _loaded(files: ModelFiles) -> SentenceEncoder:
    return SentenceEncoder(files)


def unit_rows(vectors: Vectors) -> Vectors:
    """A row of zeros stays one."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


def _batches(lengths: NDArray[Any]) -> Iterator[NDArray[np.intp]]:
    """Texts of one length go together, so none is padded."""
    for length in np.unique(lengths[lengths > 0]):
        rows = np.flatnonzero(lengths == length)
        size = max(1, _TOKENS_A_BATCH // length)
        yield from np.split(rows, range(size, len(rows), size))
