import csv
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

from clustergauge import ClusterGaugeWarning, InputError, intrusion_study
from tests.intrusion.keys import items_of


def made_up(k, n_words=12, mark="t"):
    return [[f"{mark}{topic}w{rank}x" for rank in range(n_words)] for topic in range(k)]


def test_a_word_item_is_five_top_words_and_one_improbable_there(bbc, bbc_topics):
    with_weights = intrusion_study(bbc / "topics.txt", topic_word=bbc / "topic_word.csv.gz")
    table = np.loadtxt(bbc / "topic_word.csv.gz", str, delimiter=",")
    weights = dict(zip(table[0], table[1:].astype(float).T, strict=True))
    assert len(items_of(with_weights)) == 20
    for item in items_of(with_weights):
        intruder, home = item.options[item.intruder - 1], item.option_topics[item.intruder - 1]
        assert set(item.options) - {intruder} == set(bbc_topics[item.topic][:5])
        assert intruder in bbc_topics[home][:10]
        assert intruder not in bbc_topics[item.topic]
        assert weights[intruder][item.topic] <= weights[intruder][home] / 10


def test_a_topic_item_is_three_largest_topics_and_a_small_one(study, themes, shares, documents):
    items = [item for item in items_of(study) if item.kind == "topic"]
    assert len({item.document for item in items}) == 4
    for item in items:
        shown = [[t[:8] for t in themes].index(option.split(", ")) for option in item.options]
        row, intruder = shares[item.document], shown.pop(item.intruder - 1)
        assert sorted(row[shown]) == sorted(row)[-3:]
        assert row[intruder] <= row[shown].min() / 2
        assert documents[item.document].startswith(item.prompt.removesuffix(" …"))


@pytest.mark.filterwarnings("ignore:For want of other words")
def test_near_duplicates_and_other_forms_of_a_word_do_not_intrude():
    first = ["goal", "match", "free_kick", "league", "coach"]
    twin = ["goal", "match", "league", "coach", "derby"]
    forms = ["Goals", "kick", "COACH", "matches", "oven"]
    for seed in range(10):
        items = items_of(intrusion_study([first, twin, forms], random_state=seed))
        assert [i.options[i.intruder - 1] for i in items if i.topic == 0] == ["oven"]


def test_lists_too_short_to_hide_the_intruder_get_a_warning():
    with pytest.warns(ClusterGaugeWarning, match="recurs in 6 items"):
        intrusion_study(made_up(6, n_words=5))


def test_words_that_all_topics_share_leave_each_its_own_intruder():
    items = items_of(intrusion_study([["the", "of", "and", *words] for words in made_up(8)]))
    assert len({item.options[item.intruder - 1] for item in items}) == 8


def test_a_vocabulary_so_small_that_every_topic_lists_all_of_it():
    weights = np.random.default_rng(0).dirichlet(np.full(30, 0.3), 4)
    study = intrusion_study(weights, vocabulary=[f"w{n}x" for n in range(30)])
    assert len(study.key["item"]) == 4


def test_topics_with_no_fair_intruder_are_listed():
    first, second = made_up(2, 10)
    study = intrusion_study({"a": first + second, "b": second, "short": first[:3]})
    assert dict(zip(study.skipped["topic"], study.skipped["reason"], strict=True)) == {
        "a": "no top word of an unlike topic is improbable in it",
        "short": "fewer than 5 words",
    }
    assert "no fair intruder" in repr(study)
    assert [row["topic"] for row in study.to_dict()["skipped"]] == ["a", "short"]
    with pytest.raises(InputError, match="no topic has a fair intruder"):
        intrusion_study([first])


def test_the_position_of_the_intruder_is_uniform():
    shares = np.random.default_rng(0).dirichlet(np.ones(30), 200)
    texts = [f"text {n}" for n in range(200)]
    positions = {"word": Counter(), "topic": Counter()}
    with pytest.warns(ClusterGaugeWarning, match="automatic rater left out"):
        keys = [
            intrusion_study(
                made_up(30), texts, doc_topic=shares, n_documents=30, random_state=s
            ).key
            for s in range(30)
        ]
    for key in keys:
        for kind, position in zip(key["kind"], key["intruder"], strict=True):
            positions[kind][position] += 1
    for kind, size in (("word", 6), ("topic", 4)):
        assert sorted(positions[kind]) == list(range(1, size + 1))
        assert chisquare(list(positions[kind].values())).pvalue > 0.01


def test_the_seed_repeats_a_study_but_not_the_positions_in_another_model():
    first, again = intrusion_study(made_up(30)), intrusion_study(made_up(30))
    assert (first.id, items_of(first)) == (again.id, items_of(again))
    for other in (
        intrusion_study(made_up(30, mark="u")),
        intrusion_study(made_up(30), random_state=1),
    ):
        assert other.id != first.id
        assert not set(other.key["item"]) & set(first.key["item"])
        assert (other.key["intruder"] == first.key["intruder"]).mean() < 0.5


def _success_of_counting(study, pick):
    """Of a rater who only counts how many items each word stands in."""
    items = items_of(study)
    counts = Counter(word for item in items for word in item.options)
    successes = []
    for item in items:
        seen = np.array([counts[word] for word in item.options])
        suspects = seen == pick(seen)
        successes.append(suspects[item.intruder - 1] / suspects.sum())
    return np.mean(successes)


@pytest.mark.parametrize("rival", ["none", "same", "similar", "shuffled"])
def test_which_words_recur_does_not_mark_the_intruder(bbc_topics, rival):
    rng = np.random.default_rng(0)
    rivals = {
        "none": {},
        "same": {"b": bbc_topics},
        "similar": {"b": [[*rng.permutation(t[:7]), *t[7:]] for t in bbc_topics]},
        "shuffled": {"b": rng.permutation(np.ravel(bbc_topics)).reshape(20, 20).tolist()},
    }
    models = {"a": bbc_topics} | rivals[rival]
    studies = [intrusion_study(models, random_state=seed) for seed in range(15)]
    for pick in (np.min, np.max):
        assert np.mean([_success_of_counting(study, pick) for study in studies]) < 0.22


def test_which_topics_recur_does_not_mark_the_intruder(bbc, bbc_topics):
    shares = np.loadtxt(bbc / "doc_topic.csv.gz", delimiter=",", skiprows=1)
    texts = [f"text {n}" for n in range(len(shares))]
    study = intrusion_study(bbc_topics, texts, doc_topic=shares, kind="topic", n_documents=600)
    assert max(_success_of_counting(study, pick) for pick in (np.min, np.max)) < 0.31


def test_raters_get_nothing_but_the_items(tmp_path):
    study = intrusion_study(
        {"secret_a": made_up(20), "secret_b": made_up(20, mark="u")}, random_state=987654321
    )
    study.save(tmp_path)
    page, tasks = ((tmp_path / name).read_text() for name in ("questionnaire.html", "tasks.csv"))
    assert not re.search("secret|987654321|intruder", page + tasks)
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert {name for item in data["items"] for name in item} == {"id", "kind", "prompt", "options"}
    assert list(study.key["item"]) == sorted(study.key["item"])
    assert 10 < (study.key["model"][1:] != study.key["model"][:-1]).sum() < 30


@pytest.mark.parametrize(
    ("model", "names"),
    [
        (dict(enumerate(made_up(3))), ["model"]),
        ({n: " ".join(words) for n, words in enumerate(made_up(3))}, ["model"]),
        ({n: [(w, 0.1) for w in words] for n, words in enumerate(made_up(3))}, ["model"]),
        ({n: dict.fromkeys(words, 0.1) for n, words in enumerate(made_up(3))}, ["model"]),
        ({10: made_up(3), 20: dict(enumerate(made_up(4, mark="u")))}, ["10", "20"]),
    ],
)
def test_a_mapping_may_name_topics_or_models(model, names):
    assert list(intrusion_study(model).to_dict()["models"]) == names


def test_a_fitted_model_gives_both_kinds_and_clusters_only_words(documents, examples):
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(stop_words="english").fit(documents)
    model = NMF(6, random_state=0).fit(vectorizer.transform(documents))
    labels = (examples / "corpus_labels.txt").read_text().split()
    study = intrusion_study({"nmf": model, "clusters": labels}, documents, vectorizer=vectorizer)
    made = Counter(zip(study.key["model"], study.key["kind"], strict=True))
    assert (made["nmf", "word"], made["nmf", "topic"], made["clusters", "topic"]) == (6, 10, 0)
    assert made["clusters", "word"] >= 6
    assert any("one cluster" in note for note in study.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "topic"}, "--doc-topic"),
        ({"kind": "words"}, "Did you mean 'word'"),
        ({"n_documents": 0}, "at least 1"),
        ({"random_state": 0.5}, "whole number"),
        ({"texts": ["a", "b"], "doc_topic": np.ones((3, 6))}, "topics of 3 documents"),
        ({"texts": ["a", "b"], "doc_topic": np.ones((2, 6)), "kind": "both"}, "No topic item"),
    ],
)
def test_bad_requests(themes, options, message):
    with pytest.raises(InputError, match=message):
        intrusion_study(themes, **options)


def test_a_large_model_is_refused_or_sampled():
    with pytest.raises(InputError, match="--max-topics"):
        intrusion_study(made_up(2001))
    assert len(intrusion_study(made_up(2001), max_topics=25).key["item"]) == 25


def test_tasks_keep_words_as_text(tmp_path):
    odd = ["=1+1", "@home", 'say "a,b"', "naïve", "+x"]
    intrusion_study([odd + made_up(1, mark="u")[0], *made_up(3)]).save(tmp_path)
    with (tmp_path / "tasks.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["item", "kind", "prompt", *(f"option_{n}" for n in range(1, 7))]
    assert {"'=1+1", "'@home", 'say "a,b"', "naïve", "'+x"} <= {c for row in rows for c in row}


@pytest.mark.parametrize("name", ["key.json", "tasks.csv", "questionnaire.html"])
def test_a_study_is_never_overwritten(study, tmp_path, name):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match="already holds a study"):
        study.save(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        study.save(tmp_path / name)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: "earlier"}


@pytest.mark.parametrize("target", ["new", "."])
def test_a_failed_write_leaves_nothing(study, tmp_path, monkeypatch, target):
    replace = Path.replace

    def fail_late(path, destination):
        if path.name == "questionnaire.html" or path.is_dir():
            raise OSError(28, "No space left on device")
        return replace(path, destination)

    monkeypatch.setattr(Path, "replace", fail_late)
    monkeypatch.setattr(Path, "rename", fail_late)
    with pytest.raises(InputError, match="No space left"):
        study.save(tmp_path / target)
    assert not list(tmp_path.iterdir())


def test_the_seed_gives_the_study_that_the_first_release_gave(study):
    assert study.id == "pnztdjnbjc"


def test_saving_leaves_a_study_as_it_was(themes, tmp_path):
    study = intrusion_study(themes)
    before = repr(study)
    study.save(tmp_path)
    assert repr(study) == before


def test_a_study_saved_at_once_says_what_to_do_next(themes, tmp_path):
    study = intrusion_study(themes, out=tmp_path / "study")
    assert json.loads((tmp_path / "study" / "key.json").read_text())["study"] == study.id
    assert f"Send raters {tmp_path / 'study' / 'questionnaire.html'}" in repr(study)
    with pytest.raises(InputError, match="already holds a study"):
        intrusion_study("no such file", out=tmp_path / "study")
