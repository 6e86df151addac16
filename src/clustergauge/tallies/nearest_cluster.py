# SHIM: import from tallies.neighbours
from clustergauge.tallies.neighbours import with_noise_assigned

__all__ = ["with_noise_assigned"]
