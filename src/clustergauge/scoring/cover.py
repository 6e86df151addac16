"""Score sets that may overlap against true ones."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clustergauge.data.cover import Cover
from clustergauge.data.cover_files import read_covers
from clustergauge.data.subject import Subject
from clustergauge.errors import Notes, UndefinedMeasureWarning, warn
from clustergauge.measures.catalog import MeasureNames, catalog, find_measure, measure_names
from clustergauge.measures.declaration import Score, score_of
from clustergauge.measures.overlapping import FAMILY
from clustergauge.results import Result, Tables
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import runner_for
from clustergauge.scoring.breakdown import Columns, scattered
from clustergauge.scoring.evaluation import measures_table
from clustergauge.tallies.overlaps import Overlaps


@dataclass(frozen=True, eq=False, repr=False)
class CoverEvaluation(Result[Literal["measures", "sets", "true_sets", "points"]]):
    """The scores of overlapping sets. `result["omega_index"]` is a score's value.

    Attributes
    ----------
    measures : dict of Score
        Each score by name.
    n : int
        The rows that are in a set of either side.
    k : int
        The sets that were found.
    sets : dict of arrays
        A line per found `set`: its `size`, the true set that is its best `match` by F, the rows
        `shared` with that, and `precision`, `recall` and `f_measure`.
    true_sets : dict of arrays
        Likewise for each true set, with its best match among those found.
    points : dict of arrays
        A line per `row`: how many `sets` and `true_sets` it is in, and its extended BCubed
        `precision` and `recall`.
    notes : list of str
        What was done to the input.
    settings : dict
        The options that were used.
    """

    _kind = "cover"

    measures: dict[str, Score]
    n: int
    k: int
    sets: Columns
    true_sets: Columns
    notes: list[str]
    settings: dict[str, Any]
    _overlaps: Overlaps
    _subject: Subject

    @lazy
    def points(self) -> Columns:
        t = self._overlaps
        shared, unknown = t.shared_sets, np.full(t.n, np.nan)
        return {
            "row": t.cover.members,
            "sets": t.cover.sets_per_member,
            "true_sets": t.truth.sets_per_member,
            "precision": shared.precisions if shared else unknown,
            "recall": shared.recalls if shared else unknown,
        }

    def __getitem__(self, name: str) -> float:
        if name not in self.measures:
            raise KeyError(f"{name!r} was not computed. There are: {', '.join(self.measures)}.")
        return self.measures[name].value

    def __contains__(self, name: object) -> bool:
        return name in self.measures

    def _content(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "k": self.k,
            "measures": {name: score.to_dict() for name, score in self.measures.items()},
            "sets": self.sets,
            "true_sets": self.true_sets,
        }

    def _tables(self) -> Tables:
        return {
            "measures": measures_table(self.measures),
            "sets": self.sets,
            "true_sets": self.true_sets,
            "points": lambda: self.points,
        }


def evaluate_cover(
    truth: Any,
    cover: Any,
    *,
    measures: MeasureNames = None,
    encoding: str | None = None,
    n_jobs: int | None = None,
) -> CoverEvaluation:
    """Score sets of rows that may overlap against the true sets.

    Parameters
    ----------
    truth : list or dict of sets, data frame or path
        The true sets, each of rows' numbers or of any other ids. A text file has a set a line,
        and a JSON file a list or a dictionary of lists. A table has a line for each row in each
        set, and two columns, the id and the set; FILE:ID,SET names them.
    cover : list or dict of sets, data frame or path
        The sets that were found. A row that only one side has stands alone on the other.
    measures : str or list of str, optional
        By default all those of the kind "cover" in `list_measures()`.
    encoding : str, optional
        Of text files. By default it is detected.
    n_jobs : int, optional
        Threads; by default every core.

    Returns
    -------
    CoverEvaluation
        The scores, and each set's best match.

    Examples
    --------
    >>> import clustergauge as cg
    >>> result = cg.evaluate_cover([{0, 1, 2}, {2, 3, 4}], [{0, 1}, {2, 3, 4}])
    >>> round(result["omega_index"], 3), result.true_sets["shared"].tolist()
    (0.615, [2, 3])
    """
    names, notes = ["all"] if measures is None else measure_names(measures), Notes()
    chosen = FAMILY.measures if names == ["all"] else [find_measure(n, ["cover"]) for n in names]
    t = Overlaps(*read_covers(truth, cover, encoding, notes), runner_for(n_jobs))
    shared = t.shared_rows
    return CoverEvaluation(
        measures={measure.name: score_of(measure, t) for measure in chosen},
        n=t.n,
        k=t.cover.k,
        sets=_matches(t.cover, t.truth, shared.row, shared.col, shared.data, is_found=True),
        true_sets=_matches(t.truth, t.cover, shared.col, shared.row, shared.data, is_found=False),
        notes=list(map(str, notes)),
        settings={},
        _overlaps=t,
        _subject=Subject.of(None, cover, truth),
    )


def score_cover(name: str, truth: Any, cover: Any, *, n_jobs: int | None = None) -> float:
    """One measure as a bare number, for the plain functions."""
    notes = Notes()
    t = Overlaps(*read_covers(truth, cover, None, notes), runner_for(n_jobs))
    notes.warn_of_changes()
    score = score_of(catalog()[name], t)
    if not score.defined:
        warn(f"{name} is undefined: {score.reason}.", UndefinedMeasureWarning)
    return score.value


def _matches(
    own: Cover, other: Cover, places: Ints, partners: Ints, counts: Ints, *, is_found: bool
) -> Columns:
    """Each of `own` sets with its best match, from the pairs of sets that share rows."""
    sizes, other_sizes = own.sizes, other.sizes
    f_measures = 2 * counts / (sizes[places] + other_sizes[partners])
    order = np.lexsort((partners, -f_measures, places))
    matched, firsts = np.unique(places[order], return_index=True)
    best = order[firsts]
    shared, partner_sizes = np.zeros(own.k, np.int64), np.ones(own.k)
    shared[matched], partner_sizes[matched] = counts[best], other_sizes[partners[best]]
    found, true = (sizes, partner_sizes) if is_found else (partner_sizes, sizes)
    return {
        "set": own.names,
        "size": sizes,
        "match": scattered(other.names[partners[best]].astype(object), matched, own.k),
        "shared": shared,
        "precision": shared / found,
        "recall": shared / true,
        "f_measure": 2 * shared / (found + true),
    }
