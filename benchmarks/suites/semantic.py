"""semantic_coherence and the automatic rater against people's judgements of published topics.

The constants of both were set before these runs. The default models were chosen on these data.
"""

import csv
import json
import os
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import clustergauge as cg
from benchmarks.harness import Row

_DATA = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", "../shared/data")) / "topics" / "human"
_MODELS = ("wordllama", "minilm")


def hoyle_corpora(folder=_DATA):
    """Hoyle and others (2021): for each of two corpora, three models of 50 topics."""
    return list(json.loads((folder / "hoyle2021_all_data.json").read_text()).values())


def hoyle_column(corpus, name):
    return [value for model in corpus.values() for value in model["metrics"][name]]


def rated_topics(folder=_DATA):
    """For each study, the topics and the mean ratings of its two corpora."""
    hoyle = [
        (
            [t for m in corpus.values() for t in m["topics"]],
            hoyle_column(corpus, "ratings_scores_avg"),
        )
        for corpus in hoyle_corpora(folder)
    ]
    with (folder / "lau2016_ratings.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    domains = [[row for row in rows if row["domain"] == domain] for domain in ("wiki", "news")]
    lau = [
        ([r["topic"].split() for r in own], [float(r["top-10"]) for r in own]) for own in domains
    ]
    return {"Hoyle": hoyle, "Lau": lau}


def rating_correlations(corpora, embeddings=None):
    found = []
    for topics, ratings in corpora:
        result = cg.evaluate_topics(topics, measures="semantic_coherence", embeddings=embeddings)
        found.append(spearmanr(result.per_topic["semantic_coherence"], ratings).statistic)
    return found


def intrusion_correlations(corpora, embeddings=True):
    found = []
    for corpus in corpora:
        models = {name: model["topics"] for name, model in corpus.items()}
        study = cg.intrusion_study(models, embeddings=embeddings)
        ours = cg.score_intrusion(study).per_topic["automatic_precision"]
        people = hoyle_column(corpus, "intrusion_scores_avg")
        found.append(spearmanr(ours, people, nan_policy="omit").statistic)
    return found


def _row(label, correlations, target=None):
    mean, detail = np.mean(correlations), " and ".join(f"{r:.2f}" for r in correlations)
    if target is None:
        return Row(label, f"{mean:.3f}", detail=detail)
    return Row(label, f"{mean:.3f}", f"{target:.2f}", mean >= target, detail)


def _npmi_row(label, judgement):
    """The authors' own values, counted in their full corpora, which they do not distribute."""
    columns = [[hoyle_column(c, n) for n in ("c_npmi_10_full", judgement)] for c in hoyle_corpora()]
    return _row(label, [spearmanr(*pair).statistic for pair in columns])


def against_ratings():
    yield _npmi_row("Spearman with Hoyle's ratings: c_npmi", "ratings_scores_avg")
    for (study, corpora), target in zip(rated_topics().items(), (0.60, 0.65), strict=True):
        for model in _MODELS:
            label = f"Spearman with {study}'s ratings: {model}"
            found = rating_correlations(corpora, model)
            yield _row(label, found, target if model == "wordllama" else None)


def flagged_topics():
    flagged, others = [], []
    for topics, ratings in (corpus for study in rated_topics().values() for corpus in study):
        flags = cg.evaluate_topics(topics, measures="semantic_coherence").per_topic["flags"]
        for names, rating in zip(flags, ratings, strict=True):
            (flagged if "unrelated words" in names else others).append(rating)
    measured = f"{np.mean(flagged):.2f} against {np.mean(others):.2f}"
    detail = f"{len(flagged)} of {len(flagged) + len(others)} topics; ratings run from 1 to 3"
    yield Row("mean rating with the flag 'unrelated words', and without", measured, detail=detail)


def against_intrusion():
    label = "Spearman with people's word intrusion on Hoyle"
    yield _npmi_row(f"{label}: c_npmi", "intrusion_scores_avg")
    for model in _MODELS:
        found = intrusion_correlations(hoyle_corpora(), model)
        yield _row(f"{label}: {model}", found, 0.60 if model == "minilm" else None)


CASES = [against_ratings, flagged_topics, against_intrusion]
