"""The search as a scikit-learn estimator."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("ignore")


def test_it_passes_scikit_learns_checks():
    results = check_estimator(cg.AutoCluster(), on_fail=None)
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    assert not failed
    assert sum(one["status"] == "passed" for one in results) > 35


def test_it_is_the_same_search_and_takes_a_raw_table(make_shop):
    frame, _ = make_shop(200)
    estimator = clone(cg.AutoCluster(ignore=["Region"])).fit(frame)
    np.testing.assert_array_equal(estimator.labels_, cg.choose_k(frame, ignore=["Region"]).labels)
    np.testing.assert_array_equal(estimator.predict(frame), estimator.labels_)
    assert estimator.feature_names_in_.tolist() == frame.columns.tolist()


def test_it_works_in_pipelines_and_searches(make_shop):
    (frame, segment), (fresh, truth) = make_shop(200), make_shop(200, seed=1)
    scaled = make_column_transformer((StandardScaler(), ["Income", "Orders"]))
    pipeline = make_pipeline(scaled, cg.AutoCluster(algorithm="kmeans"))
    search = GridSearchCV(
        pipeline, {"autocluster__k": [[2], [3]]}, scoring="adjusted_rand_score", cv=2
    )
    assert search.fit(frame, segment).best_params_ == {"autocluster__k": [3]}
    assert adjusted_rand_score(truth, search.predict(fresh)) > 0.9
