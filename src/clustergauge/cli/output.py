from clustergauge.cli.flags import Output as Output  # SHIM
