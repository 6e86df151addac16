"""Labels stay with their rows in a Dask frame whose order of rows need not repeat."""

import contextlib

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client

import clustergauge as cg

N = 1500
FEATURES = ["x", "y"]
MEASURES = ["calinski_harabasz", "silhouette", "adjusted_rand"]
rng = np.random.default_rng(0)
LABELS = rng.integers(3, size=N)
FRAME = pd.DataFrame(rng.normal(size=(N, 2)) + 5 * LABELS[:, None], columns=FEATURES).assign(
    id=np.arange(N),
    label=LABELS,
    truth=np.where(rng.random(N) < 0.8, LABELS, 3),
    weight=rng.uniform(1, 3, N),
)


def merged(frame):
    others = dd.from_pandas(FRAME.drop(columns=FEATURES)[::-1], npartitions=5, sort=False)
    return frame[["id", *FEATURES]].merge(others, on="id", broadcast=False)


REORDERED = {
    "shuffle": lambda frame: frame.shuffle("id"),
    "shuffle on disk": lambda frame: frame.shuffle("id", shuffle_method="disk"),
    "merge": merged,
}
FORMS = {
    "names": lambda frame: (frame, "label", "truth", "weight"),
    "series": lambda frame: (frame[FEATURES], frame["label"], frame["truth"], frame["weight"]),
    "values": lambda frame: [part.values for part in FORMS["series"](frame)],
    "arrays": lambda frame: [part.to_dask_array(lengths=True) for part in FORMS["series"](frame)],
    "mixed": lambda frame: (
        frame[["x", "y", "truth"]],
        frame["label"].values,
        "truth",
        frame["weight"],
    ),
}


def scores(X, labels, truth, weights):
    result = cg.evaluate(X, labels, truth=truth, sample_weight=weights, measures=MEASURES)
    return [result[name] for name in MEASURES]


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(scores(FRAME, "label", "truth", "weight"), rel=1e-9)


@pytest.fixture(scope="module", params=["loaded", "in chunks", "on a cluster"])
def place(request, in_chunks):
    with contextlib.ExitStack() as stack:
        if request.param == "in chunks":
            stack.enter_context(in_chunks())
        elif request.param == "on a cluster":
            settings = {"n_workers": 2, "threads_per_worker": 2, "memory_limit": 0}
            stack.enter_context(Client(dashboard_address=None, host="127.0.0.1", **settings))
        yield


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("step", REORDERED)
def test_after_a_shuffle_or_a_merge(place, expected, step, form):
    frame = REORDERED[step](dd.from_pandas(FRAME, npartitions=6))
    assert scores(*FORMS[form](frame)) == expected


@pytest.mark.parametrize("form", ["names", "series"])
def test_when_every_computation_gives_another_order(place, expected, form):
    frame = dd.from_pandas(FRAME, npartitions=4).map_partitions(lambda part: part.sample(frac=1))
    assert scores(*FORMS[form](frame)) == expected


def test_labels_alone_and_several_labellings(place):
    frame = merged(dd.from_pandas(FRAME, npartitions=6))
    agreement = cg.adjusted_rand(FRAME["truth"], LABELS)
    assert cg.adjusted_rand(frame["truth"], frame["label"]) == pytest.approx(agreement)
    found = cg.compare(frame[FEATURES], frame[["label", "truth"]], measures="calinski_harabasz")
    assert found["label"]["calinski_harabasz"] == pytest.approx(
        cg.calinski_harabasz(FRAME[FEATURES], LABELS)
    )


def test_texts_stay_with_their_labels(place):
    words = np.array(["tea cup milk", "goal team club", "vote party law"])[LABELS[:90]]
    frame = dd.from_pandas(FRAME[:90].assign(body=words), npartitions=4).shuffle("id")
    for result in (
        cg.evaluate(frame["body"], frame["label"], measures="cluto_i2"),
        cg.evaluate(frame, "label", text="body", measures="cluto_i2"),
    ):
        assert result["cluto_i2"] == pytest.approx(90)  # each text is like its whole cluster


def test_separate_shuffles_that_cannot_agree_are_a_warning(place):
    frame = dd.from_pandas(FRAME, npartitions=6)
    with pytest.warns(cg.ClusterGaugeWarning, match="partitioned differently"):
        cg.calinski_harabasz(frame.shuffle("id")[FEATURES], frame.shuffle("x")["label"])
