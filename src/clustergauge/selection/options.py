"""What a search for k was asked to do, checked as far as it can be without the data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, get_args

from clustergauge.data.dataset import Dataset
from clustergauge.data.k_range import MAX_VALUES, as_k_values
from clustergauge.data.labels import labelings_by_name
from clustergauge.data.options import DataOptions, check_count, check_name
from clustergauge.errors import InputError
from clustergauge.measures.catalog import MeasureNames, measure_names
from clustergauge.measures.declaration import Measure
from clustergauge.models.cluto import Split
from clustergauge.models.estimator import Estimator, ReadyLabels
from clustergauge.models.family import Family
from clustergauge.models.registry import ALGORITHMS, AUTOMATIC, families
from clustergauge.rules.criteria import Criterion, find_criterion
from clustergauge.rules.panel import RuleOptions
from clustergauge.runtime.threads import Runner, runner_for
from clustergauge.scoring.options import ScoringOptions, named_measures

DEFAULT_KS = range(1, 21)
# The metrics under which valleys of density can be sought in the rows' coordinates.
EUCLIDEAN_LIKE = ("euclidean", "sqeuclidean", "cosine", "gower", "haversine")
LARGEST_AUTOMATIC_K = 500

_MAX_REPEATS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchOptions:
    """`choose_k` says what each option means. `settling` fills in those that depend on the data.

    `algorithm` is a name, or the user's own as a family; it is None for ready `labelings`.
    Without gap or stability, `n_references` or `n_resamples` is None. `workers` make the
    candidates and may be a cluster, while `threads` are always this machine's.
    """

    data: DataOptions
    scoring: ScoringOptions
    rules: RuleOptions
    threads: Runner
    workers: Runner
    algorithm: str | Family | None
    labelings: Mapping[str, Any]
    ks: Sequence[int]
    ks_are_default: bool
    criterion: Criterion | None
    measures: Sequence[Measure]
    asked_measures: Sequence[str]
    n_references: int | None
    n_resamples: int | None
    n_trials: int
    n_iter: int
    split: Split
    accuracy: Mapping[str, Any]  # `exact` or `tolerance`, if the user gave one
    by_ranker: bool = False  # whether the ranker decides, in a bounded sample, or the rules
    is_sweep: bool = False  # whether the criterion's curve over k can be trusted

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "SearchOptions":
        """From the arguments of `choose_k`."""
        ks = list(DEFAULT_KS) if given["k"] is None else as_k_values(given["k"])
        rules, measures = RuleOptions.of(given), _measures(given["measures"])
        counts = {
            name: check_count(name, given[name], 2 if name == "n_resamples" else 1, _MAX_REPEATS)
            for name in ("n_trials", "n_iter", "n_references", "n_resamples")
        }
        split = check_name("split", given["split"], get_args(Split))
        labelings = {} if given["labelings"] is None else _named_labelings(given["labelings"])
        sweeps = given["algorithm"] is not None or given["k"] is not None
        if labelings and (sweeps or given["gap"] or given["stability"] or rules.compat):
            raise InputError(
                "Ready labellings are judged as they are, so algorithm, k, stability, gap and "
                "compat do not apply. Leave those out, or leave out the labellings."
            )
        for_scoring = ("n_jobs", "scheduler", "noise", "exact", "tolerance", "random_state")
        scoring = ScoringOptions.checked(
            data=[given["X"], *labelings.values()], **{name: given[name] for name in for_scoring}
        )
        data = DataOptions.of(given)
        if rules.compat and data.column_model is None:  # SenseClusters weights no columns
            data = replace(data, column_model="none")
        tolerance = {} if scoring.tolerance is None else {"tolerance": scoring.tolerance}
        return cls(
            data=data,
            scoring=scoring,
            rules=rules,
            threads=runner_for(given["n_jobs"]),
            workers=scoring.runner,
            algorithm=_algorithm(given["algorithm"], scoring.random_state),
            labelings=labelings,
            ks=ks,
            ks_are_default=given["k"] is None,
            criterion=None if given["criterion"] is None else find_criterion(given["criterion"]),
            measures=measures,
            asked_measures=[measure.name for measure in measures],
            n_references=counts["n_references"] if given["gap"] else None,
            n_resamples=counts["n_resamples"] if given["stability"] else None,
            n_trials=counts["n_trials"],
            n_iter=counts["n_iter"],
            split=split,
            accuracy={"exact": True} if scoring.exact else tolerance,
        )

    @property
    def random_state(self) -> int:
        return self.scoring.random_state

    @property
    def is_automatic(self) -> bool:
        return self.algorithm == "auto"

    @property
    def transforms(self) -> bool:
        """Whether the search may change the columns' units, as it may unless they were fixed."""
        return self.data.scaling != "none" and self.data.distance.name != "cosine"

    @property
    def weighs_categories(self) -> bool:
        """Most algorithms would make a cluster of every category, with or without bearing."""
        if self.algorithm in (None, "auto"):
            return self.data.distance.name in EUCLIDEAN_LIKE
        return any(one.follows_density or one.name == "latent_class" for one in self.families)

    @property
    def by_angle(self) -> bool:
        """Whether rows are to be unit vectors, as CLUTO's methods and criteria need."""
        by_criterion = self.criterion is not None and self.criterion.name != "wss"
        by_method = any(family.takes == "documents" for family in self.families)
        return self.data.weights_documents or by_criterion or by_method

    @property
    def families(self) -> list[Family]:
        """What the search tries: several for "auto", and one for an algorithm or a labelling."""
        if self.algorithm is None:
            return [ReadyLabels(name=name) for name in self.labelings]
        if isinstance(self.algorithm, Family):
            chosen = [self.algorithm]
        else:
            names = AUTOMATIC if self.is_automatic else [self.algorithm]
            chosen = [families()[name] for name in names]
        by_squares = self.criterion is None or self.criterion.name == "wss"
        return [
            family.configured(
                quick=self.is_automatic,
                criterion="i1" if by_squares else self.criterion and self.criterion.name,
                noise_label=self.data.noise_label,
                random_state=self.random_state,
                runner=self.workers,
                threads=self.threads,
                n_trials=self.n_trials,
                n_iter=self.n_iter,
                split=self.split,
            )
            for family in chosen
        ]

    def settings(self, held: Dataset, ks: Sequence[int]) -> dict[str, Any]:
        """The options as a result records them. `ks` are the values that were tried."""
        settings: dict[str, Any] = {"criterion": self.criterion and self.criterion.name}
        if self.is_automatic:
            settings |= {"algorithm": "auto", "k": list(ks)}
        elif self.algorithm is not None:
            (family,) = self.families
            settings |= {"algorithm": family.name, "k": list(ks), "n_trials": self.n_trials}
            if family.takes == "documents":
                settings |= {"n_iter": self.n_iter, "split": self.split}
        repeats = {"n_references": self.n_references, "n_resamples": self.n_resamples}
        return {
            **settings,
            **({"measures": self.asked_measures} if self.asked_measures else {}),
            **{name: count for name, count in repeats.items() if count},
            "scale": self.data.scale,
            "missing": self.data.missing,
            "noise": self.scoring.noise,
            "noise_label": self.data.noise_label,
            **({} if held.documents else {"metric": held.vectors.metric.name}),
            **held.text_settings,
            **self.accuracy,
            "random_state": self.random_state,
            **asdict(self.rules),
        }


def _algorithm(given: Any, random_state: int) -> str | Family | None:
    if isinstance(given, str):
        return check_name("algorithm", given, ALGORITHMS)
    return None if given is None else Estimator.of(given, random_state)


def _named_labelings(labelings: Any) -> dict[str, Any]:
    """A labelling's name stands where an algorithm's would, so a bare place is spelled out."""
    named = labelings_by_name(labelings)
    if len(named) > MAX_VALUES:
        raise InputError(f"There are {len(named):,} labellings. Give 1 to {MAX_VALUES:,}.")
    by_place = not (isinstance(labelings, Mapping) or hasattr(labelings, "columns"))
    return {
        f"labelings[{name}]" if by_place and isinstance(name, int) else str(name): labels
        for name, labels in named.items()
    }


def _measures(names: MeasureNames) -> list[Measure]:
    if not names:
        return []
    listed = measure_names(names)
    measures = named_measures(listed)
    if listed == ["all"]:
        on_points = [m for m in measures if m.kind == "internal"]
        return [m for m in on_points if m.compares_k and m.better != "neither"]
    for measure in measures:
        if measure.kind != "internal":
            needed = "the true classes" if measure.kind == "external" else "memberships"
            raise InputError(f"{measure.name} needs {needed}, so it cannot choose k.")
        if measure.better == "neither":
            raise InputError(f"{measure.name} has no better direction, so it cannot choose k.")
    return measures
