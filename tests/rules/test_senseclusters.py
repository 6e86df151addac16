"""Compat mode against what clusterstopping.pl 1.03 wrote on its own test inputs."""

import pytest

import clustergauge as cg
from clustergauge.rules.criteria import CRITERIA
from clustergauge.rules.senseclusters import end_of_sweep

RUNS = {
    "A1": ("i2", {}, {"pk3": 8}),
    "A2": ("e1", {"precision": 6}, {"pk1": 10, "pk2": 2, "pk3": 2, "gap": 2}),
    "A3": ("i2", {}, {"pk1": 19, "pk2": 6, "pk3": 3}),
    "A4": ("i2", {"delta": 2, "pk1-threshold": -0.6}, {"pk1": 5, "pk2": 3, "pk3": 3, "gap": 2}),
    "A5": ("h1", {"delta": 2}, {"pk1": 26, "pk2": 6, "pk3": 39}),
    "A6": ("i1", {}, {"pk1": 1, "pk2": 2, "pk3": 2, "gap": 3}),
    "A7": ("i2", {"delta": 0}, {"pk1": 14, "pk2": 6, "pk3": 5, "gap": 1}),
    "A8": ("i2", {"delta": 0}, {"pk1": 1, "pk2": 5, "pk3": 4, "gap": 4}),
}
FOUR_PERFECT_CLUSTERS = {1: 40.0, 2: 54.6, 3: 68.3, 4: 80.0, 5: 80.0}


@pytest.fixture
def recorded(reference_data):
    return reference_data / "stopping/senseclusters/stopping/recorded"


def read(path):
    return {int(line.split()[0]): float(line.split()[1]) for line in path.read_text().splitlines()}


@pytest.mark.parametrize("run", RUNS)
def test_recorded_answers_and_scores(cli, recorded, run):
    criterion, options, expected = RUNS[run]
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += ["--reference", recorded / f"test{run}.exp.dat"] * ("gap" in expected)
    curve = recorded / f"test{run}.cr.dat"
    got = cli(
        "stop", curve, "--criterion", criterion, "--compat", "senseclusters", *flags, "--json"
    )
    assert got.json["k"] == expected["pk3"]
    for name, k in expected.items():
        rule = got.json["rules"][name]
        assert rule["k"] == k
        scores = {int(at): score for at, score in rule["scores"].items()}
        assert scores == pytest.approx(read(recorded / f"test{run}.{name}.dat"), abs=1e-9)


@pytest.mark.parametrize("run", RUNS)
def test_the_delta_rule_ends_where_the_program_did(recorded, run):
    criterion, options, _ = RUNS[run]
    curve = read(recorded / f"test{run}.cr.dat")
    assert end_of_sweep(curve, CRITERIA[criterion], options.get("delta")) == max(curve)


def test_a_recorded_sweep_is_read_whole_unless_a_delta_is_given(recorded):
    curve = read(recorded / "testA7.cr.dat")
    assert cg.stopping_rules(curve, criterion="i2", compat="senseclusters").curve == curve
    cut = cg.stopping_rules(curve, criterion="i2", compat="senseclusters", delta=1)
    assert len(cut.curve) < len(curve)


def test_a_longer_curve_is_cut_by_the_default_delta():
    longer = FOUR_PERFECT_CLUSTERS | {6: 80.01, 7: 80.02}
    result = cg.stopping_rules(longer, criterion="i2", compat="senseclusters")
    assert result.curve == FOUR_PERFECT_CLUSTERS


def test_outside_compat_mode_a_score_below_the_band_cannot_win():
    assert cg.stopping_rules(FOUR_PERFECT_CLUSTERS, criterion="i2").rules["pk2"].k == 2


def test_for_e1_pk3_takes_the_score_nearest_the_band_except_in_compat_mode():
    curve = dict(enumerate([900, 600, 400, 300, 290, 280, 270, 260, 250, 240, 230, 230], 1))
    ours = cg.stopping_rules(curve, criterion="e1").rules["pk3"]
    theirs = cg.stopping_rules(curve, criterion="e1", compat="senseclusters").rules["pk3"]
    # The scores at 2, 3 and 4 are 12/13, 8/9 and 20/23, and the band ends at 0.917.
    assert (ours.k, theirs.k) == (3, 4)
