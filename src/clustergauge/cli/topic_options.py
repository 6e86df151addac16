"""The flags of every command that reads topics and their texts."""

import itertools
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli.flags import Encoding
from clustergauge.cli.specs import input_files
from clustergauge.errors import InputError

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
        metavar="words|whitespace|characters|segmented",
        help="Split at anything but letters and digits, in lower case; or only at spaces, keeping "
        "case; or into single Chinese, Japanese and Thai characters; or into their words.",
        show_default="words",
    ),
]
_MODELS = (
    "'default', 'wordllama', 'minilm', a name on the Hugging Face Hub, a model's folder, or a text "
    "file of vectors"
)
RaterEmbeddings = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help=f"Let the automatic rater go by meaning, which needs no texts: {_MODELS}.",
    ),
]
Embeddings = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help=f"The word vectors of semantic_coherence: 'none', {_MODELS}.",
        show_default="wordllama, if installed and the topics are English",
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
        beside = [self.vocabulary, self.topic_word, self.doc_topic]
        return input_files(*models, self.corpus, self.reference, *beside)

    def models(self) -> tuple[dict[str, Path | None], dict[str, str]]:
        """Under a short name, each model's file of topics, or None and its labels."""
        labels = self.labels or []
        files = self.files or ([] if labels or not self.topic_word else [self.topic_word])
        names = _short_names([*files, *labels])
        if not names:
            raise InputError(
                "Name a file of topics, or give the documents' clusters with --labels."
            )
        if len(names) > 1 and (self.topic_word or self.doc_topic):
            raise InputError(
                "--topic-word and --doc-topic belong to one model. To compare models, give each as "
                "its table of weights or its MALLET folder."
            )
        topics = dict(itertools.zip_longest(names, map(Path, files)))
        return topics, dict(zip(names[len(files) :], labels, strict=True))

    def keywords(self) -> dict[str, Any]:
        """The other flags, as every function of topics takes them."""
        flags = asdict(self)
        del flags["files"], flags["labels"]
        flags["texts"] = flags.pop("corpus")
        return flags


def _short_names(paths: list[str]) -> list[str]:
    if repeated := [path for path, count in Counter(paths).items() if count > 1]:
        raise InputError(f"{repeated[0]} is named twice. Name each model once.")
    stems = [Path(path.removesuffix(".gz")).stem or path for path in paths]
    return stems if len(set(stems)) == len(stems) else paths
