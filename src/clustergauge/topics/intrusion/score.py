"""Did people find the intruders?"""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from clustergauge.data.texts.reading import as_corpus
from clustergauge.data.texts.tokens import Splitter
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.files import StrPath
from clustergauge.formats.intrusion.key import Key, read_key
from clustergauge.measures.intrusion import SHARE_FLOOR
from clustergauge.runtime.threads import runner_for
from clustergauge.topics.intrusion.answer_tables import text_of
from clustergauge.topics.intrusion.automatic import with_automatic_rater
from clustergauge.topics.intrusion.gathering import Responses, gather
from clustergauge.topics.intrusion.marking import Marks
from clustergauge.topics.intrusion.result import IntrusionResult
from clustergauge.topics.intrusion.study import IntrusionStudy

_FEW_RATERS = 5


def score_intrusion(
    study: IntrusionStudy | StrPath,
    answers: Any = None,
    *,
    exclude: str | Iterable[str] = (),
    texts: Any = None,
    text_column: str | None = None,
    tokenizer: Splitter | None = None,
    encoding: str | None = None,
    n_jobs: int | None = None,
) -> IntrusionResult:
    """Score raters' answers: precision and log odds by model and topic, and their agreement.

    Read `result["model_precision"]` against 1/6, which guessing gives, and compare models by
    `result.difference(first, second)`. `result.per_topic` shows which topics made no sense.

    study: the study, its folder, or its key.json.
    answers: files saved by the questionnaire, or their folder; a table or its file, with the
        columns rater, item and answer (the option's number, from 1); (rater, item, answer)
        triples; or a list of any of these. Without answers, the automatic rater is scored.
    exclude: raters to leave out.
    texts: documents for the automatic rater, if the study was made without any or with others.
        `text_column` and `tokenizer` say how to read them, as in `evaluate_topics`.
    """
    notes, key = Notes(), _key_of(study)
    if texts is not None:
        corpus = as_corpus(
            texts, tokenizer=tokenizer, text_column=text_column, encoding=encoding, notes=notes
        )
        key = with_automatic_rater(key, corpus, runner_for(n_jobs), notes)
    picks = Responses.automatic(key)
    automatic = Marks(key, picks, automatic=True) if picks.names else None
    if answers is not None:
        several = isinstance(exclude, Iterable) and not isinstance(exclude, str)
        names = [text_of(name) for name in (exclude if several else [exclude]) if name is not None]
        marks = Marks(key, gather(answers, key, names, encoding, notes))
    elif automatic is not None:
        marks = automatic
    else:
        raise InputError(
            "There is nothing to score. Give the raters' answers, or for the automatic rater a "
            "study with word items and texts (--corpus) that hold their words."
        )
    _remark(marks, notes)
    return IntrusionResult(marks, automatic, list(notes))


def _key_of(study: Any) -> Key:
    if isinstance(study, IntrusionStudy):
        return study._key
    if not isinstance(study, str | os.PathLike):
        raise InputError(
            f"Cannot read a study from a {type(study).__name__}. Give what intrusion_study "
            "returned, or the folder where it was saved."
        )
    return read_key(study)


def _remark(marks: Marks, notes: Notes) -> None:
    key, n_raters = marks.key, len(marks.responses.names)
    if skipped := sum(topic.skipped is not None for topic in key.topics):
        notes.add(f"{counted(skipped, 'topic')} had no fair intruder, and no word item.")
    if marks.automatic:
        notes.add(
            "The automatic rater picks the word of lowest mean NPMI with the other five. It "
            "rewards words that occur together, even where people would see no theme in them."
        )
        return
    if n_raters == 1:
        notes.add("With one rater, the intervals describe that rater and not people in general.")
    elif n_raters < _FEW_RATERS:
        notes.add(f"With {n_raters} raters the intervals are rough. Eight or more are advisable.")
    if unanswered := int((marks.n_answers == 0).sum()):
        notes.add(f"Nobody answered {unanswered:,} of the {len(key.items):,} items.")
    shown = min(len(key.items), _items_per_rater(key) or len(key.items))
    if partial := int((np.bincount(marks.responses.raters) < shown).sum()):
        notes.add(
            f"{counted(partial, 'rater')} answered only some of the items. Those answers count, "
            "and each item weighs the same however many answered it."
        )
    if any(min(item.shares) < SHARE_FLOOR for item in key.items if item.shares):
        notes.add(
            f"Shares of a document below {SHARE_FLOOR:g} count as that in the log odds, which then "
            "depend on this floor. Rely on topic_precision."
        )


def _items_per_rater(key: Key) -> int | None:
    limit = key.settings.get("items_per_rater")
    return limit if isinstance(limit, int) else None
