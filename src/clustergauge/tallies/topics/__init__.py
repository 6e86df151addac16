"""Passes over a corpus."""
