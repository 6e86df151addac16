"""Passes over documents, in time linear in their non-zeros."""
