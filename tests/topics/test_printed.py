"""Topics copied from a console or a knitted report, and texts given in their place."""

import pprint

import numpy as np
import pandas as pd
import pytest

import clustergauge as cg

WORDS = [
    [f"{stem}{letter}" for letter in "abcdefghijklm"] + [phrase, last]
    for stem, phrase, last in [
        ("pastry", "olive oil", "baker's"),
        ("striker", "own goal", "uefa"),
        ("rocket", "low orbit", "crew"),
    ]
]
ARRAY = np.array(WORDS)


def each(template, show=", ".join, first=0):
    return "".join(template.format(n=n, words=show(w)) + "\n" for n, w in enumerate(WORDS, first))


def knitted(text, prompt="## "):
    return "".join(f"{prompt}{line}\n" for line in text.splitlines())


def r_vector(words):
    rows = {at: " ".join(f'"{w}"' for w in words[at : at + 6]) for at in range(0, len(words), 6)}
    return "\n".join(f"{f'[{at + 1}]':>4} {row}" for at, row in rows.items())


STM = each(
    "Topic {n} Top Words:\n \t Highest Prob: {words} \n \t FREX: a, b \n \t Lift: c", first=1
)
R_MATRIX = "      Topic 1 Topic 2 Topic 3\n" + "".join(
    f" [{rank},] " + " ".join(f'"{word}"' for word in row) + "\n"
    for rank, row in enumerate(ARRAY.T, 1)
)
FROM_0 = {
    "array": str(ARRAY),
    "array on long lines": np.array2string(ARRAY, max_line_width=999),
    "repr": repr(ARRAY),
    "repr of objects": repr(ARRAY.astype(object)),
    "list of arrays": repr(list(ARRAY)),
    "array by array": each("{words}", np.array),
    "labelled arrays": each("Topic {n}: {words}", np.array),
    "arrays under headings": each("Topic {n}\nSize: 30\nWords: {words}", np.array),
    "arrays in a table": pd.DataFrame({"topic": range(3), "words": list(ARRAY)}).to_csv(
        index=False
    ),
    "scalars": str([list(row) for row in ARRAY]),
    "wrapped lists": each("{words}", pprint.pformat),
    "wrapped pairs": each(
        "Topic {n}: {words}", lambda words: pprint.pformat([(w, np.float32(0.5)) for w in words])
    ),
}
FROM_1 = {
    "stm, knitted": knitted(STM),
    "stm, in a reprex": knitted(STM, "#> "),
    "stm, in a report": "# Results\n\n``` r\nlabelTopics(fit)\n```\n\n"
    + knitted("A topic model with 3 topics.\n" + STM, "    ## ")
    + "\nThe first is about baking.\n",
    "stm, wrapped": STM.replace("f, ", "f,\n"),
    "stm's sageLabels": each(
        "Topic {n}:\n \t Marginal Highest Prob: {words}\n \t Kappa: a", first=1
    ),
    "stm with covariates": knitted(
        "Topic Words:\n" + each(" Topic {n}: {words} ", first=1) + " \n Covariate Words:\n"
        " Group A: a, b\n \n Topic-Covariate Interactions:\n Topic 1, Group A: c, d\n"
    ),
    "R's matrix, knitted": "```r\nterms(lda, 15)\n```\n\n```\n" + knitted(R_MATRIX) + "```\n",
    "R's list": each("[[{n}]]\n{words}\n", r_vector, first=1),
    "R's named list, knitted": knitted(each("$`Topic {n}`\n{words}\n", r_vector, first=1)),
    "Markdown's headings": each("## Topic {n}\n{words}\n", first=1),
}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        pytest.param(text, first, id=name)
        for first, forms in enumerate([FROM_0, FROM_1])
        for name, text in forms.items()
    ],
)
def test_printed_topics(text, first, tmp_path):
    (path := tmp_path / "topics.txt").write_text(text)
    assert cg.evaluate_topics(path).ranked_words("weight", n=20) == dict(enumerate(WORDS, first))


def test_the_words_of_one_short_array_are_not_joined(tmp_path):
    (path := tmp_path / "topics.txt").write_text("[['oven' 'flour']]")
    assert cg.evaluate_topics(path).ranked_words("weight") == {0: ["oven", "flour"]}


@pytest.mark.parametrize("shape", [(3, 400), (400, 3)])
def test_an_array_that_numpy_shortened_is_refused(shape, tmp_path):
    words = np.array([f"w{n}" for n in range(1200)]).reshape(shape)
    (path := tmp_path / "topics.txt").write_text(str(words))
    with pytest.raises(cg.InputError, match="tolist"):
        cg.evaluate_topics(path)
    path.write_text(str(words.tolist()))
    assert len(cg.evaluate_topics(path).per_topic["topic"]) == len(words)


@pytest.mark.parametrize(
    "columns", [["text"], ["id", "text"], ["topic", "text"], ["id", "title", "text", "year"]]
)
def test_a_table_of_articles_is_no_model(columns, documents, cli, tmp_path):
    table = pd.DataFrame({"text": documents, "title": "Some news", "year": 2004})
    table = table.assign(id=table.index, topic=table.index % 4)
    table[columns].to_csv(path := tmp_path / "articles.csv", index=False)
    outcome = cli("topics", path)
    assert (outcome.code, outcome.out) == (2, "")
    assert "seems to hold texts" in outcome.err
    assert "--corpus" in outcome.err


def test_headlines_are_doubted_and_many_topics_are_not(tmp_path):
    lines = [[f"w{n}x{rank}" for rank in range(10)] for n in range(300)]
    (path := tmp_path / "t.txt").write_text("\n".join(map(" ".join, lines)))
    assert not cg.evaluate_topics(path).notes
    path.write_text("\n".join(" ".join(words[: 5 + n % 5]) for n, words in enumerate(lines)))
    with pytest.warns(cg.ClusterGaugeWarning, match="vary in length"):
        cg.evaluate_topics(path)
