# SHIM: import from tallies.spanning
from clustergauge.tallies.spanning import components

__all__ = ["components"]
