"""The stopping rules' answers and curves, as tables and charts, for both results that hold them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from clustergauge.measures.catalog import catalog
from clustergauge.reports.views.charts import Curves, Intervals, Line
from clustergauge.reports.views.document import Block, Chart, Heading, Paragraph, Table
from clustergauge.rules import criteria, variance
from clustergauge.rules.bends import knee
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.panel import STRONG_PREDICTION, Rules, answers_table, scores_table

_PEDERSEN = ("pedersen_ch", "pedersen_nch")
# The rest are in the result's data; more columns would not fit a terminal.
_SHOWN_BY_K = ("pk1", "pk2", "pk3", "knee", "gap", "calinski_harabasz", "hartigan")

_READINGS = {
    "gain_ratio": "The gain up to k over the gain after it. The highest wins.",
    "silhouette": "How much nearer rows are to their own cluster than the next. The highest wins.",
    "davies_bouldin": "Clusters' spread over the distance between them. The lowest wins.",
    "calinski_harabasz": "Variance between clusters over variance within. The highest wins.",
    "ch_second_difference": "How sharply Calinski-Harabasz peaks or bends. The highest wins.",
    "bic": "The mixture's misfit, plus a charge for each parameter. The lowest wins.",
    "pk1": "The standardised criterion. The pick is the last k before it passes the threshold.",
    "pk2": "The step from k - 1, as a ratio. Of the points above the band, the nearest wins.",
    "pk3": "The criterion over the mean of its neighbours. Of the points that stand out of the "
    "band, the nearest wins.",
    "gap": "The lead over data without clusters, with a band of one standard error.",
    "knee": "The criterion's second difference: how sharply it bends. The highest wins.",
    "elbow": "The criterion's distance from the line between its ends. The highest wins.",
    "hartigan": "The worth of one more cluster. The first k at or under the threshold wins.",
    "krzanowski_lai": "The fall up to k over the fall after it. The highest wins.",
    "stability": "How well clusterings of different halves of the rows agree. The highest wins; "
    "it leans to small k.",
    "prediction_strength": "How well one half of the rows predicts the weakest cluster of the "
    "other. The largest k above the threshold wins.",
    "knee_inverse_h1": "How sharply 1/H1 bends. The highest wins.",
    "pedersen_ch": "(1/H1)(N-k)/(k-1). The pick is its knee, which cannot be at 2.",
    "pedersen_nch": "H1(N-k)/(k-1). The pick is its knee, which cannot be at 2.",
}
# Indices that may rise without a peak, so that their knee is worth seeing beside their best.
_WITH_KNEE = {"silhouette": True, "calinski_harabasz": True, "davies_bouldin": False, "bic": False}


def answer_blocks(rules: Rules) -> list[Block]:
    ran = {name: rule for name, rule in rules.items() if rule.scores or rule.k}
    idle = defaultdict(list)
    for name, rule in rules.items():
        if name not in ran:
            idle[rule.reason].append(name)
    blocks: list[Block] = [Table("What each rule said", answers_table(ran))] if ran else []
    if idle:
        reasons = "; ".join(
            f"{', '.join(names)} ({_said_of(names, reason)})" for reason, names in idle.items()
        )
        blocks.append(Paragraph(f"Not run: {reasons}."))
    return blocks


def _said_of(names: list[str], reason: str | None) -> str:
    return str(reason).replace("it needs", "they need") if len(names) > 1 else str(reason)


def curve_blocks(curves: criteria.Curves, rules: Rules, first: Mapping[str, Curve]) -> list[Block]:
    """The criterion beside the curves in `first` and the main rules' scores."""
    shown = {name: rules[name].scores for name in _SHOWN_BY_K if name in rules}
    columns = {curves.criterion.name: curves.values, **first, **shown}
    blocks: list[Block] = [Table("Scores by k", scores_table(columns))]
    if rules[_PEDERSEN[0]].scores:
        columns = {"h1": curves.h1 or {}, "1/h1": rules["knee_inverse_h1"].series["inverse_h1"]}
        for name in _PEDERSEN:
            change = f"{name.removeprefix('pedersen_')} change"
            columns |= {name: rules[name].scores, change: rules[name].series["change"]}
        caption = f"A change runs from k to k + 1. {rules[_PEDERSEN[0]].caveat}"
        blocks.append(Table("Pedersen's CH and nCH", scores_table(columns), caption, max_rows=None))
    return blocks


def criterion_chart(curves: criteria.Curves, rules: Rules, k: int | None) -> Chart:
    criterion = curves.criterion
    title = criterion.title.removeprefix("the ")
    marks = {} if k is None else {f"recommended: {k}": k}
    bends = {f"{n}: {at}": at for n in ("knee", "elbow") if n in rules and (at := rules[n].k)}
    return Curves(
        title=f"{title[0].upper()}{title[1:]} by number of clusters",
        caption=f"{'Higher' if criterion.rises else 'Lower'} is better, but more clusters nearly "
        "always help. Look for the k after which the curve levels off.",
        x_label="k",
        y_label=title,
        lines=[Line(title, curves.values)],
        pick=marks,
        marks=bends,
    )


def votes_chart(rules: Rules, k: int | None) -> Iterator[Chart]:
    answers = sorted((rule.k, name) for name, rule in rules.items() if rule.k is not None)
    if len(answers) > 1:
        tried = [at for rule in rules.values() for at in (*rule.scores, rule.k) if at]
        agreeing = [answer == k for answer, _ in answers]
        yield Intervals(
            title="Each rule's pick",
            caption=("" if k is None else f"{sum(agreeing)} of {len(answers)} rules say {k}. ")
            + "Many rules read the same curve in like ways, so they are not independent votes.",
            x_label="k",
            labels=[name for _, name in answers],
            values=[answer for answer, _ in answers],
            strong=agreeing,
            span=[min(tried), max(tried)],
            levels={} if k is None else {f"recommended: {k}": k},
        )


def rule_charts(
    rules: Rules, curves: criteria.Curves | None, pk1_threshold: float | None
) -> Iterator[Block]:
    thresholds: dict[str, float] = {
        "hartigan": variance.HARTIGAN_THRESHOLD,
        "prediction_strength": STRONG_PREDICTION,
    }
    if curves is not None and pk1_threshold is not None:
        thresholds["pk1"] = curves.criterion.sign * pk1_threshold
    drawn = [r for r in rules.values() if any(map(math.isfinite, r.scores.values()))]
    if drawn:
        yield Heading("Each rule's curve")
    for rule in drawn:
        yield rule_chart(rule, thresholds.get(rule.name))


def rule_chart(rule: RuleChoice, threshold: float | None = None, small: bool = True) -> Chart:
    remark = f"No answer: {rule.reason}." if rule.k is None else ""
    remark = f"The pick is {rule.warning}." if rule.warning else remark
    bend = _knee(rule)
    return Curves(
        title=rule.name if small else f"{rule.name.capitalize()} by number of clusters",
        caption=f"{_reading(rule.name)} {remark}".strip(),
        x_label="k",
        y_label="" if small else rule.name,
        lines=[Line(rule.name, rule.scores, *_band(rule))],
        pick={} if rule.k is None else {f"pick: {rule.k}": rule.k},
        marks={} if bend is None else {f"knee: {bend}": bend},
        levels={} if threshold is None else {"threshold": threshold},
        small=small,
    )


def _reading(name: str) -> str:
    measure = catalog().get(name)
    return _READINGS.get(name, measure.meaning if measure else "")


def _knee(rule: RuleChoice) -> int | None:
    if rule.name not in _WITH_KNEE:
        return None
    finite = {k: score for k, score in rule.scores.items() if math.isfinite(score)}
    return knee(finite, rises=_WITH_KNEE[rule.name]).k


def _band(rule: RuleChoice) -> tuple[Curve, Curve]:
    if "se" in rule.series:
        errors = {k: error for k, error in rule.series["se"].items() if k in rule.scores}
        return (
            {k: rule.scores[k] - error for k, error in errors.items()},
            {k: rule.scores[k] + error for k, error in errors.items()},
        )
    return rule.series.get("band_low", {}), rule.series.get("band_high", {})
