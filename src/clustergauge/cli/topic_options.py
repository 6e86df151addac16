"""The flags of every command that reads topics and their texts."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli.flags import Encoding
from clustergauge.cli.specs import file_and_part, input_files, load_labels, path_or_sheet
from clustergauge.data.texts.columns import is_table
from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables.texts import is_table_file, read_texts
from clustergauge.formats.tables.workbooks import WORKBOOK_SUFFIXES
from clustergauge.formats.text import plain_suffix
from clustergauge.formats.topics.files import read_topics
from clustergauge.topics.sources import ModelSource, TextSource

TextColumn = Annotated[
    str | None,
    typer.Option(
        "--text-column",
        "--text",
        metavar="NAME",
        help="The corpus's column of text.",
        show_default="the one with the most text",
    ),
]
Tokenizer = Annotated[
    str | None,
    typer.Option(
        metavar="words|whitespace|characters",
        help="Split at anything but letters and digits, in lower case; or only at spaces, keeping "
        "case; or into single Chinese, Japanese and Thai characters.",
        show_default="words",
    ),
]


@dataclass(frozen=True)
class TopicInputs:
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TOPICS...",
            help="A file with a topic's top words on each line, a table of weights, or MALLET's "
            "state, keys or weights file or their folder. Give one for each model.",
            show_default=False,
        ),
    ] = None
    corpus: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="The modelled texts: a file with a document a line (gzipped or not), a table, or "
            "a folder.",
        ),
    ] = None
    reference: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Other texts, such as Wikipedia, in the same forms."),
    ] = None
    labels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN|FILE",
            help="Each document's cluster, instead of TOPICS. The clusters become the topics.",
        ),
    ] = None
    topic_word: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Every word's weight in every topic, beside TOPICS."),
    ] = None
    doc_topic: Annotated[
        str | None, typer.Option(metavar="FILE", help="Every topic's share of every document.")
    ] = None
    vocabulary: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The words of a bare matrix's columns, one a line."),
    ] = None
    text_column: TextColumn = None
    tokenizer: Tokenizer = None
    sheet: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The sheet to read of TOPICS or, if that is no workbook, of the corpus. Any file "
            "may also be given as FILE:SHEET.",
            show_default="the first",
        ),
    ] = None
    encoding: Encoding = None

    def files_read(self) -> list[str]:
        models = [*(self.files or ()), *(self.labels or ())]
        return input_files(*models, self.corpus, self.reference, *self._beside)

    @property
    def _beside(self) -> tuple[str | None, ...]:
        return self.vocabulary, self.topic_word, self.doc_topic

    def sources(self, notes: Notes) -> tuple[dict[str, ModelSource], TextSource]:
        """The models by name, and their texts, ready for `topics.sources.load`."""
        labels, encoding = self.labels or [], self.encoding
        files = self.files or ([] if labels or not self.topic_word else [self.topic_word])
        given = [*files, *labels]
        if not given:
            raise InputError(
                "Name a file of topics, or give the documents' clusters with --labels."
            )
        if len(given) > 1 and (self.topic_word or self.doc_topic):
            raise InputError(
                "--topic-word and --doc-topic belong to one model. To compare models, give each as "
                "its table of weights or its MALLET folder."
            )
        in_corpus = self.corpus is not None and not any(map(_is_workbook, files))
        texts = path_or_sheet(self.corpus, notes, self.sheet if in_corpus else None)
        beside = [path_or_sheet(spec, notes) for spec in self._beside]
        sheet = None if in_corpus else self.sheet
        models = [ModelSource(_topics(f, sheet, encoding, notes), None, *beside) for f in files]
        if labels and isinstance(texts, str) and (self.text_column or is_table_file(texts)):
            texts = read_texts(texts, encoding, notes)
        table = texts if is_table(texts) else None
        models += [
            ModelSource(labels=load_labels(spec, table, encoding=encoding, notes=notes))
            for spec in labels
        ]
        reference = path_or_sheet(self.reference, notes)
        sources = TextSource(texts, reference, self.text_column, self.tokenizer, encoding)
        return dict(zip(_short_names(given), models, strict=True)), sources


def _is_workbook(path: str) -> bool:
    return plain_suffix(path) in WORKBOOK_SUFFIXES


def _topics(spec: str, sheet: str | None, encoding: str | None, notes: Notes) -> Any:
    """The topics on the sheet named, if one is. Any other path is left to `load`."""
    file, named = file_and_part(spec)
    return read_topics(file, encoding, notes, named or sheet) if file and (named or sheet) else spec


def _short_names(paths: list[str]) -> list[str]:
    if repeated := [path for path, count in Counter(paths).items() if count > 1]:
        raise InputError(f"{repeated[0]} is named twice. Name each model once.")
    stems = [Path(path.removesuffix(".gz")).stem or path for path in paths]
    return stems if len(set(stems)) == len(stems) else paths
