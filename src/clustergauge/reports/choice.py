"""How the result of a search for k describes itself."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from clustergauge.data.k_range import describe_k_values
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.errors import counted, listed
from clustergauge.reports.maps import map_caption, map_chart
from clustergauge.reports.rules import (
    answer_blocks,
    criterion_chart,
    curve_blocks,
    rule_chart,
    rule_charts,
    votes_chart,
)
from clustergauge.reports.views.cells import format_cell
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import (
    Block,
    Chart,
    Document,
    Heading,
    KeyFigure,
    KeyFigures,
    OnPage,
    Paragraph,
    Table,
)
from clustergauge.runtime.arrays import AnyArray, Column
from clustergauge.scoring.row_sample import RowSample
from clustergauge.selection.profile import Profile
from clustergauge.selection.result import Candidate, ChoiceOfK, Tendency
from clustergauge.selection.sweeps import merit

# Hennig's bounds for a cluster that is recovered, and for one that is dissolved.
_STABLE, _DISSOLVED = 0.75, 0.5
_MOST_BARS = 24
_MOST_CLUSTERS_SHOWN, _MOST_COLUMNS_SHOWN = 8, 12


def describe(result: ChoiceOfK) -> Document:
    by_separation = result._chosen.gaps is not None
    one_sweep = len({candidate.algorithm for candidate in result.candidates}) == 1
    blocks: list[Block] = [OnPage(lambda: _pictures(result, by_separation)), Heading("The numbers")]
    if result._profile is not None:
        blocks.append(_means(result._profile, result.clusters["size"]))
    if by_separation and not one_sweep:
        blocks.append(_finalists(result))
    elif not one_sweep or result._curves is None:
        blocks.append(Table("Candidates", result._table("candidates")))
    if result.k > 1 and "stability" in result.clusters:
        blocks.append(_stability(result))
    if result.tendency is not None:
        blocks.append(Paragraph(_tendency(result.tendency)))
    blocks += answer_blocks(result.rules)
    if by_separation and result.rules:
        swept = result.candidates[0].algorithm
        blocks.append(Paragraph(f"The rules read the sweep of {swept}. They did not decide."))
    if result._curves is not None and one_sweep:
        deciding = [name for name in ("gain_ratio", "silhouette") if name in result.rules]
        first = {name: result.rules[name].scores for name in deciding}
        blocks += curve_blocks(result._curves, result.rules, first)
    ks = sorted({candidate.k for candidate in result.candidates})
    return Document(
        f"How many clusters? {counted(len(result.labels), 'row')}, k = {describe_k_values(ks)}",
        _verdict(result),
        blocks,
        result.notes,
        result.settings,
    )


def _verdict(result: ChoiceOfK) -> str:
    if result.k == 1 and result.tendency is not None and not result.tendency.clustered:
        return f"Recommended: k = 1, no clusters. {result.reason}"
    sentences = [f"Recommended: k = {result.k}, by {result.algorithm}.", result.reason]
    if result.k > 1:
        sizes = sorted(result.clusters["size"].tolist(), reverse=True)
        sentences.append(f"Cluster sizes: {listed(map(format_cell, sizes))}.")
    for name, level in result.runners_up.items():
        how = "has wider gaps" if name == "coarser" else "falls just short of a gap"
        sentences.append(f"A {name} level, k = {level.k} by {level.algorithm}, {how}.")
    return " ".join(sentences)


def _pictures(result: ChoiceOfK, by_separation: bool) -> Iterator[Block]:
    """Curves lead only if they are of the algorithm that was chosen."""
    swept = result.candidates[0].algorithm
    own_curves = swept == result.algorithm or not by_separation
    sample = result._row_sample
    maps = _side_by_side(sample, _rivals(result, by_separation)) if sample else ()
    yield _key_figures(result)
    if not own_curves:
        yield from maps
    yield Heading("At a glance" if own_curves else f"The sweep of {swept}")
    drawn = {"stability"}
    if by_separation and result.rules:
        yield Paragraph(f"These rules read the sweep of {swept}. They did not decide.")
    if not by_separation and len({one.algorithm for one in result.candidates}) > 1:
        yield from _candidates_chart(result)
    if result._curves is not None and len(result.curve) > 1:
        yield criterion_chart(result._curves, result.rules, result.k if own_curves else None)
    elif "silhouette" in result.rules and len(result.rules["silhouette"].scores) > 1:
        drawn.add("silhouette")
        yield rule_chart(result.rules["silhouette"], small=False)
    yield from votes_chart(result.rules, result.k)
    if own_curves:
        yield from maps
    yield from _stability_charts(result)
    others = {name: rule for name, rule in result.rules.items() if name not in drawn}
    yield from rule_charts(others, result._curves, result.settings["pk1_threshold"])


def _key_figures(result: ChoiceOfK) -> KeyFigures:
    chosen = result._chosen
    figures = [KeyFigure("clusters", result.k, f"by {result.algorithm}")]
    if chosen.coverage < 1:
        figures.append(KeyFigure("noise", f"{1 - chosen.coverage:.1%}", "of the rows"))
    if math.isfinite(silhouette := chosen.scores.get("silhouette", math.nan)):
        figures.append(KeyFigure("silhouette", silhouette, "higher is better"))
    if result.k > 1 and "stability" in result.clusters:
        stable = int((result.clusters["stability"] > _STABLE).sum())
        figures.append(KeyFigure("stable clusters", f"{stable} of {result.k}", "on other rows"))
    if result.tendency is not None:
        figures.append(KeyFigure("clustered", result.tendency.clustered, "by the test for k = 1"))
    return KeyFigures(figures)


def _rivals(result: ChoiceOfK, by_separation: bool) -> dict[Candidate, str]:
    """The choice, then its runners-up: a row of three, or for auto two rows."""
    roles = _roles(result) if by_separation else {result._chosen: "recommended"}
    remarks = {one: f"{role.capitalize()}." if role else "" for one, role in roles.items()}
    count = 6 if len(remarks) > 3 else 3
    votes = Counter(rule.k for rule in result.rules.values())
    is_sweep = by_separation or len({one.algorithm for one in result.candidates}) == 1
    swept = result.candidates[0].algorithm
    pool = [one for one in result.candidates if one.k > 1]
    pool = [one for one in pool if one.algorithm == swept or not is_sweep]
    pool.sort(key=lambda one: (-votes[one.k] * is_sweep, -merit(one.scores)))
    for one in pool:
        picked = is_sweep and votes[one.k]
        remarks.setdefault(one, f"The pick of {counted(picked, 'rule')}." if picked else "")
    return dict(list(remarks.items())[:count])


def _side_by_side(sample: RowSample, remarks: Mapping[Candidate, str]) -> Iterator[Block]:
    """A map for each candidate. Those that part the sampled rows alike share one."""
    yield Heading("Side by side")
    yield Paragraph(f"The same rows, coloured by each candidate. {map_caption(sample)}")
    alike: dict[Any, list[Candidate]] = {}
    for candidate in remarks:
        alike.setdefault(_shape(candidate), []).append(candidate)
    for candidate, *others in alike.values():
        facts = [remarks[candidate]]
        if math.isfinite(silhouette := merit(candidate.scores)):
            facts.append(f"Silhouette {silhouette:.2f}.")
        if candidate.coverage < 1:
            facts.append(f"{1 - candidate.coverage:.0%} noise, in grey.")
        if names := dict.fromkeys(other.algorithm for other in others):
            facts.append(f"The same here: {', '.join(names)}.")
        title, caption = f"k = {candidate.k}, by {candidate.algorithm}", " ".join(facts).strip()
        yield map_chart(sample, _on_map(candidate), title, caption, small=True)


def _shape(candidate: Candidate) -> tuple[Any, ...]:
    """Equal for candidates that differ only in how their clusters are numbered."""
    codes = candidate._map_codes
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    pattern = np.where(codes == LEFT_OUT, LEFT_OUT, firsts[inverse])
    return pattern.tobytes(), *sorted(candidate.sizes.tolist())


def _on_map(candidate: Candidate) -> Partition:
    """The sampled rows' codes. Those of no cluster are noise, the last code."""
    codes, k = candidate._map_codes, candidate.k
    if not (n_noise := np.count_nonzero(codes == LEFT_OUT)):
        return Partition(codes, candidate._names, candidate.sizes)
    names = np.append(candidate._names.astype(object), "noise")
    sizes = np.append(candidate.sizes, n_noise)
    return Partition(np.where(codes == LEFT_OUT, k, codes), names, sizes, noise=k)


def _means(profile: Profile, sizes: AnyArray) -> Table:
    smallest = profile.clusters[np.argsort(-sizes, kind="stable")[_MOST_CLUSTERS_SHOWN:]]
    hidden = {f"cluster {name}" for name in smallest.tolist()}
    caption = "Explained: the share of the column's variance that lies between the clusters."
    caption += f" Shown: the {_MOST_CLUSTERS_SHOWN} largest clusters." if hidden else ""
    columns = {name: column for name, column in profile.table().items() if name not in hidden}
    return Table("Each cluster's means", columns, caption, _MOST_COLUMNS_SHOWN)


def _candidates_chart(result: ChoiceOfK) -> Iterator[Chart]:
    scored = [one for one in result.candidates if merit(one.scores) > -math.inf]
    if shown := sorted(scored, key=lambda one: merit(one.scores), reverse=True)[:_MOST_BARS]:
        some = f" Shown: {len(shown)} of {len(result.candidates):,}."
        yield Intervals(
            title="Candidates by silhouette",
            caption="Higher is better, and a noise row counts as 0. The recommended one is blue."
            + some * (len(shown) < len(result.candidates)),
            x_label="silhouette",
            labels=[one.algorithm for one in shown],
            values=[merit(one.scores) for one in shown],
            strong=[one is result._chosen for one in shown],
            bars=True,
        )


def _stability_charts(result: ChoiceOfK) -> Iterator[Block]:
    if "stability" not in result.clusters:
        if result.k > 1 and "algorithm" in result.settings:
            yield Paragraph("Stability on other rows was not tested; --stability adds that.")
        return
    yield Heading("Stability")
    if result.k > 1:
        names, values = result.clusters["cluster"], result.clusters["stability"]
        shown = sorted(values.argsort(kind="stable")[:_MOST_BARS])
        yield Intervals(
            title="Stability of each cluster",
            caption="How well a cluster is found again when half the rows are clustered afresh. "
            f"Orange ones, at {_STABLE} or less, are doubtful."
            + f" Shown: the {_MOST_BARS} least stable."
            * (result.k > _MOST_BARS),
            x_label="Jaccard overlap",
            y_label="cluster",
            labels=[str(name) for name in names[shown]],
            values=values[shown],
            flagged=(values[shown] <= _STABLE).tolist(),
            levels={f"stable above {_STABLE}": _STABLE},
            bars=True,
        )
    if "stability" in result.rules and result.rules["stability"].scores:
        yield rule_chart(result.rules["stability"], small=False)


def _tendency(tendency: Tendency) -> str:
    gaps = {None: "", True: "; the data has gaps", False: "; the data has no gaps"}[tendency.gaps]
    text = (
        f"Test for k = 1: unclustered data is as lumpy as this with p = {tendency.p_value:.2g}"
        f"{gaps}."
    )
    if math.isnan(tendency.hopkins):
        return text
    return f"{text} The Hopkins statistic, which does not decide, is {tendency.hopkins:.2f}."


def _roles(result: ChoiceOfK) -> dict[Candidate, str]:
    roles: dict[Candidate, str] = {result._chosen: "recommended"}
    roles |= {level: name for name, level in result.runners_up.items()}
    for family in dict.fromkeys(candidate.algorithm for candidate in result.candidates):
        own = [c for c in result.candidates if c.algorithm == family and c.k > 1]
        parted = [c for c in own if c.gaps]
        if parted:
            roles.setdefault(max(parted, key=lambda c: c.scores["information"]), "")
        elif own:
            roles.setdefault(min(own, key=lambda c: c.k), "")
    return roles


def _finalists(result: ChoiceOfK) -> Table:
    roles = _roles(result)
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


def _stability(result: ChoiceOfK) -> Table:
    def reading(value: float) -> str:
        return "stable" if value > _STABLE else "doubtful" if value > _DISSOLVED else "dissolves"

    readings = [reading(value) for value in result.clusters["stability"]]
    caption = "Each cluster's best Jaccard overlap when half the rows are clustered afresh."
    return Table("Stability of each cluster", {**result.clusters, "reading": readings}, caption)
