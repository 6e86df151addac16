"""What random words of the same corpus would score."""

from dataclasses import dataclass, replace

import numpy as np

from clustergauge.measures.declaration import Measure, Undefined
from clustergauge.measures.topics.coherence import mean_where_defined, npmi
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.topics.cooccurrence import PairCounts
from clustergauge.tallies.topics.corpus_pass import CorpusCounts
from clustergauge.tallies.topics.word_pool import counts_of_lists
from clustergauge.topics.plan import Plan
from clustergauge.topics.survey import Survey

CHANCE_LEVEL = 0.95
_LISTS_A_TOPIC = 200
_PAIRS_FOR_A_MEAN = 100_000


@dataclass(frozen=True)
class Baseline:
    """`means` go by measure. `ceilings` are the c_npmi that few random lists exceed, by topic."""

    means: dict[str, float]
    ceilings: Floats


def baseline_of(survey: Survey, measures: list[Measure], plan: Plan) -> Baseline | None:
    if survey.pool is None or survey.counts is None:
        return None
    top_n, window = plan.checking["top_n"], plan.checking["window"]
    pool, counts = survey.counts.pool[window], survey.tallies.pairs[window].single
    places = survey.pool.draw(counts, pool.single[0], _LISTS_A_TOPIC, plan.seed)
    k, _, width = places.shape
    few = places[:, : max(1, _PAIRS_FOR_A_MEAN // (k * width**2))].reshape(-1, width)
    random = replace(
        survey.tallies,
        pairs=_counts_of(survey.counts, few),
        reference_pairs=_counts_of(survey.reference_counts, few),
    )
    means = {}
    for measure in measures:
        if measure.needs & {"pairs", "reference"}:
            try:
                values = measure.formula(random, **plan.options(measure)).values
            except Undefined:
                continue
            means[measure.name] = float(mean_where_defined(values))
    return Baseline(means, _ceilings(pool, places[:, :, :top_n]))


def _counts_of(counts: CorpusCounts | None, places: Ints) -> dict[int | None, PairCounts]:
    pools = counts.pool if counts else {}
    return {window: counts_of_lists(pool, places) for window, pool in pools.items()}


def _ceilings(pool: PairCounts, places: Ints) -> Floats:
    scores = np.pad(npmi(pool)[0], (0, 1), constant_values=np.nan)
    lower, higher = np.tril_indices(places.shape[2], -1)
    means = [mean_where_defined(scores[lists[:, lower], lists[:, higher]]) for lists in places]
    ordered = np.sort(means, axis=1)  # NaN sorts last
    defined = np.count_nonzero(~np.isnan(ordered), axis=1)
    ceilings: Floats = ordered[np.arange(len(ordered)), (CHANCE_LEVEL * defined).astype(int)]
    return ceilings
