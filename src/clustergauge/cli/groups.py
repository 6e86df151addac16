from clustergauge.cli.flags import with_groups as with_groups  # SHIM
