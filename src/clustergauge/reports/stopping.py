"""How the result of the stopping rules describes itself."""

from collections.abc import Iterator

from clustergauge.data.k_range import describe_k_values
from clustergauge.reports import rules
from clustergauge.reports.views.document import Block, Document, Heading, OnPage, Table
from clustergauge.rules.panel import scores_table
from clustergauge.selection.stopping import StoppingResult


def describe(result: StoppingResult) -> Document:
    verdict = "No k is recommended." if result.k is None else f"Recommended: k = {result.k}."
    return Document(
        f"Stopping rules on {result._curves.criterion.title}, "
        f"k = {describe_k_values(list(result.curve))}",
        f"{verdict} {result.reason}",
        _blocks(result),
        result.notes,
        result.settings,
    )


def _blocks(result: StoppingResult) -> list[Block]:
    if index := result.rules.get(result._curves.criterion.name):
        return [
            OnPage(lambda: [rules.rule_chart(index, small=False)]),
            Table("Scores by k", scores_table({index.name: result.curve})),
        ]
    first = {"gain_ratio": result.rules["gain_ratio"].scores}
    return [
        OnPage(lambda: _charts(result)),
        *rules.answer_blocks(result.rules),
        *rules.curve_blocks(result._curves, result.rules, first),
    ]


def _charts(result: StoppingResult) -> Iterator[Block]:
    yield Heading("The curve")
    yield rules.criterion_chart(result._curves, result.rules, result.k)
    yield from rules.votes_chart(result.rules, result.k)
    yield from rules.rule_charts(result.rules, result._curves, result.settings["pk1_threshold"])
    yield Heading("The numbers")
