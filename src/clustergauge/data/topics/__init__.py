"""Topic models, from word lists, matrices, files and fitted objects."""
