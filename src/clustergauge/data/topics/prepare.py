"""The one way in for topic models and their texts, since each may depend on the other."""

import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from clustergauge.data.dask_inputs import computed_together, kind_of
from clustergauge.data.label_files import load_labels
from clustergauge.data.labels import as_label_column, label_column, pair_rows
from clustergauge.data.specs import file_and_part
from clustergauge.data.tables import find_column
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.reading import (
    TextOptions,
    corpus_of_tokens,
    holds_table,
    is_collection,
    is_table,
    opened_if_table,
    prepare_corpus,
)
from clustergauge.data.texts.tokens import Tokenizer, Tokens
from clustergauge.data.topics.clusters import Clusterer, topics_of_clusters
from clustergauge.data.topics.model import WORDS_KEPT, Topics
from clustergauge.data.topics.reading import ModelInput as ModelInput
from clustergauge.data.topics.reading import as_topics
from clustergauge.data.topics.vectorizing import Vectorizing
from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.files import exists, plain_suffix
from clustergauge.formats.tables.workbooks import WORKBOOK_SUFFIXES
from clustergauge.runtime.arrays import AnyArray
from clustergauge.runtime.threads import Runner

_OWN_ANALYSER = "the model's own analyser"
_TRUTH = "truth"


@dataclass(frozen=True)
class TopicData:
    """`corpus` holds the modelled texts, and `reference` any others.

    Without a corpus, models that hold different texts have each its own in `own_corpora`.
    `classes` are the documents' true ones, and no model has seen the texts in `held_out`.
    """

    models: list[Topics]
    corpus: Corpus | None
    reference: Corpus | None
    own_corpora: list[Corpus | None] = field(default_factory=list)
    classes: AnyArray | None = None
    held_out: Corpus | None = None

    def by_corpus(self) -> list["TopicData"]:
        """The models in order, in groups whose texts can be counted together."""
        pairs = zip(self.models, self.own_corpora, strict=False)
        return [TopicData([model], corpus, self.reference) for model, corpus in pairs] or [self]


def prepare_topics(
    models: Sequence[ModelInput],
    texts: Any,
    reference: Any,
    options: TextOptions,
    *,
    runner: Runner,
    notes: Notes,
    n_words: int = WORDS_KEPT,
    truth: Any = None,
    held_out: Any = None,
) -> TopicData:
    """Read the models, then the texts with their analyser, then the topics of any clusterings."""
    labels = {
        n: given for n, model in enumerate(models) if (given := _labels_of(model)) is not None
    }
    if options.stop_words is not None and not labels:
        notes.add("The stop words were not used, since they apply only to the words of clusters.")
    # The sheet named is the topics', unless they are in no workbook and there is a corpus.
    of_corpus = texts is not None and not any(map(_is_in_workbook, models))
    no_sheet = replace(options, sheet=None)
    for_topics, for_corpus = (no_sheet, options) if of_corpus else (options, no_sheet)
    topics = {
        number: as_topics(model, for_topics, notes, n_words)
        for number, model in enumerate(models)
        if number not in labels
    }
    analyzers = [(n, model.analyzer) for n, model in topics.items()]
    analyzers += [
        (n, Vectorizing.of(vectorizer=m.vectorizer).tokenizer) for n, m in enumerate(models)
    ]
    analyzers += [(n, one.tokenizer) for n, one in labels.items() if isinstance(one, Clusterer)]
    owner, analyzer = next((pair for pair in analyzers if pair[1]), (0, None))

    def read(source: Any, name: str, options: TextOptions) -> Corpus:
        corpus = prepare_corpus(
            source,
            options,
            runner=runner,
            notes=notes,
            name=name,
            analyzer=analyzer,
            must_segment=bool(labels),
        )
        if analyzer and options.tokenizer is None and corpus.tokenizer is not None:
            whose = f"the analyser of model {owner + 1} of the {len(models)}, for all"
            notes.add(f"Split the texts with {whose if models[1:] else _OWN_ANALYSER}.")
        return corpus

    texts, name = opened_if_table(texts, "the corpus", for_corpus, notes)
    roles = {n: f"labels of model {n + 1}" if models[1:] else "labels" for n in labels}
    given = {roles[n]: labels[n] for n in labels} | ({} if truth is None else {_TRUTH: truth})
    columns = {role: _of_documents(role, one, texts, options, notes) for role, one in given.items()}
    texts, columns = _in_one_order(texts, columns, runner, notes)
    classes = None if truth is None else as_label_column(columns[_TRUTH], _TRUTH)
    if texts is None:
        corpus, own_corpora = _own_tokens(list(topics.values()), notes)
    else:
        corpus, own_corpora = read(texts, name, for_corpus), []
    if reference is not None:
        column = options.text_column if texts is None else None
        reference = read(reference, "the reference", replace(no_sheet, text_column=column))
    for number, role in roles.items():
        topics[number] = topics_of_clusters(columns[role], corpus, options, runner, notes, n_words)
    in_order = [topics[number] for number in range(len(models))]
    if held_out is not None:
        like_corpus = (corpus and corpus.tokenizer) or analyzer
        held_out = _held_out_corpus(held_out, no_sheet, like_corpus, runner, notes)
    return TopicData(in_order, corpus, reference, own_corpora, classes, held_out)


def named_models(value: Any) -> Mapping[Any, Any] | None:
    """`value` if it maps names to models, and not the names of topics to their words."""
    if not isinstance(value, Mapping) or not value:
        return None
    first = next(iter(value.values()))
    if isinstance(first, str):
        is_topic = not exists(first) and len(first.replace(",", " ").split()) != 1
    elif isinstance(first, Mapping):
        is_topic = all(isinstance(weight, numbers.Real) for weight in first.values())
    else:
        is_flat = isinstance(first, list | tuple) or getattr(first, "ndim", None) == 1
        is_topic = is_flat and all(map(_is_word, first))
    return None if is_topic else value


def model_inputs(models: Mapping[Any, Any], **parts: Any) -> dict[Any, ModelInput]:
    """Each part, such as `doc_topic`, serves all models or is a mapping from their names."""

    def own(field: str, name: Any) -> Any:
        if not isinstance(part := parts[field], Mapping) or hasattr(part, "shape"):
            return part  # one of SciPy's sparse matrices is a dict
        strangers = [key for key in part if key not in models]
        if strangers and field != "vocabulary":  # which may itself be a mapping
            raise InputError(
                f"{field} has an entry for {strangers[0]!r}, which is no model. Give one {field} "
                f"for all, or a mapping from the models' names: {listed(map(repr, models))}."
            )
        return part if strangers else part.get(name)

    return {
        name: ModelInput(model, **{field: own(field, name) for field in parts})
        for name, model in models.items()
    }


def _is_word(entry: Any) -> bool:
    """A word, or a word and its weight."""
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return sum(isinstance(part, str) for part in entry) == 1
    return isinstance(entry, str)


def _is_in_workbook(model: ModelInput) -> bool:
    topics = model.topic_word if model.topics is None else model.topics
    return isinstance(topics, str | os.PathLike) and plain_suffix(topics) in WORKBOOK_SUFFIXES


def _labels_of(model: ModelInput) -> Any:
    """The clusters of the documents, also where they were passed as the topics. Else None."""
    has_topics = model.topics is not None or model.topic_word is not None
    if has_topics == (model.labels is not None):
        raise InputError(
            "Give either the topics, or the documents' clusters as labels (--labels), but not both."
        )
    given = model.topics if has_topics else model.labels
    if clusterer := Clusterer.of(given):
        return clusterer
    return given if not has_topics or _looks_like_labels(given) else None


def _looks_like_labels(value: Any) -> bool:
    """One column of numbers, or of short names that repeat."""
    one_column = (
        isinstance(value, Sequence) or getattr(value, "ndim", 0) == 1 or hasattr(value, "to_list")
    )
    if not (one_column and is_collection(value)):
        return False
    cells = list(value)
    if cells and all(isinstance(cell, numbers.Real) for cell in cells):
        return True
    names = [cell for cell in cells if isinstance(cell, str)]
    brief = all(len(name.split()) < 3 and "," not in name for name in set(names))
    return bool(names) and brief and 2 * len(set(names)) <= len(names)


def _of_documents(role: str, labels: Any, texts: Any, options: TextOptions, notes: Notes) -> Any:
    """A label for each of `texts`, from values, a column of theirs, FILE or FILE:COLUMN."""
    if not isinstance(labels, str | os.PathLike):
        return pair_rows({"texts": texts, role: labels}, notes, realign=True)[role]
    spec, table = os.fspath(labels), texts if is_table(texts) else None
    if table is None and not file_and_part(spec)[0]:
        if kind_of(texts) == "frame":
            return texts[find_column(texts._meta, spec)]
        raise InputError(
            f"{role} is {spec!r}, which is no file, and the texts are not a table with columns. "
            "Give a value for each document: a list, a file with one a line, or FILE:COLUMN."
        )
    found = load_labels(spec, table, encoding=options.encoding, notes=notes)
    return label_column(table, found, notes) if isinstance(found, str) else found


def _in_one_order(
    texts: Any, columns: dict[str, Any], runner: Runner, notes: Notes
) -> tuple[Any, dict[str, Any]]:
    """Dask's labels are fetched in one computation with the texts, whose order need not repeat."""
    in_dask = {role: column for role, column in columns.items() if kind_of(column)}
    if not in_dask:
        return texts, columns
    computed = computed_together({"texts": texts} | in_dask, runner, notes)
    for role in in_dask:
        parts = runner.map(partial(_labels_of_partition, role), computed[role].parts, "Reading")
        columns = columns | {role: [label for part in parts for label in part]}
    return computed["texts"], columns


def _labels_of_partition(role: str, partition: Any) -> list[Any]:
    return list(as_label_column(partition, role)) if len(partition) else []


def _held_out_corpus(
    texts: Any, options: TextOptions, analyzer: Tokenizer | None, runner: Runner, notes: Notes
) -> Corpus:
    """The corpus's column of text is theirs too, if they have columns."""
    has_columns = is_table(texts) or kind_of(texts) == "frame"
    if isinstance(texts, str | os.PathLike):
        has_columns = holds_table(os.fspath(texts), TextOptions())
    options = options if has_columns else replace(options, text_column=None)
    name = "the held-out texts"
    return prepare_corpus(texts, options, runner=runner, notes=notes, name=name, analyzer=analyzer)


def _own_tokens(models: list[Topics], notes: Notes) -> tuple[Corpus | None, list[Corpus | None]]:
    """The tokens that the models hold, as one corpus if they agree, and else as each one's own."""
    held = [_tokens_of(topics) for topics in models]
    holders = [number for number, tokens in enumerate(held) if tokens]
    if not holders:
        return None, []
    first, *others = filter(None, held)
    if not all(map(first.equals, others)):
        notes.warn(
            "No corpus was given and the models hold different texts, so each was scored on its "
            "own. Such scores do not compare: give the same texts for all (--corpus)."
        )
        return None, [corpus_of_tokens(own, "the corpus") if own else None for own in held]
    if len(holders) < len(models):
        whose = f"model {holders[0] + 1} of the {len(models)} holds stand in for it, for all"
    else:
        whose = f"{'the model holds' if len(models) == 1 else 'all models hold'} stand in for it"
    notes.add(f"No corpus was given, so the tokens that {whose}.")
    return corpus_of_tokens(first, "the corpus"), []


def _tokens_of(topics: Topics) -> Tokens | None:
    if topics.assignments is None or topics.vocabulary is None:
        return None
    return Tokens(topics.vocabulary, topics.assignments.words, topics.assignments.starts)
