"""The search for the number of topics."""
