"""Models give back their labels, and their files open whole or not at all."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering

import clustergauge as cg
from clustergauge.explaining.model import STORED, _checksum
from clustergauge.models.registry import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

VERSION_1 = Path(__file__).parent / "version_1"
CLOUD = np.random.default_rng(0).normal(size=(150, 3)) + 2.5 * np.eye(3)[np.arange(150) % 3]


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.json")
    return cg.load_model(tmp_path / "model.json")


def assert_gives_back(choice, X, tmp_path):
    used = np.delete(np.arange(len(choice.labels)), choice.unlabelled_rows)
    assert choice.k > 1
    for level in choice.levels:
        for model in (level.model, reloaded(level.model, tmp_path)):
            np.testing.assert_array_equal(model.predict(X)[used], level.labels[used])
    np.testing.assert_array_equal(choice.predict(X), choice.model.predict(X))


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, AgglomerativeClustering(linkage="complete")])
def test_every_algorithms_model_gives_back_its_labels(algorithm, tmp_path):
    assert_gives_back(cg.choose_k(CLOUD, algorithm=algorithm, k=[4, 5]), CLOUD, tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"missing": "impute"},
        {"metric": "gower"},
        {"metric": "gower", "missing": "pairwise", "k": [3, 4]},
        {"metric": "canberra", "algorithm": "average", "k": [3]},
        {"labelings": {"given": np.where(np.arange(200) % 9, np.arange(200) % 4, -1)}},
    ],
)
def test_a_tables_model_gives_back_its_labels(options, make_shop, tmp_path):
    frame, _ = make_shop(200)
    frame.loc[::17, "Height"] = np.nan
    assert_gives_back(cg.choose_k(frame, **options), frame, tmp_path)


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (squareform(pdist(CLOUD)), {"metric": "precomputed"}),
        (np.exp(-squareform(pdist(CLOUD))), {"similarity": "graph"}),
        (sparse.csr_array(np.rint(np.abs(CLOUD)) + np.eye(3)[np.arange(150) % 3]), {}),
        (sparse.csr_array(CLOUD), {"algorithm": "kmeans"}),
        (CLOUD[:, :2] * 20 + (0, 170), {"metric": "haversine"}),
        (np.rint(CLOUD), {}),
        (CLOUD.astype(np.float32) + 1e4, {"algorithm": "ward"}),
    ],
    ids=["distances", "graph", "counts", "sparse", "globe", "lattice", "far off"],
)
def test_other_datas_models_give_back_their_labels(X, options, tmp_path):
    X = np.clip(X, (-89, 0), (89, 359)) if options.get("metric") == "haversine" else X
    assert_gives_back(cg.choose_k(X, k=[3, 4], **options), X, tmp_path)


@pytest.mark.parametrize("options", [{}, {"similarity": "correlation", "row_model": "log"}])
def test_a_model_of_texts_places_new_ones(examples, options, tmp_path):
    choice = cg.choose_k(examples / "articles.csv", text="body", **options)
    assert_gives_back(choice, examples / "articles.csv", tmp_path)
    frame = pd.read_csv(examples / "articles.csv")
    football = pd.Series(choice.labels[frame["topic"] == "football"]).mode()[0]
    new = ["The striker scored a goal in the league match", "Völlig unbekannte Wörter", ""]
    result = cg.assign(choice.model, new)
    assert result.labels.tolist() == [football, -1, -1]
    assert result.unusual.tolist()[1:] == [True, False]


def test_no_clusters_is_a_model_too(tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 2))
    choice = cg.choose_k(X)
    assert (choice.k, choice.explanation) == (1, None)
    assert reloaded(choice.model, tmp_path).predict(X[:3] + 5).tolist() == [0, 0, 0]
    np.testing.assert_array_equal(choice.levels[1].model.predict(X), choice.levels[1].labels)
    with pytest.raises(cg.InputError, match="Only a result's levels"):
        _ = next(one for one in choice.candidates if one.reason is None).model


def test_a_model_says_whether_it_holds_rows(tmp_path):
    def holds_a_row(model):
        model.save(tmp_path / "m.json")
        text = (tmp_path / "m.json").read_text()
        assert json.loads(text)["contains_rows"] == model.contains_rows
        return any(all(repr(cell) in text for cell in row) for row in CLOUD.tolist())

    for algorithm, expected in (("kmeans", False), ("gmm", False), ("kmedoids", True)):
        model = cg.choose_k(CLOUD, algorithm=algorithm, k=[3]).model
        assert model.contains_rows == expected
        assert holds_a_row(model) == expected
    model = cg.explain(CLOUD, np.arange(150) % 3).model
    assert (model.contains_rows, holds_a_row(model)) == (False, False)
    assert cg.explain(CLOUD, np.minimum(np.arange(150), 1)).model.contains_rows


def test_accuracy_is_that_on_fresh_rows():
    rng = np.random.default_rng(0)
    labels = np.arange(6000) % 3
    X = rng.normal(size=(6000, 40)) + 1.5 * np.eye(40)[labels]
    model = cg.explain(X[:300], labels[:300]).model
    fresh = np.mean(model.predict(X[300:]) == labels[300:])
    assert model.accuracy == pytest.approx(fresh, abs=0.06)
    assert np.mean(model.predict(X[:300]) == labels[:300]) > model.accuracy + 0.03


def test_names_may_be_edited_and_labels_keep_their_types(tmp_path):
    for labels in (["a", "b", "c"], [10, 20, 30], [0.5, 1.5, 2.5]):
        given = np.array(labels)[np.arange(150) % 3]
        model = reloaded(cg.explain(CLOUD, given).model, tmp_path)
        assert model.predict(np.eye(3) * 3).tolist() == labels
    stored = json.loads((tmp_path / "model.json").read_text())
    stored["names"]["0.5"] = "Loyal"
    (tmp_path / "model.json").write_text(json.dumps(stored, indent=1, sort_keys=True))
    assert cg.load_model(tmp_path / "model.json").names[0.5] == "Loyal"


def test_a_function_cannot_be_stored_and_data_is_not_replaced(tmp_path):
    choice = cg.choose_k(CLOUD, metric=lambda a, b: abs(a - b).sum(), algorithm="kmedoids", k=[3])
    np.testing.assert_array_equal(choice.predict(CLOUD), choice.labels)
    with pytest.raises(cg.InputError, match="give the metric by name"):
        choice.model.save(tmp_path / "m.json")
    assert str(pickle.loads(pickle.dumps(choice))) == str(choice)
    (tmp_path / "data.csv").write_text("a\n1\n")
    with pytest.raises(cg.InputError, match=r"ends in \.json"):
        cg.explain(CLOUD, np.arange(150) % 3).model.save(tmp_path / "data.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def recorded():
    return json.loads((VERSION_1 / "expected.json").read_text())


@pytest.fixture(params=recorded())
def name(request):
    if request.param == "embedded":
        request.getfixturevalue("sentence_model")
    return request.param


def test_version_1_opens_whole(name):
    """These files are never made again: they stand for those that users have."""
    case, model = recorded()[name], cg.load_model(VERSION_1 / f"{name}.json")
    result = cg.assign(
        model, pd.DataFrame(case["rows"]) if isinstance(case["rows"], dict) else case["rows"]
    )
    assert result.labels.tolist() == case["labels"]
    assert result.unusual.tolist() == case["unusual"]
    assert list(model.names.values()) == case["names"]
    assert result.shares["then"] == pytest.approx(case["then"])


def test_version_1_has_a_file_for_every_stored_class():
    text = "".join((VERSION_1 / f"{name}.json").read_text() for name in recorded())
    assert [name for name in STORED if f'"type":"{name}"' not in text] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "not JSON"),
        (lambda text: pickle.dumps({"a": 1}).decode("latin-1"), "not JSON"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: "[1, 2]", "other JSON"),
        (lambda text: '{"kind": "choose-k", "format_version": 1}', "report of 'choose-k'"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "newer"),
        (lambda text: text.replace('"format_version": 1', '"format_version": "1"'), "damaged"),
        (lambda text: text.replace('"cells":[', '"cells":[1,', 1), "damaged"),
        (lambda text: text.replace("Income", "Outcome"), "damaged"),
    ],
)
def test_a_bad_file_gives_one_message(change, message, tmp_path, cli, examples):
    (tmp_path / "m.json").write_text(change((VERSION_1 / "table.json").read_text()))
    outcome = cli("assign", tmp_path / "m.json", examples / "customers.csv")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def places_in(value, path=()):
    yield path
    if isinstance(value, dict):
        for key in value:
            yield from places_in(value[key], (*path, key))
    elif isinstance(value, list) and value:
        yield from places_in(value[0], (*path, 0))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_forged_file_is_refused_or_works(name, tmp_path):
    """With the checksum made right again, any one value is replaced."""
    original, case = json.loads((VERSION_1 / f"{name}.json").read_text()), recorded()[name]
    rows = pd.DataFrame(case["rows"]) if isinstance(case["rows"], dict) else case["rows"]
    rng, places = np.random.default_rng(0), list(places_in(original["contents"], ("contents",)))
    forgeries = [None, -1, 0, 10**12, 1e300, "os.system", [], {}, True, {"type": "pca"}]
    n_refused = 0
    for _ in range(40):
        stored, (*path, last) = copy.deepcopy(original), places[rng.integers(len(places))]
        holder = stored
        for key in path:
            holder = holder[key]
        holder[last] = forgeries[rng.integers(len(forgeries))]
        (tmp_path / "m.json").write_text(
            json.dumps(stored | {"checksum": _checksum(stored["contents"])})
        )
        try:
            assert str(cg.assign(tmp_path / "m.json", rows))
        except cg.InputError:
            n_refused += 1
    assert n_refused >= 20
