"""`choose_topics`, on corpora whose topics are known."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import entropy
from sklearn.decomposition import NMF, LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import clustergauge as cg
from clustergauge.topics.over_k import criteria

K, WIDTH = 4, 25


def planted(background=lambda rng: 0.4, k=K, n=240):
    """Texts, and the topic of each. Topic t has the words t<t>w<i>, and all share b<i>."""
    rng = np.random.default_rng(0)
    truth, texts = np.arange(n) % k, []
    for topic in truth:
        shared = rng.random(50) < background(rng)
        own, common = rng.integers(WIDTH, size=50), rng.integers(60, size=50)
        words = (
            f"b{c}" if s else f"t{topic}w{o}" for s, o, c in zip(shared, own, common, strict=True)
        )
        texts.append(" ".join(words))
    return texts, truth


TEXTS, TRUTH = planted()


@pytest.fixture(scope="module")
def choice():
    return cg.choose_topics(TEXTS)


def test_finds_the_planted_topics_and_each_documents(choice):
    assert (choice.k, choice.confidence) == (K, "clear")
    assert sorted({word[:2] for word in words}.pop() for words in choice.topics) == [
        "t0",
        "t1",
        "t2",
        "t3",
    ]
    assert adjusted_rand_score(TRUTH, choice.labels) == 1
    assert choice.doc_topic.sum(axis=1) == pytest.approx(1)
    assert all(
        choice.topics[n][0][:2] == f"t{t}" for n, t in zip(choice.labels, TRUTH, strict=True)
    )
    assert choice.evaluation["c_npmi"] == pytest.approx(
        cg.evaluate_topics(choice.topics, TEXTS)["c_npmi"]
    )


def test_the_evidence_peaks_there(choice):
    table = choice.to_pandas().set_index("k")
    assert table["held_out_gain"].idxmax() == K
    assert table["stability"][K] > 0.95 > table["stability"][2 * K]
    assert (table["held_out_gain_low"] < table["held_out_gain"]).all()
    assert table["c_npmi"][K] > table["c_npmi"][2]


def test_a_background_that_varies_is_not_counted_as_a_topic():
    found = cg.choose_topics(planted(lambda rng: rng.uniform(0.1, 0.8))[0], "2-7")
    assert found.by_k["k"][found.by_k["held_out_gain"].argmax()] == K + 1
    assert found.k == K


@pytest.mark.parametrize("repeats", [1, 3])
def test_shuffled_words_have_no_topics_even_if_documents_repeat_them(repeats):
    words = np.random.default_rng(0).permutation(" ".join(TEXTS).split()).reshape(len(TEXTS), -1)
    found = cg.choose_topics([" ".join(row.repeat(repeats)) for row in words], 6)
    assert found.k == len(found.topics) == 1
    assert found.levels[1].k > 1
    assert "Recommended: no topics" in found.to_html()


def test_a_range_that_is_too_short_is_doubted():
    found = cg.choose_topics(TEXTS, [2, 3])
    assert (found.k, found.confidence) == (3, "weak")
    assert any("there may be more" in note for note in found.notes)


def test_threads_and_the_form_of_the_texts_change_nothing():
    one = cg.choose_topics(TEXTS, "3-5", n_jobs=1)
    other = cg.choose_topics((text.split() for text in TEXTS), "3-5", n_jobs=2)
    assert one.topics == other.topics
    assert one.by_k["held_out_gain"] == pytest.approx(other.by_k["held_out_gain"])


def as_pair(texts, k, random_state):
    vectorizer = CountVectorizer()
    nmf = NMF(k, init="random", random_state=random_state, tol=0.01)
    return nmf.fit(vectorizer.fit_transform(texts)).components_, vectorizer.get_feature_names_out()


@pytest.mark.parametrize(
    "algorithm",
    ["lda", NMF(tol=0.01), make_pipeline(TfidfVectorizer(), NMF(tol=0.01)), as_pair],
    ids=["lda", "estimator", "pipeline", "function"],
)
def test_other_models(algorithm):
    found = cg.choose_topics(TEXTS, [2, 4, 7], algorithm=algorithm, n_runs=2)
    assert found.k == K
    assert adjusted_rand_score(TRUTH, found.labels) == 1
    assert not hasattr(algorithm, "components_")


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (TEXTS[:10], {}, "takes 20"),
        (["the and of"] * 50, {}, "too few words"),
        (TEXTS, {"k": [500]}, "allow 2 to 120"),
        (TEXTS, {"n_runs": 1}, "n_runs"),
        (TEXTS, {"algorithm": "lsa"}, "lda"),
        (TEXTS, {"algorithm": TruncatedSVD()}, "weight of 0 or more"),
        (TEXTS, {"algorithm": lambda texts, k: [["a", "b"]] * k}, "lacks a weight"),
        (TEXTS, {"algorithm": lambda texts, k: as_pair(texts, 3, 0)}, "has 3 topics"),
    ],
)
def test_bad_input(texts, options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.choose_topics(texts, **options)


def test_documents_beyond_the_sample_get_their_topics(monkeypatch):
    monkeypatch.setattr("clustergauge.topics.choosing.choose._MOST_DOCUMENTS", 120)
    found = cg.choose_topics(TEXTS, [4])
    assert found.settings["documents"] == 120
    assert adjusted_rand_score(TRUTH, found.labels) == 1


def test_the_result_is_plain_data_with_a_whole_page(choice):
    stored = json.loads(json.dumps(choice.to_dict(), allow_nan=False))
    assert (stored["k"], stored["sizes"]) == (K, [60] * K)
    assert pickle.loads(pickle.dumps(choice)).topics == choice.topics
    page = choice.to_html()
    for part in ("Held-out fit", "Stability over runs", "Deveaud 2014", "Terms by topic"):
        assert part in page


def test_the_command_saves_each_documents_topics_beside_its_id(cli, tmp_path):
    table, saved = tmp_path / "articles.csv", tmp_path / "topics.csv"
    ids = [f"A{n:03}" for n in range(len(TEXTS) + 1)]
    pl.DataFrame({"id": ids, "body": ["the", *TEXTS]}).write_csv(table)
    outcome = cli("choose-topics", table, "--text", "body", "--k", "3-5", "--save-labels", saved)
    assert "Recommended: 4 topics" in outcome.out
    rows = pl.read_csv(saved)
    assert rows.columns == ["id", "topic", *(f"topic_{n}" for n in range(K))]
    assert (rows["id"].to_list(), rows["topic"][0]) == (ids, -1)
    assert adjusted_rand_score(TRUTH, rows["topic"][1:]) == 1
    pl.DataFrame({"body": TEXTS}).write_csv(table)
    cli("choose-topics", table, "--k", "4-4", "--save-labels", saved)
    assert "body" not in pl.read_csv(saved).columns
    assert cli("choose-topics", table, "--save-labels", table).code == 2


def test_texts_in_place_of_topics_are_sent_to_choose_topics(cli, examples):
    assert "choose-topics" in cli("topics", examples / "articles.csv").err


def test_ldatunings_criteria_by_their_definitions():
    rng = np.random.default_rng(0)
    topics, sizes = rng.dirichlet([5] * 30, 5), rng.uniform(5, 50, 5)
    values, ranked = np.linalg.svd(topics)[1], np.sort(sizes)[::-1]
    expected = {
        "cao_juan": 1 - pdist(topics, "cosine").mean(),
        "arun": values @ np.log(values / ranked) + ranked @ np.log(ranked / values),
        "deveaud": pdist(topics, lambda x, y: (entropy(x, y) + entropy(y, x)) / 2).sum() / 20,
    }
    assert criteria(topics, sizes) == pytest.approx(expected, rel=0.005)  # ours are smoothed


def test_ready_models_are_grouped_by_k_with_intervals_over_runs():
    from scipy.stats import ttest_1samp

    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(TEXTS[:80])
    models = {
        f"{k}-{seed}": LatentDirichletAllocation(k, max_iter=3, random_state=seed).fit(counts)
        for k in (2, 4)
        for seed in range(3)
    }
    comparison = cg.compare_topics(models, TEXTS[:80], vectorizer=vectorizer, measures="c_npmi")
    row = comparison.to_pandas("by_k").set_index("k").loc[4]
    runs = [comparison[f"4-{seed}"]["c_npmi"] for seed in range(3)]
    assert (row["runs"], row["c_npmi"]) == (3, pytest.approx(np.mean(runs)))
    interval = ttest_1samp(runs, 0).confidence_interval()
    assert (row["c_npmi_low"], row["c_npmi_high"]) == pytest.approx(interval)
    assert row["overlap"] == pytest.approx(comparison.recurrence["overlap"][-3:].mean())
    assert row[["cao_juan", "arun", "deveaud"]].notna().all()
    assert "Over the runs, k = " in repr(comparison)
    assert "c_npmi by number of topics" in comparison.to_html()


def test_the_note_names_the_model_whose_analyser_split_the_texts():
    pipeline = make_pipeline(CountVectorizer(), NMF(2, tol=0.01, random_state=0)).fit(TEXTS)
    comparison = cg.compare_topics([[["t0w1", "t0w2"]], pipeline], TEXTS, measures="c_npmi")
    assert "Split the texts with the analyser of model 2 of the 2, for all." in comparison.notes


def test_ready_models_are_compared_on_held_out_texts_and_true_classes():
    models = {k: make_pipeline(CountVectorizer(), NMF(k, tol=0.01)).fit(TEXTS[:80]) for k in (2, 4)}
    known = {"truth": TRUTH[:80], "held_out": TEXTS[80:], "measures": "c_npmi"}
    comparison = cg.compare_topics(models, TEXTS[:80], **known)
    alone = cg.evaluate_topics(models[4], TEXTS[:80], **known)
    assert comparison.by_k["perplexity"][1] == pytest.approx(alone["perplexity"])
    assert comparison.ranking("perplexity") == comparison.ranking("adjusted_rand") == [4, 2]
    assert "perplexity" in repr(comparison)


def test_stop_words_follow_the_language():
    common = " der die das und nicht mit ist auf für von dem eine auch"
    texts = [text[:60] + common for text in TEXTS]
    found = cg.choose_topics(texts, [4])
    assert not set(common.split()) & set(found.levels[0].vocabulary)
    assert any("German stop words" in note for note in found.notes)
