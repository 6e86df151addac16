"""Did people find the intruders?"""

import itertools
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from clustergauge.data.answers import automatic_answers, prepare_answers
from clustergauge.data.options import check_name
from clustergauge.data.texts.reading import TextOptions, prepare_corpus
from clustergauge.data.texts.tokens import TokenizerLike
from clustergauge.errors import InputError, Notes, counted, unknown_name
from clustergauge.formats.files import StrPath
from clustergauge.formats.intrusion import N_OPTIONS, ItemKind, Key, read_key
from clustergauge.inference.difference import Difference, differences_table
from clustergauge.inference.intrusion import Ratings, precision_difference_interval, t_interval
from clustergauge.measures.declaration import Score
from clustergauge.measures.interval import CONFIDENCE
from clustergauge.measures.intrusion import SHARE_FLOOR
from clustergauge.results import Result, as_columns, as_records
from clustergauge.runtime.arrays import AnyArray, Column
from clustergauge.runtime.threads import runner_for
from clustergauge.topics.intrusion.automatic import BY_MEANING, with_automatic_rater
from clustergauge.topics.intrusion.study import IntrusionStudy
from clustergauge.topics.intrusion.votes import KIND_OF, IntrusionMeasure, IntrusionScore, Votes
from clustergauge.topics.sources import Source, named

AUTOMATIC = "automatic_precision"
_FEW_RATERS = 5


@dataclass(frozen=True)
class ModelScores:
    """One model's part of a study. ``scores["model_precision"]`` is a measure's value.

    Attributes
    ----------
    measures : dict of str to IntrusionScore
        The measures of `IntrusionResult`, over this model's items.
    per_topic : dict of str to ndarray
        This model's rows of the result's table of topics.
    """

    measures: dict[str, IntrusionScore]
    per_topic: dict[str, AnyArray]

    def __getitem__(self, name: str) -> float:
        if name not in self.measures:
            raise unknown_name("measure", name, self.measures)
        return self.measures[name].value

    def _content(self) -> dict[str, Any]:
        return {
            name: score.to_dict() | {"per_topic": self.per_topic[name]}
            for name, score in self.measures.items()
        }


@dataclass(frozen=True, repr=False, eq=False)
class IntrusionResult(Result[Literal["topics", "models", "differences", "documents", "raters"]]):
    """The result of `score_intrusion`. ``result[name]`` is a measure's value over all items.

    - ``model_precision``: the share of raters who found a topic's intruding word. Guessing gives
      1/6.
    - ``topic_precision``: the share who found a document's intruding topic. Guessing gives 1/4.
    - ``topic_log_odds``: 0 if all found it, and the lower the more of the document their choice
      holds.
    - ``automatic_precision``: the automatic rater's, if it ran. It is never mixed with people's.
      With word vectors it is a share for each topic, of all the other topics' top words.

    The tables for `to_pandas` and `to_polars` are "topics", "models", "differences", "documents"
    and "raters".

    Attributes
    ----------
    measures : dict of str to IntrusionScore
        Those measures, each with its interval, what guessing would score, and a test against that.
    models : dict of str to ModelScores
        The same for each model alone.
    differences : list of Difference
        Every pair of models, on each measure that both have answers for.
    per_topic : dict of str to ndarray
        A table with each topic's "intruder", its precision with an interval, and the word that it
        was "mistaken_for"; and the scores of the documents whose largest topic it is.
    per_document : dict of str to ndarray
        The same table for each topic item, with its "text" and "topic_log_odds".
    raters : dict of str to ndarray
        A table with each "rater", their "answers" and precisions, and a "flag" if they look
        careless.
    agreement : dict of str to dict of str to Score
        For "word" and "topic" items: how often two raters made the "same_choice", and
        Krippendorff's "alpha" on the choice and "alpha_right_wrong" on being right.
    automatic : bool
        True if nobody has answered, so that ``model_precision`` is the automatic rater's.
    notes : list of str
        What was done to the answers, and what to bear in mind when reading the scores.
    settings : dict
        The study's id, the options that it was made with, and the level of "confidence".
    """

    _kind: ClassVar[str] = "intrusion"

    measures: dict[str, IntrusionScore]
    models: dict[str, ModelScores]
    per_topic: dict[str, AnyArray]
    per_document: dict[str, AnyArray]
    raters: dict[str, AnyArray]
    agreement: dict[ItemKind, dict[str, Score]]
    automatic: bool
    notes: list[str]
    settings: dict[str, Any]
    _ratings: dict[tuple[str, IntrusionMeasure], Ratings]  # for the models that have answers
    _sources: list[Source]

    def __getitem__(self, name: str) -> float:
        return self._overall[name]

    def difference(
        self, a: Any, b: Any, measure: IntrusionMeasure = "model_precision"
    ) -> Difference:
        """One model's score minus another's, with an interval that allows for shared raters.

        Parameters
        ----------
        a, b : hashable
            The names of the two models.
        measure : {"model_precision", "topic_precision", "topic_log_odds"}
            The measure on which to compare them. By default "model_precision".

        Returns
        -------
        Difference
            `a` minus `b`, with its 95% interval and the winner, if there is one.
        """
        names, measure = (str(a), str(b)), check_name("measure", measure, KIND_OF)
        if unknown := [name for name in names if name not in self.models]:
            raise unknown_name("model", unknown[0], self.models)
        first, second = (self._ratings.get((name, measure)) for name in names)
        if first is None or second is None:
            return Difference(*names, measure, "higher", math.nan, reason="a model has no answers")
        if measure == "topic_log_odds":
            interval = t_interval(first, second)
        else:
            interval = precision_difference_interval(first, second)
        reason = None if interval.defined else "it needs two independent items of each model"
        return Difference(*names, measure, "higher", first.mean - second.mean, *interval, reason)

    @property
    def differences(self) -> list[Difference]:
        """Every pair of models, on each measure that both have answers for."""
        pairs = list(itertools.combinations(self.models, 2))
        found = [self.difference(*pair, measure) for measure in KIND_OF for pair in pairs]
        return [difference for difference in found if not math.isnan(difference.estimate)]

    @property
    def _overall(self) -> ModelScores:
        return ModelScores(self.measures, self.per_topic)

    @property
    def _topic_table(self) -> Mapping[str, Column]:
        """Out of its context, the automatic rater's table must not pass for people's."""
        rater = ["automatic"] * len(self.per_topic["topic"])
        return {**self.per_topic, "rater": rater} if self.automatic else self.per_topic

    def _content(self) -> dict[str, Any]:
        return {
            "automatic": self.automatic,
            "measures": self._overall._content(),
            "models": {name: {"measures": model._content()} for name, model in self.models.items()},
            "differences": [difference.to_dict() for difference in self.differences],
            "agreement": {
                kind: {name: score.to_dict() for name, score in scores.items()}
                for kind, scores in self.agreement.items()
            },
            "topics": as_records(self._topic_table),
            "documents": as_records(self.per_document),
            "raters": as_records(self.raters),
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        scores = [
            {"model": name, "measure": measure} | asdict(score)
            for name, model in self.models.items()
            for measure, score in model.measures.items()
        ]
        return {
            "topics": self._topic_table,
            "models": as_columns(scores),
            "differences": differences_table(self.differences),
            "documents": self.per_document,
            "raters": self.raters,
        }


def score_intrusion(
    study: IntrusionStudy | StrPath,
    answers: Any = None,
    *,
    exclude: str | Iterable[str] = (),
    texts: Any = None,
    embeddings: Any = None,
    text_column: str | None = None,
    tokenizer: TokenizerLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    n_jobs: int | None = None,
) -> IntrusionResult:
    """Score raters' answers: precision and log odds by model and topic, and their agreement.

    Read ``result["model_precision"]`` against 1/6, which guessing gives, and compare models by
    ``result.difference(first, second)``. ``result.per_topic`` shows which topics made no sense.

    Parameters
    ----------
    study : IntrusionStudy, str or path
        The study, the folder where it was saved, or its key.json.
    answers : path, table or iterable, optional
        Files saved by the questionnaire, or their folder; a table or its file, with the columns
        rater, item and answer (the option's number, from 1); (rater, item, answer) triples; or a
        list of any of these. Without answers, the automatic rater is scored.
    exclude : str or iterable of str, optional
        Raters to leave out.
    texts : iterable, table or path, optional
        Documents for the automatic rater, if the study was made without any or with others.
    embeddings : bool, str, path or mapping, optional
        True lets the automatic rater go by word vectors, those of "minilm", which needs no texts
        and is closer to people. Or give other vectors, as in `evaluate_topics`.
    text_column : str, optional
        The column of `texts` that holds the documents. By default the one with the most text.
    tokenizer : {"words", "whitespace", "characters", "segmented"} or callable, optional
        How a string of `texts` becomes tokens, as in `evaluate_topics`.
    sheet : str, optional
        The sheet to read of the workbooks named in `answers`. By default the first. Any path may
        also be given as FILE:SHEET.
    encoding : str, optional
        The encoding of tables and texts. By default it is detected.
    n_jobs : int, optional
        Threads to use. By default one for each core.

    Returns
    -------
    IntrusionResult
        The scores by model, topic, document and rater, with 95% intervals.

    Raises
    ------
    InputError
        If the key or the answers cannot be read, or belong to different studies.

    Examples
    --------
    Three raters find both intruders, and a fourth finds neither.

    >>> import clustergauge as cg
    >>> food = "oven flour butter sugar dough salt yeast pan crust egg".split()
    >>> sport = "goal match league coach striker pitch referee team score cup".split()
    >>> study = cg.intrusion_study([food, sport])
    >>> key = list(zip(study.key["item"], study.key["intruder"]))
    >>> answers = [(rater, item, n) for rater in "abc" for item, n in key]
    >>> answers += [("d", item, n % 6 + 1) for item, n in key]
    >>> cg.score_intrusion(study, answers)["model_precision"]
    0.75
    """
    notes, key, runner, corpus = Notes(), _key_of(study), runner_for(n_jobs), None
    if texts is not None:
        reading = TextOptions(text_column, tokenizer, None, encoding)
        corpus = prepare_corpus(texts, reading, runner=runner, notes=notes)
    key = with_automatic_rater(key, corpus, embeddings, runner, notes)
    picks, sources = automatic_answers(key), key.sources + named("reference", texts, text_column)
    votes = automatic = None if picks is None else Votes(key, picks)
    if answers is not None:
        given = prepare_answers(
            answers, key, exclude=exclude, sheet=sheet, encoding=encoding, notes=notes
        )
        votes = Votes(key, given)
        sources += [source for path in given.paths for source in named("answers", path)]
    if votes is None:
        raise InputError(
            "There is nothing to score. Give the raters' answers, or for the automatic rater a "
            "study with word items and texts (--corpus) that hold their words, or word vectors "
            "(--embeddings default)."
        )
    _note_limits(votes, notes)
    return _result_of(votes, automatic, sources, notes)


def _key_of(study: Any) -> Key:
    if isinstance(study, IntrusionStudy):
        return study._key
    if not isinstance(study, str | os.PathLike):
        raise InputError(
            f"Cannot read a study from a {type(study).__name__}. Give what intrusion_study "
            "returned, or the folder where it was saved."
        )
    return read_key(study)


def _result_of(
    votes: Votes, automatic: Votes | None, sources: list[Source], notes: Notes
) -> IntrusionResult:
    key, per_topic = votes.key, votes.per_topic()
    if automatic is not None:
        per_topic[AUTOMATIC] = automatic.per_topic()["model_precision"]

    def measures_of(model: str | None) -> dict[str, IntrusionScore]:
        scores: dict[str, IntrusionScore] = {name: votes.score(name, model) for name in KIND_OF}
        if automatic is not None:
            scores[AUTOMATIC] = automatic.score("model_precision", model)
        return scores

    models = {}
    for model in key.models:
        rows = per_topic["model"] == model
        models[model] = ModelScores(measures_of(model), {n: c[rows] for n, c in per_topic.items()})
    settings = {"study": key.study, "confidence": CONFIDENCE, "share_floor": SHARE_FLOOR}
    return IntrusionResult(
        measures=measures_of(None) if len(models) > 1 else models[key.models[0]].measures,
        models=models,
        per_topic=per_topic,
        per_document=votes.per_document(),
        raters=votes.per_rater(),
        agreement={kind: votes.agreement(kind) for kind in N_OPTIONS if votes.answered(kind).any()},
        automatic=votes.answers.automatic,
        notes=list(notes),
        settings=settings | key.settings,
        _ratings={
            (model, measure): votes.ratings(measure, items)
            for model in models
            for measure, kind in KIND_OF.items()
            if (items := votes.answered(kind, model)).any()
        },
        _sources=sources,
    )


def _note_limits(votes: Votes, notes: Notes) -> None:
    key, n_raters = votes.key, len(votes.answers.names)
    if skipped := sum(topic.skipped is not None for topic in key.topics):
        notes.add(f"{counted(skipped, 'topic')} had no fair intruder, and no word item.")
    if votes.answers.automatic and BY_MEANING in key.settings:
        notes.add(
            f"The automatic rater picks the word whose vector in {key.settings[BY_MEANING]} is "
            "least like the other five. A topic's precision is the share that it finds when each "
            "top word of the other topics intrudes in turn; p_value is that of the study's items."
        )
        return
    if votes.answers.automatic:
        notes.add(
            "The automatic rater picks the word of lowest mean NPMI with the other five. It "
            "rewards words that occur together, even where people would see no theme in them."
        )
        return
    if n_raters == 1:
        notes.add("With one rater, the intervals describe that rater and not people in general.")
    elif n_raters < _FEW_RATERS:
        notes.add(f"With {n_raters} raters the intervals are rough. Eight or more are advisable.")
    if unanswered := int((votes.n_answers == 0).sum()):
        notes.add(f"Nobody answered {unanswered:,} of the {len(key.items):,} items.")
    if partial := int((np.bincount(votes.answers.raters) < key.items_per_rater).sum()):
        notes.add(
            f"{counted(partial, 'rater')} answered only some of the items. Those answers count, "
            "and each item weighs the same however many answered it."
        )
    if any(min(item.shares) < SHARE_FLOOR for item in key.items if item.shares):
        notes.add(
            f"Shares of a document below {SHARE_FLOOR:g} count as that in the log odds, which then "
            "depend on this floor. Rely on topic_precision."
        )
