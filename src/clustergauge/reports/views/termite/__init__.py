"""The term-topic matrix of Termite, as an interactive page and as a still chart."""
