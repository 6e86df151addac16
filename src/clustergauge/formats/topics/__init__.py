"""Topic models in files: word lists, tables of weights, and MALLET's output."""
