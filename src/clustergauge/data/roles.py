from clustergauge.data.frames.roles import is_id_name as is_id_name  # SHIM
