"""Each clustering measure as a plain function that returns a float, made from the catalog."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from clustergauge.errors import UndefinedMeasureWarning, warn
from clustergauge.inference.policy import ESTIMABLE
from clustergauge.measures.declaration import Measure
from clustergauge.scoring.evaluate import evaluate
from clustergauge.scoring.request import Request, run_request
from clustergauge.tallies.internal import POINT_NEEDS

_ARGUMENTS = {"internal": ("X", "labels"), "external": ("truth", "labels")}
_KEYWORDS = inspect.signature(evaluate).parameters
_DEFAULTS = {name: p.default for name, p in _KEYWORDS.items() if p.kind == p.KEYWORD_ONLY}
_SHARED_OPTIONS = ("noise", "noise_label", "missing", "sample_weight", "scheduler", "n_jobs")


@functools.cache
def function_for(measure: Measure) -> Callable[..., float]:
    signature = _signature(measure)

    def function(*args: Any, **kwargs: Any) -> float:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{measure.name}() {error}") from None
        X, labels = given.pop("X", None), given.pop("labels")
        given["exact"] = given.get("exact") or given.get("tolerance") is None
        request = Request.of(_DEFAULTS | given | {"measures": [measure.name]})
        outcome = run_request(X, {"labels": labels}, request)
        score = outcome.scored["labels"].scores[measure.name]
        if not score.defined:
            warn(f"{measure.name} is undefined: {score.reason}.", UndefinedMeasureWarning)
        return score.value

    function.__name__ = function.__qualname__ = measure.name
    function.__module__ = "clustergauge"
    function.__doc__ = _documentation(measure)
    function.__dict__["__signature__"] = signature
    return function


def _signature(measure: Measure) -> inspect.Signature:
    options = [*measure.options, *_SHARED_OPTIONS]
    options += ["metric_params"] * ("metric" in options)
    options += ["columns", "ignore"] * (measure.kind == "internal")
    options += ["exact", "tolerance", "random_state"] * bool(measure.needs & ESTIMABLE)
    options += ["device"] * bool(measure.needs & (POINT_NEEDS | {"affinities"}))
    positional = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, positional) for name in _ARGUMENTS[measure.kind]]
    parameters += [_KEYWORDS[name].replace(annotation=inspect.Parameter.empty) for name in options]
    parameters = [p.replace(default=True) if p.name == "exact" else p for p in parameters]
    return inspect.Signature(parameters, return_annotation=float)


def _documentation(measure: Measure) -> str:
    paragraphs = [
        measure.meaning,
        f"Better: {measure.better}. Range: {measure.range}. Source: {measure.source}.",
        "Where it is undefined, the result is NaN and a warning gives the reason. The arguments "
        "are those of `clustergauge.evaluate`, which also says what was done to the input.",
    ]
    return "\n\n".join(textwrap.fill(paragraph, 88) for paragraph in paragraphs)
