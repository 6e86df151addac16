"""The expensive passes over the data, each a list of tasks whose results merge."""
