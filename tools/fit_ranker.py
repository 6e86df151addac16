"""Fits the ranker of the automatic choice, and writes it into the package as plain data.

Run `python -m tools.fit_ranker` after changing a view, a family or a feature. It needs the
reference data. The tables of evidence take some minutes, and are kept in build/ until the code
that makes them changes, so that another loss or another set of terms is tried in seconds.
"""

import hashlib
import json
import pickle
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import clustergauge as cg
from benchmarks import labelled_sets
from clustergauge.runtime.threads import one_blas_thread
from clustergauge.selection.options import SearchOptions
from clustergauge.selection.ranker import RANKER_FILE, Ranker, Table
from clustergauge.selection.search import gather
from clustergauge.selection.tabulating import Tabulation

ROOT = Path(__file__).parent.parent
SELECTION = ROOT / "src" / "clustergauge" / "selection"
MAKERS_OF_TABLES = [
    *sorted((SELECTION.parent / "models").glob("*.py")),
    *(SELECTION / f"{name}.py" for name in ("borders", "features", "pool", "sample", "views")),
    *(SELECTION / f"{name}.py" for name in ("evidence", "separation", "sweeps", "tabulating")),
    Path(labelled_sets.__file__),
]
# How much a set of each group counts.
GROUP_WEIGHTS = {"forty": 1.0, "parts": 0.3, "fifty": 0.3, "generated": 0.35}
N_GENERATED = 150
# A set in which no candidate reaches this teaches nothing.
LEAST_CEILING = 0.4
# A candidate that is this far behind the best in adjusted Rand index is e times less wanted.
LAG = 0.08
PENALTY, SHARPENING = 0.07, 1.1


@dataclass(frozen=True)
class Example:
    """`aris` has each of the table's clusterings against the known classes."""

    name: str
    group: str
    source: str
    table: Table
    aris: np.ndarray


def examples() -> list[Example]:
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in MAKERS_OF_TABLES))
    cache = ROOT / "build" / f"ranker-{digest.hexdigest()[:16]}.pickle"
    if not cache.exists():
        rng, forty = np.random.default_rng(0), list(labelled_sets.forty())
        groups = {
            "forty": forty,
            "fifty": labelled_sets.fifty(),
            "parts": [part for whole in forty for part in labelled_sets.parts_of(whole, rng)],
            "generated": labelled_sets.generated(rng, N_GENERATED),
        }
        tasks = [(group, one) for group, sets in groups.items() for one in sets]
        with ProcessPoolExecutor() as pool:
            made = list(pool.map(tabulated, *zip(*tasks, strict=True)))
        cache.parent.mkdir(exist_ok=True)
        cache.write_bytes(pickle.dumps(made))
    return [Example(*fields) for fields in pickle.loads(cache.read_bytes())]


def tabulated(group: str, labelled: labelled_sets.LabelledSet) -> tuple:
    options = SearchOptions.of({"X": labelled.X, **cg.choose_k.__kwdefaults__, "n_jobs": 1})
    with one_blas_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore", cg.ClusterGaugeWarning)
        _, _, evidence = gather(labelled.X, options)
        tabulation = Tabulation(evidence)
        partitions = evidence.partitions(tabulation.rows).values()
        aris = [labelled.ari(one.codes, evidence.sample.positions) for one in partitions]
        return labelled.name, group, labelled.source, tabulation.table, np.array(aris)


def fit(taught: list[Example]) -> Ranker:
    """Makes the ranker's chances match those wanted, and likely to fall on some good candidate."""
    taught = [one for one in taught if one.aris.max() > LEAST_CEILING]
    names = list(taught[0].table.features)
    features = {n: np.concatenate([one.table.features[n] for one in taught]) for n in names}
    ranges = {n: _rounded([v.min(), v.mean(), v.max()]) for n, v in features.items()}
    sizes = np.array([len(one.aris) for one in taught])
    starts = np.cumsum(sizes) - sizes

    def per_set(values: np.ndarray, operation: np.ufunc = np.add) -> np.ndarray:
        return np.repeat(operation.reduceat(values, starts), sizes, axis=0)

    def chances_of(scores: np.ndarray) -> np.ndarray:
        odds = np.exp(np.maximum(scores - per_set(scores, np.maximum), -200))
        return odds / per_set(odds)

    terms = np.hstack(list(Ranker(ranges, {}).terms(features).values()))
    terms -= per_set(terms) / np.repeat(sizes, sizes)[:, None]  # only differences matter
    spreads = terms.std(axis=0) + 1e-3
    terms /= spreads
    wanted = chances_of(np.concatenate([one.aris for one in taught]) / LAG)
    counts = np.array([GROUP_WEIGHTS[one.group] for one in taught])
    counts = np.repeat(counts / counts.sum(), sizes)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = chances_of(terms @ weights)
        hits = per_set(chances * wanted)
        misfit = -(counts * wanted) @ np.log(chances * hits) / 2
        slopes = counts * (chances - wanted * (1 + chances / hits) / 2)
        return misfit + PENALTY * weights @ weights / 2, slopes @ terms + PENALTY * weights

    found = minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B", tol=1e-7).x
    weights = (SHARPENING * found / spreads).reshape(len(names), -1)
    return Ranker(ranges, dict(zip(names, map(_rounded, weights), strict=True)))


def _rounded(values: list[float]) -> list[float]:
    return [round(float(value), 4) for value in values]


def _as_json(ranker: Ranker) -> str:
    """With a line for each feature."""
    parts = [
        f'  "{name}": {{\n'
        + ",\n".join(f"    {json.dumps(key)}: {json.dumps(row)}" for key, row in rows.items())
        + "\n  }"
        for name, rows in vars(ranker).items()
    ]
    return "{\n" + ",\n".join(parts) + "\n}\n"


if __name__ == "__main__":
    (SELECTION / RANKER_FILE).write_text(_as_json(fit(examples())), encoding="utf-8")
