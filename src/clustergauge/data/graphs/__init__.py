"""Graphs, and the communities of their nodes, from whatever holds them."""
