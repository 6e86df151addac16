import polars as pl
import pytest

import clustergauge as cg

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")


def top_words(result):
    return [own["word"].to_list() for own in result.to_polars("top_words").partition_by("topic")]


@pytest.mark.parametrize("as_tokens", [False, True])
def test_clusters_of_a_mixed_corpus_become_topics_of_content_words(as_tokens, write):
    texts, labels, nouns = write("english", "german", "russian")
    if as_tokens:
        texts = [text.replace(",", "").replace(".", "").split() for text in texts]
    result = cg.evaluate_topics(labels=labels, texts=texts, top_n=6, baseline=False)
    assert [set(words[:6]) for words in top_words(result)] == nouns


def test_chinese_clusters_become_topics_of_words(write):
    texts, labels, nouns = write("chinese")
    result = cg.evaluate_topics(labels=labels, texts=texts, top_n=6, baseline=False)
    assert [set(words[:6]) for words in top_words(result)] == nouns
    assert result.measures["c_npmi"].defined


def test_the_stop_words_can_be_named(write, cli, tmp_path):
    texts, labels, _ = write("english", "german")
    pl.DataFrame({"text": texts, "cluster": labels}).write_csv(path := tmp_path / "texts.csv")
    arguments = "topics", "--corpus", path, "--labels", "cluster", "--json"
    assert '"nicht"' in cli(*arguments, "--stop-words", "english").out
    assert '"nicht"' not in cli(*arguments, "--stop-words", "german").out
