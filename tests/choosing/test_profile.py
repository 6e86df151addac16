"""The table that describes the recommended clusters."""

import numpy as np
import pandas as pd
import pytest

import clustergauge as cg


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    group = np.arange(90) % 3
    income = 30_000 * (group + 1) + rng.normal(0, 2000, 90)
    return pd.DataFrame(
        {"age": rng.normal(40, 9, 90), "income": income, "visits": 4.5 * group + rng.random(90)}
    )


@pytest.mark.parametrize("with_noise", [False, True])
def test_means_are_in_the_units_of_the_table(frame, with_noise):
    frame.loc[5, "age"] = np.nan
    ready = {"labelings": [np.where(np.arange(90) < 8, -1, np.arange(90) % 3)]}
    choice = cg.choose_k(
        frame, scale="standard", **(ready if with_noise else {"algorithm": "kmeans", "k": [3]})
    )
    used = frame[choice.labels >= 0]
    groups = used.groupby(choice.labels[choice.labels >= 0])
    found = choice.to_pandas("means").set_index("column")
    np.testing.assert_allclose(found.loc[frame.columns].iloc[:, :-1], groups.mean().T)
    explained = groups.transform("mean").var() / used.var()
    np.testing.assert_allclose(found.loc[frame.columns, "explained"], explained)
    assert found.index[-1] == "age"
    assert "Each cluster's medians" in str(choice)


def test_an_array_has_no_named_columns_to_describe(frame):
    assert "means" not in cg.choose_k(frame.to_numpy(), algorithm="kmeans", k=[3]).to_dict()
