"""The options of an evaluation, checked, and what they require to be counted."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from clustergauge.data.options import check_count, check_name, check_seed
from clustergauge.data.topics.model import WORDS_KEPT
from clustergauge.measures.catalog import catalog, find_measure, measure_names
from clustergauge.measures.declaration import Measure
from clustergauge.tallies.topics.cooccurrence import COUNTINGS
from clustergauge.topics.sources import Loaded

_CHECKED_BY = "c_npmi"


@dataclass(frozen=True)
class Plan:
    """`asked` is None for the measures that suit the input. Flags rest on `c_npmi` in any case."""

    asked: list[Measure] | None
    top_n: int | None
    window: int | None
    counting: str
    baseline: bool
    seed: int

    @classmethod
    def of(
        cls,
        measures: str | Iterable[str] | None,
        top_n: int | None,
        window: int | None,
        counting: str,
        baseline: bool,
        random_state: int | None,
    ) -> "Plan":
        return cls(
            None if measures is None else _named(measures),
            None if top_n is None else check_count("top_n", top_n, 2),
            None if window is None else check_count("window", window, 2),
            check_name("way of counting", counting, COUNTINGS),
            baseline,
            check_seed(random_state),
        )

    @property
    def n_words(self) -> int:
        return max(self.top_n or 0, WORDS_KEPT)

    @property
    def checking(self) -> dict[str, int]:
        """The `top_n` and `window` at which topics are flagged."""
        return self.options(find_measure(_CHECKED_BY))

    def measures(self, loaded: Loaded) -> list[Measure]:
        if self.asked is not None:
            return self.asked
        names = [_CHECKED_BY]
        if loaded.reference is not None:
            names += ["internal_coherence"] * (loaded.corpus is not None) + ["external_coherence"]
        if any(topics.topic_word is not None for topics in loaded.models):
            names += ["exclusivity", "word_entropy"]
        return [find_measure(name) for name in [*names, "topic_diversity"]]

    def options(self, measure: Measure) -> dict[str, int]:
        """The measure's own `top_n` and `window`, unless the user chose them."""
        chosen: dict[str, Any] = {"top_n": self.top_n, "window": self.window}
        return {
            name: (name in measure.options and chosen[name]) or parameter.default
            for name, parameter in inspect.signature(measure.formula).parameters.items()
            if name in chosen
        }


def _named(measures: str | Iterable[str]) -> list[Measure]:
    names = measure_names(measures)
    if names == ["all"]:
        return [measure for measure in catalog().values() if measure.kind == "topic"]
    return list(dict.fromkeys(find_measure(name, ["topic"]) for name in names))
