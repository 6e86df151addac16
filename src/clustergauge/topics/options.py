"""The options with which topic models are evaluated."""

import inspect
from dataclasses import dataclass
from typing import Any, get_args

from clustergauge.data.options import check_count, check_name, check_seed
from clustergauge.data.topics.model import WORDS_KEPT
from clustergauge.data.topics.prepare import TopicData
from clustergauge.errors import Notes
from clustergauge.measures.catalog import MeasureNames, catalog, find_measure, measure_names
from clustergauge.measures.declaration import Measure
from clustergauge.tallies.topics.cooccurrence import Counting
from clustergauge.topics.meanings import checked_embeddings, suits_by_default

SEMANTIC = "semantic_coherence"


@dataclass(frozen=True)
class TopicOptions:
    """None leaves `measures` to the input, and `top_n` and `window` to each measure.

    `embeddings` is None, True or False, or the word vectors that the user named.
    """

    measures: list[Measure] | None
    top_n: int | None
    window: int | None
    counting: Counting
    baseline: bool
    random_state: int
    embeddings: Any = None

    @classmethod
    def checked(
        cls,
        measures: MeasureNames,
        top_n: int | None,
        window: int | None,
        counting: Counting,
        baseline: bool,
        random_state: int | None,
        embeddings: Any = None,
    ) -> "TopicOptions":
        embeddings = checked_embeddings(embeddings)
        if embeddings is None and measures is not None:
            measures = measure_names(measures)
            # "all" does not fail for want of the extra, but asking for the measure by name does.
            embeddings = None if measures == ["all"] else True
        return cls(
            None if measures is None else _named_measures(measures),
            None if top_n is None else check_count("top_n", top_n, 2),
            None if window is None else check_count("window", window, 2),
            check_name("way of counting", counting, get_args(Counting)),
            baseline,
            check_seed(random_state),
            embeddings,
        )

    @property
    def n_words(self) -> int:
        """How many words of each topic must be read."""
        return max(self.top_n or 0, WORDS_KEPT)

    @property
    def semantic_top_n(self) -> int:
        return self.arguments(catalog()[SEMANTIC])["top_n"]

    def top_words(self, data: TopicData) -> list[str]:
        """All that semantic_coherence reads."""
        top_n = self.semantic_top_n
        return [word for topics in data.models for words in topics.top(top_n) for word in words]

    def measures_for(self, data: TopicData, notes: Notes) -> list[Measure]:
        held_out = [catalog()["perplexity"]] * (data.held_out is not None)
        if self.measures is not None:
            return list(dict.fromkeys([*self.measures, *held_out]))
        names = ["c_npmi"]
        if self.embeddings is not False and (
            self.embeddings is not None or suits_by_default(self.top_words(data), notes)
        ):
            names += [SEMANTIC]
        if data.reference is not None:
            has_texts = data.corpus is not None or bool(data.own_corpora)
            names += ["internal_coherence"] * has_texts + ["external_coherence"]
        if any(topics.topic_word is not None for topics in data.models):
            names += ["exclusivity", "word_entropy"]
        return [catalog()[name] for name in [*names, "topic_diversity"]] + held_out

    def arguments(self, measure: Measure) -> dict[str, int]:
        """The `top_n` and `window` of the measure's formula: its own, unless the user chose."""
        chosen = {"top_n": self.top_n, "window": self.window}
        return {
            name: (name in measure.options and chosen[name]) or parameter.default
            for name, parameter in inspect.signature(measure.formula).parameters.items()
            if name in chosen
        }

    @property
    def npmi_arguments(self) -> dict[str, int]:
        """Those of c_npmi, on which the flags rest whether or not it is among the measures."""
        return self.arguments(catalog()["c_npmi"])


def _named_measures(measures: MeasureNames) -> list[Measure]:
    names = measure_names(measures)
    if names == ["all"]:
        return [measure for measure in catalog().values() if measure.kind == "topic"]
    return list(dict.fromkeys(find_measure(name, ["topic"]) for name in names))
