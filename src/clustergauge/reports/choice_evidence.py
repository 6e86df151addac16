"""The evidence for a choice of k: what decided, what the user asked for, and the rest."""

import math
from collections.abc import Iterator
from dataclasses import replace

from clustergauge.measures.catalog import catalog
from clustergauge.reports.choice_maps import rival_maps
from clustergauge.reports.rules import (
    answer_blocks,
    criterion_chart,
    curve_blocks,
    rule_chart,
    rule_charts,
    votes_chart,
)
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import Block, Chart, Heading, OnPage, Paragraph, Table
from clustergauge.rules.choice import RuleChoice
from clustergauge.rules.panel import Rules, answers_table, scores_table
from clustergauge.runtime.arrays import Column
from clustergauge.selection.result import Candidate, ChoiceOfK, Tendency
from clustergauge.selection.stability import STABLE
from clustergauge.selection.sweeps import merit

_OF_SENSECLUSTERS = ("pk1", "pk2", "pk3")
_MAY_DECIDE = ("bic", "gain_ratio", "silhouette")
_OF_RESAMPLING = ("stability", "prediction_strength")
_MOST_BARS, _BEST_SHOWN, _MOST_LABELLINGS_SHOWN, _MOST_SCORES_SHOWN = 24, 5, 10, 6


def deciding_blocks(result: ChoiceOfK) -> Iterator[Block]:
    """Where the rules decided. Otherwise the reason says all."""
    if not _by_rules(result):
        return
    yield Heading("What decided")
    rule = None if are_labellings(result) else _deciding_rule(result)
    # PK3 does not pick its highest score, and compat shows all its scores anyway.
    in_text = [_best_values(rule)] if rule and not result.settings["compat"] else []
    yield OnPage(lambda: deciding_charts(result), in_text)
    if are_labellings(result):
        yield _labellings(result)


def deciding_charts(result: ChoiceOfK) -> Iterator[Chart]:
    if not _by_rules(result):
        return
    if _has_several_sources(result):
        yield from _candidates_chart(result)
        return
    if result._curves is not None and len(result.curve) > 1:
        yield criterion_chart(result._curves, result.rules, result.k)
    if rule := _deciding_rule(result):
        yield rule_chart(rule, small=False)


def asked_blocks(result: ChoiceOfK) -> Iterator[Block]:
    """What `gap`, `stability`, `measures` and `compat` added."""
    asked, title = _asked_for(result), "What you asked for"
    yield Heading(title)
    if asked:
        caption = "" if _by_rules(result) else _not_deciding(result)
        yield Table(title, answers_table(asked), caption)
    yield OnPage(lambda: _asked_charts(result, asked))
    by_k = {name: rule.scores for name, rule in asked.items() if name not in _OF_RESAMPLING}
    if any(by_k.values()) and len(by_k) <= _MOST_SCORES_SHOWN and not are_labellings(result):
        if result.settings["compat"] and result._curves is not None:
            by_k = {result._curves.criterion.name: result.curve, **by_k}
        yield Table("Their scores by k", scores_table(by_k))


def detail_blocks(result: ChoiceOfK) -> Iterator[Block]:
    one_sweep, finalists = not _has_several_sources(result), _finalists(result)
    yield Heading("Details")
    if result.tendency is not None:
        yield Paragraph(_tendency(result.tendency))
    if finalists:
        yield _finalists_table(result, finalists)
    elif not one_sweep or result._curves is None:
        yield Table("Candidates", result._table("candidates"))
    yield OnPage(lambda: rival_maps(result, finalists))
    yield Heading("The stopping rules")
    if result.rules and not _by_rules(result):
        yield Paragraph(_not_deciding(result))
    yield from answer_blocks(_rules(result))
    yield OnPage(lambda: _overview_charts(result))
    if result._curves is not None and one_sweep:
        first = {name: result.rules[name].scores for name in _MAY_DECIDE if name in result.rules}
        yield from curve_blocks(result._curves, result.rules, first)
    threshold = result.settings["pk1_threshold"]
    yield OnPage(lambda: rule_charts(_rules(result), result._curves, threshold))


def _rules(result: ChoiceOfK) -> Rules:
    """A warning is of the ends of a range of k. One k, or ready labellings, make no range."""
    if len(result.settings.get("k", ())) > 1:
        return result.rules
    return {name: replace(rule, warning=None) for name, rule in result.rules.items()}


def _by_rules(result: ChoiceOfK) -> bool:
    return result._chosen.gaps is None


def are_labellings(result: ChoiceOfK) -> bool:
    return "algorithm" not in result.settings


def _has_several_sources(result: ChoiceOfK) -> bool:
    return len({candidate.algorithm for candidate in result.candidates}) > 1


def _not_deciding(result: ChoiceOfK) -> str:
    return f"The rules read the sweep of {result.candidates[0].algorithm}. They did not decide."


def _deciding_rule(result: ChoiceOfK) -> RuleChoice | None:
    rule = result.rules.get(result._deciding_rule or "")
    return rule if rule is not None and len(rule.scores) > 1 else None


def _best_values(rule: RuleChoice) -> Table:
    sign = 1 if rule.name == "bic" else -1
    defined = [k for k, score in rule.scores.items() if not math.isnan(score)]
    ks = sorted(defined, key=lambda k: sign * rule.scores[k])[:_BEST_SHOWN]
    return Table(
        "The rule that decided",
        {"k": ks, rule.name: [rule.scores[k] for k in ks]},
        f"The best values of k first. {'Lower' if sign > 0 else 'Higher'} is better.",
    )


def _labellings(result: ChoiceOfK) -> Table:
    ranked = sorted(result.candidates, key=lambda one: -merit(one.scores))
    columns: dict[str, Column] = {
        "labelling": [one.algorithm for one in ranked],
        "k": [one.k for one in ranked],
    }
    if any(one.coverage < 1 for one in ranked):
        columns["coverage"] = [one.coverage for one in ranked]
    caption = "The best silhouette first. A noise row counts as 0."
    return Table("The labellings", {**columns, **_scores(ranked)}, caption, _MOST_LABELLINGS_SHOWN)


def _scores(candidates: list[Candidate]) -> dict[str, Column]:
    names = dict.fromkeys(name for one in candidates for name in one.scores)
    return {name: [one.scores.get(name) for one in candidates] for name in names}


def _asked_for(result: ChoiceOfK) -> Rules:
    names = {"gap", *_OF_RESAMPLING, *_OF_SENSECLUSTERS * bool(result.settings["compat"])}
    # The curves give one measure unasked, but no candidate is then scored by it.
    scored = result.rules if result._curves is None else result.candidates[0].scores
    measures = {name for name in scored if name in catalog()}
    if measures - {"silhouette"} or result.settings.get("measures"):
        names |= measures
    return {name: rule for name, rule in _rules(result).items() if name in names}


def _asked_charts(result: ChoiceOfK, asked: Rules) -> Iterator[Chart]:
    if result.k > 1 and "stability" in result.clusters:
        yield _stability_chart(result)
    for name in ("stability", "gap"):
        if name in asked and asked[name].scores:
            yield rule_chart(asked[name], small=False)


def _stability_chart(result: ChoiceOfK) -> Chart:
    names, values = result.clusters["cluster"], result.clusters["stability"]
    shown = sorted(values.argsort(kind="stable")[:_MOST_BARS])
    some = f" Shown: the {_MOST_BARS} least stable." if result.k > _MOST_BARS else ""
    return Intervals(
        title="Stability of each cluster",
        caption="How well a cluster is found again when half the rows are clustered afresh. "
        f"Orange ones, below {STABLE}, are doubtful.{some}",
        x_label="Jaccard overlap",
        y_label="cluster",
        labels=[str(name) for name in names[shown]],
        values=values[shown],
        flagged=(values[shown] < STABLE).tolist(),
        levels={f"stable from {STABLE}": STABLE},
        bars=True,
    )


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


def _overview_charts(result: ChoiceOfK) -> Iterator[Chart]:
    drawn_earlier = _by_rules(result) and not _has_several_sources(result)
    if result._curves is not None and len(result.curve) > 1 and not drawn_earlier:
        is_swept = _by_rules(result) or result.candidates[0].algorithm == result.algorithm
        yield criterion_chart(result._curves, result.rules, result.k if is_swept else None)
    yield from votes_chart(result.rules, result.k)


def _tendency(tendency: Tendency) -> str:
    gaps = {None: "", True: " The data has gaps.", False: " The data has no gaps."}[tendency.gaps]
    text = (
        "Test for k = 1: data without clusters divides as well as this with "
        f"p = {tendency.p_value:.2g}.{gaps}"
    )
    if math.isnan(tendency.hopkins):
        return text
    return f"{text} The Hopkins statistic, which does not decide, is {tendency.hopkins:.2f}."


def _finalists(result: ChoiceOfK) -> list[Candidate]:
    """After a search of several families: the levels, and each family's best.

    The family that the rules read has its whole sweep among the candidates, and the others not.
    """
    if _by_rules(result) or not _has_several_sources(result):
        return []
    swept = result.candidates[0].algorithm
    ranked = sorted(result.candidates, key=lambda one: -merit(one.scores))
    best_swept = next(one for one in ranked if one.algorithm == swept)
    others = [one for one in ranked if one.algorithm != swept or one is best_swept]
    return list(dict.fromkeys([*result.levels, *others]))


def _finalists_table(result: ChoiceOfK, finalists: list[Candidate]) -> Table:
    levels = {level: f"level {number}" for number, level in enumerate(result.levels, 1)}
    columns: dict[str, Column] = {
        "algorithm": [one.algorithm for one in finalists],
        "k": [one.k for one in finalists],
        "gaps": ["yes" if one.gaps else "no" if one.k > 1 else "" for one in finalists],
        **_scores(finalists),
        "remark": [levels.get(one, "") for one in finalists],
    }
    caption = "Gaps: whether one parts every two neighbouring clusters."
    if "information" in columns:
        caption += " Information: higher for more clusters and for cleaner borders."
    caption += f" The best of {result.candidates[0].algorithm} is taken by the silhouette."
    return Table("The best of each family", columns, caption)
