# SHIM
from clustergauge.tallies.documents import similarity_profiles as similarity_profiles
