"""How good is this clustering, how many clusters are there, and how good are these topics?

Only the names exported here are public. Besides those listed below, every clustering measure
in `list_measures()` is a function of its name, such as `silhouette(X, labels)`.
"""

import importlib
from typing import Any

# Names are loaded on first use, so that importing the package is instant.
_HOMES = {
    "ClusterGaugeWarning": "errors",
    "InputError": "errors",
    "UndefinedMeasureWarning": "errors",
    "choose_k": "analyses.choosing.choose_k",
    "compare": "analyses.comparing.compare",
    "evaluate": "analyses.scoring.evaluate",
    "evaluate_topics": "analyses.topics.evaluate",
    "list_measures": "measures.catalog",
    "stopping_rules": "analyses.choosing.stopping",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
