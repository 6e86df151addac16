"""Score several clusterings of the same data in one pass."""

from collections.abc import Mapping
from typing import Any

from clustergauge.analyses.comparing.comparison import Comparison
from clustergauge.analyses.scoring.request import run_request
from clustergauge.errors import InputError
from clustergauge.inputs.frames import is_frame


def compare(X: Any, labelings: Any, **options: Any) -> Comparison:
    """Score several clusterings of the same rows, visiting each pair of rows once for all.

    `labelings` maps names to labels. It may also be a frame with a column per labelling, a list
    of labellings (named 0, 1, ...), or a list of names of columns of the frame `X`. The keywords
    are those of `evaluate`.

    Examples
    --------
    >>> import clustergauge as cg
    >>> x = [0, 1, 2, 10, 11, 13]
    >>> result = cg.compare(x, {"good": [0, 0, 0, 1, 1, 1], "poor": [0, 1, 0, 1, 0, 1]})
    >>> result.ranking("silhouette")
    ['good', 'poor']
    """
    return Comparison(run_request(X, _by_name(labelings), **options))


def _by_name(labelings: Any) -> Mapping[Any, Any]:
    if is_frame(labelings):
        labelings = {name: labelings[name] for name in labelings.columns}
    elif isinstance(labelings, list | tuple):
        labelings = {
            labels if isinstance(labels, str) else place: labels
            for place, labels in enumerate(labelings)
        }
    if not isinstance(labelings, Mapping) or not labelings:
        raise InputError('Give the labellings by name, such as {"kmeans": a, "ward": b}.')
    if len({str(name) for name in labelings}) < len(labelings):
        raise InputError("Two labellings have names that read the same. Rename one.")
    return labelings
