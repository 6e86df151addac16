"""Texts that a sentence model turns into the rows of a matrix."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.data import sources
from clustergauge.data.documents.reading import texts_of
from clustergauge.data.embeddings.sentences import (
    DEFAULT_MODEL,
    MOST_TOKENS,
    SentenceEncoder,
    sentence_encoder,
)
from clustergauge.data.options import DEFAULT_EMBEDDING, DataOptions
from clustergauge.data.specs import chooses_columns
from clustergauge.data.tables import ChunkedTable, find_column, match_name
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.languages import in_words, languages_of
from clustergauge.errors import InputError, Notes, counted
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.threads import Runner

_PROBE = "The 3 parcels left Zürich on Monday, but where are they now?"
_SAME_MODEL = 0.98  # the cosine of its probes, with room for a copy of lower precision


@dataclass(frozen=True, eq=False)
class SentenceModel:
    """A name on the hub or a folder, and the vector of one sentence, by which it is known again.
    Nothing is loaded before texts are embedded."""

    name: str
    probe: Floats

    @classmethod
    def named(cls, given: str) -> "SentenceModel":
        name = DEFAULT_MODEL if given.lower() in (DEFAULT_EMBEDDING, "minilm") else given
        if os.path.isdir(folder := os.path.expanduser(name)):  # noqa: PTH111, PTH112
            name = str(Path(folder).resolve())  # a stored model may be used from elsewhere
        return cls(name, _probe_of(sentence_encoder(name)))

    @property
    def shown_name(self) -> str:
        """Without folders, since a page may be mailed."""
        return Path(self.name).name if Path(self.name).is_absolute() else self.name

    def found_again(self, given: str | None) -> "SentenceModel":
        """Where it was, or else at the place that the user names."""
        try:
            found = self.named(self.name if given in (None, DEFAULT_EMBEDDING) else str(given))
        except InputError as error:
            raise InputError(
                f"The clusters were made with the sentence model {self.name!r}. {error} If it has "
                "moved, say where with --embed (embed= in Python)."
            ) from error
        if found.probe.shape != self.probe.shape or not found.probe @ self.probe > _SAME_MODEL:
            raise InputError(
                f"The sentence model {found.name!r} gives other vectors than {self.name!r} did "
                "when the clusters were made. Give a copy of that one with --embed (embed= in "
                "Python), or make the clusters again."
            )
        return found

    def vectors(self, texts: list[str], runner: Runner) -> Floats:
        """A blank text gets NaN, since the model would put all of those in one place."""
        vectors: Floats = sentence_encoder(self.name).encode(texts, runner).astype(float)
        vectors[[not text.strip() for text in texts]] = np.nan
        return vectors


@dataclass(frozen=True, eq=False)
class TextsToEmbed:
    """One for each of the user's rows. `column` is theirs, if they are a table's."""

    corpus: Corpus
    n: int
    column: str | None

    @classmethod
    def of(
        cls, source: Any, column: str | None, encoding: str | None, notes: Notes
    ) -> "TextsToEmbed":
        """`source` is what `sources.opened` gave."""
        if isinstance(source, ChunkedTable):
            column = find_column(source, column) if column else _fullest_column(source, notes)
        if column is not None:
            source = sources.texts_in(source, column)
        if (corpus := texts_of(source, encoding, notes)) is None:
            raise InputError(
                "embed turns texts into vectors, and these rows are numbers already. Give a list "
                "of strings, a file or folder of them, or a table with --text COLUMN (text= in "
                "Python). To name the clusters of vectors, use --texts without --embed."
            )
        return cls(corpus, corpus.count_documents(), column)

    @classmethod
    def asked_for(cls, source: Any, options: DataOptions, notes: Notes) -> "TextsToEmbed":
        if options.weights_documents or chooses_columns(options):
            raise InputError(
                "With embed, the features are the sentence model's. Leave out columns, ignore, "
                "row_model, column_model and similarity."
            )
        if options.distance.name in ("precomputed", "gower", "haversine"):
            raise InputError(
                f"Embedded texts are vectors, so the metric {options.metric!r} does not apply."
            )
        column = options.text
        if column is None and isinstance(source, ChunkedTable) and isinstance(options.texts, str):
            column = match_name(source.dtypes, options.texts)
        return cls.of(source, column, options.encoding, notes)

    def vectors(self, model: SentenceModel, runner: Runner, notes: Notes) -> Floats:
        runner = runner.local
        if model.name == DEFAULT_MODEL and (foreign := languages_of(self.corpus, runner).foreign):
            notes.warn(
                f"The sentence model knows only English, and there are texts in "
                f"{in_words(foreign)}. Name a multilingual one with --embed MODEL, or leave out "
                "--embed to go by their words."
            )
        texts = [text for chunk in self.corpus.chunks() for text in chunk.strings()]
        if not any(map(str.strip, texts)):
            raise InputError("Every text is blank. Check that the right column or file was given.")
        vectors = model.vectors(texts, runner)
        where = f" of {self.column!r}" if self.column else ""
        notes.add(
            f"Embedded the {counted(self.n, 'text')}{where} with {model.shown_name}, as unit "
            f"vectors of {vectors.shape[1]:,} numbers. It read up to {MOST_TOKENS} tokens of each."
        )
        return vectors


def _probe_of(encoder: SentenceEncoder) -> Floats:
    return np.asarray(encoder.encode([_PROBE], Runner(1))[0])


def _fullest_column(table: ChunkedTable, notes: Notes) -> str:
    import polars as pl

    names = [name for name, dtype in table.dtypes.items() if dtype in (pl.String, pl.Categorical)]
    lengths = pl.all().cast(pl.String).str.len_chars().cast(pl.Int64).sum()
    sizes = table.whole(names).frame.select(lengths).row(0, named=True) if names else {}
    if not any(sizes.values()):
        raise InputError("The table has no column of text to embed. Leave out --embed (embed=).")
    fullest = max(sizes, key=sizes.__getitem__)
    if len(names) > 1:
        notes.add(f"The column {fullest!r} holds the most text. Name another with --text.")
    return fullest
