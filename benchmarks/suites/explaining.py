"""Names, drift, and the time and memory of `explain` and `assign`."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import clustergauge as cg
from benchmarks.harness import Row, best_time, choose, memory_of, speed_row
from benchmarks.labelled_sets import forty


def _quietly(function, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cg.ClusterGaugeWarning)
        return function(*arguments, **options)


def _planted(seed):
    """Each cluster differs in a column or two, among decoys of wild units, skew and kinds."""
    rng = np.random.default_rng(seed)
    k, n = int(rng.integers(2, 11)), int(rng.choice([200, 600, 3000]))
    labels = rng.choice(k, n, p=rng.dirichlet(np.full(k, 5)))
    columns = {}
    for cluster in range(k):
        for name in (f"true{cluster}a", f"true{cluster}b")[: rng.integers(1, 3)]:
            is_member = labels == cluster
            if rng.random() < 0.25:
                usual = rng.choice(list("abcd"), n)
                columns[name] = np.where(is_member & (rng.random(n) < 0.9), "e", usual)
            else:
                shifted = rng.normal(size=n) + is_member * rng.choice([-1, 1]) * rng.uniform(1.5, 4)
                columns[name] = np.exp(shifted / 2) if rng.random() < 0.3 else shifted
    for decoy in range(rng.integers(5, 40)):
        kinds = (
            rng.normal(size=n) * 1e5,
            rng.lognormal(0, 2, n),
            rng.standard_cauchy(n),
            rng.poisson(0.2, n),
            rng.random(n) < 0.03,
            rng.integers(0, 12, n).astype(str).astype(object) + "x",
        )
        columns[f"decoy{decoy}"] = kinds[decoy % len(kinds)].tolist()
    return pl.DataFrame(columns), labels


def names():
    ours, by_means = [], []
    for seed in range(60):
        frame, labels = _planted(seed)
        found = _quietly(cg.explain, frame, labels).names
        ours += ["true" in name.partition(",")[0] for name in found.values()]
        numbers = frame.select(pl.selectors.numeric())
        values = numbers.to_numpy()
        for cluster in found:
            gaps = np.abs(values[labels == cluster].mean(axis=0) - values.mean(axis=0))
            by_means.append("true" in numbers.columns[(gaps / values.std(axis=0)).argmax()])
    detail = f"{len(ours)} clusters; the furthest standardised mean: {np.mean(by_means):.1%}"
    share = np.mean(ours)
    yield Row("a true column leads the name", f"{share:.1%}", "95%", share >= 0.95, detail)


def _halves(seeds):
    """The forty real sets, each cut at random into old rows and fresh ones."""
    for one in forty():
        for seed in seeds:
            order = np.random.default_rng(seed).permutation(len(one.X))
            old, new = np.split(order, [len(order) * 3 // 5])
            take = one.X.iloc if hasattr(one.X, "iloc") else one.X
            yield take[old], one.truths[0][old], take[new]


def drift_on_real_data():
    makers = {
        "explain": (range(10), lambda X, truth: _quietly(cg.explain, X, truth).model),
        "choose_k": (range(4), lambda X, truth: choose(X).model),
    }
    for name, (seeds, make) in makers.items():
        found = [cg.assign(make(X, truth), new) for X, truth, new in _halves(seeds)]
        share = np.mean([one.drifted for one in found])
        unusual = np.mean([one.unusual.mean() for one in found])
        detail = f"{len(found)} splits of the forty; {unusual:.1%} of fresh rows are unusual"
        yield Row(f"false alarms, {name}", f"{share:.1%}", "7% at most", share <= 0.07, detail)


def _segments(rng, n, first_share, d=8):
    labels = rng.choice(4, n, p=[first_share, *[(1 - first_share) / 3] * 3])
    return rng.normal(size=(n, d)) + 4 * np.eye(d)[labels], labels


def drift_of_a_share():
    for n_old in (500, 2000):
        rng, alarms, finds = np.random.default_rng(n_old), [], []
        for _ in range(100):
            model = cg.explain(*_segments(rng, n_old, 0.2)).model
            alarms += [cg.assign(model, _segments(rng, 500, 0.2)[0]).drifted for _ in range(5)]
            finds += [cg.assign(model, _segments(rng, 500, 0.3)[0]).drifted for _ in range(5)]
        share, detail = np.mean(finds), f"false alarms: {np.mean(alarms):.1%}"
        work = f"20% to 30% in 500 rows is found, {n_old:,} old rows"
        yield Row(work, f"{share:.1%}", "90%", share >= 0.9, detail)


def speed():
    for k in (8, 50):
        rng = np.random.default_rng(0)
        labels = rng.integers(0, k, 1_000_000)
        X = pl.DataFrame(rng.normal(size=(len(labels), 30)) + rng.normal(size=(k, 30))[labels])
        ours, _ = best_time(lambda: _quietly(cg.explain, X, labels).model, 2)  # noqa: B023
        panel, _ = best_time(lambda: _quietly(cg.evaluate, X, labels), 2)  # noqa: B023
        yield speed_row(f"explain 1,000,000 x 30, k = {k}, against the panel", ours, panel, 1)


def memory():
    rng = np.random.default_rng(0)

    def table(n, first):
        X, labels = _segments(rng, n, 0.2, 12)
        ids = pl.Series("customer_id", np.arange(first, first + n))
        region = pl.Series("region", np.array(["north", "south", "east"])[rng.integers(0, 3, n)])
        return pl.DataFrame(X).with_columns(ids, region), labels

    with tempfile.TemporaryDirectory() as folder:
        model, data, out = (str(Path(folder, name)) for name in ("m.json", "data", "out.parquet"))
        cg.explain(*table(5000, 0)).model.save(model)
        Path(data).mkdir()
        for part in range(10):
            table(1_000_000, part * 1_000_000)[0].write_parquet(Path(data, f"{part}.parquet"))
        work = (
            f"try: main(['assign', {model!r}, {data!r}, '--save-labels', {out!r}])\n"
            "except SystemExit as end: assert not end.code"
        )
        setup = "from clustergauge.cli.app import main"
        seconds, (_, peak) = best_time(lambda: memory_of(setup, work), 1, warm_up=False)
    name = "assign 10,000,000 x 14 from Parquet, and save the labels"
    yield Row(name, f"{peak:.0f} MB", "under 1,000 MB", peak < 1000, f"{seconds:.0f} s")


CASES = [names, drift_on_real_data, drift_of_a_share, speed, memory]
