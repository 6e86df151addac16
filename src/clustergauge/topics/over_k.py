"""Several runs for each number of topics: ldatuning's criteria, and a table with intervals."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from clustergauge.measures.interval import Interval
from clustergauge.measures.topics.coherence import mean_where_defined
from clustergauge.runtime.arrays import AnyArray, Floats
from clustergauge.topics.held_out import smoothed

# Which end of each criterion its authors take for the best k.
CRITERIA = {"cao_juan": "lower", "arun": "lower", "deveaud": "higher"}


def criteria(topic_word: Floats, sizes: Floats | None) -> dict[str, float]:
    """Those of Cao Juan et al. (2009), Arun et al. (2010) and Deveaud et al. (2014).

    The formulas are ldatuning's, but Arun's sizes are sorted like its singular values, so that the
    order of the topics does not count. `sizes` are each topic's tokens over the longest document's.
    """
    k, found = len(topic_word), dict.fromkeys(CRITERIA, math.nan)
    if k < 2:
        return found
    topics = smoothed(topic_word)
    products, cross = topics @ topics.T, topics @ np.log(topics).T
    norms = np.sqrt(np.diagonal(products))
    found["cao_juan"] = float(((products / np.outer(norms, norms)).sum() - k) / (k * (k - 1)))
    found["deveaud"] = float((k * np.trace(cross) - cross.sum()) / (2 * k * (k - 1)))
    if sizes is not None:
        values, sizes = np.sqrt(np.maximum(np.linalg.eigvalsh(products), 0)), np.sort(sizes)
        if values[0] > 0 and sizes[0] > 0:
            found["arun"] = float((values - sizes) @ np.log(values / sizes))
    return found


def table_over_k(runs: Mapping[int, Sequence[Mapping[str, float]]]) -> dict[str, AnyArray]:
    """A row for each k: each figure's mean over the runs, and its interval's ends."""
    ks = sorted(runs)
    table: dict[str, AnyArray] = {"k": np.array(ks), "runs": np.array([len(runs[k]) for k in ks])}
    for name in dict.fromkeys(name for k in ks for run in runs[k] for name in run):
        samples = [np.array([run.get(name, math.nan) for run in runs[k]]) for k in ks]
        means = [float(mean_where_defined(sample)) for sample in samples]
        ends = [Interval.welch(m, [sample]) for m, sample in zip(means, samples, strict=True)]
        table[name] = np.array(means)
        table[f"{name}_low"], table[f"{name}_high"] = np.array(ends).T
    return table
