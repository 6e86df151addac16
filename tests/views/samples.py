"""One result of every kind, named with words that markup and formulas would swallow."""

import functools

import numpy as np

import clustergauge as cg
from clustergauge.reports.display import describe
from clustergauge.reports.views.document import Chart

AWKWARD = ["</script>", "$x^$", "[bold]", "=1+1", "<q>&amp;", "_under", "数据挖掘", "привет"]
LABELS = np.repeat(AWKWARD, 12)
X = np.random.default_rng(0).normal(size=(96, 8)) + 9 * np.repeat(np.eye(8), 12, axis=0)
TOPICS = {word: [word, *(f"w{n}{letter}" for letter in "abcd")] for n, word in enumerate(AWKWARD)}
TEXTS = [words[n:] + words[:n] for words in TOPICS.values() for n in range(5)]
# Topics that scored alike would share one spot, with no room for all their names.
TEXTS += [[word] for n, word in enumerate(AWKWARD) for _ in range(3 * n)]
CURVE = {1: 30.7, 2: 70.8, 3: 76.7, 4: 81.8, 5: 85.6, 6: 88.9}


def _shuffled(count):
    labels = LABELS.copy()
    labels[:: len(labels) // count] = AWKWARD[0]
    return labels


def _mixed_topics(step):
    lists = list(TOPICS.values())
    return [words[:3] + lists[n - step][3:] for n, words in enumerate(lists)]


_MAKERS = {
    "score": lambda: cg.evaluate(X, LABELS, truth=_shuffled(4)),
    "compare": lambda: cg.compare(X, {name: _shuffled(n + 1) for n, name in enumerate(AWKWARD)}),
    "choose-k": lambda: cg.choose_k(X, algorithm="kmeans", k=range(1, 12)),
    "choose-among": lambda: cg.choose_k(
        X, labelings={name: _shuffled(n + 1) for n, name in enumerate(AWKWARD)}
    ),
    "stop": lambda: cg.stopping_rules(CURVE, n=321, criterion="i1"),
    "topics": lambda: cg.evaluate_topics(TOPICS, TEXTS),
    "compare-topics": lambda: cg.compare_topics(
        {name: _mixed_topics(n) for n, name in enumerate(AWKWARD)}, TEXTS
    ),
}
KINDS = list(_MAKERS)
WITH_WORDS = [kind for kind in KINDS if kind not in ("stop", "choose-k")]


@functools.cache
def result_of(kind):
    return _MAKERS[kind]()


@functools.cache
def page_of(kind):
    return result_of(kind).to_html()


def blocks_of(result, kind=Chart):
    """The page's blocks of one kind, by title."""
    return {b.title: b for b in describe(result).page_blocks() if isinstance(b, kind)}
