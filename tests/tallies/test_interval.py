"""Each kind of interval against SciPy's."""

import numpy as np
import pytest
from scipy import stats

from clustergauge.measures.interval import Interval

A, B = np.array([1.0, 4, 2, 8, 5]), np.array([0.0, 1, 1.5])


def test_the_mean_of_one_sample():
    expected = stats.ttest_1samp(A, 0).confidence_interval()
    assert Interval.around(A.mean(), stats.sem(A), 4) == pytest.approx(tuple(expected))
    assert Interval.welch(A.mean(), [np.append(A, np.nan)]) == pytest.approx(tuple(expected))


def test_the_difference_of_two_means():
    expected = stats.ttest_ind(A, B, equal_var=False).confidence_interval()
    assert Interval.welch(A.mean() - B.mean(), [A, B]) == pytest.approx(tuple(expected))
    assert not Interval.welch(0, [A, B[:1]]).defined


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_a_share(hits):
    expected = stats.binomtest(hits, 20).proportion_ci(method="wilson")
    assert Interval.wilson(hits / 20, 20) == pytest.approx(tuple(expected))
