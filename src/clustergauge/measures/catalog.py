"""Every measure, gathered from the `FAMILY` of each module in this package."""

import functools
import importlib
import pkgutil
import sys
from collections.abc import Iterable

from clustergauge.errors import unknown_name
from clustergauge.measures.declaration import Kind, Measure

_KINDS: tuple[Kind, ...] = ("internal", "external", "topic")


@functools.cache
def catalog() -> dict[str, Measure]:
    package = sys.modules[__package__]
    found = pkgutil.walk_packages(package.__path__, prefix=f"{__package__}.")
    modules = [importlib.import_module(module.name) for module in found]
    families = [module.FAMILY for module in modules if hasattr(module, "FAMILY")]
    families.sort(key=lambda family: (_KINDS.index(family.kind), family.title))
    return {measure.name: measure for family in families for measure in family.measures}


def list_measures() -> list[Measure]:
    """Every measure, with its `name`, `kind`, `better`, `range`, `meaning` and `source`."""
    return list(catalog().values())


def find_measure(name: str, kinds: Iterable[Kind] = _KINDS) -> Measure:
    """Look a name up as users type it: in any case, with hyphens or underscores."""
    wanted = set(kinds)
    known = {key: measure for key, measure in catalog().items() if measure.kind in wanted}
    key = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    if key not in known:
        raise unknown_name("measure", name, known)
    return known[key]
