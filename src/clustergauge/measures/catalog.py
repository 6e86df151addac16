"""Every measure, gathered from the `FAMILY` of each module in this package."""

import functools
import importlib
import pkgutil
import sys
from collections.abc import Iterable
from dataclasses import fields
from typing import get_args

from clustergauge.data.options import check_name
from clustergauge.errors import InputError
from clustergauge.measures.declaration import Kind, Measure, MeasureInfo

MeasureNames = str | Iterable[str] | None

_KINDS: tuple[Kind, ...] = get_args(Kind)


@functools.cache
def catalog() -> dict[str, Measure]:
    package = sys.modules[__package__]
    found = pkgutil.walk_packages(package.__path__, prefix=f"{__package__}.")
    modules = [importlib.import_module(module.name) for module in found]
    families = [module.FAMILY for module in modules if hasattr(module, "FAMILY")]
    families.sort(key=lambda family: (_KINDS.index(family.kind), family.title))
    return {measure.name: measure for family in families for measure in family.measures}


def list_measures() -> list[MeasureInfo]:
    """Describe every measure.

    Returns
    -------
    list of MeasureInfo
        The internal measures, then the external ones, then the other kinds, family by family.
        Each has a `name`, `kind`, `better`, `range`, `meaning` and `source`.

    Examples
    --------
    >>> import clustergauge as cg
    >>> measures = {measure.name: measure for measure in cg.list_measures()}
    >>> measures["davies_bouldin"].better
    'lower'
    >>> measures["silhouette"].range
    '[-1, 1]'
    """
    public = [field.name for field in fields(MeasureInfo)]
    return [MeasureInfo(*(getattr(m, name) for name in public)) for m in catalog().values()]


def find_measure(name: str, kinds: Iterable[Kind] = _KINDS) -> Measure:
    """Look a name up as users type it: in any case, with hyphens or underscores."""
    wanted = set(kinds)
    known = {key: measure for key, measure in catalog().items() if measure.kind in wanted}
    return known[check_name("measure", name, known)]


def measure_names(names: MeasureNames) -> list[str]:
    """From "a,b" or a list, in which an entry of the catalog or a function stands for its name."""
    given = names.split(",") if isinstance(names, str) else names
    entries = given if isinstance(given, Iterable) else [given]
    spelled = (str(getattr(e, "name", getattr(e, "__name__", e))).strip().lower() for e in entries)
    if not (found := [name for name in spelled if name]):
        raise InputError('measures is empty. Name some, pass "all", or leave it out.')
    return found
