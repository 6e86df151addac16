"""The chosen terms of a topic model, in reading order."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from clustergauge.errors import counted
from clustergauge.formats.topics.parts import TopicId
from clustergauge.reports.views.document import Document, Embedded, OnPage, Table
from clustergauge.reports.views.termite.matrix import TermMatrix
from clustergauge.results import Result
from clustergauge.runtime.arrays import AnyArray, Column, Floats, Ints
from clustergauge.topics.termite.arrangement import Arrangement

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PHRASES_NAMED = 4


@dataclass(repr=False, eq=False)
class Termite(Result):
    """`terms` run from top to bottom, and so do the rows of `per_term`, `matrix` and `similarity`.

    `insertion_order` has them as they were chosen, so its first n are the choice for `n_terms=n`.
    `matrix[term, topic]` is the probability of the two together, with columns as in `topics`.
    `similarity[a, b]` is how well a stands directly above b. `phrases` counts, in the texts, the
    neighbours that read as a phrase. `vocabulary` scores every word, from the most salient down.
    The tables for `to_pandas` are "terms", "matrix" and "vocabulary".
    """

    _kind: ClassVar[str] = "termite"

    terms: list[str]
    insertion_order: list[str]
    topics: list[TopicId]
    matrix: Floats
    similarity: Floats
    per_term: dict[str, AnyArray]
    vocabulary: dict[str, AnyArray]
    phrases: dict[str, int]
    notes: list[str]
    settings: dict[str, Any]
    _block: TermMatrix

    @property
    def saliency(self) -> dict[str, float]:
        """Every word's saliency, from the highest: it is common, and points to few topics."""
        words = self.vocabulary
        return dict(zip(words["term"], words["saliency"].tolist(), strict=True))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the matrix, for the first 100 terms chosen, and return the axes."""
        from clustergauge.reports.views.termite.drawing import figure_size

        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots(figsize=figure_size(self._block), layout="constrained")[1]
        return super().plot(ax)

    def _embedded(self) -> list[Embedded]:
        from clustergauge.reports.views.termite.fragment import embedded

        return [embedded(self._block)]

    def _repr_html_(self) -> str:
        from clustergauge.reports.views.notebook import as_fragment

        return as_fragment(replace(self._document(), blocks=())) + self._embedded()[0].html

    def _document(self) -> Document:
        shown = {key: self.per_term[key] for key in ("term", "frequency", "saliency")}
        if self._block.counted:
            shown["frequency"] = np.rint(shown["frequency"]).astype(np.int64)
        main = {"main topic": [str(name) for name in self.per_term["topic"]]}
        table = Table("Terms in reading order", {**shown, **main}, max_rows=100)
        return Document(
            title=f"Termite view of {counted(len(self.topics), 'topic')}",
            verdict=self._verdict(),
            blocks=[OnPage(self._embedded), table],
            notes=self.notes,
            settings=self.settings,
        )

    def _verdict(self) -> str:
        led = len(set(self.per_term["topic"].tolist()))
        text = (
            f"{counted(len(self.terms), 'term')} chosen, falling mainly in {led:,} of "
            f"{counted(len(self.topics), 'topic')}."
        )
        if not self.phrases:
            return text
        commonest = sorted(self.phrases, key=lambda phrase: -self.phrases[phrase])
        named = ", ".join(f"“{phrase}”" for phrase in commonest[:_PHRASES_NAMED])
        return f"{text} Reading downward gives {counted(len(commonest), 'phrase')}, led by {named}."

    def _content(self) -> dict[str, Any]:
        fields = ("terms", "insertion_order", "topics", "matrix", "per_term", "phrases")
        return {name: getattr(self, name) for name in fields}

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        columns = {f"topic {name}": self.matrix[:, k] for k, name in enumerate(self.topics)}
        return {
            "terms": self.per_term,
            "matrix": {"term": self.per_term["term"], **columns},
            "vocabulary": self.vocabulary,
        }


def result_of(
    arranged: Arrangement,
    ids: list[TopicId],
    block: TermMatrix,
    notes: list[str],
    settings: dict[str, Any],
) -> Termite:
    weights, order = arranged.weights, arranged.order
    # The released program multiplies distinctiveness by a word's count, not its probability.
    scale = weights.tokens.sum() if settings["original"] and weights.tokens is not None else 1

    def scores(columns: Ints) -> dict[str, AnyArray]:
        return {
            "term": np.array(arranged.words(columns), object),
            "probability": weights.probability[columns],
            "distinctiveness": weights.distinctiveness[columns],
            "saliency": scale * weights.saliency[columns],
        }

    inserted, columns = arranged.words(arranged.columns), arranged.columns[order]
    matrix = weights.joint(columns)
    names = np.array(ids, np.int64 if {*map(type, ids)} == {int} else object)
    placing = {
        "frequency": arranged.frequencies(columns)[0],
        "inserted": order,
        "topic": names[matrix.argmax(axis=1)],
    }
    return Termite(
        terms=arranged.words(columns),
        insertion_order=inserted,
        topics=list(ids),
        matrix=matrix,
        similarity=arranged.bonds[np.ix_(order, order)],
        per_term=scores(columns) | placing,
        vocabulary=scores(weights.most_salient(len(weights.vocabulary))),
        phrases={
            f"{inserted[a]} {inserted[b]}": arranged.phrases[a, b]
            for a, b in itertools.pairwise(order.tolist())
            if (a, b) in arranged.phrases
        },
        notes=list(notes),
        settings=settings,
        _block=block,
    )
