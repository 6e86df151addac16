# SHIM: import from tallies.pairs
from clustergauge.tallies.pairs import ClusterSums, PointDistances

__all__ = ["ClusterSums", "PointDistances"]
