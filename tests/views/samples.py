"""Results of many kinds, named with words that markup and formulas would swallow."""

import functools

import numpy as np
import pandas as pd

import clustergauge as cg
from clustergauge.reports.display import describe
from clustergauge.reports.views.document import Chart, for_page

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


def _memberships():
    return pd.DataFrame(0.05 + 0.6 * np.repeat(np.eye(8), 12, axis=0), columns=AWKWARD)


def _sets(labels):
    return {name: set(np.flatnonzero(labels == name).tolist()) for name in AWKWARD}


def _answers():
    key = result_of("intrusion-study").key
    return [(rater, item, 1) for rater in AWKWARD for item in key["item"]]


def _mixed_topics(step):
    lists = list(TOPICS.values())
    return [words[:3] + lists[n - step][3:] for n, words in enumerate(lists)]


_MAKERS = {
    "score": lambda: cg.evaluate(X, LABELS, truth=_shuffled(4)),
    "compare": lambda: cg.compare(X, {name: _shuffled(n + 1) for n, name in enumerate(AWKWARD)}),
    "agree": lambda: cg.agreement({name: _shuffled(n + 1) for n, name in enumerate(AWKWARD)}),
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
# Their pages have another shape, or do not chart every word.
_OTHER_MAKERS = {
    "memberships": lambda: cg.evaluate(X, memberships=_memberships()),
    "deduplication": lambda: cg.evaluate(None, _shuffled(4), truth=LABELS, deduplication=True),
    "cover": lambda: cg.evaluate_cover(_sets(LABELS), _sets(_shuffled(4))),
    "tree": lambda: cg.evaluate_tree(X, "average", LABELS),
    "graph": lambda: cg.evaluate_graph([(n, n + 1) for n in range(95)], LABELS),
    "runs": lambda: cg.compare(
        X, {"a": {name: _shuffled(n + 1) for n, name in enumerate(AWKWARD)}, "b": LABELS}
    )["a"],
    "termite": lambda: cg.termite(TOPICS, TEXTS),
    "intrusion-study": lambda: cg.intrusion_study(TOPICS),
    "intrusion": lambda: cg.score_intrusion(result_of("intrusion-study"), _answers()),
    "explain": lambda: cg.explain(X, LABELS),
    "assign": lambda: cg.assign(result_of("explain").model, X),
}
KINDS, OTHER_KINDS = list(_MAKERS), list(_OTHER_MAKERS)
WITH_WORDS = [kind for kind in KINDS if kind not in ("stop", "choose-k")]


@functools.cache
def result_of(kind):
    return (_MAKERS | _OTHER_MAKERS)[kind]()


@functools.cache
def page_of(kind):
    return result_of(kind).to_html()


def page_blocks(result):
    document = describe(result)
    return for_page([*document.blocks, *document.details])


def blocks_of(result, kind=Chart):
    """The page's blocks of one kind, by title."""
    return {b.title: b for b in page_blocks(result) if isinstance(b, kind)}
