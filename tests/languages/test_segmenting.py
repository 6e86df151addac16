import sys

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from clustergauge.data.texts.tokens import Tokenizer

UNSPACED = ["chinese", "japanese"]


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("我们在北京学习英语", "我们 在 北京 学习 英语"),
        ("我們在臺北學習英語", "我們 在 臺北 學習 英語"),
        ("東京でiPhoneの画面を修理", "東京 iphone 画面 修理"),
        ("ฉันชอบกินข้าว", "ฉัน ชอบ กิน ข้าว"),
        ("Plain text, 2 words", "plain text 2 words"),
    ],
)
def test_words_are_found(text, words):
    assert Tokenizer.of("segmented").split([text, ""]).documents() == [words.split(), []]


@pytest.mark.parametrize("language", UNSPACED)
def test_clusters_are_found_named_and_kept(language, write, tmp_path):
    texts, labels, nouns = write(language, each=30)
    choice = cg.choose_k(texts, k=range(1, 6))
    assert adjusted_rand_score(labels, choice.labels) == 1
    own = [choice.labels[0], choice.labels[-1]]
    assert all(set(choice.names[label].split(", ")) <= nouns[at] for at, label in enumerate(own))
    choice.model.save(tmp_path / "model.json")
    new = [f"{min(theme)}の{max(theme)}" for theme in nouns]  # too short to tell the script by
    assert cg.load_model(tmp_path / "model.json").predict(new).tolist() == own


def test_a_pair_of_words_is_written_without_a_space():
    texts, labels = ["東京大学に行く", "新型ウイルスが広がる"] * 20, [0, 1] * 20
    assert Tokenizer.of("segmented").split(texts).document(1)[:2] == ["新型", "ウイルス"]
    assert "新型ウイルス" in cg.explain(np.eye(2)[labels], labels, texts).names[1].split(", ")


@pytest.mark.parametrize("language", UNSPACED)
def test_without_the_extra_the_advice_is_to_install_it(language, write, without_the_extra):
    texts, labels, _ = write(language)
    for call in (lambda: cg.choose_k(texts), lambda: cg.evaluate(texts, labels)):
        with pytest.raises(cg.InputError, match=r"extra 'languages'.*install"):
            call()
    with pytest.warns(cg.ClusterGaugeWarning, match="extra 'languages'"):
        assert len(cg.explain(np.eye(2)[labels], labels, texts).names) == 2


def test_a_few_such_texts_only_warn(write, without_the_extra):
    texts, labels, _ = write("english", each=50)
    with pytest.warns(cg.ClusterGaugeWarning, match="of the texts were not cut into words"):
        cg.evaluate(texts + write("chinese", each=1)[0], [*labels, 0, 1])


def test_text_that_has_spaces_needs_no_extra(write, without_the_extra):
    _, _, nouns = write("chinese")
    texts = [" ".join(sorted(theme)[at:]) for theme in nouns for at in range(4)]
    assert cg.evaluate(texts, [0] * 4 + [1] * 4).clusters["esim"].tolist() == [0, 0]
