"""The stopping rules, from a criterion's curve alone."""

import numbers
from dataclasses import asdict, replace
from typing import Any

from clustergauge.data.curves import CurveTable, as_curve, as_references, as_table
from clustergauge.data.k_range import describe_k_values
from clustergauge.errors import InputError, Notes
from clustergauge.measures.catalog import catalog
from clustergauge.rules import gap, panel, pk, senseclusters
from clustergauge.rules.choice import Curve, RuleChoice, best
from clustergauge.rules.criteria import CRITERIA, Criterion, criterion_called, find_criterion
from clustergauge.rules.panel import Curves
from clustergauge.rules.recommendation import Recommendation, doubt_about, from_curve, gain_ratio
from clustergauge.selection.stopping_result import StoppingResult

# Three printed digits can put I1 this far above its bound.
_PRINTING_ERROR = 1.005
# A curve has turned back once it ends this share of its range below its best.
_TURN = 0.25


def stopping_rules(
    values: Any,
    *,
    n: int | None = None,
    criterion: str | None = None,
    n_features: int | None = None,
    column: str | None = None,
    k_column: str | None = None,
    reference: Any = None,
    gap_selection: str = gap.SELECTIONS[0],
    pk1_threshold: float = pk.PK1_THRESHOLD,
    compat: str | None = None,
    delta: int | None = None,
    precision: int | None = None,
) -> StoppingResult:
    """Choose the number of clusters from a criterion's values over k. No data is needed.

    `values` maps k to the criterion, or is a table or its path, with a row for each k, of which
    `column` is read. `criterion` is "i1", "i2", "e1", "h1", "h2" or "wss" (the sum of squares
    within clusters, or inertia); without it only the rules for any curve run. Some rules need `n`,
    the number of rows clustered, and Krzanowski-Lai needs `n_features`. Gap runs when `reference`
    gives the criterion's curve on data without clusters, or a list of such curves.

    `criterion` may also be "bic", "aic" or a measure that compares different k, such as
    "silhouette". Such a curve has a best value, and that is the one rule.

    The result's `k` is where the gain from one more cluster drops most sharply. Each entry of its
    `rules` has a `k`, or the `reason` why it has none, and its `scores` over k.

    `compat="senseclusters"` gives that program's answers, with its `delta` and `precision`.

    >>> stopping_rules({1: 30.7, 2: 70.8, 3: 76.7, 4: 81.8, 5: 85.6}, n=321, criterion="i1").k
    2
    """
    notes = Notes()
    options = panel.rule_options(pk1_threshold, gap_selection, compat, delta, precision)
    named = None if criterion is None else _called(criterion) or find_criterion(criterion)
    if (frame := as_table(values, notes)) is not None:
        table = CurveTable(frame, k_column, notes)
        column = table.pick(column, lambda name: bool(named) and _called(name) == named)
        named = _agree(named, column, notes)
        values = table.values(column)
    elif column is not None or k_column is not None:
        raise InputError("column and k_column name columns of a table, but values is not one.")
    curve = as_curve(values, notes)
    curves = _known_curves(curve, named, _count("n", n), _count("n_features", n_features), notes)
    if reference is not None:
        curves = replace(curves, references=as_references(reference, notes))
    if options.compat:
        curves = _cut_as_senseclusters(curves, delta, notes)

    rules, choice = _best_value(curves) if _is_index(named) else _bend(curves, options)
    if choice.doubt:
        notes.warn(choice.doubt)
    settings = {"criterion": named and named.name, "n": n, "n_features": n_features}
    settings |= {"column": column, **asdict(options)}
    return StoppingResult(choice.k, choice.reason, rules, list(notes), settings, curves)


def _bend(
    curves: Curves, options: panel.RuleOptions
) -> tuple[dict[str, RuleChoice], Recommendation]:
    ratio = gain_ratio(curves.values, curves.criterion)
    rules = {ratio.name: ratio} | panel.apply_rules(curves, options)
    if options.compat:
        return rules, panel.senseclusters_answer(rules)
    return rules, from_curve(ratio, curves.criterion)


def _best_value(curves: Curves) -> tuple[dict[str, RuleChoice], Recommendation]:
    index = curves.criterion
    if curves.references is not None:
        raise InputError(f"Gap does not apply to {index.title}. Leave out the reference.")
    rule = best(index.name, curves.values, higher=index.rises)
    reason = f"It has the {'highest' if index.rises else 'lowest'} {index.title}."
    return {rule.name: rule}, Recommendation(rule.k, reason, doubt_about(rule))


def _called(name: object) -> Criterion | None:
    """A criterion, or an index whose best value marks k."""
    key = "_".join(str(name).lower().replace("-", " ").split()).removesuffix("_score")
    if criterion := criterion_called(name):
        return criterion
    if key in ("bic", "aic"):
        return Criterion(key, key.upper(), rises=False)
    measure = catalog().get(key)
    if measure and measure.compares_k and measure.better in ("higher", "lower"):
        return Criterion(key, key, rises=measure.better == "higher")
    return None


def _is_index(criterion: Criterion | None) -> bool:
    return criterion is not None and criterion.name not in CRITERIA


def _agree(named: Criterion | None, column: str, notes: Notes) -> Criterion | None:
    """A column's name says which criterion it holds, unless the user does."""
    of_column = _called(column)
    if named and of_column and named != of_column:
        notes.warn(f"The column {column!r} was read as {named.title}, as asked. Is that meant?")
    return named or of_column


def _count(name: str, value: Any) -> int | None:
    if value is None:
        return None
    if not isinstance(value, numbers.Real) or not 1 <= float(value) < 1e18 or float(value) % 1:
        raise InputError(f"{name} is {value!r}. Give a whole number of 1 or more.")
    return int(float(value))


def _known_curves(
    curve: Curve, criterion: Criterion | None, n: int | None, n_features: int | None, notes: Notes
) -> Curves:
    first, last = min(curve), max(curve)
    if len(curve) < 3:
        raise InputError(
            f"The curve has values only for k = {describe_k_values(list(curve))}. "
            "The rules look for a bend, so give three or more."
        )
    if n is not None and n < last:
        raise InputError(f"n is {n}, but the curve goes to k = {last}. n is the number of rows.")
    rises = curve[last] >= curve[first]
    if criterion is None:
        notes.add(
            f"No criterion was named. As the curve {'rises' if rises else 'falls'}, "
            f"{'higher' if rises else 'lower'} was taken to be better."
        )
        _warn_of_a_turn(curve, notes)
        return Curves(Criterion("value", "the criterion", rises), curve, n, n_features)
    if _is_index(criterion):
        return Curves(criterion, curve)
    _check_values(curve, criterion, n)
    if rises != criterion.rises and curve[last] != curve[first]:
        notes.warn(
            f"As clusters are added, {criterion.title} should {'fall' if rises else 'rise'}, but "
            "this curve does the opposite. Check the column and the criterion."
        )
    within = curve if criterion.name == "wss" else None
    if criterion.name == "i1" and n is not None:
        within = {k: max(n - value, 0.0) for k, value in curve.items()}
    total = within.get(1) if within else None
    h1 = curve if criterion.name == "h1" else None
    return Curves(criterion, curve, n, n_features, within, total, h1)


def _warn_of_a_turn(curve: Curve, notes: Notes) -> None:
    values = list(curve.values())
    ends, margin = (values[0], values[-1]), _TURN * (max(values) - min(values))
    if max(values) > max(ends) + margin or min(values) < min(ends) - margin:
        notes.warn(
            "This curve turns back, while the stopping rules read one that improves with every k. "
            "If it is an index such as the silhouette or BIC, name it as the criterion."
        )


def _check_values(curve: Curve, criterion: Criterion, n: int | None) -> None:
    for k, value in curve.items():
        if value < 0:
            raise InputError(
                f"The curve has {value:g} at k = {k}, but {criterion.title} is never negative. "
                "If the values were negated, as by scikit-learn's score(), turn their sign."
            )
        if criterion.name == "i1" and n is not None and value > n * _PRINTING_ERROR:
            raise InputError(
                f"I1 is {value:g} at k = {k}, but it cannot exceed the number of rows, and n is "
                f"{n}. Check n, the column and the criterion."
            )


def _cut_as_senseclusters(curves: Curves, delta: int | None, notes: Notes) -> Curves:
    panel.check_for_senseclusters(curves.criterion, list(curves.values))
    printed = senseclusters.printed(curves.values)
    end = senseclusters.end_of_sweep(printed, curves.criterion, delta)
    # A file that the program wrote with delta 0 runs past the default's end, and does not say so.
    if delta is None and senseclusters.end_of_sweep(printed, curves.criterion, 0) == max(printed):
        end = max(printed)
    return panel.as_senseclusters_reads(curves, end, notes)
