# SHIM: import from tallies.matching
from clustergauge.tallies.matching import best_cells, best_matching

__all__ = ["best_cells", "best_matching"]
