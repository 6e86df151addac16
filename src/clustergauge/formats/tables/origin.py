# SHIM: use formats.tables.table
from typing import Any

from clustergauge.formats.tables.table import Origin as Origin


def remember_origin(frame: Any, origin: Origin) -> None:
    vars(frame)["_clustergauge_origin"] = origin


def origin_of(frame: object) -> Origin:
    origin: Origin = getattr(frame, "__dict__", {}).get("_clustergauge_origin", Origin())
    return origin
