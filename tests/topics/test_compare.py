import json
import math

import numpy as np
import pytest
from scipy import stats

import clustergauge as cg


@pytest.fixture(scope="module")
def models(themes):
    mixed = np.array(themes)[:, :10].T.reshape(6, 10).tolist()
    rerun = [words[2:] for words in themes[:4]][::-1]
    return {"mixed": mixed, "good": themes, "rerun": rerun}


@pytest.fixture(scope="module")
def comparison(models, documents):
    return cg.compare_topics(models, documents)


def test_each_model_scores_as_it_does_alone(comparison, models, documents):
    for name, topics in models.items():
        alone = cg.evaluate_topics(topics, documents)
        assert comparison[name].per_topic["c_npmi"] == pytest.approx(alone.per_topic["c_npmi"])
    assert comparison.ranking()[-1] == "mixed"


def test_intervals_are_students_and_welchs(comparison):
    good, mixed = (comparison[name].per_topic["c_npmi"] for name in ("good", "mixed"))
    score, difference = (
        comparison["good"].measures["c_npmi"],
        comparison.difference("good", "mixed"),
    )
    assert (score.low, score.high) == pytest.approx(
        stats.ttest_1samp(good, 0).confidence_interval()
    )
    welch = stats.ttest_ind(good, mixed, equal_var=False).confidence_interval()
    assert (difference.low, difference.high) == pytest.approx(welch)
    assert difference.low > 0


def test_topics_recur_in_a_rerun_whatever_their_order(comparison):
    rows = comparison.to_pandas("recurrence").set_index(["first", "second"])
    assert rows.loc["good", "rerun"].tolist() == [pytest.approx(0.8), 4, 4]
    assert rows.loc["mixed", "good"]["recurring"] == 0
    assert comparison["good"].per_topic["recurrence"] == pytest.approx([0.5] * 4 + [0.1] * 2)


def test_an_undefined_model_never_wins_and_is_reported_first(themes, documents):
    with pytest.warns(cg.ClusterGaugeWarning):
        comparison = cg.compare_topics({"absent": [["xx", "yy"]], 6: themes}, documents)
    assert comparison.ranking() == [6, "absent"]
    assert math.isnan(comparison.difference(6, "absent").estimate)
    assert comparison.notes[0].startswith("absent: Poor match")
    assert "match the texts poorly" in repr(comparison)
    json.dumps(comparison.to_dict(), allow_nan=False)


def test_one_model_is_no_comparison(themes, documents):
    with pytest.raises(cg.InputError, match="at least two"):
        cg.compare_topics([themes], documents)
