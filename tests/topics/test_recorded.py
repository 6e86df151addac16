"""Against values recorded from gensim, MALLET and OCTIS, and an independent count."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import clustergauge as cg

COHERENCES = ["u_mass", "c_uci", "c_npmi", "c_v"]
PRINTED = 5.1e-5


def diagnostics(recorded):
    return {
        "mallet_coherence" if name == "coherence" else name.replace("-", "_"): values
        for name, values in recorded.expected["mallet_diagnostics"].items()
    }


@pytest.mark.parametrize("counting", ["textbook", "gensim"])
@pytest.mark.parametrize("top_n", [None, 20])
def test_four_coherences(recorded, counting, top_n):
    result = cg.evaluate_topics(
        recorded.topics, recorded.texts, measures=COHERENCES, counting=counting, top_n=top_n
    )
    for name in COHERENCES:
        expected = recorded.expected[counting][f"top{top_n or 10}"][name]
        assert_allclose(result.per_topic[name], expected, rtol=0, atol=1e-9)
        assert result[name] == pytest.approx(np.mean(expected), abs=1e-9)


def test_command_on_a_gzipped_corpus(recorded, cli):
    corpus = recorded.folder / "corpus.txt.gz"
    arguments = ["--corpus", corpus, "--reference", corpus, "--json"]
    measures = cli("topics", recorded.folder / "topics.txt", *arguments).json["measures"]
    formulas = recorded.expected["formulas"]
    for name, expected in {
        "c_npmi": recorded.expected["textbook"]["top10"]["c_npmi"],
        "internal_coherence": formulas["internal_coherence_sum_top20_eps1e-12"],
        "external_coherence": formulas["pmi_sum_top20_window25_eps1e-12"],
    }.items():
        assert_allclose(measures[name]["per_topic"], expected, rtol=0, atol=1e-9)


def test_twelve_diagnostics_from_the_state(recorded):
    expected = diagnostics(recorded)
    result = cg.evaluate_topics(recorded.folder / "mallet" / "state.gz", measures=list(expected))
    assert len(expected) == 12
    for name, values in expected.items():
        assert_allclose(result.per_topic[name], values, rtol=0, atol=PRINTED, err_msg=name)
    assert list(result.ranked_words("weight", n=20).values()) == recorded.topics


def test_ten_diagnostics_without_the_state(bbc):
    # Not the newsgroups: there MALLET's doc-topics contradict its state for one-token documents.
    mallet, expected = bbc.folder / "mallet", diagnostics(bbc)
    result = cg.evaluate_topics(
        mallet / "topic-keys.txt",
        bbc.texts,
        topic_word=mallet / "topic-word-weights.txt.gz",
        doc_topic=mallet / "doc-topics.txt.gz",
        measures=list(expected),
    )
    for name in ("mallet_coherence", "token_doc_diff"):
        assert "state" in result.measures[name].reason
        del expected[name]
    for name, values in expected.items():
        assert_allclose(result.per_topic[name], values, rtol=0, atol=PRINTED, err_msg=name)


def test_word_topic_counts(recorded):
    result = cg.evaluate_topics(
        recorded.folder / "mallet" / "word-topic-counts.txt", measures="all"
    )
    unsmoothed = recorded.expected["formulas"]["word_entropy_nats_unsmoothed_counts"]
    assert_allclose(result.per_topic["word_entropy"], unsmoothed, atol=1e-9)
    assert_allclose(result.per_topic["tokens"], diagnostics(recorded)["tokens"])


@pytest.mark.parametrize("source", ["topic_word.csv.gz", "mallet/topic-word-weights.txt.gz"])
def test_entropy_and_exclusivity(recorded, source):
    result, formulas = cg.evaluate_topics(recorded.folder / source), recorded.expected["formulas"]
    assert_allclose(result.per_topic["word_entropy"], formulas["word_entropy_nats"], atol=1e-9)
    assert_allclose(result.per_topic["exclusivity"], formulas["exclusivity_mean_top20"], atol=1e-9)
    by_word = result.top_words["exclusivity"].reshape(20, 20).mean(axis=1)
    assert_allclose(by_word, formulas["exclusivity_mean_top20"], atol=1e-9)


def test_saliency(recorded):
    result = cg.evaluate_topics(recorded.folder / "mallet" / "topic-word-weights.txt.gz")
    formulas = recorded.expected["formulas"]
    assert_allclose(result.per_topic["share"], formulas["topic_share"], atol=1e-12)
    for column in ("word", "saliency", "distinctiveness"):
        expected = [row[column] for row in formulas["saliency_top30"]]
        assert result.words[column][:30].tolist() == pytest.approx(expected, abs=1e-9)


def test_diversity(recorded):
    expected = recorded.expected["diversity"]
    result = cg.evaluate_topics(recorded.topics, measures=["topic_diversity", "irbo"])
    assert result["topic_diversity"] == pytest.approx(expected["unique_share_top10"])
    assert result["irbo"] == pytest.approx(expected["octis_irbo_top10_p0.9"], abs=1e-12)
    longer = cg.evaluate_topics(recorded.topics, top_n=20)
    assert longer["topic_diversity"] == pytest.approx(expected["unique_share_top20"])
