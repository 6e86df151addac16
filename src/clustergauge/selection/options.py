"""What a search for k was asked to do, checked, and then fitted to the data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, get_args

from clustergauge.data.dataset import Dataset
from clustergauge.data.k_range import MAX_VALUES, as_k_values
from clustergauge.data.labels import labelings_by_name
from clustergauge.data.options import DataOptions, check_count, check_name
from clustergauge.errors import InputError, Notes, counted
from clustergauge.inference.policy import DEFAULT_TOLERANCE, cannot_estimate
from clustergauge.measures.catalog import MeasureNames, find_measure, measure_names
from clustergauge.measures.declaration import Measure
from clustergauge.models.cluto import Split
from clustergauge.models.estimator import Estimator, ReadyLabels
from clustergauge.models.family import Family
from clustergauge.models.registry import ALGORITHMS, AUTOMATIC, families
from clustergauge.rules.criteria import CRITERIA, Criterion, find_criterion
from clustergauge.rules.panel import RuleOptions
from clustergauge.runtime.threads import Runner, runner_for
from clustergauge.scoring.options import ScoringOptions, named_measures
from clustergauge.selection import sample

DEFAULT_KS = range(1, 21)
# The metrics under which valleys of density can be sought in the rows' coordinates.
EUCLIDEAN_LIKE = ("euclidean", "sqeuclidean", "cosine", "gower", "haversine")
LARGEST_AUTOMATIC_K = 500

_MOST_ROWS_OF_DISTANCES = 10_000
# A sweep tries every k, so unasked it goes no further than these.
_LARGEST_SWEPT_K, _MOST_SWEPT_LABELS = 320, 1_000_000
_MAX_REPEATS = 10_000
_MAX_LABELS = 200_000_000
# A sweep has many silhouettes to find, so it turns to estimates sooner than one labelling does.
_EXACT_SWEEP_ROWS = 50_000


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchOptions:
    """`choose_k` says what each option means. `fitted_to` settles those that depend on the data.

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

    def fitted_to(self, dataset: Dataset, held: Dataset, notes: Notes) -> "SearchOptions":
        """`held` is the dataset, or for rows that stay in chunks a sample of them in memory."""
        is_euclidean = self.data.distance.name in ("euclidean", "sqeuclidean")
        fitted = replace(
            self,
            algorithm=self._algorithm_for(held, notes),
            criterion=self.criterion or _default_criterion(held),
            measures=_with_silhouette(self.measures, notes),
        )
        if not self.labelings:
            ks = _within_reach(self.ks, held, notes, split_equal_rows=bool(self.rules.compat))
            follows_density = any(family.follows_density for family in fitted.families)
            # Sums of squares would contradict any other metric, so there the silhouette decides.
            fits_curve = (held.documents is not None or is_euclidean) and not follows_density
            fitted = replace(
                fitted,
                ks=ks,
                by_ranker=follows_density and held.has_coordinates and sample.has_enough_rows(held),
                is_sweep=fits_curve and self.ks[-1] - self.ks[0] == len(self.ks) - 1,
            )
            fitted._check_families(held, notes)
        return replace(fitted, scoring=fitted._scoring_for(dataset if self.labelings else held))

    def widened(self, held: Dataset) -> "SearchOptions | None":
        """With twice the range of k, if it is ours to choose and the sweep can afford it."""
        is_ours = self.ks_are_default and isinstance(self.algorithm, str) and not self.rules.compat
        most = min(_LARGEST_SWEPT_K, _MOST_SWEPT_LABELS // held.n, held.n // 2)
        if not is_ours or self.by_ranker or (top := min(2 * self.ks[-1], most)) <= self.ks[-1]:
            return None
        top = held.count_distinct(top)
        return replace(self, ks=list(range(1, top + 1))) if top > self.ks[-1] else None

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

    def _only_distances(self, held: Dataset) -> str:
        """Why the rows have no coordinates."""
        if self.data.missing_policy == "pairwise":
            return 'missing="pairwise" gives only distances, unlike "impute"'
        return "X holds a graph" if held.is_graph else "X holds distances"

    def _algorithm_for(self, held: Dataset, notes: Notes) -> str | Family | None:
        """Where "auto" cannot run, a note says what runs in its place."""
        if self.labelings or self.algorithm not in (None, "auto"):
            return self.algorithm
        if held.documents is not None:
            method = "rb" if self.rules.compat else "rbr"
            if self.is_automatic:
                notes.add(f"For documents, sparse rows and CLUTO's criteria, auto is {method}.")
            return method
        if not held.vectors.has_coordinates:
            notes.add(f"Only kmedoids was tried: {self._only_distances(held)}.")
            return "kmedoids"
        if (metric := held.vectors.metric.name) not in EUCLIDEAN_LIKE:
            why = f"auto works on Euclidean distances or angles, and the metric is {metric!r}"
        elif not sample.has_enough_rows(held):
            fewest = sample.FEWEST_ROWS
            why = f"under {fewest} different rows are too few to test for gaps, or for k = 1"
        else:
            return "auto"
        notes.add(f"Only kmeans was tried: {why}.")
        return "kmeans"

    def _check_families(self, held: Dataset, notes: Notes) -> None:
        family, compat, gap = self.families[0], self.rules.compat, self.n_references
        if (gap and not held.has_coordinates) or (compat and self.criterion is None):
            raise InputError(
                f"{'gap' if gap else 'compat'} needs coordinates, but "
                f"{self._only_distances(held)}. Leave it out."
            )
        if self.is_automatic and self.ks[-1] > LARGEST_AUTOMATIC_K:
            raise InputError(
                f"auto searches up to k = {LARGEST_AUTOMATIC_K}, and k goes up to "
                f"{self.ks[-1]:,}. Narrow the range, or name an algorithm such as kmeans."
            )
        if family.takes == "coordinates" and not held.vectors.has_coordinates:
            raise InputError(
                f"{family.name} needs coordinates, but {self._only_distances(held)}. Use "
                "kmedoids, average, hdbscan or leiden, an estimator for distances, or ready "
                "labellings."
            )
        if family.takes == "documents" and self.workers.remote:
            notes.add(f"{family.name} ran on this machine's threads, not on the workers.")
        if family.follows_density and compat:
            raise InputError(
                f"compat needs a clustering for every k, which {family.name} does not give. "
                "Leave one of them out."
            )
        if not held.has_coordinates:
            if family.follows_density and held.n > _MOST_ROWS_OF_DISTANCES:
                raise InputError(
                    f"{family.name} takes the distances of up to {_MOST_ROWS_OF_DISTANCES:,} "
                    f"rows, and there are {held.n:,}. Use kmedoids or average."
                )
        elif family.follows_density and held.vectors.metric.name not in EUCLIDEAN_LIKE:
            notes.add(f"{family.name} used Euclidean distances; the metric is that of the scores.")

    def _scoring_for(self, scored: Dataset) -> ScoringOptions:
        """A sample, or documents, are not worth sending to workers."""
        if self.by_ranker or scored.n <= sample.MOST_FETCHED_ROWS or scored.documents:
            return replace(self.scoring, runner=self.threads)
        exact = self.scoring.exact or any(cannot_estimate(one.needs) for one in self.measures)
        if exact or self.labelings or scored.n <= _EXACT_SWEEP_ROWS:
            return self.scoring
        return replace(self.scoring, tolerance=self.scoring.tolerance or DEFAULT_TOLERANCE)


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


def _with_silhouette(measures: Sequence[Measure], notes: Notes) -> Sequence[Measure]:
    for measure in measures:
        if not measure.compares_k:
            notes.warn(
                f"{measure.name} drifts with k whatever the data, so its best k means little."
            )
    if any(measure.name == "silhouette" for measure in measures):
        return measures
    return [find_measure("silhouette"), *measures]


def _default_criterion(held: Dataset) -> Criterion | None:
    if held.documents is not None:
        return CRITERIA["i2"]
    return CRITERIA["wss"] if held.vectors.has_coordinates else None


def _within_reach(
    ks: Sequence[int], held: Dataset, notes: Notes, *, split_equal_rows: bool
) -> list[int]:
    distinct = held.n if split_equal_rows else held.count_distinct(ks[-1] + 1)
    # A cluster for every row says nothing, and has no silhouette.
    most = max(1, min(distinct, held.n - 1))
    rows = counted(distinct, "row" if distinct == held.n else "different row")
    if ks[0] > most:
        raise InputError(f"The data has {rows}, too few for k = {ks[0]:,}. Try k up to {most:,}.")
    if ks[-1] > most:
        notes.add(f"The data has {rows}, so k stops at {most:,}.")
    ks = [k for k in ks if k <= most]
    if len(ks) * held.n > _MAX_LABELS:
        raise InputError(
            f"{len(ks):,} values of k for {held.n:,} rows would need {len(ks) * held.n:,} "
            f"labels, and the limit is {_MAX_LABELS:,}. Try fewer values, or a sample of the rows."
        )
    return ks
