"""Whether the confidence of the rules is earned: mean ARI should fall from clear to weak."""

import gzip

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks import labelled_sets
from benchmarks.harness import Row, choose
from benchmarks.planted_topics import KINDS, as_texts, planted_counts
from benchmarks.suites.stopping import DATA, RE0, SEEDS, TOPIC_COUNTS


def _rows(title, found):
    """`found` has each result's confidence, and the ARI of each of its levels."""
    for word in ("clear", "likely", "weak"):
        if own := [aris[0] for confidence, aris in found if confidence == word]:
            yield Row(f"{title}: {word}", f"{np.mean(own):.3f}", detail=f"{len(own)} sets")
    first, best = np.mean([(aris[0], max(aris)) for _, aris in found], axis=0)
    yield Row(f"{title}: the best level", f"{best:.3f}", detail=f"recommended: {first:.3f}")


def kmeans_on_public_sets():
    found = []
    for labelled in labelled_sets.fifty():
        result = choose(labelled.X, algorithm="kmeans", k=range(2, 21))
        found.append((result.confidence, [labelled.ari(one.labels) for one in result.levels]))
    yield from _rows("kmeans on the 50 sets", found)


def _collections():
    for kind in KINDS:
        for n_topics in TOPIC_COUNTS:
            for seed in SEEDS:
                counts, truth = planted_counts(kind, n_topics, seed)
                yield as_texts(counts), truth
    with gzip.open(DATA / "topics/bbc/corpus.txt.gz", "rt", encoding="utf-8") as file:
        yield file.read().splitlines(), (DATA / "topics/bbc/labels.txt").read_text().splitlines()
    yield RE0, RE0.with_name("re0.mat.rclass").read_text().splitlines()


def documents():
    found = []
    for texts, truth in _collections():
        result = choose(texts, k=range(2, 21))
        aris = [adjusted_rand_score(truth, one.labels) for one in result.levels]
        found.append((result.confidence, aris))
    yield from _rows("documents", found)


CASES = [kmeans_on_public_sets, documents]
