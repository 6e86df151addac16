"""The stopping rules, from a criterion's curve alone."""

import numbers
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from clustergauge.data.curves import CurveTable, as_curve, as_references, as_table
from clustergauge.data.k_range import describe_k_values
from clustergauge.errors import InputError, Notes
from clustergauge.measures.catalog import catalog
from clustergauge.results import Result
from clustergauge.rules import recommendation, senseclusters
from clustergauge.rules.bends import gain_ratio
from clustergauge.rules.choice import Curve, RuleChoice, best
from clustergauge.rules.criteria import (
    CRITERIA,
    Criterion,
    CriterionName,
    Curves,
    criterion_called,
    find_criterion,
)
from clustergauge.rules.gap import GapSelection
from clustergauge.rules.panel import Compat, RuleOptions, apply_rules, rule_content, rule_tables
from clustergauge.rules.pk import PK1_THRESHOLD
from clustergauge.rules.recommendation import Decision
from clustergauge.runtime.arrays import Column

# Curves with a best value: two information criteria, and the measures that compare different k.
IndexName = Literal[
    "bic", "aic", "calinski_harabasz", "davies_bouldin", "davies_bouldin_rms", "xie_beni",
    "ray_turi", "pbm", "wemmert_gancarski", "s_dbw", "cubic_clustering_criterion", "marriott",
    "ratkowsky_lance", "dbcv", "c_index", "baker_hubert_gamma", "point_biserial", "dunn",
    "silhouette", "silhouette_macro", "modularity_affinity", "bcubed_f", "senseclusters_recall",
    "senseclusters_f", "adjusted_mutual_information", "variation_of_information",
    "maximum_matching", "f_measure", "f_measure_class_weighted", "normalized_clustering_accuracy",
    "pair_sets_index", "adjusted_rand", "jaccard", "fowlkes_mallows", "pair_f1",
    "hubert_external_normalized", "fuzzy_silhouette", "fuzzy_xie_beni",
    "modified_partition_coefficient", "soft_adjusted_rand", "omega_index", "overlapping_nmi",
    "extended_bcubed_f", "modularity", "c_npmi", "c_uci", "c_v", "u_mass", "internal_coherence",
    "external_coherence", "external_coherence_per_pair", "semantic_coherence", "perplexity",
]  # fmt: skip

# Three printed digits can put I1 this far above its bound.
_PRINTING_ERROR = 1.005
# A curve has turned back once it ends this share of its range below its best.
_TURN = 0.25


@dataclass(frozen=True, eq=False, repr=False)
class StoppingResult(Result[Literal["rules", "scores"]]):
    """What the stopping rules said of one curve.

    `to_pandas` and `to_polars` give the tables "rules" and "scores".

    Attributes
    ----------
    k : int or None
        The recommended number of clusters, or None if the curve suggests none.
    reason : str
        Why it was recommended.
    rules : mapping of str to RuleChoice
        Each rule's answer and scores, by name.
    curve : dict of int to float
        The values that the rules read.
    notes : list of str
        What was done to the input, and any doubts.
    settings : dict
        The options in force.
    """

    _kind = "stop"

    k: int | None
    reason: str
    rules: Mapping[str, RuleChoice]
    notes: list[str]
    settings: dict[str, Any]
    _curves: Curves

    @property
    def curve(self) -> Curve:
        return self._curves.values

    def _content(self) -> dict[str, Any]:
        return {"k": self.k, "reason": self.reason, **rule_content(self._curves, self.rules)}

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        return rule_tables(self._curves, self.rules)


def stopping_rules(
    values: Any,
    *,
    n: int | None = None,
    criterion: CriterionName | IndexName | None = None,
    n_features: int | None = None,
    column: str | None = None,
    k_column: str | None = None,
    reference: Any = None,
    gap_selection: GapSelection = "Tibs2001SEmax",
    pk1_threshold: float = PK1_THRESHOLD,
    compat: Compat | None = None,
    delta: int | None = None,
    precision: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> StoppingResult:
    """Choose the number of clusters from a criterion's values over k. No data is needed.

    The recommended k is where the gain from one more cluster drops most sharply.

    Parameters
    ----------
    values : mapping, list, frame or path
        The criterion by k, or a table with a row for each k. A bare list starts at k = 1.
    n : int, optional
        The number of rows that were clustered, which some rules need.
    criterion : str, optional
        "i1", "i2", "e1", "h1", "h2" or "wss" (the sum of squares within clusters, or inertia).
        Without it only the rules for any curve run, unless the column's name says which it is.
        It may also be "bic", "aic" or a measure that compares different k, such as "silhouette".
        Such a curve has a best value, and that is the one rule.
    n_features : int, optional
        The number of columns that were clustered, which Krzanowski-Lai needs.
    column : str, optional
        The table's column of values, if it has several.
    k_column : str, optional
        The table's column of k, if its name does not show that.
    reference : mapping, list of mappings, frame or path, optional
        The criterion's curves on data without clusters, for the gap statistic. A table has a
        column for each, and may be FILE:SHEET.
    gap_selection : {"Tibs2001SEmax", "firstSEmax", "globalSEmax", "firstmax", "globalmax"}
        How the gap curve is read. The names are those of R's `maxSE`; the first is the default.
    pk1_threshold : float, default -0.7
        PK1 answers the last k whose score is not above this.
    compat : {"senseclusters"}, optional
        Give that program's answers, defects and all.
    delta : int, optional
        With `compat`: the sweep ends at a gain of this many units of the third digit.
    precision : int, optional
        With `compat`: the decimals kept at each step, 4 by default.
    sheet : str or int, optional
        The sheet to read, where `values` is a workbook.
    encoding : str, optional
        The encoding of text files, where it is not recognised.

    Returns
    -------
    StoppingResult
        The recommended `k` and the `reason`. Each entry of its `rules` has a `k`, or the `reason`
        why it has none, and its `scores` over k.

    See Also
    --------
    choose_k : Clusters the data for each k, and then applies these rules.

    Examples
    --------
    >>> import clustergauge as cg
    >>> curve = {1: 30.7, 2: 70.8, 3: 76.7, 4: 81.8, 5: 85.6}
    >>> result = cg.stopping_rules(curve, n=321, criterion="i1")
    >>> result.k, result.rules["knee"].k
    (2, 2)
    """
    options, notes = RuleOptions.of(locals()), Notes()
    named = None if criterion is None else _called(criterion) or find_criterion(criterion)
    if (given := as_table(values, notes, sheet=sheet, encoding=encoding)) is not None:
        table = CurveTable(given, k_column, notes)
        column = table.pick(column, lambda name: bool(named) and _called(name) == named)
        named = _agree(named, column, notes)
        values = table.values(column)
    elif column is not None or k_column is not None:
        raise InputError("column and k_column name columns of a table, but values is not one.")
    curve = as_curve(values, notes)
    curves = _known_curves(curve, named, _count("n", n), _count("n_features", n_features), notes)
    if reference is not None:
        curves = replace(curves, references=as_references(reference, notes, encoding))
    if options.compat:
        curves = _cut_as_senseclusters(curves, delta, notes)

    rules, decision = _best_value(curves) if _is_index(named) else _bend(curves, options)
    if decision.doubt:
        notes.warn(decision.doubt)
    settings = {"criterion": named and named.name, "n": n, "n_features": n_features}
    settings |= {"column": column, **asdict(options)}
    return StoppingResult(decision.choice, decision.reason, rules, list(notes), settings, curves)


def _bend(
    curves: Curves, options: RuleOptions
) -> tuple[dict[str, RuleChoice], Decision[int | None]]:
    ratio = gain_ratio(curves.values, curves.criterion)
    rules = {ratio.name: ratio} | apply_rules(curves, options)
    if options.compat:
        return rules, recommendation.from_senseclusters(rules["pk3"])
    return rules, recommendation.from_curve(ratio, curves.criterion)


def _best_value(curves: Curves) -> tuple[dict[str, RuleChoice], Decision[int | None]]:
    index = curves.criterion
    if curves.references is not None:
        raise InputError(f"Gap does not apply to {index.title}. Leave out the reference.")
    rule = best(index.name, curves.values, higher=index.rises)
    return {rule.name: rule}, recommendation.from_index(rule, index)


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
    senseclusters.check_curve(curves.criterion, list(curves.values))
    printed = senseclusters.printed(curves.values)
    end = senseclusters.end_of_sweep(printed, curves.criterion, delta)
    # A file that the program wrote with delta 0 runs past the default's end, and does not say so.
    if delta is None and senseclusters.end_of_sweep(printed, curves.criterion, 0) == max(printed):
        end = max(printed)
    return senseclusters.as_printed(curves, end, notes)
