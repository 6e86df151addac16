"""The options of an evaluation, checked, and what they require to be counted."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from clustergauge.analyses.topics.sources import Loaded, check_count
from clustergauge.errors import InputError, unknown_name
from clustergauge.inputs.topics.model import WORDS_KEPT
from clustergauge.measures.catalog import catalog, find_measure
from clustergauge.measures.declaration import Measure
from clustergauge.tallies.topics.cooccurrence import COUNTINGS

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
        if str(counting).lower() not in COUNTINGS:
            raise unknown_name("way of counting", counting, COUNTINGS)
        return cls(
            None if measures is None else _named(measures),
            None if top_n is None else check_count("top_n", top_n, 2),
            None if window is None else check_count("window", window, 2),
            counting.lower(),
            baseline,
            0 if random_state is None else check_count("random_state", random_state, 0),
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
    if not isinstance(measures, Iterable):
        raise InputError(f"measures is {measures!r}. Give a list of names, or 'all'.")
    names = measures.split(",") if isinstance(measures, str) else list(measures)
    if not names:
        raise InputError("measures is empty. Name some, or leave it out.")
    if [str(name).lower() for name in names] == ["all"]:
        return [measure for measure in catalog().values() if measure.kind == "topic"]
    found = [find_measure(name, ["topic"]) for name in names]
    return list({measure.name: measure for measure in found}.values())
