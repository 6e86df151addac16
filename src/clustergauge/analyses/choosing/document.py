"""How the result of a search for k describes itself."""

from typing import TYPE_CHECKING

from clustergauge.analyses.choosing import rule_tables
from clustergauge.errors import counted
from clustergauge.inputs.k_range import describe_k_values
from clustergauge.views.document import Block, Column, Document, Paragraph, Table

if TYPE_CHECKING:
    from clustergauge.analyses.choosing.result import Candidate, ChoiceOfK

# Hennig's bounds for a cluster that is recovered, and for one that is dissolved.
_STABLE, _DISSOLVED = 0.75, 0.5


def describe(result: "ChoiceOfK") -> Document:
    automatic = result.settings.get("algorithm") == "auto"
    one_sweep = len({candidate.algorithm for candidate in result.candidates}) == 1
    blocks: list[Block] = []
    if automatic and not one_sweep:
        blocks.append(_finalists(result))
    elif not one_sweep or result._curves is None:
        blocks.append(Table("Candidates", result._table("candidates")))
    if result.k > 1 and "stability" in result.clusters:
        blocks.append(_stability(result))
    blocks += rule_tables.answer_blocks(result.rules)
    if automatic and result.rules:
        swept = result.candidates[0].algorithm
        blocks.append(Paragraph(f"The rules read the sweep of {swept}. They did not decide."))
    if result._curves is not None and one_sweep:
        deciding = [name for name in ("gain_ratio", "silhouette") if name in result.rules]
        first = {name: result.rules[name].scores for name in deciding}
        blocks += rule_tables.curve_blocks(result._curves, result.rules, first)
    ks = sorted({candidate.k for candidate in result.candidates})
    return Document(
        f"How many clusters? {counted(len(result.labels), 'row')}, k = {describe_k_values(ks)}",
        _verdict(result),
        blocks,
        result.notes,
        result.settings,
    )


def _verdict(result: "ChoiceOfK") -> str:
    if result.k == 1 and result.tendency is not None and not result.tendency.clustered:
        return f"Recommended: k = 1, no clusters. {result.reason}"
    sentences = [f"Recommended: k = {result.k}, by {result.algorithm}.", result.reason]
    if result.k > 1:
        sizes = sorted(result.clusters["size"].tolist(), reverse=True)
        listed = ", ".join(f"{size:,}" for size in sizes[:12]) + (", ..." if sizes[12:] else "")
        sentences.append(f"Cluster sizes: {listed}.")
    for name, level in result.runners_up.items():
        how = "has wider gaps" if name == "coarser" else "falls just short of a gap"
        sentences.append(f"A {name} level, k = {level.k} by {level.algorithm}, {how}.")
    return " ".join(sentences)


def _finalists(result: "ChoiceOfK") -> Table:
    roles: dict[Candidate, str] = {result._chosen: "recommended"}
    roles |= {level: name for name, level in result.runners_up.items()}
    for family in dict.fromkeys(candidate.algorithm for candidate in result.candidates):
        own = [c for c in result.candidates if c.algorithm == family and c.k > 1]
        parted = [c for c in own if c.gaps]
        if parted:
            roles.setdefault(max(parted, key=lambda c: c.scores["information"]), "")
        elif own:
            roles.setdefault(min(own, key=lambda c: c.k), "")
    columns: dict[str, Column] = {
        "algorithm": [c.algorithm for c in roles],
        "k": [c.k for c in roles],
        "gaps": ["yes" if c.gaps else "no" if c.k > 1 else "" for c in roles],
        "information": [c.scores["information"] for c in roles],
        "silhouette": [c.scores["silhouette"] for c in roles],
        "remark": list(roles.values()),
    }
    caption = (
        "Gaps: whether one parts every two neighbouring clusters. Information: higher for more "
        "clusters and for cleaner borders."
    )
    return Table("The best of each family", columns, caption)


def _stability(result: "ChoiceOfK") -> Table:
    def reading(value: float) -> str:
        return "stable" if value > _STABLE else "doubtful" if value > _DISSOLVED else "dissolves"

    readings = [reading(value) for value in result.clusters["stability"]]
    caption = "Each cluster's best Jaccard overlap when half the rows are clustered afresh."
    return Table("Stability of each cluster", {**result.clusters, "reading": readings}, caption)
