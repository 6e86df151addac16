"""One module per command. Each has a `command`, and is found by its file name."""
