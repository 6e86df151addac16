"""Turns one model's counts into its evaluation."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.topics.model import Topics
from clustergauge.errors import Notes, counted, listed, warn
from clustergauge.measures.declaration import Measure, Score, Undefined
from clustergauge.measures.topics import PerTopic
from clustergauge.measures.topics.coherence import EPSILON, mean_where_defined
from clustergauge.runtime.arrays import AnyArray, Floats
from clustergauge.topics.baseline import baseline_of
from clustergauge.topics.flags import flag_topics
from clustergauge.topics.matching import Match, match_words
from clustergauge.topics.plan import Plan
from clustergauge.topics.result import TopicEvaluation
from clustergauge.topics.survey import Survey


def score_model(
    survey: Survey, measures: list[Measure], plan: Plan, notes: Notes
) -> TopicEvaluation:
    tallies, topics = survey.tallies, survey.tallies.topics
    own = external = Match({}, None)
    if survey.texts is not None:
        own = match_words(topics, tallies.pairs, survey.texts, notes)
    if survey.reference is not None and tallies.reference_pairs:
        external = match_words(topics, tallies.reference_pairs, survey.reference, notes)
    alarms = list(dict.fromkeys(match.alarm for match in (own, external) if match.alarm))
    for alarm in alarms:
        warn(alarm)
    scores: dict[str, Score] = {}
    values: dict[str, Floats] = {}
    for measure in measures:
        try:
            outcome = measure.formula(tallies, **plan.options(measure))
        except Undefined as undefined:
            scores[measure.name] = Score(math.nan, str(undefined))
            values[measure.name] = np.full(topics.k, np.nan)
            continue
        if isinstance(outcome, PerTopic):
            values[measure.name] = outcome.values
            scores[measure.name] = _mean(measure, outcome, topics, notes)
        else:
            scores[measure.name] = Score(outcome)
    if external.missing and "external_coherence" in scores and scores["external_coherence"].defined:
        notes.add(
            "external_coherence is a sum, so it is nearer 0 for a topic with words that the "
            "reference lacks. To compare topics, use external_coherence_per_pair."
        )
    baseline = baseline_of(survey, measures, plan)
    flags = flag_topics(survey, baseline, plan)
    _note_circumstances(survey, measures, plan, notes)
    per_topic: dict[str, AnyArray] = {
        "topic": np.array(topics.ids, np.int64 if {*map(type, topics.ids)} == {int} else object),
        "words": np.array(
            [", ".join(words) for words in topics.top(plan.checking["top_n"])], object
        ),
        **({} if topics.shares is None else {"share": topics.shares}),
        **values,
        **({} if baseline is None else {"chance_npmi": baseline.ceilings}),
    }
    if survey.texts is not None:
        per_topic["missing"] = np.array([len(own.missing.get(name, ())) for name in topics.ids])
    per_topic["flags"] = np.array([", ".join(f.name for f in found) for found in flags], object)
    examples = survey.passages.examples if survey.passages else [[] for _ in topics.ids]
    return TopicEvaluation(
        measures=scores,
        per_topic=per_topic,
        baseline=baseline.means if baseline else {},
        flags={name: found for name, found in zip(topics.ids, flags, strict=True) if found},
        missing_words=own.missing,
        missing_in_reference=external.missing,
        notes=[*alarms, *notes],
        settings=_settings(survey, measures, plan),
        _alarms=alarms,
        _examples=examples,
        _topics=replace(topics, analyzer=None, infer=None, assignments=None),
        _corpus=survey.texts,
    )


def _mean(measure: Measure, outcome: PerTopic, topics: Topics, notes: Notes) -> Score:
    skipped = [str(topics.ids[number]) for number in np.flatnonzero(np.isnan(outcome.values))]
    if len(skipped) == topics.k:
        return Score(math.nan, f"every topic has {outcome.reason}")
    if skipped:
        sign = " Many skipped topics are a sign of a failed model." * ("reference" in measure.needs)
        notes.add(
            f"The mean of {measure.name} skips {counted(len(skipped), 'topic')} with "
            f"{outcome.reason}: {listed(skipped)}.{sign}"
        )
    return Score(float(mean_where_defined(outcome.values)))


def _note_circumstances(survey: Survey, measures: list[Measure], plan: Plan, notes: Notes) -> None:
    tallies, topics = survey.tallies, survey.tallies.topics
    longest = max(map(len, topics.words))
    if short := [m.name for m in measures if plan.options(m).get("top_n", 0) > longest]:
        notes.add(
            f"The topics have at most {counted(longest, 'word')}, fewer than {listed(short)} would "
            "use. Compare these scores only with others on as many words."
        )
    used = min(longest, max(plan.options(m).get("top_n", 0) for m in measures))
    if shorter := [str(n) for n, w in zip(topics.ids, topics.words, strict=True) if len(w) < used]:
        notes.add(
            f"These topics have fewer than {used} words, so their scores, and sums above all, do "
            f"not compare with the others': {listed(shorter)}."
        )
    if survey.texts is not None and tallies.corpus is None:
        notes.add("No corpus was given, so every coherence was counted in the reference.")
    if survey.reference is not None and not tallies.reference_pairs:
        notes.add("The reference was not read, since only external_coherence uses it.")
    if plan.counting == "gensim":
        notes.add("Windows were counted as gensim does, which loses a word repeated in a window.")
    elif any(window and (c.single == c.units).any() for window, c in tallies.pairs.items()):
        notes.add("Some top words are in every window, so their NPMI with each other was left out.")
    if survey.counts and 1 < survey.counts.n_tokens == survey.counts.n_documents:
        notes.warn(
            "The texts have just one token a document, so words never meet. Give a string or a "
            "list of words for each document, not one flat list of words."
        )
    documents = topics.doc_labels if topics.doc_topic is None else topics.doc_topic
    n_documents = survey.counts.n_documents if tallies.corpus and survey.counts else None
    if documents is not None and n_documents not in (None, len(documents)):
        notes.add(
            f"The model has topics for {counted(len(documents), 'document')}, but the corpus "
            f"has {n_documents:,}."
        )


def _settings(survey: Survey, measures: list[Measure], plan: Plan) -> dict[str, Any]:
    options = {measure.name: plan.options(measure) for measure in measures}
    settings: dict[str, Any] = {
        key: {name: chosen[key] for name, chosen in options.items() if key in chosen}
        for key in ("top_n", "window")
    }
    settings |= {"counting": plan.counting, "epsilon": EPSILON, "random_state": plan.seed}
    for key, corpus, counts in (
        ("corpus", survey.tallies.corpus, survey.counts),
        ("reference", survey.reference, survey.reference_counts),
    ):
        if corpus is not None and counts is not None:
            sizes = {"documents": counts.n_documents, "tokens": counts.n_tokens}
            settings[key] = {"name": corpus.name, **sizes, "tokenizer": corpus.splitting}
    return settings
