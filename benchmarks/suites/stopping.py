"""How often choose_k counts topics rightly, and how fast."""

import gzip
import os
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Row, best_time, choose, speed_row
from benchmarks.planted_topics import KINDS, as_texts, planted_counts
from clustergauge.data.documents.reading import as_documents

DATA = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", "../shared/data"))
RE0 = DATA / "stopping/re0/re0.mat"
TOPIC_COUNTS = (3, 5, 8, 12)
SEEDS = range(1000, 1010)  # the method was settled on seeds below 10
RIVALS = ("pk1", "pk2", "pk3", "knee", "elbow", "calinski_harabasz", "hartigan")


def planted_topics():
    right = np.zeros((len(KINDS), len(TOPIC_COUNTS), len(SEEDS), 1 + len(RIVALS)), bool)
    for kind, topics, seed in np.ndindex(right.shape[:3]):
        counts, _ = planted_counts(list(KINDS)[kind], TOPIC_COUNTS[topics], SEEDS[seed])
        result = choose(as_texts(counts))
        answers = [result.k, *(result.rules[name].k for name in RIVALS)]
        right[kind, topics, seed] = [k == TOPIC_COUNTS[topics] for k in answers]
    for place, count in enumerate(TOPIC_COUNTS):
        ours, *rivals = right[:, place].mean(axis=(0, 1))
        detail = ", ".join(
            f"{name} {share:.0%}" for name, share in zip(RIVALS, rivals, strict=True)
        )
        yield Row(
            f"{count} planted topics counted rightly", f"{ours:.0%}", "90%", ours >= 0.9, detail
        )
    for place, (kind, description) in enumerate(KINDS.items()):
        yield Row(f"of the kind '{kind}'", f"{right[place, ..., 0].mean():.0%}", detail=description)


def real_collections():
    with gzip.open(DATA / "topics/bbc/corpus.txt.gz", "rt", encoding="utf-8") as file:
        bbc = file.read().splitlines()
    collections = {
        "re0": (RE0, RE0.with_name("re0.mat.rclass")),
        "BBC": (bbc, DATA / "topics/bbc/labels.txt"),
    }
    for name, (documents, classes) in collections.items():
        truth = classes.read_text().splitlines()
        results = [choose(documents, random_state=seed) for seed in range(5)]
        agreement = np.mean([adjusted_rand_score(truth, result.labels) for result in results])
        rivals = ", ".join(f"{rule} {results[0].rules[rule].k}" for rule in RIVALS)
        yield Row(
            f"k on {name} ({len(set(truth))} classes), five seeds",
            ", ".join(str(result.k) for result in results),
            detail=f"mean adjusted Rand index {agreement:.2f}; first seed: {rivals}",
        )


def speed_on_re0():
    vectors = as_documents(RE0).vectors()
    ours, _ = best_time(lambda: choose(vectors, algorithm="rb", k=range(1, 21), n_trials=10))
    from_file, _ = best_time(lambda: choose(RE0, algorithm="rb", k=range(1, 21), n_trials=10))
    peer, _ = best_time(
        lambda: [KMeans(k, n_init=10, random_state=0).fit(vectors) for k in range(2, 21)],
        repeats=2,
        warm_up=False,
    )
    detail = f"KMeans(n_init=10) for k = 2..20; {from_file:.3g} s with reading the file"
    yield speed_row("choose_k on re0, rb, k = 1..20", ours, peer, 10, detail)


CASES = [planted_topics, real_collections, speed_on_re0]
