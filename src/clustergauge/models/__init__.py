"""Families of clusterers. Each one's `sweep` gives clusterings whose models can `predict`."""
