"""What must hold for every clustering measure in the catalog, present and future."""

import numpy as np
import pytest
from scipy import sparse

import clustergauge as cg
from clustergauge.measures.catalog import catalog

MEASURES = [m for m in catalog().values() if m.kind in ("internal", "external")]
ON_ANGLES = {m.name for m in MEASURES if "similarities" in m.needs}
WITH_UNITS = {"widest_gap": 1, "separation_index": 1}
WITH_UNITS |= dict.fromkeys(["wss", "bss", "ball_hall", "pbm", "hubert_internal"], 2)
WITH_UNITS |= {"sd_separation": -1, "sd_index": -1, "trace_cov_w": 4}
# These take logarithms or a power for each column; test_scatter.py scales them.
WITH_OTHER_UNITS = {"marriott", "banfield_raftery", "scott_symons"}


@pytest.fixture(scope="module", params=[0, 1])
def case(request):
    rng = np.random.default_rng(request.param)
    truth = rng.integers(4, size=120)
    X = rng.uniform(5, 15, (4, 5))[truth] + rng.normal(size=(120, 5))
    labels = np.where(rng.random(120) < 0.85, truth, rng.integers(-1, 5, size=120))
    # On a grid, so that shifting and scaling round nothing.
    return np.round(X * 2**20) / 2**20, labels, truth


def scores(X, labels, truth, **options):
    result = cg.evaluate(X, labels, truth=truth, measures="all", **options)
    return {m.name: result[m.name] for m in MEASURES}


def assert_same(found, expected, but=()):
    kept = {name: value for name, value in expected.items() if name not in but}
    # These have no value where a cluster is one row, or flat, as one may be here.
    for name in ("banfield_raftery", "scott_symons"):
        if np.isnan(kept.get(name, 0)):
            assert np.isnan(found[name])
            del kept[name]
    assert {name: found[name] for name in kept} == pytest.approx(kept, rel=1e-9, abs=1e-12)


def test_row_order(case):
    order = np.random.default_rng(5).permutation(120)
    assert_same(scores(*(part[order] for part in case)), scores(*case))


def test_label_names(case):
    X, labels, truth = case
    renamed = np.array(["e", "b", "d", "a", "c", "none"])[labels]
    assert_same(scores(X, renamed, 7 - 3 * truth, noise_label="none"), scores(*case))


def test_shift(case):
    X, labels, truth = case
    assert_same(scores(X + 2.0**30, labels, truth), scores(*case), but=ON_ANGLES)


@pytest.mark.parametrize("factor", [2.0**-200, 8, 2.0**200])
def test_scale(case, factor):
    X, labels, truth = case
    found = scores(X * factor, labels, truth)
    unscaled = {name: value / factor ** WITH_UNITS.get(name, 0) for name, value in found.items()}
    assert_same(unscaled, scores(*case), but=WITH_OTHER_UNITS)


def test_storage(case):
    X, labels, truth = case
    single = X.astype(np.float32)
    assert_same(scores(sparse.csr_array(X), labels, truth), scores(*case))
    assert_same(scores(single, labels, truth), scores(single.astype(float), labels, truth))


def test_whole_weights_equal_repeated_rows(case):
    weights = np.random.default_rng(6).integers(0, 4, size=120)
    weighted = cg.evaluate(case[0], case[1], truth=case[2], measures="all", sample_weight=weights)
    unsupported = {
        name for name, score in weighted.measures.items() if "weight" in (score.reason or "")
    }
    assert unsupported <= ON_ANGLES | {"dbcv"}
    expected = scores(*(np.repeat(part, weights, axis=0) for part in case))
    assert_same({name: weighted[name] for name in expected}, expected, but=unsupported)


@pytest.mark.filterwarnings("ignore:scott_symons is undefined")
def test_the_function_gives_the_panel_value(case):
    X, labels, truth = case
    found = {
        m.name: getattr(cg, m.name)(X if m.kind == "internal" else truth, labels) for m in MEASURES
    }
    assert all(type(value) is float for value in found.values())
    assert_same(found, scores(*case))


def test_the_declared_direction_prefers_true_labels_to_shuffled_ones(case):
    X, _, truth = case
    good, bad = (
        scores(X, truth, truth),
        scores(X, np.random.default_rng(7).permutation(truth), truth),
    )
    signs = {"higher": 1, "lower": -1, "neither": 0}
    wrong = [
        m.name
        for m in MEASURES
        if np.sign(round(good[m.name] - bad[m.name], 12)) != signs[m.better]
    ]
    assert wrong == []


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
@pytest.mark.parametrize("seed", range(60))
def test_tiny_degenerate_input_gives_a_value_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 7)
    X, labels, truth = rng.integers(0, 2, (n, 2)), rng.integers(-1, 3, n), rng.integers(0, 2, n)
    noise = [None, "drop", "cluster", "singletons"][seed % 4]
    weights = rng.choice([0.25, 1, 2.5], n) if seed % 5 == 0 else None
    result = cg.evaluate(X, labels, truth=truth, measures="all", noise=noise, sample_weight=weights)
    for name, score in result.measures.items():
        assert np.isnan(score.value) == bool(score.reason), name
    assert "Scores" in str(result)
    assert len(result.points["row"]) == n
