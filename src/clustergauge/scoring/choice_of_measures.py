# SHIM
from types import SimpleNamespace
from typing import Any

from clustergauge.scoring.options import named_measures

Available = dict


def select_measures(names: Any, available: Any) -> Any:
    return SimpleNamespace(measures=named_measures(names))
