"""The coordinates that a search gives to categories, flags and ordered answers."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import clustergauge as cg
from clustergauge.data.options import DataOptions
from clustergauge.data.prepare import prepare
from clustergauge.data.transform import Transform
from clustergauge.errors import Notes
from clustergauge.explaining.model import STORED
from clustergauge.formats.plain import from_plain, to_plain
from clustergauge.runtime.threads import Runner

N = 120
ROW = np.arange(N)
rng = np.random.default_rng(0)
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
FRAME = pd.DataFrame(
    {
        "age": rng.normal(40, 9, N),
        "town": np.array(["Bern", "Chur", "Sion"])[ROW % 3],
        "owner": np.where(ROW % 2, "yes", "no"),
        "member": ROW % 2,
        "rare": (ROW == 7).astype(int),
        "mood": np.array(AGREEMENT)[ROW % 5],
    }
)


def prepared(X, notes=None, **options):
    reading, notes = DataOptions(**{"scale": "auto"} | options), Notes() if notes is None else notes
    return prepare(X, reading, runner=Runner(), notes=notes, all_kinds=True)


def column_of(answers):
    return pd.DataFrame({"q": list(answers) * 6})


@pytest.mark.parametrize("scale", ["auto", "standard"])
def test_a_column_of_categories_weighs_as_a_typical_number(scale):
    dataset = prepared(FRAME.drop(columns="mood"), scale=scale)
    assert dataset.category_of.tolist() == [-1, 1, 1, 1, 2, 3, 4]
    assert dataset.take(ROW[:5]).feature_of.tolist() == [0, 1, 1, 1, 2, 3, 4]
    points = dataset.points.values
    age, *even, rare = np.bincount(dataset.feature_of, points.var(axis=0))
    assert age == pytest.approx(1 if scale == "standard" else FRAME["age"].var(ddof=0))
    assert even == pytest.approx([age] * 3)
    assert rare < age / 25
    assert points[:, -1].max() == points[:, -2].max()


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_the_units_of_the_numbers_do_not_matter(size):
    frame = FRAME[["age", "town", "rare"]]
    usual, extreme = (
        cg.choose_k(frame.assign(age=frame["age"] * unit), algorithm="kmeans", k=[4])
        for unit in (1, size)
    )
    assert extreme.levels[0].scores["silhouette"] == pytest.approx(
        usual.levels[0].scores["silhouette"]
    )


def test_flags_keep_their_units_if_asked_and_shares_are_no_flags():
    X = np.column_stack([FRAME["age"] / 20, ROW % 2 + 1, ROW % 3 / 2])
    dataset = prepared(X, scale="none")
    np.testing.assert_array_equal(dataset.points.values, X)
    assert dataset.category_of.tolist() == [-1, 1, -1]
    assert prepared(X[:, [0, 2]]).category_of is None


@pytest.mark.parametrize(
    "options", [{}, {"scale": "standard"}, {"metric": "gower"}, {"missing": "impute"}]
)
def test_the_transform_is_stored_and_fitted_alike_in_chunks(in_chunks, tmp_path, options):
    frame = FRAME.assign(town=FRAME["town"].where(ROW % 11 > 0))
    dataset = prepared(frame, **options)
    stored = json.dumps(to_plain(dataset.transform, STORED), allow_nan=False)
    restored = from_plain(json.loads(stored), Transform, STORED)
    assert restored == dataset.transform
    rows = slice(None) if dataset.rows is None else dataset.rows
    np.testing.assert_array_equal(restored.apply(frame)[rows], dataset.points.values)
    frame.to_parquet(tmp_path / "t.parquet")
    with in_chunks(100):
        chunked = prepared(tmp_path / "t.parquet", **options).points
        assert chunked.is_chunked
        np.testing.assert_allclose(chunked.in_memory().values, dataset.points.values, atol=1e-12)


@pytest.mark.parametrize("name", ["town", "owner"])
def test_a_new_category_is_equally_far_from_all(name):
    dataset = prepared(FRAME[[name]])
    distances = cdist(dataset.transform.apply(pd.DataFrame({name: ["?!"]})), dataset.points.values)
    assert distances.min() == pytest.approx(distances.max())
    assert distances.min() > 0


def test_an_empty_category_costs_no_row_unless_asked():
    frame, notes = FRAME.assign(town=FRAME["town"].where(ROW > 4, "n/a")), Notes()
    assert prepared(frame, notes).n == N
    assert "Empty cells count as a category of their own in town." in notes
    assert prepared(frame, missing="drop").n == N - 5


def test_rare_categories_are_pooled_and_too_many_are_left_out():
    row, notes = np.arange(600), Notes()
    frame = pd.DataFrame({"brand": np.where(row < 500, row % 5, row), "street": row % 100})
    frame = frame.map("kind {}".format)
    dataset = prepared(frame, notes)
    assert dataset.points.d == 20
    assert (np.count_nonzero(dataset.points.values, axis=1) == 1).all()
    assert "In 'brand', the 86 rarest categories count as one." in notes
    assert dataset.schema.left_out == {"street": "too many different categories"}
    with pytest.raises(cg.InputError, match="100 different values"):
        prepared(frame, columns="street")
    assert prepared(frame, columns="street", metric="gower").points.d == 100


@pytest.mark.parametrize(
    "scale",
    [
        "STRONGLY DISAGREE|disagree|Neither agree nor disagree|Agree|strongly  agree",
        "Disagree strongly|Disagree|Mildly disagree|Undecided|Mildly agree|Agree|Agree strongly",
        "Strongly disagree|Disagree|Agree|Strongly agree",
        "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
        "Not at all satisfied|Slightly satisfied|Moderately satisfied|Very satisfied",
        "Never|Rarely|Sometimes|Often|Always",
        "Almost never|Seldom|Occasionally|Frequently|Very often|Almost always",
        "Never|Monthly|Weekly|Daily",
        "Extremely unlikely|Unlikely|Neutral|Likely|Extremely likely",
        "Not at all likely|Not so likely|Somewhat likely|Very likely|Extremely likely",
        "Definitely not|Probably not|Might or might not|Probably|Definitely",
        "Unimportant|Of little importance|Moderately important|Important|Very important",
        "Not important|Slightly important|Fairly important|Important|Very important",
        "Very poor|Poor|Fair|Good|Very good|Excellent",
        "Terrible|Below average|Average|Above average|Outstanding",
        "very_low|low|medium|high|very_high",
        "Not at all|A little|Moderately|Quite a bit|Extremely",
        "Much worse|Somewhat worse|About the same|Somewhat better|Much better",
        "Very unhappy|Unhappy|Happy|Very happy",
        "1 - Strongly disagree|2 - Disagree|3 - Neutral|4 - Agree|5 - Strongly agree",
        "Agree (1)|Neutral (2)|Disagree (3)",
        "1 = Poor|2|3|4|5 = Excellent",
        "1 (Not at all)|2|3|4|5|6|7 (Very much)",
    ],
)
def test_ordered_answers_are_ranked(scale):
    levels = scale.split("|")
    dataset = prepared(column_of(levels[::-1]))
    assert dataset.schema.kinds == {"q": "ordinal"}
    assert dataset.schema.levels == {"q": levels}
    assert dataset.points.values[: len(levels), 0].tolist() == list(range(len(levels), 0, -1))
    assert dataset.category_of is None


@pytest.mark.parametrize(
    "cells",
    [
        "1 - Red|2 - Green|3 - Blue",
        "Married|Unmarried|Not married",
        "High|Low|Wide",
        "Good|Often|Agree",
        "Agree|Disagree",
    ],
)
def test_other_words_are_categories(cells):
    assert prepared(column_of(cells.split("|"))).schema.kinds == {"q": "categorical"}


def test_an_answer_that_nobody_gave_keeps_its_place():
    ranks = pd.DataFrame({"a": [1, 2, 3, 4, 5] * 4, "b": [1, 4, 4, 5, 5] * 4, "c": [4, 5] * 10})
    words = ranks.map(lambda rank: AGREEMENT[rank - 1])
    np.testing.assert_array_equal(prepared(words, scale="none").points.values, ranks)
    alone = prepared(column_of(["Disagree", "Neutral", "Agree", "Strongly agree"]))
    assert alone.points.values[:4, 0].tolist() == [2, 3, 4, 5]


def test_a_reply_off_the_scale_is_empty_and_a_new_answer_lies_between_its_neighbours():
    notes = Notes()
    dataset = prepared(column_of([*AGREEMENT, "Don't know"]), notes, missing="impute")
    assert dataset.points.values[:6, 0].tolist() == [1, 2, 3, 4, 5, 3]
    assert 'Among ordered answers, "Don\'t know" counts as empty.' in notes
    new = pd.DataFrame({"q": ["AGREE", "Somewhat agree", "Completely agree", "Purple", None]})
    assert dataset.transform.apply(new)[:, 0].tolist() == [4, 3.5, 5, 3, 3]


def test_a_declared_order_is_followed():
    levels, cells = ["XS", "S", "M", "L"], ["L", "XS", "M"] * 4
    for frame in (
        pd.DataFrame({"size": pd.Categorical(cells, levels, ordered=True)}),
        pl.DataFrame({"size": pl.Series(cells, dtype=pl.Enum(levels))}),
    ):
        dataset = prepared(frame)
        assert dataset.schema.levels == {"size": levels}
        assert dataset.points.values[:3, 0].tolist() == [4, 1, 3]
