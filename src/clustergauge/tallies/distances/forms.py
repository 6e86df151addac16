# SHIM: import from tallies.distances
from clustergauge.tallies.distances import MANHATTAN, ROOT, SQUARED

__all__ = ["MANHATTAN", "ROOT", "SQUARED"]
