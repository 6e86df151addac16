"""Values recorded from R's fpc, clusterCrit and clue, scikit-learn, and Zaki and Meira."""

import json

import numpy as np
import pytest

import clustergauge as cg

SETS = ["iris", "iris_pca_good", "iris_pca_bad", "wine", "ruspini", "glass", "ecoli", "mk1"]
SPELLINGS = {
    "normalized_cut": ("normalized_cut_distance", {}),
    "modularity": ("modularity_distance", {}),
    "conditional_entropy_bits": ("conditional_entropy", {"base": 2}),
    "variation_of_information_bits": ("variation_of_information", {"base": 2}),
    "silhouette_manhattan": ("silhouette", {"metric": "manhattan"}),
    "silhouette_sqeuclidean": ("silhouette", {"metric": "sqeuclidean"}),
}

pytestmark = pytest.mark.filterwarnings("ignore:Column .* of the variance")


@pytest.fixture
def oracle(reference_data):
    def read(name):
        path = reference_data / "validity" / "oracle" / name
        if path.suffix == ".json":
            return json.loads(path.read_text())
        values = np.loadtxt(path, delimiter=",", skiprows=1)  # x1..xd, truth, cluster
        return values[:, :-2], values[:, -1], values[:, -2]

    return read


def check(data, recorded, **options):
    X, labels, truth = data
    assert recorded
    for spelling, entry in recorded.items():
        name, variant = SPELLINGS.get(spelling, (spelling, {}))
        result = cg.evaluate(
            X, labels, truth=truth, measures=[name], sigma=entry.get("sigma"), **variant, **options
        )
        tolerance = {"abs": entry["abs_tol"]} if "abs_tol" in entry else {"rel": 1e-9, "abs": 1e-13}
        assert result[name] == pytest.approx(entry["value"], **tolerance), spelling


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("record", ["expected.json", "definition_only.json"])
def test_recorded_values(oracle, record, name):
    check(oracle(f"{name}.csv"), oracle(record)[name])


@pytest.mark.parametrize("name", ["iris_pca_good", "iris_pca_bad"])
def test_textbook_values_and_tables(oracle, name):
    textbook, data = oracle("textbook.json"), oracle(f"{name}.csv")
    check(data, textbook["values"][name])
    cells = cg.evaluate(None, data[1], truth=data[2]).to_pandas("contingency")
    table = cells.pivot_table("count", "cluster", "class", fill_value=0)
    assert table.to_numpy().tolist() == textbook["contingency"][name]


def test_textbook_silhouette_per_cluster_and_misprint(oracle):
    textbook, (X, labels, truth) = oracle("textbook.json"), oracle("iris_pca_good.csv")
    found = cg.evaluate(X, labels).clusters["silhouette"]
    assert found == pytest.approx(textbook["silhouette_per_cluster_iris_pca_good"], abs=0.001)
    correct = textbook["misprints"]["iris_pca_good.rand"]["correct"]
    assert cg.rand(truth, labels) == pytest.approx(correct, rel=1e-12)


@pytest.mark.parametrize("policy", ["drop", "cluster", "singletons"])
def test_noise_policies(oracle, policy):
    recorded = oracle("expected_noise.json")["compound_noise"][policy]
    loose = {name: entry | {"abs_tol": 1e-6} for name, entry in recorded.items()}
    check(oracle("compound_noise.csv"), loose, noise=policy)


def test_silhouette_per_point(oracle):
    for name, values in oracle("silhouette_samples.json")["values"].items():
        X, labels, _ = oracle(f"{name}.csv")
        found = cg.evaluate(X, labels).points["silhouette"]
        np.testing.assert_allclose(found, values, rtol=1e-9, atol=1e-13)
