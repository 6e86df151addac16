"""Writes overlaps.json. Run it where cdlib, bcubed and er-evaluation are installed."""

import json
from pathlib import Path

import bcubed
import er_evaluation as ee
import numpy as np
import pandas as pd
from cdlib import NodeClustering, evaluation


def random_cover(rng, n, shares):
    """Every row is in a set, as the peers require."""
    inside = rng.random((n, len(shares))) < shares
    inside[~inside.any(axis=1), 0] = True
    return inside


def covers(rng):
    for n, shares, flips in (
        (40, [0.3] * 4, 0.05),
        (60, [0.1] * 9, 0.03),
        (50, [0.7, 0.2, 0.5], 0.3),
    ):
        truth = random_cover(rng, n, shares)
        found = truth ^ (rng.random(truth.shape) < flips)
        found = np.column_stack([found, ~found.any(axis=1) | (rng.random(n) < 0.1)])
        yield ([np.flatnonzero(column).tolist() for column in m.T] for m in (truth, found))
    # The set of one row is best matched by a large set that does not hold it.
    yield [list(range(60)), list(range(60, 100))], [list(range(99)), [99], list(range(50, 80))]


def of_covers(truth, cover):
    true, found = (NodeClustering(sets, None, overlap=True) for sets in (truth, cover))
    by_row = [
        {row: {name for name, one in enumerate(sets) if row in one} for row in set().union(*sets)}
        for sets in (cover, truth)
    ]
    precision, recall = bcubed.precision(*by_row), bcubed.recall(*by_row)
    values = {
        "omega_index": evaluation.omega(true, found).score,
        "overlapping_nmi": evaluation.overlapping_normalized_mutual_information_MGH(
            true, found
        ).score,
        "extended_bcubed_precision": precision,
        "extended_bcubed_recall": recall,
        "extended_bcubed_f": bcubed.fscore(precision, recall),
    }
    return {"truth": truth, "cover": cover, "values": values}


def of_labels(rng):
    truth = rng.integers(60, size=150)
    labels = np.where(rng.random(150) < 0.8, truth // 2 * 2, rng.integers(90, size=150))
    found, true = pd.Series(labels), pd.Series(truth)
    by_row = [{row: {label} for row, label in enumerate(one)} for one in (labels, truth)]
    precision, recall = bcubed.precision(*by_row), bcubed.recall(*by_row)
    values = {
        "pair_precision": ee.metrics.pairwise_precision(found, true),
        "pair_recall": ee.metrics.pairwise_recall(found, true),
        "bcubed_precision_macro": ee.metrics.b_cubed_precision(found, true),
        "bcubed_recall_macro": ee.metrics.b_cubed_recall(found, true),
        "bcubed_precision": precision,
        "bcubed_recall": recall,
        "bcubed_f": bcubed.fscore(precision, recall),
    }
    return {"truth": truth.tolist(), "labels": labels.tolist(), "values": values}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    recorded = {"covers": [of_covers(*pair) for pair in covers(rng)], "labels": of_labels(rng)}
    Path(__file__).with_name("overlaps.json").write_text(json.dumps(recorded) + "\n")
