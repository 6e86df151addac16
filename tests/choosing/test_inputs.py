"""Ranges of k, and scaling."""

import itertools
from typing import get_args

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.preprocessing import scale

from clustergauge.data.k_range import as_k_values
from clustergauge.data.options import DataOptions
from clustergauge.data.prepare import prepare
from clustergauge.errors import InputError, Notes
from clustergauge.measures.catalog import catalog
from clustergauge.rules.criteria import CRITERIA, CriterionName, find_criterion
from clustergauge.runtime.threads import Runner
from clustergauge.selection.stopping import IndexName


@pytest.mark.parametrize(
    "given",
    ["1-4", " 1 - 4 ", "1..4", "1:4", "1\u20134", "1 to 4", "4", "1,2, 3-4", 4, [4, 2.0, 1, 3, 3]],
)
def test_ways_to_give_a_range(given):
    assert as_k_values(given) == [1, 2, 3, 4]


@pytest.mark.parametrize("given", ["1-1000000", range(1, 10**12), 10**6, itertools.count(1)])
def test_a_huge_range_is_refused_without_being_listed(given):
    with pytest.raises(InputError, match="1,000 values"):
        as_k_values(given)


@pytest.mark.parametrize("given", ["", "a-b", "9-2", "0-5", "-3", "2.5", 0, 2.5, [], [2.5], [True]])
def test_bad_ranges(given):
    with pytest.raises(InputError):
        as_k_values(given)


def scaled(X, notes, **options):
    return prepare(
        X, DataOptions(scale="auto", **options), runner=Runner(), notes=notes
    ).points.values


@pytest.mark.parametrize("load", [load_iris, load_digits])
def test_columns_in_one_unit_are_left_alone(load):
    values, notes = load().data, Notes()
    assert scaled(values, notes) is values
    assert not notes


def test_gaps_between_clusters_are_not_taken_for_another_unit():
    rng = np.random.default_rng(0)
    levels = np.repeat([0, 30, 60], 50)
    in_a_line = rng.normal(size=(150, 2)) + np.outer(levels, [1, 0])
    assert scaled(in_a_line, Notes()) is in_a_line
    for values in in_a_line * [100, 1], np.column_stack([levels, in_a_line[:, 1]]):
        assert scaled(values, Notes()).std(axis=0) == pytest.approx(1)


@pytest.mark.parametrize("factor", [1, 2.0**600, 2.0**-600])
def test_columns_in_different_units_are_standardised(factor):
    wine, notes = load_wine(), Notes()
    with_constant = np.column_stack([wine.data, np.full(len(wine.data), 0.1)]) * factor
    names = [*wine.feature_names, "constant"]
    result = scaled(pl.DataFrame(with_constant, schema=names), notes, columns=names)
    assert result[:, :-1] == pytest.approx(scale(wine.data))
    assert not result[:, -1].any()
    assert "'proline' spreads" in notes[-1]


def test_the_types_list_every_name_of_a_curve():
    indices = [m.name for m in catalog().values() if m.compares_k and m.better != "neither"]
    assert set(get_args(IndexName)) == {"bic", "aic", *indices}
    assert {find_criterion(name).name for name in get_args(CriterionName)} == set(CRITERIA)
