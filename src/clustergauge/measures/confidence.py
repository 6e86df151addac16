# SHIM: import from measures.interval
from clustergauge.measures.interval import CONFIDENCE, t_quantile

__all__ = ["CONFIDENCE", "t_quantile"]
