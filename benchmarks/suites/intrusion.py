"""Intrusion studies: the test and the intervals under simulated raters, what more raters buy on
real answers, and the automatic rater."""

import json
import os
from pathlib import Path

import numpy as np
from scipy.special import expit

import clustergauge as cg
from benchmarks.harness import Row
from clustergauge.inference import intrusion
from clustergauge.measures.interval import Interval

_DATA = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", "../shared/data")) / "topics"
_STUDIES = 2_000
_DESIGNS = [(20, 3), (20, 8), (50, 26)]  # items, raters
_MEAN, _ITEM_SPREAD, _RATER_SPREAD = 1.0, 1.2, 0.8  # on the logit scale


def false_alarms(n_items, n_raters, habit, rng, n_studies=_STUDIES):
    """How often raters who cannot tell the intruder pass the test.

    With probability `habit` a rater picks the option that looks odd to all, intruder or not.
    """
    passed = 0
    for _ in range(n_studies):
        odd, intruders = rng.integers(6, size=(2, n_items))
        shape = n_raters, n_items
        choices = np.where(rng.random(shape) < habit, odd, rng.integers(6, size=shape))
        votes = (choices[:, :, None] == np.arange(6)).sum(axis=0)
        passed += intrusion.chance_p_value(votes, intruders, np.arange(n_items)) <= 0.05
    return passed / n_studies


def coverages(n_items, n_raters, rng, n_studies=_STUDIES):
    """Of the precision's interval, of one that takes answers as independent, and of the interval
    of the difference between two equally good models. Items and raters vary."""
    spread = np.hypot(_ITEM_SPREAD, _RATER_SPREAD)
    truth = expit(_MEAN + spread * rng.standard_normal(10**6)).mean()
    raters, items = np.indices((n_raters, n_items)).reshape(2, -1)
    covered = np.zeros(3)
    for _ in range(n_studies):
        skill = _MEAN + _RATER_SPREAD * rng.standard_normal(n_raters)[raters]
        models = []
        for numbers in (items, items + n_items):
            ease = _ITEM_SPREAD * rng.standard_normal(n_items)[items]
            hits = rng.random(len(items)) < expit(skill + ease)
            models.append(intrusion.Ratings(hits.astype(float), numbers, raters, numbers))
        covered += (
            intrusion.precision_interval(models[0]).covers(truth),
            Interval.wilson(models[0].mean, len(items)).covers(truth),
            intrusion.precision_difference_interval(*models).covers(0),
        )
    return covered / n_studies


def simulated_raters():
    rng = np.random.default_rng(0)
    for n_items, n_raters in _DESIGNS:
        design = f"{n_items} items, {n_raters} simulated raters"
        for who, habit in (("random raters", 0), ("raters who err alike", 0.7)):
            rate = false_alarms(n_items, n_raters, habit, rng)
            yield Row(f"{who} pass: {design}", f"{rate:.1%}", "2% to 6%", 0.02 <= rate <= 0.06)
        ours, naive, gap = coverages(n_items, n_raters, rng)
        detail = f"{naive:.1%} if answers were taken as independent"
        yield Row(f"precision covered: {design}", f"{ours:.1%}", "92%", ours >= 0.92, detail)
        yield Row(f"difference covered: {design}", f"{gap:.1%}", "92%", gap >= 0.92)


def published_answers():
    """Samples of the answers of Hoyle and others (2021): six models, 50 topics, 26 answers each.

    The data do not say who gave an answer, so each counts as another rater's.
    """
    corpora = json.loads((_DATA / "human" / "hoyle2021_all_data.json").read_text())
    models = [
        np.array(model["metrics"]["intrusion_scores_raw"], float)
        for corpus in corpora.values()
        for model in corpus.values()
    ]
    rng = np.random.default_rng(0)
    for n_raters in (1, 3, 8, 26):
        margins = []
        for n_items in (10, 20, 50):
            items, halves = np.arange(n_items).repeat(n_raters), []
            for hits in models * 50:
                drawn = rng.permuted(rng.permutation(hits)[:n_items], axis=1)[:, :n_raters]
                answers = intrusion.Ratings(drawn.ravel(), items, np.arange(len(items)), items)
                low, high = intrusion.precision_interval(answers)
                halves.append((high - low) / 2)
            margins.append(f"{np.mean(halves):.2f}")
        yield Row(f"margin at 10, 20, 50 topics, {n_raters} answers each", ", ".join(margins))


def automatic_rater():
    topics = [line.split() for line in (_DATA / "bbc" / "topics.txt").read_text().splitlines()]
    found = []
    for seed in range(20):
        words = np.random.default_rng(seed).permutation(np.ravel(topics))
        models = {"real": topics, "shuffled": words.reshape(len(topics), -1).tolist()}
        study = cg.intrusion_study(models, _DATA / "bbc" / "corpus.txt.gz", random_state=seed)
        found.append([m["automatic_precision"] for m in cg.score_intrusion(study).models.values()])
    real, shuffled = np.mean(found, axis=0)
    measured = f"{real:.2f} against {shuffled:.2f}"
    yield Row("BBC topics, real and shuffled", measured, "0.5 apart", real - shuffled >= 0.5)


CASES = [simulated_raters, published_answers, automatic_rater]
