"""Results still hold every key and number that release 0.1.0 stored for the same call."""

import json
from pathlib import Path

import pytest

import clustergauge as cg

HERE = Path(__file__).parent
WORDING = {"notes", "reason", "warning", "caveat", "meaning"}
IRIS, CURVES = "examples/iris.csv", "examples/mexico_brazil.csv"
TOPICS, CORPUS = "examples/topics.txt", "examples/corpus.txt"
STUDY = "tests/intrusion/version_1"


def themes():
    return Path("examples/corpus_labels.txt").read_text(encoding="utf-8").splitlines()


# No number here rests on a random search, sample or reference, which may improve.
CALLS = {
    "score": lambda: cg.evaluate(IRIS, "cluster", truth="species", measures="all"),
    "score_spreadsheet": lambda: cg.evaluate(
        "examples/customers.csv", "region", missing="impute", scale="standard"
    ),
    "score_documents": lambda: cg.evaluate(
        "examples/articles.mat", "examples/articles.mat.clustering.4", top_features=2
    ),
    "compare": lambda: cg.compare(IRIS, ["cluster", "species"], measures=["silhouette", "dunn"]),
    "choose_k": lambda: cg.choose_k(IRIS, algorithm="ward", k=range(2, 7)),
    "choose_k_ready": lambda: cg.choose_k(IRIS, labelings=["cluster", "species"]),
    "stop": lambda: cg.stopping_rules(CURVES, column="H1", criterion="h1", n=321),
    "topics": lambda: cg.evaluate_topics(
        TOPICS, CORPUS, reference="examples/reference.txt", baseline=False
    ),
    "topics_of_clusters": lambda: cg.evaluate_topics(texts=CORPUS, labels=themes(), baseline=False),
    "compare_topics": lambda: cg.compare_topics(
        {"listed": TOPICS, "trained": "tests/recorded/mallet/topic-keys.txt"},
        CORPUS,
        baseline=False,
    ),
    "termite": lambda: cg.termite(texts=CORPUS, labels=themes(), n_terms=8),
    "intrusion_study": lambda: cg.intrusion_study(TOPICS),
    "intrusion": lambda: cg.score_intrusion(STUDY, f"{STUDY}/answers"),
}


def assert_holds(found, stored, path):
    if isinstance(stored, dict):
        assert set(stored) <= set(found), path
        for key in set(stored) - WORDING:
            assert_holds(found[key], stored[key], f"{path}.{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), path
        for index, pair in enumerate(zip(found, stored, strict=True)):
            assert_holds(*pair, f"{path}[{index}]")
    elif isinstance(stored, float):
        assert found == pytest.approx(stored, rel=1e-9, abs=1e-12), path
    else:
        assert found == stored, path


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
@pytest.mark.parametrize("name", CALLS)
def test_stored_keys_and_numbers_are_kept(name, monkeypatch):
    monkeypatch.chdir(HERE.parent.parent)
    stored = (HERE / "results_version_1" / f"{name}.json").read_text(encoding="utf-8")
    found = CALLS[name]().to_dict()
    if name == "compare_topics":  # there is an entry for each measure, and the panel has grown
        found["differences"] = [
            entry for entry in found["differences"] if entry["measure"] != "semantic_coherence"
        ]
    assert_holds(found, json.loads(stored), name)
