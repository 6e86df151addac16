"""The options for reading X, and the checks of any option that is a name or a count."""

import numbers
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias, TypeVar, get_args

from clustergauge.data.metrics import (
    FROM_SCIPY,
    METRIC_ALIASES,
    METRIC_NAMES,
    Metric,
    MetricLike,
)
from clustergauge.errors import InputError, unknown_name

Missing: TypeAlias = Literal["error", "drop", "impute", "pairwise"]
Scale: TypeAlias = Literal["auto", "standard", "none"]
RowModel: TypeAlias = Literal["none", "maxtf", "sqrt", "log"]
ColumnModel: TypeAlias = Literal["none", "idf"]
Similarity: TypeAlias = Literal["cosine", "correlation", "graph", "cos", "corr"]
StopWords: TypeAlias = str | Iterable[str] | None
Embed: TypeAlias = bool | str | os.PathLike[str] | None
ColumnNames: TypeAlias = str | int | Iterable[str | int] | None

Name = TypeVar("Name", bound=str)

DEFAULT_EMBEDDING = "default"

_SCALE_ALIASES: dict[str, Scale] = {
    **dict.fromkeys(("true", "yes"), "standard"),
    **dict.fromkeys(("false", "no"), "none"),
}


@dataclass(frozen=True, eq=False)
class DataOptions:
    """How X is read; `evaluate` says what each option means. The fields keep the user's spelling,
    and the properties give what it stands for."""

    metric: MetricLike | None = None
    metric_params: Mapping[str, Any] | None = None
    noise_label: object = -1
    missing: Missing | None = None
    columns: ColumnNames = None
    ignore: ColumnNames = None
    scale: Scale | bool | None = "none"
    text: str | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    row_model: RowModel | None = None
    column_model: ColumnModel | None = None
    similarity: Similarity | None = None
    stop_words: StopWords = None
    embed: Embed = None
    transpose: bool = False
    representation: str | None = None
    texts: Any = None  # beside the features, to name clusters by
    prefers_numbers: bool = False  # categories count only if named, or if there is nothing else

    def __post_init__(self) -> None:
        # A bad one fails before any reading.
        _ = self.scaling, self.distance, self.missing_policy, self.sentence_model
        if self.missing_policy == "pairwise" and self.distance.name != "gower":
            raise InputError(
                "Only Gower's distance compares rows on the columns that both have. Add --metric "
                "gower (metric='gower'), or set missing to 'drop' or 'impute'."
            )

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "DataOptions":
        """From those of a function's arguments that are options for reading X."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    @property
    def distance(self) -> Metric:
        return check_metric(self.metric, self.metric_params)

    @property
    def missing_policy(self) -> Missing | None:
        if self.missing is None:
            return None
        policies: tuple[Missing, ...] = get_args(Missing)
        return check_name("policy for missing values", self.missing, policies)

    @property
    def scaling(self) -> Scale:
        word = str(self.scale).strip().lower()
        choices: dict[str, Scale] = {name: name for name in get_args(Scale)}
        if word not in choices | _SCALE_ALIASES:
            raise InputError(f"scale is {self.scale!r}. Choose from: {', '.join(choices)}.")
        return (choices | _SCALE_ALIASES)[word]

    @property
    def sentence_model(self) -> str | None:
        if self.embed is None or isinstance(self.embed, bool):
            return DEFAULT_EMBEDDING if self.embed else None
        if not isinstance(self.embed, str | os.PathLike):
            raise InputError(
                f"embed is of type {type(self.embed).__name__}. Give True, or a sentence model's "
                "name or folder. Vectors that you have made yourself go in X, with texts=."
            )
        return os.fspath(self.embed)

    @property
    def weighting(self) -> dict[str, Any]:
        """The options that turn documents into vectors."""
        names = ("row_model", "column_model", "similarity", "stop_words")
        given = {name: getattr(self, name) for name in names}
        has_texts = self.texts is not None and self.text is None
        is_for_names = has_texts or self.sentence_model is not None
        return given | {"stop_words": None} if is_for_names else given

    @property
    def weights_documents(self) -> bool:
        return any(value is not None for value in self.weighting.values())


def check_metric(metric: MetricLike | None, params: Mapping[str, Any] | None = None) -> Metric:
    if params is not None and not isinstance(params, Mapping):
        raise InputError(f'metric_params is {params!r}. Give a dictionary, such as {{"p": 3}}.')
    if callable(metric):
        return Metric(getattr(metric, "__name__", "custom") + "()", metric, dict(params or {}))
    name = check_name("metric", metric or "euclidean", METRIC_NAMES, METRIC_ALIASES)
    if name in ("precomputed", "gower") and params:
        raise InputError(f"The metric {name!r} takes no metric_params.")
    if name == "haversine":
        return _haversine(dict(params or {}))
    if name in FROM_SCIPY or params:
        return Metric(name, "cityblock" if name == "manhattan" else name, dict(params or {}))
    return Metric(name)


def _haversine(params: dict[str, Any]) -> Metric:
    """Rows become points on the globe, and the chord between two gives their arc."""
    if params not in ({}, {"unit": "degrees"}, {"unit": "radians"}):
        raise InputError("The metric 'haversine' takes just a 'unit': 'degrees' or 'radians'.")
    return Metric("haversine", "euclidean", params)


def check_name(
    kind: str, name: object, known: Iterable[Name], aliases: Mapping[str, Name] | None = None
) -> Name:
    """The known spelling of a name, whatever its case, spaces, hyphens and underscores."""
    names = list(known)
    for spelling, meant in [*zip(names, names, strict=True), *(aliases or {}).items()]:
        if _folded(spelling) == _folded(name):
            return meant
    raise unknown_name(kind, name, names)


def check_count(name: str, value: Any, least: int, most: int | None = None) -> int:
    if isinstance(value, numbers.Integral) and least <= int(value) <= (most or int(value)):
        return int(value)
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{name} is {value!r}. Give a whole number {span}.")


def check_seed(random_state: Any) -> int:
    """None is the default seed, so that results repeat."""
    return 0 if random_state is None else check_count("random_state", random_state, 0)


def _folded(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name).casefold())
