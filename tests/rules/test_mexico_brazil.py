"""Pedersen's 2005 series: 321 contexts of the names Mexico and Brazil."""

import csv

import pytest

import clustergauge as cg


@pytest.fixture
def stop(examples):
    with (examples / "mexico_brazil.csv").open() as file:
        rows = list(csv.DictReader(file))

    def run(column, **options):
        values = {int(row["k"]): float(row[column]) for row in rows}
        return cg.stopping_rules(values, n=321, criterion=column.lower(), **options)

    return run


def answers(result, *names):
    return [result.rules[name].k for name in names]


def test_the_example_holds_the_published_figures(examples, reference_data):
    def figures(path):
        return [[float(cell) for cell in line.split(",")] for line in path.read_text().split()[1:]]

    name = "mexico_brazil.csv"
    assert figures(examples / name) == figures(reference_data / "stopping" / name)


def test_pedersens_indices(stop):
    rules = stop("H1").rules
    ch = [109621.99, 45042.49, 27304.05, 18944.84, 14093.96, 11064.13, 8960.78, 7456.98, 6317.29]
    nch = [0.9283, 0.5613, 0.4089, 0.3294, 0.2816, 0.2475, 0.2231, 0.2040, 0.1890]
    assert rules["pedersen_ch"].scores == pytest.approx(dict(enumerate(ch, 2)), abs=0.005)
    assert rules["pedersen_nch"].scores == pytest.approx(dict(enumerate(nch, 2)), abs=5e-5)
    assert rules["pedersen_ch"].series["change"][2] == pytest.approx(ch[1] - ch[0], abs=0.01)
    assert rules["knee_inverse_h1"].series["inverse_h1"][3] == pytest.approx(283.29, abs=0.005)


def test_answers_on_h1(stop):
    result = stop("H1")
    assert result.k == 2
    assert answers(result, "pk1", "pk2", "pk3", "knee", "knee_inverse_h1") == [2] * 5
    assert answers(result, "pedersen_ch", "pedersen_nch", "elbow") == [3] * 3
    assert result.rules["pk1"].scores[2] == pytest.approx(-0.8862, abs=5e-5)
    assert "cannot be at 2" in repr(result)


def test_answers_on_i1(stop):
    result = stop("I1")
    assert result.k == 2
    assert answers(result, "calinski_harabasz", "hartigan", "pk1", "elbow") == [2, 2, 1, 2]
    ch = [51.13, 29.94, 22.57, 18.42, 15.83, 13.92, 12.52, 11.45, 10.63]
    hartigan = [51.13, 7.68, 6.76, 5.10, 4.62, 3.70, 3.45, 3.34, 3.36]
    rules = result.rules
    assert rules["calinski_harabasz"].scores == pytest.approx(dict(enumerate(ch, 2)), abs=0.005)
    assert rules["hartigan"].scores == pytest.approx(dict(enumerate(hartigan, 1)), abs=0.005)


def test_pk1_is_mirrored_for_e1_except_in_compat_mode(stop):
    assert answers(stop("E1"), "pk1", "pk2", "pk3", "knee", "elbow") == [2, 2, 2, 2, 3]
    with pytest.warns(cg.ClusterGaugeWarning, match="had not ended"):
        assert stop("E1", compat="senseclusters").rules["pk1"].k == 8


def test_compat_mode_rounds_as_senseclusters_does(stop):
    with pytest.warns(cg.ClusterGaugeWarning, match="had not ended"):
        rules = stop("H1", compat="senseclusters").rules
    assert [rules["pk1"].scores[k] for k in (2, 3)] == [-0.8385, -0.3615]
    assert [rules["pk2"].series[end][2] for end in ("band_low", "band_high")] == [0.6881, 1.9085]
