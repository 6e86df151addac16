"""A model's own tokenizer, from its `tokenizer.json`."""

import json
from collections.abc import Sequence
from typing import Any

from clustergauge.data.embeddings.files import ModelFiles, library
from clustergauge.errors import InputError

# No token is this long, so the rest of a long text need not be read.
_CHARACTERS_A_TOKEN = 32
_WORD_MARKS = ("\u2581", "\u0120")  # a space, to SentencePiece and to byte-level BPE


class SubwordTokenizer:
    """Keeps the first `most` tokens of a text. `marked` adds those that open and close it."""

    def __init__(
        self, files: ModelFiles, most: int, *, marked: bool, file: str = "tokenizer.json"
    ) -> None:
        tokenizers = library("tokenizers")
        path = files.first_of([file])
        if path is None:
            raise InputError(f"The model {files.name!r} has no {file}. Name another model.")
        cut = {"direction": "Right", "max_length": most, "strategy": "LongestFirst", "stride": 0}
        self._spec: dict[str, Any] = files.read_json(path) | {"padding": None, "truncation": cut}
        try:
            loaded = tokenizers.Tokenizer.from_str(json.dumps(self._spec))
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # from 1.0
            self.unknown = self._unknown_token()
        except Exception as error:  # the library raises Exception itself
            raise files.unreadable(path, error) from error
        self._most, self._marked = most, marked

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        longest = self._most * _CHARACTERS_A_TOKEN
        # A lone surrogate is no text to the library.
        clean = [text[:longest].encode(errors="replace").decode() for text in texts]
        encoded = self._tokenizer.encode_batch(clean, add_special_tokens=self._marked)
        return [one.ids for one in encoded]

    def vocabulary(self) -> list[str]:
        """The tokens in the order they were learned, which is roughly by frequency."""
        entries = self._spec["model"]["vocab"]
        if isinstance(entries, dict):
            return sorted(entries, key=entries.__getitem__)
        return [token for token, _ in entries]

    def words(self) -> list[str]:
        """The tokens that can begin a word, without the mark that says so."""
        tokens = self.vocabulary()
        if inner := self._spec["model"].get("continuing_subword_prefix"):
            return [token for token in tokens if not token.startswith(inner)]
        return [token[1:] for token in tokens if token.startswith(_WORD_MARKS)] or tokens

    def _unknown_token(self) -> int | None:
        model = self._spec["model"]
        by_token = model["vocab"] if isinstance(model["vocab"], dict) else {}
        number: int | None = by_token.get(model.get("unk_token"), model.get("unk_id"))
        return number
