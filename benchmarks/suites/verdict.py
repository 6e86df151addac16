"""How well the automatic choice finds clusters, says how sure it is or that there are none, and
how fast."""

import csv
import functools
import itertools
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import StandardScaler

from benchmarks import labelled_sets
from benchmarks.harness import Row, best_time, choose, speed_row
from clustergauge.selection.ranker import weigh
from tools import fit_ranker

SEED = 100  # the method was settled on other seeds
BY_KIND = {"embeddings": 0.70, "tables": 0.62, "mixed": 0.60, "signals": 0.62, "expression": None}


def _answers(rng, n, values):
    return rng.choice(values, n, p=rng.dirichlet(np.full(len(values), 3)))


UNCLUSTERED = {
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "log-normal": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "correlated log-normal": lambda rng, n, d: np.exp(
        0.7 * (rng.normal(size=(n, d)) + rng.normal(size=(n, 1)))
    ),
    "t(3) columns": lambda rng, n, d: rng.standard_t(3, (n, d)),
    "multivariate t(3)": lambda rng, n, d: (
        rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(3, (n, 1)) / 3)
    ),
    "coin flips": lambda rng, n, d: rng.random((n, d)) < rng.uniform(0.1, 0.6, d),
    "Likert items": lambda rng, n, d: np.column_stack(
        [_answers(rng, n, range(1, 6)) for _ in range(d)]
    ),
    "categories": lambda rng, n, d: pd.DataFrame(
        {f"q{at}": _answers(rng, n, list("abcdef"[: rng.integers(2, 7)])) for at in range(d)}
    ),
    "skewed counts": lambda rng, n, d: rng.negative_binomial(1, rng.uniform(0.1, 0.6, d), (n, d)),
    "384 Gaussian columns": lambda rng, n, d: rng.normal(size=(n, 384)),
}


@functools.cache
def _results(sets):
    """Each of the sets with its result, and the ARI of each level."""
    found = [(one, choose(one.X)) for one in sets()]
    return [(one, r, [one.ari(level.labels) for level in r.levels]) for one, r in found]


def _at_least(work, value, target, detail=""):
    if target is None:
        return Row(work, f"{value:.3f}", detail=detail)
    return Row(work, f"{value:.3f}", f"{target:.2f}", value >= target, detail)


def _usual_loop(X):
    fits = [KMeans(k, random_state=0).fit_predict(X) for k in range(2, 21)]
    return max(fits, key=lambda labels: silhouette_score(X, labels))


@functools.cache
def _baselines():
    with (labelled_sets.REFERENCE / "real/baselines.csv").open() as file:
        return {line["set"]: line for line in csv.DictReader(file)}


def _by_kind(title, aris, target, targets):
    def others(names):
        means = (
            f"{method} {np.mean([float(_baselines()[name][method]) for name in names]):.2f}"
            for method in ("kmeans_silhouette", "umap_hdbscan", "ceiling")
        )
        return ", ".join(means)

    yield _at_least(title, np.mean(list(aris.values())), target, others(aris))
    for kind, own_target in targets.items():
        names = [name for name in aris if name.startswith(kind)]
        yield _at_least(f"- {kind}", np.mean([aris[n] for n in names]), own_target, others(names))
    poor = [name for name, ari in aris.items() if ari < float(_baselines()[name]["ceiling"]) / 2]
    limit, met = ("4 at most", len(poor) <= 4) if any(targets.values()) else ("", None)
    yield Row("- sets under half their ceiling", str(len(poor)), limit, met, ", ".join(poor))


def forty():
    found = _results(labelled_sets.forty)
    aris = {one.name: levels[0] for one, _, levels in found}
    yield from _by_kind("mean ARI on the forty", aris, 0.65, BY_KIND)
    yield _at_least("- the best of the levels", np.mean([max(own) for *_, own in found]), 0.72)


def forty_with_each_source_left_out():
    """The ranker is fitted afresh without the set's source, or any part of it. Where the search
    answers k = 1, that stands."""
    examples, aris, best = fit_ranker.examples(), {}, []
    says_one = {one.name for one, result, _ in _results(labelled_sets.forty) if result.k == 1}
    for source in sorted({one.source for one in examples if one.group == "forty"}):
        ranker = fit_ranker.fit([one for one in examples if one.source != source])
        for one in examples:
            if one.group == "forty" and one.source == source:
                levels = one.aris[weigh(one.table, ranker).levels]
                aris[one.name] = levels[0] * (one.name not in says_one)
                best.append(levels.max())
    yield from _by_kind("the same, each source left out", aris, 0.62, dict.fromkeys(BY_KIND))
    yield _at_least("- the best of the levels", np.mean(best), None)


def unseen_tables():
    found = _results(labelled_sets.unseen_tables)
    usual = [one.ari(_usual_loop(StandardScaler().fit_transform(one.X))) for one, *_ in found]
    first, best = np.mean([(own[0], max(own)) for *_, own in found], axis=0)
    detail = f"the usual loop {np.mean(usual):.3f}; the best of the levels {best:.3f}"
    yield _at_least(f"mean ARI on {len(found)} other real tables", first, None, detail)


def fifty():
    found = _results(labelled_sets.fifty)
    poor = ", ".join(f"{one.name} {own[0]:.2f}" for one, _, own in found if own[0] < 0.7)
    ari = np.mean([own[0] for *_, own in found])
    yield _at_least("mean ARI on the fifty", ari, 0.80, f"under 0.7: {poor}")
    hits = sum(result.k in one.ks for one, result, _ in found)
    yield Row("- an accepted k", str(hits), "30", hits >= 30)


def _ninety():
    return [*_results(labelled_sets.forty), *_results(labelled_sets.fifty)]


def confidence():
    aris = defaultdict(list)
    for _, result, levels in _ninety():
        aris[result.confidence].append(levels[0])
    means = {word: np.mean(aris[word]) for word in ("clear", "likely", "weak")}
    yield _at_least('share of the ninety that is "clear"', len(aris["clear"]) / 90, 0.25)
    for word, mean in means.items():
        target = 0.85 if word == "clear" else None
        yield _at_least(f'mean ARI where "{word}"', mean, target, f"{len(aris[word])} sets")
    lowest = min(means, key=means.get)
    yield Row("the lowest of them", lowest, "weak", lowest == "weak")


def seeds():
    sure = [(one, result.k) for one, result, _ in _ninety() if result.confidence != "weak"]
    moved = [
        one.name
        for one, k in sure
        if any(choose(one.X, random_state=seed).k != k for seed in range(1, 5))
    ]
    work, detail = "the same k under five seeds", f"{len(sure)} sets; not {', '.join(moved)}"
    yield _at_least(f'{work}, where "clear" or "likely"', 1 - len(moved) / len(sure), 0.9, detail)


def unclustered_data():
    rng, found = np.random.default_rng(SEED), {}
    for kind, draw in UNCLUSTERED.items():
        shapes = itertools.product((200, 1000, 5000), (2, 3, 10, 50))
        found[kind] = [(r.k, r.confidence) for r in (choose(draw(rng, *one)) for one in shapes)]
    ones = {kind: [k == 1 for k, _ in own] for kind, own in found.items()}
    detail = ", ".join(f"{kind} {sum(right)}/{len(right)}" for kind, right in ones.items())
    yield _at_least("k = 1 on unclustered data", np.mean(list(ones.values())), 0.9, detail)
    wrong = [word for own in found.values() for k, word in own if k > 1]
    detail = f'{wrong.count("weak")} of the {len(wrong)} wrong answers are "weak"'
    yield Row('- "clear" with k > 1', str(wrong.count("clear")), "0", "clear" not in wrong, detail)


def _blobs(n, d, k, silhouette, seed):
    """`make_blobs`, with the spread at which the true labels have about this silhouette."""
    X, truth, centres = make_blobs(n, d, centers=k, random_state=seed, return_centers=True)
    squares = ((centres[:, None] - centres) ** 2).sum(axis=2) + np.diag(np.full(k, np.inf))
    spreads = np.geomspace(0.1, 200, 500)
    ratios = squares.min(axis=1) / (2 * d * spreads[:, None] ** 2)
    spread = spreads[np.abs((1 - (1 + ratios) ** -0.5).mean(axis=1) - silhouette).argmin()]
    return centres[truth] + spread * (X - centres[truth]), truth


def many_columns():
    def both(X, truth):
        return [adjusted_rand_score(truth, own) for own in (choose(X).labels, _usual_loop(X))]

    widths, ks, silhouettes = (10, 30, 100, 400), (3, 8, 15), (0.1, 0.2, 0.4, 0.6)
    cases = enumerate(itertools.product(widths, ks, silhouettes), SEED)
    found = np.array([both(*_blobs(1000, *case, seed)) for seed, case in cases])
    by_silhouette = found.reshape(-1, len(silhouettes), 2).mean(axis=0)
    detail = "; ".join(
        f"silhouette {silhouette}: {ours:.2f} against {usual:.2f}"
        for silhouette, (ours, usual) in zip(silhouettes, by_silhouette, strict=True)
    )
    ours, usual = found.mean(axis=0)
    work = f"mean ARI on {len(found)} sets of blobs"
    yield Row(work, f"{ours:.3f}", f"{usual:.3f} (k-means)", ours >= usual, detail)


def speed():
    X, truth = _blobs(200_000, 16, 8, 0.25, SEED)
    small, few = best_time(lambda: choose(X[:20_000]), repeats=2)
    large, many = best_time(lambda: choose(X), repeats=2, warm_up=False)
    usual, _ = best_time(lambda: _usual_loop(X[:20_000]), repeats=1, warm_up=False)
    yield speed_row("20,000 rows of 16 columns, against the usual loop", small, usual, 10)
    times = f"{large:.3g} s against {small:.3g} s"
    yield Row(
        "time for ten times the rows", f"{large / small:.2f}x", "3x", large <= 3 * small, times
    )
    before = adjusted_rand_score(truth[:20_000], few.labels)
    after = adjusted_rand_score(truth, many.labels)
    close = abs(after - before) <= 0.02
    yield Row("ARI on ten times the rows", f"{after:.3f}", f"{before:.3f} ± 0.02", close)


def speed_on_embeddings():
    import evoc

    sets = [one for one in labelled_sets.forty() if one.name.startswith("embeddings")]
    X = np.vstack([one.X for one in sets]).astype(np.float32)
    ours, _ = best_time(lambda: choose(X), repeats=2)
    peer, _ = best_time(lambda: evoc.EVoC().fit_predict(X))
    yield speed_row(f"the six sets of embeddings, {len(X):,} rows, against EVoC", ours, peer, 0.5)
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder) / "X.npy", X)

        def in_a_new_process(module, call):
            script = f"import sys, numpy, {module}; {module}.{call}(numpy.load(sys.argv[1]))"
            command = [sys.executable, "-c", script, file]
            return best_time(lambda: subprocess.run(command, check=True), repeats=1)[0]

        ours = in_a_new_process("clustergauge", "choose_k")
        peer = in_a_new_process("evoc", "EVoC().fit_predict")
    yield speed_row("the same, each in a new process", ours, peer)


CASES = [
    *(forty, forty_with_each_source_left_out, unseen_tables, fifty, confidence, seeds),
    *(unclustered_data, many_columns, speed, speed_on_embeddings),
]
