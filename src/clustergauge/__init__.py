"""How good is this clustering, how many clusters are there, and how good are these topics?

Only the names exported here are public. Besides those listed below, every clustering measure
in `list_measures()` is a function of its name, such as `silhouette(X, labels)`.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from clustergauge.analyses.choosing.choose_k import choose_k as choose_k
    from clustergauge.analyses.choosing.hopkins import hopkins as hopkins
    from clustergauge.analyses.choosing.stopping import stopping_rules as stopping_rules
    from clustergauge.analyses.comparing.compare import compare as compare
    from clustergauge.analyses.intrusion.make import intrusion_study as intrusion_study
    from clustergauge.analyses.intrusion.score import score_intrusion as score_intrusion
    from clustergauge.analyses.scorer import scorer as scorer
    from clustergauge.analyses.scoring.evaluate import evaluate as evaluate
    from clustergauge.analyses.termite.termite import termite as termite
    from clustergauge.analyses.topics.compare import compare_topics as compare_topics
    from clustergauge.analyses.topics.evaluate import evaluate_topics as evaluate_topics
    from clustergauge.errors import ClusterGaugeWarning as ClusterGaugeWarning
    from clustergauge.errors import InputError as InputError
    from clustergauge.errors import UndefinedMeasureWarning as UndefinedMeasureWarning
    from clustergauge.measures.catalog import list_measures as list_measures

# Names are loaded on first use, so that importing the package is instant.
_HOMES = {
    "ClusterGaugeWarning": "errors",
    "InputError": "errors",
    "UndefinedMeasureWarning": "errors",
    "choose_k": "analyses.choosing.choose_k",
    "compare": "analyses.comparing.compare",
    "compare_topics": "analyses.topics.compare",
    "evaluate": "analyses.scoring.evaluate",
    "evaluate_topics": "analyses.topics.evaluate",
    "hopkins": "analyses.choosing.hopkins",
    "intrusion_study": "analyses.intrusion.make",
    "list_measures": "measures.catalog",
    "score_intrusion": "analyses.intrusion.score",
    "scorer": "analyses.scorer",
    "stopping_rules": "analyses.choosing.stopping",
    "termite": "analyses.termite.termite",
}


def __getattr__(name: str) -> _typing.Any:
    if name in _HOMES:
        return _load(_HOMES[name], name)
    if name == "__all__":
        return __dir__()
    if name == "__version__":
        return _importlib.import_module("importlib.metadata").version(__name__)
    if not name.startswith("_") and (measure := _clustering_measures().get(name)):
        return _load("analyses.scoring.functions", "function_for")(measure)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_clustering_measures()])


def _load(module: str, name: str) -> _typing.Any:
    return getattr(_importlib.import_module(f"{__name__}.{module}"), name)


def _clustering_measures() -> dict[str, _typing.Any]:
    measures = _load("measures.catalog", "catalog")().values()
    return {m.name: m for m in measures if m.kind in ("internal", "external")}
