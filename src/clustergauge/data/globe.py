"""Places latitudes and longitudes on the globe, for the haversine metric. There, means and
straight lines know nothing of the date line or the poles."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import Floats

EARTH_RADIUS = 6371.0088  # the mean, in km
_BREAK = r"(?<=[a-z])(?=[A-Z])|[\W_]+"
_AXES = ("lat|latitude|latitud|y", "lon|lng|long|longitude|longitud|x")


@dataclass(frozen=True)
class Globe:
    """From two features, of which the one at `latitude` is that, to three coordinates in km."""

    latitude: int
    in_radians: bool

    def apply(self, values: Floats) -> Floats:
        angles = values.astype(np.float64) * (1 if self.in_radians else np.pi / 180)
        north, east = angles[:, self.latitude], angles[:, 1 - self.latitude]
        across = EARTH_RADIUS * np.cos(north)
        return np.column_stack(
            [across * np.cos(east), across * np.sin(east), EARTH_RADIUS * np.sin(north)]
        )

    def unbroken(self, values: Floats, notes: Notes) -> Floats:
        """With longitudes from 0 to 360 if the rows lie closer across the date line than across
        Greenwich, so that a cluster's mean longitude is where the cluster is."""
        east, turn = values[:, 1 - self.latitude], 2 * np.pi if self.in_radians else 360
        if east.min() < 0 < east.max() and np.ptp(east % turn) < np.ptp(east):
            notes.add(f"The rows span the date line, so longitudes are shown from 0 to {turn:.3g}.")
            values = values.copy()
            values[:, 1 - self.latitude] = east % turn
        return values


def arcs(chords: Floats) -> Floats:
    """The distances along the globe between points that are this far apart through it."""
    return np.asarray(2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1)))


def coordinate_columns(names: Iterable[str]) -> list[str] | None:
    """The latitude and the longitude, if just one column is named like each. A bare x and y count
    only where nothing else does."""
    words = {name: re.sub(_BREAK, " ", name).casefold().split() for name in names}
    found = []
    for axis in _AXES:
        *full, letter = axis.split("|")
        named = [name for name, own in words.items() if set(own) & set(full)]
        found.append(named or [name for name, own in words.items() if own == [letter]])
    pair = [named[0] for named in found if len(named) == 1]
    return pair if len(set(pair)) == 2 else None


def fitted_globe(names: Sequence[str], sizes: Floats, unit: str | None, notes: Notes) -> Globe:
    """`sizes` has each feature's largest absolute value. Without a `unit`, angles are radians if
    all could be: as degrees, they would lie in the open sea off Africa."""
    if len(names) != 2:
        raise InputError(
            f"The metric 'haversine' takes a latitude and a longitude, and there are "
            f"{len(names):,} features. Name the two with --columns (columns= in Python)."
        )
    named = coordinate_columns(names)
    at = 0 if named is None else names.index(named[0])
    north, east = sizes[at], sizes[1 - at]
    in_radians = unit == "radians" if unit else bool(north <= np.pi / 2 and east <= 2 * np.pi)
    quarter = np.pi / 2 if in_radians else 90
    if north > quarter or east > 4 * quarter:
        raise InputError(
            f"Latitudes lie within ±{quarter:.3g} and longitudes within ±{4 * quarter:.3g}, but "
            f"column {names[at]} reaches {north:g} and column {names[1 - at]} {east:g}. Give the "
            "latitude first, and mend or empty any cell that is no angle."
        )
    notes.add(
        f"Took column {names[at]} as the latitude and column {names[1 - at]} as the longitude, in "
        f"{'radians' if in_radians else 'degrees'}. Distances are in km, along the globe."
    )
    return Globe(at, in_radians)
