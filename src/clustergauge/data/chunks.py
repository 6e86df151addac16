from clustergauge.data.large.chunks import ChunkedRows as ChunkedRows  # SHIM
