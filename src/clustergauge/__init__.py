"""How good is this clustering, how many clusters are there, and how good are these topics?

Only the names exported here are public. Besides those listed below, every clustering measure
in `list_measures()` is a function of its name, such as `silhouette(X, labels)`.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from clustergauge.errors import ClusterGaugeWarning as ClusterGaugeWarning
    from clustergauge.errors import InputError as InputError
    from clustergauge.errors import UndefinedMeasureWarning as UndefinedMeasureWarning
    from clustergauge.measures.catalog import list_measures as list_measures
    from clustergauge.scoring.compare import compare as compare
    from clustergauge.scoring.evaluate import evaluate as evaluate
    from clustergauge.scoring.scorer import scorer as scorer
    from clustergauge.selection.choose_k import choose_k as choose_k
    from clustergauge.selection.hopkins import hopkins as hopkins
    from clustergauge.selection.stopping import stopping_rules as stopping_rules
    from clustergauge.topics.compare import compare_topics as compare_topics
    from clustergauge.topics.evaluate import evaluate_topics as evaluate_topics
    from clustergauge.topics.intrusion.make import intrusion_study as intrusion_study
    from clustergauge.topics.intrusion.score import score_intrusion as score_intrusion
    from clustergauge.topics.termite.termite import termite as termite

# Names are loaded on first use, so that importing the package is instant.
_HOMES = {
    "ClusterGaugeWarning": "errors",
    "InputError": "errors",
    "UndefinedMeasureWarning": "errors",
    "choose_k": "selection.choose_k",
    "compare": "scoring.compare",
    "compare_topics": "topics.compare",
    "evaluate": "scoring.evaluate",
    "evaluate_topics": "topics.evaluate",
    "hopkins": "selection.hopkins",
    "intrusion_study": "topics.intrusion.make",
    "list_measures": "measures.catalog",
    "score_intrusion": "topics.intrusion.score",
    "scorer": "scoring.scorer",
    "stopping_rules": "selection.stopping",
    "termite": "topics.termite.termite",
}


def __getattr__(name: str) -> _typing.Any:
    if name in _HOMES:
        return _load(_HOMES[name], name)
    if name == "__all__":
        return __dir__()
    if name == "__version__":
        return _importlib.import_module("importlib.metadata").version(__name__)
    if not name.startswith("_") and (measure := _clustering_measures().get(name)):
        return _load("scoring.functions", "function_for")(measure)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_clustering_measures()])


def _load(module: str, name: str) -> _typing.Any:
    return getattr(_importlib.import_module(f"{__name__}.{module}"), name)


def _clustering_measures() -> dict[str, _typing.Any]:
    measures = _load("measures.catalog", "catalog")().values()
    return {m.name: m for m in measures if m.kind in ("internal", "external")}
