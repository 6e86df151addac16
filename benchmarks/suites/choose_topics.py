"""The number of topics: on planted corpora, on shuffled words, on real texts, and beside gensim."""

import gzip
import os
import time
import warnings
from collections import Counter
from pathlib import Path

import polars as pl
from sklearn.metrics import normalized_mutual_info_score

import clustergauge as cg
from benchmarks.harness import Row, best_time, speed_row
from benchmarks.planted_topics import KINDS, as_texts, drawn_from_lda, planted_counts, shuffled

DATA = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", "../shared/data"))
PLANTED = (4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40)
SEEDS = range(100, 104)  # the thresholds were set on seeds below 100


def _choose(texts, **options):
    with warnings.catch_warnings(action="ignore", category=cg.ClusterGaugeWarning):
        return cg.choose_topics(texts, **options)


def _lines(name, file="corpus.txt.gz"):
    with (gzip.open if file.endswith(".gz") else open)(
        DATA / "topics" / name / file, "rt"
    ) as lines:
        return lines.read().splitlines()


def _recovery(work, corpora, target=None):
    found = [(k, _choose(as_texts(counts))) for k, counts in corpora]
    misses = [(k, choice) for k, choice in found if abs(choice.k - k) > k / 5]
    share = 1 - len(misses) / len(found)
    said, wrong = (Counter(choice.confidence for _, choice in of) for of in (found, misses))
    detail = [
        f"exactly {sum(k == choice.k for k, choice in found)} of {len(found)}",
        *(f"{word}: {n - wrong[word]} of {n}" for word, n in said.items()),
        f"missed: {', '.join(f'{k} as {choice.k}' for k, choice in misses) or 'none'}",
    ]
    met = None if target is None else share >= target
    return Row(work, f"{share:.0%}", f"{target:.0%}" if target else "", met, "; ".join(detail))


def planted_lda():
    corpora = ((k, drawn_from_lda(k, seed)) for seed in SEEDS for k in PLANTED)
    yield _recovery("within a fifth of 4 to 40 topics drawn from LDA", corpora, 0.8)


def planted_otherwise():
    corpora = ((k, planted_counts(kind, k, SEEDS[0])[0]) for kind in KINDS for k in (4, 9, 18))
    yield _recovery("within a fifth, on six other kinds of planted corpus", corpora)


def shuffled_words():
    corpora = [_lines("bbc"), _lines("newsgroups"), _short("stackoverflow")["text"].to_list()]
    corpora += [as_texts(drawn_from_lda(k, SEEDS[0])) for k in (4, 6, 10, 13, 20)]
    none = sum(_choose(shuffled(texts, SEEDS[0])).k == 1 for texts in corpora)
    yield Row(
        '"no topics" on shuffled words', f"{none} of {len(corpora)}", "all", none == len(corpora)
    )


def _short(name):
    return pl.read_parquet(DATA / "real" / "embeddings" / f"{name}.parquet")


def real_texts():
    corpora = {name: (_lines(name), _lines(name, "labels.txt")) for name in ("bbc", "newsgroups")}
    for name in ("stackoverflow", "clinc_12", "clinc_60"):
        corpora[name] = tuple(_short(name)[column].to_list() for column in ("text", "class"))
    for name, (texts, classes) in corpora.items():
        choice = _choose(texts)
        ks = [level.k for level in choice.levels]
        agreement = normalized_mutual_info_score(classes, choice.labels)
        target = ("one of 5 to 8", any(5 <= k <= 8 for k in ks)) if name == "bbc" else ("", None)
        detail = f"{len(set(classes))} classes; {choice.confidence}; NMI {agreement:.2f}"
        yield Row(f"levels on {name}", ", ".join(map(str, ks)), *target, detail)


def against_gensim():
    """The loop has gensim's default of one pass, and one run for each k where ours has three."""
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel, LdaModel

    texts = _lines("bbc")
    _choose(texts[:200])
    start = time.process_time()
    ours, choice = best_time(lambda: _choose(texts), 1, warm_up=False)
    our_cpu = time.process_time() - start

    def loop():
        documents = [text.split() for text in texts]
        dictionary = Dictionary(documents)
        bags = [dictionary.doc2bow(document) for document in documents]
        for k in choice.settings["k"]:
            model = LdaModel(bags, k, dictionary, random_state=0)
            CoherenceModel(model, texts=documents, coherence="c_v", processes=1).get_coherence()

    start = time.process_time()
    theirs, _ = best_time(loop, 1, warm_up=False)
    cpu = f"processor time {our_cpu:.3g} s against {time.process_time() - start:.3g} s"
    work = f"BBC, {len(choice.settings['k'])} values of k, against a loop over gensim's LDA and c_v"
    yield speed_row(work, ours, theirs, 5, cpu)


CASES = [planted_lda, planted_otherwise, shuffled_words, real_texts, against_gensim]
