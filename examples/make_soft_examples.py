"""Writes iris_memberships.csv, records.csv, found_sets.txt and true_sets.txt."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.mixture import GaussianMixture

HERE = Path(__file__).parent


def memberships():
    X = pl.read_csv(HERE / "iris.csv")[:, :4].to_numpy()
    shares = GaussianMixture(3, covariance_type="diag", random_state=0).fit(X).predict_proba(X)
    frame = pl.DataFrame(shares, schema=["a", "b", "c"])
    frame.write_csv(HERE / "iris_memberships.csv", float_precision=4)


def records(rng):
    people = rng.permutation(np.repeat(np.arange(60), rng.choice([1, 1, 2, 2, 3, 4], 60)))
    clusters = np.where(np.isin(people, [4, 9, 31]), people + 1, people)
    clusters[rng.choice(len(people), 8, replace=False)] = np.arange(60, 68)
    columns = {
        "record_id": [f"R{number:03}" for number in range(1, len(people) + 1)],
        "person": [f"P{person}" for person in people],
        "cluster": clusters,
    }
    pl.DataFrame(columns).write_csv(HERE / "records.csv")


def sets(rng):
    true = [set(range(start, start + 24)) for start in range(0, 100, 20)]
    found = [{row for row in one if rng.random() < 0.95} for one in true]
    found[3:] = [found[3] | found[4]]
    for name, cover in (("true", true), ("found", found)):
        lines = (" ".join(map(str, sorted(one))) + "\n" for one in cover)
        (HERE / f"{name}_sets.txt").write_text("".join(lines))


if __name__ == "__main__":
    memberships()
    records(np.random.default_rng(0))
    sets(np.random.default_rng(0))
