"""Topic models that can be fitted for any number of topics."""
