"""Turns topic models into a blinded study that is ready to be sent out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from clustergauge.data.answers import automatic_answers
from clustergauge.data.options import check_count, check_name, check_seed
from clustergauge.data.texts.reading import TextOptions
from clustergauge.data.texts.tokens import TokenizerLike
from clustergauge.data.topics.prepare import model_inputs, named_models, prepare_topics
from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import StrPath
from clustergauge.formats.intrusion import (
    N_OPTIONS,
    TASKS_FILE,
    ItemKind,
    Key,
    check_free,
    write_study,
)
from clustergauge.results import Result, as_records, display
from clustergauge.runtime.arrays import AnyArray, Column
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import runner_for
from clustergauge.topics.intrusion.automatic import with_automatic_rater
from clustergauge.topics.intrusion.key import draw_key
from clustergauge.topics.intrusion.votes import IntrusionScore, Votes
from clustergauge.topics.sources import sources_of

StudyKind = Literal["word", "topic", "both"]

_SECONDS_AN_ITEM = {"word": 10, "topic": 30}  # a guess, for the time that raters are told
_LONG_MINUTES = 20


@dataclass(frozen=True, repr=False, eq=False)
class IntrusionStudy(Result[Literal["tasks", "key", "skipped"]]):
    """The result of `intrusion_study`. Printing it, its JSON and `tasks` give no intruder away.

    The tables for `to_pandas` and `to_polars` are "tasks", "key" and "skipped".

    Attributes
    ----------
    id : str
        The study's name, by which answers to it are told from answers to another.
    tasks : dict of str to ndarray
        The table that raters get: each "item", its "kind" and "prompt", and "option_1" to
        "option_6".
    key : dict of str to ndarray
        A table with each "item", its "kind", "model", "topic" and "document", and the number of
        the option that is its "intruder".
    skipped : dict of str to ndarray
        A table of the topics with no fair intruder: "model", "topic", "words" and "reason".
    notes : list of str
        What was done to the input, and advice on running the study.
    settings : dict
        The options that the study was made with.
    """

    _kind: ClassVar[str] = "intrusion-study"

    id: str
    tasks: dict[str, AnyArray]
    key: dict[str, AnyArray]
    skipped: dict[str, AnyArray]
    notes: list[str]
    settings: dict[str, Any]
    _key: Key
    _quotas: dict[ItemKind, int]  # how many items of each kind one rater gets
    _minutes: int
    _folder: str | None  # where `intrusion_study` saved it

    def save(self, folder: StrPath) -> None:
        """Write questionnaire.html and tasks.csv, for raters, and key.json, which stays with you.

        Parameters
        ----------
        folder : str or path
            It is made if need be. One that already holds a study is refused.
        """
        write_study(folder, self._key, display().questionnaire(self))

    @lazy
    def _automatic_precision(self) -> dict[str, IntrusionScore]:
        """By model, and empty if the automatic rater did not run."""
        if (answers := automatic_answers(self._key)) is None:
            return {}
        votes = Votes(self._key, answers)
        return {model: votes.score("model_precision", model) for model in self._key.models}

    def _content(self) -> dict[str, Any]:
        models: dict[str, dict[str, Any]] = {
            model: {f"{kind}_items": self._key.n_items(kind, model) for kind in N_OPTIONS}
            for model in self._key.models
        }
        for model, score in self._automatic_precision.items():
            models[model]["automatic_precision"] = score.to_dict()
        return {"study": self.id, "models": models, "skipped": as_records(self.skipped)}

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        return {"tasks": self.tasks, "key": self.key, "skipped": self.skipped}


def intrusion_study(
    topics: Any = None,
    texts: Any = None,
    *,
    kind: StudyKind | None = None,
    n_documents: int = 10,
    max_topics: int | None = None,
    items_per_rater: int | None = None,
    out: StrPath | None = None,
    reference: Any = None,
    embeddings: Any = None,
    vectorizer: Any = None,
    vocabulary: Any = None,
    topic_word: Any = None,
    doc_topic: Any = None,
    labels: Any = None,
    text_column: str | None = None,
    tokenizer: TokenizerLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> IntrusionStudy:
    """Draw the items of a study that asks people whether the topics make sense.

    A word item is a topic's five top words and an intruder. A topic item is a document, its three
    largest topics and an intruder. People find the intruders of a model that makes sense to them
    (Chang and others, 2009).

    Parameters
    ----------
    topics : model or mapping of name to model, optional
        One model, in any form that `evaluate_topics` takes, or several to compare in one study.
    texts : iterable, table or path, optional
        The modelled documents. Topic items show their openings, so give them as people read them.
        The automatic rater counts in them, unless there is a `reference`.
    kind : {"word", "topic", "both"}, optional
        The kinds of item. By default whichever the input allows: topic items need four topics,
        the texts, and each document's topics.
    n_documents : int, default 10
        Topic items for each model.
    max_topics : int, optional
        Test only so many topics of each model, drawn at random. By default all.
    items_per_rater : int, optional
        The questionnaire shows each rater so many items, drawn at random. By default all.
    out : str or path, optional
        A folder in which to save the study at once, as `IntrusionStudy.save` does.
    reference : iterable, table or path, optional
        Other documents, in which the automatic rater counts.
    embeddings : bool, str, path or mapping, optional
        True lets the automatic rater go by word vectors, those of "minilm", which needs no texts
        and is closer to people. Or give other vectors, as in `evaluate_topics`.
    vectorizer : fitted scikit-learn vectoriser or mapping, optional
        Gives the words of the models' columns, and splits the texts. Like the next four, it
        serves every model, or is a mapping from the names of some.
    vocabulary : sequence of str, mapping or path, optional
        The words of a matrix's columns.
    topic_word : matrix, table, path or mapping, optional
        Every word's weight in every topic, to go with word lists.
    doc_topic : matrix, table, path or mapping, optional
        Every topic's share of every document, with a row for each document.
    labels : array-like, str, fitted clusterer or mapping, optional
        Each document's cluster, in place of a model. A string is a column of `texts`, FILE or
        FILE:COLUMN.
    text_column : str, optional
        The column of a table that holds the documents. By default the one with the most text.
    tokenizer : {"words", "whitespace", "characters", "segmented"} or callable, optional
        How a string becomes tokens, as in `evaluate_topics`.
    sheet : str, optional
        The sheet to read of the models' workbooks or, if they are in none, of the texts'.
    encoding : str, optional
        The encoding of text files. By default it is detected.
    random_state : int, default 0
        The same input and seed give the same study.
    n_jobs : int, optional
        Threads to use. By default one for each core.

    Returns
    -------
    IntrusionStudy
        The items and their key. Its ``save`` writes the files to send out.

    Raises
    ------
    InputError
        If the input cannot be used, or allows no item of the kind that was asked for.

    See Also
    --------
    score_intrusion : Score the raters' answers.

    Examples
    --------
    >>> import clustergauge as cg
    >>> food = "oven flour butter sugar dough salt yeast pan crust egg".split()
    >>> sport = "goal match league coach striker pitch referee team score cup".split()
    >>> study = cg.intrusion_study([food, sport])
    >>> study.key["kind"].tolist()
    ['word', 'word']
    >>> list(study.tasks)[:4]
    ['item', 'kind', 'prompt', 'option_1']
    """
    settings = _checked_settings(kind, n_documents, max_topics, items_per_rater, random_state)
    if out is not None:
        check_free(out)
    inputs = model_inputs(
        named_models(topics) or {"model": topics},
        labels=labels,
        vocabulary=vocabulary,
        topic_word=topic_word,
        doc_topic=doc_topic,
        vectorizer=vectorizer,
    )
    if len(set(map(str, inputs))) < len(inputs):
        raise InputError("Two models have the same name. Give each its own.")
    runner, notes = runner_for(n_jobs), Notes()
    reading = TextOptions(text_column, tokenizer, sheet, encoding)
    data = prepare_topics([*inputs.values()], texts, reference, reading, runner=runner, notes=notes)
    models = dict(zip(map(str, inputs), data.models, strict=True))
    key = draw_key(models, data.corpus, settings, notes)
    key = replace(key, sources=sources_of(inputs, texts, text_column, reference))
    key = with_automatic_rater(key, data.reference or data.corpus, embeddings, runner, notes)
    study = _study_of(key, None if out is None else str(out), notes)
    if out is not None:
        study.save(out)
    return study


def _checked_settings(
    kind: Any, n_documents: Any, max_topics: Any, items_per_rater: Any, random_state: Any
) -> dict[str, Any]:
    """The key stores these. They also seed the draw, so their names and order must not change."""
    return {
        "kind": None if kind is None else check_name("kind of item", kind, get_args(StudyKind)),
        "n_documents": check_count("n_documents", n_documents, 1),
        "max_topics": None if max_topics is None else check_count("max_topics", max_topics, 1),
        "items_per_rater": (
            None if items_per_rater is None else check_count("items_per_rater", items_per_rater, 2)
        ),
        "random_state": check_seed(random_state),
    }


def _study_of(key: Key, folder: str | None, notes: Notes) -> IntrusionStudy:
    quotas = _quotas(key)
    minutes = math.ceil(sum(_SECONDS_AN_ITEM[kind] * n for kind, n in quotas.items()) / 60)
    if minutes > _LONG_MINUTES:
        notes.add("That is long for one sitting. --items-per-rater shares the items out at random.")
    if all(key.n_items(kind) for kind in N_OPTIONS):
        notes.add(
            "Topic items show the words that word items ask about. The questionnaire closes "
            f"the word items first. With {TASKS_FILE}, do the same or use different raters."
        )
    fields = ("kind", "model", "topic", "document", "intruder")
    skipped = [topic for topic in key.topics if topic.skipped]
    return IntrusionStudy(
        id=key.study,
        tasks=_table(**key.tasks()),
        key=_table(
            item=[item.id for item in key.items],
            **{name: [getattr(item, name) for item in key.items] for name in fields},
        ),
        skipped=_table(
            model=[topic.model for topic in skipped],
            topic=[topic.id for topic in skipped],
            words=[" ".join(topic.words) for topic in skipped],
            reason=[topic.skipped for topic in skipped],
        ),
        notes=list(notes),
        settings=key.settings,
        _key=key,
        _quotas=quotas,
        _minutes=minutes,
        _folder=folder,
    )


def _quotas(key: Key) -> dict[ItemKind, int]:
    """In proportion to the study's items, but at least one of each kind that it has."""
    n_words, n_topics = key.n_items("word"), key.n_items("topic")
    total = key.items_per_rater
    of_topics = round(total * n_topics / len(key.items))
    of_topics = min(max(of_topics, min(n_topics, 1)), total - min(n_words, 1))
    return {"word": total - of_topics, "topic": of_topics}


def _table(**columns: list[Any]) -> dict[str, AnyArray]:
    return {name: np.array(cells, object) for name, cells in columns.items()}
