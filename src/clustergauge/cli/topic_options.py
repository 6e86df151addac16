"""The flags of every command that reads topics and their texts."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.analyses.topics.sources import ModelSource, TextSource
from clustergauge.cli.loading import file_and_column, load_labels, path_or_sheet
from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables.texts import is_table_file, read_texts
from clustergauge.formats.topics.files import read_topics
from clustergauge.inputs.texts.columns import is_table


def _option(flag: str, metavar: str, text: str, default: str | bool = False) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=default)


TopicFiles = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="TOPICS...",
        help="A file with a topic's top words on each line, a table of weights, or MALLET's state, "
        "keys or weights file or their folder. Give one for each model.",
        show_default=False,
    ),
]
CorpusPath = Annotated[
    str | None,
    _option(
        "--corpus",
        "PATH",
        "The modelled texts: a file with a document a line (gzipped or not), a table, or a folder.",
    ),
]
ReferencePath = Annotated[
    str | None, _option("--reference", "PATH", "Other texts, such as Wikipedia, in the same forms.")
]
Labels = Annotated[
    list[str] | None,
    _option(
        "--labels",
        "COLUMN|FILE",
        "Each document's cluster, instead of TOPICS. The clusters become the topics.",
    ),
]
TopicWord = Annotated[
    str | None,
    _option("--topic-word", "FILE", "Every word's weight in every topic, beside TOPICS."),
]
DocTopic = Annotated[
    str | None, _option("--doc-topic", "FILE", "Every topic's share of every document.")
]
Vocabulary = Annotated[
    str | None, _option("--vocabulary", "FILE", "The words of a bare matrix's columns, one a line.")
]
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
Sheet = Annotated[
    str | None,
    _option(
        "--sheet",
        "NAME",
        "The sheet to read of TOPICS or, if that is no workbook, of the corpus. Any file may also "
        "be given as FILE:SHEET.",
        "the first",
    ),
]
Tokenizer = Annotated[
    str | None,
    _option(
        "--tokenizer",
        "words|whitespace|characters",
        "Split at anything but letters and digits, in lower case; or only at spaces, keeping case; "
        "or into single Chinese, Japanese and Thai characters.",
        "words",
    ),
]


def topic_sources(
    files: list[str] | None,
    *,
    corpus: str | None,
    reference: str | None = None,
    labels: list[str] | None = None,
    topic_word: str | None = None,
    doc_topic: str | None = None,
    vocabulary: str | None = None,
    text_column: str | None = None,
    tokenizer: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    notes: Notes,
) -> tuple[dict[str, ModelSource], TextSource]:
    """The models by name, and their texts, ready for `analyses.topics.sources.load`."""
    files = files or ([] if labels or not topic_word else [topic_word])
    given = [*files, *(labels or ())]
    if not given:
        raise InputError("Name a file of topics, or give the documents' clusters with --labels.")
    if len(given) > 1 and (topic_word or doc_topic):
        raise InputError(
            "--topic-word and --doc-topic belong to one model. To compare models, give each as its "
            "table of weights or its MALLET folder."
        )
    if [*given, corpus, reference].count("-") > 1:
        raise InputError("Only one file can come from standard input.")
    in_corpus = corpus is not None and not any(map(_is_workbook, files))
    texts = path_or_sheet(corpus, notes, sheet if in_corpus else None)
    beside = [path_or_sheet(spec, notes) for spec in (vocabulary, topic_word, doc_topic)]
    models = [
        ModelSource(_topics(file, None if in_corpus else sheet, encoding, notes), None, *beside)
        for file in files
    ]
    if labels:
        if isinstance(texts, str) and (text_column or is_table_file(texts)):
            texts = read_texts(texts, encoding, notes)
        table = texts if is_table(texts) else None
        models += [
            ModelSource(labels=load_labels(spec, table, encoding=encoding, notes=notes))
            for spec in labels
        ]
    sources = TextSource(
        texts,
        path_or_sheet(reference, notes),
        text_column,
        tokenizer,
        encoding,
    )
    return dict(zip(_short_names(given), models, strict=True)), sources


def _is_workbook(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith((".xlsx", ".xlsm", ".xls", ".ods"))


def _topics(spec: str, sheet: str | None, encoding: str | None, notes: Notes) -> Any:
    """The topics on the sheet named, if one is. Any other path is left to `load`."""
    file, named = file_and_column(spec)
    return read_topics(file, encoding, notes, named or sheet) if file and (named or sheet) else spec


def _short_names(paths: list[str]) -> list[str]:
    if repeated := [path for path, count in Counter(paths).items() if count > 1]:
        raise InputError(f"{repeated[0]} is named twice. Name each model once.")
    stems = [Path(path.removesuffix(".gz")).stem or path for path in paths]
    return stems if len(set(stems)) == len(stems) else paths
