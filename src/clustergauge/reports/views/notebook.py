from clustergauge.reports.views.text import as_fragment as as_fragment  # SHIM
