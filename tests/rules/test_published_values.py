"""The rules against values recorded from R and printed in a textbook."""

import json

import pytest

from clustergauge.rules import gap, variance

SIZES = {"ruspini": (75, 2), "wine": (178, 13)}


@pytest.fixture(scope="module")
def recorded(reference_data):
    return json.loads((reference_data / "validity/oracle/expected_k.json").read_text())


@pytest.fixture(scope="module")
def textbook(reference_data):
    return json.loads((reference_data / "validity/oracle/textbook.json").read_text())


def curve(entry, field="value"):
    return dict(zip(entry["k"], entry[field], strict=True))


@pytest.mark.parametrize("name", SIZES)
def test_rules_on_sums_of_squares_match_nbclust(recorded, name):
    expected, (n, d) = recorded[name], SIZES[name]
    within = curve(expected["wss"])
    up_to_8 = {k: w for k, w in within.items() if k <= 8}
    for rule in (
        variance.calinski_harabasz(up_to_8, n, within[1]),
        variance.hartigan(within, n),
        variance.krzanowski_lai(within, d),
    ):
        wanted = curve(expected[rule.name])
        assert {k: rule.scores[k] for k in wanted} == pytest.approx(wanted, abs=2e-4)
        assert rule.k == expected[rule.name].get("chosen", rule.k)


@pytest.mark.parametrize("name", SIZES)
@pytest.mark.parametrize("power", ["gap_power1", "gap_power2"])
def test_gap_selections_match_r(recorded, name, power):
    entry = recorded[name][power]
    assert gap.select(curve(entry, "gap"), curve(entry, "se")) == entry["chosen"]


def test_gap_selections_on_the_textbook_curve(textbook):
    entry = textbook["gap_curve"]
    gaps, deviations = curve(entry, "gap"), curve(entry, "sd")
    assert gap.select(gaps, deviations) == entry["cluster_maxSE"]
    doubled = {k: 2 * deviation for k, deviation in deviations.items()}
    assert gap.select(gaps, doubled)["Tibs2001SEmax"] == entry["chosen_2sd"]


def test_second_difference_of_the_textbook_index(textbook):
    entry = textbook["calinski_harabasz_curve"]
    assert variance.ch_second_difference(curve(entry)).k == entry["chosen_by_second_difference"]
