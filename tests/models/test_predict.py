"""What holds for every family: it can be named, and its models assign rows."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from clustergauge.data.dataset import Dataset
from clustergauge.data.documents.reading import as_documents
from clustergauge.data.rows import Rows
from clustergauge.models.family import View
from clustergauge.models.model import predict_each
from clustergauge.models.registry import ALGORITHMS, AUTOMATIC, families
from clustergauge.selection.sample import Sample

ROWS, TRUTH = make_blobs(400, centers=20 * np.eye(3) + 5, random_state=0)
KNOWN = Dataset(300, points=Rows(ROWS[:300]), documents=as_documents(ROWS[:300]))


def test_the_names_are_those_of_the_registry():
    assert ("auto", *families()) == ALGORITHMS


@pytest.mark.parametrize("name", list(families()))
def test_a_model_gives_back_its_labels_and_places_new_rows(name):
    found = families()[name].sweep(View(KNOWN), [3])[3]
    predicted = pickle.loads(pickle.dumps(found.model)).predict(ROWS)
    assert predicted[:300].tolist() == found.partition.codes.tolist()
    assert adjusted_rand_score(TRUTH, predicted) == 1


def test_models_of_a_transformed_sample_take_rows_as_given():
    moved = ROWS * 1000 + 1e9
    sample = Sample.bounded(Dataset(300, points=Rows(moved[:300])), 0, transforms=False)
    quick = [families()[name].configured(quick=True) for name in AUTOMATIC]
    models = [family.sweep(sample.views[0], [3])[3].model for family in quick]
    for model, together in zip(models, predict_each(models, moved), strict=True):
        assert adjusted_rand_score(TRUTH, together) == 1
        assert model.predict(moved).tolist() == together.tolist()
