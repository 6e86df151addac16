"""Topic coherence beside gensim and tomotopy, and the streaming of a large reference file."""

import functools
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import clustergauge as cg
from benchmarks.harness import Row, best_time, memory_of, speed_row

COHERENCES = ["c_npmi", "c_uci", "c_v", "u_mass"]
N_TOPICS, TOP_N, DOCUMENT_LENGTH = 50, 10, 200


class Language:
    """Words of Zipfian frequency. Half of a document's tokens come from its topic's own words."""

    def __init__(self, n_words):
        self.random = np.random.default_rng(0)
        letters = self.random.integers(97, 123, (n_words, 10), dtype=np.uint8)
        lengths = self.random.integers(1, 7, n_words)
        self.words = np.array(
            [
                f"{row[:n].tobytes().decode()}{i:x}"
                for i, (row, n) in enumerate(zip(letters, lengths, strict=True))
            ],
            object,
        )
        self.own = self.random.permutation(np.arange(50, 50 + N_TOPICS * 100)).reshape(N_TOPICS, -1)

    def topics(self, n_words):
        return self.words[self.own[:, :n_words]].tolist()

    def lines(self, n_tokens):
        shape = (n_tokens // DOCUMENT_LENGTH, DOCUMENT_LENGTH)
        general = (len(self.words) ** self.random.random(shape)).astype(int) - 1
        ranks = (100 ** self.random.random(shape)).astype(int) - 1
        topical = self.own[self.random.integers(N_TOPICS, size=(shape[0], 1)), ranks]
        chosen = np.where(self.random.random(shape) < 0.5, topical, general)
        return [" ".join(row) for row in self.words[chosen].tolist()]


@functools.cache
def _million_tokens():
    """Split from text, so that each token is a string of its own, as users' tokens are."""
    language = Language(30_000)
    return language.topics(TOP_N), [line.split() for line in language.lines(1_000_000)]


def _ours(**options):
    topics, texts = _million_tokens()
    return best_time(lambda: cg.evaluate_topics(topics, texts, measures=COHERENCES, **options), 5)


def against_gensim():
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    topics, texts = _million_tokens()
    dictionary = Dictionary(texts)

    def peer():
        shared = {"topics": topics, "texts": texts, "dictionary": dictionary, "topn": TOP_N}
        models = [CoherenceModel(coherence=name, processes=1, **shared) for name in COHERENCES]
        return [model.get_coherence() for model in models]

    theirs, values = best_time(peer, 1, warm_up=False)
    work = "four coherences, 1M tokens, 50 topics, against gensim"
    yield speed_row(work, _ours()[0], theirs, 60, "with baseline and flags")
    seconds, result = _ours(counting="gensim")
    gap = max(abs(result[name] - value) for name, value in zip(COHERENCES, values, strict=True))
    yield speed_row(f"{work}, counted its way", seconds, theirs, 60)
    yield Row("largest difference from gensim, counted its way", f"{gap:.0e}", "1e-9", gap < 1e-9)


def against_tomotopy():
    import tomotopy

    topics, texts = _million_tokens()

    def peer():
        corpus = tomotopy.utils.Corpus()
        for text in texts:
            corpus.add_doc(words=text)
        targets = {word for words in topics for word in words}
        scorer = tomotopy.coherence.Coherence(corpus, "c_npmi", targets=targets, top_n=TOP_N)
        return [scorer.get_score(words=words) for words in topics]

    with warnings.catch_warnings(action="ignore"):
        theirs, _ = best_time(peer)
    yield speed_row("four coherences against tomotopy's c_npmi alone", _ours()[0], theirs, 1)


def large_reference():
    language = Language(1_000_000)
    block = "".join(f"{line}\n" for line in language.lines(5_000_000)).encode()
    with tempfile.TemporaryDirectory() as folder:
        topics, small, reference = (Path(folder, name) for name in ("topics", "small", "reference"))
        topics.write_text("\n".join(" ".join(words) for words in language.topics(20)))
        small.write_text("\n".join(language.lines(200_000)))
        seconds = {}
        for millions in (25, 100):
            with reference.open("wb") as file:
                file.writelines([block] * (millions // 5))
            cg.evaluate_topics(topics, small, reference=small)
            start = time.perf_counter()
            cg.evaluate_topics(topics, small, reference=reference)
            seconds[millions] = time.perf_counter() - start
        size = f"{reference.stat().st_size / 1e6:.0f} MB of text"
        yield Row("a reference of 100M tokens", f"{seconds[100]:.1f} s", detail=size)
        growth = seconds[100] / seconds[25]
        yield Row("time for four times the tokens", f"{growth:.1f}x", "under 5x", growth < 5)
        for role, texts in (("reference", f"{str(small)!r}, reference="), ("corpus", "")):
            work = f"cg.evaluate_topics({str(topics)!r}, {texts}{str(reference)!r})"
            _, peak = memory_of("import clustergauge as cg", work)
            yield Row(f"peak memory, 100M tokens as {role}", f"{peak:.0f} MB", "500 MB", peak < 500)


CASES = [against_gensim, against_tomotopy, large_reference]
