import contextlib
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clustergauge as cg

WORDS = [
    ["oven", "flour", "butter", "2004", "sugar"],
    ["goal", "match", "striker", "league", "coach"],
    ["soil", "seeds", "compost", "roses", "garden"],
    ["word", "topic", "name", "term", "text"],
]
NAMES = ["Cooking", "Sport", "Plants", "Language"]
RANKS = range(1, 6)


def lines(template, separator=" ", word="{word}", first=0):
    return "".join(
        template.format(
            n=n,
            name=NAMES[n - first],
            words=separator.join(
                word.format(n=n, r=r, word=w, p=0.5 / r) for r, w in enumerate(words, 1)
            ),
        )
        + "\n"
        for n, words in enumerate(WORDS, first)
    )


def columns(header, separator=",", ranked=False):
    rows = [[str(r)] * ranked + list(row) for r, row in enumerate(zip(*WORDS, strict=True), 1)]
    return header + "\n" + "".join(separator.join(row) + "\n" for row in rows)


def by_word(template):
    return "".join(
        template.format(n=n, word=words[r - 1], r=r, p=0.5 / r) + "\n"
        for r in reversed(RANKS)
        for n, words in enumerate(WORDS)
    )


FROM_0 = {
    "spaces": lines("{words}"),
    "commas": lines("{words}", ","),
    "commas and spaces": lines("{words}", ", "),
    "semicolons, padded": lines("{words};;", ";") + ";;;;;;\n",
    "tabs": lines("{words}", "\t"),
    "quoted": lines("{words}", ",", '"{word}"'),
    "one quoted cell": lines('"{words}"', ", "),
    "blank lines": "\n" + lines("  {words}  \n"),
    "comment": "# made on Monday\n" + lines("{words}"),
    "title": "Topics of the LDA\n\n" + lines("{words}"),
    "title over commas": "my topics,,,,\n,,,,\n" + lines("{words}", ","),
    "title and header": "Run 3\n\nTopic;Top words\n" + lines("{n};{words}"),
    "one-word header": "words\n" + lines("{words}"),
    "header of ranks": ",".join(f"Word {r}" for r in RANKS) + "\n" + lines("{words}", ","),
    "pandas": ",0,1,2,3,4\n" + lines("{n},{words}", ","),
    "pandas without index": "0,1,2,3,4\n" + lines("{words}", ","),
    "MALLET": lines("{n}\t0,05\t{words} "),
    "gensim": lines("({n}, '{words}')", " + ", '{p:.3f}*"{word}"'),
    "printed lists": lines("[{words}]", ", ", "'{word}'"),
    "printed pairs": lines("Topic {n}: [{words}]", ", ", "('{word}', {p:.3f})"),
    "JSON": str(WORDS).replace("'", '"'),
    "Python": str(WORDS),
    "weights in brackets": lines("{words}", " ", "{word} ({p:.3f})"),
    "weights in cells": lines("{words}", ",", "{word},{p:.3f}"),
    "a word a row": "topic,term,beta\n" + by_word("{n},{word},{p}"),
    "a word a row, ranked": "Rank;Word;Topic\n" + by_word("{r};{word};{n}"),
    "units": "topic,share,words\n,%,\n" + lines("{n},25,{words}"),
    "units in brackets": "topic,word,weight\n(id),(text),(%)\n" + by_word("{n},{word},{p}"),
    "a total": "topic,share,words\n" + lines("{n},0.25,{words}") + "Total,1.0,\n",
    "a source": lines("{words}") + "\nSource: the third run\n",
    "Markdown": "| topic | words |\n|--:|---|\n" + lines("| {n} | {words} |"),
    "bullets": lines("- {words}", ", "),
    "JSON lines": lines('{{"topic": {n}, "words": [{words}]}}', ", ", '"{word}"'),
    "MALLET with spaces": lines("{n} 0.25 {words}"),
    "a word a row, decimal commas": by_word("{n};{word};{p}").replace(".", ","),
    "a word a row, decimal commas and tabs": by_word("{n}\t{word}\t{p}").replace(".", ","),
    "a word a row, in German": "Thema;Wort;Gewicht\n" + by_word("{n};{word};{p}"),
    "a word a row, in Finnish": "Aihe;Sana;Paino\n" + lines("{words}", "\n", "{n};{word};{p}"),
    "a word a row, with loadings": "topic,word,loading\n" + by_word("{n},{word},{p}"),
    "a word a row, ranked features": "topic,feature,rank\n" + by_word("{n},{word},{r}"),
    "a word a row, with p-values": "cluster,word,p_value\n"
    + lines("{words}", "\n", "{n},{word},0.0{r}"),
    "MALLET after a blank line": "\n" + lines("{n}\t0.05\t{words} "),
    "a word a row, bare": by_word("{n}\t{word}\t{p}"),
}
FROM_1 = {
    "numbered": lines("{n}. {words}", first=1),
    "bare numbers": lines("{n} {words}", first=1),
    "labelled": lines("Topic #{n}: {words}", ", ", first=1),
    "labelled with a dash": lines("TOPIC {n} - {words}", first=1),
    "labelled and named": lines("Topic {n} ({name}): {words}", first=1),
    "title over numbers": "results for run one of the model\n" + lines("{n}) {words}", first=1),
    "number, tab, commas": lines("{n}\t{words}", ", ", first=1),
    "header": "topic,words\n" + lines('{n},"{words}"', ", ", first=1),
    "header, unquoted": "topic,words\n" + lines("{n},{words}", ",", first=1),
    "number last": "words,topic\n" + lines("{words},{n}", first=1),
    "ranks reversed": "topic,term5,term4,term3,term2,term1\n"
    + "".join(f"{n},{','.join(words[::-1])}\n" for n, words in enumerate(WORDS, 1)),
    "fenced": "```text\n" + lines("{n}. {words}", first=1) + "```\n",
    "header with shares": "Topic;Share;Keywords\n" + lines("{n};0,25;{words}", ", ", first=1),
    "German": "Thema;"
    + ";".join(f"Wort {r}" for r in RANKS)
    + "\n"
    + lines("{n};{words}", ";", first=1),
    "headings": lines("Topic {n}:\n{words}", first=1),
    "headings, a word a line": lines("Topic {n}\n{words}\n", "\n", first=1),
    "columns": columns("Topic 1,Topic 2,Topic 3,Topic 4"),
    "columns in German": columns("Thema 1;Thema 2;Thema 3;Thema 4", ";"),
    "columns with weights": "Topic 1,,Topic 2,,Topic 3,,Topic 4,\n"
    + columns("word,weight," * 4, ",0.5,").replace("\n", ",0.5\n").replace(",,0.5", ""),
    "columns with ranks": columns("\ttopic_1\ttopic_2\ttopic_3\ttopic_4", "\t", ranked=True),
    "stm": lines("Topic {n} Top Words:\n \t Highest Prob: {words} \n \t FREX: a, b", ", ", first=1),
    "R, wrapped": "".join(
        f"     Topic {n + 1}  Topic {n + 2}\n"
        + "".join(f'[{r},] "{WORDS[n][r - 1]}"  "{WORDS[n + 1][r - 1]}"\n' for r in RANKS)
        for n in (0, 2)
    ),
    "JSON object": str(dict(zip("1234", WORDS, strict=True))).replace("'", '"'),
    "saved BERTopic": str({"topic_representations": dict(zip("1234", WORDS, strict=True))}),
    "JSON records": str([{"id": n, "words": words} for n, words in enumerate(WORDS, 1)]),
}
NAMED = {
    "names": lines("{name}: {words}", ", "),
    "names in a cell": lines("{name},{words}"),
    "names under a header": "label,w1,w2,w3,w4,w5\n" + lines("{name},{words}", ","),
    "named columns": columns(",".join(NAMES)),
}


def read(path, **options):
    return cg.evaluate_topics(path, **options).ranked_words("weight")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        pytest.param(text, ids, id=name)
        for forms, ids in ((FROM_0, range(4)), (FROM_1, range(1, 5)), (NAMED, NAMES))
        for name, text in forms.items()
    ],
)
def test_lists_as_people_save_them(text, ids, tmp_path):
    (tmp_path / "topics.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read(tmp_path / "topics.txt") == dict(zip(ids, WORDS, strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("new york,city\ngreen tea,cup\n", [["new york", "city"], ["green tea", "cup"]]),
        (
            "word1 word2 word3\nword4 word5 word6\n",
            [["word1", "word2", "word3"], ["word4", "word5", "word6"]],
        ),
        ("2004 year vote\ncat dog pet\n", [["2004", "year", "vote"], ["cat", "dog", "pet"]]),
        ("cat dog\ntax pay\n10 25\n", [["cat", "dog"], ["tax", "pay"], ["10", "25"]]),
        ("cat\na,b,c\nd,e,f\n", [["cat"], ["a", "b", "c"], ["d", "e", "f"]]),
        ("score value count\na b c\n", [["score", "value", "count"], ["a", "b", "c"]]),
        ("name,term,word\na,b,c\n", [["name", "term", "word"], ["a", "b", "c"]]),
        ("word1,word2\nyears,days\na,b\n", [["years", "days"], ["a", "b"]]),
        ("a,b,c\nd\ne,f\n", [["a", "b", "c"], ["d"], ["e", "f"]]),
        (
            "cost 1,000 price tax\ncat dog pet\n",
            [["cost", "1,000", "price", "tax"], ["cat", "dog", "pet"]],
        ),
        ("北京、大学\n天气、很好\n", [["北京", "大学"], ["天气", "很好"]]),
    ],
)
def test_words_that_look_like_something_else(text, expected, tmp_path):
    (tmp_path / "topics.txt").write_bytes(text.encode("utf-8-sig"))
    assert list(read(tmp_path / "topics.txt").values()) == expected


def test_spreadsheets_and_frames(tmp_path):
    frame = pd.DataFrame(WORDS, [f"Topic {n}" for n in range(4)], [f"word {r}" for r in RANKS])
    frame.to_excel(tmp_path / "rows.xlsx", startrow=2)
    frame.T.to_excel(tmp_path / "columns.xlsx", index=False)
    frame.T.to_parquet(tmp_path / "columns.parquet", index=False)
    for source in (frame, frame.T.reset_index(drop=True), *tmp_path.iterdir()):
        assert read(source) == dict(enumerate(WORDS))


@pytest.mark.parametrize(
    "text",
    [
        "cat,topic,dog\n0.6,0.3,0.1\n0.1,0.2,0.7\n",
        "Weights\n\n;cat;topic;dog\n0;0,6;0,3;0,1\n1;0,1;0,2;0,7\n",
        "cat topic dog\n6 3 1\n1 2 7\n",
        "cat,topic,dog,id\n0.6,0.3,0.1,0\n0.1,0.2,0.7,1\n",
        "id,cat,topic,dog\n-,-,-,-\n0,0.6,0.3,0.1\n1,0.1,0.2,0.7\n",
        "id,label,cat,topic,dog\n0,Pets,6,3,1\n1,More pets,1,2,7\n",
        "id,cat,topic,dog,remark\n0,6,3,1,checked\n1,1,2,7,\n",
        "cat,topic,dog,label\n6,3,1,Cats\n1,2,7,Dogs\n",
        "word,kind,Topic 0,Topic 1\ncat,noun,6,1\ntopic,noun,3,2\ndog,noun,1,7\n",
        ",word,0,1\n0,cat,6,1\n1,topic,3,2\n2,dog,1,7\n",
        "word,Topic 0,Topic 1\n,%,%\ncat,6,1\ntopic,3,2\ndog,1,7\nTotal,10,10\n",
        "word,Topic 0,Topic 1\ncat,6,1\ntopic,3,2\ndog,1,7\n",
        "word;Topic 0;Topic 1\ncat;1,200;100\ntopic;600;200\ndog;200;700\n",
        "word;Topic 0;Topic 1\ncat;1.200,6;100\ntopic;600,3;200\ndog;200,1;700\n",
        'word,Topic 0,Topic 1\ncat,"1,200.6",100\ntopic,600.3,200\ndog,200.1,700\n',
        "cat,0.6,0.1\ntopic,0.3,0.2\ndog,0.1,0.7\n",
    ],
)
def test_tables_of_weights(text, tmp_path):
    (tmp_path / "weights.csv").write_text(text)
    result = cg.evaluate_topics(tmp_path / "weights.csv")
    assert result.top_words["word"].tolist() == ["cat", "topic", "dog", "dog", "topic", "cat"]
    assert result.top_words["weight"] == pytest.approx([0.6, 0.3, 0.1, 0.7, 0.2, 0.1])


def test_two_named_columns_are_two_topics():
    result = cg.evaluate_topics(pd.DataFrame({"sport": WORDS[1], "plants": WORDS[2]}))
    assert result.ranked_words("weight") == {"sport": WORDS[1], "plants": WORDS[2]}
    assert any("each column" in note for note in result.notes)


def test_scores_beside_word_lists_are_no_matrix(tmp_path):
    (tmp_path / "t.csv").write_text("topic,words,npmi,cv\n0,cat dog,0.1,0.5\n1,tax pay,0.2,0.6\n")
    assert read(tmp_path / "t.csv") == {0: ["cat", "dog"], 1: ["tax", "pay"]}


@pytest.mark.parametrize(
    "text",
    [
        "word\ncat\ndog\n",
        "id,word\n0,word\n1,cat\n2,dog\n",
        '"x"\n"word"\n"cat"\n"dog"\n',
        '"","x"\n"1","word"\n"2","cat"\n"3","dog"\n',
        "40\n1\tcat\t7\n2\tdog\t9\n0\tword\t3\n",
        '{"dog": 2, "word": 0, "cat": 1}',
        '{"0": "word", "1": "cat", "2": "dog"}',
        '["word", "cat", "dog"]',
    ],
)
def test_vocabularies_as_people_save_them(text, tmp_path):
    (tmp_path / "vocabulary").write_text(text)
    weights = np.array([[5, 3, 2]])
    assert read(weights, vocabulary=tmp_path / "vocabulary") == {0: ["word", "cat", "dog"]}


def test_a_vocabulary_that_begins_with_numbers(tmp_path):
    vocabulary = [f"{n:03}" for n in range(100, 400, 3)] + [f"w{n}" for n in range(300)]
    frame = pd.DataFrame([range(5, 405), range(400, 0, -1)], columns=vocabulary)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.T.to_csv(tmp_path / "columns.csv")
    for path in tmp_path.iterdir():
        assert [words[0] for words in read(path).values()] == ["w299", "100"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[["cat", "dog"], ["tax", "pa', "cut short"),
        ("word;Topic 0;Topic 1\ncat;1.200;100\ndog;200;700\n", "fraction or thousands"),
        ("0 cat 99999999:1\n1 dog 0:2\n", "limit"),
        ("topic,words\n", "no topics below"),
        ("<?xml version='1.0'?>\n<model>\n<topic id='0'>\n", "is XML"),
        ("cat,dog\nn/a,0.5\n0.2,0.8\n0.3,0.7\n", "Row 1 .* holds 'n/a'"),
        ("cat,dog,pet\n0.5,0.4,0.1\n0.2,?,0.1\n0.3,0.6,0.1\n", "Row 2 .* holds '\\?'"),
        ("1. cat dog\n1. goal match\n2. soil seeds\n", "More than one topic is called 1"),
    ],
)
def test_what_is_wrong_with_a_file_is_named(text, message, tmp_path):
    (tmp_path / "topics.csv").write_text(text)
    with pytest.raises(cg.InputError, match=message):
        read(tmp_path / "topics.csv")


STATE = (
    "#doc source pos typeindex type topic\n#alpha : 0.5 0.5 \n#beta : 0.01\n"
    "0 my texts/a.txt 0 0 cat 0\n0 my texts/a.txt 1 1 pet 0\n2 NA 0 2 tax 1\n2 NA 1 1 pet 1\n"
)
MALLET = {
    "keys": "0\t0.5\tcat pet \n1\t0.5\ttax pet \n",
    "weights": "0\tcat\t1.01\n0\tpet\t1.01\n0\ttax\t0.01\n"
    "1\tcat\t0.01\n1\tpet\t1.01\n1\ttax\t3.01\n",
    "counts": "0 cat 0:1\n1 pet 1:1 0:1\n2 tax 1:3\n",
    "documents": "#doc name topic proportion ...\n0\ta\t0\t0.9\t1\t0.1\t\n1\tb\t1\t1.0E0\t\n",
}


def test_a_state_with_spaces_in_its_sources_and_an_empty_document(tmp_path):
    (tmp_path / "state.gz").write_bytes(gzip.compress(STATE.encode()))
    result = cg.evaluate_topics(tmp_path / "state.gz")
    assert result.ranked_words("weight") == {0: ["pet", "cat"], 1: ["tax", "pet"]}
    assert result.settings["corpus"]["documents"] == 3


@pytest.mark.parametrize("text", [STATE, MALLET["keys"], MALLET["counts"]])
def test_blank_lines_anywhere_in_mallets_files(text, tmp_path):
    (tmp_path / "plain").write_text(text)
    (tmp_path / "spaced").write_text(" \n" + text.replace("\n", "\n\n \n"))
    assert read(tmp_path / "spaced") == read(tmp_path / "plain")


def test_a_very_long_cell_of_words(tmp_path):
    words = [f"w{n}" for n in range(30_000)]
    (tmp_path / "t.csv").write_text(f'topic,words\n0,"{" ".join(words)}"\n1,"cat dog"\n')
    assert read(tmp_path / "t.csv") == {0: words[:10], 1: ["cat", "dog"]}


def test_a_folder_of_mallets_files(tmp_path):
    for name, text in MALLET.items():
        (tmp_path / name).write_text(text)
    result = cg.evaluate_topics(tmp_path, ["cat pet", "tax tax tax pet"], measures="all")
    assert result.per_topic["tokens"].tolist() == [2, 4]
    assert result._topics.doc_topic.tolist() == [[0.9, 0.1], [0, 1]]
    with pytest.raises(cg.InputError, match="--doc-topic"):
        cg.evaluate_topics(tmp_path / "documents")


INFERRED = "#doc name topic proportion ...\n0\tnew a.txt\t1.0\t0.0\n1\tb\t0.25\t7.5E-1\n"


def test_what_infer_topics_wrote_about_other_documents(tmp_path):
    for name, text in {**MALLET, "inferred": INFERRED}.items():
        (tmp_path / name).write_text(text)
    assert cg.evaluate_topics(tmp_path)._topics.doc_topic.tolist() == [[0.9, 0.1], [0, 1]]
    with pytest.raises(cg.InputError, match="--doc-topic"):
        cg.evaluate_topics(tmp_path / "inferred")
    (tmp_path / "state").write_text(STATE)
    texts = ["cat pet", "tax tax tax pet"]
    result = cg.evaluate_topics(tmp_path, texts, doc_topic=tmp_path / "inferred", measures="all")
    assert result._topics.doc_topic.tolist() == [[1, 0], [0.25, 0.75]]
    assert result.measures["document_entropy"].defined


def test_models_that_hold_different_texts_are_each_scored_on_their_own(tmp_path):
    states = {"a": STATE, "b": STATE.replace("cat", "dog"), "again": STATE.replace("x 1", "x 0")}
    for name, text in states.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "state").write_text(text)
    with pytest.warns(cg.ClusterGaugeWarning, match="different texts.*--corpus"):
        result = cg.compare_topics({name: tmp_path / name for name in "ab"})
    assert "none can be called the best" in repr(result)
    assert "has the best" not in repr(result)
    assert "Ranked by" not in result.to_html()
    for name in "ab":
        assert result[name]["c_npmi"] == cg.evaluate_topics(tmp_path / name)["c_npmi"]
    assert "all models hold" in str(cg.compare_topics([tmp_path / "a", tmp_path / "again"]).notes)
    assert "model 2 of the 2" in str(cg.compare_topics([[["cat", "pet"]], tmp_path / "a"]).notes)


def test_a_topic_number_too_large_for_an_integer_column(tmp_path):
    (tmp_path / "keys").write_text(f"{MALLET['keys']}{'9' * 30}\t0.5\tdog pet \n")
    assert list(read(tmp_path / "keys")) == [0, 1, "9" * 30]


def test_a_table_of_the_documents_topics(tmp_path):
    (tmp_path / "theta.csv").write_text("id,title,topic_1,topic_0\n7,a,0.25,0.75\n9,b,1,0\n")
    result = cg.evaluate_topics(WORDS[:2], doc_topic=tmp_path / "theta.csv")
    assert result.per_topic["share"].tolist() == [0.375, 0.625]


def test_a_mistyped_share_does_not_make_the_ids_a_topic(tmp_path):
    (tmp_path / "theta.csv").write_text("id,a,b\n7,0.25,0.75\n8,O.5,0.5\n9,1.0,0.0\n")
    with pytest.raises(cg.InputError, match=r"row 3 .* column 'a', 'O\.5'"):
        cg.evaluate_topics(WORDS[:2], doc_topic=tmp_path / "theta.csv")


def test_counts_of_the_documents_topics_are_no_ids():
    counts = pd.DataFrame({"covid": range(100, 115), "foreign aid": range(114, 99, -1)})
    shares = cg.evaluate_topics(WORDS[:2], doc_topic=counts).per_topic["share"]
    assert shares == pytest.approx([0.5, 0.5])


def test_a_vocabulary_in_a_spreadsheet(tmp_path):
    pd.DataFrame({"term": ["cat", "dog"]}).to_excel(tmp_path / "v.xlsx", index=False)
    assert read(np.array([[2, 3]]), vocabulary=tmp_path / "v.xlsx") == {0: ["dog", "cat"]}


SAMPLES = [*FROM_0.values(), *FROM_1.values(), *MALLET.values(), STATE, "a,b\n0.1,0.9\n1,2\n"]
PIECES = [*"\n\t ,;:\"'[]{}()#-0\0é", "nan", "1e999", "9" * 30, "-1", "Topic 1", "\n\n", ""]


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(SAMPLES))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(PIECES)) + text[at + draw(st.integers(0, 30)) :]
    return text.encode("utf-8-sig")


MARKS = st.sampled_from([b"", b"\x1f\x8b", b"PK\x03\x04", b"\x80\x04", b"\xff\xfe", b"[", b"PAR1"])


@pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")
@settings(max_examples=60)
@given(damaged() | st.builds(bytes.__add__, MARKS, st.binary(max_size=60)))
def test_any_bytes_give_a_result_or_an_input_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "anything"
    path.write_bytes(content)
    texts = ["oven flour cat", "goal match pet", "tax pet"]
    for topics, corpus, doc_topic in (
        (path, texts, None),
        (WORDS, path, None),
        (WORDS[:2], texts, path),
    ):
        with contextlib.suppress(cg.InputError):
            result = cg.evaluate_topics(
                topics, corpus, doc_topic=doc_topic, measures="all", n_jobs=1
            )
            assert result.to_dict()["topics"]
