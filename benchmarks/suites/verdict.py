"""How well the automatic choice finds clusters, says that there are none, and how fast."""

import csv
import functools
import itertools
import os
import warnings
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg
from benchmarks.harness import Row, best_time, speed_row
from clustergauge.data.prepare import prepare
from clustergauge.errors import Notes
from clustergauge.runtime.threads import one_blas_thread
from clustergauge.selection.decision import decide
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.options import SearchOptions
from clustergauge.selection.sample import Sample
from clustergauge.selection.separation import Thresholds

SETS = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", "../shared/data")) / "validity/ksets"
GRID = [Thresholds(*t) for t in itertools.product((3, 5, 8), (10, 14, 20), (1.6, 2.2, 3.0))]
SEED = 100  # the method was settled on other seeds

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
}


def _choose(X, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cg.ClusterGaugeWarning)
        return cg.choose_k(X, **options)


@functools.cache
def _public_sets():
    """By name: the features, every accepted labelling, and every accepted k."""
    sets = {}
    with (SETS / "index.csv").open() as index:
        for entry in csv.DictReader(index):
            files = [folder / f"{entry['name']}.csv.gz" for folder in (SETS, SETS / "alt")]
            first, *more = (
                np.loadtxt(file, delimiter=",", skiprows=1, ndmin=2)
                for file in files
                if file.exists()
            )
            truths = np.hstack([first[:, -1:], *more]).T.astype(int)
            sets[entry["name"]] = first[:, :-1], truths, entry["reference_ks"].split()
    return sets


def _scored(name, labels):
    """The best adjusted Rand index over the accepted labellings, and whether k is accepted."""
    _, truths, ks = _public_sets()[name]
    best = max(adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]) for truth in truths)
    return best, str(len(np.unique(labels))) in ks


def _usual_loop(X):
    fits = [KMeans(k, random_state=0).fit_predict(X) for k in range(2, 21)]
    return max(fits, key=lambda labels: silhouette_score(X, labels))


def public_sets():
    found = {name: _scored(name, _choose(X).labels) for name, (X, _, _) in _public_sets().items()}
    ari, hits = np.mean([a for a, _ in found.values()]), sum(hit for _, hit in found.values())
    poor = ", ".join(f"{name} {a:.2f}" for name, (a, _) in found.items() if a < 0.7)
    yield Row("mean ARI on the 50 sets", f"{ari:.3f}", "0.78", ari >= 0.78, f"under 0.7: {poor}")
    yield Row("an accepted k", str(hits), "30", hits >= 30)


def _evidence(X):
    """The prepared rows, and the table of evidence that `choose_k(X)` decides from."""
    options, notes = SearchOptions.of({"X": X, **cg.choose_k.__kwdefaults__}), Notes()
    dataset = prepare(X, options.data, runner=options.threads, notes=notes)
    options = options.fitted_to(dataset, dataset, notes)
    return dataset.points.values, Evidence(Sample.bounded(dataset, 0), options, notes)


def each_battery_left_out():
    """Tunes the three thresholds on five batteries and scores the sixth, for each in turn."""
    table = []
    for name, (X, _, _) in _public_sets().items():
        with one_blas_thread():
            rows, evidence = _evidence(X)
            chosen = [decide(evidence, thresholds).choice for thresholds in GRID]
            scores = {one: _scored(name, one.model.predict(rows))[0] for one in set(chosen)}
        table.append([scores[one] for one in chosen])
    table, held_out = np.array(table), np.empty(len(table))
    batteries = np.array([name.partition("-")[0] for name in _public_sets()])
    for battery in set(batteries):
        tuned = table[batteries != battery].mean(axis=0).argmax()
        held_out[batteries == battery] = table[batteries == battery, tuned]
    means = table.mean(axis=0)
    detail = f"the {len(GRID)} settings give {means.min():.3f} to {means.max():.3f} on all sets"
    ari = held_out.mean()
    yield Row("mean ARI, each battery left out", f"{ari:.3f}", "0.75", ari >= 0.75, detail)


def unclustered_data():
    rng, ones = np.random.default_rng(SEED), {}
    for kind, draw in UNCLUSTERED.items():
        shapes = itertools.product((200, 1000, 5000), (2, 3, 10, 50))
        ones[kind] = [_choose(draw(rng, n, d)).k == 1 for n, d in shapes]
    share = np.mean(list(ones.values()))
    detail = ", ".join(f"{kind} {sum(right)}/{len(right)}" for kind, right in ones.items())
    yield Row("k = 1 on unclustered data", f"{share:.0%}", "90%", share >= 0.9, detail)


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
        return [adjusted_rand_score(truth, own) for own in (_choose(X).labels, _usual_loop(X))]

    def row(work, ours, usual, detail=""):
        return Row(work, f"{ours:.3f}", f"{usual:.3f} (k-means)", ours >= usual, detail)

    widths, ks, silhouettes = (10, 30, 100, 400), (3, 8, 15), (0.1, 0.2, 0.4, 0.6)
    cases = enumerate(itertools.product(widths, ks, silhouettes), SEED)
    found = np.array([both(*_blobs(1000, *case, seed)) for seed, case in cases])
    by_silhouette = found.reshape(-1, len(silhouettes), 2).mean(axis=0)
    detail = "; ".join(
        f"silhouette {silhouette}: {ours:.2f} against {usual:.2f}"
        for silhouette, (ours, usual) in zip(silhouettes, by_silhouette, strict=True)
    )
    yield row(f"mean ARI on {len(found)} sets of blobs", *found.mean(axis=0), detail)
    yield row("ARI on digits", *both(*load_digits(return_X_y=True)))


def speed():
    X, truth = _blobs(200_000, 16, 8, 0.25, SEED)
    small, few = best_time(lambda: _choose(X[:20_000]), repeats=2)
    large, many = best_time(lambda: _choose(X), repeats=2, warm_up=False)
    usual, _ = best_time(lambda: _usual_loop(X[:20_000]), repeats=1, warm_up=False)
    yield speed_row("20,000 rows of 16 columns, against the usual loop", small, usual, 3)
    times = f"{large:.3g} s against {small:.3g} s"
    yield Row(
        "time for ten times the rows", f"{large / small:.2f}x", "3x", large <= 3 * small, times
    )
    before = adjusted_rand_score(truth[:20_000], few.labels)
    after = adjusted_rand_score(truth, many.labels)
    close = abs(after - before) <= 0.02
    yield Row("ARI on ten times the rows", f"{after:.3f}", f"{before:.3f} ± 0.02", close)


CASES = [public_sets, each_battery_left_out, unclustered_data, many_columns, speed]
