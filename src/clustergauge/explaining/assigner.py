"""All that it takes to place a new row, as plain data that can be stored."""

import functools
import operator
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from clustergauge.data.new_rows import NewRows, Reader
from clustergauge.data.partition import LEFT_OUT
from clustergauge.data.transform import NEW_CATEGORY
from clustergauge.data.variables import Variable
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.explaining.drift import Census, Events
from clustergauge.explaining.landmarks import Reach
from clustergauge.explaining.sample import members_of
from clustergauge.models.model import Model, origin_among
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse

_CELLS_AT_ONCE, _MOST_BLOCK_ROWS = 1 << 20, 8192
_MOST_COLUMNS, _MOST_BASELINE_ROWS = 1 << 24, 1 << 20
_ROUNDING = 1e-12
# What a category that is not a cluster's commonest counts for, in squared deviations.
_OTHER_CATEGORY = 2.0


@dataclass(frozen=True, eq=False)
class Fills:
    """Each cluster's `typical` features. An empty cell takes the value of the cluster that is
    nearest in the row's other cells, since an overall median would pull the row to the middle.
    `deviations` are within clusters, and 0 for categories."""

    typical: Floats
    deviations: Floats

    @classmethod
    def fit(cls, features: Floats, codes: Ints, k: int, variables: list[Variable]) -> "Fills":
        is_category = np.array([bool(variable.categories) for variable in variables])
        features = features.astype(float)
        typical = np.tile(centre := features.mean(axis=0), (k, 1))
        for cluster, rows in enumerate(members_of(codes, k)):
            if len(rows):
                typical[cluster] = np.median(features[rows[:200]], axis=0)
            for at in np.flatnonzero(is_category) if len(rows) else ():
                typical[cluster, at] = np.bincount(features[rows, at].astype(np.intp)).argmax()
        rows = np.flatnonzero(codes >= 0)
        within = np.abs(features[rows] - typical[codes[rows]]).mean(axis=0)
        deviations = 1.25 * within + 0.05 * np.abs(features - centre).mean(axis=0)
        return cls(typical, np.where(is_category, 0, np.where(deviations, deviations, 1)))

    def apply(self, features: Floats) -> Floats:
        if not len(rows := np.flatnonzero(np.isnan(features).any(axis=1))):
            return features
        cells, is_number = features[rows], self.deviations > 0
        is_known, units = ~np.isnan(cells), np.where(is_number, self.deviations, np.inf)
        centres, scaled = ((one - self.typical[0]) / units for one in (self.typical, cells))
        costs = is_known @ np.square(centres).T - 2 * np.nan_to_num(scaled) @ centres.T
        for at in np.flatnonzero(~is_number):
            costs += _OTHER_CATEGORY * (cells[:, [at]] != self.typical[:, at])
        features = features.copy()
        features[rows] = np.where(is_known, cells, self.typical[costs.argmin(axis=1)])
        return features


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Gives each row a number that no other row has: its place along a random `direction`."""

    origin: Floats | None
    direction: Floats

    @classmethod
    def fit(cls, rows: Floats | Sparse) -> "Fingerprint":
        direction = np.random.default_rng(0).standard_normal(int(rows.shape[1]))
        if not isinstance(rows, np.ndarray):
            return cls(None, direction / (np.abs(rows.data).max(initial=0) or 1))
        origin = origin_among(rows)
        spreads = np.quantile(np.abs(rows[:200] - origin), 0.9, axis=0)
        return cls(origin, direction / np.where(spreads, spreads, spreads.max() or 1))

    def apply(self, rows: Floats | Sparse) -> tuple[Floats, Floats]:
        """With how far rounding may move each."""
        rows = rows if self.origin is None else rows - self.origin
        return rows @ self.direction, _ROUNDING * (1 + abs(rows) @ np.abs(self.direction))


@dataclass(frozen=True, eq=False)
class Exceptions:
    """The clustered rows that the rule would place otherwise, as on the ragged edge of a Ward's
    cluster. Each is known by a number among the sorted `keys`, and has one of `codes`."""

    fingerprint: Fingerprint
    keys: Floats
    codes: Ints

    def apply(self, rows: Floats | Sparse, codes: Ints) -> Ints:
        return self.of_keys(*self.fingerprint.apply(rows), codes)

    def of_keys(self, keys: Floats, slack: Floats, codes: Ints) -> Ints:
        places = np.searchsorted(self.keys, keys - slack).clip(max=len(self.keys) - 1)
        return np.where(np.abs(self.keys[places] - keys) <= slack, self.codes[places], codes)


class Placed(NamedTuple):
    """A row with nothing to go by has the code `LEFT_OUT`. `remoteness` is above 1 for a row that
    fits no cluster. The `census` counts rows where the rule puts them, as the baseline does."""

    codes: Ints
    remoteness: Floats
    census: Census


@dataclass(frozen=True, eq=False)
class Assigner:
    """The `rule`'s codes are places in `clusters`, which has a cluster's code, or k for noise."""

    reader: Reader
    fills: Fills | None
    rule: Model
    clusters: Ints
    exceptions: Exceptions | None
    reach: Reach
    events: Events

    @property
    def k(self) -> int:
        return len(self.reach.limits)

    def place_all(self, rows: NewRows, notes: Notes) -> Placed:
        """With an entry for each of the user's rows, strays too."""
        parts = list(rows.runner.map(self.place, rows.pieces, "Assigning"))
        if not sum(part.census.n for part in parts):
            raise InputError("There are no rows to assign.")
        codes = np.concatenate([part.codes for part in parts])
        remoteness = np.concatenate([part.remoteness for part in parts])
        census = functools.reduce(operator.add, (part.census for part in parts))
        self._note_what_was_done(census, np.flatnonzero(codes == LEFT_OUT), rows, notes)
        if len(places := rows.strays - np.arange(len(rows.strays))):
            codes = np.insert(codes, places, LEFT_OUT)
            remoteness = np.insert(remoteness, places, np.nan)
        return Placed(codes, remoteness, census)

    def check(self, baseline: Census, n_labels: int) -> None:
        """Raises an error unless the parts fit each other, as those from a file might not."""
        if not all(self._checks(baseline, n_labels)):
            raise ValueError("The parts of the model do not fit each other.")

    def _checks(self, baseline: Census, n_labels: int) -> Iterator[bool]:
        """In order, as each makes the next safe to run."""
        reader, landmarks, exceptions = self.reader, self.reach.landmarks, self.exceptions
        yield 0 < self.k <= n_labels <= self.k + 1 and 0 < reader.width <= _MOST_COLUMNS
        if reader.transform is not None:
            yield reader.transform.is_consistent() and len(reader.transform.fills) == reader.width
        yield reader.feature_names is None or len(reader.feature_names) == reader.width
        yield self.events.suit(reader.variables)
        yield reader.vectoriser is None or reader.vectoriser.n_columns == reader.width
        yield _are_within(self.clusters + 1, n_labels) and _are_within(landmarks.codes, self.k - 1)
        yield landmarks.counts.shape == landmarks.codes.shape and bool(
            (self.reach.limits > 0).all()
        )
        if exceptions is not None:
            yield _are_within(exceptions.codes, n_labels - 1)
            yield exceptions.keys.shape == exceptions.codes.shape
        yield 0 < baseline.clusters.sum() <= baseline.n <= _MOST_BASELINE_ROWS
        counts = baseline.clusters, baseline.events, baseline.empty, np.array([baseline.unusual])
        yield all(_are_within(own, baseline.n) for own in counts)
        with np.errstate(all="ignore"):
            census = self.place(self._trial_rows()).census
        yield list(map(np.shape, astuple(census))) == list(map(np.shape, astuple(baseline)))

    def _trial_rows(self) -> Floats | Sparse:
        """Two rows that take every step."""
        from scipy.sparse import csr_array

        reader = self.reader
        if reader.transform is not None:
            rows = np.array([reader.transform.fills] * 2)
            rows[1, 0] = np.nan
            return rows
        column = reader.vectoriser.columns[0] if reader.vectoriser else 0
        sparse = csr_array(([1.0, 2.0], ([0, 1], [column] * 2)), (2, reader.width))
        return sparse if reader.is_sparse else sparse.toarray()

    def _note_what_was_done(self, census: Census, blank: Ints, rows: NewRows, notes: Notes) -> None:
        variables = self.reader.variables
        empty = census.empty - len(blank) * (self.reader.transform is not None)
        if gappy := [
            f"{empty[at]:,} in {variables[at].name!r}" for at in np.flatnonzero(empty > 0)
        ]:
            way = "its median" if self.fills is None else "that of the cluster nearest in the rest"
            notes.changed(
                f"Cells that were empty or unreadable: {listed(gappy, 5)}. Each took a typical "
                f"value of its column, {way}."
            )
        is_new = (self.events.highs == NEW_CATEGORY + 0.5) & (census.events > 0)
        pairs = zip(self.events.features[is_new], census.events[is_new], strict=True)
        if new := [f"{count:,} in {variables[at].name!r}" for at, count in pairs]:
            notes.changed(
                f"Cells with a category that the model has not seen: {listed(new, 5)}. Such a "
                "category counts as unlike all the others."
            )
        if len(blank):
            notes.changed(
                f"{counted(len(blank), 'row has', 'rows have')} nothing that the model knows, and "
                f"so no cluster: {rows.origin.places(blank.astype(np.intp))}."
            )

    def place(self, piece: Floats | Sparse) -> Placed:
        """A piece of `NewRows`."""
        n, is_dense = piece.shape[0], isinstance(piece, np.ndarray)
        codes, ruled, remoteness = np.full(n, LEFT_OUT), np.full(n, LEFT_OUT), np.full(n, np.inf)
        vectoriser = self.reader.vectoriser
        is_full = is_dense or (vectoriser and vectoriser.weighting.similarity == "correlation")
        width = max(self.reader.width if is_full else 1, len(self.reach.landmarks.codes))
        step = int(np.clip(_CELLS_AT_ONCE // width, 16, _MOST_BLOCK_ROWS))
        for start in range(0, n, step):
            rows, familiar, is_usable = self._coordinates(piece[start : start + step])
            if len(at := start + np.flatnonzero(is_usable)):
                if not is_usable.all():
                    rows, familiar = rows[at - start], familiar[at - start]
                ruled[at] = codes[at] = self.clusters.take(self.rule.predict(rows), mode="clip")
                if self.exceptions is not None:
                    codes[at] = self.exceptions.apply(rows, ruled[at])
                remoteness[at] = self._remoteness(rows, familiar)
        features = piece if self.reader.transform is not None else None
        # An empty row is no unusual one, but a text of unknown words is.
        remoteness[(ruled < 0) & (vectoriser is None or (piece != 0).sum(axis=1) == 0)] = np.nan
        is_unusual = remoteness > 1
        census = Census.of(ruled, self.k, is_unusual, self.events, features)
        return Placed(codes.astype(np.int32), remoteness.astype(np.float32), census)

    def _coordinates(self, block: Floats | Sparse) -> tuple[Floats | Sparse, Floats, Bools]:
        """With how much of each row is in known words, and which rows have anything to go by."""
        reader, n = self.reader, block.shape[0]
        familiar: Floats = np.ones(n)
        is_usable: Bools = np.ones(n, bool)
        cells = block if isinstance(block, np.ndarray) else block.data
        if np.isinf(cells).any() or (reader.transform is None and np.isnan(cells).any()):
            raise InputError(self._describe_bad_value(block))
        if reader.transform is not None:
            is_usable = np.asarray(~np.isnan(block).all(axis=1))
            complete = block if self.fills is None else self.fills.apply(block)
            block = reader.transform.coordinates(complete)
        elif reader.vectoriser is not None:
            block, familiar = reader.vectoriser.apply(block)
        if reader.vectoriser is not None or self.reach.landmarks.distance.on_unit_rows:
            is_usable &= np.ravel((block != 0).sum(axis=1)) > 0
        return block, familiar, is_usable

    def _remoteness(self, rows: Floats | Sparse, familiar: Floats) -> Floats:
        distances = self.reach.landmarks.to_clusters(rows, self.k)
        if familiar.min() < 1:  # unknown words turn a text away from every cluster
            distances = np.sqrt(2 - (2 - np.square(distances)) * familiar)
        return np.minimum(self.reach.remoteness(distances), 1e30)

    def _describe_bad_value(self, block: Floats | Sparse) -> str:
        if (encoding := self.reader.encoding) is None:
            kinds = "an infinite" if self.reader.transform else "an infinite or missing"
            return f"The rows hold {kinds} value. Correct it, or leave that row out."
        name = encoding.feature_names[np.isinf(block).any(axis=0).argmax()]
        return f"Column {name!r} holds an infinite value. Correct it, or empty the cell."


def _are_within(numbers: Ints, most: int) -> bool:
    is_whole = numbers.ndim == 1 and numbers.dtype.kind == "i"
    return is_whole and bool(((numbers >= 0) & (numbers <= most)).all())
