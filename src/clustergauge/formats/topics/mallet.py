"""MALLET's files, each recognised by its first lines."""

import array
import itertools
import re
from collections.abc import Iterable

import numpy as np

from clustergauge.errors import InputError
from clustergauge.formats.topics.cells import filled_lines
from clustergauge.formats.topics.parts import (
    MAX_CELLS,
    MAX_TOPICS,
    Assignments,
    TopicId,
    TopicParts,
    topic_id,
)
from clustergauge.runtime.arrays import Floats

OF_DOCUMENTS = ("doc-topics", "inferred")
_OPENING_CHARACTERS = 200_000
_NUMBER = r"\d+(?:[.,]\d+)?(?:[eE]-?\d+)?"
_FIRST_LINES = {
    "state": re.compile(r"#doc source pos typeindex type topic\s*"),
    "keys": re.compile(rf"\d+\t{_NUMBER}\t(?:[^\t,; ]+ )+[^\t,; ]*"),
    "weights": re.compile(rf"0\t[^\t]+\t{_NUMBER}"),
    "counts": re.compile(r"\d+ \S+(?: \d+:\d+)+ ?"),
    "doc-topics": re.compile(rf"#doc (?:name|source) topic.*|\d+\t[^\t]*(?:\t{_NUMBER}){{2,}}\t?"),
}


def mallet_kind(text: str) -> str | None:
    """Which of MALLET's files begins like this, if any."""
    first, second = _first_lines(text)
    if _FIRST_LINES["doc-topics"].fullmatch(first) and first[0] == "#" and not _are_pairs([second]):
        return "inferred"
    for kind, pattern in _FIRST_LINES.items():
        if pattern.fullmatch(first) and (kind != "weights" or pattern.fullmatch(second)):
            return kind
    return None


def parse_topics(text: str, name: str) -> TopicParts | None:
    """None if `text` is none of MALLET's files."""
    kind = mallet_kind(text)
    if kind in OF_DOCUMENTS and _holds_proportions(_first_lines(text)[0]):
        raise InputError(
            f"{name} gives each document's topics, not the topics' words. Pass it as --doc-topic, "
            "beside MALLET's topic-keys file."
        )
    if kind == "weights":
        return _parse_weights(text)
    parsers = {"state": _parse_state, "keys": _parse_keys, "counts": _parse_counts}
    return parsers[kind](text, name) if kind in parsers else None


def _first_lines(text: str) -> list[str]:
    lines = itertools.islice(filled_lines(text[:_OPENING_CHARACTERS]), 2)
    return [*(line for _, line in lines), "", ""][:2]


def _holds_proportions(line: str) -> bool:
    """Those that follow a document's number and name add up to 1, unlike a topic's weights."""
    cells = line.replace(",", ".").split("\t")[2:]
    return line.startswith("#") or abs(sum(float(cell) for cell in cells if cell) - 1) < 0.01


def _parse_state(text: str, name: str) -> TopicParts:
    documents, words, topics = array.array("i"), array.array("i"), array.array("i")
    spelled: dict[int, str] = {}
    lines, number = filled_lines(text), 2
    try:
        _, (_, alphas), (_, betas) = itertools.islice(lines, 3)
        alpha = np.array(alphas.removeprefix("#alpha :").split(), float)
        beta = float(betas.removeprefix("#beta :"))
        for number, line in lines:  # noqa: B007, the error names the line
            # The source may hold spaces, so the fields are taken from both ends.
            start, index, word, topic = line.rsplit(" ", 3)
            documents.append(int(start[: start.index(" ")]))
            words.append(int(index))
            topics.append(int(topic))
            spelled[words[-1]] = word
    except (ValueError, OverflowError) as error:
        raise _damaged(name, number, "state") from error
    homes, assigned = np.array(documents), np.array(topics)
    if not (
        len(homes)
        and 0 <= assigned.min() <= assigned.max() < len(alpha)
        and (np.diff(homes, prepend=0) >= 0).all()
        and 0 <= beta < np.inf
        and ((alpha >= 0) & (alpha < np.inf)).all()
    ):
        raise InputError(f"{name} is an incomplete MALLET state. Have MALLET write it again.")
    indexes = sorted(spelled)
    _check_size(len(alpha), max(len(indexes), int(homes[-1]) + 1), name)
    types = np.searchsorted(indexes, words).astype(np.int32)
    starts = np.searchsorted(homes, np.arange(int(homes[-1]) + 2))
    return TopicParts.of_assignments(
        [spelled[i] for i in indexes], Assignments(types, assigned, starts), alpha, beta
    )


def _parse_keys(text: str, name: str) -> TopicParts:
    ids: list[TopicId] = []
    alpha, words = [], []
    for number, line in filled_lines(text):
        try:
            topic, weight, listed = [*line.split("\t", 2), ""][:3]
            ids.append(topic_id(int(topic)))
            alpha.append(float(weight.replace(",", ".")))
        except ValueError as error:
            raise _damaged(name, number, "topic-keys") from error
        words.append(listed.split())
    return TopicParts(ids=ids, words=words, alpha=np.array(alpha))


def _parse_weights(text: str) -> TopicParts | None:
    """None unless every topic lists the same words in the same order, as MALLET writes them."""
    import polars as pl

    schema = {"topic": pl.Int64, "word": pl.String, "weight": pl.Float64}
    try:
        table = pl.read_csv(
            text.strip().encode(), has_header=False, separator="\t", quote_char=None, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    k = table["topic"].n_unique()
    if table.height % k or any(column.has_nulls() for column in table):
        return None
    vocabulary = table["word"][: table.height // k]
    topics = np.repeat(np.arange(k), len(vocabulary))
    if (table["topic"].to_numpy() != topics).any() or not table["word"].equals(
        pl.concat([vocabulary] * k)
    ):
        return None
    weights = table["weight"].to_numpy().reshape(k, -1)
    beta = float(weights.min())
    if np.isfinite(weights).all() and weights.max() >= 1 > beta >= 0:
        counts = np.rint(weights - beta)
        if np.allclose(counts + beta, weights, rtol=0, atol=1e-6):
            return TopicParts(vocabulary=vocabulary.to_list(), topic_word=counts, beta=beta)
    return TopicParts(vocabulary=vocabulary.to_list(), topic_word=weights)


def _parse_counts(text: str, name: str) -> TopicParts:
    vocabulary: list[str] = []
    cells = []
    for number, line in filled_lines(text):
        if not re.fullmatch(r"\d+ \S+(?: \d{1,9}:\d{1,15})* ?", line):
            raise _damaged(name, number, "word-topic-counts")
        _, word, *pairs = line.split()
        cells += [(len(vocabulary), *map(int, pair.split(":"))) for pair in pairs]
        vocabulary.append(word)
    columns, topics, counts = np.array(cells).T
    _check_size(int(topics.max()) + 1, len(vocabulary), name)
    topic_word = np.zeros((topics.max() + 1, len(vocabulary)))
    topic_word[topics, columns] = counts
    return TopicParts(vocabulary=vocabulary, topic_word=topic_word, beta=0.0)


def parse_doc_topics(text: str, name: str, k: int) -> Floats:
    """Every topic's proportion, or pairs of topic and proportion. The header of the pairs is no
    sign of them, as infer-topics writes it above both."""
    has_header = text.lstrip().startswith("#doc")
    lines = list(filled_lines(text))[has_header:]
    paired = has_header and _are_pairs(line for _, line in lines)
    _check_size(k, len(lines), name)
    proportions = np.zeros((len(lines), k))
    for row, (number, line) in zip(proportions, lines, strict=True):
        cells = _proportion_cells(line)
        if not paired and len(cells) != k:
            raise InputError(
                f"Line {number} of {name} has {len(cells)} proportions, but there are {k} topics. "
                "Give the files of one and the same run."
            )
        try:
            topics = [int(cell) for cell in cells[::2]] if paired else slice(None)
            row[topics] = [float(cell) for cell in (cells[1::2] if paired else cells)]
        except (ValueError, IndexError, OverflowError) as error:
            raise _damaged(name, number, "doc-topics") from error
    return proportions


def _proportion_cells(line: str) -> list[str]:
    return line.strip().replace(",", ".").split("\t" if "\t" in line else None)[2:]


def _are_pairs(lines: Iterable[str]) -> bool:
    """Java writes a proportion with a point even if it is whole, and a topic's number without."""
    return next((cells[0].isdecimal() for cells in map(_proportion_cells, lines) if cells), True)


def _check_size(k: int, width: int, name: str) -> None:
    if k > MAX_TOPICS or k * width > MAX_CELLS:
        raise InputError(
            f"{name} describes a matrix of {k:,} by {width:,}, and the limit is {MAX_CELLS:,} "
            f"cells and {MAX_TOPICS:,} topics. Give the topics' top words instead."
        )


def _damaged(name: str, line: int, kind: str) -> InputError:
    return InputError(
        f"{name} begins like MALLET's {kind} file, but line {line} does not fit. "
        "Have MALLET write it again."
    )
